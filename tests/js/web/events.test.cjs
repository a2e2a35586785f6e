'use strict';
const assert = require('node:assert/strict');
const { addAbortListener, getEventListeners, setMaxListeners } = require('node:events');
const { inspect } = require('node:util');
const { test, run } = require('../harness.cjs');

// As the DOM standard has it. Node runs a listener that is added by any but the last one.
test('a dispatch skips listeners added or removed while it runs', () => {
  const target = new EventTarget();
  const log = [];
  const removed = () => log.push('removed');
  target.addEventListener(
    'x',
    () => {
      target.removeEventListener('x', removed);
      target.addEventListener('x', () => log.push('added'));
    },
    { once: true },
  );
  target.addEventListener('x', removed);
  target.addEventListener('x', { handleEvent: (event) => log.push(event.detail) });
  for (const detail of [1, 2]) target.dispatchEvent(new CustomEvent('x', { detail }));
  assert.deepEqual(log, [1, 2, 'added']);
});

test('a dispatch skips a listener that is removed after hundreds were added', () => {
  const target = new EventTarget();
  setMaxListeners(0, target);
  const log = [];
  const removed = () => log.push('removed');
  target.addEventListener('x', () => {
    for (let n = 0; n < 500; n++) target.addEventListener('x', () => log.push('added'));
    target.removeEventListener('x', removed);
  });
  target.addEventListener('x', removed);
  target.addEventListener('x', () => log.push('kept'));
  target.dispatchEvent(new Event('x'));
  assert.deepEqual(log, ['kept']);
  assert.equal(getEventListeners(target, 'x').length, 502);
});

test('a callback is registered once for each phase, until its signal aborts', () => {
  const target = new EventTarget();
  const controller = new AbortController();
  const listener = () => {};
  for (const capture of [false, true, false, true])
    target.addEventListener('x', listener, { capture, signal: controller.signal });
  assert.equal(getEventListeners(target, 'x').length, 2);
  controller.abort();
  assert.equal(getEventListeners(target, 'x').length, 0);
});

test('only a cancelable event is cancelled, and not by a passive listener', () => {
  for (const [cancelable, passive, proceeds] of [
    [true, false, false],
    [true, true, true],
    [false, false, true],
  ]) {
    const target = new EventTarget();
    target.addEventListener('x', (event) => event.preventDefault(), { passive });
    assert.equal(target.dispatchEvent(new Event('x', { cancelable })), proceeds);
  }
});

test('what a listener throws is an uncaught exception, after the other listeners', () => {
  const { stdout, stderr, status } = run([
    '-e',
    `const target = new EventTarget();
    target.addEventListener('x', () => { throw new Error('from a listener'); });
    target.addEventListener('x', () => console.log('second'));
    target.dispatchEvent(new Event('x'));`,
  ]);
  assert.deepEqual([stdout, status], ['second\n', 1]);
  assert.match(stderr, /from a listener/);
});

test('addAbortListener cannot be silenced by another listener', () => {
  const controller = new AbortController();
  const log = [];
  controller.signal.onabort = (event) => event.stopImmediatePropagation();
  controller.signal.addEventListener('abort', () => log.push('plain'));
  addAbortListener(controller.signal, (event) => log.push(event.isTrusted));
  controller.abort();
  assert.deepEqual(log, [true]);
});

test('every signal that follows another reads as aborted before any listener runs', () => {
  const controller = new AbortController();
  const outer = AbortSignal.any([AbortSignal.any([controller.signal]), new AbortController().signal]);
  let reason;
  controller.signal.onabort = () => (reason = outer.reason);
  controller.abort('why');
  assert.equal(reason, 'why');
});

test('a signal is kept by its sources only while somebody listens to it', () => {
  const { stdout, stderr } = run([
    '--expose-gc',
    '-e',
    `const root = new AbortController();
    const unheard = [new WeakRef(AbortSignal.any([root.signal])), new WeakRef(AbortSignal.timeout(1e8))];
    const alive = setInterval(gc, 5);
    AbortSignal.any([AbortSignal.timeout(50)]).onabort = (event) => {
      gc();
      console.log(event.target.reason.name, unheard.map((ref) => ref.deref()), root.signal.aborted);
      clearInterval(alive);
    };
    setImmediate(gc);`,
  ]);
  assert.equal(stdout + stderr, 'TimeoutError [ undefined, undefined ] false\n');
});

test('a DOMException is an error with a legacy code, and survives cloning', () => {
  const error = structuredClone(new DOMException('gone', 'NotFoundError'));
  assert(Error.isError(error) && error instanceof DOMException);
  assert.deepEqual(
    [error.name, error.message, error.code],
    ['NotFoundError', 'gone', DOMException.NOT_FOUND_ERR],
  );
  assert.match(error.stack, /^NotFoundError: gone\n/);
  assert.equal(inspect(new AbortController()), 'AbortController { signal: AbortSignal { aborted: false } }');
});

test('an object that only inherits from a built-in class is cloned as an ordinary one', () => {
  for (const { prototype } of [DOMException, QuotaExceededError, Blob, require('node:crypto').KeyObject]) {
    const heir = Object.assign(Object.create(prototype), { kept: [1] });
    assert.deepStrictEqual(structuredClone(heir), { kept: [1] });
  }
  class Late extends DOMException {}
  assert.strictEqual(structuredClone(new Late('', 'TimeoutError')).code, 23);
});

test('a handler attribute that is given a primitive holds null', () => {
  const { signal } = new AbortController();
  for (const value of [5, 'text', undefined])
    assert.equal(Object.assign(signal, { onabort: value }).onabort, null);
});

test("a port's events are not trusted", async () => {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(1);
  const event = await new Promise((resolve) => (port1.onmessage = resolve));
  port1.close();
  assert.equal(event.isTrusted, false);
});

test('a resource that lives on keeps none of the signals that util.aborted watched for it', () => {
  const { stdout, stderr } = run([
    '--expose-gc',
    '-e',
    `const signals = [true, false].map((aborts) => {
      const controller = new AbortController();
      util.aborted(controller.signal, process);
      if (aborts) controller.abort('why');
      return new WeakRef(controller.signal);
    });
    setImmediate(() => {
      gc();
      console.log(signals.map((ref) => ref.deref()));
    });`,
  ]);
  assert.equal(stdout + stderr, '[ undefined, undefined ]\n');
});

test('a signal that reaches `any` by two ways aborts the result once', () => {
  const controller = new AbortController();
  const { signal } = controller;
  const result = AbortSignal.any([signal, AbortSignal.any([signal]), signal]);
  const reasons = [];
  result.onabort = () => reasons.push(result.reason);
  controller.abort('why');
  assert.deepEqual(reasons, ['why']);
});
