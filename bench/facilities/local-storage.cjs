'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { inSeries } = require('../harness/drive.cjs');
const { repeat } = require('../harness/repeat.cjs');

const storage = new AsyncLocalStorage();
const read = () => storage.getStore();

const within = (work) => (n) =>
  storage.run(n, async () => {
    await work(n);
    assert.equal(read(), n);
  });

module.exports = {
  'run, then getStore': repeat('request', () => storage.run('request', read)),
  await: within(async (n) => {
    for (let i = 0; i < n; i++) await read();
  }),
  setImmediate: within((n) => inSeries(n, setImmediate)),
};
