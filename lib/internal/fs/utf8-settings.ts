// The options of a Utf8Stream.
import fs from '../../fs.ts';
import { checkFunction, checkObject, checkOneOf, checkUint32, toFlag } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE_RANGE } from '../errors/common.ts';

const methods = [
  'write',
  'writeSync',
  'fsync',
  'fsyncSync',
  'close',
  'open',
  'openSync',
  'mkdir',
  'mkdirSync',
] as const;
type Calls = Record<(typeof methods)[number], (...args: unknown[]) => unknown>;

export type Utf8Settings = ReturnType<typeof toSettings>;

export function toSettings(options: unknown) {
  checkObject(options, 'options');
  const given = options as Record<string, unknown>;
  function amount(name: string, fallback = 0): number {
    const value = given[name] || fallback;
    checkUint32(value, `options.${name}`);
    return value;
  }

  const { fs: overrides = {}, contentMode = 'utf8', retryEAGAIN = () => true, mode } = given;
  checkObject(overrides, 'options.fs');
  const calls = {} as Calls;
  for (const name of methods) {
    const call: unknown = Reflect.get(name in overrides ? overrides : fs, name);
    checkFunction(call, `options.fs.${name}`);
    calls[name] = call;
  }
  checkOneOf(contentMode, 'options.contentMode', ['buffer', 'utf8']);
  checkFunction(retryEAGAIN, 'options.retryEAGAIN');
  const target = given.fd ?? given.dest;
  if (typeof target !== 'number' && typeof target !== 'string') {
    throw ERR_INVALID_ARG_TYPE('fd', ['number', 'string'], target);
  }
  const minLength = amount('minLength');
  const maxWrite = amount('maxWrite', 16 * 1024);
  if (minLength >= maxWrite) {
    throw ERR_INVALID_ARG_VALUE_RANGE(
      'minLength',
      minLength,
      `should be smaller than maxWrite (${maxWrite})`,
    );
  }
  return {
    fs: calls,
    target,
    mode,
    contentMode,
    retryEAGAIN,
    minLength,
    maxWrite,
    maxLength: amount('maxLength'),
    periodicFlush: amount('periodicFlush'),
    append: toFlag(given.append, 'options.append', true),
    fsync: toFlag(given.fsync, 'options.fsync'),
    mkdir: toFlag(given.mkdir, 'options.mkdir'),
    sync: toFlag(given.sync, 'options.sync'),
  };
}
