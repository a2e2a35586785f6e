// OutgoingMessage: the checks and the public face of what output.ts sends.

import { FACT_OMIT_CODING, FACT_OMIT_CONNECTION, FACT_OMIT_LENGTH } from 'binding:http';
import { Buffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_METHOD_NOT_IMPLEMENTED } from '../errors/common.ts';
import { captureRejectionSymbol } from '../events/emitter.ts';
import { nextTick } from '../process/tick.ts';
import {
  ERR_STREAM_ALREADY_FINISHED,
  ERR_STREAM_CANNOT_PIPE,
  ERR_STREAM_DESTROYED,
  ERR_STREAM_NULL_VALUES,
  ERR_STREAM_WRITE_AFTER_END,
} from '../stream/errors.ts';
import { Stream } from '../stream/legacy.ts';
import type { Callback } from '../stream/state.ts';
import { isUint8Array } from '../util/types.ts';
import {
  ERR_HTTP_BODY_NOT_ALLOWED,
  ERR_HTTP_CONTENT_LENGTH_MISMATCH,
  ERR_HTTP_HEADERS_SENT,
} from './errors.ts';
import { emitsPlainly, initMessageEvents, OutgoingListeners } from './message-events.ts';
import { exposeState, stateMaker } from './message-state.ts';
import { type Chunk, type HttpSocket, Output, sizeOf, unsentSize } from './output.ts';
import {
  checkName,
  checkValue,
  checkValueOf,
  FACT_HAS_EXPECT,
  type FieldName,
  type FieldValue,
  FieldWriter,
  findField,
  flattenFields,
  type GivenFields,
  keyOf,
  storedFields,
  withValue,
} from './sent-fields.ts';

export const kOutput = Symbol('output');

export interface OutgoingOptions {
  highWaterMark?: number;
  rejectNonStandardBodyWrites?: boolean;
}

/** Removing one of these also keeps it from being added. */
const OMISSIONS = new Map([
  ['connection', FACT_OMIT_CONNECTION],
  ['content-length', FACT_OMIT_LENGTH],
  ['transfer-encoding', FACT_OMIT_CODING],
]);

const adopt = stateMaker(kOutput, () => new Output(null as never));

export function outputOf(message: OutgoingMessage): Output {
  return message[kOutput] ?? Object.assign(adopt(message), { message });
}

function editableOutput(message: OutgoingMessage, verb: string): Output {
  const output = outputOf(message);
  if (output.head !== null) throw ERR_HTTP_HEADERS_SENT(verb);
  return output;
}

function toChunk(chunk: unknown, encoding: unknown): Chunk {
  if (typeof chunk === 'string') {
    return !encoding || encoding === 'utf8' ? chunk : Buffer.from(chunk, encoding as BufferEncoding);
  }
  if (isUint8Array(chunk)) return chunk;
  if (chunk === null) throw ERR_STREAM_NULL_VALUES();
  throw ERR_INVALID_ARG_TYPE('chunk', ['string', 'Buffer', 'Uint8Array'], chunk);
}

/** Fails a write to a message that takes no more. */
function refuse(message: OutgoingMessage, callback: Callback | undefined): false {
  const { ended, destroyed } = outputOf(message);
  const error = ended ? ERR_STREAM_WRITE_AFTER_END() : ERR_STREAM_DESTROYED('write');
  nextTick(() => {
    callback?.(error);
    if (!destroyed && !message.destroyed) message.emit('error', error);
  });
  return false;
}

/** Fixes the head if need be, and returns what is to be sent of `data`. */
function admit(message: OutgoingMessage, output: Output, data: Chunk, isLast: boolean): Chunk {
  if (output.strictContentLength) countBody(message, output, data, isLast);
  if (output.head === null) message._implicitHeader();
  if (output.hasBody) return data;
  if (output.rejectsIgnoredBody && (data.length > 0 || !isLast)) throw ERR_HTTP_BODY_NOT_ALLOWED();
  return '';
}

