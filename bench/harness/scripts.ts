// The benchmarks that run one script on each runtime: facilities, scenarios and start-up.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {
  benchDir,
  bun,
  type Contender,
  deno,
  eddy,
  env,
  node,
  running,
  type Settings,
  scratchFolder,
} from './contenders.ts';
import { median, medianRatio, printTable } from './report.ts';

/** A figure for each row, where less is better, or the reason why there is none. */
type Figures = Record<string, number | string>;

export function run({ command: [program, ...args] }: Contender) {
  return spawnSync(program, args, { env, encoding: 'utf8', maxBuffer: 2 ** 29, timeout: 300_000 });
}

/** The first of `candidates` is ours, which must run every row that it has. */
export function compare(
  title: string,
  unit: string,
  settings: Settings,
  take: (runtime: Contender) => Figures,
  candidates = [eddy, node, bun, deno],
  baseline = node,
): void {
  const [ours] = candidates;
  const runtimes = candidates.filter(({ name }) => settings.contenders.test(name));
  const byRow = new Map<string, Record<string, number[]>>();
  for (let round = 0; round < settings.rounds; round++) {
    for (const runtime of runtimes) {
      for (const [row, figure] of Object.entries(take(runtime))) {
        if (typeof figure === 'number') (byRow.getOrInsert(row, {})[runtime.name] ??= []).push(figure);
        else if (runtime === ours) throw new Error(`${title}, ${row}: ${figure}`);
      }
    }
  }
  if (byRow.size === 0) return;
  const rows = [...byRow].map(([row, taken]) => [
    row,
    ...runtimes.map(({ name }) => median(taken[name] ?? [])),
    medianRatio(taken[baseline.name], taken[ours.name]),
  ]);
  printTable(title, [unit, ...runtimes.map(({ name }) => name), `× ${baseline.name}`], rows);
}

const scriptsIn = (folder: string) =>
  fs.readdirSync(path.join(benchDir, folder)).map((file) => `${folder}/${file}`);

export function benchFacilities(settings: Settings): void {
  using scratch = scratchFolder();
  const results = path.join(scratch.path, 'results.json');
  // There are hundreds of rows, so each gets a tenth of a server's time.
  const rowMillis = `${settings.seconds * 100}`;
  for (const script of scriptsIn('facilities')) {
    const area = path.parse(script).name;
    const pattern = settings.rows.test(`${area}:`) ? '.' : settings.rows.source;
    compare(area, 'µs per operation', settings, (runtime) => {
      fs.writeFileSync(results, '{}');
      const { status, stderr } = run(
        running(
          runtime,
          'harness/time-facility.cjs',
          path.join(benchDir, script),
          pattern,
          results,
          rowMillis,
        ),
      );
      return { ...JSON.parse(fs.readFileSync(results, 'utf8')), ...(status !== 0 && { [area]: stderr }) };
    });
  }
}

/** A scenario prints its own figures, as JSON. */
export function benchScenarios(settings: Settings): void {
  for (const script of scriptsIn('scenarios').filter((name) => settings.rows.test(name))) {
    compare(path.parse(script).name, '', settings, (runtime) => {
      const { status, stdout, stderr } = run(running(runtime, script));
      return status === 0 ? JSON.parse(stdout) : { [script]: stderr };
    });
  }
}

export function benchStartup(settings: Settings): void {
  function millisToRun(contender: Contender): number | string {
    const start = performance.now();
    const { status, stderr } = run(contender);
    return status === 0 ? performance.now() - start : stderr;
  }
  compare('Start-up', 'ms', { ...settings, rounds: 5 * settings.rounds }, (runtime) =>
    Object.fromEntries(
      scriptsIn('startup').map((script) => [path.parse(script).name, millisToRun(running(runtime, script))]),
    ),
  );
}
