// Generating, importing and exporting CryptoKeys, by the rules of their scheme.
import * as native from 'binding:keys';
import { Buffer } from '../../buffer/buffer.ts';
import { type CryptoKeySlots, type Half, isSecret, type KeyKind, kindOf, type Material } from '../brands.ts';
import { type Binary, copyOf, viewOf } from '../bytes.ts';
import { FORMATS, POINT_FORMS, RAW_PARTS, STRUCTURES, toJwk } from '../key-encoding.ts';
import { fromJwk } from '../key-input.ts';
import { DEFAULT_SPEC } from '../keygen.ts';
import { randomBytes } from '../random.ts';
import { type CryptoKey, makeCryptoKey } from './crypto-key.ts';
import type { Format, JsonWebKey, Usage } from './idl.ts';
import {
  dataError,
  invalidAccess,
  type KeyPairRules,
  leadingBits,
  notSupported,
  onPool,
  operationError,
  type Scheme,
  type SecretKeyRules,
  syntaxError,
  unrecognized,
} from './scheme.ts';

/** A key's bytes in some format, or material that is parsed already. */
export type Source =
  | { format: 'jwk'; data: JsonWebKey }
  | { format: Exclude<Format, 'jwk'>; data: Binary }
  | { format: 'material'; data: Material };

export type Importer = (source: Source, extractable: boolean, usages: Usage[]) => CryptoKey;
export type Generator = (extractable: boolean, usages: Usage[]) => Promise<object>;

const HALF_IN: Partial<Record<Source['format'], KeyKind>> = {
  spki: 'public',
  raw: 'public',
  'raw-public': 'public',
  pkcs8: 'private',
  'raw-seed': 'private',
};

const cannotImport = (name: string, format: string) =>
  notSupported(`Unable to import ${name} using ${format} format`);
const wrongAlg = () => dataError('JWK "alg" does not match the requested algorithm');

function checkUsages(name: string, usages: Usage[], allowed: readonly Usage[]): void {
  if (!usages.every((usage) => allowed.includes(usage)))
    throw syntaxError(`Unsupported key usage for ${name} key`);
}

function requireUsage(usages: Usage[], when: string): void {
  if (usages.length === 0) throw syntaxError(`Usages cannot be empty when ${when} key.`);
}

function checkJwk(jwk: JsonWebKey, kty: string, use: string, extractable: boolean, usages: Usage[]): void {
  if (jwk.kty === undefined) throw dataError('Invalid keyData');
  if (jwk.kty !== kty) throw dataError('Invalid JWK "kty" Parameter');
  if (usages.length > 0 && (jwk.use ?? use) !== use) throw dataError('Invalid JWK "use" Parameter');
  const { key_ops: operations = usages } = jwk;
  if (operations !== usages && new Set(operations).size < operations.length)
    throw dataError('Duplicate key operation');
  if (!usages.every((usage) => operations.includes(usage)))
    throw dataError('Key operations and usage mismatch');
  if (extractable && jwk.ext === false) throw dataError('JWK "ext" Parameter and extractable mismatch');
}

const isRawSecret = (rules: SecretKeyRules, format: string) =>
  format === 'raw-secret' || (format === 'raw' && rules.takesRaw);

function secretImporter(name: string, rules: SecretKeyRules, params: object, where: string): Importer {
  const describe = rules.describe(params, where);
  return ({ format, data }, extractable, usages) => {
    checkUsages(name, usages, rules.usages);
    if (extractable && !rules.jwkUse) throw syntaxError(`${name} keys are not extractable`);
    let bytes: Binary;
    if (format === 'jwk') {
      if (!rules.jwkUse) throw cannotImport(name, format);
      checkJwk(data, 'oct', rules.jwkUse, extractable, usages);
      if (data.k === undefined) throw dataError('Invalid keyData');
      bytes = Buffer.from(data.k, 'base64url');
    } else if (format === 'material') {
      if (!isSecret(data)) throw unrecognized();
      bytes = data;
    } else {
      if (!isRawSecret(rules, format)) throw cannotImport(name, format);
      bytes = data;
    }
    const algorithm = { name, ...describe(viewOf(bytes)) };
    if (format === 'jwk' && data.alg !== undefined && data.alg !== (rules.jwkAlg?.(algorithm) ?? data.alg))
      throw wrongAlg();
    requireUsage(usages, 'importing a secret');
    return makeCryptoKey(
      leadingBits(bytes, algorithm.length ?? bytes.byteLength * 8),
      algorithm,
      extractable,
      usages,
    );
  };
}

