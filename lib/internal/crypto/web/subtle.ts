import * as native from 'binding:keys';
import { Buffer } from '../../buffer/buffer.ts';
import { ERR_ILLEGAL_CONSTRUCTOR, ERR_INVALID_ARG_TYPE, ERR_INVALID_THIS } from '../../errors/common.ts';
import { defineInterface } from '../../web/interface.ts';
import type { CryptoKeySlots, Material } from '../brands.ts';
import { type Binary, isBinary, viewOf } from '../bytes.ts';
import { unlessThrown } from '../errors.ts';
import { derivedLength, deriver, type Identifier, importer, normalize, schemeOf } from './algorithms.ts';
import type { CryptoKey } from './crypto-key.ts';
import {
  boolean,
  bufferSource,
  bytes,
  type Converter,
  cryptoKey,
  type Format,
  identifier,
  jsonWebKey,
  keyFormat,
  keyUsages,
  nullable,
  requireArguments,
  string,
  type Usage,
  unsignedLong,
} from './idl.ts';
import { exportKey, generatorFor, publicKeyOf, type Source } from './keys.ts';
import { dataError, invalidAccess, onPool } from './scheme.ts';
import { isSupported } from './supports.ts';

const ORDINALS = ['1st', '2nd', '3rd', '4th', '5th', '6th', '7th'];

const anything: Converter<unknown> = (value) => value;

/** Checks a call to a method, and converts its arguments. The last `optional` may be left out. */
function signature<Types extends unknown[]>(
  method: string,
  converters: { [I in keyof Types]: Converter<Types[I]> },
  optional = 0,
) {
  const prefix = `Failed to execute '${method}' on 'SubtleCrypto'`;
  const places = ORDINALS.map((ordinal) => `${prefix}: ${ordinal} argument`);
  return (receiver: unknown, args: unknown[]): Types => {
    if (receiver !== subtle) throw ERR_INVALID_THIS('SubtleCrypto');
    requireArguments(args.length, converters.length - optional, prefix);
    return converters.map((convert, index) => convert(args[index], places[index])) as Types;
  };
}

/** What `normalize` found, if `key` is for that algorithm and that use. */
function permit<T>([name, prepared]: [string, T], key: CryptoKeySlots, usage: Usage): T {
  const allowed = key.usages.includes(usage);
  if (!allowed && usage.startsWith('derive')) throw invalidAccess(`baseKey does not have ${usage} usage`);
  if (name !== key.algorithm.name) throw invalidAccess('Key algorithm mismatch');
  if (!allowed) throw invalidAccess(`Unable to use this key to ${usage}`);
  return prepared;
}

function transform(
  operation: 'encrypt' | 'decrypt' | 'sign',
  [algorithm, key, data]: [Identifier, CryptoKeySlots, Binary],
): Promise<ArrayBuffer> {
  return permit(
    normalize(algorithm, (scheme, ...params) => scheme[operation]?.(...params)),
    key,
    operation,
  )(key, data);
}

function kemKey(algorithm: Identifier, key: CryptoKeySlots, usage: Usage): native.Key {
  permit(
    normalize(algorithm, (scheme) => scheme.encapsulates),
    key,
    usage,
  );
  return key.material as native.Key;
}

const encapsulate = (key: native.Key) =>
  onPool<ReturnType<typeof native.encapsulate>>((done) => native.encapsulateAsync(key, done));
const decapsulate = (key: native.Key, ciphertext: Binary) =>
  onPool<ArrayBuffer>((done) => native.decapsulateAsync(key, ciphertext, done));

function toSource(format: Format, data: unknown, where: string): Source {
  if (format !== 'jwk') return { format, data: bufferSource(data, where) };
  if (isBinary(data)) throw ERR_INVALID_ARG_TYPE('keyData', 'JsonWebKey', data);
  return { format, data: jsonWebKey(data, where) };
}

function parseJson(text: ArrayBuffer): unknown {
  try {
    return JSON.parse(viewOf(text).toString());
  } catch (error) {
    throw dataError('Invalid wrapped JWK key', error);
  }
}

