'use strict';
// An ordinary server, for --loops. It says what it does on standard output, a line of JSON at a time.
const fs = require('node:fs');
const http = require('node:http');
const { isMainThread, threadId } = require('node:worker_threads');

const loop = Number(process.env.EDDY_LOOP);
const say = (event, detail) => console.log(JSON.stringify({ event, loop, ...detail }));
const [path] = process.argv.slice(2);

function blockUntilExists(file) {
  say('blocked');
  while (!fs.existsSync(file)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
}

const server = http.createServer((request, response) => {
  const [, action, argument] = request.url.split('/');
  const answer = () => response.end(JSON.stringify({ loop, isMainThread, threadId, pid: process.pid }));
  if (action === 'throw') throw new Error('handler failed');
  if (action === 'exit') process.exit(Number(argument));
  if (action === 'block') blockUntilExists(decodeURIComponent(argument));
  if (action === 'watch') request.socket.on('close', () => say('closed'));
  if (action !== 'upload') return answer();
  say('uploading');
  request.resume().on('end', answer);
});

process.on('SIGTERM', () => server.close(() => process.exit(0)));
process.on('exit', (code) => say('exit', { code }));
if (path) fs.rmSync(path, { force: true });
server.listen(path ?? { port: 0, host: '127.0.0.1' }, () => say('listening', { address: server.address() }));
