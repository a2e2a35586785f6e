// mock.timers: puts the timer functions and Date on a clock that the test moves.
import timerPromises from '../../../timers/promises.ts';
import timers from '../../../timers.ts';
import { checkAbortSignal, checkNumber, checkStringArray, checkUint32 } from '../../check.ts';
import { ERR_INVALID_ARG_VALUE, ERR_INVALID_STATE } from '../../errors/common.ts';
import { abortErrorOf, addAbortListener } from '../../events/abort-listener.ts';
import { isDate } from '../../util/types.ts';
import { Alarm, Clock } from './clock.ts';
import type { AnyFunction } from './function.ts';
import { replace } from './replace.ts';

type Options = { signal?: AbortSignal } | undefined;
type Patch = [owners: object[], key: string, value: unknown];

const CALLBACK_OWNERS = [globalThis, timers];

function wait(start: (ring: () => void) => Alarm, value: unknown, options: Options): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const signal = options?.signal;
    checkAbortSignal(signal, 'options.signal');
    if (signal?.aborted) throw abortErrorOf(signal);
    const alarm = start(() => {
      listening?.[Symbol.dispose]();
      resolve(value);
    });
    const listening =
      signal &&
      addAbortListener(signal, () => {
        alarm.close();
        reject(abortErrorOf(signal));
      });
  });
}

/** Timers from before the mock are still real, and can still be cleared. */
function clearer(clock: Clock, name: 'clearTimeout' | 'clearInterval' | 'clearImmediate'): Patch {
  const clearReal = timers[name];
  function clear(timer: unknown): void {
    if (timer instanceof Alarm) timer.close();
    else if (typeof timer === 'object' || !clock.cancel(Number(timer))) clearReal(timer);
  }
  return [CALLBACK_OWNERS, name, clear];
}

function mockDate(clock: Clock): unknown {
  const Real = Date;
  const now = () => clock.now;
  function MockDate(...args: unknown[]): unknown {
    if (!new.target) return new Real(clock.now).toString();
    return Reflect.construct(Real, args.length > 0 ? args : [clock.now], new.target);
  }
  Object.defineProperties(MockDate, Object.getOwnPropertyDescriptors(Real));
  return Object.assign(MockDate, { now, isMock: true, toString: () => Real.toString() });
}

const PATCHES: Record<string, (clock: Clock) => Patch[]> = {
  setTimeout: (clock) => [
    [
      CALLBACK_OWNERS,
      'setTimeout',
      (fn: AnyFunction, delay: unknown, ...args: unknown[]) => clock.after(delay, () => fn(...args)),
    ],
    clearer(clock, 'clearTimeout'),
    [
      [timerPromises],
      'setTimeout',
      (delay: unknown, value: unknown, options: Options) =>
        wait((ring) => clock.after(delay, ring), value, options),
    ],
  ],
  setInterval: (clock) => [
    [
      CALLBACK_OWNERS,
      'setInterval',
      (fn: AnyFunction, delay: unknown, ...args: unknown[]) => clock.after(delay, () => fn(...args), true),
    ],
    clearer(clock, 'clearInterval'),
    [
      [timerPromises],
      'setInterval',
      async function* (delay: unknown, value: unknown, options: Options) {
        let owed = 0;
        let wake: (() => void) | undefined;
        function ring(): void {
          owed++;
          wake?.();
        }
        using alarm = clock.after(delay, ring, true);
        function untilRing(resume: () => void): Alarm {
          wake = resume;
          return alarm;
        }
        for (; ; owed--) {
          if (owed === 0) await wait(untilRing, undefined, options);
          yield value;
        }
      },
    ],
  ],
  setImmediate: (clock) => [
    [CALLBACK_OWNERS, 'setImmediate', (fn: AnyFunction, ...args: unknown[]) => clock.soon(() => fn(...args))],
    clearer(clock, 'clearImmediate'),
    [
      [timerPromises],
      'setImmediate',
      (value: unknown, options: Options) => wait((ring) => clock.soon(ring), value, options),
    ],
  ],
  Date: (clock) => [[[globalThis], 'Date', mockDate(clock)]],
  'scheduler.wait': (clock) => [
    [
      [timerPromises.scheduler],
      'wait',
      (delay: unknown, options: Options) => wait((ring) => clock.after(delay, ring), undefined, options),
    ],
  ],
  'AbortSignal.timeout': (clock) => [
    [
      [AbortSignal],
      'timeout',
      (delay: number) => {
        checkUint32(delay, 'delay');
        const controller = new AbortController();
        clock.after(delay, () =>
          controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError')),
        );
        return controller.signal;
      },
    ],
  ],
};

function checkTime(time: unknown, name: string): asserts time is number {
  checkNumber(time, name);
  if (!(time >= 0)) throw ERR_INVALID_ARG_VALUE(name, time, 'must be a positive integer');
}

export class MockTimers {
  #clock: Clock | undefined;
  #undo: (() => void)[] = [];

  get #running(): Clock {
    if (this.#clock) return this.#clock;
    throw ERR_INVALID_STATE('You should enable MockTimers first by calling the .enable function');
  }

  enable({ apis = Object.keys(PATCHES), now = 0 }: { apis?: string[]; now?: number | Date } = {}): void {
    if (this.#clock || (apis.includes?.('Date') && 'isMock' in Date))
      throw ERR_INVALID_STATE('MockTimers is already enabled!');
    const start = isDate(now) ? now.getTime() : now;
    checkTime(start, 'options.now');
    checkStringArray(apis, 'options.apis');
    for (const api of apis)
      if (!Object.hasOwn(PATCHES, api))
        throw ERR_INVALID_ARG_VALUE('options.apis', api, `option ${api} is not supported`);
    const clock = new Clock(start);
    this.#clock = clock;
    this.#undo = apis
      .flatMap((api) => PATCHES[api](clock))
      .flatMap(([owners, key, value]) =>
        owners.map((owner) => replace(owner, key, { value, writable: true })),
      );
  }

  tick(time = 1): void {
    const clock = this.#running;
    checkTime(time, 'time');
    clock.advance(time);
  }

  setTime(time = 0): void {
    checkTime(time, 'time');
    this.#running.now = time;
  }

  runAll(): void {
    const clock = this.#running;
    clock.advance(clock.horizon - clock.now);
  }

  reset(): void {
    for (const undo of this.#undo.splice(0).reverse()) undo();
    this.#clock?.clear();
    this.#clock = undefined;
  }

  [Symbol.dispose](): void {
    this.reset();
  }
}
