'use strict';
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { setTimeout: sleep } = require('node:timers/promises');

/** Starts a server program, which is stopped when the test ends, and waits until `path` takes connections. */
async function startServer(t, program, args, path) {
  const child = spawn(program, args, { stdio: ['pipe', 'ignore', 'pipe'] });
  let complaints = '';
  child.stderr.on('data', (text) => (complaints += text));
  const exited = once(child, 'exit');
  t.after(() => child.kill() && exited);
  while (child.exitCode === null && child.signalCode === null) {
    const probe = net.connect(path);
    const failure = await once(probe, 'connect').catch((error) => error);
    probe.destroy();
    if (!(failure instanceof Error)) return;
    await sleep(10);
  }
  throw new Error(`${program} ended with ${child.signalCode ?? `status ${child.exitCode}`}: ${complaints}`);
}

/** Runs nginx in `dir` with this content of an `http` block, which must listen on `dir`/socket. */
function runNginx(t, dir, site) {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${dir};`,
  );
  fs.writeFileSync(
    `${dir}/nginx.conf`,
    `user root; daemon off; master_process off; pid ${dir}/pid; events {}
    http { access_log off; client_max_body_size 0; ${temporary.join(' ')} ${site} }`,
  );
  return startServer(t, 'nginx', ['-p', dir, '-e', 'stderr', '-c', `${dir}/nginx.conf`], `${dir}/socket`);
}

module.exports = { startServer, runNginx };
