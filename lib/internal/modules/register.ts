// module.registerHooks and module.register.

import { checkFunction } from '../check.ts';
import { isBuiltin } from './builtins.ts';
import { conditionsFor, Module, moduleAt } from './commonjs.ts';
import { holdImportsUntil, importEntry, runMain, supervise } from './esm/entry.ts';
import { asyncHooks, type Hooks, syncHooks } from './esm/hooks.ts';
import { type Loaded, sourceText } from './esm/load.ts';
import type { Resolved } from './esm/resolve.ts';
import { interceptors } from './interceptors.ts';
import { toName, toUrl } from './names.ts';
import { readSource } from './source.ts';

// Hooks speak in URLs, and CommonJS in paths.
const hookUrl = (name: string) => (isBuiltin(name) ? `node:${name.replace(/^node:/, '')}` : toUrl(name));

const requireThroughHooks: typeof interceptors = {
  resolve(request, parent, isMain, options) {
    const parentURL = parent?.filename ? hookUrl(parent.filename) : undefined;
    const context = { parentURL, conditions: conditionsFor('require'), importAttributes: {} };
    const resolved = syncHooks.resolve(request, context, (specifier, asked) => {
      const from =
        asked.parentURL === parentURL || !asked.parentURL ? parent : moduleAt(toName(asked.parentURL));
      return {
        url: hookUrl(
          Module._resolveFilename(toName(specifier), from, isMain, {
            ...options,
            conditions: asked.conditions,
          }),
        ),
      };
    });
    return toName((resolved as Resolved).url);
  },
  load(filename, format) {
    const context = { format, conditions: conditionsFor('require'), importAttributes: {} };
    const loaded = syncHooks.load(hookUrl(filename), context, (url, asked) => ({
      format: asked.format,
      source: readSource(toName(url)),
    })) as Loaded;
    return {
      format: loaded.format ?? undefined,
      source: sourceText({ source: loaded.source ?? readSource(filename) }),
    };
  },
};

export function registerHooks({ resolve, load }: Hooks): Hooks & Disposable & { deregister(): void } {
  if (resolve !== undefined) checkFunction(resolve, 'hooks.resolve');
  if (load !== undefined) checkFunction(load, 'hooks.load');
  function deregister(): void {
    syncHooks.remove(hooks);
    if (syncHooks.isEmpty) interceptors.resolve = interceptors.load = undefined;
  }
  const hooks = Object.freeze({ resolve, load, deregister, [Symbol.dispose]: deregister });
  syncHooks.add(hooks);
  Object.assign(interceptors, requireThroughHooks);
  return hooks;
}

interface RegisterOptions {
  parentURL?: string | URL;
  data?: unknown;
}

export function register(
  specifier: string | URL,
  parent?: string | URL | RegisterOptions,
  given?: RegisterOptions,
): void {
  const options =
    typeof parent === 'object' && !('href' in parent) ? parent : { ...given, parentURL: parent };
  interceptors.runMain = runMain;
  holdImportsUntil((earlier) => {
    const registered = (async () => {
      await earlier;
      const { record } = await importEntry(`${specifier}`, `${options.parentURL ?? 'data:'}`);
      const { initialize, resolve, load } = record.exports() as Hooks & {
        initialize?(data: unknown): unknown;
      };
      await initialize?.(options.data);
      asyncHooks.add({ resolve, load });
    })();
    supervise(registered);
    return registered;
  });
}