function parsePair(
  { format, data }: Source,
  rules: KeyPairRules,
  half: Half,
  curve: string | undefined,
): native.Key {
  if (format === 'material') return data as native.Key;
  let key: native.Key;
  try {
    if (format === 'jwk') key = fromJwk(data, half);
    else if (format === 'spki' || format === 'pkcs8')
      key = native.parseKey(data, half === 'private', { format: FORMATS.der, structure: STRUCTURES[format] });
    else
      key = native.keyFromRaw(
        rules.type,
        RAW_PARTS[format === 'raw-seed' ? format : 'raw-public'],
        viewOf(data),
        curve,
      );
  } catch (error) {
    throw dataError('Invalid keyData', error);
  }
  // DER can hold a private key beside another's public key. The other formats were checked as they were read.
  if ((format === 'spki' || format === 'pkcs8') && key.type() === 'ec' && !key.isValid())
    throw dataError('Invalid keyData');
  return key;
}

function halfIn({ format, data }: Source, name: string, rules: KeyPairRules): Half {
  if (format === 'jwk')
    return (rules.kty === 'AKP' ? data.priv : data.d) === undefined ? 'public' : 'private';
  const half = format === 'material' ? kindOf(data) : HALF_IN[format];
  if (half === 'secret') throw unrecognized();
  if (half === undefined || (format.startsWith('raw') && !rules.rawFormats.includes(format)))
    throw cannotImport(name, format);
  return half;
}

function pairImporter(name: string, rules: KeyPairRules, params: object, where: string): Importer {
  const { curve, of } = rules.describe(params, where);
  return (source, extractable, usages) => {
    const half = halfIn(source, name, rules);
    checkUsages(name, usages, rules.usages[half]);
    const jwk = source.format === 'jwk' ? source.data : undefined;
    if (jwk) {
      checkJwk(jwk, rules.kty, rules.jwkUse, extractable, usages);
      if (curve !== undefined && jwk.crv !== curve) {
        if (jwk.crv === undefined) throw dataError('Invalid keyData');
        throw dataError(
          rules.kty === 'EC'
            ? 'JWK "crv" does not match the requested algorithm'
            : 'JWK "crv" Parameter and algorithm name mismatch',
        );
      }
      if (rules.kty === 'AKP' && jwk.alg !== name)
        throw dataError(
          jwk.alg === undefined ? 'Invalid keyData' : 'JWK "alg" Parameter and algorithm name mismatch',
        );
    }
    const key = parsePair(source, rules, half, curve);
    if (key.type() !== rules.type) throw dataError('Invalid key type');
    const algorithm = { name, ...of(key) };
    // ECDSA's keys are exported without "alg", but one that is there must suit the curve.
    const algs =
      name === 'ECDSA'
        ? [curve === 'P-521' ? 'ES512' : `ES${curve!.slice(2)}`]
        : (rules.jwkAlgs?.(algorithm) ?? []);
    if (jwk?.alg !== undefined && algs.length > 0 && !algs.includes(jwk.alg)) throw wrongAlg();
    if (half === 'private') requireUsage(usages, 'importing a private');
    return makeCryptoKey(key, algorithm, extractable, usages);
  };
}

export function importerFor(
  { name, secret, pair }: Scheme,
  params: object,
  where: string,
): Importer | undefined {
  return secret
    ? secretImporter(name, secret, params, where)
    : pair && pairImporter(name, pair, params, where);
}

