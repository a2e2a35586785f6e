import { Buffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { ERR_METHOD_NOT_IMPLEMENTED } from '../errors/common.ts';
import type { EventName, Listener } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { addCommonMembers, type CommonMembers } from './common-members.ts';
import type { Duplex } from './duplex.ts';
import { ERR_STREAM_PUSH_AFTER_EOF, ERR_STREAM_UNSHIFT_AFTER_END_EVENT } from './errors.ts';
import { type Destination, Stream } from './legacy.ts';
import { destroyStream, disposeStream, failStream, openStream } from './lifecycle.ts';
import { connectPipe, disconnectPipes } from './pipe.ts';
import {
  DATA_EMITTED,
  END_EMITTED,
  FLOWING,
  HALTED,
  HAS_READABLE_LISTENER,
  NOTIFIED,
  PAUSED,
  READING,
  RESUME_QUEUED,
  ReadableState,
  STARVED,
} from './readable-state.ts';
import {
  ANY_SIZE,
  accept,
  acceptEnd,
  consume,
  queueNotify,
  queueRefill,
  queueResume,
  readNothing,
  requestedSize,
  startReading,
} from './reading.ts';
import {
  asBuffer,
  type Callback,
  DESTROYED,
  DISABLED,
  ENDED,
  ERROR_EMITTED,
  FAILED,
  invalidChunk,
  NO_OPTIONS,
  OBJECT_MODE,
  type StreamOptions,
} from './state.ts';
import type { AnyStream } from './status.ts';

const iteration = lazy(() => import('./iterate.ts'));
const sources = lazy(() => import('./sources.ts'));
const operators = lazy(() => import('./operators.ts'));
const composition = lazy(() => import('./compose.ts'));
const adapters = lazy(() => import('./web-adapters.ts'));

/** What a byte stream stores for a chunk. Null if it is of the wrong type, which fails the stream. */
function toPiece(stream: Readable, chunk: unknown, encoding: string | undefined): Buffer | string | null {
  if (chunk instanceof Buffer) return chunk as Buffer;
  if (typeof chunk === 'string') {
    const state = stream._readableState;
    encoding ||= state.defaultEncoding;
    return encoding === state.encoding ? chunk : Buffer.from(chunk, encoding as BufferEncoding);
  }
  if (ArrayBuffer.isView(chunk)) return asBuffer(chunk);
  if (chunk === undefined) return '';
  failStream(stream, invalidChunk(chunk));
  return null;
}

function hasRoom(state: ReadableState): boolean {
  return (state.bits & ENDED) === 0 && (state.length < state.highWaterMark || state.length === 0);
}

function acceptNothing(stream: Readable, state: ReadableState): boolean {
  state.bits &= ~READING;
  queueRefill(stream, state);
  return hasRoom(state);
}

function enterPullMode(stream: Readable, state: ReadableState): void {
  if (state.bits & (END_EMITTED | HAS_READABLE_LISTENER)) return;
  state.bits = (state.bits & ~(FLOWING | NOTIFIED)) | HALTED | HAS_READABLE_LISTENER | STARVED;
  if (state.length > 0) queueNotify(stream, state);
  else if ((state.bits & READING) === 0) nextTick(readNothing, stream);
}

/** Starts the flow for a new 'data' listener, unless the stream was paused. */
export function followDataListener(stream: Readable): void {
  const state = stream._readableState;
  if (stream._events.readable !== undefined) state.bits |= HAS_READABLE_LISTENER;
  if ((state.bits & HALTED) === 0) stream.resume();
}

/** Picks the mode that the remaining listeners call for, after a 'readable' listener went. */
function chooseMode(stream: Readable): void {
  const state = stream._readableState;
  state.readableListening = stream.listenerCount('readable') > 0;
  if ((state.bits & (RESUME_QUEUED | PAUSED)) === RESUME_QUEUED) state.flowing = true;
  else if (stream._events.data !== undefined) stream.resume();
  else if (!state.readableListening) state.flowing = null;
}

const { on: addListener, removeListener, removeAllListeners } = Stream.prototype;

export interface ReadableMembers extends CommonMembers {
  _construct?(callback: Callback): void;
}

export class ReadableMembers extends Stream {
  declare _readableState: ReadableState;

  static ReadableState = ReadableState;

  static from(iterable: unknown, options?: StreamOptions): Readable {
    return sources().readableFrom(iterable, options);
  }

  static fromWeb(readableStream: unknown, options?: StreamOptions): Readable {
    return adapters().readableFromWeb(readableStream, options);
  }

  static toWeb(streamReadable: unknown, options?: object): ReadableStream {
    return adapters().readableToWeb(streamReadable, options);
  }

  static wrap(source: AnyStream, options?: StreamOptions): Readable {
    return sources().readableAround(source, options);
  }

  _read(_size: number): void {
    throw ERR_METHOD_NOT_IMPLEMENTED('_read()');
  }

  destroy(error?: Error | null, callback?: Callback): this {
    destroyStream(this, error, callback);
    return this;
  }

  push(chunk: unknown, encoding?: string): boolean {
    const state = this._readableState;
    if (chunk === null) {
      acceptEnd(this, state);
      return false;
    }
    const isObject = (state.bits & OBJECT_MODE) !== 0;
    if (!isObject) {
      chunk = toPiece(this, chunk, encoding);
      if (chunk === null) return false;
      if ((chunk as Buffer).length === 0) return acceptNothing(this, state);
    }
    if (state.bits & (ENDED | DESTROYED | FAILED)) {
      if (state.bits & ENDED) failStream(this, ERR_STREAM_PUSH_AFTER_EOF());
      return false;
    }
    if (state.decoder !== null && (isObject ? !encoding : typeof chunk !== 'string')) {
      chunk = state.decoder.write(chunk as Buffer);
      if (chunk === '' && !isObject) return acceptNothing(this, state);
    }
    state.bits &= ~READING;
    accept(this, state, chunk, false);
    return hasRoom(state);
  }

  unshift(chunk: unknown, encoding?: string): boolean {
    const state = this._readableState;
    if (chunk === null) {
      acceptEnd(this, state);
      return false;
    }
    if ((state.bits & OBJECT_MODE) === 0) {
      const piece = toPiece(this, chunk, encoding);
      if (piece === null) return false;
      if (piece.length === 0) return hasRoom(state);
      // The decoder may hold the start of a later character, so these bytes go around it.
      chunk = state.encoding && typeof piece !== 'string' ? piece.toString(state.encoding) : piece;
    }
    if (state.bits & END_EMITTED) failStream(this, ERR_STREAM_UNSHIFT_AFTER_END_EVENT());
    else if (state.bits & (DESTROYED | FAILED)) return false;
    else accept(this, state, chunk, true);
    return hasRoom(state);
  }

  read(size?: number): unknown {
    const state = this._readableState;
    return consume(this, state, size === undefined ? ANY_SIZE : requestedSize(state, size));
  }

  setEncoding(encoding?: string): this {
    this._readableState.decodeAs(encoding as BufferEncoding);
    return this;
  }

  isPaused(): boolean {
    return (this._readableState.bits & (PAUSED | HALTED)) !== 0;
  }

  pause(): this {
    const state = this._readableState;
    if (state.bits & DESTROYED) return this;
    if ((state.bits & HALTED) === 0) {
      state.bits = (state.bits & ~FLOWING) | HALTED;
      this.emit('pause');
    }
    state.bits |= PAUSED;
    return this;
  }

  resume(): this {
    const state = this._readableState;
    if (state.bits & DESTROYED) return this;
    state.bits &= ~PAUSED;
    if ((state.bits & FLOWING) === 0) {
      // A 'readable' listener keeps control of when chunks are taken.
      state.flowing = (state.bits & HAS_READABLE_LISTENER) === 0;
      queueResume(this, state);
    }
    return this;
  }

  override pipe<T extends Destination>(destination: T, options?: { end?: boolean }): T {
    connectPipe(this, destination, options?.end !== false);
    return destination;
  }

  unpipe(destination?: Destination): this {
    disconnectPipes(this, destination);
    return this;
  }

  override on(name: EventName, listener: Listener): this {
    addListener.call(this, name, listener);
    if (name === 'data') followDataListener(this);
    else if (name === 'readable') enterPullMode(this, this._readableState);
    return this;
  }

  override removeListener(name: EventName, listener: Listener): this {
    removeListener.call(this, name, listener);
    if (name === 'readable') nextTick(chooseMode, this);
    return this;
  }

  override removeAllListeners(...args: [name?: EventName]): this {
    removeAllListeners.apply(this, args);
    if (args[0] === 'readable' || args[0] === undefined) nextTick(chooseMode, this);
    return this;
  }

  wrap(source: AnyStream): this {
    sources().feedFromLegacy(this, source);
    return this;
  }

  iterator(options?: { destroyOnReturn?: boolean }): AsyncIterableIterator<unknown> {
    return iteration().iterate(this, options);
  }

  compose(stream: unknown, options?: { signal?: AbortSignal }): Duplex {
    return composition().composeAfter(this, stream, options);
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<unknown> {
    return iteration().iterate(this, undefined);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return disposeStream(this, this.readableEnded);
  }

  // The accessors can be read on a prototype, or before the constructor has run.

  get readable(): boolean {
    return (
      ((this._readableState?.bits ?? DISABLED) & (DISABLED | DESTROYED | ERROR_EMITTED | END_EMITTED)) === 0
    );
  }

  set readable(value: boolean) {
    if (this._readableState) this._readableState.readable = !!value;
  }

  get readableDidRead(): boolean {
    return (this._readableState?.bits & DATA_EMITTED) !== 0;
  }

  get readableAborted(): boolean {
    const bits = this._readableState?.bits;
    return (bits & (DESTROYED | FAILED)) !== 0 && (bits & (DISABLED | END_EMITTED)) === 0;
  }

  get readableHighWaterMark(): number {
    return this._readableState?.highWaterMark;
  }

  get readableBuffer(): unknown[] {
    return this._readableState?.buffer;
  }

  get readableFlowing(): boolean | null {
    return this._readableState?.flowing;
  }

  set readableFlowing(value: boolean | null) {
    if (this._readableState) this._readableState.flowing = value;
  }

  get readableLength(): number {
    return this._readableState?.length;
  }

  get readableObjectMode(): boolean {
    return (this._readableState?.bits & OBJECT_MODE) !== 0;
  }

  get readableEncoding(): BufferEncoding | null {
    return this._readableState?.encoding ?? null;
  }

  get readableEnded(): boolean {
    return (this._readableState?.bits & END_EMITTED) !== 0;
  }
}

addCommonMembers(ReadableMembers.prototype);

/** Gives a stream its readable side. */
export function initReadableSide(stream: Readable, options: StreamOptions, isDuplex: boolean): void {
  stream._readableState = new ReadableState(options, stream, isDuplex);
  if (typeof options.read === 'function') stream._read = options.read;
}

export type Readable = ReadableMembers;
export const Readable = callableClass(
  ReadableMembers,
  function Readable(this: Readable, options?: StreamOptions | null): unknown {
    if (!(this instanceof Readable)) return Reflect.construct(Readable, [options]);
    options ??= NO_OPTIONS;
    initReadableSide(this, options, false);
    openStream(this, options, startReading);
  },
);

Readable.prototype.addListener = Readable.prototype.on;
Readable.prototype.off = Readable.prototype.removeListener;

for (const name of [
  'drop',
  'filter',
  'flatMap',
  'map',
  'take',
  'every',
  'forEach',
  'reduce',
  'toArray',
  'some',
  'find',
] as const) {
  const { [name]: value } = {
    [name](this: Readable, ...args: unknown[]): unknown {
      return Reflect.apply(operators()[name], undefined, [this, ...args]);
    },
  };
  Object.defineProperty(value, 'length', { value: name === 'toArray' ? 0 : 1 });
  Object.defineProperty(Readable.prototype, name, { value, writable: true, configurable: true });
}
