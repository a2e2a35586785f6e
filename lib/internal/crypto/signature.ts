import { createHasher, type Hasher } from 'binding:crypto';
import * as native from 'binding:keys';
import { FastBuffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkFunction, checkString } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { Writable } from '../stream/writable.ts';
import { borrow } from './algorithm-cache.ts';
import { checkBinary, sizeOf, toChunk, toData, toOutput, withBuffer } from './bytes.ts';
import { type Digest, findDigest, finishDigest, requireDigest } from './digest.ts';
import {
  codedError,
  ERR_CRYPTO_INVALID_DIGEST,
  ERR_CRYPTO_INVALID_STATE,
  ERR_CRYPTO_OPERATION_FAILED,
  ERR_CRYPTO_SIGN_KEY_REQUIRED,
} from './errors.ts';
import type { Options } from './key-encoding.ts';
import { toKey } from './key-input.ts';

export type Settings = Parameters<typeof native.sign>[2];

const MAX_CONTEXT_BYTES = 255;

const kDigest = Symbol('digest');
const kHasher = Symbol('hasher');

function integerOption(options: Options, name: string): number | undefined {
  const value = options[name];
  if (value === undefined || (typeof value === 'number' && value >> 0 === value)) return value;
  throw ERR_INVALID_ARG_VALUE(`options.${name}`, value);
}

/** The options ride on the key argument. */
function settingsOf(key: unknown, digest: string | undefined): Settings {
  if (typeof key !== 'object' || key === null) return { digest };
  const options = key as Options;
  const { dsaEncoding = 'der', context } = options;
  if (dsaEncoding !== 'der' && dsaEncoding !== 'ieee-p1363')
    throw ERR_INVALID_ARG_VALUE('options.dsaEncoding', dsaEncoding);
  if (context !== undefined) {
    checkBinary(context, 'options.context');
    if (context.byteLength > MAX_CONTEXT_BYTES) {
      throw codedError(
        RangeError,
        'ERR_OUT_OF_RANGE',
        `context string must be at most ${MAX_CONTEXT_BYTES} bytes`,
      );
    }
  }
  const [padding, saltLength] = [integerOption(options, 'padding'), integerOption(options, 'saltLength')];
  return { digest, padding, saltLength, fixedWidth: dsaEncoding !== 'der', context };
}

function privateKey(key: unknown, name?: string): native.Key {
  if (!key) throw ERR_CRYPTO_SIGN_KEY_REQUIRED();
  return toKey(key, 'private', name);
}

/** Hashes a message that comes in pieces. */
class MessageSink extends Writable {
  declare [kDigest]: Digest;
  declare [kHasher]: Hasher | undefined;

  override _write(chunk: unknown, encoding: string, callback: (error?: Error | null) => void): void {
    this.update(chunk, encoding);
    callback();
  }

  update(data: unknown, encoding?: unknown): this {
    const chunk = toChunk(data, encoding);
    running(this).update(chunk);
    return this;
  }
}

function start(sink: MessageSink, algorithm: unknown, options: object | undefined): void {
  checkString(algorithm, 'algorithm');
  const digest = findDigest(algorithm.toLowerCase() === 'dss1' ? 'sha1' : algorithm);
  if (digest === undefined) throw ERR_CRYPTO_INVALID_DIGEST();
  sink[kDigest] = digest;
  sink[kHasher] = borrow(digest, createHasher);
  Writable.call(sink, options);
}

function running(sink: MessageSink): Hasher {
  const hasher = sink[kHasher];
  if (hasher === undefined) throw ERR_CRYPTO_INVALID_STATE('Not initialised');
  return hasher;
}

function finish(sink: MessageSink): Buffer {
  const hasher = running(sink);
  sink[kHasher] = undefined;
  return finishDigest(sink[kDigest], hasher, '', sink[kDigest].size) as Buffer;
}

class SignMembers extends MessageSink {
  sign(key: unknown, encoding?: unknown): Buffer | string {
    const settings = settingsOf(key, this[kDigest].name);
    return toOutput(native.signHash(privateKey(key, 'privateKey'), finish(this), settings), encoding);
  }
}

class VerifyMembers extends MessageSink {
  verify(key: unknown, signature: unknown, encoding?: unknown): boolean {
    const settings = settingsOf(key, this[kDigest].name);
    const bytes = toData(signature, 'signature', encoding);
    const publicKey = toKey(key, 'public');
    if (settings.fixedWidth) {
      const bits = publicKey.type() === 'ec' ? publicKey.bits() : publicKey.details().divisorLength;
      if (bits && sizeOf(bytes) !== 2 * Math.ceil(bits / 8))
        throw ERR_CRYPTO_OPERATION_FAILED('Malformed signature');
    }
    return native.verifyHash(publicKey, finish(this), bytes, settings);
  }
}

export const Sign = callableClass(
  SignMembers,
  function Sign(this: SignMembers, algorithm: unknown, options?: object): unknown {
    if (!(this instanceof Sign)) return Reflect.construct(Sign, [algorithm, options]);
    start(this, algorithm, options);
  },
);

export const Verify = callableClass(
  VerifyMembers,
  function Verify(this: VerifyMembers, algorithm: unknown, options?: object): unknown {
    if (!(this instanceof Verify)) return Reflect.construct(Verify, [algorithm, options]);
    start(this, algorithm, options);
  },
);

export const createSign = (algorithm: unknown, options?: object) => new Sign(algorithm, options);
export const createVerify = (algorithm: unknown, options?: object) => new Verify(algorithm, options);

const digestName = (algorithm: unknown) =>
  (algorithm ?? undefined) === undefined ? undefined : requireDigest(algorithm, 'algorithm').name;

export function sign(
  algorithm: unknown,
  data: unknown,
  key: unknown,
  callback?: unknown,
): Buffer | undefined {
  if (callback !== undefined) checkFunction(callback, 'callback');
  const message = toData(data, 'data');
  const settings = settingsOf(key, digestName(algorithm));
  const args = [privateKey(key), message, settings] as const;
  if (callback === undefined) return new FastBuffer(native.sign(...args));
  native.signAsync(...args, withBuffer(callback));
}

export function verify(
  algorithm: unknown,
  data: unknown,
  key: unknown,
  signature: unknown,
  callback?: unknown,
): boolean | undefined {
  if (callback !== undefined) checkFunction(callback, 'callback');
  const message = toData(data, 'data');
  const signed = toData(signature, 'signature');
  const settings = settingsOf(key, digestName(algorithm));
  const args = [toKey(key, 'public'), message, signed, settings] as const;
  if (callback === undefined) return native.verify(...args);
  native.verifyAsync(...args, callback);
}
