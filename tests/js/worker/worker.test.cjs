'use strict';
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { text } = require('node:stream/consumers');
const { pathToFileURL } = require('node:url');
const threads = require('node:worker_threads');
const { test, run } = require('../harness.cjs');
const { spawn, outcome } = require('./support.cjs');

const { Worker } = threads;

test('a worker runs a CommonJS file, an ES module or a data: URL', async (t) => {
  const source = `import { parentPort } from 'node:worker_threads'; parentPort.postMessage(await 'module');`;
  const dir = t.tempDir({
    'a b.cjs': `require('node:worker_threads').parentPort.postMessage([require.main === module, ...process.argv.slice(2)]);`,
    'b.mjs': source,
  });
  const workers = [
    new Worker(`${dir}/a b.cjs`, { argv: [1, 'x'] }),
    new Worker(pathToFileURL(`${dir}/b.mjs`)),
    new Worker(new URL(`data:text/javascript,${encodeURIComponent(source)}`)),
    new Worker(source, { eval: true }),
  ];
  const messages = (await Promise.all(workers.map(outcome))).map((ended) => ended.messages);
  assert.deepEqual(messages, [[[true, '1', 'x']], ['module'], ['module'], ['module']]);
  assert.throws(() => new Worker('bare.js'), { code: 'ERR_WORKER_PATH' });
});

test('a worker knows who it is, and inherits the environment data', async () => {
  threads.setEnvironmentData('region', { name: 'north' });
  const worker = spawn(
    ({ parentPort, isMainThread, threadId, threadName, workerData, getEnvironmentData }) =>
      parentPort.postMessage([isMainThread, threadId, threadName, workerData, getEnvironmentData('region')]),
    { name: 'indexer', workerData: 7 },
  );
  const { threadId } = worker;
  assert.deepEqual((await outcome(worker)).messages, [[false, threadId, 'indexer', 7, { name: 'north' }]]);
  assert.equal(worker.threadId, -1);
});

test('variables are a copy, the given ones or shared, and a child process gets those of its thread', async () => {
  function body({ parentPort }) {
    const before = process.env.MARK;
    process.env.MARK = 'worker';
    const child = require('node:child_process').execSync('echo $MARK', { encoding: 'utf8' });
    parentPort.postMessage([before, child]);
  }
  process.env.MARK = 'main';
  assert.deepEqual((await outcome(spawn(body))).messages, [['main', 'worker\n']]);
  assert.deepEqual((await outcome(spawn(body, { env: { MARK: 1 } }))).messages, [['1', 'worker\n']]);
  assert.equal(process.env.MARK, 'main');
  assert.deepEqual((await outcome(spawn(body, { env: threads.SHARE_ENV }))).messages, [['main', 'worker\n']]);
  assert.equal(process.env.MARK, 'worker');
});

test('execArgv applies to the worker alone, and cannot hold a flag of the whole process', async (t) => {
  const preload = `${t.tempDir({ 'first.cjs': 'globalThis.preloaded = true;' })}/first.cjs`;
  const worker = spawn(({ parentPort }) => parentPort.postMessage([globalThis.preloaded, process.execArgv]), {
    execArgv: ['-r', preload, '--'],
  });
  assert.deepEqual((await outcome(worker)).messages, [[true, ['-r', preload]]]);
  assert.throws(() => spawn(() => {}, { execArgv: ['--title=x'] }), { code: 'ERR_WORKER_INVALID_EXEC_ARGV' });
});

test('an uncaught error arrives with its name, properties, cause and stack, after earlier messages', async () => {
  const worker = spawn(({ parentPort }) => {
    class Refused extends TypeError {
      name = 'Refused';
      status = 409;
      retry() {}
    }
    parentPort.postMessage('before');
    throw new Refused('no', { cause: Object.assign(new Error('inner'), { code: 'E_INNER' }) });
  });
  const order = [];
  for (const name of ['online', 'message', 'error', 'exit']) worker.on(name, () => order.push(name));
  const { code, errors } = await outcome(worker);
  const [error] = errors;
  assert.ok(error instanceof TypeError);
  assert.deepEqual(
    [code, error.name, error.message, error.status, error.cause.code],
    [1, 'Refused', 'no', 409, 'E_INNER'],
  );
  assert.match(error.stack, /\[worker eval\]:\d+/);
  assert.deepEqual(order, ['online', 'message', 'error', 'exit']);
});

test("an uncaught error's Buffers are still Buffers", async () => {
  const { errors } = await outcome(spawn(() => require('node:child_process').execSync('echo no; exit 2')));
  assert.deepEqual(
    [errors[0].status, errors[0].stdout, errors[0].output[1]],
    [2, Buffer.from('no\n'), Buffer.from('no\n')],
  );
});

test('a worker without a name has the usual one, and drops its listeners when it has ended', async () => {
  const worker = spawn(() => {});
  assert.equal(worker.threadName, 'WorkerThread');
  await outcome(worker);
  await new Promise(setImmediate);
  assert.deepEqual(worker.eventNames(), []);
});

