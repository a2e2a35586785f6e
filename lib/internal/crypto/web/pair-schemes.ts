// The algorithms that use key pairs.

import * as native from 'binding:keys';
import { ERR_OUT_OF_RANGE } from '../../errors/common.ts';
import type { CryptoKeySlots, KeyAlgorithm } from '../brands.ts';
import { fromBigInt, toBigInt } from '../bytes.ts';
import { RSA_PADDINGS } from '../constants.ts';
import { findDigest } from '../digest.ts';
import { RSA_OPERATIONS } from '../public-key.ts';
import type { Settings } from '../signature.ts';
import { bigInteger, bytes, type Converter, cryptoKey, dictionary, string, unsignedLong } from './idl.ts';
import {
  dataError,
  hashName,
  invalidAccess,
  joseSuffix,
  type KeyPairRules,
  leadingBits,
  noParams,
  notSupported,
  onPool,
  operationError,
  type Scheme,
  type Step,
  step,
} from './scheme.ts';

const SIGNING = { usages: { public: ['verify'], private: ['sign'] }, jwkUse: 'sig' } as const;
const AGREEING = { usages: { public: [], private: ['deriveKey', 'deriveBits'] }, jwkUse: 'enc' } as const;
const ENCRYPTING = {
  usages: { public: ['encrypt', 'wrapKey'], private: ['decrypt', 'unwrapKey'] },
  jwkUse: 'enc',
} as const;
const ENCAPSULATING = {
  usages: { public: ['encapsulateKey', 'encapsulateBits'], private: ['decapsulateKey', 'decapsulateBits'] },
  jwkUse: 'enc',
} as const;
type Purpose = Pick<KeyPairRules, 'usages' | 'jwkUse'>;

const handleOf = (key: CryptoKeySlots) => key.material as native.Key;

function signatureSteps(
  settings: Step<(algorithm: KeyAlgorithm) => Settings>,
): Pick<Scheme, 'sign' | 'verify'> {
  return {
    sign: step(
      settings,
      (of) => (key, data) => onPool((done) => native.signAsync(handleOf(key), data, of(key.algorithm), done)),
    ),
    verify: step(
      settings,
      (of) => (key, signature, data) =>
        onPool((done) => native.verifyAsync(handleOf(key), data, signature, of(key.algorithm), done)),
    ),
  };
}

const rsaSpec = step(
  dictionary('RsaHashedKeyGenParams', {
    modulusLength: unsignedLong,
    publicExponent: bigInteger,
    hash: hashName,
  }),
  ({ modulusLength, publicExponent }) => {
    const exponent = toBigInt(publicExponent);
    if (exponent >= 2n ** 32n)
      throw operationError('The publicExponent must be equivalent to an unsigned 32-bit value');
    return { bits: modulusLength, exponent: Number(exponent) };
  },
);

function rsaKeys(purpose: Purpose, alg: (hashSuffix: string) => string): KeyPairRules {
  return {
    ...purpose,
    type: 'rsa',
    kty: 'RSA',
    rawFormats: [],
    jwkAlgs: (algorithm) => [joseSuffix(algorithm)].filter((suffix) => suffix !== undefined).map(alg),
    spec: rsaSpec,
    describe: step(dictionary('RsaHashedImportParams', { hash: hashName }), ({ hash }) => ({
      of(key: native.Key) {
        const { modulusLength, publicExponent } = key.details();
        return {
          modulusLength,
          publicExponent: new Uint8Array(fromBigInt(BigInt(`0x0${publicExponent}`))),
          hash: { name: hash },
        };
      },
    })),
  };
}

const pssSettings = step(
  dictionary('RsaPssParams', { saltLength: unsignedLong }),
  ({ saltLength }) =>
    (algorithm: KeyAlgorithm) => {
      const digest = algorithm.hash!.name;
      const longest = Math.ceil((algorithm.modulusLength! - 1) / 8) - findDigest(digest)!.size - 2;
      if (saltLength > longest) {
        const cause = ERR_OUT_OF_RANGE('algorithm.saltLength', `>= 0 && <= ${longest}`, saltLength);
        throw operationError(cause.message, cause);
      }
      return { digest, saltLength, padding: RSA_PADDINGS.RSA_PKCS1_PSS_PADDING };
    },
);

function oaep(operation: number): Scheme['encrypt'] {
  return step(dictionary('RsaOaepParams', {}, { label: bytes }), ({ label }) => (key, data) => {
    const digest = key.algorithm.hash!.name;
    return onPool((done) =>
      native.rsaAsync(
        operation,
        handleOf(key),
        data,
        RSA_PADDINGS.RSA_PKCS1_OAEP_PADDING,
        digest,
        digest,
        label,
        done,
      ),
    );
  });
}

