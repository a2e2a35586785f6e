'use strict';
const assert = require('node:assert/strict');
const { inspect } = require('node:util');
const { test, seeded } = require('../harness.cjs');
const { randomBytes } = require('./helpers.cjs');

test('pooled buffers never overlap, and start on multiples of eight', () => {
  const random = seeded(1);
  const made = Array.from({ length: 400 }, (_, i) => {
    const text = String.fromCharCode(33 + (i % 90)).repeat(random(i % 20 === 0 ? 40_000 : 300));
    return [text, i % 2 ? Buffer.from(text) : Buffer.allocUnsafe(text.length).fill(text)];
  });
  for (const [text, bytes] of made) {
    assert.equal(bytes.toString(), text);
    assert.equal(bytes.byteOffset % 8, 0);
  }
});

test('the pool cannot be detached, and follows poolSize', (t) => {
  assert.throws(() => Buffer.from('pooled').buffer.transfer(), TypeError);
  const { poolSize } = Buffer;
  t.after(() => (Buffer.poolSize = poolSize));
  Buffer.poolSize = 0;
  assert.equal(Buffer.allocUnsafe(3).buffer.byteLength, 3);
  Buffer.poolSize = 1001;
  for (let i = 0; i < 2000; i++) assert.equal(Buffer.from('x'.repeat(i % 331)).length, i % 331);
});

test('from() copies or shares as its argument calls for', () => {
  const memory = Uint8Array.of(1, 2, 3, 4);
  const [shared, copied] = [Buffer.from(memory.buffer, 1, 2), Buffer.from(memory)];
  memory[1] = 9;
  assert.deepEqual([...shared, ...copied], [9, 3, 1, 2, 3, 4]);
  assert.deepEqual([...Buffer.from(Uint16Array.of(0x102, 3))], [2, 3]);
  assert.deepEqual([...Buffer.copyBytesFrom(Uint16Array.of(0x102, 3), 1)], [3, 0]);
  assert.deepEqual([...Buffer.from(JSON.parse(JSON.stringify(copied)))], [1, 2, 3, 4]);
  assert.deepEqual([...Buffer.from({ length: 2, 1: 257 })], [0, 1]);
  assert.equal(Buffer.from(Object('text')).toString(), 'text');
  assert.equal(Buffer.from(new SharedArrayBuffer(3)).length, 3);
  assert.throws(() => Buffer.from(memory.buffer, 5), { code: 'ERR_BUFFER_OUT_OF_BOUNDS' });
  assert.throws(() => Buffer.from(5), { code: 'ERR_INVALID_ARG_TYPE' });
});

test('concat cuts short or pads with zeros', () => {
  const parts = [Buffer.of(1, 2), new Uint8Array(0), Uint8Array.of(3)];
  assert.deepEqual([...Buffer.concat(parts, 1)], [1]);
  assert.deepEqual([...Buffer.concat(parts, 5)], [1, 2, 3, 0, 0]);
  assert.throws(() => Buffer.concat([parts[0], 'text']), /list\[1\]/);
});

test('numbers agree with DataView', () => {
  const random = seeded(2);
  const kinds = { UInt16: 'Uint16', Int16: 'Int16', UInt32: 'Uint32', Int32: 'Int32', Float: 'Float32' };
  Object.assign(kinds, { Double: 'Float64', BigInt64: 'BigInt64', BigUInt64: 'BigUint64' });
  for (let round = 0; round < 200; round++) {
    const bytes = randomBytes(random, 12);
    const view = new DataView(bytes.buffer, bytes.byteOffset);
    for (const order of ['LE', 'BE']) {
      for (const [kind, viewKind] of Object.entries(kinds)) {
        const value = bytes[`read${kind}${order}`](3);
        assert.equal(value, view[`get${viewKind}`](3, order === 'LE'));
        const copy = Buffer.alloc(12);
        const end = copy[`write${kind}${order}`](value, 3);
        assert.ok(Number.isNaN(value) || copy.compare(bytes, 3, end, 3, end) === 0);
      }
      for (let size = 1; size <= 6; size++) {
        const unsigned = bytes[`readUInt${order}`](1, size);
        const digits = Buffer.from(bytes.subarray(1, 1 + size));
        assert.equal(
          unsigned,
          Number.parseInt((order === 'LE' ? digits.reverse() : digits).toString('hex'), 16),
        );
        const signed = bytes[`readInt${order}`](1, size);
        assert.equal(signed, Number(BigInt.asIntN(8 * size, BigInt(unsigned))));
        const copy = Buffer.alloc(size);
        copy[`writeInt${order}`](signed, 0, size);
        assert.deepEqual(copy, bytes.subarray(1, 1 + size));
      }
    }
  }
});

test('a number out of range or out of bounds changes nothing', () => {
  const bytes = Buffer.alloc(8);
  for (const write of [
    () => bytes.writeUInt8(256),
    () => bytes.writeInt16BE(-32769),
    () => bytes.writeUInt32LE(1, 5),
    () => bytes.writeDoubleBE(1, 1),
    () => bytes.writeBigUInt64LE(-1n),
    () => bytes.writeIntLE(2 ** 47, 0, 6),
    () => bytes.writeUInt16LE(1, 0.5),
  ]) {
    assert.throws(write, { code: 'ERR_OUT_OF_RANGE' });
  }
  assert.deepEqual(bytes, Buffer.alloc(8));
});

