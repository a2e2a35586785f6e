import { isLoop } from 'binding:lifecycle';
import { setOnAccepted } from 'binding:net';
import { callableClass } from '../callable-class.ts';
import { checkAbortSignal, checkCString, checkNumber } from '../check.ts';
import { type Borrower, membership } from '../cluster/membership.ts';
import { channel } from '../diagnostics/channel.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { terseSystemError } from '../errors/system.ts';
import { captureRejectionSymbol, type EmitterOptions, EventEmitter } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { noteClosed, noteOpen } from '../operations/state.ts';
import { nextTick } from '../process/tick.ts';
import { getDefaultHighWaterMark } from '../stream/state.ts';
import { normalizeArguments } from './arguments.ts';
import type { BlockList } from './block-list.ts';
import { ERR_SERVER_ALREADY_LISTEN, ERR_SERVER_NOT_RUNNING } from './errors.ts';
import { createListenerHandle, type ListenerHandle, type SocketHandle } from './handle.ts';
import { type AddressInfo, isIP } from './ip.ts';
import {
  type ListenOptions,
  openToAllUsers,
  type Settings,
  startListening,
  type Target,
  targetOf,
} from './listen.ts';
import { Socket } from './socket.ts';
import { keepAliveOption } from './tuning.ts';

const aborting = lazy(() => import('../events/abort-listener.ts'));
const blockLists = lazy(() => import('./block-list.ts'));
const borrowing = lazy(() => import('../cluster/listen.ts'));
const dns = lazy(() => import('../../dns.ts'));

const serverSockets = channel('net.server.socket');
const listenStarts = channel('tracing:net.server.listen:asyncStart');
const listenEnds = channel('tracing:net.server.listen:asyncEnd');
const listenErrors = channel('tracing:net.server.listen:error');

const DEFAULT_BACKLOG = 511;

export interface ServerOptions extends EmitterOptions {
  allowHalfOpen?: boolean;
  pauseOnConnect?: boolean;
  noDelay?: boolean;
  keepAlive?: boolean;
  keepAliveInitialDelay?: number;
  highWaterMark?: number;
  blockList?: BlockList;
}

/** The connections of this server that a child process holds. */
export interface RemoteConnections {
  getConnections(callback: (error: Error | null, count?: number) => void): void;
  close(callback: () => void): void;
  once(event: 'exit', listener: () => void): unknown;
}

type ServerHandle = ListenerHandle & {
  owner: Server;
  onconnection(errno: number, client?: SocketHandle): void;
};

function describeConnection(client: SocketHandle): object | undefined {
  const local: Partial<AddressInfo> = {};
  const remote: Partial<AddressInfo> = {};
  client.getsockname(local);
  client.getpeername(remote);
  if (local.address === undefined) return undefined;
  return {
    __proto__: null,
    localAddress: local.address,
    localPort: local.port,
    localFamily: local.family,
    remoteAddress: remote.address,
    remotePort: remote.port,
    remoteFamily: remote.family,
  };
}

function isBlocked(client: SocketHandle, blockList: BlockList): boolean {
  const peer: Partial<AddressInfo> = {};
  // A peer that has reset its connection has no address left to check, but its bytes can still be read.
  if (client.getpeername(peer) !== 0) return true;
  return peer.address !== undefined && blockList.check(peer.address, peer.family);
}

function onconnection(this: ServerHandle, errno: number, client?: SocketHandle): void {
  const server = this.owner;
  if (!client) return void server.emit('error', terseSystemError(errno, 'accept'));
  if (server._connections >= (server.maxConnections ?? Number.POSITIVE_INFINITY)) {
    const connection = describeConnection(client);
    client.close();
    if (connection) server.emit('drop', connection);
    else server.emit('drop');
    return;
  }
  if (server.blockList && isBlocked(client, server.blockList)) {
    client.close();
    return;
  }

  const socket = new Socket({
    handle: client,
    allowHalfOpen: server.allowHalfOpen,
    pauseOnCreate: server.pauseOnConnect,
    highWaterMark: server.highWaterMark,
  });
  if (server.noDelay) socket.setNoDelay(true);
  if (server.keepAlive) socket.setKeepAlive(true, server.keepAliveInitialDelay * 1000);
  server._connections++;
  socket.server = socket._server = server;
  server.emit('connection', socket);
  if (serverSockets.hasSubscribers) serverSockets.publish({ socket });
}

