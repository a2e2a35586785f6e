// Http2ServerResponse: a stream's writable side in the shape of ServerResponse.
import { checkFunction, checkObject, checkString } from '../check.ts';
import type { Listener } from '../events/emitter.ts';
import { flattenFields, type GivenFields } from '../http/sent-fields.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { emitWarning } from '../process/warning.ts';
import { ERR_STREAM_WRITE_AFTER_END } from '../stream/errors.ts';
import { initStreamEvents, Stream } from '../stream/legacy.ts';
import type { Callback } from '../stream/state.ts';
import { type Http2ServerRequest, ignoreFailure, kRequest } from './compat-request.ts';
import {
  HEADERS_SENT,
  INFO_STATUS_NOT_ALLOWED,
  INVALID_HEADER_VALUE,
  INVALID_STREAM,
  PSEUDOHEADER_NOT_ALLOWED,
  STATUS_INVALID,
} from './errors.ts';
import type { Exchange } from './exchange.ts';
import { type Name, nameOf, PSEUDO, paddedKeyOf, paddedNameOf } from './field-names.ts';
import type { Headers } from './received-fields.ts';
import { completeResponse, sendResponse } from './responding.ts';
import { SentFields } from './sent-fields.ts';
import type { ServerHttp2Stream } from './server-stream.ts';
import { requestSocket } from './socket-views.ts';
import { kExchange } from './stream.ts';

const http1 = lazy(() => import('../http/response.ts'));

const kResponse = Symbol('response');
const kState = Symbol('state');

type Served = ServerHttp2Stream & { [kResponse]: Http2ServerResponse; [kRequest]?: Http2ServerRequest };

interface State {
  stream: ServerHttp2Stream;
  exchange: Exchange;
  fields: SentFields;
  trailers: Headers | null;
  statusCode: number;
  sendDate: boolean;
  ending: boolean;
  destroyed: boolean;
  closed: boolean;
}

const STATUS = nameOf(':status');
const WITH_BODY = { endStream: false };
const WITHOUT_BODY = { endStream: true };

function warnOnce(message: string): () => void {
  let warned = false;
  return () => {
    if (!warned) emitWarning(message, 'UnsupportedWarning');
    warned = true;
  };
}

const warnOfStatusMessage = warnOnce('Status message is not supported by HTTP/2 (RFC7540 8.1.2.4)');
const warnOfConnection = warnOnce(
  'The provided connection header is not valid, the value will be dropped from the header and will never be in use.',
);

/** Null for a field that is to be dropped. */
function checkField(text: unknown, value: unknown): Name | null {
  checkString(text, 'name');
  const name = paddedNameOf(text);
  if (name.traits & PSEUDO) throw PSEUDOHEADER_NOT_ALLOWED();
  if (value === undefined || value === null) throw INVALID_HEADER_VALUE(value, name.key);
  if (name.key !== 'connection') return name;
  warnOfConnection();
  return null;
}

function keyOf(name: unknown): string {
  checkString(name, 'name');
  return paddedKeyOf(name);
}

function editable({ exchange, fields }: State): SentFields {
  if (exchange.sentFields !== null) throw HEADERS_SENT();
  return fields;
}

function sendHead(state: State): void {
  const { fields, exchange } = state;
  fields.set(STATUS, state.statusCode);
  const status = completeResponse(fields, state.sendDate);
  sendResponse(exchange, fields, status, state.ending && state.trailers === null ? WITHOUT_BODY : WITH_BODY);
}

function onDrain(this: Served): void {
  this[kResponse].emit('drain');
}

function onTimeout(this: Served): void {
  this[kResponse].emit('timeout');
}

function onWantTrailers(this: Served): void {
  this.sendTrailers(this[kResponse][kState].trailers!);
}

function onClose(this: Served): void {
  const response = this[kResponse];
  const state = response[kState];
  // The stream of a HEAD request closes with the head, but its response finishes no sooner than end().
  if (state.closed || (this.headRequest && !state.ending && this.headersSent && this.rstCode === 0)) return;
  state.closed = true;
  response.emit('finish');
  response.emit('close');
}

