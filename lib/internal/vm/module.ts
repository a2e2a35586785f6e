// vm.SourceTextModule and vm.SyntheticModule, on the records that the ES module loader uses.
import { compile, ERRORED, EVALUATING, type ModuleRecord, synthesize, UNINSTANTIATED } from 'binding:esm';
import type { Sandbox } from 'binding:vm';
import {
  checkArray,
  checkBoolean,
  checkFunction,
  checkObject,
  checkString,
  checkStringArray,
  checkUint32,
} from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { importersByKey, importNormally } from '../modules/dynamic-import.ts';
import type { Entry } from '../modules/esm/records.ts';
import '../modules/esm/entry.ts';
import { createContext, sandboxOf } from './context.ts';
import {
  type CompileOptions,
  ERR_VM_MODULE_NOT_MODULE,
  Script,
  standInsForModules,
  toOrigin,
} from './script.ts';

const vmError = (code: string, message: string) => defineError(`ERR_VM_MODULE_${code}`, Error, message);
const ERR_VM_MODULE_ALREADY_LINKED = vmError('ALREADY_LINKED', 'Module has already been linked');
const ERR_VM_MODULE_DIFFERENT_CONTEXT = vmError(
  'DIFFERENT_CONTEXT',
  'Linked modules must use the same context',
);
const ERR_VM_MODULE_STATUS = defineError(
  'ERR_VM_MODULE_STATUS',
  Error,
  (rule: string) => `Module status ${rule}`,
);
const ERR_VM_MODULE_LINK_FAILURE = defineError('ERR_VM_MODULE_LINK_FAILURE', Error, String);
const ERR_MODULE_LINK_MISMATCH = defineError('ERR_MODULE_LINK_MISMATCH', TypeError, String);

/** By V8's number for each. */
const STATUSES = ['unlinked', 'linking', 'linked', 'evaluating', 'evaluated', 'errored'];

type Linker = (specifier: string, referrer: Module, extra: object) => unknown;

interface Request {
  specifier: string;
  attributes: Record<string, string>;
  phase: 'evaluation';
}

interface ModuleOptions {
  identifier?: string;
  context?: object;
}

interface State extends Entry {
  context: object | undefined;
  sandbox: Sandbox | undefined;
  requests: readonly Request[];
  linked?: Module[];
  isLinking?: boolean;
  failure?: { error: unknown };
}

const states = new WeakMap<object, State>();
/** V8 holds a key for as long as any code that was compiled with it, which may still ask for import.meta. */
const modulesByKey = new WeakMap<symbol, Module>();
const countsByContext = new WeakMap<object, number>();

function stateOf(module: unknown): State {
  const state = states.get(module as object);
  if (!state) throw ERR_INVALID_ARG_TYPE('this', 'Module', module);
  return state;
}

function setUp(module: Module, options: ModuleOptions, create: (identifier: string) => ModuleRecord): State {
  const { context } = options;
  if (context !== undefined) checkObject(context, 'context');
  const sandbox = context && sandboxOf(context, 'options.context');
  let { identifier } = options;
  if (identifier === undefined) {
    const count = countsByContext.get(context ?? globalThis) ?? 0;
    countsByContext.set(context ?? globalThis, count + 1);
    identifier = `vm:module(${count})`;
  }
  checkString(identifier, 'options.identifier');

  const record = create(identifier);
  const requests = record.requests().map(([specifier, entries]) =>
    Object.freeze({
      __proto__: null,
      specifier,
      attributes: Object.freeze({ __proto__: null, ...Object.fromEntries(entries) }),
      phase: 'evaluation' as const,
    }),
  );
  const state: State = { url: identifier, record, context, sandbox, requests: Object.freeze(requests) };
  record.owner = state;
  states.set(module, state);
  standInsForModules.set(module, () => exportsForImport(module));
  return state;
}

function exportsForImport(module: Module): object {
  if (module.status === 'errored') throw module.error;
  return module.namespace;
}

function checkDependency(state: State, dependency: unknown, specifier: string): asserts dependency is Module {
  if (!states.has(dependency as object)) throw ERR_VM_MODULE_NOT_MODULE();
  const { context, status } = dependency as Module;
  if (context !== state.context) throw ERR_VM_MODULE_DIFFERENT_CONTEXT();
  if (status !== 'errored') return;
  const error = ERR_VM_MODULE_LINK_FAILURE(`request for '${specifier}' resolved to an errored module`);
  throw Object.assign(error, { cause: (dependency as Module).error });
}

function setDependencies(state: State, dependencies: Module[]): void {
  state.linked = dependencies;
  state.record.link(dependencies.map((dependency) => stateOf(dependency).record));
}

/** Asks `linker` for what `module` imports, and for what those import, unless they are already being linked. */
async function gather(module: Module, linker: Linker): Promise<void> {
  const state = stateOf(module);
  state.isLinking = true;
  try {
    const asked = state.requests.map(async ({ specifier, attributes }) => {
      const dependency = await linker(specifier, module, { attributes, assert: attributes });
      checkDependency(state, dependency, specifier);
      if (dependency.status === 'unlinked' && !stateOf(dependency).linked) await gather(dependency, linker);
      return dependency;
    });
    setDependencies(state, await Promise.all(asked));
  } catch (error) {
    state.failure = { error };
    throw error;
  } finally {
    state.isLinking = false;
  }
}

function instantiate(root: State): void {
  const graph = new Set([root]);
  for (const { linked, requests, url, record } of graph) {
    if (record.status() !== UNINSTANTIATED) continue;
    if (!linked && requests.length > 0) {
      const { specifier } = requests[0];
      throw ERR_VM_MODULE_LINK_FAILURE(
        `request for '${specifier}' can not be resolved on module '${url}' that is not linked`,
      );
    }
    for (const dependency of linked ?? []) graph.add(stateOf(dependency));
  }
  root.record.instantiate(root.sandbox);
}

