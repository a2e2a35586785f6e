'use strict';
// Copies that stay on one thread: structuredClone and v8.serialize.
const assert = require('node:assert/strict');
const util = require('node:util');
const v8 = require('node:v8');
const vm = require('node:vm');
const threads = require('node:worker_threads');
const { test, seeded } = require('../harness.cjs');

test('a clone is what V8 itself reads from the same bytes', () => {
  const random = seeded(11);
  const keys = ['id', 'name', '', '0', '1x', '4294967295', 'é', '__proto__', 'toString', 'k'.repeat(200)];
  const leaves = [
    0,
    -1,
    2 ** 31 - 1,
    -(2 ** 31),
    0.5,
    -0,
    Number.NaN,
    '',
    'text',
    '€',
    null,
    undefined,
    true,
    new Date(5),
  ];
  function plain(depth, earlier) {
    const kind = depth === 0 ? 0 : random(5);
    if (kind === 0) return random(8) === 0 ? earlier[random(earlier.length)] : leaves[random(leaves.length)];
    const members = Array.from({ length: random(4) }, () => plain(depth - 1, earlier));
    const made =
      kind > 2
        ? Object.fromEntries(members.map((member) => [keys[random(keys.length)], member]))
        : kind === 1
          ? members
          : [...members];
    if (random(40) === 0) made[['extra', 9][random(2)]] = made;
    earlier.push(made);
    return made;
  }
  // The text also shows the order of keys, and the bytes which members are one object.
  const show = (value) => util.inspect(value, { depth: null });
  const references = (value) => v8.serialize(value).filter((byte) => byte === '^'.charCodeAt(0)).length;
  for (let round = 0; round < 2000; round++) {
    const value = plain(4, []);
    const [clone, expected] = [structuredClone(value), v8.deserialize(v8.serialize(value))];
    assert.equal(show(clone), show(expected));
    assert.equal(references(clone), references(expected));
  }
});

test('a plain object can be marked as uncloneable', () => {
  const secret = { key: 1 };
  assert.deepEqual(structuredClone([secret]), [{ key: 1 }]);
  threads.markAsUncloneable(secret);
  assert.throws(() => structuredClone([secret]), { name: 'DataCloneError' });
});

test('structuredClone copies graphs, moves buffers and shares shared ones', () => {
  const value = {
    map: new Map([[1n, new Date(5)]]),
    bytes: Uint8Array.of(1, 2),
    shared: new Int32Array(new SharedArrayBuffer(4)),
  };
  value.self = value;
  const copy = structuredClone(value, { transfer: [value.bytes.buffer] });
  value.shared[0] = 9;
  assert.deepEqual(
    [copy.self === copy, copy.map, [...copy.bytes], value.bytes.length, copy.shared[0]],
    [true, value.map, [1, 2], 0, 9],
  );
  assert.throws(() => structuredClone(() => {}), { name: 'DataCloneError' });
  assert.throws(() => structuredClone(1, { transfer: [Buffer.from('pooled').buffer] }), {
    name: 'DataCloneError',
  });
  assert.deepEqual(structuredClone(process.env), { ...process.env });
});

test('v8.serialize writes the bytes that Node does', () => {
  assert.equal(
    v8.serialize([Buffer.from('hi'), Uint16Array.of(1)]).toString('hex'),
    'ff0f41025c0a0268695c04020100240002',
  );
  const value = { text: 'é', views: [Buffer.from('x'), Float64Array.of(1.5)], set: new Set([/a/g]) };
  assert.deepEqual(v8.deserialize(v8.serialize(value)), value);
});

test('v8.deserialize makes the real kind of view, from any context and whatever the globals are', (t) => {
  const Real = Uint16Array;
  globalThis.Uint16Array = class extends Real {};
  t.after(() => (globalThis.Uint16Array = Real));
  assert.deepEqual(v8.deserialize(v8.serialize(vm.runInNewContext('Uint16Array.of(7)'))), Real.of(7));
});

test("fetch's objects refuse to be cloned", () => {
  class Reply extends Response {}
  for (const value of [new Headers(), new FormData(), new Request('http://localhost/'), new Reply()])
    assert.throws(() => structuredClone({ value }), { name: 'DataCloneError' });
  const markedTwice = new FormData();
  threads.markAsUncloneable(markedTwice);
  assert.throws(() => structuredClone(markedTwice), { name: 'DataCloneError' });
  assert.deepEqual(structuredClone(Object.assign(Object.create(Reply.prototype), { n: 1 })), { n: 1 });
});
