'use strict';
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const readline = require('node:readline');
const { json, text } = require('node:stream/consumers');
const { test, run } = require('../harness.cjs');

/** Starts server.cjs, and resolves once every loop listens. */
async function serve(t, loops, { flags = [], args = [] } = {}) {
  const child = spawn(process.execPath, [
    `--loops=${loops}`,
    ...flags,
    require.resolve('./server.cjs'),
    ...args,
  ]);
  t.after(() => child.kill('SIGKILL'));
  const closed = once(child, 'close');
  const stderr = text(child.stderr);
  const said = [];
  const lines = readline.createInterface(child.stdout).on('line', (line) => said.push(JSON.parse(line)));
  async function heard(event, count) {
    const matching = () => said.filter((line) => line.event === event);
    while (matching().length < count) await once(lines, 'line');
    return matching();
  }
  const [{ address }] = await heard('listening', loops);
  const target =
    typeof address === 'string' ? { socketPath: address } : { host: '127.0.0.1', port: address.port };

  /** Each request has a connection of its own, which stays open if `keepAlive`. */
  function open(path, keepAlive = false) {
    const agent = new http.Agent({ keepAlive });
    t.after(() => agent.destroy());
    const request = http.request({ ...target, path, agent, method: 'POST' });
    return { request, agent, reply: once(request, 'response').then(([response]) => json(response)) };
  }
  function get(path, keepAlive) {
    const { request, reply } = open(path, keepAlive);
    request.end();
    return reply;
  }
  return { child, closed, stderr, heard, open, get };
}

/** Keeps opening connections until every loop has answered one. */
async function answersFromAll({ get }, loops) {
  const byLoop = new Map();
  for (let tries = 0; tries < 500 && byLoop.size < loops; tries++) {
    const answer = await get('/', true);
    byLoop.set(answer.loop, answer);
  }
  return [...byLoop.values()].sort((a, b) => a.loop - b.loop);
}

test('loops share one process and one port, and each is a main thread', async (t) => {
  const server = await serve(t, 3);
  const ports = (await server.heard('listening', 3)).map(({ address }) => address.port);
  assert.equal(new Set(ports).size, 1);
  const expected = [0, 1, 2].map((loop) => ({
    loop,
    isMainThread: true,
    threadId: 0,
    pid: server.child.pid,
  }));
  assert.deepEqual(await answersFromAll(server, 3), expected);
});

test('loops share a Unix socket, though each removes its file first', async (t) => {
  const path = `${t.tempDir()}/socket`;
  const server = await serve(t, 3, { args: [path] });
  assert.equal((await answersFromAll(server, 3)).length, 3);
  server.child.kill('SIGTERM');
  assert.deepEqual(await server.closed, [0, null]);
  assert.equal(fs.existsSync(path), false);
});

test('new connections go to the loop that has fewer open', async (t) => {
  const server = await serve(t, 2);
  const held = [[], []];
  let [opened, closed] = [0, 0];
  async function hold() {
    assert.ok(++opened < 5000, 'ten in a row never went to the emptier loop');
    const { request, agent, reply } = server.open('/watch', true);
    request.end();
    held[(await reply).loop].push(agent);
  }
  for (const emptied of [0, 1]) {
    // A loop that has lately been busy is passed over, so a try may fail. By taking turns, every try would.
    do {
      while (held[1 - emptied].length < 30) await hold();
      closed += held[emptied].splice(0).map((agent) => agent.destroy()).length;
      await server.heard('closed', closed);
      for (let n = 0; n < 10; n++) await hold();
    } while (held[emptied].length < 10);
  }
});

test('new connections avoid a loop that is blocked', async (t) => {
  // The balancer takes a loop for blocked after 100 ms, so it does by the time that the watchdog says so.
  const server = await serve(t, 2, { flags: ['--blocked-after=200'] });
  const reported = new Promise((resolve) =>
    server.child.stderr.on('data', (report) => report.includes('blockUntilExists') && resolve()),
  );
  const release = `${t.tempDir()}/release`;
  const slow = server.get(`/block/${encodeURIComponent(release)}`);
  const [{ loop: blocked }] = await server.heard('blocked', 1);
  await reported;
  for (let n = 0; n < 20; n++) assert.equal((await server.get('/', true)).loop, 1 - blocked);
  fs.writeFileSync(release, '');
  assert.equal((await slow).loop, blocked);
});

