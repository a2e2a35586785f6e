'use strict';
const assert = require('node:assert/strict');
const { isAscii, isUtf8, transcode, constants } = require('node:buffer');
const { StringDecoder } = require('node:string_decoder');
const { test, seeded } = require('../harness.cjs');
const { hex, randomBytes } = require('./helpers.cjs');

const ENCODINGS = ['utf8', 'utf16le', 'latin1', 'ascii', 'base64', 'base64url', 'hex'];
// Every size at which the code changes its method, with its neighbours.
const SIZES = [...Array(70).keys(), 255, 256, 257, 2047, 2048, 2049, 10_923, 32_767, 32_768, 4_200_000];

function randomText(random, size, alphabet) {
  const letters = [...alphabet];
  return Array.from({ length: size }, () => letters[random(letters.length)]).join('');
}

test('UTF-8 agrees with encodeURIComponent at every size', () => {
  const random = seeded(1);
  for (const alphabet of [
    'abc',
    'aaaaaaaaaaé',
    'aé€',
    '日本語',
    'abcdefg😀',
    '😀\u{10ffff}é€',
    'Жé\u07ff a',
  ]) {
    for (const size of SIZES) {
      const text = randomText(random, Math.min(size, 40_000), alphabet);
      const expected = unescape(encodeURIComponent(text));
      const bytes = Buffer.from(text);
      assert.equal(bytes.toString('latin1'), expected);
      assert.equal(Buffer.byteLength(text), expected.length);
      assert.equal(bytes.toString(), text);
      assert.equal(Buffer.stringLength(bytes), text.length);
      assert.equal(isUtf8(bytes), true);
      assert.equal(isAscii(bytes), expected === text);
    }
  }
});

test('isUtf8 agrees with decodeURIComponent on text that is cut short or has a byte changed', () => {
  const random = seeded(7);
  const decodes = (bytes) => {
    try {
      return typeof decodeURIComponent(bytes.toString('hex').replace(/../g, '%$&')) === 'string';
    } catch {
      return false;
    }
  };
  const verdicts = new Set();
  for (let round = 0; round < 20_000; round++) {
    const whole = Buffer.from(randomText(random, 1 + random(120), 'aé\u0800\ud7ff\u{10000}\u{10ffff}'));
    const bytes = round % 2 ? whole.subarray(0, 1 + random(whole.length)) : whole;
    if (round % 2 === 0) bytes[random(bytes.length)] = random(256);
    verdicts.add(isUtf8(bytes));
    assert.equal(isUtf8(bytes), decodes(bytes), bytes.toString('hex'));
  }
  assert.equal(verdicts.size, 2);
});

test('byteLength counts every character, wherever it stands in long text', () => {
  const padding = 'a'.repeat(256);
  for (let code = 0; code <= 0xffff; code++) {
    const size = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
    for (const before of [code % 32, 32 + (code % 32)]) {
      const text = `${padding.slice(0, before)}${String.fromCharCode(code)}\u0100${padding}`;
      assert.equal(Buffer.byteLength(text), before + size + 2 + 256);
    }
  }
});

test('byteLength finds a pair or a lone surrogate anywhere in long text', () => {
  for (const [odd, size] of Object.entries({
    '😀': 4,
    '\ud800': 3,
    '\udfff': 3,
    '\ue000': 3,
    '\x7f\x80': 3,
  })) {
    for (const before of [
      0, 31, 32, 63, 64, 4062, 4063, 4064, 4065, 8126, 8127, 8128, 8129, 8959, 8990, 9000,
    ]) {
      const text = '\ud7ff'.repeat(before) + odd + '\u0800'.repeat(9000 - before);
      assert.equal(Buffer.byteLength(text), 27_000 + size);
    }
  }
});

test('long text survives in strings that live outside the heap', () => {
  for (const text of ['é'.repeat(4_200_000), `${'a'.repeat(4_200_000)}€`, `${'a'.repeat(4_200_000)}é`]) {
    assert.ok(Buffer.from(text).toString() === text);
    assert.ok(Buffer.from(text, 'utf16le').toString('utf16le') === text);
  }
});

