'use strict';
const assert = require('node:assert');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { inspect } = require('node:util');
const reference = require('whatwg-url');
const { seeded, test } = require('../harness.cjs');

const SETTABLE = [
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'hash',
];
const STARTS = [
  'http://',
  'http://h',
  'https://u:p@h:1/a/',
  'foo://h/',
  'foo:',
  'foo:/',
  'ws:',
  'file:',
  'file:///c:/',
  'file://h/',
  'blob:http://a',
  '',
  '',
];
const PIECES = [
  ..."//\\.@:?#aBé \t%[]1'^|ß&=+",
  '//',
  '..',
  '%2e',
  '%41',
  '80',
  '::1',
  '0x',
  'C|',
  'c:',
  'localhost',
];

function partsOf(url) {
  return url && [url.href, url.origin, ...SETTABLE.map((name) => url[name]), String(url.searchParams)];
}

test('parsing and setting agree with the reference implementation of the standard', () => {
  const random = seeded(11);
  const pick = (list) => list[random(list.length)];
  const text = () => Array.from({ length: random(6) }, () => pick(PIECES)).join('');
  for (let round = 0; round < 3000; round++) {
    const args = [pick(STARTS) + text(), random(2) ? pick(STARTS) + text() : undefined];
    const [ours, theirs] = [URL.parse(...args), reference.URL.parse(...args)];
    assert.deepStrictEqual(partsOf(ours), partsOf(theirs), JSON.stringify(args));
    assert.strictEqual(URL.canParse(...args), theirs !== null, JSON.stringify(args));
    if (ours === null) continue;
    const name = pick(SETTABLE);
    const value = name === 'protocol' ? pick(STARTS) : text();
    ours[name] = theirs[name] = value;
    assert.deepStrictEqual(partsOf(ours), partsOf(theirs), JSON.stringify([...args, name, value]));
  }
});

test('an invalid URL is named in the error, and leaves an existing one alone', () => {
  assert.throws(() => new URL('/a', 'nowhere'), { code: 'ERR_INVALID_URL', input: '/a', base: 'nowhere' });
  const url = new URL('http://a/');
  assert.throws(() => Object.assign(url, { href: '//' }), TypeError);
  assert.strictEqual(url.href, 'http://a/');
});

test('a URL and its parameters follow each other', () => {
  const url = new URL('http://a/?x=1#end');
  const params = url.searchParams;
  params.append('y', 'a b&c');
  url.pathname = '/p';
  assert.strictEqual(url.href, 'http://a/p?x=1&y=a+b%26c#end');
  params.delete('x');
  url.search = '?z=%E2%82%AC%FF%';
  assert.strictEqual(inspect(params), "URLSearchParams { 'z' => '€\ufffd%' }");
  params.delete('z');
  assert.strictEqual(String(url), 'http://a/p#end');
});

test('parameters are set, sorted and iterated in place', () => {
  const params = new URLSearchParams([
    ['b', '1'],
    ['a', '2'],
    ['b', '3'],
    ['a', '1'],
  ]);
  params.set('b', '4');
  params.sort();
  assert.deepStrictEqual([...params].flat(), ['a', '2', 'a', '1', 'b', '4']);
  assert.deepStrictEqual([params.getAll('a'), params.has('a', '3'), params.size], [['2', '1'], false, 3]);
});

test('any path survives the trip through a file URL', () => {
  const path = '/a b/#?%41\\\n/é😀~/';
  assert.strictEqual(fileURLToPath(pathToFileURL(path)), path);
  assert.strictEqual(pathToFileURL('C:\\a b', { windows: true }).href, 'file:///C:/a%20b');
  assert.throws(() => fileURLToPath('file:///a%2Fb'), { code: 'ERR_INVALID_FILE_URL_PATH' });
  assert.throws(() => fileURLToPath('file://host/a'), { code: 'ERR_INVALID_FILE_URL_HOST' });
});

test('URLPattern matches and names the parts of a URL', () => {
  const pattern = new URLPattern({ hostname: '*.example.com', pathname: '/books/:id(\\d+)' });
  assert.equal(require('node:url').URLPattern, URLPattern);
  assert.equal(pattern.exec('https://a.example.com/books/12?x').pathname.groups.id, '12');
  assert.equal(pattern.test('https://a.example.com/books/new'), false);
});

test('parameters give their text afresh after each kind of change', () => {
  const url = new URL('http://a.test/?b=1&a=2');
  const params = url.searchParams;
  const steps = [
    [() => {}, 'b=1&a=2'],
    [() => params.sort(), 'a=2&b=1'],
    [() => params.append('c', 'é\u07ffa\u0080'), 'a=2&b=1&c=%C3%A9%DF%BFa%C2%80'],
    [() => params.set('c', '3'), 'a=2&b=1&c=3'],
    [() => params.delete('a'), 'b=1&c=3'],
    [() => (url.search = 'x=1'), 'x=1'],
    [() => (url.href = 'http://b.test/'), ''],
  ];
  for (const [change, text] of steps) {
    change();
    assert.deepStrictEqual([`${params}`, url.search.slice(1)], [text, text]);
  }
});
