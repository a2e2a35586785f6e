// net.Socket: a Duplex over a native StreamHandle (src/runtime/bindings/stream.h). A subclass may bring another
// kind of handle as the `handle` option, so the methods that only TCP has are optional on it.
import { descriptorKind, setOnConnected } from 'binding:net';
import {
  setOnData,
  setOnEnd,
  setOnError,
  setOnFinished,
  setOnFlushed,
  setOnSystemError,
  setOnTimeout,
} from 'binding:stream';
import { FastBuffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkFunction, checkInt32, checkInteger, checkTimeout } from '../check.ts';
import { channel } from '../diagnostics/channel.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_MISSING_ARGS } from '../errors/common.ts';
import { errnoNamed, terseSystemError } from '../errors/system.ts';
import { listenerTableClass } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { emitWarning } from '../process/warning.ts';
import { Duplex } from '../stream/duplex.ts';
import { initStreamEvents } from '../stream/legacy.ts';
import type { Callback, StreamOptions } from '../stream/state.ts';
import { normalizeArguments } from './arguments.ts';
import type { BlockList } from './block-list.ts';
import type { DialOptions } from './dial.ts';
import { ERR_INVALID_HANDLE_TYPE, ERR_SOCKET_CLOSED } from './errors.ts';
import { type Chunk, type Extras, extrasOf, kExtras } from './extras.ts';
import {
  type Adoptable,
  createSocketHandle,
  isAdoptable,
  kAdopt,
  openSocketHandle,
  type SocketHandle,
} from './handle.ts';
import type { AddressInfo } from './ip.ts';
import type { DirectReader, OnReadOptions } from './onread.ts';
import type { Server } from './server.ts';
import {
  applyKeepAlive,
  isSameKeepAlive,
  type KeepAliveOptions,
  keepAliveOption,
  NO_KEEP_ALIVE,
  toKeepAlive,
} from './tuning.ts';
import { endShutdown, endWrite, sizeOf, writeAfterPeerEnded, writeChunk, writeChunks } from './writing.ts';

const blockLists = lazy(() => import('./block-list.ts'));
const dialing = lazy(() => import('./dial.ts'));
const directReading = lazy(() => import('./onread.ts'));

const clientSockets = channel('net.client.socket');

export interface SocketOptions extends StreamOptions {
  fd?: number;
  handle?: SocketHandle | Adoptable;
  onread?: OnReadOptions;
  noDelay?: boolean;
  keepAlive?: boolean;
  keepAliveInitialDelay?: number;
  typeOfService?: number;
  blockList?: BlockList;
  /** Reads nothing until resume(). */
  pauseOnCreate?: boolean;
  /** Reads nothing until read() or resume(), and is not paused. */
  manualStart?: boolean;
}

const kNoDelay = Symbol('noDelay');

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** A stream's slots, and those that node:http fills on every connection. */
const SocketListeners = listenerTableClass(function Listeners() {
  this.close = undefined;
  this.error = undefined;
  this.prefinish = undefined;
  this.finish = undefined;
  this.drain = undefined;
  this.data = undefined;
  this.end = undefined;
  this.readable = undefined;
  this.unpipe = undefined;
  this.connect = undefined;
  this.timeout = undefined;
  this.pause = undefined;
  this.resume = undefined;
  this.newListener = undefined;
});

export function refuseLateWrites(this: Socket): void {
  if (!this.allowHalfOpen) this.write = writeAfterPeerEnded;
}

function onConnected(socket: Socket): void {
  const handle = socket._handle!;
  const { keepAlive, typeOfService } = extrasOf(socket);
  socket.connecting = false;
  socket._sockname = socket._peername = null;
  if (socket[kNoDelay]) handle.setNoDelay(true);
  if (keepAlive[0]) applyKeepAlive(handle, keepAlive);
  if (typeOfService !== undefined) handle.setTypeOfService(typeOfService);
  socket.emit('connect');
  socket.emit('ready');
  if (socket._readableState.reading) socket._read();
  else if (!socket.isPaused()) socket.read(0);
}

function readDirectly(socket: Socket, reader: DirectReader, data?: Uint8Array): void {
  if (!reader.deliver(socket, data)) socket.destroy(terseSystemError(errnoNamed('ENOBUFS'), 'read'));
  else if (reader.paused) socket._handle?.readStop();
  else if (!socket.connecting) socket._handle?.readStart();
}

