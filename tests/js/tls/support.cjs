'use strict';
const { execFile } = require('node:child_process');
const { once } = require('node:events');
const tls = require('node:tls');
const { localhost } = require('../certificates.cjs');
const { listen } = require('../http/helpers.cjs');
const { runNginx } = require('../peers.cjs');

const { authority, server: identity } = localhost();

/** Options with which a client reaches, and accepts, a server that has `identity`. */
const trusted = (port) => ({ port, host: '127.0.0.1', ca: authority.cert });

async function serve(t, options, listener) {
  const server = tls.createServer({ ...identity, ...options }, listener);
  return { server, port: await listen(t, server) };
}

function connect(t, port, options) {
  const client = tls.connect({ ...trusted(port), ...options });
  t.after(() => client.destroy());
  return client;
}

/** Both ends of a secure connection. */
async function pair(t, serverOptions, clientOptions) {
  const { server, port } = await serve(t, serverOptions);
  const client = connect(t, port, clientOptions);
  const [[peer]] = await Promise.all([once(server, 'secureConnection'), once(client, 'secureConnect')]);
  t.after(() => peer.destroy());
  return { client, peer, server };
}

/** Runs a program to its end, while this process goes on serving. */
function exec(program, args, { input = '', ...options } = {}) {
  return new Promise((resolve) => {
    const settings = { timeout: 60_000, maxBuffer: 2 ** 26, ...options };
    const done = (error, stdout, stderr) => resolve({ status: error ? error.code : 0, stdout, stderr });
    execFile(program, args, settings, done)
      .stdin.on('error', () => {})
      .end(input);
  });
}

const curl = (args, input) =>
  exec('curl', ['-qsS', '--noproxy', '*', '--cacert', authority.certPath, ...args], { input });

/** Runs nginx with a TLS server that has these `directives` and `files`, and gives its socket's path. */
async function startNginx(t, directives, files, own = identity) {
  const dir = t.tempDir(files);
  await runNginx(
    t,
    dir,
    `server {
      listen unix:${dir}/socket ssl; root ${dir};
      ssl_certificate ${own.certPath}; ssl_certificate_key ${own.keyPath};
      ${directives}
    }`,
  );
  return `${dir}/socket`;
}

module.exports = { authority, identity, trusted, serve, connect, pair, exec, curl, startNginx };
