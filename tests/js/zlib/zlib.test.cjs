'use strict';
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { once } = require('node:events');
const { promisify } = require('node:util');
const zlib = require('node:zlib');
const { test, seeded } = require('../harness.cjs');

const { constants } = zlib;
const FAST_BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } };
const FORMATS = [
  ['Gzip', 'Gunzip'],
  ['Gzip', 'Unzip'],
  ['Deflate', 'Inflate'],
  ['DeflateRaw', 'InflateRaw'],
  ['BrotliCompress', 'BrotliDecompress', FAST_BROTLI],
  ['ZstdCompress', 'ZstdDecompress'],
];

const verb = (name) => name[0].toLowerCase() + name.slice(1);
const turn = () => new Promise(setImmediate);

function sample(size) {
  const random = seeded(size);
  let text = '';
  while (text.length < size) text += `word${random(500)} `;
  return Buffer.from(text.slice(0, size));
}

async function streamed(name, input, options, pieceSize = 3000) {
  const stream = zlib[`create${name}`](options);
  for (let at = 0; at < input.length; at += pieceSize) stream.write(input.subarray(at, at + pieceSize));
  return Buffer.concat(await stream.end().toArray());
}

/** The three ways to call each codec. */
const FORMS = [
  async (name, input, options) => zlib[`${verb(name)}Sync`](input, options),
  (name, input, options) => promisify(zlib[verb(name)])(input, options),
  streamed,
];

test('every form of every format gives back its input', async () => {
  for (const size of [0, 1, 4096, 8193, 65_536, 65_537, 600_000]) {
    const input = sample(size);
    for (const [pack, unpack, options] of FORMATS) {
      for (const [index, form] of FORMS.entries()) {
        const packed = await form(pack, input, options);
        assert.ok((await FORMS[(index + 1) % 3](unpack, packed)).equals(input), `${pack} of ${size}`);
      }
    }
  }
});

test('a tiny input may inflate hugely, up to exactly maxOutputLength', async () => {
  const size = 1 << 21;
  for (const [pack, unpack, options] of FORMATS) {
    const packed = await FORMS[0](pack, Buffer.alloc(size), options);
    for (const form of FORMS.slice(0, 2)) {
      assert.equal((await form(unpack, packed, { maxOutputLength: size })).length, size);
      for (const maxOutputLength of [10, 65_535, 65_536, size - 1]) {
        await assert.rejects(form(unpack, packed, { maxOutputLength }), { code: 'ERR_BUFFER_TOO_LARGE' });
      }
    }
  }
});

test('input that is cut short or damaged fails in every form', async () => {
  const cutShort = { code: 'Z_BUF_ERROR', errno: -5, message: 'unexpected end of file' };
  for (const form of FORMS) {
    for (const [pack, unpack, options] of FORMATS) {
      await assert.rejects(form(unpack, (await form(pack, sample(500), options)).subarray(0, -3)), cutShort);
    }
    const junk = Buffer.from('xxxxxxxxxx');
    await assert.rejects(form('Gunzip', junk), { code: 'Z_DATA_ERROR', message: 'incorrect header check' });
    await assert.rejects(form('BrotliDecompress', junk), { code: 'ERR__ERROR_FORMAT_PADDING_1', errno: -14 });
    await assert.rejects(form('ZstdDecompress', junk), { code: 'ZSTD_error_prefix_unknown', errno: 10 });
  }
});

test('joined streams are read whole, and padding is left unread or refused', async () => {
  for (const [pack, unpack] of [FORMATS[0], FORMATS[1], FORMATS[5]]) {
    const [first, second] = [await FORMS[0](pack, 'one,'), await FORMS[0](pack, 'two')];
    assert.equal(String(await streamed(unpack, Buffer.concat([first, second]), {}, 1)), 'one,two');
    const padded = Buffer.concat([first, second, Buffer.alloc(9)]);
    const { buffer, engine } = await FORMS[1](unpack, padded, { info: true });
    assert.equal(String(buffer), 'one,two');
    assert.equal(engine.bytesWritten, padded.length - 9);
    assert.ok(engine instanceof zlib[unpack]);
    const refused = { code: 'ERR_TRAILING_JUNK_AFTER_STREAM_END' };
    await assert.rejects(FORMS[0](unpack, padded, { rejectGarbageAfterEnd: true }), refused);
  }
});

test('a callback comes later, in the context of its call, and lets the loop turn', async () => {
  const storage = new AsyncLocalStorage();
  let turned = false;
  setImmediate(() => (turned = true));
  for (const size of [10, 100_000]) {
    const seen = await new Promise((resolve) => {
      let returned = false;
      storage.run(size, () => zlib.gzip(sample(size), () => resolve([returned, storage.getStore()])));
      returned = true;
    });
    assert.deepEqual(seen, [true, size]);
  }
  turned = false;
  setImmediate(() => (turned = true));
  while (!turned) await FORMS[1]('Gzip', 'text');
});

