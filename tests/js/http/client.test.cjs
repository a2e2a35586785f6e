'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { text } = require('node:stream/consumers');
const { onEddy, test } = require('../harness.cjs');
const { listen, serve, when } = require('./helpers.cjs');

const host = '127.0.0.1';

function agentFor(t, options) {
  const agent = new http.Agent({ keepAlive: true, ...options });
  t.after(() => agent.destroy());
  return agent;
}

async function fetchText(options, body) {
  const req = http.request(options).end(body);
  const [res] = await once(req, 'response');
  return { req, res, body: await text(res) };
}

/** A server that calls `answer` with the socket for each piece of a request. */
async function serveRaw(t, answer) {
  const server = net.createServer((socket) => socket.on('data', () => answer(socket)).on('error', () => {}));
  return { host, port: await listen(t, server), agent: agentFor(t) };
}

test('a request is framed by what is known of its body', async (t) => {
  const { port } = await serve(t, async (req, res) => {
    res.end(`${req.headers['content-length']} ${req.headers['transfer-encoding']} ${await text(req)}`);
  });
  const options = { host, port, method: 'POST', agent: agentFor(t) };
  assert.equal((await fetchText(options, 'né')).body, '3 undefined né');
  const streamed = http.request(options);
  streamed.write('n');
  streamed.end(Buffer.from('é'));
  assert.equal(await text((await once(streamed, 'response'))[0]), 'undefined chunked né');
});

test('responses end by length, by chunks, by the connection closing, or with their head', async (t) => {
  const cases = [
    ['GET', 'HTTP/1.1 103 Hint\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi', 'hi'],
    [
      'GET',
      'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\nA: b\r\n\r\n',
      'hi',
    ],
    ['GET', 'HTTP/1.0 200 OK\r\n\r\nhi', 'hi'],
    ['HEAD', 'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n', ''],
  ];
  for (const [method, wire, expected] of cases) {
    const { res, body } = await fetchText({ ...(await serveRaw(t, (socket) => socket.end(wire))), method });
    assert.deepEqual([res.statusCode, res.statusMessage, res.complete, body], [200, 'OK', true, expected]);
    assert.deepEqual(res.rawTrailers, wire.includes('A: b') ? ['A', 'b'] : []);
  }
});

test('a broken, absent or cut response is an error', async (t) => {
  const cases = [
    ['nonsense', { code: 'HPE_INVALID_CONSTANT' }],
    ['', { code: 'ECONNRESET', message: 'socket hang up' }],
    ['HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort', { code: 'ECONNRESET', message: 'aborted' }],
  ];
  for (const [wire, error] of cases) {
    await assert.rejects(fetchText(await serveRaw(t, (socket) => socket.end(wire))), error);
  }
});

test('a body that the connection delimits is not complete if we close it', async (t) => {
  const options = await serveRaw(t, (socket) => socket.write('HTTP/1.0 200 OK\r\n\r\npart'));
  const [res] = await once(http.get(options), 'response');
  res.socket.destroy();
  await assert.rejects(text(res), { message: 'aborted' });
});

test('maxSockets and maxTotalSockets queue requests, which keep their own context', async (t) => {
  const storage = new AsyncLocalStorage();
  const sites = [await serve(t, (_, res) => res.end()), await serve(t, (_, res) => res.end())];
  const agent = agentFor(t, { maxSockets: 2, maxTotalSockets: 3, keepAlive: false });
  const ask = (n) =>
    new Promise((resolve) => {
      http.get({ host, port: sites[n % 2].port, agent }, (res) => {
        assert.ok(agent.totalSocketCount <= 3);
        resolve(storage.getStore());
        res.resume();
      });
    });
  const numbers = Array.from({ length: 20 }, (_, n) => n);
  assert.deepEqual(await Promise.all(numbers.map((n) => storage.run(n, ask, n))), numbers);
});

test('an idle socket that the server has closed or written to is not reused', async (t) => {
  if (!onEddy) return;
  for (const spoil of [(socket) => socket.end(), (socket) => socket.write('HTTP/1.1 408 Timeout\r\n\r\n')]) {
    let peer;
    const options = await serveRaw(t, (socket) => (peer = socket).write('HTTP/1.1 204 Done\r\n\r\n'));
    const { req } = await fetchText(options);
    await new Promise(setImmediate);
    const { socket } = req;
    const before = socket.bytesRead;
    spoil(peer);
    while (!peer.writableFinished && socket.bytesRead === before && !socket.destroyed)
      await new Promise(setImmediate);
    const second = await fetchText(options);
    assert.deepEqual([second.res.statusCode, second.req.reusedSocket], [204, false]);
  }
});

test('part of a second response never becomes the next one', async (t) => {
  if (!onEddy) return;
  const options = await serveRaw(t, (socket) =>
    socket.write('HTTP/1.1 204 Done\r\n\r\nHTTP/1.1 500 No\r\nA: '),
  );
  for (let round = 0; round < 2; round++) assert.equal((await fetchText(options)).res.statusCode, 204);
});

test('a signal aborts a request, and a timeout only reports', async (t) => {
  const { port } = await serve(t, () => {});
  const controller = new AbortController();
  const req = http.get({ host, port, timeout: 10, signal: controller.signal, agent: false });
  await once(req, 'timeout');
  assert.equal(req.destroyed, false);
  controller.abort();
  const closed = when(req, 'close');
  assert.equal((await once(req, 'error'))[0].name, 'AbortError');
  await closed;
});

test('CONNECT hands over the socket and what came after the head', async (t) => {
  const options = await serveRaw(t, (socket) => socket.end('HTTP/1.1 200 OK\r\n\r\ntunnel'));
  const [res, socket, head] = await once(
    http.request({ ...options, method: 'CONNECT', path: 'a:1' }).end(),
    'connect',
  );
  assert.deepEqual([res.statusCode, head + (await text(socket))], [200, 'tunnel']);
  assert.equal(options.agent.totalSocketCount, 0);
});

test('text that would leave the request line is refused', () => {
  assert.throws(() => http.request({ host, path: '/a b' }), { code: 'ERR_UNESCAPED_CHARACTERS' });
  assert.throws(() => http.request({ host, path: '/\u010d\u010a' }), { code: 'ERR_UNESCAPED_CHARACTERS' });
  assert.throws(() => http.request({ host, method: 'GET /' }), { code: 'ERR_INVALID_HTTP_TOKEN' });
  assert.throws(() => http.request({ host: 'a\r\nB: c' }), { code: 'ERR_INVALID_CHAR' });
});

test('a request fails once, however often its socket does', async () => {
  const [socket] = require('node:stream').duplexPair();
  const errors = [];
  const request = http
    .get({ createConnection: () => socket })
    .on('error', ({ message }) => errors.push(message));
  await when(request, 'socket');
  socket.emit('error', new Error('first'));
  socket.destroy(new Error('second'));
  await when(request, 'close');
  assert.deepEqual(errors, ['first']);
});
