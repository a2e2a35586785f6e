// toWeb and fromWeb: Node's streams as web streams, and the reverse.
import type { UnderlyingSink } from 'node:stream/web';
import { Buffer } from '../buffer/buffer.ts';
import { checkBoolean, checkObject, checkOneOf } from '../check.ts';
import { AbortError, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { nextTick } from '../process/tick.ts';
import { isAnyArrayBuffer } from '../util/types.ts';
import { classes } from '../web/streams/index.ts';
import { Duplex } from './duplex.ts';
import { ERR_STREAM_PREMATURE_CLOSE } from './errors.ts';
import { finished } from './finished.ts';
import { Readable } from './readable.ts';
import type { Callback, StreamOptions } from './state.ts';
import {
  type AnyStream,
  endWasCalled,
  errorOf,
  isDestroyed,
  isReadable,
  isWebReadable,
  isWebWritable,
  isWritable,
  stopStream,
} from './status.ts';
import { Writable } from './writable.ts';

const { ReadableStream, WritableStream } = classes;

type ErrorMapping = (error: NodeJS.ErrnoException) => Error;

interface ToWebOptions {
  strategy?: QueuingStrategy;
  type?: 'bytes';
}

const abortIfCutShort: ErrorMapping = (error) =>
  error.code === 'ERR_STREAM_PREMATURE_CLOSE' ? new AbortError(undefined, { cause: error }) : error;

function strategyFor(objectMode: boolean | undefined, highWaterMark: number | undefined): QueuingStrategy {
  if (objectMode) return { highWaterMark };
  return { highWaterMark, size: (chunk) => chunk?.byteLength ?? chunk?.length ?? 1 };
}

export function readableToWeb(
  value: unknown,
  options: ToWebOptions = {},
  mapError?: ErrorMapping,
): ReadableStream {
  const stream = value as Readable;
  if (typeof stream?._readableState !== 'object')
    throw ERR_INVALID_ARG_TYPE('streamReadable', 'stream.Readable', value);
  checkObject(options, 'options');
  const { type, strategy } = options as ToWebOptions;
  if (type !== undefined) checkOneOf(type, 'options.type', ['bytes', undefined]);
  const { readableObjectMode: objectMode, readableHighWaterMark: highWaterMark } = stream;
  let cancelled = false;

  function start(controller: ReadableStreamDefaultController & Partial<ReadableByteStreamController>): void {
    if (!isReadable(stream) && !errorOf(stream)) {
      controller.close();
      return;
    }
    stream.pause().on('data', (chunk: unknown) => {
      if (cancelled) return;
      // A Buffer may be a slice of a shared pool, which a reader must not see or detach.
      controller.enqueue(!objectMode && chunk instanceof Buffer ? new Uint8Array(chunk as Buffer) : chunk);
      if (controller.desiredSize! <= 0) stream.pause();
    });
    finished(stream, { writable: false }, (error) => {
      if (cancelled) return;
      if (error) return controller.error(abortIfCutShort(mapError?.(error) ?? error));
      controller.close();
      controller.byobRequest?.respond(0);
    });
  }
  const source = {
    type: type as undefined,
    start,
    pull: () => void stream.resume(),
    cancel(reason: Error) {
      cancelled = true;
      stopStream(stream, reason);
    },
  };
  return new ReadableStream(
    source,
    strategy ?? (type ? { highWaterMark } : strategyFor(objectMode, highWaterMark)),
  );
}

function viewIfRaw(chunk: unknown): unknown {
  return isAnyArrayBuffer(chunk) ? new Uint8Array(chunk) : chunk;
}

export function writableToWeb(value: unknown, prepare = viewIfRaw, mapError?: ErrorMapping): WritableStream {
  const stream = value as AnyStream;
  if (typeof stream?.write !== 'function' || typeof stream.on !== 'function') {
    throw ERR_INVALID_ARG_TYPE('streamWritable', 'stream.Writable', value);
  }
  if (isDestroyed(stream) || !isWritable(stream)) {
    const closed = new WritableStream();
    closed.close();
    return closed;
  }
  const objectMode = stream.writableObjectMode;
  /** The write that waits for 'drain', or the close that waits for 'finish'. */
  let waiting: PromiseWithResolvers<void> | undefined;
  let closing = false;
  stream.on('drain', () => closing || waiting?.resolve());

  const sink: UnderlyingSink = {
    start(controller) {
      finished(stream, { readable: false }, (error) => {
        if (!error && closing) return waiting!.resolve();
        const reason = error ? abortIfCutShort(mapError?.(error) ?? error) : new AbortError();
        waiting?.reject(reason);
        controller.error(reason);
      });
    },
    write(chunk) {
      try {
        if (stream.write!(objectMode ? chunk : prepare(chunk))) return;
      } catch (error) {
        stopStream(stream, error as Error);
        throw error;
      }
      return (waiting = Promise.withResolvers()).promise;
    },
    close() {
      closing = true;
      waiting = Promise.withResolvers();
      if (!endWasCalled(stream)) stream.end!();
      return waiting.promise;
    },
    abort: (reason) => stopStream(stream, reason),
  };
  return new WritableStream(sink, strategyFor(objectMode, stream.writableHighWaterMark));
}

export function duplexToWeb(value: unknown, options: { readableType?: 'bytes'; type?: 'bytes' } = {}) {
  const duplex = value as Duplex;
  if (typeof duplex?._readableState !== 'object' || typeof duplex._writableState !== 'object') {
    throw ERR_INVALID_ARG_TYPE('duplex', 'stream.Duplex', value);
  }
  checkObject(options, 'options');
  const { type, readableType = type } = options as typeof options & {
    readableType?: 'bytes';
    type?: 'bytes';
  };
  return { writable: writableToWeb(duplex), readable: readableToWeb(duplex, { type: readableType }) };
}

/** Calls back outside the promise chain, so that what the callback throws is an uncaught exception. */
function thenCall(promise: Promise<unknown>, callback: Callback): void {
  promise.then(
    () => nextTick(callback),
    (error) => nextTick(callback, error ?? new AbortError()),
  );
}

/** One side of a Node stream that stands in front of a web stream. */
interface WebSide {
  options: StreamOptions;
  attach(stream: AnyStream): void;
  release(error: Error | null): Promise<unknown> | undefined;
}

function readingSide(source: ReadableStream): WebSide {
  const reader = source.getReader();
  let open = true;
  return {
    options: {
      read() {
        reader.read().then(
          ({ value, done }) => this.push(done ? null : value),
          (error) => stopStream(this, error),
        );
      },
    },
    attach(stream) {
      reader.closed.then(
        () => (open = false),
        (error) => {
          open = false;
          stopStream(stream, error);
        },
      );
    },
    release: (error) => (open ? reader.cancel(error) : undefined),
  };
}

function writingSide(sink: WritableStream): WebSide {
  const writer = sink.getWriter();
  let open = true;
  return {
    options: {
      write(chunk, _encoding, callback) {
        thenCall(
          writer.ready.then(() => writer.write(chunk)),
          callback,
        );
      },
      writev(chunks, callback) {
        thenCall(
          writer.ready.then(() => Promise.all(chunks.map(({ chunk }) => writer.write(chunk)))),
          callback,
        );
      },
      final(callback) {
        open = false;
        thenCall(writer.close(), callback);
      },
    },
    attach(stream) {
      writer.closed.then(
        () => {
          open = false;
          if (!endWasCalled(stream)) stopStream(stream, ERR_STREAM_PREMATURE_CLOSE());
        },
        (error) => {
          open = false;
          stopStream(stream, error);
        },
      );
    },
    release: (error) => (open ? (error ? writer.abort(error) : writer.close()) : undefined),
  };
}

function streamOver<S extends AnyStream>(
  Kind: new (options: StreamOptions) => S,
  given: StreamOptions,
  openSides: () => WebSide[],
): S {
  checkObject(given, 'options');
  const {
    highWaterMark,
    encoding,
    signal,
    objectMode = false,
    decodeStrings = true,
    allowHalfOpen = false,
  } = given as StreamOptions;
  checkBoolean(objectMode, 'options.objectMode');
  checkBoolean(decodeStrings, 'options.decodeStrings');
  if (encoding !== undefined && !Buffer.isEncoding(encoding!))
    throw ERR_INVALID_ARG_VALUE('options.encoding', encoding);

  const sides = openSides();
  const options: StreamOptions = {
    highWaterMark,
    encoding,
    signal,
    objectMode,
    decodeStrings,
    allowHalfOpen,
    destroy(error, callback) {
      Promise.allSettled(sides.map((side) => side.release(error))).then(() => nextTick(callback, error));
    },
  };
  const stream = new Kind(Object.assign(options, ...sides.map((side) => side.options)));
  for (const side of sides) side.attach(stream);
  return stream;
}

export function readableFromWeb(source: unknown, options: StreamOptions = {}): Readable {
  if (!isWebReadable(source)) throw ERR_INVALID_ARG_TYPE('readableStream', 'ReadableStream', source);
  return streamOver(Readable, options, () => [readingSide(source)]);
}

export function writableFromWeb(sink: unknown, options: StreamOptions = {}): Writable {
  if (!isWebWritable(sink)) throw ERR_INVALID_ARG_TYPE('writableStream', 'WritableStream', sink);
  return streamOver(Writable, options, () => [writingSide(sink)]);
}

export function duplexFromWeb(pair: unknown = {}, options: StreamOptions = {}): Duplex {
  checkObject(pair, 'pair');
  const { readable, writable } = pair as { readable?: unknown; writable?: unknown };
  if (!isWebReadable(readable)) throw ERR_INVALID_ARG_TYPE('pair.readable', 'ReadableStream', readable);
  if (!isWebWritable(writable)) throw ERR_INVALID_ARG_TYPE('pair.writable', 'WritableStream', writable);
  return streamOver(Duplex, options, () => [readingSide(readable), writingSide(writable)]);
}
