'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { execFile } = require('node:child_process');
const { once } = require('node:events');
const http = require('node:http');
const { Readable, Writable, duplexPair } = require('node:stream');
const { buffer, text } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const { promisify } = require('node:util');
const { onEddy, test, seeded } = require('../harness.cjs');
const { serve, dial, request, reply, when, CLOSE } = require('./helpers.cjs');

test('curl uploads in chunks and gets them back', async (t) => {
  const { port } = await serve(t, (req, res) => req.pipe(res));
  const curl = promisify(execFile)('curl', ['-sS', '--noproxy', '*', '-T', '-', `http://127.0.0.1:${port}/`]);
  const body = 'héllo '.repeat(50_000);
  curl.child.stdin.end(body);
  assert.equal((await curl).stdout, body);
});

test('a length that a framework announces in _contentLength frames the body', async (t) => {
  const site = await serve(t, (_, res) => {
    res._contentLength = 5;
    res.writeHead(200).write('he');
    res.end('llo');
  });
  assert.equal(await dial(site, request('GET /', CLOSE)).ended, reply('hello', 'close'));
});

test('a request that is cut off fails on a socket that has ended', async (t) => {
  const site = await serve(t, () => {});
  dial(site, request('POST /', 'Content-Length: 9')).end();
  const [error, socket] = await once(site.server, 'clientError');
  assert.deepEqual([error.code, socket.readable], ['HPE_INVALID_EOF_STATE', false]);
});

test('pipelined responses keep their order, however they are written', async (t) => {
  const random = seeded(7);
  const bodies = Array.from({ length: 400 }, (_, n) =>
    `${n};`.repeat(random(20) === 0 ? 30_000 : random(40)),
  );
  const site = await serve(t, (req, res) => {
    const body = bodies[req.url.slice(1)];
    const answer = [
      () => res.end(body),
      () => res.end(Buffer.from(body)),
      () => {
        res.setHeader('Content-Length', body.length).write(body.slice(0, 3));
        setImmediate(() => res.end(body.slice(3), 'latin1'));
      },
      () => {
        res.cork();
        res.end(body);
      },
    ][random(4)];
    [answer, () => setImmediate(answer), () => queueMicrotask(answer)][random(3)]();
  });
  const wire = bodies
    .map((_, n) => request(`GET /${n}`, ...(n === bodies.length - 1 ? [CLOSE] : [])))
    .join('');
  const received = (await dial(site, wire).ended).split(/HTTP\/1\.1 200 OK\r\n.*?\r\n\r\n/s).slice(1);
  assert.deepEqual(received, bodies);
});

test('a request gives the same headers and body however late it is read', async (t) => {
  const readers = {
    '/now': (req) => text(req),
    '/late': (req) => new Promise(setImmediate).then(() => text(req)),
    '/events': async (req) => {
      let body = '';
      await once(
        req.setEncoding('utf8').on('data', (part) => (body += part)),
        'end',
      );
      return body;
    },
  };
  const long = 'v'.repeat(300);
  const site = await serve(t, async (req, res) => {
    const body = await readers[req.url](req);
    res.end(`${body === 'né'} ${req.complete} ${req.headers['x-long'] === long} ${req.rawHeaders[2]}`);
  });
  for (const path of Object.keys(readers)) {
    const wire = `${request(`PUT ${path}`, `X-LONG: ${long}`, 'Content-Length: 3', CLOSE)}n\xc3\xa9`;
    assert.equal(await dial(site, wire).ended, reply('true true true X-LONG', 'close'));
  }
});

test('trailers travel both ways', async (t) => {
  const site = await serve(t, async (req, res) => {
    res.write(await text(req));
    res.addTrailers(req.trailers);
    res.end();
  });
  const chunks = '2\r\nhi\r\n0\r\nsum: 1\r\n\r\n';
  const received = await dial(site, request('PUT /', 'Transfer-Encoding: chunked', CLOSE) + chunks).ended;
  assert.equal(received, `HTTP/1.1 200 OK\r\n${CLOSE}\r\nTransfer-Encoding: chunked\r\n\r\n${chunks}`);
});

