'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { test } = require('../harness.cjs');

test('disabling a storage takes its store from callbacks already scheduled, and no other', async () => {
  const [storage, other] = [new AsyncLocalStorage(), new AsyncLocalStorage()];
  const seen = new Promise((resolve) =>
    other.run('kept', () =>
      storage.run('gone', () => {
        setImmediate(() => resolve([storage.getStore(), other.getStore()]));
        storage.disable();
      }),
    ),
  );
  assert.deepEqual(await seen, [undefined, 'kept']);
});

test('a store entered inside run() outlasts it only if run() changed nothing', () => {
  const storage = new AsyncLocalStorage();
  const afterEnteringIn = (store) =>
    storage.run('outer', () => {
      storage.run(store, () => storage.enterWith('entered'));
      return storage.getStore();
    });
  assert.deepEqual([afterEnteringIn('inner'), afterEnteringIn('outer')], ['outer', 'entered']);
});
