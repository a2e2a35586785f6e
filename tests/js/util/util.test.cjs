'use strict';
const assert = require('node:assert');
const util = require('node:util');
const { test } = require('../harness.cjs');

test('promisify and callbackify undo each other', async () => {
  const halve = util.promisify(util.callbackify(async (n) => (n % 2 === 0 ? n / 2 : Promise.reject(0))));
  assert.strictEqual(await halve(4), 2);
  await assert.rejects(halve(3), { code: 'ERR_FALSY_VALUE_REJECTION', reason: 0 });
});

test('types see through prototypes and tags', () => {
  assert.strictEqual(util.types.isMap(Object.setPrototypeOf(new Map(), null)), true);
  assert.strictEqual(util.types.isMap(Object.create(Map.prototype)), false);
  assert.strictEqual(util.types.isUint8Array({ [Symbol.toStringTag]: 'Uint8Array' }), false);
});

test('getCallSites starts at its caller', function here() {
  const [site, ...others] = util.getCallSites(1);
  assert.deepStrictEqual([site.functionName, site.scriptName, others], ['here', __filename, []]);
});

test('parseArgs reads groups, values, negations and defaults', () => {
  const options = {
    verbose: { type: 'boolean', short: 'v', multiple: true },
    file: { type: 'string', short: 'f' },
    color: { type: 'boolean' },
    port: { type: 'string', default: '80' },
  };
  const args = ['-vvfa.txt', '--no-color', 'one', '--', '--two'];
  const { values, positionals } = util.parseArgs({
    args,
    options,
    allowPositionals: true,
    allowNegative: true,
  });
  assert.deepStrictEqual({ ...values }, { verbose: [true, true], file: 'a.txt', color: false, port: '80' });
  assert.deepStrictEqual(positionals, ['one', '--two']);
  assert.throws(() => util.parseArgs({ args: ['-f', '-v'], options }), {
    code: 'ERR_PARSE_ARGS_INVALID_OPTION_VALUE',
  });
  assert.throws(() => util.parseArgs({ args: ['--other'], options }), {
    code: 'ERR_PARSE_ARGS_UNKNOWN_OPTION',
  });
});

test('parseEnv reads quotes, comments and CRLF', () => {
  const text = '# note\r\nexport A = 1 # one\r\nB="x\\ny#"\r\nC=\'two\r\nlines\'\r\nstray\r\nD=\r\n';
  assert.deepStrictEqual({ ...util.parseEnv(text) }, { A: '1', B: 'x\ny#', C: 'two\nlines', D: '' });
});

// Node keeps the mark in the first name.
test('parseEnv skips a byte order mark', () => {
  assert.deepStrictEqual({ ...util.parseEnv('\ufeffA=1') }, { A: '1' });
});

test('a MIME type is normalised, and its values quoted again', () => {
  const type = new util.MIMEType(' Text/HTML ; Charset="a\\"b" x; charset=second; empty=; q=1 ');
  assert.strictEqual(String(type), 'text/html;charset="a\\"b";q=1');
  assert.throws(() => type.params.set('q', 'a\r\nb'), { code: 'ERR_INVALID_MIME_SYNTAX' });
  assert.throws(() => new util.MIMEType('text'), { code: 'ERR_INVALID_MIME_SYNTAX' });
});

test("the case of a MIME parameter's name does not matter", () => {
  const type = util.MIMEType.parse('a/b; X=1; z=3');
  type.params.set('Y', 'Two');
  type.params.delete('Z');
  assert.deepStrictEqual(
    [type.params.get('X'), type.params.has('y'), `${type}`],
    ['1', true, 'a/b;x=1;y=Two'],
  );
  assert.strictEqual(util.MIMEType.parse('text'), null);
});

test('aborted resolves when its signal aborts', async () => {
  const controller = new AbortController();
  const waiting = util.aborted(controller.signal, controller);
  controller.abort();
  assert.strictEqual((await waiting).type, 'abort');
});