test('many calls at once each get their own answer, the same as when alone', async () => {
  const inputs = Array.from({ length: 200 }, (_, i) => sample(i * 50));
  const outputs = await Promise.all(inputs.map((input) => FORMS[1]('Gzip', input)));
  for (const [i, input] of inputs.entries()) assert.deepEqual(outputs[i], zlib.gzipSync(input));
});

test('flush() lets the other side read all that was written', async () => {
  for (const [pack, unpack, options] of FORMATS) {
    const compressor = zlib[`create${pack}`](options);
    const reader = compressor.pipe(zlib[`create${unpack}`]()).setEncoding('utf8');
    for (const message of ['first', 'second']) {
      compressor.write(message);
      compressor.flush();
      assert.deepEqual(await once(reader, 'data'), [message]);
    }
    compressor.end();
    await once(reader, 'end');
  }
});

test('params() and reset() apply between writes', async () => {
  const stream = zlib.createDeflate();
  stream.write(Buffer.alloc(9000));
  await new Promise((resolve) => stream.params(0, constants.Z_DEFAULT_STRATEGY, resolve));
  const packed = Buffer.concat(await stream.end(Buffer.alloc(9000)).toArray());
  assert.ok(packed.length > 9000 && packed.length < 9200);
  assert.equal(zlib.inflateSync(packed).length, 18_000);
  assert.ok(zlib.deflateSync(Buffer.alloc(9000)).length < 100, 'a later codec has the usual level');

  const reused = zlib.createInflate({ dictionary: Buffer.from('shared') });
  for (const text of ['shared one', 'shared two']) {
    await new Promise((done) =>
      reused.write(zlib.deflateSync(text, { dictionary: Buffer.from('shared') }), done),
    );
    assert.equal(String(reused.read()), text);
    reused.reset();
  }
  reused.close();
});

test('nothing more is inflated while nobody reads', async () => {
  const size = 1 << 25;
  const stream = zlib.createGunzip().end(zlib.gzipSync(Buffer.alloc(size)));
  await once(stream, 'readable');
  await FORMS[1]('Gzip', sample(100_000));
  assert.ok(stream.readableLength < 1 << 20);
  let total = 0;
  stream.on('data', (chunk) => {
    assert.ok(chunk.length <= constants.Z_DEFAULT_CHUNK && stream.readableLength < 1 << 20);
    total += chunk.length;
  });
  await once(stream, 'end');
  assert.equal(total, size);
});

test('destroying a stream in mid-write calls back once and emits no data', async () => {
  for (const size of [10, 500_000]) {
    const stream = zlib.createGzip().on('data', assert.fail);
    const written = new Promise((resolve) => stream.write(sample(size), resolve));
    stream.destroy();
    await Promise.all([written, once(stream, 'close'), turn()]);
    assert.equal(stream._handle, null);
  }
});

test('a signal cancels a one-shot call', async () => {
  const controller = new AbortController();
  const pending = FORMS[1]('Gzip', sample(200_000), { signal: controller.signal });
  controller.abort();
  await assert.rejects(pending, { name: 'AbortError' });
});

test('a constructor can be borrowed, and driven without the stream', () => {
  function Packer() {
    zlib.Gzip.call(this);
  }
  Object.setPrototypeOf(Packer.prototype, zlib.Gzip.prototype);
  assert.equal(
    String(zlib.gunzipSync(new Packer()._processChunk(Buffer.from('text'), constants.Z_FINISH))),
    'text',
  );

  const { _handle: handle, _outBuffer: target } = new zlib.Inflate();
  const packed = zlib.deflateSync('text');
  handle.writeSync(constants.Z_FINISH, packed, 0, packed.length, target, 2, 100);
  assert.equal(target.toString('utf8', 2, 6), 'text');
});

test('a callback form takes no input for empty input, which a synchronous form refuses', async () => {
  for (const nothing of [undefined, null]) {
    assert.equal(zlib.gunzipSync(await FORMS[1]('Gzip', nothing)).length, 0);
    await assert.rejects(FORMS[1]('Gunzip', nothing), { code: 'Z_BUF_ERROR' });
    assert.throws(() => zlib.gzipSync(nothing), { code: 'ERR_INVALID_ARG_TYPE', message: /"buffer"/ });
  }
  assert.throws(() => zlib.gzip(5, assert.fail), { code: 'ERR_INVALID_ARG_TYPE', message: /"chunk"/ });
});

test('bad options are refused by name', () => {
  assert.throws(() => zlib.createGzip({ level: 10 }), /options\.level/);
  assert.throws(() => zlib.gzipSync('', { dictionary: 'text' }), /options\.dictionary/);
  assert.throws(() => zlib.createBrotliCompress({ params: { 99: 1 } }), { code: 'ERR_BROTLI_INVALID_PARAM' });
  assert.throws(() => zlib.zstdCompressSync('a', { pledgedSrcSize: 2 }), {
    code: 'ZSTD_error_srcSize_wrong',
  });
});

test('checksums match their check values and can be continued', () => {
  assert.equal(zlib.crc32('56789', zlib.crc32(Buffer.from('1234'))), 0xcbf43926);
  assert.equal(zlib.crc32c('123456789'), 0xe3069283);
  assert.equal(zlib.crc32('', 5), 5);
});
