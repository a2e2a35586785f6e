// setTimeout and setInterval.
import { armTimeout, referenceTimeout, setTimeoutRunner } from 'binding:timers';
import { type Activity, tracing } from '../async/activity.ts';
import { type Context, currentContext, setContext } from '../async/context.ts';
import { checkFunction } from '../check.ts';
import { lazy } from '../lazy.ts';
import { drainTicks } from '../process/tick.ts';
import { emitWarning } from '../process/warning.ts';
import { now } from './clock.ts';
import { dequeue, type Entry, earliest, enqueue, STEPS_PER_MS } from './queue.ts';

const promises = lazy(() => import('./promises.ts'));

export const MAX_DELAY_MS = 2 ** 31 - 1;

type Callback = (this: Timeout, ...args: never[]) => void;

let referencedCount = 0;
let armedFor = Number.POSITIVE_INFINITY;
let lastId = 0;
/** The timeout whose callback is running, unless that has cleared it. It is out of the queue, yet active. */
let firing: Timeout | undefined;
const timeoutsById = new Map<string, Timeout>();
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

/** What sets a timeout apart from the plainest kind. */
interface Traits {
  args: unknown[] | undefined;
  repeat: number | null;
  referenced: boolean;
  context: Context;
  activity: Activity | undefined;
  id: number;
}

function plainTraits(): Traits {
  return { args: undefined, repeat: null, referenced: true, context: undefined, activity: undefined, id: 0 };
}

/** Shared by all timeouts that differ in nothing, and so never changed. */
const PLAIN = plainTraits();

// Many timeouts cost what their memory costs to map and to collect, so each field counts: see "setTimeout, all at
// once". The private methods are static, because any other would add one. The underscored members are Node's, and
// packages use them.
export class Timeout implements Entry {
  deadline = 0;
  previous: Entry | null = null;
  next: Entry | null = null;
  _idleTimeout: number;
  _onTimeout: Callback | undefined;
  #traits = PLAIN;

  constructor(callback: Callback, delay: unknown, args?: unknown[], repeats = false, referenced = true) {
    this._idleTimeout = toDelay(delay);
    this._onTimeout = callback;
    if (args !== undefined) this._timerArgs = args;
    if (repeats) this._repeat = this._idleTimeout;
    if (!referenced) Timeout.#ownTraits(this).referenced = false;
    Timeout.#schedule(this, now());
    Timeout.#activate(this);
    observer?.(this);
  }

  get _idleStart(): number {
    return Math.floor(this.deadline / STEPS_PER_MS - this._idleTimeout);
  }

  get _destroyed(): boolean {
    return this.next === null && this !== firing;
  }

  get _timerArgs(): unknown[] | undefined {
    return this.#traits.args;
  }

  set _timerArgs(args: unknown[] | undefined) {
    Timeout.#ownTraits(this).args = args;
  }

  get _repeat(): number | null {
    return this.#traits.repeat;
  }

  set _repeat(delay: number | null) {
    Timeout.#ownTraits(this).repeat = delay;
  }

  static #ownTraits(timeout: Timeout): Traits {
    if (timeout.#traits === PLAIN) timeout.#traits = plainTraits();
    return timeout.#traits;
  }

