'use strict';
const assert = require('node:assert/strict');
const vm = require('node:vm');
const { test } = require('../harness.cjs');

test("a context's globals are its object's properties", () => {
  const globals = vm.createContext({ given: 1, gone: 2, 7: 'seven' });
  const code =
    'var a = given + 1; function f() {} let hidden; b = this[7]; delete gone; Object.defineProperty(this, "c", { value: 3 })';
  vm.runInContext(code, globals);
  assert.deepEqual(Object.getOwnPropertyNames(globals).sort(), ['7', 'a', 'b', 'c', 'f', 'given']);
  assert.deepEqual([globals.a, globals.b, globals.c], [2, 'seven', 3]);
  assert.equal(vm.runInContext('typeof process', globals), 'undefined');
  assert.notEqual(vm.runInContext('Array', globals), Array);
  assert.throws(() => vm.runInContext('"use strict"; undeclared = 1', globals), { name: 'ReferenceError' });
});

test('a timeout stops a script, and its own microtasks, and leaves the program running', () => {
  const expected = { code: 'ERR_SCRIPT_EXECUTION_TIMEOUT' };
  assert.throws(() => vm.runInThisContext('for (;;);', { timeout: 5 }), expected);
  const spin = 'Promise.resolve().then(() => { for (;;); })';
  assert.throws(() => vm.runInNewContext(spin, {}, { timeout: 5, microtaskMode: 'afterEvaluate' }), expected);
  assert.equal(vm.runInThisContext('1 + 1', { timeout: 60_000 }), 2);
});

test('code generation can be forbidden', () => {
  assert.throws(() => vm.runInNewContext('eval("1")', {}, { contextCodeGeneration: { strings: false } }), {
    name: 'EvalError',
  });
});

test('errors carry the given name and line', () => {
  assert.throws(() => new vm.Script('1 +* 2', { filename: 'sum.js', lineOffset: 9 }), {
    stack: /^sum\.js:10\n1 \+\* 2\n {3}\^/,
  });
});

test('compileFunction takes parameters and scopes, and cached data is checked', () => {
  assert.equal(vm.compileFunction('return a + b', ['a'], { contextExtensions: [{ b: 2 }] })(1), 3);
  const cachedData = new vm.Script('"one"').createCachedData();
  assert.equal(new vm.Script('"another"', { cachedData }).cachedDataRejected, true);
});

test('import() needs leave', async () => {
  await assert.rejects(vm.runInThisContext('import("fs")'), {
    code: 'ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING',
  });
  const importModuleDynamically = vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  assert.equal((await vm.runInThisContext('import("vm")', { importModuleDynamically })).default, vm);
});
