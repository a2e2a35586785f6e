'use strict';
const assert = require('node:assert');
const { once } = require('node:events');
const fs = require('node:fs');
const repl = require('node:repl');
const { PassThrough } = require('node:stream');
const { test, run } = require('../harness.cjs');

function open(options) {
  const input = new PassThrough();
  const output = new PassThrough({ encoding: 'utf8' });
  const server = repl.start({ prompt: '', input, output, ...options });
  return { server, input, read: () => output.read() ?? '' };
}

async function answers(lines, options) {
  const { server, input, read } = open(options);
  input.end(`${lines.join('\n')}\n`);
  await once(server, 'exit');
  return read().replaceAll('| ', '').trimEnd().split('\n');
}

test('values, objects, unfinished input, _ and _error', async () => {
  const lines = [
    '1 + 1',
    '_ * 2',
    '{ a: 1 }',
    '[1,',
    '2]',
    '`a',
    'b`',
    'nope',
    '_error.name',
    'throw null',
    '(',
    '.break',
    '.5',
    '.nope',
  ];
  assert.deepStrictEqual(await answers(lines), [
    '2',
    '4',
    '{ a: 1 }',
    '[ 1, 2 ]',
    "'a\\nb'",
    'Uncaught ReferenceError: nope is not defined',
    "'ReferenceError'",
    'Uncaught null',
    '0.5',
    'Invalid REPL keyword',
  ]);
});

test('what awaiting input declares is seen by the next, which waits its turn', async () => {
  const lines = [
    'const { a, b: [c] } = await new Promise((r) => setTimeout(r, 1, { a: 1, b: [2] })); function f() { return a }',
    'class K {}; for (var i of [3]) await i',
    '[f(), c, i, K.name]',
    "(await import('node:path')).sep;;",
    'await Promise.reject(new RangeError("no"))',
  ];
  assert.deepStrictEqual(await answers(lines, { ignoreUndefined: true }), [
    "[ 1, 2, 3, 'K' ]",
    "'/'",
    'Uncaught RangeError: no',
  ]);
});

test('a custom eval can ask for more, and a custom writer shows its result', async () => {
  const evaluate = (code, _context, _name, done) =>
    code.includes(';') ? done(null, code) : done(new repl.Recoverable(new Error()));
  assert.deepStrictEqual(await answers(['a', 'b;'], { eval: evaluate, writer: JSON.stringify }), [
    '"a\\nb;\\n"',
  ]);
});

test('completion finds variables and properties, and runs nothing', () => {
  const { server, input } = open();
  input.write(
    'var calls = 0; const thing = { inner: { leaf: 1 }, get trap() { calls++; return thing }, f() { calls++ } }\n',
  );
  input.write(
    'var proxy = new Proxy({}, { ownKeys() { calls++; return [] }, getPrototypeOf() { calls++; return null } })\n',
  );
  function complete(line) {
    let found;
    server.complete(line, (_, [names]) => (found = names));
    return found;
  }
  assert.deepStrictEqual(complete('1 + thin'), ['thing']);
  assert.deepStrictEqual(complete("f(thing['inner'].le"), ["thing['inner'].leaf"]);
  assert.deepStrictEqual(complete('fs.promises.readF'), ['fs.promises.readFile']);
  assert.deepStrictEqual(complete("require('node:zl"), ['node:zlib']);
  for (const line of ['thing.trap.in', 'thing.f().to', 'proxy.'])
    assert.deepStrictEqual(complete(line), [], line);
  assert.strictEqual(server.context.calls, 0);
  server.close();
});

test('Ctrl+C stops a wait, and twice on an empty line exits', async () => {
  const { server, input, read } = open({ terminal: true });
  input.write('await new Promise(() => {})\r\x03');
  await new Promise(setImmediate);
  assert.match(read(), /interrupted by `SIGINT`/);
  const exited = once(server, 'exit');
  input.write('\x03\x03');
  await exited;
});

test('two sessions add to one history file, through a link, and keep what it had', async (t) => {
  const dir = t.tempDir({ real: Buffer.from('old\n\xff', 'latin1') });
  fs.symlinkSync(`${dir}/real`, `${dir}/link`);
  const sessions = [open({ terminal: true }), open({ terminal: true })];
  for (const { server } of sessions) await new Promise((done) => server.setupHistory(`${dir}/link`, done));
  assert.strictEqual(sessions[0].server.history[0], 'old');
  for (const [index, { server, input }] of sessions.entries()) {
    input.end(`${index}\r`);
    await once(server, 'exit');
  }
  assert.strictEqual(fs.readFileSync(`${dir}/real`, 'latin1'), '1\n0\nold\n\xff');
  assert.deepStrictEqual(fs.readdirSync(dir), ['link', 'real']);
});

test('-i goes on after a late error, and can load and save', (t) => {
  const cwd = t.tempDir({ 'in.js': '\ufeffvar loaded = [1]\r\n  .length\r\n' });
  const input = `.load in.js\nvoid setImmediate(() => { throw new Error('late') })\nawait new Promise(setImmediate)\ngiven + loaded\n.save out.js\n`;
  const { stdout, status } = run(['-i', '-e', 'var given = 41'], { cwd, input });
  assert.match(stdout, /Uncaught Error: late[\s\S]*> 42\n/);
  assert.match(fs.readFileSync(`${cwd}/out.js`, 'utf8'), /given \+ loaded$/);
  assert.strictEqual(status, 0);
});
