// tls.TLSSocket: a net.Socket whose handle is the engine's TLS stream.
import './events.ts';
import * as native from 'binding:tls';
import { Buffer, FastBuffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkBytes, checkFunction, checkInt32, checkObject, checkString, checkUint32 } from '../check.ts';
import { codedError, codeOf } from '../crypto/errors.ts';
import type { X509Certificate } from '../crypto/x509.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { errnoNamed, terseSystemError } from '../errors/system.ts';
import { lazy } from '../lazy.ts';
import { ERR_SOCKET_CLOSED } from '../net/errors.ts';
import type { SocketHandle } from '../net/handle.ts';
import { Socket, type SocketOptions } from '../net/socket.ts';
import { endWrite } from '../net/writing.ts';
import { nextTick } from '../process/tick.ts';
import type { Duplex } from '../stream/duplex.ts';
import type { Callback } from '../stream/state.ts';
import { type ContextOptions, handleOf, type SecureContext } from './context.ts';
import { debugFlags, defaults } from './defaults.ts';
import {
  ERR_TLS_ALPN_CALLBACK_WITH_PROTOCOLS,
  ERR_TLS_INVALID_CONTEXT,
  ERR_TLS_INVALID_STATE,
  ERR_TLS_SNI_FROM_SERVER,
} from './errors.ts';
import { createHandle, type Handle, offerSession } from './handle.ts';
import { type HelloOptions, hasQuestions } from './hello.ts';
import type { Described } from './identity.ts';
import { encodeProtocols } from './protocols.ts';
import { sharedContext } from './shared-context.ts';
import { kState, type State } from './state.ts';
import { ownTransport, transportOver } from './transport.ts';

const certificates = lazy(() => import('./certificates.ts'));

interface PeerOptions {
  requestCert?: boolean;
  rejectUnauthorized?: boolean;
}

export interface TlsOptions extends ContextOptions, HelloOptions, PeerOptions, SocketOptions {
  isServer?: boolean;
  secureContext?: SecureContext;
  ALPNProtocols?: unknown;
  session?: ArrayBufferView | string;
  requestOCSP?: boolean;
  handshakeTimeout?: number;
  enableTrace?: boolean;
  pskCallback?: (...args: unknown[]) => unknown;
  pskIdentityHint?: string;
  pauseOnConnect?: boolean;
}

const toBuffer = (bytes: ArrayBuffer | undefined) => bytes && new FastBuffer(bytes);

function verification(isServer: boolean, { requestCert, rejectUnauthorized }: PeerOptions): number {
  if (!isServer) return native.VERIFY_REPORT;
  if (!requestCert) return native.VERIFY_NOTHING;
  return rejectUnauthorized ? native.VERIFY_PRESENTED : native.VERIFY_REPORT;
}

/** Asks `question` of a socket that is open. Node's answer for one that is not is null. */
function ask<Value>(socket: TLSSocket, question: (handle: Handle) => Value): Value | null {
  return socket._handle ? question(socket[kState].handle) : null;
}

class TLSSocketMembers extends (Socket as unknown as new () => Socket) {
  declare authorized: boolean;
  declare authorizationError: unknown;
  declare encrypted: true;
  declare secureConnecting: boolean;
  declare servername: string | false | null;
  declare alpnProtocol: string | false | null;
  declare ssl: Handle | null;
  declare _tlsOptions: TlsOptions;
  declare _secureEstablished: boolean;
  declare _requestCert: boolean;
  declare _rejectUnauthorized: boolean;
  declare [kState]: State;

  override connect(...args: unknown[]): this {
    // net.Socket would go on with a new handle, in plain text.
    if (!this._handle) throw ERR_SOCKET_CLOSED();
    this._start();
    if (!this._parent) return super.connect(...args);
    this._parent.connect(...args);
    return this;
  }

  override destroy(reason?: Error | null, callback?: Callback): this {
    // In Node it is the waiting write that a handshake fails, and programs know that error.
    const failsWrite =
      !this._secureEstablished &&
      `${codeOf(reason ?? {})}`.startsWith('ERR_SSL_') &&
      this._bytesDispatched > 0;
    if (!failsWrite) return super.destroy(reason, callback);
    const error = terseSystemError(errnoNamed('EPROTO'), 'write');
    error.message += ` ${reason!.message}`;
    super.destroy(error, callback);
    endWrite(this, error);
    return this;
  }

  override _destroy(error: Error | null, callback: Callback): void {
    // A signal that was aborted already destroys the socket before it has a state.
    if (this[kState]?.transport) {
      const [unsent, allSent] = this[kState].handle.release();
      this[kState].transport.close(unsent);
      if (allSent) nextTick(endWrite, this, undefined);
    }
    this.ssl = null;
    super._destroy(error, callback);
  }

