// Operations on descriptors.
import { Buffer } from '../buffer/buffer.ts';
import { findEncoding } from '../buffer/encodings.ts';
import { checkBytes, checkInt32, checkInteger, toFileMode } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE } from '../errors/common.ts';
import {
  bytesOf,
  type Options,
  toCreationMode,
  toFd,
  toOpenFlags,
  toOwner,
  toPath,
  toSeconds,
  toSize,
} from './arguments.ts';
import { abortable, known, type Plan, request } from './plan.ts';
import { statsTaker } from './stats.ts';

export const open = (path: unknown, flags?: unknown, mode?: unknown) =>
  request('open', [toPath(path), toOpenFlags(flags), toCreationMode(mode)]);
export const close = (fd: unknown) => request('close', [toFd(fd)]);
export const fsync = (fd: unknown) => request('fsync', [toFd(fd)]);
export const fdatasync = (fd: unknown) => request('fdatasync', [toFd(fd)]);
export const fstat = (fd: unknown, options?: unknown) =>
  abortable(request('fstat', [toFd(fd)], statsTaker(options)), (options as Options | undefined)?.signal);

export function ftruncate(fd: unknown, size?: unknown) {
  const length = toSize(size);
  return request('ftruncate', [toFd(fd), length]);
}

export function fchmod(fd: unknown, mode: unknown) {
  const bits = toFileMode(mode, 'mode');
  return request('fchmod', [toFd(fd), bits]);
}

export function fchown(fd: unknown, uid: unknown, gid: unknown) {
  const owners = [toOwner(uid, 'uid'), toOwner(gid, 'gid')] as const;
  return request('fchown', [toFd(fd), ...owners]);
}

export function futimes(fd: unknown, atime: unknown, mtime: unknown) {
  const times = [toSeconds(atime, 'atime'), toSeconds(mtime, 'mtime')] as const;
  return request('futimes', [toFd(fd), ...times]);
}

const HERE = -1;

interface Range {
  buffer?: unknown;
  offset?: unknown;
  length?: unknown;
  position?: unknown;
}

/** A read or a write whose arguments are checked, with the buffer that its result must mention. */
export interface Transfer {
  plan: Plan<number>;
  buffer: unknown;
}

function toRange(value: unknown, name: string): Range {
  if (value === undefined || value === null) return {};
  if (typeof value !== 'object' || Array.isArray(value)) throw ERR_INVALID_ARG_TYPE(name, 'Object', value);
  return value;
}

function toReadPosition(position: unknown, length: number): number | bigint {
  if (position === undefined || position === null) return HERE;
  if (typeof position === 'number') {
    checkInteger(position, 'position', HERE);
    return position;
  }
  if (typeof position !== 'bigint') throw ERR_INVALID_ARG_TYPE('position', ['integer', 'bigint'], position);
  const last = 2n ** 63n - 1n - BigInt(length);
  if (position < HERE || position > last) throw ERR_OUT_OF_RANGE('position', `>= -1 && <= ${last}`, position);
  return position;
}

/** Whatever is not an offset means the descriptor's own position. */
function toLoosePosition(position: unknown): number | bigint {
  if (typeof position === 'bigint') return position < 2n ** 63n ? position : toReadPosition(position, 0);
  return Number.isSafeInteger(position) ? (position as number) : HERE;
}

function readRange(fd: number, buffer: unknown, offset: unknown, size: unknown, position: unknown): Transfer {
  checkBytes(buffer);
  offset ??= 0;
  checkInteger(offset, 'offset', 0);
  const room = buffer.byteLength - offset;
  const length = size === undefined ? Math.min(room, 2 ** 31 - 1) : Number(size) | 0;
  const at = toReadPosition(position, length);
  if (length === 0) return { plan: known(0), buffer };
  if (buffer.byteLength === 0)
    throw ERR_INVALID_ARG_VALUE('buffer', buffer, 'is empty and cannot be written');
  if (length < 0) throw ERR_OUT_OF_RANGE('length', '>= 0', length);
  if (length > room) throw ERR_OUT_OF_RANGE('length', `<= ${room}`, length);
  return { plan: request('read', [fd, buffer, offset, length, at]), buffer };
}

