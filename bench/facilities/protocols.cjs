'use strict';
// Client and server share one process, so each figure is the cost of both ends.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const http2 = require('node:http2');
const { WebSocket, WebSocketServer } = require('ws');
const { expectBody, inParallel, withServer } = require('../harness/drive.cjs');

const SMALL = Buffer.from('Hello, World!');
const LARGE = Buffer.alloc(2 ** 20, 'x');

const overHttp1 = (width, body) => (n) =>
  withServer(
    http.createServer((_req, res) => res.end(body)),
    async (port) => {
      const agent = new http.Agent({ keepAlive: true });
      await inParallel(n, width, (done) =>
        http.get({ host: '127.0.0.1', port, agent }, (res) => expectBody(res, body, done)),
      );
      agent.destroy();
    },
  );

const replying = (server, body) => server.on('request', (_req, res) => res.end(body));
const echoing = (server) => server.on('stream', (stream) => stream.pipe(stream));

const overHttp2 =
  (width, body, create = replying) =>
  (n) =>
    withServer(create(http2.createServer({ maxSessionMemory: 100 }), body), async (port) => {
      const session = http2.connect(`http://127.0.0.1:${port}`);
      const request = () =>
        create === echoing ? session.request({ ':method': 'POST' }).end(body) : session.request();
      await inParallel(n, width, (done) => expectBody(request(), body, done));
      session.close();
    });

function echoServer() {
  const server = http.createServer();
  new WebSocketServer({ server }).on('connection', (peer) => peer.on('message', (data) => peer.send(data)));
  return server;
}

const overWebSocket = (width, message) => (n) =>
  withServer(echoServer(), async (port) => {
    const client = new WebSocket(`ws://127.0.0.1:${port}`);
    await once(client, 'open');
    let echoed;
    client.on('message', (data) => {
      assert.equal(data.length, message.length);
      echoed();
    });
    await inParallel(n, width, (done) => {
      echoed = done;
      client.send(message);
    });
    client.close();
  });

/** An operation is one message to every client. */
function broadcast(count, message) {
  return (n) => {
    const server = http.createServer();
    const { clients: peers } = new WebSocketServer({ server });
    return withServer(server, async (port) => {
      const clients = Array.from({ length: count }, () => new WebSocket(`ws://127.0.0.1:${port}`));
      await Promise.all(clients.map((client) => once(client, 'open')));
      let heard;
      for (const client of clients) client.on('message', (data) => heard(data));
      await inParallel(n, 1, (done) => {
        let owedBytes = count * message.length;
        heard = (data) => (owedBytes -= data.length) === 0 && done();
        for (const peer of peers) peer.send(message);
      });
      for (const client of clients) client.close();
    });
  };
}

const overGlobalWebSocket = (message) => (n) =>
  withServer(echoServer(), async (port) => {
    const client = new globalThis.WebSocket(`ws://127.0.0.1:${port}`);
    client.binaryType = 'arraybuffer';
    await once(client, 'open');
    await inParallel(n, 1, (done) => {
      client.onmessage = ({ data }) =>
        done(data.byteLength === message.length ? null : new Error('Cut short'));
      client.send(message);
    });
    client.close();
  });

module.exports = {
  'http.get, small': overHttp1(1, SMALL),
  'http.get, small, 32 at once': overHttp1(32, SMALL),
  'http.get, 1 MiB': overHttp1(1, LARGE),
  'HTTP/2, small': overHttp2(1, SMALL),
  'HTTP/2, small, 32 at once': overHttp2(32, SMALL),
  'HTTP/2, 1 MiB': overHttp2(1, LARGE),
  'HTTP/2 piped echo, small, 32 at once': overHttp2(32, SMALL, echoing),
  'HTTP/2 piped echo, 1 MiB': overHttp2(1, LARGE, echoing),
  'global WebSocket echo, small': overGlobalWebSocket(SMALL),
  'global WebSocket echo, 1 MiB': overGlobalWebSocket(LARGE),
  'ws echo, small': overWebSocket(1, SMALL),
  'ws echo, small, 32 at once': overWebSocket(32, SMALL),
  'ws echo, 1 MiB': overWebSocket(1, LARGE),
  'ws broadcast to 50, small': broadcast(50, SMALL),
  'ws broadcast to 10, 1 MiB': broadcast(10, LARGE),
};
