'use strict';
// Random programs run on the runtime's web streams and on web-streams-polyfill, which follows the standard step
// by step. What the two log must be the same. Node departs from the standard's order here and there.
// The programs avoid the few places where the standard itself hangs or reorders; streams.test.cjs covers those.
const assert = require('node:assert/strict');
const web = require('node:stream/web');
const oracle = require('web-streams-polyfill');
const { test, seeded } = require('../harness.cjs');

const ROUNDS = Number(process.env.ROUNDS ?? 150);

async function ticks(count) {
  for (let i = 0; i < count; i++) await undefined;
}

function show(value) {
  if (value instanceof Error) return value.name;
  if (ArrayBuffer.isView(value)) return `${value.constructor.name}@${value.byteOffset}(${[...value]})`;
  return value?.done === undefined ? String(value) : `${value.done}:${show(value.value)}`;
}

/** One run of a program. Each thing that chooses at random has its own generator, so that order cannot change it. */
class Run {
  log = [];
  actions = [];
  /** Whether callbacks fail, whether readers and writers give up, and whether sources have a `pull`. */
  faults = true;
  quitting = true;
  pulls = true;
  #calls = 0;
  #values = 0;

  constructor(streams, seed) {
    this.streams = streams;
    this.random = seeded(seed * 7919 + 1);
    this.random(1);
  }

  pick(...choices) {
    return choices[this.random(choices.length)];
  }

  value() {
    return ++this.#values;
  }

  /** Adds an action, `weight` times. What it returns, throws or promises is logged. */
  action(name, weight, body) {
    const perform = () => {
      const label = `${name}#${this.#calls++}`;
      const note = (how) => (value) => this.log.push(`${label} ${how} ${show(value)}`);
      try {
        const result = body();
        if (result instanceof Promise) result.then(note('resolves'), note('rejects'));
        else note('returns')(result);
      } catch (error) {
        note('throws')(error);
      }
    };
    for (let i = 0; i < weight; i++) this.actions.push(perform);
  }

  /** A callback of a source, sink or transformer. It may return, throw, or leave a promise for a later action. */
  callback(name, body = () => {}) {
    const random = seeded(this.random(2 ** 30));
    const pending = [];
    this.action(`${name} ends`, 1, () => pending.shift()?.resolve());
    if (this.faults && this.random(6) === 0)
      this.action(`${name} fails`, 1, () => pending.shift()?.reject(name));
    return (argument, ...rest) => {
      this.log.push(`${name} ${argument?.constructor.name.endsWith('Controller') ? '' : show(argument)}`);
      body(random, argument, ...rest);
      const how = random(40);
      if (how === 0 && this.faults && !name.endsWith('start')) throw name;
      if (how < 8) return pending[pending.push(Promise.withResolvers()) - 1].promise;
      if (how < 16) return Promise.resolve();
    };
  }

  strategy() {
    const size = this.pick(undefined, undefined, (chunk) => (chunk === 9 && this.faults ? -1 : chunk % 3));
    return { highWaterMark: this.pick(undefined, 0, 1, 3), size };
  }

  /** A stream with the actions of its source. */
  readable(bytes) {
    let controller;
    let next = 0;
    const make = (length) => (bytes ? Uint8Array.from({ length }, () => ++next) : ++next);
    const respond = (random) => {
      const request = controller.byobRequest;
      if (!request) return;
      const length = 1 + random(request.view.length);
      request.view.set(make(length));
      request.respond(length);
    };
    const source = {
      type: bytes ? 'bytes' : undefined,
      autoAllocateChunkSize: bytes ? this.pick(undefined, 4) : undefined,
      start: this.callback('start', (_, given) => (controller = given)),
      pull: this.callback('pull', (random) => {
        const how = random(12);
        if (how === 0) controller.close();
        else if (how < 4) controller.enqueue(make(1 + random(5)));
        else if (how < 6) respond(random);
      }),
      cancel: this.callback('cancel'),
    };
    if (!this.pulls) source.pull = undefined;
    const stream = new this.streams.ReadableStream(
      source,
      bytes ? { highWaterMark: this.pick(0, 0, 4) } : this.strategy(),
    );
    this.action('enqueue', 6, () => controller.enqueue(make(1 + this.random(5))));
    this.action('desiredSize', 1, () => controller.desiredSize);
    if (bytes) this.action('respond', 3, () => respond(this.random));
    if (this.random(3) === 0) this.action('error', 1, () => controller.error('source error'));
    this.action('close', 1, () => {
      controller.close();
      controller.byobRequest?.respond(0);
    });
    return stream;
  }

  reader(name, stream, views) {
    const byob = { mode: views && 'byob' };
    let reader = stream.getReader(this.pick(byob, {}));
    this.action(`${name} read`, 7, () => {
      if (reader instanceof this.streams.ReadableStreamDefaultReader) return reader.read();
      return reader.read(new (this.pick(...views))(3), {
        min: this.pick(1, 1, 2),
      });
    });
    this.action(`${name} closed`, 1, () => reader.closed);
    this.action(`${name} reopen`, 1, () => {
      reader.releaseLock();
      reader = stream.getReader(byob);
    });
    if (this.quitting && this.random(2) === 0) this.action(`${name} cancel`, 1, () => reader.cancel(name));
  }

