// make bench ARGS="[GROUP...] [--rounds N] [--seconds N] [--rows PATTERN] [--contenders PATTERN] [--charts]"
// With --charts, it also draws its results into docs/charts.
import os from 'node:os';
import { parseArgs } from 'node:util';
import { writeCharts } from './harness/charts.ts';
import type { Settings } from './harness/contenders.ts';
import { benchEngine } from './harness/engine.ts';
import { benchEqualLoad, benchHttp } from './harness/http.ts';
import { benchHttp2 } from './harness/http2.ts';
import { benchOperations } from './harness/operations.ts';
import { benchPostgres } from './harness/pg.ts';
import { printedTables } from './harness/report.ts';
import { benchFacilities, benchScenarios, benchStartup } from './harness/scripts.ts';
import { benchServices } from './harness/services.ts';

const groups: Record<string, (settings: Settings) => unknown> = {
  http: benchHttp,
  'equal-load': benchEqualLoad,
  http2: benchHttp2,
  operations: benchOperations,
  facilities: benchFacilities,
  scenarios: benchScenarios,
  services: benchServices,
  startup: benchStartup,
  engine: benchEngine,
  pg: benchPostgres,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '2' },
    rows: { type: 'string', default: '.' },
    contenders: { type: 'string', default: '.' },
    charts: { type: 'boolean', default: false },
  },
});
const chosen = positionals.length > 0 ? positionals : Object.keys(groups);
const unknown = chosen.find((name) => !Object.hasOwn(groups, name));
if (unknown)
  throw new Error(`There is no group named ${unknown}: choose from ${Object.keys(groups).join(', ')}`);

const settings = {
  rounds: Number(values.rounds),
  seconds: Number(values.seconds),
  rows: new RegExp(values.rows, 'i'),
  contenders: new RegExp(values.contenders, 'i'),
};
console.log(
  `${os.availableParallelism()} cores of ${os.cpus()[0].model}, Linux ${os.release()}, ${settings.rounds} rounds`,
);
for (const name of chosen) {
  await groups[name](settings);
  if (values.charts) writeCharts(name, printedTables.splice(0));
}
