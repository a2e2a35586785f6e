// Http2Stream, and a client's kind of it.

import { checkFunction, checkObject, checkUint32 } from '../check.ts';
import { type Listener, listenerTableClass } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import type { Chunk } from '../net/extras.ts';
import { toNative } from '../net/writing.ts';
import { guardWrites } from '../operations/write-limit.ts';
import { Duplex } from '../stream/duplex.ts';
import { initStreamEvents } from '../stream/legacy.ts';
import { ReadableState } from '../stream/readable-state.ts';
import type { Callback } from '../stream/state.ts';
import { WritableState } from '../stream/writable-state.ts';
import { deprecate } from '../util/deprecate.ts';
import { kInspect } from '../util/interface.ts';
import type { Connection } from './connection.ts';
import { NO_ERROR } from './constants.ts';
import { INVALID_STREAM, TRAILERS_ALREADY_SENT, TRAILERS_NOT_READY } from './errors.ts';
import { Exchange } from './exchange.ts';
import { IdleTimer } from './idle-timer.ts';
import { bodyChunkSent, bodySent } from './observers.ts';
import type { Headers } from './received-fields.ts';
import { SentFields } from './sent-fields.ts';
import type { Http2Session } from './session.ts';

const inspection = lazy(() => import('../util/inspect.ts'));

export const kExchange = Symbol('exchange');

const OPTIONS = { decodeStrings: false, autoDestroy: false };

const PHASE_HALF_CLOSED_LOCAL = 5;
const PHASE_HALF_CLOSED_REMOTE = 6;
const PHASE_CLOSED = 7;
const PHASE_IDLE = 1;

/** A slot for each event that streams commonly have listeners for, so that the table keeps its shape. */
const StreamListeners = listenerTableClass(function Listeners() {
  this.close = this.error = this.finish = this.drain = this.data = this.end = this.readable = undefined;
  this.aborted = this.response = this.trailers = this.timeout = this.wantTrailers = undefined;
});

export const warnOfPriority = deprecate(
  () => {},
  'Priority signaling has been deprecated as of RFC 9113.',
  'DEP0194',
);

const warnOfPriorityCall = deprecate(
  () => {},
  'http2Stream.priority is longer supported after priority signalling was deprecated in RFC 9113',
  'DEP0194',
);

export function checkOpen(exchange: Exchange): void {
  if (exchange.closed || exchange.isDestroyed) throw INVALID_STREAM();
}

/** Shows `details` under a class's name, for a custom inspect method. */
export function describe(name: string, details: object, depth: number, options: object): string {
  return depth < 0 ? `[${name}]` : `${name} ${inspection().inspect(details, { ...options, depth })}`;
}

// It is never constructed itself. A stream's two states are made here without Duplex's look at the options.
const Base = function () {} as unknown as new () => Duplex;
Object.setPrototypeOf(Base, Duplex);
Base.prototype = Duplex.prototype;

export class Http2Stream extends Base {
  declare [kExchange]: Exchange;
  declare timeout?: number;

  constructor(connection: Connection, highWaterMark?: number) {
    super();
    const options = highWaterMark === undefined ? OPTIONS : { ...OPTIONS, highWaterMark };
    initStreamEvents(this, undefined, StreamListeners);
    this._readableState = new ReadableState(options);
    this._writableState = new WritableState(options);
    this.allowHalfOpen = true;
    this[kExchange] = new Exchange(this, connection);
  }

  get id(): number | undefined {
    return this[kExchange].id || undefined;
  }

  get pending(): boolean {
    return this[kExchange].id === 0;
  }

  get session(): Http2Session | undefined {
    return this.destroyed ? undefined : this[kExchange].connection.session;
  }

  override get closed(): boolean {
    return this[kExchange].closed;
  }

  get aborted(): boolean {
    return this[kExchange].aborted;
  }

  get rstCode(): number {
    return this[kExchange].rstCode;
  }

  get headRequest(): boolean {
    return this[kExchange].headRequest;
  }

  get endAfterHeaders(): boolean {
    return this[kExchange].endAfterHeaders;
  }

  get headersSent(): boolean {
    return this[kExchange].sentFields !== null;
  }

  get sentHeaders(): Headers | undefined {
    const exchange = this[kExchange];
    return (exchange.sentHeaders ??= exchange.sentFields?.toObject());
  }

  get sentInfoHeaders(): Headers[] | undefined {
    return this[kExchange].sentInfoHeaders;
  }

  get sentTrailers(): Headers | undefined {
    return this[kExchange].sentTrailers;
  }

