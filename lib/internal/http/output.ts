// How an outgoing message reaches its socket. A response, or a small request, goes straight into the native
// stream's queue when it can. Everything else goes through socket.write(), or waits here until there is a socket.
import {
  chunkSizeLine,
  FACT_HAS_CONNECTION,
  FACT_HAS_DATE,
  FACT_HAS_KEEP_ALIVE,
  FACT_HAS_TRAILER,
  FACT_KEEP_ALIVE,
  FACT_LENGTH_KNOWN,
  FACT_NO_BODY,
  FACT_REQUEST,
  FACT_SAYS_CLOSE,
  FACT_TAKES_CHUNKS,
  headEnd,
  PLAN_ADD_CLOSE,
  PLAN_ADD_KEEP_ALIVE,
  PLAN_ADD_KEEP_ALIVE_HINT,
  PLAN_ADD_LENGTH,
  PLAN_CHUNKED,
  PLAN_LAST,
  planHead,
} from 'binding:http';
import { SEND_AS_CHUNK, SEND_FINISH, SEND_HEAD_END, SEND_LAST_CHUNK } from 'binding:http_server';
import { MIN_RETAINED_BYTES } from 'binding:stream';
import { utf8Length } from '../buffer/encodings.ts';
import type { Socket } from '../net/socket.ts';
import { enqueue } from '../net/writing.ts';
import { nextTick } from '../process/tick.ts';
import { type Callback, getDefaultHighWaterMark } from '../stream/state.ts';
import { ERR_HTTP_TRAILER_INVALID } from './errors.ts';
import { mayBypass } from './fast-path.ts';
import { emitsPlainly } from './message-events.ts';
import type { OutgoingMessage } from './outgoing.ts';
import type { FieldStore, FieldWriter } from './sent-fields.ts';

/** Text is UTF-8. */
export type Chunk = string | Uint8Array;

export type HttpSocket = Socket & {
  _httpMessage?: OutgoingMessage | null;
  parser?: unknown;
};

interface Write {
  data: Chunk;
  encoding: BufferEncoding | undefined;
  callback: Callback | undefined;
}

/** The server connection that a response belongs to. */
export interface Link {
  /** Returns the size of `data`, or -1 if this has to go through the socket instead. */
  send(output: Output, steps: number, text: string, data: Chunk): number;
  /** The size of the responses that wait for their turn has changed. */
  hold(change: number): void;
  /** The response is out, and 'finish' is about to be emitted. */
  retire(output: Output): void;
}

/**
 * The kernel has room for this much on a connection whose peer has read the previous message. A longer message
 * has not finished until the kernel has taken its end, since a program may destroy the socket on 'finish'.
 */
const MAX_UNCONFIRMED_SIZE = 16 * 1024;

/** What planHead() has said. Few sets of facts ever occur. */
const plans = new Map<number, number>();

const NOT_ASCII = /[^\0-\x7f]/;

export function sizeOf(chunk: Chunk): number {
  return typeof chunk === 'string' ? utf8Length(chunk) : chunk.byteLength;
}

/** What waits in the socket's queue and in the native one. A write in progress is in both, and counts once. */
export function unsentSize(socket: HttpSocket): number {
  const native = socket._writableState?.writing ? 0 : socket._handle?.queuedBytes?.();
  return (socket.writableLength ?? 0) + (native ?? 0);
}

function uncork(socket: HttpSocket): void {
  socket.uncork();
}

/** The state of an OutgoingMessage. */
export class Output {
  message: OutgoingMessage;
  socket: HttpSocket | null = null;
  link: Link | null = null;

  fields: FieldStore | null = null;
  joinedKeys: ReadonlySet<string> | null = null;
  lenient = false;
  /** What is known of the head beyond its fields and the properties below. */
  facts = 0;
  sendDate = false;
  shouldKeepAlive = true;
  useChunkedEncodingByDefault = true;
  hasBody = true;
  keepAliveTimeout = 0;
  maxRequests = 0;
  maxRequestsReached = false;

  /** Null until the head is fixed. While `headOpen`, the fields of `plan` and the empty line are missing. */
  head: string | null = null;
  headOpen = false;
  plan = 0;
  headSent = false;
  chunked = false;
  last = false;
  /** The body, if end() brought all of it, until the head has gone. */
  wholeBody: Chunk | null = null;
  contentLength: number | string | null = null;
  strictContentLength = false;
  rejectsIgnoredBody = false;
  bodyBytes = 0;
  trailers = '';

  /** Roughly how much has gone to the socket. It stops counting past MAX_UNCONFIRMED_SIZE. */
  sentSize = 0;
  waiting: Write[] | null = null;
  waitingSize = 0;
  highWaterMark: number | undefined = undefined;
  corked = 0;
  needDrain = false;
  writable = true;
  ended = false;
  /** The engine was told of the end along with the last bytes. */
  endReported = false;
  endCallbacks: Callback[] | null = null;
  flushed = false;
  destroyed = false;
  closed = false;
  error: Error | null | undefined = null;

