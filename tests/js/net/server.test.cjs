'use strict';
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { test, run } = require('../harness.cjs');
const { listen, pair, readAll, eventsOf } = require('./support.cjs');

test('a busy port is an error event, after which the server can listen elsewhere', async (t) => {
  const { port } = await listen(t);
  const server = net.createServer().listen(port, '127.0.0.1');
  const [error] = await once(server, 'error');
  assert.equal(error.message, `listen EADDRINUSE: address already in use 127.0.0.1:${port}`);
  assert.deepEqual([error.syscall, error.address, error.port], ['listen', '127.0.0.1', port]);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await once(server.close(), 'close');
});

test('close() waits for the connections', async (t) => {
  const { client, server } = await pair(t);
  let closed = false;
  server.close(() => (closed = true));
  assert.equal(await new Promise((resolve) => server.getConnections((_, count) => resolve(count))), 1);
  assert.equal(closed, false);
  client.end();
  await once(server, 'close');
});

test('a Unix socket gets its permissions, and its file goes with the server', async (t) => {
  const path = `${t.tempDir()}/é.sock`;
  const server = net.createServer((peer) => peer.end('local')).listen({ path, writableAll: true });
  assert.equal(server.address(), path);
  assert.equal(fs.statSync(path).mode & 0o222, 0o222);
  assert.equal(`${await readAll(net.connect(path))}`, 'local');
  server.close();
  assert.equal(fs.existsSync(path), false);
});

test('connections past maxConnections are dropped', async (t) => {
  const { server } = await pair(t);
  server.maxConnections = 1;
  const { port } = server.address();
  const events = eventsOf(net.connect(port, '127.0.0.1'), ['end']);
  const [dropped] = await once(server, 'drop');
  assert.deepEqual([dropped.localPort, dropped.remoteAddress], [port, '127.0.0.1']);
  assert.deepEqual(await events, ['end', 'close false']);
});

test('a block list keeps peers out, and keeps a client from connecting', async (t) => {
  const blockList = new net.BlockList();
  blockList.addSubnet('127.0.0.2', 31);
  const { port } = await listen(t, { blockList }, (peer) => peer.end('welcome'));
  const visit = async (localAddress) =>
    `${await readAll(net.connect({ port, host: '127.0.0.1', localAddress }))}`;
  assert.deepEqual([await visit('127.0.0.3'), await visit('127.0.0.4')], ['', 'welcome']);
  assert.equal(
    (await once(net.connect({ port, host: '127.0.0.2', blockList }), 'error'))[0].code,
    'ERR_IP_BLOCKED',
  );
  assert.equal(blockList.check('::ffff:127.0.0.2', 'ipv6'), true);

  const copy = new net.BlockList();
  blockList.addRange('::1', '::9', 'ipv6');
  copy.fromJSON(JSON.stringify(blockList));
  assert.deepEqual(copy.rules, blockList.rules);
  assert.deepEqual(structuredClone(blockList).rules, blockList.rules);
});

test('a bound socket hands its port to a server', async () => {
  const bound = new net.BoundSocket({ host: '127.0.0.1' });
  const { port } = bound.address();
  const server = net.createServer((peer) => peer.end('adopted')).listen(bound);
  assert.throws(() => bound.address(), { code: 'ERR_SOCKET_HANDLE_ADOPTED' });
  assert.equal(`${await readAll(net.connect(port, '127.0.0.1'))}`, 'adopted');
  server.close();
});

test('unreferenced servers and sockets let the process end', () => {
  const program = `
    const server = net.createServer((peer) => peer.unref()).unref().listen(0, '127.0.0.1', () => {
      const client = net.connect(server.address().port, '127.0.0.1', () => console.log('connected'));
      client.setTimeout(1e6).unref();
      client.ref().on('connect', () => client.unref());
    });`;
  const { status, stdout } = run(['-e', `const net = require('net'); ${program}`]);
  assert.deepEqual([status, stdout], [0, 'connected\n']);
});

test('isIP takes only the strict forms', () => {
  const versions = {
    '1.2.3.4': 4,
    '::ffff:1.2.3.4': 6,
    'fe80::1%any0': 6,
    '01.2.3.4': 0,
    '1.2.3': 0,
    '0.0.0.0': 4,
    '1.2.3.00': 0,
    '1.2.3.': 0,
    '1.2.3.4.': 0,
    '1.2.3.4.5': 0,
    '1..2.3': 0,
    '.1.2.3': 0,
    '1.2.3.256': 0,
    '1.2.3.4/': 0,
    '': 0,
    '::1%': 0,
    '255.0.199.249': 4,
    '256.1.1.1': 0,
    '1.2.3.4\n': 0,
    '1.2.3.4%eth0': 0,
    'ABCD::': 6,
    '12345::': 0,
    '::1\0': 0,
    'ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255': 6,
    'ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.2550': 0,
  };
  for (const [text, version] of Object.entries(versions)) assert.equal(net.isIP(text), version, text);
});

test('a BlockList compares all 128 bits, and an IPv4 address with the one that maps it', () => {
  const list = new net.BlockList();
  list.addSubnet('10.0.0.0', 8);
  list.addRange('2001:db8::ffff:ffff:ffff:ffff', '2001:db8:0:1::1', 'ipv6');
  const blocked = {
    '10.255.0.1': true,
    '11.0.0.0': false,
    '::ffff:10.0.0.1': true,
    '::10.0.0.1': false,
    '2001:db8:0:1::': true,
    '2001:db8:0:1::2': false,
    '3001:db8:0:1::': false,
  };
  for (const [address, expected] of Object.entries(blocked))
    assert.equal(list.check(address, address.includes(':') ? 'IPv6' : 'ipv4'), expected, address);
  assert.equal(list.check('10.0.0.1', 'ipv6'), false);
});
