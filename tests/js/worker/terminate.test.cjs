'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker } = require('node:worker_threads');
const { localhost } = require('../certificates.cjs');
const { test, seeded } = require('../harness.cjs');
const kinds = require('./busy.cjs');
const { spawn, outcome } = require('./support.cjs');

/** ROUNDS=100 makes this a soak test. */
const rounds = Number(process.env.ROUNDS ?? 2);
const { authority, server } = localhost();
const random = seeded(1);

const count = (folder) => fs.readdirSync(`/proc/self/${folder}`).length;
const workerThreads = () =>
  fs.readdirSync('/proc/self/task').filter((id) => {
    try {
      return fs.readFileSync(`/proc/self/task/${id}/comm`, 'utf8').startsWith('eddy-js');
    } catch {
      return false;
    }
  });

/** The pool may still be finishing a job of the worker's, whose files stay open until then. */
async function settlesAt(descriptors) {
  for (let tries = 0; tries < 1000 && (count('fd') > descriptors || workerThreads().length > 0); tries++)
    await sleep(10);
  assert.deepEqual([count('fd'), workerThreads()], [descriptors, []]);
}

for (const kind of kinds) {
  test(`a worker that is busy with ${kind} ends at any moment, and leaves nothing open`, async (t) => {
    const settings = {
      kind,
      dir: t.tempDir(),
      identity: { key: server.key, cert: server.cert },
      ca: authority.cert,
    };
    const start = (exits) =>
      new Worker(require.resolve('./busy.cjs'), { workerData: { ...settings, exits } });
    const descriptors = count('fd');

    assert.deepEqual(await outcome(start(true)), { code: 5, messages: ['ready'], errors: [] });
    for (let round = 0; round < rounds; round++) {
      const worker = start(false);
      const ended = outcome(worker);
      await once(worker, round % 2 ? 'online' : 'message');
      await sleep(random(12));
      assert.equal(await worker.terminate(), 1);
      assert.deepEqual((await ended).errors, []);
    }
    // A child that outlives its worker is watched until the next spawn finds that it has ended.
    if (kind === 'children') {
      for (let tries = 0; tries < 100 && count('fd') > descriptors; tries++) execFileSync('true');
    }
    await settlesAt(descriptors);
  });
}

test('a worker can be terminated before it has started, and more than once', async () => {
  const worker = spawn(() => setInterval(() => {}, 1000));
  assert.deepEqual(await Promise.all([worker.terminate(), worker.terminate()]), [1, 1]);
  assert.equal(await worker.terminate(), undefined);
});

test('a read that never returns does not hold up termination', async (t) => {
  const fifo = `${t.tempDir()}/fifo`;
  execFileSync('mkfifo', [fifo]);
  const writer = fs.openSync(fifo, 'r+');
  t.after(() => fs.closeSync(writer));
  const worker = spawn(
    ({ parentPort, workerData }) => {
      const fs = require('node:fs');
      fs.read(fs.openSync(workerData), Buffer.alloc(1 << 16), () => {});
      setTimeout(() => parentPort.postMessage('reading'), 5);
    },
    { workerData: fifo },
  );
  await once(worker, 'message');
  assert.equal(await worker.terminate(), 1);
  fs.writeSync(writer, 'into the buffer of a worker that is gone');
});

test("by the 'exit' event, a worker's port is free and its peers are cut off", async () => {
  const worker = spawn(({ parentPort }) => {
    const server = require('node:net').createServer((socket) => socket.write('hello'));
    server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));
  });
  const [port] = await once(worker, 'message');
  const client = net.connect(port, '127.0.0.1');
  await once(client, 'data');
  const closed = once(client, 'close');
  await worker.terminate();
  const successor = net.createServer().listen(port, '127.0.0.1');
  await Promise.all([once(successor, 'listening'), closed]);
  successor.close();
});

test('a handle that a terminated worker was sending to a child is closed', async () => {
  const worker = spawn(({ parentPort }) => {
    const server = require('node:net').createServer();
    server.listen(0, '127.0.0.1', () => {
      const child = require('node:child_process').spawn('cat', {
        stdio: ['pipe', 'ignore', 'ignore', 'ipc'],
      });
      child.send('never answered', server);
      parentPort.postMessage(server.address().port);
    });
  });
  const [port] = await once(worker, 'message');
  await worker.terminate();
  // The copy in the channel goes when the child has read the end of its input.
  const canListen = () =>
    once(net.createServer().listen(port, '127.0.0.1').unref(), 'listening').then(
      () => true,
      () => false,
    );
  let tries = 0;
  while (!(await canListen()) && ++tries < 500) await sleep(10);
  assert.ok(tries < 500);
});

test('a worker that ends gives its memory back', async () => {
  const hoard = () => {
    globalThis.kept = [Buffer.alloc(32 << 20, 1), Array.from({ length: 200_000 }, (_, n) => ({ n }))];
  };
  await outcome(spawn(hoard));
  const before = process.memoryUsage.rss();
  for (let round = 0; round < 12; round++) await outcome(spawn(hoard));
  await settlesAt(count('fd'));
  assert.ok(process.memoryUsage.rss() - before < 200 << 20);
});
