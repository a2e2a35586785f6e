// The state behind an Http2Stream, and how its two directions and its closing meet the engine's stream.
import { type Context, currentContext } from '../async/context.ts';
import { Buffer } from '../buffer/buffer.ts';
import { AbortError } from '../errors/common.ts';
import { errnoNamed, terseSystemError } from '../errors/system.ts';
import { emitsPlainly } from '../http/message-events.ts';
import { nextTick } from '../process/tick.ts';
import type { Readable } from '../stream/readable.ts';
import { DATA_EMITTED, END_EMITTED, FLOWING, HALTED, REFILL_QUEUED } from '../stream/readable-state.ts';
import { type Callback, DESTROYED, ENDED } from '../stream/state.ts';
import { BACKLOGGED, ENDING, FINAL_CALLED } from '../stream/writable-state.ts';
import { setImmediate } from '../timers/immediate.ts';
import type { Connection } from './connection.ts';
import { CANCEL, INTERNAL_ERROR, NO_ERROR } from './constants.ts';
import { STREAM_ERROR } from './errors.ts';
import type { IdleTimer } from './idle-timer.ts';
import { StreamMeter } from './observers.ts';
import type { Headers } from './received-fields.ts';
import type { SentFields } from './sent-fields.ts';
import type { Http2Stream } from './stream.ts';

/** Whether nobody has read from a stream, paused it or asked to hear of its data. */
export function isUntouched(stream: Readable): boolean {
  return (stream._readableState.bits & (FLOWING | HALTED | DATA_EMITTED)) === 0;
}

/** Drops the data of an untouched stream that has ended, and emits its 'end' if anything could hear that. */
export function discard(stream: Readable): void {
  const state = stream._readableState;
  const { end, resume } = stream._events;
  if (state.length === 0 && end === undefined && resume === undefined && emitsPlainly(stream))
    state.bits |= END_EMITTED;
  else stream.resume();
}

function destroySelf(this: Http2Stream): void {
  this.destroy();
}

function askForTrailers(exchange: Exchange): void {
  if (exchange.closed) return;
  exchange.trailersReady = true;
  if (!exchange.stream.emit('wantTrailers')) exchange.stream.sendTrailers({});
}

function closeIfUnread(exchange: Exchange): void {
  if (!exchange.closed && !exchange.peerEnded && exchange.isUnread) exchange.close(NO_ERROR);
}

export class Exchange {
  readonly stream: Http2Stream;
  readonly connection: Connection;
  readonly context: Context = currentContext();
  /** Zero while a request waits for its session to connect. */
  id = 0;
  rstCode = NO_ERROR;
  closed = false;
  /** The engine has closed it too. */
  gone = false;
  aborted = false;
  headRequest = false;
  endAfterHeaders = false;
  sentFields: SentFields | null = null;
  sentHeaders: Headers | undefined = undefined;
  sentInfoHeaders: Headers[] | undefined = undefined;
  sentTrailers: Headers | undefined = undefined;
  timer: IdleTimer | null = null;
  meter: StreamMeter | null = null;

  peerEnded = false;
  #didRead = false;
  #paused = false;

  waitsForTrailers = false;
  trailersReady = false;
  /** The body comes from a file, and not from the writable side. */
  sendsFile = false;
  /** Inside an end() that has a chunk. */
  ending = false;
  endSent = false;
  /** Our body is incomplete, and must not be ended as if it were whole. */
  #cut = false;
  /** The stream is to be reset once the writable side is done. */
  #resetDue = false;
  /** The callback of the write that the engine has queued, or has refused if `#lost`. */
  #onSent: Callback | null = null;
  #lost = false;

  constructor(stream: Http2Stream, connection: Connection) {
    this.stream = stream;
    this.connection = connection;
    // Reading ahead is off until a program reads, so that a call to _read shows that one has.
    stream._readableState.bits |= REFILL_QUEUED;
  }

  open(id: number): void {
    const { connection } = this;
    this.id = id;
    connection.exchanges.set(id, this);
    this.meter = StreamMeter.start(connection.meter, connection.exchanges.size);
  }

  get isUnread(): boolean {
    return !this.#didRead && isUntouched(this.stream);
  }

  touch(): void {
    this.timer?.restart();
    this.connection.timer?.restart();
  }

  // Input

