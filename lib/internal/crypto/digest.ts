import * as native from 'binding:crypto';
import { codeOf } from '../buffer/encodings.ts';
import { checkString } from '../check.ts';
import { cachedByName, type Lender } from './algorithm-cache.ts';
import { type Data, roomFor, takeResult, textEncoding } from './bytes.ts';
import { ERR_CRYPTO_INVALID_DIGEST, unlessThrown } from './errors.ts';

export interface Digest extends Lender<native.Hasher> {
  readonly size: number;
  readonly extendable: boolean;
}

export const findDigest = cachedByName((name): Digest | undefined => {
  const spare = unlessThrown(() => native.createHasher(name));
  return spare && { name, spare, size: spare.size(), extendable: spare.extendable() };
});

export function requireDigest(name: unknown, argument: string, role?: string): Digest {
  checkString(name, argument);
  const digest = findDigest(name);
  if (digest === undefined) throw ERR_CRYPTO_INVALID_DIGEST(name, role);
  return digest;
}

/** Hashes `last` and ends the message. The hasher goes back to `digest`. */
export function finishDigest(
  digest: Digest,
  hasher: native.Hasher,
  last: Data,
  size: number,
  encoding?: unknown,
): Buffer | string {
  const name = textEncoding(encoding);
  let result: Buffer | string;
  if (name !== undefined && size === digest.size) {
    result = hasher.finishAsText(last, codeOf(name));
  } else {
    const room = roomFor(size);
    hasher.finish(last, room, size);
    result = takeResult(room, size, name);
  }
  digest.spare = hasher;
  return result;
}
