'use strict';
// Work whose cost must grow in step with its size. Each takes a size, and checks its own result.
// growth.test.cjs runs them under a cap, and bench/tenfold.cjs times them.
const assert = require('node:assert/strict');
const { fork } = require('node:child_process');
const { EventEmitter, once, setMaxListeners } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { createRequire } = require('node:module');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const querystring = require('node:querystring');
const readline = require('node:readline');
const { Duplex, PassThrough, Readable } = require('node:stream');
const { text } = require('node:stream/consumers');
const zlib = require('node:zlib');

const times = (n, make) => Array.from({ length: n }, (_, i) => make(i));
const fields = (n, name) => times(n, (i) => `${name(i)}: v\r\n`).join('');
const head = (start, rest = '') => `${start} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n${rest}\r\n`;
const ROOMY = { maxHeaderSize: 64 << 20 };

async function withServer(server, use) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await use({ host: '127.0.0.1', port: server.address().port });
  } finally {
    server.close();
  }
}

/** Everything that a server with this handler sends in answer to `wire`. */
function ask(wire, handler) {
  const server = Object.assign(http.createServer(ROOMY, handler), { maxHeadersCount: 0 });
  return withServer(server, (address) => {
    const socket = net.connect(address);
    socket.write(wire);
    return text(socket);
  });
}

async function assertMeasures(wire, measure, expected) {
  const reply = await ask(wire, async (request, response) => response.end(`=${await measure(request)}`));
  assert.equal(reply.split('=').at(-1), String(expected));
}

function withResponse(wire, use) {
  const server = net.createServer((socket) => socket.resume().end(wire));
  return withServer(server, async (address) => {
    const request = Object.assign(http.get({ ...address, ...ROOMY, agent: false }), { maxHeadersCount: 0 });
    return use((await once(request, 'response'))[0]);
  });
}

/** Resolves once `start` has had its argument called `n` times. */
const calledBack = (n, start) =>
  new Promise((resolve) => {
    let left = n;
    start(() => --left === 0 && resolve());
  });

const protocols = {
  'request fields': (n) =>
    assertMeasures(
      head(
        'GET /',
        fields(n, (i) => `x-${i}`),
      ),
      (r) => Object.keys(r.headers).length,
      n + 2,
    ),
  'repeats of one field': (n) =>
    assertMeasures(
      head(
        'GET /',
        fields(n, () => 'cookie'),
      ),
      (r) => r.headers.cookie.length,
      3 * n - 2,
    ),
  'a long target': (n) =>
    assertMeasures(head(`GET ${'/segment'.repeat(8 * n)}`), (r) => r.url.length, 64 * n),
  'one-byte chunks of a request': (n) =>
    assertMeasures(
      `${head('POST /', 'Transfer-Encoding: chunked\r\n')}${'1\r\nx\r\n'.repeat(n)}0\r\n\r\n`,
      async (request) => (await text(request)).length,
      n,
    ),
  async 'a head that comes byte by byte'(n) {
    const socket = new Duplex({ read() {}, write: (_data, _encoding, done) => done() });
    const server = http.createServer(ROOMY);
    const arrived = once(server, 'request');
    server.emit('connection', socket);
    for (const byte of head('GET /', `Long: ${'v'.repeat(n)}\r\n`)) socket.push(byte);
    assert.equal((await arrived)[0].headers.long.length, n);
    socket.destroy();
  },
  async 'pipelined requests'(n) {
    const wire = 'GET / HTTP/1.1\r\nHost: a\r\n\r\n'.repeat(n / 4 - 1) + head('GET /');
    assert.equal((await ask(wire, (_, response) => response.end('!'))).split('!').length, n / 4 + 1);
  },
  async 'fields set on a response'(n) {
    const reply = await ask(head('GET /'), (_, response) => {
      for (let i = 0; i < n; i++) response.setHeader(`x-${i}`, '!').appendHeader('x-all', '!');
      response.end();
    });
    assert.equal(reply.split('!').length, 2 * n + 1);
  },
  async 'one-byte writes of a response'(n) {
    const reply = await ask(head('GET /'), (_, response) => {
      for (let i = 0; i < n; i++) response.write('!');
      response.end();
    });
    assert.equal(reply.split('!').length, n + 1);
  },
  'response fields': (n) =>
    withResponse(`HTTP/1.1 204 \r\n${fields(n, (i) => (i % 2 ? `x-${i}` : 'set-cookie'))}\r\n`, (response) =>
      assert.equal(response.resume().headers['set-cookie'].length, n / 2),
    ),
  'one-byte chunks of a response': (n) =>
    withResponse(
      `HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n${'1\r\nx\r\n'.repeat(n)}0\r\n\r\n`,
      async (response) => assert.equal((await text(response)).length, n),
    ),
  'requests queued for one connection': (n) =>
    withServer(
      http.createServer((_, response) => response.end()),
      async (address) => {
        const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
        await calledBack(n / 20, (done) =>
          times(n / 20, () =>
            http.get({ ...address, agent }, (response) => response.resume().on('end', done)),
          ),
        );
        agent.destroy();
      },
    ),
  async 'a long message to a child'(n) {
    const child = fork(`${__dirname}/echo.cjs`);
    child.send('x'.repeat(200 * n));
    assert.equal((await once(child, 'message'))[0].length, 200 * n);
    child.disconnect();
    await once(child, 'exit');
  },
};

