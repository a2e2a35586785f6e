import {
  type CompiledScript,
  cachedDataOf,
  compileFunction as compileBody,
  compileScript,
  type Sandbox,
} from 'binding:vm';
import { type Buffer, FastBuffer } from '../buffer/buffer.ts';
import {
  checkArray,
  checkBoolean,
  checkBytes,
  checkFunction,
  checkInt32,
  checkObject,
  checkString,
  checkStringArray,
  checkUint32,
} from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { importersByKey } from '../modules/dynamic-import.ts';
import { isModuleNamespaceObject } from '../util/types.ts';
import { createContextForRun, type NewContextOptions, sandboxOf } from './context.ts';

const ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING = defineError(
  'ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING',
  TypeError,
  'A dynamic import callback was not specified.',
);

export const ERR_VM_MODULE_NOT_MODULE = defineError(
  'ERR_VM_MODULE_NOT_MODULE',
  Error,
  'Provided module is not an instance of Module',
);

export const USE_MAIN_CONTEXT_DEFAULT_LOADER = Symbol('vm_dynamic_import_main_context_default');

type ImportCallback = (specifier: string, referrer: unknown, attributes: object, phase: string) => unknown;

export interface CompileOptions {
  filename?: string;
  lineOffset?: number;
  columnOffset?: number;
  cachedData?: ArrayBufferView;
  produceCachedData?: boolean;
  importModuleDynamically?: ImportCallback | typeof USE_MAIN_CONTEXT_DEFAULT_LOADER;
}

export interface RunOptions {
  timeout?: number;
  displayErrors?: boolean;
  breakOnSigint?: boolean;
}

// Scripts that share a key can share V8's compilation cache.
const NO_IMPORTS = Symbol('no imports');
importersByKey.set(NO_IMPORTS, () => {
  throw ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING();
});

/** Each vm.Module, with how to get the exports that an import() of it gives. */
export const standInsForModules = new WeakMap<object, () => object>();

function importKey(callback: CompileOptions['importModuleDynamically'], getReferrer: () => unknown): symbol {
  if (callback === undefined) return NO_IMPORTS;
  if (callback === USE_MAIN_CONTEXT_DEFAULT_LOADER) return callback;
  checkFunction(callback, 'options.importModuleDynamically');
  const key = Symbol('importer');
  importersByKey.set(key, async (specifier, attributes) => {
    const found = await callback(specifier, getReferrer(), attributes, 'evaluation');
    if (isModuleNamespaceObject(found)) return found;
    const getExports = standInsForModules.get(found as object);
    if (!getExports) throw ERR_VM_MODULE_NOT_MODULE();
    return getExports();
  });
  return key;
}

export function toOrigin(options: CompileOptions, defaultFilename: string, getReferrer: () => unknown) {
  checkObject(options, 'options');
  const {
    filename = defaultFilename,
    lineOffset = 0,
    columnOffset = 0,
    cachedData,
    produceCachedData = false,
  } = options;
  checkString(filename, 'options.filename');
  checkInt32(lineOffset, 'options.lineOffset');
  checkInt32(columnOffset, 'options.columnOffset');
  if (cachedData !== undefined) checkBytes(cachedData, 'options.cachedData');
  checkBoolean(produceCachedData, 'options.produceCachedData');
  return {
    filename,
    lineOffset,
    columnOffset,
    cachedData,
    key: importKey(options.importModuleDynamically, getReferrer),
  };
}

function reportCache(
  target: object,
  options: CompileOptions,
  rejected: boolean,
  produce: () => ArrayBuffer,
): void {
  if (options.cachedData !== undefined) {
    Object.assign(target, { cachedDataRejected: rejected });
  } else if (options.produceCachedData) {
    const cachedData = new FastBuffer(produce());
    Object.assign(target, { cachedData, cachedDataProduced: cachedData.length > 0 });
  }
}

export class Script {
  readonly sourceMapURL: string | undefined;
  readonly #compiled: CompiledScript;

  constructor(code: string, given: string | CompileOptions = {}) {
    const options = typeof given === 'string' ? { filename: given } : given;
    const [compiled, rejected] = compileScript(
      `${code}`,
      toOrigin(options, 'evalmachine.<anonymous>', () => this),
    )!;
    this.#compiled = compiled;
    this.sourceMapURL = compiled.sourceMapUrl() as string | undefined;
    reportCache(this, options, rejected, () => compiled.createCachedData());
  }

  #run(sandbox: Sandbox | undefined, options: RunOptions = {}): unknown {
    checkObject(options, 'options');
    const { timeout, displayErrors = true, breakOnSigint = false } = options;
    if (timeout !== undefined) checkUint32(timeout, 'options.timeout', 1);
    checkBoolean(displayErrors, 'options.displayErrors');
    checkBoolean(breakOnSigint, 'options.breakOnSigint');
    return this.#compiled.run(sandbox, timeout ?? 0, breakOnSigint, displayErrors);
  }

  runInThisContext(options?: RunOptions): unknown {
    return this.#run(undefined, options);
  }

  runInContext(contextifiedObject: object, options?: RunOptions): unknown {
    return this.#run(sandboxOf(contextifiedObject, 'contextifiedObject'), options);
  }

  runInNewContext(globals?: object, options?: RunOptions & NewContextOptions): unknown {
    return this.runInContext(createContextForRun(globals, options), options);
  }

  createCachedData(): Buffer {
    return new FastBuffer(this.#compiled.createCachedData());
  }
}

export function compileFunction(
  code: string,
  parameters: string[] = [],
  options: CompileOptions & { parsingContext?: object; contextExtensions?: object[] } = {},
): object {
  checkString(code, 'code');
  checkStringArray(parameters, 'params');
  const origin = toOrigin(options, '', () => compiled);
  const { parsingContext, contextExtensions = [] } = options;
  const sandbox =
    parsingContext === undefined ? undefined : sandboxOf(parsingContext, 'options.parsingContext');
  checkArray(contextExtensions, 'options.contextExtensions');
  for (const [index, scope] of contextExtensions.entries())
    checkObject(scope, `options.contextExtensions[${index}]`);

  const result = compileBody(code, origin, [...parameters], [...contextExtensions], sandbox);
  if (result === undefined) throw ERR_INVALID_ARG_VALUE('params', parameters, 'must hold identifiers');
  const compiled: Parameters<typeof cachedDataOf>[0] = result[0];
  reportCache(compiled, options, result[1], () => cachedDataOf(compiled));
  return compiled;
}
