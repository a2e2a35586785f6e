'use strict';
const assert = require('node:assert');
const { diff, isDeepStrictEqual } = require('node:util');
const { seeded, test } = require('../harness.cjs');

/** Written without assert, which is what is under test. */
function failureOf(action) {
  try {
    action();
  } catch (error) {
    return error;
  }
  return undefined;
}

function expect(actual, expected) {
  if (actual !== expected) throw new Error(`Got ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`);
}

function ring(length) {
  const nodes = Array.from({ length }, () => ({}));
  for (const [i, node] of nodes.entries()) node.left = node.right = nodes[(i + 1) % length];
  return nodes[0];
}

test('values are equal strictly, loosely or partially', () => {
  class Point {}
  const key = Symbol('key');
  const rows = [
    ['slp', { a: [Number.NaN, new Date(1), /x/g] }, { a: [Number.NaN, new Date(1), /x/g] }],
    ['slp', new Set([{ a: 1 }, { a: 2 }, 3]), new Set([3, { a: 2 }, { a: 1 }])],
    [
      'slp',
      new Map([
        [{}, 1],
        [{}, 2],
      ]),
      new Map([
        [{}, 2],
        [{}, 1],
      ]),
    ],
    ['slp', ring(1), ring(1)],
    ['l', [0, '1'], [-0, 1]],
    ['l', new Set(['1']), new Set([1])],
    ['l', { [key]: 1 }, { [key]: 2 }],
    ['l', Float32Array.of(0), Float32Array.of(-0)],
    ['lp', new Point(), {}],
    ['p', { a: { b: 1, c: 2 } }, { a: { c: 2 } }],
    ['p', [1, 2, 3], [1, 3]],
    ['p', new Error('a', { cause: 1 }), new Error()],
    ['', [1, 2, 3], [3, 1]],
    ['', { a: 1 }, { b: undefined }],
    ['', new Set([{}, { a: 1 }]), new Set([{ b: 1 }, {}])],
    ['', new Error('a'), new Error('b')],
    ['', new URL('a:b'), new URL('a:c')],
    ['', Uint8Array.of(1), Int8Array.of(1)],
    ['', Object(1), Object(2)],
    ['', new WeakMap(), new WeakMap()],
    ['', Promise.resolve(), Promise.resolve()],
  ];
  const modes = Object.entries({
    s: assert.deepStrictEqual,
    l: assert.deepEqual,
    p: assert.partialDeepStrictEqual,
  });
  for (const [row, [wanted, a, b]] of rows.entries()) {
    const passed = modes.filter(([, compare]) => !failureOf(() => compare(a, b))).map(([letter]) => letter);
    expect(`${row}: ${passed.join('')}`, `${row}: ${wanted}`);
  }
});

test('cycles are equal only if they lead to the same places', () => {
  const graph = (leadsBack) => {
    const first = { value: 1 };
    const second = (first.next = { value: 2, first });
    second.next = leadsBack ? first : second;
    return first;
  };
  expect(isDeepStrictEqual(graph(true), graph(true)), true);
  expect(isDeepStrictEqual(graph(true), graph(false)), false);
  expect(failureOf(() => assert.deepEqual(graph(false), graph(true))).code, 'ERR_ASSERTION');
  expect(isDeepStrictEqual(ring(1), ring(2)), false);
});

// Node is misled by the tag.
test('what an object holds inside counts, whatever its prototype', () => {
  function OldStyleError(message) {
    Object.defineProperty(this, 'message', { value: message });
  }
  Object.setPrototypeOf(OldStyleError.prototype, Error.prototype);
  class Disguised extends Set {
    get [Symbol.toStringTag]() {
      return 'Object';
    }
  }
  for (const make of [(text) => new OldStyleError(text), (text) => new Disguised(text)]) {
    expect(isDeepStrictEqual(make('a'), make('a')), true);
    expect(isDeepStrictEqual(make('a'), make('b')), false);
  }
});

