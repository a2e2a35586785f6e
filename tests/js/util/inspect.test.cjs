'use strict';
const assert = require('node:assert');
const { format, inspect, styleText, stripVTControlCharacters } = require('node:util');
const { test } = require('../harness.cjs');

function shows(rows) {
  for (const [value, expected, options] of rows) assert.strictEqual(inspect(value, options), expected);
}

function errorWithFrames(frames, options) {
  const error = new Error('x', options);
  error.stack = `Error: x${[...frames].map((name) => `\n    at ${name}`).join('')}`;
  return error;
}

test('primitives are written as in source code', () => {
  shows([
    ["it's", `"it's"`],
    [`'"`, '`\'"`'],
    ['\0\n\x7f\\\ud800😀', "'\\x00\\n\\x7F\\\\\\ud800😀'"],
    [-0, '-0'],
    [-1234567.12345, '-1_234_567.123_45', { numericSeparator: true }],
    [10n ** 6n, '1_000_000n', { numericSeparator: true }],
    ['abcdef', "'ab'... 4 more characters", { maxStringLength: 2 }],
    [{ 'a-b': 1, ['__proto__']: 2, [Symbol('s')]: 3 }, "{ 'a-b': 1, ['__proto__']: 2, Symbol(s): 3 }"],
  ]);
});

test('each built-in kind shows what it holds', () => {
  class Stack extends Array {}
  shows([
    [new Map([[{ a: 1 }, new Set([2])]]), 'Map(1) { { a: 1 } => Set(1) { 2 } }'],
    [new Map([[1, 2]]).entries(), '[Map Entries] { [ 1, 2 ] }'],
    [Stack.of(1), 'Stack(1) [ 1 ]'],
    [Stack, '[class Stack extends Array]'],
    [async function* walk() {}, '[AsyncGeneratorFunction: walk]'],
    [Object.assign(new Date(0), { a: 1 }), '1970-01-01T00:00:00.000Z { a: 1 }'],
    [Object('ab'), "[String: 'ab']"],
    [Promise.resolve([4]), 'Promise { [ 4 ] }'],
    [new Intl.Locale('en'), 'Intl.Locale {}'],
    [new WeakSet(), 'WeakSet { <items unknown> }'],
    [new ArrayBuffer(2), 'ArrayBuffer { [Uint8Contents]: <00 00>, [byteLength]: 2 }'],
    [Object.setPrototypeOf([1], null), '[Array(1): null prototype] [ 1 ]'],
    [Object.create(Object.create(null)), 'Object <[Object: null prototype] {}> {}'],
    [Object.assign([], { 4000000000: 1 }), '[ <4000000000 empty items>, 1 ]'],
  ]);
});

test('cycles are marked and depth is limited', () => {
  const loop = { list: [] };
  loop.list.push(loop);
  shows([
    [loop, '<ref *1> { list: [ [Circular *1] ] }'],
    [{ a: { b: { c: { d: 1 }, e: [] } } }, '{ a: { b: { c: [Object], e: [] } } }'],
  ]);
});

test('nesting too deep for the stack is cut short, not thrown', () => {
  let nested = [];
  for (let i = 0; i < 20_000; i++) nested = [nested];
  assert.match(
    inspect(nested, { depth: null, compact: true, breakLength: Infinity }),
    /Inspection interrupted prematurely/,
  );
});

test('long lists become tables, and long objects columns', () => {
  const word = 'w'.repeat(40);
  shows([
    [[1, 2, 3, 4, 5, 60, 700], '[\n  1,  2,   3, 4,\n  5, 60, 700\n]'],
    [{ a: word, b: word }, `{\n  a: '${word}',\n  b: '${word}'\n}`],
    [{ a: word, b: word }, `{ a: '${word}',\n  b: '${word}' }`, { compact: true }],
    [[1, 2, 3], '[ 1, ... 2 more items ]', { maxArrayLength: 1 }],
  ]);
});

test('neither getters nor proxy traps run unless asked for', () => {
  const refuse = () => assert.fail('ran');
  shows([
    [Object.defineProperty({}, 'a', { get: refuse, enumerable: true }), '{ a: [Getter] }'],
    [
      Object.defineProperty({}, 'a', { get: () => 1, enumerable: true }),
      '{ a: [Getter: 1] }',
      { getters: true },
    ],
    [Object.defineProperties([1], { 1: { get: refuse }, 2: { set: refuse } }), '[ 1, [Getter], [Setter] ]'],
    [new Proxy({ a: 1 }, new Proxy({}, { get: refuse })), 'Proxy({ a: 1 })'],
  ]);
});

test('a custom inspection gets the remaining depth, and its lines are indented', () => {
  shows([[{ a: { [inspect.custom]: (depth) => `one\n${depth}` } }, '{\n  a: one\n  1\n}']]);
});

test('an error shows its class, its cause and a shortened stack', () => {
  class ParseError extends Error {}
  shows([
    [Object.setPrototypeOf(errorWithFrames('a'), ParseError.prototype), 'ParseError: x\n    at a'],
    [errorWithFrames('', { cause: 1 }), '[Error: x] { [cause]: 1 }'],
    [
      errorWithFrames('xabababababa'),
      'Error: x\n    at x\n    at a\n    at b\n    ... collapsed 8 duplicate lines matching above 2 lines 4 times...\n    at a',
    ],
  ]);
  const wrapped = errorWithFrames('xabcde', { cause: errorWithFrames('yabcde') });
  assert.match(inspect(wrapped), /at a\n {4}\.\.\. 3 lines matching cause stack trace \.\.\.\n {4}at e \{/);
});

test('format fills placeholders and appends the rest', () => {
  assert.strictEqual(
    format('%s:%d:%i:%f:%j:%c%%', 'a', '0x10', 2.9, '1.5x', [1], 'css', {}, 'z'),
    'a:16:2:1.5:[1]:% {} z',
  );
  assert.strictEqual(
    format('%s %s %z %s', { a: { b: 1 } }, { toString: () => 'own' }),
    '{ a: [Object] } own %z %s',
  );
  assert.strictEqual(format('%s', Uint8Array.of(1, 2)), '1,2');
  assert.strictEqual(format('100%%'), '100%%');
});

test('colours can be added, nested and removed', () => {
  const red = (text) => styleText('red', text, { validateStream: false });
  assert.strictEqual(red(`a${red('b')}c`), '\x1b[31ma\x1b[31mb\x1b[31mc\x1b[39m');
  assert.strictEqual(inspect([1], { colors: true }), '[ \x1b[33m1\x1b[39m ]');
  assert.strictEqual(stripVTControlCharacters(inspect(/(a|b)+\12/g, { colors: true })), '/(a|b)+\\12/g');
  assert.strictEqual(stripVTControlCharacters('\x1b]8;;http://a/\x07link\x1b]8;;\x07'), 'link');
});
