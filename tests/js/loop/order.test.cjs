'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage, AsyncResource } = require('node:async_hooks');
const fs = require('node:fs');
const timers = require('node:timers/promises');
const { test, run, seeded } = require('../harness.cjs');

test('ticks and then microtasks drain after each timer and immediate', async () => {
  for (const schedule of [setTimeout, setImmediate]) {
    const log = [];
    for (const name of ['a', 'b']) {
      schedule(() => {
        log.push(name);
        queueMicrotask(() => {
          process.nextTick(() => log.push('tick from microtask'));
          queueMicrotask(() => log.push('microtask'));
        });
        process.nextTick(() => log.push('tick'));
      });
    }
    await new Promise((resolve) => schedule(resolve));
    const drained = ['tick', 'microtask', 'tick from microtask'];
    assert.deepEqual(log, ['a', ...drained, 'b', ...drained]);
  }
});

test('ticks keep their order and arguments as the queue grows', async () => {
  const expected = Array.from({ length: 5000 }, (_, n) => [n, 1, 2, 3].slice(0, n % 5));
  const seen = [];
  for (const args of expected) process.nextTick((...got) => seen.push(got), ...args);
  await timers.setImmediate();
  assert.deepEqual(seen, expected);
});

test('every timeout that is not cleared fires once, and those of one delay in order', async () => {
  const random = seeded(7);
  const fired = [];
  const all = Array.from({ length: 3000 }, (_, n) => {
    const delay = 1 + random(200);
    return { n, delay, timer: setTimeout(() => fired.push(n), delay) };
  });
  const kept = all.filter(({ timer }) => random(4) === 0 || clearTimeout(timer));
  await timers.setTimeout(201);
  const byDelay = (a, b) => all[a].delay - all[b].delay;
  assert.deepEqual(fired.toSorted(byDelay), kept.map(({ n }) => n).toSorted(byDelay));
});

test('a timeout can be refreshed after it fired, but not after it was cleared', async () => {
  let count = 0;
  const timer = setTimeout(() => count++, 1);
  await timers.setTimeout(2);
  timer.refresh();
  await timers.setTimeout(2);
  clearTimeout(+timer.refresh());
  timer.refresh();
  await timers.setTimeout(2);
  assert.equal(count, 2);
});

test('clearing a timeout that has fired keeps a refresh from starting it again', async () => {
  let count = 0;
  const timer = setTimeout(() => count++, 1);
  await timers.setTimeout(2);
  clearTimeout(timer);
  timer.refresh();
  await timers.setTimeout(2);
  assert.equal(count, 1);
});

test('a timeout that has ended starts again in the context that refreshes it', async () => {
  const storage = new AsyncLocalStorage();
  const stores = [];
  const timer = storage.run('made', setTimeout, () => stores.push(storage.getStore()), 1);
  storage.run('early', () => timer.refresh());
  await timers.setTimeout(2);
  storage.run('late', () => timer.refresh());
  await timers.setTimeout(2);
  assert.deepEqual(stores, ['made', 'late']);
});

test('a timeout that has ended lets go of its context', () => {
  const code = `let store = new WeakRef({});
    const timer = new async_hooks.AsyncLocalStorage().run(store.deref(), setTimeout, Object, 1e6);
    clearTimeout(timer);
    setImmediate(() => console.log(gc(), store.deref(), timer._destroyed));`;
  assert.equal(run(['--expose-gc', '-e', code]).stdout, 'undefined undefined true\n');
});

test("changing one timeout leaves the others' arguments, repetition and reference alone", () => {
  const [changed, other] = [setTimeout(Object, 1e6), setTimeout(Object, 1e6)];
  Object.assign(changed.unref(), { _repeat: 5, _timerArgs: [1] });
  const traits = (timer) => [timer.hasRef(), timer._repeat, timer._timerArgs, timer._destroyed];
  const seen = [changed, other].map(traits);
  clearTimeout(changed);
  clearTimeout(other);
  assert.deepEqual(seen, [
    [false, 5, [1], false],
    [true, null, undefined, false],
  ]);
});

test('unreferenced timers do not keep the process running', () => {
  const code =
    'setInterval(console.log, 1e6).unref(); setImmediate(console.log, 1).unref(); clearTimeout(setTimeout(console.log, 1e6))';
  const { status, stdout } = run(['-e', code]);
  assert.deepEqual([status, stdout], [0, '']);
});

test('promised timers resolve with their value, and abort', async () => {
  assert.equal(await timers.setTimeout(1, 'value'), 'value');
  const controller = new AbortController();
  const sleeping = timers.setTimeout(1e6, null, { signal: controller.signal });
  const ticks = timers.setInterval(1, 'tick', { signal: controller.signal });
  assert.equal((await ticks.next()).value, 'tick');
  controller.abort('why');
  await assert.rejects(sleeping, { name: 'AbortError', cause: 'why' });
  await assert.rejects(Array.fromAsync(ticks), { name: 'AbortError' });
});

test('each kind of callback runs in the context that scheduled it', async () => {
  const storage = new AsyncLocalStorage();
  const ways = [
    setTimeout,
    setImmediate,
    process.nextTick,
    queueMicrotask,
    (done) => fs.stat('.', done),
    (done) => Promise.resolve().then(done),
  ];
  const stores = ways.map(
    (schedule, n) => new Promise((resolve) => storage.run(n, schedule, () => resolve(storage.getStore()))),
  );
  assert.equal(storage.getStore(), undefined);
  assert.deepEqual(await Promise.all(stores), [...ways.keys()]);
});

test('storages nest independently, and a resource restores them all', () => {
  const [a, b] = [new AsyncLocalStorage(), new AsyncLocalStorage({ defaultValue: 'none' })];
  const read = () => [a.getStore(), b.getStore()];
  const bound = a.run(1, () => b.run(2, () => a.run(3, () => AsyncResource.bind(read))));
  assert.deepEqual(
    [bound(), read()],
    [
      [3, 2],
      [undefined, 'none'],
    ],
  );
});
