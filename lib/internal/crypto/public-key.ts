// Encryption, encapsulation and agreement with asymmetric keys.
import * as native from 'binding:keys';
import { FastBuffer } from '../buffer/buffer.ts';
import { checkFunction, checkInt32, checkObject, checkString } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import type { Half } from './brands.ts';
import { checkBinary, limited, toData, withBuffer } from './bytes.ts';
import { RSA_PADDINGS } from './constants.ts';
import { findDigest } from './digest.ts';
import { codedError, ERR_CRYPTO_INCOMPATIBLE_KEY, ERR_CRYPTO_OPERATION_FAILED } from './errors.ts';
import type { Options } from './key-encoding.ts';
import { toKey } from './key-input.ts';

// This mirrors RsaOperation in eddy/crypto/asymmetric.h.
export const RSA_OPERATIONS = {
  publicEncrypt: 0,
  privateDecrypt: 1,
  privateEncrypt: 2,
  publicDecrypt: 3,
} as const;

function oaepDigest(options: Options, name: string): string | undefined {
  const digest = options[name];
  if (digest === undefined) return undefined;
  checkString(digest, `key.${name}`);
  if (findDigest(digest)) return digest;
  throw codedError(Error, 'ERR_OSSL_EVP_INVALID_DIGEST', 'Invalid digest used');
}

function rsaFunction(operation: number, half: Half, defaultPadding: number) {
  return (key: unknown, buffer: unknown): Buffer => {
    const options = (key ?? {}) as Options;
    const { encoding, oaepLabel } = options;
    const padding = options.padding || defaultPadding;
    checkInt32(padding, 'key.padding');
    const digests = [oaepDigest(options, 'oaepHash'), oaepDigest(options, 'mgf1Hash')] as const;
    const label =
      oaepLabel === undefined
        ? undefined
        : limited(toData(oaepLabel, 'key.oaepLabel', encoding), 'oaepLabel');
    const data = limited(toData(buffer, 'buffer', encoding), 'buffer');
    return new FastBuffer(native.rsa(operation, toKey(key, half), data, padding, ...digests, label));
  };
}

const { RSA_PKCS1_OAEP_PADDING, RSA_PKCS1_PADDING } = RSA_PADDINGS;
export const publicEncrypt = rsaFunction(RSA_OPERATIONS.publicEncrypt, 'public', RSA_PKCS1_OAEP_PADDING);
export const privateDecrypt = rsaFunction(RSA_OPERATIONS.privateDecrypt, 'private', RSA_PKCS1_OAEP_PADDING);
export const privateEncrypt = rsaFunction(RSA_OPERATIONS.privateEncrypt, 'private', RSA_PKCS1_PADDING);
export const publicDecrypt = rsaFunction(RSA_OPERATIONS.publicDecrypt, 'public', RSA_PKCS1_PADDING);

export function diffieHellman(options: unknown, callback?: unknown): Buffer | undefined {
  checkObject(options, 'options');
  if (callback !== undefined) checkFunction(callback, 'callback');
  const { privateKey, publicKey } = options as Options;
  if (!privateKey) throw ERR_INVALID_ARG_VALUE('options.privateKey', privateKey);
  if (!publicKey) throw ERR_INVALID_ARG_VALUE('options.publicKey', publicKey);
  const own = toKey(privateKey, 'private', 'options.privateKey');
  const peer = toKey(publicKey, 'public', 'options.publicKey');
  const type = own.type();
  if (type !== peer.type() || !['dh', 'ec', 'x25519', 'x448'].includes(type)) {
    throw ERR_CRYPTO_INCOMPATIBLE_KEY('key types for Diffie-Hellman', `${type} and ${peer.type()}`);
  }
  if (callback === undefined) return new FastBuffer(native.agree(own, peer));
  native.agreeAsync(own, peer, withBuffer(callback));
}

/** Runs a step of a KEM at once or on the pool. Whatever goes wrong, it reports the same failure. */
function kemStep<Raw, Value>(
  failure: string,
  now: () => Raw,
  later: (done: (error: Error | null, raw: Raw) => void) => void,
  present: (raw: Raw) => Value,
  callback: unknown,
): Value | undefined {
  if (callback !== undefined) {
    checkFunction(callback, 'callback');
    later((error, raw) =>
      error ? callback(ERR_CRYPTO_OPERATION_FAILED(failure)) : callback(null, present(raw)),
    );
    return undefined;
  }
  try {
    return present(now());
  } catch {
    throw ERR_CRYPTO_OPERATION_FAILED(failure);
  }
}

export function encapsulate(key: unknown, callback?: unknown): object | undefined {
  const handle = toKey(key, 'public');
  return kemStep(
    'Encapsulation failed',
    () => native.encapsulate(handle),
    (done) => native.encapsulateAsync(handle, done),
    ({ sharedKey, ciphertext }) => ({
      sharedKey: new FastBuffer(sharedKey),
      ciphertext: new FastBuffer(ciphertext),
    }),
    callback,
  );
}

export function decapsulate(key: unknown, ciphertext: unknown, callback?: unknown): Buffer | undefined {
  const handle = toKey(key, 'private');
  checkBinary(ciphertext, 'ciphertext');
  return kemStep(
    'Decapsulation failed',
    () => native.decapsulate(handle, ciphertext),
    (done) => native.decapsulateAsync(handle, ciphertext, done),
    (secret) => new FastBuffer(secret),
    callback,
  );
}