const texts = {
  'dot segments in a URL': (n) =>
    assert.equal(new URL(`http://a${'/é'.repeat(4 * n)}${'/..'.repeat(4 * n)}/b`).pathname, '/b'),
  'parameters of a query'(n) {
    const query = times(n, (i) => `k${i % 2 ? i : ''}=%41+b`).join('&');
    const parameters = new URLSearchParams(query);
    parameters.sort();
    parameters.delete('k');
    assert.equal(parameters.size, n / 2);
    assert.equal(querystring.parse(query, '&', '=', { maxKeys: 0 }).k.length, n / 2);
  },
  'parameters appended to a URL'(n) {
    const url = new URL('http://a');
    for (let i = 0; i < n; i++) url.searchParams.append('k', 'v');
    assert.equal(url.search.length, 4 * n);
  },
  'a long number in a message': (n) =>
    assert.throws(() => Buffer.alloc(8).writeBigInt64LE(10n ** BigInt(6 * n)), /Received 1_000_000_/),
  'dot segments in a path': (n) => assert.equal(path.resolve(`${'/a'.repeat(n)}${'/..'.repeat(n)}/b`), '/b'),
  async 'a line that comes in pieces'(n) {
    const lines = readline.createInterface(Readable.from([...times(n, () => '0123456789'), '\n']));
    assert.equal((await once(lines, 'line'))[0].length, 10 * n);
  },
  'subpaths in a package'(n) {
    const folder = fs.mkdtempSync(`${os.tmpdir()}/eddy-test-`);
    let target = './main.js';
    for (let depth = 0; depth < 8; depth++) target = { browser: null, default: target };
    const exports = Object.fromEntries(times(n / 10, (i) => [`./${i}/*`, target]));
    fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ name: 'self', exports }));
    fs.writeFileSync(`${folder}/main.js`, '');
    assert.match(createRequire(`${folder}/`).resolve(`self/${n / 10 - 1}/x`), /main\.js$/);
    fs.rmSync(folder, { recursive: true });
  },
};

const queues = {
  'listeners of an emitter'(n) {
    const emitter = new EventEmitter().setMaxListeners(0);
    let calls = 0;
    const listeners = times(n, () => () => calls++);
    for (const listener of listeners) emitter.on('event', listener);
    emitter.emit('event');
    for (const listener of listeners.reverse()) emitter.off('event', listener);
    assert.deepEqual([calls, emitter.listenerCount('event')], [n, 0]);
  },
  'listeners that hear once': (n) =>
    calledBack(n / 5, (done) => {
      const emitter = new EventEmitter().setMaxListeners(0);
      times(n / 5, () => emitter.once('event', () => done()));
      emitter.emit('event');
    }),
  'listeners of a signal': (n) =>
    calledBack(n, (done) => {
      const controller = new AbortController();
      setMaxListeners(0, controller.signal);
      times(n, () => controller.signal.addEventListener('abort', () => done(), { once: true }));
      controller.abort();
    }),
  'timers that fire': (n) => calledBack(n, (done) => times(n, (i) => setTimeout(done, i % 3))),
  'timers that are cleared'(n) {
    const before = process.getActiveResourcesInfo();
    const timers = times(n, (i) => setTimeout(assert.fail, 1e6 + ((i * 7919) % n)));
    for (const timer of timers) clearTimeout(timer.refresh());
    assert.deepEqual(process.getActiveResourcesInfo(), before);
  },
  'immediates and ticks': (n) =>
    calledBack(n, (done) => times(n, () => setImmediate(process.nextTick, done))),
  async 'writes queued in a stream'(n) {
    const stream = new PassThrough({ objectMode: true });
    times(n, (i) => stream.write(i));
    assert.equal((await stream.end().toArray()).length, n);
  },
  'small reads of a full stream'(n) {
    const stream = new Readable({ read() {} });
    times(n, () => stream.push('abc'));
    assert.equal(times(1.5 * n, () => stream.read(2)).join('').length, 3 * n);
  },
  async 'chunks queued in a web stream'(n) {
    const start = (controller) => times(n, (i) => controller.enqueue(i)) && controller.close();
    assert.equal((await Array.fromAsync(new ReadableStream({ start }))).length, n);
  },
  async 'messages queued on a port'(n) {
    const { port1, port2 } = new MessageChannel();
    times(n, (i) => port1.postMessage(i));
    await calledBack(n, (done) => port2.on('message', done));
    port1.close();
  },
  async 'one-byte writes to a decompressor'(n) {
    const gunzip = zlib.createGunzip();
    for (const byte of zlib.gzipSync('x'.repeat(n / 4), { level: 0 })) gunzip.write(Buffer.of(byte));
    assert.equal((await text(gunzip.end())).length, n / 4);
  },
};

module.exports = { ...protocols, ...texts, ...queues };