  /** Begins a client's handshake, which otherwise waits for a write. Packages call it too. */
  _start(): void {
    if (!this._tlsOptions.isServer) this[kState].handle.proceed();
  }

  disableRenegotiation(): void {
    this[kState].handle.refuseRenegotiation();
  }

  renegotiate(options: PeerOptions, callback?: (error: Error | null) => void): boolean | undefined {
    checkObject(options, 'options');
    if (callback !== undefined) checkFunction(callback, 'callback');
    if (this.destroyed) return undefined;
    const { requestCert = this._requestCert, rejectUnauthorized = this._rejectUnauthorized } = options;
    this._requestCert = Boolean(requestCert);
    this._rejectUnauthorized = Boolean(rejectUnauthorized);
    const { handle } = this[kState];
    try {
      handle.setVerify(verification(Boolean(this._tlsOptions.isServer), { requestCert, rejectUnauthorized }));
      handle.renegotiate();
    } catch (error) {
      if (callback) nextTick(callback, error as Error);
      return false;
    }
    if (callback) this.once('secure', () => callback(null));
    return true;
  }

  exportKeyingMaterial(length: number, label: string, context?: ArrayBufferView): Buffer {
    checkUint32(length, 'length', 1);
    checkString(label, 'label');
    if (context !== undefined) checkBytes(context, 'context');
    if (!this._secureEstablished || !this._handle) throw ERR_TLS_INVALID_STATE();
    return new FastBuffer(this[kState].handle.exportKey(length, label, context));
  }

  setMaxSendFragment(size: number): boolean {
    checkInt32(size, 'size');
    return size > 0 && this[kState].handle.setMaxRecordBytes(size);
  }

  setServername(name: string): void {
    checkString(name, 'name');
    if (this._tlsOptions.isServer) throw ERR_TLS_SNI_FROM_SERVER();
    this[kState].handle.setServerName(name);
  }

  setSession(session: ArrayBufferView | string): void {
    const bytes = typeof session === 'string' ? Buffer.from(session, 'latin1') : session;
    checkBytes(bytes, 'session');
    offerSession(this[kState].handle, bytes);
  }

  setKeyCert(context: SecureContext | ContextOptions): void {
    const chosen = handleOf(context) ?? sharedContext(context as ContextOptions).context;
    this[kState].handle.useContext(chosen, false);
  }

  getSession(): Buffer | null | undefined {
    return ask(this, (handle) => toBuffer(handle.saveSession()));
  }

  getTLSTicket(): Buffer | null | undefined {
    return ask(this, (handle) => toBuffer(handle.ticket()));
  }

  isSessionReused(): boolean | null {
    return ask(this, (handle) => handle.resumed()!);
  }

  getPeerCertificate(detailed?: boolean): Described | null {
    return ask(this, (handle) => certificates().describe(handle.peerChain()!, detailed === true));
  }

  getCertificate(): Described | null {
    const local = this[kState].handle.localCertificate();
    return ask(this, () => certificates().describe(local ? [local] : [], false));
  }

  getPeerX509Certificate(): X509Certificate | undefined {
    return certificates().toX509(this[kState].handle.peerChain() ?? []);
  }

  getX509Certificate(): X509Certificate | undefined {
    const local = this[kState].handle.localCertificate();
    return local && certificates().toX509([local]);
  }

  getCipher(): object | null | undefined {
    return ask(this, (handle) => handle.cipher());
  }

  getProtocol(): string | null {
    return ask(this, (handle) => handle.version()!);
  }

  getSharedSigalgs(): string[] | null {
    return ask(this, (handle) => handle.sharedSigalgs()!);
  }

  getEphemeralKeyInfo(): { type?: string; name?: string; size?: number } | null {
    if (this._tlsOptions.isServer) return null;
    return ask(this, (handle) => ({
      type: undefined,
      name: undefined,
      size: undefined,
      ...handle.keyExchange(),
    }));
  }

  getFinished(): Buffer | null | undefined {
    return ask(this, (handle) => toBuffer(handle.finishedMessage(false)));
  }

  getPeerFinished(): Buffer | null | undefined {
    return ask(this, (handle) => toBuffer(handle.finishedMessage(true)));
  }

  enableTrace(): void {
    this[kState].handle.trace();
  }
}

