'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const net = require('node:net');
const { duplexPair } = require('node:stream');
const { setImmediate: nextTurn } = require('node:timers/promises');
const tls = require('node:tls');
const { issue } = require('../certificates.cjs');
const { test, seeded } = require('../harness.cjs');
const { listen, when } = require('../http/helpers.cjs');
const { eventsOf, readAll, pair: plainPair } = require('../net/support.cjs');
const { authority, identity, trusted, serve, connect, pair } = require('./support.cjs');

const EVENTS = ['connect', 'secureConnect', 'finish', 'end'];

/** Both ends of TLS over `near` and `far`. */
const secure = (near, far) => [
  tls.connect({ ...trusted(), socket: near }),
  new tls.TLSSocket(far, { isServer: true, ...identity }),
];

test('each direction ends by itself', async (t) => {
  const { port } = await serve(t, { allowHalfOpen: true }, async (peer) =>
    peer.end(`${await readAll(peer)}!`),
  );
  const client = connect(t, port).end('ping');
  const [events, reply] = await Promise.all([eventsOf(client, EVENTS), readAll(client)]);
  assert.deepEqual(events, [...EVENTS, 'close false']);
  assert.equal(`${reply}`, 'ping!');
});

test('the name chooses the certificate, and the server the protocol', async (t) => {
  const contexts = { 'late.test': tls.createSecureContext(issue(['late.test'], { issuer: authority })) };
  const SNICallback = (name, answer) => setImmediate(answer, null, contexts[name]);
  const options = { SNICallback, ALPNProtocols: ['b', 'a'] };
  for (const servername of ['late.test', 'localhost']) {
    const { client, peer } = await pair(t, options, { servername, ALPNProtocols: ['a', 'b'] });
    assert.equal(client.getPeerCertificate().subject.CN, servername);
    assert.deepEqual([peer.servername, peer.alpnProtocol, client.alpnProtocol], [servername, 'b', 'b']);
  }
  const { port } = await serve(t, options);
  await assert.rejects(once(connect(t, port, { ALPNProtocols: ['c'] }), 'secureConnect'), {
    code: 'ERR_SSL_TLSV1_ALERT_NO_APPLICATION_PROTOCOL',
  });
});

for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
  test(`a ${maxVersion} session is resumed by the servers that have its keys`, async (t) => {
    const start = (ticketKeys) =>
      serve(t, { maxVersion, ticketKeys }, (peer) => peer.end(`${peer.isSessionReused()}`));
    const keys = randomBytes(48);
    const [first, twin, other] = [await start(keys), await start(keys), await start()];
    const [session] = await once(connect(t, first.port).resume(), 'session');
    assert.equal(`${await readAll(connect(t, twin.port, { session }))}`, 'true');
    assert.equal(`${await readAll(connect(t, other.port, { session }))}`, 'false');
  });
}

test('a damaged session costs a full handshake', async (t) => {
  const { client } = await pair(t, {}, { session: Buffer.from('damaged') });
  assert.deepEqual([client.authorized, client.isSessionReused()], [true, false]);
});

test('an open connection is upgraded, as a database client does it', async (t) => {
  const { client: near, peer: far } = await plainPair(t);
  far.once('data', () => {
    far.write('S');
    const peer = new tls.TLSSocket(far, { isServer: true, ...identity });
    peer.pipe(peer);
  });
  near.write('SSLRequest');
  assert.equal(`${await once(near, 'data')}`, 'S');
  const client = tls.connect({ socket: near, servername: 'localhost', ca: authority.cert });
  assert.equal(`${await readAll(client.end('SELECT 1'))}`, 'SELECT 1');
  assert.equal(client.authorized, true);
  if (!near.closed) await once(near, 'close');
});

test('a server takes over a socket whose hello was peeked at', async (t) => {
  const server = tls.createServer(identity, (peer) => peer.end('found'));
  const front = net.createServer((lower) =>
    lower.once('data', (hello) => {
      lower.pause().unshift(hello);
      server.emit('connection', lower);
    }),
  );
  assert.equal(`${await readAll(connect(t, await listen(t, front)))}`, 'found');
});

const TRANSPORTS = {
  'a socket': async (t) => Object.values(await plainPair(t)),
  'a Duplex': () => duplexPair(),
  TLS: async (t) => Object.values(await pair(t)),
};

