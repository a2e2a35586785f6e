// run(): checks its options, and starts the job that they describe.
import os from '../../os.ts';
import { flag } from '../bootstrap/flags.ts';
import {
  checkAbortSignal,
  checkBoolean,
  checkFunction,
  checkInteger,
  checkObject,
  checkOneOf,
  checkString,
  checkStringArray,
} from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { process } from '../process/process.ts';
import { emitWarning } from '../process/warning.ts';
import { isRegExp } from '../util/types.ts';
import { type Sink, sinkInto, TestsStream } from './events.ts';
import { findTestFiles } from './files.ts';
import { type Job, runInProcesses } from './processes.ts';
import { toPattern } from './settings.ts';
import { checkLimits } from './step.ts';
import { Tally } from './tally.ts';
import { toConcurrency } from './test.ts';

const together = lazy(() => import('./together.ts'));

export type RunOptions = NonNullable<Parameters<typeof import('node:test').run>[0]>;

const UNBUILT_OPTIONS =
  'coverage inspectPort randomize randomSeed rerunFailuresFilePath testTagFilters watch';
/** The runner's own flags, and those that would make a child run something other than its file. */
const NOT_FOR_CHILDREN =
  /^(?:--(?:experimental-)?test(?:-|$)|--(?:watch|eval|print|input-type|interactive)|-(?:[eip]|pe)$)/;

function inheritedFlags(): string[] {
  let isKept = true;
  // A word that is no flag is the value of the flag before it.
  return process.execArgv.filter((word) =>
    word.startsWith('-') ? (isKept = !NOT_FOR_CHILDREN.test(word.split('=')[0])) : isKept,
  );
}

function toPatterns(option: unknown, name: string): RegExp[] {
  return [option ?? []].flat().map((item, index) => {
    if (isRegExp(item)) return item;
    if (typeof item === 'string') return toPattern(item, `${name}[${index}]`);
    throw ERR_INVALID_ARG_TYPE(`${name}[${index}]`, ['string', 'RegExp'], item);
  });
}

function chooseFiles({ files, globPatterns, shard }: RunOptions, cwd: string): string[] {
  if (files !== undefined) checkStringArray(files, 'options.files');
  if (globPatterns !== undefined) checkStringArray(globPatterns, 'options.globPatterns');
  if (files?.length && globPatterns?.length)
    throw ERR_INVALID_ARG_VALUE(
      'options.globPatterns',
      globPatterns,
      "is not supported when specifying 'options.files'",
    );
  if (shard !== undefined) {
    checkObject(shard, 'options.shard');
    checkInteger(shard.total, 'options.shard.total', 1);
    checkInteger(shard.index, 'options.shard.index', 1, shard.total);
  }
  const found =
    files && !globPatterns?.length ? { files, unmatched: [] } : findTestFiles(globPatterns ?? [], cwd);
  // A name that matches nothing is run all the same, and fails.
  const all = [...found.files, ...found.unmatched];
  return shard ? all.filter((_, index) => index % shard.total === shard.index - 1) : all;
}

export function toJob(options: RunOptions): Job {
  checkObject(options, 'options');
  const { cwd = process.cwd(), execArgv = [], argv = [], env = process.env, signal } = options;
  const { only = false, forceExit = false, isolation = 'process' } = options;
  for (const name of ['coverage', 'watch'] as const) checkBoolean(options[name] ?? false, `options.${name}`);
  for (const name of UNBUILT_OPTIONS.split(' '))
    if (Reflect.get(options, name)) throw ERR_NOT_IMPLEMENTED(`The ${name} option of run()`);
  checkString(cwd, 'options.cwd');
  checkStringArray(execArgv, 'options.execArgv');
  checkStringArray(argv, 'options.argv');
  checkObject(env, 'options.env');
  checkBoolean(only, 'options.only');
  checkBoolean(forceExit, 'options.forceExit');
  checkOneOf(isolation, 'options.isolation', ['process', 'none']);
  checkAbortSignal(signal, 'options.signal');
  checkLimits(options);
  if (options.env && isolation === 'none')
    throw ERR_INVALID_ARG_VALUE('options.env', env, "is not supported with isolation='none'");
  const settings = {
    namePatterns: toPatterns(options.testNamePatterns, 'options.testNamePatterns'),
    skipPatterns: toPatterns(options.testSkipPatterns, 'options.testSkipPatterns'),
    timeout: options.timeout || Infinity,
    updateSnapshots: flag('--test-update-snapshots') !== undefined,
    only,
    forceExit,
  };
  const concurrency = toConcurrency(options.concurrency, Math.max(os.availableParallelism() - 1, 1)) ?? 1;
  const files = chooseFiles(options, cwd);
  // A test file that runs all test files would run itself without end.
  if (process.env.NODE_TEST_CONTEXT !== undefined && isolation === 'process') {
    emitWarning('node:test run() is being called recursively within a test file. skipping running files.');
    files.length = 0;
  }
  return {
    files,
    cwd,
    settings,
    concurrency,
    execArgv: [...inheritedFlags(), ...execArgv],
    argv,
    env,
    signal,
  };
}

/** Says whether every test passed. */
export async function runApart(job: Job, sink: Sink): Promise<boolean> {
  const tally = new Tally(sink);
  await runInProcesses(job, tally);
  await tally.close();
  return tally.success;
}

export function run(options: RunOptions = {}): TestsStream {
  const job = toJob(options);
  const { setup, isolation } = options;
  if (setup !== undefined) checkFunction(setup, 'options.setup');
  const events = new TestsStream();
  const sink = sinkInto(events);
  Promise.resolve(setup?.(events as never))
    .then((): unknown =>
      isolation === 'none' ? together().runTogether(job, sink, false) : runApart(job, sink),
    )
    .catch((error) => events.destroy(error));
  return events;
}