function open(server: Server, target: Target, settings: Settings, options: ListenOptions): void {
  if (membership.cluster && !options.exclusive && !settings.reusePort && target.kind !== 'socket') {
    const id = server._listeningId;
    borrowing().borrowListener(server, target, settings, options, (error, handle) => {
      if (id !== server._listeningId) handle?.close();
      else if (error) fail(server, error);
      else adopt(server, target, handle!);
    });
    return;
  }
  const handle = createListenerHandle();
  if (!options.exclusive) handle.shareAmongLoops();
  const error = startListening(handle, target, settings);
  if (!error && isLoop()) agreeWithOtherLoops(server, handle);
  if (error) fail(server, error);
  else adopt(server, target, handle);
}

/** The loops on one socket have in common what a cluster's workers do, such as TLS ticket keys. */
function agreeWithOtherLoops(server: Borrower, handle: ListenerHandle): void {
  const own = server._getServerData?.();
  if (own !== undefined) server._setServerData?.(JSON.parse(handle.agreeOn(JSON.stringify(own))));
}

function fail(server: Server, error: Error): void {
  if (listenErrors.hasSubscribers) listenErrors.publish({ server, error });
  nextTick(() => server.emit('error', error));
}

function adopt(server: Server, target: Target, listener: ListenerHandle): void {
  const handle = Object.assign(listener, { owner: server, onconnection });
  server._handle = handle;
  noteOpen(server);
  if (target.kind === 'path') {
    server._pipeName = target.path;
    server._connectionKey = `-1:${target.path}:-1`;
  } else if (target.kind === 'port') {
    const { address } = server.address() as AddressInfo;
    server._connectionKey = `${isIP(address)}:${address}:${target.port}`;
  } else {
    server._connectionKey = 'null:null:null';
  }
  if (server._unref) handle.unref();
  if (listenEnds.hasSubscribers) listenEnds.publish({ server });
  nextTick(() => server._handle === handle && server.emit('listening'));
}

function closeOnAbort(server: Server, signal: AbortSignal): void {
  if (signal.aborted) {
    nextTick(() => server.close());
    return;
  }
  const subscription = aborting().addAbortListener(signal, () => server.close());
  server.once('close', () => subscription[Symbol.dispose]());
}

class ServerMembers extends (EventEmitter as new () => EventEmitter) {
  declare _handle: ServerHandle | null;
  declare _connections: number;
  declare _connectionKey?: string;
  declare _pipeName?: string;
  declare _unref: boolean;
  /** Changes with each listen() and close(), which tells a late lookup that it is no longer wanted. */
  declare _listeningId: number;
  declare _usingWorkers: boolean;
  declare _workers: RemoteConnections[];
  declare allowHalfOpen: boolean;
  declare pauseOnConnect: boolean;
  declare noDelay: boolean;
  declare keepAlive: boolean;
  /** In seconds. */
  declare keepAliveInitialDelay: number;
  declare highWaterMark: number;
  declare blockList?: BlockList;
  declare maxConnections?: number;
  declare dropMaxConnection?: boolean;

  listen(...args: unknown[]): this {
    const [given, listener] = normalizeArguments<ListenOptions>(args);
    const options = args.length === 0 || typeof args[0] === 'function' ? { port: 0 } : given;
    if (this._handle) throw ERR_SERVER_ALREADY_LISTEN();
    if (listenStarts.hasSubscribers) listenStarts.publish({ server: this, options });
    checkAbortSignal(options.signal, 'options.signal');
    const target = targetOf(options);
    if (listener) this.once('listening', listener);
    if (options.signal) closeOnAbort(this, options.signal);

    const backlog = [options.backlog, args[1], args[2]].map(Number).find((value) => value > 0);
    const settings: Settings = {
      backlog: Math.trunc(Math.min(backlog ?? DEFAULT_BACKLOG, 2 ** 31 - 1)),
      ipv6Only: Boolean(options.ipv6Only),
      reusePort: Boolean(options.reusePort),
      noDelay: Boolean(this.noDelay),
    };
    const id = ++this._listeningId;
    this._pipeName = undefined;
    if (target.kind === 'port' && target.host !== undefined) {
      checkCString(target.host, 'hostname');
      dns().default.lookup(
        target.host,
        { all: true },
        (error: Error | null, found: { address: string }[]) => {
          if (id !== this._listeningId) return;
          if (error) return void this.emit('error', error);
          // A link-local address cannot be bound without its zone.
          const { address } = found.find((entry) => !/^fe[89ab].:[^%]*$/i.test(entry.address)) ?? found[0]!;
          open(this, { ...target, host: address }, settings, options);
        },
      );
      return this;
    }

    open(this, target, settings, options);
    const handle = this._handle as ServerHandle | null;
    const error = handle && target.kind === 'path' && openToAllUsers(target.path, options);
    if (!error) return this;
    handle.close();
    this._handle = null;
    noteClosed(this);
    throw error;
  }

