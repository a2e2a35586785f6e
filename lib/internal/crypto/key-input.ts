// Reads an asymmetric key from any of the forms in which the crypto module takes one.

import * as native from 'binding:keys';
import { checkObject, checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { isURL } from '../url/file-url.ts';
import { type Half, isSecret, kindOf, type Material, materialOf } from './brands.ts';
import { checkBinary, DATA_TYPES, isData, limited, toData } from './bytes.ts';
import { codedError, codeOf, ERR_CRYPTO_INVALID_JWK, ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE } from './errors.ts';
import {
  FORMATS,
  isIn,
  type Jwk,
  type Options,
  RAW_PARTS,
  STRUCTURES,
  toPassphrase,
  toStructure,
} from './key-encoding.ts';

const PEM = { format: FORMATS.pem, structure: STRUCTURES.pkcs8 };
const KEY_TYPES = [...DATA_TYPES, 'KeyObject', 'CryptoKey'];
const JWK_MEMBERS = 'kty crv alg n e d p q dp dq qi x y pub priv'.split(' ');

export const isKeyType = (type: string): boolean =>
  /^(rsa|rsa-pss|dsa|dh|ec|ed25519|ed448|x25519|x448)$/.test(type) ||
  (/^(ml|slh)-[a-z0-9-]+$/.test(type) && native.supportsKeyType(type));

/** Where a public key is wanted, only the public members are read. */
export function fromJwk(jwk: Jwk, half: Half): native.Key {
  const { kty } = jwk;
  if (!['RSA', 'EC', 'OKP', 'AKP'].includes(kty as string)) {
    throw ERR_CRYPTO_INVALID_JWK(
      typeof kty === 'string' ? `${kty} is not a supported JWK key type` : 'Invalid JWK format',
    );
  }
  const invalid = () => ERR_CRYPTO_INVALID_JWK(`Invalid JWK ${kty} key`);
  const members: string[] = [];
  for (const name of JWK_MEMBERS) {
    const value = jwk[name];
    if (value === undefined || (half === 'public' && (name === 'd' || name === 'priv'))) continue;
    if (typeof value === 'string') members.push(name, value);
    else if (name !== 'alg') throw invalid();
  }
  let key: native.Key;
  try {
    key = native.keyFromJwk(members);
  } catch (error) {
    throw codeOf(error) === 'ERR_CRYPTO_INVALID_JWK' ? invalid() : error;
  }
  if (half === 'private' && !key.isPrivate())
    throw ERR_CRYPTO_INVALID_JWK('JWK does not contain private key material');
  return key;
}

function fromRaw(options: Options, format: keyof typeof RAW_PARTS, name: string): native.Key {
  const { key, asymmetricKeyType, namedCurve } = options;
  checkBinary(key, `${name}.key`);
  checkString(asymmetricKeyType, `${name}.asymmetricKeyType`);
  if (!isKeyType(asymmetricKeyType)) {
    throw codedError(TypeError, 'ERR_INVALID_ARG_VALUE', `Invalid asymmetricKeyType: ${asymmetricKeyType}`);
  }
  if (asymmetricKeyType !== 'ec')
    return native.keyFromRaw(asymmetricKeyType, RAW_PARTS[format], key, undefined);
  checkString(namedCurve, `${name}.namedCurve`);
  return native.keyFromRaw('ec', RAW_PARTS[format], key, namedCurve);
}

// Token checkers pass one PEM text for every request, and parsing it takes longer than the check:
// see "verify" in bench/facilities/crypto.cjs. Text with a private key in it is never kept.
const MAX_RECENT_KEYS = 32;
const MAX_RECENT_PEM_LENGTH = 8192;
const recentKeys = new Map<string, native.Key>();

function parsePublicPem(pem: string): native.Key {
  if (pem.length > MAX_RECENT_PEM_LENGTH) return native.parseKey(pem, false, PEM);
  let key = recentKeys.get(pem);
  if (key !== undefined) return key;
  key = native.parseKey(pem, false, PEM);
  if (recentKeys.size === MAX_RECENT_KEYS) recentKeys.clear();
  if (!pem.includes('PRIVATE')) recentKeys.set(pem, key);
  return key;
}

function fromMaterial(material: Material, half: Half): native.Key {
  if (!isSecret(material) && (half === 'public' || material.isPrivate())) return material;
  throw ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE(
    kindOf(material),
    half === 'public' ? 'private or public' : 'private',
  );
}

/** The key object in `key` or in `key.key`. */
export const wrappedMaterial = (key: unknown): Material | undefined =>
  materialOf(key) ?? materialOf((key as Options | undefined | null)?.key);

/** A private key will do where a public one is wanted, and may be what this returns. */
export function toKey(input: unknown, half: Half, name = 'key'): native.Key {
  if (typeof input === 'string' && half === 'public') return parsePublicPem(input);
  if (isData(input)) return native.parseKey(limited(input, name), half === 'private', PEM);
  if (typeof input !== 'object' || input === null) throw ERR_INVALID_ARG_TYPE(name, KEY_TYPES, input);
  const material = wrappedMaterial(input);
  if (material !== undefined) return fromMaterial(material, half);
  if (isURL(input)) throw ERR_NOT_IMPLEMENTED('Loading a key from a URL');

  const options = input as Options;
  const { key, format = 'pem', type, passphrase } = options;
  if (format === 'jwk') {
    checkObject(key, `${name}.key`);
    return fromJwk(key as Jwk, half);
  }
  if (isIn(RAW_PARTS, format) && (half === 'public' || format !== 'raw-public'))
    return fromRaw(options, format, name);
  if (!isData(key)) throw ERR_INVALID_ARG_TYPE(`${name}.key`, KEY_TYPES, key);
  if (!isIn(FORMATS, format)) throw ERR_INVALID_ARG_VALUE(`${name}.format`, format);
  const isLabelled = format === 'pem' && type === undefined;
  return native.parseKey(limited(toData(key, name, options.encoding), name), half === 'private', {
    format: FORMATS[format],
    structure: isLabelled
      ? PEM.structure
      : toStructure(type, half === 'private' ? half : undefined, `${name}.type`),
    passphrase: passphrase === undefined ? undefined : toPassphrase(options, `${name}.passphrase`),
  });
}
