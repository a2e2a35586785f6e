'use strict';
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const crypto = require('node:crypto');
const { writeFileSync } = require('node:fs');
const { promisify, types } = require('node:util');
const { issue } = require('../certificates.cjs');
const { test } = require('../harness.cjs');

const openssl = (args, input) => execFileSync('openssl', args, { input, stdio: 'pipe' });
const message = Buffer.from('message');

const rsa = crypto.generateKeyPairSync('rsa', { modulusLength: 1024 });
const ec = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
const ed = crypto.generateKeyPairSync('ed25519');

test('keys come back equal from every format', () => {
  for (const { publicKey, privateKey } of [rsa, ec, ed, crypto.generateKeyPairSync('ml-dsa-44')]) {
    for (const options of [
      { format: 'jwk' },
      { format: 'pem', type: 'pkcs8' },
      { format: 'der', type: 'pkcs8', cipher: 'aes-128-cbc', passphrase: 'é' },
    ]) {
      const input = { ...options, key: privateKey.export(options) };
      assert.ok(crypto.createPrivateKey(input).equals(privateKey));
      assert.ok(crypto.createPublicKey(input).equals(publicKey));
    }
    assert.ok(types.isKeyObject(publicKey) && !publicKey.equals(privateKey));
    assert.doesNotMatch(Object.keys(publicKey.export({ format: 'jwk' })).join(' '), /\b(d|p|priv)\b/);
  }
  assert.deepEqual(rsa.publicKey.asymmetricKeyDetails, { modulusLength: 1024, publicExponent: 65537n });
});

test('a key saved with a BOM and CRLF is read, and a wrong passphrase is not', () => {
  const pem = ec.privateKey.export({ format: 'pem', type: 'sec1' });
  assert.ok(crypto.createPrivateKey(`\ufeff${pem.replaceAll('\n', '\r\n')}`).equals(ec.privateKey));
  const spki = ec.publicKey.export({ format: 'pem', type: 'spki' });
  assert.ok(crypto.createPublicKey(`\ufeff${spki.replaceAll('\n', '\r\n')}`).equals(ec.publicKey));
  const key = ec.privateKey.export({
    format: 'pem',
    type: 'pkcs8',
    cipher: 'aes-128-cbc',
    passphrase: 'right',
  });
  assert.throws(() => crypto.createPrivateKey({ key, passphrase: 'wrong' }));
  assert.throws(() => crypto.createPrivateKey(key), { code: 'ERR_OSSL_CRYPTO_INTERRUPTED_OR_CANCELLED' });
  assert.throws(() => crypto.createPublicKey('a secret'), { code: 'ERR_OSSL_UNSUPPORTED' });
});

test('a JWK whose halves do not belong together is refused', () => {
  const other = crypto
    .generateKeyPairSync('ec', { namedCurve: 'P-256' })
    .privateKey.export({ format: 'jwk' });
  const key = { ...ec.privateKey.export({ format: 'jwk' }), d: other.d };
  assert.throws(() => crypto.createPrivateKey({ key, format: 'jwk' }), { code: 'ERR_CRYPTO_INVALID_JWK' });
});

test('the openssl program accepts our signatures, and we accept its', async (t) => {
  const dir = t.tempDir();
  for (const { publicKey, privateKey } of [rsa, ec]) {
    writeFileSync(`${dir}/key`, privateKey.export({ format: 'pem', type: 'pkcs8' }));
    const theirs = openssl(['dgst', '-sha256', '-sign', `${dir}/key`], message);
    assert.equal(crypto.createVerify('sha256').update('mes').update('sage').verify(publicKey, theirs), true);
    assert.equal(await promisify(crypto.verify)('sha256', message, publicKey, theirs), true);
    assert.equal(crypto.verify('sha256', Buffer.from('massage'), publicKey, theirs), false);
    for (const ours of [
      crypto.createSign('RSA-SHA256').update(message).sign(privateKey),
      crypto.sign('sha256', message, privateKey),
    ]) {
      writeFileSync(`${dir}/signature`, ours);
      assert.match(
        `${openssl(['dgst', '-sha256', '-prverify', `${dir}/key`, '-signature', `${dir}/signature`], message)}`,
        /OK/,
      );
    }
  }
});

test('signature options change what verifies', () => {
  for (const [digest, { privateKey: key }, options] of [
    ['sha256', rsa, { padding: crypto.constants.RSA_PKCS1_PSS_PADDING, saltLength: 20 }],
    ['sha256', ec, { dsaEncoding: 'ieee-p1363' }],
    [null, ed, { context: Buffer.from('context') }],
  ]) {
    const signature = crypto.sign(digest, message, { key, ...options });
    assert.equal(crypto.verify(digest, message, { key, ...options }, signature), true);
    assert.equal(crypto.verify(digest, message, key, signature), false);
  }
  assert.throws(() => crypto.sign(null, message, ed.publicKey), {
    code: 'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE',
  });
});

test('RSA encrypts both ways', () => {
  const options = { key: rsa.privateKey, oaepHash: 'sha256', oaepLabel: Buffer.from('label') };
  const sealed = crypto.publicEncrypt(options, message);
  assert.deepEqual(crypto.privateDecrypt(options, sealed), message);
  assert.throws(() => crypto.privateDecrypt(rsa.privateKey, sealed), {
    code: 'ERR_OSSL_RSA_OAEP_DECODING_ERROR',
  });
  assert.deepEqual(
    crypto.publicDecrypt(rsa.publicKey, crypto.privateEncrypt(rsa.privateKey, message)),
    message,
  );
});

