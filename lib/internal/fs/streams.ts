import { Buffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkFunction, toFlag } from '../check.ts';
import { ERR_INVALID_THIS, ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { errnoNamed } from '../errors/system.ts';
import { genericSystemReport } from '../errors/system-report.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { ERR_STREAM_DESTROYED } from '../stream/errors.ts';
import { failStream } from '../stream/lifecycle.ts';
import { Readable } from '../stream/readable.ts';
import type { Callback } from '../stream/state.ts';
import { Writable } from '../stream/writable.ts';
import { kFile, StreamFile, toOffset, toSettings } from './stream-file.ts';

const completion = lazy(() => import('../stream/finished.ts'));

class ReadStreamMembers extends Readable {
  declare fd: number | null;
  declare start: number | undefined;
  declare end: number;
  declare pos: number | undefined;
  declare bytesRead: number;
  declare [kFile]: StreamFile;

  get autoClose(): boolean {
    if (!this._readableState) throw ERR_INVALID_THIS('ReadStream');
    return this._readableState.autoDestroy;
  }
  set autoClose(value: boolean) {
    this._readableState.autoDestroy = value;
  }

  get pending(): boolean {
    return this.fd === null;
  }

  override _construct(done: Callback): void {
    this[kFile].open(done);
  }

  override _read(wanted: number): void {
    const size = Math.min(wanted, this.end + 1 - (this.pos ?? this.bytesRead));
    if (size <= 0) return void this.push(null);
    const file = this[kFile];
    const room = Buffer.allocUnsafeSlow(size);
    file.beginCall();
    file.calls.read(
      this.fd,
      room,
      0,
      size,
      this.pos,
      (error: Error | null, count: number, buffer: Buffer = room) => {
        if (!file.endCall(error)) return;
        if (error) return failStream(this, error);
        if (!(count > 0)) return void this.push(null);
        if (this.pos !== undefined) this.pos += count;
        this.bytesRead += count;
        // A short chunk gets memory of its own: the rest of the room is uninitialised, and would be kept alive.
        const chunk = count === buffer.length ? buffer : Buffer.allocUnsafeSlow(count);
        if (chunk !== buffer) chunk.set(buffer.subarray(0, count));
        this.push(chunk);
      },
    );
  }

  override _destroy(reason: Error | null, done: Callback): void {
    this[kFile].close(reason, done);
  }

  close(callback?: Callback): void {
    if (typeof callback === 'function') completion().finished(this, callback);
    this.destroy();
  }
}

export type ReadStream = ReadStreamMembers;
export const ReadStream = callableClass(
  ReadStreamMembers,
  function ReadStream(this: ReadStream, path?: unknown, options?: unknown): unknown {
    if (!(this instanceof ReadStream)) return Reflect.construct(ReadStream, [path, options]);
    const settings = toSettings(options);
    if (settings.highWaterMark === undefined) settings.highWaterMark = 64 * 1024;
    const start = toOffset(settings.start, 'start');
    const end = settings.end === Infinity ? Infinity : (toOffset(settings.end, 'end') ?? Infinity);
    if (start !== undefined && start > end) throw ERR_OUT_OF_RANGE('start', `<= "end" (here: ${end})`, start);

    this[kFile] = new StreamFile(this, path, settings, 'r');
    checkFunction(this[kFile].calls.read, 'options.fs.read');
    this.start = start;
    this.end = end;
    this.pos = start;
    this.bytesRead = 0;
    Readable.call(this, settings);
    return undefined;
  },
);

// How many writes in a row may take nothing before the stream gives up.
const MOST_FRUITLESS_WRITES = 5;

/** What is left of `chunks` after `count` bytes. */
function without(chunks: Uint8Array[], count: number): Uint8Array[] {
  let whole = 0;
  while (whole < chunks.length && count >= chunks[whole].length) count -= chunks[whole++].length;
  const rest = chunks.slice(whole);
  if (count > 0 && rest.length > 0) rest[0] = rest[0].subarray(count);
  return rest;
}

function writeChunks(stream: WriteStream, chunks: Uint8Array[], done: Callback, fruitless = 0): void {
  const file = stream[kFile];
  const single = chunks.length === 1 && Boolean(file.calls.write);
  const syscall = single ? 'write' : 'writev';

  function afterCall(failure: NodeJS.ErrnoException | null, written: number): void {
    const wouldBlock = failure?.code === 'EAGAIN';
    const error = wouldBlock ? null : failure;
    const count = failure ? 0 : written;
    stream.bytesWritten += count;
    if (stream.pos !== undefined) stream.pos += count;
    const rest = without(chunks, count);

    if (stream.destroyed) {
      done(error ?? ERR_STREAM_DESTROYED(syscall));
      file.endCall(error);
      return;
    }
    file.endCall(error);
    if (error) done(error);
    else if (rest.length === 0) done();
    else if (count > 0) writeChunks(stream, rest, done);
    else if (fruitless < MOST_FRUITLESS_WRITES) writeChunks(stream, rest, done, fruitless + 1);
    else done(genericSystemReport(errnoNamed('EAGAIN'), syscall));
  }

  file.beginCall();
  if (single) file.calls.write(stream.fd, chunks[0], 0, chunks[0].length, stream.pos, afterCall);
  else file.calls.writev(stream.fd, chunks, stream.pos, afterCall);
}

class WriteStreamMembers extends Writable {
  declare fd: number | null;
  declare flush: boolean;
  declare start: number | undefined;
  declare pos: number | undefined;
  declare bytesWritten: number;
  declare [kFile]: StreamFile;

  get autoClose(): boolean {
    if (!this._writableState) throw ERR_INVALID_THIS('WriteStream');
    return this._writableState.autoDestroy;
  }
  set autoClose(value: boolean) {
    this._writableState.autoDestroy = value;
  }

  get pending(): boolean {
    return this.fd === null;
  }

  override _construct(done: Callback): void {
    this[kFile].open(done);
  }

  override _write(chunk: unknown, _encoding: BufferEncoding, done: Callback): void {
    writeChunks(this, [chunk as Uint8Array], done);
  }

  override _writev(writes: { chunk: unknown }[], done: Callback): void {
    writeChunks(
      this,
      writes.map(({ chunk }) => chunk as Uint8Array),
      done,
    );
  }

  override _destroy(reason: Error | null, done: Callback): void {
    this[kFile].close(reason, done);
  }

  close(callback?: Callback): void {
    if (callback && this.closed) return void nextTick(callback);
    if (callback) this.on('close', callback);
    if (!this.autoClose) this.on('finish', () => this.destroy());
    this.end();
  }

  destroySoon(...args: Parameters<Writable['end']>): this {
    return this.end(...args);
  }
}

export type WriteStream = WriteStreamMembers;
export const WriteStream = callableClass(
  WriteStreamMembers,
  function WriteStream(this: WriteStream, path?: unknown, options?: unknown): unknown {
    if (!(this instanceof WriteStream)) return Reflect.construct(WriteStream, [path, options]);
    const settings = toSettings(options);
    settings.decodeStrings = true;
    const start = toOffset(settings.start, 'start');
    const flush = toFlag(settings.flush, 'options.flush');

    this[kFile] = new StreamFile(this, path, settings, 'w');
    const { write, writev, fsync } = this[kFile].calls;
    if (write || !writev) checkFunction(write, 'options.fs.write');
    if (writev) checkFunction(writev, 'options.fs.writev');
    else Reflect.set(this, '_writev', null);
    if (flush) checkFunction(fsync, 'options.fs.fsync');
    this.flush = flush;
    this.start = start;
    this.pos = start;
    this.bytesWritten = 0;
    Writable.call(this, settings);
    if (settings.encoding) this.setDefaultEncoding(settings.encoding as BufferEncoding);
    return undefined;
  },
);
