// How chunks travel through a writable side: from `write` to `_write`, then callbacks, 'drain' and 'finish'.
import { nextTick } from '../process/tick.ts';
import { Queue } from '../queue.ts';
import { ERR_MULTIPLE_CALLBACK, ERR_STREAM_DESTROYED } from './errors.ts';
import { failStream, type Managed, recordError } from './lifecycle.ts';
import { END_EMITTED } from './readable-state.ts';
import {
  AUTO_DESTROY,
  type Callback,
  CLOSE_EMITTED,
  CONSTRUCTING,
  DESTROYED,
  DISABLED,
  ERROR_EMITTED,
  FAILED,
  OBJECT_MODE,
  SYNC,
} from './state.ts';
import type { Writable } from './writable.ts';
import {
  type Acknowledgement,
  BACKLOGGED,
  ENDING,
  FINAL_CALLED,
  FINISHED,
  FLUSHING,
  ignore,
  NEED_DRAIN,
  PREFINISHED,
  SETTLE_QUEUED,
  type WaitingWrite,
  WRITING,
  type WritableState,
} from './writable-state.ts';

const HOLDS_FINISH =
  FINISHED | WRITING | BACKLOGGED | CONSTRUCTING | DESTROYED | FAILED | ERROR_EMITTED | CLOSE_EMITTED;

function sizeOf(state: WritableState, chunk: unknown): number {
  return state.bits & OBJECT_MODE ? 1 : (chunk as Buffer | string).length;
}

/** Takes a checked chunk. Returns whether the writer may go on. */
export function submit(
  stream: Writable,
  state: WritableState,
  chunk: unknown,
  encoding: BufferEncoding,
  callback: Callback,
): boolean {
  const size = sizeOf(state, chunk);
  state.length += size;
  state.pendingcb++;
  if (state.bits & (WRITING | FAILED | CONSTRUCTING) || state.corked > 0) {
    (state.backlog ??= new Queue()).push({ chunk, encoding, callback });
    state.bits |= BACKLOGGED;
  } else {
    stream._write(chunk, encoding, beginWrite(stream, state, size, callback));
    state.bits &= ~SYNC;
  }
  if (state.length < state.highWaterMark || state.length === 0)
    return (state.bits & (DESTROYED | FAILED)) === 0;
  state.bits |= NEED_DRAIN;
  return false;
}

function completionFor(stream: Writable, state: WritableState): Callback {
  return (error) => completeWrite(stream, state, error);
}

/** Notes the write that is about to start, and returns the callback to give it. */
function beginWrite(stream: Writable, state: WritableState, size: number, callback: Callback): Callback {
  state.bits |= WRITING | SYNC;
  state.writelen = size;
  if (callback !== ignore) state.writecb = callback;
  return (state.onwrite ??= completionFor(stream, state));
}

function completeWrite(stream: Writable, state: WritableState, error: Error | null | undefined): void {
  const { bits, writecb: callback } = state;
  if ((bits & WRITING) === 0) {
    failStream(stream, ERR_MULTIPLE_CALLBACK());
    return;
  }
  state.bits = bits & ~WRITING;
  state.length -= state.writelen;
  state.writelen = 0;
  if (callback !== ignore) state.writecb = ignore;
  if (error) {
    recordError(stream, error);
    if (bits & SYNC) nextTick(rejectWrite, stream, state, callback, error);
    else rejectWrite(stream, state, callback, error);
    return;
  }
  if (bits & BACKLOGGED) flushBacklog(stream, state);
  if ((bits & SYNC) === 0) settle(stream, state, callback, 1);
  else if (callback !== ignore) acknowledgeLater(stream, state, callback);
  else if ((state.bits & (NEED_DRAIN | DESTROYED | ENDING)) === 0) state.pendingcb--;
  else settleSilentWrite(stream, state);
}

/** A write without a callback that completed at once needs a tick only to emit 'drain' or to wind up. */
function settleSilentWrite(stream: Writable, state: WritableState): void {
  const { bits } = state;
  if ((bits & SETTLE_QUEUED) === 0 && (bits & DESTROYED || (bits & NEED_DRAIN && state.length === 0))) {
    state.bits |= SETTLE_QUEUED;
    nextTick(settle, stream, state, ignore, 1);
  } else {
    state.pendingcb--;
    advanceFinish(stream, state, true);
  }
}

function acknowledgeLater(stream: Writable, state: WritableState, callback: Callback): void {
  if (state.acknowledgement?.callback === callback) {
    state.acknowledgement.count++;
  } else {
    state.bits |= SETTLE_QUEUED;
    nextTick(acknowledge, stream, state, (state.acknowledgement = { callback, count: 1 }));
  }
}

function acknowledge(stream: Writable, state: WritableState, { callback, count }: Acknowledgement): void {
  state.acknowledgement = null;
  settle(stream, state, callback, count);
}

/** Tells the writer that `count` writes succeeded. */
function settle(stream: Writable, state: WritableState, callback: Callback, count: number): void {
  state.bits &= ~SETTLE_QUEUED;
  if ((state.bits & (NEED_DRAIN | ENDING | DESTROYED)) === NEED_DRAIN && state.length === 0) {
    state.bits &= ~NEED_DRAIN;
    stream.emit('drain');
  }
  for (let i = 0; i < count; i++) {
    state.pendingcb--;
    callback(null);
  }
  if (state.bits & DESTROYED) rejectWaiting(state);
  advanceFinish(stream, state, true);
}

