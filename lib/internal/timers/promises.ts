import { checkAbortSignal, checkBoolean, checkNumber, checkObject } from '../check.ts';
import { ERR_ILLEGAL_CONSTRUCTOR, ERR_INVALID_THIS } from '../errors/common.ts';
import { abortErrorOf, addAbortListener } from '../events/abort-listener.ts';
import { Immediate } from './immediate.ts';
import { Timeout } from './timeout.ts';

interface TimerOptions {
  signal?: AbortSignal;
  ref?: boolean;
}

function checkOptions(delay: unknown, options: TimerOptions): void {
  if (delay !== undefined) checkNumber(delay, 'delay');
  checkObject(options, 'options');
  checkAbortSignal(options.signal, 'options.signal');
  if (options.ref !== undefined) checkBoolean(options.ref, 'options.ref');
  if (options.signal?.aborted) throw abortErrorOf(options.signal);
}

function wait<T>(
  delay: unknown,
  value: T,
  options: TimerOptions,
  start: (done: () => void) => Timeout | Immediate,
): Promise<T> {
  return new Promise((resolve, reject) => {
    checkOptions(delay, options);
    const { signal, ref } = options;
    const timer = start(() => {
      listening?.[Symbol.dispose]();
      resolve(value);
    });
    if (ref === false) timer.unref();
    const listening: Disposable | undefined =
      signal &&
      addAbortListener(signal, () => {
        timer[Symbol.dispose]();
        reject(abortErrorOf(signal));
      });
  });
}

export function setTimeout<T = void>(delay?: number, value?: T, options?: TimerOptions): Promise<T> {
  if (options === undefined && typeof delay === 'number') {
    return new Promise(
      (resolve) => void new Timeout(resolve, delay, value === undefined ? undefined : [value]),
    );
  }
  return wait(delay, value as T, options === undefined ? {} : options, (done) => new Timeout(done, delay));
}

export function setImmediate<T = void>(value?: T, options: TimerOptions = {}): Promise<T> {
  return wait(undefined, value as T, options, (done) => new Immediate(done, undefined));
}

export async function* setInterval<T = void>(
  delay?: number,
  value?: T,
  options: TimerOptions = {},
): AsyncGenerator<T> {
  checkOptions(delay, options);
  const { signal, ref } = options;
  let owed = 0;
  let wake: (() => void) | undefined;
  function tick(): void {
    owed++;
    wake?.();
  }
  using interval = new Timeout(tick, delay, undefined, true, ref);
  using _listening =
    signal &&
    addAbortListener(signal, () => {
      interval.close();
      wake?.();
    });

  // Ticks that came before an abort are still delivered.
  while (owed > 0 || !signal?.aborted) {
    if (owed === 0) await new Promise<void>((resolve) => (wake = resolve));
    for (; owed > 0; owed--) yield value as T;
  }
  throw abortErrorOf(signal);
}

class Scheduler {
  constructor() {
    throw ERR_ILLEGAL_CONSTRUCTOR();
  }

  yield(): Promise<void> {
    if (this !== scheduler) throw ERR_INVALID_THIS('Scheduler');
    return setImmediate();
  }

  wait(delay?: number, options?: TimerOptions): Promise<void> {
    if (this !== scheduler) throw ERR_INVALID_THIS('Scheduler');
    return setTimeout(delay, undefined, options);
  }
}

export const scheduler: Scheduler = Object.create(Scheduler.prototype);
