// From the arguments of spawn() and its kin to what the engine starts.
import { Buffer } from '../buffer/buffer.ts';
import {
  checkAbortSignal,
  checkBoolean,
  checkCString,
  checkFunction,
  checkInt32,
  checkInteger,
  checkNoNullByte,
  checkNumber,
  checkObject,
} from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { signalName, toSignalNumber } from '../os/signals.ts';
import { isLiveEnv } from '../process/env.ts';
import { process } from '../process/process.ts';
import { emitWarning } from '../process/warning.ts';
import { fileURLToPath, isURL } from '../url/file-url.ts';

/** As a program gave them: nothing is checked yet. */
export type RawOptions = Record<string, unknown>;

/** What ChildProcess.prototype.spawn takes. Coverage tools replace that method to edit it. */
export interface Launch {
  file: string;
  /** Starting with the program's name. */
  args?: string[];
  /** Without it the child gets our environment, which then need not be copied. */
  envPairs?: string[];
  cwd?: string;
  stdio?: unknown;
  detached?: boolean;
  uid?: number | null;
  gid?: number | null;
  serialization?: unknown;
}

export interface Limits {
  timeout: number;
  killSignal: number;
  signal: AbortSignal | undefined;
}

const DEFAULT_MAX_BUFFER = 1024 * 1024;

// Its instances inherit nothing, and unlike those of Object.create(null) have a hidden class.
function BareOptions() {}
BareOptions.prototype = Object.create(null);

/** Only own properties count, so that a polluted Object.prototype cannot choose the shell or the user. */
export const ownOptions = (...sources: unknown[]): RawOptions =>
  Object.assign(new (BareOptions as unknown as new () => RawOptions)(), ...sources);

export function toPath(value: unknown, name: string): string {
  if (typeof value !== 'string' && !isURL(value) && !(value instanceof Uint8Array)) {
    throw ERR_INVALID_ARG_TYPE(name, ['string', 'Buffer', 'URL'], value);
  }
  const path =
    typeof value === 'string' ? value : isURL(value) ? fileURLToPath(value) : Buffer.from(value).toString();
  if (!path.includes('\0')) return path;
  throw ERR_INVALID_ARG_VALUE(name, value, 'must be a string, Uint8Array, or URL without null bytes');
}

/** Sorts out `[args][, options]`. */
export function argsAndOptions(args: unknown, options: unknown): [args: unknown[], options: unknown] {
  if (args === undefined || args === null) return [[], options];
  if (Array.isArray(args)) return [args, options];
  if (typeof args !== 'object') throw ERR_INVALID_ARG_TYPE('args', 'object', args);
  return [[], args];
}

/** Sorts out `[args][, options][, callback]`. */
export function execFileArguments(
  rest: unknown[],
): [args: unknown[], options: RawOptions, callback: unknown] {
  const [first, second, third] = rest;
  if (typeof first === 'function') return [[], ownOptions(), first];
  const [args, options] = argsAndOptions(first, typeof second === 'function' ? undefined : second);
  if (options !== undefined && options !== null) checkObject(options, 'options');
  const callback = typeof second === 'function' || (options && options === first) ? second : third;
  if (callback !== undefined && callback !== null) checkFunction(callback, 'callback');
  return [args, ownOptions(options), callback ?? undefined];
}

/** The options with which exec and execSync run their command line. */
export function shellOptions(command: unknown, given: unknown): RawOptions {
  checkCString(command, 'command');
  const options = ownOptions(given);
  if (typeof options.shell !== 'string') options.shell = true;
  return options;
}

function environmentEntries(env: RawOptions): string[] | undefined {
  if (isLiveEnv(env)) return undefined;
  const entries: string[] = [];
  // Inherited variables count: Object.create(process.env) is a common way to add some.
  for (const name in env) {
    const value = env[name];
    if (value === undefined) continue;
    const entry = `${name}=${value}`;
    if (entry.includes('\0'))
      checkNoNullByte(name.includes('\0') ? name : `${value}`, `options.env['${name}']`);
    entries.push(entry);
  }
  return entries;
}

