// Compares servers on the HTTP workloads: saturated, and at one load that all of them can bear.
import { node, type Settings } from './contenders.ts';
import { bestPeerRatio, median, medianRatio, printTable } from './report.ts';
import { type Sample, Server } from './server.ts';
import { floors, HELLO, mainWorkloads, type Workload, workloads, writeRequest } from './workloads.ts';

const WARM_UP_SECONDS = 4;

/** Each connection waits this long after a reply, which makes about 6,000 round trips a second. */
const PAUSE_MILLIS = 10;

const medianOf = (taken: Sample[], figure: keyof Sample) => median(taken.map((sample) => sample[figure]));

function printSaturated(title: string, samples: Map<string, Sample[]>): void {
  const cpu = new Map([...samples].map(([name, taken]) => [name, taken.map(({ cpuMicros }) => cpuMicros)]));
  const floor = cpu.get('floor epoll');
  const rows = [...samples].map(([name, taken]) => {
    const own = cpu.get(name)!;
    return [
      name,
      median(own),
      medianRatio(cpu.get(node.name), own),
      bestPeerRatio(cpu, own),
      ...(['perSecond', 'p99Millis', 'residentMiB'] as const).map((figure) => medianOf(taken, figure)),
      ...(floor ? [100 * medianRatio(floor, own)] : []),
    ];
  });
  const headings = ['Server', 'CPU µs/request', '× Node', '× best peer', 'Requests/s', 'p99 ms', 'RSS MiB'];
  printTable(title, floor ? [...headings, '% of epoll floor'] : headings, rows);
}

async function saturate(workload: Workload, settings: Settings): Promise<void> {
  const { title, servers, request, body, connections, prepare } = workload;
  using cleanup = new DisposableStack();
  const requestFile = writeRequest(workload, cleanup);
  const setting = await prepare?.(cleanup);

  const runs: { server: Server; reply: string; taken: Sample[] }[] = [];
  for (const contender of servers.filter(({ name }) => settings.contenders.test(name))) {
    const server = cleanup.use(await Server.start(contender, setting));
    const reply = floors.includes(contender) ? HELLO : body;
    await server.check(request, reply);
    server.load(requestFile, WARM_UP_SECONDS, connections);
    runs.push({ server, reply, taken: [] });
  }
  // A machine's speed drifts over seconds, so many short rounds give a steadier ratio than a few long ones.
  const { rounds, seconds } = mainWorkloads.includes(workload)
    ? { rounds: 8 * settings.rounds, seconds: settings.seconds / 4 }
    : settings;
  for (let round = 0; round < rounds; round++) {
    for (const { server, taken } of runs) taken.push(server.load(requestFile, seconds, connections));
  }
  for (const { server, reply } of runs) await server.check(request, reply);
  printSaturated(title, new Map(runs.map(({ server, taken }) => [server.name, taken])));
}

export async function benchHttp(settings: Settings): Promise<void> {
  for (const workload of workloads)
    if (settings.rows.test(workload.title)) await saturate(workload, settings);
}

/** Every sample has a new server that never rests, since a runtime gives memory back when it does. */
export async function benchEqualLoad(settings: Settings): Promise<void> {
  const rows: (string | number)[][] = [];
  // Node cannot bear the load of a pipelined row.
  for (const workload of mainWorkloads.filter(
    ({ title, pipelined }) => !pipelined && settings.rows.test(title),
  )) {
    using cleanup = new DisposableStack();
    const requestFile = writeRequest(workload, cleanup);
    const contenders = workload.servers.filter(
      ({ name }) =>
        ['eddy io_uring', 'eddy epoll', node.name].includes(name) && settings.contenders.test(name),
    );
    const samples = new Map(contenders.map((contender) => [contender, [] as Sample[]]));
    for (let round = 0; round < settings.rounds; round++) {
      for (const [contender, taken] of samples) {
        using server = await Server.start(contender);
        await server.check(workload.request, workload.body);
        server.load(requestFile, WARM_UP_SECONDS, undefined, PAUSE_MILLIS);
        taken.push(server.load(requestFile, 2 * settings.seconds, undefined, PAUSE_MILLIS));
      }
    }
    for (const [{ name }, taken] of samples) {
      const figures = ['perSecond', 'cpuMicros', 'p99Millis', 'residentMiB'] as const;
      rows.push([`${workload.title}: ${name}`, ...figures.map((figure) => medianOf(taken, figure))]);
    }
  }
  printTable('Equal load', ['Server', 'Requests/s', 'CPU µs/request', 'p99 ms', 'RSS MiB'], rows);
}
