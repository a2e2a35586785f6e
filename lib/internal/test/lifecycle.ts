// Takes tests from their declaration to their end: the queue, hooks, bodies and cancellation.
import { invert } from './expectation.ts';
import { type Failure, failure, isCancellation } from './failure.ts';
import { isSelected } from './selection.ts';
import { aborted, type Declared, type HookKind, Step } from './step.ts';
import { stopwatch } from './tally.ts';
import type { Test } from './test.ts';
import { describeResult, identify, reportReady } from './transcript.ts';

export const ONLY_IGNORED = "'only' and 'runOnly' require the --test-only command-line option.";

const outlivedParent = () =>
  failure('cancelledByParent', 'test did not finish before its parent and was cancelled');

/** Runs hooks in turn with the context of `test`. One that fails stops the rest only if they prepare. */
export async function runHooks(test: Test, hooks: Declared[]): Promise<Failure | undefined> {
  let first: Failure | undefined;
  for (const hook of hooks) {
    const error = await new Step(test, hook, hook).call().outcome;
    if (error === undefined) continue;
    first ??= failure('hookFailed', error.cause, `failed running ${hook.hook} hook`);
    if (hook.hook!.startsWith('before')) break;
  }
  return first;
}

/** Those of all its ancestors: the outermost first before it, and the innermost first after it. */
function hooksAround(test: Test, kind: HookKind): Declared[] {
  const hooks: Declared[] = [];
  if (test.kind !== 'test') return hooks;
  for (let outer = test.parent; outer; outer = outer.parent) {
    const own = outer.hooks?.[kind];
    if (own) hooks.splice(kind === 'beforeEach' ? 0 : hooks.length, 0, ...own);
  }
  return hooks;
}

export function addHook(test: Test, hook: Declared): void {
  if (hook.hook === 'before' && test.state === 'running') {
    const outcomes = Promise.all([test.preparing, runHooks(test, [hook])]);
    test.preparing = outcomes.then(([earlier, own]) => earlier ?? own);
  } else {
    ((test.hooks ??= {})[hook.hook!] ??= []).push(hook);
  }
}

export function release(test: Test): void {
  test.holds--;
  advance(test);
}

/** Calls a suite's function, which declares its children. Nothing around it starts until that is done. */
function build(suite: Test): void {
  const containers = [...suite.containers()];
  const outermost = containers.at(-1)!;
  outermost.holds++;
  new Step(suite, suite.body, {}).call().outcome.then((error) => {
    suite.error ??= error;
    if (error) for (const test of [suite, ...containers]) test.holdsError = test.kind === 'suite';
    release(outermost);
  });
}

export function add(test: Test): void {
  const parent = test.parent!;
  parent.children.push(test);
  if (test.only && !test.run.honoursOnly) test.notes.push(ONLY_IGNORED);
  if (test.only) for (const outer of test.containers()) outer.holdsOnly = outer.kind !== 'test';
  if (test.kind === 'suite') {
    test.holds++;
    const isRuledOut = test.body.signal?.aborted || (test.only === false && test.run.settings.only);
    if (test.skip === undefined && !isRuledOut) build(test);
  }
  advance(parent);
}

function sift(parent: Test): void {
  while (parent.sifted < parent.children.length) {
    const test = parent.children[parent.sifted++]!;
    if (isSelected(test)) {
      test.state = 'queued';
      test.number = ++parent.admitted;
      test.run.tally.send('test:enqueue', Object.assign(identify(test), { type: test.kind }));
    } else {
      test.state = 'omitted';
      test.onEnd?.();
    }
  }
}

/** Starts as many children as may run. */
function advance(parent: Test): void {
  if (parent.holds > 0 || parent.state !== 'running') return;
  sift(parent);
  while (parent.started < parent.sifted && parent.active.size < parent.concurrency) {
    const test = parent.children[parent.started++];
    if (test?.state !== 'queued') continue;
    parent.active.add(test);
    void execute(test);
  }
  if (parent.isIdle) parent.onIdle?.();
}