function countBody(message: OutgoingMessage, output: Output, data: Chunk, isLast: boolean): void {
  const stated = Number(output.contentLength ?? message.getHeader('content-length'));
  const total = output.bodyBytes + sizeOf(data);
  const applies = output.hasBody && !output.chunked && !message.hasHeader('transfer-encoding') && stated >= 0;
  if (applies && (isLast ? total !== stated : total > stated))
    throw ERR_HTTP_CONTENT_LENGTH_MISMATCH(total, stated);
  output.bodyBytes = total;
}

/** Fixes the head, from `given` if there is that and otherwise from the fields that were set. */
export function composeHead(output: Output, startLine: string, given: GivenFields | null | undefined): void {
  const writer = new FieldWriter(startLine, output.lenient, output.joinedKeys);
  if (given) writer.addGiven(given);
  else if (output.fields !== null) writer.addStored(output.fields);
  output.fixHead(writer);
  // The peer will not answer an expectation that it has not seen.
  if (writer.facts & FACT_HAS_EXPECT) output.write('', undefined);
}

class OutgoingMessageMembers extends (Stream as new () => Stream) {
  declare writable: boolean;
  declare destroyed: boolean;
  declare finished: boolean;
  declare chunkedEncoding: boolean;
  declare shouldKeepAlive: boolean;
  declare useChunkedEncodingByDefault: boolean;
  declare sendDate: boolean;
  declare strictContentLength: boolean;
  declare [kOutput]: Output;

  get socket(): HttpSocket | null {
    return outputOf(this).socket;
  }

  set socket(socket: HttpSocket | null) {
    outputOf(this).setSocket(socket);
  }

  get connection(): HttpSocket | null {
    return this.socket;
  }

  set connection(socket: HttpSocket | null) {
    this.socket = socket;
  }

  get _header(): string | null {
    return outputOf(this).wholeHead();
  }

  set _header(text: string | null) {
    Object.assign(outputOf(this), { head: text || null, headOpen: false });
  }

  get headersSent(): boolean {
    return outputOf(this).head !== null;
  }

  get outputData(): unknown[] {
    return outputOf(this).waiting ?? [];
  }

  get errored(): Error | null | undefined {
    return outputOf(this).error;
  }

  get closed(): boolean {
    return outputOf(this).closed;
  }

  get writableEnded(): boolean {
    return outputOf(this).ended;
  }

  get writableFinished(): boolean {
    return outputOf(this).flushed;
  }

  get writableNeedDrain(): boolean {
    const output = outputOf(this);
    return output.needDrain && !output.destroyed && !output.ended;
  }

  get writableObjectMode(): boolean {
    return false;
  }

  get writableLength(): number {
    const { waitingSize, socket, flushed } = outputOf(this);
    return waitingSize + (socket && !flushed ? unsentSize(socket) : 0);
  }

  get writableHighWaterMark(): number {
    const output = outputOf(this);
    return output.socket?.writableHighWaterMark ?? output.mark;
  }

  get writableCorked(): number {
    return outputOf(this).corked;
  }

  setHeader(text: string, value: FieldValue): this {
    const output = editableOutput(this, 'set');
    const name = checkName(text);
    checkValueOf(name, value, output.lenient);
    const { fields } = output;
    const at = findField(fields, name.key);
    if (at >= 0) {
      fields![at] = name;
      fields![at + 1] = value;
    } else if (fields !== null) {
      fields.push(name, value);
    } else {
      output.fields = [name, value];
    }
    return this;
  }

  appendHeader(text: string, value: FieldValue): this {
    const { fields, lenient } = editableOutput(this, 'append');
    const at = findField(fields, checkName(text).key);
    if (at < 0) return this.setHeader(text, value);
    checkValue(text, value, lenient);
    fields![at + 1] = withValue(fields![at + 1] as FieldValue, value);
    return this;
  }

