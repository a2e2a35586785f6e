// The functions on the Buffer constructor. They are not methods, because programs call them with `new`.

import * as native from 'binding:buffer';
import { isAnyArrayBuffer as isMemory } from 'binding:util';
import { checkArray, checkInteger, checkNumber } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_INVALID_STATE } from '../errors/common.ts';
import { isTypedArray, isUint8Array } from '../util/types.ts';
import { allocate, allocateAligned, allocateAlone, copyOf, fromText } from './allocate.ts';
import { compareSpans, fillBytes } from './byte-methods.ts';
import { encodedLength, findEncoding, requireEncoding, utf8Length } from './encodings.ts';
import { ERR_BUFFER_OUT_OF_BOUNDS } from './errors.ts';
import { bytesOf, checkUint8Array, FastBuffer, kMaxLength } from './fast-buffer.ts';

export function isAnyArrayBuffer(value: unknown): value is ArrayBufferLike {
  return typeof value === 'object' && !ArrayBuffer.isView(value) && isMemory(value);
}

/** The bytes of a typed array or an ArrayBuffer that is still attached. */
export function inputBytes(input: unknown): Uint8Array {
  if (isUint8Array(input) && input.length > 0) return input;
  if (!isTypedArray(input) && !isAnyArrayBuffer(input)) {
    throw ERR_INVALID_ARG_TYPE('input', ['ArrayBuffer', 'Buffer', 'TypedArray'], input);
  }
  if (input.byteLength === 0 && ((isTypedArray(input) ? input.buffer : input) as ArrayBuffer).detached) {
    throw ERR_INVALID_STATE('Cannot validate on a detached buffer');
  }
  return isTypedArray(input) ? bytesOf(input) : new FastBuffer(input);
}

function viewOf(memory: ArrayBufferLike, from: unknown, length: unknown): Buffer {
  const offset = from === undefined ? 0 : +(from as number) || 0;
  const room = memory.byteLength - offset;
  if (room < 0) throw ERR_BUFFER_OUT_OF_BOUNDS('offset');
  if (length === undefined) return new FastBuffer(memory, offset);
  const size = +(length as number);
  if (size > room) throw ERR_BUFFER_OUT_OF_BOUNDS('length');
  return new FastBuffer(memory, offset, Math.max(size, 0));
}

interface Convertible {
  length?: unknown;
  buffer?: unknown;
  type?: unknown;
  data?: unknown;
  valueOf?: () => unknown;
  [Symbol.toPrimitive]?: (hint: string) => unknown;
}

function fromObject(value: Convertible, second: unknown, third: unknown): Buffer | undefined {
  if (isUint8Array(value) || Array.isArray(value)) return copyOf(value);
  if (isAnyArrayBuffer(value)) return viewOf(value, second, third);

  const inner = value.valueOf?.();
  if (inner !== value && (typeof inner === 'string' || (typeof inner === 'object' && inner !== null))) {
    return from(inner, second, third);
  }
  if (typeof value.length === 'number') return copyOf(value as ArrayLike<number>);
  if (value.length !== undefined || isAnyArrayBuffer(value.buffer)) return new FastBuffer();
  if (value.type === 'Buffer' && Array.isArray(value.data)) return copyOf(value.data);

  const convert = value[Symbol.toPrimitive];
  const text = typeof convert === 'function' ? convert.call(value, 'string') : undefined;
  return typeof text === 'string' ? from(text, second) : undefined;
}

export function from(value: unknown, encodingOrOffset?: unknown, length?: unknown): Buffer {
  if (typeof value === 'string') {
    const named = typeof encodingOrOffset === 'string' && encodingOrOffset !== '';
    return fromText(value, named ? requireEncoding(encodingOrOffset) : 'utf8');
  }
  const made = typeof value === 'object' && value !== null && fromObject(value, encodingOrOffset, length);
  if (made) return made;
  const accepted = ['string', 'Buffer', 'ArrayBuffer', 'Array', 'Array-like Object'];
  throw ERR_INVALID_ARG_TYPE('first argument', accepted, value);
}