test("a worker's error that nobody hears ends the process", () => {
  const { status, stderr } = run([
    '-e',
    `new worker_threads.Worker('throw new Error("lost")', { eval: true })`,
  ]);
  assert.equal(status, 1);
  assert.match(stderr, /Error: lost/);
});

test('process.exit ends only the worker, at once, and after all its output', async () => {
  const worker = spawn(
    ({ parentPort }) => {
      process.on('exit', (code) => parentPort.postMessage(code));
      for (let n = 0; n < 50_000; n++) console.log(n);
      try {
        process.exit(3);
      } finally {
        parentPort.postMessage('too late');
      }
    },
    { stdout: true },
  );
  const [ended, output] = await Promise.all([outcome(worker), text(worker.stdout)]);
  assert.deepEqual(ended, { code: 3, messages: [3], errors: [] });
  assert.equal(output, `${[...Array(50_000).keys()].join('\n')}\n`);
});

test('standard streams carry any amount, and a slow reader holds the writer back', async () => {
  const worker = spawn(() => process.stdin.pipe(process.stdout), { stdin: true, stdout: true });
  const line = 'ünïcode '.repeat(1000);
  let lines = 0;
  const writing = (async () => {
    for (; lines < 1000; lines++) if (!worker.stdin.write(line)) await once(worker.stdin, 'drain');
    worker.stdin.end();
  })();
  await once(worker.stdout, 'readable');
  assert.ok(lines < 200);
  assert.equal(await text(worker.stdout), line.repeat(1000));
  await writing;
});

test("by default, output goes to the process's own streams", () => {
  const body = `for (let n = 0; n < 30000; n++) console.log(n); console.error('done')`;
  const { stdout, stderr } = run([
    '-e',
    `new worker_threads.Worker(${JSON.stringify(body)}, { eval: true })`,
  ]);
  assert.deepEqual([stdout, stderr], [`${[...Array(30_000).keys()].join('\n')}\n`, 'done\n']);
});

test('running out of heap or stack stays inside the worker', async () => {
  const resourceLimits = { maxOldGenerationSizeMb: 16, maxYoungGenerationSizeMb: 4, stackSizeMb: 0.5 };
  const hoarders = [
    () => {
      for (const kept = []; ; ) kept.push({ at: kept.length });
    },
    () => {
      for (const kept = []; ; ) kept.push(new Array(10_000_000).fill(0));
    },
  ];
  for (const hoard of hoarders) {
    const { code, errors } = await outcome(spawn(hoard, { resourceLimits }));
    assert.deepEqual([code, errors[0].code], [1, 'ERR_WORKER_OUT_OF_MEMORY']);
  }
  const { errors } = await outcome(
    spawn(
      function dive() {
        return dive() + 1;
      },
      { resourceLimits },
    ),
  );
  assert.equal(errors[0].message, 'Maximum call stack size exceeded');
});

test('a busy worker still reports its heap, CPU time and utilisation', async () => {
  const worker = spawn(({ parentPort }) =>
    setImmediate(() => {
      parentPort.postMessage('spinning');
      for (;;);
    }),
  );
  await once(worker, 'message');
  const before = worker.performance.eventLoopUtilization();
  const heap = await worker.getHeapStatistics();
  assert.ok(heap.used_heap_size > 0);
  assert.deepEqual(Object.keys(heap), Object.keys(require('node:v8').getHeapStatistics()));
  const { user, system } = await worker.cpuUsage();
  assert.ok(user + system > 0);
  assert.equal(worker.performance.eventLoopUtilization(before).utilization, 1);
  await worker.terminate();
  await assert.rejects(worker.cpuUsage(), { code: 'ERR_WORKER_NOT_RUNNING' });
});

test('a worker gives a heap snapshot and a CPU profile', async (t) => {
  const worker = spawn(({ parentPort }) => {
    const kept = new (class OnlyInWorker {})();
    parentPort.on('message', () => kept).postMessage('ready');
  });
  t.after(() => worker.terminate());
  await once(worker, 'message');
  assert.ok(JSON.parse(await text(await worker.getHeapSnapshot())).strings.includes('OnlyInWorker'));
  const profile = await worker.startCpuProfile();
  assert.equal(JSON.parse(await profile.stop()).nodes[0].callFrame.functionName, '(root)');
});

test('a worker sees the directory change, and cannot change it', async (t) => {
  const [here, there] = [process.cwd(), t.tempDir()];
  t.after(() => process.chdir(here));
  const worker = spawn(({ parentPort }) => {
    parentPort.postMessage(process.cwd());
    parentPort.once('message', () => {
      parentPort.postMessage(process.cwd());
      process.chdir('/');
    });
  });
  worker.once('message', () => worker.postMessage(process.chdir(there)));
  const { messages, errors } = await outcome(worker);
  assert.deepEqual([...messages, errors[0].code], [here, there, 'ERR_WORKER_UNSUPPORTED_OPERATION']);
});
