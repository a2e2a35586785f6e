'use strict';
const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { once } = require('node:events');
const { promisify } = require('node:util');
const { test, seeded } = require('../harness.cjs');

const SHA1_ABC = 'a9993e364706816aba3e25717850c26c9cd0d89d';

test('every way to give input and ask for output agrees', () => {
  const padded = Buffer.from('xabcx');
  for (const [data, encoding] of [
    ['abc'],
    ['616263', 'hex'],
    ['YWJj', 'base64'],
    [new DataView(padded.buffer, padded.byteOffset + 1, 3)],
  ]) {
    assert.equal(crypto.createHash('SHA1').update(data, encoding).digest('hex'), SHA1_ABC);
  }
  for (const encoding of ['hex', 'base64', 'base64url', 'latin1']) {
    assert.equal(crypto.hash('sha1', 'abc', encoding), Buffer.from(SHA1_ABC, 'hex').toString(encoding));
  }
  assert.equal(crypto.hash('sha1', 'é\ud800'), crypto.hash('sha1', Buffer.from('c3a9efbfbd', 'hex')));
  assert.equal(crypto.hash('shake128', '', { outputLength: 2000, outputEncoding: 'buffer' }).length, 2000);
});

test("the algorithms of OpenSSL's legacy provider are unsupported, and not unknown", () => {
  for (const use of [
    () => crypto.createHash('md4'),
    () => crypto.hash('whirlpool', ''),
    () => crypto.createHmac('RSA-MD4', 'key'),
    () => crypto.createCipheriv('des-ecb', Buffer.alloc(8), null),
    () => crypto.createDecipheriv('rc4', Buffer.alloc(16), null),
  ])
    assert.throws(use, { code: 'ERR_OSSL_EVP_UNSUPPORTED' });
});

test('a digest owns its memory, and input may change after update', () => {
  const input = Buffer.from('abc');
  const hash = crypto.createHash('sha1').update(input);
  input.fill(0);
  const digest = hash.digest();
  crypto.createHash('sha1').digest();
  assert.equal(Buffer.from(digest.buffer).toString('hex'), SHA1_ABC);
  assert.throws(() => hash.update('more'), { code: 'ERR_CRYPTO_HASH_FINALIZED' });
  assert.throws(() => hash.digest(), { code: 'ERR_CRYPTO_HASH_FINALIZED' });
});

test('hashes and HMACs that overlap, are copied or are dropped never mix', () => {
  const random = seeded(7);
  const hmacOf = (key, text) => {
    const pad = (byte) =>
      Buffer.alloc(64)
        .fill(key, 0, key.length)
        .map((x) => x ^ byte);
    const inner = crypto.hash('sha256', Buffer.concat([pad(0x36), Buffer.from(text)]), 'buffer');
    return crypto.hash('sha256', Buffer.concat([pad(0x5c), inner]));
  };
  const open = [];
  for (let step = 0; step < 2000; step++) {
    const action = open.length === 0 ? 0 : random(6);
    const entry = open[random(open.length)];
    if (action === 0) {
      const key = random(2) ? 'k'.repeat(random(3)) : undefined;
      open.push({
        key,
        text: '',
        state: key === undefined ? crypto.createHash('sha256') : crypto.createHmac('sha256', key),
      });
    } else if (action <= 2) {
      entry.text += step;
      entry.state.update(`${step}`);
    } else if (action === 3) {
      if (entry.key === undefined) open.push({ text: entry.text, state: entry.state.copy() });
    } else {
      open.splice(open.indexOf(entry), 1);
      if (random(4) === 0) continue;
      assert.equal(
        entry.state.digest('hex'),
        entry.key === undefined ? crypto.hash('sha256', entry.text) : hmacOf(entry.key, entry.text),
      );
    }
  }
});

test('a hash is a stream, after which digest still works, and gives nothing for an HMAC', async () => {
  for (const make of [() => crypto.createHash('sha1'), () => crypto.createHmac('sha1', 'key')]) {
    const expected = make().update('abc').digest('hex');
    const stream = make().setEncoding('hex');
    stream.write('a');
    stream.end(Buffer.from('bc'));
    await once(stream, 'finish');
    assert.equal(stream.read(), expected);
    assert.equal(stream.digest('hex'), stream instanceof crypto.Hash ? expected : '');
  }
});

test('a stream drops half a byte of hex, which update refuses', async () => {
  const cipher = () => crypto.createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  for (const make of [() => crypto.createHash('sha1'), () => crypto.createHmac('sha1', 'key'), cipher]) {
    assert.deepEqual(await make().end('616', 'hex').toArray(), await make().end('a').toArray());
    assert.throws(() => make().update('616', 'hex'), { code: 'ERR_INVALID_ARG_VALUE' });
  }
});

