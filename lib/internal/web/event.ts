import { checkObject } from '../check.ts';
import { ERR_INVALID_THIS, ERR_MISSING_ARGS } from '../errors/common.ts';
import { now } from '../timers/clock.ts';

import type { EventTarget } from './event-target.ts';
import { defineConstants, defineInterface, isObject } from './interface.ts';

export interface EventInit {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
}

/** An event's state, which its target changes while dispatching it. */
export interface EventState extends Required<EventInit> {
  type: string;
  timeStamp: number;
  target: EventTarget | null;
  trusted: boolean;
  dispatching: boolean;
  inPassiveListener: boolean;
  canceled: boolean;
  propagationStopped: boolean;
  listenersStopped: boolean;
}

let findState: (value: object) => EventState | undefined;

/** Undefined for what is not an Event. */
export function eventState(value: unknown): EventState | undefined {
  return isObject(value) ? findState(value) : undefined;
}

function stateOf(event: Event): EventState {
  const state = eventState(event);
  if (state === undefined) throw ERR_INVALID_THIS('Event');
  return state;
}

function cancel(state: EventState): void {
  if (state.cancelable && !state.inPassiveListener) state.canceled = true;
}

export class Event {
  readonly #state: EventState;

  static {
    findState = (value) => (#state in value ? value.#state : undefined);
  }

  constructor(type: string, options: EventInit | null = null) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('type');
    if (options !== null) checkObject(options, 'options');
    this.#state = {
      type: `${type}`,
      bubbles: !!options?.bubbles,
      cancelable: !!options?.cancelable,
      composed: !!options?.composed,
      timeStamp: now(),
      target: null,
      trusted: false,
      dispatching: false,
      inPassiveListener: false,
      canceled: false,
      propagationStopped: false,
      listenersStopped: false,
    };
  }

  initEvent(type: string, bubbles = false, cancelable = false): void {
    const state = stateOf(this);
    if (arguments.length === 0) throw ERR_MISSING_ARGS('type');
    if (!state.dispatching)
      Object.assign(state, { type: `${type}`, bubbles: !!bubbles, cancelable: !!cancelable });
  }

  stopImmediatePropagation(): void {
    const state = stateOf(this);
    state.propagationStopped = state.listenersStopped = true;
  }

  stopPropagation(): void {
    stateOf(this).propagationStopped = true;
  }

  preventDefault(): void {
    cancel(stateOf(this));
  }

  composedPath(): EventTarget[] {
    const { dispatching, target } = stateOf(this);
    return dispatching ? [target!] : [];
  }

  get target(): EventTarget | null {
    return stateOf(this).target;
  }

  get currentTarget(): EventTarget | null {
    const { dispatching, target } = stateOf(this);
    return dispatching ? target : null;
  }

  get srcElement(): EventTarget | null {
    return stateOf(this).target;
  }

  get type(): string {
    return stateOf(this).type;
  }

  get cancelable(): boolean {
    return stateOf(this).cancelable;
  }

  get defaultPrevented(): boolean {
    return stateOf(this).canceled;
  }

  get timeStamp(): number {
    return stateOf(this).timeStamp;
  }

  get returnValue(): boolean {
    return !stateOf(this).canceled;
  }

  set returnValue(value: boolean) {
    const state = stateOf(this);
    if (!value) cancel(state);
  }

  get bubbles(): boolean {
    return stateOf(this).bubbles;
  }

  get composed(): boolean {
    return stateOf(this).composed;
  }

  get eventPhase(): number {
    return stateOf(this).dispatching ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get cancelBubble(): boolean {
    return stateOf(this).propagationStopped;
  }

  set cancelBubble(value: boolean) {
    stateOf(this).propagationStopped ||= !!value;
  }

  get isTrusted(): boolean {
    return stateOf(this).trusted;
  }
}

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

defineConstants([Event], PHASES);
defineInterface(Event, (event) => {
  const { type, canceled, cancelable, timeStamp } = stateOf(event);
  return { type, defaultPrevented: canceled, cancelable, timeStamp };
});

export class CustomEvent extends Event {
  readonly #detail: unknown;

  constructor(type: string, options: (EventInit & { detail?: unknown }) | null = null) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('type');
    super(type, options);
    this.#detail = options?.detail ?? null;
  }

  get detail(): unknown {
    if (!isObject(this) || !(#detail in this)) throw ERR_INVALID_THIS('CustomEvent');
    return this.#detail;
  }
}

defineInterface(CustomEvent);