function resumeDirectReading(socket: Socket): void {
  const reader = socket[kExtras]?.reader;
  if (!reader?.paused) return;
  reader.paused = false;
  nextTick(readDirectly, socket, reader, undefined);
}

function adopt(socket: Socket, handle: SocketHandle): void {
  socket._handle = handle;
  handle.owner = socket;
}

function addressOf(handle: SocketHandle | null, ask: 'getsockname' | 'getpeername'): AddressInfo | null {
  const info = {} as AddressInfo;
  return handle?.[ask]?.(info) === 0 ? info : null;
}

class SocketMembers extends (Duplex as new () => Duplex) {
  declare connecting: boolean;
  declare _handle: SocketHandle | null;
  declare _hadError: boolean;
  declare _host: string | null;
  declare _parent: Socket | null;
  declare _sockname: AddressInfo | null;
  declare _peername: AddressInfo | null;
  declare server: Server | null;
  /** The server that counts this socket among its connections. */
  declare _server: Server | null;
  declare timeout: number | undefined;
  declare autoSelectFamilyAttemptedAddresses?: string[];
  declare [kNoDelay]: boolean;
  declare [kExtras]: Extras | undefined;

  connect(...args: unknown[]): this {
    const [options, listener] = normalizeArguments<DialOptions>(args);
    if (clientSockets.hasSubscribers) clientSockets.publish({ socket: this });
    if (listener) this.once('connect', listener);
    if (options.port === undefined && (options.path === undefined || options.path === null)) {
      throw ERR_MISSING_ARGS(['options', 'port', 'path']);
    }

    const extras = extrasOf(this);
    if (this.write === writeAfterPeerEnded) Reflect.deleteProperty(this, 'write');
    if (!this._handle) {
      this._undestroy();
      this._sockname = this._peername = null;
      adopt(this, createSocketHandle());
      if (extras.unreferenced) this._handle!.unref();
      if (extras.timer) this._handle!.setTimeout(this.timeout ?? 0);
      extras.timer?.close();
      extras.timer = undefined;
    }
    this.connecting = true;
    extras.dialer?.cancel();
    extras.dialer = new (dialing().Dialer)(this, options, extras.blockList, onConnected);
    extras.dialer.start();
    return this;
  }

  override _read(): void {
    if (!this.connecting && !this[kExtras]?.reader?.paused) this._handle?.readStart();
  }

  override read(size?: number): unknown {
    if (this[kExtras] !== undefined && size !== 0) resumeDirectReading(this);
    return super.read(size);
  }

  override pause(): this {
    const reader = this[kExtras]?.reader;
    if (reader) {
      reader.paused = true;
      this._handle?.readStop();
    }
    return super.pause();
  }

  override resume(): this {
    resumeDirectReading(this);
    return super.resume();
  }

  override _write(chunk: unknown, encoding: BufferEncoding, callback: Callback): void {
    writeChunk(this, chunk, encoding, callback);
  }

  override _writev(chunks: Chunk[], callback: Callback): void {
    writeChunks(this, chunks, callback);
  }

  override _final(callback: Callback): void {
    if (this.connecting) this.once('connect', () => this._final(callback));
    else if (this._handle?.shutdown() === 0) extrasOf(this).onFinished = callback;
    else callback();
  }

  destroySoon(): void {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once('finish', () => this.destroy());
  }

  resetAndDestroy(): this {
    const handle = this._handle;
    if (!handle) return this.destroy(ERR_SOCKET_CLOSED());
    if (this[kExtras]?.dialer?.isLocal || descriptorKind(handle.descriptor?.() ?? -1) === 'PIPE') {
      throw ERR_INVALID_HANDLE_TYPE();
    }
    if (this.connecting) return this.once('connect', () => this.resetAndDestroy());
    handle.resetOnClose();
    return this.destroy();
  }

  override _destroy(error: Error | null, callback: Callback): void {
    const { _handle: handle, _server: server } = this;
    const extras = extrasOf(this);
    this.connecting = false;
    this._handle = this._sockname = null;
    extras.dialer?.cancel();
    extras.timer?.close();
    extras.timer = undefined;
    if (handle) {
      extras.retired = handle;
      handle.close(() => {
        if (extras.onFlushed) endWrite(this, terseSystemError(errnoNamed('ECANCELED'), 'write'));
        endShutdown(this);
        this.emit('close', Boolean(error));
      });
    }
    callback(error);
    if (!handle) nextTick(() => this.emit('close'));
    if (server) {
      server._connections--;
      server._emitCloseIfDrained?.();
    }
  }

