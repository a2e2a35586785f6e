import { timingSafeEqual } from 'binding:crypto';
import type { Key } from 'binding:keys';
import { checkObject, checkOneOf } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_INVALID_THIS } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { type Description, kClone } from '../web/cloneable.ts';
import {
  cryptoKeys,
  type Half,
  isSecret,
  type KeyKind,
  keyObjects,
  kindOf,
  type Material,
} from './brands.ts';
import { copyOf, DATA_TYPES, toData, viewOf } from './bytes.ts';
import { ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE } from './errors.ts';
import { type Exported, keyWriter, type Options } from './key-encoding.ts';
import { isKeyType, toKey, wrappedMaterial } from './key-input.ts';

const web = lazy(() => import('./web/subtle.ts'));

// Only this file can make a key object, by passing the material through here.
let incoming: Material | undefined;

function contents(key: unknown): Material {
  const material = keyObjects.get(key as object);
  if (material === undefined) throw ERR_INVALID_THIS('KeyObject');
  return material;
}

export class KeyObject {
  constructor(type?: unknown, handle?: unknown) {
    if (incoming === undefined) {
      if (type !== 'secret' && type !== 'public' && type !== 'private')
        throw ERR_INVALID_ARG_VALUE('type', type);
      throw ERR_INVALID_ARG_TYPE('handle', 'object', handle);
    }
    keyObjects.set(this, incoming);
    incoming = undefined;
  }

  static from(key: unknown): KeyObject {
    const slots = cryptoKeys.get(key as object);
    if (slots === undefined) throw ERR_INVALID_ARG_TYPE('key', 'CryptoKey', key);
    return toKeyObject(slots.material);
  }

  get type(): KeyKind {
    return kindOf(contents(this));
  }

  toCryptoKey(algorithm: unknown, extractable: unknown, keyUsages: unknown): object {
    return web().adoptMaterial(contents(this), algorithm, extractable, keyUsages);
  }

  [kClone](): Description {
    return ['KeyObject', contents(this)];
  }

  equals(otherKeyObject: unknown): boolean {
    const other = keyObjects.get(otherKeyObject as object);
    if (other === undefined) throw ERR_INVALID_ARG_TYPE('otherKeyObject', 'KeyObject', otherKeyObject);
    const own = contents(this);
    if (kindOf(own) !== kindOf(other)) return false;
    return isSecret(own) ? timingSafeEqual(own, other as Uint8Array) : own.matches(other as Key);
  }
}
Object.defineProperty(KeyObject.prototype, Symbol.toStringTag, { value: 'KeyObject', configurable: true });

class SecretKeyObject extends KeyObject {
  get symmetricKeySize(): number {
    return (contents(this) as Uint8Array).length;
  }

  export(options: unknown = {}): Exported {
    checkObject(options, 'options');
    const { format } = options as Options;
    checkOneOf(format, 'options.format', [undefined, 'buffer', 'jwk']);
    const bytes = contents(this) as Uint8Array;
    return format === 'jwk' ? { kty: 'oct', k: viewOf(bytes).toString('base64url') } : copyOf(bytes);
  }
}

class AsymmetricKeyObject extends KeyObject {
  #details: object | undefined;

  get asymmetricKeyType(): string | undefined {
    const type = (contents(this) as Key).type();
    return isKeyType(type) ? type : undefined;
  }

  get asymmetricKeyDetails(): object {
    this.#details ??= Object.fromEntries(
      Object.entries((contents(this) as Key).details())
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => [name, name === 'publicExponent' ? BigInt(`0x0${value}`) : value]),
    );
    return { ...this.#details };
  }
}

function exportHalf(keyObject: KeyObject, half: Half, options: unknown): Exported {
  if (typeof options !== 'object' || options === null)
    throw ERR_INVALID_ARG_TYPE('options', 'object', options);
  const key = contents(keyObject) as Key;
  return keyWriter(options as Options, half, key.type(), 'options')(key);
}

class PublicKeyObject extends AsymmetricKeyObject {
  export(options: unknown): Exported {
    return exportHalf(this, 'public', options);
  }
}

class PrivateKeyObject extends AsymmetricKeyObject {
  export(options: unknown): Exported {
    return exportHalf(this, 'private', options);
  }
}

const CLASSES = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject };

export function toKeyObject(material: Material): KeyObject {
  const Class = CLASSES[kindOf(material)];
  incoming = material;
  return new Class();
}

export function createSecretKey(key: unknown, encoding?: unknown): KeyObject {
  return toKeyObject(copyOf(toData(key, 'key', encoding)));
}

export function createPublicKey(key: unknown): KeyObject {
  const material = wrappedMaterial(key);
  if (material !== undefined && kindOf(material) !== 'private')
    throw ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE(kindOf(material), 'private');
  const parsed = toKey(key, 'public');
  return toKeyObject(parsed.isPrivate() ? parsed.publicKey() : parsed);
}

export function createPrivateKey(key: unknown): KeyObject {
  if (wrappedMaterial(key) !== undefined) throw ERR_INVALID_ARG_TYPE('key', DATA_TYPES, key);
  return toKeyObject(toKey(key, 'private'));
}
