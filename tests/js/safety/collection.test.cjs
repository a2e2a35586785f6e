'use strict';
const assert = require('node:assert/strict');
const { test, run } = require('../harness.cjs');

test('a collected native object lets go of the values that it kept, without a turn of the loop', () => {
  const { stdout, stderr } = run([
    '--expose-gc',
    '-e',
    `const storage = new (require('node:async_hooks').AsyncLocalStorage)();
    const stores = [];
    let hashes = Array.from({ length: 100 }, () => {
      const store = {};
      stores.push(new WeakRef(store));
      return storage.run(store, () => crypto.createHash('sha256'));
    });
    setImmediate(() => {
      hashes = null;
      gc();
      gc();
      console.log(stores.filter((store) => store.deref()).length);
    });`,
  ]);
  assert.equal(stdout + stderr, '0\n');
});
