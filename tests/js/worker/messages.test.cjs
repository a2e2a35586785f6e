'use strict';
const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { setImmediate: nextTurn } = require('node:timers/promises');
const util = require('node:util');
const threads = require('node:worker_threads');
const { test, run, seeded } = require('../harness.cjs');
const { spawn, outcome } = require('./support.cjs');

const { receiveMessageOnPort } = threads;

/** Gives a function that sends a value to another thread and back. */
function mirror(t) {
  const worker = spawn(({ parentPort }) =>
    parentPort.on('message', (value) => parentPort.postMessage(value)),
  );
  t.after(() => worker.terminate());
  return async (value) => {
    worker.postMessage(value);
    return (await once(worker, 'message'))[0];
  };
}

function anyValue(random, depth) {
  const some = () => Array.from({ length: random(6) }, () => anyValue(random, depth - 1));
  const size = () => [0, 1, 52, 53, 104, 105, 1024, 8192, 16384, 70000][random(10)];
  const makers = [
    () => [undefined, null, true, false, -0, Number.NaN, 2 ** 31, -(2 ** 53), 5n ** 40n][random(9)],
    () => random(2 ** 31) / (1 + random(2)),
    () => ['a', 'é', '€', '\ud800'][random(4)].repeat(size()),
    () => new Uint8Array(size()).fill(random(256)),
    () => new Float64Array(new Float64Array(size() + 2).fill(1.5).buffer, 8, 1),
    () => new Date(random(2 ** 30)),
    some,
    () => new Set(some()),
    () => new Map(some().entries()),
    () =>
      Object.fromEntries(some().map((value) => [['id', 'name', '7', '€', '__proto__'][random(5)], value])),
  ];
  return makers[random(depth > 0 ? makers.length : 6)]();
}

test('values of every kind and size come back from a worker unchanged', async (t) => {
  const reflect = mirror(t);
  const random = seeded(6);
  for (let round = 0; round < 400; round++) {
    const value = anyValue(random, round % 4);
    assert.deepEqual(await reflect(value), value);
  }
});

test('a copy keeps shared references and cycles, and is taken when it is posted', () => {
  const { port1, port2 } = new MessageChannel();
  const bytes = new Uint8Array(1 << 16);
  const graph = { first: bytes, again: bytes };
  graph.self = graph;
  port1.postMessage(graph);
  port1.postMessage(bytes);
  bytes.fill(1);
  const copy = receiveMessageOnPort(port2).message;
  assert.ok(copy.self === copy && copy.first === copy.again);
  assert.deepEqual(receiveMessageOnPort(port2).message, new Uint8Array(1 << 16));
  port1.close();
});

test('objects of built-in classes cross threads', async (t) => {
  const { privateKey } = crypto.generateKeyPairSync('ed25519');
  const blocked = new net.BlockList();
  blocked.addSubnet('10.0.0.0', 8);
  process.env.CARRIED = 'along';
  const copy = await mirror(t)({
    privateKey,
    blocked,
    file: new File(['some ', 'text'], 'a.txt', { type: 'text/plain', lastModified: 5 }),
    key: await crypto.subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, false, ['sign']),
    exception: new DOMException('stop', 'AbortError'),
    env: process.env,
    module: new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)),
  });
  assert.ok(copy.privateKey.equals(privateKey));
  assert.deepEqual([copy.blocked.check('10.1.2.3'), copy.blocked.check('11.1.2.3')], [true, false]);
  assert.deepEqual(
    [copy.file.name, copy.file.lastModified, await copy.file.text()],
    ['a.txt', 5, 'some text'],
  );
  assert.equal((await crypto.subtle.sign('HMAC', copy.key, Buffer.from('x'))).byteLength, 32);
  assert.deepEqual([copy.exception.name, copy.exception.code], ['AbortError', 20]);
  assert.equal(copy.env.CARRIED, 'along');
  assert.ok(copy.module instanceof WebAssembly.Module);
});

