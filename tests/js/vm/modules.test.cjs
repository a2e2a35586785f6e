'use strict';
const assert = require('node:assert/strict');
const vm = require('node:vm');
const { test, run } = require('../harness.cjs');

if (!vm.SourceTextModule) {
  const { status } = run(['--experimental-vm-modules', __filename], { stdio: 'inherit' });
  process.exit(status ?? 1);
}

test('a graph with a cycle links, and runs in its context', async () => {
  const context = vm.createContext({ base: 10 });
  const text = (code) => new vm.SourceTextModule(code, { context });
  const modules = {
    a: text(`import { b } from 'b'; export function one() { return 1 } export default b + base + await 100`),
    b: text(
      `import { one } from 'a'; import { c } from 'c' with { kind: 'made' }; export const b = one() + c`,
    ),
    c: new vm.SyntheticModule(['c'], () => modules.c.setExport('c', 1000), { context }),
  };
  const asked = [];
  await modules.a.link(async (specifier, { identifier }, { attributes }) => {
    asked.push(`${identifier} ${specifier} ${attributes.kind}`);
    return modules[specifier];
  });
  assert.deepEqual(asked, ['vm:module(0) b undefined', 'vm:module(1) a undefined', 'vm:module(1) c made']);
  assert.deepEqual(
    [modules.b.status, modules.b.hasTopLevelAwait(), modules.b.hasAsyncGraph()],
    ['linked', false, true],
  );
  await modules.a.evaluate();
  assert.equal(modules.a.namespace.default, 1111);
});

test('import() and import.meta go to their callbacks', async () => {
  const other = new vm.SourceTextModule('export default 2');
  await other.link(() => {});
  await other.evaluate();
  const module = new vm.SourceTextModule(`export default import.meta.n + (await import('x')).default`, {
    initializeImportMeta: (meta) => Object.assign(meta, { n: 1 }),
    importModuleDynamically: (_, referrer) => referrer === module && other,
  });
  module.linkRequests([]);
  module.instantiate();
  await module.evaluate();
  assert.equal(module.namespace.default, 3);
});

test('an import callback must give a module or its namespace', async () => {
  const importing = (found) => vm.runInThisContext('import("x")', { importModuleDynamically: () => found });
  assert.equal((await importing(import('node:vm'))).default, vm);
  for (const found of [{}, 5, undefined])
    await assert.rejects(importing(found), { code: 'ERR_VM_MODULE_NOT_MODULE' });
});

test('a step out of order, or a wrong dependency, is an error', async () => {
  const importer = () => new vm.SourceTextModule(`import 'x'`);
  assert.throws(() => importer().namespace, { code: 'ERR_VM_MODULE_STATUS' });
  assert.throws(() => importer().instantiate(), { code: 'ERR_VM_MODULE_LINK_FAILURE' });
  assert.throws(() => importer().linkRequests([]), { code: 'ERR_MODULE_LINK_MISMATCH' });
  await assert.rejects(importer().evaluate(), { code: 'ERR_VM_MODULE_STATUS' });
  await assert.rejects(
    importer().link(() => ({})),
    { code: 'ERR_VM_MODULE_NOT_MODULE' },
  );
  const foreign = new vm.SourceTextModule('', { context: vm.createContext() });
  await assert.rejects(
    importer().link(() => foreign),
    { code: 'ERR_VM_MODULE_DIFFERENT_CONTEXT' },
  );
});

test('an error is kept, with its place, and a timeout ends a loop', async () => {
  const failing = new vm.SourceTextModule('throw new Error()', { identifier: 'mine', lineOffset: 4 });
  await failing.link(() => {});
  await assert.rejects(failing.evaluate(), { stack: /at mine:5:7/ });
  assert.deepEqual([failing.status, failing.error.name], ['errored', 'Error']);
  const endless = new vm.SourceTextModule('for (;;);');
  await endless.link(() => {});
  await assert.rejects(endless.evaluate({ timeout: 1 }), { code: 'ERR_SCRIPT_EXECUTION_TIMEOUT' });
});

test('a graph is collected once nothing can run its code, and no sooner', () => {
  const program = `
    const { SourceTextModule, SyntheticModule, createContext } = require('node:vm');
    async function load(n) {
      const context = createContext({});
      const initializeImportMeta = (meta) => (meta.n = n);
      const modules = {
        a: new SourceTextModule('import "a"; import "b"; export default () => import.meta.n', { context, initializeImportMeta }),
        b: new SyntheticModule([], () => {}, { context }),
      };
      await modules.a.link((name) => modules[name]);
      gc();
      await modules.a.evaluate();
      return [new WeakRef(context), n === 0 && modules.a.namespace.default];
    }
    (async () => {
      const loaded = [];
      for (let n = 0; n < 8; n++) loaded.push(await load(n));
      for (let round = 0; round < 3; round++) {
        await new Promise(setImmediate);
        gc({ type: 'major', flavor: 'last-resort' });
      }
      console.log(loaded[0][1](), loaded.slice(1, -1).some(([context]) => context.deref()));
    })();`;
  assert.equal(run(['--experimental-vm-modules', '--expose-gc', '-e', program]).stdout, '0 false\n');
});
