// The URL class. Parsing and the setters are the engine's; this keeps the result and slices it.
import * as native from 'binding:url';
import { ERR_MISSING_ARGS } from '../errors/common.ts';
import { show } from '../errors/describe.ts';
import { lazy } from '../lazy.ts';
import { kInspect } from '../util/interface.ts';
import { defineInterface } from '../web/interface.ts';
import { setURLBrand } from './brand.ts';
import { ERR_INVALID_URL } from './errors.ts';
import { searchParamsAccess, URLSearchParams } from './search-params.ts';

export { URLSearchParams };

const objectURLs = lazy(() => import('./object-urls.ts'));

const { offsets, parse: parseAlone, resolve, update } = native;
const SCHEME_WITH_ORIGIN = /^(?:https?|wss?|ftp):/;
const SHOWN = [
  'href',
  'origin',
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'searchParams',
  'hash',
] as const;

/** Given as the base, says that the input has just been parsed and `offsets` describes it. */
const PARSED = Symbol('parsed');

/** The serialisation, whose offsets are then in `offsets`, or undefined if there is no such URL. */
function parse(input: string, base: string | undefined): string | undefined {
  const outcome = base === undefined ? parseAlone(input) : resolve(input, base);
  return outcome === true ? input : outcome === false ? undefined : (outcome as string);
}

const optionalText = (value: unknown) => (value === undefined ? undefined : `${value}`);

function mustParse(input: string, base?: string): string {
  const href = parse(input, base);
  if (href === undefined) throw ERR_INVALID_URL(input, base);
  return href;
}

export class URL {
  #href = '';
  #schemeEnd = 0;
  #usernameEnd = 0;
  #hostStart = 0;
  #hostEnd = 0;
  #portEnd = 0;
  #pathStart = 0;
  #queryStart = 0;
  #fragmentStart = 0;
  #params: URLSearchParams | undefined;
  /** The query is written again only when it is next needed, so that many appends take linear time. */
  #paramsChanged = false;

  static {
    setURLBrand((value) => (#href in value ? value.#current() : undefined));
  }

  constructor(input: unknown, base: unknown = undefined) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('url');
    this.#adopt(base === PARSED ? (input as string) : mustParse(`${input}`, optionalText(base)));
  }

  static parse(input: unknown, base: unknown = undefined): URL | null {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('url');
    const href = parse(`${input}`, optionalText(base));
    return href === undefined ? null : new URL(href, PARSED);
  }

  static canParse(url: unknown, base: unknown = undefined): boolean {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('url');
    return base === undefined ? native.canParse(`${url}`) : parse(`${url}`, `${base}`) !== undefined;
  }

  static createObjectURL(obj: unknown): string {
    return objectURLs().createObjectURL(obj);
  }

  static revokeObjectURL(url: unknown): void {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('url');
    objectURLs().revokeObjectURL(`${url}`);
  }

  toString(): string {
    return this.#current();
  }

  get href(): string {
    return this.#current();
  }

  set href(value: string) {
    this.#adopt(mustParse(`${value}`));
    this.#refreshParams();
  }

  get origin(): string {
    const href = this.#href;
    if (SCHEME_WITH_ORIGIN.test(href)) {
      const authorityStart = this.#schemeEnd + 2;
      if (this.#hostStart === authorityStart) return href.slice(0, this.#portEnd);
      return href.slice(0, authorityStart) + href.slice(this.#hostStart, this.#portEnd);
    }
    const inner = href.startsWith('blob:') ? URL.parse(this.pathname) : null;
    return inner?.protocol === 'http:' || inner?.protocol === 'https:' ? inner.origin : 'null';
  }

  get protocol(): string {
    return this.#href.slice(0, this.#schemeEnd);
  }

  set protocol(value: string) {
    this.#update(native.PROTOCOL, `${value}`);
  }

  get username(): string {
    return this.#href.slice(this.#schemeEnd + 2, this.#usernameEnd);
  }

  set username(value: string) {
    this.#update(native.USERNAME, `${value}`);
  }

  get password(): string {
    return this.#href.slice(this.#usernameEnd + 1, this.#hostStart - 1);
  }

  set password(value: string) {
    this.#update(native.PASSWORD, `${value}`);
  }

  get host(): string {
    return this.#href.slice(this.#hostStart, this.#portEnd);
  }

  set host(value: string) {
    this.#update(native.HOST, `${value}`);
  }

  get hostname(): string {
    return this.#href.slice(this.#hostStart, this.#hostEnd);
  }

  set hostname(value: string) {
    this.#update(native.HOSTNAME, `${value}`);
  }

  get port(): string {
    return this.#href.slice(this.#hostEnd + 1, this.#portEnd);
  }

  set port(value: string) {
    this.#update(native.PORT, `${value}`);
  }

  get pathname(): string {
    return this.#href.slice(this.#pathStart, this.#queryStart);
  }

  set pathname(value: string) {
    this.#update(native.PATHNAME, `${value}`);
  }

  get search(): string {
    const href = this.#current();
    return this.#fragmentStart - this.#queryStart > 1
      ? href.slice(this.#queryStart, this.#fragmentStart)
      : '';
  }

  set search(value: string) {
    this.#update(native.SEARCH, `${value}`);
    this.#refreshParams();
  }

  get searchParams(): URLSearchParams {
    if (this.#params === undefined) {
      this.#params = new URLSearchParams();
      this.#refreshParams();
    }
    return this.#params;
  }

  get hash(): string {
    return this.#href.length - this.#fragmentStart > 1 ? this.#href.slice(this.#fragmentStart) : '';
  }

  set hash(value: string) {
    this.#update(native.HASH, `${value}`);
  }

  toJSON(): string {
    return this.#current();
  }

  [kInspect](depth: number | null, options: object): unknown {
    if (depth !== null && depth < 0) return this;
    return `${this.constructor?.name || 'URL'} ${show(Object.fromEntries(SHOWN.map((key) => [key, this[key]])), options)}`;
  }

  #adopt(href: string): void {
    this.#href = href;
    this.#schemeEnd = offsets[0];
    this.#usernameEnd = offsets[1];
    this.#hostStart = offsets[2];
    this.#hostEnd = offsets[3];
    this.#portEnd = offsets[4];
    this.#pathStart = offsets[5];
    this.#queryStart = offsets[6];
    this.#fragmentStart = offsets[7];
  }

  #update(part: number, value: string): void {
    const outcome = update(this.#href, part, value);
    if (typeof outcome === 'string') this.#adopt(outcome);
  }

  #current(): string {
    if (this.#paramsChanged) {
      this.#paramsChanged = false;
      this.#update(native.SEARCH, searchParamsAccess.serialize(this.#params!));
    }
    return this.#href;
  }

  #refreshParams(): void {
    if (this.#params === undefined) return;
    this.#paramsChanged = false;
    searchParamsAccess.bind(this.#params, this.#href.slice(this.#queryStart, this.#fragmentStart), () => {
      this.#paramsChanged = true;
    });
  }
}

defineInterface(URL);