/** Fails a test that is under way. Hooks that clean up still run. */
export function interrupt(test: Test, error: Failure): void {
  test.error ??= error;
  if (test.state === 'running') for (const step of [...test.steps]) step.end(error);
}

/** Ends every child that has not ended. The result settles when those that had started have cleaned up. */
export function cancelChildren(parent: Test, reason = outlivedParent): Promise<unknown> {
  sift(parent);
  const closing = [...parent.active].map((test) => {
    const { promise, resolve } = Promise.withResolvers<void>();
    const { onEnd } = test;
    test.onEnd = () => resolve(onEnd?.());
    if (test.state === 'running') interrupt(test, reason());
    return promise;
  });
  const waiting = parent.children.slice(parent.started);
  parent.started = parent.children.length;
  for (const test of waiting) {
    if (test?.state !== 'queued') continue;
    if (test.skip === undefined) test.error ??= reason();
    void cancelChildren(test);
    end(test);
  }
  return Promise.all(closing);
}

/** Suites written for Node count on this many more promise jobs in a row before their plan is judged. */
const PLAN_GRACE_JOBS = 3;

function afterPromiseJobs(count: number, callback: () => void): void {
  if (count === 0) callback();
  else void Promise.resolve().then(() => afterPromiseJobs(count - 1, callback));
}

/** The body, its subtests and its plan, all within the test's time. */
function runBody(test: Test): Promise<Failure | undefined> {
  const step = new Step(test, test.body, test.body);
  function conclude(): void {
    test.onIdle = test.isIdle ? undefined : conclude;
    if (test.onIdle || step.isOver) return;
    if (test.plan) test.plan.judge(step);
    else step.end();
  }
  if (test.kind === 'test') return step.call(() => afterPromiseJobs(PLAN_GRACE_JOBS, conclude)).outcome;
  if (!step.isOver) {
    test.onIdle = conclude;
    release(test);
  }
  return step.outcome;
}

async function execute(test: Test): Promise<void> {
  const parent = test.parent!;
  const { signal } = test.body;
  const fail = (error: Failure | undefined) => (test.error ??= error);
  test.run.tally.send('test:dequeue', Object.assign(identify(test), { type: test.kind }));
  test.state = 'running';
  if (signal?.aborted) fail(aborted(signal));
  if (parent.preparing) fail(await parent.preparing);
  const elapsed = stopwatch();
  const isAttempted = test.skip === undefined && test.error === undefined;

  if (isAttempted) {
    const hooks = test.kind === 'suite' ? (test.hooks?.before ?? []) : hooksAround(test, 'beforeEach');
    if (hooks.length > 0) fail(await runHooks(test, hooks));
    if (!test.error) fail(await runBody(test));
    if (test.preparing && !test.error) fail(await test.preparing);
  } else {
    // Ending at once would nest a call for each of a long row of skipped tests.
    await undefined;
  }

  test.state = 'closing';
  if (isCancellation(test.error)) test.controller?.abort();
  if (!test.isIdle) await cancelChildren(test);
  const failed = test.failedChildren;
  if (failed > 0) fail(failure('subtestsFailed', `${failed} subtest${failed > 1 ? 's' : ''} failed`));
  if (test.expectation && test.kind === 'test' && isAttempted && test.skip === undefined)
    test.error = invert(test.expectation, test.error);

  if (isAttempted) {
    const hooks = hooksAround(test, 'afterEach');
    if (hooks.length > 0) fail(await runHooks(test, hooks));
    if (test.hooks?.after) fail(await runHooks(test, test.hooks.after));
  }
  test.durationMs = elapsed();
  end(test);
}

function end(test: Test): void {
  const { run, parent } = test;
  test.state = 'ended';
  test.controller?.abort();
  try {
    test.mocks?.reset();
  } catch (error) {
    test.error ??= failure('testCodeFailure', error);
  }
  if (test.error && test.todo === undefined) {
    parent!.failedChildren++;
    run.markFailed();
  }
  const result = describeResult(test);
  result.details!.passed = test.error === undefined;
  run.tally.send('test:complete', result);
  reportReady(run.root);
  test.onEnd?.();
  if (parent!.active.delete(test)) advance(parent!);
}
