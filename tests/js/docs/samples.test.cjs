'use strict';
// Runs the JavaScript and TypeScript samples of the docs, as they stand there.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { run, test } = require('../harness.cjs');

const root = path.join(__dirname, '../../..');

/** By page: flags, the file's name, a program around the page's sample, and what that prints. */
const trials = {
  'README.md': {
    program: (sample) =>
      sample.replace(
        'listen(3000)',
        `listen(0, '127.0.0.1', async function () {
        console.log(await (await fetch('http://127.0.0.1:' + this.address().port + '/hello/you')).text());
        process.exit();
      })`,
      ),
    output: '{"hello":"you"}\n',
  },
  'docs/scaling.md': {
    flags: ['--loops=3'],
    program: (sample) => `const setInterval = (job) => job();
      const sendDailyReport = () => console.log('sent');
      ${sample}`,
    output: 'sent\n',
  },
  'docs/runtime.md': {
    file: 'sample.mts',
    program: (sample) => `import { Duplex } from 'node:stream';
      import { callableClass } from ${JSON.stringify(`${root}/lib/internal/callable-class.ts`)};
      ${sample}
      console.log(Socket() instanceof Duplex, new Socket().connecting);`,
    output: 'true false\n',
  },
};

for (const page of fs.globSync(['*.md', 'docs/**/*.md'], { cwd: root })) {
  for (const [, sample] of fs.readFileSync(`${root}/${page}`, 'utf8').matchAll(/```[jt]s\n(.*?)```/gs)) {
    test(`the sample in ${page} works`, (t) => {
      assert.ok(trials[page], 'It needs an entry in trials');
      const { flags = [], file = 'sample.cjs', program, output } = trials[page];
      const cwd = t.tempDir({ [file]: program(sample) });
      fs.symlinkSync(`${root}/node_modules`, `${cwd}/node_modules`);
      const { stdout, stderr } = run([...flags, file], { cwd });
      assert.equal(stdout + stderr, output);
    });
  }
}
