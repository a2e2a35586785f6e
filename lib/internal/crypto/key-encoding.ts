// The options that say how an asymmetric key is written, and the writing itself.
import * as native from 'binding:keys';
import { FastBuffer } from '../buffer/buffer.ts';
import { checkOneOf } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import type { Half } from './brands.ts';
import { isData, limited, toData } from './bytes.ts';
import { codeOf, ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS, ERR_CRYPTO_JWK_UNSUPPORTED_CURVE } from './errors.ts';

export type Options = Record<string, unknown>;
export type Jwk = Record<string, unknown>;
export type Exported = string | Buffer | Jwk;
type Encoding = Parameters<typeof native.encodeKey>[1];

// These mirror the enumerations in eddy/crypto/key.h.
export const FORMATS = { pem: 0, der: 1 } as const;
export const STRUCTURES = { pkcs1: 0, pkcs8: 1, spki: 2, sec1: 3 } as const;
export const RAW_PARTS = { 'raw-public': 0, 'raw-private': 1, 'raw-seed': 2 } as const;
export const POINT_FORMS = { compressed: 2, uncompressed: 4, hybrid: 6 } as const;

export const isIn = <Table extends object>(table: Table, name: unknown): name is keyof Table =>
  typeof name === 'string' && Object.hasOwn(table, name);

/** `half` is undefined where either would do. */
export function toStructure(type: unknown, half: Half | undefined, name: string): number {
  const belongsTo = type === 'spki' ? 'public' : type === 'pkcs1' ? half : 'private';
  if (!isIn(STRUCTURES, type) || (half !== undefined && half !== belongsTo))
    throw ERR_INVALID_ARG_VALUE(name, type);
  return STRUCTURES[type];
}

export function toPassphrase(options: Options, name: string): Encoding['passphrase'] {
  const { passphrase } = options;
  if (!isData(passphrase)) throw ERR_INVALID_ARG_VALUE(name, passphrase);
  return limited(toData(passphrase, name, options.encoding), 'passphrase');
}

export function toJwk(key: native.Key): Jwk {
  try {
    return Object.fromEntries(key.toJwk());
  } catch (error) {
    if (codeOf(error) !== 'ERR_CRYPTO_JWK_UNSUPPORTED_CURVE') throw error;
    throw ERR_CRYPTO_JWK_UNSUPPORTED_CURVE(key.details().namedCurve);
  }
}

function encryptionOf(options: Options, prefix: string): Pick<Encoding, 'cipher' | 'passphrase'> {
  const { cipher, passphrase, format, type } = options;
  if ((cipher ?? passphrase) === undefined) return {};
  if (typeof cipher !== 'string') throw ERR_INVALID_ARG_VALUE(`${prefix}.cipher`, cipher);
  if (format === 'der' && type !== 'pkcs8')
    throw ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS(type, 'does not support encryption');
  return { cipher, passphrase: toPassphrase(options, `${prefix}.passphrase`) };
}

/** Checks `options` now, and returns the function that writes a key accordingly. */
export function keyWriter(
  options: Options,
  half: Half,
  keyType: string | undefined,
  prefix: string,
): (key: native.Key) => Exported {
  const { format, type } = options;
  if (format === 'jwk' || (isIn(RAW_PARTS, format) && (format === 'raw-public') === (half === 'public'))) {
    if (half === 'private' && (options.passphrase ?? options.cipher ?? undefined) !== undefined) {
      throw ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS(format, 'does not support encryption');
    }
    if (format === 'jwk') return toJwk;
    const form = (keyType === 'ec' && half === 'public' ? type : undefined) ?? 'uncompressed';
    checkOneOf(form, `${prefix}.type`, ['compressed', 'uncompressed'] as const);
    return (key) => new FastBuffer(key.toRaw(RAW_PARTS[format], POINT_FORMS[form]));
  }

  if (!isIn(FORMATS, format)) throw ERR_INVALID_ARG_VALUE(`${prefix}.format`, format);
  const structure = toStructure(type, half, `${prefix}.type`);
  const needs = type === 'pkcs1' ? 'rsa' : type === 'sec1' ? 'ec' : keyType;
  if (needs !== keyType)
    throw ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS(type, `can only be used for ${needs?.toUpperCase()} keys`);
  const encoding = {
    format: FORMATS[format],
    structure,
    ...(half === 'private' && encryptionOf(options, prefix)),
  };
  return (key) => {
    const bytes = new FastBuffer(native.encodeKey(key, encoding));
    return format === 'pem' ? bytes.toString('latin1') : bytes;
  };
}
