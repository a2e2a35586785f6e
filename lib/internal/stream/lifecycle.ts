// A stream's construction, failure and destruction, which concern both of its sides at once.
import { AbortError } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { combineErrors, ERR_MULTIPLE_CALLBACK } from './errors.ts';
import { initStreamEvents, type Stream } from './legacy.ts';
import type { ReadableState } from './readable-state.ts';
import {
  AUTO_DESTROY,
  type Callback,
  CLOSE_EMITTED,
  CLOSED,
  CONSTRUCTING,
  DESTROYED,
  EMIT_CLOSE,
  ERROR_EMITTED,
  FAILED,
  type SideState,
  type StreamOptions,
} from './state.ts';
import type { WritableState } from './writable-state.ts';

const completion = lazy(() => import('./finished.ts'));

export interface Managed extends Stream {
  _readableState?: ReadableState;
  _writableState?: WritableState;
  readonly destroyed: boolean;
  _construct?(callback: Callback): void;
  _destroy(error: Error | null, callback: Callback): void;
  destroy(error?: Error | null): unknown;
}

/** What a `destroy` call left to do once `_construct` calls back. */
const postponed = new WeakMap<Managed, (constructError?: Error | null) => void>();

function bitsOf(stream: Managed): number {
  return (stream._readableState?.bits ?? 0) | (stream._writableState?.bits ?? 0);
}

function mark(stream: Managed, bit: number): void {
  const { _readableState: readable, _writableState: writable } = stream;
  if (readable) readable.bits |= bit;
  if (writable) writable.bits |= bit;
}

function remember(state: SideState | undefined, error: Error): void {
  if (!state || state.bits & FAILED) return;
  state.bits |= FAILED;
  state.failure = error;
}

/** Keeps a stream's first error as its `errored`. */
export function recordError(stream: Managed, error: Error | null | undefined): void {
  if (!error) return;
  // Until its stack is read, an error holds on to every receiver in it.
  void error.stack;
  remember(stream._writableState, error);
  remember(stream._readableState, error);
}

function announceError(stream: Managed, error: Error): void {
  if (bitsOf(stream) & ERROR_EMITTED) return;
  mark(stream, ERROR_EMITTED);
  stream.emit('error', error);
}

function announceClose(stream: Managed, error: Error | null | undefined): void {
  if (error) announceError(stream, error);
  mark(stream, CLOSE_EMITTED);
  if (bitsOf(stream) & EMIT_CLOSE) stream.emit('close');
}

function release(stream: Managed, reason: Error | null | undefined, callback: Callback | undefined): void {
  let released = false;
  function done(error?: Error | null): void {
    if (released) return;
    released = true;
    recordError(stream, error);
    mark(stream, CLOSED);
    if (typeof callback === 'function') callback(error);
    nextTick(announceClose, stream, error);
  }
  try {
    stream._destroy(reason || null, done);
  } catch (error) {
    done(error as Error);
  }
}

export function destroyStream(stream: Managed, reason?: Error | null, callback?: Callback): void {
  const bits = bitsOf(stream);
  if (bits & DESTROYED) {
    if (typeof callback === 'function') callback();
    return;
  }
  recordError(stream, reason);
  mark(stream, DESTROYED);
  if (bits & CONSTRUCTING)
    postponed.set(stream, (error) => release(stream, combineErrors(error, reason), callback));
  else release(stream, reason, callback);
}

/** Destroys the stream with `error`. Without `autoDestroy` it only emits it: on the next tick, if `later`. */
export function failStream(stream: Managed, error: Error, later = false): void {
  const bits = bitsOf(stream);
  if (bits & DESTROYED) return;
  if (bits & AUTO_DESTROY) {
    stream.destroy(error);
  } else if (error) {
    recordError(stream, error);
    if (later) nextTick(announceError, stream, error);
    else announceError(stream, error);
  }
}

function construct(stream: Managed, start: (stream: never) => void): void {
  let answered = false;
  function settle(error?: Error | null): void {
    if (answered) {
      failStream(stream, error ?? ERR_MULTIPLE_CALLBACK());
      return;
    }
    answered = true;
    if (stream._readableState) stream._readableState.constructed = true;
    if (stream._writableState) stream._writableState.constructed = true;
    if (bitsOf(stream) & DESTROYED) postponed.get(stream)?.(error);
    else if (error) failStream(stream, error, true);
    else start(stream as never);
  }
  const callback: Callback = (error) => nextTick(settle, error);
  try {
    stream._construct!(callback);
  } catch (error) {
    callback(error as Error);
  }
}

/** The end of every stream constructor. `start` does the work that had to wait for `_construct`. */
export function openStream<S extends Managed>(
  stream: S,
  options: StreamOptions,
  start: (stream: S) => void,
): void {
  initStreamEvents(stream, options);
  if (typeof options.destroy === 'function') stream._destroy = options.destroy;
  if (typeof options.construct === 'function') stream._construct = options.construct;
  if (typeof stream._construct === 'function') {
    mark(stream, CONSTRUCTING);
    nextTick(construct, stream, start);
  }
  if (options.signal) completion().addAbortSignal(options.signal, stream);
}

/** `await using`: destroys the stream, with an AbortError unless it was `complete`, and waits for it to close. */
export function disposeStream(stream: Managed, complete: boolean): Promise<void> {
  let reason: Error | null = null;
  if (!stream.destroyed) stream.destroy((reason = complete ? null : new AbortError()));
  return new Promise((resolve, reject) => {
    completion().finished(stream, (error) => (error && error !== reason ? reject(error) : resolve()));
  });
}