  get bufferSize(): number {
    return this.writableLength;
  }

  get state(): object {
    const { id, connection } = this[kExchange];
    if (id === 0 || this.destroyed) return {};
    const [state, localWindowSize] = connection.handle.streamState(id);
    const isShut = (phase: number) =>
      state === PHASE_IDLE ? 0 : Number(state === phase || state === PHASE_CLOSED);
    return {
      state,
      weight: 16,
      sumDependencyWeight: 0,
      localClose: isShut(PHASE_HALF_CLOSED_LOCAL),
      remoteClose: isShut(PHASE_HALF_CLOSED_REMOTE),
      localWindowSize,
    };
  }

  override _read(): void {
    this[kExchange].readMore();
  }

  /** Comes before each write. */
  _startBody(_data: unknown, _encoding: string): void {}

  override _write(chunk: unknown, encoding: BufferEncoding, callback: Callback): void {
    if (this[kExchange].id === 0)
      return void this.once('ready', () => this._write(chunk, encoding, callback));
    this._startBody(chunk, encoding);
    this[kExchange].write(toNative(chunk, encoding), callback);
  }

  override _writev(chunks: Chunk[], callback: Callback): void {
    const exchange = this[kExchange];
    if (exchange.id === 0) return void this.once('ready', () => this._writev(chunks, callback));
    this._startBody(chunks, '');
    for (let i = 0; i < chunks.length; i++)
      exchange.write(
        toNative(chunks[i].chunk, chunks[i].encoding),
        i === chunks.length - 1 ? callback : null,
      );
  }

  override end(chunk?: unknown, encoding?: string | Callback | null, callback?: Callback): this {
    const exchange = this[kExchange];
    exchange.ending = true;
    try {
      super.end(chunk, encoding, callback);
    } finally {
      exchange.ending = false;
    }
    exchange.endEarly();
    return this;
  }

  override _final(callback: Callback): void {
    const exchange = this[kExchange];
    if (exchange.id === 0) return void this.once('ready', () => this._final(callback));
    callback();
    if (!exchange.sendsFile) exchange.finishBody();
    if (!exchange.connection.isServer && bodySent.hasSubscribers) bodySent.publish({ stream: this });
  }

  sendTrailers(headers?: Headers): void {
    const exchange = this[kExchange];
    checkOpen(exchange);
    if (exchange.sentTrailers) throw TRAILERS_ALREADY_SENT();
    if (!exchange.trailersReady) throw TRAILERS_NOT_READY();
    if (headers !== undefined) checkObject(headers, 'headers');
    const fields = SentFields.from(headers);
    exchange.sendEnd(fields.pack(0, exchange.connection.strictFields));
    exchange.sentTrailers = fields.toObject();
    exchange.touch();
    exchange.afterEnd();
  }

  close(code: number = NO_ERROR, callback?: Listener): void {
    checkUint32(code, 'code');
    if (callback !== undefined) checkFunction(callback, 'callback');
    if (callback !== undefined && !this.closed) this.once('close', callback);
    this[kExchange].close(code);
  }

  override _destroy(error: Error | null, callback: Callback): void {
    this[kExchange].destroy(error, callback);
  }

  priority(): void {
    warnOfPriorityCall();
    if (this.destroyed) throw INVALID_STREAM();
  }

  setTimeout(ms: number, callback?: Listener): this {
    const exchange = this[kExchange];
    if (this.destroyed) return this;
    const queuedBytes = () => (exchange.id === 0 ? 0 : exchange.connection.handle.queuedBytes(exchange.id));
    exchange.timer = IdleTimer.set(exchange.timer, this, ms, callback, queuedBytes);
    return this;
  }

  _onTimeout(): void {
    if (!this.destroyed) this.emit('timeout');
  }

  [kInspect](depth: number, options: object): string {
    const { id = '<pending>', closed, destroyed, state, _readableState, _writableState } = this;
    const details = {
      id,
      closed,
      destroyed,
      state,
      readableState: _readableState,
      writableState: _writableState,
    };
    return describe('Http2Stream', details, depth, options);
  }
}

export class ClientHttp2Stream extends Http2Stream {
  override _startBody(data: unknown, encoding: string): void {
    if (!bodyChunkSent.hasSubscribers) return;
    const writev = Array.isArray(data);
    const allBuffers = writev && data.every((write: Chunk) => (write.encoding as string) === 'buffer');
    bodyChunkSent.publish({
      stream: this,
      writev,
      data: allBuffers ? data.map(({ chunk }) => chunk) : data,
      encoding,
    });
  }
}

guardWrites(Http2Stream.prototype);
