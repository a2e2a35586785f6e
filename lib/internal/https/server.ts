import { callableClass } from '../callable-class.ts';
import { checkObject } from '../check.ts';
import { captureRejectionSymbol, type Listener } from '../events/emitter.ts';
import {
  configureHttp,
  Server as HttpServer,
  type ServerOptions as HttpServerOptions,
  serveConnection,
} from '../http/server.ts';
import type { Socket } from '../net/socket.ts';
import {
  reportAsClientError,
  Server as TlsServer,
  type ServerOptions as TlsServerOptions,
} from '../tls/server.ts';

export type ServerOptions = HttpServerOptions & TlsServerOptions;

class ServerMembers extends (TlsServer as unknown as new () => TlsServer & HttpServer) {
  override [captureRejectionSymbol](error: Error, event: unknown, ...args: [Socket]): void {
    const base = event === 'request' ? HttpServer : TlsServer;
    Reflect.apply(base.prototype[captureRejectionSymbol], this, [error, event, ...args]);
  }
}

for (const name of ['close', 'closeAllConnections', 'closeIdleConnections', 'setTimeout'] as const)
  Object.assign(ServerMembers.prototype, { [name]: HttpServer.prototype[name] });

export type Server = ServerMembers;
export const Server = callableClass(
  ServerMembers,
  function Server(this: Server, given?: ServerOptions | Listener | null, second?: Listener): unknown {
    if (!(this instanceof Server)) return Reflect.construct(Server, [given, second]);
    const [options, listener]: [ServerOptions, Listener?] =
      typeof given === 'function' ? [{}, given] : [given ?? {}, second];
    checkObject(options, 'options');
    const choosesProtocol = options.ALPNProtocols || options.ALPNCallback;
    configureHttp(this, options);
    TlsServer.call(
      this,
      { noDelay: true, ...options, ...(!choosesProtocol && { ALPNProtocols: ['http/1.1'] }) },
      serveConnection as Listener,
    );
    if (listener) this.on('request', listener);
    this.on('tlsClientError', reportAsClientError);
  },
);
