'use strict';
const assert = require('node:assert/strict');
const nodeCrypto = require('node:crypto');
const { test } = require('../harness.cjs');

const { subtle } = crypto;
const hex = (bytes) => Buffer.from(bytes).toString('hex');
const message = Buffer.from('message');
const RSA = { modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1), hash: 'SHA-256' };

test('the global is the one that node:crypto has', () => {
  assert.equal(crypto, nodeCrypto.webcrypto);
  assert.ok(crypto instanceof Crypto && subtle instanceof SubtleCrypto);
  assert.throws(() => new CryptoKey(), { code: 'ERR_ILLEGAL_CONSTRUCTOR' });
  assert.throws(() => crypto.getRandomValues(new Float32Array(1)), { name: 'TypeMismatchError' });
  assert.throws(() => crypto.getRandomValues(new Uint8Array(65537)), { name: 'QuotaExceededError' });
});

test('small and large input is read at the call', async () => {
  const key = await subtle.importKey('raw', message, { name: 'HMAC', hash: 'SHA-256' }, false, [
    'sign',
    'verify',
  ]);
  for (const size of [0, 100, 100_000]) {
    const data = new Uint8Array(size).fill(1);
    const digest = nodeCrypto.hash('sha256', data);
    const tag = nodeCrypto.createHmac('sha256', message).update(data).digest();
    const expected = [digest, hex(tag)];
    const results = [subtle.digest('sha-256', data.buffer), subtle.sign('HMAC', key, data.buffer)];
    const verified = subtle.verify('HMAC', key, tag, data);
    data.fill(0);
    tag.fill(0);
    assert.deepEqual((await Promise.all(results)).map(hex), expected);
    assert.equal(await verified, true);
    assert.equal(await subtle.verify('HMAC', key, new Uint8Array(0), data), false);
  }
});