const CURVES = new Map([
  ['P-256', 'prime256v1'],
  ['P-384', 'secp384r1'],
  ['P-521', 'secp521r1'],
]);

const namedCurve: Converter<string> = (value, where) => {
  const curve = string(value, where);
  if (!CURVES.has(curve)) throw notSupported('Unrecognized namedCurve');
  return curve;
};

const ecKeys = (purpose: Purpose): KeyPairRules => ({
  ...purpose,
  type: 'ec',
  kty: 'EC',
  rawFormats: ['raw', 'raw-public'],
  spec: step(dictionary('EcKeyGenParams', { namedCurve }), (params) => ({ group: params.namedCurve })),
  describe: step(dictionary('EcKeyImportParams', { namedCurve }), (params) => ({
    curve: params.namedCurve,
    of(key: native.Key) {
      if (key.details().namedCurve !== CURVES.get(params.namedCurve)) throw dataError('Named curve mismatch');
      return params;
    },
  })),
});

const agreement: Scheme['deriveBits'] = step(
  dictionary('EcdhKeyDeriveParams', { public: cryptoKey }),
  ({ public: peer }) => {
    if (peer.type !== 'public') throw invalidAccess('algorithm.public must be a public key');
    return async (key, length) => {
      if (peer.algorithm.name !== key.algorithm.name) throw invalidAccess('key algorithm mismatch');
      if (peer.algorithm.namedCurve !== key.algorithm.namedCurve) throw invalidAccess('Named curve mismatch');
      const secret = await onPool<ArrayBuffer>((done) =>
        native.agreeAsync(handleOf(key), handleOf(peer), done),
      );
      if (length === null) return secret;
      if (length > secret.byteLength * 8) throw operationError('derived bit length is too small');
      return leadingBits(secret, length).buffer;
    };
  },
);

/** For algorithms whose name says all there is to say about their keys. */
function plainKeys(name: string, purpose: Purpose, algs?: string[]): KeyPairRules {
  const isLattice = name.startsWith('ML-');
  return {
    ...purpose,
    type: name.toLowerCase(),
    kty: isLattice ? 'AKP' : 'OKP',
    rawFormats: isLattice ? ['raw-public', 'raw-seed'] : ['raw', 'raw-public'],
    jwkAlgs: algs && (() => algs),
    spec: () => ({}),
    describe: () => ({ curve: isLattice ? undefined : name, of: () => ({}) }),
  };
}

const withoutContext = signatureSteps(step(noParams, () => () => ({})));
const withContext = signatureSteps(
  step(dictionary('ContextParams', {}, { context: bytes }), ({ context }) => {
    if (context && context.length > 255)
      throw operationError('ContextParams.context must be at most 255 bytes');
    return () => ({ context });
  }),
);

export const pairSchemes: Scheme[] = [
  {
    name: 'RSASSA-PKCS1-v1_5',
    pair: rsaKeys(SIGNING, (suffix) => `RS${suffix}`),
    ...signatureSteps(() => ({ hash }) => ({ digest: hash!.name })),
  },
  { name: 'RSA-PSS', pair: rsaKeys(SIGNING, (suffix) => `PS${suffix}`), ...signatureSteps(pssSettings) },
  {
    name: 'RSA-OAEP',
    pair: rsaKeys(ENCRYPTING, (suffix) => (suffix === '1' ? 'RSA-OAEP' : `RSA-OAEP-${suffix}`)),
    encrypt: oaep(RSA_OPERATIONS.publicEncrypt),
    decrypt: oaep(RSA_OPERATIONS.privateDecrypt),
  },
  {
    name: 'ECDSA',
    pair: ecKeys(SIGNING),
    ...signatureSteps(
      step(dictionary('EcdsaParams', { hash: hashName }), ({ hash }) => () => ({
        digest: hash,
        fixedWidth: true,
      })),
    ),
  },
  { name: 'ECDH', pair: ecKeys(AGREEING), deriveBits: agreement },
  { name: 'Ed25519', pair: plainKeys('Ed25519', SIGNING, ['Ed25519', 'EdDSA']), ...withoutContext },
  { name: 'Ed448', pair: plainKeys('Ed448', SIGNING, ['Ed448', 'EdDSA']), ...withContext },
  ...['X25519', 'X448'].map((name) => ({ name, pair: plainKeys(name, AGREEING), deriveBits: agreement })),
  ...['ML-DSA-44', 'ML-DSA-65', 'ML-DSA-87'].map((name) => ({
    name,
    pair: plainKeys(name, SIGNING, [name]),
    ...withContext,
  })),
  ...['ML-KEM-512', 'ML-KEM-768', 'ML-KEM-1024'].map((name) => ({
    name,
    pair: plainKeys(name, ENCAPSULATING, [name]),
    encapsulates: true as const,
  })),
];
