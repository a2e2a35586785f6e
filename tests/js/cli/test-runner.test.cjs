'use strict';
const assert = require('node:assert');
const fs = require('node:fs');
const { test, run } = require('../harness.cjs');

const HEAD = `const { test, it, describe, before, after, beforeEach, afterEach } = require('node:test');
const assert = require('node:assert');`;

function runIn(t, sources, ...args) {
  const files = Object.entries(sources).map(([name, text]) => [
    name,
    /\.c?js$/.test(name) ? HEAD + text : text,
  ]);
  const cwd = t.tempDir(Object.fromEntries(files));
  return { cwd, ...run(args, { cwd }) };
}
const results = ({ stdout }) => stdout.match(/^ *(?:not )?ok .*/gm) ?? [];
const tapOf = (t, source, ...flags) => runIn(t, { 'a.js': source }, '--test-reporter=tap', ...flags, 'a.js');

test('results come in the order of declaration, with their marks', (t) => {
  const ran = tapOf(
    t,
    `describe('suite', { concurrency: true }, () => {
       const { promise, resolve } = Promise.withResolvers();
       it('waits', () => promise);
       it('frees', (t, done) => { resolve(); done(); });
     });
     test('parent', (t) => { t.test('not awaited', () => new Promise((r) => setTimeout(r, 1).unref())); });
     test.skip('skipped', () => assert.fail());
     test('todo', { todo: 'later' }, () => assert.fail());
     test('expected', { expectFailure: /boom/ }, () => { throw new Error('boom'); });
     test('a # SKIP\\nok 9', () => {});`,
  );
  assert.deepStrictEqual(results(ran), [
    '    ok 1 - waits',
    '    ok 2 - frees',
    'ok 1 - suite',
    '    ok 1 - not awaited',
    'ok 2 - parent',
    'ok 3 - skipped # SKIP',
    'not ok 4 - todo # TODO later',
    'ok 5 - expected # EXPECTED FAILURE',
    'ok 6 - a \\# SKIP\\\\nok 9',
  ]);
  assert.strictEqual(ran.status, 0);
});

test("a test's options may hold its name and its function", (t) => {
  const source = `test({ name: 'own', fn: () => assert.fail() }); test('given', { name: 'preferred' }, () => {});`;
  assert.deepStrictEqual(results(tapOf(t, source)), ['not ok 1 - own', 'ok 2 - preferred']);
});

test('a failure reaches the runner with its Buffers, and even if part of it cannot be copied', (t) => {
  const sources = {
    'a.test.js': `const failing = (out) => () => { throw Object.assign(new Error(), { out }); };
      test('bytes', failing(Buffer.from('x')));
      test('shared', failing(new SharedArrayBuffer(1)));`,
    'own.mjs': `export default async function* (events) {
      for await (const { type, data } of events)
        if (type === 'test:fail') yield data.name + ' ' + Buffer.isBuffer(data.details.error.cause.out) + ';';
    }`,
  };
  const { stdout } = runIn(t, sources, '--test', '--test-reporter=./own.mjs');
  assert.strictEqual(stdout, 'bytes true;shared false;');
});

test('hooks run from the outside in, and back out even after a failure', (t) => {
  const { stdout } = tapOf(
    t,
    `const seen = [];
     const note = (word) => () => { seen.push(word); };
     before(note('before')); beforeEach(note('outer')); afterEach(note('/outer'));
     after(() => console.log('seen', seen.join(' ')));
     describe('s', () => {
       beforeEach(note('inner')); afterEach(note('/inner')); after(note('/suite'));
       it('t', (t) => { t.after(note('/test')); throw new Error(); });
     });`,
  );
  assert.match(stdout, /^seen before outer inner \/inner \/outer \/test \/suite$/m);
});

test('a signal is aborted at a timeout, but after an ordinary failure only once the hooks have run', (t) => {
  const { stdout } = tapOf(
    t,
    `afterEach((t) => console.log(t.name, t.signal.aborted));
     test('throws', () => assert.fail());
     test('slow', { timeout: 1 }, () => new Promise(() => {}));`,
  );
  assert.match(stdout, /^throws false$[\s\S]*^slow true$/m);
});

test('an uncaught error or rejection fails the test that started it, and no other', (t) => {
  const ran = tapOf(
    t,
    `describe('s', { concurrency: true }, () => {
       it('timer', () => new Promise(() => setTimeout(() => { throw new Error(); }, 1)));
       it('bystander', () => new Promise((resolve) => setTimeout(resolve, 5)));
       it('file', () => new Promise(() => require('fs').readFile(__filename, () => { throw new Error(); })));
       it('rejection', () => new Promise(() => { Promise.reject(new Error()); }));
     });`,
  );
  const verdicts = results(ran).map((line) => line.trim().split(' ')[0]);
  assert.deepStrictEqual(verdicts, ['not', 'ok', 'not', 'not', 'not']);
});

test('a plan counts assertions that follow the body by a few promise jobs', (t) => {
  const body = `test('t', (t) => { t.plan(1); Promise.resolve().then().then().then().then(() => t.assert.ok(1)); })`;
  assert.strictEqual(tapOf(t, body).status, 0);
});

