// Buffer's methods that compare, copy, fill, slice and swap bytes.
import * as native from 'binding:buffer';
import { checkInteger, checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { fromText } from './allocate.ts';
import { requireEncoding } from './encodings.ts';
import { ERR_BUFFER_OUT_OF_BOUNDS, ERR_INVALID_BUFFER_SIZE } from './errors.ts';
import { bytesOf, checkUint8Array, FastBuffer, kMaxLength, typedArray } from './fast-buffer.ts';

/** Up to this many bytes, a loop costs less than a call into C++. */
const SHORT = 32;

const { fill: fillWithByte, set } = typedArray;

export function compareSpans(
  left: Uint8Array,
  leftStart: number,
  leftSize: number,
  right: Uint8Array,
  rightStart: number,
  rightSize: number,
): number {
  const shared = Math.min(leftSize, rightSize);
  let order = 0;
  if (shared > SHORT) order = native.compare(left, leftStart, right, rightStart, shared);
  else for (let i = 0; i < shared && order === 0; i++) order = left[leftStart + i] - right[rightStart + i];
  return Math.sign(order || leftSize - rightSize);
}

function boundOr(fallback: number, value: unknown, name: string, max: number): number {
  if (value === undefined) return fallback;
  checkInteger(value, name, 0, max);
  return value;
}

/** copy() rounds its positions down, and reads what is not a finite number as zero. */
function copyPosition(value: unknown, name: string, max = Infinity): number {
  const number = Math.floor(value as number);
  const position = Number.isFinite(number) ? number : 0;
  if (position >= 0 && position <= max) return position;
  throw ERR_OUT_OF_RANGE(name, max === Infinity ? '>= 0' : `>= 0 && <= ${max}`, position);
}

function viewedBytes(value: unknown, name: string): Uint8Array {
  if (!ArrayBuffer.isView(value)) throw ERR_INVALID_ARG_TYPE(name, ['Buffer', 'Uint8Array'], value);
  return bytesOf(value);
}

export function fillBytes<Bytes extends Uint8Array>(
  bytes: Bytes,
  value: unknown,
  from?: unknown,
  to?: unknown,
  encoding?: unknown,
): Bytes {
  let pattern = value;
  if (typeof value === 'string') {
    if (from === undefined || typeof from === 'string') [from, encoding] = [undefined, from];
    else if (typeof to === 'string') [to, encoding] = [undefined, to];
    if (encoding !== undefined && encoding !== null) checkString(encoding, 'encoding');
    const name = encoding ? requireEncoding(encoding) : 'utf8';
    pattern = value === '' ? 0 : fromText(value, name);
  }
  const start = boundOr(0, from, 'offset', kMaxLength);
  const end = from === undefined ? bytes.length : boundOr(bytes.length, to, 'end', bytes.length);
  if (start >= end) return bytes;
  if (end > bytes.byteLength) throw ERR_BUFFER_OUT_OF_BOUNDS();

  if (!ArrayBuffer.isView(pattern)) fillWithByte.call(bytes, pattern as number, start, end);
  else if (pattern.byteLength === 0) throw ERR_INVALID_ARG_VALUE('value', value);
  else native.fill(bytes, pattern, start, end);
  return bytes;
}

function relative(index: number, length: number): number {
  const whole = Math.trunc(index);
  return whole < 0 ? Math.max(length + whole, 0) : whole > 0 ? Math.min(whole, length) : 0;
}

function reverseEach<Bytes extends Uint8Array>(bytes: Bytes, width: number): Bytes {
  const { length } = bytes;
  if (length % width !== 0) throw ERR_INVALID_BUFFER_SIZE(width * 8);
  if (length > SHORT) {
    native.reverseEach(bytes, width);
    return bytes;
  }
  for (let unit = 0; unit < length; unit += width) {
    for (let low = unit, high = unit + width - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
  return bytes;
}

export const byteMethods = {
  equals(this: Uint8Array, other: unknown): boolean {
    checkUint8Array(other, 'otherBuffer');
    const { length } = this;
    return length === other.length && compareSpans(this, 0, length, other, 0, length) === 0;
  },

  compare(
    this: Uint8Array,
    target: unknown,
    targetStart?: number,
    targetEnd?: number,
    sourceStart?: number,
    sourceEnd?: number,
  ): number {
    checkUint8Array(target, 'target');
    const theirStart = boundOr(0, targetStart, 'targetStart', kMaxLength);
    const theirSize = boundOr(target.length, targetEnd, 'targetEnd', target.length) - theirStart;
    const start = boundOr(0, sourceStart, 'sourceStart', kMaxLength);
    const size = boundOr(this.length, sourceEnd, 'sourceEnd', this.length) - start;
    return compareSpans(this, start, Math.max(size, 0), target, theirStart, Math.max(theirSize, 0));
  },

  copy(
    this: unknown,
    target: unknown,
    targetStart?: number,
    sourceStart?: number,
    sourceEnd?: number,
  ): number {
    const source = viewedBytes(this, 'source');
    const destination = viewedBytes(target, 'target');
    const at = targetStart === undefined ? 0 : copyPosition(targetStart, 'targetStart');
    const start = sourceStart === undefined ? 0 : copyPosition(sourceStart, 'sourceStart', source.length);
    const end = sourceEnd === undefined ? source.length : copyPosition(sourceEnd, 'sourceEnd');
    const size = Math.min(Math.min(end, source.length) - start, destination.length - at);
    if (size <= 0) return 0;
    if (size === source.length) set.call(destination, source, at);
    else native.copy(source, start, destination, at, size);
    return size;
  },

  fill(this: Uint8Array, value: unknown, offset?: unknown, end?: unknown, encoding?: unknown): Uint8Array {
    return fillBytes(this, value, offset, end, encoding);
  },

  subarray(this: Uint8Array, from?: number, to?: number): Buffer {
    const { length } = this;
    const start = from === undefined ? 0 : relative(from, length);
    const end = to === undefined ? length : relative(to, length);
    return new FastBuffer(this.buffer, this.byteOffset + start, Math.max(end - start, 0));
  },

  slice(this: Uint8Array, start?: number, end?: number): Uint8Array {
    return this.subarray(start, end);
  },

  swap16(this: Uint8Array): Uint8Array {
    return reverseEach(this, 2);
  },
  swap32(this: Uint8Array): Uint8Array {
    return reverseEach(this, 4);
  },
  swap64(this: Uint8Array): Uint8Array {
    return reverseEach(this, 8);
  },
};
