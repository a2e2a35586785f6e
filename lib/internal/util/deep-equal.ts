// Deep comparison, for assert and util. In a partial one, `b` is what `a` has to contain.
import { ownNonIndexKeys, sameBytes } from 'binding:util';
import { isCryptoKey, isKeyObject, isSecret, materialOf } from '../crypto/brands.ts';
import { hrefOfURL } from '../url/brand.ts';
import * as types from './types.ts';

const { getOwnPropertySymbols, getPrototypeOf, hasOwn, is, keys: enumerableNames } = Object;
const isEnumerable: (object: object, key: PropertyKey) => boolean = Function.prototype.call.bind(
  Object.prototype.propertyIsEnumerable,
);
const genericToString = Object.prototype.toString;
const timeOf = types.intrinsic<number>(Date.prototype, 'getTime');

export type Strictness = 'loose' | 'strict' | 'strictButPrototypes' | 'partial';
type Fields = Record<PropertyKey, unknown>;
type Collection = Map<unknown, unknown> | Set<unknown>;
type Binary = ArrayBufferLike | ArrayBufferView;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** Reading `constructor` is far cheaper than reading the prototype, and in Node it is what counts if inherited. */
function sameClass(a: object, b: object): boolean {
  const maker = a.constructor;
  const isTelling = maker === Object || maker === Array || (maker !== undefined && !hasOwn(a, 'constructor'));
  return isTelling ? maker === b.constructor : getPrototypeOf(a) === getPrototypeOf(b);
}

function sameKey(a: object, b: object): boolean {
  const [ours, theirs] = [materialOf(a)!, materialOf(b)!];
  if (isSecret(ours) || isSecret(theirs))
    return isSecret(ours) && isSecret(theirs) && sameBytes(ours, theirs);
  return ours.isPrivate() === theirs.isPrivate() && ours.matches(theirs);
}

function isOpaque(value: object): boolean {
  return types.isPromise(value) || types.isWeakMap(value) || types.isWeakSet(value);
}

/** The kinds of object that hold something outside their properties. */
const KINDS = [
  types.isArrayBufferView,
  types.isMap,
  types.isSet,
  types.isDate,
  types.isRegExp,
  types.isError,
  types.isAnyArrayBuffer,
  types.isBoxedPrimitive,
  isOpaque,
  isKeyObject,
  isCryptoKey,
];

function declaredTag(value: object): string | undefined {
  const tag = (value as Fields)[Symbol.toStringTag];
  return typeof tag === 'string' ? tag : undefined;
}

/** Whether an object without a tag of any kind is a literal or an instance of a program's own class. */
function isOrdinary(value: object): boolean {
  const maker = value.constructor;
  return maker === Object || (maker !== undefined && !(value instanceof Error));
}

const isLiteral = (value: object) =>
  value.constructor === Object && genericToString.call(value) === '[object Object]';

function bytesOf(data: Binary): Uint8Array {
  return ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
}

function indicesOf(array: unknown[]): string[] {
  const keys = enumerableNames(array);
  const others = ownNonIndexKeys(array, false).filter((key) => typeof key === 'string');
  return keys.slice(0, keys.length - others.length);
}

/** Whether `wanted` occurs in `items` in order, though perhaps not side by side. */
function hasSubsequence<T>(
  items: ArrayLike<T>,
  wanted: ArrayLike<T>,
  match: (item: T, want: T) => boolean,
): boolean {
  let found = 0;
  for (let i = 0; found < wanted.length && items.length - i >= wanted.length - found; i++) {
    if (match(items[i], wanted[found])) found++;
  }
  return found === wanted.length;
}

/** Whether each of `wanted` has a partner of its own in `pool`. Quick if they are in the same or reverse order. */
function pairOff<T>(pool: T[], wanted: T[], match: (item: T, want: T) => boolean): boolean {
  let first = 0;
  return wanted.every((want) => {
    const last = pool.length - 1;
    if (first > last) return false;
    if (match(pool[first], want)) return ++first > 0;
    for (let i = last; i > first; i--) {
      if (match(pool[i], want)) return pool.splice(i, 1).length > 0;
    }
    return false;
  });
}

/** Two objects whose comparison is under way. */
interface Pair {
  a: object;
  b: object;
  outer: Pair | undefined;
}

class Comparison {
  readonly #strictness: Strictness;
  readonly #loose: boolean;
  readonly #partial: boolean;
  #enclosing: Pair | undefined;
  /** Pairs in which each side came back to another point. Comparing them once keeps the work polynomial. */
  #crossings: Map<object, Set<object>> | undefined;

