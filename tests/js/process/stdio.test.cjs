'use strict';
const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { eddyOnly, test, run } = require('../harness.cjs');

const textOf = async (stream) => (await stream.toArray()).join('');
const inShell = (command, script) =>
  spawnSync('sh', ['-c', command], {
    env: { ...process.env, BIN: process.execPath, SCRIPT: script },
    encoding: 'utf8',
  });

const LINES = 20_000;
const FLOOD = `for (let i = 0; i < ${LINES}; i++) console.log(String(i).padEnd(99));`;
const FLOODED = Array.from({ length: LINES }, (_, i) => `${String(i).padEnd(99)}\n`).join('');

/** Nothing reads the child's stdout until it has written to stderr, so its output has to wait. */
async function withLateReader(script) {
  const child = spawn(process.execPath, ['-e', script]);
  const closed = once(child, 'close');
  await once(child.stderr, 'readable');
  const [stdout, stderr] = await Promise.all([textOf(child.stdout), textOf(child.stderr)]);
  return { stdout, stderr, status: (await closed)[0] };
}

for (const [ending, status] of [
  ['process.exit(3)', 3],
  ['throw new Error()', 1],
]) {
  eddyOnly(`output waits for a late reader after ${ending}`, async () => {
    const result = await withLateReader(
      `${FLOOD} process.stdout.cork(); console.log('last'); console.error(); ${ending}`,
    );
    assert(result.stdout === `${FLOODED}last\n`);
    assert.equal(result.status, status);
  });
}

eddyOnly('a signal ends the wait for a reader that never comes', async () => {
  const child = spawn(process.execPath, [
    '-e',
    `process.on('SIGTERM', () => {}); ${FLOOD} console.error(); process.exit()`,
  ]);
  await once(child.stderr, 'data');
  const repeating = setInterval(() => child.kill(), 10);
  assert.deepEqual(await once(child, 'exit'), [null, 'SIGTERM']);
  clearInterval(repeating);
});

eddyOnly('output written before process.exit() arrives through a real pipe', () => {
  assert.equal(inShell('"$BIN" -e "$SCRIPT" | wc -l', `${FLOOD} process.exit()`).stdout.trim(), `${LINES}`);
});

test('a reader that has not started holds up neither the loop nor the order of events', async () => {
  const { stdout, stderr } = await withLateReader(`
    const out = process.stdout, seen = [];
    out.write('a', () => seen.push('first'));
    seen.push(out.write('b'.repeat(2e6), () => seen.push('second')), out.writableNeedDrain, out.writableLength > 0);
    out.on('drain', () => seen.push('drain ' + out.writableLength));
    setImmediate(() => console.error(seen.splice(0).join()));
    process.on('exit', () => console.error(seen.sort().join()));`);
  assert.equal(stderr, 'false,true,true,first\ndrain 0,second\n');
  assert.equal(stdout.length, 2e6 + 1);
});

test('piping to stdout stops the source while the reader is behind', async () => {
  const { stdout, stderr } = await withLateReader(`
    let made = 0;
    const source = new stream.Readable({ read() { this.push(made++ < 200 ? Buffer.alloc(65536, 'x') : null); } });
    source.once('pause', () => setImmediate(() => console.error(made < 50))).pipe(process.stdout);`);
  assert.deepEqual([stderr, stdout.length], ['true\n', 200 * 65536]);
});

eddyOnly('shared descriptors stay blocking', () => {
  const script = `process.stdin.resume(); console.log([0, 1].map((fd) =>
    parseInt(/flags:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/fdinfo/' + fd, 'utf8'))[1], 8) & fs.constants.O_NONBLOCK).join())`;
  assert.equal(run(['-e', script]).stdout, '0,0\n');
  assert.equal(inShell('echo | "$BIN" -e "$SCRIPT" | cat', script).stdout, '0,0\n');
});

test('a reader that has gone is an error for write, and none for console.log', async () => {
  for (const [statement, expected] of [
    [`process.stdout.on('error', (error) => console.error(error.code)).write('x')`, 'EPIPE\n'],
    [`console.log('x'); console.log('y')`, ''],
  ]) {
    const child = spawn(process.execPath, ['-e', `process.stdin.resume().on('end', () => { ${statement} })`]);
    const closed = once(child, 'close');
    const stderr = textOf(child.stderr);
    await once(child.stdout.destroy(), 'close');
    child.stdin.end();
    assert.deepEqual([await stderr, (await closed)[0]], [expected, 0]);
  }
});

test('stdout survives being destroyed, and honours encodings', () => {
  assert.equal(run(['-e', `process.stdout.destroy(); process.stdout.write('6f6b', 'hex')`]).stdout, 'ok');
});

test('stdin and stdout may be a socket, a pipe or a file', (t) => {
  const script = 'process.stdin.pipe(process.stdout)';
  const folder = t.tempDir();
  const input = 'é\n'.repeat(100_000);
  fs.writeFileSync(`${folder}/in`, input);
  assert(run(['-e', script], { input }).stdout === input);
  inShell(`cd '${folder}'; "$BIN" -e "$SCRIPT" <in | "$BIN" -e "$SCRIPT" >out`, script);
  assert(fs.readFileSync(`${folder}/out`, 'utf8') === input);
});

test('a paused stdin lets the process exit', async () => {
  const child = spawn(process.execPath, [
    '-e',
    'process.stdin.resume(); setImmediate(() => process.stdin.pause())',
  ]);
  assert.deepEqual(await once(child, 'close'), [0, null]);
});
