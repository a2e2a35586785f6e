// Http2Server, and what it has in common with Http2SecureServer.

import { checkFunction, checkObject } from '../check.ts';
import { captureRejectionSymbol, type Listener } from '../events/emitter.ts';
import type { ServerOptions as HttpServerOptions } from '../http/server.ts';
import { lazy } from '../lazy.ts';
import { Server as NetServer, type ServerOptions as NetServerOptions } from '../net/server.ts';
import { Roster } from '../roster.ts';
import { type CompatOptions, serveRequest } from './compat.ts';
import type { Transport } from './connection.ts';
import { checkOptions, type SessionOptions } from './options.ts';
import type { Headers } from './received-fields.ts';
import type { ServerHttp2Stream } from './server-stream.ts';
import { ServerHttp2Session } from './session.ts';
import { type Settings, toPairs } from './settings.ts';

const http1 = lazy(() => import('../http/server.ts'));

export interface ServerOptions extends NetServerOptions, SessionOptions, CompatOptions {
  allowHTTP1?: boolean;
  http1Options?: HttpServerOptions;
  Http1IncomingMessage?: HttpServerOptions['IncomingMessage'];
  Http1ServerResponse?: HttpServerOptions['ServerResponse'];
  unknownProtocolTimeout?: number;
  origins?: unknown[];
}

export const kOptions = Symbol('options');
const kSessions = Symbol('sessions');

export interface Server extends NetServer {
  [kOptions]: ServerOptions;
  [kSessions]: Roster<ServerHttp2Session>;
  timeout: number;
}

export function serveSession(this: Server, socket: Transport): void {
  const options = this[kOptions];
  const session = new ServerHttp2Session(options, socket, this);
  this[kSessions].set(session, session);
  session.on('stream', (stream: unknown, headers: unknown, flags: number, list: unknown) => {
    this.emit('stream', stream, headers, flags, list);
  });
  session.on('error', (error: Error) => void this.emit('sessionError', error, session));
  session.on('close', () => this[kSessions].delete(session));
  if (this.timeout) {
    session.setTimeout(this.timeout, () => {
      if (!session.closed && !this.emit('timeout', session)) session.destroy();
    });
  }
  socket.server = this;
  if (socket.encrypted && Array.isArray(options.origins)) session.origin(...options.origins);
  this.emit('session', session);
}

function onCompatStream(
  this: Server,
  stream: ServerHttp2Stream,
  headers: Headers,
  _: number,
  list: string[],
): void {
  serveRequest(this, this[kOptions], stream, headers, list);
}

/** The compatibility API costs nothing until a program asks for it. */
function onNewListener(this: Server, event: unknown): void {
  if (event === 'request') this.off('newListener', onNewListener).on('stream', onCompatStream);
}

export function copyOptions<Options extends ServerOptions>(given: Options): Options {
  checkOptions(given);
  return { ...given, settings: { ...given.settings } };
}

/** Makes a class of HTTP/2 servers from a class of servers. `options` come from copyOptions(). */
export function serving(Base: new (options: ServerOptions) => NetServer) {
  return class extends Base implements Server {
    declare [kOptions]: ServerOptions;
    declare [kSessions]: Roster<ServerHttp2Session>;
    timeout = 0;

    constructor(options: ServerOptions, listener: Listener | undefined) {
      super(options);
      this[kOptions] = options;
      this[kSessions] = new Roster();
      this.on('newListener', onNewListener);
      if (typeof listener === 'function') this.on('request', listener);
    }

    setTimeout(ms: number, callback?: Listener): this {
      this.timeout = ms;
      if (callback !== undefined) checkFunction(callback, 'callback');
      return callback ? this.on('timeout', callback) : this;
    }

    updateSettings(settings: Settings): void {
      checkObject(settings, 'settings');
      toPairs(settings);
      this[kOptions].settings = { ...this[kOptions].settings, ...settings };
    }

    override close(callback?: (error?: Error) => void): this {
      super.close(callback);
      for (const session of this[kSessions].values()) session.close();
      return this;
    }

    override [captureRejectionSymbol](error: Error, event: unknown, ...args: [never]): void {
      const stream: ServerHttp2Stream = args[0];
      if (event === 'request')
        Reflect.apply(http1().Server.prototype[captureRejectionSymbol], this, [error, event, ...args]);
      else if (event !== 'stream') super[captureRejectionSymbol](error, event, ...args);
      else if (stream.headersSent || stream.closed) stream.destroy(error);
      else stream.respond({ ':status': 500 }, { endStream: true });
    }
  };
}

class Http2Server extends serving(NetServer) {}

export function createServer(options: ServerOptions | Listener = {}, listener?: Listener): Server {
  if (typeof options === 'function') [options, listener] = [{}, options];
  return new Http2Server(copyOptions(options), listener).on('connection', serveSession);
}

export function performServerHandshake(socket: Transport, options: ServerOptions = {}): ServerHttp2Session {
  return new ServerHttp2Session(copyOptions(options), socket);
}
