// The tests of this process: their root, errors that nothing caught, and when and how the run ends.
import { isWorker } from 'binding:lifecycle';
import { show } from '../errors/describe.ts';
import { lazy } from '../lazy.ts';
import { relative } from '../path/posix.ts';
import { process } from '../process/process.ts';
import { Immediate } from '../timers/immediate.ts';
import { MAX_DELAY_MS, Timeout } from '../timers/timeout.ts';
import { SuiteContext, TestContext } from './context.ts';
import type { Sink } from './events.ts';
import { type Failure, failure, isFailure, messageOf } from './failure.ts';
import { cancelChildren, interrupt, release, runHooks } from './lifecycle.ts';
import { type Settings, settingsFromFlags } from './settings.ts';
import { currentStep } from './step.ts';
import { Tally } from './tally.ts';
import { type Run, Test } from './test.ts';
import { describeResult, reportNotes } from './transcript.ts';
import { hasParentRunner, sinkToParent } from './wire.ts';

const outputs = lazy(() => import('./outputs.ts'));

const STALLED = 'Promise resolution is still pending but the event loop has already resolved';

let current: Session | undefined;

/** Makes the exit status a failure, whatever the program later sets it to or passes to process.exit. */
function failProcess(): void {
  process.exitCode ||= 1;
  if (!process.listeners('exit').includes(failProcess)) process.on('exit', failProcess);
}

interface SessionOptions {
  /** It runs one file for another process. */
  isChild?: boolean;
  /** Its result is the exit status. */
  ownsProcess: boolean;
}

export class Session implements Run {
  readonly settings: Settings;
  readonly tally: Tally;
  readonly root: Test;
  readonly honoursOnly: boolean;
  entryFile: string | undefined = process.argv[1];
  lastId = 0;
  /** More test files are to come. */
  isLoading = false;
  readonly #options: SessionOptions;
  readonly #listeners = Object.entries({
    uncaughtException: (error: unknown) => this.#charge(error, 'uncaughtException'),
    unhandledRejection: (error: unknown) => this.#charge(error, 'unhandledRejection'),
    beforeExit: () => this.#outOfWork(),
  });
  #isCleaning = false;
  #idleCheck: Immediate | undefined;
  #lifeline: Timeout | undefined;

  /** No test starts until the caller releases the root. */
  constructor(settings: Settings, sink: Sink, options: SessionOptions) {
    this.settings = settings;
    this.tally = new Tally(sink);
    this.honoursOnly = settings.only || !options.isChild;
    this.#options = options;
    this.root = new Test(this, 'root', undefined, '<root>', {}, undefined, {});
    this.root.state = 'running';
    this.root.holds = 1;
    // The program may be about to declare another test, after awaiting the last.
    this.root.onIdle = () => (this.#idleCheck ??= new Immediate(() => this.#cleanUp(), undefined));
    for (const [name, listener] of this.#listeners) process.on(name, listener);
    current = this;
  }

  contextFor(test: Test): object {
    return test.kind === 'suite' ? new SuiteContext(test) : new TestContext(test);
  }

  markFailed(): void {
    this.tally.success = false;
    if (this.#options.ownsProcess) failProcess();
  }

  cancel(reason: () => Failure): void {
    void cancelChildren(this.root, reason);
  }

  #charge(error: unknown, event: string): void {
    const step = currentStep();
    const charge = isFailure(error) ? error : failure(event, error);
    if (step && !step.isOver) {
      step.end(charge);
    } else if (step && !step.declared.hook && step.test.state !== 'ended' && step.test.kind === 'test') {
      interrupt(step.test, charge);
    } else {
      const { hook, place } = step?.declared ?? {};
      const at = place?.file
        ? ` at ${relative(process.cwd(), place.file)}:${place.line}:${place.column}`
        : '';
      const culprit = !step ? 'A resource' : hook ? `Test hook "${hook}"` : `Test "${step.test.name}"`;
      const what = Error.isError(error) ? `${error.name}: ${messageOf(error)}` : messageOf(error);
      this.root.notes.push(
        `Error: ${culprit}${at} generated asynchronous activity after the test ended. This activity created the ` +
          `error "${what}"${step ? ' and would have caused the test to fail, but instead' : ' which'} ` +
          `triggered an ${event} event${step ? '' : ', caught by the test runner'}.`,
      );
      // With no test to point at, only the stack says where it came from.
      if (!step) this.root.notes.push(show(error));
      this.markFailed();
    }
  }

  /** Runs the outermost `after` hooks, which often close what keeps the process alive. */
  async #cleanUp(): Promise<void> {
    const { root } = this;
    this.#idleCheck = undefined;
    if (this.#isCleaning || this.isLoading || !root.isIdle || current !== this) return;
    this.#isCleaning = true;
    const unprepared = await root.preparing;
    // Any test has reported a failed `before` hook as its own failure.
    if (root.admitted === 0) root.error ??= unprepared;
    while (root.hooks?.after?.length) {
      const error = await runHooks(root, root.hooks.after.splice(0));
      root.error ??= error;
    }
    if (root.error) this.markFailed();
    this.#isCleaning = false;
    this.#lifeline?.close();
    this.#lifeline = undefined;
    if (!this.settings.forceExit || !root.isIdle) return;
    await this.#close();
    process.exit();
  }

  #outOfWork(): void {
    const { root } = this;
    if (this.isLoading && root.isIdle && root.steps.length > 0) {
      root.steps[0].end(failure('cancelledByParent', STALLED));
      root.onIdle!();
    } else if (!root.isIdle || root.steps.length > 0 || root.hooks?.after?.length) {
      // A test may be waiting for a timer or a socket that does not keep the process alive.
      this.#lifeline ??= new Timeout(() => {}, MAX_DELAY_MS, undefined, true);
      root.onIdle!();
    } else {
      void this.#close();
    }
  }

  #close(): unknown {
    const { root, tally, entryFile } = this;
    current = undefined;
    for (const [name, listener] of this.#listeners) process.off(name, listener);
    if (root.error) {
      const data = { ...describeResult(root), name: entryFile ?? root.name, nesting: 0, file: entryFile };
      tally.send('test:start', { nesting: 0, name: data.name, file: entryFile });
      tally.send('test:fail', { ...data, testNumber: root.admitted + 1 });
    }
    reportNotes(root);
    return tally.close(this.#options.isChild ? entryFile : undefined);
  }
}

/** The test or suite that the caller is inside, or else the root, which the first call makes. */
export function currentParent(): Test {
  const step = currentStep();
  // A hook's work outlives it, and tests that it declares belong to nobody in particular.
  if (step && (!step.declared.hook || step.test.state === 'running')) return step.test;
  if (current) return current.root;
  const isChild = !isWorker() && hasParentRunner;
  const settings = settingsFromFlags();
  const sink = isChild ? sinkToParent() : outputs().openOutputs();
  const { root } = new Session(settings, sink, { isChild, ownsProcess: true });
  Promise.resolve(root).then(release);
  return root;
}
