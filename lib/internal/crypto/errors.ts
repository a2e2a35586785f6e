import { defineError } from '../errors/define.ts';
import { translateErrors } from '../errors/native.ts';

/** As `defineError`, for the errors whose code Node leaves out of `String(error)`. */
function definePlain<Args extends unknown[] = []>(
  code: string,
  Base: new (message: string) => Error,
  message: string | ((...args: Args) => string),
) {
  return (...args: Args) => codedError(Base, code, typeof message === 'string' ? message : message(...args));
}

const verbatim = (message: string) => message;

export const ERR_CRYPTO_ECDH_INVALID_FORMAT = defineError(
  'ERR_CRYPTO_ECDH_INVALID_FORMAT',
  TypeError,
  (format: unknown) => `Invalid ECDH format: ${format}`,
);
export const ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY = defineError(
  'ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY',
  Error,
  'Public key is not valid for specified curve',
);
export const ERR_CRYPTO_HASH_FINALIZED = defineError(
  'ERR_CRYPTO_HASH_FINALIZED',
  Error,
  'Digest already called',
);
export const ERR_CRYPTO_HASH_UPDATE_FAILED = defineError(
  'ERR_CRYPTO_HASH_UPDATE_FAILED',
  Error,
  'Hash update failed',
);
export const ERR_CRYPTO_INCOMPATIBLE_KEY = defineError(
  'ERR_CRYPTO_INCOMPATIBLE_KEY',
  Error,
  (what: string, why: string) => `Incompatible ${what}: ${why}`,
);
export const ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS = defineError(
  'ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS',
  Error,
  (encoding: unknown, why: string) => `The selected key encoding ${encoding} ${why}.`,
);
export const ERR_CRYPTO_INVALID_AUTH_TAG = definePlain('ERR_CRYPTO_INVALID_AUTH_TAG', TypeError, verbatim);
export const ERR_CRYPTO_INVALID_CURVE = definePlain(
  'ERR_CRYPTO_INVALID_CURVE',
  TypeError,
  'Invalid EC curve name',
);
export const ERR_CRYPTO_INVALID_DIGEST = definePlain(
  'ERR_CRYPTO_INVALID_DIGEST',
  TypeError,
  (name?: string, role = 'digest') => (name === undefined ? 'Invalid digest' : `Invalid ${role}: ${name}`),
);
export const ERR_CRYPTO_INVALID_JWK = definePlain('ERR_CRYPTO_INVALID_JWK', TypeError, verbatim);
export const ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE = defineError(
  'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE',
  TypeError,
  (actual: string, expected: string) => `Invalid key object type ${actual}, expected ${expected}.`,
);
export const ERR_CRYPTO_INVALID_KEYLEN = definePlain(
  'ERR_CRYPTO_INVALID_KEYLEN',
  RangeError,
  'Invalid key length',
);
export const ERR_CRYPTO_INVALID_KEYPAIR = definePlain(
  'ERR_CRYPTO_INVALID_KEYPAIR',
  RangeError,
  'Invalid key pair',
);
export const ERR_CRYPTO_INVALID_KEYTYPE = definePlain('ERR_CRYPTO_INVALID_KEYTYPE', RangeError, verbatim);
export const ERR_CRYPTO_INVALID_MAC = definePlain(
  'ERR_CRYPTO_INVALID_MAC',
  TypeError,
  (name: string) => `Invalid MAC: ${name}`,
);
export const ERR_CRYPTO_INVALID_SCRYPT_PARAMS = definePlain(
  'ERR_CRYPTO_INVALID_SCRYPT_PARAMS',
  RangeError,
  (why?: string) => `Invalid scrypt params${why ? `: ${why}` : ''}`,
);
export const ERR_CRYPTO_INVALID_STATE = defineError('ERR_CRYPTO_INVALID_STATE', Error, verbatim);
export const ERR_CRYPTO_JWK_UNSUPPORTED_CURVE = definePlain(
  'ERR_CRYPTO_JWK_UNSUPPORTED_CURVE',
  Error,
  (curve: unknown) => `Unsupported JWK EC curve: ${curve}.`,
);
export const ERR_CRYPTO_MAC_FINALIZED = defineError(
  'ERR_CRYPTO_MAC_FINALIZED',
  Error,
  'MAC already finalized',
);
export const ERR_CRYPTO_OPERATION_FAILED = definePlain('ERR_CRYPTO_OPERATION_FAILED', Error, verbatim);
export const ERR_CRYPTO_SIGN_KEY_REQUIRED = defineError(
  'ERR_CRYPTO_SIGN_KEY_REQUIRED',
  Error,
  'No key provided to sign',
);
export const ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH = definePlain(
  'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH',
  RangeError,
  'Input buffers must have the same byte length',
);
export const ERR_CRYPTO_UNKNOWN_CIPHER = definePlain('ERR_CRYPTO_UNKNOWN_CIPHER', Error, 'Unknown cipher');
export const ERR_CRYPTO_UNSUPPORTED_OPERATION = definePlain(
  'ERR_CRYPTO_UNSUPPORTED_OPERATION',
  Error,
  verbatim,
);

/** An error with a common code, but not that code's usual sentence. */
export function codedError(Base: new (message: string) => Error, code: string, message: string): Error {
  return Object.assign(new Base(message), { code });
}

export const codeOf = (error: unknown): unknown => (error as { code?: unknown }).code;

/** The value of `attempt`, or undefined if it throws. */
export function unlessThrown<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

const RANGE_ERRORS = /^ERR_CRYPTO_INVALID_(KEYLEN|MESSAGELEN)$/;
const TYPE_ERRORS = /^ERR_(CRYPTO_INVALID_(?!STATE)|INVALID_ARG|MISSING_)/;

/** `message` is OpenSSL's: "error:1C800064:Provider routines::bad decrypt". */
export function opensslError(code: string, message: string): Error {
  const [, , library, , reason] = message.split(':');
  return Object.assign(new Error(message), code && { library, reason, code });
}

/** The digests and ciphers of OpenSSL's legacy provider, which is never loaded. */
const LEGACY = /^((rsa-)?(md4|mdc2)|whirlpool|bf|blowfish|cast5?|des|desx|idea|rc[24]|seed)(-|with|$)/i;

/** For a `name` that was not found. Node tells these apart from names that mean nothing. */
export function legacyError(name: string): Error | undefined {
  if (!LEGACY.test(name)) return undefined;
  return opensslError('ERR_OSSL_EVP_UNSUPPORTED', 'error:0308010C:digital envelope routines::unsupported');
}

translateErrors('openssl', (_, code, __, message) => opensslError(code, message));
translateErrors('crypto', (_, code, __, message) => {
  if (code === '') return new Error(message);
  return codedError(
    RANGE_ERRORS.test(code) ? RangeError : TYPE_ERRORS.test(code) ? TypeError : Error,
    code,
    message,
  );
});
