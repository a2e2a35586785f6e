'use strict';
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const v8 = require('node:v8');
const { run, test } = require('../harness.cjs');

const MIB = 2 ** 20;

test('dead buffers are collected long before they fill the young generation', () => {
  for (const made of [`Buffer.allocUnsafeSlow(${MIB})`, 'v8.serialize(source)']) {
    const script = `
      const source = Buffer.alloc(${MIB});
      let collections = 0;
      new PerformanceObserver((list) => (collections += list.getEntries().length)).observe({ type: 'gc' });
      for (let n = 0; n < 48; n++) await timers.promises.setImmediate(${made}.length);
      await timers.promises.setTimeout(1);
      console.log(collections > 0, typeof gc, typeof vm.runInNewContext('this.gc'));`;
    const { stdout, stderr } = run(['--min-semi-space-size=16', '--input-type=module', '-e', script]);
    assert.equal(stdout + stderr, 'true undefined undefined\n', made);
  }
});

test('long strings that were made from buffers do not pile up', () => {
  for (const size of [MIB, 4 * MIB]) {
    const script = `
      const bytes = Buffer.alloc(${size}, 7);
      for (let left = ${256 * MIB}; left > 0; left -= bytes.length) bytes.toString('hex');
      process.resourceUsage().maxRSS * 1024`;
    const peak = Number(run(['-p', script]).stdout);
    assert.ok(peak > 0 && peak < 320 * MIB, `${peak / MIB} MiB for strings of ${2 * size}`);
  }
});

test('a young generation that grew while the program loaded shrinks once it is idle', () => {
  const script = `
    const young = () => v8.getHeapSpaceStatistics().find((space) => space.space_name === 'new_space').space_size;
    globalThis.kept = Array.from({ length: 400_000 }, (_, n) => new Number(n));
    const grown = young();
    for (let tries = 0; tries < 50 && young() >= grown; tries++) await timers.promises.setTimeout(100);
    console.log(young() < grown);`;
  const { stdout, stderr } = run(['--no-memory-reducer', '--input-type=module', '-e', script]);
  assert.equal(stdout + stderr, 'true\n');
});

test('a loop that never rests still gives freed memory back', () => {
  const script = `
    const buffers = Array.from({ length: 400 }, () => Buffer.alloc(${MIB / 16}, 1));
    globalThis.kept = buffers.pop();
    const full = process.memoryUsage.rss();
    const shrunk = () => process.memoryUsage.rss() < full - ${12 * MIB};
    buffers.length = 0;
    gc();
    while (!shrunk() && process.uptime() < 10) await timers.promises.setImmediate();
    console.log(shrunk());`;
  const { stdout, stderr } = run([
    '--expose-gc',
    '--max-semi-space-size=1',
    '--input-type=module',
    '-e',
    script,
  ]);
  assert.equal(stdout + stderr, 'true\n');
});

test('each reading of the heap is an object of its own', () => {
  const before = v8.getHeapStatistics();
  const kept = new ArrayBuffer(8 * MIB);
  const after = v8.getHeapStatistics();
  assert.ok(after.total_allocated_bytes >= before.total_allocated_bytes && after !== before);
  assert.ok(after.external_memory >= kept.byteLength && after.used_heap_size < after.heap_size_limit);
});

test("the heap's limit follows the cgroup's", () => {
  const confined = (script) =>
    spawnSync(
      'unshare',
      ['-rm', 'sh', '-ec', `mount -t tmpfs none /sys/fs/cgroup; ${script}`, process.execPath],
      {
        encoding: 'utf8',
      },
    );
  if (confined('true').status !== 0) return console.log('SKIP: this user cannot make a mount namespace');
  const { stdout, stderr } = confined(`
    mkdir /sys/fs/cgroup/memory
    echo ${1024 * MIB} | tee /sys/fs/cgroup/memory.max >/sys/fs/cgroup/memory/memory.limit_in_bytes
    "$0" -p 'v8.getHeapStatistics().heap_size_limit'`);
  assert.equal(stderr, '');
  assert.ok(Number(stdout) > 256 * MIB && Number(stdout) < 1024 * MIB, stdout);
});
