// The fields of an outgoing message: their checks, their store, and their text.

import {
  FACT_HAS_CODING,
  FACT_HAS_CONNECTION,
  FACT_HAS_DATE,
  FACT_HAS_KEEP_ALIVE,
  FACT_HAS_LENGTH,
  FACT_HAS_TRAILER,
  FACT_SAYS_CHUNKED,
  FACT_SAYS_CLOSE,
} from 'binding:http';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { intern } from '../intern.ts';
import { ERR_HTTP_INVALID_HEADER_VALUE, ERR_INVALID_CHAR, ERR_INVALID_HTTP_TOKEN } from './errors.ts';

export type FieldValue = string | number | readonly (string | number)[];

/** An object, a list of pairs, or names alternating with values. */
export type GivenFields = Record<string, FieldValue | undefined> | readonly unknown[];

/** A name that has been checked. Programs use the same few again and again, so these are cached. */
export interface FieldName {
  readonly text: string;
  /** In lower case. */
  readonly key: string;
  readonly prefix: string;
  readonly fact: number;
  /** The latest short value that passed the strict check. Most fields have the same one in every message. */
  checked: string;
  /** The field's line with that value, once the value has come twice. */
  line: string | null;
}

/** Beside the serializer's facts, which leave this bit free. */
export const FACT_HAS_EXPECT = 1 << 24;

const FACTS = new Map([
  ['connection', FACT_HAS_CONNECTION],
  ['content-length', FACT_HAS_LENGTH],
  ['date', FACT_HAS_DATE],
  ['expect', FACT_HAS_EXPECT],
  ['keep-alive', FACT_HAS_KEEP_ALIVE],
  ['trailer', FACT_HAS_TRAILER],
  ['transfer-encoding', FACT_HAS_CODING],
]);

// Inside for...in, V8 knows its answer without asking. It does not know that of Object.hasOwn.
const isOwnKey = Object.prototype.hasOwnProperty;

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const NOT_STRICT_VALUE = /[^\t -~\x80-\xff]/;
const NOT_LENIENT_VALUE = /[\0\n\r\u0100-\uffff]/;
const LISTS_CLOSE = /\bclose\b/i;
const LISTS_CHUNKED = /\bchunked\b/i;

const MAX_CACHED_NAMES = 512;
const MAX_CACHED_NAME_LENGTH = 64;
const MAX_CACHED_VALUE_LENGTH = 256;
const cachedNames = new Map<unknown, FieldName>();

export function isToken(text: unknown): text is string {
  return typeof text === 'string' && TOKEN.test(text);
}

/** Up to this length, a loop costs less than the call to a regular expression. */
const SHORT_VALUE_LENGTH = 16;

function isShortAndPrintable(text: string): boolean {
  if (text.length > SHORT_VALUE_LENGTH) return false;
  for (let at = 0; at < text.length; at++) if ((text.charCodeAt(at) - 0x20) >>> 0 > 0x5e) return false;
  return true;
}

export function isFieldText(text: string, lenient: boolean): boolean {
  if (isShortAndPrintable(text)) return true;
  return lenient ? !NOT_LENIENT_VALUE.test(text) : !NOT_STRICT_VALUE.test(text);
}

function learnName(text: unknown, label: string): FieldName {
  if (!isToken(text)) throw ERR_INVALID_HTTP_TOKEN(label, text);
  // Every spelling of a name shares one interned key, which compares by address. join() gives a flat string.
  const lower = text.toLowerCase();
  const key = lower === text ? intern([lower])[0] : checkName(lower).key;
  const name = {
    text,
    key,
    prefix: [text, ': '].join(''),
    fact: FACTS.get(key) ?? 0,
    checked: '',
    line: null,
  };
  if (cachedNames.size === MAX_CACHED_NAMES) cachedNames.clear();
  if (text.length <= MAX_CACHED_NAME_LENGTH) cachedNames.set(text, name);
  return name;
}

export function checkName(text: unknown, label = 'Header name'): FieldName {
  return cachedNames.get(text) ?? learnName(text, label);
}

export function keyOf(text: string): string {
  return cachedNames.get(text)?.key ?? text.toLowerCase();
}

/** Returns the value as text. */
export function checkValue(name: string, value: unknown, lenient: boolean, place = 'header content'): string {
  if (typeof value === 'number') return `${value}`;
  if (value === undefined) throw ERR_HTTP_INVALID_HEADER_VALUE(name);
  const text = typeof value === 'string' ? value : `${value}`;
  if (!isFieldText(text, lenient)) throw ERR_INVALID_CHAR(place, name);
  return text;
}

/** The same for a checked name, which remembers the result. */
export function checkValueOf(name: FieldName, value: unknown, lenient: boolean, place?: string): string {
  if (typeof value !== 'string' || lenient) return checkValue(name.text, value, lenient, place);
  if (value === name.checked) {
    name.line ??= [name.prefix, value, '\r\n'].join('');
  } else if (checkValue(name.text, value, false, place).length <= MAX_CACHED_VALUE_LENGTH) {
    name.checked = value;
    name.line = null;
  }
  return value;
}

