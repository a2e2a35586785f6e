'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const stream = require('node:stream');
const { json, text } = require('node:stream/consumers');
const { finished, pipeline } = require('node:stream/promises');
const { setImmediate: turn } = require('node:timers/promises');
const { test } = require('../harness.cjs');

const { compose, Duplex, duplexPair, PassThrough, Readable, Transform, Writable } = stream;

const endless = () =>
  new Readable({
    read() {
      setImmediate(() => this.push('x'));
    },
  });
const discard = () => new Writable({ write: (_chunk, _, done) => done() });

async function* shout(source) {
  for await (const chunk of source) yield `${chunk}`.toUpperCase();
}

test('a pipeline mixes iterables, streams, web streams and functions', async () => {
  assert.equal(await pipeline(['a', 'b'], new PassThrough(), shout, new TransformStream(), text), 'AB');
});

test('a failure at any stage destroys every stream and is the error reported', async () => {
  for (let failing = 0; failing < 3; failing++) {
    const stages = [endless(), new PassThrough(), discard()];
    setImmediate(() => stages[failing].destroy(new Error(`stage ${failing}`)));
    await assert.rejects(pipeline(stages), { message: `stage ${failing}` });
    assert(stages.every((stage) => stage.destroyed));
  }
});

test('aborting a pipeline unwinds its generator', async () => {
  const controller = new AbortController();
  let unwound = false;
  async function* source() {
    try {
      for (;;) yield await turn('x');
    } finally {
      unwound = true;
    }
  }
  setImmediate(() => controller.abort('enough'));
  await assert.rejects(pipeline(source, discard(), { signal: controller.signal }), {
    name: 'AbortError',
    cause: 'enough',
  });
  assert(unwound);
});

test('end: false leaves the destination open', async () => {
  const destination = new PassThrough();
  await pipeline(Readable.from(['a']), destination, { end: false });
  await pipeline(['b'], destination, { end: false });
  assert.equal(await text(destination.end('c')), 'abc');
});

test('finished tells an end from a close that came first, even afterwards', async () => {
  const complete = Readable.from(['a']).resume();
  const cut = endless().destroy();
  for (let time = 0; time < 2; time++) {
    await assert.rejects(finished(cut), { code: 'ERR_STREAM_PREMATURE_CLOSE' });
    await finished(complete);
  }
});

test('a stream destroyed with nothing left to deliver is not cut short', async () => {
  const source = new Readable({ read() {} });
  const outcome = finished(source);
  source.push(null);
  source.destroy();
  assert.equal(await outcome, undefined);
});

test('a composition that ends in a web stream closes without an error', async () => {
  assert.equal(await text(compose(Readable.from(['a']), new TransformStream())), 'a');
});

test('finished calls back in the context of its caller', async () => {
  const storage = new AsyncLocalStorage();
  const watched = discard();
  const store = new Promise((resolve) =>
    storage.run('mine', () => stream.finished(watched, () => resolve(storage.getStore()))),
  );
  watched.end();
  assert.equal(await store, 'mine');
});

test('leaving a loop destroys the stream, unless the iterator was told not to', async () => {
  const source = Readable.from([1, 2, 3]);
  for await (const _ of source.iterator({ destroyOnReturn: false })) break;
  assert.equal(source.destroyed, false);
  for await (const value of source) {
    assert.equal(value, 2);
    break;
  }
  assert.equal(source.destroyed, true);
});

test('overlapping calls of next are answered in order', async () => {
  const source = new PassThrough({ objectMode: true });
  const iterator = source[Symbol.asyncIterator]();
  const answers = [iterator.next(), iterator.next(), iterator.next()];
  source.write(turn('slow'));
  source.end('quick');
  assert.deepEqual(
    (await Promise.all(answers)).map(({ value }) => value),
    ['slow', 'quick', undefined],
  );
});

test('one end of a pair can answer after the other has ended', async () => {
  const [client, server] = duplexPair();
  client.end('ping');
  const reply = text(client);
  const request = await text(server.iterator({ destroyOnReturn: false }));
  server.end(`${request} pong`);
  assert.equal(await reply, 'ping pong');
});

test('map keeps the order and the limit on concurrency', async () => {
  let running = 0;
  let most = 0;
  async function double(value) {
    most = Math.max(most, ++running);
    for (let i = 0; i < 6 - value; i++) await turn();
    running--;
    return 2 * value;
  }
  assert.deepEqual(
    await Readable.from([1, 2, 3, 4, 5]).map(double, { concurrency: 3 }).toArray(),
    [2, 4, 6, 8, 10],
  );
  assert.equal(most, 3);
});

test('the operators chain, and stop their source early', async () => {
  const source = Readable.from(Array.from({ length: 100 }, (_, i) => i));
  const chain = source
    .filter((i) => i % 2)
    .drop(1)
    .flatMap((i) => [i, -i])
    .take(3);
  assert.deepEqual(await chain.toArray(), [3, -3, 5]);
  await assert.rejects(finished(source), { name: 'AbortError' });
  assert.equal(await Readable.from([1, 2, 3]).reduce(async (sum, i) => sum + i), 6);
  await assert.rejects(Readable.from([1]).forEach(assert.ifError), /unwanted exception: 1/);
});

test('compose carries data and errors through', async () => {
  assert.equal(await text(compose(new PassThrough(), shout).end('abc')), 'ABC');
  const failing = new Transform({ transform: (_chunk, _, done) => done(new Error('inside')) });
  await assert.rejects(text(compose(failing, shout).end('abc')), { message: 'inside' });
});

test('Duplex.from takes promises, functions and pairs', async () => {
  assert.deepEqual(await json(Duplex.from(Promise.resolve('[1]'))), [1]);
  assert.equal(await text(Duplex.from(shout).end('a')), 'A');
  const inner = new PassThrough();
  assert.equal(await text(Duplex.from({ readable: inner, writable: inner }).end('b')), 'b');
});

test('a generator sees why its stream was destroyed, and is unwound even if it carries on', async () => {
  const log = [];
  async function* stubborn() {
    try {
      for (;;) yield 'value';
    } catch (error) {
      log.push(error.message);
      yield 'more';
    } finally {
      log.push('unwound');
    }
  }
  const source = Readable.from(stubborn());
  source.once('readable', () => source.destroy(new Error('enough')));
  await assert.rejects(finished(source), { message: 'enough' });
  assert.deepEqual(log, ['enough', 'unwound']);
});
