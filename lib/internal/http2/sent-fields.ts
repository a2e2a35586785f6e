// The fields of a head or of trailers on their way out: their checks, and the string that the binding takes.
import { Buffer } from '../buffer/buffer.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { HEADER_SINGLE_VALUE, INVALID_CONNECTION_HEADERS, INVALID_PSEUDOHEADER } from './errors.ts';
import { HOP_BY_HOP, type Name, nameOf, PSEUDO, SINGLE_VALUED, sensitiveHeaders } from './field-names.ts';
import type { Headers } from './received-fields.ts';

/** An object, or names alternating with values. */
export type GivenHeaders = Headers | (unknown[] & { [sensitiveHeaders]?: string[] });

// Each field takes three places: its Name, its value, and its name as it was given.
const STRIDE = 3;

const COULD_END_VALUE = /[\0\u0100-\uffff]/;

const [METHOD, AUTHORITY, SCHEME, PATH] = [':method', ':authority', ':scheme', ':path'].map(nameOf);

let blockCount = 0;

/** A zero byte would end the packed value, so it becomes a line break, which every peer rejects just the same. */
function toText(value: unknown): string {
  const text = typeof value === 'string' ? value : String(value);
  if (typeof value === 'number' || !COULD_END_VALUE.test(text)) return text;
  return Buffer.from(text, 'latin1').toString('latin1').replaceAll('\0', '\n');
}

function checkUse(name: Name, value: unknown, allowedPseudo: number, strict: boolean, block: number): void {
  const { key, traits } = name;
  if (traits & PSEUDO && (traits & allowedPseudo) === 0) throw INVALID_PSEUDOHEADER(key);
  if (traits & HOP_BY_HOP && (key !== 'te' || value !== 'trailers')) throw INVALID_CONNECTION_HEADERS(key);
  if (traits & SINGLE_VALUED && strict && name.seenIn === block) throw HEADER_SINGLE_VALUE(key);
  name.seenIn = block;
}

export class SentFields {
  readonly #list: unknown[] = [];
  #sensitive: string[] | undefined = undefined;
  /** Kept apart from the list, since a response's getHeaders() shows only what the program set. */
  #ownDate: string | undefined = undefined;

  static from(given: GivenHeaders | undefined): SentFields {
    const fields = new SentFields();
    if (given === undefined) return fields;
    if (typeof given !== 'object' || given === null)
      throw ERR_INVALID_ARG_TYPE('headers', ['Array', 'Object'], given);
    if (Array.isArray(given)) {
      for (let i = 0; i < given.length; i += 2) fields.#addGiven(given[i] as string, given[i + 1]);
    } else {
      for (const text of Object.keys(given)) fields.#addGiven(text, given[text]);
    }
    const sensitive = (fields.#sensitive = given[sensitiveHeaders]);
    if (sensitive !== undefined && !Array.isArray(sensitive))
      throw ERR_INVALID_ARG_VALUE('headers[http2.sensitiveHeaders]', sensitive);
    return fields;
  }

  #addGiven(text: string, value: unknown): void {
    if (value !== undefined && text !== '') this.#list.push(nameOf(text), value, text);
  }

  #find(key: string): number {
    const list = this.#list;
    for (let i = 0; i < list.length; i += STRIDE) if ((list[i] as Name).key === key) return i;
    return -1;
  }

  get(key: string): unknown {
    const index = this.#find(key);
    return index < 0 ? undefined : this.#list[index + 1];
  }

  set(name: Name, value: unknown): void {
    const index = this.#find(name.key);
    if (index < 0) this.#list.push(name, value, name.key);
    else this.#list[index + 1] = value;
  }

  delete(key: string): void {
    const index = this.#find(key);
    if (index >= 0) this.#list.splice(index, STRIDE);
  }

  /** Adds the pseudo-fields that a request lacks. */
  fillRequest(authority: string, scheme: string): void {
    if (this.#find(':method') < 0) this.#list.push(METHOD, 'GET', ':method');
    if (this.#find(':authority') < 0 && this.#find('host') < 0)
      this.#list.push(AUTHORITY, authority, ':authority');
    if (this.#find(':scheme') < 0) this.#list.push(SCHEME, scheme, ':scheme');
    if (!this.get(':path')) this.set(PATH, '/');
  }

  /** Adds the date that a response lacks. Undefined takes back what an earlier call added. */
  fillDate(date: string | undefined): void {
    const given = this.get('date');
    if (given === null && date !== undefined) this.delete('date');
    this.#ownDate = given === undefined || given === null ? date : undefined;
  }

  /** All that is sent. */
  toObject(): Headers {
    const headers = this.listed();
    if (this.#ownDate !== undefined) headers.date = this.#ownDate;
    return headers;
  }

  /** With the names as they were given, and without a date that was filled in. */
  listed(): Headers {
    const list = this.#list;
    const headers = Object.create(null);
    for (let i = 0; i < list.length; i += STRIDE) {
      const text = list[i + 2] as string;
      headers[text] = text in headers ? [headers[text], list[i + 1]].flat() : list[i + 1];
    }
    if (this.#sensitive !== undefined) headers[sensitiveHeaders] = this.#sensitive;
    return headers;
  }

  /** For FieldUnpacker (src/runtime/bindings/http2.cc). With `strict`, some fields may not be repeated. */
  pack(allowedPseudo: number, strict: boolean): string {
    const list = this.#list;
    const sensitive = this.#sensitive?.map((text) => text.toLowerCase());
    const block = ++blockCount;
    let pseudo = '';
    let regular = '';
    for (let i = 0; i < list.length; i += STRIDE) {
      const name = list[i] as Name;
      const given = list[i + 1];
      const several = Array.isArray(given);
      const prefix = sensitive?.includes(name.key) ? `${name.key}\x01` : name.prefix;
      for (let item = 0, count = several ? given.length : 1; item < count; item++) {
        const value = several ? given[item] : given;
        if (name.traits !== 0) checkUse(name, value, allowedPseudo, strict, block);
        if (name.traits & PSEUDO) pseudo += `${prefix}${toText(value)}\0`;
        else regular += `${prefix}${toText(value)}\0`;
      }
    }
    if (this.#ownDate !== undefined) regular += `date\0${this.#ownDate}\0`;
    return pseudo + regular;
  }
}