  setTimeout(ms: number, callback?: () => void): this {
    if (this.destroyed) return this;
    checkTimeout(ms);
    if (callback !== undefined) checkFunction(callback, 'callback');
    if (ms > MAX_TIMEOUT_MS) {
      const problem = `${ms} does not fit into a 32-bit signed integer.`;
      emitWarning(`${problem}\nTimer duration was truncated to ${MAX_TIMEOUT_MS}.`, 'TimeoutOverflowWarning');
    }
    this.timeout = ms;
    if (this._handle?.setTimeout) {
      this._handle.setTimeout(ms);
    } else {
      const timer = (extrasOf(this).timer ??= createSocketHandle());
      timer.owner = this;
      timer.setTimeout(ms);
    }
    if (callback && ms === 0) this.removeListener('timeout', callback);
    else if (callback) this.once('timeout', callback);
    return this;
  }

  /** Restarts the timeout. */
  _unrefTimer(): void {
    if (this.timeout) (this[kExtras]?.timer ?? this._handle)?.setTimeout(this.timeout);
  }

  _onTimeout(): void {
    this.emit('timeout');
  }

  setNoDelay(enable: unknown = true): this {
    if (Boolean(enable) === this[kNoDelay]) return this;
    this[kNoDelay] = Boolean(enable);
    this._handle?.setNoDelay?.(Boolean(enable));
    return this;
  }

  setKeepAlive(enable?: unknown, initialDelay?: number, interval?: number, count?: number): this {
    const isOptions = typeof enable === 'object' && enable !== null;
    const settings = toKeepAlive(
      isOptions ? (enable as KeepAliveOptions) : { enable, initialDelay, interval, count },
    );
    if (isSameKeepAlive(settings, this[kExtras]?.keepAlive ?? NO_KEEP_ALIVE)) return this;
    extrasOf(this).keepAlive = settings;
    applyKeepAlive(this._handle, settings);
    return this;
  }

  setTypeOfService(tos: number): this {
    if (Number.isNaN(tos)) throw ERR_INVALID_ARG_TYPE('tos', 'number', tos);
    checkInteger(tos, 'tos', 0, 255);
    extrasOf(this).typeOfService = tos;
    const errno = this.pending ? 0 : this._handle!.setTypeOfService?.(tos);
    if (errno) throw terseSystemError(errno, 'setTypeOfService');
    return this;
  }

  getTypeOfService(): number {
    const tos =
      (this.pending ? undefined : this._handle!.getTypeOfService?.()) ?? this[kExtras]?.typeOfService ?? 0;
    if (tos < 0) throw terseSystemError(tos, 'getTypeOfService');
    return tos;
  }

  ref(): this {
    if (this._handle) this._handle.ref?.();
    else extrasOf(this).unreferenced = false;
    return this;
  }

  unref(): this {
    if (this._handle) this._handle.unref?.();
    else extrasOf(this).unreferenced = true;
    return this;
  }

  _getsockname(): Partial<AddressInfo> {
    return (this._sockname ??= addressOf(this._handle, 'getsockname')) ?? {};
  }

  _getpeername(): Partial<AddressInfo> {
    return (this._peername ??= this.connecting ? null : addressOf(this._handle, 'getpeername')) ?? {};
  }

  address(): Partial<AddressInfo> {
    return this._getsockname();
  }

  get localAddress(): string | undefined {
    return this._getsockname().address;
  }

  get localFamily(): string | undefined {
    return this._getsockname().family;
  }

  get localPort(): number | undefined {
    return this._getsockname().port;
  }

  get remoteAddress(): string | undefined {
    return this._getpeername().address;
  }

  get remoteFamily(): string | undefined {
    return this._getpeername().family;
  }

  get remotePort(): number | undefined {
    return this._getpeername().port;
  }

  get _connecting(): boolean {
    return this.connecting;
  }

  get pending(): boolean {
    return !this._handle || this.connecting;
  }

  get readyState(): string {
    if (this.connecting) return 'opening';
    if (this.readable) return this.writable ? 'open' : 'readOnly';
    return this.writable ? 'writeOnly' : 'closed';
  }

  get bufferSize(): number | undefined {
    return this._handle ? this.writableLength : undefined;
  }

  get bytesRead(): number {
    return (this._handle ?? this[kExtras]?.retired)?.readCount?.() ?? 0;
  }

