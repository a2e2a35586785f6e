'use strict';
// A worker that sets a scene up, and then calls the methods of its objects and native handles at random: from
// the loop, from inside their own events and from async hooks. It reports the kinds of handle that it reached.
const { createHook } = require('node:async_hooks');
const { parentPort, workerData } = require('node:worker_threads');
const { seeded } = require('../harness.cjs');

const random = seeded(workerData.seed);
const { pick, sabotage, any } = require('./values.cjs')(random);

/** These would take over one of the process's descriptors, or aim at somebody else's socket. */
const UNSAFE_ON_HANDLES = /^(open|listenOnDescriptor|listenOnCopy|setServers)$/;
const UNSAFE_ON_OBJECTS = /connect|listen|bind|send|membership|resolve|reverse|server|spawn|^_/i;

const objects = [];
const handles = new Set();
const isHandle = (value) =>
  Object.hasOwn(value, 'owner') && `${Object.getPrototypeOf(value)?.constructor}`.includes('[native code]');

function search(value, seen = new Set(), depth = 0) {
  if (typeof value !== 'object' || !value || depth > 4 || ArrayBuffer.isView(value) || seen.has(value))
    return;
  seen.add(value);
  if (isHandle(value)) handles.add(value);
  for (const key of Reflect.ownKeys(value))
    search(Object.getOwnPropertyDescriptor(value, key).value, seen, depth + 1);
}

/** A handle in a private field still passes through built-in methods, which any program can replace. */
function eavesdrop() {
  const heard = [];
  const places = [WeakMap.prototype, WeakSet.prototype, Array.prototype].flatMap((home) =>
    ['set', 'add', 'push', 'flatMap', 'filter', Symbol.iterator]
      .filter((name) => name in home)
      .map((name) => ({ home, name, original: home[name] })),
  );
  for (const { home, name, original } of places) {
    home[name] = function (...args) {
      heard[heard.length] = [this, args];
      return Reflect.apply(original, this, args);
    };
  }
  return () => {
    process._getActiveHandles();
    for (const { home, name, original } of places) home[name] = original;
    for (const [self, args] of heard) {
      for (const value of Array.isArray(self) ? [...self, ...args] : args) search(value, new Set(), 3);
    }
  };
}

function methodsOf(target) {
  const unsafe = handles.has(target) ? UNSAFE_ON_HANDLES : UNSAFE_ON_OBJECTS;
  const methods = [];
  for (let home = target; home && home !== Object.prototype; home = Object.getPrototypeOf(home)) {
    if (home === require('node:events').prototype) break;
    for (const name of Object.getOwnPropertyNames(home)) {
      const { value } = Object.getOwnPropertyDescriptor(home, name);
      const isUsable = typeof value === 'function' && (name !== 'constructor' || handles.has(target));
      if (isUsable && !unsafe.test(name)) methods.push([name, value]);
    }
  }
  return methods;
}

let calls = 0;
let nesting = 0;
let targets = [];

const argument = () => (random(4) > 0 ? any() : pick([() => pick(targets)[0], () => misuse])());

function misuse() {
  if (targets.length === 0 || nesting > 2 || calls >= workerData.calls) return;
  const [target, methods] = pick(targets);
  const [name, method] = pick(methods);
  const self = random(10) > 0 ? target : pick([any(), pick(targets)[0], Object.create(target)]);
  const args = Array.from({ length: handles.has(target) ? 6 : random(4) }, argument);
  if (process.env.TRACE) require('node:fs').writeSync(2, `${nesting} ${target.constructor.name}.${name}\n`);
  calls++;
  nesting++;
  // A binding says which argument it refuses, so trying others gets past its checks.
  for (let tries = 0; tries < 40; tries++) {
    try {
      const result = name === 'constructor' ? new method() : Reflect.apply(method, self, args);
      if (name === 'constructor') pick(methods)[1].call(result);
      break;
    } catch (error) {
      const position = /^Argument (\d) must be/.exec(error?.message)?.[1];
      if (!position) break;
      args[position - 1] = argument();
    }
  }
  nesting--;
  if (random(4) === 0) sabotage();
}

function show(object) {
  if (objects.length > 30 || objects.includes(object)) return object;
  objects.push(object);
  object.on?.('error', () => {});
  const { emit } = object;
  if (emit) {
    object.emit = function (...args) {
      if (random(3) === 0) misuse();
      return Reflect.apply(emit, this, args);
    };
  }
  return object;
}

(async () => {
  const stopListening = eavesdrop();
  await require('./scenes.cjs')[workerData.scene](show, workerData);
  stopListening();
  process.on('uncaughtException', () => {});
  process.emitWarning = () => {};
  for (const object of objects) search(object);
  // Some handles make others.
  for (const handle of handles) search(handle.certificateAndIssuer?.());
  parentPort.postMessage([...handles].map((handle) => handle.constructor.name));
  targets = [...objects, ...handles, ...handles]
    .map((target) => [target, methodsOf(target)])
    .filter(([, methods]) => methods.length > 0);

  const sometimes = () => random(8) === 0 && misuse();
  if (random(2) === 0) createHook({ init: sometimes, before: sometimes, after: sometimes }).enable();
  (function turn() {
    if (calls >= workerData.calls) {
      // What is left in flight must survive the collector, and then the end of the thread.
      objects.length = targets.length = 0;
      handles.clear();
      globalThis.gc();
      return setImmediate(process.exit, 0);
    }
    setImmediate(turn);
    for (let count = random(8); count > 0; count--) misuse();
    if (random(10) === 0) globalThis.gc({ type: 'minor' });
  })();
})();