  static #schedule(timeout: Timeout, from: number): void {
    dequeue(timeout);
    enqueue(timeout, Math.trunc(timeout._idleTimeout), from);
    if (timeout.deadline < armedFor) arm(timeout.deadline);
  }

  static #activate(timeout: Timeout): void {
    const { referenced, id } = timeout.#traits;
    if (referenced) countReference(1);
    if (id !== 0) timeoutsById.set(`${id}`, timeout);
    const context = currentContext();
    if (context !== undefined) Timeout.#ownTraits(timeout).context = context;
    if (tracing.tracer) Timeout.#ownTraits(timeout).activity = tracing.tracer.start('Timeout', timeout);
  }

  static #deactivate(timeout: Timeout): void {
    dequeue(timeout);
    if (timeout === firing) firing = undefined;
    const traits = timeout.#traits;
    if (traits.referenced) countReference(-1);
    if (traits === PLAIN) return;
    if (traits.id !== 0) timeoutsById.delete(`${traits.id}`);
    traits.activity?.end();
    traits.context = traits.activity = undefined;
  }

  static #setReferenced(timeout: Timeout, referenced: boolean): void {
    if (referenced === timeout.#traits.referenced) return;
    Timeout.#ownTraits(timeout).referenced = referenced;
    if (!timeout._destroyed) countReference(referenced ? 1 : -1);
  }

  static #fire(timeout: Timeout): void {
    const { args, repeat, context, activity } = timeout.#traits;
    const started = repeat === null ? 0 : now();
    dequeue(timeout);
    firing = timeout;
    setContext(context);
    try {
      if (timeout._idleTimeout < 0 || typeof timeout._onTimeout !== 'function') return;
      activity?.enter();
      if (args === undefined) timeout._onTimeout();
      else Reflect.apply(timeout._onTimeout, timeout, args);
      activity?.leave();
    } finally {
      // The callback may have cleared or refreshed this timeout.
      if (firing === timeout && timeout.next === null) Timeout.#repeatOrEnd(timeout, started);
      firing = undefined;
    }
  }

  static #repeatOrEnd(timeout: Timeout, started: number): void {
    const { repeat } = timeout.#traits;
    if (repeat && timeout._idleTimeout >= 0 && timeout._onTimeout) {
      timeout._idleTimeout = repeat;
      Timeout.#schedule(timeout, started || now());
    } else {
      Timeout.#deactivate(timeout);
    }
  }

  refresh(): this {
    if (!(this._idleTimeout >= 0)) return this;
    const hadEnded = this._destroyed;
    Timeout.#schedule(this, now());
    if (hadEnded) Timeout.#activate(this);
    return this;
  }

  ref(): this {
    if (#traits in this) Timeout.#setReferenced(this, true);
    return this;
  }

  unref(): this {
    if (#traits in this) Timeout.#setReferenced(this, false);
    return this;
  }

  hasRef(): boolean {
    return this.#traits.referenced;
  }

  close(): this {
    this._onTimeout = undefined;
    this._idleTimeout = -1;
    if (!this._destroyed) Timeout.#deactivate(this);
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.toPrimitive](): number {
    const id = (Timeout.#ownTraits(this).id ||= ++lastId);
    if (!this._destroyed) timeoutsById.set(`${id}`, this);
    return id;
  }

  [Symbol.for('nodejs.util.inspect.custom')](
    _: number,
    options: object,
    inspect: (...args: unknown[]) => string,
  ): string {
    // The queue's links would drag every other timeout in.
    const { previous, next, deadline, ...own } = this;
    const { _idleStart, _timerArgs, _repeat, _destroyed } = this;
    const fields = { ...own, _idleStart, _timerArgs, _repeat, _destroyed };
    return `Timeout ${inspect(fields, { ...options, depth: 0 })}`;
  }

  static {
    setTimeoutRunner(() => {
      const time = now() * STEPS_PER_MS;
      armedFor = 0;
      for (let list = earliest(); list !== null; list = earliest()) {
        const entry = list.next;
        // Timeouts of one delay that started within a millisecond run together, with no I/O or immediate between.
        const batchEnd = list.previous.deadline;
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
    typeof timeout === 'number' || typeof timeout === 'string' ? timeoutsById.get(`${timeout}`) : timeout;
  if (found instanceof Timeout) found.close();
}

export function clearInterval(timeout: unknown): void {
  clearTimeout(timeout);
}

Object.defineProperty(setTimeout, Symbol.for('nodejs.util.promisify.custom'), {
  get: () => promises().setTimeout,
  enumerable: true,
});
