// Key derivation. Each `…Arguments` function checks a call and gives what its binding takes.
import * as native from 'binding:crypto';
import { FastBuffer } from '../buffer/buffer.ts';
import {
  checkFunction,
  checkInt32,
  checkInteger,
  checkObject,
  checkOneOf,
  checkString,
  checkUint32,
} from '../check.ts';
import { ERR_INCOMPATIBLE_OPTION_PAIR, ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { limited, sizeOf, toData, toSecret, withBuffer } from './bytes.ts';
import { requireDigest } from './digest.ts';
import { codeOf, ERR_CRYPTO_INVALID_KEYLEN, ERR_CRYPTO_INVALID_SCRYPT_PARAMS } from './errors.ts';
import type { Options } from './key-encoding.ts';

const input = (value: unknown, name: string) => limited(toData(value, name), name);

function pbkdf2Arguments(
  password: unknown,
  salt: unknown,
  iterations: unknown,
  keylen: unknown,
  digest: unknown,
) {
  checkString(digest, 'digest');
  const inputs = [input(password, 'password'), input(salt, 'salt')] as const;
  checkInt32(iterations, 'iterations', 1);
  checkInt32(keylen, 'keylen', 0);
  return [requireDigest(digest, 'digest').name, ...inputs, iterations, keylen] as const;
}

export function pbkdf2Sync(
  password: unknown,
  salt: unknown,
  iterations: unknown,
  keylen: unknown,
  digest: unknown,
): Buffer {
  return new FastBuffer(native.pbkdf2(...pbkdf2Arguments(password, salt, iterations, keylen, digest)));
}

export function pbkdf2(
  password: unknown,
  salt: unknown,
  iterations: unknown,
  keylen: unknown,
  digest: unknown,
  callback: unknown,
): void {
  const args = pbkdf2Arguments(
    password,
    salt,
    iterations,
    keylen,
    typeof digest === 'function' ? undefined : digest,
  );
  checkFunction(callback, 'callback');
  native.pbkdf2Async(...args, withBuffer(callback));
}

export const MAX_INFO_BYTES = 1024;

function hkdfArguments(name: unknown, ikm: unknown, salt: unknown, info: unknown, length: unknown) {
  checkString(name, 'digest');
  const inputs = [toSecret(ikm, undefined, 'ikm'), input(salt, 'salt'), toData(info, 'info')] as const;
  checkInteger(length, 'length', 0);
  const infoSize = sizeOf(inputs[2]);
  if (infoSize > MAX_INFO_BYTES) throw ERR_OUT_OF_RANGE('info', `<= ${MAX_INFO_BYTES} bytes`, infoSize);
  if (length > 255 * requireDigest(name, 'digest').size) throw ERR_CRYPTO_INVALID_KEYLEN();
  return [name, ...inputs, length] as const;
}

export function hkdfSync(
  digest: unknown,
  ikm: unknown,
  salt: unknown,
  info: unknown,
  length: unknown,
): ArrayBuffer {
  return native.hkdf(...hkdfArguments(digest, ikm, salt, info, length));
}

export function hkdf(
  digest: unknown,
  ikm: unknown,
  salt: unknown,
  info: unknown,
  length: unknown,
  callback: unknown,
): void {
  const args = hkdfArguments(digest, ikm, salt, info, length);
  checkFunction(callback, 'callback');
  native.hkdfAsync(...args, callback);
}

/** An option with two names, where 0 means the default. */
function scryptOption(options: Options, short: string, long: string, fallback: number): number {
  const [brief, spelledOut] = [options[short], options[long]];
  if (brief !== undefined && spelledOut !== undefined) throw ERR_INCOMPATIBLE_OPTION_PAIR(short, long);
  const value = brief === undefined ? spelledOut : brief;
  if (value === undefined) return fallback;
  checkUint32(value, brief === undefined ? long : short);
  return value || fallback;
}

function scryptArguments(password: unknown, salt: unknown, keylen: unknown, given: unknown) {
  const inputs = [input(password, 'password'), input(salt, 'salt')] as const;
  checkInt32(keylen, 'keylen', 0);
  const options = (given || {}) as Options;
  const { maxmem = 0 } = options;
  checkInteger(maxmem, 'maxmem', 0);
  const cost = {
    N: scryptOption(options, 'N', 'cost', 16384),
    r: scryptOption(options, 'r', 'blockSize', 8),
    p: scryptOption(options, 'p', 'parallelization', 1),
    maxmem: maxmem || 32 << 20,
  };
  try {
    native.checkScryptCost(cost);
  } catch (error) {
    const explained = codeOf(error) !== 'ERR_CRYPTO_OPERATION_FAILED';
    throw ERR_CRYPTO_INVALID_SCRYPT_PARAMS(explained ? (error as Error).message : undefined);
  }
  return [...inputs, cost, keylen] as const;
}

export function scryptSync(password: unknown, salt: unknown, keylen: unknown, options?: unknown): Buffer {
  return new FastBuffer(native.scrypt(...scryptArguments(password, salt, keylen, options)));
}

export function scrypt(
  password: unknown,
  salt: unknown,
  keylen: unknown,
  options: unknown,
  callback?: unknown,
): void {
  if (callback === undefined) [options, callback] = [undefined, options];
  const args = scryptArguments(password, salt, keylen, options);
  checkFunction(callback, 'callback');
  native.scryptAsync(...args, withBuffer(callback));
}

const ARGON2_VARIANTS = ['argon2d', 'argon2i', 'argon2id'];
const MAX_UINT32 = 2 ** 32 - 1;

/** The limits are those of RFC 9106. */
export function argon2Arguments(algorithm: unknown, parameters: unknown) {
  checkString(algorithm, 'algorithm');
  checkOneOf(algorithm, 'algorithm', ARGON2_VARIANTS);
  checkObject(parameters, 'parameters');
  const {
    message,
    nonce,
    parallelism,
    tagLength,
    memory,
    passes,
    secret = '',
    associatedData = '',
  } = parameters as Options;
  const password = toData(message, 'parameters.message');
  const salt = toData(nonce, 'parameters.nonce');
  checkInteger(sizeOf(salt), 'parameters.nonce.byteLength', 8, MAX_UINT32);
  checkInteger(parallelism, 'parameters.parallelism', 1, 2 ** 24 - 1);
  checkUint32(tagLength, 'parameters.tagLength', 4);
  checkUint32(memory, 'parameters.memory', 8 * parallelism);
  checkUint32(passes, 'parameters.passes', 1);
  const extras = [
    toData(secret, 'parameters.secret'),
    toData(associatedData, 'parameters.associatedData'),
  ] as const;
  const cost = { variant: ARGON2_VARIANTS.indexOf(algorithm), parallelism, memory, passes };
  return [password, salt, ...extras, cost, tagLength] as const;
}

export function argon2Sync(algorithm: unknown, parameters: unknown): Buffer {
  return new FastBuffer(native.argon2(...argon2Arguments(algorithm, parameters)));
}

export function argon2(algorithm: unknown, parameters: unknown, callback: unknown): void {
  const args = argon2Arguments(algorithm, parameters);
  checkFunction(callback, 'callback');
  native.argon2Async(...args, withBuffer(callback));
}
