// How values and expectations read inside error messages.
import { lazy } from '../lazy.ts';

const inspection = lazy(() => import('../util/inspect.ts'));

const PRIMITIVE_NAMES = new Set(['string', 'function', 'number', 'object', 'boolean', 'bigint', 'symbol']);

/** util.inspect, for modules that it depends on in turn. */
export function show(value: unknown, options?: object): string {
  return inspection().inspect(value, options);
}

/** "a", "a or b", "a, b, or c". */
export function listOf(items: readonly string[], conjunction: 'and' | 'or'): string {
  if (items.length < 3) return items.join(` ${conjunction} `);
  return `${items.slice(0, -1).join(', ')}, ${conjunction} ${items.at(-1)}`;
}

/** What follows "Received" when a value has the wrong type. */
export function describeType(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') {
    const maker = value.constructor;
    return maker && 'name' in maker ? `an instance of ${maker.name}` : show(value, { depth: -1 });
  }
  if (typeof value !== 'string') return `type ${typeof value} (${show(value)})`;
  const excerpt = value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type string (${excerpt.includes("'") ? JSON.stringify(excerpt) : `'${excerpt}'`})`;
}

/** What follows "must be", from type names, class names and free text. */
export function describeExpected(expected: readonly string[]): string {
  const isClass = (name: string) =>
    /^[A-Z][a-zA-Z0-9]*$/.test(name) && name !== 'Function' && name !== 'Object';
  const isPrimitive = (name: string) => !isClass(name) && PRIMITIVE_NAMES.has(name.toLowerCase());
  const classes = expected.filter(isClass);
  let types = expected.filter(isPrimitive).map((name) => name.toLowerCase());
  const others = expected.filter((name) => !isClass(name) && !isPrimitive(name));
  if (classes.length > 0 && types.includes('object')) {
    types = types.filter((name) => name !== 'object');
    classes.push('Object');
  }

  const phrases: string[] = [];
  if (types.length > 0) phrases.push(`${types.length > 1 ? 'one of' : 'of'} type ${listOf(types, 'or')}`);
  if (classes.length > 0) phrases.push(`an instance of ${listOf(classes, 'or')}`);
  if (others.length > 1) phrases.push(`one of ${listOf(others, 'or')}`);
  if (others.length === 1) phrases.push(/[A-Z]/.test(others[0]) ? `an ${others[0]}` : others[0]);
  return phrases.join(' or ');
}

/** A number as ERR_OUT_OF_RANGE shows it: large integers get separators. */
export function describeNumber(value: unknown): string {
  const isInteger = typeof value === 'bigint' || Number.isInteger(value);
  if (!isInteger || Math.abs(Number(value)) <= 2 ** 32) return show(value);
  const text = String(value);
  const sign = text.startsWith('-') ? 1 : 0;
  const lead = sign + ((text.length - sign) % 3 || 3);
  return (
    text.slice(0, lead) + text.slice(lead).replace(/.{3}/g, '_$&') + (typeof value === 'bigint' ? 'n' : '')
  );
}
