// setTimeout and setInterval.
import { armTimeout, referenceTimeout, setTimeoutRunner } from 'binding:timers';
import { type Activity, tracing } from '../async/activity.ts';
import { type Context, currentContext, setContext } from '../async/context.ts';
import { checkFunction } from '../check.ts';
import { lazy } from '../lazy.ts';
import { drainTicks } from '../process/tick.ts';
import { emitWarning } from '../process/warning.ts';
import { now } from './clock.ts';
import { dequeue, type Entry, earliest, enqueue, type List, STEPS_PER_MS } from './queue.ts';

const promises = lazy(() => import('./promises.ts'));

export const MAX_DELAY_MS = 2 ** 31 - 1;

type Callback = (this: Timeout, ...args: never[]) => void;

let referencedCount = 0;
let armedFor = Number.POSITIVE_INFINITY;
let lastId = 0;
const timeoutsById = new Map<number, Timeout>();
const warnedOf = new Set<string>();

/** How many timeouts are keeping the process running. */
export function referencedTimeouts(): number {
  return referencedCount;
}

let observer: ((timeout: Timeout) => void) | undefined;

/** Calls back with each timeout as it is made. */
export function observeTimeouts(callback: (timeout: Timeout) => void): void {
  observer = callback;
}

function countReference(change: 1 | -1): void {
  referencedCount += change;
  if (referencedCount === (change > 0 ? 1 : 0)) referenceTimeout(change > 0);
}

function warnOfDelay(delay: number): void {
  const [type, problem] =
    delay > MAX_DELAY_MS
      ? ['TimeoutOverflowWarning', 'does not fit into a 32-bit signed integer']
      : delay < 0
        ? ['TimeoutNegativeWarning', 'is a negative number']
        : ['TimeoutNaNWarning', 'is not a number'];
  if (warnedOf.has(type) && !(delay > MAX_DELAY_MS)) return;
  warnedOf.add(type);
  emitWarning(`${delay} ${problem}.\nTimeout duration was set to 1.`, type);
}

function toDelay(given: unknown): number {
  const delay = given === undefined ? 1 : (given as number) * 1;
  if (delay >= 1 && delay <= MAX_DELAY_MS) return delay;
  if (!(delay >= 0 && delay < 1)) warnOfDelay(delay);
  return 1;
}

function arm(deadline: number): void {
  armedFor = deadline;
  armTimeout(deadline / STEPS_PER_MS);
}

// The underscored fields are Node's, and packages read them. The private methods are static, because any other
// would add a field.
export class Timeout implements Entry {
  deadline = 0;
  list: List | null = null;
  previous: Entry | null = null;
  next: Entry | null = null;
  _idleTimeout: number;
  _onTimeout: Callback | null;
  _timerArgs: unknown[] | undefined;
  _repeat: number | null;
  _destroyed = true;
  #context: Context = currentContext();
  #activity: Activity | undefined;
  #referenced: boolean;
  #id = 0;

  constructor(callback: Callback, delay: unknown, args?: unknown[], repeats = false, referenced = true) {
    this._idleTimeout = toDelay(delay);
    this._onTimeout = callback;
    this._timerArgs = args;
    this._repeat = repeats ? this._idleTimeout : null;
    this.#referenced = referenced;
    Timeout.#start(this, now());
    observer?.(this);
  }

  get _idleStart(): number {
    return Math.floor(this.deadline / STEPS_PER_MS - this._idleTimeout);
  }

