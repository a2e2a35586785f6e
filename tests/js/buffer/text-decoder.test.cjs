'use strict';
const assert = require('node:assert/strict');
const { test, seeded } = require('../harness.cjs');
const { hex } = require('./helpers.cjs');

const SAMPLES = [
  ['utf-8', 'c3a9 e282ac f09f9880', 'é€😀'],
  ['utf-16le', '6100 3dd8 00de', 'a😀'],
  ['utf-16be', '0061 d83d de00', 'a😀'],
  ['latin1', '80 81 e9', '€\x81é'],
  ['koi8-u', 'ae c1', 'ўа'],
  ['iso-8859-16', 'a4 aa', '€Ș'],
  ['shift_jis', '93fa 967b', '日本'],
  ['euc-kr', 'c7d1', '한'],
  ['gb18030', 'd6d0 9439fc36', '中😀'],
  ['big5', 'a4a4', '中'],
  ['iso-2022-jp', '1b2442 467c 1b2842 61', '日a'],
];

test('each encoding gives the same text whole and a byte at a time', () => {
  for (const [label, digits, text] of SAMPLES) {
    const decoder = new TextDecoder(label, { fatal: true });
    assert.equal(decoder.decode(hex(digits)), text);
    const pieces = [...hex(digits)].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true }));
    assert.equal(pieces.join('') + decoder.decode(), text);
  }
});

test('euc-kr is the whole of windows-949, as the standard says and Node lacks', () => {
  if (process.versions.eddy) assert.equal(new TextDecoder('euc-kr').decode(hex('8141')), '갂');
});

test('malformed UTF-8 gives the same text wherever it is split', () => {
  const random = seeded(1);
  const awkward = hex('41 80 9f bf c0 c2 e0 a0 ed f0 90 f4 f5 ff');
  const decoder = new TextDecoder();
  for (let round = 0; round < 2000; round++) {
    const bytes = Buffer.from(Array.from({ length: random(12) }, () => awkward[random(awkward.length)]));
    let text = '';
    for (let at = 0; at < bytes.length; )
      text += decoder.decode(bytes.subarray(at, (at += random(4))), { stream: true });
    assert.equal(text + decoder.decode(), bytes.toString());
  }
  assert.equal(decoder.decode(hex('e0 80'), { stream: true }), '\ufffd\ufffd');
});

test('one byte order mark is dropped at the start of each stream', () => {
  const decoder = new TextDecoder();
  assert.equal(decoder.decode(hex('ef'), { stream: true }), '');
  assert.equal(decoder.decode(hex('bbbf'), { stream: true }), '');
  assert.equal(decoder.decode(hex('efbbbf 61')), '\ufeffa');
  assert.equal(decoder.decode(hex('efbbbf 61')), 'a');
  assert.equal(new TextDecoder('utf-16').decode(hex('fffe 6100')), 'a');
  assert.equal(new TextDecoder('utf-8', { ignoreBOM: true }).decode(hex('efbbbf')), '\ufeff');
});

test('a fatal decoder throws, and then starts afresh', () => {
  for (const [label, digits] of Object.entries({ 'utf-8': 'e282', 'utf-16le': '00d8', 'iso-8859-3': 'a5' })) {
    const decoder = new TextDecoder(label, { fatal: true });
    assert.throws(() => decoder.decode(hex(digits)), { code: 'ERR_ENCODING_INVALID_ENCODED_DATA' });
    assert.equal(decoder.decode(), '');
    assert.equal(new TextDecoder(label).decode(hex(digits)), '\ufffd');
  }
});

test('labels ignore case and surrounding space', () => {
  assert.equal(new TextDecoder(' \nASCII ').encoding, 'windows-1252');
  for (const label of ['utf-7', '', 'replacement', 'constructor']) {
    assert.throws(() => new TextDecoder(label), { code: 'ERR_ENCODING_NOT_SUPPORTED' });
  }
});

test('TextEncoder gives plain, exact arrays and whole characters', () => {
  const encoder = new TextEncoder();
  assert.deepEqual(encoder.encode('a\ud800'), Uint8Array.of(0x61, 0xef, 0xbf, 0xbd));
  assert.equal(encoder.encode('é').buffer.byteLength, 2);
  assert.deepEqual(encoder.encodeInto('a😀😀', new Uint8Array(8)), { read: 3, written: 5 });
  assert.deepEqual(encoder.encodeInto('a', new Uint8Array(0)), { read: 0, written: 0 });
});
