import { checkAbortSignal } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_THIS, ERR_MISSING_ARGS } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { show } from '../errors/describe.ts';
import { emitterDefaults, warnOfListenerLeak } from '../events/emitter.ts';
import { nextTick } from '../process/tick.ts';
import { emitWarning } from '../process/warning.ts';
import { Roster } from '../roster.ts';
import { CustomEvent, Event, type EventState, eventState } from './event.ts';
import { defineInterface, isObject, toDictionary } from './interface.ts';

export { CustomEvent, Event };

const ERR_EVENT_RECURSION = defineError(
  'ERR_EVENT_RECURSION',
  Error,
  (type: string) => `The event "${type}" is already being dispatched`,
);

type Handler = (event: Event) => unknown;
type Callback = Handler | { handleEvent?: Handler };

/** An option of `addEventListener`: the listener runs in spite of `stopImmediatePropagation`. */
export const unstoppable = Symbol('unstoppable');
/** An option of `addEventListener`: the listener gets the value that `dispatchValue` is given. */
export const takesValue = Symbol('takesValue');
/** A method that a subclass may have. It is told how many listeners a type has after each change. */
export const listenersChanged = Symbol('listenersChanged');
export const maxListeners = Symbol('maxListeners');
const listeners = Symbol('listeners');
const handlers = Symbol('handlers');

interface ListenerOptions {
  capture?: boolean;
  once?: boolean;
  passive?: boolean;
  signal?: AbortSignal;
  [unstoppable]?: boolean;
  [takesValue]?: boolean;
}

interface Registration {
  readonly callback: Callback;
  readonly key: object;
  /** Tells a dispatch which listeners were added after it began. */
  readonly serial: number;
  readonly once: boolean;
  readonly passive: boolean;
  readonly unstoppable: boolean;
  readonly takesValue: boolean;
  /** Tells a dispatch which were removed. */
  removed: boolean;
  /** Stops watching the `signal` option. */
  release: (() => void) | null;
}

/** The listeners of one type, in order. A signal may have thousands, so each is found by a key. */
type Listeners = Roster<object, Registration> & { warned?: boolean };

const captureKeys = new WeakMap<Callback, object>();
let lastSerial = 0;

/** A callback can be registered twice, once for each phase. */
function keyOf(callback: Callback, capture: boolean): object {
  if (!capture) return callback;
  if (!captureKeys.has(callback)) captureKeys.set(callback, {});
  return captureKeys.get(callback)!;
}

export function isEventTarget(value: unknown): value is EventTarget {
  return (value as EventTarget | undefined)?.[listeners] !== undefined;
}

function checkTarget(target: EventTarget): void {
  if (!isEventTarget(target)) throw ERR_INVALID_THIS('EventTarget');
}

/** False for null and undefined, which are allowed and do nothing. */
function isCallback(callback: unknown): callback is Callback {
  if (callback === null || callback === undefined) return false;
  if (!isObject(callback)) throw ERR_INVALID_ARG_TYPE('listener', 'EventListener', callback);
  return true;
}

function unregister(target: EventTarget, type: string, key: object): void {
  const ofType = target[listeners]?.get(type);
  const registration = ofType?.get(key);
  if (ofType === undefined || registration === undefined) return;
  ofType.delete(key);
  registration.removed = true;
  if (ofType.size === 0) target[listeners]!.delete(type);
  registration.release?.();
  target[listenersChanged]?.(type, ofType.size);
}

function checkListenerLimit(target: EventTarget, type: string, ofType: Listeners): void {
  const limit = target[maxListeners];
  const count = ofType.size;
  if (limit <= 0 || count <= limit || ofType.warned) return;
  ofType.warned = true;
  warnOfListenerLeak(
    `Possible EventTarget memory leak detected. ${count} ${type} listeners added to ` +
      `${show(target, { depth: -1 })}. MaxListeners is ${limit}. Use events.setMaxListeners() to increase limit`,
    { target, type, count },
  );
}

/** Removes a listener when `signal` aborts, without the signal keeping the target alive. */
function removeOnAbort(
  signal: AbortSignal,
  target: WeakRef<EventTarget>,
  type: string,
  listener: WeakRef<Registration>,
) {
  function remove(): void {
    const [live, registration] = [target.deref(), listener.deref()];
    if (live && registration) unregister(live, type, registration.key);
  }
  signal.addEventListener('abort', remove, { once: true, [unstoppable]: true } as ListenerOptions);
  return () => signal.removeEventListener('abort', remove);
}

function rethrow(error: unknown): never {
  throw error;
}

function reportUncaught(error: unknown): void {
  nextTick(rethrow, error);
}

function invoke(target: EventTarget, callback: Callback, event: Event): void {
  try {
    const result =
      typeof callback === 'function' ? callback.call(target, event) : callback.handleEvent?.(event);
    if (typeof (result as Promise<unknown> | undefined)?.then === 'function') {
      (result as Promise<unknown>).then(undefined, reportUncaught);
    }
  } catch (error) {
    reportUncaught(error);
  }
}

function dispatch(target: EventTarget, event: Event, state: EventState): void {
  state.target = target;
  const ofType = target[listeners]?.get(state.type);
  if (ofType === undefined) return;
  const newest = lastSerial;
  state.dispatching = true;
  for (const registration of ofType.values()) {
    if (registration.serial > newest) break;
    if (registration.removed || (state.listenersStopped && !registration.unstoppable)) continue;
    if (registration.once) unregister(target, state.type, registration.key);
    state.inPassiveListener = registration.passive;
    invoke(target, registration.callback, event);
  }
  state.inPassiveListener = state.dispatching = false;
}

