import { checkFunction } from '../check.ts';
import { ERR_INVALID_THIS, ERR_MISSING_ARGS } from '../errors/common.ts';
import { show } from '../errors/describe.ts';
import { type InspectContext, kInspect } from '../util/interface.ts';
import { defineInterface } from '../web/interface.ts';
import { ERR_ARG_NOT_ITERABLE, ERR_INVALID_TUPLE } from './errors.ts';
import { FieldReader } from './fields.ts';
import { percentEncoder } from './percent.ts';

const toUSV = (value: unknown) => `${value}`.toWellFormed();

const encode = percentEncoder(/[\w*.-]/, '+');

/** Names and values alternate in one flat list. */
type List = string[];

function parseQuery(query: string): List {
  const fields = new FieldReader(
    query.startsWith('?') ? query.slice(1) : query,
    '&',
    '=',
    query.length,
    true,
  );
  const list: List = [];
  while (fields.next()) list.push(fields.name, fields.value);
  return list;
}

function formatQuery(list: List): string {
  let text = '';
  for (let i = 0; i < list.length; i += 2)
    text += `${i === 0 ? '' : '&'}${encode(list[i])}=${encode(list[i + 1])}`;
  return text;
}

function fromPairs(pairs: Iterable<unknown>): List {
  const list: List = [];
  for (const pair of pairs) {
    const isIterable = Object(pair) === pair && typeof (pair as List)[Symbol.iterator] === 'function';
    const items = isIterable ? [...(pair as List)] : [];
    if (items.length !== 2) throw ERR_INVALID_TUPLE();
    list.push(toUSV(items[0]), toUSV(items[1]));
  }
  return list;
}

function fromRecord(record: object): List {
  const list: List = [];
  let mayRepeat = false;
  for (const key of Reflect.ownKeys(record)) {
    if (!Object.prototype.propertyIsEnumerable.call(record, key)) continue;
    const name = toUSV(key);
    // Two keys can become one when their lone surrogates are replaced.
    mayRepeat ||= name !== key;
    list.push(name, toUSV((record as Record<string, unknown>)[key as string]));
  }
  return mayRepeat ? [...new Map(pairsOf(list))].flat() : list;
}

/** Set by the class, which alone can reach its private members. */
const access = {} as {
  listOf(params: unknown): List;
  bind(params: URLSearchParams, query: string, onChange: () => void): void;
  serialize(params: URLSearchParams): string;
};

/** For URL: `bind` fills its parameters from a query, and has each change reported. */
export const searchParamsAccess: Omit<typeof access, 'listOf'> = access;

export class URLSearchParams {
  #list: List;
  /** The list as text, once that has been asked for. */
  #text: string | undefined;
  #onChange: (() => void) | undefined;