test('indexOf and lastIndexOf agree with those of strings', () => {
  const random = seeded(3);
  for (let round = 0; round < 4000; round++) {
    const bytes = randomBytes(random, random(300), 2);
    const needle = randomBytes(random, 1 + random(10), 2);
    const from = random(bytes.length + 3);
    const [text, sought] = [bytes.toString('latin1'), needle.toString('latin1')];
    for (const method of ['indexOf', 'lastIndexOf']) {
      assert.equal(bytes[method](needle, from), text[method](sought, from));
      assert.equal(bytes[method](sought, from), text[method](sought, from));
      assert.equal(bytes[method](needle[0], from), text[method](sought[0], from));
      const wide = needle.toString('utf16le');
      if (wide === '') continue;
      const unit = bytes.toString('utf16le')[method](wide, from >> 1);
      assert.equal(bytes[method](wide, from & ~1, 'utf16le'), unit < 0 ? -1 : 2 * unit);
    }
  }
});

test('a UTF-16 search from an odd offset never looks behind it', () => {
  assert.equal(Buffer.from('aaa', 'utf16le').indexOf('a', 1, 'utf16le'), 2);
  assert.equal(Buffer.from('aaa', 'utf16le').lastIndexOf('a', 3, 'utf16le'), 2);
});

test('searching for a near miss of a long run ends promptly', () => {
  const run = Buffer.alloc(1 << 22, 'a');
  const needle = `${'a'.repeat(1 << 19)}b${'a'.repeat(1 << 19)}`;
  assert.equal(run.indexOf(needle), -1);
  assert.equal(run.lastIndexOf(needle), -1);
});

test('compare, copy, fill and swap agree with arrays', () => {
  const random = seeded(4);
  for (let round = 0; round < 1000; round++) {
    const bytes = randomBytes(random, 8 * random(16));
    const at = () => random(bytes.length + 1);
    const other = Buffer.from(bytes).subarray(0, at());
    other[at()] = random(256);
    const [ours, theirs] = [bytes.toString('hex'), other.toString('hex')];
    assert.equal(bytes.compare(other), ours === theirs ? 0 : ours < theirs ? -1 : 1);
    assert.equal(bytes.equals(other), ours === theirs);

    const [target, start, end] = [at(), at(), at()];
    const model = [...bytes].copyWithin(target, start, end);
    bytes.copy(bytes.subarray(0), target, start, end);
    assert.deepEqual([...bytes], model);

    bytes.fill('abc', start, end);
    for (let i = start; i < end; i++) model[i] = 97 + ((i - start) % 3);
    assert.deepEqual([...bytes], model);

    const width = 2 << random(3);
    assert.deepEqual(
      [...bytes[`swap${8 * width}`]()],
      model.map((_, i) => model[i ^ (width - 1)]),
    );
  }
});

test('a detached or shrunken buffer is never read past its end', () => {
  const memory = new ArrayBuffer(4096, { maxByteLength: 4096 });
  const bytes = Buffer.from(memory).fill('a');
  const shrinking = { valueOf: () => memory.resize(0) ?? 4096 };
  assert.equal(bytes.toString('hex', 0, shrinking), '');
  memory.resize(4096);
  const [fixed, window] = [Buffer.from(memory, 100, 3000), new DataView(memory, 100, 3000)];
  memory.resize(50);
  assert.equal(Buffer.alloc(4096).copy(fixed), 0);
  assert.equal(fixed.hexWrite('61'.repeat(3000)), 0);
  assert.throws(() => Buffer.alloc(4096).fill(window), TypeError);
  const detached = Buffer.alloc(100);
  detached.buffer.transfer();
  assert.equal(detached.toString(), '');
  assert.equal(detached.write('text'), 0);
});

test('packages can copy Buffer with for...in and call its slice methods', () => {
  const copied = {};
  for (const key in Buffer) copied[key] = Buffer[key];
  assert.equal(copied.from('é').latin1Slice(0, 2), 'Ã©');
  assert.equal(copied.alloc(4).utf8Write('€€'), 3);
  assert.ok(Buffer.of(1).map((byte) => byte) instanceof Buffer);
  assert.equal(inspect(Object.assign(Buffer.of(1, 255), { tag: 1 })), '<Buffer 01 ff, tag: 1>');
});

test('copy takes a huge position for what it is', () => {
  const [source, target] = [Buffer.from('abc'), Buffer.alloc(3)];
  assert.deepEqual([source.copy(target, 1e20), ...target], [0, 0, 0, 0]);
  assert.equal(source.copy(target, 0, 0, 1e20), 3);
  assert.throws(() => source.copy(target, 0, 1e20), { code: 'ERR_OUT_OF_RANGE' });
});

test('a swap reverses each word of a view, and nothing around it', () => {
  const random = seeded(12);
  for (const width of [2, 4, 8]) {
    for (const count of [0, 1, 7, 100, 101, 333]) {
      const whole = randomBytes(random, width * count + 6);
      const expected = Buffer.from(whole);
      for (let word = 0; word < count; word++)
        expected.subarray(3 + word * width, 3 + (word + 1) * width).reverse();
      whole.subarray(3, -3)[`swap${8 * width}`]();
      assert.deepEqual(whole, expected);
    }
  }
});

test('an array gives the low byte of each of its items', () => {
  assert.deepEqual([...Buffer.from([1, 2.9, -1, 257, Number.NaN, '7', null])], [1, 2, 255, 1, 0, 7, 0]);
});