test('a hole is not undefined, and a huge sparse array is compared by what it holds', () => {
  expect(isDeepStrictEqual(new Array(1), [undefined]), false);
  const sparse = (value) => Object.assign([], { 4000000000: value });
  expect(isDeepStrictEqual(sparse(1), sparse(1)), true);
  expect(isDeepStrictEqual(sparse(1), sparse(2)), false);
});

test('a failure explains itself', () => {
  const messageOf = (action) => failureOf(action).message;
  expect(
    messageOf(() => assert.strictEqual(1, 2)),
    'Expected values to be strictly equal:\n\n1 !== 2\n',
  );
  expect(
    messageOf(() => assert.strictEqual('abcdefg', 'abcdXfg', 'at %d', 4)),
    "at 4\n+ actual - expected\n\n+ 'abcdefg'\n- 'abcdXfg'\n       ^\n",
  );
  expect(
    messageOf(() => assert.deepStrictEqual({ a: 1, b: [1] }, { a: 1, b: [1, 2] })),
    'Expected values to be strictly deep-equal:\n+ actual - expected\n\n  {\n    a: 1,\n    b: [\n      1,\n-     2\n    ]\n  }\n',
  );
  expect(
    messageOf(() => assert.ok(')'.length > 1)),
    "The expression evaluated to a falsy value:\n\n  assert.ok(')'.length > 1)\n",
  );
  expect(failureOf(() => assert.equal(1, 2)).stack.split('\n')[0], 'AssertionError [ERR_ASSERTION]: 1 == 2');
});

// Node overflows its stack.
test('errors that cause each other can be compared', () => {
  const first = new Error('a', { cause: new Error('b') });
  first.cause.cause = first;
  expect(failureOf(() => assert.deepStrictEqual(first, new Error('c'))).code, 'ERR_ASSERTION');
});

test('throws and rejects check what was thrown', async () => {
  const thrower = () => {
    throw Object.assign(new TypeError('bad'), { code: 7 });
  };
  for (const fitting of [TypeError, /bad/, { code: 7, message: /^b/ }, (error) => error.code === 7]) {
    expect(
      failureOf(() => assert.throws(thrower, fitting)),
      undefined,
    );
  }
  for (const other of [RangeError, /good/, { code: '7' }, () => 1]) {
    expect(failureOf(() => assert.throws(thrower, other)).code, 'ERR_ASSERTION');
  }
  expect(failureOf(() => assert.throws(thrower, RangeError, new Error('why'))).message, 'Error: why');
  expect(failureOf(() => assert.throws(() => {})).message, 'Missing expected exception.');
  expect(await assert.rejects(async () => thrower(), TypeError), undefined);
  expect(
    await assert.rejects(Promise.resolve()).catch((error) => error.message),
    'Missing expected rejection.',
  );
});

test('a diff rebuilds both inputs with the fewest edits', () => {
  const random = seeded(3);
  const text = () => Array.from({ length: 1 + random(12) }, () => 'abc'[random(3)]);
  for (let round = 0; round < 500; round++) {
    const [a, b] = [text(), text()];
    const script = diff(a, b);
    const without = (side) => script.flatMap(([edit, item]) => (edit === side ? [] : item)).join('');
    expect(`${without(-1)} ${without(1)}`, `${a.join('')} ${b.join('')}`);
    let common = new Array(b.length + 1).fill(0);
    for (const item of a)
      common = b.reduce(
        (row, other, j) => row.concat(item === other ? common[j] + 1 : Math.max(row[j], common[j + 1])),
        [0],
      );
    expect(script.length, a.length + b.length - common.at(-1));
  }
});

test('the order of properties, keys and members does not count', () => {
  const entries = [
    ['a', { n: 1 }],
    ['b', 2],
    [undefined, 3],
  ];
  for (const make of [
    Object.fromEntries,
    (list) => new Map(list),
    (list) => new Set(list.map(([key, value]) => (value === 9 ? 9 : key))),
  ]) {
    for (const other of [entries, entries.toReversed()]) {
      assert.strictEqual(isDeepStrictEqual(make(entries), make(structuredClone(other))), true);
      assert.strictEqual(isDeepStrictEqual(make(entries), make(other.with(1, ['b', 9]))), false);
    }
  }
});
