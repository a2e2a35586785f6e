'use strict';
const assert = require('node:assert/strict');

function* count(n) {
  for (let i = 0; i < n; i++) yield i;
}

/** A stream of `n` chunks. */
function source(n, makeChunk, type) {
  let sent = 0;
  const pull = (controller) => (sent++ < n ? controller.enqueue(makeChunk()) : controller.close());
  return new ReadableStream({ pull, type });
}

const one = () => 1;

async function iterate(stream, n) {
  let received = 0;
  for await (const _ of stream) received++;
  assert.equal(received, n);
}

/** None of a turn's streams can be collected until it has started. */
const inBursts = (create) => async (n) => {
  for (let i = 1; i <= n; i++) {
    assert.ok(create());
    if (i % 10_000 === 0) await new Promise(setImmediate);
  }
};

module.exports = {
  'reader.read': async (n) => {
    const reader = source(n, one).getReader();
    let received = 0;
    while (!(await reader.read()).done) received++;
    assert.equal(received, n);
  },
  'for await': (n) => iterate(source(n, one), n),
  'byte stream, 1 KiB chunks': (n) =>
    iterate(
      source(n, () => new Uint8Array(1024), 'bytes'),
      n,
    ),
  'writer.write': async (n) => {
    let received = 0;
    const writer = new WritableStream({ write: () => void received++ }).getWriter();
    for (let i = 0; i < n; i++) await writer.write(i);
    assert.equal(received, n);
  },
  pipeThrough: async (n) => {
    let received = 0;
    const sink = new WritableStream({ write: () => void received++ });
    await ReadableStream.from(count(n)).pipeThrough(new TransformStream()).pipeTo(sink);
    assert.equal(received, n);
  },
  tee: (n) =>
    Promise.all(
      source(n, one)
        .tee()
        .map((side) => iterate(side, n)),
    ),
  'short streams': async (n) => {
    for (let i = 0; i < n; i++) await iterate(source(2, one), 2);
  },
  'new WritableStream, 10,000 a turn': inBursts(() => new WritableStream()),
  'new TransformStream, 10,000 a turn': inBursts(() => new TransformStream()),
};
