// A dgram.Socket's state, and the steps of binding, connecting and sending.
import type { DatagramHandle } from 'binding:udp';
import type { Query } from '../cluster/exchange.ts';
import { membership, returnOnClose } from '../cluster/membership.ts';
import { errnoName, terseSystemError } from '../errors/system.ts';
import { systemReport } from '../errors/system-report.ts';
import { lazy } from '../lazy.ts';
import type { BlockList } from '../net/block-list.ts';
import { addressError, ERR_IP_BLOCKED } from '../net/errors.ts';
import { type AddressInfo, isIP } from '../net/ip.ts';
import { nextTick } from '../process/tick.ts';
import { ERR_SOCKET_BAD_BUFFER_SIZE, ERR_SOCKET_DGRAM_NOT_RUNNING } from './errors.ts';
import type { Message } from './message.ts';
import type { Socket } from './socket.ts';

const dns = lazy(() => import('../../dns.ts'));

type Found = (error: Error | null, address: string) => void;
type Lookup = (host: string, family: number, found: Found) => void;
export type MessageListener = (message: Uint8Array, sender: AddressInfo & { size: number }) => void;

export interface SocketOptions {
  type: string;
  reuseAddr?: boolean;
  reusePort?: boolean;
  ipv6Only?: boolean;
  recvBufferSize?: number;
  sendBufferSize?: number;
  lookup?: Lookup;
  signal?: AbortSignal;
  receiveBlockList?: BlockList;
  sendBlockList?: BlockList;
}

type Progress = 'no' | 'soon' | 'yes';

export interface State {
  options: SocketOptions;
  version: 4 | 6;
  /** Null once closed. */
  handle: DatagramHandle | null;
  bound: Progress;
  connected: Progress;
  /** What was asked for before the socket had its address. */
  waiting: (() => void)[];
  /** close() lets that happen first. */
  closesWhenBound: boolean;
  lastSender: string;
}

export const kState = Symbol('state');

export function handleOf(socket: Socket): DatagramHandle {
  const { handle } = socket[kState];
  if (!handle) throw ERR_SOCKET_DGRAM_NOT_RUNNING();
  return handle;
}

export function succeed(errno: number, syscall: string): void {
  if (errno) throw terseSystemError(errno, syscall);
}

export const anyAddress = ({ version }: State) => (version === 4 ? '0.0.0.0' : '::');
export const loopback = ({ version }: State) => (version === 4 ? '127.0.0.1' : '::1');

/** `found` is not called if the socket is closed meanwhile. */
export function resolve(state: State, host: string, found: Found): void {
  const lookup = state.options.lookup ?? (dns().default.lookup as Lookup);
  lookup(host, state.version, (error, address) => state.handle && found(error, address));
}

function blockedError({ options, version }: State, address: string): Error | undefined {
  if (options.sendBlockList?.check(address, `ipv${version}`)) return ERR_IP_BLOCKED(address);
}

export function bufferSize(socket: Socket, receiving: boolean, size: number): number {
  if (size >>> 0 !== size) throw ERR_SOCKET_BAD_BUFFER_SIZE();
  const result = handleOf(socket).bufferSize(receiving, size);
  if (result >= 0) return result;
  const syscall = `uv_${receiving ? 'recv' : 'send'}_buffer_size`;
  throw systemReport('ERR_SOCKET_BUFFER_SIZE', 'Could not get or set buffer size', result, syscall);
}

export function bindNow(socket: Socket, address: string, port: number, shared = false): Error | undefined {
  const { reuseAddr, reusePort, ipv6Only } = socket[kState].options;
  const errno = handleOf(socket).bind(
    address,
    port,
    Boolean(reuseAddr),
    Boolean(reusePort) || shared,
    Boolean(ipv6Only),
  );
  if (errno) return addressError(errno, 'bind', address, port);
  startReceiving(socket);
}

export function startReceiving(socket: Socket): void {
  const state = socket[kState];
  const { recvBufferSize, sendBufferSize } = state.options;
  succeed(handleOf(socket).startReceiving(), 'recvmsg');
  state.bound = 'yes';
  if (recvBufferSize) bufferSize(socket, true, recvBufferSize);
  if (sendBufferSize) bufferSize(socket, false, sendBufferSize);
}

export function announceListening(socket: Socket): void {
  const state = socket[kState];
  const waiting = state.waiting.splice(0);
  if (state.handle) socket.emit('listening');
  for (const action of waiting) if (state.handle) action();
  if (state.closesWhenBound && state.handle) socket.close();
}

export function finishBinding(socket: Socket, error: Error | undefined): void {
  if (!error) return void announceListening(socket);
  const state = socket[kState];
  state.bound = state.connected = 'no';
  state.waiting = [];
  if (state.closesWhenBound) socket.close();
  socket.emit('error', error);
}

/** Binds a cluster worker's socket, by swapping its handle for a copy of the primary's. */
export function borrow(socket: Socket, place: Pick<Query, 'address' | 'port' | 'fd'>): void {
  const state = socket[kState];
  const { reuseAddr, ipv6Only } = state.options;
  state.bound = 'soon';
  const query: Query = { ...place, addressType: `udp${state.version}`, settings: { reuseAddr, ipv6Only } };
  membership.cluster!._getServer(socket, query, (errno, lent) => {
    const copy = lent && returnOnClose(lent as DatagramHandle, lent);
    if (!state.handle) return copy?.close();
    if (!copy)
      return finishBinding(socket, addressError(errno, 'bind', place.address ?? undefined, place.port ?? 0));
    copy.setReferenced(state.handle.hasRef());
    state.handle.close();
    state.handle = Object.assign(copy, { owner: socket });
    startReceiving(socket);
    announceListening(socket);
  });
}

/** Runs `action` once the socket is bound, to a free port if nothing else was asked for. */
export function whenBound(socket: Socket, action: () => void): void {
  const state = socket[kState];
  if (state.bound === 'no') socket.bind({ port: 0, exclusive: true });
  if (state.bound === 'yes') action();
  else state.waiting.push(action);
}

export function connectNow(state: State, address: string, host: string, port: number): Error | undefined {
  const blocked = blockedError(state, address);
  const errno = blocked ? 0 : state.handle!.connect(address, port);
  const error = blocked ?? (errno ? addressError(errno, 'connect', host, port) : undefined);
  state.connected = error ? 'no' : 'yes';
  return error;
}

function transmit(state: State, { data, port, host, callback }: Message, address: string | undefined): void {
  const handle = state.handle!;
  const blocked = address === undefined ? undefined : blockedError(state, address);
  if (!callback) {
    if (!blocked) handle.send(data, address, port);
    return;
  }
  const report = (result: number) =>
    result < 0 ? callback(addressError(result, 'send', host, port)) : callback(null, result);
  const result = blocked ? 0 : handle.trySend(data, address, port);
  if (blocked) nextTick(callback, blocked);
  else if (result < 0 && errnoName(result) === 'EAGAIN') handle.sendLater(data, address, port, report);
  // Node looks an address up first, and drops the callback if the socket is closed meanwhile.
  else nextTick(() => (state.handle || address === undefined) && report(result));
}

export function send(socket: Socket, message: Message): void {
  const state = socket[kState];
  const host = message.host || loopback(state);
  if (message.port === 0) {
    transmit(state, message, undefined);
  } else if (!state.options.lookup && isIP(host) !== 0) {
    transmit(state, message, host);
  } else {
    resolve(state, host, (error, address) => {
      if (!error) transmit(state, message, address);
      else if (message.callback) nextTick(message.callback, error);
      else nextTick(() => socket.emit('error', error));
    });
  }
}
