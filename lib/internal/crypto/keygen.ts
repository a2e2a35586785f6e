import * as native from 'binding:keys';
import {
  checkFunction,
  checkInt32,
  checkInteger,
  checkObject,
  checkOneOf,
  checkString,
  checkUint32,
} from '../check.ts';
import { ERR_INCOMPATIBLE_OPTION_PAIR, ERR_INVALID_ARG_VALUE, ERR_MISSING_OPTION } from '../errors/common.ts';
import type { Half } from './brands.ts';
import { checkBinary, MAX_INT32 } from './bytes.ts';
import { findCipher } from './cipher.ts';
import { requireDigest } from './digest.ts';
import { ERR_CRYPTO_INVALID_CURVE, ERR_CRYPTO_UNKNOWN_CIPHER } from './errors.ts';
import { type Exported, keyWriter, type Options } from './key-encoding.ts';
import { isKeyType } from './key-input.ts';
import { type KeyObject, toKeyObject } from './key-object.ts';
import { randomBytes } from './random.ts';

export type KeySpec = Parameters<typeof native.generateKey>[0];

export const DEFAULT_SPEC = { bits: 0, exponent: 0x10001, group: '', explicitCurve: false, generator: 2 };

const NIST_CURVE = /^(P-(192|224|256|384|521)|[BK]-(163|233|283|409|571))$/;

let curves: Set<string> | undefined;

/** By OpenSSL's name, not NIST's. */
export const isCurve = (name: string): boolean => (curves ??= new Set(native.curveNames())).has(name);

const unsupportedType = (type: string) => ERR_INVALID_ARG_VALUE('type', type, 'must be a supported key type');

function rsaSpec({ modulusLength, publicExponent }: Options): Partial<KeySpec> {
  checkUint32(modulusLength, 'options.modulusLength');
  const exponent = publicExponent ?? DEFAULT_SPEC.exponent;
  checkUint32(exponent, 'options.publicExponent');
  return { bits: modulusLength, exponent };
}

function pssSpec(options: Options): Partial<KeySpec> {
  const spec = rsaSpec(options);
  const { saltLength } = options;
  if (saltLength !== undefined) checkInt32(saltLength, 'options.saltLength', 0);
  // Ignoring one of these would give a key without the restriction that was asked for.
  for (const removed of ['hash', 'mgf1Hash']) {
    if (options[removed] !== undefined)
      throw ERR_INVALID_ARG_VALUE(`options.${removed}`, options[removed], 'is no longer supported');
  }
  for (const [name, role] of [
    ['hashAlgorithm', 'digest'],
    ['mgf1HashAlgorithm', 'MGF1 digest'],
  ] as const) {
    if (options[name] !== undefined) spec[name] = requireDigest(options[name], `options.${name}`, role).name;
  }
  return { ...spec, saltLength };
}

function dsaSpec(options: Options): Partial<KeySpec> {
  const { modulusLength } = options;
  const divisorLength = options.divisorLength ?? undefined;
  checkUint32(modulusLength, 'options.modulusLength');
  if (divisorLength !== undefined) checkInt32(divisorLength, 'options.divisorLength', 0);
  return { bits: modulusLength, divisorLength };
}

function ecSpec({ namedCurve, paramEncoding }: Options): Partial<KeySpec> {
  checkString(namedCurve, 'options.namedCurve');
  if (paramEncoding !== 'explicit' && (paramEncoding ?? 'named') !== 'named')
    throw ERR_INVALID_ARG_VALUE('options.paramEncoding', paramEncoding);
  if (!NIST_CURVE.test(namedCurve) && !isCurve(namedCurve)) throw ERR_CRYPTO_INVALID_CURVE();
  return { group: namedCurve, explicitCurve: paramEncoding === 'explicit' };
}

