import { checkBoolean, checkFunction, checkObject } from '../check.ts';
import { ERR_INCOMPATIBLE_OPTION_PAIR, ERR_INVALID_RETURN_VALUE } from '../errors/common.ts';
import { join } from '../path/posix.ts';
import { isPromise } from '../util/types.ts';
import { noOptions, pathText, toCopyFileOptions, toPath } from './arguments.ts';
import { namesIn } from './dirent.ts';
import { mayWait, type Plan, request, type Steps, waitFor } from './plan.ts';

// The engine's IfExists.
const REPLACE = 0;
const SKIP = 1;
const FAIL = 2;

function toSettings(options: Record<string, unknown>) {
  function option(name: string, fallback = false): boolean {
    const value = name in options ? options[name] : fallback;
    checkBoolean(value, `options.${name}`);
    return value;
  }
  const ifExists = option('errorOnExist') ? FAIL : SKIP;
  const settings = {
    recursive: option('recursive'),
    followLinks: option('dereference'),
    verbatimLinks: option('verbatimSymlinks'),
    preserveTimes: option('preserveTimestamps'),
    ifExists: option('force', true) ? REPLACE : ifExists,
    file: toCopyFileOptions(options.mode),
  };
  if (settings.followLinks && settings.verbatimLinks) {
    throw ERR_INCOMPATIBLE_OPTION_PAIR('dereference', 'verbatimSymlinks');
  }
  return settings;
}

/** Without a filter, the engine copies the whole tree in one job. */
export function cp(source: unknown, destination: unknown, options: unknown = noOptions): Plan<void> {
  checkObject(options, 'options');
  const given: Record<string, unknown> = { ...options };
  const settings = toSettings(given);
  const { filter } = given;
  const paths = [toPath(source, 'src'), toPath(destination, 'dest')] as const;
  if (filter === undefined) return request('copy', [...paths, settings]);
  checkFunction(filter, 'options.filter');

  const copyIfWanted = function* (from: string, to: string, isTop: boolean): Steps<void> {
    const wanted = filter(from, to);
    const waits = yield* mayWait();
    if (!waits && isPromise(wanted)) throw ERR_INVALID_RETURN_VALUE('boolean', 'filter', wanted);
    if (!(waits ? yield* waitFor(wanted) : wanted)) return;

    if (isTop) yield* request('prepareCopy', [from, to, settings]);
    const directory = yield* request('copyEntry', [from, to, settings]);
    if (!directory) return;
    for (const name of namesIn(directory.entries))
      yield* copyIfWanted(join(from, name), join(to, name), false);
    if (directory.created) yield* request('finishCopy', [from, to, settings]);
  };
  return copyIfWanted(pathText(paths[0]), pathText(paths[1]), true);
}
