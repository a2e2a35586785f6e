'use strict';
const TIMERS = 500_000;

let left = TIMERS;
const start = performance.now();
for (let i = 0; i < TIMERS; i++) setTimeout(() => --left || report(), i % 8);

function report() {
  console.log(JSON.stringify({ 'Half a million timers at once, ms': performance.now() - start }));
}
