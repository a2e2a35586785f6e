// HTTP/2 servers under h2load.
import { bun, deno, eddyOn, node, running, type Settings } from './contenders.ts';
import { bestPeerRatio, median, medianRatio, printTable } from './report.ts';
import { Server } from './server.ts';

const WARM_UP_SECONDS = 2;

const workloads = ['core', 'compatibility'].flatMap((api) => [
  { title: `HTTP/2 ${api} API, small`, api, bodyBytes: 13, streams: 32 },
  { title: `HTTP/2 ${api} API, 1 MiB`, api, bodyBytes: 2 ** 20, streams: 4 },
]);

async function measure(
  { title, api, bodyBytes, streams }: (typeof workloads)[number],
  settings: Settings,
): Promise<void> {
  using cleanup = new DisposableStack();
  const runs = [];
  for (const runtime of [eddyOn('io_uring'), eddyOn('epoll'), node, bun, deno]) {
    if (!settings.contenders.test(runtime.name)) continue;
    const variables = { API: api, BODY_BYTES: `${bodyBytes}` };
    const server = cleanup.use(await Server.start(running(runtime, 'servers/http2.cjs'), { variables }));
    await server.ready();
    try {
      server.loadHttp2(streams, bodyBytes, WARM_UP_SECONDS);
      runs.push({ server, samples: [] as ReturnType<Server['loadHttp2']>[] });
    } catch (error) {
      if (runtime !== bun && runtime !== deno) throw error;
      console.log(`${runtime.name} fails "${title}"`);
    }
  }
  for (let round = 0; round < settings.rounds; round++) {
    for (const { server, samples } of runs)
      samples.push(server.loadHttp2(streams, bodyBytes, settings.seconds));
  }

  const cpuOf = new Map(
    runs.map(({ server, samples }) => [server.name, samples.map(({ cpuMicros }) => cpuMicros)]),
  );
  const rows = runs.map(({ server, samples }) => {
    const [cpu, ...others] = (['cpuMicros', 'perSecond', 'residentMiB'] as const).map((figure) =>
      samples.map((sample) => sample[figure]),
    );
    return [
      server.name,
      median(cpu),
      medianRatio(cpuOf.get(node.name), cpu),
      bestPeerRatio(cpuOf, cpu),
      ...others.map(median),
    ];
  });
  printTable(title, ['Server', 'CPU µs/request', '× Node', '× best peer', 'Requests/s', 'RSS MiB'], rows);
}

export async function benchHttp2(settings: Settings): Promise<void> {
  for (const workload of workloads) if (settings.rows.test(workload.title)) await measure(workload, settings);
}
