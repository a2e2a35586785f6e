'use strict';
const assert = require('node:assert');
const { createHistogram, eventLoopUtilization, monitorEventLoopDelay, timerify } = require('node:perf_hooks');
const { setImmediate: turn } = require('node:timers/promises');
const { run, seeded, test } = require('../harness.cjs');

function nextEntries(type) {
  return new Promise((resolve) => {
    new PerformanceObserver((list, observer) => {
      observer.disconnect();
      resolve(list.getEntries());
    }).observe({ type });
  });
}

test('a measure spans two marks, and observers hear of it', async () => {
  const heard = nextEntries('measure');
  performance.mark('late', { startTime: 30 });
  performance.mark('early', { startTime: 10 });
  const measure = performance.measure('gap', 'early', 'late');
  assert.deepStrictEqual([measure.startTime, measure.duration], [10, 20]);
  assert.deepStrictEqual(
    performance.getEntriesByType('mark').map(({ name }) => name),
    ['early', 'late'],
  );
  assert.strictEqual((await heard)[0], measure);
  performance.clearMarks('early');
  assert.throws(() => performance.measure('gap', 'early'), { name: 'SyntaxError' });
});

test('timerify reports each call', async () => {
  const heard = nextEntries('function');
  const histogram = createHistogram();
  assert.strictEqual(timerify(Math.max, { histogram })(1, 2), 2);
  const [{ name, detail }] = await heard;
  assert.deepStrictEqual([name, detail, histogram.count], ['max', [1, 2], 1]);
});

test('a histogram keeps three significant figures', () => {
  const histogram = createHistogram({ highest: 1e7 });
  for (const value of [5, 100, 1_234_567, 1e8]) histogram.record(value);
  const { count, exceeds, min, max, percentiles } = histogram;
  assert.deepStrictEqual([count, exceeds, min, max, histogram.percentile(50)], [3, 1, 5, 1_234_943, 100]);
  assert.deepStrictEqual([...percentiles].flat(), [0, 5, 50, 100, 75, 1_233_920, 100, 1_233_920]);
});

test('every percentile is within a thousandth of the true one', () => {
  const random = seeded(11);
  const values = Array.from({ length: 1000 }, () => random(1000) * 2 ** random(40));
  const histogram = createHistogram();
  for (const value of values) histogram.record(value);
  values.sort((a, b) => a - b);
  for (let percent = 1; percent <= 100; percent++) {
    const [found, exact] = [histogram.percentile(percent), values[10 * percent - 1]];
    assert.ok(found >= exact && found <= exact * 1.001, `${found} for ${exact}`);
  }
});

test('a histogram takes zero, follows a trend and counts its resets', () => {
  const histogram = createHistogram({ halfLife: 1, threshold: 3 });
  for (const value of [0, 8]) histogram.record(value);
  assert.partialDeepStrictEqual(histogram.toJSON(), {
    min: 0,
    ewmaMean: 4,
    ewmaStddev: 4,
    ewmaErrorRate: 0.5,
  });
  histogram.reset();
  assert.deepStrictEqual([histogram.max, histogram.ewmaMean, histogram.resetCount], [0, 0, 1]);
});

test('a blocked loop shows as delay and as activity', async () => {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  while (delay.count === 0) await turn();
  const before = eventLoopUtilization();
  for (const end = performance.now() + 30; performance.now() < end; );
  const { active, idle } = eventLoopUtilization(before);
  for (const { count } = delay; delay.count === count; ) await turn();
  delay.disable();
  assert.ok(active >= 30 && idle === 0, `active ${active}, idle ${idle}`);
  assert.ok(delay.max >= 29e6, `max ${delay.max}`);
});

test('garbage collections reach an observer', () => {
  const program = `new PerformanceObserver((list) => {
    if (list.getEntries().some((entry) => entry.detail.kind === 4)) process.exit(7);
  }).observe({ type: 'gc' });
  gc();
  setInterval(() => {}, 1);`;
  assert.strictEqual(run(['--expose-gc', '-e', program]).status, 7);
});
