'use strict';
// ioredis against a redis-server from the PATH, on a socket of its own.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const Redis = require('ioredis');
const { inParallel } = require('../harness/drive.cjs');

const path = `${os.tmpdir()}/bench-redis-${process.pid}`;

const getting = (width, value) => async (n) => {
  const server = spawn('redis-server', ['--port', '0', '--unixsocket', path, '--save', '']);
  await once(server, 'spawn');
  const client = new Redis({ path, retryStrategy: () => 1, maxRetriesPerRequest: 5000 }).on(
    'error',
    () => {},
  );
  await client.set('key', value);
  await inParallel(n, width, (done) =>
    client.get('key', (error, got) => done(error ?? (got.length !== value.length && new Error('Cut short')))),
  );
  client.disconnect();
  server.kill('SIGKILL');
  await once(server, 'exit');
  fs.rmSync(path);
};

module.exports = {
  'GET, small': getting(1, 'value'),
  'GET, small, 64 at once': getting(64, 'value'),
  'GET, 256 KiB': getting(1, 'x'.repeat(256 * 1024)),
};
