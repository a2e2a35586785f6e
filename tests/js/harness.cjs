'use strict';
// A small test runner that works on Eddy and on Node, so that Node can settle what the right value is.
// Tests in a file run one after another. ONLY=TEXT runs those whose title contains TEXT.

const tests = [];
let current = null;

/** Registers a test. `body` gets a context, and fails by throwing, rejecting or never settling. */
function test(title, body) {
  if (tests.push({ title, body }) === 1) setImmediate(runAll);
}

/** A test that needs a program from outside the toolchain. Without it, CI fails and others skip the test. */
function testWith(program, title, body) {
  const isInstalled = process.env.PATH.split(':').some((dir) =>
    require('node:fs').existsSync(`${dir}/${program}`),
  );
  if (isInstalled || process.env.CI) test(title, body);
  else console.log(`SKIP ${title}: ${program} is not installed`);
}

async function runOne(body) {
  const cleanups = [];
  const context = {
    /** Runs `cleanup` when the test ends, last registered first. */
    after: (cleanup) => cleanups.push(cleanup),
    /** A new folder, removed when the test ends. `files` maps paths in it to text, bytes or a value for JSON. */
    tempDir(files = {}) {
      const fs = require('node:fs');
      const dir = fs.realpathSync(fs.mkdtempSync(`${require('node:os').tmpdir()}/eddy-test-`));
      cleanups.push(() => fs.rmSync(dir, { recursive: true, force: true }));
      for (const [name, content] of Object.entries(files)) {
        fs.mkdirSync(require('node:path').dirname(`${dir}/${name}`), { recursive: true });
        fs.writeFileSync(
          `${dir}/${name}`,
          content.constructor === Object ? JSON.stringify(content) : content,
        );
      }
      return dir;
    },
  };
  try {
    await body(context);
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

async function runAll() {
  const chosen = tests.filter(({ title }) => title.includes(process.env.ONLY ?? ''));
  let failed = 0;
  process.on('exit', () => {
    if (current === null) return;
    console.error(`FAIL ${current}: the process ended first`);
    process.exitCode = 1;
  });
  for (const { title, body } of chosen) {
    current = title;
    try {
      await runOne(body);
    } catch (error) {
      failed++;
      console.error(`FAIL ${title}\n`, error);
    }
  }
  current = null;
  console.log(`${chosen.length - failed} passed, ${failed} failed`);
  if (failed > 0) process.exit(1);
}

/** Runs this runtime in a child process to its end: `{ status, signal, stdout, stderr }`, as text. */
function run(args, options) {
  return require('node:child_process').spawnSync(process.execPath, args, {
    encoding: 'utf8',
    timeout: 60_000,
    ...options,
  });
}

/** A repeatable source of integers: `random(n)` is in [0, n). */
function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** The tests also run on Node, to check what they expect. These are for where Eddy means to differ. */
const onEddy = 'eddy' in process.versions;
const eddyOnly = onEddy ? test : () => {};

module.exports = { onEddy, eddyOnly, test, testWith, run, seeded };
