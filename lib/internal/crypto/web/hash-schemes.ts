// Digests, MACs and key derivation.
import * as native from 'binding:crypto';
import { borrow } from '../algorithm-cache.ts';
import type { CryptoKeySlots } from '../brands.ts';
import type { Binary } from '../bytes.ts';
import { findDigest, finishDigest } from '../digest.ts';
import { createHmac } from '../hmac.ts';
import { argon2Arguments, MAX_INFO_BYTES } from '../kdf.ts';
import { bytes, dictionary, octet, unsignedLong } from './idl.ts';
import {
  dataError,
  HASH_NAMES,
  hashName,
  inline,
  joseSuffix,
  MAX_INLINE_BYTES,
  noParams,
  notSupported,
  onPool,
  operationError,
  type Scheme,
  type SecretKeyRules,
  type Step,
  step,
  wholeBytes,
} from './scheme.ts';

const secretOf = (key: CryptoKeySlots) => key.material as Uint8Array;

function computeDigest(name: string, data: Binary, outputSize?: number): Promise<ArrayBuffer> {
  const digest = findDigest(name)!;
  const size = outputSize ?? digest.size;
  if (data.byteLength + size > MAX_INLINE_BYTES)
    return onPool((done) => native.hashAsync(name, data, size, done));
  return inline(
    () =>
      (finishDigest(digest, borrow(digest, native.createHasher), data, size) as Buffer<ArrayBuffer>).buffer,
  );
}

const fixedDigest = (name: string): Scheme => ({ name, digest: () => (data) => computeDigest(name, data) });

const cShakeParams = dictionary(
  'CShakeParams',
  { outputLength: unsignedLong },
  { functionName: bytes, customization: bytes },
);

/** Without a function name or a customization, cSHAKE is SHAKE. */
const cShake = (strength: number): Scheme => ({
  name: `cSHAKE${strength}`,
  digest: step(cShakeParams, ({ outputLength, functionName, customization }) => {
    if (functionName?.length || customization?.length)
      throw notSupported('cSHAKE with a functionName or customization is not implemented in Eddy');
    if (outputLength % 8 !== 0) throw notSupported('Unsupported CShakeParams outputLength');
    return (data) => computeDigest(`shake${strength}`, data, outputLength / 8);
  }),
});

/** A MAC is verified by computing it again. */
function macSteps(sign: NonNullable<Scheme['sign']>): Pick<Scheme, 'sign' | 'verify'> {
  return {
    sign,
    verify: step(sign, (compute) => async (key, signature, data) => {
      const given = bytes(signature, 'signature');
      return native.timingSafeEqual(given, await compute(key, data));
    }),
  };
}

function checkedLength(
  length: number | undefined,
  type: string,
  error: (message: string) => Error,
): number | undefined {
  if (length === 0) throw error(`${type}.length cannot be 0`);
  return length;
}

/** The length of a MAC key, which may leave up to seven of its last bits unused. */
function macKeyLength(key: Uint8Array, length = key.length * 8): number {
  if (key.length === 0) throw dataError('Zero-length key is not supported');
  if (Math.ceil(length / 8) !== key.length) throw dataError('Invalid key length');
  return length;
}

const hmacParams = (type: string) => dictionary(type, { hash: hashName }, { length: unsignedLong });

const hmac: Scheme = {
  name: 'HMAC',
  secret: {
    usages: ['sign', 'verify'],
    takesRaw: true,
    jwkUse: 'sig',
    jwkAlg: (algorithm) => joseSuffix(algorithm)?.replace(/^/, 'HS'),
    length: step(hmacParams('HmacKeyGenParams'), ({ hash, length }) => {
      if (length === undefined && hash.startsWith('SHA3'))
        throw notSupported('Explicit algorithm length member is required');
      // The default is the hash's block.
      return (
        checkedLength(length, 'HmacKeyGenParams', operationError) ??
        (findDigest(hash)!.size > 32 ? 1024 : 512)
      );
    }),
    describe: step(hmacParams('HmacImportParams'), ({ hash, length }) => {
      checkedLength(length, 'HmacImportParams', dataError);
      return (key) => ({ length: macKeyLength(key, length), hash: { name: hash } });
    }),
  },
  ...macSteps(() => (key, data) => {
    const digest = key.algorithm.hash!.name;
    if (data.byteLength > MAX_INLINE_BYTES)
      return onPool((done) => native.macAsync('hmac', { digest, cipher: '' }, secretOf(key), data, done));
    const message = ArrayBuffer.isView(data)
      ? data
      : new Uint8Array(data.byteLength ? data : new ArrayBuffer(0));
    return inline(
      () => (createHmac(digest, secretOf(key)).update(message).digest() as Buffer<ArrayBuffer>).buffer,
    );
  }),
};

