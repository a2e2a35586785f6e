'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { once } = require('node:events');
const net = require('node:net');
const path = require('node:path');
const { test, run } = require('../harness.cjs');

function assertFails({ status, stdout, stderr }, expectedStatus, message) {
  assert.match(stderr, message);
  assert.deepEqual({ status, stdout }, { status: expectedStatus, stdout: '' });
}

function runWithoutIoUring(...args) {
  const wrapper = path.join(path.dirname(process.execPath), 'without-io-uring');
  return spawnSync(wrapper, [process.execPath, ...args], { encoding: 'utf8' });
}

test('-e runs code, -p prints its value, and both see the built-in modules', () => {
  assert.equal(run(['-e', 'console.log(process.argv.slice(1))', 'a', '--b']).stdout, "[ 'a', '--b' ]\n");
  assert.equal(run(['--print', '--eval=1+1']).stdout, '2\n');
  assert.equal(run(['-p', 'path.join("a", "b")']).stdout, 'a/b\n');
  assert.equal(run(['-p', 'crypto.randomBytes(2).length + crypto.randomUUID().length']).stdout, '38\n');
  assert.equal(run(['-p', '-e', '({ n: 1 + 1 })']).stdout, '{ n: 2 }\n');
  assert.equal(run(['-e', 'console.log(await Promise.resolve(3))']).stdout, '3\n');
});

test('a script gets the arguments after it, and Eddy those before it', (t) => {
  const cwd = t.tempDir({
    'my app/é.js': 'console.log(JSON.stringify([process.execArgv, process.argv.slice(1)]))',
  });
  const { stdout } = run(['--no-warnings', 'my app/é.js', '--help', '-e'], { cwd });
  assert.deepEqual(JSON.parse(stdout), [['--no-warnings'], [`${cwd}/my app/é.js`, '--help', '-e']]);
});

test('a program can come from standard input', () => {
  assert.equal(run([], { input: 'console.log(__filename)' }).stdout, '[stdin]\n');
});

test('NODE_OPTIONS and V8 flags take effect', (t) => {
  const dir = t.tempDir({ 'set up.js': 'globalThis.ready = true' });
  const env = { NODE_OPTIONS: `--require "${dir}/set up.js" --expose-gc` };
  assert.equal(run(['-p', '[ready, typeof gc].join()'], { env }).stdout, 'true,function\n');
});

test('--version and --help', () => {
  assert.equal(run(['--version']).stdout, `eddy ${process.versions.eddy}\n`);
  assert.match(run(['--help']).stdout, /^Usage: eddy.*--backend=NAME/s);
});

test('a missing file is named', (t) => {
  const cwd = t.tempDir();
  assertFails(run(['absent.js'], { cwd }), 1, new RegExp(`Cannot find module '${cwd}/absent.js'`));
});

test('a syntax error shows its file, line and column once', (t) => {
  const cwd = t.tempDir({ 'bad.js': '// fine\n\tlet a = = 1;\n', 'bad.mjs': '// fine\n\tlet a = = 1;\n' });
  for (const file of ['bad.js', 'bad.mjs']) {
    const result = run([file], { cwd });
    assertFails(result, 1, /^\S*bad\.m?js:2\n\tlet a = = 1;\n\t {8}\^\n\nSyntaxError: Unexpected token '='/);
  }
});

test('a script saved as UTF-16 is refused for that reason', (t) => {
  const cwd = t.tempDir({ 'wide.js': Buffer.from('\ufeffconsole.log(1)', 'utf16le') });
  assertFails(run(['wide.js'], { cwd }), 1, /wide\.js is UTF-16/);
});

test('an unknown flag, a flag without its value and an unknown backend are refused', () => {
  assertFails(run(['--frobnicate', '-p', '1']), 9, /^eddy: bad option: --frobnicate/);
  assertFails(run(['-e']), 9, /^eddy: -e requires an argument/);
  assertFails(run(['--backend=kqueue', '-p', '1']), 9, /unknown backend 'kqueue': choose auto, io_uring/);
  assertFails(run(['-p', '1'], { env: { EDDY_BACKEND: 'kqueue' } }), 9, /unknown backend 'kqueue'/);
});

test('--backend overrides EDDY_BACKEND', () => {
  const print = ['-p', 'process.features.backend'];
  assert.equal(run(print, { env: { EDDY_BACKEND: 'poll' } }).stdout, 'poll\n');
  assert.equal(run(['--backend=select', ...print], { env: { EDDY_BACKEND: 'poll' } }).stdout, 'select\n');
});

test('where io_uring is denied, the default falls back to epoll and asking for it fails', () => {
  assert.equal(runWithoutIoUring('-p', 'process.features.backend').stdout, 'epoll\n');
  assertFails(
    runWithoutIoUring('--backend=io_uring', '-p', '1'),
    1,
    /io_uring backend is not available.*not permitted/,
  );
});

test('a busy port is named', async (t) => {
  const holder = net.createServer().listen(0, '127.0.0.1');
  t.after(() => holder.close());
  await once(holder, 'listening');
  const { port } = holder.address();
  const result = run(['-e', `http.createServer().listen(${port}, '127.0.0.1')`]);
  assertFails(result, 1, new RegExp(`listen EADDRINUSE: address already in use 127.0.0.1:${port}`));
});

test('hot code reaches each of the JIT tiers', () => {
  const script = `function hot(n) { return n * 2 + 1; }
    for (let i = 0; i < 3e6; i++) hot(i);`;
  const flags = [
    '--trace-opt',
    '--trace-baseline',
    '--no-concurrent-recompilation',
    '--no-concurrent-sparkplug',
    '--no-baseline-batch-compilation',
  ];
  const { stdout } = run([...flags, '-e', script]);
  for (const tier of ['BASELINE', 'MAGLEV', 'TURBOFAN']) assert.match(stdout, new RegExp(`target ${tier}`));
});

test('a module that Eddy lacks says so', () => {
  assert.throws(() => require('node:wasi'), { code: 'ERR_NOT_IMPLEMENTED', message: /node:wasi/ });
  assert.throws(() => require('node:internal/lazy'), { code: 'ERR_UNKNOWN_BUILTIN_MODULE' });
});