test('both sides of an exchange get one secret', async () => {
  for (const make of [() => crypto.createECDH('secp256k1'), () => crypto.getDiffieHellman('modp14')]) {
    const [a, b] = [make(), make()];
    const [fromA, fromB] = [a.generateKeys('hex'), b.generateKeys()];
    assert.equal(a.computeSecret(fromB, null, 'hex'), b.computeSecret(fromA, 'hex', 'hex'));
    assert.throws(() => a.computeSecret(Buffer.of(1)), {
      code: /^ERR_CRYPTO_(ECDH_INVALID_PUBLIC_KEY|INVALID_KEYLEN)$/,
    });
  }
  const keyless = crypto.createECDH('secp256k1');
  assert.throws(() => keyless.computeSecret(Buffer.of(1)), { code: 'ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY' });
  assert.throws(() => keyless.computeSecret(crypto.createECDH('secp256k1').generateKeys()), {
    code: 'ERR_CRYPTO_OPERATION_FAILED',
  });
  const [a, b] = await Promise.all([1, 2].map(() => promisify(crypto.generateKeyPair)('x25519')));
  assert.deepEqual(
    crypto.diffieHellman({ ...a, publicKey: b.publicKey }),
    crypto.diffieHellman({ ...b, publicKey: a.publicKey }),
  );
  const kem = crypto.generateKeyPairSync('ml-kem-768');
  const { sharedKey, ciphertext } = crypto.encapsulate(kem.publicKey);
  assert.deepEqual(crypto.decapsulate(kem.privateKey, ciphertext), sharedKey);
});

test('certificates read as the openssl program wrote them', (t) => {
  const dir = t.tempDir();
  writeFileSync(`${dir}/key`, rsa.privateKey.export({ format: 'pem', type: 'pkcs8' }));
  // One name holds a comma, which must not make it pass for two.
  const name = Buffer.from('a, DNS:b').toString('hex');
  const pem = openssl([
    'req',
    '-x509',
    '-key',
    `${dir}/key`,
    '-subj',
    '/OU=x/OU=y/CN=host',
    '-addext',
    `subjectAltName=DER:300a8208${name}`,
  ]);
  const certificate = new crypto.X509Certificate(pem);
  assert.equal(certificate.subjectAltName, 'DNS:"a\\u002c DNS:b"');
  assert.deepEqual(
    [certificate.checkHost('b'), certificate.checkHost('host', { subject: 'always' })],
    [undefined, 'host'],
  );
  assert.deepEqual({ ...certificate.toLegacyObject().subject }, { OU: ['x', 'y'], CN: 'host' });
  assert.equal(
    `${openssl(['x509', '-noout', '-fingerprint', '-sha256'], pem)}`.trim().split('=')[1],
    certificate.fingerprint256,
  );
  assert.ok(
    certificate.checkPrivateKey(rsa.privateKey) &&
      certificate.verify(rsa.publicKey) &&
      !certificate.verify(ec.publicKey),
  );

  writeFileSync(`${dir}/certificate`, certificate.toString());
  const bundle = openssl([
    'pkcs12',
    '-export',
    '-inkey',
    `${dir}/key`,
    '-in',
    `${dir}/certificate`,
    '-passout',
    'pass:x',
  ]);
  const contents = crypto.parsePKCS12(bundle, { passphrase: 'x' });
  assert.ok(contents.privateKey.equals(rsa.privateKey));
  assert.deepEqual(contents.certificate.raw, certificate.raw);
});

test('a certificate gives the same objects again, and writing to them changes no fingerprint', () => {
  const { cert } = issue(['host.test']);
  const [certificate, untouched] = [new crypto.X509Certificate(cert), new crypto.X509Certificate(cert)];
  for (const name of ['raw', 'validFromDate', 'validToDate', 'publicKey'])
    assert.equal(certificate[name], certificate[name]);
  certificate.raw.fill(0);
  assert.equal(certificate.fingerprint256, untouched.fingerprint256);
  assert.deepEqual(certificate.toLegacyObject().raw, untouched.raw);
});

test('keys survive structuredClone', async () => {
  for (const key of [ec.privateKey, ec.publicKey, crypto.createSecretKey('secret')])
    assert.ok(structuredClone(key).equals(key));
  const webKey = structuredClone(ed.privateKey.toCryptoKey('Ed25519', false, ['sign']));
  assert.deepEqual([webKey.extractable, webKey.usages], [false, ['sign']]);
  assert.deepEqual(
    Buffer.from(await crypto.subtle.sign('Ed25519', webKey, message)),
    crypto.sign(null, message, ed.privateKey),
  );
});

test('each PEM text gives its own key, however many pass by', () => {
  const keys = Array.from({ length: 40 }, () => crypto.generateKeyPairSync('ed25519').publicKey);
  for (const key of [...keys, ...keys.toReversed()]) {
    assert.ok(crypto.createPublicKey(key.export({ format: 'pem', type: 'spki' })).equals(key));
  }
});

test('a Diffie-Hellman key has no leading zeros, but a secret keeps them', () => {
  const exchange = crypto.createDiffieHellman(crypto.getDiffieHellman('modp2').getPrime());
  exchange.setPrivateKey(Buffer.of(5));
  assert.equal(exchange.generateKeys('hex'), '20');
  assert.equal(exchange.computeSecret(Buffer.of(2), null, 'hex'), '20'.padStart(256, '0'));
});
