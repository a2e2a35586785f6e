// Arranges an object's entries, which are text by now, on one line, in a column or in a table.
import { displayWidth } from '../terminal-text.ts';
import { lengthWithoutColors } from './style.ts';

export interface Page {
  readonly breakLength: number;
  readonly compact: boolean | number;
  readonly colors: boolean;
  readonly maxArrayLength: number;
  readonly indent: number;
}

/** What surrounds the entries. `label` is what a function, error or date shows for itself. */
export interface Frame {
  label: string;
  open: string;
  close: string;
}

const GAP = ', '.length;

const SHORT_RUNS = Array.from({ length: 24 }, (_, count) => ' '.repeat(count));
const spaces = (count: number) => (count < SHORT_RUNS.length ? SHORT_RUNS[count] : ' '.repeat(count));

const SHORT_GAPS = SHORT_RUNS.map((run) => `, ${run}`);
const gap = (padding: number) => SHORT_GAPS[padding] ?? `, ${spaces(padding)}`;

export function newline(indent: number): string {
  return `\n${spaces(indent)}`;
}

/** `text` with every line but the first moved `indent` columns in. */
export function indented(text: string, indent: number): string {
  return indent === 0 ? text : text.replaceAll('\n', newline(indent));
}

function concatenate(entries: string[], separator: string): string {
  let text = entries.length === 0 ? '' : entries[0];
  for (let i = 1; i < entries.length; i++) text += separator + entries[i];
  return text;
}

function fitsOnLine(page: Page, entries: string[], label: string, reserved: number): boolean {
  let room = page.breakLength - reserved - entries.length;
  if (room < entries.length) return false;
  for (let i = 0; i < entries.length && !(room < 0); i++) {
    room -= page.colors ? lengthWithoutColors(entries[i]) : entries[i].length;
  }
  return !(room < 0) && (label === '' || !label.includes('\n'));
}

/** How many columns make cells of these widths look roughly square. One means that a table will not do. */
function columnCount(page: Page, widths: number[], entryCount: number): number {
  let cell = GAP;
  let area = 0;
  for (let i = 0; i < widths.length; i++) {
    if (widths[i] + GAP > cell) cell = widths[i] + GAP;
    area += widths[i] + GAP;
  }
  const room = page.breakLength - page.indent;
  const isEven = area / cell > 5 || cell <= 6 + GAP;
  if (!isEven || !(cell * 3 < room)) return 1;
  // A character is about two and a half times as tall as it is wide. Uneven cells count as narrower.
  const typical = Math.max(cell - 3 - Math.sqrt(cell - area / entryCount), 1);
  const square = Math.round(Math.sqrt(2.5 * typical * widths.length) / typical);
  return Math.min(square, Math.floor(room / cell), Number(page.compact) * 4, 15);
}

/** Packs a list's entries into rows, or gives them back as they are. Numbers line up on the right. */
function tabulate(page: Page, entries: string[], list: ArrayLike<unknown>): string[] {
  const cells = entries.length > page.maxArrayLength ? entries.slice(0, -1) : entries;
  const widths = cells.map((cell) => displayWidth(cell, page.colors));
  const columns = Math.ceil(columnCount(page, widths, entries.length)) | 0;
  if (!(columns > 1)) return entries;

  const columnWidths = new Array<number>(columns).fill(0);
  for (let column = 0; column < columns; column++) {
    for (let i = column; i < cells.length; i += columns)
      if (widths[i] > columnWidths[column]) columnWidths[column] = widths[i];
  }
  const numeric = entries.every((_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint');

  const rows: string[] = [];
  for (let first = 0; first < cells.length; first += columns) {
    let row = numeric ? spaces(columnWidths[0] - widths[first]) + cells[first] : cells[first];
    for (let column = 1; column < columns && first + column < cells.length; column++) {
      // Between two cells goes the padding of one of them.
      const padded = numeric ? column : column - 1;
      row += gap(columnWidths[padded] - widths[first + padded]) + cells[first + column];
    }
    rows.push(row);
  }
  return rows.concat(entries.slice(cells.length));
}

/** The `compact: true` style: the label goes inside the braces, which share lines with the entries. */
function arrangeDensely(page: Page, { label, open, close }: Frame, entries: string[]): string {
  const head = label === '' ? open : `${open} ${label}`;
  if (fitsOnLine(page, entries, label, 0)) return `${head} ${concatenate(entries, ', ')} ${close}`;
  const next = newline(page.indent + 2);
  return `${head}${head.length === 1 ? ' ' : next}${concatenate(entries, `,${next}`)} ${close}`;
}

/** `height` is how many levels lie below the last entry. `list` is the array whose entries these are. */
export function arrange(
  page: Page,
  frame: Frame,
  entries: string[],
  height: number,
  list?: ArrayLike<unknown>,
): string {
  const { compact, indent } = page;
  if (compact === true) return arrangeDensely(page, frame, entries);
  const { label, open, close } = frame;
  const head = label === '' ? open : `${label} ${open}`;
  let lines = entries;
  if (typeof compact === 'number' && compact >= 1) {
    if (list !== undefined && entries.length > 6) lines = tabulate(page, entries, list);
    const reserved = entries.length + indent + open.length + label.length + 10;
    if (lines.length === entries.length && height < compact && fitsOnLine(page, lines, label, reserved)) {
      const line = concatenate(lines, ', ');
      if (!line.includes('\n')) return `${head} ${line} ${close}`;
    }
  }
  const next = newline(indent + 2);
  return `${head}${next}${concatenate(lines, `,${next}`)}${newline(indent)}${close}`;
}