test('events come in order, and an unread request ends up closed', async (t) => {
  const site = await serve(t);
  dial(site, request('GET /') + request('GET /', CLOSE));
  const events = [];
  const untouched = await new Promise((resolve) => {
    site.server.once('request', (req, res) => {
      for (const name of ['finish', 'close']) res.on(name, () => events.push(`res ${name}`));
      for (const name of ['end', 'close']) req.on(name, () => events.push(`req ${name}`));
      res.end('', () => events.push('callback'));
      site.server.once('request', (next, response) => response.end().on('close', () => resolve(next)));
    });
  });
  await new Promise(setImmediate);
  assert.deepEqual(events, ['callback', 'res finish', 'req end', 'res close', 'req close']);
  assert.deepEqual([untouched.readableEnded, untouched.destroyed, untouched.aborted], [true, true, false]);
});

test('messages survive new prototypes, and implicit headers go through writeHead', async (t) => {
  const site = await serve(t, (req, res) => {
    Object.setPrototypeOf(req, Object.create(http.IncomingMessage.prototype));
    Object.setPrototypeOf(res, Object.create(http.ServerResponse.prototype));
    const { writeHead } = res;
    res.writeHead = (status) => writeHead.call(res, status + 1, { 'X-Host': req.headers.host });
    res.end('é');
  });
  const expected = `HTTP/1.1 201 Created\r\nX-Host: a\r\n${CLOSE}\r\nContent-Length: 2\r\n\r\n\xc3\xa9`;
  assert.equal(await dial(site, request('GET /', CLOSE)).ended, expected);
});

test('a head that is flushed from inside end() states the whole length', async (t) => {
  const site = await serve(t, (_, res) => {
    const { writeHead } = res;
    res.writeHead = (status) => writeHead.call(res, status).flushHeaders();
    res.end('body');
  });
  if (onEddy) assert.equal(await dial(site, request('GET /', CLOSE)).ended, reply('body', 'close'));
});

test('a patched socket.write and a data listener see the traffic', async (t) => {
  const site = await serve(t, (_, res) => res.end('x'));
  let seen = '';
  site.server.on('connection', (socket) => {
    const { write } = socket;
    socket.write = (data, ...rest) => {
      seen += data;
      return write.call(socket, data, ...rest);
    };
    socket.prependListener('data', (data) => (seen += data));
  });
  await dial(site, request('GET /', CLOSE)).ended;
  assert.match(seen, /^GET \/ .*HTTP\/1\.1 200 OK.*x$/s);
});

test('any Duplex can be a connection', async () => {
  const [near, far] = duplexPair();
  http.createServer((req, res) => res.end(req.url)).emit('connection', far);
  for (const byte of request('GET /a') + request('GET /b', CLOSE)) near.write(byte);
  assert.equal(
    (await text(near)).replace(/^(Date|Keep-Alive): .*\r\n/gm, ''),
    reply('/a') + reply('/b', 'close'),
  );
});

test('a response works without a connection', async () => {
  const res = Object.create(http.ServerResponse.prototype);
  http.ServerResponse.call(res, { method: 'GET' });
  let wire = '';
  res.assignSocket(new Writable({ write: (data, _, done) => done(void (wire += data)) }));
  await once(res.setHeader('A', 1).end('body'), 'finish');
  assert.match(res._header, /^HTTP\/1\.1 200 OK\r\nA: 1\r\nDate: .*Content-Length: 4\r\n\r\n$/s);
  assert.equal(wire, `${res._header}body`);
});

test('text that would leave its field is refused', () => {
  const res = new http.ServerResponse({ method: 'GET' });
  for (const bad of ['a\r\nB: c', 'a\n', '\0', '\u010d\u010a']) {
    assert.throws(() => res.setHeader('A', ['ok', bad]), { code: 'ERR_INVALID_CHAR' });
    assert.throws(() => res.setHeader(bad, 'a'), { code: 'ERR_INVALID_HTTP_TOKEN' });
    assert.throws(() => res.writeHead(200, 'OK', { A: bad }), { code: 'ERR_INVALID_CHAR' });
    assert.throws(() => res.writeHead(200, bad), { code: 'ERR_INVALID_CHAR' });
    assert.throws(() => res.addTrailers({ A: bad }), { code: 'ERR_INVALID_CHAR' });
  }
  assert.equal(res.headersSent, false);
});

