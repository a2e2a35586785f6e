// The array-like methods of a readable stream. Each takes the stream first.
import { checkAbortSignal, checkFunction, checkInteger, checkObject } from '../check.ts';
import { AbortError, ERR_MISSING_ARGS, ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { abortErrorOf, addAbortListener } from '../events/abort-listener.ts';
import { Queue } from '../queue.ts';
import { AbortController, AbortSignal as Signal } from '../web/abort.ts';
import { finishedPromise } from './finished.ts';
import { Readable } from './readable.ts';
import { isThenable } from './status.ts';

interface Options {
  signal?: AbortSignal;
  concurrency?: number;
  highWaterMark?: number;
}

type Visitor = (value: unknown, options: { signal: AbortSignal }) => unknown;
type Values = AsyncGenerator<unknown, void>;

/** A mapped value that is to be left out. */
const SKIP = Symbol('skip');

function signalOf(options: Options | null | undefined): AbortSignal | undefined {
  if (options === undefined || options === null) return undefined;
  checkObject(options, 'options');
  const signal = options.signal ?? undefined;
  checkAbortSignal(signal, 'options.signal');
  return signal;
}

function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortErrorOf(signal);
}

/** Runs a function over a stream's values, several at a time, and keeps the results in order. */
class Mapper {
  readonly #results = new Queue<unknown>();
  readonly #concurrency: number;
  readonly #capacity: number;
  readonly #signal: AbortSignal;
  #running = 0;
  /** No more results will be added. */
  #exhausted = false;
  /** The consumer left, or a call failed. */
  #stopped = false;
  #onResult: (() => void) | undefined;
  #onRoom: (() => void) | undefined;