  constructor(strictness: Strictness) {
    this.#strictness = strictness;
    this.#loose = strictness === 'loose';
    this.#partial = strictness === 'partial';
  }

  /** Small enough to be inlined, so that comparing two primitives costs no call. */
  equal(a: unknown, b: unknown): boolean {
    return a === b ? a !== 0 || this.#loose || is(a, b) : this.#distinct(a, b);
  }

  #distinct(a: unknown, b: unknown): boolean {
    if (!isObject(a) || !isObject(b)) {
      // biome-ignore lint/suspicious/noDoubleEquals: that is what loose means
      return is(a, b) || (this.#loose && !isObject(a) && !isObject(b) && a == b);
    }
    const outer = this.#enclosing;
    let aRecurs = false;
    let bRecurs = false;
    for (let pair = outer; pair !== undefined; pair = pair.outer) {
      if (pair.a === a && pair.b === b) return true;
      aRecurs ||= pair.a === a;
      bRecurs ||= pair.b === b;
    }
    // As in Node, one side may not close a cycle alone, unless `b` need only be part of `a`.
    if (aRecurs !== bRecurs && !this.#partial) return false;
    if (aRecurs && bRecurs && !this.#isNewCrossing(a, b)) return true;
    this.#enclosing = { a, b, outer };
    const result = this.#objects(a, b);
    this.#enclosing = outer;
    // A crossing may have passed only on the assumption that this pair is equal.
    if (!result) this.#crossings = undefined;
    return result;
  }

  #isNewCrossing(a: object, b: object): boolean {
    const partners = (this.#crossings ??= new Map()).getOrInsert(a, new Set());
    return partners.size < partners.add(b).size;
  }

  #objects(a: object, b: object): boolean {
    if (isLiteral(a) && isLiteral(b)) return this.#properties(a, b);
    if (this.#strictness === 'strict' && !sameClass(a, b)) return false;
    const tag = declaredTag(a);
    if (tag !== declaredTag(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    if (Array.isArray(a)) return this.#elements(a, b as unknown[]) && this.#extras(a, b);
    if (tag === undefined) {
      const builtinTag = genericToString.call(a);
      if (builtinTag !== genericToString.call(b)) return false;
      if (builtinTag === '[object Object]' && isOrdinary(a) && isOrdinary(b)) return this.#properties(a, b);
    }
    return this.#internals(a, b) && (types.isTypedArray(a) ? this.#extras(a, b) : this.#properties(a, b));
  }

  /** Compares what objects of built-in kinds hold outside their enumerable properties. */
  #internals(a: object, b: object): boolean {
    if (types.isArrayBufferView(a)) return types.isArrayBufferView(b) && this.#bytes(a, b);
    if (types.isMap(a)) return types.isMap(b) && this.#members(a, b);
    if (types.isSet(a)) return types.isSet(b) && this.#members(a, b);
    if (types.isDate(a)) return types.isDate(b) && is(timeOf(a), timeOf(b));
    if (types.isRegExp(a)) return types.isRegExp(b) && this.#fields(a, b, ['source', 'flags', 'lastIndex']);
    if (types.isError(a)) return types.isError(b) && this.#errors(a, b);
    if (types.isAnyArrayBuffer(a)) return types.isAnyArrayBuffer(b) && this.#bytes(a, b);
    if (types.isBoxedPrimitive(a))
      return types.isBoxedPrimitive(b) && is(types.unbox(a)[1], types.unbox(b)[1]);
    if (isKeyObject(a)) return isKeyObject(b) && sameKey(a, b);
    if (isCryptoKey(a)) {
      return isCryptoKey(b) && this.#fields(a, b, ['extractable', 'algorithm', 'usages']) && sameKey(a, b);
    }
    return !isOpaque(a) && !KINDS.some((test) => test(b)) && hrefOfURL(a) === hrefOfURL(b);
  }

  #fields(a: object, b: object, keys: PropertyKey[]): boolean {
    return keys.every((key) => this.equal((a as Fields)[key], (b as Fields)[key]));
  }

  #errors(a: Error, b: Error & { errors?: unknown }): boolean {
    const compared = (['message', 'name', 'cause', 'errors'] as const).filter((key) => {
      const isUnspecified = b[key] === undefined || (key === 'message' && b[key] === '');
      return !isEnumerable(b, key) && !(this.#partial && isUnspecified);
    });
    const causesAgree = hasOwn(b, 'cause') ? hasOwn(a, 'cause') : this.#partial || !hasOwn(a, 'cause');
    return causesAgree && this.#fields(a, b, compared);
  }

  #bytes(a: Binary, b: Binary): boolean {
    const name = types.typedArrayName(a);
    if (name !== types.typedArrayName(b)) return false;
    if (this.#partial) return hasSubsequence(bytesOf(a), bytesOf(b), is);
    if (!this.#loose || !name?.startsWith('Float')) return sameBytes(a, b);
    return (
      a.byteLength === b.byteLength && (a as Float64Array).every((item, i) => item === (b as Float64Array)[i])
    );
  }

  #elements(a: unknown[], b: unknown[]): boolean {
    if (this.#partial) {
      const present = (array: unknown[]) =>
        array.includes(undefined) ? indicesOf(array).map((index) => array[Number(index)]) : array;
      return a.length >= b.length && hasSubsequence(present(a), present(b), (x, y) => this.equal(x, y));
    }
    if (a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) {
      const item = a[i];
      if (item === undefined || b[i] === undefined) {
        if (!hasOwn(a, i) || !hasOwn(b, i)) return this.#sparseElements(a, b, i);
      }
      if (!this.equal(item, b[i])) return false;
    }
    return true;
  }

  #sparseElements(a: unknown[], b: unknown[], start: number): boolean {
    const [ours, theirs] = [a, b].map((array) => indicesOf(array).filter((index) => Number(index) >= start));
    return (
      ours.length === theirs.length &&
      ours.every((index, i) => index === theirs[i]) &&
      this.#fields(a, b, ours)
    );
  }

  #members(a: Collection, b: Collection): boolean {
    if (this.#partial ? a.size < b.size : a.size !== b.size) return false;
    const isMap = types.isMap(a);
    const wanted: [unknown, unknown][] = [];
    // Keys often come in the same order, and then need no search.
    const ours = a.entries();
    for (const entry of b.entries()) {
      const key = entry[0];
      const twin = ours.next().value;
      const inStep = twin !== undefined && twin[0] === key;
      if ((inStep || a.has(key)) && (!isMap || this.equal(inStep ? twin[1] : a.get(key), entry[1]))) continue;
      if (!this.#loose && !isObject(key)) return false;
      wanted.push(entry);
    }
    if (wanted.length === 0) return true;
    const unmatched = new Set(wanted.map(([key]) => key));
    const pool = [...a.entries()].filter(([key]) => !b.has(key) || unmatched.has(key));
    return pairOff(pool, wanted, (x, y) => this.equal(x[0], y[0]) && (!isMap || this.equal(x[1], y[1])));
  }

  /** Whether `a` has the enumerable properties `theirs` of `b`. `ours` are its own of the same sort. */
  #entries(a: object, b: object, ours: PropertyKey[], theirs: PropertyKey[]): boolean {
    if (!this.#partial && ours.length !== theirs.length) return false;
    for (let i = 0; i < theirs.length; i++) {
      const key = theirs[i];
      if (ours[i] !== key && !isEnumerable(a, key)) return false;
      if (!this.equal((a as Fields)[key], (b as Fields)[key])) return false;
    }
    return true;
  }

  #names(a: object, b: object): boolean {
    const ours = enumerableNames(a);
    const theirs = enumerableNames(b);
    if (ours.length !== theirs.length || ours.some((key, i) => key !== theirs[i]))
      return this.#entries(a, b, ours, theirs);
    // The same names in the same order, so no value need be looked up.
    const values = Object.values(a);
    const wanted = Object.values(b);
    for (let i = 0; i < wanted.length; i++) if (!this.equal(values[i], wanted[i])) return false;
    return values.length === wanted.length;
  }

  #properties(a: object, b: object): boolean {
    if (!this.#names(a, b)) return false;
    if (this.#loose) return true;
    const ours = getOwnPropertySymbols(a);
    const theirs = getOwnPropertySymbols(b);
    if (ours.length + theirs.length === 0) return true;
    const shown = (owner: object, keys: symbol[]) => keys.filter((key) => isEnumerable(owner, key));
    return this.#entries(a, b, shown(a, ours), shown(b, theirs));
  }

  /** The properties of two lists, other than their elements. */
  #extras(a: object, b: object): boolean {
    const ours = ownNonIndexKeys(a, false) as PropertyKey[];
    const theirs = ownNonIndexKeys(b, false) as PropertyKey[];
    if (ours.length + theirs.length === 0) return true;
    const counted = (keys: PropertyKey[]) => keys.filter((key) => !this.#loose || typeof key === 'string');
    return this.#entries(a, b, counted(ours), counted(theirs));
  }
}

export function deeplyEqual(a: unknown, b: unknown, strictness: Strictness): boolean {
  return new Comparison(strictness).equal(a, b);
}
