// Readable streams over other sources: iterables, and streams of the oldest kind.
import { Buffer } from '../buffer/buffer.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { nextTick } from '../process/tick.ts';
import { combineErrors, ERR_STREAM_NULL_VALUES } from './errors.ts';
import { failStream } from './lifecycle.ts';
import { Readable } from './readable.ts';
import type { StreamOptions } from './state.ts';
import {
  type AnyIterable,
  type AnyIterator,
  type AnyStream,
  isAsyncIterable,
  isIterable,
  isThenable,
  stopStream,
} from './status.ts';

/** Whether the iterator is over, once its answer and any promise in that have settled. */
async function endsWith(answer: ReturnType<AnyIterator['next']> | undefined): Promise<boolean> {
  const step = await answer;
  await step?.value;
  return Boolean(step?.done);
}

/** A generator is first shown why its stream was destroyed. If it carries on, it is made to unwind. */
async function closeIterator(iterator: AnyIterator, error: Error | null): Promise<void> {
  const ask = (method: 'throw' | 'return', ...args: [Error?]) =>
    endsWith(typeof iterator[method] === 'function' ? iterator[method](...args) : undefined);
  if (error === null || !(await ask('throw', error))) await ask('return');
}

/** The `read` and `destroy` options of a stream that yields what `iterable` does. */
export function pullFrom(iterable: AnyIterable): StreamOptions {
  const isAsync = isAsyncIterable(iterable);
  const iterator: AnyIterator = isAsync ? iterable[Symbol.asyncIterator]() : iterable[Symbol.iterator]();
  let busy = false;

  /** Returns whether the stream wants another. */
  function deliver(stream: Readable, value: unknown): boolean {
    if (value === null) throw ERR_STREAM_NULL_VALUES();
    return stream.push(value);
  }

  // Values are taken without a promise until one has to be awaited.
  function pump(stream: Readable): void {
    for (;;) {
      const step = iterator.next();
      if (isAsync) return void pumpAsync(stream, step);
      const { value, done } = step as IteratorResult<unknown>;
      if (done) return void stream.push(null);
      if (isThenable(value)) return void pumpAsync(stream, { value, done: false });
      if (!deliver(stream, value)) break;
    }
    busy = false;
  }

  async function pumpAsync(stream: Readable, step: ReturnType<AnyIterator['next']>): Promise<void> {
    try {
      for (; ; step = iterator.next()) {
        const { value, done } = isAsync ? await step : (step as IteratorResult<unknown>);
        if (done) return void stream.push(null);
        if (!deliver(stream, isThenable(value) ? await value : value)) break;
      }
      busy = false;
    } catch (error) {
      stream.destroy(error as Error);
    }
  }

  return {
    read() {
      if (busy) return;
      busy = true;
      try {
        pump(this);
      } catch (error) {
        this.destroy(error as Error);
      }
    },
    destroy(error, callback) {
      closeIterator(iterator, error).then(
        () => nextTick(callback, error),
        (closeError) => nextTick(callback, combineErrors(closeError, error)),
      );
    },
  };
}

export function readableFrom(iterable: unknown, options: StreamOptions | undefined): Readable {
  if (typeof iterable === 'string' || iterable instanceof Buffer) {
    return new Readable({
      objectMode: true,
      ...options,
      read() {
        this.push(iterable);
        this.push(null);
      },
    });
  }
  if (!isIterable(iterable)) throw ERR_INVALID_ARG_TYPE('iterable', ['Iterable'], iterable);
  return new Readable({ objectMode: true, highWaterMark: 1, ...options, ...pullFrom(iterable) });
}

/** `readable.wrap`. */
export function feedFromLegacy(stream: Readable, source: AnyStream): void {
  let paused = false;
  source.on('data', (chunk: unknown) => {
    if (stream.push(chunk) || !source.pause) return;
    paused = true;
    source.pause();
  });
  source.on('end', () => stream.push(null));
  source.on('error', (error: Error) => failStream(stream, error));
  for (const name of ['close', 'destroy']) source.on(name, () => stream.destroy());
  stream._read = () => {
    if (!paused || !source.resume) return;
    paused = false;
    source.resume();
  };
  const members = stream as unknown as Record<string, unknown>;
  for (const [name, member] of Object.entries(source)) {
    if (typeof member === 'function' && members[name] === undefined) members[name] = member.bind(source);
  }
}

/** `Readable.wrap`. */
export function readableAround(
  source: AnyStream & { objectMode?: boolean },
  options?: StreamOptions,
): Readable {
  return new Readable({
    objectMode: source.readableObjectMode ?? source.objectMode ?? true,
    ...options,
    destroy(error, callback) {
      stopStream(source, error);
      callback(error);
    },
  }).wrap(source);
}
