// Http2Session, and a server's kind of it.
import './events.ts';
import { checkBytes, checkFunction, checkInt32, checkNumber } from '../check.ts';
import { ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { captureRejectionSymbol, EventEmitter, type Listener } from '../events/emitter.ts';
import { nextTick } from '../process/tick.ts';
import { kInspect } from '../util/interface.ts';
import { Connection, type Transport } from './connection.ts';
import { INTERNAL_ERROR, MAX_UINT32, NO_ERROR } from './constants.ts';
import type { PingCallback, SettingsCallback } from './control.ts';
import { INVALID_SESSION, PING_CANCEL, PING_LENGTH, SESSION_ERROR } from './errors.ts';
import { IdleTimer } from './idle-timer.ts';
import type { SessionOptions } from './options.ts';
import { originSetOf, sendAltsvc, sendOrigins } from './origins.ts';
import { type Settings, toPairs } from './settings.ts';
import { sessionSocket } from './socket-views.ts';
import { describe, type Http2Stream } from './stream.ts';

export const kConnection = Symbol('connection');
const kSocketView = Symbol('socketView');
const kServer = Symbol('server');

const PING_BYTES = 8;

/** The connection of a session that is about to send something. */
function live(session: Http2Session): Connection {
  const connection = session[kConnection];
  if (connection.destroyed) throw INVALID_SESSION();
  connection.timer?.restart();
  return connection;
}

/** Runs `action` now if the session has connected, and otherwise once it has. */
function whenStarted(connection: Connection, action: () => void): void {
  if (connection.started) action();
  else connection.session.prependOnceListener('connect', action);
}

export class Http2Session extends EventEmitter {
  declare [kConnection]: Connection;
  declare [kSocketView]?: object;
  declare timeout?: number;

  constructor(isServer: boolean, options: SessionOptions, socket: Transport) {
    super();
    this[kConnection] = new Connection(this, isServer, options, socket);
    this[kConnection].attach();
  }

  get type(): number {
    return this[kConnection].isServer ? 0 : 1;
  }

  get connecting(): boolean {
    return !this[kConnection].started;
  }

  get closed(): boolean {
    return this[kConnection].closed;
  }

  get destroyed(): boolean {
    return this[kConnection].destroyed;
  }

  get encrypted(): boolean | undefined {
    return this.connecting ? undefined : Boolean(this[kConnection].socket.encrypted);
  }

  get alpnProtocol(): unknown {
    if (this.connecting) return undefined;
    return this.encrypted ? this[kConnection].socket.alpnProtocol : 'h2c';
  }

  get originSet(): string[] | undefined {
    const origins = originSetOf(this[kConnection]);
    return origins && [...origins];
  }

  get socket(): object | undefined {
    return this.destroyed ? undefined : (this[kSocketView] ??= sessionSocket(this[kConnection]));
  }

  get goawayCode(): number {
    return this[kConnection].goaway?.code ?? NO_ERROR;
  }

  get goawayLastStreamID(): number {
    return this[kConnection].goaway?.lastStreamId ?? 0;
  }

  get pendingSettingsAck(): boolean {
    return this[kConnection].control.awaitsSettingsAck;
  }

  get localSettings(): Settings {
    return this.connecting ? {} : this[kConnection].localSettings;
  }

  get remoteSettings(): Settings {
    return this.connecting ? {} : this[kConnection].remoteSettings;
  }

  get state(): object {
    if (this.connecting || this.destroyed) return {};
    const { framesReceived, framesSent, ...state } = this[kConnection].handle.state();
    return state;
  }

  setNextStreamID(id: number): void {
    const connection = live(this);
    checkNumber(id, 'id');
    if (!(id > 0 && id <= MAX_UINT32)) throw ERR_OUT_OF_RANGE('id', `> 0 and <= ${MAX_UINT32}`, id);
    whenStarted(connection, () => connection.handle.setNextStreamId(id | 0));
  }

  setLocalWindowSize(windowSize: number): void {
    const connection = live(this);
    checkInt32(windowSize, 'windowSize', 0);
    whenStarted(connection, () => connection.handle.setWindow(windowSize));
  }

  ping(payload?: ArrayBufferView | PingCallback, callback?: PingCallback): boolean | undefined {
    const connection = live(this);
    if (typeof payload === 'function') [payload, callback] = [undefined, payload];
    if (payload) checkBytes(payload, 'payload');
    if (payload && payload.byteLength !== PING_BYTES) throw PING_LENGTH();
    checkFunction(callback, 'callback');
    if (this.connecting || this.closed) return void nextTick(callback, PING_CANCEL());
    return connection.control.ping(payload || undefined, callback);
  }

  settings(settings?: Settings, callback?: SettingsCallback): void {
    const connection = live(this);
    const pairs = toPairs(settings);
    if (callback) checkFunction(callback, 'callback');
    connection.control.sendSettings(pairs, callback);
  }

  goaway(code: number = NO_ERROR, lastStreamID = 0, opaqueData?: ArrayBufferView): void {
    const connection = live(this);
    if (opaqueData !== undefined) checkBytes(opaqueData, 'opaqueData');
    checkNumber(code, 'code');
    checkNumber(lastStreamID, 'lastStreamID');
    const last = (lastStreamID | 0) > 0 ? lastStreamID | 0 : undefined;
    whenStarted(connection, () => connection.handle.goaway(code >>> 0, last, opaqueData ?? ''));
  }

  close(callback?: Listener): void {
    if (this.closed || this.destroyed) return;
    if (typeof callback === 'function') this.once('close', callback);
    this[kConnection].close();
  }

  destroy(error?: Error | number | null, code?: number): void {
    if (typeof error === 'number')
      [error, code] = [error === NO_ERROR ? undefined : SESSION_ERROR(error), error];
    this[kConnection].destroy(error ?? undefined, (code ?? (error ? INTERNAL_ERROR : NO_ERROR)) >>> 0);
  }

  ref(): void {
    this[kConnection].socket.ref?.();
  }

  unref(): void {
    this[kConnection].socket.unref?.();
  }

  setTimeout(ms: number, callback?: Listener): this {
    const connection = this[kConnection];
    if (!this.destroyed)
      connection.timer = IdleTimer.set(connection.timer, this, ms, callback, () =>
        connection.handle.queuedBytes(0),
      );
    return this;
  }

  _onTimeout(): void {
    if (!this.destroyed) this.emit('timeout');
  }

  [captureRejectionSymbol](error: Error, event: unknown, stream: Http2Stream): void {
    if (event === 'stream') stream.destroy(error);
    else this.destroy(error);
  }

  [kInspect](depth: number, options: object): string {
    const { type, closed, destroyed, state, localSettings, remoteSettings } = this;
    return describe(
      'Http2Session',
      { type, closed, destroyed, state, localSettings, remoteSettings },
      depth,
      options,
    );
  }
}

export class ServerHttp2Session extends Http2Session {
  declare [kServer]: object | undefined;

  constructor(options: SessionOptions, socket: Transport, server?: object) {
    super(true, options, socket);
    this[kServer] = server;
  }

  get server(): object | undefined {
    return this[kServer];
  }

  altsvc(alt: unknown, originOrStream?: unknown): void {
    sendAltsvc(live(this), alt, originOrStream);
  }

  origin(...origins: unknown[]): void {
    sendOrigins(live(this), origins);
  }
}