// It is never constructed itself. The emitter is set up with a stream's table of listeners.
const Base = function () {} as unknown as new () => Stream;
Object.setPrototypeOf(Base, Stream);
Base.prototype = Stream.prototype;

export class Http2ServerResponse extends Base {
  declare [kState]: State;
  declare writable: boolean;
  declare req: Http2ServerRequest | undefined;

  constructor(stream: ServerHttp2Stream) {
    super();
    initStreamEvents(this);
    this[kState] = {
      stream,
      exchange: stream[kExchange],
      fields: new SentFields(),
      trailers: null,
      statusCode: 200,
      sendDate: true,
      ending: false,
      destroyed: false,
      closed: false,
    };
    this.writable = true;
    this.req = (stream as Served)[kRequest];
    (stream as Served)[kResponse] = this;
    stream.on('drain', onDrain).on('timeout', onTimeout).on('close', onClose);
  }

  get stream(): ServerHttp2Stream {
    return this[kState].stream;
  }

  get socket(): object | undefined {
    return this[kState].closed ? undefined : requestSocket(this[kState].exchange);
  }

  get connection(): object | undefined {
    return this.socket;
  }

  get headersSent(): boolean {
    return this[kState].exchange.sentFields !== null;
  }

  get _header(): boolean {
    return this.headersSent;
  }

  get writableEnded(): boolean {
    return this[kState].ending;
  }

  get finished(): boolean {
    return this[kState].ending;
  }

  get sendDate(): boolean {
    return this[kState].sendDate;
  }

  set sendDate(value: unknown) {
    this[kState].sendDate = Boolean(value);
  }

  get statusCode(): number {
    return this[kState].statusCode;
  }

  set statusCode(given: number) {
    const code = given | 0;
    if (code >= 100 && code < 200) throw INFO_STATUS_NOT_ALLOWED();
    if (code < 100 || code > 599) throw STATUS_INVALID(code);
    this[kState].statusCode = code;
  }

  get statusMessage(): string {
    warnOfStatusMessage();
    return '';
  }

  set statusMessage(_: string) {
    warnOfStatusMessage();
  }

  setHeader(text: string, value: unknown): this {
    const fields = editable(this[kState]);
    const name = checkField(text, value);
    if (name !== null) fields.set(name, value);
    return this;
  }

  appendHeader(text: string, value: unknown): this {
    const fields = editable(this[kState]);
    const name = checkField(text, value);
    const earlier = name && fields.get(name.key);
    if (name !== null) fields.set(name, earlier === undefined ? value : [earlier, value].flat());
    return this;
  }

  removeHeader(name: string): void {
    const key = keyOf(name);
    editable(this[kState]).delete(key);
    if (key === 'date') this[kState].sendDate = false;
  }

  getHeader(name: string): unknown {
    return this[kState].fields.get(keyOf(name));
  }

  hasHeader(name: string): boolean {
    return this[kState].fields.get(keyOf(name)) !== undefined;
  }

  getHeaders(): Headers {
    return this[kState].fields.listed();
  }

  getHeaderNames(): string[] {
    return Object.keys(this.getHeaders());
  }

  setTrailer(text: string, value: unknown): void {
    const state = this[kState];
    const name = checkField(text, value);
    if (name === null) return;
    if (state.trailers === null) state.stream.on('wantTrailers', onWantTrailers);
    (state.trailers ??= Object.create(null))[name.key] = value;
    state.exchange.waitsForTrailers = true;
  }

  addTrailers(trailers: Headers): void {
    for (const name of Object.keys(trailers)) this.setTrailer(name, trailers[name]);
  }

  flushHeaders(): void {
    if (!this.headersSent) this.writeHead(this[kState].statusCode);
  }

  writeHead(status: number, reason?: string | GivenFields, given?: GivenFields): this {
    const state = this[kState];
    if (state.exchange.closed) return this;
    const fields = editable(state);
    if (typeof reason === 'string') warnOfStatusMessage();
    else given ??= reason;
    if (Array.isArray(given)) {
      const list = flattenFields(given) as string[];
      for (let i = 0; i < list.length; i += 2) fields.delete(keyOf(list[i]));
      for (let i = 0; i < list.length; i += 2) ownAppendHeader.call(this, list[i], list[i + 1]);
    } else if (typeof given === 'object' && given !== null) {
      for (const name of Object.keys(given)) ownSetHeader.call(this, name, (given as Headers)[name]);
    }
    state.statusCode = status;
    sendHead(state);
    return this;
  }