  static #start(timeout: Timeout, from: number): void {
    dequeue(timeout);
    enqueue(timeout, Math.trunc(timeout._idleTimeout), from);
    if (timeout.deadline < armedFor) arm(timeout.deadline);
    if (!timeout._destroyed) return;
    timeout._destroyed = false;
    if (timeout.#referenced) countReference(1);
    if (timeout.#id !== 0) timeoutsById.set(timeout.#id, timeout);
    timeout.#activity = tracing.tracer?.start('Timeout', timeout);
  }

  static #stop(timeout: Timeout): void {
    dequeue(timeout);
    if (timeout._destroyed) return;
    timeout._destroyed = true;
    if (timeout.#referenced) countReference(-1);
    if (timeout.#id !== 0) timeoutsById.delete(timeout.#id);
    timeout.#activity?.end();
  }

  static #setReferenced(timeout: Timeout, referenced: boolean): void {
    if (referenced !== timeout.#referenced && !timeout._destroyed) countReference(referenced ? 1 : -1);
    timeout.#referenced = referenced;
  }

  static #fire(timeout: Timeout): void {
    dequeue(timeout);
    const started = timeout._repeat === null ? 0 : now();
    setContext(timeout.#context);
    try {
      if (timeout._idleTimeout < 0 || typeof timeout._onTimeout !== 'function') return;
      const activity = timeout.#activity;
      activity?.enter();
      if (timeout._timerArgs === undefined) timeout._onTimeout();
      else Reflect.apply(timeout._onTimeout, timeout, timeout._timerArgs);
      activity?.leave();
    } finally {
      // The callback may have cleared or refreshed this timeout.
      const isLive = timeout._idleTimeout >= 0 && Boolean(timeout._onTimeout);
      if (isLive && timeout._repeat && timeout.list === null) {
        timeout._idleTimeout = timeout._repeat;
        Timeout.#start(timeout, started || now());
      } else if (timeout.list === null) {
        Timeout.#stop(timeout);
      }
    }
  }

  refresh(): this {
    if (this._idleTimeout >= 0) Timeout.#start(this, now());
    return this;
  }

  ref(): this {
    if (#referenced in this) Timeout.#setReferenced(this, true);
    return this;
  }

  unref(): this {
    if (#referenced in this) Timeout.#setReferenced(this, false);
    return this;
  }

  hasRef(): boolean {
    return this.#referenced;
  }

  close(): this {
    this._onTimeout = null;
    this._idleTimeout = -1;
    Timeout.#stop(this);
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.toPrimitive](): number {
    if (this.#id === 0) this.#id = ++lastId;
    if (!this._destroyed) timeoutsById.set(this.#id, this);
    return this.#id;
  }

  [Symbol.for('nodejs.util.inspect.custom')](
    _: number,
    options: object,
    inspect: (...args: unknown[]) => string,
  ): string {
    // The queue's links would drag every other timeout in.
    const { list, previous, next, deadline, ...fields } = this;
    return `Timeout ${inspect(fields, { ...options, depth: 0 })}`;
  }

  static {
    setTimeoutRunner(() => {
      const time = now() * STEPS_PER_MS;
      armedFor = 0;
      for (let entry = earliest(); entry !== null; entry = earliest()) {
        // Timeouts of one delay that started within a millisecond run together, with no I/O or immediate between.
        const batchEnd = entry.list!.last!.deadline;
        const due = batchEnd - entry.deadline < STEPS_PER_MS ? batchEnd : entry.deadline;
        if (due > time) return arm(due);
        Timeout.#fire(entry as Timeout);
        drainTicks();
      }
      armedFor = Number.POSITIVE_INFINITY;
    });
  }
}

export function setTimeout<Args extends unknown[]>(
  callback: (...args: Args) => void,
  delay?: number,
  ...args: Args
): Timeout {
  checkFunction(callback, 'callback');
  return new Timeout(callback, delay, args.length > 0 ? args : undefined);
}

export function setInterval<Args extends unknown[]>(
  callback: (...args: Args) => void,
  delay?: number,
  ...args: Args
): Timeout {
  checkFunction(callback, 'callback');
  return new Timeout(callback, delay, args.length > 0 ? args : undefined, true);
}

export function clearTimeout(timeout: unknown): void {
  const found =
    typeof timeout === 'number' || typeof timeout === 'string' ? timeoutsById.get(Number(timeout)) : timeout;
  if (found instanceof Timeout && !found._destroyed) found.close();
}

export function clearInterval(timeout: unknown): void {
  clearTimeout(timeout);
}

Object.defineProperty(setTimeout, Symbol.for('nodejs.util.promisify.custom'), {
  get: () => promises().setTimeout,
  enumerable: true,
});
