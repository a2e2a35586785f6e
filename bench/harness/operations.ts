// What the watchdog and the metrics add to the CPU time of a request.
import fs from 'node:fs';
import path from 'node:path';
import { eddy, running, type Settings, scratchFolder } from './contenders.ts';
import { median, medianRatio, printTable } from './report.ts';
import { freePort, Server } from './server.ts';
import { GET, HELLO, HELLO_JSON } from './workloads.ts';

const BODIES = { hello: HELLO, express: HELLO_JSON };

/** The difference is smaller than the noise of one run, and than that between two processes. */
const RUNS_PER_ROUND = 4;

export async function benchOperations(settings: Settings): Promise<void> {
  using scratch = scratchFolder();
  const requestFile = path.join(scratch.path, 'request');
  fs.writeFileSync(requestFile, GET);

  const rows = [];
  for (const [name, body] of Object.entries(BODIES).filter(([name]) => settings.rows.test(name))) {
    const [without, withBoth]: number[][] = [[], []];
    for (let round = 0; round < settings.rounds; round++) {
      using cleanup = new DisposableStack();
      const start = async (flag: string, taken: number[]) => {
        const contender = running({ name, command: [...eddy.command, flag] }, `servers/${name}.cjs`);
        const server = cleanup.use(await Server.start(contender));
        await server.check(GET, body);
        server.load(requestFile, 2);
        return () => taken.push(server.load(requestFile, settings.seconds).cpuMicros);
      };
      const runs = [
        await start('--blocked-after=0', without),
        await start(`--metrics=${await freePort()}`, withBoth),
      ];
      for (let run = 0; run < RUNS_PER_ROUND; run++) for (const measure of runs.reverse()) measure();
    }
    rows.push([name, median(without), median(withBoth), 100 * (medianRatio(withBoth, without) - 1)]);
  }
  printTable('Watchdog and metrics', ['CPU µs/request', 'Neither', 'Both', '% more'], rows);
}
