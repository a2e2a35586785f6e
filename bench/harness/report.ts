export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median, over the rounds, of how many times larger `theirs` was than `ours` in the same round. */
export function medianRatio(theirs: number[] | undefined, ours: number[] | undefined): number {
  return theirs && ours ? median(ours.map((value, round) => theirs[round] / value)) : Number.NaN;
}

/** The lowest such ratio among the runtimes that Eddy competes with. */
export function bestPeerRatio(figures: Map<string, number[]>, ours: number[]): number {
  const peers = [...figures].filter(([name]) => /^(node|bun|deno)/i.test(name));
  return peers.length > 0 ? Math.min(...peers.map(([, theirs]) => medianRatio(theirs, ours))) : Number.NaN;
}

export interface Table {
  title: string;
  headings: string[];
  rows: (string | number)[][];
}

export const printedTables: Table[] = [];

/** Prints a Markdown table. NaN marks a contender that could not run the row. */
export function printTable(title: string, headings: string[], rows: Table['rows']): void {
  printedTables.push({ title, headings, rows });
  const text = (cell: string | number) =>
    typeof cell === 'string'
      ? cell
      : Number.isNaN(cell)
        ? 'n/a'
        : cell.toLocaleString('en', { maximumSignificantDigits: 3 });
  const cells = [headings, ...rows.map((row) => row.map(text))];
  const widths = headings.map((_, column) => Math.max(3, ...cells.map((row) => row[column].length)));
  cells.splice(
    1,
    0,
    widths.map((width, column) => '-'.repeat(width - 1) + (column > 0 ? ':' : '-')),
  );
  const pad = (cell: string, column: number) =>
    column > 0 ? cell.padStart(widths[column]) : cell.padEnd(widths[0]);
  console.log(`\n### ${title}\n\n${cells.map((row) => `| ${row.map(pad).join(' | ')} |`).join('\n')}`);
}