const kmacKeyParams = (type: string) => dictionary(type, {}, { length: unsignedLong });

const kmac = (strength: number): Scheme => ({
  name: `KMAC${strength}`,
  secret: {
    usages: ['sign', 'verify'],
    takesRaw: false,
    jwkUse: 'sig',
    jwkAlg: () => `K${strength}`,
    length: step(
      kmacKeyParams('KmacKeyGenParams'),
      ({ length }) => checkedLength(length, 'KmacKeyGenParams', operationError) ?? strength,
    ),
    describe: step(kmacKeyParams('KmacImportParams'), ({ length }) => {
      checkedLength(length, 'KmacImportParams', dataError);
      return (key) => ({ length: macKeyLength(key, length) });
    }),
  },
  ...macSteps(
    step(
      dictionary('KmacParams', { outputLength: unsignedLong }, { customization: bytes }),
      ({ outputLength, customization }) => {
        const settings = {
          digest: '',
          cipher: '',
          customization,
          outputLength: wholeBytes(outputLength, 'outputLength'),
        };
        return (key, data) =>
          onPool((done) => native.macAsync(`kmac${strength}`, settings, secretOf(key), data, done));
      },
    ),
  ),
});

type Derive = (
  secret: Uint8Array,
  size: number,
  done: (error: Error | null, key: ArrayBuffer) => void,
) => void;

function derivation(name: string, takesRaw: boolean, derive: Step<Derive>): Scheme {
  const secret: SecretKeyRules = {
    usages: ['deriveKey', 'deriveBits'],
    takesRaw,
    length: () => null,
    describe: step(noParams, () => () => ({})),
  };
  return {
    name,
    secret,
    deriveBits: step(derive, (run) => (key, length) => {
      const size = wholeBytes(length);
      if (size === 0) return inline(() => new ArrayBuffer(0));
      return onPool((done) => run(secretOf(key), size, done));
    }),
  };
}

const hkdf = derivation(
  'HKDF',
  true,
  step(dictionary('HkdfParams', { hash: hashName, salt: bytes, info: bytes }), ({ hash, salt, info }) => {
    if (info.length > MAX_INFO_BYTES)
      throw operationError(`algorithm.info must be at most ${MAX_INFO_BYTES} bytes`);
    return (key, size, done) => native.hkdfAsync(hash, key, salt, info, size, done);
  }),
);

const pbkdf2 = derivation(
  'PBKDF2',
  true,
  step(
    dictionary('Pbkdf2Params', { hash: hashName, salt: bytes, iterations: unsignedLong }),
    ({ hash, salt, iterations }) => {
      if (iterations === 0) throw operationError('iterations cannot be zero');
      return (key, size, done) => native.pbkdf2Async(hash, key, salt, iterations, size, done);
    },
  ),
);

const argon2Params = dictionary(
  'Argon2Params',
  { nonce: bytes, parallelism: unsignedLong, memory: unsignedLong, passes: unsignedLong },
  { version: octet, secretValue: bytes, associatedData: bytes },
);

const argon2 = (name: string) =>
  derivation(
    name,
    false,
    step(argon2Params, ({ version = 0x13, secretValue, ...params }) => {
      if (version !== 0x13) throw operationError(`${version} is not a valid Argon2 version`);
      return (message, tagLength, done) => {
        try {
          native.argon2Async(
            ...argon2Arguments(name.toLowerCase(), { ...params, secret: secretValue, message, tagLength }),
            done,
          );
        } catch (error) {
          throw operationError((error as Error).message, error);
        }
      };
    }),
  );

export const hashSchemes: Scheme[] = [
  ...HASH_NAMES.map(fixedDigest),
  ...[128, 256].flatMap((strength) => [cShake(strength), kmac(strength)]),
  hmac,
  hkdf,
  pbkdf2,
  ...['Argon2d', 'Argon2i', 'Argon2id'].map(argon2),
];