function copyBytesFrom(view: unknown, offset: unknown = 0, length: unknown = kMaxLength): Buffer {
  if (!isTypedArray(view)) throw ERR_INVALID_ARG_TYPE('view', 'TypedArray', view);
  checkInteger(offset, 'offset', 0);
  checkInteger(length, 'length', 0);
  const count = Math.min(length, view.length - offset);
  if (count <= 0) return new FastBuffer();
  const width = view.BYTES_PER_ELEMENT;
  return copyOf(new FastBuffer(view.buffer, view.byteOffset + offset * width, count * width));
}

export function alloc(size: unknown, fill?: unknown, encoding?: unknown): Buffer {
  checkNumber(size, 'size', 0, kMaxLength);
  if (fill === undefined || fill === 0 || size < 1) return new FastBuffer(size);
  const bytes = allocateAlone(size);
  return fillBytes(bytes, fill, 0, bytes.length, encoding);
}

function aligned(size: number, alignment: unknown): Buffer {
  checkInteger(alignment, 'alignment', 1, 2 ** 30);
  if (alignment & (alignment - 1))
    throw ERR_INVALID_ARG_VALUE('alignment', alignment, 'must be a power of two');
  return allocateAligned(size, alignment);
}

function allocUnsafe(size: unknown, alignment?: unknown): Buffer {
  checkNumber(size, 'size', 0, kMaxLength);
  return alignment === undefined ? allocate(size) : aligned(size, alignment);
}

function allocUnsafeSlow(size: unknown, alignment?: unknown): Buffer {
  checkNumber(size, 'size', 0, kMaxLength);
  return alignment === undefined ? allocateAlone(size) : aligned(size, alignment);
}

function compare(first: unknown, second: unknown): number {
  checkUint8Array(first, 'buf1');
  checkUint8Array(second, 'buf2');
  return compareSpans(first, 0, first.length, second, 0, second.length);
}

export function concat(list: unknown, length?: unknown): Buffer {
  checkArray(list, 'list');
  if (list.length === 0) return new FastBuffer();
  if (length !== undefined) checkInteger(length, 'length', 0, kMaxLength);
  let total = 0;
  for (let i = 0; i < list.length; i++) {
    const part = list[i];
    if (!isUint8Array(part)) checkUint8Array(part, `list[${i}]`);
    total += part.byteLength;
  }

  const size = length ?? total;
  const joined = allocate(size);
  let filled = 0;
  for (let i = 0; i < list.length && filled < size; i++) {
    const part = list[i] as Uint8Array;
    const taken = Math.min(part.byteLength, size - filled);
    if (taken < part.byteLength) native.copy(part, 0, joined, filled, taken);
    else if (taken > 0) joined.set(part, filled);
    filled += taken;
  }
  return filled < size ? joined.fill(0, filled) : joined;
}

function byteLength(value: unknown, encoding?: unknown): number {
  if (typeof value === 'string') {
    return encoding ? encodedLength(value, findEncoding(encoding) ?? 'utf8') : utf8Length(value);
  }
  if (ArrayBuffer.isView(value) || isAnyArrayBuffer(value)) return value.byteLength;
  throw ERR_INVALID_ARG_TYPE('string', ['string', 'Buffer', 'ArrayBuffer'], value);
}

/** The length that `toString(encoding)` would have. */
function stringLength(input: unknown, encoding: unknown = 'utf8'): number {
  const bytes = inputBytes(input);
  const { length } = bytes;
  switch (requireEncoding(encoding)) {
    case 'utf8':
      return native.utf16Length(bytes);
    case 'utf16le':
      return Math.floor(length / 2);
    case 'hex':
      return length * 2;
    case 'base64':
      return Math.ceil(length / 3) * 4;
    case 'base64url':
      return Math.ceil((length * 4) / 3);
    default:
      return length;
  }
}

export const statics = {
  poolSize: 64 * 1024,
  from,
  copyBytesFrom,
  of: (...items: number[]) => new FastBuffer(items),
  alloc,
  allocUnsafe,
  allocUnsafeSlow,
  isBuffer: (value: unknown) => value instanceof FastBuffer,
  compare,
  isEncoding: (name: unknown) => typeof name === 'string' && findEncoding(name) !== undefined,
  concat,
  byteLength,
  stringLength,
};
