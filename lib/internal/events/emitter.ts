// EventEmitter. Its methods work on any object: all their state is in `_events` and `_eventsCount`.
import { callableClass } from '../callable-class.ts';
import { checkBoolean, checkFunction, checkNumber } from '../check.ts';
import { defineError } from '../errors/define.ts';
import { show } from '../errors/describe.ts';
import { lazy } from '../lazy.ts';
import { Listeners, vacate } from './listener-table.ts';

export { listenerTableClass } from './listener-table.ts';

// `process` is an emitter, so what depends on it cannot be imported outright.
const ticks = lazy(() => import('../process/tick.ts'));
const warnings = lazy(() => import('../process/warning.ts'));

export type EventName = string | symbol;
/** Any function can listen. */
export type Listener = (...args: never[]) => unknown;
export type StoredListener = ((...args: unknown[]) => unknown) & { listener?: Listener };
type ListenerList = StoredListener[] & { warned?: boolean };
/** A lone listener is stored bare, and several in an array. */
export type ListenerTable = Record<EventName, StoredListener | ListenerList | undefined>;
export interface EmitterOptions {
  captureRejections?: boolean;
}

export const errorMonitor = Symbol('events.errorMonitor');
export const captureRejectionSymbol = Symbol.for('nodejs.rejection');
/** True on an emitter that handles its listeners' rejections. The prototype holds the default. */
export const capturesRejections = Symbol('kCapture');

export const emitterDefaults = { maxListeners: 10 };

const ERR_UNHANDLED_ERROR = defineError(
  'ERR_UNHANDLED_ERROR',
  Error,
  (shown: string) => `Unhandled error. (${shown})`,
);

// An emit walks the stored array itself, up to the length that it had. Appending is therefore safe,
// and any other change is made to a copy while a walk is under way.
let walks = 0;

// These two keep an emit to many once() listeners from copying and searching the whole list for each.
let unwalkedCopy: ListenerList | undefined;
let expiring: Listener | undefined;

function editable(list: ListenerList): ListenerList {
  if (walks === 0 || list === unwalkedCopy) return list;
  const copy: ListenerList = list.slice();
  if (list.warned) copy.warned = true;
  unwalkedCopy = copy;
  return copy;
}

export function warnOfListenerLeak(message: string, details: object): void {
  const warning = Object.assign(new Error(message), { name: 'MaxListenersExceededWarning' }, details);
  warnings().emitWarning(warning);
}

function checkListenerLimit(emitter: EventEmitter, name: EventName, list: ListenerList): void {
  const limit = emitter._maxListeners ?? emitterDefaults.maxListeners;
  if (list.length <= limit || limit <= 0 || list.warned) return;
  list.warned = true;
  warnOfListenerLeak(
    `Possible EventEmitter memory leak detected. ${list.length} ${String(name)} listeners added to ` +
      `${show(emitter, { depth: -1 })}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`,
    { emitter, type: name, count: list.length },
  );
}

function register(emitter: EventEmitter, name: EventName, listener: StoredListener, first: boolean): void {
  if (typeof listener !== 'function') checkFunction(listener, 'listener');
  let table = emitter._events;
  if (table === undefined) {
    table = emitter._events = new Listeners();
    emitter._eventsCount = 0;
  } else if (table.newListener !== undefined) {
    emitter.emit('newListener', name, listener.listener ?? listener);
    table = emitter._events;
  }
  let stored = table[name];
  if (stored === undefined) {
    table[name] = listener;
    emitter._eventsCount++;
    return;
  }
  if (typeof stored === 'function') table[name] = stored = first ? [listener, stored] : [stored, listener];
  else if (first) (table[name] = stored = editable(stored)).unshift(listener);
  else stored.push(listener);
  checkListenerLimit(emitter, name, stored);
}

function selfRemoving(emitter: EventEmitter, name: EventName, listener: Listener): StoredListener {
  checkFunction(listener, 'listener');
  let spent = false;
  function once(...args: unknown[]): unknown {
    if (spent) return;
    spent = true;
    expiring = once;
    emitter.removeListener(name, once);
    expiring = undefined;
    return (listener as StoredListener).apply(emitter, args);
  }
  once.listener = listener;
  return once;
}

function storedListeners(emitter: EventEmitter, name: EventName): StoredListener[] {
  const stored = emitter._events?.[name];
  return stored === undefined ? [] : typeof stored === 'function' ? [stored] : stored.slice();
}

function reportRejection(emitter: EventEmitter, error: unknown, name: EventName, args: unknown[]): void {
  const handler = (emitter as { [captureRejectionSymbol]?: unknown })[captureRejectionSymbol];
  if (typeof handler === 'function') {
    handler.call(emitter, error, name, ...args);
    return;
  }
  // An 'error' listener that rejects too must not come back here.
  const captured = emitter[capturesRejections];
  emitter[capturesRejections] = false;
  try {
    emitter.emit('error', error);
  } finally {
    emitter[capturesRejections] = captured;
  }
}

/** Applies `captureRejections` to what a listener returned. */
export function watchResult(
  emitter: EventEmitter,
  result: unknown,
  name: EventName,
  ...args: unknown[]
): void {
  if (!emitter[capturesRejections] || result === null) return;
  try {
    const { then } = result as PromiseLike<unknown>;
    if (typeof then !== 'function') return;
    then.call(result, undefined, (error) => ticks().nextTick(reportRejection, emitter, error, name, args));
  } catch (error) {
    emitter.emit('error', error);
  }
}

function unhandled(value: unknown): Error {
  if (value instanceof Error) return value;
  let shown: string;
  try {
    shown = show(value);
  } catch {
    shown = String(value);
  }
  return Object.assign(ERR_UNHANDLED_ERROR(shown), { context: value });
}

