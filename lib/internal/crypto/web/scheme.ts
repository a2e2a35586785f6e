// What each algorithm of Web Crypto says about itself, and the helpers that they share.

import type { Key } from 'binding:keys';
import { setImmediate } from '../../timers/immediate.ts';
import { DOMException } from '../../web/dom-exception.ts';
import { isObject } from '../../web/interface.ts';
import type { CryptoKeySlots, Half, KeyAlgorithm } from '../brands.ts';
import { type Binary, copyOf, viewOf } from '../bytes.ts';
import type { KeySpec } from '../keygen.ts';
import { type Converter, dictionary, identifier, string, type Usage } from './idl.ts';

const failure = (name: string) => (message: string, cause?: unknown) =>
  new DOMException(message, cause === undefined ? name : { name, cause });

export const dataError = failure('DataError');
export const invalidAccess = failure('InvalidAccessError');
export const notSupported = failure('NotSupportedError');
export const operationError = failure('OperationError');
export const syntaxError = failure('SyntaxError');

/** Reads an algorithm's parameters for one operation, and gives the function that performs it. */
export type Step<Run> = Converter<Run>;

export function step<Params, Run>(convert: Converter<Params>, bind: (params: Params) => Run): Step<Run> {
  return (value, where) => bind(convert(value, where));
}

export const noParams: Converter<undefined> = () => undefined;

export interface SecretKeyRules {
  readonly usages: readonly Usage[];
  /** Whether "raw" means "raw-secret". The newer algorithms take only the latter. */
  readonly takesRaw: boolean;
  /** The "use" of a JSON Web Key. Keys without one, the inputs to derivation, cannot leave or be generated. */
  readonly jwkUse?: 'enc' | 'sig';
  jwkAlg?(algorithm: KeyAlgorithm): string | undefined;
  /** The bits in a key that is generated or derived. Null means any. */
  readonly length: Step<number | null>;
  /** Checks a key's bytes, and gives what its `algorithm` has besides the name. */
  readonly describe: Step<(bytes: Uint8Array) => Omit<KeyAlgorithm, 'name'>>;
}

export interface KeyPairRules {
  readonly type: string;
  readonly kty: string;
  readonly usages: Record<Half, readonly Usage[]>;
  readonly rawFormats: readonly string[];
  readonly jwkUse: 'enc' | 'sig';
  /** The values that "alg" may have, if it is checked. The first is exported. */
  jwkAlgs?(algorithm: KeyAlgorithm): string[];
  readonly spec: Step<Partial<KeySpec>>;
  readonly describe: Step<{ curve?: string; of(key: Key): Omit<KeyAlgorithm, 'name'> }>;
}

type Transformation = (key: CryptoKeySlots, data: Binary) => Promise<ArrayBuffer>;

export interface Scheme {
  readonly name: string;
  readonly secret?: SecretKeyRules;
  readonly pair?: KeyPairRules;
  readonly digest?: Step<(data: Binary) => Promise<ArrayBuffer>>;
  readonly encrypt?: Step<Transformation>;
  readonly decrypt?: Step<Transformation>;
  readonly wrapKey?: Step<Transformation>;
  readonly unwrapKey?: Step<Transformation>;
  readonly sign?: Step<Transformation>;
  readonly verify?: Step<(key: CryptoKeySlots, signature: Binary, data: Binary) => Promise<boolean>>;
  readonly deriveBits?: Step<(key: CryptoKeySlots, length: number | null) => Promise<ArrayBuffer>>;
  readonly encapsulates?: true;
}

const named = dictionary('Algorithm', { name: string });

/** The upper-case name in an algorithm identifier. Only ASCII letters have a case here. */
export function nameIn(algorithm: object | string, where: string): string {
  const name = isObject(algorithm) ? named(algorithm, where).name : algorithm;
  return /^[ -~]*$/.test(name) ? name.toUpperCase() : name;
}

export const unrecognized = () => notSupported('Unrecognized algorithm name');

/** These are also OpenSSL's names for them. */
export const HASH_NAMES = ['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512', 'SHA3-256', 'SHA3-384', 'SHA3-512'];

export const hashName: Converter<string> = (value, where) => {
  const name = nameIn(identifier(value, where), where);
  if (!HASH_NAMES.includes(name)) throw unrecognized();
  return name;
};

/** "256" for SHA-256, as in JOSE's names. SHA-3 has none. */
export const joseSuffix = ({ hash }: KeyAlgorithm): string | undefined => /^SHA-(\d+)$/.exec(hash!.name)?.[1];

const operationFailed = (cause: unknown) =>
  operationError('The operation failed for an operation-specific reason', cause);

/** Starts a binding's asynchronous form, which copies its input before it returns. */
export function onPool<T>(start: (done: (error: Error | null, value: T) => void) => void): Promise<T> {
  return new Promise((resolve, reject) =>
    start((error, value) => (error ? reject(operationFailed(error)) : resolve(value))),
  );
}

/** Hashing or encrypting this much takes about as long as handing it to a thread. */
export const MAX_INLINE_BYTES = 4096;

/** Computes now, but answers from the loop, so that a series of awaits cannot starve it. */
export function inline<T>(compute: () => T): Promise<T> {
  return new Promise((resolve, reject) => {
    try {
      setImmediate(resolve, compute());
    } catch (error) {
      setImmediate(reject, operationFailed(error));
    }
  });
}

/** The first `bits` of `source`, with zeros to fill the last byte. */
export function leadingBits(source: Binary, bits: number): Buffer<ArrayBuffer> {
  const bytes = copyOf(viewOf(source).subarray(0, Math.ceil(bits / 8)));
  if (bits % 8 !== 0) bytes[bytes.length - 1] &= 0xff00 >> (bits % 8);
  return bytes;
}

export function wholeBytes(bits: number | null, what = 'length'): number {
  if (bits === null) throw operationError(`${what} cannot be null`);
  if (bits % 8 !== 0) throw operationError(`${what} must be a multiple of 8`);
  return bits / 8;
}