  setHeaders(headers: Map<string, FieldValue> | Headers): this {
    editableOutput(this, 'set');
    if (Array.isArray(headers) || typeof headers?.keys !== 'function' || typeof headers.get !== 'function') {
      throw ERR_INVALID_ARG_TYPE('headers', ['Headers', 'Map'], headers);
    }
    // Headers yields each cookie as an entry of its own.
    const cookies: FieldValue[] = [];
    for (const [name, value] of headers) {
      if (name === 'set-cookie') cookies.push(value);
      else this.setHeader(name, value);
    }
    return cookies.length > 0 ? this.setHeader('set-cookie', cookies.flat()) : this;
  }

  getHeader(name: string): FieldValue | undefined {
    checkString(name, 'name');
    const { fields } = outputOf(this);
    const at = findField(fields, keyOf(name));
    return at < 0 ? undefined : (fields![at + 1] as FieldValue);
  }

  hasHeader(name: string): boolean {
    checkString(name, 'name');
    return findField(outputOf(this).fields, keyOf(name)) >= 0;
  }

  removeHeader(name: string): void {
    checkString(name, 'name');
    const output = editableOutput(this, 'remove');
    const key = keyOf(name);
    const at = findField(output.fields, key);
    if (at >= 0) output.fields!.splice(at, 2);
    if (key === 'date') output.sendDate = false;
    output.facts |= OMISSIONS.get(key) ?? 0;
  }

  getHeaders(): Record<string, FieldValue> {
    const { fields } = outputOf(this);
    const headers: Record<string, FieldValue> = Object.create(null);
    for (let i = 0; fields !== null && i < fields.length; i += 2) {
      headers[(fields[i] as FieldName).key] = fields[i + 1] as FieldValue;
    }
    return headers;
  }

  getHeaderNames(): string[] {
    return Array.from(storedFields(outputOf(this).fields), ([name]) => name.key);
  }

  getRawHeaderNames(): string[] {
    return Array.from(storedFields(outputOf(this).fields), ([name]) => name.text);
  }

  _renderHeaders(): Record<string, FieldValue> {
    const stored = storedFields(editableOutput(this, 'render').fields);
    return Object.fromEntries(stored.map(([name, value]) => [name.text, value]));
  }

  addTrailers(trailers: GivenFields): void {
    const output = outputOf(this);
    const writer = new FieldWriter('', output.lenient, output.joinedKeys);
    const list = flattenFields(trailers);
    for (let i = 0; i < list.length; i += 2) {
      writer.add(checkName(list[i], 'Trailer name'), list[i + 1] ?? String(list[i + 1]), 'trailer content');
    }
    output.trailers = writer.text;
  }

  _implicitHeader(): void {
    throw ERR_METHOD_NOT_IMPLEMENTED('_implicitHeader()');
  }

  _storeHeader(startLine: string, fields?: GivenFields | null): void {
    composeHead(outputOf(this), startLine, fields);
  }

  flushHeaders(): void {
    const output = outputOf(this);
    if (output.head === null) this._implicitHeader();
    if (!output.headSent) output.write('', undefined);
  }

  write(chunk: unknown, encoding?: BufferEncoding | Callback | null, callback?: Callback): boolean {
    if (typeof encoding === 'function') [encoding, callback] = [null, encoding];
    if (typeof callback !== 'function') callback = undefined;
    const output = outputOf(this);
    const given = toChunk(chunk, encoding);
    if (output.ended || output.destroyed) return refuse(this, callback);

    const data = admit(this, output, given, false);
    if (!output.hasBody) {
      if (callback !== undefined) nextTick(callback);
      return true;
    }
    if (output.write(data, callback)) return true;
    output.needDrain = true;
    return false;
  }