/** The constructor's work. It is called as `EventEmitter.init`, which programs may wrap. */
function init(this: EventEmitter, options?: EmitterOptions): void {
  // A table inherited from `Child.prototype = new EventEmitter()` would be shared by all instances.
  if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) {
    this._events = new Listeners();
    this._eventsCount = 0;
  }
  this._maxListeners = this._maxListeners || undefined;
  applyCaptureOption(this, options);
}

export interface EventEmitterMembers {
  on(name: EventName, listener: Listener): this;
  off(name: EventName, listener: Listener): this;
}

export class EventEmitterMembers {
  declare _events: ListenerTable;
  declare _eventsCount: number;
  declare _maxListeners: number | undefined;
  declare [capturesRejections]: boolean;

  static init = init;

  setMaxListeners(limit: number): this {
    checkNumber(limit, 'setMaxListeners', 0);
    this._maxListeners = limit;
    return this;
  }

  getMaxListeners(): number {
    return this._maxListeners ?? emitterDefaults.maxListeners;
  }

  emit(name: EventName, ...args: unknown[]): boolean {
    if (name === 'error') {
      if (this._events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
      if (this._events?.error === undefined) throw unhandled(args[0]);
    }
    const table = this._events;
    if (table === undefined) return false;
    const stored = table[name];
    if (stored === undefined) return false;
    if (typeof stored === 'function') {
      const result = stored.apply(this, args);
      if (result !== undefined) watchResult(this, result, name, ...args);
      return true;
    }
    if (stored === unwalkedCopy) unwalkedCopy = undefined;
    walks++;
    try {
      for (let i = 0, count = stored.length; i < count; i++) {
        const result = stored[i].apply(this, args);
        if (result !== undefined) watchResult(this, result, name, ...args);
      }
    } finally {
      if (--walks === 0) unwalkedCopy = undefined;
    }
    return true;
  }

  addListener(name: EventName, listener: Listener): this {
    register(this, name, listener as StoredListener, false);
    return this;
  }

  prependListener(name: EventName, listener: Listener): this {
    register(this, name, listener as StoredListener, true);
    return this;
  }

  once(name: EventName, listener: Listener): this {
    this.on(name, selfRemoving(this, name, listener));
    return this;
  }

  prependOnceListener(name: EventName, listener: Listener): this {
    this.prependListener(name, selfRemoving(this, name, listener));
    return this;
  }

  removeListener(name: EventName, listener: Listener): this {
    if (typeof listener !== 'function') checkFunction(listener, 'listener');
    const table = this._events;
    const stored = table?.[name];
    if (stored === undefined) return this;
    const announced = table.removeListener !== undefined;
    let removed = listener;
    if (typeof stored === 'function') {
      if (stored !== listener && stored.listener !== listener) return this;
      if (announced) removed = stored.listener ?? listener;
      vacate(this, table, name);
    } else {
      let at = listener === expiring && stored[0] === listener ? 0 : stored.length - 1;
      while (at >= 0 && stored[at] !== listener && stored[at].listener !== listener) at--;
      if (at < 0) return this;
      if (announced) removed = stored[at].listener ?? listener;
      if (stored.length === 1) vacate(this, table, name);
      else if (stored.length === 2) table[name] = stored[1 - at];
      else if (at === 0) (table[name] = editable(stored)).shift();
      else (table[name] = editable(stored)).splice(at, 1);
    }
    if (announced && this._events.removeListener !== undefined) this.emit('removeListener', name, removed);
    return this;
  }

  removeAllListeners(name?: EventName): this {
    const table = this._events;
    if (table === undefined) return this;
    const announced = table.removeListener !== undefined;
    if (arguments.length > 0) {
      if (announced)
        for (const each of storedListeners(this, name!).reverse()) this.removeListener(name!, each);
      else if (table[name!] !== undefined) vacate(this, table, name!);
      return this;
    }
    if (announced) {
      for (const each of Reflect.ownKeys(table)) if (each !== 'removeListener') this.removeAllListeners(each);
      this.removeAllListeners('removeListener');
    }
    this._events = new Listeners();
    this._eventsCount = 0;
    return this;
  }

  listeners(name: EventName): Listener[] {
    return storedListeners(this, name).map((stored) => stored.listener ?? stored);
  }

  rawListeners(name: EventName): Listener[] {
    return storedListeners(this, name);
  }

  listenerCount(name: EventName, listener?: Listener): number {
    const stored = this._events?.[name];
    if (stored === undefined) return 0;
    if (listener === undefined || listener === null) return typeof stored === 'function' ? 1 : stored.length;
    return storedListeners(this, name).filter((each) => each === listener || each.listener === listener)
      .length;
  }

  eventNames(): EventName[] {
    const table = this._events;
    return this._eventsCount > 0 ? Reflect.ownKeys(table).filter((name) => table[name] !== undefined) : [];
  }
}

export function applyCaptureOption(emitter: EventEmitter, options: EmitterOptions | undefined): void {
  if (options?.captureRejections) checkBoolean(options.captureRejections, 'options.captureRejections');
  emitter[capturesRejections] = options?.captureRejections || EventEmitter.prototype[capturesRejections];
}

export type EventEmitter = EventEmitterMembers;
export const EventEmitter = callableClass(
  EventEmitterMembers,
  function EventEmitter(this: EventEmitter, options?: EmitterOptions): void {
    (EventEmitter as unknown as typeof EventEmitterMembers).init.call(this, options);
  },
);

Object.assign(EventEmitter.prototype, {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  on: EventEmitter.prototype.addListener,
  off: EventEmitter.prototype.removeListener,
});
Object.defineProperty(EventEmitter.prototype, capturesRejections, { value: false, writable: true });
