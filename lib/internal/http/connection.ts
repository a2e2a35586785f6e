// One connection of a server. The engine parses, paces and times it; this turns what it reports into Node's
// objects and events.
import {
  HEAD_CODE_SHIFT,
  HEAD_DECLARES_BODY,
  HEAD_EXPECTS_CONTINUE,
  HEAD_EXPECTS_OTHER,
  HEAD_KEEP_ALIVE,
  HEAD_LACKS_HOST,
  HEAD_UPGRADE,
} from 'binding:http';
import { createConnection, type HttpConnection, SEND_CLOSE } from 'binding:http_server';
import { tracing } from '../async/activity.ts';
import { type Buffer, FastBuffer } from '../buffer/buffer.ts';
import { lazy } from '../lazy.ts';
import { refuseLateWrites, Socket } from '../net/socket.ts';
import { operations } from '../operations/state.ts';
import { nextTick } from '../process/tick.ts';
import {
  kConnection,
  onData,
  onNewListener,
  refuseEncoding,
  type ServedSocket,
  SOCKET_LISTENERS,
  toBuffer,
} from './connection-events.ts';
import { connectionReset } from './errors.ts';
import { isFastPathOn, mayBypass } from './fast-path.ts';
import {
  abandon,
  hasReader,
  type Incoming,
  type IncomingMessage,
  isUnobserved,
  kIncoming,
  receiveBody,
  receiveEnd,
  receiveHead,
  type Source,
  skipToClosed,
} from './incoming.ts';
import { serverRequestStart, serverResponseFinish } from './observers.ts';
import { kOutput } from './outgoing.ts';
import type { Chunk, HttpSocket, Link, Output } from './output.ts';
import type { ServerResponse } from './response.ts';
import type { HttpServer } from './server.ts';
import { currentTimeouts, kService, type Timeouts } from './service.ts';
import { headLimitOf, methods, STATUS_CODES, strictnessOf } from './settings.ts';
import type { UpgradeStream } from './upgrade-stream.ts';

const upgradeStreams = lazy(() => import('./upgrade-stream.ts'));

/** Output counts as sent once it is in the native queue, so only this much may go that way. */
const MAX_DIRECT_BYTES = 64 * 1024;

/** No further request starts while this much of later responses waits for an earlier one. */
const MAX_HELD_SIZE = 256 * 1024;

/** A request and its response, from the request's head until the response is out. */
interface Exchange {
  readonly request: IncomingMessage;
  readonly output: Output;
  readonly keepAlive: boolean;
  /** For --metrics. */
  readonly arrival: number;
  next: Exchange | null;
}

export class Connection implements Link, Source {
  readonly server: HttpServer;
  readonly socket: ServedSocket;
  readonly #native: HttpConnection;
  /** The latest request, until it has been read and answered. Packages find it as `socket.parser.incoming`. */
  incoming: IncomingMessage | null = null;
  #first: Exchange | null = null;
  #last: Exchange | null = null;
  /** Whether the engine reads and writes the socket's own stream. */
  #borrowed = false;
  #wantsInput = true;
  #dispatching = false;
  #released = false;
  #heldSize = 0;
  #requestCount = 0;
  #timeouts: Timeouts | null = null;
  /** An upgrade whose request has a body still to come. */
  #upgrading: UpgradeStream | null = null;
  /** What the socket is destroyed with after lingering. */
  #failure: Error | undefined = undefined;

  constructor(server: HttpServer, socket: HttpSocket) {
    this.server = server;
    this.socket = Object.assign(socket, { server, parser: this, _httpMessage: null, [kConnection]: this });
    socket.setEncoding = refuseEncoding;
    this.#native = createConnection(headLimitOf(server), strictnessOf(server));
    this.#native.owner = this;
    this.#applyTimeouts();
    if (server.timeout) socket.setTimeout?.(server.timeout);
    server[kService].connections.set(this, this);
    // It has nothing to do on such a socket, and without it each connection needs no list of listeners.
    if (socket.allowHalfOpen) socket.removeListener('end', refuseLateWrites);
    for (const [name, listener] of SOCKET_LISTENERS) socket.on(name, listener);

    if (isFastPathOn()) this.#borrow();
    socket.on('data', onData);
    if (this.#borrowed) socket.on('newListener', onNewListener);
  }

  #borrow(): void {
    const { socket } = this;
    if (!(socket instanceof Socket) || !socket._handle?.readCount || socket.readableLength > 0) return;
    if (socket._events.data !== undefined || socket._events.readable !== undefined) return;
    const limit = Math.min(socket.writableHighWaterMark, MAX_DIRECT_BYTES);
    this.#borrowed = !socket._readableState.ended && this.#native.borrow(socket._handle, limit);
    if (socket.readableFlowing === false) this.#native.setPaused(true);
    else socket._readableState.flowing = true;
  }