const read = {
  encrypt: signature('encrypt', [identifier, cryptoKey, bufferSource]),
  decrypt: signature('decrypt', [identifier, cryptoKey, bufferSource]),
  sign: signature('sign', [identifier, cryptoKey, bufferSource]),
  verify: signature('verify', [identifier, cryptoKey, bufferSource, bufferSource]),
  digest: signature('digest', [identifier, bufferSource]),
  generateKey: signature('generateKey', [identifier, boolean, keyUsages]),
  deriveKey: signature('deriveKey', [identifier, cryptoKey, identifier, boolean, keyUsages]),
  deriveBits: signature('deriveBits', [identifier, cryptoKey, nullable(unsignedLong)], 1),
  importKey: signature('importKey', [keyFormat, anything, identifier, boolean, keyUsages]),
  exportKey: signature('exportKey', [keyFormat, cryptoKey]),
  wrapKey: signature('wrapKey', [keyFormat, cryptoKey, cryptoKey, identifier]),
  unwrapKey: signature('unwrapKey', [
    keyFormat,
    bytes,
    cryptoKey,
    identifier,
    identifier,
    boolean,
    keyUsages,
  ]),
  getPublicKey: signature('getPublicKey', [cryptoKey, keyUsages]),
  encapsulateBits: signature('encapsulateBits', [identifier, cryptoKey]),
  encapsulateKey: signature('encapsulateKey', [identifier, cryptoKey, identifier, boolean, keyUsages]),
  decapsulateBits: signature('decapsulateBits', [identifier, cryptoKey, bufferSource]),
  decapsulateKey: signature('decapsulateKey', [
    identifier,
    cryptoKey,
    bufferSource,
    identifier,
    boolean,
    keyUsages,
  ]),
};

export class SubtleCrypto {
  constructor() {
    throw ERR_ILLEGAL_CONSTRUCTOR();
  }

  static supports(...args: unknown[]): boolean {
    requireArguments(args.length, 2, "Failed to execute 'supports' on 'SubtleCrypto'");
    const operation = string(args[0], '1st argument');
    const algorithm = identifier(args[1], '2nd argument');
    return unlessThrown(() => isSupported(operation, algorithm, args[2] ?? null)) ?? false;
  }

  async encrypt(...args: unknown[]): Promise<ArrayBuffer> {
    return await transform('encrypt', read.encrypt(this, args));
  }

  async decrypt(...args: unknown[]): Promise<ArrayBuffer> {
    return await transform('decrypt', read.decrypt(this, args));
  }

  async sign(...args: unknown[]): Promise<ArrayBuffer> {
    return await transform('sign', read.sign(this, args));
  }

  async verify(...args: unknown[]): Promise<boolean> {
    const [algorithm, key, signed, data] = read.verify(this, args);
    return await permit(
      normalize(algorithm, (scheme, ...params) => scheme.verify?.(...params)),
      key,
      'verify',
    )(key, signed, data);
  }

  async digest(...args: unknown[]): Promise<ArrayBuffer> {
    const [algorithm, data] = read.digest(this, args);
    return await normalize(algorithm, (scheme, ...params) => scheme.digest?.(...params))[1](data);
  }

  async generateKey(...args: unknown[]): Promise<object> {
    const [algorithm, extractable, usages] = read.generateKey(this, args);
    return await normalize(algorithm, generatorFor)[1](extractable, usages);
  }

  async deriveKey(...args: unknown[]): Promise<CryptoKey> {
    const [algorithm, key, derivedType, extractable, usages] = read.deriveKey(this, args);
    const derive = deriver(algorithm);
    const adopt = importer(derivedType);
    const length = derivedLength(derivedType);
    return adopt(
      { format: 'raw-secret', data: await permit(derive, key, 'deriveKey')(key, length) },
      extractable,
      usages,
    );
  }

  async deriveBits(...args: unknown[]): Promise<ArrayBuffer> {
    const [algorithm, key, length] = read.deriveBits(this, args);
    return await permit(deriver(algorithm), key, 'deriveBits')(key, length);
  }

