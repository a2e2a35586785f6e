'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const { promisify } = require('node:util');
const { test } = require('../harness.cjs');

function tree(t) {
  const files = ['a/f.js', 'a/b/f.js', 'a/b/g.ts', 'a/.hidden/f.js', 'top.js'];
  const cwd = t.tempDir(Object.fromEntries(files.map((file) => [file, ''])));
  fs.symlinkSync('b', `${cwd}/a/link`);
  return cwd;
}

for (const [pattern, options, expected] of [
  ['**/*.js', {}, 'a/b/f.js a/f.js top.js'],
  ['a/**', {}, 'a a/b a/b/f.js a/b/g.ts a/f.js a/link'],
  ['**/', {}, '. a a/b'],
  ['./a/{b,link}/*.ts', {}, 'a/b/g.ts a/link/g.ts'],
  ['a/.*/+(f|g).js', {}, 'a/.hidden/f.js'],
  ['a/b/../*.js', {}, 'a/f.js'],
  [['*.js', 'top.*', 'absent/*'], {}, 'top.js'],
  ['**/*.js', { exclude: ['**/b/**'] }, 'a/f.js top.js'],
  ['**/*.js', { exclude: (name) => name === 'b' }, 'a/f.js top.js'],
  ['a/b/**', { exclude: ['a/b/**'] }, ''],
  ['**', { maxDepth: 1 }, '. a top.js'],
  ['a/b/f.js', { maxDepth: 2 }, ''],
  ['**/*.ts', { followSymlinks: true }, 'a/b/g.ts a/link/g.ts'],
]) {
  test(`${pattern} with {${Object.keys(options)}} matches the same in every form`, async (t) => {
    const settings = { ...options, cwd: tree(t) };
    for (const found of [
      fs.globSync(pattern, settings),
      await promisify(fs.glob)(pattern, settings),
      await Array.fromAsync(fs.promises.glob(pattern, settings)),
    ]) {
      assert.equal(found.sort().join(' '), expected);
    }
  });
}

test('an absolute pattern gives absolute paths, or typed entries', (t) => {
  const cwd = tree(t);
  assert.deepEqual(fs.globSync(`${cwd}/*.js`), [`${cwd}/top.js`]);
  assert.deepEqual(fs.globSync(`${cwd}/**/f.js`, { cwd, maxDepth: 2 }), [`${cwd}/a/f.js`]);
  const [entry] = fs.globSync('a/l*', { cwd, withFileTypes: true });
  assert.deepEqual([entry.parentPath, entry.name, entry.isSymbolicLink()], [`${cwd}/a`, 'link', true]);
});

test('following links stops at a cycle', (t) => {
  const cwd = tree(t);
  fs.symlinkSync('..', `${cwd}/a/up`);
  assert.deepEqual(fs.globSync('**/top.js', { cwd, followSymlinks: true }), ['top.js']);
});
