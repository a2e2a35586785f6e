'use strict';
// What a program may rely on although output is batched and header values are remembered.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { buffer, text } = require('node:stream/consumers');
const { test, seeded } = require('../harness.cjs');
const { CLOSE, dial, listen, request, serve, when } = require('./helpers.cjs');

/** Options for a request on a connection that has been used before. */
async function warmedUp(t, handler) {
  const { host, port } = await serve(t, handler);
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  t.after(() => agent.destroy());
  const first = http.get({ host, port, agent }, (res) => res.resume());
  await when(first, 'close');
  return { host, port, agent, method: 'POST' };
}

/** How many writes of a thousand bytes it takes to be told to wait. */
function writesUntilFull(message) {
  let count = 1;
  while (message.write('x'.repeat(1000))) count++;
  return count;
}

test("a socket destroyed on 'finish' has sent all of a response that outran its reader", async (t) => {
  let client;
  let size = 0;
  const server = await serve(t, async (req, res) => {
    const { socket } = req;
    do {
      size += 30_000;
      res.write(Buffer.alloc(30_000, '~'));
      await new Promise(setImmediate);
    } while (res.writableLength === 0);
    res.on('finish', () => socket.destroy()).end('!');
    client.resume();
  });
  client = dial(server, request('GET /')).pause();
  const received = await client.ended;
  assert.equal(received.replace(/[^~]+/g, '').length, size);
  assert.ok(received.endsWith('!\r\n0\r\n\r\n'));
});

test("small writes are told to wait at the high-water mark, and 'drain' follows", async (t) => {
  const counts = [];
  const options = await warmedUp(t, async (req, res) => {
    await text(req);
    counts.push(writesUntilFull(res));
    res.once('drain', () => res.end());
  });
  const req = http.request(options);
  await once(req, 'socket');
  await new Promise(setImmediate);
  counts.push(writesUntilFull(req));
  await once(req, 'drain');
  const [res] = await once(req.end(), 'response');
  assert.equal((await text(res)).length, counts[2] * 1000);
  // On a busy machine the batch may leave part-way through the writes, which makes room for as many again.
  assert.ok(
    Math.min(...counts) >= 64 && Math.min(...counts) <= 67 && Math.max(...counts) < 256,
    `${counts} writes`,
  );
});

test("a request's buffer may be reused once its write has called back", async (t) => {
  const options = await warmedUp(t, (req, res) => req.pipe(res));
  for (const size of [10, 4000, 8192, 12_000, 70_000]) {
    const req = http.request(options);
    const data = Buffer.alloc(size, 'a');
    req.write(data, () => req.end(data.fill('b')));
    const [res] = await once(req, 'response');
    assert.equal(`${await buffer(res)}`, 'a'.repeat(size) + 'b'.repeat(size));
  }
});

test('a queued request is not given a connection that the server has closed', async (t) => {
  let answered;
  const server = net.createServer((socket) => {
    socket.once('data', () => {
      answered = socket;
      socket.write('HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok');
    });
  });
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  t.after(() => agent.destroy());
  const options = { host: '127.0.0.1', port: await listen(t, server), agent };
  const [first, second] = [http.get(options), http.get(options)];
  first.on('response', (res) => res.on('data', () => answered.destroy()));
  const [res] = await once(second, 'response');
  assert.equal(await text(res), 'ok');
});

test('each response has its own header values, and a bad one is refused every time', async (t) => {
  const server = await serve(t, (req, res) => {
    const value = decodeURIComponent(req.url.slice(1));
    try {
      res.setHeader('X-Value', value);
    } catch (error) {
      res.setHeader('X-Value', error.code);
    }
    new http.ServerResponse(req).setHeader('X-Value', 'a').setHeader('X-Value', value.length > 0 ? 'a' : '');
    res.end();
  });
  const values = ['a', 'a', 'b', 'b', '', '', '%0A', '%0A', 'a'];
  const wire = values.map((value) => request(`GET /${value}`)).join('') + request('GET /c', CLOSE);
  const sent = [...(await dial(server, wire).ended).matchAll(/X-Value: (.*)\r/g)].map((match) => match[1]);
  assert.deepEqual(sent, ['a', 'a', 'b', 'b', '', '', 'ERR_INVALID_CHAR', 'ERR_INVALID_CHAR', 'a', 'c']);
});

test('a message with hundreds of fields finds each, whatever is set, appended and removed', () => {
  const random = seeded(5);
  const message = new http.OutgoingMessage();
  const model = new Map();
  for (let step = 0; step < 20_000; step++) {
    const name = `x-${random(2) ? random(200) : 0}`;
    // The number of fields swings above and below the size at which they are indexed.
    if (name !== 'x-0' && random(10) < (step % 4000 < 2000 ? 2 : 9)) {
      message.removeHeader(name);
      model.delete(name);
    } else {
      message.appendHeader(name, [step]);
      model.set(name, (model.get(name) ?? 0) + 1);
    }
    assert.equal(message.getHeader(name)?.length, model.get(name));
  }
  assert.deepEqual(message.getHeaderNames(), [...model.keys()]);
});

test('a header value, short or long, may hold a tab and any byte but the other controls', () => {
  for (const padding of ['', 'x'.repeat(40)]) {
    for (let code = 0; code <= 0x100; code++) {
      const validate = () => http.validateHeaderValue('a', padding + String.fromCharCode(code));
      if (code === 9 || (code >= 0x20 && code !== 0x7f && code <= 0xff)) assert.equal(validate(), undefined);
      else assert.throws(validate, { code: 'ERR_INVALID_CHAR' });
    }
  }
});
