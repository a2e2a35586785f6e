// Duplex.from.
import { Buffer } from '../buffer/buffer.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_RETURN_VALUE } from '../errors/common.ts';
import { abortErrorOf } from '../events/abort-listener.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { AbortController } from '../web/abort.ts';
import { Bridge } from './bridge.ts';
import { Duplex } from './duplex.ts';
import { finished } from './finished.ts';
import { Readable } from './readable.ts';
import { pullFrom } from './sources.ts';
import type { Callback, StreamOptions } from './state.ts';
import {
  type AnyStream,
  hasReadableSide,
  hasWritableSide,
  isIterable,
  isNodeStream,
  isReadable,
  isThenable,
  isWebReadable,
  isWebWritable,
  isWritable,
  stopStream,
} from './status.ts';
import { Writable } from './writable.ts';

const blobs = lazy(() => import('../web/blob.ts'));

const ACCEPTED = [
  'Blob',
  'ReadableStream',
  'WritableStream',
  'Stream',
  'Iterable',
  'AsyncIterable',
  'Function',
  '{ readable, writable } pair',
  'Promise',
];

function joinSides(source: AnyStream | undefined, input: AnyStream | undefined): Duplex {
  const output = source && typeof source.read !== 'function' ? Readable.wrap(source) : source;
  const sides = { readable: !!isReadable(output), writable: !!isWritable(input) };
  const bridge = new Bridge(input, output, sides);
  function watch(stream: AnyStream, other: AnyStream | undefined): void {
    finished(stream, (error) => {
      if (error) stopStream(other, error);
      bridge.settle(error);
    });
  }
  if (sides.writable)
    watch(
      input!.on('finish', () => bridge.finish()),
      output,
    );
  if (sides.readable) watch(output!, input);
  if (!sides.readable && !sides.writable) bridge.settle();
  return bridge.duplex;
}

/** The writable side of a duplex as an iterable. A write completes when the consumer takes its chunk. */
class Intake {
  readonly #controller = new AbortController();
  #next = Promise.withResolvers<{ chunk?: unknown; done: boolean; callback: Callback }>();

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  async *values(): AsyncGenerator<unknown> {
    for (;;) {
      const { chunk, done, callback } = await this.#next.promise;
      this.#next = Promise.withResolvers();
      nextTick(callback);
      if (done) return;
      if (this.signal.aborted) throw abortErrorOf(this.signal);
      yield chunk;
    }
  }

  offer(chunk: unknown, callback: Callback): void {
    this.#next.resolve({ chunk, done: false, callback });
  }

  close(callback: Callback): void {
    this.#next.resolve({ done: true, callback });
  }

  /** Wakes a consumer that waits for a chunk, so that it can unwind. */
  abort(reason: Error | null): void {
    this.#controller.abort(reason ?? undefined);
    this.#next.resolve({ done: false, callback() {} });
  }
}

function fromFunction(
  body: (source: AsyncIterable<unknown>, options: object) => unknown,
  name: string,
): Duplex {
  const intake = new Intake();
  const result = body(intake.values(), { signal: intake.signal });
  if (hasReadableSide(result) && hasWritableSide(result)) return result as Duplex;
  const writing: StreamOptions = {
    objectMode: true,
    write: (chunk, _encoding, callback) => intake.offer(chunk, callback),
  };

  if (isIterable(result)) {
    const { read, destroy } = pullFrom(result);
    return new Duplex({
      ...writing,
      highWaterMark: 1,
      read,
      final: (callback) => intake.close(callback),
      destroy(error, callback) {
        intake.abort(error);
        destroy!(error, callback);
      },
    });
  }
  if (!isThenable(result))
    throw ERR_INVALID_RETURN_VALUE('Iterable, AsyncIterable or AsyncFunction', name, result);

  const consumed = Promise.resolve(result).then((value) => {
    if (value !== undefined && value !== null) throw ERR_INVALID_RETURN_VALUE('nully', 'body', value);
  });
  const duplex = new Duplex({
    ...writing,
    readable: false,
    final: (callback) =>
      intake.close(() =>
        consumed.then(
          () => nextTick(callback),
          () => {},
        ),
      ),
    destroy(error, callback) {
      intake.abort(error);
      callback(error);
    },
  });
  consumed.catch((error) => stopStream(duplex, error));
  return duplex;
}

function fromPromise(promise: PromiseLike<unknown>): Duplex {
  const duplex = new Duplex({ objectMode: true, writable: false, read() {} });
  promise.then(
    (value) => {
      if (value !== undefined && value !== null) duplex.push(value);
      duplex.push(null);
    },
    (error) => stopStream(duplex, error),
  );
  return duplex;
}

export function duplexFrom(body: unknown, name: string): Duplex {
  if (isNodeStream(body)) {
    const { pipe, write, _readableState: readable } = body;
    if (typeof pipe === 'function' && typeof write === 'function' && readable) return body as Duplex;
    if (hasReadableSide(body)) return joinSides(body, undefined);
    return joinSides(undefined, hasWritableSide(body) ? body : undefined);
  }
  if (isWebReadable(body)) return joinSides(Readable.fromWeb(body), undefined);
  if (isWebWritable(body)) return joinSides(undefined, Writable.fromWeb(body));
  if (typeof body === 'function') return fromFunction(body as Parameters<typeof fromFunction>[0], name);
  if (typeof body === 'string' || body instanceof Buffer) return fromPromise(Promise.resolve(body));
  if (isIterable(body))
    return new Duplex({ objectMode: true, highWaterMark: 1, writable: false, ...pullFrom(body) });
  if (isThenable(body)) return fromPromise(body);
  if (blobs().isBlob(body)) return fromPromise((body as Blob).arrayBuffer());

  const { readable, writable } = (body ?? {}) as { readable?: unknown; writable?: unknown };
  if (isWebReadable(readable) && isWebWritable(writable)) return Duplex.fromWeb(body);
  if (typeof readable !== 'object' && typeof writable !== 'object')
    throw ERR_INVALID_ARG_TYPE(name, ACCEPTED, body);
  const side = (stream: unknown, isReady: typeof hasReadableSide) =>
    stream ? (isReady(stream) ? stream : duplexFrom(stream, name)) : undefined;
  return joinSides(side(readable, hasReadableSide), side(writable, hasWritableSide));
}
