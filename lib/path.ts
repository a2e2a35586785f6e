import { checkString } from './internal/check.ts';
import { defineLazy, lazy } from './internal/lazy.ts';
import * as posixFunctions from './internal/path/posix.ts';

const globs = lazy(() => import('./internal/fs/glob-pattern.ts'));
const win32Functions = lazy(() => import('./internal/path/win32.ts'));

function flavor(functions: typeof posixFunctions, sep: string, delimiter: string) {
  function matchesGlob(path: string, pattern: string): boolean {
    checkString(path, 'path');
    checkString(pattern, 'pattern');
    return globs().matchesGlob(path, pattern, sep === '/' ? 'linux' : 'win32');
  }
  return { ...functions, matchesGlob, sep, delimiter, _makeLong: functions.toNamespacedPath };
}

type Flavor = ReturnType<typeof flavor>;

const posix = flavor(posixFunctions, '/', ':') as Flavor & { posix: Flavor; win32: Flavor };
posix.posix = posix;
defineLazy(posix, 'win32', () => {
  const win32 = flavor(win32Functions(), '\\', ';');
  return Object.assign(win32, { win32, posix });
});

export default posix;