  end(chunk?: unknown, encoding?: BufferEncoding | Callback | null, callback?: Callback): this {
    if (typeof chunk === 'function') [chunk, callback] = [null, chunk as Callback];
    else if (typeof encoding === 'function') [encoding, callback] = [null, encoding];
    if (typeof callback !== 'function') callback = undefined;
    const output = outputOf(this);

    if (output.ended) {
      if (chunk) refuse(this, callback);
      else if (output.flushed) callback?.(ERR_STREAM_ALREADY_FINISHED('end'));
      else if (callback !== undefined) (output.endCallbacks ??= []).push(callback);
      return this;
    }
    let data = chunk ? toChunk(chunk, encoding) : '';
    if (output.destroyed) {
      // As in Node, the callback is never called: programs do not expect a departed peer to fail it.
      output.ended = true;
      return this;
    }

    if (output.head === null) output.wholeBody = data;
    try {
      data = admit(this, output, data, true);
    } catch (error) {
      output.wholeBody = null;
      throw error;
    }
    if (callback !== undefined) output.endCallbacks = [callback];
    output.end(data);
    output.ended = true;
    if (output.waiting === null && output.socket?._httpMessage === this) this._finish();
    return this;
  }

  /** Everything has been handed to the socket. */
  _finish(): void {
    if (!emitsPlainly(this) || this._events.prefinish !== undefined) this.emit('prefinish');
  }

  /** Sends `data` as it is, behind the head. */
  _send(data: Chunk, encoding?: BufferEncoding, callback?: Callback): boolean {
    const output = outputOf(this);
    if (!output.headSent && output.head !== null) output.write('', undefined);
    return this._writeRaw(data, encoding, callback);
  }

  _writeRaw(data: Chunk, encoding?: BufferEncoding | Callback, callback?: Callback): boolean {
    if (typeof encoding === 'function') return outputOf(this).sendRaw(data, undefined, encoding);
    return outputOf(this).sendRaw(data, encoding, callback);
  }

  _flush(): void {
    outputOf(this).flush();
  }

  cork(): void {
    const output = outputOf(this);
    output.corked++;
    output.socket?.cork();
  }

  uncork(): void {
    const output = outputOf(this);
    if (output.corked > 0) output.corked--;
    output.socket?.uncork();
  }

  setTimeout(ms: number, callback?: () => void): this {
    if (callback) this.on('timeout', callback);
    if (this.socket) this.socket.setTimeout(ms);
    else this.once('socket', (socket: HttpSocket) => socket.setTimeout(ms));
    return this;
  }

  destroy(error?: Error | null): this {
    const output = outputOf(this);
    if (output.destroyed) return this;
    output.destroyed = true;
    output.error = error;
    if (output.socket) {
      output.socket.destroy(error);
    } else {
      this.once('socket', (socket: HttpSocket) => socket.destroy(error));
      nextTick(() => output.close());
    }
    return this;
  }

  override pipe(): never {
    return this.emit('error', ERR_STREAM_CANNOT_PIPE()) as never;
  }

  [captureRejectionSymbol](error: Error): void {
    this.destroy(error);
  }
}

export type OutgoingMessage = OutgoingMessageMembers;
export const OutgoingMessage = callableClass(
  OutgoingMessageMembers,
  function OutgoingMessage(this: OutgoingMessage, options?: OutgoingOptions): void {
    const output = new Output(this);
    output.highWaterMark = options?.highWaterMark;
    output.rejectsIgnoredBody = options?.rejectNonStandardBodyWrites === true;
    initMessageEvents(this, OutgoingListeners);
    this[kOutput] = output;
  },
);

exposeState(OutgoingMessage.prototype, outputOf, {
  writable: 'writable',
  destroyed: 'destroyed',
  finished: 'ended',
  chunkedEncoding: 'chunked',
  shouldKeepAlive: 'shouldKeepAlive',
  useChunkedEncodingByDefault: 'useChunkedEncodingByDefault',
  sendDate: 'sendDate',
  strictContentLength: 'strictContentLength',
  maxRequestsOnConnectionReached: 'maxRequestsReached',
  outputSize: 'waitingSize',
  _closed: 'closed',
  _contentLength: 'contentLength',
  _hasBody: 'hasBody',
  _headerSent: 'headSent',
  _keepAliveTimeout: 'keepAliveTimeout',
  _last: 'last',
  _trailer: 'trailers',
});