test('a bad request gets its status, even while more of it is coming', async (t) => {
  const site = await serve(t, () => assert.fail('the handler ran'));
  const cases = [[request('GET /', 'A : b'), '400 Bad Request']];
  if (onEddy) {
    cases.push(
      [request('GET /', `A: ${'a'.repeat(1 << 20)}`), '431 Request Header Fields Too Large'],
      [request(`GET /${'a'.repeat(1 << 20)}`), '414 URI Too Long'],
      [request('GET /', 'Host: b'), '400 Bad Request'],
      ['GET / HTTP/2.0\r\n\r\n', '505 HTTP Version Not Supported'],
    );
  }
  for (const [wire, status] of cases) {
    assert.equal(await dial(site, wire).ended, `HTTP/1.1 ${status}\r\n${CLOSE}\r\n\r\n`);
  }
});

test('a slow head gets 408, and an idle connection is closed', async (t) => {
  const slow = await serve(t, undefined, { headersTimeout: 20, connectionsCheckingInterval: 10 });
  assert.match(await dial(slow, '').ended, /^HTTP\/1\.1 408 /);
  const idle = await serve(t, (_, res) => res.end(), { keepAliveTimeout: 10, keepAliveTimeoutBuffer: 0 });
  assert.equal(await dial(idle, request('GET /')).ended, reply(''));
});

test('an upgrade hands over the real socket and the bytes after the head', async (t) => {
  const site = await serve(t);
  const client = dial(site, `${request('GET /', 'Connection: upgrade', 'Upgrade: echo')}early`);
  const [req, socket, head] = await once(site.server, 'upgrade');
  assert.equal(socket, req.socket);
  socket.unshift(head);
  socket.pipe(socket);
  client.end(' late');
  assert.equal(await client.ended, 'early late');
});

test("an upgrade's own body stays with the request", async (t) => {
  const site = await serve(t);
  const client = dial(site, request('PUT /', 'Connection: upgrade', 'Upgrade: echo', 'Content-Length: 4'));
  const [req, stream] = await once(site.server, 'upgrade');
  client.write('bodyrest');
  const [body, [rest]] = await Promise.all([text(req), once(stream, 'data')]);
  assert.deepEqual([body, `${rest}`], ['body', 'rest']);
});

test('an unread upload stops the client', async (t) => {
  const site = await serve(t);
  const size = 48 << 20;
  const client = dial(site, request('PUT /', `Content-Length: ${size}`, CLOSE));
  client.write(Buffer.alloc(size));
  const [req, res] = await once(site.server, 'request');
  if (!req.socket.isPaused()) await once(req.socket, 'pause');
  for (let turn = 0; turn < 50; turn++) await new Promise(setImmediate);
  assert.ok(req.readableLength < 4 << 20 && client.writableLength > 0);
  res.end(`${(await buffer(req)).length}`);
  assert.equal(await client.ended, reply(`${size}`, 'close'));
});

test('a body that nobody reads is dropped, and the connection goes on', async (t) => {
  const site = await serve(t, (req, res) =>
    req.method === 'PUT' ? req.socket.once('pause', () => res.end()) : res.end(),
  );
  const wire = request('PUT /', 'Content-Length: 1000000') + 'x'.repeat(1e6) + request('GET /', CLOSE);
  assert.equal(await dial(site, wire).ended, reply('') + reply('', 'close'));
});

test('a client that leaves aborts the signal and fails a pipeline', async (t) => {
  const site = await serve(t);
  const client = dial(site, request('GET /'));
  const [req, res] = await once(site.server, 'request');
  const aborted = once(req.signal, 'abort');
  const endless = new Readable({ read: () => endless.push(Buffer.alloc(9000)) });
  client.once('data', () => client.destroy());
  await assert.rejects(pipeline(endless, res));
  await aborted;
});

test('close() ends idle connections and waits for busy ones', async (t) => {
  const site = await serve(t, (req, res) => req.url === '/quick' && res.end());
  const idle = dial(site, request('GET /quick'));
  await once(idle, 'data');
  const busy = dial(site, request('GET /slow', CLOSE));
  const [, res] = await once(site.server, 'request');
  const closed = when(site.server.close(), 'close');
  assert.equal(await idle.ended, reply(''));
  res.end('late');
  assert.equal(await busy.ended, reply('late', 'close'));
  await closed;
});

test('close() does not cut a response that a slow client is still reading', async (t) => {
  if (!onEddy) return;
  const site = await serve(t);
  const client = dial(site, request('GET /')).pause();
  const [, res] = await once(site.server, 'request');
  const body = 'x'.repeat(24 << 20);
  res.end(body);
  await new Promise(setImmediate);
  site.server.close();
  assert.ok((await client.resume().ended) === reply(body));
});

