'use strict';
const assert = require('node:assert/strict');
const fs = require('node:fs');
const Module = require('node:module');
const { seeded, test } = require('../harness.cjs');

/** Makes a tree in which each script listed in `scripts` exports its own name. */
function project(t, scripts, files = {}) {
  const dir = t.tempDir({
    ...Object.fromEntries(scripts.map((name) => [name, `module.exports = '${name}'`])),
    ...files,
  });
  return Object.assign(Module.createRequire(`${dir}/src/main.js`), { dir });
}

test('a file wins over an extension, which wins over a folder', (t) => {
  const load = project(
    t,
    ['src/a', 'src/a.js', 'src/b.js', 'src/b/index.js', 'src/c/lib/index.js', 'index.js'],
    {
      'src/c/package.json': { main: 'lib' },
      'src/d.json': '\ufeff{"n":\r\n1}',
    },
  );
  assert.deepEqual(['./a', './b', './b/', './c', '..', './d'].map(load), [
    'src/a',
    'src/b.js',
    'src/b/index.js',
    'src/c/lib/index.js',
    'index.js',
    { n: 1 },
  ]);
  assert.throws(() => load('./e'), { code: 'MODULE_NOT_FOUND', requireStack: [`${load.dir}/src/main.js`] });
});

test('the nearest node_modules wins, and a linked package resolves from its real place', (t) => {
  const load = project(t, ['node_modules/a.js', 'src/node_modules/a.js', 'store/node_modules/b.js'], {
    'store/linked/index.js': "module.exports = require('b')",
  });
  fs.symlinkSync('../store/linked', `${load.dir}/node_modules/linked`);
  assert.deepEqual([load('a'), load('linked')], ['src/node_modules/a.js', 'store/node_modules/b.js']);
  assert.equal(load.resolve('linked'), `${load.dir}/store/linked/index.js`);
  assert.equal(load.resolve('a', { paths: [load.dir] }), `${load.dir}/node_modules/a.js`);
});

test('exports choose by condition and by the most specific pattern, and keep callers inside the package', (t) => {
  const inside = (name) => `node_modules/@s/p/${name}`;
  const load = project(t, ['r.js', 'lib/x.js', 'deep/y.js', 'a b.js'].map(inside), {
    [inside('package.json')]: {
      exports: {
        '.': { import: './i.js', node: { browser: './b.js' }, require: ['bad', './r.js'] },
        './*': './lib/*.js',
        './deep/*.js': './deep/*.js',
        './hidden/*': null,
        './space': './a%20b.js',
        './out': './../../a.js',
      },
    },
  });
  assert.deepEqual(
    ['', '/x', '/deep/y.js', '/space'].map((sub) => load(`@s/p${sub}`)),
    ['r.js', 'lib/x.js', 'deep/y.js', 'a b.js'].map(inside),
  );
  for (const [sub, code] of [
    ['hidden/x', 'ERR_PACKAGE_PATH_NOT_EXPORTED'],
    ['out', 'ERR_INVALID_PACKAGE_TARGET'],
    ['%2e%2E/r', 'ERR_INVALID_MODULE_SPECIFIER'],
    ['absent', 'MODULE_NOT_FOUND'],
  ]) {
    assert.throws(() => load(`@s/p/${sub}`), { code });
  }
});

test('a package can use its imports and its own name', (t) => {
  const load = project(t, ['src/x.js', 'node_modules/dep/index.js'], {
    'package.json': { name: 'me', exports: './src/x.js', imports: { '#src/*': './src/*.js', '#dep': 'dep' } },
  });
  assert.deepEqual(['me', '#src/x', '#dep'].map(load), ['src/x.js', 'src/x.js', 'node_modules/dep/index.js']);
  assert.throws(() => load('#other'), { code: 'ERR_PACKAGE_IMPORT_NOT_DEFINED' });
});

test('a mistake in package.json counts only at its top level, or in a member that resolution reads', (t) => {
  const loadWith = (members) =>
    project(t, ['node_modules/p/m.js'], { 'node_modules/p/package.json': `{${members},"main":"m.js"}` })('p');
  for (const members of ['"dependencies":{"a":"1",}', '"files":[1 2]', '"author":"C:\\q"'])
    assert.equal(loadWith(members), 'node_modules/p/m.js');
  for (const members of ['"a":"x" "b":1', '"a":1 2', '"a":', 'a:1', '"a":{"b":1', '"a":"x', '"a":"x"1'])
    assert.throws(() => loadWith(members), { code: 'ERR_INVALID_PACKAGE_CONFIG' }, members);
});

test("no other member of package.json, whatever it holds, hides or changes the package's main", (t) => {
  const random = seeded(1);
  const pieces = ['"', '\\', '{', '}', '[', ']', ':', ',', 'é', 'main', '"main":"other.js"'];
  const text = () => Array.from({ length: random(5) }, () => pieces[random(pieces.length)]).join('');
  const value = () =>
    [
      text,
      () => random(9),
      () => null,
      () => [value(), value()],
      () => ({ main: text(), [text()]: value() }),
    ][random(5)]();
  for (let round = 0; round < 40; round++) {
    const manifest = { [`a${text()}`]: value(), main: 'm.js', [`b${text()}`]: value(), c: value() };
    const json = JSON.stringify(manifest, null, random(3));
    const load = project(t, ['node_modules/p/m.js'], { 'node_modules/p/package.json': json });
    assert.equal(load('p'), 'node_modules/p/m.js', json);
  }
});

test('broken JSON is reported with its path', (t) => {
  const load = project(t, [], { 'node_modules/p/package.json': '{"main": }', 'src/data.json': '{,' });
  assert.throws(() => load('p'), {
    code: 'ERR_INVALID_PACKAGE_CONFIG',
    message: /node_modules\/p\/package\.json/,
  });
  assert.throws(() => load('./data'), { name: 'SyntaxError', message: /src\/data\.json: / });
});

test('a cycle sees partial exports, and a module that threw runs again', (t) => {
  const load = project(t, [], {
    'src/a.js': "exports.early = 1; exports.seen = require('./b'); exports.late = 2",
    'src/b.js': "module.exports = Object.keys(require('./a'))",
    'src/flaky.js':
      "if (!require('./a').failed) throw (require('./a').failed = 'once'); module.exports = 'fine'",
  });
  assert.deepEqual(load('./a').seen, ['early']);
  assert.throws(() => load('./flaky'), /once/);
  assert.equal(load('./flaky'), 'fine');
});

test('require.extensions adds a kind of file', (t) => {
  const load = project(t, [], { 'src/note.txt': 'text' });
  load.extensions['.txt'] = (module, file) =>
    module._compile(`module.exports = '${fs.readFileSync(file)}'`, file);
  t.after(() => delete load.extensions['.txt']);
  assert.equal(load('./note'), 'text');
});

test('a request keeps to the file that it loaded until that leaves the cache', (t) => {
  const load = project(t, ['src/a.js', 'src/b.js']);
  assert.equal(load('./a'), 'src/a.js');
  const { _resolveFilename } = Module;
  Module._resolveFilename = (request, ...rest) =>
    _resolveFilename(request === './a' ? './b' : request, ...rest);
  try {
    assert.equal(load('./a'), 'src/a.js');
    delete load.cache[fs.realpathSync(`${load.dir}/src/a.js`)];
    assert.equal(load('./a'), 'src/b.js');
  } finally {
    Module._resolveFilename = _resolveFilename;
  }
});