for (const [name, transport] of Object.entries(TRANSPORTS)) {
  test(`writes of any size arrive whole over ${name}, across pauses`, async (t) => {
    const [client, peer] = secure(...(await transport(t)));
    const random = seeded(name.length);
    const data = randomBytes(3 << 20);
    peer.pipe(peer);
    client.on('data', () => random(4) === 0 && setImmediate(() => client.resume(), client.pause()));
    const echoed = readAll(client);
    for (let at = 0, size; at < data.length; at += size) {
      size = random([10, 20_000, 300_000][random(3)]);
      if (!client.write(data.subarray(at, at + size))) await once(client, 'drain');
    }
    await once(client.end(), 'close');
    assert(data.equals(await echoed));
  });

  test(`a reader that stops holds back the writer over ${name}`, async (t) => {
    const [client, peer] = secure(...(await transport(t)));
    t.after(() => [client, peer].map((socket) => socket.on('error', () => {}).destroy()));
    await once(client, 'secureConnect');
    const block = Buffer.alloc(1 << 16);
    let written = 0;
    for (let idleTurns = 0; idleTurns < 200 && written < 2 ** 26; idleTurns++) {
      if (!client.writableNeedDrain) {
        client.write(block);
        written += block.length;
        idleTurns = 0;
      }
      await nextTurn();
    }
    assert(written < 2 ** 26);
    assert(peer.readableLength < 2 ** 19);
    peer.resume();
    await once(client, 'drain');
  });
}

test('a Duplex is read to its end after close_notify', async () => {
  const [near, far] = duplexPair();
  https.createServer(identity).emit('connection', far);
  const client = tls.connect({ ...trusted(), socket: near }, () => client.end()).resume();
  await Promise.all([once(far, 'end'), once(client, 'close')]);
});

test('what is written just before destroy() is sent', async (t) => {
  const { client, peer } = await pair(t);
  const written = new Promise((resolve) => peer.write('last words', resolve));
  peer.destroy();
  assert.ifError(await written);
  assert.equal(`${await readAll(client)}`, 'last words');
});

test('a server that hangs up, or is not TLS, fails the handshake', async (t) => {
  for (const [reply, code] of [
    ['', /^ECONNRESET$/],
    ['HTTP/1.1 400 Bad Request\r\n\r\n', /^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/],
  ]) {
    const server = net.createServer((peer) => peer.once('data', () => peer.end(reply)).on('error', () => {}));
    await assert.rejects(once(connect(t, await listen(t, server)), 'secureConnect'), { code });
  }
});

test('a handshake that fails under a waiting write is EPROTO', async (t) => {
  const port = await listen(t, http.createServer());
  const expected = { code: 'EPROTO', syscall: 'write', message: /^write EPROTO .*SSL routines/ };
  await assert.rejects(once(https.get({ ...trusted(port), agent: false }), 'response'), expected);
});

test("renegotiate()'s callback waits for the new handshake", async (t) => {
  const { port } = await serve(t, { maxVersion: 'TLSv1.2' }, (peer) => peer.resume());
  const client = connect(t, port).resume();
  const [before, after] = await new Promise((resolve) =>
    client.once('secureConnect', () => {
      const first = client.getFinished();
      client.renegotiate({}, () => resolve([first, client.getFinished()]));
    }),
  );
  assert.notDeepEqual(after, before);
});

test('a client that is silent, leaves or is not TLS is reported and closed', async (t) => {
  for (const [act, code, handshakeTimeout] of [
    [() => {}, 'ERR_TLS_HANDSHAKE_TIMEOUT', 1],
    [(client) => client.end(), 'ECONNRESET'],
    [(client) => client.write('GET / HTTP/1.1\r\n\r\n'), 'ERR_SSL_HTTP_REQUEST'],
  ]) {
    const server = https.createServer({ ...identity, handshakeTimeout });
    const client = net.connect(await listen(t, server), '127.0.0.1').resume();
    act(client);
    const [[error]] = await Promise.all([once(server, 'tlsClientError'), when(client, 'close')]);
    assert.equal(error.code, code);
  }
});

