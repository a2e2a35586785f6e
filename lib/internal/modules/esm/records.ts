// Makes V8's module records: from source text, or as a face for something that is not an ES module.
import { compile, type ModuleRecord, setSyntheticEvaluator, synthesize } from 'binding:esm';
import { lazy } from '../../lazy.ts';
import { fileURLToPath } from '../../url/file-url.ts';
import { isBuiltin, loadBuiltin } from '../builtins.ts';
import { loadFile, Module, moduleAt } from '../commonjs.ts';
import { interceptors } from '../interceptors.ts';
import { asJavaScript, parseJsonModule, readSource, withoutByteOrderMark } from '../source.ts';
import { ERR_UNKNOWN_MODULE_FORMAT } from './errors.ts';
import { type Loaded, sourceText } from './load.ts';

const lexer = lazy(() => import('cjs-module-lexer'));

/** The loader's view of a module, and the owner of its record. */
export interface Entry {
  readonly url: string;
  readonly record: ModuleRecord;
  /** What each of its imports means, once that is known. */
  dependencies?: Entry[];
  /** Sets the exports of a module that has no source text. */
  fill?(): void;
  /** Takes the place of the usual import.meta. */
  fillMeta?(meta: object): void;
  isMain?: boolean;
}

/** What the loader has loaded stays, since its code may ask for import.meta at any time. */
const allEntries: Entry[] = [];
const builtinEntries: Entry[] = [];

setSyntheticEvaluator(function () {
  (this.owner as Entry).fill!();
});

function entryFor(url: string, record: ModuleRecord, fill?: () => void): Entry {
  const entry: Entry = { url, record, fill };
  record.owner = entry;
  allEntries.push(entry);
  return entry;
}

export function fromSourceText(url: string, source: string): Entry {
  const entry = entryFor(url, compile(withoutByteOrderMark(source), url));
  interceptors.compiled?.(url, source);
  return entry;
}

/** A module whose exports are `wholeNames`, each the value itself, and those of its properties that are in `names`. */
export function fromValue(
  url: string,
  wholeNames: string[],
  names: Iterable<string>,
  getValue: () => unknown,
): Entry {
  const properties = [...new Set(names).difference(new Set(wholeNames))];
  const record = synthesize(url, [...wholeNames, ...properties]);
  return entryFor(url, record, () => {
    const value = getValue();
    for (const name of wholeNames) record.setExport(name, value);
    for (const name of properties) {
      try {
        if (Object.hasOwn(value as object, name)) record.setExport(name, Reflect.get(value as object, name));
      } catch {
        // A getter that throws costs its own export, and not the whole module.
      }
    }
  });
}

/** The names that a CommonJS file can be seen to export without running it. */
function addExportNames(filename: string, source: string, names: Set<string>, visited: Set<string>): void {
  visited.add(filename);
  let found: { exports: string[]; reexports: string[] };
  try {
    found = lexer().parse(source);
  } catch {
    return; // Compiling the file will say what is wrong with it.
  }
  for (const name of found.exports) names.add(name);
  for (const request of found.reexports) {
    let target: string;
    try {
      target = Module._resolveFilename(request, moduleAt(filename));
    } catch {
      continue; // The require may be in a branch that never runs.
    }
    if (visited.has(target) || isBuiltin(target) || /\.(?:json|node)$/.test(target)) continue;
    addExportNames(target, readSource(target), names, visited);
  }
}

function fromCommonJs(url: string, loaded: Loaded, isMain: boolean): Entry {
  const filename = url.startsWith('file:') ? fileURLToPath(url) : url;
  const source =
    loaded.source === null || loaded.source === undefined ? readSource(filename) : sourceText(loaded);
  const names = new Set<string>();
  addExportNames(filename, source, names, new Set());
  return fromValue(url, ['default', 'module.exports'], names, () => {
    if (Module._cache[filename]) return Module._cache[filename].exports;
    // A hook's source is compiled as it is. Otherwise the file goes through require.extensions.
    const override = interceptors.load || interceptors.runMain ? source : undefined;
    return loadFile(filename, undefined, isMain, override).exports;
  });
}

function fromJson(url: string, source: string): Entry {
  // require and import share one object, unless a query asks for another.
  if (!/^file:[^?#]*$/.test(url)) {
    const value = parseJsonModule(source, url);
    return fromValue(url, ['default'], [], () => value);
  }
  const filename = fileURLToPath(url);
  Module._cache[filename] ??= Object.assign(moduleAt(filename), {
    exports: parseJsonModule(source, filename),
    loaded: true,
  });
  const { exports } = Module._cache[filename];
  return fromValue(url, ['default'], [], () => exports);
}

function fromBuiltin(url: string): Entry {
  const exports = loadBuiltin(url);
  const entry = fromValue(url, ['default'], Object.keys(exports), () => exports);
  builtinEntries.push(entry);
  return entry;
}

export function createEntry(url: string, loaded: Loaded, isMain: boolean): Entry {
  switch (loaded.format) {
    case 'module':
      return Object.assign(fromSourceText(url, sourceText(loaded)), { isMain });
    case 'commonjs':
      return fromCommonJs(url, loaded, isMain);
    case 'module-typescript':
    case 'commonjs-typescript': {
      const [source, format] = asJavaScript(sourceText(loaded), loaded.format, url);
      return createEntry(url, { source, format }, isMain);
    }
    case 'json':
      return fromJson(url, sourceText(loaded));
    case 'builtin':
      return fromBuiltin(url);
    default:
      throw ERR_UNKNOWN_MODULE_FORMAT(loaded.format, url);
  }
}

/** Makes named imports of built-in modules see what a program has since assigned to them. */
export function syncBuiltinESMExports(): void {
  for (const entry of builtinEntries) entry.fill!();
}