  writable() {
    let controller;
    const sink = {
      start: this.callback('sink start', (_, given) => (controller = given)),
      write: this.callback('sink write'),
      close: this.callback('sink close'),
      abort: this.callback('sink abort'),
    };
    const stream = new this.streams.WritableStream(sink, this.strategy());
    this.action('sink signal', 1, () => controller.signal.reason);
    if (this.random(3) === 0) this.action('sink error', 1, () => controller.error('sink error'));
    return stream;
  }

  writer(stream) {
    let writer = stream.getWriter();
    this.action('write', 7, () => writer.write(this.value()));
    for (const name of ['ready', 'closed', 'desiredSize']) this.action(name, 1, () => writer[name]);
    this.action('writer close', 1, () => writer.close());
    if (this.quitting && this.random(2) === 0) this.action('abort', 1, () => writer.abort('writer'));
    this.action('writer reopen', 1, () => {
      writer.releaseLock();
      writer = stream.getWriter();
    });
  }

  transform() {
    let controller;
    const transformer = {
      start: this.callback('transformer start', (_, given) => (controller = given)),
      transform: this.callback('transform', (random, chunk) => {
        for (let i = random(3); i > 0; i--) controller.enqueue(chunk);
      }),
      flush: this.callback('flush'),
    };
    const stream = new this.streams.TransformStream(transformer, this.strategy(), this.strategy());
    this.action('transformer desiredSize', 1, () => controller.desiredSize);
    if (this.faults && this.random(2) === 0) this.action('terminate', 1, () => controller.terminate());
    if (this.faults && this.random(2) === 0)
      this.action('transformer error', 1, () => controller.error('transformer'));
    return stream;
  }

  /** With `exact`, actions interleave with microtasks. Otherwise each runs out, and the order within it is free. */
  async play(exact) {
    const log = [];
    for (let step = 0; step < 30; step++) {
      if (!exact) {
        await ticks(150);
        log.push(...this.log.splice(0).sort());
      }
      this.pick(...this.actions)();
      if (exact) await ticks(this.pick(0, 0, 1, 2, 6));
    }
    await ticks(150);
    return exact ? this.log : [...log, ...this.log.sort()];
  }
}

function agree(title, exact, build) {
  test(title, async () => {
    for (let seed = 0; seed < ROUNDS; seed++) {
      const logs = [];
      for (const streams of [web, oracle]) {
        const run = new Run(streams, seed);
        build(run);
        logs.push(await run.play(exact));
      }
      assert.deepEqual([seed, ...logs[0]], [seed, ...logs[1]]);
    }
  });
}

for (const bytes of [false, true]) {
  const kind = bytes ? 'a byte stream' : 'a stream of values';
  agree(`${kind} keeps the standard's order to the microtask`, true, (run) =>
    run.reader('reader', run.readable(bytes), bytes ? [Uint8Array, Uint16Array] : undefined),
  );
  agree(`the branches of ${kind} follow the standard`, false, (run) => {
    for (const [side, branch] of run.readable(bytes).tee().entries())
      run.reader(`side ${side}`, branch, bytes ? [Uint8Array] : undefined);
  });
}

agree("a writable stream keeps the standard's order to the microtask", true, (run) =>
  run.writer(run.writable()),
);

agree('an iterator follows the standard', false, (run) => {
  run.pulls = false;
  const iterator = run.readable(false).values({ preventCancel: run.pick(false, true) });
  let busy = false;
  // The oracle loses track of calls made while earlier ones are queued, so they come in bursts.
  run.action('calls', 8, async () => {
    if (busy) return;
    busy = true;
    const call = () => (run.random(10) === 0 ? iterator.return('left') : iterator.next());
    const results = await Promise.allSettled(Array.from({ length: 1 + run.random(3) }, call));
    busy = false;
    return results.map(({ value, reason }) => show(value ?? reason));
  });
});

agree('a transform stream follows the standard', false, (run) => {
  run.faults = run.pick(true, false);
  run.quitting = !run.faults;
  const { readable, writable } = run.transform();
  run.reader('reader', readable);
  run.writer(writable);
});

agree('a pipe follows the standard', false, (run) => {
  // The standard leaves the timing of a pipe's reads open, and with it the number of pulls.
  run.pulls = false;
  const [source, sink] = [run.readable(false), run.writable()];
  const aborter = new AbortController();
  const options = { signal: aborter.signal };
  for (const name of ['preventAbort', 'preventCancel', 'preventClose']) options[name] = run.random(4) === 0;
  run.action('pipe', 1, () => source.pipeTo(sink, options));
  run.actions.pop()();
  run.action('locked', 1, () => [source.locked, sink.locked]);
  if (run.random(2) === 0) run.action('abort', 1, () => aborter.abort('signal'));
});

test("a transform's first write or failure comes a fixed number of microtasks after its start", async () => {
  const microtasksUntilWritten = async (start) => {
    const stream = new web.TransformStream({ start }, undefined, { highWaterMark: 1 });
    let settled = false;
    const settle = () => (settled = true);
    stream.writable.getWriter().write('a').then(settle, settle);
    let count = 0;
    for (; !settled && count < 20; count++) await undefined;
    return count;
  };
  assert.equal(await microtasksUntilWritten(undefined), 6);
  assert.equal(await microtasksUntilWritten(async () => {}), 7);
  assert.equal(await microtasksUntilWritten(() => Promise.reject(new Error('no'))), 5);
});
