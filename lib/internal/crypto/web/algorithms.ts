// Every algorithm of Web Crypto by name, and what the standard calls normalizing one for an operation.
import { isObject } from '../../web/interface.ts';
import type { CryptoKeySlots } from '../brands.ts';
import { cipherSchemes } from './cipher-schemes.ts';
import { hashSchemes } from './hash-schemes.ts';
import { importerFor } from './keys.ts';
import { pairSchemes } from './pair-schemes.ts';
import { nameIn, type Scheme, unrecognized } from './scheme.ts';

export type Identifier = object | string;

const SCHEMES = new Map(
  [...hashSchemes, ...cipherSchemes, ...pairSchemes].map((scheme) => [scheme.name.toUpperCase(), scheme]),
);
export const WHERE = 'Failed to normalize algorithm: passed algorithm';

/** Finds an algorithm's scheme, and lets `prepare` read its parameters. */
export function normalize<T>(
  algorithm: Identifier,
  prepare: (scheme: Scheme, params: object, where: string) => T | undefined,
): [name: string, prepared: T] {
  const scheme = SCHEMES.get(nameIn(algorithm, WHERE));
  const prepared = scheme && prepare(scheme, isObject(algorithm) ? algorithm : {}, WHERE);
  if (prepared === undefined) throw unrecognized();
  return [scheme!.name, prepared];
}

export const schemeOf = (key: CryptoKeySlots) => SCHEMES.get(key.algorithm.name.toUpperCase())!;
export const importer = (algorithm: Identifier) => normalize(algorithm, importerFor)[1];

export const deriver = (algorithm: Identifier) =>
  normalize(algorithm, (scheme, ...params) => scheme.deriveBits?.(...params));

export const derivedLength = (algorithm: Identifier) =>
  normalize(algorithm, ({ secret }, ...params) => secret?.length(...params))[1];
