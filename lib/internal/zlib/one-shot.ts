// zlib.gzip, zlib.gzipSync and their kin. They need no stream unless the caller asks to see it.
import { CONSUMED, outcome } from 'binding:zlib';
import { isAnyArrayBuffer } from '../buffer/statics.ts';
import { checkFunction } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { errorFrom } from './errors.ts';
import { type Mode, type Options, open, type Settings } from './options.ts';
import { type Answer, kSettings, outputOf, type ZlibBase } from './stream.ts';

type Input = string | ArrayBufferView | ArrayBufferLike;
type Output = Buffer | { buffer: Buffer; engine: ZlibBase };
type Engine = new (options: Options) => ZlibBase;

const DEFAULTS: Options = {};
const CHUNK_TYPES = ['string', 'Buffer', 'TypedArray', 'DataView'];

const isInput = (value: unknown): value is Input =>
  typeof value === 'string' || ArrayBuffer.isView(value) || isAnyArrayBuffer(value);

const finalFlush = (settings: Settings) => settings.flushes.toEngine[settings.finishFlush];

function conclude(answer: Answer, settings: Settings, engine: ZlibBase | undefined, info: unknown): Output {
  const buffer = outputOf(answer, settings.maxOutputLength);
  if (engine === undefined) return buffer;
  engine.bytesWritten = outcome[CONSUMED];
  return info ? { buffer, engine } : buffer;
}

function release(settings: Settings, engine: ZlibBase | undefined): void {
  if (engine === undefined) settings.handle.close();
  else engine.destroy();
}

export function syncForm(mode: Mode, Engine: Engine) {
  return function (input: unknown, given?: Options | null): Output {
    const options = given || DEFAULTS;
    if (!isInput(input)) throw ERR_INVALID_ARG_TYPE('buffer', [...CHUNK_TYPES, 'ArrayBuffer'], input);
    const engine = options.info ? new Engine(options) : undefined;
    const settings = engine?.[kSettings] ?? open(mode, options);
    try {
      const answer = settings.handle.processSync(input, finalFlush(settings), settings.maxOutputLength, true);
      return conclude(answer as Answer, settings, engine, options.info);
    } finally {
      release(settings, engine);
    }
  };
}

export function callbackForm(mode: Mode, Engine: Engine) {
  return function (buffer: unknown, given?: unknown, last?: unknown): void {
    const callback = typeof given === 'function' ? given : last;
    const options: Options = (typeof given !== 'function' && given) || DEFAULTS;
    checkFunction(callback, 'callback');
    // Node gives it to a stream's end(), which may be given nothing.
    const input = buffer ?? '';
    if (!isInput(input)) throw ERR_INVALID_ARG_TYPE('chunk', CHUNK_TYPES, input);
    const { info } = options;
    const engine = info || options.signal ? new Engine(options) : undefined;
    const settings = engine?.[kSettings] ?? open(mode, options);
    const limit = settings.maxOutputLength;

    // Only the signal can destroy the engine early.
    engine?.on('error', callback);
    if (engine?.destroyed) return;
    settings.handle.process(input, finalFlush(settings), limit, true, (answer) => {
      if (engine?.destroyed) return;
      const output = Array.isArray(answer) ? undefined : conclude(answer, settings, engine, info);
      release(settings, engine);
      if (Array.isArray(answer)) callback(errorFrom(answer, limit));
      else callback(null, output);
    });
  };
}
