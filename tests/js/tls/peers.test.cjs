'use strict';
// Against curl, openssl and nginx. Their servers listen on Unix sockets, so that no port has to be guessed.
const assert = require('node:assert/strict');
const { randomBytes, X509Certificate } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const { issue } = require('../certificates.cjs');
const { test } = require('../harness.cjs');
const { listen } = require('../http/helpers.cjs');
const { readAll } = require('../net/support.cjs');
const { startServer } = require('../peers.cjs');
const { authority, identity, serve, connect, exec, curl, startNginx } = require('./support.cjs');

const member = issue(['member'], { issuer: authority });
const LARGE = randomBytes(2 ** 20).toString('hex');
const MUTUAL = { requestCert: true, ca: authority.cert };

const echo = async (req, res) => res.end(await readAll(req));

async function send(options, body) {
  const req = https.request({ servername: 'localhost', ca: authority.cert, ...options }).end(body);
  const [res] = await once(req, 'response');
  return {
    res,
    reused: req.reusedSocket,
    resumed: res.socket.isSessionReused(),
    body: `${await readAll(res)}`,
  };
}

for (const version of ['1.2', '1.3']) {
  const opensslFlag = `-tls${version.replace('.', '_')}`;

  test(`curl uploads and downloads twice on one TLS ${version} connection`, async (t) => {
    const url = `https://127.0.0.1:${await listen(t, https.createServer(identity, echo))}/`;
    const args = ['--tls-max', version, '--data-binary', '@-', '-w', ' %{num_connects};', url, url];
    const { stdout, stderr } = await curl(args, LARGE);
    assert.equal(stderr, '');
    assert(stdout === `${LARGE} 1;${LARGE} 0;`);
  });

  test(`s_client gets its name, protocol and session over TLS ${version}`, async (t) => {
    const { server, port } = await serve(t, { ...MUTUAL, ALPNProtocols: ['b'] }, (peer) => {
      const { CN } = peer.getPeerCertificate().subject;
      peer.end(
        `${peer.getProtocol()} ${peer.servername} ${peer.alpnProtocol} ${CN} ${peer.isSessionReused()}`,
      );
    });
    server.addContext('*.named.test', { ...issue(['a.named.test'], { issuer: authority }), ...MUTUAL });
    const session = `${t.tempDir()}/session`;
    const args = [
      ['s_client', '-quiet', opensslFlag, '-connect', `127.0.0.1:${port}`, '-alpn', 'a,b'],
      ['-servername', 'a.named.test', '-verify_hostname', 'a.named.test', '-verify_return_error'],
      ['-CAfile', authority.certPath, '-cert', member.certPath, '-key', member.keyPath],
    ].flat();
    for (const [flag, resumed] of [
      ['-sess_out', false],
      ['-sess_in', true],
    ]) {
      const { status, stdout } = await exec('openssl', [...args, flag, session]);
      assert.deepEqual([stdout, status], [`TLSv${version} a.named.test b member ${resumed}`, 0]);
    }
  });

  test(`s_server takes our certificate and resumes our TLS ${version} session`, async (t) => {
    const path = `${t.tempDir()}/socket`;
    const args = [
      ['s_server', '-rev', opensslFlag, '-unix', path, '-cert', identity.certPath, '-key', identity.keyPath],
      ['-Verify', '1', '-verify_return_error', '-CAfile', authority.certPath, '-alpn', 'b'],
    ];
    await startServer(t, 'openssl', args.flat(), path);
    let session;
    for (const resumed of [false, true]) {
      const client = connect(t, undefined, { path, ...member, ALPNProtocols: ['a', 'b'], session });
      client.on('session', (saved) => (session = saved)).write('stressed\n');
      assert.equal(`${await once(client, 'data')}`, 'desserts\n');
      assert.deepEqual([client.alpnProtocol, client.isSessionReused()], ['b', resumed]);
      await once(client.end(), 'close');
    }
  });

  test(`nginx serves our client over TLS ${version}`, async (t) => {
    const socketPath = await startNginx(
      t,
      `ssl_protocols TLSv${version}; ssl_verify_client on; ssl_client_certificate ${authority.certPath};
      add_header Seen "$ssl_protocol $ssl_server_name $ssl_client_s_dn";`,
      { 'large.txt': LARGE },
    );
    const options = {
      socketPath,
      path: '/large.txt',
      ...member,
      agent: new https.Agent({ keepAlive: true }),
    };
    const seen = [];
    for (const connection of ['keep-alive', 'close', 'close']) {
      const { res, body, reused, resumed } = await send({ ...options, headers: { connection } });
      assert.equal(res.headers.seen, `TLSv${version} localhost CN=member`);
      assert(body === LARGE);
      seen.push(`${reused} ${resumed}`);
    }
    assert.deepEqual(seen, ['false false', 'true false', 'false true']);
  });
}