export interface EventTarget {
  [listenersChanged]?(type: string, count: number): void;
}

export class EventTarget {
  [listeners]: Map<string, Listeners> | null = null;
  [maxListeners] = emitterDefaults.maxListeners;
  /** The values of the `on...` attributes. */
  declare [handlers]?: Map<string, { value: unknown; listener: Handler }>;

  addEventListener(type: string, callback: Callback | null, options: ListenerOptions | boolean = {}): void {
    checkTarget(this);
    if (arguments.length < 2) throw ERR_MISSING_ARGS('type', 'listener');
    const given = typeof options === 'boolean' ? { capture: options } : toDictionary(options, 'options');
    const { capture, once, passive, signal } = given;
    checkAbortSignal(signal, 'options.signal');
    if (!isCallback(callback)) {
      const warning = new Error(`addEventListener called with ${callback} which has no effect.`);
      emitWarning(
        Object.assign(warning, { name: 'AddEventListenerArgumentTypeWarning', target: this, type }),
      );
      return;
    }
    type = `${type}`;
    if (signal?.aborted) return;

    const byType = (this[listeners] ??= new Map<string, Listeners>());
    let ofType = byType.get(type);
    if (ofType === undefined) byType.set(type, (ofType = new Roster()));
    const key = keyOf(callback, !!capture);
    if (ofType.get(key) !== undefined) return;
    const registration: Registration = {
      callback,
      key,
      serial: ++lastSerial,
      once: !!once,
      passive: !!passive,
      unstoppable: given[unstoppable] === true,
      takesValue: given[takesValue] === true,
      removed: false,
      release: null,
    };
    ofType.set(key, registration);
    if (signal)
      registration.release = removeOnAbort(signal, new WeakRef(this), type, new WeakRef(registration));
    checkListenerLimit(this, type, ofType);
    this[listenersChanged]?.(type, ofType.size);
  }

  removeEventListener(
    type: string,
    callback: Callback | null,
    options: ListenerOptions | boolean = {},
  ): void {
    checkTarget(this);
    if (arguments.length < 2) throw ERR_MISSING_ARGS('type', 'listener');
    if (!isCallback(callback)) return;
    unregister(this, `${type}`, keyOf(callback, typeof options === 'boolean' ? options : !!options?.capture));
  }

  dispatchEvent(event: Event): boolean {
    checkTarget(this);
    if (arguments.length === 0) throw ERR_MISSING_ARGS('event');
    const state = eventState(event);
    if (state === undefined) throw ERR_INVALID_ARG_TYPE('event', 'Event', event);
    if (state.dispatching) throw ERR_EVENT_RECURSION(state.type);
    dispatch(this, event, state);
    return !state.canceled;
  }
}

defineInterface(EventTarget, () => ({}));

export function isHeard(target: EventTarget, type: string): boolean {
  return target[listeners]?.has(type) === true;
}

/** Dispatches an event that the runtime itself raises. */
export function dispatchTrusted(target: EventTarget, event: Event): void {
  const state = eventState(event)!;
  state.trusted = true;
  dispatch(target, event, state);
}

/** Gives `value` to the listeners that take one. Only if there are others does it make an event. */
export function dispatchValue<Target extends EventTarget>(
  target: Target,
  type: string,
  value: unknown,
  extra: unknown,
  makeEvent: (target: Target, type: string, value: unknown, extra: unknown) => Event,
): boolean {
  const ofType = target[listeners]?.get(type);
  if (ofType === undefined) return false;
  const newest = lastSerial;
  let event: Event | undefined;
  let state: EventState | undefined;
  for (const registration of ofType.values()) {
    if (registration.serial > newest || state?.listenersStopped) break;
    if (registration.removed) continue;
    if (registration.once) unregister(target, type, registration.key);
    if (state === undefined && !registration.takesValue) {
      state = eventState((event = makeEvent(target, type, value, extra)))!;
      state.target = target;
      state.dispatching = true;
    }
    invoke(target, registration.callback, (registration.takesValue ? value : event) as Event);
  }
  if (state) state.dispatching = false;
  return true;
}

export const typesOf = (target: EventTarget): string[] => [...(target[listeners]?.keys() ?? [])];

export function callbacksOf(target: EventTarget, type: string): Callback[] {
  return Array.from(target[listeners]?.get(type)?.values() ?? [], ({ callback }) => callback);
}

/** Defines the attribute `on<type>`, whose function keeps its place among the listeners when replaced. */
export function defineEventHandler(prototype: EventTarget, type: string): void {
  const { addEventListener, removeEventListener } = EventTarget.prototype;
  Object.defineProperty(prototype, `on${type}`, {
    enumerable: true,
    configurable: true,
    get(this: EventTarget): unknown {
      checkTarget(this);
      return this[handlers]?.get(type)?.value ?? null;
    },
    set(this: EventTarget, value: unknown): void {
      checkTarget(this);
      const slots = (this[handlers] ??= new Map());
      let slot = slots.get(type);
      if (slot === undefined)
        slots.set(type, (slot = { value, listener: (event: Event) => slot.value.call(this, event) }));
      slot.value = isObject(value) ? value : null;
      (typeof value === 'function' ? addEventListener : removeEventListener).call(this, type, slot.listener);
    },
  });
}
