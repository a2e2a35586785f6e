// Http2SecureServer, which may serve HTTP/1.1 too.
import tls from '../../tls.ts';
import { checkUint32 } from '../check.ts';
import type { Listener } from '../events/emitter.ts';
import { configureHttp, Server as Http1Server, type HttpServer, serveConnection } from '../http/server.ts';
import { setTimeout } from '../timers/timeout.ts';
import { reportAsClientError, type ServerOptions as TlsServerOptions } from '../tls/server.ts';
import type { Transport } from './connection.ts';
import { copyOptions, kOptions, type Server, type ServerOptions, serveSession, serving } from './server.ts';

export type SecureOptions = ServerOptions & TlsServerOptions;

const REFUSAL = [
  'HTTP/1.0 403 Forbidden\r\nContent-Type: text/plain\r\n\r\n',
  'Missing ALPN Protocol, expected `h2` to be available.\n',
  'This server speaks HTTP/1.1 only if it is created with the `allowHTTP1` option.\n',
].join('');

function refuse(socket: Transport, ms: number): void {
  const deadline = setTimeout(() => socket.destroy(), ms).unref();
  // Nobody else has this socket, and a peer can make it fail.
  socket.on('error', () => {}).on('close', () => deadline.close());
  socket.resume().end(REFUSAL);
}

function onSecureConnection(this: Server, socket: Transport): void {
  const { allowHTTP1, unknownProtocolTimeout = 10_000 } = this[kOptions];
  if (socket.alpnProtocol !== false && socket.alpnProtocol !== 'http/1.1') serveSession.call(this, socket);
  else if (allowHTTP1 === true) Reflect.apply(serveConnection, this, [socket]);
  else if (!this.emit('unknownProtocol', socket)) refuse(socket, unknownProtocolTimeout);
}

class Http2SecureServer extends serving(tls.Server) {
  closeIdleConnections(): void {
    if (this[kOptions].allowHTTP1 === true)
      Reflect.apply(Http1Server.prototype.closeIdleConnections, this, []);
  }

  override close(callback?: (error?: Error) => void): this {
    this.closeIdleConnections();
    return super.close(callback);
  }
}

export function createSecureServer(given: SecureOptions = {}, listener?: Listener): Server {
  const options = copyOptions(given);
  const { allowHTTP1, ALPNCallback, unknownProtocolTimeout } = options;
  if (unknownProtocolTimeout !== undefined) checkUint32(unknownProtocolTimeout, 'unknownProtocolTimeout');
  if (!ALPNCallback) options.ALPNProtocols = allowHTTP1 === true ? ['h2', 'http/1.1'] : ['h2'];
  const server = new Http2SecureServer(options, listener);
  if (allowHTTP1 === true) {
    configureHttp(server as unknown as HttpServer, {
      ...options,
      IncomingMessage: options.Http1IncomingMessage,
      ServerResponse: options.Http1ServerResponse,
      ...options.http1Options,
    });
  }
  return server.on('secureConnection', onSecureConnection).on('tlsClientError', reportAsClientError);
}
