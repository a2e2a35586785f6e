// The entries that built-in containers show ahead of their properties. `level` is that of the entries.
import { previewEntries, promiseResult, promiseState } from 'binding:util';
import { intrinsic } from '../types.ts';
import { arrange } from './layout.ts';
import { counted } from './literals.ts';
import type { Printer } from './printer.ts';

const { getOwnPropertyDescriptor, hasOwn } = Object;
const getterOf: (owner: object, key: number) => unknown = intrinsic(Object.prototype, '__lookupGetter__');
const valuesOfSet = intrinsic<Iterable<unknown>>(Set.prototype, 'values');
const entriesOfMap = intrinsic<Iterable<[unknown, unknown]>>(Map.prototype, 'entries');
const bufferOf = intrinsic<ArrayBufferLike>(Object.getPrototypeOf(Uint8Array.prototype), 'buffer');

export type Contents<T> = (printer: Printer, value: T, level: number) => string[];

export const setSize = intrinsic<number>(Set.prototype, 'size');
export const mapSize = intrinsic<number>(Map.prototype, 'size');
export const typedArrayLength = intrinsic<number>(Object.getPrototypeOf(Uint8Array.prototype), 'length');

function withRemainder(entries: string[], left: number): string[] {
  if (left > 0) entries.push(`... ${counted(left, 'more item')}`);
  return entries;
}

/** Shows as many of `count` items as the options allow, and says how many are left. */
function limited<T>(
  printer: Printer,
  items: Iterable<T>,
  count: number,
  show: (item: T) => string,
): string[] {
  const entries: string[] = [];
  for (const item of items) {
    if (!(entries.length < printer.maxArrayLength)) break;
    entries.push(show(item));
  }
  return withRemainder(entries, count - entries.length);
}

/** An element's descriptor costs more than showing a number, so only a possible accessor's is fetched. */
function element(printer: Printer, array: unknown[], index: number, level: number): string {
  const value = getterOf(array, index) === undefined ? array[index] : undefined;
  if (value !== undefined) return printer.nested(value, level);
  return printer.slot(array, getOwnPropertyDescriptor(array, index)!, level, 2);
}

export const arrayContents: Contents<unknown[]> = (printer, array, level) => {
  const { length } = array;
  const entries: string[] = [];
  // Listed at the first hole, since a sparse array may be far too long to step through.
  let present: number[] | undefined;
  let cursor = 0;
  let index = 0;
  while (index < length && entries.length < printer.maxArrayLength) {
    if (hasOwn(array, index)) {
      entries.push(element(printer, array, index, level));
      index++;
      continue;
    }
    present ??= Object.getOwnPropertyNames(array)
      .filter((key) => /^(?:0|[1-9]\d*)$/.test(key))
      .map(Number);
    while (present[cursor] <= index) cursor++;
    const next = Math.min(present[cursor] ?? length, length);
    entries.push(printer.paint(`<${counted(next - index, 'empty item')}>`, 'undefined'));
    index = next;
  }
  return withRemainder(entries, length - index);
};

export const typedArrayContents: Contents<NodeJS.TypedArray> = (printer, array, level) => {
  const length = typedArrayLength(array);
  const entries: string[] = [];
  for (let i = 0; i < length && i < printer.maxArrayLength; i++) entries.push(printer.primitive(array[i]));
  withRemainder(entries, length - entries.length);
  if (!printer.showHidden) return entries;
  for (const key of ['BYTES_PER_ELEMENT', 'length', 'byteLength', 'byteOffset'] as const) {
    entries.push(measure(printer, array, key, level));
  }
  printer.bufferOnShow = bufferOf(array);
  entries.push(measure(printer, array, 'buffer', level));
  printer.bufferOnShow = undefined;
  return entries;
};

function measure(printer: Printer, owner: object, key: string, level: number, otherwise?: number): string {
  let value: unknown = otherwise;
  try {
    value = Reflect.get(owner, key);
  } catch {
    // A view of a detached buffer has no position.
  }
  return `${printer.paint(`[${key}]`, 'string')}: ${printer.nested(value, level)}`;
}

export const bufferContents: Contents<ArrayBufferLike> = (printer, buffer, level) => {
  const size = measure(printer, buffer, 'byteLength', level);
  if (buffer === printer.bufferOnShow) return [size];
  let bytes: Uint8Array;
  try {
    bytes = new Uint8Array(buffer);
  } catch {
    return [printer.paint('(detached)', 'special'), size];
  }
  const shown = bytes.subarray(0, Math.max(printer.maxArrayLength, 0));
  const hex = Array.from(shown, (byte) => byte.toString(16).padStart(2, '0')).join(' ');
  const rest = bytes.length > shown.length ? ` ... ${counted(bytes.length - shown.length, 'more byte')}` : '';
  return [`${printer.paint('[Uint8Contents]', 'special')}: <${hex}${rest}>`, size];
};

export const dataViewContents: Contents<DataView> = (printer, view, level) => [
  measure(printer, view, 'byteLength', level, 0),
  measure(printer, view, 'byteOffset', level),
  measure(printer, view, 'buffer', level),
];

function mapping(printer: Printer, [key, value]: unknown[], level: number): string {
  return `${printer.nested(key, level)} => ${printer.nested(value, level)}`;
}

export const setContents: Contents<Set<unknown>> = (printer, set, level) =>
  limited(printer, valuesOfSet(set), setSize(set), (item) => printer.nested(item, level));

export const mapContents: Contents<Map<unknown, unknown>> = (printer, map, level) =>
  limited(printer, entriesOfMap(map), mapSize(map), (pair) => mapping(printer, pair, level));

/** What an iterator has left or a weak collection holds: one item, or a key and a value, in each row. */
export function peek(collection: object): { rows: unknown[][]; paired: boolean } {
  const [flat, paired] = previewEntries(collection) as [unknown[], boolean];
  const width = paired ? 2 : 1;
  return {
    paired,
    rows: Array.from({ length: flat.length / width }, (_, i) => flat.slice(i * width, (i + 1) * width)),
  };
}

export const iteratorContents: Contents<object> = (printer, iterator, level) => {
  const { rows, paired } = peek(iterator);
  return limited(printer, rows, rows.length, (row) => {
    const parts = row.map((item) => printer.nested(item, level));
    if (!paired) return parts[0];
    printer.indent += 2;
    const pair = arrange(printer, { label: '', open: '[', close: ']' }, parts, printer.lastLevel - level);
    printer.indent -= 2;
    return pair;
  });
};

export const weakContents: Contents<object> = (printer, collection, level) => {
  if (!printer.showHidden) return [printer.paint('<items unknown>', 'special')];
  const { rows, paired } = peek(collection);
  const shown = rows.slice(0, Math.max(printer.maxArrayLength, 0));
  const entries = shown.map((row) => (paired ? mapping(printer, row, level) : printer.nested(row[0], level)));
  // V8 gives them in no particular order.
  return withRemainder(entries.sort(), rows.length - shown.length);
};

export const promiseContents: Contents<Promise<unknown>> = (printer, promise, level) => {
  const state = promiseState(promise);
  if (state === 'pending') return [printer.paint('<pending>', 'special')];
  const outcome = printer.nested(promiseResult(promise), level);
  return [state === 'rejected' ? `${printer.paint('<rejected>', 'special')} ${outcome}` : outcome];
};
