'use strict';
const assert = require('node:assert/strict');
const { setImmediate: nextTurn } = require('node:timers/promises');
const { pathToFileURL } = require('node:url');
const { seeded, test } = require('../harness.cjs');
const { addonPath } = require('./support.cjs');

const addon = require(addonPath('values'));

require('node:v8').setFlagsFromString('--expose-gc');
const collect = require('node:vm').runInNewContext('gc');

async function collectUntil(isDone) {
  for (let round = 0; !isDone(); round++) {
    assert.ok(round < 1000, 'it was never collected');
    collect();
    await nextTurn();
  }
}

test('numbers wrap to 32 bits and saturate at 64', () => {
  assert.deepEqual(addon.integers(-1.9), [-1, 2 ** 32 - 1, -1n]);
  assert.deepEqual(addon.integers(2 ** 32 + 5), [5, 5, 2n ** 32n + 5n]);
  assert.deepEqual(addon.integers(2 ** 70 + 2 ** 20), [2 ** 20, 2 ** 20, 2n ** 63n - 1n]);
  assert.deepEqual(addon.integers(-(2 ** 70)), [0, 0, -(2n ** 63n)]);
  for (const odd of [NaN, Infinity, -Infinity]) assert.deepEqual(addon.integers(odd), [0, 0, 0n]);
  assert.equal(addon.add(0.5, 2), 2.5);
  assert.throws(() => addon.add('1', 2), { message: 'A number was expected' });
  assert.equal(addon.negate(2n ** 130n + 7n), -(2n ** 130n + 7n));
});

test('each kind of value has its type', () => {
  const values = [undefined, null, true, 1, '', Symbol(), {}, () => {}, addon.external(), 1n];
  assert.deepEqual(values.map(addon.type), [...values.keys()]);
});

test('a string is cut to its buffer at a whole character', () => {
  const random = seeded(1);
  const characters = ['a', '\0', 'é', '€', '😀', '\ud800'];
  for (let round = 0; round < 500; round++) {
    const text = Array.from({ length: random(80) }, () => characters[random(characters.length)]).join('');
    const capacity = 1 + random(200);
    const { read } = new TextEncoder().encodeInto(text, new Uint8Array(capacity - 1));
    assert.equal(addon.utf8(text, capacity), text.slice(0, read).toWellFormed());
    assert.equal(addon.utf16(text, capacity), text.slice(0, capacity - 1));
  }
  assert.equal(addon.latin1('déjà vu', 5), 'déjà');
});

test('a name is read afresh when an addon reuses its memory', () => {
  const names = ['a', 'b', 'ab', '', 'é', 'n'.repeat(100), 'a'];
  const object = Object.fromEntries(names.map((name) => [name, `<${name}>`]));
  for (const name of names) assert.equal(addon.named(object, name), `<${name}>`);
});

test('properties go through getters and prototypes', () => {
  assert.deepEqual(addon.point(1, 'two'), { x: 1, y: 'two' });
  assert.equal(addon.property('abc', 'length'), 3);
  assert.throws(() => addon.property(null, 'x'), TypeError);
  assert.deepEqual(addon.names({ __proto__: { inherited: 1 }, own: 1, 7: 1, [Symbol()]: 1 }), [
    '7',
    'own',
    'inherited',
  ]);
});

test('an exception stays pending until it is taken or thrown', () => {
  const error = new Error('thrown');
  let calls = 0;
  const raise = () => {
    calls++;
    throw error;
  };
  assert.deepEqual(addon.attempt(raise), [10, 10, error]);
  assert.equal(calls, 1);
  assert.throws(() => addon.apply(raise), error);
  assert.throws(addon.fail, { name: 'RangeError', code: 'E_ADDON', message: 'out of range' });
  const descend = () => addon.apply(descend);
  assert.throws(descend, RangeError);
});

test('one handle escapes its scope', () => {
  assert.deepEqual(addon.escape(), ['other', 'escaped', 12]);
});

test('buffers and views keep to their bounds', () => {
  assert.deepEqual(addon.reverse(Buffer.from('--abc').subarray(2)), Buffer.from('cba'));
  assert.deepEqual(addon.reverse(Uint8Array.of(1, 2)), Buffer.of(2, 1));
  assert.deepEqual(addon.reverse(Buffer.alloc(0)), Buffer.alloc(0));
  const { buffer } = Float64Array.of(1, 2, 3);
  assert.deepEqual(addon.doubles(buffer, 8, 2), Float64Array.of(2, 3));
  assert.throws(() => addon.doubles(buffer, 4, 1), { code: 'ERR_NAPI_INVALID_TYPEDARRAY_ALIGNMENT' });
  assert.throws(() => addon.doubles(buffer, 8, 3), { code: 'ERR_NAPI_INVALID_TYPEDARRAY_LENGTH' });
});

test('a class can be extended, and its methods refuse other objects', () => {
  class Derived extends addon.Counter {}
  const counter = new Derived(4);
  assert.deepEqual([counter.next(), counter.next(), counter.next.name], [5, 6, 'next']);
  assert.throws(() => counter.next.call({}), TypeError);
});

test('a type tag is set once', () => {
  for (const target of [Object.freeze({}), addon.external()]) {
    assert.deepEqual([addon.hasTag(target, 0), addon.tag(target, 0), addon.tag(target, 2)], [false, 0, 1]);
    assert.deepEqual([addon.hasTag(target, 0), addon.hasTag(target, 2)], [true, false]);
  }
});

test('a finalizer runs once, after its value is collected', async () => {
  await collectUntil(() => addon.finalized() === 3); // What the tests above made.
  const kept = [new addon.Counter(0), addon.external(), addon.lend(), addon.externalText()];
  collect();
  await nextTurn();
  assert.deepEqual([addon.finalized(), `${kept[2]}`, kept[3]], [3, 'lent', 'outside']);
  kept.length = 0;
  await collectUntil(() => addon.finalized() === 7);
});

test('a reference holds its value until its count is zero', async () => {
  const reference = addon.refer({ held: true });
  collect();
  assert.deepEqual(addon.referent(reference), { held: true });
  assert.equal(addon.weaken(reference), 0);
  await collectUntil(() => addon.referent(reference) === undefined);
  assert.throws(() => addon.weaken(reference));
});

test('an addon learns the versions and its own address', () => {
  assert.deepEqual(addon.host(), [
    Number(process.versions.napi),
    Number.parseInt(process.versions.node, 10),
    pathToFileURL(require.resolve(addonPath('values'))).href,
  ]);
});
