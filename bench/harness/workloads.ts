// The HTTP workloads.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { built, bun, type Contender, deno, eddyOn, node, running, scratchFolder } from './contenders.ts';
import { Server, type Setting } from './server.ts';

export const HELLO = 'Hello, World!';
export const HELLO_JSON = JSON.stringify({ message: HELLO });
export const GET = 'GET / HTTP/1.1\r\nHost: localhost\r\n\r\n';
const GET_AND_CLOSE = GET.replace(/\r\n$/, 'Connection: close\r\n\r\n');
const USER = JSON.stringify({ name: 'Ada', email: 'ada@example.com', tags: ['admin', 'staff'] });
const POST = [
  'POST /users/42 HTTP/1.1',
  'Host: localhost',
  'Connection: keep-alive',
  `Content-Length: ${USER.length}`,
  'sec-ch-ua-platform: "Linux"',
  'User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36',
  'Content-Type: application/json',
  'Accept: */*',
  'Origin: http://localhost',
  'Sec-Fetch-Site: same-origin',
  'Sec-Fetch-Mode: cors',
  'Sec-Fetch-Dest: empty',
  'Referer: http://localhost/users',
  'Accept-Encoding: gzip, deflate, br, zstd',
  'Accept-Language: en-GB,en;q=0.9',
  'Cookie: session=7f3a9c1e5b2d4f6081a3c5e7092b4d6f; theme=dark',
  '',
  USER,
].join('\r\n');

const runtimesOn = (server: string) =>
  [...['io_uring', 'epoll', 'poll', 'select'].map(eddyOn), node, bun, deno].map((runtime) =>
    running(runtime, `servers/${server}.cjs`),
  );

const cppHello: Contender = { name: 'eddy C++', command: [built('examples/hello')] };
const cppApi: Contender = { name: 'eddy C++', command: [built('examples/api')] };
/** They give hello's reply to any request. */
export const floors: Contender[] = [
  { name: 'floor io_uring', command: [built('bin/floor_uring')] },
  { name: 'floor epoll', command: [built('bin/floor_epoll')] },
];
const helloServers: Contender[] = [
  ...floors,
  cppHello,
  ...runtimesOn('hello'),
  running({ ...bun, name: 'Bun.serve' }, 'servers/bun-serve.mjs'),
  running({ ...deno, name: 'Deno.serve' }, 'servers/deno-serve.mjs'),
];

export interface Workload {
  title: string;
  servers: Contender[];
  request: string;
  body: string;
  pipelined?: number;
  connections?: number;
  prepare?(cleanup: DisposableStack): Setting | Promise<Setting>;
}

function withCertificate(): Setting {
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -';
  const pem = execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const [TLS_KEY, TLS_CERT] = pem.split(/(?=-----BEGIN)/);
  return { variables: { TLS_KEY, TLS_CERT } };
}

async function withUpstream(cleanup: DisposableStack): Promise<Setting> {
  const upstream = cleanup.use(await Server.start(cppHello, { besideLoad: true }));
  await upstream.check(GET, HELLO);
  return { variables: { UPSTREAM_PORT: `${upstream.port}` } };
}

function fileWorkload(title: string, size: number): Workload {
  const body = 'x'.repeat(size);
  function prepare(cleanup: DisposableStack): Setting {
    const ROOT = cleanup.use(scratchFolder()).path;
    fs.writeFileSync(path.join(ROOT, 'index.html'), body);
    return { variables: { ROOT } };
  }
  return { title, servers: runtimesOn('files'), request: GET, body, prepare };
}

/** They get more rounds, and are also compared at equal load. */
export const mainWorkloads: Workload[] = [
  { title: 'Hello', servers: helloServers, request: GET, body: HELLO },
  { title: 'Hello, 16 pipelined', servers: helloServers, request: GET, body: HELLO, pipelined: 16 },
  ...['Express', 'Fastify'].flatMap((framework) => {
    const servers = [...floors, cppApi, ...runtimesOn(framework.toLowerCase())];
    return [
      { title: `${framework}, JSON reply`, servers, request: GET, body: HELLO_JSON },
      { title: `${framework}, JSON POST`, servers, request: POST, body: '{"id":"42","name":"Ada"}' },
    ];
  }),
];

export const workloads: Workload[] = [
  ...mainWorkloads,
  { title: 'Koa, JSON reply', servers: runtimesOn('koa'), request: GET, body: HELLO_JSON },
  { title: 'Hono, JSON reply', servers: runtimesOn('hono'), request: GET, body: HELLO_JSON },
  { title: 'hapi, JSON reply', servers: runtimesOn('hapi'), request: GET, body: HELLO_JSON },
  fileWorkload('Static file, 4 KiB', 4096),
  fileWorkload('Static file, 1 MiB', 2 ** 20),
  { title: '5,000 connections', servers: runtimesOn('hello'), request: GET, body: HELLO, connections: 5000 },
  {
    title: 'New connections',
    servers: runtimesOn('hello'),
    request: GET_AND_CLOSE,
    body: HELLO,
  },
  { title: 'HTTPS', servers: runtimesOn('https'), request: GET, body: HELLO, prepare: withCertificate },
  {
    title: 'HTTPS, new connections',
    servers: runtimesOn('https'),
    request: GET_AND_CLOSE,
    body: HELLO,
    prepare: withCertificate,
  },
  { title: 'Reverse proxy', servers: runtimesOn('proxy'), request: GET, body: HELLO, prepare: withUpstream },
];

/** A file with the bytes that wrk sends, which lasts as long as `cleanup`. */
export function writeRequest({ request, pipelined = 1 }: Workload, cleanup: DisposableStack): string {
  const file = path.join(cleanup.use(scratchFolder()).path, 'request');
  fs.writeFileSync(file, request.repeat(pipelined));
  return file;
}