  // Only responses use these.
  statusCode = 200;
  statusMessage: string | undefined = undefined;
  expectsContinue = false;
  sentContinue = false;

  constructor(message: OutgoingMessage) {
    this.message = message;
  }

  fixHead({ text, facts, statedLength }: FieldWriter): void {
    facts |= this.facts;
    if ((facts & (FACT_HAS_CONNECTION | FACT_SAYS_CLOSE)) === FACT_HAS_CONNECTION)
      this.shouldKeepAlive = true;
    if (this.shouldKeepAlive) facts |= FACT_KEEP_ALIVE;
    if (this.useChunkedEncodingByDefault) facts |= FACT_TAKES_CHUNKS;
    if (!this.sendDate) facts |= FACT_HAS_DATE;
    if (!this.hasBody) facts |= FACT_NO_BODY;
    // Frameworks announce a body through `_contentLength`.
    const announced =
      this.wholeBody === null && typeof this.contentLength === 'number' ? this.contentLength : null;
    if (this.wholeBody !== null || announced !== null) facts |= FACT_LENGTH_KNOWN;
    if (!this.keepAliveTimeout) facts |= FACT_HAS_KEEP_ALIVE;

    let plan = plans.get(facts);
    if (plan === undefined) plans.set(facts, (plan = planHead(facts)));
    if (facts & FACT_HAS_TRAILER && (plan & PLAN_CHUNKED) === 0) throw ERR_HTTP_TRAILER_INVALID();
    // The connection stays open, so that requests which are already on their way get a 503.
    if (this.maxRequestsReached && plan & PLAN_ADD_KEEP_ALIVE) {
      plan = (plan & ~(PLAN_ADD_KEEP_ALIVE | PLAN_ADD_KEEP_ALIVE_HINT)) | PLAN_ADD_CLOSE;
    }
    if (plan & PLAN_LAST) this.last = true;
    if (facts & FACT_SAYS_CLOSE && facts & FACT_REQUEST) this.shouldKeepAlive = false;
    this.chunked = (plan & PLAN_CHUNKED) !== 0;
    this.contentLength = statedLength ?? announced;
    this.plan = plan;
    this.head = text;
    this.headOpen = true;
    if (announced !== null) this.wholeHead();
  }

  get idleSeconds(): number {
    return Math.min(this.keepAliveTimeout / 1000, 2 ** 30) >>> 0;
  }

  wholeHead(): string | null {
    if (this.headOpen) {
      const length = this.plan & PLAN_ADD_LENGTH ? (this.contentLength ??= sizeOf(this.wholeBody ?? '')) : 0;
      this.head += headEnd(this.plan, Number(length), this.idleSeconds, this.maxRequests);
      this.headOpen = false;
    }
    return this.head;
  }

  /** Sends `data`, with the head if that has not gone. Returns whether more is welcome. */
  write(data: Chunk, callback: Callback | undefined): boolean {
    if (this.sendDirectly(data, 0)) {
      if (callback !== undefined) nextTick(callback, null);
      return true;
    }
    // A tick's writes share one system call.
    const { socket } = this;
    if (socket && !socket.writableCorked && !this.joinsBatch(socket, data.length)) {
      socket.cork();
      nextTick(uncork, socket);
    }
    return this.sendFramed(data, '', callback) && !this.fillsBothQueues();
  }

  /** Whether the socket's queue and the native one reach the mark together. If so, the socket will emit 'drain'. */
  private fillsBothQueues(): boolean {
    const { socket } = this;
    if (socket?._httpMessage !== this.message || !socket.writableLength) return false;
    const queue = socket._writableState;
    if (!queue || unsentSize(socket) < queue.highWaterMark) return false;
    queue.needDrain = true;
    return true;
  }

  end(data: Chunk): void {
    const { socket } = this;
    const hasTail = this.chunked && this.hasBody;
    if (
      this.trailers === '' &&
      this.sendDirectly(data, hasTail ? SEND_FINISH | SEND_LAST_CHUNK : SEND_FINISH)
    ) {
      this.endReported = true;
      if (this.sentSize > MAX_UNCONFIRMED_SIZE) socket!.write('', 'latin1', finisher(this));
      else nextTick(finish, this);
    } else {
      const corked = socket && !this.joinsBatch(socket, data.length) ? socket : null;
      corked?.cork();
      this.sendFramed(data, hasTail ? `0\r\n${this.trailers}\r\n` : '', finisher(this));
      for (let corks = corked?.writableCorked || 1; corked && corks > 0; corks--) corked.uncork();
    }
    this.wholeBody = null;
    this.corked = 0;
  }

