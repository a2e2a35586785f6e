'use strict';
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const { Session } = require('node:inspector/promises');
const v8 = require('node:v8');
const { test, run } = require('../harness.cjs');
const { watch, start, get, send } = require('./support.cjs');

function burn() {
  const began = process.cpuUsage();
  while (process.cpuUsage(began).user < 100_000);
}
const namesIn = (profile) => profile.nodes.map(({ callFrame }) => callFrame.functionName);

test('--why-alive lists what is referenced, and the line that made each', async (t) => {
  const script = `const server = require('node:net').createServer();
    setInterval(() => {}, 60000);
    setTimeout(() => {}, 70000).unref();
    server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;
  const dir = t.tempDir({ 'app.js': script });
  const app = await watch(t, spawn(process.execPath, ['--why-alive', `${dir}/app.js`]));
  app.child.kill('SIGUSR2');
  assert.equal(await app.err(), `eddy: process ${app.child.pid} is kept running by 2 things`);
  assert.equal(await app.err(), `  TCPServer listening on 127.0.0.1:${app.port}`);
  assert.match(await app.err(), /app\.js:1:\d+\)$/);
  assert.equal(await app.err(), '  Interval of 60000 ms');
  assert.match(await app.err(), /app\.js:2:5\)$/);
});

test('--max-write-queue ends a connection that is flooded, but not one with a single large write', async (t) => {
  const app = await start(t, ['--max-write-queue=1000000']);
  assert.equal((await get(app.port, '/large/30000000')).text.length, 30_000_000);
  send(t, app.port, '/flood/64');
  assert.deepEqual([await app.out(), await app.out()], ['flooded', 'ERR_WRITE_QUEUE_FULL']);
  assert.equal((await get(app.port, '/hello')).text, 'hello');
});

test("the inspector's Profiler names the function that ran", async () => {
  const session = new Session();
  await assert.rejects(session.post('Profiler.enable'), { code: 'ERR_INSPECTOR_NOT_CONNECTED' });
  session.connect();
  await assert.rejects(session.post('Profiler.start'), /Profiler is not enabled/);
  await assert.rejects(session.post('Debugger.enable'), {
    code: 'ERR_NOT_IMPLEMENTED',
    message: /Debugger\.enable/,
  });
  await session.post('Profiler.enable');
  await session.post('Profiler.start');
  burn();
  const { profile } = await session.post('Profiler.stop');
  session.disconnect();
  const { callFrame } = profile.nodes[namesIn(profile).indexOf('burn')];
  assert.deepEqual(
    [callFrame.url, typeof callFrame.scriptId],
    [`${require('node:url').pathToFileURL(__filename)}`, 'string'],
  );
  assert.equal(profile.samples.length, profile.timeDeltas.length);
});

test("the inspector's console prints nothing, since no debugger listens", () => {
  const { status, stdout, stderr } = run(['-e', `inspector.console.log(1); inspector.console.error(2)`]);
  assert.deepEqual([status, stdout, stderr], [0, '', '']);
});

test('--cpu-prof writes a profile, however the program ends', (t) => {
  for (const ending of ['', 'process.exit(3)', 'throw new Error()']) {
    const cwd = t.tempDir();
    run(['--cpu-prof', '--cpu-prof-dir=new folder', '-e', `${burn}; burn(); ${ending}`], { cwd });
    const [name] = fs.readdirSync(`${cwd}/new folder`);
    assert.match(name, /^CPU\.\d{8}\.\d{6}\.\d+\.0\.001\.cpuprofile$/);
    assert(namesIn(JSON.parse(fs.readFileSync(`${cwd}/new folder/${name}`))).includes('burn'));
  }
});

test('a heap snapshot and queryObjects find a live object', async (t) => {
  class Marker {}
  const kept = [new Marker(), new Marker()];
  const path = `${t.tempDir()}/heap.json`;
  assert.equal(v8.writeHeapSnapshot(path), path);
  for (const json of [fs.readFileSync(path), Buffer.concat(await v8.getHeapSnapshot().toArray())])
    assert(JSON.parse(json).strings.includes('Marker'));
  assert.equal(v8.queryObjects(Marker), kept.length);
  assert.throws(() => v8.writeHeapSnapshot('/dev/full'), { code: 'ENOSPC' });
});
