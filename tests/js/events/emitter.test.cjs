'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const EventEmitter = require('node:events');
const { test, seeded } = require('../harness.cjs');

const { once, on } = EventEmitter;

test('an emit calls the listeners that were there when it began', () => {
  const random = seeded(1);
  for (let round = 0; round < 200; round++) {
    const emitter = new EventEmitter().setMaxListeners(0);
    const model = [];
    let called = [];
    let nextId = 0;
    const change = () => {
      const choice = random(3);
      if (choice === 0 && model.length > 0) return emitter.off('x', model.splice(random(model.length), 1)[0]);
      const id = nextId++;
      const listener = Object.assign(() => called.push(id) && random(3) === 0 && change(), { id });
      if (choice === 1) model.unshift(listener);
      else model.push(listener);
      emitter[choice === 1 ? 'prependListener' : 'on']('x', listener);
    };
    for (let step = 0; step < 10; step++) {
      change();
      const expected = model.map(({ id }) => id);
      called = [];
      assert.equal(emitter.emit('x'), expected.length > 0);
      assert.deepEqual(called, expected);
      assert.deepEqual(emitter.listeners('x'), model);
    }
  }
});

test('a once listener runs once, even when an earlier listener emits again', () => {
  const emitter = new EventEmitter();
  let calls = 0;
  emitter.once('x', () => emitter.emit('x')).once('x', () => calls++);
  emitter.emit('x');
  assert.equal(calls, 1);
  assert.deepEqual(emitter.eventNames(), []);
});

test('names that have lost their listeners leave nothing behind', () => {
  const emitter = new EventEmitter().on('kept', () => {});
  for (let id = 0; id < 100; id++) emitter.once(`reply${id}`, () => {}).emit(`reply${id}`);
  assert.deepEqual(Object.keys(emitter._events), ['kept']);
  assert.equal(emitter._eventsCount, 1);
});

test("Object.prototype's names are ordinary event names", () => {
  const emitter = new EventEmitter();
  for (const name of ['__proto__', 'constructor', 'toString']) {
    assert.equal(emitter.emit(name), false);
    assert.equal(emitter.on(name, () => {}).emit(name), true);
  }
});

test('the methods work on an object that merely copied them', () => {
  const object = Object.assign({}, EventEmitter.prototype);
  const seen = [];
  object.on('x', (value) => seen.push(value)).emit('x', 1);
  assert.deepEqual(seen, [1]);
});

test('instances of an old-style subclass do not share listeners', () => {
  function Child() {
    EventEmitter.call(this);
  }
  Child.prototype = new EventEmitter();
  new Child().on('x', () => {});
  assert.equal(new Child().listenerCount('x'), 0);
});

test("an 'error' that nobody hears is thrown, after errorMonitor has seen it", () => {
  const seen = [];
  const emitter = new EventEmitter().on(EventEmitter.errorMonitor, (error) => seen.push(error));
  const error = new Error('lost');
  assert.throws(() => emitter.emit('error', error), error);
  assert.throws(() => emitter.emit('error', 7), { code: 'ERR_UNHANDLED_ERROR', context: 7 });
  assert.deepEqual(seen, [error, 7]);
});

test("captureRejections turns a listener's rejection into 'error'", async () => {
  const emitter = new EventEmitter({ captureRejections: true });
  emitter.on('x', () => Promise.reject(new Error('late'))).emit('x');
  assert.equal((await once(emitter, 'error'))[0].message, 'late');
});

test('once removes its listeners however it ends', async () => {
  const emitter = new EventEmitter();
  const controller = new AbortController();
  const endings = [
    [() => emitter.emit('x', 1, 2), [1, 2]],
    [() => emitter.emit('error', new RangeError()), 'RangeError'],
    [() => controller.abort(), 'AbortError'],
  ];
  for (const [end, expected] of endings) {
    const outcome = once(emitter, 'x', { signal: controller.signal }).catch((error) => error.name);
    end();
    assert.deepEqual(await outcome, expected);
    assert.deepEqual(emitter.eventNames(), []);
    assert.equal(EventEmitter.getEventListeners(controller.signal, 'abort').length, 0);
  }
});

test('on pauses its source above the high mark, and yields what is buffered before it closes', async () => {
  const log = [];
  const emitter = Object.assign(new EventEmitter(), {
    pause: () => log.push('pause'),
    resume: () => log.push('resume'),
  });
  const events = on(emitter, 'x', { highWaterMark: 2, close: ['end'] });
  for (const value of [1, 2, 3]) emitter.emit('x', value);
  for await (const [value] of events) {
    log.push(value);
    if (value === 3) emitter.emit('x', 4) && emitter.emit('end');
  }
  assert.deepEqual(log, ['pause', 1, 2, 'resume', 3, 4]);
});

test('an EventEmitterAsyncResource emits in the context that made it', () => {
  const storage = new AsyncLocalStorage();
  const emitter = storage.run('maker', () => new EventEmitter.EventEmitterAsyncResource({ name: 'Job' }));
  let store;
  emitter.on('x', () => (store = storage.getStore()));
  storage.run('caller', () => emitter.emit('x'));
  assert.equal(store, 'maker');
});

test('an emit inside a once() listener keeps its own view of the listeners', () => {
  const emitter = new EventEmitter();
  const heard = [];
  emitter.once('x', () => emitter.emit('x', 'inner'));
  for (const name of 'abcd') emitter.once('x', (round) => heard.push(`${name} ${round}`));
  emitter.on('x', (round) => heard.push(`e ${round}`)).emit('x', 'outer');
  assert.deepEqual(heard, ['a inner', 'b inner', 'c inner', 'd inner', 'e inner', 'e outer']);
});

test("'removeListener' names a once listener, not its wrapper, however many there are", () => {
  const listeners = [() => 1, () => 2, () => 3];
  for (const [remove, expected] of [
    ['emit', listeners],
    ['removeAllListeners', listeners.toReversed()],
  ]) {
    const removed = [];
    const emitter = new EventEmitter().on('removeListener', (_, listener) => removed.push(listener));
    for (const listener of listeners) emitter.once('x', listener);
    emitter[remove]('x');
    assert.deepEqual(removed, expected);
  }
});

test('names keep their order and their listeners while others come and go', () => {
  const random = seeded(2);
  const names = ['a', 'b', 'c', '__proto__', 'e', Symbol('f')];
  const emitter = new EventEmitter();
  const model = new Set();
  for (let step = 0; step < 3000; step++) {
    const name = names[random(names.length)];
    if (model.delete(name)) emitter.off(name, Object);
    else model.add(name) && emitter.on(name, Object);
    const symbolsLast = [...model].sort((a, b) => (typeof a === 'symbol') - (typeof b === 'symbol'));
    assert.deepEqual([emitter.eventNames(), Reflect.ownKeys(emitter._events)], [symbolsLast, symbolsLast]);
    for (const each of names) assert.equal(emitter.emit(each), model.has(each));
  }
});
