// module.enableCompileCache() and NODE_COMPILE_CACHE. Tools call it unguarded, so failure is only a status.
import * as native from 'binding:commonjs';
import { checkBoolean, checkObject, checkString } from '../check.ts';
import { lazy } from '../lazy.ts';
import { resolve } from '../path/posix.ts';
import { process } from '../process/process.ts';

const os = lazy(() => import('../../os.ts'));

export const compileCacheStatus = Object.freeze({ FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 });

interface Settings {
  directory?: string;
  portable?: boolean;
}

let folder: string | undefined;

export function enableCompileCache(options: Settings | string = {}) {
  if (typeof options !== 'string') checkObject(options, 'options');
  const { env } = process;
  const given: Settings = typeof options === 'string' ? { directory: options } : options;
  const {
    directory = env.NODE_COMPILE_CACHE || `${os().default.tmpdir()}/node-compile-cache`,
    portable = env.NODE_COMPILE_CACHE_PORTABLE === '1',
  } = given;
  checkString(directory, 'options.directory');
  checkBoolean(portable, 'options.portable');
  if (env.NODE_DISABLE_COMPILE_CACHE !== undefined)
    return { status: compileCacheStatus.DISABLED, message: 'NODE_DISABLE_COMPILE_CACHE is set' };
  if (folder !== undefined) return { status: compileCacheStatus.ALREADY_ENABLED, directory: folder };

  try {
    const base = resolve(directory);
    folder = native.enableCompileCache(base, portable);
    return { status: compileCacheStatus.ENABLED, directory: base };
  } catch (error) {
    const message = `Cannot keep a private folder in ${directory}: ${(error as Error).message}`;
    return { status: compileCacheStatus.FAILED, message };
  }
}

export function getCompileCacheDir(): string | undefined {
  return folder;
}

export function flushCompileCache(): void {
  native.flushCompileCache();
}
