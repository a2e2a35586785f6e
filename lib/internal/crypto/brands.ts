// What makes an object a KeyObject or a CryptoKey. It loads nothing else, so that any module can ask.
import type { Key } from 'binding:keys';

/** A secret key's bytes, which nothing ever writes to, or an asymmetric key. */
export type Material = Uint8Array<ArrayBuffer> | Key;
export type Half = 'public' | 'private';
export type KeyKind = 'secret' | Half;

export interface KeyAlgorithm {
  name: string;
  length?: number;
  hash?: { name: string };
  namedCurve?: string;
  modulusLength?: number;
  publicExponent?: Uint8Array;
}

export interface CryptoKeySlots {
  readonly material: Material;
  readonly type: KeyKind;
  readonly algorithm: Readonly<KeyAlgorithm>;
  readonly extractable: boolean;
  readonly usages: readonly string[];
}

export const keyObjects = new WeakMap<object, Material>();
export const cryptoKeys = new WeakMap<object, CryptoKeySlots>();

export const isKeyObject = (value: unknown): boolean => keyObjects.has(value as object);
export const isCryptoKey = (value: unknown): boolean => cryptoKeys.has(value as object);

/** What a KeyObject or a CryptoKey holds. */
export function materialOf(value: unknown): Material | undefined {
  return keyObjects.get(value as object) ?? cryptoKeys.get(value as object)?.material;
}

export const isSecret = (material: Material): material is Uint8Array<ArrayBuffer> =>
  ArrayBuffer.isView(material);

export function kindOf(material: Material): KeyKind {
  if (isSecret(material)) return 'secret';
  return material.isPrivate() ? 'private' : 'public';
}
