// MIME types, after the WHATWG MIME Sniffing standard.
import { defineError } from '../errors/define.ts';

const ERR_INVALID_MIME_SYNTAX = defineError(
  'ERR_INVALID_MIME_SYNTAX',
  TypeError,
  (part: string, text: string, index: number) =>
    `The MIME syntax for a ${part} in "${text}" is invalid${index < 0 ? '' : ` at ${index}`}`,
);

const OUTSIDE_TOKEN = /[^\w!#$%&'*+.^`|~-]/;
const OUTSIDE_VALUE = /[^\t -~\x80-\xff]/;
/** A name, then a quoted value and whatever trails it, or a bare value. */
const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:[^"\\]|\\.?)*)[^;]*|([^;]*)))?/gsy;

const isHttpWhitespace = (code: number) => code === 0x20 || code === 0x09 || code === 0x0a || code === 0x0d;

function trimStart(text: string): string {
  let start = 0;
  while (start < text.length && isHttpWhitespace(text.charCodeAt(start))) start++;
  return text.slice(start);
}

function trimEnd(text: string): string {
  let end = text.length;
  while (end > 0 && isHttpWhitespace(text.charCodeAt(end - 1))) end--;
  return text.slice(0, end);
}

const isToken = (text: string) => text !== '' && !OUTSIDE_TOKEN.test(text);

/** Whether `text` is of lower-case letters, `+`, `-` and `.`, as nearly every type is. */
function isPlainWord(text: string): boolean {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if ((code < 0x61 || code > 0x7a) && code !== 0x2b && code !== 0x2d && code !== 0x2e) return false;
  }
  return text !== '';
}

/** A token in lower case. `whole` is the text to quote in the error. */
function toToken(text: string, part: string, whole = text): string {
  if (isPlainWord(text)) return text;
  if (!isToken(text)) throw ERR_INVALID_MIME_SYNTAX(part, whole, text.search(OUTSIDE_TOKEN));
  return text.toLowerCase();
}

/** Only ASCII letters count as having two cases. */
const toKey = (name: string) => `${name}`.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

export class MIMEParams {
  readonly #values = new Map<string, string>();

  delete(name: string): void {
    this.#values.delete(toKey(name));
  }

  get(name: string): string | null {
    return this.#values.get(toKey(name)) ?? null;
  }

  has(name: string): boolean {
    return this.#values.has(toKey(name));
  }

  set(name: string, value: string): void {
    const key = toToken(`${name}`, 'parameter name');
    const text = `${value}`;
    if (OUTSIDE_VALUE.test(text))
      throw ERR_INVALID_MIME_SYNTAX('parameter value', text, text.search(OUTSIDE_VALUE));
    this.#values.set(key, text);
  }

  *entries(): Generator<[string, string]> {
    yield* this.#values;
  }

  *keys(): Generator<string> {
    yield* this.#values.keys();
  }

  *values(): Generator<string> {
    yield* this.#values.values();
  }

  toString(): string {
    const written = (value: string) => (isToken(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`);
    return Array.from(this.#values, ([name, value]) => `${name}=${written(value)}`).join(';');
  }
}

/** `text` starts at a semicolon. Whatever is malformed or repeated is dropped. */
function parseParameters(text: string): MIMEParams {
  const params = new MIMEParams();
  for (const [, name, quoted, bare = ''] of trimEnd(text).matchAll(PARAMETER)) {
    const value = quoted?.replace(/\\(.)/gs, '$1') ?? trimEnd(bare);
    const isUsable = isToken(name) && !OUTSIDE_VALUE.test(value) && (quoted !== undefined || value !== '');
    if (isUsable && !params.has(name)) params.set(name, value);
  }
  return params;
}

export class MIMEType {
  #type: string;
  #subtype: string;
  /** Their text, until they are asked for. */
  #params: MIMEParams | string;

  constructor(input: unknown) {
    const whole = `${input}`;
    const text = trimStart(whole);
    const slash = text.indexOf('/');
    if (slash < 0) throw ERR_INVALID_MIME_SYNTAX('type', whole, trimEnd(text).search(OUTSIDE_TOKEN));
    const semicolon = text.indexOf(';', slash);
    const end = semicolon < 0 ? text.length : semicolon;
    this.#type = toToken(text.slice(0, slash), 'type', whole);
    this.#subtype = toToken(trimEnd(text.slice(slash + 1, end)), 'subtype', whole);
    this.#params = text.slice(end);
  }

  /** Null where the constructor would find a syntax error. */
  static parse(input: unknown): MIMEType | null {
    const text = `${input}`;
    try {
      return new MIMEType(text);
    } catch {
      return null;
    }
  }

  get type(): string {
    return this.#type;
  }

  set type(value: string) {
    this.#type = toToken(`${value}`, 'type');
  }

  get subtype(): string {
    return this.#subtype;
  }

  set subtype(value: string) {
    this.#subtype = toToken(`${value}`, 'subtype');
  }

  get essence(): string {
    return `${this.#type}/${this.#subtype}`;
  }

  get params(): MIMEParams {
    if (typeof this.#params === 'string') this.#params = parseParameters(this.#params);
    return this.#params;
  }

  toString(): string {
    const params = this.params.toString();
    return params === '' ? this.essence : `${this.essence};${params}`;
  }
}

function alias<T extends object>(prototype: T, key: PropertyKey, method: keyof T): void {
  Object.defineProperty(prototype, key, { value: prototype[method], writable: true, configurable: true });
}
alias(MIMEParams.prototype, Symbol.iterator, 'entries');
alias(MIMEParams.prototype, 'toJSON', 'toString');
alias(MIMEType.prototype, 'toJSON', 'toString');