  get listening(): boolean {
    return Boolean(this._handle);
  }

  address(): AddressInfo | string | null {
    if (this._pipeName !== undefined) return this._pipeName;
    if (!this._handle) return null;
    const info: Partial<AddressInfo> = {};
    const errno = this._handle.getsockname(info);
    if (errno) throw terseSystemError(errno, 'address');
    return info.address === undefined ? null : (info as AddressInfo);
  }

  getConnections(callback: (error: Error | null, count?: number) => void): this {
    let total = this._connections;
    let awaited = this._workers.length;
    if (awaited === 0) nextTick(callback, null, total);
    for (const worker of this._workers) {
      worker.getConnections((error, count) => {
        if (awaited === 0) return;
        awaited = error ? 0 : awaited - 1;
        total += count ?? 0;
        if (error) nextTick(callback, error);
        else if (awaited === 0) nextTick(callback, null, total);
      });
    }
    return this;
  }

  close(callback?: (error?: Error) => void): this {
    const handle = this._handle;
    this._listeningId++;
    if (typeof callback === 'function')
      this.once('close', handle ? callback : () => callback(ERR_SERVER_NOT_RUNNING()));
    handle?.close();
    this._handle = null;

    // Each child counts as one connection until it has closed its own.
    const workers = [...this._workers];
    this._connections += workers.length;
    for (const worker of workers) {
      worker.close(() => {
        this._connections--;
        this._emitCloseIfDrained();
      });
    }
    if (workers.length === 0) this._emitCloseIfDrained();
    return this;
  }

  _emitCloseIfDrained(): void {
    if (this._handle || this._connections !== 0) return;
    noteClosed(this);
    nextTick(() => this.emit('close'));
  }

  _setupWorker(worker: RemoteConnections): void {
    this._usingWorkers = true;
    this._workers.push(worker);
    worker.once('exit', () => {
      this._workers = this._workers.filter((other) => other !== worker);
    });
  }

  ref(): this {
    this._unref = false;
    this._handle?.ref();
    return this;
  }

  unref(): this {
    this._unref = true;
    this._handle?.unref();
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this._handle) await new Promise((resolve) => this.close(resolve));
  }

  [captureRejectionSymbol](error: Error, event: unknown, socket: Socket): void {
    if (event === 'connection') socket.destroy(error);
    else this.emit('error', error);
  }
}

export type ConnectionListener = (socket: Socket) => void;

export type Server = ServerMembers;
export const Server = callableClass(
  ServerMembers,
  function Server(
    this: Server,
    given?: ServerOptions | ConnectionListener | null,
    second?: ConnectionListener,
  ): unknown {
    if (!(this instanceof Server)) return Reflect.construct(Server, [given, second]);
    const [options, listener] = typeof given === 'function' ? [{}, given] : [given ?? {}, second];
    if (typeof options !== 'object') throw ERR_INVALID_ARG_TYPE('options', 'Object', options);
    const { highWaterMark = -1, blockList } = options as ServerOptions;
    checkNumber(highWaterMark, 'options.highWaterMark');

    EventEmitter.call(this);
    this._connections = 0;
    this._handle = null;
    this._usingWorkers = false;
    this._workers = [];
    this._unref = false;
    this._listeningId = 1;
    this.allowHalfOpen = Boolean(options.allowHalfOpen);
    this.pauseOnConnect = Boolean(options.pauseOnConnect);
    this.noDelay = Boolean(options.noDelay);
    [this.keepAlive, this.keepAliveInitialDelay] = keepAliveOption(options);
    this.highWaterMark = highWaterMark < 0 ? getDefaultHighWaterMark(false) : highWaterMark;
    if (blockList) this.blockList = blockLists().checkBlockList(blockList, 'options.blockList');
    if (typeof listener === 'function') this.on('connection', listener);
  },
);

setOnAccepted(function (this: ServerHandle, errno, client) {
  this.onconnection(errno, client);
});