function linkedRecord(module: Module): ModuleRecord {
  const { record } = stateOf(module);
  if (record.status() === UNINSTANTIATED) throw ERR_VM_MODULE_STATUS('must not be unlinked or linking');
  return record;
}

export class Module {
  constructor() {
    if (new.target === Module) throw new TypeError('Module is not a constructor');
  }

  get identifier(): string {
    return stateOf(this).url;
  }

  get context(): object | undefined {
    return stateOf(this).context;
  }

  get namespace(): object {
    return linkedRecord(this).exports();
  }

  get status(): string {
    const { failure, isLinking, record } = stateOf(this);
    return failure ? 'errored' : isLinking ? 'linking' : STATUSES[record.status()];
  }

  get error(): unknown {
    const { failure, record } = stateOf(this);
    if (failure) return failure.error;
    if (record.status() !== ERRORED) throw ERR_VM_MODULE_STATUS('must be errored');
    return record.error();
  }

  async link(linker: Linker): Promise<void> {
    const state = stateOf(this);
    checkFunction(linker, 'linker');
    if (this.status === 'linked') throw ERR_VM_MODULE_ALREADY_LINKED();
    if (this.status !== 'unlinked') throw ERR_VM_MODULE_STATUS('must be unlinked');
    await gather(this, linker);
    instantiate(state);
  }

  evaluate(options: { timeout?: number; breakOnSigint?: boolean } = {}): Promise<unknown> {
    try {
      const { record, sandbox } = stateOf(this);
      checkObject(options, 'options');
      const { timeout, breakOnSigint = false } = options;
      if (timeout !== undefined) checkUint32(timeout, 'options.timeout', 1);
      checkBoolean(breakOnSigint, 'options.breakOnSigint');
      if (record.status() === UNINSTANTIATED || record.status() === EVALUATING)
        throw ERR_VM_MODULE_STATUS('must be one of linked, evaluated, or errored');

      const evaluate = () => record.evaluate(sandbox);
      if (timeout === undefined && !breakOnSigint) return evaluate();
      // A script's limits hold for all that it calls.
      const limits = { timeout, breakOnSigint, displayErrors: false };
      return new Script('evaluate()').runInContext(createContext({ evaluate }), limits) as Promise<unknown>;
    } catch (error) {
      return Promise.reject(error);
    }
  }
}

interface SourceTextOptions extends ModuleOptions, CompileOptions {
  initializeImportMeta?(meta: object, module: Module): void;
}

export class SourceTextModule extends Module {
  constructor(code: string, options: SourceTextOptions = {}) {
    super();
    checkString(code, 'sourceText');
    const origin = toOrigin(options, '', () => this);
    const { initializeImportMeta } = options;
    if (initializeImportMeta !== undefined)
      checkFunction(initializeImportMeta, 'options.initializeImportMeta');
    if (origin.cachedData) throw ERR_NOT_IMPLEMENTED('The cachedData of a vm.SourceTextModule');
    const key = Symbol('module');
    importersByKey.set(key, importersByKey.get(origin.key) ?? importNormally);
    modulesByKey.set(key, this);
    const state = setUp(this, options, (identifier) => compile(code, identifier, { ...origin, key }));
    state.fillMeta = (meta) => initializeImportMeta?.(meta, this);
  }

  get moduleRequests(): readonly Request[] {
    return stateOf(this).requests;
  }

  get dependencySpecifiers(): readonly string[] {
    return Object.freeze(stateOf(this).requests.map(({ specifier }) => specifier));
  }

  linkRequests(modules: Module[]): void {
    const state = stateOf(this);
    if (this.status !== 'unlinked') throw ERR_VM_MODULE_STATUS('must be unlinked');
    checkArray(modules, 'modules');
    if (modules.length !== state.requests.length)
      throw ERR_MODULE_LINK_MISMATCH(`Modules to be linked must have ${state.requests.length} entries`);
    const dependencies = [...modules];
    for (const [at, { specifier }] of state.requests.entries())
      checkDependency(state, dependencies[at], specifier);
    setDependencies(state, dependencies);
  }

  instantiate(): void {
    if (this.status !== 'unlinked') throw ERR_VM_MODULE_STATUS('must be unlinked');
    instantiate(stateOf(this));
  }

  hasAsyncGraph(): boolean {
    return linkedRecord(this).isAsync();
  }

  hasTopLevelAwait(): boolean {
    return stateOf(this).record.awaits();
  }

  createCachedData(): never {
    throw ERR_NOT_IMPLEMENTED('vm.SourceTextModule.createCachedData');
  }
}

export class SyntheticModule extends Module {
  constructor(exportNames: string[], evaluate: (this: Module) => void, options: ModuleOptions = {}) {
    super();
    checkStringArray(exportNames, 'exportNames');
    const names = [...new Set(exportNames)];
    if (names.length < exportNames.length)
      throw ERR_INVALID_ARG_VALUE('exportNames', exportNames, 'has a duplicate');
    checkFunction(evaluate, 'evaluateCallback');
    checkObject(options, 'options');
    const state = setUp(this, options, (identifier) => synthesize(identifier, names));
    state.fill = () => evaluate.call(this);
    instantiate(state);
  }

  /** It is linked from the start. */
  override async link(): Promise<void> {}

  setExport(name: string, value: unknown): void {
    checkString(name, 'name');
    stateOf(this).record.setExport(name, value);
  }
}
