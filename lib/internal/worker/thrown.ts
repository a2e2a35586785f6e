// Carries what was thrown to another thread or process. A structured clone would lose an error's name and
// properties, and make each Buffer a Uint8Array.
import { show } from '../errors/describe.ts';
import { deserialize, serialize } from '../v8/serialize.ts';

const CLASSES = {
  AggregateError,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
  Error,
};
type ClassName = keyof typeof CLASSES;

export type Thrown =
  | { primitive: unknown }
  | { serialized: Uint8Array }
  | { symbol: string }
  | { items: Thrown[] }
  | { className: ClassName; properties: [key: string, value: Thrown, enumerable: boolean][] };

const MAX_DEPTH = 16;

const isError = (value: unknown): value is Error => Error.isError(value) || value instanceof Error;

/** Its own keys, and those that it inherits from classes that the parent does not have. */
function keysOf(error: Error): Set<string> {
  const keys = new Set<string>();
  for (let owner = error; owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    if (Object.values(CLASSES).some(({ prototype }) => prototype === owner)) break;
    for (const key of Object.getOwnPropertyNames(owner)) keys.add(key);
  }
  return keys;
}

function describeError(error: Error, outer: unknown[]): Thrown {
  const properties: [string, Thrown, boolean][] = [];
  for (const key of keysOf(error)) {
    try {
      const value = Reflect.get(error, key);
      if (typeof value === 'function' || outer.includes(value)) continue;
      properties.push([
        key,
        describeThrown(value, outer),
        Object.prototype.propertyIsEnumerable.call(error, key),
      ]);
    } catch {
      // The rest is worth having without what a getter refuses to give.
    }
  }
  const names = Object.keys(CLASSES) as ClassName[];
  const className = names.find((name) => error instanceof CLASSES[name]) ?? 'Error';
  return { className, properties };
}

export function describeThrown(value: unknown, outer: unknown[] = []): Thrown {
  if (typeof value === 'symbol') return { symbol: value.description ?? '' };
  if (Object(value) !== value) return { primitive: value };
  if (outer.length < MAX_DEPTH && !outer.includes(value)) {
    if (isError(value)) return describeError(value, [...outer, value]);
    if (Array.isArray(value) && value.some(isError))
      return { items: value.map((item) => describeThrown(item, [...outer, value])) };
  }
  try {
    return { serialized: serialize(value) };
  } catch {
    return { primitive: show(value) };
  }
}

export function reviveThrown(thrown: Thrown): unknown {
  if ('primitive' in thrown) return thrown.primitive;
  if ('serialized' in thrown) return deserialize(thrown.serialized);
  if ('symbol' in thrown) return Symbol.for(thrown.symbol);
  if ('items' in thrown) return thrown.items.map(reviveThrown);
  const error = Object.setPrototypeOf(new Error(), CLASSES[thrown.className].prototype);
  delete error.stack;
  for (const [key, value, enumerable] of thrown.properties)
    Object.defineProperty(error, key, {
      value: reviveThrown(value),
      enumerable,
      writable: true,
      configurable: true,
    });
  return error;
}