function checkFlags(options: RawOptions): void {
  for (const name of ['detached', 'windowsHide', 'windowsVerbatimArguments']) {
    if (options[name] != null) checkBoolean(options[name], `options.${name}`);
  }
  for (const name of ['uid', 'gid']) if (options[name] != null) checkInt32(options[name], `options.${name}`);
  if (options.argv0 != null) checkCString(options.argv0, 'options.argv0');
  const { shell } = options;
  if (shell != null && typeof shell !== 'boolean' && typeof shell !== 'string') {
    throw ERR_INVALID_ARG_TYPE('options.shell', ['boolean', 'string'], shell);
  }
  checkNoNullByte(shell, 'options.shell');
}

let warnedOfShellArguments = false;

function shellCommand(words: string[]): string {
  if (words.length > 1 && !warnedOfShellArguments) {
    warnedOfShellArguments = true;
    emitWarning(
      'Passing args to a child process with shell option true can lead to security vulnerabilities, as the ' +
        'arguments are not escaped, only concatenated.',
      'DeprecationWarning',
      'DEP0190',
    );
  }
  return words.join(' ');
}

export function prepareLaunch(file: unknown, maybeArgs: unknown, maybeOptions: unknown): Launch & RawOptions {
  checkCString(file, 'file');
  if (file === '') throw ERR_INVALID_ARG_VALUE('file', file, 'cannot be empty');
  const [givenArgs, givenOptions] = argsAndOptions(maybeArgs, maybeOptions);
  let args: string[] = [];
  for (const arg of givenArgs) {
    const text = `${arg}`;
    if (text.includes('\0')) checkNoNullByte(text, `args[${args.length}]`);
    args.push(text);
  }
  if (givenOptions !== undefined) checkObject(givenOptions, 'options');

  const options = ownOptions(givenOptions);
  const cwd = options.cwd == null ? undefined : toPath(options.cwd, 'options.cwd');
  if (givenOptions !== undefined) checkFlags(options);
  let program = file;
  if (options.shell) {
    args = ['-c', shellCommand([file, ...args])];
    program = typeof options.shell === 'string' ? options.shell : '/bin/sh';
  }
  options.file = program;
  options.args = [options.argv0 ?? program, ...args];
  options.cwd = cwd;
  options.envPairs = environmentEntries((options.env || process.env) as RawOptions);
  return options as Launch & RawOptions;
}

export function readLimits({ timeout, killSignal, signal }: RawOptions): Limits {
  timeout ??= 0;
  checkInteger(timeout, 'timeout', 0);
  checkAbortSignal(signal, 'options.signal');
  killSignal ??= 'SIGTERM';
  if (typeof killSignal !== 'string' && typeof killSignal !== 'number') {
    throw ERR_INVALID_ARG_TYPE('options.killSignal', ['string', 'number'], killSignal);
  }
  return { timeout, killSignal: toSignalNumber(killSignal), signal };
}

/** Null and undefined mean no limit. The default is for when the option is absent. */
export function readMaxBuffer(options: RawOptions): number {
  const limit = 'maxBuffer' in options ? (options.maxBuffer ?? Number.POSITIVE_INFINITY) : DEFAULT_MAX_BUFFER;
  checkNumber(limit, 'options.maxBuffer', 0);
  return limit;
}

export function toCommand({ file, args = [], envPairs, cwd, uid, gid, detached }: Launch, stdio: number[]) {
  return {
    file,
    argv0: args[0],
    args: args.slice(1).map(String),
    env: envPairs?.slice(),
    cwd: cwd ?? '',
    stdio,
    uid: uid == null ? undefined : uid >>> 0,
    gid: gid == null ? undefined : gid >>> 0,
    detached: Boolean(detached),
  };
}

/** A real-time signal has no name of its own, but must not pass for a clean exit. */
export function endOf(code: number, signal: number): [code: number | null, signal: string | null] {
  return signal === 0 ? [code, null] : [null, signalName(signal) ?? `SIG${signal}`];
}
