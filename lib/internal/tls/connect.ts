// tls.connect(), and a client's verdict on its server.
import { checkFunction, checkNumber } from '../check.ts';
import { codeOf } from '../crypto/errors.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { normalizeArguments } from '../net/arguments.ts';
import type { DialOptions } from '../net/dial.ts';
import { isIP } from '../net/ip.ts';
import { process } from '../process/process.ts';
import { emitWarning } from '../process/warning.ts';
import type { Duplex } from '../stream/duplex.ts';
import { defaults } from './defaults.ts';
import { connectionReset, ERR_TLS_DH_PARAM_SIZE } from './errors.ts';
import { checkServerIdentity, type IdentityCheck } from './identity.ts';
import { exposeErrors, TLSSocket, type TlsOptions } from './socket.ts';
import { accept, kState } from './state.ts';

export interface ConnectOptions extends TlsOptions, DialOptions {
  socket?: Duplex;
  servername?: string;
  checkServerIdentity?: IdentityCheck;
  minDHSize?: number;
  timeout?: number;
}

let warned = false;

function verifiesByDefault(): boolean {
  if (process.env.NODE_TLS_REJECT_UNAUTHORIZED !== '0') return true;
  if (!warned) {
    const setting = "Setting the NODE_TLS_REJECT_UNAUTHORIZED environment variable to '0'";
    emitWarning(
      `${setting} makes TLS connections and HTTPS requests insecure by disabling certificate verification.`,
    );
  }
  warned = true;
  return false;
}

function wrongHost(socket: TLSSocket, options: ConnectOptions): Error | undefined {
  const { handle } = socket[kState];
  const host = options.servername || options.host || socket._parent?._host || 'localhost';
  const check = options.checkServerIdentity!;
  if (check === checkServerIdentity) {
    // The engine's rule is the stricter, and spares describing the certificate.
    if (handle.peerIs(host) || handle.peerChain()?.length === 0) return undefined;
  } else if (handle.resumed()) {
    // As Node documents. A resumed session no longer has the chain that such a check may walk.
    return undefined;
  }
  return check(host, socket.getPeerCertificate(true)!);
}

function judgeServer(socket: TLSSocket): void {
  const options: ConnectOptions = socket._tlsOptions;
  const { handle } = socket[kState];
  const { type, size = 0 } = handle.keyExchange() ?? {};
  if (type === 'DH' && size < options.minDHSize!) return void socket.destroy(ERR_TLS_DH_PARAM_SIZE(size));

  let objection: Error | undefined;
  try {
    objection = handle.verifyError() ?? wrongHost(socket, options);
  } catch (error) {
    // Whatever handles the exception, what has been written must not reach a server that nobody has accepted.
    socket.destroy();
    throw error;
  }
  socket.authorized = !objection;
  if (objection) socket.authorizationError = codeOf(objection) || objection.message;
  if (objection && options.rejectUnauthorized) socket.destroy(objection);
  if (socket.destroyed) return;
  accept(socket);
  socket.removeListener('end', onEarlyEnd);
  socket.emit('secureConnect');
}

function onEarlyEnd(this: TLSSocket): void {
  const { path, host, port, localAddress }: ConnectOptions = this._tlsOptions;
  const error = connectionReset(
    'Client network socket disconnected before secure TLS connection was established',
  );
  this._hadError = true;
  this.destroy(Object.assign(error, { path, host, port, localAddress }));
}

export function connect(...args: unknown[]): TLSSocket {
  const [target, listener] = normalizeArguments<ConnectOptions>(args);
  const more = args.slice(1, 3).find((arg) => typeof arg === 'object' && arg !== null);
  const options: ConnectOptions = {
    rejectUnauthorized: verifiesByDefault(),
    ciphers: defaults.DEFAULT_CIPHERS,
    checkServerIdentity: defaults.checkServerIdentity,
    minDHSize: 1024,
    ...target,
    ...more,
    isServer: false,
    server: undefined,
  };
  const { socket: lower, servername, timeout } = options;
  options.rejectUnauthorized = options.rejectUnauthorized !== false;
  checkFunction(options.checkServerIdentity, 'options.checkServerIdentity');
  checkNumber(options.minDHSize, 'options.minDHSize', 1);
  if (servername && isIP(servername)) {
    const reason = 'Setting the TLS ServerName to an IP address is not permitted.';
    throw ERR_INVALID_ARG_VALUE('options.servername', servername, reason);
  }

  const socket = new TLSSocket(lower, options);
  socket[kState].judge = judgeServer;
  exposeErrors(socket);
  socket.prependListener('end', onEarlyEnd);
  if (listener) socket.once('secureConnect', listener);
  if (socket.destroyed) return socket;
  if (servername) socket.setServername(servername);
  socket._start();
  if (lower) return socket;
  if (timeout) socket.setTimeout(timeout);
  return socket.connect(options);
}
