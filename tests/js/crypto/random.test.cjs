'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const crypto = require('node:crypto');
const { promisify } = require('node:util');
const { test, run } = require('../harness.cjs');

const SIZES = [16, 128, 129, 4096, 100_000];

test('no request gets bytes that another got, or bytes left at zero', () => {
  const seen = new Set();
  for (let i = 0; i < 1000; i++) {
    const bytes = crypto.randomBytes(16 + (i % 120));
    seen.add(bytes.toString('hex', 0, 12)).add(bytes.toString('hex', bytes.length - 12));
    assert.equal(bytes.includes(Buffer.alloc(12)), false);
    assert.equal(bytes.buffer.byteLength, bytes.length);
  }
  assert.equal(seen.size, 2000);
});

test('two processes do not share their first bytes', () => {
  const first = () => run(['-p', 'crypto.randomUUID()']).stdout;
  assert.notEqual(first(), first());
});

test('callbacks come from the loop, in the context of the call', async () => {
  const storage = new AsyncLocalStorage();
  for (const size of SIZES) {
    const order = [];
    await new Promise((resolve) => {
      storage.run(size, () =>
        crypto.randomBytes(size, (error, bytes) =>
          resolve(order.push([error, bytes.length, storage.getStore()])),
        ),
      );
      queueMicrotask(() => process.nextTick(() => order.push('tick')));
    });
    assert.deepEqual(order, ['tick', [null, size, size]]);
  }
});

test('randomFill writes its range, counted in elements, and nothing else', async () => {
  for (const size of SIZES) {
    for (const fill of [crypto.randomFillSync, promisify(crypto.randomFill)]) {
      const words = new BigUint64Array(size + 2);
      assert.equal(await fill(words, 1, size), words);
      assert.deepEqual([words[0], words.indexOf(0n, 1)], [0n, size + 1]);
    }
  }
  assert.throws(() => crypto.randomFillSync(Buffer.alloc(4), 1, 4), { code: 'ERR_OUT_OF_RANGE' });
});

// Node writes to the memory that is gone.
if (process.versions.eddy) {
  test('randomFill fills what is left of memory that shrinks meanwhile', async () => {
    const memory = new ArrayBuffer(100_000, { maxByteLength: 100_000 });
    const filling = promisify(crypto.randomFill)(new Uint8Array(memory));
    memory.resize(64);
    const bytes = await filling;
    assert.deepEqual([bytes.length, bytes.some(Boolean)], [64, true]);
  });
}

test('randomInt reaches every value of its range and no other', () => {
  const seen = new Set(Array.from({ length: 1000 }, () => crypto.randomInt(-2, 3)));
  assert.deepEqual(
    [...seen].sort((a, b) => a - b),
    [-2, -1, 0, 1, 2],
  );
  const large = Array.from({ length: 200 }, () => crypto.randomInt(2 ** 48 - 1));
  assert.ok(large.some((value) => value > 2 ** 47) && large.some((value) => value % 2 === 1));
  assert.throws(() => crypto.randomInt(1, 1), { code: 'ERR_OUT_OF_RANGE' });
});

test('UUIDs have their version, variant and time', () => {
  const shape = (version) =>
    new RegExp(`^[\\da-f]{8}-[\\da-f]{4}-${version}[\\da-f]{3}-[89ab][\\da-f]{3}-[\\da-f]{12}$`);
  for (let i = 0; i < 300; i++)
    assert.match(crypto.randomUUID({ disableEntropyCache: i % 7 === 0 }), shape(4));
  const before = Date.now();
  const timed = crypto.randomUUIDv7();
  assert.match(timed, shape(7));
  assert.ok(Number.parseInt(timed.replace('-', '').slice(0, 12), 16) >= before);
});

test('primes meet their constraints', async () => {
  const prime = await promisify(crypto.generatePrime)(64, { bigint: true, add: 12n, rem: 11n });
  assert.deepEqual([prime % 12n, prime >> 63n, crypto.checkPrimeSync(prime)], [11n, 1n, true]);
  assert.equal(await promisify(crypto.checkPrime)(561n), false);
});
