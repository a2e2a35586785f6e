// Reading and writing a file in one go.
import { Buffer, FastBuffer } from '../buffer/buffer.ts';
import { checkBytes, toFlag } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import {
  bytesOf,
  isFd,
  type Options,
  toCreationMode,
  toFd,
  toOpenFlags,
  toOptions,
  toPath,
} from './arguments.ts';
import { encodeText } from './descriptors.ts';
import { abortable, attempt, type Plan, request, type Steps, stopIfAborted, waitFor } from './plan.ts';
import { takeStats } from './stats.ts';

// How much is written between two looks at an abort signal.
const ABORTABLE_PIECE = 512 * 1024;

/** Runs `use` on a descriptor: the caller's, or one that is opened for it and closed afterwards. */
export function* withFile<T>(file: number | Plan<number>, use: (fd: number) => Steps<T>): Steps<T> {
  if (typeof file === 'number') return yield* use(file);
  const fd = yield* file;
  let value: T;
  try {
    value = yield* use(fd);
  } catch (error) {
    yield* attempt(request('close', [fd]));
    throw error;
  }
  yield* request('close', [fd]);
  return value;
}

/** `supply` is a buffer, or a function that makes one for a size. */
function* readInto(fd: number, supply: unknown, encoding: Options['encoding']): Steps<string | Buffer> {
  const stats = yield* request('fstat', [fd], takeStats);
  const size = stats.isFile() ? stats.size : 0;
  const view: unknown = typeof supply === 'function' ? supply(size) : supply;
  checkBytes(view, 'options.buffer()');
  const room = view.byteLength;
  const tooSmall = (reason: string) => ERR_INVALID_ARG_VALUE('options.buffer.byteLength', room, reason);
  if (room < size) throw tooSmall(`is smaller than the file size of ${size} bytes`);

  let filled = 0;
  for (let count = 1; count > 0; filled += count) {
    if (filled < room) count = yield* request('read', [fd, view, filled, room - filled, -1]);
    else if ((count = yield* request('read', [fd, Buffer.alloc(1), 0, 1, -1])) > 0) {
      throw tooSmall('is too small to contain the entire file');
    }
  }
  return decode(bytesOf(view, 0, filled), encoding);
}

function decode(bytes: Buffer, encoding: Options['encoding']): string | Buffer {
  return encoding && encoding !== 'buffer' ? bytes.toString(encoding) : bytes;
}

export function readFile(file: unknown, options?: unknown): Plan<string | Buffer> {
  const { encoding, flag, signal, buffer } = toOptions(options);
  const flags = toOpenFlags(flag, 'options.flag');
  if (buffer !== undefined) {
    if (typeof buffer !== 'function') checkBytes(buffer, 'options.buffer');
    const source = isFd(file) ? toFd(file) : request('open', [toPath(file), flags, 0o666]);
    return abortable(
      withFile(source, (fd) => readInto(fd, buffer, encoding)),
      signal,
    );
  }
  const finish = (contents: string | ArrayBuffer) =>
    typeof contents === 'string' ? contents : decode(new FastBuffer(contents), encoding);
  if (isFd(file)) return abortable(request('readToEnd', [toFd(file)], finish), signal);
  const name = encoding === 'utf8' || encoding === 'utf-8' ? 'readText' : 'readFile';
  return abortable(request(name, [toPath(file), flags], finish), signal);
}

type Source = Iterable<unknown> | AsyncIterable<unknown>;

function isSource(data: unknown): data is Source {
  if (typeof data !== 'object' || data === null || ArrayBuffer.isView(data)) return false;
  return Symbol.asyncIterator in data || Symbol.iterator in data;
}

function toData(data: unknown, encoding: Options['encoding']): string | ArrayBufferView {
  if (typeof data === 'string') return encodeText(data, encoding);
  if (ArrayBuffer.isView(data)) return data;
  throw ERR_INVALID_ARG_TYPE('data', ['string', 'Buffer', 'TypedArray', 'DataView'], data);
}

function* writePiece(
  fd: number,
  data: string | ArrayBufferView,
  signal: AbortSignal | undefined,
): Steps<void> {
  if (!signal) return yield* request('writeAll', [fd, data]);
  const bytes = typeof data === 'string' ? Buffer.from(data) : bytesOf(data);
  for (let at = 0; at < bytes.length; at += ABORTABLE_PIECE) {
    yield* stopIfAborted(signal);
    yield* request('writeAll', [fd, bytes.subarray(at, at + ABORTABLE_PIECE)]);
  }
}

function* writeSource(fd: number, source: Source, { encoding, signal }: Options): Steps<void> {
  const pieces = (async function* () {
    yield* source;
  })();
  try {
    for (let step = yield* waitFor(pieces.next()); !step.done; step = yield* waitFor(pieces.next())) {
      yield* stopIfAborted(signal);
      const { value } = step;
      const isPlain = typeof value === 'string' || ArrayBuffer.isView(value);
      yield* writePiece(fd, isPlain ? toData(value, encoding) : Buffer.from(value as number[]), signal);
    }
  } finally {
    yield* waitFor(pieces.return());
  }
}

function writer(defaultFlag: string, takesSources: boolean) {
  return (file: unknown, data: unknown, given?: unknown): Plan<void> => {
    const options = toOptions(given);
    const { signal } = options;
    const flush = toFlag(options.flush, 'options.flush');
    const content = takesSources && isSource(data) ? data : toData(data, options.encoding);
    const flags = toOpenFlags(options.flag || defaultFlag);
    const mode = toCreationMode(options.mode);
    if (!isFd(file) && !signal && !isSource(content)) {
      return request('writeFile', [toPath(file), content, flags, mode, flush]);
    }
    const target = isFd(file) ? toFd(file) : request('open', [toPath(file), flags, mode]);
    const plan = withFile(target, function* (fd) {
      yield* isSource(content) ? writeSource(fd, content, options) : writePiece(fd, content, signal);
      if (flush) yield* request('fsync', [fd]);
    });
    return abortable(plan, signal);
  };
}

export const writeFile = writer('w', false);
export const appendFile = writer('a', false);

// The promise forms also take iterables and streams.
export const writeFileFrom = writer('w', true);
export const appendFileFrom = writer('a', true);
