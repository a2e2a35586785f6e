'use strict';
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const dgram = require('node:dgram');
const { on, once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { eddyOnly, test, run } = require('../harness.cjs');

const textOf = async (stream) => (await stream.toArray()).join('');
const ECHO = `process.on('message', (message) => process.send(message))`;

function start(t, script, options) {
  const child = spawn(process.execPath, ['-e', script], { stdio: ['ignore', 1, 2, 'ipc'], ...options });
  t.after(() => child.kill());
  return child;
}

async function take(child, count) {
  const messages = [];
  for await (const [message] of on(child, 'message')) if (messages.push(message) === count) return messages;
}

async function listen(t, options, listener) {
  const server = net.createServer(options, listener).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  return [server, () => net.connect(server.address().port, '127.0.0.1')];
}

test('JSON messages of any size arrive whole and in order', async (t) => {
  const child = start(t, ECHO);
  const sent = [0, null, 'line\nbreak é', { big: 'x'.repeat(2e6) }, [false]];
  for (const message of sent) child.send(message);
  assert.deepEqual(await take(child, sent.length), sent);
});

eddyOnly('send says when the peer is behind, and its callback hears if the message is lost', async () => {
  const deaf = spawn('cat', { stdio: ['pipe', 1, 2, 'ipc'] });
  const { promise: outcome, resolve } = Promise.withResolvers();
  assert.deepEqual([deaf.send('x'), deaf.send('x'.repeat(2e6), resolve)], [true, false]);
  deaf.stdin.end();
  assert.match((await outcome).code, /^(EPIPE|ECONNRESET|ERR_IPC_CHANNEL_CLOSED)$/);
});

test('advanced messages keep their types', async (t) => {
  const child = start(t, ECHO, { serialization: 'advanced' });
  const sent = { map: new Map([[1n, new Date(0)]]), bytes: Buffer.from('abc'), floats: Float64Array.of(0.5) };
  sent.self = sent;
  child.send(sent);
  assert.deepEqual(await take(child, 1), [sent]);
});

test('the channel is lines of JSON, which any program can speak', async () => {
  const script = `read -r line <&$NODE_CHANNEL_FD; echo "[$line]" >&$NODE_CHANNEL_FD`;
  const child = spawn('sh', ['-c', script], { stdio: ['ignore', 1, 2, 'ipc'] });
  child.send({ a: 1 });
  assert.deepEqual(await take(child, 1), [[{ a: 1 }]]);
});

test('messages wait for a listener', async (t) => {
  const child = start(t, `process.send(1); process.send(2); process.send({ cmd: 'NODE_done' }); ${ECHO}`);
  await once(child, 'internalMessage');
  assert.deepEqual(await take(child, 2), [1, 2]);
});

test('a disconnect is heard on both sides, and lets the child exit', async (t) => {
  const child = start(t, `process.on('disconnect', () => { process.exitCode = process.connected ? 1 : 7 })`);
  child.disconnect();
  const [, [code]] = await Promise.all([once(child, 'disconnect'), once(child, 'exit')]);
  assert.deepEqual([code, child.connected, child.channel], [7, false, null]);
  assert.equal((await new Promise((resolve) => child.send(1, resolve))).code, 'ERR_IPC_CHANNEL_CLOSED');
});

for (const ending of ['process.exit()', 'process.disconnect()']) {
  eddyOnly(`a large message is not cut short by ${ending}`, async (t) => {
    const [message] = await take(start(t, `process.send('x'.repeat(3e6)); ${ending}`), 1);
    assert.equal(message.length, 3e6);
  });
}

test('a server that is sent accepts connections in the child', async (t) => {
  const child = start(
    t,
    `process.on('message', (_, server) => { server.on('connection', (socket) => socket.end('child')); process.send(server.address()); })`,
  );
  const [server] = await listen(t, {});
  child.send('server', server);
  const [{ port }] = await take(child, 1);
  server.close();
  assert.equal(await textOf(net.connect(port, '127.0.0.1')), 'child');
});

const ECHO_SOCKETS = `process.on('message', (_, socket) => { socket.pipe(socket); process.send('taken'); })`;

test('sockets that are sent are served by the child, and still counted by their server', async (t) => {
  const child = start(t, ECHO_SOCKETS);
  const [server, connect] = await listen(t, { pauseOnConnect: true }, (socket) =>
    child.send('socket', socket),
  );
  const clients = [connect(), connect(), connect()];
  await take(child, clients.length);
  assert.equal(await new Promise((resolve) => server.getConnections((_, count) => resolve(count))), 3);
  const closed = once(server.close(), 'close');
  assert.deepEqual(await Promise.all(clients.map((client, index) => textOf(client.end(`${index}`)))), [
    '0',
    '1',
    '2',
  ]);
  await closed;
});

eddyOnly('no byte is lost from a socket that is sent while its peer is writing', async (t) => {
  const child = start(
    t,
    `process.on('message', (size, socket) => socket.on('data', (data) => size += data.length).on('end', () => process.send(size)))`,
  );
  const [, connect] = await listen(t, {}, (socket) =>
    socket.once('data', (data) => child.send(data.length, socket)),
  );
  connect().end(Buffer.alloc(2e6)).resume();
  assert.deepEqual(await take(child, 1), [2e6]);
});

test('a UDP socket that is sent receives in the child', async (t) => {
  const child = start(
    t,
    `process.on('message', (_, socket) => { socket.on('message', (data) => process.send(data + '')); process.send('taken'); })`,
  );
  const [socket, sender] = [dgram.createSocket('udp4'), dgram.createSocket('udp4')];
  t.after(() => sender.close());
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  const { port } = socket.address();
  child.send('udp', socket);
  await take(child, 1);
  await once(socket.close(), 'close');
  sender.send('hello', port, '127.0.0.1');
  assert.deepEqual(await take(child, 1), ['hello']);
});

test('what cannot be sent is refused', (t) => {
  const child = start(t, ECHO);
  assert.throws(() => child.send(), { code: 'ERR_MISSING_ARGS' });
  assert.throws(() => child.send(() => {}), { code: 'ERR_INVALID_ARG_TYPE' });
  assert.throws(() => child.send('x', {}), { code: 'ERR_INVALID_HANDLE_TYPE' });
});

test('fork does not hand on the code that it was started with', (t) => {
  const script = `${t.tempDir()}/child.cjs`;
  fs.writeFileSync(
    script,
    'console.log(process.execArgv.join(), process.argv[2], process.env.NODE_CHANNEL_FD)',
  );
  const { stdout } = run(['--no-warnings', '-e', `child_process.fork(process.argv[1], ['x'])`, script]);
  assert.equal(stdout, '--no-warnings x undefined\n');
});

test('the channel keeps a child running while anyone is counted as waiting on it', async (t) => {
  const child = start(
    t,
    `process.channel.refCounted();
    process.once('message', () => setImmediate(() => process.send('still here')));
    process.on('internalMessage', () => process.channel.unrefCounted());`,
  );
  const exited = once(child, 'exit');
  child.send('first');
  await take(child, 1);
  assert.equal(child.exitCode, null);
  child.send({ cmd: 'NODE_LEAVE' });
  assert.deepEqual(await exited, [0, null]);
});