test('curl needs a certificate for a server that asks for one', async (t) => {
  const server = https.createServer({ ...identity, ...MUTUAL }, (req, res) =>
    res.end(req.socket.getPeerCertificate().subject.CN),
  );
  const url = `https://127.0.0.1:${await listen(t, server)}/`;
  assert.equal((await curl(['--cert', member.certPath, '--key', member.keyPath, url])).stdout, 'member');
  const [[error], { status }] = await Promise.all([once(server, 'tlsClientError'), curl([url])]);
  assert.equal(error.code, 'ERR_SSL_PEER_DID_NOT_RETURN_A_CERTIFICATE');
  assert.notEqual(status, 0);
});

test("an OCSP response from openssl's responder is stapled", async (t) => {
  const { serialNumber } = new X509Certificate(identity.cert);
  const dir = t.tempDir({ index: `V\t491231000000Z\t\t${serialNumber}\tunknown\t/CN=localhost\n` });
  const args = [
    ['ocsp', '-index', `${dir}/index`, '-CA', authority.certPath],
    ['-respout', `${dir}/response`, '-ndays', '1'],
    ['-rsigner', authority.certPath, '-rkey', authority.keyPath, '-no_nonce'],
    ['-issuer', authority.certPath, '-cert', identity.certPath],
  ];
  await exec('openssl', args.flat());
  const response = fs.readFileSync(`${dir}/response`);
  for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
    const server = https.createServer({ ...identity, ca: authority.cert, maxVersion }, echo);
    server.on('OCSPRequest', (_certificate, _issuer, answer) => setImmediate(answer, null, response));
    const port = await listen(t, server);
    assert.deepEqual(await once(connect(t, port, { requestOCSP: true }), 'OCSPResponse'), [response]);
    assert.equal((await curl(['--cert-status', `https://127.0.0.1:${port}/`])).stderr, '');
  }
});

test('TLS 1.1 is refused by default', async (t) => {
  const { server, port } = await serve(t);
  const args = ['s_client', '-tls1_1', '-cipher', 'DEFAULT@SECLEVEL=0', '-connect', `127.0.0.1:${port}`];
  const [[error]] = await Promise.all([once(server, 'tlsClientError'), exec('openssl', args)]);
  assert.equal(error.code, 'ERR_SSL_UNSUPPORTED_PROTOCOL');
});

test('an nginx whose certificate has expired is refused', async (t) => {
  const socketPath = await startNginx(t, '', {}, issue(['localhost'], { issuer: authority, expired: true }));
  await assert.rejects(send({ socketPath }), { code: 'CERT_HAS_EXPIRED' });
});

for (const [scheme, create] of Object.entries({
  http: () => http.createServer(echo),
  https: () => https.createServer(identity, echo),
})) {
  test(`nginx proxies to our ${scheme} server`, async (t) => {
    const socketPath = await startNginx(
      t,
      `location / {
        proxy_pass ${scheme}://127.0.0.1:${await listen(t, create())};
        proxy_ssl_verify on; proxy_ssl_name localhost; proxy_ssl_trusted_certificate ${authority.certPath};
      }`,
    );
    const bodies = Array.from({ length: 8 }, (_, index) => LARGE.slice(0, index ** 7));
    const replies = await Promise.all(
      bodies.map((body) => send({ socketPath, method: 'POST', agent: false }, body)),
    );
    for (const [index, { res, body }] of replies.entries()) {
      assert.equal(res.statusCode, 200);
      assert(body === bodies[index]);
    }
  });
}
