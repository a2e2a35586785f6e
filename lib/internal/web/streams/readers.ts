// The two kinds of reader.
import { checkNumber } from '../../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE } from '../../errors/common.ts';
import { defineInterface, toDictionary } from '../interface.ts';
import { ByteOutlet } from './byte-outlet.ts';
import { checkTransferable } from './controllers.ts';
import { invalidState, rejectState, rejectThis, wrongThis } from './errors.ts';
import { type Outlet, type Read, ReadLock } from './outlet.ts';

/** Where a ReadableStream keeps its outlet. */
export const kOutlet = Symbol('outlet');
const kPlainLock = Symbol('lock');
const kByobLock = Symbol('lock');
const kStream = Symbol('stream');
const DETACHED = 'The reader is not attached to a stream';

export interface ReadResult {
  value: unknown;
  done: boolean;
}

export function outletOf(stream: unknown, name: string): Outlet {
  const outlet = (stream as { [kOutlet]?: Outlet } | undefined)?.[kOutlet];
  if (outlet === undefined) throw ERR_INVALID_ARG_TYPE(name, 'ReadableStream', stream);
  return outlet;
}

export class PromisedRead implements Read {
  #resolve!: (result: ReadResult) => void;
  #reject!: (error: unknown) => void;
  // V8 inlines this, and not Promise.withResolvers: see "tee".
  readonly promise = new Promise<ReadResult>((resolve, reject) => {
    this.#resolve = resolve;
    this.#reject = reject;
  });

  onChunk(value: unknown): void {
    this.#resolve({ value, done: false });
  }

  onEnd(value?: ArrayBufferView): void {
    this.#resolve({ value, done: true });
  }

  onError(error: unknown): void {
    this.#reject(error);
  }
}

export const readQueued = (outlet: Outlet) => Promise.resolve({ value: outlet.take(), done: false });

function cancelThrough({ outlet }: ReadLock, reason: unknown): Promise<void> {
  return outlet ? outlet.cancel(reason) : rejectState(DETACHED);
}

export class ReadableStreamDefaultReader {
  declare [kPlainLock]: ReadLock;
  declare [kStream]: unknown;

  constructor(stream: unknown) {
    this[kPlainLock] = new ReadLock(outletOf(stream, 'stream'));
    this[kStream] = stream;
  }

  read(): Promise<ReadResult> {
    if (!this?.[kPlainLock]) return rejectThis('ReadableStreamDefaultReader');
    const { outlet } = this[kPlainLock];
    if (outlet === undefined) return rejectState(DETACHED);
    if (outlet.hasChunk) return readQueued(outlet);
    const read = new PromisedRead();
    outlet.read(read);
    return read.promise;
  }

  releaseLock(): void {
    (this?.[kPlainLock] ?? wrongThis('ReadableStreamDefaultReader')).release();
    this[kStream] = undefined;
  }

  get closed(): Promise<void> {
    return this?.[kPlainLock]?.closed.promise ?? rejectThis('ReadableStreamDefaultReader');
  }

  cancel(reason: unknown = undefined): Promise<void> {
    return this?.[kPlainLock]
      ? cancelThrough(this[kPlainLock], reason)
      : rejectThis('ReadableStreamDefaultReader');
  }
}

function minimumOf(view: ArrayBufferView, options: { min?: number } | undefined): number {
  const { min = 1 } = toDictionary(options, 'options');
  checkNumber(min, 'options.min');
  if (!Number.isInteger(min)) throw ERR_INVALID_ARG_VALUE('options.min', min, 'must be an integer');
  if (min < 1) throw ERR_INVALID_ARG_VALUE('options.min', min, 'must be greater than 0');
  const unit = 'length' in view ? 'length' : 'byteLength';
  if (min > (view as Uint8Array)[unit]) throw ERR_OUT_OF_RANGE('options.min', `<= view.${unit}`, min);
  return min;
}

export class ReadableStreamBYOBReader {
  declare [kByobLock]: ReadLock;
  declare [kStream]: unknown;

  constructor(stream: unknown) {
    const outlet = outletOf(stream, 'stream');
    if (!outlet.lock && !(outlet instanceof ByteOutlet))
      throw ERR_INVALID_ARG_VALUE('stream', stream, 'must be a byte stream');
    this[kByobLock] = new ReadLock(outlet, true);
    this[kStream] = stream;
  }

  read(view: unknown, options: { min?: number } | undefined = undefined): Promise<ReadResult> {
    if (!this?.[kByobLock]) return rejectThis('ReadableStreamBYOBReader');
    const read = new PromisedRead();
    try {
      checkTransferable(view, 'view');
      if (view.buffer.detached || view.byteLength === 0)
        throw invalidState('View or Viewed ArrayBuffer is zero-length or detached');
      const min = minimumOf(view, options);
      const { outlet } = this[kByobLock];
      if (outlet === undefined) throw invalidState(DETACHED);
      (outlet as ByteOutlet).readInto(view, min, read);
    } catch (error) {
      read.onError(error);
    }
    return read.promise;
  }

  releaseLock(): void {
    (this?.[kByobLock] ?? wrongThis('ReadableStreamBYOBReader')).release();
    this[kStream] = undefined;
  }

  get closed(): Promise<void> {
    return this?.[kByobLock]?.closed.promise ?? rejectThis('ReadableStreamBYOBReader');
  }

  cancel(reason: unknown = undefined): Promise<void> {
    return this?.[kByobLock]
      ? cancelThrough(this[kByobLock], reason)
      : rejectThis('ReadableStreamBYOBReader');
  }
}

defineInterface(ReadableStreamDefaultReader, (reader) => ({
  stream: reader[kStream],
  readRequests: reader[kPlainLock].outlet?.reads.size ?? 0,
  close: reader.closed,
}));
defineInterface(ReadableStreamBYOBReader, (reader) => ({
  stream: reader[kStream],
  readIntoRequests: reader[kByobLock].outlet?.reads.size ?? 0,
  close: reader.closed,
}));
