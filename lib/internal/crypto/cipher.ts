import * as native from 'binding:crypto';
import { FastBuffer } from '../buffer/buffer.ts';
import { type EncodingName, requireEncoding } from '../buffer/encodings.ts';
import { StringDecoder } from '../buffer/string-decoder.ts';
import { callableClass } from '../callable-class.ts';
import { checkInt32, checkObject, checkOneOf, checkString, checkUint32 } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import type { TransformCallback } from '../stream/transform.ts';
import { borrow, cachedByName, type Lender } from './algorithm-cache.ts';
import { type Data, scratch, sizeOf, takeResult, toChunk, toData, toSecret } from './bytes.ts';
import {
  codedError,
  codeOf,
  ERR_CRYPTO_INVALID_AUTH_TAG,
  ERR_CRYPTO_INVALID_STATE,
  ERR_CRYPTO_UNKNOWN_CIPHER,
  ERR_CRYPTO_UNSUPPORTED_OPERATION,
  legacyError,
} from './errors.ts';
import { LazyTransform, settle } from './lazy-stream.ts';

type Options = Record<string, unknown> | undefined | null;

interface Algorithm extends Lender<native.Cipherer> {
  readonly info: ReturnType<native.Cipherer['info']>;
}

const createHandle = (name: string) => native.createCipherer(name)!;

export const findCipher = cachedByName((name): Algorithm | undefined => {
  const spare = native.createCipherer(name);
  return spare && { name, spare, info: spare.info() };
});

const kAlgorithm = Symbol('algorithm');
const kHandle = Symbol('handle');
const kDecoder = Symbol('decoder');
const kEncoding = Symbol('encoding');
const kTag = Symbol('tag');

// With three bytes for each character and a block of padding, this much input fits in the scratch space.
const MAX_SHORT_INPUT = 320;

const invalidState = (operation: string) =>
  ERR_CRYPTO_INVALID_STATE(`Invalid state for operation ${operation}`);
const invalidTagLength = (length: number) =>
  ERR_CRYPTO_INVALID_AUTH_TAG(`Invalid authentication tag length: ${length}`);

function lengthOption(options: Options, key: string): number | undefined {
  const value = options?.[key] ?? undefined;
  if (value === undefined || (typeof value === 'number' && value >>> 0 === value)) return value;
  throw ERR_INVALID_ARG_VALUE(`options.${key}`, value);
}

const VARIANTS: [option: string, ciphers: RegExp, choices: string[]][] = [
  ['ctsMode', /-cts$/, ['CS1', 'CS2', 'CS3']],
  ['xtsStandard', /^sm4-xts$/, ['GB', 'IEEE']],
];

function variantOption(algorithm: Algorithm, options: Options): string | undefined {
  let variant: string | undefined;
  for (const [option, ciphers, choices] of VARIANTS) {
    const value = options?.[option];
    if (value === undefined) continue;
    checkOneOf(value, `options.${option}`, choices);
    if (!ciphers.test(algorithm.info.name))
      throw ERR_CRYPTO_UNSUPPORTED_OPERATION(`${algorithm.name} does not support the ${option} option`);
    variant = value;
  }
  return variant;
}

/** What encryption and decryption have in common. */
class CipherBase extends LazyTransform {
  declare [kAlgorithm]: Algorithm;
  /** Undefined once the message has ended. */
  declare [kHandle]: native.Cipherer | undefined;
  declare [kEncoding]: EncodingName | undefined;
  declare [kDecoder]: StringDecoder | undefined;
  declare [kTag]: Buffer | undefined;

  override _transform(chunk: unknown, encoding: string, callback: TransformCallback): void {
    settle(callback, () => transform(this, toData(chunk, 'chunk', encoding)));
  }

  override _flush(callback: TransformCallback): void {
    settle(callback, () => finish(this));
  }

  update(data: unknown, inputEncoding?: unknown, outputEncoding?: unknown): Buffer | string {
    const decoder = decoderFor(this, outputEncoding);
    const output = transform(this, toChunk(data, inputEncoding));
    return decoder ? decoder.write(output) : output;
  }

  final(outputEncoding?: unknown): Buffer | string {
    // A message that fails to authenticate says so, whatever the encoding.
    const output = finish(this);
    const decoder = decoderFor(this, outputEncoding);
    return decoder ? decoder.end(output) : output;
  }

  setAutoPadding(enabled?: unknown): this {
    running(this, 'setAutoPadding').setPadding(Boolean(enabled));
    return this;
  }

  setAAD(aad: unknown, options?: Options): this {
    const data = toData(aad, 'aadbuf', options?.encoding);
    const length = lengthOption(options, 'plaintextLength');
    if (length === undefined && this[kAlgorithm].info.mode === 'ccm') {
      throw codedError(
        TypeError,
        'ERR_MISSING_ARGS',
        'options.plaintextLength required for CCM mode with AAD',
      );
    }
    try {
      running(this, 'setAAD').authenticate(data, length);
    } catch (error) {
      throw codeOf(error) === 'ERR_CRYPTO_INVALID_STATE' ? invalidState('setAAD') : error;
    }
    return this;
  }
}

function running(cipher: CipherBase, operation: string): native.Cipherer {
  const handle = cipher[kHandle];
  if (handle === undefined) throw invalidState(operation);
  return handle;
}

