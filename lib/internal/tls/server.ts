import { Buffer, FastBuffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkBytes, checkNumber, checkObject } from '../check.ts';
import { codedError, codeOf } from '../crypto/errors.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { captureRejectionSymbol, type Listener } from '../events/emitter.ts';
import { Server as NetServer, type ServerOptions as NetServerOptions } from '../net/server.ts';
import type { Socket } from '../net/socket.ts';
import type { Duplex } from '../stream/duplex.ts';
import {
  CONTEXT_OPTIONS,
  type ContextOptions,
  handleOf,
  type SecureContext,
  TICKET_KEYS_BYTES,
} from './context.ts';
import { defaults } from './defaults.ts';
import { connectionReset, ERR_TLS_REQUIRED_SERVER_NAME } from './errors.ts';
import { convertALPNProtocols } from './protocols.ts';
import { checkCallbacks, exposeErrors, TLSSocket, type TlsOptions } from './socket.ts';
import { accept, kState } from './state.ts';

export type ServerOptions = TlsOptions & NetServerOptions;

const kSettings = Symbol('settings');

const DEFAULT_HANDSHAKE_MS = 120_000;

function stopWatching(socket: TLSSocket): void {
  socket.off('_tlsError', onFailure).off('close', onEarlyClose).off('end', onEarlyEnd);
}

function onFailure(this: TLSSocket, error: Error): void {
  stopWatching(this);
  this.server!.emit('tlsClientError', error, this);
}

function onEarlyClose(this: TLSSocket): void {
  onFailure.call(this, connectionReset('socket hang up'));
}

function onEarlyEnd(this: TLSSocket): void {
  this.destroy();
}

function judgeClient(socket: TLSSocket): void {
  if (socket._requestCert) {
    const objection = socket[kState].handle.verifyError();
    socket.authorized = !objection;
    socket.authorizationError = objection ? codeOf(objection) : null;
    if (objection && socket._rejectUnauthorized) return void socket.destroy();
  }
  if (!socket.secureConnecting) return;
  accept(socket);
  stopWatching(socket);
  exposeErrors(socket);
  socket.server!.emit('secureConnection', socket);
}

function findContext(
  this: TLSSocket,
  servername: string,
  answer: (error: null, context: unknown) => void,
): void {
  answer(null, (this.server as Server)._contexts.findLast(([pattern]) => pattern.test(servername))?.[1]);
}

function onConnection(this: Server, lower: Duplex): void {
  const { SNICallback, handshakeTimeout, pskCallback, pskIdentityHint, enableTrace } = this[kSettings];
  const socket = new TLSSocket(lower, {
    isServer: true,
    server: this,
    secureContext: this._sharedCreds,
    requestCert: this.requestCert,
    rejectUnauthorized: this.rejectUnauthorized,
    ALPNProtocols: this.ALPNProtocols,
    ALPNCallback: this.ALPNCallback,
    SNICallback: SNICallback || (this._contexts.length > 0 ? findContext : undefined),
    pauseOnConnect: this.pauseOnConnect,
    highWaterMark: this.highWaterMark,
    handshakeTimeout,
    pskCallback,
    pskIdentityHint,
    enableTrace,
  });
  socket[kState].judge = judgeClient;
  socket.on('_tlsError', onFailure).on('close', onEarlyClose).on('end', onEarlyEnd);
}

/** A 'tlsClientError' listener, for the servers of HTTP. */
export function reportAsClientError(this: NetServer, error: Error, socket: Socket): void {
  if (!this.emit('clientError', error, socket)) socket.destroy(error);
}

class ServerMembers extends (NetServer as unknown as new () => NetServer) {
  declare requestCert: boolean;
  declare rejectUnauthorized: boolean;
  declare ALPNProtocols?: Buffer;
  declare ALPNCallback: TlsOptions['ALPNCallback'];
  declare _contexts: [pattern: RegExp, context: unknown][];
  declare _sharedCreds: SecureContext;
  declare [kSettings]: TlsOptions;

  setSecureContext(given: ContextOptions): void {
    checkObject(given, 'options');
    const options: ContextOptions = Object.fromEntries(
      CONTEXT_OPTIONS.map((name) => [name, given[name] || undefined]),
    );
    options.honorCipherOrder = Boolean(given.honorCipherOrder ?? true);
    this._sharedCreds = defaults.createSecureContext(options);
    Object.assign(this, options);
  }

  addContext(servername: string, context: SecureContext | ContextOptions): void {
    if (!servername) throw ERR_TLS_REQUIRED_SERVER_NAME();
    const source = servername.replace(/\W/g, (sign) => (sign === '*' ? '[^.]*' : `\\${sign}`));
    const handle = handleOf(context) ?? defaults.createSecureContext(context as ContextOptions).context;
    this._contexts.push([new RegExp(`^${source}$`, 'i'), handle]);
  }

  getTicketKeys(): Buffer {
    return new FastBuffer(this._sharedCreds.context.ticketKeys());
  }

  setTicketKeys(keys: unknown): void {
    checkBytes(keys);
    if (keys.byteLength !== TICKET_KEYS_BYTES)
      throw codedError(TypeError, 'ERR_INVALID_ARG_VALUE', 'Session ticket keys must be a 48-byte buffer');
    this._sharedCreds.context.replaceTicketKeys(keys);
  }

  /** What loops, or the workers of a cluster, must have in common to resume each other's sessions. */
  _getServerData(): { ticketKeys: string } {
    return { ticketKeys: this.getTicketKeys().toString('hex') };
  }

  _setServerData({ ticketKeys }: { ticketKeys: string }): void {
    this.setTicketKeys(Buffer.from(ticketKeys, 'hex'));
  }

  override [captureRejectionSymbol](error: Error, event: unknown, socket: Socket): void {
    if (event === 'secureConnection') socket.destroy(error);
    else super[captureRejectionSymbol](error, event, socket);
  }
}

export type Server = ServerMembers;
export const Server = callableClass(
  ServerMembers,
  function Server(this: Server, given?: ServerOptions | Listener | null, second?: Listener): unknown {
    if (!(this instanceof Server)) return Reflect.construct(Server, [given, second]);
    const [options, listener]: [ServerOptions, Listener?] =
      typeof given === 'function' ? [{}, given] : [given ?? {}, second];
    if (typeof options !== 'object') throw ERR_INVALID_ARG_TYPE('options', 'Object', options);
    const handshakeTimeout = options.handshakeTimeout || DEFAULT_HANDSHAKE_MS;
    checkNumber(handshakeTimeout, 'options.handshakeTimeout');
    checkCallbacks(options);

    const { SNICallback, pskCallback, pskIdentityHint, enableTrace } = options;
    this[kSettings] = { SNICallback, handshakeTimeout, pskCallback, pskIdentityHint, enableTrace };
    this._contexts = [];
    this.requestCert = options.requestCert === true;
    this.rejectUnauthorized = options.rejectUnauthorized !== false;
    this.ALPNCallback = options.ALPNCallback;
    convertALPNProtocols(options.ALPNProtocols, this);
    this.setSecureContext(options);
    NetServer.call(this, options, onConnection as (socket: Socket) => void);
    if (listener) this.on('secureConnection', listener);
  },
);
