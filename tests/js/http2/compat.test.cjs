'use strict';
const assert = require('node:assert/strict');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const { buffer } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const { test } = require('../harness.cjs');
const { when } = require('../http/helpers.cjs');
const { pair, outcome, settle, record, POST } = require('./support.cjs');

const LARGE = randomBytes(3 * 2 ** 20);

test('a request and its response look like those of node:http', async (t) => {
  let events;
  const { session } = await pair(t, 'request', async (req, res) => {
    events = record(res, 'finish close');
    res.setHeader('X-A', 1);
    res.appendHeader('x-a', 2);
    res.addTrailers({ sum: 7 });
    res.writeHead(202, { 'x-b': req.socket.remoteAddress });
    res.end(`${req.method} ${req.url} ${req.httpVersion} ${await buffer(req)}`);
  });
  const { headers, body, trailers } = await outcome(session.request({ ...POST, ':path': '/a?b' }).end('hi'));
  assert.deepEqual([headers[':status'], headers['x-a'], headers['x-b']], [202, '1, 2', '127.0.0.1']);
  assert.deepEqual([`${body}`, trailers.sum], ['POST /a?b 2.0 hi', '7']);
  assert.deepEqual(events, ['finish', 'close']);
});

test('a large body is piped back', async (t) => {
  let piped;
  const { session } = await pair(t, 'request', (req, res) => (piped = pipeline(req, res)));
  assert((await outcome(session.request(POST).end(LARGE))).body.equals(LARGE));
  await piped;
});

test('a request without a body still ends', async (t) => {
  const { session } = await pair(t, 'request', async (req, res) => res.end(`${(await buffer(req)).length}`));
  assert.equal(`${(await outcome(session.request())).body}`, '0');
});

test('a paused request holds its sender', async (t) => {
  const { server, session } = await pair(t, 'request', () => {});
  const stream = session.request(POST).end(LARGE);
  const [req] = await once(server, 'request');
  await once(req, 'readable');
  await settle(session);
  assert.equal(stream.writableFinished, false);
  assert((await buffer(req)).equals(LARGE));
});

// On Node this body never ends.
if (process.versions.eddy) {
  test('a body that was paused can be read after the response', async (t) => {
    let request;
    const { session } = await pair(t, 'request', (req, res) => {
      request = req.pause();
      res.end();
    });
    await outcome(session.request(POST).end('kept'));
    await settle(session);
    assert.equal(`${await buffer(request)}`, 'kept');
  });
}

test("an upload that is cut short is aborted, and has no 'end'", async (t) => {
  const { server, session } = await pair(t, 'request', () => {});
  const stream = session.request(POST);
  stream.write('part');
  const [req] = await once(server, 'request');
  const seen = record(req.resume(), 'aborted end close');
  session.destroy();
  await when(req, 'close');
  await new Promise(setImmediate);
  assert.deepEqual(seen, ['aborted', 'close']);
});

test('HEAD and 204 drop the body, and still finish', async (t) => {
  const { server, session } = await pair(t, 'request', () => {});
  for (const [method, status] of [
    ['HEAD', 200],
    ['GET', 204],
  ]) {
    const result = outcome(session.request({ ':method': method }));
    const [, res] = await once(server, 'request');
    res.writeHead(status);
    await new Promise((resolve) => res.end('dropped', resolve));
    const { headers, body } = await result;
    assert.deepEqual([headers[':status'], body.length], [status, 0]);
  }
});

test('hints and 100 Continue come ahead of the response', async (t) => {
  const { session } = await pair(t, 'request', (_, res) => {
    res.writeEarlyHints({ link: '</a.css>; rel=preload' });
    res.end();
  });
  const stream = session.request({ expect: '100-continue' });
  const seen = record(stream, 'continue headers response');
  await outcome(stream);
  assert.deepEqual(seen, ['continue', 'headers', 'headers', 'response']);
  assert.equal((await outcome(session.request({ expect: 'other' }))).headers[':status'], 417);
});

test('the date that is filled in is sent, but is not among the headers that were set', async (t) => {
  const { session } = await pair(t, 'request', (req, res) => {
    if (req.url === '/own') res.setHeader('Date', 'own');
    res.sendDate = req.url !== '/none';
    res
      .writeHead(200)
      .end(`${res.getHeaders().date} ${res.hasHeader('date')} ${res.stream.sentHeaders.date}`);
  });
  const get = (path) => outcome(session.request({ ':path': path }));
  const [usual, own, none] = [await get('/'), await get('/own'), await get('/none')];
  assert.match(usual.headers.date, / GMT$/);
  assert.equal(`${usual.body}`, `undefined false ${usual.headers.date}`);
  assert.deepEqual([own.headers.date, `${own.body}`], ['own', 'own true own']);
  assert.deepEqual([none.headers.date, `${none.body}`], [undefined, 'undefined false undefined']);
});
