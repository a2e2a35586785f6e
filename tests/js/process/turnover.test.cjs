'use strict';
// What a long-lived owner has let go of must die young, without waiting for a full collection.
const assert = require('node:assert/strict');
const { run, test } = require('../harness.cjs');

const ROUNDS = 150;
const WIDTH = 8;
const LOAD_BYTES = 32 * 1024;

/** `setUp` defines `turn()`, which has the owner take in something that reaches a `load()`, and drop it. */
function assertDiesYoung(setUp) {
  const script = `
    const load = () => new Array(${LOAD_BYTES / 8}).fill(0);
    const listening = async (server) => (await events.once(server.listen(0, '127.0.0.1'), 'listening'), server.address());
    ${setUp}
    await turn();
    gc();
    gc();
    const before = v8.getHeapStatistics().used_heap_size;
    for (let round = 0; round < ${ROUNDS}; round++) await Promise.all(Array.from({ length: ${WIDTH} }, turn));
    gc({ type: 'minor' });
    console.log(v8.getHeapStatistics().used_heap_size - before);
    process.exit();`;
  const flags = [
    '--expose-gc',
    '--min-semi-space-size=16',
    '--initial-old-space-size=256',
    '--no-memory-reducer',
  ];
  const { stdout, stderr } = run([...flags, '--input-type=module', '-e', script]);
  assert.equal(stderr, '');
  const keptShare = Number.parseInt(stdout, 10) / (ROUNDS * WIDTH * LOAD_BYTES);
  assert.ok(keptShare < 0.2, `${keptShare} of the loads were kept`);
}

test("an HTTP server's closed connections die young", () => {
  assertDiesYoung(`
    const server = http.createServer((request, response) => response.end());
    const { port } = await listening(server.on('connection', (socket) => (socket.load = load())));
    const turn = () => events.once(net.connect(port, '127.0.0.1').end('GET / HTTP/1.0\\r\\n\\r\\n').resume(), 'close');`);
});

test("an HTTP/2 session's closed streams die young", () => {
  assertDiesYoung(`
    const server = http2.createServer().on('stream', (stream) => stream.respond({}, { endStream: true }));
    const session = http2.connect('http://127.0.0.1:' + (await listening(server)).port);
    const turn = () => events.once(Object.assign(session.request(), { load: load() }).resume(), 'close');`);
});

test("a signal's removed listeners die young", () => {
  assertDiesYoung(`
    const { signal } = new AbortController();
    signal.addEventListener('abort', () => {});
    async function turn() {
      const listener = Object.assign(() => {}, { load: load() });
      await signal.addEventListener('abort', listener);
      signal.removeEventListener('abort', listener);
    }`);
});
