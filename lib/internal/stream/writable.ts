import { Buffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { ERR_METHOD_NOT_IMPLEMENTED, ERR_UNKNOWN_ENCODING } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { addCommonMembers, type CommonMembers } from './common-members.ts';
import {
  ERR_STREAM_ALREADY_FINISHED,
  ERR_STREAM_CANNOT_PIPE,
  ERR_STREAM_DESTROYED,
  ERR_STREAM_NULL_VALUES,
  ERR_STREAM_WRITE_AFTER_END,
} from './errors.ts';
import { type Destination, Stream } from './legacy.ts';
import { destroyStream, disposeStream, failStream, openStream } from './lifecycle.ts';
import {
  asBuffer,
  type Callback,
  DESTROYED,
  DISABLED,
  ENDED,
  FAILED,
  invalidChunk,
  NO_OPTIONS,
  OBJECT_MODE,
  type StreamOptions,
} from './state.ts';
import {
  BACKLOGGED,
  DECODE_STRINGS,
  ENDING,
  FINISHED,
  ignore,
  NEED_DRAIN,
  type WaitingWrite,
  WRITING,
  WritableState,
} from './writable-state.ts';
import { advanceFinish, flushBacklog, rejectWaiting, startWriting, submit } from './writing.ts';

const adapters = lazy(() => import('./web-adapters.ts'));

/** What `_write` gets as the encoding of bytes. */
const BYTES = 'buffer' as BufferEncoding;

/** Checks and converts a chunk, and submits it. Returns the error if the stream takes no more. */
function offer(
  stream: Writable,
  chunk: unknown,
  encoding: BufferEncoding | undefined,
  callback: Callback,
): boolean | Error {
  const state = stream._writableState;
  if (chunk === null) throw ERR_STREAM_NULL_VALUES();
  if ((state.bits & OBJECT_MODE) === 0) {
    if (encoding && encoding !== BYTES && encoding !== 'utf8' && !Buffer.isEncoding(encoding)) {
      throw ERR_UNKNOWN_ENCODING(encoding);
    }
    if (typeof chunk === 'string') {
      encoding ||= state.defaultEncoding;
      if (encoding === BYTES) throw ERR_UNKNOWN_ENCODING(encoding);
      if (state.bits & DECODE_STRINGS) {
        chunk = Buffer.from(chunk, encoding);
        encoding = BYTES;
      }
    } else {
      if (!(chunk instanceof Buffer)) {
        if (!ArrayBuffer.isView(chunk)) throw invalidChunk(chunk);
        chunk = asBuffer(chunk);
      }
      encoding = BYTES;
    }
  }
  if (state.bits & (ENDING | DESTROYED)) return refuse(stream, state, callback);
  return submit(stream, state, chunk, encoding!, callback);
}

function refuse(stream: Writable, state: WritableState, callback: Callback): Error {
  const error = state.bits & ENDING ? ERR_STREAM_WRITE_AFTER_END() : ERR_STREAM_DESTROYED('write');
  if (callback !== ignore) nextTick(callback, error);
  failStream(stream, error, true);
  return error;
}

/** What the callback of an `end` gets at once when the stream had already ended or failed. */
function lateEndError(state: WritableState): Error | null {
  if (state.bits & FINISHED) return ERR_STREAM_ALREADY_FINISHED('end');
  return state.bits & DESTROYED ? ERR_STREAM_DESTROYED('end') : state.failure;
}

export interface WritableMembers extends CommonMembers {
  _construct?(callback: Callback): void;
  _writev?(chunks: { chunk: unknown; encoding: BufferEncoding }[], callback: Callback): void;
  _final?(callback: Callback): void;
}

export class WritableMembers extends Stream {
  declare _writableState: WritableState;

  static WritableState = WritableState;

  static fromWeb(writableStream: unknown, options?: StreamOptions): Writable {
    return adapters().writableFromWeb(writableStream, options);
  }

  static toWeb(streamWritable: unknown): WritableStream {
    return adapters().writableToWeb(streamWritable);
  }

  _write(chunk: unknown, encoding: BufferEncoding, callback: Callback): void {
    if (!this._writev) throw ERR_METHOD_NOT_IMPLEMENTED('_write()');
    this._writev([{ chunk, encoding }], callback);
  }

  destroy(error?: Error | null, callback?: Callback): this {
    const state = this._writableState;
    if ((state.bits & DESTROYED) === 0 && (state.bits & BACKLOGGED || state.endCallbacks !== null)) {
      nextTick(rejectWaiting, state);
    }
    destroyStream(this, error, callback);
    return this;
  }

  override pipe<T extends Destination>(_destination: T, _options?: { end?: boolean }): T {
    failStream(this, ERR_STREAM_CANNOT_PIPE());
    return undefined as never;
  }

  write(chunk: unknown, encoding?: string | Callback | null, callback?: Callback): boolean {
    if (typeof encoding === 'function') return offer(this, chunk, undefined, encoding) === true;
    return (
      offer(this, chunk, encoding as BufferEncoding, typeof callback === 'function' ? callback : ignore) ===
      true
    );
  }

  cork(): void {
    this._writableState.corked++;
  }

  uncork(): void {
    const state = this._writableState;
    if (state.corked > 0 && --state.corked === 0 && (state.bits & WRITING) === 0) flushBacklog(this, state);
  }

  setDefaultEncoding(encoding: string): this {
    const name = typeof encoding === 'string' ? encoding.toLowerCase() : encoding;
    if (!Buffer.isEncoding(name)) throw ERR_UNKNOWN_ENCODING(name);
    this._writableState.defaultEncoding = name as BufferEncoding;
    return this;
  }

  end(chunk?: unknown, encoding?: string | Callback | null, callback?: Callback): this {
    const state = this._writableState;
    if (typeof chunk === 'function') {
      callback = chunk as Callback;
      chunk = undefined;
    } else if (typeof encoding === 'function') {
      callback = encoding;
      encoding = undefined;
    }
    const outcome =
      chunk === null || chunk === undefined || offer(this, chunk, encoding as BufferEncoding, ignore);
    const refusal = typeof outcome === 'boolean' ? null : outcome;
    if (state.corked > 0) {
      state.corked = 1;
      this.uncork();
    }
    const isFirst = refusal === null && (state.bits & (ENDING | FAILED)) === 0;
    const wasLive = isFirst && (state.bits & DESTROYED) === 0;
    if (isFirst) {
      state.bits |= ENDING;
      advanceFinish(this, state, true);
      state.bits |= ENDED;
    }
    if (typeof callback === 'function') {
      // A `_final` that has just failed has also destroyed the stream.
      const error = refusal ?? ((wasLive && state.failure) || lateEndError(state));
      if (error) nextTick(callback, error);
      else (state.endCallbacks ??= []).push(callback);
    }
    return this;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return disposeStream(this, this.writableFinished);
  }

  // The accessors can be read on a prototype, or before the constructor has run.

  get writable(): boolean {
    return ((this._writableState?.bits ?? DISABLED) & (DISABLED | ENDING | ENDED | DESTROYED | FAILED)) === 0;
  }

  set writable(value: boolean) {
    if (this._writableState) this._writableState.writable = !!value;
  }

  get writableFinished(): boolean {
    return (this._writableState?.bits & FINISHED) !== 0;
  }

  get writableObjectMode(): boolean {
    return (this._writableState?.bits & OBJECT_MODE) !== 0;
  }

  get writableBuffer(): WaitingWrite[] {
    return this._writableState?.getBuffer();
  }

  get writableEnded(): boolean {
    return (this._writableState?.bits & ENDING) !== 0;
  }

  get writableNeedDrain(): boolean {
    return (this._writableState?.bits & (NEED_DRAIN | ENDING | DESTROYED)) === NEED_DRAIN;
  }

  get writableHighWaterMark(): number {
    return this._writableState?.highWaterMark;
  }

  get writableCorked(): number {
    return this._writableState?.corked ?? 0;
  }

  get writableLength(): number {
    return this._writableState?.length;
  }

  get writableAborted(): boolean {
    const bits = this._writableState?.bits;
    return (bits & (DESTROYED | FAILED)) !== 0 && (bits & (DISABLED | FINISHED)) === 0;
  }
}

addCommonMembers(WritableMembers.prototype);

/** Gives a stream its writable side. */
export function initWritableSide(stream: Writable, options: StreamOptions, isDuplex: boolean): void {
  stream._writableState = new WritableState(options, stream, isDuplex);
  if (typeof options.write === 'function') stream._write = options.write;
  if (typeof options.writev === 'function') stream._writev = options.writev;
  if (typeof options.final === 'function') stream._final = options.final;
}

export type Writable = WritableMembers;
export const Writable = callableClass(
  WritableMembers,
  function Writable(this: Writable, options?: StreamOptions | null): unknown {
    if (!(this instanceof Writable)) return Reflect.construct(Writable, [options]);
    options ??= NO_OPTIONS;
    initWritableSide(this, options, false);
    openStream(this, options, startWriting);
  },
);

Object.assign(Writable.prototype, { _writev: null });

// A Duplex inherits from Readable, and counts as a Writable too.
const inherits = Function.prototype[Symbol.hasInstance];
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(this: unknown, object: Partial<Writable> | null | undefined): boolean {
    return (
      inherits.call(this, object) || (this === Writable && object?._writableState instanceof WritableState)
    );
  },
});
