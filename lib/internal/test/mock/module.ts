// mock.module. `import` is sent to a generated module, and `require` is answered before it looks in its cache.
import { checkBoolean, checkObject, checkString } from '../../check.ts';
import { ERR_INVALID_ARG_VALUE, ERR_INVALID_STATE } from '../../errors/common.ts';
import { isBuiltin } from '../../modules/builtins.ts';
import { conditionsFor, Module } from '../../modules/commonjs.ts';
import { workingDirectoryUrl } from '../../modules/esm/entry.ts';
import { entries, resolveNow } from '../../modules/esm/graph.ts';
import { fromValue } from '../../modules/esm/records.ts';
import type { Resolved } from '../../modules/esm/resolve.ts';
import { registerHooks } from '../../modules/register.ts';
import { pathToFileHref } from '../../url/file-url.ts';
import { replace } from './replace.ts';

export interface ModuleOptions {
  cache?: boolean;
  exports?: object;
  defaultExport?: unknown;
  namedExports?: object;
}

interface Mock {
  forRequire(): unknown;
  /** The URL of a module that is ready in the loader's cache. */
  forImport(): string;
}

const mocks = new Map<string, Mock>();
let uninstall: (() => void) | undefined;
let lastId = 0;

function urlRequired(request: string, parent: Module): string | undefined {
  if (isBuiltin(request)) return `node:${request.replace(/^node:/, '')}`;
  try {
    return pathToFileHref(Module._resolveFilename(request, parent));
  } catch {
    return undefined; // The real require says why.
  }
}

function install(): () => void {
  const hooks = registerHooks({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context) as Resolved;
      const mock = context.conditions.includes('import') && mocks.get(resolved.url);
      return mock ? { url: mock.forImport(), importAttributes: {} } : resolved;
    },
  });
  const real = Module.prototype.require;
  function require(this: Module, request: string): unknown {
    const mock = typeof request === 'string' && mocks.get(urlRequired(request, this) ?? '');
    return mock ? mock.forRequire() : real.call(this, request);
  }
  const putBack = replace(Module.prototype, 'require', { value: require });
  return () => {
    hooks.deregister();
    putBack();
  };
}

function exportsFrom(options: ModuleOptions): { default?: unknown } {
  const { exports, namedExports = {} } = options;
  if (exports === undefined) {
    checkObject(namedExports, 'options.namedExports');
    const named = Object.defineProperties({}, Object.getOwnPropertyDescriptors(namedExports));
    return 'defaultExport' in options ? Object.assign(named, { default: options.defaultExport }) : named;
  }
  checkObject(exports, 'options.exports');
  for (const name of ['namedExports', 'defaultExport'])
    if (name in options)
      throw ERR_INVALID_ARG_VALUE('options.exports', exports, `cannot be used with 'options.${name}'`);
  return exports;
}

export function mockModule(given: string | URL, caller: string | undefined, options: ModuleOptions = {}) {
  const specifier = typeof given === 'object' && given?.href ? given.href : given;
  checkString(specifier, 'specifier');
  checkObject(options, 'options');
  const { cache = false } = options;
  checkBoolean(cache, 'options.cache');
  const exports = exportsFrom(options);
  const { default: byDefault, ...named } = Object.getOwnPropertyDescriptors(exports);
  const parentURL = caller?.startsWith('/') ? pathToFileHref(caller) : workingDirectoryUrl();
  const { url } = resolveNow(specifier, {
    parentURL,
    conditions: conditionsFor('import'),
    importAttributes: {},
  });
  if (url.startsWith('mock:'))
    throw ERR_INVALID_STATE(`Cannot mock '${specifier}'. The module is already mocked.`);

  function forRequire(): unknown {
    const base = byDefault ? exports.default : {};
    if (Object.keys(named).length === 0) return base;
    if (Object(base) !== base)
      throw ERR_INVALID_STATE(
        'Cannot create mock because named exports cannot be applied to the provided default export.',
      );
    return Object.defineProperties(base, named);
  }
  function forImport(): string {
    const standIn = `mock:${++lastId}`;
    const entry = fromValue(standIn, byDefault ? [] : ['default'], Object.keys(exports), () => exports);
    entries.set(standIn, entry);
    return standIn;
  }
  function once<Value>(make: () => Value): () => Value {
    let made: [Value] | undefined;
    return cache ? () => (made ??= [make()])[0] : make;
  }

  const mock = { forRequire: once(forRequire), forImport: once(forImport) };
  mocks.set(url, mock);
  uninstall ??= install();
  return {
    restore(): void {
      if (mocks.get(url) === mock) mocks.delete(url);
      if (mocks.size > 0) return;
      uninstall?.();
      uninstall = undefined;
    },
  };
}
