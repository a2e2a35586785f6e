import { isLoop } from 'binding:lifecycle';
import { descriptorKind } from 'binding:net';
import { createDatagramHandle, type DatagramHandle, setOnError, setOnMessage } from 'binding:udp';
import { FastBuffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import {
  checkAbortSignal,
  checkFunction,
  checkNumber,
  checkObject,
  checkString,
  checkUint32,
} from '../check.ts';
import { membership } from '../cluster/membership.ts';
import { channel } from '../diagnostics/channel.ts';
import { ERR_INVALID_ARG_VALUE, ERR_MISSING_ARGS } from '../errors/common.ts';
import { terseSystemError } from '../errors/system.ts';
import { addAbortListener } from '../events/abort-listener.ts';
import { EventEmitter, errorMonitor } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { ERR_INVALID_FD_TYPE } from '../net/errors.ts';
import { type AddressInfo, isIP, toPort } from '../net/ip.ts';
import { nextTick } from '../process/tick.ts';
import {
  announceListening,
  anyAddress,
  bindNow,
  borrow,
  bufferSize,
  connectNow,
  finishBinding,
  handleOf,
  kState,
  loopback,
  type MessageListener,
  resolve,
  type SocketOptions,
  type State,
  send,
  startReceiving,
  succeed,
  whenBound,
} from './endpoint.ts';
import {
  ERR_SOCKET_ALREADY_BOUND,
  ERR_SOCKET_BAD_TYPE,
  ERR_SOCKET_DGRAM_IS_CONNECTED,
  ERR_SOCKET_DGRAM_NOT_CONNECTED,
} from './errors.ts';
import { toMessage } from './message.ts';

const blockLists = lazy(() => import('../net/block-list.ts'));

const createdSockets = channel('udp.socket');

function changeMembership(
  socket: Socket,
  syscall: string,
  group: unknown,
  via: unknown,
  source?: string,
): void {
  const handle = handleOf(socket);
  if (!group) throw ERR_MISSING_ARGS('multicastAddress');
  const chosen = via === undefined || via === null ? undefined : `${via}`;
  succeed(handle.changeMembership(syscall.startsWith('add'), `${group}`, chosen, source), syscall);
}

function changeSourceMembership(
  socket: Socket,
  syscall: string,
  source: unknown,
  group: unknown,
  via: unknown,
): void {
  handleOf(socket);
  checkString(source, 'sourceAddress');
  checkString(group, 'groupAddress');
  changeMembership(socket, syscall, group, via, source);
}

function addressOf(socket: Socket, syscall: 'getsockname' | 'getpeername'): AddressInfo {
  const info = {} as AddressInfo;
  succeed(handleOf(socket)[syscall](info), syscall);
  return info;
}

function checkLiteral(address: unknown): asserts address is string {
  checkString(address, 'address');
  if (!isIP(address)) throw ERR_INVALID_ARG_VALUE('address', address, 'must be a numeric IP address');
}

class SocketMembers extends (EventEmitter as new () => EventEmitter) {
  declare type: string;
  declare [kState]: State;

  bind(...args: unknown[]): this {
    const handle = handleOf(this);
    const state = this[kState];
    if (state.bound !== 'no') throw ERR_SOCKET_ALREADY_BOUND();
    const [first, second] = args.map((arg) => (typeof arg === 'function' ? undefined : arg));
    const given = typeof first === 'object' && first !== null ? first : { port: first, address: second };
    const { address, fd, ...rest } = given as {
      port?: unknown;
      address?: string;
      fd?: number;
      exclusive?: boolean;
    };
    const port = toPort(rest.port || 0);

    const callback = args.at(-1);
    if (typeof callback === 'function') {
      const forget = () => this.off('listening', succeeded).off(errorMonitor, forget);
      const succeeded = () => callback.call(forget());
      this.on('listening', succeeded).on(errorMonitor, forget);
    }
    const shares = membership.cluster && !rest.exclusive && !state.options.reusePort;
    if (Number.isInteger(fd) && fd! > 0) {
      if (shares) {
        borrow(this, { address: null, port: null, fd });
        return this;
      }
      if (descriptorKind(fd!) !== 'UDP') throw ERR_INVALID_FD_TYPE(descriptorKind(fd!));
      succeed(handle.open(fd!), 'open');
      startReceiving(this);
      announceListening(this);
      return this;
    }
    state.bound = 'soon';
    resolve(state, address || anyAddress(state), (failure, found) => {
      if (shares && !failure) borrow(this, { address: found, port });
      else
        finishBinding(this, failure ?? bindNow(this, found, port, isLoop() && port !== 0 && !rest.exclusive));
    });
    return this;
  }

  bindSync(options: { port?: unknown; address?: unknown } = {}): AddressInfo {
    handleOf(this);
    checkObject(options, 'options');
    if (this[kState].bound !== 'no') throw ERR_SOCKET_ALREADY_BOUND();
    const address = options.address || anyAddress(this[kState]);
    checkLiteral(address);
    const error = bindNow(this, address, toPort(options.port ?? 0, 'options.port'));
    if (error) throw error;
    nextTick(announceListening, this);
    return this.address();
  }

  connect(given: unknown, second?: unknown, third?: unknown): void {
    const port = toPort(given, 'Port', false);
    const [address = '', last] = typeof second === 'function' ? ['', second] : [second, third];
    const callback = typeof last === 'function' ? (last as (error?: Error) => void) : undefined;
    const state = this[kState];
    checkString(address, 'address');
    handleOf(this);
    if (state.connected !== 'no') throw ERR_SOCKET_DGRAM_IS_CONNECTED();
    state.connected = 'soon';
    whenBound(this, () => {
      if (callback) this.once('connect', callback);
      resolve(state, address || loopback(state), (failure, found) => {
        state.connected = 'no';
        const error = failure ?? connectNow(state, found, address, port);
        if (!error) return nextTick(() => this.emit('connect'));
        if (!callback) return nextTick(() => this.emit('error', error));
        this.off('connect', callback);
        nextTick(callback, error);
      });
    });
  }

  connectSync(given: unknown, host?: unknown): void {
    const port = toPort(given, 'Port', false);
    const state = this[kState];
    const address = host || loopback(state);
    checkLiteral(address);
    handleOf(this);
    if (state.connected !== 'no') throw ERR_SOCKET_DGRAM_IS_CONNECTED();
    if (state.bound !== 'yes') this.bindSync();
    const error = connectNow(state, address, address, port);
    if (error) throw error;
    nextTick(() => state.handle && this.emit('connect'));
  }

  disconnect(): void {
    if (this[kState].connected !== 'yes') throw ERR_SOCKET_DGRAM_NOT_CONNECTED();
    succeed(handleOf(this).disconnect(), 'connect');
    this[kState].connected = 'no';
  }

  send(...args: unknown[]): void {
    const state = this[kState];
    const message = toMessage(args, state.connected === 'yes');
    handleOf(this);
    if (state.bound === 'yes') send(this, message);
    else whenBound(this, () => send(this, message));
  }

  sendto(
    data: unknown,
    offset: unknown,
    length: unknown,
    port: unknown,
    address: unknown,
    callback?: unknown,
  ): void {
    checkNumber(offset, 'offset');
    checkNumber(length, 'length');
    checkNumber(port, 'port');
    checkString(address, 'address');
    this.send(data, offset, length, port, address, callback);
  }

  close(callback?: unknown): this {
    const state = this[kState];
    if (typeof callback === 'function') this.on('close', callback as () => void);
    if (state.waiting.length > 0) {
      state.closesWhenBound = true;
      return this;
    }
    handleOf(this).close();
    state.handle = null;
    nextTick(() => this.emit('close'));
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this[kState].handle) await new Promise((resolve) => this.close(resolve));
  }

  address(): AddressInfo {
    return addressOf(this, 'getsockname');
  }

  remoteAddress(): AddressInfo {
    handleOf(this);
    if (this[kState].connected !== 'yes') throw ERR_SOCKET_DGRAM_NOT_CONNECTED();
    return addressOf(this, 'getpeername');
  }

  setBroadcast(enabled: unknown): void {
    succeed(handleOf(this).setBroadcast(Boolean(enabled)), 'setBroadcast');
  }

  setTTL(ttl: unknown): number {
    checkNumber(ttl, 'ttl');
    succeed(handleOf(this).setTTL(ttl | 0), 'setTTL');
    return ttl;
  }

  setMulticastTTL(ttl: unknown): number {
    checkNumber(ttl, 'ttl');
    succeed(handleOf(this).setMulticastTTL(ttl | 0), 'setMulticastTTL');
    return ttl;
  }

  setMulticastLoopback<T>(enabled: T): T {
    succeed(handleOf(this).setMulticastLoopback(Boolean(enabled)), 'setMulticastLoopback');
    return enabled;
  }

  setMulticastInterface(address: unknown): void {
    const handle = handleOf(this);
    checkString(address, 'interfaceAddress');
    succeed(handle.setMulticastInterface(address), 'setMulticastInterface');
  }

  addMembership(group: unknown, via?: unknown): void {
    changeMembership(this, 'addMembership', group, via);
  }

  dropMembership(group: unknown, via?: unknown): void {
    changeMembership(this, 'dropMembership', group, via);
  }

  addSourceSpecificMembership(source: unknown, group: unknown, via?: unknown): void {
    changeSourceMembership(this, 'addSourceSpecificMembership', source, group, via);
  }

  dropSourceSpecificMembership(source: unknown, group: unknown, via?: unknown): void {
    changeSourceMembership(this, 'dropSourceSpecificMembership', source, group, via);
  }

  ref(): this {
    this[kState].handle?.setReferenced(true);
    return this;
  }

  unref(): this {
    this[kState].handle?.setReferenced(false);
    return this;
  }

  setRecvBufferSize(size: number): void {
    bufferSize(this, true, size);
  }

  setSendBufferSize(size: number): void {
    bufferSize(this, false, size);
  }

  getRecvBufferSize(): number {
    return bufferSize(this, true, 0);
  }

  getSendBufferSize(): number {
    return bufferSize(this, false, 0);
  }

  getSendQueueSize(): number {
    return handleOf(this).backlog()[0];
  }

  getSendQueueCount(): number {
    return handleOf(this).backlog()[1];
  }
}

