// Buffer's methods that read and write numbers. Each is small enough for V8 to inline.
import { checkNumber } from '../check.ts';
import { ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { ERR_BUFFER_OUT_OF_BOUNDS } from './errors.ts';

const scratch = new DataView(new ArrayBuffer(8));

function refuse(value: number, name: string, min: number, max: number): never {
  checkNumber(value, name);
  if (Math.floor(value) !== value) throw ERR_OUT_OF_RANGE(name, 'an integer', value);
  throw max < 0 ? ERR_BUFFER_OUT_OF_BOUNDS() : ERR_OUT_OF_RANGE(name, `>= ${min} and <= ${max}`, value);
}

function checkSpan(bytes: Uint8Array, offset: number, size: number): void {
  if (typeof offset !== 'number' || bytes[offset] === undefined || bytes[offset + size - 1] === undefined) {
    refuse(offset, 'offset', 0, bytes.length - size);
  }
}

function checkWidth(size: number): void {
  if (typeof size !== 'number' || (size & 7) !== size || size < 1 || size > 6)
    refuse(size, 'byteLength', 1, 6);
}

function refuseValue(value: number | bigint, min: number | bigint, max: number | bigint): never {
  if (max < 2 ** 32) throw ERR_OUT_OF_RANGE('value', `>= ${min} and <= ${max}`, value);
  const n = typeof min === 'bigint' ? 'n' : '';
  const bound = `2${n} ** ${max.toString(2).length}${n}`;
  throw ERR_OUT_OF_RANGE('value', `>= ${min < 0 ? `-(${bound})` : `0${n}`} and < ${bound}`, value);
}

function within(input: number, min: number, max: number): number {
  const value = +input;
  if (value < min || value > max) refuseValue(value, min, max);
  return value;
}

function bigWithin(value: bigint, min: bigint, max: bigint): bigint {
  if (value < min || value > max) refuseValue(value, min, max);
  return value;
}

function get16LE(bytes: Uint8Array, at: number): number {
  checkSpan(bytes, at, 2);
  return bytes[at] | (bytes[at + 1] << 8);
}

function get16BE(bytes: Uint8Array, at: number): number {
  checkSpan(bytes, at, 2);
  return (bytes[at] << 8) | bytes[at + 1];
}

function get32LE(bytes: Uint8Array, at: number, span = 4): number {
  checkSpan(bytes, at, span);
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
}

function get32BE(bytes: Uint8Array, at: number, span = 4): number {
  checkSpan(bytes, at, span);
  return (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
}

function load64LE(bytes: Uint8Array, at: number): DataView {
  scratch.setInt32(0, get32LE(bytes, at, 8), true);
  scratch.setInt32(4, get32LE(bytes, at + 4), true);
  return scratch;
}

function load64BE(bytes: Uint8Array, at: number): DataView {
  scratch.setInt32(4, get32BE(bytes, at, 8), true);
  scratch.setInt32(0, get32BE(bytes, at + 4), true);
  return scratch;
}

function put8(bytes: Uint8Array, at: number, input: number, min: number, max: number): number {
  const value = +input;
  checkNumber(at, 'offset');
  within(value, min, max);
  checkSpan(bytes, at, 1);
  bytes[at] = value;
  return at + 1;
}

function put16LE(bytes: Uint8Array, at: number, value: number): number {
  checkSpan(bytes, at, 2);
  bytes[at] = value;
  bytes[at + 1] = value >> 8;
  return at + 2;
}

function put16BE(bytes: Uint8Array, at: number, value: number): number {
  checkSpan(bytes, at, 2);
  bytes[at] = value >> 8;
  bytes[at + 1] = value;
  return at + 2;
}

function put32LE(bytes: Uint8Array, at: number, value: number, span = 4): number {
  checkSpan(bytes, at, span);
  bytes[at] = value;
  bytes[at + 1] = value >> 8;
  bytes[at + 2] = value >> 16;
  bytes[at + 3] = value >> 24;
  return at + 4;
}

function put32BE(bytes: Uint8Array, at: number, value: number, span = 4): number {
  checkSpan(bytes, at, span);
  bytes[at] = value >> 24;
  bytes[at + 1] = value >> 16;
  bytes[at + 2] = value >> 8;
  bytes[at + 3] = value;
  return at + 4;
}

function store64LE(bytes: Uint8Array, at: number): number {
  return put32LE(bytes, put32LE(bytes, at, scratch.getInt32(0, true), 8), scratch.getInt32(4, true));
}

function store64BE(bytes: Uint8Array, at: number): number {
  return put32BE(bytes, put32BE(bytes, at, scratch.getInt32(4, true), 8), scratch.getInt32(0, true));
}

function floatOf(bits: number): number {
  scratch.setInt32(0, bits, true);
  return scratch.getFloat32(0, true);
}

function bitsOf(value: number): number {
  scratch.setFloat32(0, value, true);
  return scratch.getInt32(0, true);
}

/** Multiplying refuses what is not a bigint, where DataView would convert it. */
const stageBig = (value: bigint) => scratch.setBigUint64(0, value * 1n, true);
const stageInt64 = (value: bigint) => stageBig(bigWithin(value, -0x8000000000000000n, 0x7fffffffffffffffn));
const stageUint64 = (value: bigint) => stageBig(bigWithin(value, 0n, 0xffffffffffffffffn));

/** How many values fit in each number of bytes. */
const RANGE = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

/** The first three of `count` bytes, the lowest first. With no loop, V8 folds a constant size away. */
function upToThree(bytes: Uint8Array, at: number, step: number, count: number): number {
  return bytes[at] | (count > 1 ? bytes[at + step] << 8 : 0) | (count > 2 ? bytes[at + 2 * step] << 16 : 0);
}

function getSized(bytes: Uint8Array, at: number, size: number, signed: boolean, little: boolean): number {
  if (at === undefined) checkNumber(at, 'offset');
  checkWidth(size);
  checkSpan(bytes, at, size);
  const step = little ? 1 : -1;
  const lowest = little ? at : at + size - 1;
  const low = upToThree(bytes, lowest, step, size);
  const value = size > 3 ? upToThree(bytes, lowest + 3 * step, step, size - 3) * 2 ** 24 + low : low;
  return signed && value * 2 >= RANGE[size] ? value - RANGE[size] : value;
}

function putSized(
  bytes: Uint8Array,
  input: number,
  at: number,
  size: number,
  signed: boolean,
  little: boolean,
): number {
  checkWidth(size);
  const min = signed ? -RANGE[size] / 2 : 0;
  let value = Math.trunc(within(input, min, min + RANGE[size] - 1));
  checkSpan(bytes, at, size);
  for (let i = 0; i < size; i++) {
    bytes[little ? at + i : at + size - 1 - i] = value;
    value = Math.floor(value / 256);
  }
  return at + size;
}

type Self = Uint8Array;

// biome-ignore format: this is a table.
const methods = {
  readUInt8(this: Self, offset = 0) { checkSpan(this, offset, 1); return this[offset]; },
  readInt8(this: Self, offset = 0) { checkSpan(this, offset, 1); return (this[offset] << 24) >> 24; },
  readUInt16LE(this: Self, offset = 0) { return get16LE(this, offset); },
  readUInt16BE(this: Self, offset = 0) { return get16BE(this, offset); },
  readInt16LE(this: Self, offset = 0) { return (get16LE(this, offset) << 16) >> 16; },
  readInt16BE(this: Self, offset = 0) { return (get16BE(this, offset) << 16) >> 16; },
  readUInt32LE(this: Self, offset = 0) { return get32LE(this, offset) >>> 0; },
  readUInt32BE(this: Self, offset = 0) { return get32BE(this, offset) >>> 0; },
  readInt32LE(this: Self, offset = 0) { return get32LE(this, offset); },
  readInt32BE(this: Self, offset = 0) { return get32BE(this, offset); },
  readBigUInt64LE(this: Self, offset = 0) { return load64LE(this, offset).getBigUint64(0, true); },
  readBigUInt64BE(this: Self, offset = 0) { return load64BE(this, offset).getBigUint64(0, true); },
  readBigInt64LE(this: Self, offset = 0) { return load64LE(this, offset).getBigInt64(0, true); },
  readBigInt64BE(this: Self, offset = 0) { return load64BE(this, offset).getBigInt64(0, true); },
  readFloatLE(this: Self, offset = 0) { return floatOf(get32LE(this, offset)); },
  readFloatBE(this: Self, offset = 0) { return floatOf(get32BE(this, offset)); },
  readDoubleLE(this: Self, offset = 0) { return load64LE(this, offset).getFloat64(0, true); },
  readDoubleBE(this: Self, offset = 0) { return load64BE(this, offset).getFloat64(0, true); },
  readUIntLE(this: Self, offset: number, size: number) { return getSized(this, offset, size, false, true); },
  readUIntBE(this: Self, offset: number, size: number) { return getSized(this, offset, size, false, false); },
  readIntLE(this: Self, offset: number, size: number) { return getSized(this, offset, size, true, true); },
  readIntBE(this: Self, offset: number, size: number) { return getSized(this, offset, size, true, false); },

  writeUInt8(this: Self, n: number, at = 0) { return put8(this, at, n, 0, 0xff); },
  writeInt8(this: Self, n: number, at = 0) { return put8(this, at, n, -0x80, 0x7f); },
  writeUInt16LE(this: Self, n: number, at = 0) { return put16LE(this, at, within(n, 0, 0xffff)); },
  writeUInt16BE(this: Self, n: number, at = 0) { return put16BE(this, at, within(n, 0, 0xffff)); },
  writeInt16LE(this: Self, n: number, at = 0) { return put16LE(this, at, within(n, -0x8000, 0x7fff)); },
  writeInt16BE(this: Self, n: number, at = 0) { return put16BE(this, at, within(n, -0x8000, 0x7fff)); },
  writeUInt32LE(this: Self, n: number, at = 0) { return put32LE(this, at, within(n, 0, 0xffffffff)); },
  writeUInt32BE(this: Self, n: number, at = 0) { return put32BE(this, at, within(n, 0, 0xffffffff)); },
  writeInt32LE(this: Self, n: number, at = 0) { return put32LE(this, at, within(n, -0x80000000, 0x7fffffff)); },
  writeInt32BE(this: Self, n: number, at = 0) { return put32BE(this, at, within(n, -0x80000000, 0x7fffffff)); },
  writeBigUInt64LE(this: Self, n: bigint, at = 0) { stageUint64(n); return store64LE(this, at); },
  writeBigUInt64BE(this: Self, n: bigint, at = 0) { stageUint64(n); return store64BE(this, at); },
  writeBigInt64LE(this: Self, n: bigint, at = 0) { stageInt64(n); return store64LE(this, at); },
  writeBigInt64BE(this: Self, n: bigint, at = 0) { stageInt64(n); return store64BE(this, at); },
  writeFloatLE(this: Self, n: number, at = 0) { return put32LE(this, at, bitsOf(n)); },
  writeFloatBE(this: Self, n: number, at = 0) { return put32BE(this, at, bitsOf(n)); },
  writeDoubleLE(this: Self, n: number, at = 0) { scratch.setFloat64(0, n, true); return store64LE(this, at); },
  writeDoubleBE(this: Self, n: number, at = 0) { scratch.setFloat64(0, n, true); return store64BE(this, at); },
  writeUIntLE(this: Self, n: number, at: number, size: number) { return putSized(this, n, at, size, false, true); },
  writeUIntBE(this: Self, n: number, at: number, size: number) { return putSized(this, n, at, size, false, false); },
  writeIntLE(this: Self, n: number, at: number, size: number) { return putSized(this, n, at, size, true, true); },
  writeIntBE(this: Self, n: number, at: number, size: number) { return putSized(this, n, at, size, true, false); },
};

/** Every method with "UInt" in its name also goes by "Uint". */
export const numberMethods = Object.fromEntries(
  Object.entries(methods).flatMap(([name, method]) => [
    [name, method],
    [name.replace('UInt', 'Uint'), method],
  ]),
);
