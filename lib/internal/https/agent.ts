// https.Agent: an http.Agent that connects with TLS, and remembers sessions to resume.
import tls from '../../tls.ts';
import { callableClass } from '../callable-class.ts';
import {
  type ConnectOptions,
  Agent as HttpAgent,
  type AgentOptions as HttpAgentOptions,
  kProxy,
  kTunnelling,
  type SocketCallback,
} from '../http/agent.ts';
import { lazy } from '../lazy.ts';
import { replaced } from '../tls/authorities.ts';
import { contentsOf } from '../tls/credentials.ts';
import type { TLSSocket } from '../tls/socket.ts';

const tunnels = lazy(() => import('./tunnel.ts'));

export interface AgentOptions extends HttpAgentOptions {
  maxCachedSessions?: number;
}

/** Connections that differ in any of these must share neither sockets nor sessions. The order is Node's. */
const DISTINGUISHING =
  `ca cert clientCertEngine ciphers key pfx rejectUnauthorized servername minVersion maxVersion
  secureProtocol crl honorCipherOrder ecdhCurve dhparam secureOptions sessionIdContext sigalgs privateKeyIdentifier
  privateKeyEngine`.split(/\s+/);

/** The same goes for these, which are rare, and so are part of a name only when given. */
const RARE = ['allowPartialTrustChain', 'ALPNProtocols', 'minDHSize', 'requestOCSP', 'session'];

/** And for these, which can be told apart only by identity. */
const OPAQUE = ['checkServerIdentity', 'secureContext', 'pskCallback'];

/** A session carries its verdict, which no longer holds once the default authorities have been replaced. */
const trustedUnder = new WeakMap<Uint8Array, unknown>();

const serials = new WeakMap<object, number>();
let lastSerial = 0;

function serialOf(value: object): number {
  if (!serials.has(value)) serials.set(value, ++lastSerial);
  return serials.get(value)!;
}

function namePart(options: ConnectOptions, option: string): unknown {
  const value = options[option];
  if (value === undefined || value === null) return '';
  if (option === 'servername' && value === options.host) return '';
  return option === 'sigalgs' ? JSON.stringify(value) : contentsOf(value);
}

function passOnSecrets(agent: Agent, socket: TLSSocket): void {
  socket.on('keylog', (line: Uint8Array) => agent.emit('keylog', line, socket));
}

function onNewListener(this: Agent, event: unknown): void {
  if (event !== 'keylog' || this.listenerCount('keylog') > 0) return;
  for (const socket of Object.values(this.sockets).flat()) passOnSecrets(this, socket as TLSSocket);
}

function secure(agent: Agent, options: ConnectOptions, listener?: unknown): TLSSocket {
  const name = options._agentKey as string | undefined;
  const socket = tls.connect({ session: name && agent._getSession(name), ...options }, listener);
  if (agent.listenerCount('keylog') > 0) passOnSecrets(agent, socket);
  if (!name) return socket;
  if (agent.maxCachedSessions > 0)
    socket.on('session', (session: Uint8Array) => agent._cacheSession(name, session));
  socket.once('close', (failed: boolean) => failed && agent._evictSession(name));
  return socket;
}

function secureThroughProxy(agent: Agent, options: ConnectOptions, callback: SocketCallback): void {
  const name = options._agentKey as string;
  const coming = (agent[kTunnelling] ??= []);
  tunnels().openTunnel(agent[kProxy]!, options, (error, tunnel) => {
    coming.splice(coming.indexOf(name), 1);
    let socket: TLSSocket | undefined;
    try {
      if (!error) socket = secure(agent, { ...options, socket: tunnel });
    } catch (badOption) {
      tunnel!.destroy();
      error = badOption as Error;
    }
    if (options.timeout) socket?.setTimeout(options.timeout);
    callback(error, socket);
  });
  coming.push(name);
}

class AgentMembers extends (HttpAgent as unknown as new () => HttpAgent) {
  declare maxCachedSessions: number;
  /** `list` has the names, oldest first. */
  declare _sessionCache: { map: Record<string, Uint8Array | undefined>; list: string[] };

  override createConnection(...args: unknown[]): TLSSocket | undefined {
    const options: ConnectOptions = {
      ...(args.find((arg) => typeof arg === 'object' && arg !== null) as object),
    };
    if (typeof args[0] === 'number') options.port = args[0];
    if (typeof args[1] === 'string') options.host = args[1];
    const callback = args.findLast((arg) => typeof arg === 'function') as SocketCallback | undefined;
    if (!options._agentKey) return secure(this, options, callback);
    if (!callback || options.socket || !this[kProxy]?.serves(options)) return secure(this, options);
    secureThroughProxy(this, options, callback);
    return undefined;
  }

  override getName(options: ConnectOptions = {}): string {
    let name = super.getName(options);
    for (const option of DISTINGUISHING) name += `:${namePart(options, option)}`;
    for (const option of OPAQUE) {
      const value = options[option];
      if (Object(value) === value && value !== this.options?.[option])
        name += `:${serialOf(value as object)}`;
    }
    for (const option of RARE) {
      if (options[option]) name += `:${option}=${JSON.stringify(contentsOf(options[option]))}`;
    }
    return name;
  }

  _getSession(name: string): Uint8Array | undefined {
    const session = this._sessionCache.map[name];
    return session && trustedUnder.get(session) === replaced.authorities ? session : undefined;
  }

  _cacheSession(name: string, session: Uint8Array): void {
    const { map, list } = this._sessionCache;
    if (this.maxCachedSessions === 0) return;
    if (!map[name] && list.push(name) > this.maxCachedSessions) delete map[list.shift()!];
    map[name] = session;
    if (replaced.authorities) trustedUnder.set(session, replaced.authorities);
  }

  _evictSession(name: string): void {
    const { map, list } = this._sessionCache;
    if (!map[name]) return;
    delete map[name];
    list.splice(list.indexOf(name), 1);
  }
}

export type Agent = AgentMembers;
export const Agent = callableClass(
  AgentMembers,
  function Agent(this: Agent, options?: AgentOptions): unknown {
    if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
    HttpAgent.call(this, {
      ...options,
      defaultPort: options?.defaultPort ?? 443,
      protocol: options?.protocol ?? 'https:',
    });
    this.maxCachedSessions = options?.maxCachedSessions ?? 100;
    this._sessionCache = { map: {}, list: [] };
    this.on('newListener', onNewListener);
  },
);