test('a message that cannot be cloned transfers nothing', () => {
  const { port1 } = new MessageChannel();
  const other = new MessageChannel();
  const buffer = new ArrayBuffer(8);
  const pooled = Buffer.from('pooled').buffer;
  const refused = { name: 'DataCloneError' };
  assert.throws(() => port1.postMessage([buffer, other.port1, () => {}], [buffer, other.port1]), refused);
  assert.throws(() => port1.postMessage(null, [buffer, other.port1, pooled]), refused);
  assert.throws(() => port1.postMessage(other.port1), refused);
  assert.throws(() => port1.postMessage(null, [port1]), refused);
  assert.equal(buffer.byteLength, 8);
  other.port2.postMessage('still here');
  assert.equal(receiveMessageOnPort(other.port1).message, 'still here');
  port1.close();
  other.port1.close();
});

test('a transferred port takes its unread messages along, and its end follows the last', async () => {
  const { port1, port2 } = new MessageChannel();
  for (let n = 0; n < 3000; n++) port1.postMessage(n);
  port1.close();
  const worker = spawn(
    ({ parentPort, workerData: port }) => {
      const seen = [];
      port.on('message', (n) => seen.push(n)).on('close', () => parentPort.postMessage(seen));
    },
    { workerData: port2, transferList: [port2] },
  );
  assert.deepEqual((await outcome(worker)).messages, [[...Array(3000).keys()]]);
});

test('dropping a message closes the ports in it, however deeply they are nested', async () => {
  const innermost = new MessageChannel();
  let carried = innermost.port2;
  for (let depth = 0; depth < 20_000; depth++) {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage(carried, [carried]);
    port1.close();
    carried = port2;
  }
  innermost.port1.ref();
  carried.close();
  await once(innermost.port1, 'close');
});

test('ticks and microtasks run between messages, and endless messages starve no timer', async () => {
  const { port1, port2 } = new MessageChannel();
  const order = [];
  port2.on('message', (n) => {
    if (n < 2) {
      order.push(n);
      queueMicrotask(() => order.push('microtask'));
      process.nextTick(() => order.push('tick'));
    }
    if (n > 0) port1.postMessage(2);
  });
  port1.postMessage(0);
  port1.postMessage(1);
  await nextTurn();
  await new Promise((resolve) => setTimeout(resolve, 1));
  port1.close();
  assert.deepEqual(order, [0, 'tick', 'microtask', 1, 'tick', 'microtask']);
});

test('an event holds the data and the transferred ports', async () => {
  const { port1, port2 } = new MessageChannel();
  const inner = new MessageChannel();
  port1.postMessage({ port: inner.port1 }, { transfer: [inner.port1] });
  const event = await new Promise((resolve) => port2.addEventListener('message', resolve));
  assert.ok(event instanceof MessageEvent && event.target === port2);
  assert.ok(event.ports.length === 1 && event.ports[0] === event.data.port);
  port1.close();
  inner.port2.close();
});

test('a file handle moves to a worker, and is closed if its message is never read', async (t) => {
  const path = `${t.tempDir({ 'a.txt': 'contents' })}/a.txt`;
  const file = await fs.promises.open(path);
  const worker = spawn(
    async ({ parentPort, workerData }) => parentPort.postMessage(await workerData.readFile('utf8')),
    { workerData: file, transferList: [file] },
  );
  assert.equal(file.fd, -1);
  assert.deepEqual((await outcome(worker)).messages, ['contents']);

  const lost = await fs.promises.open(path);
  const { fd } = lost;
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(lost, [lost]);
  port2.close();
  assert.throws(() => fs.fstatSync(fd), { code: 'EBADF' });
});

