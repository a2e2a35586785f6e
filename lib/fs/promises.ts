import { ERR_METHOD_NOT_IMPLEMENTED } from '../internal/errors/common.ts';
import { toPath } from '../internal/fs/arguments.ts';
import { constants } from '../internal/fs/constants.ts';
import * as descriptors from '../internal/fs/descriptors.ts';
import { opendir } from '../internal/fs/dir.ts';
import { FileHandle } from '../internal/fs/file-handle.ts';
import * as paths from '../internal/fs/paths.ts';
import { nameFunctions, type Operation, promiseForm, run } from '../internal/fs/plan.ts';
import { appendFileFrom, readFile, writeFileFrom } from '../internal/fs/whole-file.ts';
import { lazy } from '../internal/lazy.ts';

const copying = lazy(() => import('../internal/fs/copy.ts'));
const globbing = lazy(() => import('../internal/fs/glob.ts'));
const watching = lazy(() => import('../internal/fs/watch.ts'));

/** Here a file is a FileHandle or a path, and never a number. */
function onPathOrHandle<T>(operation: Operation<T>, method: 'readFile' | 'writeFile') {
  const onPath = promiseForm((path, first, second) => operation(toPath(path), first, second));
  return (file: unknown, first?: unknown, second?: unknown) =>
    file instanceof FileHandle ? file[method](first, second) : onPath(file, first, second);
}

const promises = {
  access: promiseForm(paths.access),
  appendFile: onPathOrHandle(appendFileFrom, 'writeFile'),
  chmod: promiseForm(paths.chmod),
  chown: promiseForm(paths.chown),
  copyFile: promiseForm(paths.copyFile),
  cp: promiseForm((from, to, options) => copying().cp(from, to, options)),
  glob: (pattern: unknown, options?: unknown) => globbing().globAsIterator(pattern, options),
  lchmod: () => Promise.reject(ERR_METHOD_NOT_IMPLEMENTED('lchmod()')),
  lchown: promiseForm(paths.lchown),
  link: promiseForm(paths.link),
  lstat: promiseForm(paths.lstat),
  lutimes: promiseForm(paths.lutimes),
  mkdir: promiseForm(paths.mkdir),
  mkdtemp: promiseForm(paths.mkdtemp),
  async mkdtempDisposable(prefix: unknown, options?: unknown) {
    const { path, removal } = await run(paths.removableDirectory(prefix, options));
    const remove = () => run(removal());
    return { __proto__: null, path, remove, [Symbol.asyncDispose]: remove };
  },
  mkstemp: promiseForm(function* (prefix, options) {
    const { path, fd } = yield* paths.mkstemp(prefix, options);
    return { path, handle: new FileHandle(fd, path) };
  }),
  open: promiseForm(function* (file, flags, mode) {
    const path = toPath(file);
    return new FileHandle(yield* descriptors.open(path, flags, mode), path);
  }),
  opendir: promiseForm(opendir),
  readdir: promiseForm(paths.readdir),
  readFile: onPathOrHandle(readFile, 'readFile'),
  readlink: promiseForm(paths.readlink),
  realpath: promiseForm(paths.realpathNative),
  rename: promiseForm(paths.rename),
  rm: promiseForm(paths.rm),
  rmdir: promiseForm(paths.rmdir),
  stat: promiseForm(paths.stat),
  statfs: promiseForm(paths.statfs),
  symlink: promiseForm(paths.symlink),
  truncate: promiseForm(paths.truncate),
  unlink: promiseForm(paths.unlink),
  utimes: promiseForm(paths.utimes),
  watch: (path: unknown, options?: unknown) => watching().watchAsIterator(path, options),
  writeFile: onPathOrHandle(writeFileFrom, 'writeFile'),
  constants,
};
nameFunctions(promises);

export default promises;