function rejectWrite(stream: Writable, state: WritableState, callback: Callback, error: Error): void {
  state.pendingcb--;
  callback(error);
  rejectWaiting(state);
  failStream(stream, error);
}

function runEndCallbacks(state: WritableState, error: Error | null): void {
  const callbacks = state.endCallbacks;
  state.endCallbacks = null;
  if (callbacks !== null) for (const callback of callbacks) callback(error);
}

/** Fails the callbacks of waiting writes and of `end`, unless the write in progress must call back first. */
export function rejectWaiting(state: WritableState): void {
  if (state.bits & WRITING) return;
  while (state.backlog?.size) {
    const { chunk, callback } = state.backlog.shift();
    state.length -= sizeOf(state, chunk);
    if (callback !== ignore) callback(state.failure ?? ERR_STREAM_DESTROYED('write'));
  }
  state.bits &= ~BACKLOGGED;
  if (state.endCallbacks !== null) runEndCallbacks(state, state.failure ?? ERR_STREAM_DESTROYED('end'));
}

function writeBatch(stream: Writable, state: WritableState, backlog: Queue<WaitingWrite>): void {
  const batch: WaitingWrite[] & { allBuffers?: boolean } = [];
  let callbacks: Callback[] | undefined;
  let allBuffers = true;
  while (backlog.size > 0) {
    const write = backlog.shift();
    batch.push(write);
    allBuffers &&= (write.encoding as string) === 'buffer';
    if (write.callback !== ignore) (callbacks ??= []).push(write.callback);
  }
  batch.allBuffers = allBuffers;
  state.bits &= ~BACKLOGGED;
  state.pendingcb -= batch.length - 1;
  const callAll: Callback = (error) => {
    for (const callback of callbacks!) callback(error);
  };
  stream._writev!(batch, beginWrite(stream, state, state.length, callbacks ? callAll : ignore));
  state.bits &= ~SYNC;
}

/** Hands waiting writes over for as long as they complete at once. No write may be in progress. */
export function flushBacklog(stream: Writable, state: WritableState): void {
  if (state.bits & (FLUSHING | CONSTRUCTING)) return;
  const backlog = state.backlog!;
  state.bits |= FLUSHING;
  // A write that fails stops those behind it. An earlier error, such as a write after the end, does not.
  const obstacles = WRITING | DESTROYED | (~state.bits & FAILED);
  while ((state.bits & (BACKLOGGED | obstacles)) === BACKLOGGED && state.corked === 0) {
    if (backlog.size > 1 && stream._writev) {
      writeBatch(stream, state, backlog);
    } else {
      const { chunk, encoding, callback } = backlog.shift();
      if (backlog.size === 0) state.bits &= ~BACKLOGGED;
      stream._write(chunk, encoding, beginWrite(stream, state, sizeOf(state, chunk), callback));
      state.bits &= ~SYNC;
    }
  }
  state.bits &= ~FLUSHING;
}

/** Does what the writer asked for while `_construct` was running. */
export function startWriting(stream: Writable): void {
  const state = stream._writableState;
  flushBacklog(stream, state);
  advanceFinish(stream, state, false);
}

function canFinish(state: WritableState): boolean {
  return (state.bits & (ENDING | HOLDS_FINISH)) === ENDING && state.length === 0;
}

/** Takes an ended stream as far as it can go now: `_final`, 'prefinish', then 'finish', on a tick if `later`. */
export function advanceFinish(stream: Writable, state: WritableState, later: boolean): void {
  if (!canFinish(state)) return;
  if ((state.bits & FINAL_CALLED) === 0) {
    state.bits |= FINAL_CALLED;
    if (typeof stream._final === 'function') runFinal(stream, state);
    else emitPrefinish(stream, state);
  }
  if (state.pendingcb > 0) return;
  state.pendingcb++;
  if (later) nextTick(finishIfAble, stream, state);
  else finishIfAble(stream, state);
}

function emitPrefinish(stream: Writable, state: WritableState): void {
  state.bits |= PREFINISHED;
  stream.emit('prefinish');
}

function runFinal(stream: Writable, state: WritableState): void {
  let answered = false;
  function done(error?: Error | null): void {
    if (answered) {
      failStream(stream, error ?? ERR_MULTIPLE_CALLBACK());
      return;
    }
    answered = true;
    state.pendingcb--;
    if (error) {
      runEndCallbacks(state, error);
      failStream(stream, error, (state.bits & SYNC) !== 0);
    } else if (canFinish(state)) {
      emitPrefinish(stream, state);
      state.pendingcb++;
      nextTick(emitFinish, stream, state);
    }
  }
  state.pendingcb++;
  state.bits |= SYNC;
  try {
    stream._final!(done);
  } catch (error) {
    done(error as Error);
  }
  state.bits &= ~SYNC;
}

function finishIfAble(stream: Writable, state: WritableState): void {
  if (canFinish(state)) emitFinish(stream, state);
  else state.pendingcb--;
}

function emitFinish(stream: Writable, state: WritableState): void {
  state.pendingcb--;
  state.bits |= FINISHED;
  runEndCallbacks(state, null);
  stream.emit('finish');
  const readableBits = (stream as Managed)._readableState?.bits ?? AUTO_DESTROY | DISABLED;
  if (state.bits & readableBits & AUTO_DESTROY && readableBits & (END_EMITTED | DISABLED)) stream.destroy();
}
