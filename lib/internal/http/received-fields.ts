// Builds `headers` and its kin, from the string that FieldPacker (src/runtime/bindings/http.cc) made or from a
// list of names and values.

import { commonNames, FIELD_IS_FIRST } from 'binding:http';
import { intern } from '../intern.ts';

export type HeaderMap = Record<string, string | string[] | undefined>;

// Numbered from one.
const COMMON_NAMES = ['', ...intern(commonNames())];

/** A repeat of one of these is dropped, not joined. */
const SINGLE_VALUED = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since
   last-modified location max-forwards proxy-authorization referer retry-after server user-agent`.split(
    /\s+/,
  ),
);

// Where the reading of a packed string has come to.
let cursor = 0;

function readLength(packed: string): number {
  let length = 0;
  for (let shift = 0; ; shift += 7) {
    const byte = packed.charCodeAt(cursor++);
    length |= (byte & 0x7f) << shift;
    if ((byte & 0x80) === 0) return length;
  }
}

function readText(packed: string): string {
  const length = readLength(packed);
  return packed.slice(cursor, (cursor += length));
}

function readKey(packed: string): string {
  const number = packed.charCodeAt(cursor++) & ~FIELD_IS_FIRST;
  if (number === 0) return readText(packed).toLowerCase();
  const length = readLength(packed);
  cursor += length;
  return COMMON_NAMES[number];
}

/** Parts a packed head into its reason or target, and its fields. */
export function splitReason(packed: string): [reason: string, fields: string] {
  cursor = 0;
  return [readText(packed), packed.slice(cursor)];
}

/** Adds a field to `headers`. `key` is its name in lower case. */
export function mergeField(headers: HeaderMap, key: string, value: string, joinAll: boolean): void {
  const earlier = headers[key];
  if (key === 'set-cookie') {
    if (Array.isArray(earlier)) earlier.push(value);
    else headers[key] = [value];
  } else if (typeof earlier !== 'string') {
    headers[key] = value;
  } else if (joinAll || !SINGLE_VALUED.has(key)) {
    headers[key] = earlier + (key === 'cookie' ? '; ' : ', ') + value;
  }
}

export function unpackHeaders(packed: string, maxCount: number, joinAll: boolean): HeaderMap {
  const headers: HeaderMap = {};
  cursor = 0;
  for (let left = maxCount; left > 0 && cursor < packed.length; left--) {
    const isFirst = packed.charCodeAt(cursor) & FIELD_IS_FIRST;
    const key = readKey(packed);
    if (isFirst && key !== 'set-cookie') headers[key] = readText(packed);
    else mergeField(headers, key, readText(packed), joinAll);
  }
  return headers;
}

/** Names, as they were sent, alternating with values. */
export function unpackList(packed: string, maxCount: number): string[] {
  const list: string[] = [];
  cursor = 0;
  for (let left = maxCount; left > 0 && cursor < packed.length; left--) {
    cursor++;
    list.push(readText(packed), readText(packed));
  }
  return list;
}

/** Names in lower case, alternating with values. */
export function unpackKeyedList(packed: string): string[] {
  const list: string[] = [];
  for (cursor = 0; cursor < packed.length; ) list.push(readKey(packed), readText(packed));
  return list;
}

export function mergeList(list: readonly string[], joinAll: boolean): HeaderMap {
  const headers: HeaderMap = {};
  for (let i = 0; i + 1 < list.length; i += 2)
    mergeField(headers, list[i].toLowerCase(), list[i + 1], joinAll);
  return headers;
}

export function groupList(list: readonly string[]): Record<string, string[]> {
  const groups: Record<string, string[]> = Object.create(null);
  for (let i = 0; i + 1 < list.length; i += 2) (groups[list[i].toLowerCase()] ??= []).push(list[i + 1]);
  return groups;
}
