// A writable side's flags and waiting writes. writing.ts decides when they change.
import type { Queue } from '../queue.ts';
import {
  AUTO_DESTROY,
  type Callback,
  DISABLED,
  defineStateFields,
  ENDED,
  FIRST_OWN_BIT,
  initialBits,
  initialEncoding,
  initialMark,
  NO_OPTIONS,
  type SideState,
  type StreamOptions,
  setBits,
} from './state.ts';

/** `end` was called. */
export const ENDING = FIRST_OWN_BIT;
export const FINAL_CALLED = FIRST_OWN_BIT << 1;
export const PREFINISHED = FIRST_OWN_BIT << 2;
export const FINISHED = FIRST_OWN_BIT << 3;
export const NEED_DRAIN = FIRST_OWN_BIT << 4;
export const DECODE_STRINGS = FIRST_OWN_BIT << 5;
/** `_write` or `_writev` was called and has not called back yet. */
export const WRITING = FIRST_OWN_BIT << 6;
/** The backlog is not empty. */
export const BACKLOGGED = FIRST_OWN_BIT << 7;
/** The backlog is being handed to `_write`. */
export const FLUSHING = FIRST_OWN_BIT << 8;
/** A tick is queued that will look for a 'drain' to emit. */
export const SETTLE_QUEUED = FIRST_OWN_BIT << 9;

export interface WaitingWrite {
  chunk: unknown;
  encoding: BufferEncoding;
  callback: Callback;
}

/** A run of writes that completed at once and share a callback, and so share the tick that calls it. */
export interface Acknowledgement {
  callback: Callback;
  count: number;
}

/** The callback of a write that has none. */
export const ignore: Callback = () => {};

export interface WritableState extends SideState {
  writable: boolean | undefined;
  ending: boolean;
  finalCalled: boolean;
  prefinished: boolean;
  finished: boolean;
  needDrain: boolean;
  decodeStrings: boolean;
  writing: boolean;
  bufferProcessing: boolean;
}

export class WritableState {
  declare corked: number;
  /** Callbacks that must run before 'finish'. */
  declare pendingcb: number;
  /** The size and the callback of the write in progress. */
  declare writelen: number;
  declare writecb: Callback;
  /** The callback that `_write` gets, made on the first write. */
  declare onwrite: Callback | null;
  declare backlog: Queue<WaitingWrite> | null;
  declare acknowledgement: Acknowledgement | null;
  declare endCallbacks: Callback[] | null;

  constructor(options?: StreamOptions | null, _stream?: unknown, isDuplex = false) {
    options ??= NO_OPTIONS;
    const bits = initialBits(options, options.objectMode || (isDuplex && options.writableObjectMode));
    this.bits = options.decodeStrings === false ? bits : bits | DECODE_STRINGS;
    this.highWaterMark = initialMark(
      options,
      'writable',
      isDuplex ? options.writableHighWaterMark : undefined,
      bits,
    );
    this.length = 0;
    this.failure = null;
    this.defaultEncoding = initialEncoding(options);
    this.corked = 0;
    this.pendingcb = 0;
    this.writelen = 0;
    this.writecb = ignore;
    this.onwrite = null;
    this.backlog = null;
    this.acknowledgement = null;
    this.endCallbacks = null;
  }

  /** A copy of the waiting writes. */
  getBuffer(): WaitingWrite[] {
    return this.backlog?.toArray() ?? [];
  }

  get buffered(): WaitingWrite[] {
    return this.getBuffer();
  }

  get bufferedRequestCount(): number {
    return this.backlog?.size ?? 0;
  }

  /** Whether this side is done, so that the end of the readable one may destroy the stream. */
  allowsAutoDestroy(): boolean {
    return (this.bits & AUTO_DESTROY) !== 0 && (this.bits & (FINISHED | DISABLED)) !== 0;
  }

  /** Back to before the end, unless this side was turned off. */
  reopen(): void {
    this.bits &= ~(FINAL_CALLED | PREFINISHED);
    setBits(this, ENDING | ENDED | FINISHED, this.bits & DISABLED);
  }
}

defineStateFields(WritableState.prototype, 'writable', {
  ending: ENDING,
  finalCalled: FINAL_CALLED,
  prefinished: PREFINISHED,
  finished: FINISHED,
  needDrain: NEED_DRAIN,
  decodeStrings: DECODE_STRINGS,
  writing: WRITING,
  bufferProcessing: FLUSHING,
});
