// A stream's methods and accessors that are the same whichever sides it has.
import { captureRejectionSymbol } from '../events/emitter.ts';
import type { Stream } from './legacy.ts';
import type { Managed } from './lifecycle.ts';
import type { ReadableState } from './readable-state.ts';
import {
  type Callback,
  CLOSE_EMITTED,
  CLOSED,
  CONSTRUCTING,
  DESTROYED,
  ERROR_EMITTED,
  FAILED,
  type SideState,
} from './state.ts';
import type { WritableState } from './writable-state.ts';

export class CommonMembers {
  _destroy(error: Error | null, callback: Callback): void {
    callback(error);
  }

  /** Makes a destroyed stream usable again, as a socket that reconnects needs. */
  _undestroy(): void {
    for (const state of statesOf(this)) {
      state.bits &= ~(CONSTRUCTING | FAILED | ERROR_EMITTED | DESTROYED | CLOSED | CLOSE_EMITTED);
      state.failure = null;
      state.reopen();
    }
  }

  [captureRejectionSymbol](this: Managed, error: Error, ..._event: unknown[]): void {
    this.destroy(error);
  }

  get errored(): Error | null {
    return leadingState(this)?.failure ?? null;
  }

  get closed(): boolean {
    return ((leadingState(this)?.bits ?? 0) & CLOSED) !== 0;
  }

  get destroyed(): boolean {
    return ((leadingState(this)?.bits ?? 0) & DESTROYED) !== 0;
  }

  set destroyed(value: boolean) {
    for (const state of statesOf(this)) state.destroyed = value;
  }
}

/** Undefined on a prototype, or before the constructor has run. */
function leadingState(stream: object): SideState | undefined {
  return (stream as Managed)._readableState ?? (stream as Managed)._writableState;
}

function statesOf(stream: object): (ReadableState | WritableState)[] {
  return [(stream as Managed)._readableState, (stream as Managed)._writableState].filter((state) => !!state);
}

/** Copies them, since programs expect Readable and Writable to inherit straight from Stream. */
export function addCommonMembers(prototype: Stream): void {
  const { constructor: _, ...members } = Object.getOwnPropertyDescriptors(CommonMembers.prototype);
  Object.defineProperties(prototype, members);
}
