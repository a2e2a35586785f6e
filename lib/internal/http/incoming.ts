// IncomingMessage. Its headers and its stream state are built when first touched, which most requests never do.
import { HEAD_VERSION_SHIFT } from 'binding:http';
import type { Buffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import type { EventName, Listener } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import type { Socket } from '../net/socket.ts';
import { nextTick } from '../process/tick.ts';
import { followDataListener, Readable } from '../stream/readable.ts';
import {
  END_EMITTED,
  FLOWING,
  HAS_READABLE_LISTENER,
  REFILL_QUEUED,
  RESUME_QUEUED,
  ReadableState,
} from '../stream/readable-state.ts';
import { type Callback, CLOSE_EMITTED, CLOSED, DESTROYED, ENDED } from '../stream/state.ts';
import {
  addOnlyListener,
  emitsPlainly,
  IncomingListeners,
  initMessageEvents,
  removeOnlyListener,
} from './message-events.ts';
import { exposeState, stateMaker } from './message-state.ts';
import {
  groupList,
  type HeaderMap,
  mergeField,
  mergeList,
  unpackHeaders,
  unpackList,
} from './received-fields.ts';

const aborting = lazy(() => import('../web/abort.ts'));
const completion = lazy(() => import('../stream/finished.ts'));

const DEFAULT_MAX_FIELDS = 1000;
const NO_LIMIT = 2 ** 30 - 1;
const HTTP_1_1 = 0x11;
const SPENT = ENDED | END_EMITTED | DESTROYED | CLOSED | CLOSE_EMITTED;

export const kIncoming = Symbol('incoming');

/** Where a message's body comes from. */
export interface Source {
  readMore(): void;
}

/** What few messages need. */
class Extras {
  headersDistinct: Record<string, string[]> | null = null;
  rawTrailers: string[] = [];
  trailers: HeaderMap | null = null;
  trailersDistinct: Record<string, string[]> | null = null;
  aborter: AbortController | null = null;
  abandoned = false;
}

export class Incoming {
  httpVersion: string | null = null;
  httpVersionMajor: number | null = null;
  httpVersionMinor: number | null = null;
  packedFields = '';
  maxFields = DEFAULT_MAX_FIELDS;
  joinDuplicateHeaders = false;
  headers: HeaderMap | null = null;
  rawHeaders: string[] | null = null;
  upgrade: boolean | null = null;
  complete = false;
  aborted = false;
  consuming = false;
  dumped = false;
  source: Source | null = null;
  client: Socket | null | undefined = null;
  stream: ReadableState | null = null;
  /** Until there is a stream: the flags and the body that it will start with. */
  streamBits = 0;
  body: Buffer | null = null;
  extras: Extras | null = null;
}

const adopt = stateMaker(kIncoming, () => new Incoming());
const stateOf = (message: IncomingMessage): Incoming => message[kIncoming] ?? adopt(message);
const extrasOf = (message: IncomingMessage): Extras => (stateOf(message).extras ??= new Extras());

/** `maxHeadersCount` is the server's or the request's setting. */
export function receiveHead(state: Incoming, bits: number, packed: string, maxHeadersCount: unknown): void {
  const version = (bits >> HEAD_VERSION_SHIFT) & 0xff;
  state.httpVersionMajor = version >> 4;
  state.httpVersionMinor = version & 15;
  state.httpVersion = version === HTTP_1_1 ? '1.1' : `${version >> 4}.${version & 15}`;
  state.packedFields = packed;
  if (typeof maxHeadersCount === 'number') state.maxFields = maxHeadersCount > 0 ? maxHeadersCount : NO_LIMIT;
}

/** Returns false if no more should come until the source is asked. */
export function receiveBody(message: IncomingMessage, data: Buffer): boolean {
  return message[kIncoming].dumped || message.push(data);
}

/** Whether a program reads the body, or is about to. */
export function hasReader(message: IncomingMessage): boolean {
  const { consuming, stream } = message[kIncoming];
  return consuming || (stream !== null && (stream.bits & (FLOWING | HAS_READABLE_LISTENER)) !== 0);
}

/** Completes the message. `rest` is the last of its body: as text only if the message is read as UTF-8. */
export function receiveEnd(
  message: IncomingMessage,
  rest: Buffer | string | null,
  packedTrailers: string,
): void {
  const state = message[kIncoming];
  const { stream } = state;
  state.complete = true;
  if (packedTrailers !== '') message.rawTrailers = unpackList(packedTrailers, state.maxFields);
  if (state.dumped) rest = null;
  // A reader that has yet to start will find the end already there, and never call _read.
  state.consuming = hasReader(message);

  if (stream === null) {
    state.streamBits |= ENDED;
    state.body = rest as Buffer | null;
  } else if ((stream.bits & (FLOWING | RESUME_QUEUED | SPENT)) === (FLOWING | RESUME_QUEUED)) {
    // The flow is about to start, and will find everything there: no tick is needed to wake it.
    const piece = stream.decoder === null ? rest : stream.decoder.end(rest ?? undefined);
    if (piece) stream.store(piece, false);
    stream.bits |= ENDED;
  } else {
    if (rest !== null) message.push(rest);
    message.push(null);
  }
}

/** Whether the message is complete and nobody has shown any interest in its body or its end. */
export function isUnobserved(message: IncomingMessage): boolean {
  const state = message[kIncoming];
  if (state.stream !== null || !state.complete || !emitsPlainly(message)) return false;
  const listeners = message._events;
  return listeners.end === undefined && listeners.close === undefined;
}

/** Puts a message with no stream yet into the state of having been read to its end and closed, without events. */
export function skipToClosed(message: IncomingMessage): void {
  const state = message[kIncoming];
  state.dumped = true;
  state.body = null;
  state.streamBits |= SPENT;
  if (state.stream !== null) state.stream.bits |= SPENT;
}

/** Aborts `message.signal`. */
export function abandon(message: IncomingMessage): void {
  const extras = extrasOf(message);
  extras.abandoned = true;
  extras.aborter?.abort();
}

function openStream(message: IncomingMessage, state: Incoming): ReadableState {
  const stream = new ReadableState({ highWaterMark: state.client?.readableHighWaterMark });
  // Reading ahead is off until a program reads, so that a call to _read shows that one has.
  stream.bits |= state.streamBits | REFILL_QUEUED;
  if (state.body !== null) stream.store(state.body, false);
  state.body = null;
  return message[kIncoming] === state ? (state.stream = stream) : stream;
}

/** A peer can cause the error, so one that nobody listens for must not end the process. */
function reportIfHeard(message: IncomingMessage, error: Error | null, callback: Callback): void {
  callback(message.listenerCount('error') > 0 ? error : null);
}

const { on: readableOn, removeListener: readableRemoveListener } = Readable.prototype;

class IncomingMessageMembers extends (Readable as new () => Readable) {
  declare httpVersion: string;
  declare httpVersionMajor: number;
  declare httpVersionMinor: number;
  declare joinDuplicateHeaders: boolean;
  declare upgrade: boolean;
  declare complete: boolean;
  declare aborted: boolean;
  declare _consuming: boolean;
  declare _dumped: boolean;
  declare [kIncoming]: Incoming;
  declare socket: Socket;
  declare method: string | null;
  declare url: string;
  declare statusCode: number | null;
  declare statusMessage: string | null;
  /** On a response, the ClientRequest. */
  declare req?: unknown;

  get connection(): Socket {
    return this.socket;
  }

  set connection(socket: Socket) {
    this.socket = socket;
  }

  get headers(): HeaderMap {
    const state = stateOf(this);
    return (state.headers ??=
      state.rawHeaders === null
        ? unpackHeaders(state.packedFields, state.maxFields, state.joinDuplicateHeaders)
        : mergeList(state.rawHeaders, state.joinDuplicateHeaders));
  }

  set headers(headers: HeaderMap) {
    stateOf(this).headers = headers;
  }

  get rawHeaders(): string[] {
    const state = stateOf(this);
    return (state.rawHeaders ??= unpackList(state.packedFields, state.maxFields));
  }

  set rawHeaders(list: string[]) {
    stateOf(this).rawHeaders = list;
  }

  get headersDistinct(): Record<string, string[]> {
    return (extrasOf(this).headersDistinct ??= groupList(this.rawHeaders));
  }

  set headersDistinct(headers: Record<string, string[]>) {
    extrasOf(this).headersDistinct = headers;
  }

  get rawTrailers(): string[] {
    return extrasOf(this).rawTrailers;
  }

  set rawTrailers(list: string[]) {
    Object.assign(extrasOf(this), { rawTrailers: list, trailers: null, trailersDistinct: null });
  }

  get trailers(): HeaderMap {
    return (extrasOf(this).trailers ??= mergeList(this.rawTrailers, this.joinDuplicateHeaders));
  }

  set trailers(trailers: HeaderMap) {
    extrasOf(this).trailers = trailers;
  }

  get trailersDistinct(): Record<string, string[]> {
    return (extrasOf(this).trailersDistinct ??= groupList(this.rawTrailers));
  }

  set trailersDistinct(trailers: Record<string, string[]>) {
    extrasOf(this).trailersDistinct = trailers;
  }

  get signal(): AbortSignal {
    const extras = extrasOf(this);
    const aborter = (extras.aborter ??= new (aborting().AbortController)() as unknown as AbortController);
    if (extras.abandoned) aborter.abort();
    return aborter.signal;
  }

  // Frameworks put a signal of their own here.
  set signal(value: AbortSignal) {
    Object.defineProperty(this, 'signal', { value, writable: true, enumerable: true, configurable: true });
  }

  setTimeout(ms: number, callback?: () => void): this {
    if (callback) this.on('timeout', callback);
    this.socket.setTimeout(ms);
    return this;
  }

  override on(name: EventName, listener: Listener): this {
    if (super.on !== readableOn || !addOnlyListener(this, name, listener)) return super.on(name, listener);
    if (name === 'data') followDataListener(this);
    return this;
  }

  override removeListener(name: EventName, listener: Listener): this {
    if (super.removeListener === readableRemoveListener && removeOnlyListener(this, name, listener))
      return this;
    return super.removeListener(name, listener);
  }

  override _read(): void {
    const state = stateOf(this);
    if (!state.consuming) this._readableState.bits &= ~REFILL_QUEUED;
    state.consuming = true;
    if (!state.complete) state.source?.readMore();
  }

  override _destroy(error: Error | null, callback: Callback): void {
    const state = stateOf(this);
    const { socket } = this;
    if (!state.complete || !this.readableEnded) {
      state.aborted = true;
      this.emit('aborted');
      abandon(this);
    }
    if (state.aborted && socket?.destroy && !socket.destroyed) {
      socket.destroy(error);
      const stop = completion().finished(socket, () => {
        stop();
        reportIfHeard(this, error, callback);
      });
    } else if (error) {
      nextTick(reportIfHeard, this, error, callback);
    } else {
      callback();
    }
  }

  /** Discards the rest of the body. */
  _dump(): void {
    const state = stateOf(this);
    if (state.dumped) return;
    state.dumped = true;
    if (this._events.data !== undefined) this.removeAllListeners('data');
    const stream = this._readableState;
    if (state.complete && stream.length === 0 && (stream.bits & HAS_READABLE_LISTENER) === 0) this.read();
    else this.resume();
  }

  _addHeaderLine(name: string, value: string, headers: HeaderMap): void {
    mergeField(headers, name.toLowerCase(), value, this.joinDuplicateHeaders);
  }

  _addHeaderLines(list: string[] | undefined, length: number): void {
    if (!list?.length) return;
    if (this.complete) {
      this.rawTrailers = list.slice(0, length);
    } else {
      this.rawHeaders = list.slice(0, length);
      stateOf(this).headers = null;
    }
  }
}

export type IncomingMessage = IncomingMessageMembers;
export const IncomingMessage = callableClass(
  IncomingMessageMembers,
  function IncomingMessage(this: IncomingMessage, socket?: Socket | null): void {
    const state = new Incoming();
    state.client = socket;
    initMessageEvents(this, IncomingListeners);
    this[kIncoming] = state;
    this.socket = socket!;
    this.method = null;
    this.url = '';
  },
);

Object.assign(IncomingMessage.prototype, {
  statusCode: null,
  statusMessage: null,
  addListener: IncomingMessage.prototype.on,
  off: IncomingMessage.prototype.removeListener,
});
Object.defineProperty(IncomingMessage.prototype, '_readableState', {
  get(this: IncomingMessage) {
    const state = stateOf(this);
    return state.stream ?? openStream(this, state);
  },
  set(this: IncomingMessage, stream: ReadableState) {
    stateOf(this).stream = stream;
  },
  configurable: true,
});
exposeState(IncomingMessage.prototype, stateOf, {
  httpVersion: 'httpVersion',
  httpVersionMajor: 'httpVersionMajor',
  httpVersionMinor: 'httpVersionMinor',
  joinDuplicateHeaders: 'joinDuplicateHeaders',
  upgrade: 'upgrade',
  complete: 'complete',
  aborted: 'aborted',
  client: 'client',
  _consuming: 'consuming',
  _dumped: 'dumped',
});
