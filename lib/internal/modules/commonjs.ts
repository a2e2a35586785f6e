// The CommonJS loader. Tools replace its underscored functions, so each step goes through `Module` to reach the next.
import { compileFile, runScript } from 'binding:commonjs';
import { createRules, type Rules } from 'binding:resolve';
import { flag, flagValues } from '../bootstrap/flags.ts';
import { atStartup } from '../bootstrap/startup.ts';
import { callableClass } from '../callable-class.ts';
import { checkString } from '../check.ts';
import { tracingChannel } from '../diagnostics/channel.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { basename, dirname, resolve as resolvePath } from '../path/posix.ts';
import { process } from '../process/process.ts';
import { isBuiltin, loadBuiltin } from './builtins.ts';
import { resolutionError } from './errors.ts';
import { interceptors } from './interceptors.ts';
import { globalPaths, isRelative, nodeModulesPaths } from './search-paths.ts';
import { asJavaScript, declaredFormat, parseJsonModule, readSource } from './source.ts';

const esm = lazy(() => import('./esm/entry.ts'));

type Parent = Module | null | undefined;
type Body = (
  exports: unknown,
  require: unknown,
  module: Module,
  filename: string,
  directory: string,
) => unknown;
interface ResolveOptions {
  paths?: string[];
  conditions?: Iterable<string>;
}

const requireTracing = tracingChannel('module.require');
const kParent = Symbol('parent');
const WRAPPER = ['(function (exports, require, module, __filename, __dirname) { ', '\n});'];
const wrap = (source: string): string => Module.wrapper[0] + source + Module.wrapper[1];

let lastPaths: string[] = [];
let isPreloading = false;
const rulesByKey = new Map<string, Rules>();
/** File names, by the folder that asked and then by its request. */
const loadedFrom = new Map<string, Map<string, string>>();

export function conditionsFor(loader: 'require' | 'import'): string[] {
  return [
    'node',
    loader,
    'module-sync',
    ...(flag('--no-addons') ? [] : ['node-addons']),
    ...flagValues('--conditions'),
  ];
}

function currentRules(isMain: boolean, conditions?: Iterable<string>): Rules {
  const extensions = Object.keys(Module._extensions);
  const key = `${isMain} ${extensions} ${conditions && [...conditions]}`;
  return rulesByKey.getOrInsertComputed(key, () => {
    const keepsLinks = flag(isMain ? '--preserve-symlinks-main' : '--preserve-symlinks');
    return createRules([...(conditions ?? conditionsFor('require'))], extensions, !keepsLinks);
  });
}

function notFound(request: string, parent: Parent): Error {
  const requireStack: string[] = [];
  for (let at = parent; at; at = at[kParent]) requireStack.push(at.filename || at.id);
  const trail = requireStack.length > 0 ? `\nRequire stack:\n- ${requireStack.join('\n- ')}` : '';
  return Object.assign(resolutionError('MODULE_NOT_FOUND', `Cannot find module '${request}'${trail}`), {
    requireStack,
  });
}

function chosenPaths(request: string, roots: unknown): string[] {
  if (!Array.isArray(roots)) throw ERR_INVALID_ARG_VALUE('options.paths', roots);
  for (const root of roots)
    if (typeof root !== 'string') throw ERR_INVALID_ARG_TYPE('paths', 'array of strings', roots);
  if (isRelative(request)) return roots;
  return [...new Set(roots.flatMap((root) => [...Module._nodeModulePaths(root), ...lastPaths]))];
}

/** The search normalises what is absolute already. */
const absolute = (path: string): string =>
  typeof path === 'string' && path[0] === '/' ? path : resolvePath(path);

/** The longest ending of the name that has a loader. */
function extensionOf(filename: string): string {
  const name = basename(filename);
  for (let dot = name.indexOf('.', 1); dot > 0; dot = name.indexOf('.', dot + 1)) {
    if (Module._extensions[name.slice(dot)]) return name.slice(dot);
  }
  return '.js';
}

/** As in Node, a folder's request leads to the file that it loaded for as long as that stays in the cache. */
function loadedBefore(request: string, { path }: Module): string | undefined {
  const files = loadedFrom.get(path);
  const filename = files?.get(request);
  if (filename === undefined || Module._cache[filename] !== undefined) return filename;
  files!.delete(request);
  return undefined;
}

