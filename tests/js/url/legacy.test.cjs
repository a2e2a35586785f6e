'use strict';
const assert = require('node:assert');
const querystring = require('node:querystring');
const url = require('node:url');
const { seeded, test } = require('../harness.cjs');

process.noDeprecation = true;

test('parse gives every field', () => {
  assert.deepStrictEqual(
    { ...url.parse('HTTP://me:p%40@Bücher.de:81\\a b?q=1#h') },
    {
      protocol: 'http:',
      slashes: true,
      auth: 'me:p@',
      host: 'xn--bcher-kva.de:81',
      port: '81',
      hostname: 'xn--bcher-kva.de',
      hash: '#h',
      search: '?q=1',
      query: 'q=1',
      pathname: '/a%20b',
      path: '/a%20b?q=1',
      href: 'http://me:p%40@xn--bcher-kva.de:81/a%20b?q=1#h',
    },
  );
  assert.deepStrictEqual({ ...url.parse('//a/b?x=1&x=2', true).query }, { x: ['1', '2'] });
});

test('a host that IDNA would turn into a path is refused', () => {
  assert.throws(() => url.parse('http://a\u2100b/'), { code: 'ERR_INVALID_URL' });
});

test('format keeps text inside its part', () => {
  const parts = { protocol: 'http', hostname: '::1', port: 8, pathname: 'a?#', query: { k: '&#' } };
  assert.strictEqual(url.format(parts), 'http://[::1]:8/a%3F%23?k=%26%23');
  assert.strictEqual(
    url.format(new URL('http://u@é.fr/?q#f'), { unicode: true, auth: false, fragment: false }),
    'http://é.fr/?q',
  );
});

test('resolve follows RFC 3986', () => {
  const cases = {
    g: '/b/c/g',
    '../..': '/',
    '../../../g': '/g',
    '?y': '/b/c/d?y',
    '#s': '/b/c/d?q#s',
    './g/.': '/b/c/g/',
  };
  for (const [reference, path] of Object.entries(cases))
    assert.strictEqual(url.resolve('http://a/b/c/d?q', reference), `http://a${path}`);
  assert.strictEqual(url.resolve('/a', '..'), '/');
  assert.strictEqual(url.resolve('mailto:a@b', 'c@d'), 'mailto:c@d');
});

test('querystring round-trips, and stops at maxKeys', () => {
  const query = { 'a b': ['1', '€&'], ['__proto__']: '' };
  assert.deepStrictEqual({ ...querystring.parse(querystring.stringify(query)) }, query);
  assert.deepStrictEqual(
    { ...querystring.parse('a:1;b:%zz+;c:3', ';', ':', { maxKeys: 2 }) },
    { a: '1', b: '%zz ' },
  );
});

// Node loses the text.
test('marks that are empty as text split nothing', () => {
  assert.deepStrictEqual({ ...querystring.parse('a&b', [], []) }, { '': 'a&b' });
});

// Node keeps only the low byte of such characters.
test('a stray percent sign does not spoil the characters beside it', () => {
  assert.strictEqual(querystring.parse('a=€%20100%').a, '€ 100%');
});

test('querystring and URLSearchParams read fields as splitting the text would', () => {
  const random = seeded(5);
  const pieces = [...'&&==+ab', '%41', '%2B', '%26', '%C3%A9'];
  const decode = (text) => decodeURIComponent(text.replaceAll('+', ' '));
  for (let round = 0; round < 2000; round++) {
    const query = Array.from({ length: random(12) }, () => pieces[random(pieces.length)]).join('');
    const fields = query.split('&').filter(Boolean);
    const pairs = fields.map((field) => /([^=]*)=?(.*)/.exec(field).slice(1).map(decode));
    assert.deepStrictEqual([...new URLSearchParams(query)], pairs, query);
    const expected = Object.create(null);
    for (const [name, value] of pairs)
      expected[name] = name in expected ? [expected[name], value].flat() : value;
    assert.deepStrictEqual(querystring.parse(query), expected, query);
  }
});
