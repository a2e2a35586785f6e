import * as native from 'binding:crypto';
import { timingSafeEqual } from './internal/crypto/compare.ts';
import { createHash, Hash, hash } from './internal/crypto/hash.ts';
import { createHmac, Hmac } from './internal/crypto/hmac.ts';
import {
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID,
  randomUUIDv7,
} from './internal/crypto/random.ts';
import { dictionary } from './internal/dictionary.ts';
import { ERR_NOT_IMPLEMENTED, unbuilt } from './internal/errors/common.ts';
import { defineLazy, lazy } from './internal/lazy.ts';
import { deprecate } from './internal/util/deprecate.ts';
import { kResultNames } from './internal/util/promisify.ts';

type Exports = Record<string, (...args: unknown[]) => unknown>;

const keys = lazy(() => import('binding:keys'));
const web = lazy(() => import('./internal/crypto/web/crypto.ts'));

/** Asks OpenSSL once, and gives each caller its own copy. */
function listing(find: () => string[]): () => string[] {
  let names: string[] | undefined;
  return () => [...(names ??= find())];
}

const getFips = () => Number(native.fipsEnabled());

function setFips(enable: unknown): void {
  if (Boolean(enable) !== native.fipsEnabled())
    throw ERR_NOT_IMPLEMENTED('Changing FIPS mode with crypto.setFips');
}

const crypto: Record<string, unknown> = Object.assign(dictionary(), {
  createHash,
  createHmac,
  hash,
  timingSafeEqual,
  Hash: deprecate(Hash, 'crypto.Hash constructor is deprecated.', 'DEP0179'),
  Hmac: deprecate(Hmac, 'crypto.Hmac constructor is deprecated.', 'DEP0181'),
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID,
  randomUUIDv7,
  getRandomValues: (array: unknown) => web().crypto.getRandomValues(array),
  getCiphers: listing(native.cipherNames),
  getCurves: listing(() => keys().curveNames()),
  getHashes: listing(native.hashNames),
  getMacs: listing(native.macNames),
  getFips,
  setFips,
  setEngine: unbuilt('crypto.setEngine'),
  // There is no --secure-heap, so this is what Node reports without it.
  secureHeapUsed: () => ({ total: 0, used: 0, utilization: Number.NaN, min: 2 }),
});

/**
 * Adds a file's exports without loading it. Its functions become plain properties, so that tests can replace
 * them, which load the file when first called. Anything else loads it when first read.
 */
function offer(load: () => Promise<object>, functions: string, others = ''): void {
  const source = lazy(load) as () => Exports;
  for (const name of functions.match(/\w+/g) ?? []) {
    // The computed key names the function. With no prototype, the holder needs no new shape.
    crypto[name] = { __proto__: null, [name]: (...args: unknown[]) => source()[name](...args) }[name];
  }
  for (const name of others.match(/\w+/g) ?? []) defineLazy(crypto, name, () => source()[name]);
}

offer(
  () => import('./internal/crypto/kdf.ts'),
  'argon2 argon2Sync hkdf hkdfSync pbkdf2 pbkdf2Sync scrypt scryptSync',
);
offer(
  () => import('./internal/crypto/primes.ts'),
  'checkPrime checkPrimeSync generatePrime generatePrimeSync',
);
offer(
  () => import('./internal/crypto/cipher.ts'),
  'createCipheriv createDecipheriv getCipherInfo',
  'Cipheriv Decipheriv',
);
offer(
  () => import('./internal/crypto/key-object.ts'),
  'createPrivateKey createPublicKey createSecretKey',
  'KeyObject',
);
offer(
  () => import('./internal/crypto/keygen.ts'),
  'generateKey generateKeySync generateKeyPair generateKeyPairSync',
);
offer(() => import('./internal/crypto/signature.ts'), 'createSign createVerify sign verify', 'Sign Verify');
offer(
  () => import('./internal/crypto/public-key.ts'),
  'privateDecrypt privateEncrypt publicDecrypt publicEncrypt diffieHellman encapsulate decapsulate',
);
offer(
  () => import('./internal/crypto/diffie-hellman.ts'),
  'createDiffieHellman createDiffieHellmanGroup',
  'DiffieHellman DiffieHellmanGroup',
);
offer(() => import('./internal/crypto/mac.ts'), 'createMac');
offer(() => import('./internal/crypto/ecdh.ts'), 'createECDH', 'ECDH');
offer(() => import('./internal/crypto/x509.ts'), 'parsePKCS12', 'X509Certificate');
offer(() => import('./internal/crypto/spkac.ts'), '', 'Certificate');
offer(() => import('./internal/crypto/constants.ts'), '', 'constants');

crypto.getDiffieHellman = crypto.createDiffieHellmanGroup;
Object.defineProperty(crypto.generateKeyPair, kResultNames, { value: ['publicKey', 'privateKey'] });
defineLazy(crypto, 'webcrypto', () => web().crypto);
defineLazy(crypto, 'subtle', () => web().crypto.subtle);
Object.defineProperty(crypto, 'fips', { get: getFips, set: setFips });
for (const name of ['prng', 'pseudoRandomBytes', 'rng']) defineLazy(crypto, name, () => randomBytes, false);

export default crypto;