function adopt(parent: Parent, child: Module): void {
  if (parent?.children && !parent.children.includes(child)) parent.children.push(child);
}

/** Loads a file that is not in the cache. If it throws, it is as though it had never been asked for.
 * `source` stands in for the file's contents. */
export function loadFile(filename: string, parent: Parent, isMain: boolean, source?: string): Module {
  const module = new Module(filename, parent);
  if (isMain) {
    module.id = '.';
    process.mainModule = module as unknown as NodeJS.Module;
  }
  Module._cache[filename] = module;
  // No catch, so that an uncaught error still points at where it was thrown.
  let threw = true;
  try {
    if (source === undefined) {
      module.load(filename);
    } else {
      Object.assign(module, { filename, paths: Module._nodeModulePaths(module.path) })._compile(
        source,
        filename,
        'commonjs',
      );
      module.loaded = true;
    }
    threw = false;
  } finally {
    if (threw) {
      delete Module._cache[filename];
      if (parent?.children?.includes(module)) parent.children.splice(parent.children.indexOf(module), 1);
    }
  }
  return module;
}

class ModuleMembers {
  declare id: string;
  declare path: string;
  declare exports: unknown;
  declare filename: string | null;
  declare loaded: boolean;
  declare children: Module[];
  declare paths: string[];
  declare [kParent]: Parent;

  static _cache: Record<string, Module> = Object.create(null);
  static _pathCache: Record<string, string> = Object.create(null);
  static globalPaths: string[] = [];
  static wrapper = [...WRAPPER];
  static wrap = wrap;

  // Unlike an object that never had a prototype, this one's names are quick to list.
  static _extensions: Record<string, (module: Module, filename: string) => void> = Object.setPrototypeOf(
    {
      '.js'(module: Module, filename: string): void {
        const format = declaredFormat(filename);
        const loaded = interceptors.load?.(filename, format) ?? { source: readSource(filename), format };
        if (loaded.format === 'json') module.exports = parseJsonModule(loaded.source, filename);
        else module._compile(loaded.source, filename, loaded.format);
      },
      '.json'(module: Module, filename: string): void {
        module.exports = parseJsonModule(
          interceptors.load?.(filename, 'json').source ?? readSource(filename),
          filename,
        );
      },
      '.node'(module: Module, filename: string): void {
        process.dlopen(module, filename);
      },
    },
    null,
  );

  static _nodeModulePaths = nodeModulesPaths;

  static _initPaths(): void {
    lastPaths = globalPaths();
    Module.globalPaths = [...lastPaths];
  }

  static _resolveLookupPaths(request: string, parent: Parent): string[] | null {
    if (isBuiltin(request)) return null;
    if (isRelative(request)) return [parent?.id && parent.filename ? dirname(parent.filename) : '.'];
    return [...(parent?.paths ?? []), ...lastPaths];
  }

  static _findPath(
    request: string,
    paths: string[] | null,
    isMain = false,
    conditions?: Iterable<string>,
  ): string | false {
    const directories = request.startsWith('/') ? ['/'] : (paths ?? []).map(absolute);
    const key = `${request}\0${directories.join('\0')}`;
    const known = conditions ? undefined : Module._pathCache[key];
    const found = known ?? currentRules(isMain, conditions).search(request, directories);
    if (found && !conditions) Module._pathCache[key] = found;
    return found || false;
  }

  static _resolveFilename(
    request: string,
    parent?: Parent,
    isMain = false,
    options?: ResolveOptions,
  ): string {
    if (isBuiltin(request)) return request;
    if (parent?.filename && !isRelative(request) && !request.startsWith('/')) {
      const own = currentRules(false, options?.conditions).requireFromOwnPackage(request, parent.filename);
      if (own) return own;
    }
    const paths =
      options?.paths === undefined
        ? Module._resolveLookupPaths(request, parent)
        : chosenPaths(request, options.paths);
    const found = Module._findPath(request, paths, isMain, options?.conditions);
    if (!found) throw notFound(request, parent);
    return found;
  }