  static {
    access.listOf = (params) => {
      if (typeof params === 'object' && params !== null && #list in params) return params.#list;
      throw ERR_INVALID_THIS('URLSearchParams');
    };
    access.bind = (params, query, onChange) => {
      params.#list = parseQuery(query);
      params.#text = undefined;
      params.#onChange = onChange;
    };
    access.serialize = (params) => {
      const list = access.listOf(params);
      return (params.#text ??= formatQuery(list));
    };
  }

  constructor(init: unknown = undefined) {
    if (Object(init) !== init) {
      this.#list = init === undefined ? [] : parseQuery(toUSV(init));
      return;
    }
    const iterate: unknown = (init as List)[Symbol.iterator];
    if (iterate === undefined || iterate === null) this.#list = fromRecord(init as object);
    else if (typeof iterate === 'function') this.#list = fromPairs(init as List);
    else throw ERR_ARG_NOT_ITERABLE();
  }

  get size(): number {
    return access.listOf(this).length / 2;
  }

  append(name: string, value: string): void {
    access.listOf(this);
    if (arguments.length < 2) throw ERR_MISSING_ARGS('name', 'value');
    const pair = [toUSV(name), toUSV(value)];
    this.#list.push(pair[0], pair[1]);
    this.#changed();
  }

  delete(name: string, value: string | undefined = undefined): void {
    const key = nameFor(this, arguments.length, name);
    this.#remove(key, value === undefined ? undefined : toUSV(value), 0);
  }

  get(name: string): string | null {
    const key = nameFor(this, arguments.length, name);
    const at = this.#find(key, undefined, 0);
    return at < 0 ? null : this.#list[at + 1];
  }

  getAll(name: string): string[] {
    const key = nameFor(this, arguments.length, name);
    return this.#list.filter((_, i, list) => i % 2 === 1 && list[i - 1] === key);
  }

  has(name: string, value: string | undefined = undefined): boolean {
    const key = nameFor(this, arguments.length, name);
    return this.#find(key, value === undefined ? undefined : toUSV(value), 0) >= 0;
  }

  set(name: string, value: string): void {
    access.listOf(this);
    if (arguments.length < 2) throw ERR_MISSING_ARGS('name', 'value');
    const [key, text] = [toUSV(name), toUSV(value)];
    const found = this.#find(key, undefined, 0);
    const at = found < 0 ? this.#list.push(key) - 1 : found;
    this.#list[at + 1] = text;
    this.#remove(key, undefined, at + 2);
  }

  sort(): void {
    const pairs = pairsOf(access.listOf(this)).sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
    this.#list = pairs.flat();
    this.#changed();
  }

  entries(): IterableIterator<[string, string]> {
    return new ParamsIterator(this, (name, value) => [name, value]);
  }

  forEach(callback: (value: string, name: string, params: this) => void, thisArg: unknown = undefined): void {
    access.listOf(this);
    checkFunction(callback, 'callback');
    for (let i = 0; i < this.#list.length; i += 2)
      callback.call(thisArg, this.#list[i + 1], this.#list[i], this);
  }

  keys(): IterableIterator<string> {
    return new ParamsIterator(this, (name) => name);
  }

  values(): IterableIterator<string> {
    return new ParamsIterator(this, (_, value) => value);
  }

  toString(): string {
    return access.serialize(this);
  }

  declare [Symbol.iterator]: () => IterableIterator<[string, string]>;

  [kInspect](depth: number | null, context: InspectContext): string {
    const pairs = pairsOf(access.listOf(this));
    if (depth !== null && depth < 0) return context.stylize('[Object]', 'special');
    const entries = pairs.map((pair) => pair.map((text) => show(text, context)).join(' => '));
    const line = entries.join(', ');
    const { name } = this.constructor;
    if (line.replace(/\x1b\[\d+m/g, '').length > context.breakLength)
      return `${name} {\n  ${entries.join(',\n  ')} }`;
    return line === '' ? `${name} {}` : `${name} { ${line} }`;
  }

  #changed(): void {
    this.#text = undefined;
    this.#onChange?.();
  }

  #find(name: string, value: string | undefined, from: number): number {
    const list = this.#list;
    for (let i = from; i < list.length; i += 2) {
      if (list[i] === name && (value === undefined || list[i + 1] === value)) return i;
    }
    return -1;
  }

  #remove(name: string, value: string | undefined, from: number): void {
    const list = this.#list;
    let kept = from;
    for (let i = from; i < list.length; i += 2) {
      if (list[i] === name && (value === undefined || list[i + 1] === value)) continue;
      list[kept++] = list[i];
      list[kept++] = list[i + 1];
    }
    if (kept < list.length) list.length = kept;
    this.#changed();
  }
}

/** Checks the receiver and the first argument of a method that needs a name. */
function nameFor(params: unknown, argumentCount: number, name: unknown): string {
  access.listOf(params);
  if (argumentCount < 1) throw ERR_MISSING_ARGS('name');
  return toUSV(name);
}

function pairsOf(list: List): [string, string][] {
  return Array.from({ length: list.length / 2 }, (_, i) => [list[2 * i], list[2 * i + 1]]);
}

class ParamsIterator<T> {
  readonly #params: URLSearchParams;
  readonly #pick: (name: string, value: string) => T;
  #position = 0;

  declare [Symbol.iterator]: () => this;

  constructor(params: URLSearchParams, pick: (name: string, value: string) => T) {
    access.listOf(params);
    this.#params = params;
    this.#pick = pick;
  }

  static #check(value: unknown): void {
    if (typeof value !== 'object' || value === null || !(#pick in value))
      throw ERR_INVALID_THIS('URLSearchParamsIterator');
  }

  next(): IteratorResult<T, undefined> {
    ParamsIterator.#check(this);
    const list = access.listOf(this.#params);
    if (this.#position >= list.length) return { value: undefined, done: true };
    return { value: this.#pick(list[this.#position++], list[this.#position++]), done: false };
  }

  [kInspect](depth: number | null, context: InspectContext): string {
    ParamsIterator.#check(this);
    if (depth !== null && depth < 0) return context.stylize('[Object]', 'special');
    const rest = pairsOf(access.listOf(this.#params).slice(this.#position)).map(([name, value]) =>
      this.#pick(name, value),
    );
    const options = { ...context, depth: depth === null ? null : depth - 1 };
    const entries = rest.map((item) => show(item, options));
    const body = show(rest, options).includes('\n')
      ? `\n  ${entries.join(',\n  ')}`
      : ` ${entries.join(', ')}`;
    return `URLSearchParams Iterator {${body} }`;
  }
}

defineInterface(URLSearchParams);
Object.defineProperty(URLSearchParams.prototype, Symbol.iterator, {
  value: URLSearchParams.prototype.entries,
  writable: true,
  configurable: true,
});
defineInterface({ name: 'URLSearchParams Iterator', prototype: ParamsIterator.prototype });
Object.setPrototypeOf(ParamsIterator.prototype, Iterator.prototype);
Reflect.deleteProperty(ParamsIterator.prototype, 'constructor');
