// Checks a caller's options, and opens the native codec that they describe.
import * as native from 'binding:zlib';
import buffer from '../../buffer.ts';
import { isAnyArrayBuffer } from '../buffer/statics.ts';
import { checkBoolean, checkInteger, checkNumber } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_NOT_IMPLEMENTED, ERR_OUT_OF_RANGE } from '../errors/common.ts';
import { constants } from './constants.ts';
import {
  ERR_BROTLI_INVALID_PARAM,
  ERR_ZLIB_INITIALIZATION_FAILED,
  ERR_ZSTD_INVALID_PARAM,
} from './errors.ts';

const { kMaxLength } = buffer;
const { Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH, Z_BLOCK } = constants;

/** One direction of one format. */
export interface Mode {
  readonly format: number;
  readonly compresses: boolean;
}

export interface Options {
  chunkSize?: unknown;
  flush?: unknown;
  finishFlush?: unknown;
  maxOutputLength?: unknown;
  windowBits?: unknown;
  level?: unknown;
  memLevel?: unknown;
  strategy?: unknown;
  params?: unknown;
  pledgedSrcSize?: unknown;
  dictionary?: unknown;
  rejectGarbageAfterEnd?: unknown;
  info?: unknown;
  signal?: unknown;
}

/** Each library numbers its flushes in its own way. The engine's numbers are zlib's. */
interface Flushes {
  readonly toEngine: readonly number[];
  readonly finish: number;
  /** What flush() does when given no kind. */
  readonly usual: number;
}

const DEFLATE_FLUSHES: Flushes = {
  toEngine: [Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH, Z_BLOCK],
  finish: Z_FINISH,
  usual: Z_FULL_FLUSH,
};
const ZSTD_FLUSHES: Flushes = { toEngine: [Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH], finish: 2, usual: 1 };
// Emitting no metadata is a flush.
const BROTLI_FLUSHES: Flushes = { ...ZSTD_FLUSHES, toEngine: [...ZSTD_FLUSHES.toEngine, Z_SYNC_FLUSH] };

export interface Settings {
  readonly handle: native.CodecHandle;
  readonly flushes: Flushes;
  readonly flush: number;
  readonly finishFlush: number;
  readonly chunkSize: number;
  readonly maxOutputLength: number;
  readonly level: number | undefined;
  readonly strategy: number;
}

/** A whole number within bounds. Undefined and NaN stand for `fallback`. */
export function ranged<T>(value: unknown, name: string, min: number, max: number, fallback: T): number | T {
  if (value === undefined || Number.isNaN(value)) return fallback;
  checkNumber(value, name);
  if (!Number.isFinite(value)) throw ERR_OUT_OF_RANGE(name, 'a finite number', value);
  if (value >= min && value <= max) return Math.trunc(value);
  throw ERR_OUT_OF_RANGE(name, max === Infinity ? `>= ${min}` : `>= ${min} and <= ${max}`, value);
}

function windowBitsOf({ format, compresses }: Mode, value: unknown): number {
  // Zero leaves it to the stream's header.
  if (!compresses && format !== native.RAW_DEFLATE && (value ?? 0) === 0) return 0;
  return ranged(value, 'options.windowBits', compresses && format === native.GZIP ? 9 : 8, 15, 15);
}

/** Keys and values in turn. */
function parametersOf({ format, compresses }: Mode, params: unknown): number[] | undefined {
  if (!params) return undefined;
  const isBrotli = format === native.BROTLI;
  const zstdLast = compresses ? constants.ZSTD_c_overlapLog : constants.ZSTD_d_windowLogMax;
  const last = isBrotli ? constants.BROTLI_PARAM_NDIRECT : zstdLast;
  const chosen = new Map<number, number>();
  for (const [name, value] of Object.entries(params)) {
    const key = Number(name);
    if (!Number.isInteger(key) || key < 0 || key > last || chosen.has(key)) {
      throw (isBrotli ? ERR_BROTLI_INVALID_PARAM : ERR_ZSTD_INVALID_PARAM)(name);
    }
    if (typeof value !== 'boolean') checkNumber(value, 'options.params[key]');
    chosen.set(key, Number(value) | 0);
  }
  // To brotli's interface in Node, -1 means unset.
  return [...chosen].filter(([, value]) => !isBrotli || value !== -1).flat();
}

function dictionaryOf(value: unknown): ArrayBufferView | ArrayBufferLike | undefined {
  if (value === undefined || ArrayBuffer.isView(value) || isAnyArrayBuffer(value)) return value;
  throw ERR_INVALID_ARG_TYPE(
    'options.dictionary',
    ['Buffer', 'TypedArray', 'DataView', 'ArrayBuffer'],
    value,
  );
}

function pledgeOf(value: unknown): number | undefined {
  if (value !== undefined) checkInteger(value, 'pledgedSrcSize', 0);
  return value;
}

export function open(mode: Mode, options: Options): Settings {
  const { format, compresses } = mode;
  const deflates = format !== native.BROTLI && format !== native.ZSTD;
  const flushes = deflates ? DEFLATE_FLUSHES : format === native.BROTLI ? BROTLI_FLUSHES : ZSTD_FLUSHES;
  const lastFlush = flushes.toEngine.length - 1;

  const windowBits = deflates ? windowBitsOf(mode, options.windowBits) : 15;
  const level = deflates ? ranged(options.level, 'options.level', -1, 9, -1) : undefined;
  const memLevel = deflates ? ranged(options.memLevel, 'options.memLevel', 1, 9, 8) : 8;
  const strategy = deflates ? ranged(options.strategy, 'options.strategy', 0, constants.Z_FIXED, 0) : 0;
  const parameters = deflates ? undefined : parametersOf(mode, options.params);
  const pledge = format === native.ZSTD && compresses ? pledgeOf(options.pledgedSrcSize) : undefined;
  const dictionary = dictionaryOf(options.dictionary);

  const { Z_MIN_CHUNK, Z_DEFAULT_CHUNK } = constants;
  const chunkSize = ranged(options.chunkSize, 'options.chunkSize', Z_MIN_CHUNK, Infinity, Z_DEFAULT_CHUNK);
  const flush = ranged(options.flush, 'options.flush', 0, lastFlush, 0);
  const finishFlush = ranged(options.finishFlush, 'options.finishFlush', 0, lastFlush, flushes.finish);
  const maxOutputLength = ranged(
    options.maxOutputLength,
    'options.maxOutputLength',
    1,
    kMaxLength,
    kMaxLength,
  );
  const { rejectGarbageAfterEnd: strict = false } = options;
  checkBoolean(strict, 'options.rejectGarbageAfterEnd');
  if (format === native.BROTLI && compresses && (flush === lastFlush || finishFlush === lastFlush)) {
    throw ERR_NOT_IMPLEMENTED('Writing data with BROTLI_OPERATION_EMIT_METADATA');
  }

  // biome-ignore format: one argument a line would say no more.
  const handle = native.open(
    compresses, format, level, windowBits, memLevel, strategy, parameters, pledge, dictionary, strict,
  );
  if (handle === undefined) {
    throw ERR_ZLIB_INITIALIZATION_FAILED(
      format === native.ZSTD ? 'Setting parameter failed' : 'Initialization failed',
    );
  }
  return { handle, flushes, flush, finishFlush, chunkSize, maxOutputLength, level, strategy };
}