test('hex and base64 agree with Uint8Array at every size', () => {
  const random = seeded(2);
  for (const size of SIZES) {
    const bytes = randomBytes(random, size);
    const url = bytes.toBase64({ alphabet: 'base64url', omitPadding: true });
    for (const [encoding, text] of Object.entries({
      hex: bytes.toHex(),
      base64: bytes.toBase64(),
      base64url: url,
    })) {
      assert.ok(bytes.toString(encoding) === text, `${encoding} of ${size}`);
      assert.ok(Buffer.from(text, encoding).equals(bytes), `${encoding} of ${size}`);
      assert.equal(Buffer.byteLength(text, encoding), size);
    }
    assert.ok(Buffer.from(url, 'base64').equals(bytes));
    assert.ok(Buffer.from(bytes.toHex().toUpperCase(), 'hex').equals(bytes));
    assert.ok(Buffer.from(bytes.toBase64().replace(/.{76}/g, '$&\r\n'), 'base64').equals(bytes));
    assert.ok(atob(btoa(bytes.toString('latin1'))) === bytes.toString('latin1'));
  }
});

test('base64 of a long range of a view is that of its short pieces', () => {
  const bytes = randomBytes(seeded(3), 9000);
  for (const encoding of ['base64', 'base64url']) {
    const pieces = Array.from({ length: 8 }, (_, n) =>
      bytes.toString(encoding, 8 + n * 999, Math.min(8 + (n + 1) * 999, 7008)),
    );
    assert.equal(bytes.subarray(5).toString(encoding, 3, 7003), pieces.join(''));
  }
});

test('base64 skips stray characters and ends at padding, and hex ends at a bad pair', () => {
  for (const repeats of [0, 200]) {
    const decoded = (text) => Buffer.from('AAAA'.repeat(repeats) + text, 'base64').subarray(3 * repeats);
    assert.deepEqual(decoded('Y Q\n*YW-_+/'), hex('61 06 16 fb ff bf'));
    assert.deepEqual(decoded('YQ==YQ=='), hex('61'));
    assert.deepEqual(decoded('YWJjY'), hex('61 62 63'));
    assert.deepEqual(decoded('YW\u0141j'), hex('61 68'));
    for (const tail of ['g100', '1g00', '\u0136100', '1', ':000', '/000', '@000', '`000']) {
      assert.equal(Buffer.from(`${'00'.repeat(repeats)}61${tail}`, 'hex').length, repeats + 1);
    }
  }
});

test('malformed UTF-8 gives one U+FFFD for each maximal part', () => {
  const cases = { c080: 2, e08080: 3, eda080: 3, f4908080: 4, f09f98: 1, e282: 1, ff: 1, 80: 1 };
  for (const [bytes, count] of Object.entries(cases)) {
    for (const padding of ['', 'x'.repeat(100), 'é'.repeat(100), '€'.repeat(100)]) {
      const input = Buffer.concat([Buffer.from(padding), hex(bytes), Buffer.from(padding)]);
      assert.equal(input.toString(), padding + '\ufffd'.repeat(count) + padding);
      assert.equal(Buffer.stringLength(input), 2 * padding.length + count);
      assert.equal(isUtf8(input), false);
    }
  }
});

test('a lone surrogate is written as U+FFFD', () => {
  for (const padding of ['', 'x'.repeat(100)]) {
    const text = `${padding}\ud800${padding}`;
    assert.equal(Buffer.from(text).toString(), text.toWellFormed());
    assert.equal(Buffer.byteLength(text), 2 * padding.length + 3);
  }
});

test('lone surrogates among pairs are written as U+FFFD wherever they lie', () => {
  const random = seeded(9);
  const pieces = ['\ud83d', '\ude00', ...'😀😀😀😀😀😀aaaaaaaaaaaaaaaaaaaaé€'];
  for (let round = 0; round < 2000; round++) {
    const text = Array.from({ length: random(90) }, () => pieces[random(pieces.length)]).join('');
    assert.equal(Buffer.from(text).toString('latin1'), unescape(encodeURIComponent(text.toWellFormed())));
  }
});

test('long base64 in lines is read whatever its padding, alphabet and strays', () => {
  const bytes = randomBytes(seeded(10), 100_000);
  const wrapped = bytes.toString('base64').replace(/.{76}/g, '$&\r\n');
  const variants = [
    wrapped,
    `${wrapped}\nQUJD`,
    wrapped.replaceAll('=', ''),
    wrapped.replaceAll('+', '-'),
    `${wrapped.slice(0, 5000)}*${wrapped.slice(5000)}`,
  ];
  for (const text of variants) assert.deepEqual(Buffer.from(text, 'base64'), bytes);
});

