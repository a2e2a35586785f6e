// The state behind an Http2Session: its hold on a socket, its streams, and how it all ends.

import { createHandle, type Http2Handle } from 'binding:http2';
import { createRelay, type RelayHandle } from 'binding:relay';
import type { StreamHandle } from 'binding:stream';
import { runInContext } from '../async/context.ts';
import { ERR_SOCKET_CLOSED } from '../net/errors.ts';
import { endRelay, lendStream, relay } from '../net/relay.ts';
import type { Socket } from '../net/socket.ts';
import { nextTick } from '../process/tick.ts';
import { Roster } from '../roster.ts';
import { setImmediate } from '../timers/immediate.ts';
import type { TLSSocket } from '../tls/socket.ts';
import { CANCEL, NO_ERROR } from './constants.ts';
import { Control } from './control.ts';
import { SOCKET_BOUND, streamCancelled } from './errors.ts';
import type { Exchange } from './exchange.ts';
import type { IdleTimer } from './idle-timer.ts';
import { clientChannels, SessionMeter, serverChannels } from './observers.ts';
import { engineOptions, type SessionOptions } from './options.ts';
import type { Http2Session } from './session.ts';
import { initialSettings, toPairs } from './settings.ts';

/** Any Duplex will do, and may lack a socket's members. */
export type Transport = Socket &
  Partial<
    Pick<TLSSocket, 'encrypted' | 'alpnProtocol' | 'servername' | 'secureConnecting' | 'disableRenegotiation'>
  >;

/** How long the socket of a session that has ended may go without traffic before it is destroyed. */
const LINGER_MS = 30_000;

const boundSockets = new WeakSet<Transport>();

function completeWrites(exchanges: Exchange[]): void {
  for (const exchange of exchanges) runInContext(exchange.context, exchange.drained, exchange);
}

function cancel(exchange: Exchange): void {
  exchange.close(CANCEL);
  exchange.stream.destroy(exchange.id === 0 ? streamCancelled(undefined) : undefined);
}

export class Connection {
  readonly session: Http2Session;
  readonly socket: Transport;
  readonly isServer: boolean;
  readonly options: SessionOptions;
  readonly strictFields: boolean;
  readonly channels: typeof clientChannels;
  readonly handle: Http2Handle = createHandle();
  readonly control = new Control(this);
  readonly exchanges = new Roster<number, Exchange>();
  /** Requests that have no id yet. */
  readonly waiting = new Set<Exchange>();
  readonly meter = SessionMeter.start();
  localSettings = initialSettings();
  remoteSettings = initialSettings();
  timer: IdleTimer | null = null;
  started = false;
  closed = false;
  destroyed = false;
  /** Of a GOAWAY from the peer. */
  goaway: { code: number; lastStreamId: number } | null = null;
  /** The code that streams close with when the session ends. */
  failureCode = NO_ERROR;
  #hungUp = false;
  #relay: RelayHandle | null = null;
  /** Over a relay, the streams whose writes end once the Duplex has taken its next output. */
  #drained: Exchange[] = [];

  constructor(session: Http2Session, isServer: boolean, options: SessionOptions, socket: Transport) {
    if (boundSockets.has(socket)) throw SOCKET_BOUND();
    boundSockets.add(socket);
    this.session = session;
    this.socket = socket;
    this.isServer = isServer;
    this.options = options;
    this.strictFields = options.strictSingleValueFields !== false;
    this.channels = isServer ? serverChannels : clientChannels;
    this.handle.owner = this;
  }

