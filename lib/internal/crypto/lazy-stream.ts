// Hashes and ciphers are streams, but are seldom used as such. They get a stream's state only when asked for it.
import { Transform, type TransformCallback } from '../stream/transform.ts';
import { type Data, toData } from './bytes.ts';
import { ERR_CRYPTO_HASH_UPDATE_FAILED } from './errors.ts';

const STATES = ['_readableState', '_writableState'];

export class LazyTransform extends Transform {
  declare _options: object | undefined;
}

function becomeStream(stream: LazyTransform): void {
  for (const key of STATES) setState(stream, key, undefined);
  Reflect.apply(Transform, stream, [{ __proto__: stream._options ?? null, decodeStrings: false }]);
}

function setState(stream: object, key: string, value: unknown): void {
  Object.defineProperty(stream, key, { value, writable: true, enumerable: true, configurable: true });
}

for (const key of STATES) {
  Object.defineProperty(LazyTransform.prototype, key, {
    get(this: LazyTransform) {
      // Tools that walk prototypes read it there too.
      if (!Object.hasOwn(this, '_options')) return undefined;
      becomeStream(this);
      return Reflect.get(this, key);
    },
    set(this: LazyTransform, value: unknown) {
      setState(this, key, value);
    },
    enumerable: true,
    configurable: true,
  });
}

/** Ends a stream's step with what `step` returns or throws. */
export function settle(callback: TransformCallback, step: () => unknown): void {
  let output: unknown;
  try {
    output = step();
  } catch (error) {
    callback(error as Error);
    return;
  }
  callback(null, output);
}

/** A hash's step for one chunk. `handle` is undefined once `digest` has ended the message. */
export function absorb(
  handle: { update(data: Data): void } | undefined,
  chunk: unknown,
  encoding: string,
  callback: TransformCallback,
): void {
  if (handle === undefined) return void callback(ERR_CRYPTO_HASH_UPDATE_FAILED());
  handle.update(toData(chunk, 'chunk', encoding));
  callback();
}
