// A clock that moves only when told to, and the timers that wait on it.
import { MAX_DELAY_MS } from '../../timers/timeout.ts';
import { Agenda } from './agenda.ts';

export class Alarm {
  readonly id: number;
  readonly ring: () => void;
  /** An immediate's is -1, which puts it ahead of the timers that are due now. */
  readonly delay: number;
  readonly repeats: boolean;
  readonly #clock: Clock;
  #isReferenced = true;
  due = 0;

  constructor(clock: Clock, id: number, ring: () => void, delay: number, repeats: boolean) {
    this.#clock = clock;
    this.id = id;
    this.ring = ring;
    this.delay = delay;
    this.repeats = repeats;
  }

  hasRef(): boolean {
    return this.#isReferenced;
  }

  ref(): this {
    this.#isReferenced = true;
    return this;
  }

  unref(): this {
    this.#isReferenced = false;
    return this;
  }

  refresh(): this {
    this.#clock.schedule(this, this.#clock.now + this.delay);
    return this;
  }

  close(): this {
    this.#clock.cancel(this.id);
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.toPrimitive](): number {
    return this.id;
  }
}

export class Clock {
  now: number;
  #lastId = 0;
  readonly #byId = new Map<number, Alarm>();
  #agenda = new Agenda<Alarm>();

  constructor(now: number) {
    this.now = now;
  }

  /** When the furthest timer is due. */
  get horizon(): number {
    return this.#byId.values().reduce((latest, { due }) => Math.max(latest, due), this.now);
  }

  after(delay: unknown, ring: () => void, repeats = false): Alarm {
    const ms = Number(delay) > MAX_DELAY_MS ? 1 : Math.max(Number(delay) || 0, repeats ? 1 : 0);
    return new Alarm(this, ++this.#lastId, ring, ms, repeats).refresh();
  }

  soon(ring: () => void): Alarm {
    return new Alarm(this, ++this.#lastId, ring, -1, false).refresh();
  }

  schedule(alarm: Alarm, due: number): void {
    this.cancel(alarm.id);
    alarm.due = due;
    this.#agenda.add(alarm);
    this.#byId.set(alarm.id, alarm);
  }

  cancel(id: number): boolean {
    const alarm = this.#byId.get(id);
    if (alarm) this.#agenda.remove(alarm);
    return this.#byId.delete(id);
  }

  clear(): void {
    this.#agenda = new Agenda();
    this.#byId.clear();
  }

  /** The time jumps first, as in Node: every timer sees the end of the step, and counts any new delay from there. */
  advance(ms: number): void {
    this.now += ms;
    for (let alarm = this.#agenda.first; alarm && alarm.due <= this.now; alarm = this.#agenda.first) {
      if (alarm.repeats) this.schedule(alarm, alarm.due + alarm.delay);
      else this.cancel(alarm.id);
      alarm.ring();
    }
  }
}