/** Pieces of base64 or UTF-8 must join up, so one decoder serves the whole message. */
function decoderFor(cipher: CipherBase, encoding: unknown): StringDecoder | undefined {
  if (!encoding || encoding === 'buffer') return undefined;
  const name = requireEncoding(encoding);
  cipher[kEncoding] ??= name;
  if (name !== cipher[kEncoding])
    throw ERR_INVALID_ARG_VALUE('outputEncoding', encoding, `cannot be changed from '${cipher[kEncoding]}'`);
  return (cipher[kDecoder] ??= new StringDecoder(name));
}

function transform(cipher: CipherBase, data: Data): Buffer {
  const isShort = (typeof data === 'string' ? data.length : data.byteLength) <= MAX_SHORT_INPUT;
  const handle = cipher[kHandle];
  if (handle === undefined) throw new Error('Trying to add data in unsupported state');
  return isShort
    ? (takeResult(scratch, handle.updateInto(data, scratch)) as Buffer)
    : new FastBuffer(handle.update(data));
}

function finish(cipher: CipherBase): Buffer {
  const handle = cipher[kHandle];
  if (handle === undefined) throw ERR_CRYPTO_INVALID_STATE('Invalid state');
  cipher[kHandle] = undefined;
  try {
    return takeResult(scratch, handle.finishInto(scratch)) as Buffer;
  } finally {
    const tagSize = handle.close(scratch);
    if (tagSize > 0) cipher[kTag] = takeResult(scratch, tagSize) as Buffer;
    cipher[kAlgorithm].spare = handle;
  }
}

function start(
  cipher: CipherBase,
  encrypt: boolean,
  name: unknown,
  key: unknown,
  iv: unknown,
  options: Options,
): void {
  checkString(name, 'cipher');
  const secret = toSecret(key, options?.encoding);
  const nonce = iv === null ? '' : toData(iv, 'iv');
  const tagLength = lengthOption(options, 'authTagLength');
  const algorithm = findCipher(name);
  if (algorithm === undefined) throw legacyError(name) ?? ERR_CRYPTO_UNKNOWN_CIPHER();
  const variant = options ? variantOption(algorithm, options) : undefined;
  const handle = borrow(algorithm, createHandle);
  try {
    handle.start(encrypt, secret, nonce, tagLength, variant);
  } catch (error) {
    if (codeOf(error) !== 'ERR_CRYPTO_INVALID_AUTH_TAG') throw error;
    throw tagLength === undefined
      ? ERR_CRYPTO_INVALID_AUTH_TAG(`authTagLength required for ${name}`)
      : invalidTagLength(tagLength);
  }
  cipher._options = options ?? undefined;
  cipher[kAlgorithm] = algorithm;
  cipher[kHandle] = handle;
  cipher[kEncoding] = undefined;
  cipher[kDecoder] = undefined;
  cipher[kTag] = undefined;
}

class CipherivMembers extends CipherBase {
  getAuthTag(): Buffer {
    const tag = this[kTag];
    if (tag === undefined) throw invalidState('getAuthTag');
    return new FastBuffer(tag);
  }
}

class DecipherivMembers extends CipherBase {
  setAuthTag(tagbuf: unknown, encoding?: unknown): this {
    const tag = toData(tagbuf, 'tagbuf', encoding);
    try {
      running(this, 'setAuthTag').expectTag(tag);
    } catch (error) {
      throw codeOf(error) === 'ERR_CRYPTO_INVALID_AUTH_TAG'
        ? invalidTagLength(sizeOf(tag))
        : invalidState('setAuthTag');
    }
    return this;
  }
}

type Arguments = [cipher: unknown, key: unknown, iv: unknown, options?: Options];

export const Cipheriv = callableClass(
  CipherivMembers,
  function Cipheriv(this: CipherivMembers, ...args: Arguments): unknown {
    if (!(this instanceof Cipheriv)) return Reflect.construct(Cipheriv, args);
    start(this, true, args[0], args[1], args[2], args[3]);
  },
);

export const Decipheriv = callableClass(
  DecipherivMembers,
  function Decipheriv(this: DecipherivMembers, ...args: Arguments): unknown {
    if (!(this instanceof Decipheriv)) return Reflect.construct(Decipheriv, args);
    start(this, false, args[0], args[1], args[2], args[3]);
  },
);

export const createCipheriv = (...args: Arguments) => new Cipheriv(...args);
export const createDecipheriv = (...args: Arguments) => new Decipheriv(...args);

export function getCipherInfo(nameOrNid: unknown, options: unknown = {}): object | undefined {
  if (typeof nameOrNid === 'number') checkInt32(nameOrNid, 'nameOrNid');
  else if (typeof nameOrNid !== 'string')
    throw ERR_INVALID_ARG_TYPE('nameOrNid', ['string', 'number'], nameOrNid);
  checkObject(options, 'options');
  const { keyLength, ivLength } = options as Record<string, unknown>;
  if (keyLength !== undefined) checkUint32(keyLength, 'options.keyLength');
  if (ivLength !== undefined) checkUint32(ivLength, 'options.ivLength');

  const handle = native.createCipherer(
    typeof nameOrNid === 'string' ? nameOrNid : (native.cipherName(nameOrNid) ?? ''),
  );
  if (handle === undefined || (ivLength !== undefined && !handle.acceptsIvSize(ivLength))) return undefined;
  const info = handle.info();
  if (keyLength !== undefined && keyLength !== info.keyLength) return undefined;
  return {
    __proto__: null,
    ...info,
    nid: info.nid || undefined,
    blockSize: info.mode === 'stream' ? undefined : info.blockSize,
    ivLength: (ivLength ?? info.ivLength) || undefined,
  };
}
