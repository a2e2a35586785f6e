import * as native from 'binding:crypto';
import { callableClass } from '../callable-class.ts';
import { checkString } from '../check.ts';
import type { TransformCallback } from '../stream/transform.ts';
import { borrow, cachedByName, type Lender } from './algorithm-cache.ts';
import { scratch, takeResult, toChunk, toSecret } from './bytes.ts';
import { ERR_CRYPTO_HASH_FINALIZED, ERR_CRYPTO_INVALID_DIGEST, legacyError, unlessThrown } from './errors.ts';
import { absorb, LazyTransform } from './lazy-stream.ts';

type HmacDigest = Lender<native.Authenticator>;

const kDigest = Symbol('digest');
const kHandle = Symbol('handle');

const createHmacHandle = (digest: string) => native.createAuthenticator('hmac', { digest, cipher: '' });

const findHmac = cachedByName((name): HmacDigest | undefined => {
  const spare = unlessThrown(() => createHmacHandle(name));
  return spare && { name, spare };
});

class HmacMembers extends LazyTransform {
  declare [kDigest]: HmacDigest;
  declare [kHandle]: native.Authenticator | undefined;

  update(data: unknown, encoding?: unknown): this {
    const handle = this[kHandle];
    if (handle === undefined) throw ERR_CRYPTO_HASH_FINALIZED();
    handle.update(toChunk(data, encoding));
    return this;
  }

  /** The result is empty once an earlier call, or the stream, has had it. */
  digest(encoding?: unknown): Buffer | string {
    return finishHmac(this, encoding === undefined ? undefined : `${encoding}`);
  }

  override _transform(chunk: unknown, encoding: string, callback: TransformCallback): void {
    absorb(this[kHandle], chunk, encoding, callback);
  }

  override _flush(callback: TransformCallback): void {
    callback(null, finishHmac(this, undefined));
  }
}

function finishHmac(hmac: Hmac, encoding: string | undefined): Buffer | string {
  const handle = hmac[kHandle];
  if (handle === undefined) return takeResult(scratch, 0, encoding);
  hmac[kHandle] = undefined;
  hmac[kDigest].spare = handle;
  return takeResult(scratch, handle.finish(scratch), encoding);
}

export type Hmac = HmacMembers;
export const Hmac = callableClass(
  HmacMembers,
  function Hmac(this: Hmac, hmac: unknown, key: unknown, options?: { encoding?: unknown }): unknown {
    if (!(this instanceof Hmac)) return Reflect.construct(Hmac, [hmac, key, options]);
    checkString(hmac, 'hmac');
    const encoding = options?.encoding ?? undefined;
    if (encoding !== undefined) checkString(encoding, 'options.encoding');
    const secret = toSecret(key, encoding);
    const digest = findHmac(hmac);
    if (digest === undefined) throw legacyError(hmac) ?? ERR_CRYPTO_INVALID_DIGEST(hmac);
    const handle = borrow(digest, createHmacHandle);
    handle.start(secret);
    this._options = options;
    this[kDigest] = digest;
    this[kHandle] = handle;
  },
);

export function createHmac(hmac: unknown, key: unknown, options?: { encoding?: unknown }): Hmac {
  return new Hmac(hmac, key, options);
}
