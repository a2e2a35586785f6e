'use strict';
const assert = require('node:assert/strict');
const { mock } = require('node:test');
const { test, seeded } = require('../harness.cjs');

test('very many mock timers keep their order while others are set, cleared and fired', (t) => {
  t.after(() => mock.reset());
  mock.timers.enable({ apis: ['setTimeout', 'Date'] });
  const random = seeded(3);
  const timers = [];
  const fired = [];
  for (let id = 0; id < 200_000; id++) {
    const due = Date.now() + 1 + random(random(2) ? 20 : 5000);
    timers.push({ id, due, handle: setTimeout(() => fired.push(id), due - Date.now()) });
    const victim = timers[random(timers.length)];
    if (id % 4 === 0 && victim.due > Date.now()) {
      clearTimeout(victim.handle);
      victim.due = -1;
    }
    if (id % 1000 === 0) mock.timers.tick(random(10));
  }
  mock.timers.tick(5000);
  const expected = timers.filter(({ due }) => due >= 0).sort((a, b) => a.due - b.due);
  assert.ok(fired.length === expected.length && expected.every(({ id }, index) => fired[index] === id));
});