  constructor(options: Options | undefined) {
    const signal = signalOf(options);
    this.#signal = Signal.any(signal ? [signal] : []) as unknown as AbortSignal;
    this.#concurrency = Math.floor(options?.concurrency ?? 1);
    checkInteger(this.#concurrency, 'options.concurrency', 1);
    const spare = Math.floor(options?.highWaterMark ?? this.#concurrency - 1);
    checkInteger(spare, 'options.highWaterMark', 0);
    this.#capacity = this.#concurrency + spare;
  }

  async *run(stream: Readable, visit: Visitor): Values {
    const results = this.#results;
    this.#feed(stream, visit);
    try {
      while (results.size > 0 || !this.#exhausted) {
        if (results.size === 0) {
          await new Promise<void>((resolve) => (this.#onResult = resolve));
          continue;
        }
        const result = results.peek();
        const value = isThenable(result) ? await result : result;
        if (this.#signal.aborted) throw new AbortError();
        if (value !== SKIP) yield value;
        results.shift();
        this.#onRoom?.();
      }
    } finally {
      this.#stopped = true;
      this.#onRoom?.();
    }
  }

  #add(result: unknown): void {
    this.#results.push(isThenable(result) ? this.#track(Promise.resolve(result)) : result);
    this.#onResult?.();
  }

  #track(result: Promise<unknown>): Promise<unknown> {
    this.#running++;
    const leave = (failed: boolean) => {
      this.#running--;
      this.#stopped ||= failed;
      this.#onRoom?.();
    };
    result.then(
      () => leave(false),
      () => leave(true),
    );
    return result;
  }

  async #feed(stream: Readable, visit: Visitor): Promise<void> {
    const options = { signal: this.#signal };
    try {
      for await (const value of stream) {
        if (this.#stopped) return;
        if (this.#signal.aborted) throw new AbortError();
        this.#add(visit(value, options));
        while (
          !this.#stopped &&
          (this.#running >= this.#concurrency || this.#results.size >= this.#capacity)
        ) {
          await new Promise<void>((resolve) => (this.#onRoom = resolve));
        }
        if (this.#stopped) return;
      }
    } catch (error) {
      this.#add(Promise.reject(error));
    } finally {
      this.#exhausted = true;
      this.#onResult?.();
    }
  }
}

function mapped(stream: Readable, fn: Visitor, options: Options | undefined, visit: Visitor = fn): Values {
  checkFunction(fn, 'fn');
  return new Mapper(options).run(stream, visit);
}

/** Applies `next` to a result, making a promise only if that is one. */
function after(result: unknown, next: (value: unknown) => unknown): unknown {
  return isThenable(result) ? Promise.resolve(result).then(next) : next(result);
}

function filtered(stream: Readable, fn: Visitor, options: Options | undefined, keep = true): Values {
  return mapped(stream, fn, options, (value, extra) =>
    after(fn(value, extra), (verdict) => (!!verdict === keep ? value : SKIP)),
  );
}

async function first(values: Values): Promise<{ value: unknown } | undefined> {
  for await (const value of values) return { value };
}

function toCount(value: unknown): number {
  const count = Number(value);
  if (count < 0) throw ERR_OUT_OF_RANGE('number', '>= 0', count);
  return Number.isNaN(count) ? 0 : count;
}

export function map(stream: Readable, fn: Visitor, options?: Options): Readable {
  return Readable.from(mapped(stream, fn, options));
}

export function filter(stream: Readable, fn: Visitor, options?: Options): Readable {
  return Readable.from(filtered(stream, fn, options));
}

export function flatMap(stream: Readable, fn: Visitor, options?: Options): Readable {
  async function* flatten(groups: Values): Values {
    for await (const group of groups) yield* group as AsyncIterable<unknown>;
  }
  return Readable.from(flatten(mapped(stream, fn, options)));
}

export function drop(stream: Readable, number: number, options?: Options): Readable {
  async function* rest(signal: AbortSignal | undefined, count: number): Values {
    throwIfAborted(signal);
    for await (const value of stream) {
      throwIfAborted(signal);
      if (count-- <= 0) yield value;
    }
  }
  return Readable.from(rest(signalOf(options), toCount(number)));
}

export function take(stream: Readable, number: number, options?: Options): Readable {
  async function* leading(signal: AbortSignal | undefined, count: number): Values {
    throwIfAborted(signal);
    for await (const value of stream) {
      throwIfAborted(signal);
      if (count-- > 0) yield value;
      if (count <= 0) return;
    }
  }
  return Readable.from(leading(signalOf(options), toCount(number)));
}

export async function some(stream: Readable, fn: Visitor, options?: Options): Promise<boolean> {
  return (await first(filtered(stream, fn, options))) !== undefined;
}

export async function every(stream: Readable, fn: Visitor, options?: Options): Promise<boolean> {
  return (await first(filtered(stream, fn, options, false))) === undefined;
}

export async function find(stream: Readable, fn: Visitor, options?: Options): Promise<unknown> {
  return (await first(filtered(stream, fn, options)))?.value;
}

export async function forEach(stream: Readable, fn: Visitor, options?: Options): Promise<void> {
  await first(mapped(stream, fn, options, (value, extra) => after(fn(value, extra), () => SKIP)));
}

export async function toArray(stream: Readable, options?: Options): Promise<unknown[]> {
  const signal = signalOf(options);
  const values: unknown[] = [];
  for await (const value of stream) {
    throwIfAborted(signal);
    values.push(value);
  }
  return values;
}

export async function reduce(
  stream: Readable,
  reducer: unknown,
  ...rest: [initial?: unknown, options?: Options]
): Promise<unknown> {
  checkFunction(reducer, 'reducer');
  const signal = signalOf(rest[1]);
  if (signal?.aborted) {
    const error = abortErrorOf(signal);
    await finishedPromise(stream.destroy(error));
    throw error;
  }
  const controller = new AbortController();
  const listener = signal && addAbortListener(signal, () => controller.abort());
  const extra = { signal: controller.signal };
  let [total] = rest;
  let started = rest.length > 0;
  try {
    for await (const value of stream) {
      throwIfAborted(signal);
      total = started ? reducer(total, value, extra) : value;
      if (isThenable(total)) total = await total;
      started = true;
    }
  } finally {
    listener?.[Symbol.dispose]();
    controller.abort();
  }
  if (started) return total;
  throw Object.assign(ERR_MISSING_ARGS('reduce'), {
    message: 'Reduce of an empty stream requires an initial value',
  });
}
