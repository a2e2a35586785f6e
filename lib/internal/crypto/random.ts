import * as native from 'binding:crypto';
import { allocateAlone } from '../buffer/allocate.ts';
import { FastBuffer } from '../buffer/buffer.ts';
import { checkBoolean, checkFunction, checkNumber, checkObject } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { nextTick } from '../process/tick.ts';
import { setImmediate } from '../timers/immediate.ts';
import { type Binary, type Callback, isBinary, MAX_INT32, viewOf } from './bytes.ts';

// A call to the generator costs as much as a kilobyte of its output, so small requests share one.
// Bytes are wiped from the reserve as they leave it.
const RESERVE_SIZE = 4096;
const MAX_FROM_RESERVE = 128;
const reserve = new Uint8Array(RESERVE_SIZE);
let reserveUsed = RESERVE_SIZE;

// Filling this much takes less time than handing it to a thread: see "randomBytes" in bench/facilities/crypto.cjs.
const MAX_FILLED_INLINE = 16384;

function fill(bytes: Uint8Array, size: number): void {
  if (size > MAX_FROM_RESERVE) {
    native.fillRandom(bytes);
    return;
  }
  if (reserveUsed + size > RESERVE_SIZE) {
    native.fillRandom(reserve);
    reserveUsed = 0;
  }
  const start = reserveUsed;
  reserveUsed += size;
  for (let i = 0; i < size; i++) {
    bytes[i] = reserve[start + i];
    reserve[start + i] = 0;
  }
}

function fillLater<T>(bytes: Uint8Array, result: T, callback: Callback<T>): void {
  if (bytes.length <= MAX_FILLED_INLINE) {
    try {
      fill(bytes, bytes.length);
    } catch (error) {
      setImmediate(callback, error as Error);
      return;
    }
    setImmediate(callback, null, result);
    return;
  }
  // A thread cannot be given memory that may shrink under it.
  const target = (bytes.buffer as ArrayBuffer).resizable ? allocateAlone(bytes.length) : bytes;
  native.fillRandomAsync(target, (error) => {
    if (error) return callback(error);
    if (target !== bytes && bytes.length > 0) bytes.set(target.subarray(0, bytes.length));
    callback(null, result);
  });
}

function checkSize(size: unknown, unit: number): number {
  checkNumber(size, 'size');
  const bytes = size * unit;
  if (!(bytes >= 0 && bytes <= MAX_INT32)) throw ERR_OUT_OF_RANGE('size', `>= 0 && <= ${MAX_INT32}`, bytes);
  return bytes >>> 0;
}

export function randomBytes(size: unknown, callback?: unknown): Buffer | undefined {
  const length = checkSize(size, 1);
  if (callback !== undefined) checkFunction(callback, 'callback');
  const bytes = allocateAlone(length);
  if (callback === undefined) {
    fill(bytes, length);
    return bytes;
  }
  fillLater(bytes, bytes, callback);
}

function checkTarget(buf: unknown): asserts buf is Binary {
  if (!isBinary(buf)) throw ERR_INVALID_ARG_TYPE('buf', ['ArrayBuffer', 'ArrayBufferView'], buf);
}

/** `offset` and `size` count elements. */
function partOf(buf: Binary, offset: unknown = 0, size: unknown): Uint8Array {
  const unit = (buf as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const { byteLength } = buf;
  checkNumber(offset, 'offset');
  const maxStart = Math.min(byteLength, MAX_INT32);
  if (!(offset >= 0 && offset * unit <= maxStart))
    throw ERR_OUT_OF_RANGE('offset', `>= 0 && <= ${maxStart}`, offset * unit);
  const start = (offset * unit) >>> 0;
  const end = size === undefined ? byteLength : start + checkSize(size, unit);
  if (end > byteLength) throw ERR_OUT_OF_RANGE('size + offset', `<= ${byteLength}`, end);
  if (end - start < byteLength) return viewOf(buf).subarray(start, end);
  return buf instanceof Uint8Array ? buf : viewOf(buf);
}

export function randomFillSync(buf: unknown, offset?: unknown, size?: unknown): Binary {
  checkTarget(buf);
  const bytes = partOf(buf, offset, size);
  fill(bytes, bytes.length);
  return buf;
}

export function randomFill(buf: unknown, offset: unknown, size?: unknown, callback?: unknown): void {
  checkTarget(buf);
  if (typeof offset === 'function') [offset, size, callback] = [0, undefined, offset];
  else if (typeof size === 'function') [size, callback] = [undefined, size];
  checkFunction(callback, 'callback');
  fillLater(partOf(buf, offset, size), buf, callback);
}

const draw = new FastBuffer(16);
const MAX_RANGE = 2 ** 48 - 1;

function checkSafeInteger(value: unknown, name: string): asserts value is number {
  if (!Number.isSafeInteger(value)) throw ERR_INVALID_ARG_TYPE(name, 'a safe integer', value);
}

export function randomInt(min: unknown, max?: unknown, callback?: unknown): number | undefined {
  const fromZero = max === undefined || typeof max === 'function';
  if (fromZero) [min, max, callback] = [0, min, max];
  if (callback !== undefined) checkFunction(callback, 'callback');
  checkSafeInteger(min, 'min');
  checkSafeInteger(max, 'max');
  if (max <= min) throw ERR_OUT_OF_RANGE('max', `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range > MAX_RANGE) throw ERR_OUT_OF_RANGE(fromZero ? 'max' : 'max - min', `<= ${MAX_RANGE}`, range);

  // Each result gets an equal share of the possible draws. A draw past the last share is made again.
  const width = range < 2 ** 20 ? 3 : 6;
  const share = Math.floor((width === 3 ? 2 ** 24 : 2 ** 48) / range);
  let index: number;
  do {
    fill(draw, width);
    let drawn = 0;
    for (let i = 0; i < width; i++) drawn = drawn * 256 + draw[i];
    index = Math.floor(drawn / share);
  } while (index >= range);

  if (callback === undefined) return min + index;
  nextTick(callback, undefined, min + index);
}

const HEX_DIGITS = Uint8Array.from('0123456789abcdef', (digit) => digit.charCodeAt(0));
const high = (at: number) => HEX_DIGITS[draw[at] >> 4];
const low = (at: number) => HEX_DIGITS[draw[at] & 15];

/** RFC 9562. One call makes a flat string, where joining pieces would make a rope to be flattened later. */
function formatUuid(version: number): string {
  const dash = 45;
  draw[8] = (draw[8] & 0x3f) | 0x80;
  // biome-ignore format: one line for each group
  return String.fromCharCode(
    high(0), low(0), high(1), low(1), high(2), low(2), high(3), low(3), dash,
    high(4), low(4), high(5), low(5), dash,
    HEX_DIGITS[version], low(6), high(7), low(7), dash,
    high(8), low(8), high(9), low(9), dash,
    high(10), low(10), high(11), low(11), high(12), low(12), high(13), low(13), high(14), low(14), high(15), low(15),
  );
}

function drawUuid(options: unknown): void {
  if (options !== undefined) {
    checkObject(options, 'options');
    const { disableEntropyCache = false } = options as { disableEntropyCache?: unknown };
    checkBoolean(disableEntropyCache, 'options.disableEntropyCache');
    if (disableEntropyCache) {
      native.fillRandom(draw);
      return;
    }
  }
  fill(draw, 16);
}

export function randomUUID(options?: unknown): string {
  drawUuid(options);
  return formatUuid(4);
}

export function randomUUIDv7(options?: unknown): string {
  drawUuid(options);
  draw.writeUIntBE(Date.now(), 0, 6);
  return formatUuid(7);
}
