'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { eddyOnly, run, test } = require('../harness.cjs');

const FILES = {
  'main.cjs': `console.log(require('./a.cjs')()); import('./b.mjs').then((b) => b.default()).then(console.log)`,
  'a.cjs': `module.exports = () => 'one é 😀'`,
  'b.mjs': `export default async () => (await import('./c.mjs')).default + import.meta.url.slice(-6)`,
  'c.mjs': `export default 'two'`,
};
const OUTPUT = 'one é 😀\ntwo/b.mjs\n';

function start(dir, args = ['main.cjs'], env = {}) {
  const result = run(args, { cwd: dir, env: { ...process.env, NODE_COMPILE_CACHE: `${dir}/cache`, ...env } });
  assert.deepEqual([result.stderr, result.status], ['', 0]);
  return result.stdout;
}

/** Each entry's path, with the inode that a rewrite would change. */
function entries(dir) {
  const [folder] = fs.readdirSync(`${dir}/cache`).map((name) => `${dir}/cache/${name}`);
  return fs.readdirSync(folder).map((name) => [`${folder}/${name}`, fs.statSync(`${folder}/${name}`).ino]);
}

test('a second start uses the entries of the first, for both kinds of module', (t) => {
  const dir = t.tempDir(FILES);
  assert.equal(start(dir), OUTPUT);
  const first = entries(dir);
  assert.equal(first.length, 4);
  assert.equal(start(dir), OUTPUT);
  assert.deepEqual(entries(dir), first);
});

test('an edit that keeps the length and the time of a file replaces its entry', (t) => {
  const dir = t.tempDir(FILES);
  start(dir);
  for (const name of ['a.cjs', 'c.mjs']) {
    const { atime, mtime } = fs.statSync(`${dir}/${name}`);
    fs.writeFileSync(`${dir}/${name}`, FILES[name].replace(/one|two/, 'new'));
    fs.utimesSync(`${dir}/${name}`, atime, mtime);
  }
  for (const _ of [1, 2]) assert.equal(start(dir), 'new é 😀\nnew/b.mjs\n');
  assert.equal(entries(dir).length, 4);
});

test('damaged entries are made again', (t) => {
  const dir = t.tempDir(FILES);
  const damages = [
    () => '',
    (bytes) => bytes.subarray(0, bytes.length >> 1),
    (bytes) => Buffer.from(bytes.toString('latin1').replace('two', 'bad'), 'latin1'),
  ];
  start(dir);
  for (const damage of damages) {
    for (const [path] of entries(dir)) fs.writeFileSync(path, damage(fs.readFileSync(path)));
    assert.equal(start(dir), OUTPUT);
    assert.ok(entries(dir).every(([path]) => fs.statSync(path).size > 0));
  }
});

eddyOnly('a portable cache serves a project that has moved, under its new names', (t) => {
  const where = `console.log(new Error().stack.split('\\n')[1]); import('./c.mjs').then((c) => console.log(c.at))`;
  const dir = t.tempDir({ 'old/main.cjs': where, 'old/c.mjs': 'export const at = import.meta.dirname' });
  const portable = { NODE_COMPILE_CACHE_PORTABLE: '1' };
  start(dir, ['old/main.cjs'], portable);
  const first = entries(dir);
  fs.renameSync(`${dir}/old`, `${dir}/new`);
  assert.match(start(dir, ['new/main.cjs'], portable), /\/new\/main\.cjs:1:13\)\n.*\/new\n$/);
  assert.deepEqual(entries(dir), first);
});

test('a program can turn the cache on, and flush it before it is killed', (t) => {
  const program = `
    const module = require('node:module');
    const before = module.getCompileCacheDir();
    const [first, second] = [module.enableCompileCache('cache'), module.enableCompileCache()];
    require('./a.cjs');
    module.flushCompileCache();
    require('node:fs').writeSync(1, JSON.stringify([before, first, second, module.getCompileCacheDir()]));
    process.kill(process.pid, 'SIGKILL');`;
  const dir = t.tempDir(FILES);
  const [before, first, second, folder] = JSON.parse(run(['-e', program], { cwd: dir }).stdout);
  assert.deepEqual([before, first], [null, { status: 1, directory: `${dir}/cache` }]);
  assert.deepEqual(second, { status: 2, directory: folder });
  assert.equal(fs.readdirSync(folder).length, 1);
});

test("a worker's modules are kept when it is terminated", (t) => {
  const dir = t.tempDir({
    'main.cjs': `const worker = new (require('node:worker_threads').Worker)('./spin.cjs');
      worker.on('message', () => worker.terminate())`,
    'spin.cjs': `require('node:worker_threads').parentPort.postMessage(1); for (;;);`,
  });
  start(dir);
  assert.equal(entries(dir).length, 2);
});

const STATUS = ['-p', `require('node:module').enableCompileCache().status`];

test('a cache that is forbidden or has no place is a status, and the program runs', (t) => {
  const dir = t.tempDir(FILES);
  assert.equal(start(dir, STATUS, { NODE_DISABLE_COMPILE_CACHE: '1' }), '3\n');
  assert.equal(fs.existsSync(`${dir}/cache`), false);
  fs.writeFileSync(`${dir}/cache`, '');
  assert.equal(start(dir, STATUS), '0\n');
  assert.equal(start(dir), OUTPUT);
  assert.throws(() => require('node:module').enableCompileCache(1), { code: 'ERR_INVALID_ARG_TYPE' });
});

eddyOnly('a folder that others could write to is not used', (t) => {
  const dir = t.tempDir(FILES);
  const folder = start(dir, ['-p', `require('node:module').getCompileCacheDir()`]).trim();
  assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
  fs.chmodSync(folder, 0o770);
  assert.equal(start(dir, STATUS), '0\n');
  fs.rmSync(folder, { recursive: true });
  fs.symlinkSync(t.tempDir(), folder);
  assert.equal(start(dir, STATUS), '0\n');
});