  private sendDirectly(data: Chunk, steps: number): boolean {
    if (this.link === null || this.waiting !== null) return false;
    // The length that the head states is otherwise taken from `data`, which is right only for the last write.
    if (this.wholeBody !== null && (steps & SEND_FINISH) === 0) this.wholeHead();
    const text = this.headSent ? '' : (this.head ?? '');
    if (this.headOpen && !this.headSent) steps |= SEND_HEAD_END;
    const size = this.link.send(this, this.chunked ? steps | SEND_AS_CHUNK : steps, text, data);
    if (size < 0) return false;
    if (steps & SEND_HEAD_END && this.plan & PLAN_ADD_LENGTH) this.contentLength = size;
    this.headSent = true;
    this.count(text.length + size);
    return true;
  }

  private count(size: number): void {
    if (this.sentSize <= MAX_UNCONFIRMED_SIZE) this.sentSize += size;
  }

  /** Whether `size` more of a request can leave with the loop's batch. Responses have their Link for that. */
  private joinsBatch(socket: HttpSocket, size: number): boolean {
    if ((this.facts & FACT_REQUEST) === 0 || !mayBypass(socket)) return false;
    // Only what the queue copies, since the program hears at once that it may use its buffer again.
    return this.sentSize + size < Math.min(MIN_RETAINED_BYTES, socket._writableState.highWaterMark);
  }

  private pass(socket: HttpSocket, { data, encoding, callback }: Write): boolean {
    const batched = this.joinsBatch(socket, data.length);
    this.count(data.length);
    if (!batched) return socket.write(data, encoding, callback);
    enqueue(socket._handle!, data, encoding);
    if (callback !== undefined) nextTick(callback, null);
    return true;
  }

  /** Sends the head, the chunk's framing and `tail` around `data`, in as few writes as their encodings allow. */
  private sendFramed(data: Chunk, tail: string, callback: Callback | undefined): boolean {
    let lead = this.headSent ? '' : (this.wholeHead() ?? '');
    this.headSent = this.head !== null;
    if (data.length === 0) return this.sendRaw(lead + tail, 'latin1', callback);
    if (this.chunked) {
      lead += chunkSizeLine(sizeOf(data));
      tail = `\r\n${tail}`;
    }
    if (typeof data === 'string' && data.length < 16 * 1024 && !NOT_ASCII.test(lead + tail)) {
      return this.sendRaw(lead + data + tail, 'utf8', callback);
    }
    if (lead !== '') this.sendRaw(lead, 'latin1', undefined);
    const encoding = typeof data === 'string' ? 'utf8' : undefined;
    if (tail === '') return this.sendRaw(data, encoding, callback);
    this.sendRaw(data, encoding, undefined);
    return this.sendRaw(tail, 'latin1', callback);
  }

  sendRaw(data: Chunk, encoding: BufferEncoding | undefined, callback: Callback | undefined): boolean {
    const { socket } = this;
    if (socket?.destroyed) return false;
    if (socket?._httpMessage === this.message && socket.writable) {
      this.sendWaiting(socket);
      return this.pass(socket, { data, encoding, callback });
    }
    (this.waiting ??= []).push({ data, encoding, callback });
    this.waitingSize += data.length;
    this.link?.hold(data.length);
    return this.waitingSize < this.mark;
  }

  get mark(): number {
    return this.highWaterMark ?? getDefaultHighWaterMark(false);
  }

  private sendWaiting(socket: HttpSocket): void {
    const { waiting, waitingSize } = this;
    if (waiting === null) return;
    this.waiting = null;
    this.waitingSize = 0;
    const corked = this.joinsBatch(socket, waitingSize) ? null : socket;
    corked?.cork();
    for (const write of waiting) this.pass(socket, write);
    corked?.uncork();
    this.link?.hold(-waitingSize);
  }

  setSocket(socket: HttpSocket | null): void {
    for (let corks = this.corked; corks > 0; corks--) {
      socket?.cork();
      this.socket?.uncork();
    }
    this.socket = socket;
  }

  /** The message has just been given its socket. */
  flush(): void {
    const { socket } = this;
    if (!socket?.writable) return;
    this.sendWaiting(socket);
    if (this.ended) this.message._finish();
    else if (!socket.writableNeedDrain) this.drained();
  }

  drained(): void {
    if (!this.needDrain || this.ended) return;
    this.needDrain = false;
    this.message.emit('drain');
  }

  /** Emits 'close', once. */
  close(): void {
    if (this.closed) return;
    this.destroyed = this.closed = true;
    const { message } = this;
    if (!emitsPlainly(message) || message._events.close !== undefined) message.emit('close');
  }
}

function finisher(output: Output): Callback {
  return (error) => finish(output, error);
}

function finish(output: Output, error?: Error | null): void {
  const callbacks = output.endCallbacks;
  output.endCallbacks = null;
  output.flushed = !error;
  if (callbacks !== null) for (const callback of callbacks) callback(error ?? null);
  if (error || output.socket?._hadError) return;
  output.link?.retire(output);
  const { message } = output;
  if (!emitsPlainly(message) || message._events.finish !== undefined) message.emit('finish');
}