test('web streams move to a worker, with backpressure and errors', async () => {
  let produced = 0;
  const source = new ReadableStream({ pull: (controller) => controller.enqueue(produced++) });
  const written = [];
  const aborted = Promise.withResolvers();
  const sink = new WritableStream({ write: (chunk) => void written.push(chunk), abort: aborted.resolve });
  const worker = spawn(
    async ({ workerData: { source, sink } }) => {
      const writer = sink.getWriter();
      for await (const n of source) {
        if (n === 5) break;
        await writer.write(n * 2);
      }
      await writer.abort(new RangeError('enough'));
    },
    { workerData: { source, sink }, transferList: [source, sink] },
  );
  assert.ok(source.locked && sink.locked);
  assert.deepEqual(await outcome(worker), { code: 0, messages: [], errors: [] });
  assert.equal((await aborted.promise).message, 'enough');
  assert.deepEqual(written, [0, 2, 4, 6, 8]);
  assert.ok(produced < 12);
});

test('a transferred stream fails if its thread dies, and is not taken for complete', async () => {
  const worker = spawn(({ parentPort }) => {
    const stream = new ReadableStream({ start: (controller) => controller.enqueue('first') });
    parentPort.postMessage(stream, [stream]);
    setInterval(() => {}, 1000);
  });
  const reader = (await once(worker, 'message'))[0].getReader();
  assert.equal((await reader.read()).value, 'first');
  worker.terminate();
  await assert.rejects(reader.read(), { name: 'AbortError' });
});

test('an abort signal that is made transferable aborts on the other thread', async () => {
  const controller = util.transferableAbortController();
  const worker = spawn(
    ({ parentPort, workerData: signal }) => {
      const waiting = setInterval(() => {}, 1000);
      signal.onabort = () => parentPort.postMessage(signal.reason, clearInterval(waiting));
    },
    { workerData: controller.signal, transferList: [controller.signal] },
  );
  controller.abort('no longer wanted');
  assert.deepEqual((await outcome(worker)).messages, ['no longer wanted']);
});

test('threads wake each other through shared memory', async () => {
  const cells = new Int32Array(new SharedArrayBuffer(8));
  const woken = Atomics.waitAsync(cells, 0, 0).value;
  const worker = spawn(
    ({ workerData: cells }) => {
      Atomics.notify(cells, 0);
      Atomics.wait(cells, 1, 0);
      process.exitCode = Atomics.load(cells, 1);
    },
    { workerData: cells },
  );
  assert.equal(await woken, 'ok');
  Atomics.store(cells, 1, 9);
  Atomics.notify(cells, 1);
  assert.equal((await outcome(worker)).code, 9);
});

test('a broadcast gives each other member its own copy', () => {
  const [sender, ...members] = ['news', 'news', 'news', 'other'].map((name) => new BroadcastChannel(name));
  sender.postMessage(new Uint8Array(1 << 16));
  receiveMessageOnPort(members[0]).message.fill(1);
  assert.equal(receiveMessageOnPort(members[1]).message[0], 0);
  assert.deepEqual([sender, members[2]].map(receiveMessageOnPort), [undefined, undefined]);
  for (const channel of [sender, ...members]) channel.close();
});

test('postMessageToThread reaches any thread, and says when it cannot', async () => {
  const worker = spawn(({ parentPort, postMessageToThread }) => {
    process.on('workerMessage', (value, source) => postMessageToThread(source, value + 1));
    parentPort.once('message', () => {});
  });
  const reply = once(process, 'workerMessage');
  await threads.postMessageToThread(worker.threadId, 1);
  const { threadId } = worker;
  assert.deepEqual(await reply, [2, threadId]);
  await worker.terminate();
  await assert.rejects(threads.postMessageToThread(threadId, 1), { code: 'ERR_WORKER_MESSAGING_FAILED' });
});

test('an unreferenced worker that never stops posting does not keep the process running', () => {
  const flood = `for (;;) require('node:worker_threads').parentPort.postMessage(1)`;
  const program = `const w = new worker_threads.Worker(${JSON.stringify(flood)}, { eval: true });
    w.on('message', () => w.unref())`;
  assert.equal(run(['-e', program]).status, 0);
});