/** Takes (buffer, offset, length, position), (buffer, options) or (options). */
export function read(fd: unknown, ...args: unknown[]): Transfer {
  const file = toFd(fd);
  const [first, second, length, position] = args;
  if (args.length > 2) return readRange(file, first, second, length, position);
  const bufferGiven = args.length === 2 || ArrayBuffer.isView(first);
  if (bufferGiven) checkBytes(first);
  const range = toRange(bufferGiven ? second : first, 'options');
  const { buffer = Buffer.alloc(16384) } = bufferGiven ? { buffer: first } : range;
  return readRange(file, buffer, range.offset, range.length, range.position);
}

/** The synchronous form has no way to hand out a buffer of its own. */
export function readIntoGiven(fd: unknown, buffer: unknown, ...rest: unknown[]): Transfer {
  checkBytes(buffer);
  return read(fd, buffer, ...rest);
}

/** Text as the engine takes it: a string only if that means UTF-8. */
export function encodeText(text: string, encoding: unknown): string | Buffer {
  const name = encoding === undefined ? 'utf8' : (findEncoding(encoding) ?? 'utf8');
  return name === 'utf8' ? text : Buffer.from(text, name);
}

/** Takes (buffer, offset, length, position), (buffer, options) or (string, position, encoding). */
export function write(
  fd: unknown,
  buffer: unknown,
  second?: unknown,
  third?: unknown,
  fourth?: unknown,
): Transfer {
  const file = toFd(fd);
  if (typeof buffer === 'string') {
    if (third !== undefined && findEncoding(third) === 'hex' && buffer.length % 2 !== 0) {
      throw ERR_INVALID_ARG_VALUE('encoding', third, `is invalid for data of length ${buffer.length}`);
    }
    return { plan: request('write', [file, encodeText(buffer, third), toLoosePosition(second)]), buffer };
  }
  if (!ArrayBuffer.isView(buffer)) {
    throw ERR_INVALID_ARG_TYPE('buffer', ['string', 'Buffer', 'TypedArray', 'DataView'], buffer);
  }
  const range: Range =
    typeof second === 'object' && second !== null
      ? second
      : { offset: second, length: third, position: fourth };
  const offset = range.offset ?? 0;
  checkInteger(offset, 'offset', 0);
  const size = buffer.byteLength;
  const length = typeof range.length === 'number' ? range.length : size - offset;
  if (offset > size) throw ERR_OUT_OF_RANGE('offset', `<= ${size}`, offset);
  if (length > size - offset) throw ERR_OUT_OF_RANGE('length', `<= ${size - offset}`, length);
  if (length < 0) throw ERR_OUT_OF_RANGE('length', '>= 0', length);
  checkInt32(length, 'length', 0);
  const data = length === size ? buffer : bytesOf(buffer, offset, length);
  return { plan: request('write', [file, data, toLoosePosition(range.position)]), buffer };
}

function toViews(buffers: unknown): ArrayBufferView[] {
  const views = Array.isArray(buffers) ? Array.from(buffers) : undefined;
  if (!views?.every(ArrayBuffer.isView)) throw ERR_INVALID_ARG_TYPE('buffers', 'ArrayBufferView[]', buffers);
  return views;
}

export function readv(fd: unknown, buffers: unknown, position?: unknown): Transfer {
  const views = toViews(buffers);
  return { plan: request('readv', [toFd(fd), views, toLoosePosition(position)]), buffer: buffers };
}

export function writev(fd: unknown, buffers: unknown, position?: unknown): Transfer {
  const views = toViews(buffers);
  const plan = views.length > 0 ? request('writev', [toFd(fd), views, toLoosePosition(position)]) : known(0);
  return { plan, buffer: buffers };
}