  readMore(): void {
    if (!this.#didRead) this.stream._readableState.bits &= ~REFILL_QUEUED;
    this.#didRead = true;
    if (this.#paused) this.connection.handle.resume(this.id);
    this.#paused = false;
  }

  receive(data: Buffer): void {
    this.meter?.noteRead(data.length);
    if (this.stream._readableState.bits & ENDED || this.stream.push(data) || this.#paused) return;
    this.#paused = true;
    this.connection.handle.pause(this.id);
  }

  receiveEnd(): void {
    this.peerEnded = true;
    this.#endInput();
  }

  #endInput(): void {
    const state = this.stream._readableState;
    if (state.bits & ENDED) return;
    if (state.decoder === null && this.isUnread) state.bits |= ENDED;
    else this.stream.push(null);
  }

  // Output

  /** Whether the writable side has handed over all that it will, and nothing else follows. */
  get #isAtEnd(): boolean {
    const { bits } = this.stream._writableState;
    return (
      (this.ending || (bits & ENDING) !== 0) &&
      (bits & BACKLOGGED) === 0 &&
      !this.waitsForTrailers &&
      !this.sendsFile
    );
  }

  /** Without a callback, more of the same write follows. Otherwise it is called once the data has left. */
  write(data: string | Uint8Array, callback: Callback | null): void {
    // A head that ended the stream leaves nowhere to put a body.
    if (this.endSent) return void callback?.();
    const last = callback !== null && this.#isAtEnd;
    const queued = this.#cut ? -1 : this.connection.handle.write(this.id, data, last);
    this.meter?.noteWritten(Buffer.byteLength(data));
    if (callback === null) return;
    this.touch();
    this.endSent = last && queued >= 0;
    this.#lost = queued < 0;
    if (queued === 0) callback();
    else this.#onSent = callback;
  }

  /** What was queued has left. */
  drained(): void {
    const callback = this.#onSent;
    if (callback === null || this.#lost) return;
    this.#onSent = null;
    this.touch();
    callback();
  }

  /** Lets the end travel with the last data, which would otherwise have left before _final is called. */
  endEarly(): void {
    if (this.#onSent !== null && this.#isAtEnd) this.sendEnd('');
  }

  sendEnd(packedTrailers: string): void {
    if (!this.endSent && !this.#cut) this.connection.handle.end(this.id, packedTrailers);
    this.endSent = !this.#cut;
  }

  /** The whole body has left. */
  finishBody(): void {
    if (this.waitsForTrailers && !this.endSent) {
      nextTick(askForTrailers, this);
    } else {
      this.sendEnd('');
      this.afterEnd();
    }
    if (this.#resetDue) this.#reset(true);
  }

  /** A server that has answered need not take a body that it shows no sign of reading. */
  afterEnd(): void {
    if (!this.peerEnded && this.connection.isServer && this.sentFields !== null && this.isUnread)
      setImmediate(closeIfUnread, this);
  }

  // Closing

  /** With `patient`, a body that was ended is sent in full first. */
  #reset(patient: boolean): void {
    this.#resetDue = false;
    if (this.gone) return;
    if (patient && this.endSent && this.rstCode === NO_ERROR) this.connection.handle.dismiss(this.id);
    else this.connection.handle.reset(this.id, this.rstCode);
  }

  #markClosed(code: number): void {
    const { stream } = this;
    this.closed = true;
    this.rstCode = code;
    this.timer?.stop();
    this.timer = null;
    const ended = (stream._writableState.bits & ENDING) !== 0;
    this.#cut = !ended || code !== NO_ERROR;
    if (!ended) {
      this.aborted = true;
      stream.emit('aborted');
      stream.end();
    }
    const channel = this.connection.channels.close;
    if (channel.hasSubscribers) channel.publish({ stream });
  }

  close(code: number): void {
    if (this.closed) return;
    this.#markClosed(code);
    if (this.id !== 0) return void this.#resetWhenWritten();
    this.#endInput();
    this.stream.once('ready', () => this.#resetWhenWritten());
  }

  #resetWhenWritten(): void {
    if (this.#cut || this.endSent || this.stream._writableState.bits & FINAL_CALLED) this.#reset(true);
    else this.#resetDue = true;
  }

  closedByEngine(code: number, lostData: boolean): void {
    const { stream } = this;
    this.gone = true;
    this.#lost ||= lostData;
    this.drained();
    if (!this.closed) this.#markClosed(code);
    if (code === NO_ERROR && stream.readable) {
      this.#endInput();
      if (this.connection.isServer && this.isUnread) discard(stream);
      else stream.read(0);
      // It lasts until its data has been read.
      if ((stream._readableState.bits & END_EMITTED) === 0) return void stream.on('end', destroySelf);
    }
    stream.destroy();
  }

  /** Whether it holds the rest of a whole body for a reader, and so needs no connection. */
  get isOnlyBeingRead(): boolean {
    return this.gone && this.peerEnded && !this.isUnread;
  }

  /** The work of _destroy. */
  destroy(error: Error | null, callback: Callback): void {
    const { stream, connection } = this;
    let code = this.closed ? this.rstCode : connection.failureCode;
    if (error) code = connection.failureCode || (error instanceof AbortError ? CANCEL : INTERNAL_ERROR);
    if (!this.closed) this.#markClosed(code);
    if (this.id !== 0) this.#reset(connection.isServer && this.#onSent === null && !error);
    if ((stream._readableState.bits & ENDED) === 0) stream.push(null);
    this.meter?.stop(this.id, connection.meter);

    if (!error && code !== NO_ERROR && code !== CANCEL) error = STREAM_ERROR(code);
    if (error && connection.channels.error.hasSubscribers)
      connection.channels.error.publish({ stream, error });
    callback(error);
    // After 'close', so that a reader who has had the whole response does not take this for its failure.
    if (this.#onSent !== null) nextTick(this.#onSent, terseSystemError(errnoNamed('ECANCELED'), 'write'));
    this.#onSent = null;
    connection.forget(this);
  }

  get isDestroyed(): boolean {
    return (this.stream._writableState.bits & DESTROYED) !== 0;
  }
}
