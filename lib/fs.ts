import { existsSync } from 'binding:fs';
import { checkFunction } from './internal/check.ts';
import { toSeconds } from './internal/fs/arguments.ts';
import { constants } from './internal/fs/constants.ts';
import * as descriptors from './internal/fs/descriptors.ts';
import { Dir, opendir } from './internal/fs/dir.ts';
import { Dirent } from './internal/fs/dirent.ts';
import * as paths from './internal/fs/paths.ts';
import {
  callbackForm,
  nameFunctions,
  type Operation,
  run,
  runSync,
  start,
  syncForm,
  takeCallback,
} from './internal/fs/plan.ts';
import { Stats, statsFromFields } from './internal/fs/stats.ts';
import type { ReadStream, WriteStream } from './internal/fs/streams.ts';
import { appendFile, readFile, writeFile } from './internal/fs/whole-file.ts';
import { defineLazy, lazy } from './internal/lazy.ts';
import { deprecate } from './internal/util/deprecate.ts';
import { kResultNames } from './internal/util/promisify.ts';

const blobs = lazy(() => import('./internal/fs/blob.ts'));
const copying = lazy(() => import('./internal/fs/copy.ts'));
const globbing = lazy(() => import('./internal/fs/glob.ts'));
const polling = lazy(() => import('./internal/fs/watch-file.ts'));
const promises = lazy(() => import('./fs/promises.ts'));
const streams = lazy(() => import('./internal/fs/streams.ts'));
const utf8Stream = lazy(() => import('./internal/fs/utf8-stream.ts'));
const watching = lazy(() => import('./internal/fs/watch.ts'));

type Form<T> = (...args: unknown[]) => T;
type Forms<Name extends string, T> = Record<Name, Form<void>> & Record<`${Name}Sync`, Form<T>>;

/** `required` is how many arguments must come before the callback. */
function forms<Name extends string, T>(name: Name, operation: Operation<T>, required: number) {
  return { [name]: callbackForm(operation, required), [`${name}Sync`]: syncForm(operation) } as Forms<
    Name,
    T
  >;
}

/** The callback of a read or a write also gets the buffer, and a count even on failure. */
function transferForms<Name extends string>(
  name: Name,
  operation: Form<descriptors.Transfer>,
  required: number,
  resultNames: string[],
) {
  function transfer(...args: unknown[]): void {
    const callback = takeCallback(args, required);
    const { plan, buffer } = operation(...args);
    checkFunction(callback, 'cb');
    start(plan, (error, count = 0) => callback(error, count, buffer));
  }
  Object.defineProperty(transfer, kResultNames, { value: resultNames });
  const sync = (...args: unknown[]) => runSync(operation(...args).plan);
  return { [name]: transfer, [`${name}Sync`]: sync } as Forms<Name, number>;
}

function throwIfFailed(error: Error | null): void {
  if (error) throw error;
}

function exists(path: unknown, callback: unknown): void {
  checkFunction(callback, 'cb');
  start(paths.exists(path), (_error, found = false) => callback(found));
}
Object.defineProperty(exists, Symbol.for('nodejs.util.promisify.custom'), {
  value: function exists(path: unknown) {
    return run(paths.exists(path));
  },
});

const warnOfInvalidPath = deprecate(
  () => {},
  'Passing invalid argument types to fs.existsSync is deprecated',
  'DEP0187',
);

function mkdtempDisposableSync(prefix: unknown, options?: unknown) {
  const { path, removal } = runSync(paths.removableDirectory(prefix, options));
  const remove = () => runSync(removal());
  return { path, remove, [Symbol.dispose]: remove };
}

// Programs call these two with `new`, and replace the classes that they use.
function createReadStream(path: unknown, options?: unknown): ReadStream {
  return new (Reflect.get(fs, 'ReadStream'))(path, options);
}

function createWriteStream(path: unknown, options?: unknown): WriteStream {
  return new (Reflect.get(fs, 'WriteStream'))(path, options);
}

const realpath = forms('realpath', paths.realpath, 1);
Object.assign(realpath.realpath, { native: callbackForm(paths.realpathNative, 1) });
Object.assign(realpath.realpathSync, { native: syncForm(paths.realpathNative) });

function PublicStats(...fields: number[]): Stats {
  return statsFromFields(...fields);
}
PublicStats.prototype = Stats.prototype;