  attach(): void {
    const { socket } = this;
    socket.on('error', (error: Error) => this.#onSocketError(error));
    socket.on('close', () => this.#abandon());
    if (socket.destroyed) nextTick(() => this.#abandon());
    else if (socket.secureConnecting)
      socket.once(this.isServer ? 'secure' : 'secureConnect', () => this.#start());
    else if (socket.connecting) socket.once('connect', () => this.#start());
    else this.#start();
  }

  #start(): void {
    const { socket, handle, session } = this;
    if (this.destroyed) return;
    socket.setNoDelay?.();
    socket.disableRenegotiation?.();
    const settings = toPairs(this.options.settings);
    const startOver = (lower: StreamHandle, unread?: Uint8Array) => {
      if (!handle.start(lower, this.isServer, engineOptions(this.options, this.isServer), settings))
        return false;
      // Later, so that the session has its listeners by then.
      if (unread?.length) nextTick(() => handle.receive(unread));
      return true;
    };
    if (!lendStream(socket, startOver)) {
      startOver((this.#relay = createRelay()));
      relay(
        this.#relay,
        socket,
        (error) => this.#onSocketError(error),
        () => this.#beforeRelayedWrite(),
      );
    }
    this.started = true;
    this.control.start(settings);
    if (this.closed) handle.close();
    nextTick(() => this.destroyed || session.emit('connect', session, socket));
  }

  #beforeRelayedWrite(): () => void {
    const drained = this.#drained.splice(0);
    return () => drained.length > 0 && setImmediate(completeWrites, drained);
  }

  onDrained(exchange: Exchange): void {
    if (this.#relay === null) exchange.drained();
    else this.#drained.push(exchange);
  }

  forget(exchange: Exchange): void {
    if (exchange.id === 0) this.waiting.delete(exchange);
    else this.exchanges.delete(exchange.id);
    if (this.closed) this.#destroyIfDone();
  }

  #destroyIfDone(): void {
    if (this.exchanges.size > 0 || this.waiting.size > 0) return;
    if (this.#hungUp || !this.started) this.destroy(undefined, NO_ERROR);
  }

  close(): void {
    if (this.closed || this.destroyed) return;
    this.closed = true;
    this.handle.close();
    this.#destroyIfDone();
  }

  /** The engine has finished, because close() is complete or the peer has gone. */
  onEnd(): void {
    this.closed = true;
    this.#hangUp();
    if ([...this.exchanges.values()].every((exchange) => exchange.gone)) this.#destroyIfDone();
    else this.#abandon();
  }

  #onSocketError(error: Error): void {
    // A peer that has said goodbye may reset the connection.
    const expected =
      this.#hungUp || (this.goaway !== null && (error as NodeJS.ErrnoException).code === 'ECONNRESET');
    if (expected) this.#abandon();
    else this.session.destroy(error);
  }

  /** The socket is of no more use. */
  #abandon(): void {
    if (this.destroyed) return;
    if (!this.started) return void this.destroy(ERR_SOCKET_CLOSED(), NO_ERROR);
    this.closed = true;
    this.#hangUp();
    this.cancelStreams();
    this.#destroyIfDone();
  }

  cancelStreams(): void {
    for (const exchange of [...this.exchanges.values(), ...this.waiting]) {
      if (!exchange.isOnlyBeingRead) runInContext(exchange.context, cancel, undefined, exchange);
    }
  }

  /** Lets go of the engine, and ends the socket. */
  #hangUp(): void {
    const { socket, handle } = this;
    if (this.#hungUp) return;
    this.#hungUp = true;
    const { framesReceived, framesSent } = handle.state();
    if (this.meter)
      nextTick(() => this.meter!.stop(this.isServer ? 'server' : 'client', framesReceived, framesSent));
    handle.release();
    if (this.#relay) endRelay(this.#relay);
    if (!this.started) return void socket.destroy();
    if (socket.destroyed) return;
    // Input that was left unread would turn our close into a reset, which can cost the peer our last frames.
    socket.resume();
    socket.setTimeout?.(LINGER_MS, () => socket.destroy());
    // After a graceful close the peer has the last word.
    const graceful = !this.destroyed;
    socket.end(() => graceful || setImmediate(() => socket.destroy()));
  }

  destroy(error: Error | undefined, code: number): void {
    const { session, socket } = this;
    if (this.destroyed) return;
    this.destroyed = true;
    this.failureCode ||= code;
    this.timer?.stop();
    this.timer = null;
    this.handle.terminate(code);
    this.#hangUp();
    this.control.cancel();
    for (const { stream } of [...this.waiting]) stream.destroy(streamCancelled(error));
    for (const { stream } of [...this.exchanges.values()]) stream.destroy(error);

    const announce = () => {
      if (error) session.emit('error', error);
      session.emit('close');
    };
    if (socket.destroyed) nextTick(announce);
    else socket.once('close', announce);
  }
}
