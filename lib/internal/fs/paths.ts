// Operations on paths and directories.
import {
  checkBoolean,
  checkInt32,
  checkObject,
  checkOneOf,
  checkUint32,
  toFileMode,
  toFlag,
} from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { basename, dirname, join, resolve } from '../path/posix.ts';
import { emitWarning } from '../process/warning.ts';
import {
  decodeName,
  type Encoding,
  type Name,
  noOptions,
  type Options,
  type Path,
  pathText,
  rawName,
  toCopyFileOptions,
  toModeBits,
  toOptions,
  toOwner,
  toPath,
  toSeconds,
  toSize,
} from './arguments.ts';
import { Dirent, direntsIn, type Listing, namesIn } from './dirent.ts';
import { abortable, attempt, known, type Plan, request, type Steps } from './plan.ts';
import { type AnyStats, statFsTaker, statsTaker, takeStats } from './stats.ts';

export const access = (path: unknown, mode?: unknown) => request('access', [toPath(path), toModeBits(mode)]);
export const chmod = (path: unknown, mode: unknown) =>
  request('chmod', [toPath(path), toFileMode(mode, 'mode')]);
export const chown = (path: unknown, uid: unknown, gid: unknown) =>
  request('chown', [toPath(path), toOwner(uid, 'uid'), toOwner(gid, 'gid')]);
export const lchown = (path: unknown, uid: unknown, gid: unknown) =>
  request('lchown', [toPath(path), toOwner(uid, 'uid'), toOwner(gid, 'gid')]);
export const utimes = (path: unknown, atime: unknown, mtime: unknown) =>
  request('utimes', [toPath(path), toSeconds(atime), toSeconds(mtime)]);
export const lutimes = (path: unknown, atime: unknown, mtime: unknown) =>
  request('lutimes', [toPath(path), toSeconds(atime), toSeconds(mtime)]);
export const rename = (from: unknown, to: unknown) =>
  request('rename', [toPath(from, 'oldPath'), toPath(to, 'newPath')]);
export const link = (existing: unknown, path: unknown) =>
  request('link', [toPath(existing, 'existingPath'), toPath(path, 'newPath')]);
export const unlink = (path: unknown) => request('unlink', [toPath(path)]);
export const copyFile = (from: unknown, to: unknown, mode?: unknown) =>
  request('copyFile', [toPath(from, 'src'), toPath(to, 'dest'), toCopyFileOptions(mode)]);
export const statfs = (path: unknown, options?: unknown) =>
  request('statfs', [toPath(path)], statFsTaker(options));

export function truncate(path: unknown, size?: unknown) {
  const length = toSize(size);
  return request('truncate', [toPath(path), length]);
}

export function symlink(target: unknown, path: unknown, type?: unknown) {
  checkOneOf(type, 'type', ['dir', 'file', 'junction', null, undefined]);
  return request('symlink', [toPath(target, 'target'), toPath(path)]);
}

/** A path that is not valid does not exist. */
export function exists(path: unknown, onWrongType?: () => void): Plan<boolean> {
  try {
    return request('exists', [toPath(path)]);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_INVALID_ARG_TYPE') onWrongType?.();
    return known(false);
  }
}

function status(name: 'stat' | 'lstat', path: unknown, options: unknown): Plan<AnyStats | undefined> {
  const take = statsTaker(options);
  const { throwIfNoEntry, signal } = (options ?? noOptions) as Options;
  const plan =
    throwIfNoEntry === false
      ? request('statIfPresent', [toPath(path), name === 'stat'], (found) => found && take())
      : request(name, [toPath(path)], take);
  return abortable(plan, signal);
}

export const stat = (path: unknown, options?: unknown) => status('stat', path, options);
export const lstat = (path: unknown, options?: unknown) => status('lstat', path, options);

function decoder(options: unknown): (raw: string) => Name {
  const { encoding } = toOptions(options);
  return (raw) => decodeName(raw, encoding);
}

export function readlink(path: unknown, options?: unknown) {
  const decode = decoder(options);
  return request('readlink', [toPath(path)], decode);
}

export function realpathNative(path: unknown, options?: unknown) {
  const decode = decoder(options);
  return request('realpath', [toPath(path)], decode);
}

/** Finds which component is at fault, or else follows a link such as /dev/stdin to something with no path. */
function* explainRealpath(path: string): Steps<string> {
  if (path === '/') return path;
  const place = join(yield* explainRealpath(dirname(path)), basename(path));
  if (!(yield* request('lstat', [place], takeStats)).isSymbolicLink()) return place;
  yield* request('stat', [place]);
  const target = resolve(dirname(place), decodeName(yield* request('readlink', [place])));
  return (yield* attempt(request('lstat', [target]))) ? yield* explainRealpath(target) : target;
}

