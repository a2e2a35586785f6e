// util.debounce and util.throttle: functions whose calls wait their turn, and return promises.

import {
  checkAbortSignal,
  checkBoolean,
  checkFunction,
  checkInteger,
  checkObject,
  checkOneOf,
} from '../check.ts';
import { AbortError } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { addAbortListener } from '../events/abort-listener.ts';
import { Queue } from '../queue.ts';
import { now } from '../timers/clock.ts';
import { MAX_DELAY_MS, Timeout } from '../timers/timeout.ts';

const ERR_THROTTLED = defineError('ERR_THROTTLED', Error, 'The call was dropped by the throttled function');

type Body = (...args: unknown[]) => unknown;
type Call = PromiseWithResolvers<unknown> & { args: unknown[] };

const abortError = (cause: unknown) => new AbortError(undefined, cause === undefined ? undefined : { cause });

/** The calls that wait, the timer that they wait for, and the function that a program sees. */
abstract class Pacer {
  readonly face: Body;
  protected readonly waiting = new Queue<Call>();
  protected timer: Timeout | undefined;
  protected readonly signal: AbortSignal | undefined;
  readonly #body: Body;
  #newest: Promise<unknown> | null = null;
  #referenced = true;

  constructor(body: Body, signal: AbortSignal | undefined) {
    checkAbortSignal(signal, 'options.signal');
    if (signal?.aborted) throw abortError(signal.reason);
    if (signal) addAbortListener(signal, () => this.cancel(signal.reason));
    this.signal = signal;
    this.#body = body;
    const face = (...args: unknown[]) => {
      if (signal?.aborted) return Promise.reject(abortError(signal.reason));
      const call = { ...Promise.withResolvers(), args };
      this.receive(call);
      return call.promise;
    };
    this.face = Object.defineProperties(face, {
      name: { value: body.name },
      length: { value: body.length },
      pending: { get: () => (this.waiting.size > 0 ? this.#newest : null) },
      pendingCount: { get: () => this.waiting.size },
    });
    Object.assign(face, {
      cancel: (reason?: unknown) => this.cancel(reason),
      ref: () => this.#setReferenced(true),
      unref: () => this.#setReferenced(false),
    });
  }

  protected abstract receive(call: Call): void;

  protected cancel(reason: unknown): void {
    this.stopTimer();
    this.rejectWaiting(abortError(reason));
  }

  protected hold(call: Call): void {
    this.waiting.push(call);
    this.#newest = call.promise;
  }

  protected rejectWaiting(error: Error): void {
    while (this.waiting.size > 0) this.waiting.shift().reject(error);
  }

  protected invoke({ args }: Call): Promise<unknown> {
    return Promise.try(() => Reflect.apply(this.#body, this.face, args));
  }

  protected startTimer(delayMs: number, expired: () => void): void {
    this.stopTimer();
    const fire = () => {
      this.timer = undefined;
      expired();
    };
    this.timer = new Timeout(fire, delayMs, undefined, false, this.#referenced);
  }

  protected stopTimer(): void {
    this.timer?.close();
    this.timer = undefined;
  }

  #setReferenced(referenced: boolean): Body {
    this.#referenced = referenced;
    this.timer?.[referenced ? 'ref' : 'unref']();
    return this.face;
  }
}

interface DebounceOptions {
  leading?: boolean;
  rejectOnCancel?: boolean;
  signal?: AbortSignal;
}

class Debouncer extends Pacer {
  readonly #waitMs: number;
  readonly #leading: boolean;
  readonly #rejectOnCancel: boolean;

  constructor(
    body: Body,
    waitMs: number,
    { leading = false, rejectOnCancel = false, signal }: DebounceOptions,
  ) {
    checkBoolean(leading, 'options.leading');
    checkBoolean(rejectOnCancel, 'options.rejectOnCancel');
    super(body, signal);
    this.#waitMs = waitMs;
    this.#leading = leading;
    this.#rejectOnCancel = rejectOnCancel;
    Object.assign(this.face, { flush: () => this.#flush() });
  }

  protected receive(call: Call): void {
    const leads = this.#leading && this.timer === undefined;
    this.startTimer(this.#waitMs, () => this.#flush());
    if (this.#rejectOnCancel && this.waiting.size > 0)
      this.rejectWaiting(new AbortError('The debounced call was superseded'));
    if (leads) call.resolve(this.invoke(call));
    else this.hold(call);
  }

  #flush(): void {
    this.stopTimer();
    const calls = Array.from({ length: this.waiting.size }, () => this.waiting.shift());
    if (calls.length === 0) return;
    const outcome = this.invoke(calls.at(-1)!);
    for (const { resolve } of calls) resolve(outcome);
  }
}

interface ThrottleOptions {
  concurrency?: number;
  maxPending?: number;
  overflow?: 'queue' | 'drop';
  signal?: AbortSignal;
  strict?: boolean;
}

class Throttler extends Pacer {
  readonly #limit: number;
  readonly #intervalMs: number;
  readonly #concurrency: number;
  readonly #maxPending: number;
  readonly #strict: boolean;
  /** When each recent start stops counting against the limit, earliest first. */
  readonly #expiries = new Queue<number>();
  #active = 0;

  constructor(body: Body, limit: number, intervalMs: number, options: ThrottleOptions) {
    const { concurrency = Infinity, maxPending = Infinity, overflow = 'queue', strict = false } = options;
    if (concurrency !== Infinity) checkInteger(concurrency, 'options.concurrency', 1);
    if (maxPending !== Infinity) checkInteger(maxPending, 'options.maxPending', 0);
    checkOneOf(overflow, 'options.overflow', ['queue', 'drop']);
    checkBoolean(strict, 'options.strict');
    super(body, options.signal);
    this.#limit = limit;
    this.#intervalMs = intervalMs;
    this.#concurrency = concurrency;
    this.#maxPending = overflow === 'drop' ? 0 : maxPending;
    this.#strict = strict;
    Object.defineProperty(this.face, 'activeCount', { get: () => this.#active });
    Object.assign(this.face, { hasImmediateCapacity: () => !this.signal?.aborted && this.#isFree() });
  }

  protected receive(call: Call): void {
    if (this.#isFree()) {
      this.#start(call);
    } else if (this.waiting.size < this.#maxPending) {
      this.hold(call);
      this.#schedule();
    } else {
      // Dropping is routine, so it is no unhandled rejection.
      call.promise.catch(() => {});
      call.reject(ERR_THROTTLED());
    }
  }

  protected override cancel(reason: unknown): void {
    super.cancel(reason);
    while (this.#expiries.size > 0) this.#expiries.shift();
  }

  #isFree(): boolean {
    return this.waiting.size === 0 && this.#hasRoom();
  }

  #hasRoom(): boolean {
    const expiries = this.#expiries;
    for (const time = now(); expiries.size > 0 && expiries.peek() <= time; ) expiries.shift();
    return expiries.size < this.#limit && this.#active < this.#concurrency;
  }

  #start(call: Call): void {
    const expiries = this.#expiries;
    // Unless strict, the starts of one window all expire with its first.
    expiries.push(this.#strict || expiries.size === 0 ? now() + this.#intervalMs : expiries.peek());
    this.#active++;
    const release = (settle: (value: unknown) => void) => (value: unknown) => {
      this.#active--;
      settle(value);
      this.#advance();
    };
    this.invoke(call).then(release(call.resolve), release(call.reject));
  }

  #advance(): void {
    while (this.waiting.size > 0 && this.#hasRoom()) this.#start(this.waiting.shift());
    this.#schedule();
  }

  #schedule(): void {
    if (this.waiting.size === 0) this.stopTimer();
    else if (this.timer === undefined && this.#active < this.#concurrency) {
      const delayMs = this.#expiries.size > 0 ? Math.ceil(this.#expiries.peek() - now()) : 0;
      this.startTimer(Math.max(delayMs, 0), () => this.#advance());
    }
  }
}

export function debounce(fn: Body, wait: number, options: DebounceOptions = {}): Body {
  checkFunction(fn, 'fn');
  checkInteger(wait, 'wait', 0, MAX_DELAY_MS);
  checkObject(options, 'options');
  return new Debouncer(fn, wait, options).face;
}

export function throttle(fn: Body, limit: number, interval: number, options: ThrottleOptions = {}): Body {
  checkFunction(fn, 'fn');
  checkInteger(limit, 'limit', 1);
  checkInteger(interval, 'interval', 0, MAX_DELAY_MS);
  checkObject(options, 'options');
  return new Throttler(fn, limit, interval, options).face;
}