  /** Somebody else wants the socket's data too, so it has to pass through JavaScript. */
  shareInput(): void {
    this.#borrowed = false;
    this.#wantsInput = this.#native.giveBack();
    this.socket.off('newListener', onNewListener);
    this.socket.read(0);
    if (this.socket.readableFlowing) this.socket._handle?.readStart();
  }

  #applyTimeouts(): void {
    const timeouts = currentTimeouts(this.server);
    if (timeouts === this.#timeouts) return;
    this.#timeouts = timeouts;
    this.#native.setTimeouts(Number(timeouts.head), Number(timeouts.request), timeouts.idle);
  }

  /** Stops treating the socket as HTTP. Responses that are under way can still be written. */
  #release(): void {
    const { socket } = this;
    this.#released = true;
    this.#borrowed = false;
    this.#native.close();
    this.incoming = null;
    this.server[kService].connections.delete(this);
    socket.parser = null;
  }

  // Input

  feed(data: Uint8Array): void {
    if (!this.#released && !this.#native.feed(data) && !this.#released) this.socket.pause();
  }

  feedEnd(): void {
    this.#native.feedEnd();
  }

  followSocketFlow(): void {
    if (this.#borrowed) this.#native.setPaused(this.socket.readableFlowing === false);
  }

  onReading(wanted: boolean): void {
    this.#wantsInput = wanted;
    if (wanted) this.socket.resume();
    else this.socket.pause();
  }

  readMore(): void {
    if (this.#wantsInput && !this.#released && this.socket.readableFlowing === false) this.socket.resume();
  }

  /** `bodySize` is negative unless the whole request has come. */
  onRequest(bits: number, url: string, fields: string, bodySize: number): void {
    const complete = bodySize >= 0;
    const { server, socket } = this;
    if (socket.destroyed) {
      this.#native.close();
      return;
    }
    this.#applyTimeouts();
    if (server.timeout && !socket.timeout && this.#requestCount > 0) socket.setTimeout?.(server.timeout);

    const request = new server[kService].IncomingMessage(socket);
    const state = request[kIncoming];
    request.method = methods[bits >> HEAD_CODE_SHIFT];
    request.url = url;
    receiveHead(state, bits, fields, server.maxHeadersCount);
    state.joinDuplicateHeaders = server.joinDuplicateHeaders === true;
    state.source = this;
    state.upgrade = (bits & HEAD_UPGRADE) !== 0;
    this.incoming = request;

    this.#dispatching = true;
    try {
      if (state.upgrade)
        state.upgrade = request.method === 'CONNECT' || !!server.shouldUpgradeCallback(request);
      if (state.upgrade) this.#beginUpgrade(request, complete);
      else this.#dispatch(request, this.#enqueue(request, bits), bits);
    } finally {
      this.#dispatching = false;
      if (complete && !socket.destroyed)
        receiveEnd(request, bodySize > 0 ? this.#wholeBody(state) : null, '');
    }
  }

  #wholeBody({ stream }: Incoming): Buffer | string {
    return stream?.encoding === 'utf8' ? this.#native.bodyText() : toBuffer(this.#native.bodyBytes());
  }

  #enqueue(request: IncomingMessage, bits: number): ServerResponse {
    const { server, socket } = this;
    tracing.tracer?.renew('HTTPINCOMINGMESSAGE', { socket });
    const service = server[kService];
    const response = new service.ServerResponse(request, service.responseOptions);
    const output = response[kOutput];
    const keepAlive = (bits & HEAD_KEEP_ALIVE) !== 0;
    output.link = this;
    output.shouldKeepAlive = keepAlive && !operations.draining;
    output.keepAliveTimeout = server.keepAliveTimeout;
    output.joinedKeys = service.joinedKeys;
    output.lenient = service.lenient;

    const arrival = operations.requests === null ? 0 : operations.requests.arrivalTime();
    const exchange: Exchange = { request, output, keepAlive, arrival, next: null };
    if (this.#last === null) {
      this.#first = exchange;
      output.socket = socket;
      socket._httpMessage = response;
    } else {
      this.#last.next = exchange;
    }
    this.#last = exchange;
    this.#requestCount++;
    if (serverRequestStart.hasSubscribers) serverRequestStart.publish({ request, response, socket, server });
    if (service.optimizeEmptyRequests && (bits & HEAD_DECLARES_BODY) === 0) skipToClosed(request);
    return response;
  }

  #dispatch(request: IncomingMessage, response: ServerResponse, bits: number): void {
    const { server } = this;
    if (bits & HEAD_LACKS_HOST && server.requireHostHeader) {
      response.writeHead(400, ['Connection', 'close']).end();
    } else if (server.maxRequestsPerSocket! > 0 && this.#isOverQuota(response[kOutput])) {
      server.emit('dropRequest', request, this.socket);
      response.writeHead(503).end();
    } else if (bits & HEAD_EXPECTS_CONTINUE) {
      response[kOutput].expectsContinue = true;
      if (server.listenerCount('checkContinue') > 0)
        return void server.emit('checkContinue', request, response);
      response.writeContinue();
      server.emit('request', request, response);
    } else if (bits & HEAD_EXPECTS_OTHER) {
      if (server.listenerCount('checkExpectation') > 0) server.emit('checkExpectation', request, response);
      else response.writeHead(417).end();
    } else {
      server.emit('request', request, response);
    }
  }

  #isOverQuota(output: Output): boolean {
    const quota = this.server.maxRequestsPerSocket!;
    output.maxRequests = Math.min(quota, 2 ** 30) >>> 0;
    output.maxRequestsReached = this.#requestCount >= quota;
    return this.#requestCount > quota;
  }

  onBody(data: ArrayBuffer): void {
    if (this.incoming !== null && !receiveBody(this.incoming, toBuffer(data))) this.socket.pause();
  }

  onRequestEnd(trailers: string): void {
    const request = this.incoming;
    if (request === null) return;
    receiveEnd(request, null, trailers);
    this.readMore();
    if (this.#last === null && !request.upgrade) nextTick(forget, this, request);
  }

  onPeerEnd(): void {
    if (this.server.httpAllowHalfOpen && this.#last !== null) this.#last.output.last = true;
    else if (this.socket.writable) this.socket.end();
  }

  // Upgrades

  #beginUpgrade(request: IncomingMessage, complete: boolean): void {
    this.#native.acceptUpgrade();
    if (complete) return;
    this.#upgrading = new (upgradeStreams().UpgradeStream)(this.socket);
    if (!this.server.emit('upgrade', request, this.#upgrading, new FastBuffer(0))) this.socket.destroy();
  }

  onUpgrade(leftover: ArrayBuffer): void {
    const { server, socket, incoming: request } = this;
    if (request === null) return;
    this.#release();
    for (const [name, listener] of SOCKET_LISTENERS) socket.removeListener(name, listener);
    socket.removeListener('newListener', onNewListener);
    socket.removeListener('data', onData);
    if (socket instanceof Socket)
      socket.off('end', refuseLateWrites).prependListener('end', refuseLateWrites);
    socket.setEncoding = Object.getPrototypeOf(socket).setEncoding;
    socket.readableFlowing = null;
    socket._handle?.readStart?.();

    if (this.#upgrading !== null) this.#upgrading.start(toBuffer(leftover));
    else if (
      !server.emit(request.method === 'CONNECT' ? 'connect' : 'upgrade', request, socket, toBuffer(leftover))
    ) {
      socket.destroy();
    }
  }

  // Output

  send(output: Output, steps: number, text: string, data: Chunk): number {
    const { socket } = this;
    const first = this.#first;
    if (!this.#borrowed || first?.output !== output || output.socket !== socket) return -1;
    if (data.length >= MAX_DIRECT_BYTES || !mayBypass(socket)) return -1;
    if (output.last || !first.keepAlive) steps |= SEND_CLOSE;
    return this.#native.send(steps, text, data, output.plan, output.idleSeconds, output.maxRequests);
  }

  hold(change: number): void {
    const wasCongested = this.#heldSize > MAX_HELD_SIZE;
    this.#heldSize += change;
    if (this.#heldSize > MAX_HELD_SIZE !== wasCongested) this.#native.setCongested(!wasCongested);
  }

  retire(output: Output): void {
    const { server, socket } = this;
    const exchange = this.#first;
    if (exchange?.output !== output) return;
    const { request, next } = exchange;
    if (serverResponseFinish.hasSubscribers) {
      serverResponseFinish.publish({ request, response: output.message, socket, server });
    }
    operations.requests?.recordRequest(exchange.arrival, (output.message as ServerResponse).statusCode | 0);
    const last = output.last || !exchange.keepAlive;
    if (!output.endReported) this.#native.finishResponse(last);
    this.#first = next;
    if (next === null) this.#last = null;
    socket._httpMessage = output.socket = null;
    if (!hasReader(request) && !isUnobserved(request)) request._dump();
    nextTick(closeExchange, this, exchange);

    if (last) {
      this.#end();
    } else if (next !== null) {
      socket._httpMessage = next.output.message;
      next.output.setSocket(socket);
      next.output.message.emit('socket', socket);
      next.output.flush();
    } else if (socket.timeout && server.keepAliveTimeout && !this.#released) {
      socket.setTimeout(0); // The engine's idle timeout takes over.
    }
  }

  // Closing

  /** Closes once the output is sent. */
  #end(): void {
    const { socket } = this;
    if (this.#native.hasUnreadInput() && !this.#released) socket.end(() => this.#linger());
    else if (typeof socket.destroySoon === 'function') socket.destroySoon();
    else socket.end();
  }

  #linger(): void {
    this.#native.linger();
    this.socket.resume();
  }

  onLingered(): void {
    this.socket.destroy(this.#failure);
  }

  closeAfterResponses(): void {
    if (this.#last !== null) this.#last.output.shouldKeepAlive = false;
  }

  closeIfIdle(): void {
    const latest = this.#last?.output;
    if (latest?.ended && !this.#dispatching && this.incoming?.complete) latest.last = true;
    else if (latest === undefined && this.#native.isIdle()) this.#closeIdle();
  }

  #closeIdle(): void {
    if (this.socket._handle?.queuedBytes?.()) this.#end();
    else this.socket.destroy();
  }

  onIdleTimeout(): void {
    // The end of the last response may still be waiting for a slow reader.
    if (this.socket._handle?.queuedBytes?.()) this.#end();
    else this.socket.emit('timeout');
  }

  onSocketTimeout(): void {
    const { socket, incoming } = this;
    const heard = [
      incoming !== null && !incoming.complete && incoming.emit('timeout', socket),
      socket._httpMessage?.emit('timeout', socket),
      this.server.emit('timeout', socket),
    ];
    if (!heard.includes(true)) socket.destroy();
  }

  /** `status` is what the peer should be told, if it can be. */
  fail(error: Error, status: number): void {
    const { socket } = this;
    if (this.#failure !== undefined && socket.destroyed) return;
    this.#failure = error;
    if (this.server.emit('clientError', error, socket)) {
      if (socket.writableEnded) this.#linger();
    } else if (socket.writable && !this.#first?.output.headSent) {
      socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
      // A handler that is at work must hear of it now.
      if (this.#first === null && this.incoming?.complete !== false) this.#linger();
      else socket.destroy(error);
    } else {
      socket.destroy(error);
    }
  }

  onSocketClose(): void {
    let exchange = this.#first;
    this.#first = this.#last = null;
    this.#upgrading?.destroy();
    if (this.#upgrading !== null) this.incoming?.destroy(connectionReset('aborted'));
    this.#release();
    for (; exchange !== null; exchange = exchange.next) {
      const { request, output } = exchange;
      if (!request.destroyed) request.destroy(connectionReset('aborted'));
      abandon(request);
      output.close();
    }
  }
}

function forget(connection: Connection, request: IncomingMessage): void {
  if (connection.incoming !== request || !request[kIncoming].complete) return;
  const { stream } = request[kIncoming];
  if (stream === null || stream.endEmitted) connection.incoming = null;
  else request.once('end', () => forget(connection, request));
}

function closeExchange(connection: Connection, { request, output }: Exchange): void {
  if (isUnobserved(request)) skipToClosed(request);
  else if (!hasReader(request)) request._dump();
  forget(connection, request);
  output.close();
}