export function generatorFor(
  { name, secret, pair }: Scheme,
  params: object,
  where: string,
): Generator | undefined {
  if (secret?.jwkUse) {
    const bits = secret.length(params, where)!;
    const describe = secret.describe(params, where);
    return async (extractable, usages) => {
      checkUsages(name, usages, secret.usages);
      requireUsage(usages, 'creating a');
      const bytes = leadingBits(await onPool<Buffer>((done) => randomBytes(Math.ceil(bits / 8), done)), bits);
      return makeCryptoKey(bytes, { name, ...describe(bytes) }, extractable, usages);
    };
  }
  if (pair === undefined) return undefined;
  const spec = { ...DEFAULT_SPEC, type: pair.type, ...pair.spec(params, where) };
  const { of } = pair.describe(params, where);
  return async (extractable, usages) => {
    checkUsages(name, usages, [...pair.usages.public, ...pair.usages.private]);
    const share = (half: Half) => usages.filter((usage) => pair.usages[half].includes(usage));
    requireUsage(share('private'), 'creating a');
    const key = await onPool<native.Key>((done) => native.generateKeyAsync(spec, done));
    const algorithm = { name, ...of(key) };
    return {
      publicKey: makeCryptoKey(key.publicKey(), algorithm, true, share('public')),
      privateKey: makeCryptoKey(key, algorithm, extractable, share('private')),
    };
  };
}

export function publicKeyOf({ pair }: Scheme, key: CryptoKeySlots, usages: Usage[]): CryptoKey {
  if (pair === undefined) throw notSupported('key must be a private key');
  if (key.type !== 'private') throw invalidAccess('key must be a private key');
  checkUsages(key.algorithm.name, usages, pair.usages.public);
  return makeCryptoKey((key.material as native.Key).publicKey(), key.algorithm, true, usages);
}

function exportPair(key: native.Key, format: Format): ArrayBuffer {
  try {
    if (format === 'raw-seed') return key.toRaw(RAW_PARTS[format], POINT_FORMS.uncompressed);
    if (format !== 'spki' && format !== 'pkcs8')
      return key.toRaw(RAW_PARTS['raw-public'], POINT_FORMS.uncompressed);
    // The standard has no form for a lattice key without its seed.
    if (format === 'pkcs8' && key.type().startsWith('ml-'))
      key.toRaw(RAW_PARTS['raw-seed'], POINT_FORMS.uncompressed);
    // The standard wants an uncompressed point, whatever form it came in.
    const plain = key.type() === 'ec' ? fromJwk(toJwk(key), format === 'spki' ? 'public' : 'private') : key;
    return native.encodeKey(plain, { format: FORMATS.der, structure: STRUCTURES[format] });
  } catch (error) {
    throw operationError('The key cannot be exported', error);
  }
}

export function exportKey(
  { name, secret, pair }: Scheme,
  key: CryptoKeySlots,
  format: Format,
): ArrayBuffer | object {
  const { material, algorithm, type } = key;
  if (secret && !secret.jwkUse) throw notSupported(`${name} key export is not supported`);
  if (!key.extractable) throw invalidAccess('key is not extractable');
  if (format === 'jwk') {
    const alg = secret ? secret.jwkAlg?.(algorithm) : pair!.jwkAlgs?.(algorithm)[0];
    const members = isSecret(material)
      ? { kty: 'oct', k: viewOf(material).toString('base64url') }
      : toJwk(material);
    return { key_ops: [...key.usages], ext: true, ...(alg && { alg }), ...members };
  }
  if (isSecret(material)) {
    if (isRawSecret(secret!, format)) return copyOf(material).buffer;
  } else if (!format.startsWith('raw') || pair!.rawFormats.includes(format)) {
    if (HALF_IN[format] !== type) throw invalidAccess(`Key must be a ${HALF_IN[format]} key`);
    return exportPair(material, format);
  }
  throw notSupported(`Unable to export ${name} ${type} key using ${format} format`);
}