  write(chunk: unknown, encoding?: string | Callback, callback?: Callback): boolean {
    if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    const state = this[kState];
    if (state.ending || state.closed) {
      const error = state.ending ? ERR_STREAM_WRITE_AFTER_END() : INVALID_STREAM();
      if (typeof callback === 'function') nextTick(callback, error);
      // A write too many must not cost the peer the response that was ended.
      return false;
    }
    if (state.destroyed) return false;
    if (!this.headersSent) this.writeHead(state.statusCode);
    if (!state.exchange.endSent) return state.stream.write(chunk, encoding, callback);
    // This response has no body.
    if (typeof callback === 'function') nextTick(callback, null);
    return true;
  }

  end(chunk?: unknown, encoding?: string | Callback, callback?: Callback): this {
    const state = this[kState];
    const { stream, exchange } = state;
    if (typeof chunk === 'function') [chunk, callback] = [undefined, chunk as Callback];
    else if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    if (state.ending || state.closed) {
      if (typeof callback === 'function') nextTick(callback);
      return this;
    }
    if (chunk !== undefined && chunk !== null && this.write !== ownWrite) {
      this.write(chunk, encoding);
      chunk = undefined;
    }
    // A head that is written once this is set ends the stream.
    state.ending = chunk === undefined || chunk === null;
    try {
      if (!this.headersSent) this.writeHead(state.statusCode);
      stream.end(exchange.endSent || exchange.closed ? undefined : chunk, encoding);
    } catch (error) {
      state.ending = false;
      throw error;
    }
    state.ending = true;
    if (typeof callback === 'function') this.once('finish', callback);
    if (exchange.headRequest && stream.destroyed) nextTick(() => onClose.call(stream as Served));
    return this;
  }

  cork(): void {
    this.stream.cork();
  }

  uncork(): void {
    this.stream.uncork();
  }

  destroy(error?: Error): this {
    const state = this[kState];
    if (!state.destroyed) state.stream.destroy(error);
    state.destroyed = true;
    return this;
  }

  setTimeout(ms: number, callback?: Listener): this {
    if (!this[kState].closed) this.stream.setTimeout(ms, callback);
    return this;
  }

  createPushResponse(
    headers: Headers,
    callback: (error: Error | null, response?: Http2ServerResponse) => void,
  ): void {
    checkFunction(callback, 'callback');
    if (this[kState].closed) return void nextTick(callback, INVALID_STREAM());
    this.stream.pushStream(headers, (error, pushed) => {
      if (error) callback(error);
      else callback(null, new Http2ServerResponse(pushed!.on('error', ignoreFailure)));
    });
  }

  writeInformation(status: number, headers?: Headers): boolean {
    if (typeof status !== 'number' || !(status >= 100 && status < 200) || status === 101)
      throw STATUS_INVALID(status);
    if (this.headersSent || this.stream.closed) return false;
    this.stream.additionalHeaders({ ...headers, ':status': status });
    return true;
  }

  writeContinue(): boolean {
    return this.writeInformation(100);
  }

  writeEarlyHints(hints: Headers): boolean {
    checkObject(hints, 'hints');
    const { link, ...others } = hints;
    const links = http1().joinLinks(link ?? []);
    return links !== '' && this.writeInformation(103, { ...others, link: links });
  }
}

const {
  write: ownWrite,
  setHeader: ownSetHeader,
  appendHeader: ownAppendHeader,
} = Http2ServerResponse.prototype;

for (const name of ['Corked', 'Finished', 'HighWaterMark', 'Length', 'NeedDrain', 'ObjectMode'] as const) {
  Object.defineProperty(Http2ServerResponse.prototype, `writable${name}`, {
    get(this: Http2ServerResponse) {
      return this.stream[`writable${name}`];
    },
    configurable: true,
  });
}
