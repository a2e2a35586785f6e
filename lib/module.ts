import { packageScope } from 'binding:resolve';
import { ERR_INVALID_ARG_VALUE } from './internal/errors/common.ts';
import { defineLazy, lazy } from './internal/lazy.ts';
import { builtinNames, isBuiltin } from './internal/modules/builtins.ts';
import { conditionsFor, Module, moduleAt, requireFor } from './internal/modules/commonjs.ts';
import {
  compileCacheStatus,
  enableCompileCache,
  flushCompileCache,
  getCompileCacheDir,
} from './internal/modules/compile-cache.ts';
import { fileURLToPath, isURL, pathToFileHref } from './internal/url/file-url.ts';

const records = lazy(() => import('./internal/modules/esm/records.ts'));
const resolution = lazy(() => import('./internal/modules/esm/resolve.ts'));
const registration = lazy(() => import('./internal/modules/register.ts'));
const typescript = lazy(() => import('./internal/modules/typescript.ts'));
const sourceMaps = lazy(() => import('./internal/modules/source-maps/support.ts'));
const sourceMapReader = lazy(() => import('./internal/modules/source-maps/source-map.ts'));

function toAbsolutePath(location: unknown, name: string): string {
  if (typeof location === 'string' && location.startsWith('/')) return location;
  if ((typeof location === 'string' || isURL(location)) && `${location}`.startsWith('file:'))
    return fileURLToPath(`${location}`);
  throw ERR_INVALID_ARG_VALUE(
    name,
    location,
    'must be a file URL object, file URL string, or absolute path string',
  );
}

function createRequire(filename: string | URL): (id: string) => unknown {
  const path = toAbsolutePath(filename, 'filename');
  return requireFor(moduleAt(path.endsWith('/') ? `${path}noop.js` : path));
}

function findPackageJSON(specifier: string | URL, base?: string | URL): string | undefined {
  const parentURL = base === undefined ? undefined : pathToFileHref(toAbsolutePath(base, 'base'));
  const context = { parentURL, conditions: conditionsFor('import'), importAttributes: {} };
  let url: string;
  try {
    url = resolution().defaultResolve(
      `${specifier}`.startsWith('/') ? pathToFileHref(`${specifier}`) : `${specifier}`,
      context,
    ).url;
  } catch (error) {
    // A folder is as good a place to look from as a file.
    if ((error as { code?: string }).code !== 'ERR_UNSUPPORTED_DIR_IMPORT') throw error;
    url = `${(error as { url: string }).url}/`;
  }
  return packageScope(fileURLToPath(url))[0] || undefined;
}

Object.assign(Module, {
  Module,
  builtinModules: Object.freeze(builtinNames()),
  isBuiltin,
  createRequire,
  findPackageJSON,
  syncBuiltinESMExports: () => records().syncBuiltinESMExports(),
  constants: Object.freeze({ compileCacheStatus }),
  enableCompileCache,
  getCompileCacheDir,
  flushCompileCache,
});
for (const name of ['register', 'registerHooks'] as const)
  defineLazy(Module, name, () => registration()[name]);
for (const name of ['findSourceMap', 'getSourceMapsSupport', 'setSourceMapsSupport'] as const) {
  defineLazy(Module, name, () => sourceMaps()[name]);
}
defineLazy(Module, 'stripTypeScriptTypes', () => typescript().stripTypeScriptTypes);
defineLazy(Module, 'SourceMap', () => sourceMapReader().SourceMap);

export default Module;
