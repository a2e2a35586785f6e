'use strict';
// Whom a client or a server accepts.
const assert = require('node:assert/strict');
const { X509Certificate } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const https = require('node:https');
const tls = require('node:tls');
const { issue } = require('../certificates.cjs');
const { test } = require('../harness.cjs');
const { listen, when } = require('../http/helpers.cjs');
const { eventsOf, readAll } = require('../net/support.cjs');
const { authority, identity, trusted, serve, connect, pair, exec } = require('./support.cjs');

const stranger = issue(['Another authority'], { isAuthority: true });
const REFUSED = {
  CERT_HAS_EXPIRED: issue(['127.0.0.1'], { issuer: authority, expired: true }),
  DEPTH_ZERO_SELF_SIGNED_CERT: issue(['127.0.0.1']),
  ERR_TLS_CERT_ALTNAME_INVALID: issue(['elsewhere.test'], { issuer: authority }),
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: issue(['127.0.0.1'], { issuer: stranger }),
};

for (const [code, bad] of Object.entries(REFUSED)) {
  test(`a server is refused with ${code}, and is sent nothing`, async (t) => {
    for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
      let received = '';
      const { server, port } = await serve(t, { ...bad, maxVersion }, (peer) =>
        peer.on('data', (data) => (received += data)).on('error', () => {}),
      );
      const gone = when(server, 'connection').then((lower) => when(lower, 'close'));
      const client = connect(t, port);
      client.write('secret');
      assert.deepEqual(await eventsOf(client, ['secureConnect']), [code, 'close true']);
      await gone;
      assert.equal(received, '');

      const [error] = await once(https.get({ ...trusted(port), agent: false }), 'error');
      assert.equal(error.code, code);
    }
  });

  test(`rejectUnauthorized: false reports ${code}`, async (t) => {
    const { client } = await pair(t, bad, { rejectUnauthorized: false });
    assert.deepEqual([client.authorized, client.authorizationError], [false, code]);
  });
}

test('a wildcard stands for one label', async (t) => {
  const { port } = await serve(t, issue(['*.example.test'], { issuer: authority }), (peer) => peer.end());
  const outcome = (servername) =>
    once(connect(t, port, { servername }), 'secureConnect').then(
      () => 'accepted',
      (error) => error.code,
    );
  assert.equal(await outcome('A.example.test'), 'accepted');
  for (const name of ['example.test', 'a.b.example.test', 'a.example.test.other'])
    assert.equal(await outcome(name), 'ERR_TLS_CERT_ALTNAME_INVALID');
});

test('a chain through an intermediate authority is accepted and shown', async (t) => {
  const middle = issue(['Middle'], { issuer: authority, isAuthority: true });
  const leaf = issue(['127.0.0.1'], { issuer: middle, keyType: 'rsa' });
  const { client } = await pair(t, { key: leaf.key, cert: leaf.cert + middle.cert });
  const { issuerCertificate } = client.getPeerCertificate(true);
  assert.equal(issuerCertificate.subject.CN, 'Middle');
  assert.equal(issuerCertificate.issuerCertificate.subject.CN, 'Test authority');
});

test('checkServerIdentity can pin a certificate', async (t) => {
  const { port } = await serve(t, {}, (peer) => peer.on('error', () => {}));
  const checkServerIdentity = (host, { subject }) => new Error(`${host} is ${subject.CN}`);
  await assert.rejects(once(connect(t, port, { checkServerIdentity }), 'secureConnect'), {
    message: '127.0.0.1 is localhost',
  });
});

test('a server admits only the clients of its authority', async (t) => {
  const options = { requestCert: true, ca: authority.cert };
  const { port } = await serve(t, options, (peer) => peer.end(peer.getPeerCertificate().subject.CN));
  const reply = (own) => readAll(connect(t, port, own)).then(String, () => '');
  assert.equal(await reply(issue(['member'], { issuer: authority })), 'member');
  assert.equal(await reply(issue(['outsider'], { issuer: stranger })), '');
  assert.equal(await reply(issue(['former'], { issuer: authority, expired: true })), '');
  assert.equal(await reply({}), '');
});

