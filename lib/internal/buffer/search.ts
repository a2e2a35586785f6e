// Buffer's indexOf, lastIndexOf and includes.

import * as native from 'binding:buffer';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { isUint8Array } from '../util/types.ts';
import { fromText } from './allocate.ts';
import { findEncoding, requireEncoding } from './encodings.ts';
import { bytesOf } from './fast-buffer.ts';

/** Up to this many bytes, a loop costs less than a call into C++. */
const SHORT = 16;

type Position = number | string | undefined;

function findByte(bytes: Uint8Array, byte: number, start: number, end: number, forward: boolean): number {
  if (end - start > SHORT) return native.findByte(bytes, byte, start, end, forward);
  const step = forward ? 1 : -1;
  for (let i = forward ? start : end - 1; i >= start && i < end; i += step) {
    if (bytes[i] === byte) return i;
  }
  return -1;
}

function search(
  self: unknown,
  value: unknown,
  from: Position,
  to: Position,
  encoding: unknown,
  forward: boolean,
): number {
  if (!ArrayBuffer.isView(self)) {
    throw ERR_INVALID_ARG_TYPE('buffer', ['Buffer', 'TypedArray', 'DataView'], self);
  }
  const bytes = bytesOf(self);
  if (typeof from === 'string') [from, to, encoding] = [undefined, undefined, from];
  else if (typeof to === 'string') [to, encoding] = [undefined, to];

  let offset = Math.trunc(from as number);
  if (Number.isNaN(offset)) offset = forward ? 0 : bytes.length;
  else if (offset < 0) offset += bytes.length;
  let end = to === undefined ? bytes.length : Math.min(Math.max(Math.trunc(to) || 0, 0), bytes.length);

  if (typeof value === 'number') {
    if (forward) return findByte(bytes, value & 0xff, Math.max(offset, 0), end, true);
    return findByte(bytes, value & 0xff, 0, Math.min(offset + 1, end), false);
  }

  // UTF-8 text goes to C++ as it is. UTF-16 matches only at even positions.
  let needle: string | Uint8Array;
  let wide: boolean;
  if (typeof value === 'string') {
    const name = encoding === undefined ? 'utf8' : requireEncoding(encoding);
    needle = name === 'utf8' ? value : fromText(value, name);
    wide = name === 'utf16le';
  } else if (isUint8Array(value)) {
    needle = value;
    wide = encoding !== undefined && findEncoding(encoding) === 'utf16le';
  } else {
    throw ERR_INVALID_ARG_TYPE('value', ['number', 'string', 'Buffer', 'Uint8Array'], value);
  }
  if (wide) end -= end % 2;
  const start = Math.min(Math.max(offset, 0), end);
  if (needle.length === 0) return start;
  return offset < 0 && !forward ? -1 : native.find(bytes, needle, start, end, forward, wide);
}

function indexOf(this: unknown, value: unknown, from?: Position, to?: Position, encoding?: unknown): number {
  // How parsers look for a delimiter.
  if (typeof value === 'number' && to === undefined && isUint8Array(this)) {
    const start = from ?? 0;
    if (typeof start === 'number' && start >>> 0 === start)
      return findByte(this, value & 0xff, start, this.length, true);
  }
  return search(this, value, from, to, encoding, true);
}

function lastIndexOf(
  this: unknown,
  value: unknown,
  from?: Position,
  to?: Position,
  encoding?: unknown,
): number {
  return search(this, value, from, to, encoding, false);
}

function includes(
  this: unknown,
  value: unknown,
  from?: Position,
  to?: Position,
  encoding?: unknown,
): boolean {
  return search(this, value, from, to, encoding, true) !== -1;
}

export const searchMethods = { indexOf, lastIndexOf, includes };