  static _load(request: string, parent?: Parent, isMain = false): unknown {
    if (request.startsWith('node:') && !interceptors.resolve) return loadBuiltin(request);
    const known = parent && !interceptors.resolve ? loadedBefore(request, parent) : undefined;
    const filename = known ?? resolveRequest(request, parent, isMain);
    const cached = Module._cache[filename];
    if (cached !== undefined) {
      adopt(parent, cached);
      return cached.exports;
    }
    if (isBuiltin(filename)) return loadBuiltin(filename);
    if (parent) loadedFrom.getOrInsertComputed(parent.path, () => new Map()).set(request, filename);
    return loadFile(filename, parent, isMain).exports;
  }

  static _preloadModules(requests: string[]): void {
    if (requests.length === 0) return;
    const parent = moduleAt(resolvePath('[preload]'), 'internal/preload');
    isPreloading = true;
    for (const request of requests) parent.require(request);
    isPreloading = false;
  }

  static runMain(path: string = process.argv[1]): void {
    if (interceptors.runMain) interceptors.runMain(path);
    else Module._load(path, null, true);
  }

  get parent(): Parent {
    return this[kParent];
  }

  set parent(parent: Parent) {
    this[kParent] = parent;
  }

  get isPreloading(): boolean {
    return isPreloading;
  }

  require(id: string): unknown {
    checkString(id, 'id');
    if (id === '') throw ERR_INVALID_ARG_VALUE('id', id, 'must be a non-empty string');
    if (!requireTracing.hasSubscribers) return Module._load(id, this, false);
    return requireTracing.traceSync(() => Module._load(id, this, false), {
      parentFilename: this.filename,
      id,
    });
  }

  load(filename: string): void {
    this.filename ??= filename;
    this.paths ??= Module._nodeModulePaths(dirname(filename));
    Module._extensions[extensionOf(filename)](this, filename);
    this.loaded = true;
  }

  _compile(content: string, filename: string, declared?: string): unknown {
    const [source, format] = asJavaScript(content, declared, filename);
    const isRewrapped =
      Module.wrap !== wrap || Module.wrapper[0] !== WRAPPER[0] || Module.wrapper[1] !== WRAPPER[1];
    let body: unknown;
    if (format === 'module') body = undefined;
    else if (isRewrapped) body = runScript(Module.wrap(source.replace(/^#!/, '//')), filename);
    else body = compileFile(source, filename, format !== 'commonjs');

    if (body === undefined) return esm().loadRequired(this, filename, source);
    interceptors.compiled?.(filename, source);
    return (body as Body).call(
      this.exports,
      this.exports,
      requireFor(this),
      this,
      filename,
      dirname(filename),
    );
  }
}

export type Module = ModuleMembers;
export const Module = callableClass(
  ModuleMembers,
  function Module(this: Module, id: string = '', parent?: Parent) {
    this.id = id;
    this.path = dirname(id);
    // Not by assignment, which a setter on Object.prototype could take.
    Object.defineProperty(this, 'exports', {
      value: {},
      writable: true,
      enumerable: true,
      configurable: true,
    });
    this.filename = null;
    this.loaded = false;
    this.children = [];
    this[kParent] = parent;
    parent?.children?.push(this);
  },
);

function resolveRequest(request: string, parent: Parent, isMain: boolean, options?: ResolveOptions): string {
  return (
    interceptors.resolve?.(request, parent, isMain, options) ??
    Module._resolveFilename(request, parent, isMain, options)
  );
}

/** A module that is never loaded, from which others can be required as though by `filename`. */
export function moduleAt(filename: string, id = filename): Module {
  const module = new Module(id);
  module.filename = filename;
  module.paths = Module._nodeModulePaths(dirname(filename));
  return module;
}

export function requireFor(module: Module): (id: string) => unknown {
  function require(id: string): unknown {
    return module.require(id);
  }
  function resolve(request: string, options?: ResolveOptions): string {
    checkString(request, 'request');
    return resolveRequest(request, module, false, options);
  }
  resolve.paths = function paths(request: string): string[] | null {
    checkString(request, 'request');
    return Module._resolveLookupPaths(request, module);
  };
  require.resolve = resolve;
  Object.defineProperty(require, 'main', {
    value: process.mainModule,
    writable: true,
    enumerable: true,
    configurable: true,
  });
  require.extensions = Module._extensions;
  require.cache = Module._cache;
  return require;
}

atStartup(() => Module._initPaths());