/** Names alternating with values, in the order in which they were first set. A search beats a Map at this size. */
export type FieldStore = (FieldName | FieldValue)[];

const SHORT_STORE_LENGTH = 128;

/** Where the later fields of a long store were put. A removal can only have moved them towards the start. */
const latePlaces = new WeakMap<FieldStore, Map<string, number>>();

function lastPossiblePlace(store: FieldStore, key: string): number {
  const places = latePlaces.get(store) ?? new Map<string, number>();
  const last = store.length - 2;
  // Every change to a store begins with a search, so only its last field can be new.
  latePlaces.set(store, places.set((store[last] as FieldName).key, last));
  return Math.max(Math.min(places.get(key) ?? 0, last), SHORT_STORE_LENGTH);
}

/** The index of the field's name, or -1. */
export function findField(store: FieldStore | null, key: string): number {
  if (store === null) return -1;
  const from = store.length > SHORT_STORE_LENGTH ? lastPossiblePlace(store, key) : store.length - 2;
  for (let i = from; i >= 0; i -= 2) if ((store[i] as FieldName).key === key) return i;
  return -1;
}

/** Long lists of values that were made here, and so may grow in place. One that a program gave is copied. */
const ownLists = new WeakSet<object>();

export function withValue(earlier: FieldValue, value: FieldValue): FieldValue {
  if (ownLists.has(earlier as object)) {
    for (const item of [value].flat()) (earlier as (string | number)[]).push(item);
    return earlier;
  }
  const list = ([] as (string | number)[]).concat(earlier, value);
  if (list.length > SHORT_STORE_LENGTH) ownLists.add(list);
  return list;
}

export function* storedFields(store: FieldStore | null): Generator<[FieldName, FieldValue]> {
  for (let i = 0; store !== null && i < store.length; i += 2)
    yield [store[i] as FieldName, store[i + 1] as FieldValue];
}

/** Any form of fields, as names alternating with values. */
export function flattenFields(given: GivenFields): readonly unknown[] {
  if (!Array.isArray(given)) return Object.entries(given).flat();
  if (Array.isArray(given[0])) return given.flatMap((pair) => [pair[0], pair[1]]);
  if (given.length % 2 !== 0) throw ERR_INVALID_ARG_VALUE('headers', given);
  return given;
}

/** Gathers the text of a head or of trailers, and what its fields say. */
export class FieldWriter {
  declare text: string;
  declare facts: number;
  declare statedLength: string | null;
  declare private readonly lenient: boolean;
  /** The keys whose values share one line. */
  declare private readonly joined: ReadonlySet<string> | null;

  constructor(startLine: string, lenient: boolean, joined: ReadonlySet<string> | null) {
    this.text = startLine;
    this.facts = 0;
    this.statedLength = null;
    this.lenient = lenient;
    this.joined = joined;
  }

  addStored(store: FieldStore): void {
    for (let i = 0; i < store.length; i += 2) {
      const value = store[i + 1];
      // A string was checked when it was set. Anything else may have changed since.
      if (typeof value === 'string') this.addLine(store[i] as FieldName, value);
      else this.add(store[i] as FieldName, value);
    }
  }

  addGiven(given: GivenFields): void {
    if (Array.isArray(given)) {
      const list = flattenFields(given);
      for (let i = 0; i < list.length; i += 2) this.add(checkName(list[i]), list[i + 1]);
      return;
    }
    for (const name in given) {
      if (isOwnKey.call(given, name)) this.add(checkName(name), (given as never)[name]);
    }
  }

  add(name: FieldName, value: unknown, place?: string): void {
    if (!Array.isArray(value)) {
      this.addLine(name, checkValueOf(name, value, this.lenient, place));
    } else if ((name.key === 'cookie' && value.length > 1) || this.joined?.has(name.key)) {
      this.addLine(name, checkValue(name.text, value.join('; '), this.lenient, place));
    } else {
      for (const item of value) this.addLine(name, checkValue(name.text, item, this.lenient, place));
    }
  }

  private addLine(name: FieldName, value: string): void {
    const { fact, line } = name;
    this.text += line !== null && value === name.checked ? line : `${name.prefix}${value}\r\n`;
    if (fact === 0) return;
    this.facts |= fact;
    if (fact === FACT_HAS_LENGTH) this.statedLength = value;
    else if (fact === FACT_HAS_CONNECTION && LISTS_CLOSE.test(value)) this.facts |= FACT_SAYS_CLOSE;
    else if (fact === FACT_HAS_CODING && LISTS_CHUNKED.test(value)) this.facts |= FACT_SAYS_CHUNKED;
  }
}

/** The `uniqueHeaders` option. */
export function toJoinedKeys(names: unknown): ReadonlySet<string> | null {
  return Array.isArray(names) ? new Set(names.map(keyOf)) : null;
}
