// The pings and settings that a session has sent, until the peer acknowledges them.

import { AsyncResource } from '../async/resource.ts';
import type { Buffer } from '../buffer/buffer.ts';
import { nextTick } from '../process/tick.ts';
import { now } from '../timers/clock.ts';
import type { Connection } from './connection.ts';
import { MAX_PENDING_SETTINGS_ACK, PING_CANCEL, protocolError } from './errors.ts';
import { limit } from './options.ts';
import { applyPairs, type SettingPairs, type Settings } from './settings.ts';

export type PingCallback = (error: Error | null, millis?: number, payload?: Buffer) => void;
export type SettingsCallback = (error: null, settings: Settings, millis: number) => void;

/** Something whose acknowledgement is awaited. */
class Sent<Args extends unknown[]> extends AsyncResource {
  readonly #time = now();
  readonly #callback: ((...args: Args) => void) | undefined;

  constructor(type: string, callback: ((...args: Args) => void) | undefined) {
    super(type, { requireManualDestroy: true });
    this.#callback = callback;
  }

  get millis(): number {
    return now() - this.#time;
  }

  settle(...args: Args): void {
    if (this.#callback) this.runInAsyncScope(this.#callback, undefined, ...args);
    this.emitDestroy();
  }
}

type SentPing = Sent<Parameters<PingCallback>>;

const sentSettings = (pairs: SettingPairs, callback?: SettingsCallback) => ({
  pairs,
  sent: new Sent('HTTP2SETTINGS', callback),
});

function cancelPing(ping: SentPing): void {
  ping.settle(PING_CANCEL());
}

export class Control {
  readonly #connection: Connection;
  readonly #pings: SentPing[] = [];
  readonly #settings: ReturnType<typeof sentSettings>[] = [];

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get awaitsSettingsAck(): boolean {
    return this.#settings.length > 0;
  }

  /** The engine has sent `first`. Settings that were given before now follow. */
  start(first: SettingPairs): void {
    for (const { pairs } of this.#settings) this.#connection.handle.sendSettings(pairs);
    this.#showCustom(first);
    this.#settings.unshift(sentSettings(first));
  }

  sendSettings(pairs: SettingPairs, callback: SettingsCallback | undefined): void {
    const { session, options, handle } = this.#connection;
    if (this.#settings.length >= limit(options.maxOutstandingSettings, 10, 1))
      return void session.destroy(MAX_PENDING_SETTINGS_ACK());
    this.#settings.push(sentSettings(pairs, callback));
    this.#showCustom(pairs);
    handle.sendSettings(pairs);
  }

  /** Settings that have no name need no acknowledgement to show. */
  #showCustom(pairs: SettingPairs): void {
    const { localSettings } = this.#connection;
    const { customSettings } = applyPairs(localSettings, pairs);
    if (customSettings) this.#connection.localSettings = { ...localSettings, customSettings };
  }

  onSettingsAck(): void {
    const connection = this.#connection;
    const { pairs, sent } = this.#settings.shift()!;
    const settings = (connection.localSettings = applyPairs(connection.localSettings, pairs));
    sent.settle(null, settings, sent.millis);
    connection.session.emit('localSettings', settings);
  }

  ping(payload: ArrayBufferView | undefined, callback: PingCallback): boolean {
    const { options, handle } = this.#connection;
    const ping: SentPing = new Sent('HTTP2PING', callback);
    if (this.#pings.length >= limit(options.maxOutstandingPings, 10)) {
      nextTick(cancelPing, ping);
      return false;
    }
    this.#pings.push(ping);
    handle.ping(payload ?? Float64Array.of(now()));
    return true;
  }

  onPingReply(payload: Buffer): void {
    const { session, meter } = this.#connection;
    const ping = this.#pings.shift();
    if (!ping) return void session.destroy(protocolError());
    const { millis } = ping;
    if (meter) meter.pingRTT = millis;
    ping.settle(null, millis, payload);
  }

  cancel(): void {
    for (const ping of this.#pings.splice(0)) nextTick(cancelPing, ping);
  }
}
