// Judges what a function threw, or a promise was rejected with, against what was expected.
import { checkFunction } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_INVALID_RETURN_VALUE } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { deeplyEqual } from '../util/deep-equal.ts';
import { inspect } from '../util/inspect.ts';
import { isError, isPromise, isRegExp } from '../util/types.ts';
import { type AnyFunction, AssertionError, type AssertionErrorOptions, failWith } from './assertion-error.ts';
import { ERR_AMBIGUOUS_ARGUMENT } from './errors.ts';

const explanation = lazy(() => import('./explain.ts'));

type Fields = Record<string, unknown>;

/** Undefined if nothing was thrown. */
export type Outcome = { thrown: unknown } | undefined;

export interface Check {
  stackStartFn: AnyFunction;
  operator: string;
  noun: 'exception' | 'rejection';
  diff: 'simple' | 'full' | undefined;
}

export function outcomeOfCall(fn: unknown): Outcome {
  checkFunction(fn, 'fn');
  try {
    fn();
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

function isAwaitable(value: unknown): value is Promise<unknown> {
  const like = value as Fields | null;
  return (
    isPromise(value) ||
    (typeof like === 'object' && typeof like?.then === 'function' && typeof like.catch === 'function')
  );
}

export async function outcomeOfPromise(source: unknown): Promise<Outcome> {
  const promise: unknown = typeof source === 'function' ? source() : source;
  if (!isAwaitable(promise)) {
    if (typeof source === 'function')
      throw ERR_INVALID_RETURN_VALUE('instance of Promise', 'promiseFn', promise);
    throw ERR_INVALID_ARG_TYPE('promiseFn', ['Function', 'Promise'], source);
  }
  try {
    await promise;
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

/** Stands for an error in a diff, with only the properties that were asked about. */
class Comparison {}

const fitsPattern = (actual: unknown, expected: unknown) =>
  typeof actual === 'string' && isRegExp(expected) && expected.exec(actual) !== null;
const isErrorClass = (fn: unknown) => Object.prototype.isPrototypeOf.call(Error, fn as object);
const isInstance = (value: unknown, fn: AnyFunction) => fn.prototype !== undefined && value instanceof fn;

function faultInProperties(actual: Fields, expected: Fields, diff: Check['diff']): string | undefined {
  const keys = Object.keys(expected).concat(expected instanceof Error ? ['name', 'message'] : []);
  if (keys.length === 0) throw ERR_INVALID_ARG_VALUE('error', expected, 'may not be an empty object');
  const agrees = (key: string) =>
    fitsPattern(actual[key], expected[key]) ||
    (key in actual && deeplyEqual(actual[key], expected[key], 'strict'));
  if (keys.every(agrees)) return undefined;
  const ours = new Comparison() as Fields;
  const theirs = new Comparison() as Fields;
  for (const key of keys) {
    if (key in actual) ours[key] = actual[key];
    theirs[key] = fitsPattern(actual[key], expected[key]) ? actual[key] : expected[key];
  }
  return explanation().explain({ actual: ours, expected: theirs, operator: 'deepStrictEqual', diff });
}

function faultInClass(actual: unknown, className: string): string {
  const opening = `The error is expected to be an instance of "${className}". Received`;
  if (!isError(actual)) return `${opening} "${inspect(actual, { depth: -1 })}"`;
  const name = actual.constructor?.name || actual.name;
  const received =
    name === className ? 'an error with identical name but a different prototype.' : `"${name}"`;
  return `${opening} ${received}${actual.message ? `\n\nError message:\n\n${actual.message}` : ''}`;
}

function faultByFunction(actual: unknown, expected: AnyFunction): string | undefined {
  if (isInstance(actual, expected)) return undefined;
  if (isErrorClass(expected)) return faultInClass(actual, expected.name);
  const verdict = Reflect.apply(expected, {}, [actual]);
  if (verdict === true) return undefined;
  const validator = `The ${expected.name ? `"${expected.name}" ` : ''}validation function`;
  const caught = isError(actual) ? `\n\nCaught error:\n\n${actual}` : '';
  return `${validator} is expected to return "true". Received ${inspect(verdict)}${caught}`;
}

export function faultInPattern(text: string, pattern: RegExp): string {
  return `The input did not match the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`;
}

function judge(
  actual: unknown,
  expected: object,
  message: unknown,
  { diff, operator, stackStartFn }: Check,
): void {
  const options: AssertionErrorOptions = { actual, expected, operator, diff, stackStartFn };
  let fault: string | undefined;
  if (typeof expected === 'function') {
    fault = faultByFunction(actual, expected as AnyFunction);
  } else if (isRegExp(expected)) {
    if (expected.exec(String(actual)) === null) fault = faultInPattern(String(actual), expected);
  } else if (typeof actual === 'object' && actual !== null) {
    fault = faultInProperties(actual as Fields, expected as Fields, diff);
    if (fault !== undefined && isError(message)) throw message;
  } else {
    throw Object.assign(new AssertionError({ ...options, message, operator: 'deepStrictEqual' }), {
      operator,
    });
  }
  if (fault !== undefined) failWith(message ? String(message) : fault, !message, options);
}

function refuseAmbiguity(thrown: unknown, message: string): void {
  const isObject = typeof thrown === 'object' && thrown !== null;
  if ((isObject ? (thrown as Error).message : thrown) !== message) return;
  throw ERR_AMBIGUOUS_ARGUMENT(
    'error/message',
    `The error ${isObject ? 'message ' : ''}"${message}" is identical to the message.`,
  );
}

/** `args` is the expectation and the message, of which the first may be left out. */
export function requireFailure(outcome: Outcome, args: unknown[], check: Check): void {
  const onlyMessage = typeof args[0] === 'string' && args.length === 1;
  const [expected, message] = onlyMessage ? [undefined, args[0]] : args;
  if (expected !== undefined && typeof expected !== 'object' && typeof expected !== 'function') {
    throw ERR_INVALID_ARG_TYPE('error', ['Object', 'Error', 'Function', 'RegExp'], expected);
  }
  if (outcome === undefined) {
    const name = (expected as Fields | undefined)?.name;
    const text = `Missing expected ${check.noun}${name ? ` (${name})` : ''}${message ? `: ${message}` : '.'}`;
    failWith(text, false, { ...check, expected });
  }
  if (onlyMessage) refuseAmbiguity(outcome.thrown, message as string);
  if (expected) judge(outcome.thrown, expected, message, check);
}

function isOfKind(thrown: unknown, expected: unknown): boolean {
  if (isRegExp(expected)) return expected.exec(String(thrown)) !== null;
  if (typeof expected !== 'function')
    throw ERR_INVALID_ARG_TYPE('expected', ['Function', 'RegExp'], expected);
  return (
    isInstance(thrown, expected as AnyFunction) ||
    (!isErrorClass(expected) && expected.call({}, thrown) === true)
  );
}

/** A failure of the expected kind becomes an AssertionError. Any other is passed on. */
export function requireSuccess(outcome: Outcome, args: unknown[], check: Check): void {
  if (outcome === undefined) return;
  const actual = outcome.thrown;
  const [expected, message] = typeof args[0] === 'string' ? [undefined, args[0]] : args;
  if (expected && !isOfKind(actual, expected)) throw actual;
  const text = `Got unwanted ${check.noun}${message ? `: ${message}` : '.'}\nActual message: "${(actual as Error)?.message}"`;
  failWith(text, false, { ...check, actual, expected });
}