test('every way of failing gives a failing status', (t) => {
  const ways = {
    timeout: `test('t', { timeout: 1 }, () => new Promise(() => {}))`,
    plan: `test('t', (t) => { t.plan(2); t.assert.ok(1); })`,
    late: `test('t', () => { setImmediate(() => { throw new Error(); }); })`,
    hook: `after(() => { throw new Error(); }); test('t')`,
    suite: `describe('s', () => { throw new Error(); })`,
    exit: `test('t', () => assert.fail()); test('u', () => process.exit(0))`,
    reset: `test('t', () => assert.fail()); after(() => { process.exitCode = 0; })`,
    signal: `test('t', { signal: AbortSignal.abort() }, () => {})`,
    unexpected: `test.expectFailure('t', () => {})`,
    killed: `test('t', () => process.kill(process.pid, 'SIGKILL'))`,
    syntax: 'test(',
  };
  const cwd = t.tempDir(
    Object.fromEntries(Object.entries(ways).map(([name, text]) => [`${name}.js`, HEAD + text])),
  );
  const script = `const failed = new Set();
    require('node:test').run({ globPatterns: ['*.js'], concurrency: 2 })
      .on('test:fail', ({ file }) => failed.add(require('path').basename(file, '.js')))
      .on('end', () => console.log([...failed].join())).resume();`;
  assert.strictEqual(run(['-e', script], { cwd }).stdout.trim(), Object.keys(ways).sort().join());
  for (const name of ['late', 'hook', 'exit', 'reset'])
    assert.strictEqual(run([`${name}.js`], { cwd }).status, 1, name);
  assert.strictEqual(run(['--test', 'syntax.js'], { cwd }).status, 1);
  assert.strictEqual(run(['--test', '--test-isolation=none', 'syntax.js'], { cwd }).status, 1);
  assert.strictEqual(run(['--test', 'missing.js'], { cwd }).status, 1);
});

test('--test finds the usual names, with or without isolation, and can take a share', (t) => {
  const named = (name) => `test('${name}');`;
  const tree = {
    'a.test.js': named('a'),
    'b.test.mts': `import test from 'node:test'; await test('b' as string);`,
    'test/deep/[c] é.cjs': named('c'),
    'helper.js': named('no'),
    'node_modules/p/x.test.js': named('no'),
  };
  const found = (...flags) => results(runIn(t, tree, '--test', '--test-reporter=tap', ...flags));
  assert.deepStrictEqual(found('--test-concurrency', '3'), ['ok 1 - a', 'ok 2 - b', 'ok 3 - c']);
  assert.deepStrictEqual(found('--test-isolation=none'), ['ok 1 - a', 'ok 2 - b', 'ok 3 - c']);
  assert.deepStrictEqual(found('--test-shard=2/2'), ['ok 1 - b']);
});

test('patterns and only choose among the tests', (t) => {
  const source = `describe('s', () => { it('one'); it.only('two'); }); test('three');`;
  const chosen = (...flags) =>
    results(tapOf(t, source, '--test', ...flags)).map((line) => line.split(' - ')[1]);
  assert.deepStrictEqual(chosen('--test-name-pattern=/S ONE/i'), ['one', 's']);
  assert.deepStrictEqual(chosen('--test-skip-pattern=^s$'), ['three']);
  assert.deepStrictEqual(chosen('--test-only'), ['two', 's']);
});

test('--test-force-exit ends a process that a test left busy', (t) => {
  const ran = tapOf(t, `test('t', () => { setInterval(() => {}, 1000); });`, '--test', '--test-force-exit');
  assert.deepStrictEqual([ran.status, results(ran)], [0, ['ok 1 - t']]);
});

test('several reporters write at once, and names stay text in XML', (t) => {
  const sources = {
    'a.test.js': `test('<a href="x">&', (t) => { t.diagnostic('-->'); assert.strictEqual(1n, 2n); });`,
    'own.mjs': `export default async function* (events) {
      for await (const { type, data } of events) if (type === 'test:fail') yield typeof data.details.error.cause.actual;
    }`,
  };
  const to = (name, where) => [`--test-reporter=${name}`, `--test-reporter-destination=${where}`];
  const ran = runIn(
    t,
    sources,
    '--test',
    ...to('junit', 'r.xml'),
    ...to('./own.mjs', 'stderr'),
    ...to('spec', 'stdout'),
  );
  const xml = fs.readFileSync(`${ran.cwd}/r.xml`, 'utf8');
  assert.match(xml, /<testcase name="&lt;a href=&quot;x&quot;(>|&gt;)&amp;"/);
  assert.doesNotMatch(xml, /<!-- -->/);
  assert.strictEqual(ran.stderr, 'bigint');
  assert.match(ran.stdout, /^ℹ fail 1$[\s\S]*^test at a\.test\.js:2:/m);
});

test('snapshots are written on request, and then hold any text', (t) => {
  const source = `test('t', (t) => t.assert.snapshot('\`\\\\\${\\r' + process.env.EXTRA, { serializers: [] }));`;
  const { cwd, status } = runIn(t, { 'a.js': source }, 'a.js');
  assert.strictEqual(status, 1);
  assert.strictEqual(run(['--test', '--test-update-snapshots', 'a.js'], { cwd }).status, 0);
  assert.strictEqual(run(['a.js'], { cwd }).status, 0);
  assert.strictEqual(run(['a.js'], { cwd, env: { ...process.env, EXTRA: 'x' } }).status, 1);
});