const fs = {
  ...forms('access', paths.access, 1),
  ...forms('appendFile', appendFile, 2),
  ...forms('chmod', paths.chmod, 2),
  ...forms('chown', paths.chown, 3),
  ...forms('copyFile', paths.copyFile, 2),
  ...forms('cp', (from, to, options) => copying().cp(from, to, options), 2),
  ...forms('fchmod', descriptors.fchmod, 2),
  ...forms('fchown', descriptors.fchown, 3),
  ...forms('fdatasync', descriptors.fdatasync, 1),
  ...forms('fstat', descriptors.fstat, 1),
  ...forms('fsync', descriptors.fsync, 1),
  ...forms('ftruncate', descriptors.ftruncate, 1),
  ...forms('futimes', descriptors.futimes, 3),
  ...forms('glob', (pattern, options) => globbing().glob(pattern, options), 1),
  ...forms('lchown', paths.lchown, 3),
  ...forms('link', paths.link, 2),
  ...forms('lstat', paths.lstat, 1),
  ...forms('lutimes', paths.lutimes, 3),
  ...forms('mkdir', paths.mkdir, 1),
  ...forms('mkdtemp', paths.mkdtemp, 1),
  ...forms('mkstemp', paths.mkstemp, 1),
  ...forms('open', descriptors.open, 1),
  opendir: callbackForm(opendir, 1, 'callback'),
  opendirSync: syncForm(opendir),
  ...forms('readdir', paths.readdir, 1),
  ...forms('readFile', readFile, 1),
  ...forms('readlink', paths.readlink, 1),
  ...forms('rename', paths.rename, 2),
  ...forms('rm', paths.rm, 1),
  ...forms('rmdir', paths.rmdir, 1),
  ...forms('stat', paths.stat, 1),
  ...forms('statfs', paths.statfs, 1),
  ...forms('symlink', paths.symlink, 2),
  ...forms('truncate', paths.truncate, 1),
  ...forms('unlink', paths.unlink, 1),
  ...forms('utimes', paths.utimes, 3),
  ...forms('writeFile', writeFile, 2),
  ...realpath,
  ...transferForms('read', descriptors.read, 1, ['bytesRead', 'buffer']),
  readSync: (fd: unknown, buffer: unknown, ...rest: unknown[]) =>
    runSync(descriptors.readIntoGiven(fd, buffer, ...rest).plan),
  ...transferForms('readv', descriptors.readv, 2, ['bytesRead', 'buffers']),
  ...transferForms('write', descriptors.write, 2, ['bytesWritten', 'buffer']),
  ...transferForms('writev', descriptors.writev, 2, ['bytesWritten', 'buffer']),
  close(fd: unknown, callback: unknown = throwIfFailed): void {
    const plan = descriptors.close(fd);
    checkFunction(callback, 'cb');
    start(plan, callback);
  },
  closeSync: syncForm(descriptors.close),
  exists,
  existsSync: (path: unknown) =>
    typeof path === 'string' ? existsSync(path) : runSync(paths.exists(path, warnOfInvalidPath)),
  // Linux has no modes on symbolic links.
  lchmod: undefined,
  lchmodSync: undefined,
  mkdtempDisposableSync,
  createReadStream,
  createWriteStream,
  openAsBlob: (path: unknown, options?: unknown) => run(blobs().openAsBlob(path, options)),
  openAsBlobSync: (path: unknown, options?: unknown) => runSync(blobs().openAsBlob(path, options)),
  watch: (path: unknown, options?: unknown, listener?: unknown) => watching().watch(path, options, listener),
  watchFile: (path: unknown, options?: unknown, listener?: unknown) =>
    polling().watchFile(path, options, listener),
  unwatchFile: (path: unknown, listener?: unknown) => polling().unwatchFile(path, listener),
  Dir,
  Dirent,
  Stats: deprecate(PublicStats, 'fs.Stats constructor is deprecated.', 'DEP0180'),
  _toUnixTimestamp: toSeconds,
};
nameFunctions(fs);

Object.defineProperty(fs, 'constants', { value: constants, enumerable: true });
defineLazy(fs, 'promises', () => promises().default);
defineLazy(fs, 'Utf8Stream', () => utf8Stream().Utf8Stream);
for (const name of ['ReadStream', 'WriteStream'] as const) {
  defineLazy(fs, name, () => streams()[name]);
  defineLazy(fs, `File${name}`, () => streams()[name]);
}

export default fs;
