// The class of every Buffer, and the brand checks that the rest of this folder shares.

import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { isUint8Array } from '../util/types.ts';

export const kMaxLength = Number.MAX_SAFE_INTEGER;

interface FastBufferConstructor {
  new (source?: number | ArrayLike<number>): Buffer<ArrayBuffer>;
  new <Memory extends ArrayBufferLike>(memory: Memory, offset?: number, length?: number): Buffer<Memory>;
  readonly prototype: Buffer;
}

/** Makes a Buffer as Uint8Array's constructor would, with none of `Buffer.from`'s checks. */
export const FastBuffer = class FastBuffer extends Uint8Array {
  // V8 runs this faster than the implicit constructor, which spreads its arguments.
  constructor(memory: ArrayBuffer, offset?: number, length?: number) {
    super(memory, offset, length);
  }
} as unknown as FastBufferConstructor;

/** The methods of typed arrays, for those that Buffer overrides. */
export const typedArray: Uint8Array = Object.getPrototypeOf(Uint8Array.prototype);

export function checkUint8Array(value: unknown, name: string): asserts value is Uint8Array {
  if (!isUint8Array(value)) throw ERR_INVALID_ARG_TYPE(name, ['Buffer', 'Uint8Array'], value);
}

/** The bytes behind any view, without a copy. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  if (isUint8Array(view)) return view;
  return new FastBuffer(view.buffer, view.byteOffset, view.byteLength);
}
