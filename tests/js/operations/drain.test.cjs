'use strict';
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const { test, run } = require('../harness.cjs');
const { listen } = require('../net/support.cjs');
const { runNginx } = require('../peers.cjs');
const { APP, watch, start, get, send, until, accepts } = require('./support.cjs');

async function beginDrain(app) {
  app.child.kill('SIGTERM');
  await until(async () => !(await accepts(app.port)));
}

function keepAlive(t) {
  const agent = new http.Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  return agent;
}

test('a request in flight is answered with Connection: close, and then the process exits 0', async (t) => {
  const app = await start(t, ['--drain=60']);
  const reply = get(app.port, '/hold', keepAlive(t));
  await app.out();
  await beginDrain(app);
  app.child.kill('SIGHUP');
  const { text, headers } = await reply;
  assert.deepEqual([text, headers.connection], ['released', 'close']);
  assert.deepEqual(await app.exited, [0, null]);
});

test('every pipelined request is answered before the connection closes', async (t) => {
  const app = await start(t, ['--drain=60']);
  const socket = send(t, app.port, '/hold');
  socket.write('GET /hold HTTP/1.1\r\nHost: test\r\n\r\n');
  assert.deepEqual([await app.out(), await app.out()], ['holding 1', 'holding 2']);
  await beginDrain(app);
  app.child.kill('SIGHUP');
  const replies = (await socket.toArray()).join('');
  assert.deepEqual(replies.match(/Connection: [\w-]+/g), ['Connection: keep-alive', 'Connection: close']);
});

test('idle and silent connections are closed after a grace', async (t) => {
  const app = await start(t, ['--drain=60']);
  const silent = net.connect(app.port, '127.0.0.1').resume();
  await once(silent, 'connect');
  await get(app.port, '/hello', keepAlive(t));
  app.child.kill('SIGTERM');
  assert.deepEqual(await app.exited, [0, null]);
});

test("a drain that cuts nothing keeps the program's exit code", () => {
  const program = `process.exitCode = 5; http.createServer().listen(0, '127.0.0.1', () => process.kill(process.pid))`;
  assert.equal(run(['--drain=60', '-e', program]).status, 5);
});

test('at the deadline it says what was cut, and exits 1', async (t) => {
  const app = await start(t, ['--drain=0.1']);
  send(t, app.port, '/hold');
  await app.out();
  app.child.kill('SIGTERM');
  assert.equal(
    await app.err(),
    `eddy: the drain deadline of 0.1 s has passed, and cuts 1 connection on 127.0.0.1:${app.port}`,
  );
  assert.deepEqual(await app.exited, [1, null]);
});

test("a cluster's primary drains its workers, and does not replace them", async (t) => {
  const app = await start(t, ['--drain=60'], { WORKERS: '1' });
  const reply = get(app.port, '/hold', keepAlive(t));
  await app.out();
  const worker = Number(fs.readFileSync(`/proc/${app.child.pid}/task/${app.child.pid}/children`, 'utf8'));
  await beginDrain(app);
  process.kill(worker, 'SIGHUP');
  assert.equal((await reply).text, 'released');
  assert.deepEqual(await app.exited, [0, null]);
});

test('a server takes the inherited socket that has its port, and a restart refuses nobody', async (t) => {
  const { server, port } = await listen(t);
  server._handle.pause();
  const activate = () =>
    watch(
      t,
      spawn('sh', ['-c', 'LISTEN_PID=$$ exec "$0" --drain=60 "$1"', process.execPath, APP], {
        env: { ...process.env, LISTEN_FDS: '1', PORT: `${port}` },
        stdio: ['ignore', 'pipe', 'pipe', server._handle.fd],
      }),
    );
  const first = await activate();
  assert.equal((await get(port, '/hello')).text, 'hello');
  first.child.kill('SIGTERM');
  assert.deepEqual(await first.exited, [0, null]);
  const early = get(port, '/hello');
  await activate();
  assert.equal((await early).text, 'hello');
});

test('two instances behind nginx restart in turn, and no request fails', async (t) => {
  const apps = [await start(t, ['--drain=60']), await start(t, ['--drain=60'])];
  const dir = t.tempDir();
  const documented = /```nginx\n(.*?)```/s.exec(
    fs.readFileSync(`${__dirname}/../../../docs/operations.md`, 'utf8'),
  )[1];
  const site = documented
    .replace(':3001', `:${apps[0].port}`)
    .replace(':3002', `:${apps[1].port}`)
    .replace('listen 80', `listen unix:${dir}/socket`);
  await runNginx(t, dir, site);

  const MAX_REQUESTS = 20_000;
  const outcomes = [];
  const agent = new http.Agent({ keepAlive: true, socketPath: `${dir}/socket` });
  t.after(() => agent.destroy());
  let restarting = true;
  async function client(method) {
    while (restarting && outcomes.length < MAX_REQUESTS) {
      const [response] = await once(http.request({ agent, method, path: '/slow' }).end(), 'response');
      outcomes.push(`${response.statusCode} ${await response.toArray()}`);
    }
  }
  const clients = ['GET', 'GET', 'GET', 'GET', 'POST', 'POST', 'POST', 'POST'].map(client);
  const moreRequests = (target = outcomes.length + 40) =>
    until(() => outcomes.length >= Math.min(target, MAX_REQUESTS));
  for (const app of apps) {
    await moreRequests();
    app.child.kill('SIGTERM');
    assert.deepEqual(await app.exited, [0, null]);
    await start(t, ['--drain=60'], { PORT: `${app.port}` });
  }
  await moreRequests();
  restarting = false;
  await Promise.all(clients);
  assert.deepEqual(new Set(outcomes), new Set(['200 hello']));
});
