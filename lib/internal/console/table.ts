// console.table's text.
import { peek } from '../util/inspect/contents.ts';
import { type InspectOptions, inspect } from '../util/inspect.ts';
import { displayWidth } from '../util/terminal-text.ts';
import { isMap, isMapIterator, isSet, isSetIterator, isTypedArray } from '../util/types.ts';

/** A heading and its cells, which may have holes. */
type Column = [heading: string, cells: string[]];
type Show = (value: unknown) => string;

function draw(columns: Column[]): string {
  const height = columns[0][1].length;
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((widest, cell) => Math.max(widest, displayWidth(cell)), displayWidth(heading)),
  );
  const rule = ([left, middle, right]: string) =>
    left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const row = (cells: string[]) =>
    `│ ${cells.map((cell, i) => cell + ' '.repeat(widths[i] - displayWidth(cell))).join(' │ ')} │`;
  const body = Array.from({ length: height }, (_, index) =>
    row(columns.map(([, cells]) => cells[index] ?? '')),
  );
  return [rule('┌┬┐'), row(columns.map(([heading]) => heading)), rule('├┼┤'), ...body, rule('└┴┘')].join(
    '\n',
  );
}

function collectionColumns(rows: unknown[][], paired: boolean, show: Show): Column[] {
  const headings = paired ? ['Key', 'Values'] : ['Values'];
  return [
    ['(iteration index)', rows.map((_, index) => show(index))],
    ...headings.map((heading, part): Column => [heading, rows.map((row) => show(row[part]))]),
  ];
}

const singly = (items: Iterable<unknown>) => Array.from(items, (item) => [item]);

function recordColumns(data: object, wanted: string[] | undefined, show: Show): Column[] {
  const labels = Object.keys(data);
  // An object rather than a Map, so that numeric headings come first.
  const fields: Record<string, string[]> = Object.create(null);
  const plain: string[] = [];
  for (const [index, label] of labels.entries()) {
    const item = Reflect.get(data, label);
    const isRecord = Object(item) === item;
    if (!isRecord && wanted === undefined) plain[index] = show(item);
    for (const key of wanted ?? (isRecord ? Object.keys(item) : [])) {
      fields[key] ??= [];
      if (isRecord && Object.hasOwn(item, key)) fields[key][index] = show(item[key]);
    }
  }
  const columns: Column[] = [['(index)', labels], ...Object.entries(fields)];
  return plain.length > 0 ? [...columns, ['Values', plain]] : columns;
}

export function tableOf(
  data: object,
  wanted: string[] | undefined,
  options: InspectOptions | undefined,
): string {
  const show: Show = (value) => {
    const isRecord =
      typeof value === 'object' && value !== null && !Array.isArray(value) && !isTypedArray(value);
    const depth = isRecord && Object.keys(value).length > 2 ? -1 : 0;
    return inspect(value, { depth, maxArrayLength: 3, breakLength: Infinity, ...options });
  };
  if (isMap(data)) return draw(collectionColumns([...data], true, show));
  if (isSet(data)) return draw(collectionColumns(singly(data), false, show));
  if (isSetIterator(data)) return draw(collectionColumns(singly(peek(data).rows.flat()), false, show));
  if (!isMapIterator(data)) return draw(recordColumns(data, wanted, show));
  const { rows, paired } = peek(data);
  return draw(collectionColumns(rows, paired, show));
}