test('ASCII drops the top bit, and UTF-16 is read at odd and even addresses', () => {
  const bytes = randomBytes(seeded(11), 300);
  for (let start = 0; start < 20; start++) {
    const part = bytes.subarray(start);
    assert.equal(part.toString('ascii'), String.fromCharCode(...part.map((byte) => byte & 0x7f)));
    const units = Array.from({ length: part.length >> 1 }, (_, i) => part.readUInt16LE(2 * i));
    assert.equal(part.toString('utf16le'), String.fromCharCode(...units));
  }
});

test('write() keeps characters whole and touches nothing beyond them', () => {
  const random = seeded(3);
  for (let round = 0; round < 3000; round++) {
    const encoding = ENCODINGS[random(ENCODINGS.length)];
    const text = /hex|base64/.test(encoding)
      ? randomBytes(random, random(150)).toString(encoding)
      : randomText(random, random(100), ['abc', 'aaaaaé', 'aé€😀'][random(3)]);
    const whole = Buffer.from(text, encoding);
    const target = Buffer.alloc(200, 0xee);
    const [offset, room] = [random(20), random(180)];
    const written = target.write(text, offset, room, encoding);
    let expected = Math.min(room, whole.length);
    if (encoding === 'utf16le') expected -= expected % 2;
    while (encoding === 'utf8' && (whole[expected] & 0xc0) === 0x80) expected--;
    assert.equal(written, expected);
    const filler = (size) => Buffer.alloc(size, 0xee);
    assert.deepEqual(
      target,
      Buffer.concat([filler(offset), whole.subarray(0, written), filler(200 - offset - written)]),
    );
  }
});

test('a string that would be too long is refused', () => {
  const bytes = Buffer.alloc(constants.MAX_STRING_LENGTH / 2 + 1);
  assert.throws(() => bytes.toString('hex'), { code: 'ERR_STRING_TOO_LONG' });
});

test('encoding names are matched in any case, and unknown ones refused', () => {
  assert.deepEqual(Buffer.from('a', 'UCS-2'), hex('6100'));
  assert.equal(hex('e9').toString('BINARY'), 'é');
  assert.equal(hex('e9').toString('ascii'), 'i');
  assert.equal(Buffer.isEncoding('constructor'), false);
  assert.throws(() => Buffer.from('a', 'utf7'), { code: 'ERR_UNKNOWN_ENCODING' });
  assert.throws(() => hex('61').toString(null), { code: 'ERR_UNKNOWN_ENCODING' });
});

test('atob takes only what the HTML standard allows', () => {
  assert.equal(atob(' Y\nQ = = '), 'a');
  assert.equal(atob('YQ'), 'a');
  for (const text of ['Y', 'YQ=', 'YQ===', 'Y-Q_', 'YQ==YQ==', '====', 'YQ\u013d']) {
    assert.throws(() => atob(text), { name: 'InvalidCharacterError' }, text);
  }
  assert.throws(() => btoa('€'), { name: 'InvalidCharacterError' });
});

test('transcode substitutes what the target lacks', () => {
  assert.equal(transcode(Buffer.from('é😀€'), 'utf8', 'latin1').toString('latin1'), 'é??');
  assert.equal(transcode(Buffer.from('é😀'), 'utf8', 'ucs2').toString('ucs2'), 'é😀');
  assert.throws(() => transcode(hex('ff'), 'utf8', 'ucs2'), { code: 'U_INVALID_CHAR_FOUND' });
});

test('StringDecoder gives the same text wherever the bytes are split', () => {
  const random = seeded(4);
  const awkward = hex('41 80 bf c2 e0 a0 ed f0 90 f4 ff d8 dc 3d');
  for (let round = 0; round < 3000; round++) {
    const encoding = ENCODINGS[random(ENCODINGS.length)];
    const bytes = Buffer.from(randomBytes(random, random(24), awkward.length).map((i) => awkward[i]));
    const decoder = new StringDecoder(encoding);
    let text = '';
    for (let at = 0; at < bytes.length; ) {
      const piece = Buffer.from(bytes.subarray(at, (at += random(5))));
      text += decoder.write(piece);
      piece.fill(0);
    }
    assert.equal(text + decoder.end(), bytes.toString(encoding), `${encoding} ${bytes.toString('hex')}`);
  }
});
