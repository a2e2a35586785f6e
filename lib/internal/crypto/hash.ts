import * as native from 'binding:crypto';
import { findEncoding } from '../buffer/encodings.ts';
import { callableClass } from '../callable-class.ts';
import { checkObject, checkString, checkUint32 } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import type { TransformCallback } from '../stream/transform.ts';
import { deprecate } from '../util/deprecate.ts';
import { borrow } from './algorithm-cache.ts';
import { toChunk, toOutput, VIEW_TYPES } from './bytes.ts';
import { type Digest, findDigest, finishDigest } from './digest.ts';
import { ERR_CRYPTO_HASH_FINALIZED, legacyError, opensslError } from './errors.ts';
import { absorb, LazyTransform } from './lazy-stream.ts';

interface HashOptions {
  outputLength?: unknown;
  outputEncoding?: unknown;
  functionName?: unknown;
  customization?: unknown;
}

const kDigest = Symbol('digest');
const kHasher = Symbol('hasher');
const kSize = Symbol('size');
const kResult = Symbol('result');

const warnOfDefaultLength = deprecate(
  () => {},
  'Creating SHAKE128/256 digests without an explicit options.outputLength is deprecated.',
  'DEP0198',
);

function outputSize(digest: Digest, options: HashOptions | undefined | null, name: string): number {
  const length = options?.outputLength;
  if (options?.functionName !== undefined || options?.customization !== undefined) {
    throw ERR_NOT_IMPLEMENTED('cSHAKE (the functionName and customization options)');
  }
  if (length !== undefined) {
    checkUint32(length, name);
    return length;
  }
  if (digest.extendable) warnOfDefaultLength();
  return digest.size;
}

class HashMembers extends LazyTransform {
  declare [kDigest]: Digest;
  declare [kHasher]: native.Hasher | undefined;
  declare [kSize]: number;
  /** What the stream has given, which `digest` may still ask for once. */
  declare [kResult]: Buffer | undefined;

  copy(options?: HashOptions): Hash {
    return new Hash(this, options);
  }

  override _transform(chunk: unknown, encoding: string, callback: TransformCallback): void {
    absorb(this[kHasher], chunk, encoding, callback);
  }

  override _flush(callback: TransformCallback): void {
    if (this[kHasher] !== undefined) this[kResult] = finish(this, undefined) as Buffer;
    callback(null, this[kResult] && toOutput(this[kResult]));
  }

  update(data: unknown, encoding?: unknown): this {
    running(this).update(toChunk(data, encoding));
    return this;
  }

  digest(encoding?: unknown): Buffer | string {
    const name = encoding === undefined ? undefined : `${encoding}`;
    const streamed = this[kResult];
    if (streamed === undefined) return finish(this, name);
    this[kResult] = undefined;
    return toOutput(streamed, findEncoding(name));
  }
}

function running(hash: Hash): native.Hasher {
  const hasher = hash[kHasher];
  if (hasher === undefined) throw ERR_CRYPTO_HASH_FINALIZED();
  return hasher;
}

function finish(hash: Hash, encoding: string | undefined): Buffer | string {
  const hasher = running(hash);
  hash[kHasher] = undefined;
  return finishDigest(hash[kDigest], hasher, '', hash[kSize], encoding);
}

export type Hash = HashMembers;
export const Hash = callableClass(
  HashMembers,
  function Hash(this: Hash, algorithm: unknown, options?: HashOptions): unknown {
    if (!(this instanceof Hash)) return Reflect.construct(Hash, [algorithm, options]);
    const original =
      typeof algorithm === 'object' && algorithm instanceof HashMembers ? algorithm : undefined;
    if (original === undefined) checkString(algorithm, 'algorithm');
    const digest = original ? original[kDigest] : findDigest(algorithm as string);
    if (digest === undefined)
      throw legacyError(algorithm as string) ?? new Error('Digest method not supported');
    const size = outputSize(digest, options, 'options.outputLength');
    if (size !== digest.size && !digest.extendable) {
      throw opensslError(
        'ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH',
        'error:030000B2:digital envelope routines::not XOF or invalid length',
      );
    }
    this._options = options;
    this[kDigest] = digest;
    this[kHasher] = original ? running(original).clone() : borrow(digest, native.createHasher);
    this[kSize] = size;
    this[kResult] = undefined;
  },
);

export function createHash(algorithm: unknown, options?: HashOptions): Hash {
  return new Hash(algorithm, options);
}

export function hash(algorithm: unknown, input: unknown, options?: unknown): Buffer | string {
  checkString(algorithm, 'algorithm');
  if (typeof input !== 'string' && !ArrayBuffer.isView(input))
    throw ERR_INVALID_ARG_TYPE('input', ['string', ...VIEW_TYPES], input);
  let settings: HashOptions | undefined;
  if (options !== undefined && typeof options !== 'string') {
    checkObject(options, 'options');
    settings = options;
  }
  const encoding = (settings ? settings.outputEncoding : options) ?? 'hex';
  checkString(encoding, 'outputEncoding');
  if (findEncoding(encoding) === undefined && encoding.toLowerCase() !== 'buffer') {
    throw ERR_INVALID_ARG_VALUE('outputEncoding', encoding);
  }
  const digest = findDigest(algorithm);
  if (digest === undefined)
    throw legacyError(algorithm) ?? new Error(`Digest method ${algorithm} is not supported`);
  const size = outputSize(digest, settings, 'outputLength');
  if (size !== digest.size && !digest.extendable) {
    throw new Error(`Output length ${size} is invalid for ${algorithm}, which does not support XOF`);
  }
  return finishDigest(digest, borrow(digest, native.createHasher), input, size, encoding);
}
