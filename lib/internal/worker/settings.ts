// Checks the arguments of `new Worker`.
import type { createWorker } from 'binding:worker';
import { checkArray, checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { resolve } from '../path/posix.ts';
import { ERR_WORKER_PATH } from './errors.ts';
import { SHARE_ENV } from './identity.ts';
import type { Program } from './protocol.ts';

const fileUrls = lazy(() => import('../url/file-url.ts'));

type Settings = Parameters<typeof createWorker>[0];
export type Limits = Settings['limits'];

export interface WorkerOptions {
  argv?: unknown;
  env?: unknown;
  eval?: boolean;
  execArgv?: unknown;
  name?: unknown;
  resourceLimits?: Partial<Limits>;
  stdin?: boolean;
  stdout?: boolean;
  stderr?: boolean;
  trackUnmanagedFds?: boolean;
  transferList?: Iterable<unknown>;
  workerData?: unknown;
}

export function toProgram(filename: unknown, options: WorkerOptions): Program {
  if (options.eval) {
    if (typeof filename === 'string') return { kind: 'source', text: filename };
    throw ERR_INVALID_ARG_VALUE(
      'options.eval',
      options.eval,
      "must be false when 'filename' is not a string",
    );
  }
  if (typeof filename === 'object' && fileUrls().isURL(filename)) {
    return filename.protocol === 'data:'
      ? { kind: 'url', text: filename.href }
      : { kind: 'file', text: fileUrls().fileURLToPath(filename) };
  }
  if (typeof filename !== 'string') throw ERR_INVALID_ARG_TYPE('filename', ['string', 'URL'], filename);
  if (!/^\.{0,2}\//.test(filename)) throw ERR_WORKER_PATH(filename);
  return { kind: 'file', text: resolve(filename) };
}

export function toStrings(list: unknown, name: string): string[] | undefined {
  if (!list) return undefined;
  checkArray(list, name);
  return Array.from(list, String);
}

export function toName(name: unknown): string {
  if (!name) return 'WorkerThread';
  checkString(name, 'options.name');
  return name.trim();
}

function toVariables(env: unknown): string[] | undefined {
  if (env === undefined || env === null || env === SHARE_ENV) return undefined;
  if (typeof env !== 'object')
    throw ERR_INVALID_ARG_TYPE(
      'options.env',
      ['object', 'undefined', 'null', 'worker_threads.SHARE_ENV'],
      env,
    );
  return Object.entries(env).map(([name, value]) => `${name}=${value}`.split('\0', 1)[0]);
}

export function toSettings(options: WorkerOptions): Settings {
  const limit = (name: keyof Limits) => {
    const given = options.resourceLimits?.[name];
    return typeof given === 'number' ? given : 0;
  };
  return {
    execArgv: toStrings(options.execArgv, 'options.execArgv'),
    variables: toVariables(options.env),
    sharesVariables: options.env === SHARE_ENV,
    closesFiles: Boolean(options.trackUnmanagedFds ?? true),
    limits: {
      maxYoungGenerationSizeMb: limit('maxYoungGenerationSizeMb'),
      maxOldGenerationSizeMb: limit('maxOldGenerationSizeMb'),
      codeRangeSizeMb: limit('codeRangeSizeMb'),
      stackSizeMb: limit('stackSizeMb'),
    },
  };
}
