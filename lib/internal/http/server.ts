// http.Server. `configureHttp`, `serveConnection` and the methods of the prototype work on any net.Server, which
// is how a server with another base, such as https.Server, serves HTTP.

import { callableClass } from '../callable-class.ts';
import { checkBoolean, checkFunction, checkInteger, checkObject } from '../check.ts';
import { ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { captureRejectionSymbol, type Listener } from '../events/emitter.ts';
import { Server as NetServer, type ServerOptions as NetServerOptions } from '../net/server.ts';
import { Roster } from '../roster.ts';
import { Connection } from './connection.ts';
import { IncomingMessage } from './incoming.ts';
import type { HttpSocket } from './output.ts';
import { ServerResponse } from './response.ts';
import { toJoinedKeys } from './sent-fields.ts';
import { kService, type Service } from './service.ts';
import { copyParserSettings, type ParserSettings, STATUS_CODES, strictnessOf } from './settings.ts';

interface Settings extends ParserSettings {
  requestTimeout: number;
  headersTimeout: number;
  keepAliveTimeout: number;
  keepAliveTimeoutBuffer: number;
  /** Accepted, and has no effect: each connection has a deadline of its own. */
  connectionsCheckingInterval: number;
  requireHostHeader: boolean;
  rejectNonStandardBodyWrites: boolean;
  shouldUpgradeCallback(request: IncomingMessage): unknown;
}

export interface ServerOptions extends NetServerOptions, Partial<Settings> {
  IncomingMessage?: Service['IncomingMessage'];
  ServerResponse?: Service['ServerResponse'];
  uniqueHeaders?: string[];
  optimizeEmptyRequests?: boolean;
}

export interface HttpServer extends NetServer, Settings {
  [kService]: Service;
  httpAllowHalfOpen: boolean;
  timeout: number;
  maxHeadersCount: number | null;
  maxRequestsPerSocket: number | null;
}

function milliseconds(options: ServerOptions, name: keyof Settings, fallback: number): number {
  const value = options[name] === undefined ? fallback : options[name];
  checkInteger(value, name, 0);
  return value;
}

function choice(options: ServerOptions, name: keyof ServerOptions, fallback: boolean): boolean {
  const value = options[name] === undefined ? fallback : options[name];
  checkBoolean(value, `options.${name}`);
  return value;
}

function hasUpgradeListener(this: HttpServer): boolean {
  return this.listenerCount('upgrade') > 0;
}

export function configureHttp(server: HttpServer, options: ServerOptions): void {
  copyParserSettings(server, options);
  const requestTimeout = milliseconds(options, 'requestTimeout', 300_000);
  const headersTimeout = milliseconds(options, 'headersTimeout', Math.min(60_000, requestTimeout));
  if (requestTimeout > 0 && headersTimeout > requestTimeout) {
    throw ERR_OUT_OF_RANGE('headersTimeout', '<= requestTimeout', headersTimeout);
  }
  const { shouldUpgradeCallback = hasUpgradeListener } = options;
  checkFunction(shouldUpgradeCallback, 'options.shouldUpgradeCallback');

  server.requestTimeout = requestTimeout;
  server.headersTimeout = headersTimeout;
  server.keepAliveTimeout = milliseconds(options, 'keepAliveTimeout', 5000);
  server.keepAliveTimeoutBuffer = milliseconds(options, 'keepAliveTimeoutBuffer', 1000);
  server.connectionsCheckingInterval = milliseconds(options, 'connectionsCheckingInterval', 30_000);
  server.requireHostHeader = choice(options, 'requireHostHeader', true);
  server.rejectNonStandardBodyWrites = choice(options, 'rejectNonStandardBodyWrites', false);
  server.shouldUpgradeCallback = shouldUpgradeCallback;
  server.httpAllowHalfOpen = false;
  server.timeout = 0;
  server.maxHeadersCount = null;
  server.maxRequestsPerSocket = 0;
  server[kService] = {
    IncomingMessage: options.IncomingMessage ?? IncomingMessage,
    ServerResponse: options.ServerResponse ?? ServerResponse,
    responseOptions: {
      highWaterMark: options.highWaterMark,
      rejectNonStandardBodyWrites: server.rejectNonStandardBodyWrites,
    },
    joinedKeys: toJoinedKeys(options.uniqueHeaders),
    lenient: strictnessOf(server) > 0,
    optimizeEmptyRequests: choice(options, 'optimizeEmptyRequests', false),
    connections: new Roster(),
    timeouts: null,
  };
}

/** The listener for a server's new sockets. Any Duplex will do for one. */
export function serveConnection(this: HttpServer, socket: HttpSocket): void {
  if (this[kService] === undefined) configureHttp(this, {});
  new Connection(this, socket);
}

function answerRejection(response: ServerResponse): void {
  if (response.headersSent || response.writableEnded) return void response.destroy();
  for (const name of response.getHeaderNames()) response.removeHeader(name);
  response.statusCode = 500;
  response.end(STATUS_CODES[500]);
}

class ServerMembers extends (NetServer as unknown as new () => HttpServer) {
  override close(callback?: (error?: Error) => void): this {
    this.closeIdleConnections();
    return super.close(callback);
  }

  closeAllConnections(): void {
    for (const connection of this[kService].connections.values()) connection.socket.destroy();
  }

  closeIdleConnections(): void {
    for (const connection of this[kService].connections.values()) connection.closeIfIdle();
  }

  setTimeout(ms: number, callback?: Listener): this {
    this.timeout = ms;
    if (callback) this.on('timeout', callback);
    return this;
  }

  override [captureRejectionSymbol](error: Error, event: unknown, first: HttpSocket, second?: unknown): void {
    if (event === 'request') answerRejection(second as ServerResponse);
    else super[captureRejectionSymbol](error, event, first);
  }
}

export type Server = ServerMembers;
export const Server = callableClass(
  ServerMembers,
  function Server(this: Server, given?: ServerOptions | Listener | null, second?: Listener): unknown {
    if (!(this instanceof Server)) return Reflect.construct(Server, [given, second]);
    const [options, listener] = typeof given === 'function' ? [{}, given] : [given ?? {}, second];
    checkObject(options, 'options');
    const {
      noDelay = true,
      keepAlive,
      keepAliveInitialDelay,
      highWaterMark,
      blockList,
    } = options as ServerOptions;
    configureHttp(this, options);
    NetServer.call(this, {
      allowHalfOpen: true,
      noDelay,
      keepAlive,
      keepAliveInitialDelay,
      highWaterMark,
      blockList,
    });
    if (listener) this.on('request', listener);
    this.on('connection', serveConnection);
  },
);
