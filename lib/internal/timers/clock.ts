import { clock, readClock } from 'binding:timers';

/** Milliseconds since the process started. A number that C++ returned would have to be allocated. */
export function now(): number {
  readClock();
  return clock[0];
}