test('every signature scheme verifies only its message, through every key format', async () => {
  for (const algorithm of [
    { name: 'RSASSA-PKCS1-v1_5', ...RSA },
    { name: 'RSA-PSS', ...RSA, saltLength: 32 },
    { name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-384' },
    { name: 'Ed25519' },
  ]) {
    const pair = await subtle.generateKey(algorithm, true, ['sign', 'verify']);
    const through = async (format, key) =>
      subtle.importKey(format, await subtle.exportKey(format, key), algorithm, true, key.usages);
    for (const [privateFormat, publicFormat] of [
      ['pkcs8', 'spki'],
      ['jwk', 'jwk'],
    ]) {
      const signature = await subtle.sign(algorithm, await through(privateFormat, pair.privateKey), message);
      const publicKey = await through(publicFormat, pair.publicKey);
      assert.deepEqual(publicKey.algorithm, pair.publicKey.algorithm);
      assert.equal(await subtle.verify(algorithm, publicKey, signature, message), true);
      assert.equal(await subtle.verify(algorithm, publicKey, signature, message.subarray(1)), false);
    }
  }
});

test('AES-GCM appends the tag, and refuses a changed message', async () => {
  const key = await subtle.importKey('raw', new Uint8Array(16), 'AES-GCM', false, ['encrypt', 'decrypt']);
  const algorithm = { name: 'AES-GCM', iv: new Uint8Array(12) };
  const sealed = new Uint8Array(await subtle.encrypt(algorithm, key, new Uint8Array(16)));
  assert.equal(hex(sealed), '0388dace60b6a392f328c2b971b2fe78ab6e47d42cec13bdf53a67b21257bddf');
  assert.equal(hex(await subtle.decrypt(algorithm, key, sealed)), '00'.repeat(16));
  for (const changed of [sealed.subarray(1), sealed.subarray(20)]) {
    await assert.rejects(subtle.decrypt(algorithm, key, changed), { name: 'OperationError' });
  }
});

test("AES-CTR's counter wraps within its own bits", async () => {
  const key = await subtle.importKey('raw', new Uint8Array(16), 'AES-CTR', false, ['encrypt']);
  const algorithm = { name: 'AES-CTR', counter: new Uint8Array(16).fill(0xff), length: 1 };
  const counters = Buffer.from(`${'ff'.repeat(31)}fe`, 'hex');
  const expected = nodeCrypto.createCipheriv('aes-128-ecb', Buffer.alloc(16), null).update(counters);
  assert.equal(hex(await subtle.encrypt(algorithm, key, new Uint8Array(32))), hex(expected));
  await assert.rejects(subtle.encrypt(algorithm, key, new Uint8Array(33)), { name: 'OperationError' });
});

test('keys are derived, wrapped and unwrapped', async () => {
  const [a, b] = await Promise.all(
    [1, 2].map(() => subtle.generateKey({ name: 'ECDH', namedCurve: 'P-256' }, false, ['deriveKey'])),
  );
  const derive = (own, peer) =>
    subtle.deriveKey(
      { name: 'ECDH', public: peer.publicKey },
      own.privateKey,
      { name: 'AES-KW', length: 128 },
      false,
      ['wrapKey', 'unwrapKey'],
    );
  const secret = await subtle.generateKey({ name: 'AES-CBC', length: 256 }, true, ['encrypt']);
  for (const format of ['raw', 'jwk']) {
    const wrapped = await subtle.wrapKey(format, secret, await derive(a, b), 'AES-KW');
    const copy = await subtle.unwrapKey(format, wrapped, await derive(b, a), 'AES-KW', 'AES-CBC', true, [
      'encrypt',
    ]);
    assert.deepEqual(await subtle.exportKey('jwk', copy), await subtle.exportKey('jwk', secret));
  }
  const password = await subtle.importKey('raw', Buffer.from('password'), 'PBKDF2', false, ['deriveBits']);
  const pbkdf2 = { name: 'PBKDF2', hash: 'SHA-1', salt: Buffer.from('salt'), iterations: 2 };
  assert.equal(hex(await subtle.deriveBits(pbkdf2, password, 32)), 'ea6c014d');
  assert.equal(hex(await subtle.deriveBits(pbkdf2, password, 0)), '');
});

test('a key does only what it was made for, whatever is written on it', async () => {
  const key = await subtle.generateKey({ name: 'AES-GCM', length: 128 }, false, ['encrypt']);
  key.usages.push('decrypt');
  key.algorithm.name = 'AES-CBC';
  const iv = new Uint8Array(16);
  await assert.rejects(subtle.decrypt({ name: 'AES-GCM', iv }, key, iv), { name: 'InvalidAccessError' });
  await assert.rejects(subtle.encrypt({ name: 'AES-CBC', iv }, key, iv), { name: 'InvalidAccessError' });
  await assert.rejects(subtle.exportKey('raw', key), { name: 'InvalidAccessError' });
  await assert.rejects(subtle.digest('MD5', iv), { name: 'NotSupportedError' });
});

test('supports answers for an operation, its algorithm and their parameters', () => {
  const hkdf = { name: 'HKDF', hash: 'SHA-256', salt: message, info: message };
  for (const [expected, ...args] of [
    [true, 'sign', 'Ed25519'],
    [false, 'encrypt', 'Ed25519'],
    [false, 'digest', 'MD5'],
    [true, 'generateKey', { name: 'AES-GCM', length: 128 }],
    [false, 'generateKey', { name: 'AES-GCM', length: 100 }],
    [true, 'deriveBits', hkdf, 8],
    [false, 'deriveBits', hkdf, 7],
    [true, 'deriveKey', hkdf, { name: 'AES-CBC', length: 128 }],
    [false, 'deriveKey', hkdf, 'HKDF'],
    [true, 'wrapKey', 'AES-KW', 'AES-GCM'],
    [false, 'exportKey', 'PBKDF2'],
  ]) {
    assert.equal(SubtleCrypto.supports(...args), expected, JSON.stringify(args));
  }
});

test('bytes are no JSON Web Key, and HKDF takes at most 1024 bytes of info', async () => {
  await assert.rejects(subtle.importKey('jwk', message, 'AES-GCM', true, ['encrypt']), {
    code: 'ERR_INVALID_ARG_TYPE',
  });
  const key = await subtle.importKey('raw', message, 'HKDF', false, ['deriveBits']);
  const derive = (size) =>
    subtle.deriveBits({ name: 'HKDF', hash: 'SHA-1', salt: message, info: new Uint8Array(size) }, key, 8);
  assert.equal((await derive(1024)).byteLength, 1);
  await assert.rejects(derive(1025), { name: 'OperationError' });
});
