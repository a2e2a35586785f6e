'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test, run } = require('../harness.cjs');

function outcome(code, ...flags) {
  const { status, stdout } = run([...flags, '-e', code]);
  return [status, stdout.trim().replaceAll('\n', ', ')];
}

test('an uncaught error prints its source line, stack and properties', (t) => {
  const cwd = t.tempDir({
    'app.js': "setTimeout(function late() {\n  throw Object.assign(new Error('boom'), { n: 1 });\n});",
  });
  const { status, stderr } = run(['app.js'], { cwd });
  assert.equal(status, 1);
  assert.match(
    stderr,
    /^\S+app\.js:2\n {2}throw Object.*\n {2}\^\n\nError: boom\n {4}at \S*late.*app\.js:2:23\).*n: 1\n\}/s,
  );
});

test('writes and other changes that were issued before process.exit() are made', (t) => {
  const cwd = t.tempDir();
  const code = `const file = fs.openSync('log', 'a');
    for (let n = 0; n < 200; n++) {
      fs.write(file, 'x', () => {});
      fs.write(1, n + ',', () => {});
    }
    fs.mkdir('made', () => {});
    process.exit();`;
  assert.equal(run(['-e', code], { cwd }).stdout, `${[...Array(200).keys()]},`);
  assert.equal(fs.statSync(`${cwd}/log`).size, 200);
  assert.ok(fs.existsSync(`${cwd}/made`));
});

test("'exit' listeners see the code and can change it", () => {
  const listen = "process.on('exit', (code) => console.log(code));";
  assert.deepEqual(outcome(`${listen} process.exitCode = '4'`), [4, '4']);
  assert.deepEqual(outcome(`${listen} process.exit(3); console.log('late')`), [3, '3']);
  assert.deepEqual(outcome(`${listen} throw 1`), [1, '1']);
  assert.deepEqual(outcome("process.on('exit', () => { process.exitCode = 8; }); throw 1"), [8, '']);
});

test("'beforeExit' can give the loop more work", () => {
  const code =
    "let n = 0; process.on('beforeExit', () => { console.log(n); if (n++ < 2) setImmediate(() => {}); })";
  assert.deepEqual(outcome(code), [0, '0, 1, 2']);
});

test('a handled exception leaves the other timers, immediates and ticks to run', () => {
  const code = `process.on('uncaughtException', (error) => console.log('caught', error));
    function twice(schedule, name, next) {
      schedule(() => { throw name; });
      schedule(() => { console.log(name); next?.(); });
    }
    twice(process.nextTick, 'tick', () => twice(setTimeout, 'timer', () => twice(setImmediate, 'immediate')));`;
  assert.deepEqual(outcome(code), [0, 'caught tick, tick, caught timer, timer, caught immediate, immediate']);
});

test('a handler that throws ends the process with 7', () => {
  assert.deepEqual(outcome("process.on('uncaughtException', () => { throw 2; }); throw 1"), [7, '']);
});

test('an unhandled rejection is fatal, unless a microtask, a listener or a flag deals with it', () => {
  assert.deepEqual(outcome('Promise.reject(new Error()); setTimeout(console.log, 1, 1)'), [1, '']);
  assert.deepEqual(outcome('const p = Promise.reject(1); queueMicrotask(() => p.catch(console.log))'), [
    0,
    '1',
  ]);
  assert.deepEqual(
    outcome("process.on('unhandledRejection', (reason) => console.log(reason)); Promise.reject(5)"),
    [0, '5'],
  );
  assert.deepEqual(outcome('Promise.reject(1)', '--unhandled-rejections=warn'), [0, '']);
});

test('--abort-on-uncaught-exception spares errors that are captured, caught or in a worker', () => {
  const flag = '--abort-on-uncaught-exception';
  const captured =
    'process.setUncaughtExceptionCaptureCallback(console.log); setImmediate(() => { throw 1; })';
  assert.deepEqual(outcome(captured, flag), [0, '1']);
  assert.deepEqual(outcome("try { new vm.Script('(') } catch ({ name }) { console.log(name) }", flag), [
    0,
    'SyntaxError',
  ]);
  const inWorker = "new worker_threads.Worker('throw 2', { eval: true }).on('error', console.log)";
  assert.deepEqual(outcome(inWorker, flag), [0, '2']);
});

test('a rejection on a full stack is not lost', () => {
  const dive = 'function dive() { try { dive(); } catch { (async () => { throw 1; })(); } } dive()';
  assert.equal(outcome(dive)[0], 1);
});

test('a top-level await that never settles ends the process with 13', () => {
  assert.deepEqual(outcome('await new Promise(() => {})', '--input-type=module'), [13, '']);
});

test('compiling WebAssembly keeps the process running', () => {
  const code =
    'WebAssembly.compile(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)).then(() => console.log("done"))';
  assert.deepEqual(outcome(code), [0, 'done']);
});

test('each of very many rejections that are handled late is announced, in order', () => {
  const code = `const promises = Array.from({ length: 200_000 }, () => Promise.reject(1));
    let heard = 0;
    process.on('unhandledRejection', () => {}).on('rejectionHandled', (promise) => (heard += promise === promises[heard]));
    setImmediate(() => { for (const promise of promises) promise.catch(() => {}); });
    process.on('exit', () => console.log(heard));`;
  assert.deepEqual(outcome(code), [0, '200000']);
});

test('an exit code wraps to 32 bits', () => {
  assert.deepEqual(outcome('process.exitCode = 2 ** 32 + 3; console.log(process.exitCode)'), [3, '3']);
});
