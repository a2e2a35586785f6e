// Turns the arguments of test(), suite() and the hooks into nodes of the tree.
import { currentContext } from '../async/context.ts';
import { fileURLToPath } from '../url/file-url.ts';
import { getCallSites } from '../util/call-sites.ts';
import type { Place } from './events.ts';
import { failure } from './failure.ts';
import { add, addHook } from './lifecycle.ts';
import { type Body, checkLimits, type HookKind, type Limits } from './step.ts';
import { Test, type TestOptions } from './test.ts';

/** Where the function that calls this one was called from. */
export function placeOfCall(): Place {
  const site = getCallSites(3)[2] as { scriptName: string; lineNumber: number; column: number } | undefined;
  if (!site?.scriptName) return {};
  const { scriptName, lineNumber: line, column } = site;
  return { line, column, file: scriptName.startsWith('file:') ? fileURLToPath(scriptName) : scriptName };
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isBody = (value: unknown): value is Body => typeof value === 'function';
const isName = (value: unknown): value is string => typeof value === 'string' && value !== '';

/** Any of the name, the options and the function may be left out. The options may also hold the other two. */
export function declare(
  parent: Test,
  kind: 'test' | 'suite',
  args: unknown[],
  place: Place,
  overrides?: TestOptions,
): Promise<void> {
  const options: TestOptions & { name?: unknown; fn?: unknown } = { ...args.find(isObject), ...overrides };
  const fn = [options.fn, ...args].find(isBody);
  const name = [options.name, args[0], fn?.name].find(isName) ?? '<anonymous>';
  const { run } = parent;
  const isLate = parent.kind !== 'root' && (parent.state === 'closing' || parent.state === 'ended');
  const test = new Test(run, kind, isLate ? run.root : parent, name, options, fn, place);
  if (isLate)
    test.error = failure('parentAlreadyFinished', 'test could not be started because its parent finished');
  parent.plan?.count();
  // A suite's children start only after its function is over, so that must not wait for them.
  const ended =
    parent.kind === 'suite' ? Promise.resolve() : new Promise<void>((resolve) => (test.onEnd = resolve));
  add(test);
  return ended;
}

export function declareHook(
  test: Test,
  hook: HookKind,
  fn: unknown,
  limits: Limits | undefined,
  place: Place,
): void {
  const { timeout, signal } = limits ?? {};
  checkLimits({ timeout, signal });
  if (typeof fn === 'function')
    addHook(test, { fn: fn as Body, hook, timeout, signal, place, asyncContext: currentContext() });
}