  async importKey(...args: unknown[]): Promise<CryptoKey> {
    const [format, data, algorithm, extractable, usages] = read.importKey(this, args);
    const source = toSource(format, data, "Failed to execute 'importKey' on 'SubtleCrypto': 2nd argument");
    return importer(algorithm)(source, extractable, usages);
  }

  async exportKey(...args: unknown[]): Promise<object> {
    const [format, key] = read.exportKey(this, args);
    return exportKey(schemeOf(key), key, format);
  }

  async wrapKey(...args: unknown[]): Promise<ArrayBuffer> {
    const [format, key, wrappingKey, algorithm] = read.wrapKey(this, args);
    const wrap = permit(
      normalize(algorithm, (scheme, ...params) => (scheme.wrapKey ?? scheme.encrypt)?.(...params)),
      wrappingKey,
      'wrapKey',
    );
    const exported = exportKey(schemeOf(key), key, format);
    if (format !== 'jwk') return await wrap(wrappingKey, exported as ArrayBuffer);
    const json = JSON.stringify(exported);
    // AES-KW takes whole blocks, and JSON may end in spaces.
    const padded =
      wrappingKey.algorithm.name === 'AES-KW' ? json.padEnd(Math.ceil(json.length / 8) * 8) : json;
    return await wrap(wrappingKey, Buffer.from(padded));
  }

  async unwrapKey(...args: unknown[]): Promise<CryptoKey> {
    const [format, wrapped, key, algorithm, keyAlgorithm, extractable, usages] = read.unwrapKey(this, args);
    const unwrap = normalize(algorithm, (scheme, ...params) =>
      (scheme.unwrapKey ?? scheme.decrypt)?.(...params),
    );
    const adopt = importer(keyAlgorithm);
    const data = await permit(unwrap, key, 'unwrapKey')(key, wrapped);
    return adopt(
      toSource(format, format === 'jwk' ? parseJson(data) : data, 'The unwrapped key'),
      extractable,
      usages,
    );
  }

  async getPublicKey(...args: unknown[]): Promise<CryptoKey> {
    const [key, usages] = read.getPublicKey(this, args);
    return publicKeyOf(schemeOf(key), key, usages);
  }

  async encapsulateBits(...args: unknown[]): Promise<object> {
    return await encapsulate(kemKey(...read.encapsulateBits(this, args), 'encapsulateBits'));
  }

  async encapsulateKey(...args: unknown[]): Promise<object> {
    const [algorithm, key, sharedType, extractable, usages] = read.encapsulateKey(this, args);
    const adopt = importer(sharedType);
    const { sharedKey, ciphertext } = await encapsulate(kemKey(algorithm, key, 'encapsulateKey'));
    return { ciphertext, sharedKey: adopt({ format: 'raw-secret', data: sharedKey }, extractable, usages) };
  }

  async decapsulateBits(...args: unknown[]): Promise<ArrayBuffer> {
    const [algorithm, key, ciphertext] = read.decapsulateBits(this, args);
    return await decapsulate(kemKey(algorithm, key, 'decapsulateBits'), ciphertext);
  }

  async decapsulateKey(...args: unknown[]): Promise<CryptoKey> {
    const [algorithm, key, ciphertext, sharedType, extractable, usages] = read.decapsulateKey(this, args);
    const adopt = importer(sharedType);
    return adopt(
      { format: 'raw-secret', data: await decapsulate(kemKey(algorithm, key, 'decapsulateKey'), ciphertext) },
      extractable,
      usages,
    );
  }
}
defineInterface(SubtleCrypto);

export const subtle: SubtleCrypto = Object.create(SubtleCrypto.prototype);

/** `keyObject.toCryptoKey`. */
export function adoptMaterial(
  material: Material,
  algorithm: unknown,
  extractable: unknown,
  usages: unknown,
): CryptoKey {
  return importer(identifier(algorithm, 'algorithm'))(
    { format: 'material', data: material },
    Boolean(extractable),
    keyUsages(usages, 'keyUsages'),
  );
}
