'use strict';
const assert = require('node:assert/strict');
const {
  addAbortSignal,
  Duplex,
  isDisturbed,
  isErrored,
  PassThrough,
  Readable,
  Writable,
} = require('node:stream');
const { buffer, text } = require('node:stream/consumers');
const { finished } = require('node:stream/promises');
const { setImmediate: turn } = require('node:timers/promises');
const { brotliCompressSync, gzipSync } = require('node:zlib');
const { test, seeded } = require('../harness.cjs');

test('data survives conversion to web streams and back', async () => {
  const duplex = Duplex.fromWeb(Duplex.toWeb(new PassThrough({ highWaterMark: 4 })));
  const words = Array.from({ length: 50 }, (_, i) => `word ${i} `);
  assert.equal(await text(Readable.from(words).pipe(duplex)), words.join(''));
});

test('a web reader that stops holds the source back, and cancelling destroys it', async () => {
  let reads = 0;
  const source = new Readable({ highWaterMark: 10, read: () => ++reads && source.push('0123456789') });
  const reader = Readable.toWeb(source).getReader();
  await reader.read();
  await turn();
  assert(reads < 6, `${reads} reads`);
  await reader.cancel(new Error('no more'));
  assert.equal(source.errored.message, 'no more');
});

test('errors cross the adapters', async () => {
  const fail = (controller) => controller.error(new Error('web'));
  await assert.rejects(text(Readable.fromWeb(new ReadableStream({ pull: fail }))), { message: 'web' });
  const sink = new Writable({ write: (_chunk, _, done) => done(new Error('node')) });
  await assert.rejects(ReadableStream.from(['a']).pipeTo(Writable.toWeb(sink)), { message: 'node' });
});

test('a web stream is watched and aborted without being locked', async () => {
  const controller = new AbortController();
  const stream = addAbortSignal(controller.signal, new ReadableStream());
  const outcome = finished(stream);
  assert.deepEqual([stream.locked, isDisturbed(stream), isErrored(stream)], [false, false, false]);
  controller.abort();
  await assert.rejects(outcome, { name: 'AbortError' });
  assert.equal(isErrored(stream), true);
});

test("misuse has Node's codes and messages", async () => {
  let controller;
  const stream = new ReadableStream({ start: (given) => (controller = given) });
  controller.close();
  assert.throws(() => controller.enqueue(1), {
    code: 'ERR_INVALID_STATE',
    message: /Controller is already closed/,
  });
  stream.getReader();
  assert.throws(() => stream.getReader(), { code: 'ERR_INVALID_STATE', message: /ReadableStream is locked/ });
  await assert.rejects(stream.cancel(), { code: 'ERR_INVALID_STATE' });
});

test('text split inside a surrogate pair is compressed and restored in each format', async () => {
  for (const format of ['gzip', 'deflate', 'deflate-raw', 'brotli']) {
    const restored = ReadableStream.from(['a\ud83d', '\ude00', 'b'.repeat(200_000)])
      .pipeThrough(new TextEncoderStream())
      .pipeThrough(new CompressionStream(format))
      .pipeThrough(new DecompressionStream(format))
      .pipeThrough(new TextDecoderStream());
    assert.equal(await text(restored), `a😀${'b'.repeat(200_000)}`);
  }
});

test('compressed input that is cut short or followed by more is a TypeError', async () => {
  const whole = gzipSync('payload');
  for (const input of [whole.subarray(0, -3), Buffer.concat([whole, Buffer.of(1)])]) {
    await assert.rejects(
      text(ReadableStream.from([input]).pipeThrough(new DecompressionStream('gzip'))),
      TypeError,
    );
  }
});

test('slices of a blob match slices of its bytes', async () => {
  const random = seeded(5);
  const parts = Array.from({ length: 8 }, (_, i) => Buffer.alloc(random(6), 65 + i));
  const bytes = Buffer.concat(parts);
  const blob = new Blob([new Blob(parts.slice(0, 3)), ...parts.slice(3)]);
  for (const part of parts) part.fill(0);
  for (let round = 0; round < 200; round++) {
    const [start, end] = [random(60) - 30, random(60) - 30];
    const slice = blob.slice(start, end);
    assert.equal(await slice.text(), bytes.subarray(start, end).toString());
    assert.deepEqual(await buffer(slice.stream()), bytes.subarray(start, end));
  }
});

test('a File keeps its name, type and time when cloned', async () => {
  const file = structuredClone(new File(['é'], 'a.txt', { type: 'Text/Plain', lastModified: 5 }));
  assert.deepEqual([file.name, file.type, file.lastModified, file.size], ['a.txt', 'text/plain', 5, 2]);
  assert.equal(await file.text(), 'é');
});

test('a write that races the cancelling of a TransformStream is dropped, and the writer fails', async () => {
  const { readable, writable } = new TransformStream({ transform: assert.fail });
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const read = reader.read();
  await turn();
  const cancelled = reader.cancel('gone');
  await writer.write('late');
  await assert.rejects(writer.closed, (reason) => reason === 'gone');
  assert.deepEqual([await cancelled, await read], [undefined, { value: undefined, done: true }]);
});

test('both sides of a brotli DecompressionStream close', async () => {
  const { readable, writable } = new DecompressionStream('brotli');
  const writer = writable.getWriter();
  writer.write(brotliCompressSync('payload'));
  assert.deepEqual(await Promise.all([text(readable), writer.close()]), ['payload', undefined]);
});

test('a source with nothing to pull still fails by its start, and can be fed later', async () => {
  const failure = new Error('no start');
  await assert.rejects(
    new ReadableStream({ start: () => Promise.reject(failure) }).getReader().read(),
    failure,
  );
  for (const type of [undefined, 'bytes']) {
    let controller;
    const whole = text(new ReadableStream({ type, start: (given) => void (controller = given) }));
    await new Promise(setImmediate);
    controller.enqueue(Uint8Array.of(104, 105));
    controller.close();
    assert.equal(await whole, 'hi');
  }
});