  get _bytesDispatched(): number {
    return (this._handle ?? this[kExtras]?.retired)?.writeCount?.() ?? 0;
  }

  get bytesWritten(): number | undefined {
    if (!this._writableState) return undefined;
    return this._bytesDispatched + sizeOf(this[kExtras]?.early) + sizeOf(this.writableBuffer);
  }
}

function applyRareOptions(socket: Socket, options: SocketOptions): void {
  const { typeOfService, blockList, onread } = options;
  const keepAlive = keepAliveOption(options);
  if (keepAlive[0]) extrasOf(socket).keepAlive = keepAlive;
  if (typeOfService !== undefined) {
    checkInteger(typeOfService, 'options.typeOfService', 0, 255);
    extrasOf(socket).typeOfService = typeOfService;
  }
  if (blockList) extrasOf(socket).blockList = blockLists().checkBlockList(blockList, 'options.blockList');
  if (onread) extrasOf(socket).reader = directReading().DirectReader.from(onread);
}

export type Socket = SocketMembers;
export const Socket = callableClass(
  SocketMembers,
  function Socket(this: Socket, given?: SocketOptions | number | null): unknown {
    if (!(this instanceof Socket)) return Reflect.construct(Socket, [given]);
    const options: SocketOptions = typeof given === 'number' ? { fd: given } : (given ?? {});
    if (options.objectMode || options.readableObjectMode || options.writableObjectMode) {
      const modes = ['objectMode', 'readableObjectMode', 'writableObjectMode'] as const;
      const mode = modes.find((name) => options[name])!;
      throw ERR_INVALID_ARG_VALUE(`options.${mode}`, options[mode], 'is not supported');
    }

    this.connecting = this._hadError = false;
    this._handle = this._host = this._parent = this._sockname = this._peername = null;
    this.server = this._server = null;
    this.timeout = undefined;
    this[kNoDelay] = Boolean(options.noDelay);
    this[kExtras] = undefined;
    applyRareOptions(this, options);
    if (this._events === undefined) initStreamEvents(this, options, SocketListeners);
    const allowHalfOpen = Boolean(options.allowHalfOpen);
    Duplex.call(this, {
      ...options,
      allowHalfOpen,
      emitClose: false,
      autoDestroy: true,
      decodeStrings: false,
    });
    this.on('end', refuseLateWrites);

    const { handle, fd } = options;
    // A signal that was aborted already has destroyed this socket, and nothing would close a handle.
    if (this.destroyed) return;
    if (isAdoptable(handle)) return adopt(this, handle[kAdopt]());
    if (handle) {
      adopt(this, handle);
    } else if (fd !== undefined) {
      checkInt32(fd, 'fd', 0);
      adopt(this, openSocketHandle(fd));
    }
    if (!this._handle || options.readable === false) return;
    if (options.pauseOnCreate) this._readableState.flowing = false;
    else if (!options.manualStart) this.read(0);
  },
);

for (const name of [
  'localAddress',
  'localFamily',
  'localPort',
  'remoteAddress',
  'remoteFamily',
  'remotePort',
]) {
  Object.defineProperty(Socket.prototype, name, { enumerable: true });
}

type Owned = SocketHandle & { owner: Socket };

setOnConnected(function (this: Owned, errno) {
  this.owner[kExtras]!.dialer!.settle(errno);
});

setOnData(function (this: Owned, bytes) {
  const socket = this.owner;
  const reader = socket[kExtras]?.reader;
  if (reader) readDirectly(socket, reader, new Uint8Array(bytes));
  else if (!socket.push(new FastBuffer(bytes))) this.readStop();
});

setOnEnd(function (this: Owned) {
  this.owner.push(null);
  this.owner.read(0);
});

setOnFlushed(function (this: Owned) {
  endWrite(this.owner);
});

setOnFinished(function (this: Owned) {
  endShutdown(this.owner);
});

setOnSystemError(function (this: Owned, errno, operation) {
  // Half-closing fails only if the connection is gone, which reading reports.
  if (operation === 'shutdown') return endShutdown(this.owner);
  const error = terseSystemError(errno, operation);
  if (operation !== 'write' || !endWrite(this.owner, error)) this.owner.destroy(error);
});

setOnError(function (this: Owned, error) {
  this.owner.destroy(error);
});

setOnTimeout(function (this: Owned) {
  this.owner._onTimeout();
});
