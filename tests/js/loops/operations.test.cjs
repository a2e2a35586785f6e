'use strict';
// The operator's features and TLS, with more than one loop.
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const tls = require('node:tls');
const { localhost } = require('../certificates.cjs');
const { test, run } = require('../harness.cjs');
const { listen } = require('../net/support.cjs');
const { APP, watch, start, get, send, until, accepts } = require('../operations/support.cjs');

async function bothListening(starting) {
  const app = await starting;
  assert.equal(Number(await app.out()), app.port);
  return app;
}

const startTwo = (t, ...flags) => bothListening(start(t, ['--loops=2', ...flags]));

/** Leaves requests waiting on both loops: one each, unless a loop is passed over for its busy start. */
async function holdBoth(app, request) {
  const replies = [request()];
  assert.equal(await app.out(), 'holding 1');
  for (replies.push(request()); (await app.out()) !== 'holding 1'; replies.push(request())) {
    assert.ok(replies.length < 100, 'one loop takes every connection');
    await sleep(20);
  }
  return replies;
}

test('--drain answers what is in flight on every loop, and exits 0', async (t) => {
  const app = await startTwo(t, '--drain=60');
  const replies = await holdBoth(app, () => get(app.port, '/hold'));
  app.child.kill('SIGTERM');
  await until(async () => !(await accepts(app.port)));
  app.child.kill('SIGHUP');
  for (const reply of replies) assert.equal((await reply).text, 'released');
  assert.deepEqual(await app.exited, [0, null]);
});

test("at --drain's deadline, one loop that cuts a connection makes the status 1", async (t) => {
  const app = await startTwo(t, '--drain=0.1');
  send(t, app.port, '/hold');
  await app.out();
  app.child.kill('SIGTERM');
  assert.match(await app.err(), /has passed, and cuts 1 connection on/);
  assert.deepEqual(await app.exited, [1, null]);
});

test('loops share an inherited socket, and restarts under load fail no request', async (t) => {
  const { server, port } = await listen(t);
  server._handle.pause();
  const command = ['-c', 'LISTEN_PID=$$ exec "$0" --loops=2 --drain=60 "$1"', process.execPath, APP];
  const env = { ...process.env, LISTEN_FDS: '1', PORT: `${port}` };
  const activate = () =>
    bothListening(
      watch(t, spawn('sh', command, { env, stdio: ['ignore', 'pipe', 'pipe', server._handle.fd] })),
    );

  let app = await activate();
  const held = await holdBoth(app, () => get(port, '/hold'));
  app.child.kill('SIGHUP');
  await Promise.all(held);

  let [answered, restarting] = [0, true];
  async function client() {
    for (; restarting && answered < 20_000; answered++)
      assert.equal((await get(port, '/hello')).text, 'hello');
  }
  const clients = Promise.all(Array.from({ length: 8 }, client));
  for (let restarts = 0; restarts < 3; restarts++) {
    const target = Math.min(answered + 50, 20_000);
    await Promise.race([clients, until(() => answered >= target)]);
    app.child.kill('SIGTERM');
    assert.deepEqual(await app.exited, [0, null]);
    app = await activate();
  }
  restarting = false;
  await clients;
});

test('one page has the metrics of every loop, and its address is printed once', async (t) => {
  const app = await startTwo(t, '--metrics=0', '--blocked-after=0');
  const port = Number(/:(\d+)\/metrics$/.exec(await app.err())[1]);
  const replies = await holdBoth(app, () => get(app.port, '/hold'));
  const shares = [1, replies.length - 1];
  const shows = async (series) => {
    const page = (await get(port, '/metrics')).text.split('\n');
    return [shares, shares.toReversed()].some((counts) =>
      counts.every((count, loop) => page.includes(`${series(loop)} ${count}`)),
    );
  };
  await until(() => shows((loop) => `eddy_connections{loop="${loop}"}`));
  app.child.kill('SIGHUP');
  await Promise.all(replies);
  await until(() => shows((loop) => `eddy_http_requests_total{loop="${loop}",status="2xx"}`));
  app.child.kill();
  assert.equal(await app.err(), undefined);
});

test('a metrics port that is taken is reported once', async (t) => {
  const { port } = await listen(t);
  const { status, stderr } = run(['--loops=3', `--metrics=${port}`, '-e', '0']);
  assert.deepEqual(
    [status, stderr],
    [1, `eddy: cannot serve metrics on 127.0.0.1:${port}: address already in use\n`],
  );
});

test('the watchdog names the loop that is blocked, while the other serves', async (t) => {
  const app = await startTwo(t, '--blocked-after=300');
  const release = `${t.tempDir()}/release`;
  const reply = get(app.port, `/spin/${encodeURIComponent(release)}`);
  let line;
  do line = await app.err();
  while (!line.includes('spinUntilExists'));
  assert.match(line, /^eddy: event loop [01] has been blocked for \d+ ms at /);
  assert.equal((await get(app.port, '/hello')).text, 'hello');
  fs.writeFileSync(release, '');
  assert.equal((await reply).status, 200);
});

test("a TLS session resumes on any loop, but not on the program's other server", async (t) => {
  const { authority, server } = localhost();
  const program = `const identity = { key: process.env.KEY, cert: process.env.CERT };
    for (const name of ['first', 'second'])
      tls.createServer(identity, (socket) => socket.on('error', () => {}).write(process.env.EDDY_LOOP))
        .listen(process.argv[1] + name, () => console.log(0));`;
  const dir = `${t.tempDir()}/`;
  const env = { ...process.env, KEY: server.key, CERT: server.cert };
  const app = await watch(t, spawn(process.execPath, ['--loops=2', '-e', program, dir], { env }));
  for (let others = 3; others > 0; others--) await app.out();

  async function visit(name, session) {
    const socket = tls.connect({ path: dir + name, servername: 'localhost', ca: authority.cert, session });
    t.after(() => socket.destroy());
    const issued = new Promise((resolve) => socket.once('session', resolve));
    const [loop] = await once(socket, 'data');
    return { loop: `${loop}`, resumed: socket.isSessionReused(), issued };
  }
  const first = await visit('first');
  const session = await first.issued;
  let next;
  do next = await visit('first', session);
  while (next.loop === first.loop);
  assert.equal(next.resumed, true);
  assert.equal((await visit('second', session)).resumed, false);
});