test('bad arguments are named', () => {
  assert.throws(() => crypto.createHash('nope'), { message: 'Digest method not supported' });
  assert.throws(() => crypto.createHash('sha1').update(1), { code: 'ERR_INVALID_ARG_TYPE' });
  assert.throws(() => crypto.createHmac('nope', 'key'), {
    code: 'ERR_CRYPTO_INVALID_DIGEST',
    name: 'TypeError',
  });
  assert.throws(() => crypto.timingSafeEqual(Buffer.alloc(1), Buffer.alloc(2)), RangeError);
  assert.equal(crypto.timingSafeEqual(Buffer.from('ab'), Buffer.from('ab')), true);
  assert.equal(crypto.timingSafeEqual(Buffer.from('ab'), Buffer.from('ac')), false);
});

test('CMAC gives the value in RFC 4493', () => {
  const key = Buffer.from('2b7e151628aed2a6abf7158809cf4f3c', 'hex');
  assert.equal(
    crypto.createMac('cmac', key, { cipher: 'aes-128-cbc' }).final('hex'),
    'bb1d6929e95937287fa37d129b756746',
  );
});

test('derived keys match their RFCs, at once and on the pool', async () => {
  const argon2 = {
    message: Buffer.alloc(32, 1),
    nonce: Buffer.alloc(16, 2),
    secret: Buffer.alloc(8, 3),
    associatedData: Buffer.alloc(12, 4),
    parallelism: 4,
    tagLength: 32,
    memory: 32,
    passes: 3,
  };
  for (const [name, args, expected] of [
    ['pbkdf2', ['password', 'salt', 2, 20, 'sha1'], 'ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957'],
    ['hkdf', ['sha256', Buffer.alloc(22, 11), '', '', 16], '8da4e775a563c18f715f802a063c5a31'],
    ['scrypt', ['', '', 16, { N: 16, r: 1 }], '77d6576238657b203b19ca42c18a0497'],
    ['argon2', ['argon2id', argon2], '0d640df58d78766c08c037a34a8b53c9d01ef0452d75b65eb52520e96b01e659'],
  ]) {
    assert.equal(Buffer.from(crypto[`${name}Sync`](...args)).toString('hex'), expected);
    assert.equal(Buffer.from(await promisify(crypto[name])(...args)).toString('hex'), expected);
  }
});

test('an empty derived key, which would match any password, is an error', async () => {
  assert.throws(() => crypto.pbkdf2Sync('password', 'salt', 1, 0, 'sha256'));
  await assert.rejects(promisify(crypto.pbkdf2)('password', 'salt', 1, 0, 'sha256'));
  assert.throws(() => crypto.hkdfSync('sha256', 'key', '', '', 0));
});

test('the pool sees its input as it was at the call', async () => {
  const password = Buffer.alloc(1 << 20, 1);
  const expected = crypto.pbkdf2Sync(password, 'salt', 1, 16, 'sha256');
  const keys = Array.from({ length: 8 }, () => promisify(crypto.pbkdf2)(password, 'salt', 1, 16, 'sha256'));
  password.fill(0);
  for (const key of await Promise.all(keys)) assert.deepEqual(key, expected);
});

test('pbkdf2 is a chain of HMACs, for any digest and any lengths', () => {
  const random = seeded(8);
  for (const name of ['md5', 'sha1', 'sha256', 'sha512', 'sha512-224', 'sha3-224', 'blake2b512']) {
    for (const passwordSize of [0, 64, 65, 128, 129, 144, 145]) {
      const [password, salt] = [passwordSize, random(200)].map((size) =>
        Buffer.alloc(size, `${random(1e9)}`),
      );
      const [rounds, size] = [1 + random(4), 1 + random(150)];
      const expected = [];
      for (let block = 1; expected.length < size; block++) {
        let link = Buffer.concat([salt, Buffer.of(0, 0, 0, block)]);
        let sum = [];
        for (let round = 0; round < rounds; round++) {
          link = crypto.createHmac(name, password).update(link).digest();
          sum = Array.from(link, (byte, i) => byte ^ sum[i]);
        }
        expected.push(...sum);
      }
      assert.deepEqual([...crypto.pbkdf2Sync(password, salt, rounds, size, name)], expected.slice(0, size));
    }
  }
});

// This is last because Node leaves the failure in OpenSSL's queue, where later errors pick it up.
test('what is written to a hash after digest is an error', async () => {
  for (const hash of [crypto.createHash('sha1'), crypto.createHmac('sha1', 'key')]) {
    hash.digest();
    await assert.rejects(hash.end('late').toArray(), { code: 'ERR_CRYPTO_HASH_UPDATE_FAILED' });
  }
});
