import { checkFunction, checkTimeout } from '../check.ts';
import type { EventEmitter, Listener } from '../events/emitter.ts';
import { MAX_DELAY_MS, Timeout } from '../timers/timeout.ts';

interface Watched extends EventEmitter {
  timeout?: number;
  _onTimeout(): void;
}

/** The timeout of a session or a stream. A long write that the peer is still taking counts as activity. */
export class IdleTimer {
  readonly #timeout: Timeout;
  #queuedBytes = 0;

  /** The work of setTimeout(). Returns the timer that takes the place of `current`. */
  static set(
    current: IdleTimer | null,
    target: Watched,
    ms: number,
    callback: Listener | undefined,
    queuedBytes: () => number,
  ): IdleTimer | null {
    checkTimeout(ms);
    if (callback !== undefined) checkFunction(callback, 'callback');
    target.timeout = ms;
    current?.stop();
    if (callback && ms === 0) target.removeListener('timeout', callback);
    else if (callback) target.once('timeout', callback);
    return ms === 0 ? null : new IdleTimer(target, Math.min(ms, MAX_DELAY_MS), queuedBytes);
  }

  constructor(target: Watched, ms: number, queuedBytes: () => number) {
    const expire = () => {
      const before = this.#queuedBytes;
      this.#queuedBytes = queuedBytes();
      if (this.#queuedBytes > 0 && this.#queuedBytes !== before) this.restart();
      else target._onTimeout();
    };
    this.#timeout = new Timeout(expire, ms, undefined, false, false);
  }

  restart(): void {
    this.#timeout.refresh();
  }

  stop(): void {
    this.#timeout.close();
  }
}
