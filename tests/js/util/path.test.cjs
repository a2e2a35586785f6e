'use strict';
const assert = require('node:assert');
const { posix, win32 } = require('node:path');
const { seeded, test } = require('../harness.cjs');

function check(flavor, rows) {
  for (const [name, args, expected] of rows)
    assert.deepStrictEqual(flavor[name](...args), expected, `${name}(${args})`);
}

test('POSIX paths', () => {
  check(posix, [
    ['normalize', ['/a//b/../../../c/'], '/c/'],
    ['normalize', ['./a/../../b'], '../b'],
    ['join', ['', 'a', '..'], '.'],
    ['resolve', ['/a', '/b', 'c/'], '/b/c'],
    ['resolve', [], process.cwd()],
    ['relative', ['/a/bb', '/a/b/c'], '../b/c'],
    ['dirname', ['/a/b//'], '/a'],
    ['basename', ['/a/b.js/', '.js'], 'b'],
    ['relative', ['/a/b', '/'], '../..'],
    ['relative', ['/a', '/a/b'], 'b'],
    ['extname', ['.profile'], ''],
    ['extname', ['a.b/..'], ''],
    ['extname', ['a.b/c../'], '.'],
    ['parse', ['/a/b.tar.gz'], { root: '/', dir: '/a', base: 'b.tar.gz', ext: '.gz', name: 'b.tar' }],
    ['format', [{ root: '/', name: 'a', ext: 'js' }], '/a.js'],
    ['matchesGlob', ['a/b/c.js', '**/*.{js,ts}'], true],
  ]);
});

test('Windows paths', () => {
  check(win32, [
    ['normalize', ['C:/a//..\\b'], 'C:\\b'],
    ['normalize', ['//server/share/..'], '\\\\server\\share\\'],
    ['normalize', ['a/../C:/b'], '.\\C:\\b'],
    ['join', ['/', '/a', 'b'], '\\a\\b'],
    ['resolve', ['c:/a', 'd:/other', 'c:b'], 'c:\\a\\b'],
    ['relative', ['C:\\A\\b', 'c:\\a\\C'], '..\\C'],
    ['relative', ['C:\\a', 'D:\\a'], 'D:\\a'],
    ['dirname', ['C:a'], 'C:'],
    ['toNamespacedPath', ['//server/share/a'], '\\\\?\\UNC\\server\\share\\a'],
  ]);
});

test('following a relative path arrives at its target', () => {
  const random = seeded(5);
  const path = () =>
    `/${Array.from({ length: random(6) }, () => ['a', 'aa', '.a', '.', '..', ''][random(6)]).join('/')}`;
  for (let round = 0; round < 2000; round++) {
    const [from, to] = [path(), path()];
    assert.strictEqual(posix.resolve(from, posix.relative(from, to)), posix.resolve(to));
  }
});