test('a client without a certificate gains nothing by resuming', async (t) => {
  const options = { requestCert: true, rejectUnauthorized: false, ca: authority.cert };
  const { port } = await serve(t, options, (peer) =>
    peer.end(`${peer.isSessionReused()} ${peer.authorized}`),
  );
  const first = connect(t, port);
  const [[session], reply] = await Promise.all([once(first, 'session'), readAll(first)]);
  assert.equal(`${reply}`, 'false false');
  assert.equal(`${await readAll(connect(t, port, { session }))}`, 'true false');
});

/** What a new process prints when it connects to `port` with the default authorities. */
function withDefaults(port, variables) {
  const script = `const s = require('tls').connect(${port}, '127.0.0.1', () => { console.log('accepted'); s.end() })
    s.resume().on('error', (error) => console.log(error.code))`;
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, SSL_CERT_DIR, ...inherited } = process.env;
  return exec(process.execPath, ['-e', script], { env: { ...inherited, ...variables } });
}

test('NODE_EXTRA_CA_CERTS is read with a BOM, CRLF, comments and an odd path', async (t) => {
  const { port } = await serve(t, {}, (peer) => peer.end());
  const saved = (pem) => `\ufeff${pem}`.replaceAll('\n', '\r\n');
  const files = {
    'my cert é.pem': saved(authority.cert).trimEnd(),
    'joined.pem': saved(`# Ours\n${stranger.cert}`) + saved(authority.cert),
  };
  const dir = t.tempDir(files);
  assert.equal((await withDefaults(port, {})).stdout, 'UNABLE_TO_VERIFY_LEAF_SIGNATURE\n');
  for (const name of Object.keys(files)) {
    const outcome = await withDefaults(port, { NODE_EXTRA_CA_CERTS: `${dir}/${name}` });
    assert.deepEqual(outcome, { status: 0, stdout: 'accepted\n', stderr: '' });
  }
});

test('a NODE_EXTRA_CA_CERTS that cannot be used is warned of', async (t) => {
  const { port } = await serve(t, {}, (peer) => peer.end());
  const dir = t.tempDir({
    wide: Buffer.from(`\ufeff${authority.cert}`, 'utf16le'),
    damaged: authority.cert + stranger.cert.replace(/\n.{4}/, '\n'),
  });
  for (const [name, stdout, warning] of [
    ['absent', /^UNABLE/, /Ignoring extra certs from .*absent.*No such file/],
    ['wide', /^UNABLE/, /Ignoring extra certs from .*UTF-16/],
    ['damaged', /^accepted/, /Ignoring extra certs from .*damaged/],
  ]) {
    const outcome = await withDefaults(port, { NODE_EXTRA_CA_CERTS: `${dir}/${name}` });
    assert.match(outcome.stdout, stdout);
    assert.match(outcome.stderr, warning);
  }
});

test("the default authorities are the system's", async (t) => {
  const { port } = await serve(t, {}, (peer) => peer.end());
  assert.equal((await withDefaults(port, { SSL_CERT_FILE: authority.certPath })).stdout, 'accepted\n');

  const debian = '/etc/ssl/certs/ca-certificates.crt';
  if (!fs.existsSync(debian)) return;
  const script = `process.stdout.write(require('tls').getCACertificates('system').join(''))`;
  const env = { ...process.env, SSL_CERT_FILE: '', SSL_CERT_DIR: '' };
  const bodies = (pem) => new Set(pem.replace(/\s/g, '').match(/(?<=BEGINCERTIFICATE-----)[^-]+/g));
  const { stdout } = await exec(process.execPath, ['-e', script], { env });
  assert.deepEqual(bodies(stdout), bodies(fs.readFileSync(debian, 'utf8')));
});