function dhSpec(options: Options): Partial<KeySpec> {
  const [source, rival] = ['group', 'prime', 'primeLength', 'generator'].filter(
    (name) => (options[name] ?? undefined) !== undefined,
  );
  if (source === undefined || source === 'generator')
    throw ERR_MISSING_OPTION('At least one of the group, prime, or primeLength options');
  if (rival !== undefined && (source === 'group' || rival !== 'generator'))
    throw ERR_INCOMPATIBLE_OPTION_PAIR(source, rival);
  const value = options[source];
  if (source === 'group') {
    checkString(value, 'options.group');
    native.namedGroup(value); // An unknown one is refused now, not on the pool.
    return { group: value };
  }
  const generator = options.generator ?? DEFAULT_SPEC.generator;
  checkInt32(generator, 'options.generator', 0);
  if (source === 'prime') {
    checkBinary(value, 'options.prime');
    return { prime: value, generator };
  }
  checkInt32(value, 'options.primeLength', 0);
  return { bits: value, generator };
}

const SPECS = new Map(
  Object.entries({ rsa: rsaSpec, 'rsa-pss': pssSpec, dsa: dsaSpec, ec: ecSpec, dh: dhSpec }),
);

function presenter(
  options: Options | undefined,
  half: Half,
  type: string,
): (key: native.Key) => Exported | KeyObject {
  const name = `options.${half}KeyEncoding`;
  const encoding = options?.[`${half}KeyEncoding`] ?? undefined;
  if (encoding === undefined) return toKeyObject;
  if (typeof encoding !== 'object') throw ERR_INVALID_ARG_VALUE(name, encoding);
  const write = keyWriter(encoding as Options, half, type, name);
  const { cipher } = encoding as Options;
  if (half === 'private' && typeof cipher === 'string' && !findCipher(cipher))
    throw ERR_CRYPTO_UNKNOWN_CIPHER();
  return write;
}

function pairRequest(type: unknown, given: unknown) {
  checkString(type, 'type');
  const specOf = SPECS.get(type);
  if (given !== undefined || specOf) checkObject(given, 'options');
  const options = given as Options;
  const [presentPublic, presentPrivate] = [
    presenter(options, 'public', type),
    presenter(options, 'private', type),
  ];
  if (!isKeyType(type)) throw unsupportedType(type);
  return {
    spec: { ...DEFAULT_SPEC, type, ...specOf?.(options) },
    present: (key: native.Key) => ({
      publicKey: presentPublic(key.publicKey()),
      privateKey: presentPrivate(key),
    }),
  };
}

export function generateKeyPairSync(type: unknown, options?: unknown): object {
  const { spec, present } = pairRequest(type, options);
  return present(native.generateKey(spec));
}

export function generateKeyPair(type: unknown, options: unknown, callback?: unknown): void {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  const done = callback;
  checkFunction(done, 'callback');
  const { spec, present } = pairRequest(type, options);
  native.generateKeyAsync(spec, (failure, key) => {
    let pair: ReturnType<typeof present>;
    try {
      if (failure) throw failure;
      pair = present(key);
    } catch (error) {
      return done(error);
    }
    done(null, pair.publicKey, pair.privateKey);
  });
}

function secretSize(type: unknown, options: unknown): number {
  checkString(type, 'type');
  checkObject(options, 'options');
  const { length } = options as Options;
  if (type === 'hmac') checkInteger(length, 'options.length', 8, MAX_INT32);
  else if (type === 'aes') checkOneOf(length, 'options.length', [128, 192, 256]);
  else throw unsupportedType(type);
  return length >>> 3;
}

export function generateKeySync(type: unknown, options: unknown): KeyObject {
  return toKeyObject(randomBytes(secretSize(type, options)) as Buffer<ArrayBuffer>);
}

export function generateKey(type: unknown, options: unknown, callback?: unknown): void {
  const done = typeof options === 'function' ? options : callback;
  checkFunction(done, 'callback');
  randomBytes(
    secretSize(type, done === options ? undefined : options),
    (error: Error | null, bytes: Buffer<ArrayBuffer>) =>
      error ? done(error) : done(null, toKeyObject(bytes)),
  );
}