function* resolveLinks(path: string, decode: (raw: string) => Name): Steps<Name> {
  return decode((yield* attempt(request('realpath', [path]))) ?? rawName(yield* explainRealpath(path)));
}

/** Unlike the native one, it folds `..` before it follows links. */
export function realpath(path: unknown, options?: unknown) {
  const decode = decoder(options);
  const text = typeof path === 'object' && path !== null && 'href' in path ? path : String(path);
  return resolveLinks(resolve(pathText(toPath(text))), decode);
}

function direntsInTree(listing: Listing, root: Path, encoding: Encoding): Dirent[] {
  const parents = new Map<string, Path>([['', root]]);
  return namesIn(listing, 'latin1').map((relative, at) => {
    const raw = relative as string;
    const nameStart = raw.lastIndexOf('/') + 1;
    const directory = raw.slice(0, nameStart);
    if (!parents.has(directory))
      parents.set(directory, join(pathText(root), decodeName(directory.slice(0, -1))));
    return new Dirent(
      decodeName(raw.slice(nameStart), encoding),
      listing[1].charCodeAt(at),
      parents.get(directory)!,
    );
  });
}

export function readdir(path: unknown, options?: unknown): Plan<Name[] | Dirent[]> {
  const { encoding, recursive, withFileTypes } = toOptions(options);
  const root = toPath(path);
  const isRecursive = toFlag(recursive, 'options.recursive');
  const finish = (listing: Listing) =>
    withFileTypes
      ? (isRecursive ? direntsInTree : direntsIn)(listing, root, encoding)
      : namesIn(listing, encoding);
  return isRecursive ? request('listTree', [root, true], finish) : request('list', [root], finish);
}

export function mkdir(path: unknown, options?: unknown): Plan<unknown> {
  const isMode = typeof options === 'number' || typeof options === 'string';
  const { mode = 0o777, recursive = false } = (isMode ? { mode: options } : (options ?? noOptions)) as {
    mode?: unknown;
    recursive?: unknown;
  };
  const args: [Path, number] = [toPath(path), toFileMode(mode ?? 0o777, isMode ? 'mode' : 'options.mode')];
  checkBoolean(recursive, 'options.recursive');
  return recursive
    ? request('mkdirAll', args, (first) => first && decodeName(first))
    : request('mkdir', args);
}

let warnedOfTemplate = false;

function toPrefix(value: unknown): Path {
  const prefix = toPath(value, 'prefix');
  if (!warnedOfTemplate && pathText(prefix).endsWith('X')) {
    warnedOfTemplate = true;
    emitWarning(
      'mkdtemp() templates ending with X are not portable. For details see: https://nodejs.org/api/fs.html',
    );
  }
  return prefix;
}

export function mkdtemp(prefix: unknown, options?: unknown) {
  const decode = decoder(options);
  return request('mkdtemp', [toPrefix(prefix)], decode);
}

/** Also gives the plan that removes the directory, which works wherever the process has moved by then. */
export function removableDirectory(prefix: unknown, options?: unknown) {
  const decode = decoder(options);
  const base = rawName(resolve());
  return request('mkdtemp', [toPrefix(prefix)], (raw) => ({
    path: decode(raw),
    removal: () => rm(decodeName(resolve(base, raw), 'buffer'), { recursive: true, force: true }),
  }));
}

export function mkstemp(prefix: unknown, options?: unknown) {
  const decode = decoder(options);
  return request('mkstemp', [toPrefix(prefix)], ([raw, fd]) => ({ path: decode(raw), fd }));
}

export function rmdir(path: unknown, options: unknown = noOptions) {
  const directory = toPath(path);
  checkObject(options, 'options');
  if ('recursive' in options && options.recursive !== undefined) {
    throw ERR_INVALID_ARG_VALUE('options.recursive', options.recursive, 'is no longer supported');
  }
  return request('rmdir', [directory]);
}

export function rm(path: unknown, options: unknown = noOptions) {
  const target = toPath(path);
  checkObject(options, 'options');
  const defaults: Record<string, unknown> = {
    recursive: false,
    force: false,
    maxRetries: 0,
    retryDelay: 100,
  };
  const { recursive, force, maxRetries, retryDelay } = Object.assign(defaults, options);
  checkBoolean(recursive, 'options.recursive');
  checkBoolean(force, 'options.force');
  checkInt32(retryDelay, 'options.retryDelay', 0);
  checkUint32(maxRetries, 'options.maxRetries');
  return request('remove', [target, recursive, force, maxRetries, retryDelay]);
}