test('every default authority with a name is tried, and a damaged one hides no other', async (t) => {
  const { port } = await serve(t, {}, (peer) => peer.end());
  const namesake = issue(['Test authority'], { isAuthority: true });
  const dir = t.tempDir({
    both: namesake.cert + authority.cert,
    'folder/mixed': `-----BEGIN CERTIFICATE-----\nMAMwAQA=\n-----END CERTIFICATE-----\n${authority.cert}`,
  });
  for (const [variables, expected] of [
    [{ SSL_CERT_FILE: `${dir}/both` }, /^accepted/],
    [{ SSL_CERT_FILE: authority.certPath, NODE_EXTRA_CA_CERTS: namesake.certPath }, /^accepted/],
    [{ SSL_CERT_DIR: `${dir}/absent:${dir}/folder` }, /^accepted/],
    [{ SSL_CERT_FILE: namesake.certPath }, /^(UNABLE_TO_VERIFY_LEAF_SIGNATURE|CERT_SIGNATURE_FAILURE)/],
  ])
    assert.match((await withDefaults(port, variables)).stdout, expected);
});

test('an agent keeps apart the connections that it did not verify', async (t) => {
  const port = await listen(
    t,
    https.createServer(REFUSED.DEPTH_ZERO_SELF_SIGNED_CERT, (_req, res) => res.end()),
  );
  const agent = new https.Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  const [res] = await once(https.get({ ...trusted(port), agent, rejectUnauthorized: false }), 'response');
  await readAll(res);
  const [error] = await once(https.get({ ...trusted(port), agent }), 'error');
  assert.equal(error.code, 'DEPTH_ZERO_SELF_SIGNED_CERT');
});

test('an agent gives a request no connection that was made with other demands', async (t) => {
  const port = await listen(
    t,
    https.createServer(identity, (_req, res) => res.end()),
  );
  const agent = new https.Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  async function reuses(options) {
    const req = https.get({ ...trusted(port), agent, ...options });
    await Promise.all([once(req, 'response').then(([res]) => readAll(res)), once(agent, 'free')]);
    return req.reusedSocket;
  }
  for (const options of [{}, { minDHSize: 4096 }, { ALPNProtocols: ['http/1.1'] }, { requestOCSP: true }])
    assert.deepEqual([await reuses(options), await reuses(options)], [false, true]);
});

test('keys and certificates are read with a BOM and CRLF, and must match', async (t) => {
  const saved = (pem) => Buffer.from(`\ufeff${pem}`.replaceAll('\n', '\r\n'));
  const own = { key: saved(identity.key), cert: saved(identity.cert) };
  const { client } = await pair(t, own, { ca: saved(authority.cert) });
  assert.equal(client.authorized, true);
  assert.throws(() => tls.createServer({ key: stranger.key, cert: identity.cert }), {
    code: 'ERR_OSSL_X509_KEY_VALUES_MISMATCH',
  });
});

test('an international name is checked in its ASCII form', async (t) => {
  const own = issue(['xn--bcher-kva.test'], { issuer: authority });
  assert.equal((await pair(t, own, { servername: 'bücher.test' })).client.authorized, true);
});

test('a host is compared with a certificate as the name or address that it stands for', () => {
  for (const [host, subjectaltname, reason] of [
    ['BÜCHER.a.test。', 'DNS:xn--bcher-kva.a.test'],
    ['a.bücher.test', 'DNS:*.xn--bcher-kva.test'],
    ['[::1]', 'IP Address:0:0:0:0:0:0:0:1'],
    ['common.test', null],
    ['bücher.a.test', 'DNS:b*.a.test', /is not in the cert's altnames/],
    ['x。y.a.test', 'DNS:*.a.test', /is not in the cert's altnames/],
    ['x y.a.test', 'DNS:*.a.test', /forbidden host code point/],
    ['a.test/b', 'DNS:a.test', /forbidden host code point/],
    ['0x7f.1', 'IP Address:127.0.0.1', /non-canonical IP address/],
    ['127.0.0.1', 'IP Address:<invalid>', /is not in the cert's list: $/],
  ]) {
    const error = tls.checkServerIdentity(host, { subjectaltname, subject: { CN: 'common.test' } });
    if (reason) assert.match(error.reason, reason);
    else assert.equal(error, undefined);
  }
});

test("a peer's certificate is shown as X509Certificate shows it", async (t) => {
  const { client } = await pair(t);
  assert.deepEqual(client.getPeerCertificate(), { ...new X509Certificate(identity.cert).toLegacyObject() });
});