test("one request's asynchronous context does not reach the next", async (t) => {
  if (!onEddy) return;
  const storage = new AsyncLocalStorage();
  const site = await serve(t, (req, res) => {
    res.end(`${storage.getStore()}`);
    storage.enterWith(req.url);
  });
  const received = await dial(site, request('GET /a') + request('GET /b', CLOSE)).ended;
  assert.equal(received, reply('undefined') + reply('undefined', 'close'));
});

test('a body that comes with its head is decoded as one that comes later is', async (t) => {
  const server = await serve(t, (req, res) => {
    let body = '';
    req.setEncoding(req.url.slice(1)).on('data', (piece) => (body += piece));
    req.on('end', () => res.end(encodeURIComponent(body)));
  });
  for (const bytes of ['plain', '\xef\xbb\xbf\xe2\x82\xac', 'a\xffb\xe2\x82', '\xf0\x9f\x98\x80\0']) {
    for (const encoding of ['utf8', 'latin1', 'hex']) {
      const wire = request(`POST /${encoding}`, `Content-Length: ${bytes.length}`, CLOSE) + bytes;
      const decoded = encodeURIComponent(Buffer.from(bytes, 'latin1').toString(encoding));
      assert.equal(await dial(server, wire).ended, reply(decoded, 'close'));
    }
  }
});

test('a handler hears at once that its request has gone bad, though the peer stays', async (t) => {
  const { promise, resolve } = Promise.withResolvers();
  const server = await serve(t, () => client.write('?'));
  server.server.on('request', ({ socket }) => {
    const { end } = socket;
    socket.end = (...args) => setImmediate(() => resolve(socket.errored)) && end.apply(socket, args);
    socket.on('error', resolve);
  });
  const client = dial(server, request('POST /', 'Transfer-Encoding: chunked')).pause();
  assert.equal((await promise)?.code, 'HPE_INVALID_CHUNK_SIZE');
  assert.match(await client.resume().ended, /^HTTP\/1.1 400 /);
});

test('a handler that answers first and then reads gets the whole body', async (t) => {
  const { promise, resolve } = Promise.withResolvers();
  const server = await serve(t, (req, res) => {
    res.end('accepted');
    let body = '';
    req.on('data', (piece) => (body += piece)).on('end', () => resolve(body));
  });
  const client = dial(server, `${request('POST /', 'Content-Length: 6')}abc`);
  await when(client, 'data');
  client.end('def');
  assert.equal(await promise, 'abcdef');
});

test("a request's listeners come and go as any readable stream's do", () => {
  const random = seeded(11);
  const names = ['data', 'end', 'error', 'close', 'aborted', 'other', 'newListener', 'removeListener'];
  const methods = ['on', 'addListener', 'once', 'prependListener', 'off', 'removeListener', 'removeListener'];
  for (let round = 0; round < 200; round++) {
    const sides = [new http.IncomingMessage(null), new Readable({ read() {} })].map((stream) => {
      const heard = [];
      return { stream, heard, listeners: [0, 1].map((id) => (name) => heard.push([id, name])) };
    });
    for (let step = 0; step < 12; step++) {
      const [method, name, id] = [methods[random(7)], names[random(round % 2 ? 8 : 6)], random(2)];
      const [ours, theirs] = sides.map(({ stream, heard, listeners }) => {
        assert.equal(stream[method](name, listeners[id]), stream);
        const ids = names.map((each) => stream.listeners(each).map((one) => listeners.indexOf(one)));
        return [ids, heard, stream._eventsCount, stream.eventNames().sort(), stream.readableFlowing];
      });
      assert.deepEqual(ours, theirs);
    }
  }
  for (const method of ['on', 'off'])
    assert.throws(() => new http.IncomingMessage(null)[method]('end'), { code: 'ERR_INVALID_ARG_TYPE' });
});

test("a tool that wraps Readable's methods sees a request's listeners", (t) => {
  const { on } = Readable.prototype;
  t.after(() => (Readable.prototype.on = on));
  const seen = [];
  Readable.prototype.on = function (name, listener) {
    seen.push(name);
    return on.call(this, name, listener);
  };
  new http.IncomingMessage(null).on('end', () => {});
  assert.deepEqual(seen, ['end']);
});