/** Checks the options that a server has in common with its sockets. */
export function checkCallbacks(options: TlsOptions): void {
  const { SNICallback, ALPNCallback, ALPNProtocols, pskCallback, pskIdentityHint, enableTrace } = options;
  if (SNICallback) checkFunction(SNICallback, 'options.SNICallback');
  if (ALPNCallback) checkFunction(ALPNCallback, 'options.ALPNCallback');
  if (ALPNCallback && ALPNProtocols) throw ERR_TLS_ALPN_CALLBACK_WITH_PROTOCOLS();
  if (pskCallback) checkFunction(pskCallback, 'options.pskCallback');
  if (pskIdentityHint) checkString(pskIdentityHint, 'options.pskIdentityHint');
  if (typeof (enableTrace ?? false) !== 'boolean')
    throw ERR_INVALID_ARG_TYPE('options.enableTrace', 'boolean', enableTrace);
}

function onNewListener(this: TLSSocket, event: unknown): void {
  if (event === 'keylog') this[kState].handle.reportSecrets();
  if (event === 'session' && !this._tlsOptions.isServer) this[kState].handle.reportSessions();
}

function onError(this: TLSSocket, error: Error): void {
  this.emit('_tlsError', error);
}

/** From now on an 'error' that nobody listens for is thrown. Until then, '_tlsError' is enough. */
export function exposeErrors(socket: TLSSocket): void {
  socket.removeListener('error', onError);
}

function applyOptions(socket: TLSSocket, handle: Handle, options: TlsOptions): void {
  const { server, isServer, session, pskCallback, pskIdentityHint } = options;
  const flags = debugFlags();
  const protocols = encodeProtocols(options.ALPNProtocols);
  if (protocols?.length) handle.setProtocols(protocols);
  if (session && !isServer) socket.setSession(session);
  if (options.enableTrace ?? flags.trace) handle.trace();
  if (flags.keylogPath || server?.listenerCount('keylog')) handle.reportSecrets();
  if (isServer && server?.listenerCount('newSession')) handle.reportSessions();
  if (!pskCallback) return;
  try {
    handle.useSharedKeys(pskIdentityHint || undefined);
  } catch {
    socket.destroy(
      codedError(Error, 'ERR_TLS_PSK_SET_IDENTITY_HINT_FAILED', 'Failed to set PSK identity hint'),
    );
  }
}

export type TLSSocket = TLSSocketMembers;
export const TLSSocket = callableClass(
  TLSSocketMembers,
  function TLSSocket(this: TLSSocket, lower?: Duplex | null, given?: TlsOptions): unknown {
    if (!(this instanceof TLSSocket)) return Reflect.construct(TLSSocket, [lower, given]);
    if (lower && (typeof lower.write !== 'function' || typeof lower.pause !== 'function'))
      throw ERR_INVALID_ARG_TYPE('socket', ['net.Socket', 'stream.Duplex'], lower);
    const options = { ...given };
    checkCallbacks(options);
    const isServer = Boolean(options.isServer);
    const context = handleOf(options.secureContext || sharedContext(options));
    if (!context) throw ERR_TLS_INVALID_CONTEXT('context');
    const handle = createHandle(isServer, context, {
      verify: verification(isServer, options),
      timeout: (isServer && options.handshakeTimeout) || 0,
      maxRenegotiations: Math.min(Math.max(defaults.CLIENT_RENEG_LIMIT, 0), 2 ** 31) >>> 0,
      renegotiationWindow: Number(defaults.CLIENT_RENEG_WINDOW),
      waitAtHello: !isServer || hasQuestions(options),
      requestOcsp: Boolean(options.requestOCSP),
    });

    Socket.call(this, {
      handle: handle as unknown as SocketHandle,
      allowHalfOpen: lower ? lower.allowHalfOpen : options.allowHalfOpen,
      pauseOnCreate: options.pauseOnConnect,
      manualStart: true,
      highWaterMark: options.highWaterMark,
      onread: options.onread,
      signal: options.signal,
      ...(!lower && {
        noDelay: options.noDelay,
        keepAlive: options.keepAlive,
        keepAliveInitialDelay: options.keepAliveInitialDelay,
        typeOfService: options.typeOfService,
        blockList: options.blockList,
      }),
    });
    this.authorized = this._secureEstablished = false;
    this.authorizationError = this.servername = this.alpnProtocol = null;
    this.encrypted = this.secureConnecting = true;
    this.ssl = handle;
    this._tlsOptions = options;
    this._requestCert = !isServer || Boolean(options.requestCert);
    this._rejectUnauthorized = Boolean(options.rejectUnauthorized);
    this._parent = lower instanceof Socket ? lower : null;
    this._host = this._parent?._host ?? null;
    this.server = (options.server as Socket['server']) ?? null;
    this[kState] = { handle, context, transport: undefined, judge: undefined };
    this.on('error', onError).on('newListener', onNewListener);

    applyOptions(this, handle, options);
    if (this.destroyed) return void lower?.destroy();
    this[kState].transport = lower ? transportOver(this, handle, lower) : ownTransport(this, handle);
    this.read(0);
  },
);