test('a handshake can time out, and be aborted', async (t) => {
  const port = await listen(t, net.createServer());
  const controller = new AbortController();
  const client = connect(t, port, { timeout: 1, signal: controller.signal });
  client.once('timeout', () => controller.abort());
  assert.deepEqual(await eventsOf(client, ['timeout']), ['timeout', 'ABORT_ERR', 'close true']);
});

test('a reset reaches the other end as ECONNRESET', async (t) => {
  const { client: near, peer: far } = await plainPair(t);
  const [client, peer] = secure(near, far);
  peer.on('error', () => {}).once('data', () => far.resetAndDestroy());
  client.resume().write('x');
  assert.deepEqual(await eventsOf(client, []), ['ECONNRESET', 'close true']);
});

test('clients that leave at any stage leave nothing behind', async (t) => {
  const large = Buffer.alloc(2 ** 23);
  const server = https.createServer(identity, (req, res) => req.method === 'GET' && res.end(large));
  const port = await listen(t, server);
  const descriptors = () => fs.readdirSync('/proc/self/fd').length;
  const stages = [
    (client) => when(client, 'connect'),
    (client) => when(client, 'secureConnect'),
    (client) =>
      client.write('POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf') && when(server, 'request'),
    (client) => client.write('GET / HTTP/1.1\r\nHost: a\r\n\r\n') && when(client, 'readable'),
  ];
  let before;
  for (const stage of [...stages, ...stages]) {
    const gone = when(server, 'connection').then((lower) => when(lower, 'close'));
    const client = connect(t, port);
    await stage(client);
    await Promise.all([gone, when(client.destroy(), 'close')]);
    before ??= descriptors();
  }
  assert(descriptors() <= before);
  await once(server.close(), 'close');
});

test('an HTTPS request that is aborted halfway is aborted at both ends', async (t) => {
  const server = https.createServer(identity, (_req, res) => res.write('part'));
  const controller = new AbortController();
  const req = https.get({ ...trusted(await listen(t, server)), agent: false, signal: controller.signal });
  const [[, served], [res]] = await Promise.all([once(server, 'request'), once(req, 'response')]);
  const ends = Promise.all([when(req, 'error'), when(res, 'error'), when(served, 'close')]);
  controller.abort();
  const [ofRequest, ofResponse] = await ends;
  assert.deepEqual(
    [ofRequest.code, ofResponse.code, served.writableEnded],
    ['ABORT_ERR', 'ECONNRESET', false],
  );
});

test('an agent reuses connections, and resumes sessions on new ones', async (t) => {
  const server = https.createServer(identity, (req, res) => res.end(`${req.socket.isSessionReused()}`));
  const options = { ...trusted(await listen(t, server)), agent: new https.Agent({ keepAlive: true }) };
  const [seen, secrets] = [[], []];
  options.agent.on('keylog', (line) => secrets.push(line));
  for (const connection of ['keep-alive', 'close', 'close']) {
    const req = https.get({ ...options, headers: { connection } });
    const [res] = await once(req, 'response');
    seen.push(`${req.reusedSocket} ${await readAll(res)}`);
    await nextTurn();
  }
  assert.deepEqual(seen, ['false false', 'true false', 'false true']);
  assert.equal(secrets.length, 10);
});

test('events run in the context that connected', async (t) => {
  const storage = new AsyncLocalStorage();
  const { port } = await serve(t, {}, (peer) => peer.end('x'));
  const client = storage.run('caller', () => connect(t, port));
  const seen = [];
  for (const name of ['secureConnect', 'data', 'end']) client.on(name, () => seen.push(storage.getStore()));
  await once(client, 'close');
  assert.deepEqual(seen, ['caller', 'caller', 'caller']);
});

for (const [cause, begin] of Object.entries({
  '_start()': (client) => client._start(),
  'a write': (client) => client.write('x'),
})) {
  test(`a TLSSocket that is made by hand says nothing until ${cause}`, async () => {
    const [near, far] = duplexPair();
    const client = new tls.TLSSocket(near);
    assert.equal(typeof client._handle._parentWrap.constructor, 'function');
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    assert.equal(far.readableLength, 0);
    const peer = new tls.TLSSocket(far, { isServer: true, ...identity });
    begin(client);
    await Promise.all([once(client, 'secure'), once(peer, 'secure')]);
    client.destroy();
    peer.destroy();
  });
}