test('a loop that throws is restarted, with a growing delay, and no other request fails', async (t) => {
  const server = await serve(t, 2);
  for (let deaths = 1; deaths <= 3; deaths++) {
    await assert.rejects(server.get('/throw'), { code: 'ECONNRESET' });
    await Promise.all(Array.from({ length: 10 }, () => server.get('/')));
    await server.heard('listening', 2 + deaths);
  }
  assert.equal((await answersFromAll(server, 2)).length, 2);
  server.child.kill('SIGTERM');
  const stderr = await server.stderr;
  assert.equal(stderr.match(/^Error: handler failed/gm).length, 3);
  assert.match(stderr, /loop \d died, and restarts in 100 ms.*loop \d died, and restarts in 200 ms/s);
});

test('while the only loop restarts, connections wait on the same port', async (t) => {
  const server = await serve(t, 1);
  await assert.rejects(server.get('/throw'), { code: 'ECONNRESET' });
  assert.equal((await server.get('/')).loop, 0);
});

test('after SIGTERM, an idle loop that exits does not cut short a busy one', async (t) => {
  const server = await serve(t, 2);
  const { request, reply } = server.open('/upload');
  request.write('part');
  const [{ loop: busy }] = await server.heard('uploading', 1);
  server.child.kill('SIGTERM');
  assert.equal((await server.heard('exit', 1))[0].loop, 1 - busy);
  request.end('rest');
  assert.equal((await reply).loop, busy);
  assert.deepEqual(await server.closed, [0, null]);
});

test('a signal without a handler ends the process', async (t) => {
  const server = await serve(t, 2);
  server.child.kill('SIGINT');
  assert.deepEqual(await server.closed, [null, 'SIGINT']);
});

test("process.exit ends the process, after every loop's exit listeners", async (t) => {
  const server = await serve(t, 3);
  await assert.rejects(server.get('/exit/4'));
  assert.deepEqual(await server.closed, [4, null]);
  assert.deepEqual(
    (await server.heard('exit', 3)).map(({ code }) => code),
    [4, 4, 4],
  );
});

test('a program that cannot start says so once, and is not restarted', async (t) => {
  const taken = net.createServer().listen(0, '127.0.0.1');
  t.after(() => taken.close());
  await once(taken, 'listening');
  const { status, stderr } = run([
    '--loops=3',
    '-e',
    `net.createServer().listen(${taken.address().port}, '127.0.0.1')`,
  ]);
  assert.equal(status, 1);
  assert.equal(stderr.match(/Error: listen EADDRINUSE/g).length, 1);
});

test('the process gives up when every loop keeps dying', () => {
  const { status, stderr } = run([
    '--loops=2',
    '-e',
    `net.createServer().listen(0, '127.0.0.1', () => fail())`,
  ]);
  assert.equal(status, 1);
  assert.match(stderr, /every loop keeps dying\n$/);
});

test('each listen(0) has its own port, and an exclusive one is not shared', (t) => {
  const program = `const servers = [false, false, true].map((exclusive) => net.createServer().listen({ port: 0, exclusive }));
    console.log(JSON.stringify(servers.map((server) => server.address().port)));
    const marks = process.argv[1];
    fs.appendFileSync(marks, 'x');
    setInterval(() => fs.statSync(marks).size === 2 && process.exit(), 5);`;
  const { stdout } = run(['--loops=2', '-e', program, `${t.tempDir()}/marks`]);
  const [first, second] = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.deepEqual(first.slice(0, 2), second.slice(0, 2));
  assert.equal(new Set([...first, ...second]).size, 4);
});

test('a script ends with its last loop, and passes the flag on to no child', () => {
  const program = `console.log(process.env.EDDY_LOOP, process.execArgv[0]); process.exitCode = 7 * process.env.EDDY_LOOP`;
  const { status, stdout } = run(['--loops', '2', '-e', program]);
  assert.deepEqual([status, stdout.trim().split('\n').sort()], [7, ['0 -e', '1 -e']]);
});

test('a bad count is refused', () => {
  for (const count of ['0', '-1', '1025', '2x', '']) {
    const { status, stderr } = run([`--loops=${count}`, '-e', '']);
    assert.deepEqual([status, stderr], [9, 'eddy: --loops must be auto or a number from 1 to 1024\n']);
  }
});
