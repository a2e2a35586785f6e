// events.once and events.on: events as a promise, and as an asynchronous iterator.
import { AsyncIteratorBase } from '../async-iterator.ts';
import { checkAbortSignal, checkInteger, checkObject } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { Queue } from '../queue.ts';
import { abortErrorOf, addAbortListener } from './abort-listener.ts';
import type { EventEmitter, EventName, Listener } from './emitter.ts';

type Source = Pick<EventEmitter, 'on' | 'once' | 'removeListener'> | EventTarget;

/** Listeners on an emitter or an EventTarget, which are removed together. */
class Subscriptions {
  readonly #source: Source;
  #added: { name: EventName; listener: Listener }[] = [];
  #abort: Disposable | undefined;

  /** Throws if the options are wrong or their signal is already aborted. */
  constructor(source: Source, options: { signal?: AbortSignal }) {
    checkObject(options, 'options');
    checkAbortSignal(options.signal, 'options.signal');
    if (options.signal?.aborted) throw abortErrorOf(options.signal);
    this.#source = source;
  }

  add(name: EventName, listener: Listener, method: 'on' | 'once'): void {
    const source = this.#source as Partial<EventEmitter & EventTarget>;
    if (typeof source.on === 'function') source[method]!(name, listener);
    else if (typeof source.addEventListener === 'function')
      source.addEventListener(name as string, listener as () => void);
    else throw ERR_INVALID_ARG_TYPE('emitter', 'EventEmitter', source);
    this.#added.push({ name, listener });
  }

  /** Sends `fail` an abort of `signal`, and an emitter's 'error' unless that is the `awaited` event. */
  addFailures(awaited: EventName, signal: AbortSignal | undefined, fail: (error: Error) => void): void {
    if (awaited !== 'error' && typeof (this.#source as EventEmitter).on === 'function')
      this.add('error', fail, 'on');
    if (signal) this.#abort = addAbortListener(signal, () => fail(abortErrorOf(signal)));
  }

  clear(): void {
    const source = this.#source as Partial<EventEmitter & EventTarget>;
    for (const { name, listener } of this.#added) {
      if (typeof source.removeListener === 'function') source.removeListener(name, listener);
      else source.removeEventListener!(name as string, listener as () => void);
    }
    this.#added = [];
    this.#abort?.[Symbol.dispose]();
  }
}

export function once(
  emitter: Source,
  name: EventName,
  options: { signal?: AbortSignal } = {},
): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const subscriptions = new Subscriptions(emitter, options);
    function arrive(...args: unknown[]): void {
      subscriptions.clear();
      resolve(args);
    }
    subscriptions.add(name, arrive, 'once');
    subscriptions.addFailures(name, options.signal, (error) => {
      subscriptions.clear();
      reject(error);
    });
  });
}

interface OnOptions {
  signal?: AbortSignal;
  close?: EventName[];
  highWaterMark?: number;
  lowWaterMark?: number;
  highWatermark?: number;
  lowWatermark?: number;
}

class EventIterator<T> extends AsyncIteratorBase<T> {
  readonly #source: { pause?(): unknown; resume?(): unknown };
  readonly #subscriptions: Subscriptions;
  readonly #highMark: number;
  readonly #lowMark: number;
  readonly #events = new Queue<T>();
  readonly #waiters = new Queue<PromiseWithResolvers<IteratorResult<T>>>();
  #paused = false;
  #closed = false;
  #failure: { error: unknown } | null = null;

  constructor(source: Source, name: EventName, options: OnOptions, pick: (args: unknown[]) => T) {
    super();
    const subscriptions = (this.#subscriptions = new Subscriptions(source, options));
    this.#source = source as object;
    this.#highMark = options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER;
    this.#lowMark = options.lowWaterMark ?? options.lowWatermark ?? 1;
    checkInteger(this.#highMark, 'options.highWaterMark', 1);
    checkInteger(this.#lowMark, 'options.lowWaterMark', 1);
    subscriptions.add(name, (...args: unknown[]) => this.#arrive(pick(args)), 'on');
    subscriptions.addFailures(name, options.signal, (error) => this.#fail(error));
    for (const closing of options.close ?? []) subscriptions.add(closing, () => this.return(), 'on');
  }

  /** The state of the buffer, under the key by which Node shows it. */
  get [Symbol.for('nodejs.watermarkData')](): object {
    const iterator = this;
    return {
      low: this.#lowMark,
      high: this.#highMark,
      get size() {
        return iterator.#events.size;
      },
      get isPaused() {
        return iterator.#paused;
      },
    };
  }

  next(): Promise<IteratorResult<T>> {
    if (this.#events.size > 0) {
      const value = this.#events.shift();
      if (this.#paused && this.#events.size < this.#lowMark) {
        this.#paused = false;
        this.#source.resume?.();
      }
      return Promise.resolve({ value, done: false });
    }
    const failure = this.#failure;
    this.#failure = null;
    if (failure) return Promise.reject(failure.error);
    if (this.#closed) return this.return();
    const waiter = Promise.withResolvers<IteratorResult<T>>();
    this.#waiters.push(waiter);
    return waiter.promise;
  }

  return(): Promise<IteratorResult<T>> {
    this.#closed = true;
    this.#paused = false;
    this.#subscriptions.clear();
    while (this.#waiters.size > 0) this.#waiters.shift().resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  }

  throw(error: unknown): Promise<IteratorResult<T>> {
    if (!(error instanceof Error)) throw ERR_INVALID_ARG_TYPE('EventEmitter.AsyncIterator', 'Error', error);
    this.#fail(error);
    return this.return();
  }

  #arrive(value: T): void {
    if (this.#waiters.size > 0) {
      this.#waiters.shift().resolve({ value, done: false });
      return;
    }
    this.#events.push(value);
    if (this.#paused || this.#events.size <= this.#highMark) return;
    this.#paused = true;
    this.#source.pause?.();
  }

  #fail(error: unknown): void {
    if (this.#waiters.size > 0) this.#waiters.shift().reject(error);
    else this.#failure = { error };
    this.return();
  }
}

export function on(
  emitter: Source,
  name: EventName,
  options: OnOptions = {},
): AsyncIterableIterator<unknown[]> {
  return new EventIterator(emitter, name, options, (args) => args);
}

/** Like `on`, but yields each event's first argument. */
export function onValues<T>(emitter: Source, name: EventName, options: OnOptions): AsyncIterableIterator<T> {
  return new EventIterator(emitter, name, options, (args) => args[0] as T);
}