function checkOptions(options: SocketOptions): void {
  if (options.recvBufferSize) checkUint32(options.recvBufferSize, 'options.recvBufferSize');
  if (options.sendBufferSize) checkUint32(options.sendBufferSize, 'options.sendBufferSize');
  for (const name of ['receiveBlockList', 'sendBlockList'] as const) {
    if (options[name]) blockLists().checkBlockList(options[name], `options.${name}`);
  }
  if (options.lookup !== undefined) checkFunction(options.lookup, 'lookup');
  if (options.type !== 'udp4' && options.type !== 'udp6') throw ERR_SOCKET_BAD_TYPE();
  checkAbortSignal(options.signal, 'options.signal');
}

export type Socket = SocketMembers;
export const Socket = callableClass(
  SocketMembers,
  function Socket(this: Socket, given: string | SocketOptions, listener?: MessageListener): void {
    const options = typeof given === 'object' && given !== null ? { ...given } : { type: given };
    checkOptions(options);
    EventEmitter.call(this);
    const version = options.type === 'udp6' ? 6 : 4;
    const handle = createDatagramHandle(version === 6);
    handle.owner = this;
    this.type = options.type;
    this[kState] = {
      options,
      version,
      handle,
      bound: 'no',
      connected: 'no',
      waiting: [],
      closesWhenBound: false,
      lastSender: '',
    };
    if (typeof listener === 'function') this.on('message', listener);

    const { signal } = options as SocketOptions;
    if (signal?.aborted) {
      this.close();
    } else if (signal) {
      const subscription = addAbortListener(signal, () => this[kState].handle && this.close());
      this.once('close', () => subscription[Symbol.dispose]());
    }
    if (createdSockets.hasSubscribers) createdSockets.publish({ socket: this });
  },
);

type Owned = DatagramHandle & { owner: Socket };

setOnMessage(function (this: Owned, bytes, sender, port) {
  const state = this.owner[kState];
  const address = (state.lastSender = sender ?? state.lastSender);
  const family = address.includes(':') ? 'IPv6' : 'IPv4';
  if (state.options.receiveBlockList?.check(address, family)) return;
  this.owner.emit('message', new FastBuffer(bytes), { address, family, port, size: bytes.byteLength });
});

setOnError(function (this: Owned, errno) {
  this.owner.emit('error', terseSystemError(errno, 'recvmsg'));
});
