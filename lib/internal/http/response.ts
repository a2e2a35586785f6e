// ServerResponse. It needs no connection: a program may make one and give it any Writable.
import { FACT_STATUS_NO_BODY } from 'binding:http';
import { callableClass } from '../callable-class.ts';
import { checkInteger, checkObject } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import type { Callback } from '../stream/state.ts';
import {
  ERR_HTTP_HEADERS_SENT,
  ERR_HTTP_INVALID_STATUS_CODE,
  ERR_HTTP_SOCKET_ASSIGNED,
  ERR_INVALID_CHAR,
} from './errors.ts';
import { type IncomingMessage, kIncoming } from './incoming.ts';
import { exposeState } from './message-state.ts';
import { isMeasured, serverResponseCreated, startStopwatch } from './observers.ts';
import { composeHead, kOutput, OutgoingMessage, type OutgoingOptions, outputOf } from './outgoing.ts';
import type { HttpSocket } from './output.ts';
import { type FieldValue, FieldWriter, flattenFields, type GivenFields, isFieldText } from './sent-fields.ts';
import { STATUS_CODES } from './settings.ts';

const LINK = /^<[^>\r\n]*>(?:\s*;\s*[^;"\s=]+(?:=(?:"[^"]*"|[^;"\s]*))?)*$/;

// The last status line made for each code, so that the usual one is neither checked nor built again.
const statusLines = new Array<{ reason: unknown; text: string } | null>(1000).fill(null);

function statusLine(code: number, reason: unknown): string {
  const known = statusLines[code];
  if (known !== null && known.reason === reason) return known.text;
  const phrase = `${reason}`;
  if (!isFieldText(phrase, false)) throw ERR_INVALID_CHAR('statusMessage');
  const text = ['HTTP/1.1 ', code, ' ', phrase, '\r\n'].join('');
  statusLines[code] = { reason: phrase, text };
  return text;
}

/** Lays what writeHead() was given over the fields that were set before. */
function overlayFields(response: ServerResponse, given: GivenFields): void {
  if (!Array.isArray(given)) {
    for (const name of Object.keys(given)) if (name) response.setHeader(name, (given as never)[name]);
    return;
  }
  const list = flattenFields(given) as string[];
  for (let i = 0; i < list.length; i += 2) response.removeHeader(list[i]);
  for (let i = 0; i < list.length; i += 2) if (list[i]) response.appendHeader(list[i], list[i + 1]);
}

export function joinLinks(hint: unknown): string {
  const links = Array.isArray(hint) ? hint : [hint];
  const bad = links.findIndex((link) => typeof link !== 'string' || !LINK.test(link));
  if (bad < 0) return links.join(', ');
  const form = 'must be an array or string of format "</styles.css>; rel=preload; as=style"';
  throw ERR_INVALID_ARG_VALUE('hints', links[bad], form);
}

function measure(response: ServerResponse, { method, url, headers }: IncomingMessage): void {
  const stop = startStopwatch('HttpRequest', { method, url, headers });
  response.once('prefinish', () => stop(response.statusCode, response.statusMessage, response.getHeaders()));
}

function onAssignedSocketClose(this: HttpSocket): void {
  if (this._httpMessage) outputOf(this._httpMessage).close();
}

class ServerResponseMembers extends (OutgoingMessage as new () => OutgoingMessage) {
  declare req: IncomingMessage;

  get statusCode(): number {
    return outputOf(this).statusCode;
  }

  set statusCode(code: number) {
    outputOf(this).statusCode = code;
  }

  get statusMessage(): string | undefined {
    return outputOf(this).statusMessage;
  }

  set statusMessage(reason: string | undefined) {
    outputOf(this).statusMessage = reason;
  }

  assignSocket(socket: HttpSocket): void {
    if (socket._httpMessage) throw ERR_HTTP_SOCKET_ASSIGNED();
    socket._httpMessage = this;
    socket.on('close', onAssignedSocketClose);
    this.socket = socket;
    this.emit('socket', socket);
    this._flush();
  }

  detachSocket(socket: HttpSocket): void {
    socket.removeListener('close', onAssignedSocketClose);
    socket._httpMessage = null;
    this.socket = null;
  }

  override _implicitHeader(): void {
    this.writeHead(this.statusCode);
  }

  writeHead(status: number, reason?: string | GivenFields, given?: GivenFields): this {
    const output = outputOf(this);
    if (output.head !== null) throw ERR_HTTP_HEADERS_SENT('write');
    const code = status | 0;
    if (code < 100 || code > 999) throw ERR_HTTP_INVALID_STATUS_CODE(status);
    if (typeof reason !== 'string') {
      given ??= reason;
      reason = this.statusMessage || STATUS_CODES[code] || 'unknown';
    }
    this.statusCode = code;
    this.statusMessage = reason;

    if (given && output.fields !== null) {
      overlayFields(this, given);
      given = undefined;
    }
    const line = statusLine(code, reason);
    if (code < 200 || code === 204 || code === 304) {
      output.hasBody = false;
      output.facts |= FACT_STATUS_NO_BODY;
    }
    // A client that was never told to continue may or may not send its body, so nothing can follow it.
    if (output.expectsContinue && !output.sentContinue) output.shouldKeepAlive = false;
    composeHead(output, line, given);
    return this;
  }

  writeInformation(code: number, fields?: GivenFields | Callback | null, callback?: Callback): void {
    if (typeof fields === 'function') [fields, callback] = [null, fields];
    const output = outputOf(this);
    if (output.head !== null) throw ERR_HTTP_HEADERS_SENT('write');
    checkInteger(code, 'statusCode', 100, 199);
    if (code === 101) throw ERR_HTTP_INVALID_STATUS_CODE(code);
    const writer = new FieldWriter(statusLine(code, STATUS_CODES[code] ?? 'unknown'), output.lenient, null);
    if (fields) writer.addGiven(fields);
    if (code === 100) output.sentContinue = true;
    this._writeRaw(`${writer.text}\r\n`, 'latin1', callback);
  }

  writeContinue(callback?: Callback): void {
    this.writeInformation(100, null, callback);
  }

  writeProcessing(callback?: Callback): void {
    this.writeInformation(102, null, callback);
  }

  writeEarlyHints(hints: Record<string, FieldValue>, callback?: Callback): void {
    checkObject(hints, 'hints');
    const { link, ...others } = hints;
    const Link = joinLinks(link ?? []);
    if (Link !== '') this.writeInformation(103, { Link, ...others }, callback);
  }
}

export type ServerResponse = ServerResponseMembers;
export const ServerResponse = callableClass(
  ServerResponseMembers,
  function ServerResponse(this: ServerResponse, request: IncomingMessage, options?: OutgoingOptions): void {
    OutgoingMessage.call(this, options);
    const output = this[kOutput];
    this.req = request;
    output.sendDate = true;
    output.hasBody = request.method !== 'HEAD';
    const isUsual = request[kIncoming]?.httpVersion === '1.1';
    if (!isUsual && (request.httpVersionMajor < 1 || request.httpVersionMinor < 1)) {
      output.useChunkedEncodingByDefault = /\bchunked\b/i.test(`${request.headers?.te}`);
      output.shouldKeepAlive = false;
    }
    if (isMeasured()) measure(this, request);
    if (serverResponseCreated.hasSubscribers) serverResponseCreated.publish({ request, response: this });
  },
);

exposeState(ServerResponse.prototype, outputOf, {
  _sent100: 'sentContinue',
  _expect_continue: 'expectsContinue',
});
