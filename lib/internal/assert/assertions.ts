// The assertions. Each works as a plain function, and takes its options from `this` when that is an Assert.
import { ERR_INVALID_ARG_TYPE, ERR_MISSING_ARGS } from '../errors/common.ts';
import { deeplyEqual } from '../util/deep-equal.ts';
import { format } from '../util/format.ts';
import { inspect } from '../util/inspect.ts';
import { isError, isRegExp } from '../util/types.ts';
import { type AnyFunction, AssertionError, failWith } from './assertion-error.ts';
import { textOfCallTo } from './call-text.ts';
import { ERR_AMBIGUOUS_ARGUMENT } from './errors.ts';
import {
  type Check,
  faultInPattern,
  outcomeOfCall,
  outcomeOfPromise,
  requireFailure,
  requireSuccess,
} from './exceptions.ts';

export interface AssertOptions {
  diff?: 'simple' | 'full';
  strict?: boolean;
  skipPrototype?: boolean;
}

export const kOptions = Symbol('options');
type Receiver = unknown;

const optionsOf = (receiver: Receiver) =>
  (receiver as { [kOptions]?: AssertOptions } | undefined)?.[kOptions];

/** The caller's own message, from a format and its values or from a function. An Error is thrown instead. */
function messageFrom(args: unknown[], actual: unknown, expected: unknown): string | undefined {
  const [message] = args;
  if (args.length === 0) return undefined;
  if (typeof message === 'string') return format(...args);
  if (!isError(message) && typeof message !== 'function')
    throw ERR_INVALID_ARG_TYPE('message', ['string', 'function'], message);
  if (args.length > 1) {
    const given = isError(message)
      ? `was passed as error object "${message}"`
      : `with function "${message.name || 'anonymous'}"`;
    throw ERR_AMBIGUOUS_ARGUMENT(
      'message',
      `The error message ${given} has trailing arguments that would be ignored.`,
    );
  }
  if (isError(message)) throw message;
  try {
    const made: unknown = message(actual, expected);
    return typeof made === 'string' ? made : undefined;
  } catch {
    return undefined; // The failed assertion matters more than its failed message.
  }
}

const unlessAbsent = (args: unknown[]) => (args[0] === undefined || args[0] === null ? [] : args);

/** Makes `assert`, `assert.ok`, `assert.strict` or a test's `t.assert.ok`. */
export function truthAssertion(
  name: string,
  onCall?: () => void,
): (this: Receiver, ...args: unknown[]) => void {
  // Redefining a function's name would make it a dictionary, and slow every `assert.strictEqual` that follows.
  const { [name]: ok } = {
    [name]: function (this: Receiver, ...args: unknown[]): void {
      onCall?.();
      if (!args[0]) refuse(this, args);
    },
  };
  function refuse(receiver: Receiver, args: unknown[]): never {
    const actual = args[0];
    const options = {
      actual,
      expected: true,
      operator: '==',
      stackStartFn: ok,
      diff: optionsOf(receiver)?.diff,
    };
    if (args.length === 0) failWith('No value argument passed to `assert.ok()`', true, options);
    const message = messageFrom(unlessAbsent(args.slice(1)), actual, true);
    if (message !== undefined) failWith(message, false, options);
    const call = textOfCallTo(ok);
    if (call === undefined) throw new AssertionError(options);
    failWith(`The expression evaluated to a falsy value:\n\n  ${call}\n`, true, options);
  }
  return ok;
}

type Relation = (actual: unknown, expected: unknown, receiver: Receiver) => boolean;

function comparison(name: string, relation: Relation, wanted: boolean, operator = name) {
  function compare(this: Receiver, actual: unknown, expected: unknown, ...rest: unknown[]): void {
    if (arguments.length < 2) throw ERR_MISSING_ARGS('actual', 'expected');
    if (relation(actual, expected, this) === wanted) return;
    const message = messageFrom(rest, actual, expected);
    throw new AssertionError({
      actual,
      expected,
      message,
      operator,
      stackStartFn: compare,
      diff: optionsOf(this)?.diff,
    });
  }
  return Object.defineProperty(compare, 'name', { value: name });
}

// biome-ignore lint/suspicious/noDoubleEquals: that is what assert.equal tests
const loosely: Relation = (a, b) => a == b || Object.is(a, b);
const deeply: Relation = (a, b) => deeplyEqual(a, b, 'loose');
const deeplyAndStrictly: Relation = (a, b, receiver) =>
  deeplyEqual(a, b, optionsOf(receiver)?.skipPrototype ? 'strictButPrototypes' : 'strict');

function patternAssertion(operator: string, wanted: boolean) {
  function test(this: Receiver, actual: unknown, expected: unknown, ...rest: unknown[]): void {
    if (!isRegExp(expected)) throw ERR_INVALID_ARG_TYPE('regexp', 'RegExp', expected);
    if (typeof actual === 'string' && (expected.exec(actual) !== null) === wanted) return;
    const options = { actual, expected, operator, stackStartFn: test, diff: optionsOf(this)?.diff };
    const message = messageFrom(unlessAbsent(rest), actual, expected);
    if (message) failWith(message, false, options);
    if (typeof actual !== 'string') {
      failWith(
        `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`,
        true,
        options,
      );
    }
    if (wanted) failWith(faultInPattern(actual, expected), true, options);
    failWith(
      `The input was expected to not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(actual)}\n`,
      true,
      options,
    );
  }
  return Object.defineProperty(test, 'name', { value: operator });
}

function fail(this: Receiver, message?: unknown): never {
  if (isError(message)) throw message;
  const options = { operator: 'fail', stackStartFn: fail, diff: optionsOf(this)?.diff };
  failWith(String(message ?? 'Failed'), message === undefined || message === null, options);
}

function checkBy(
  receiver: Receiver,
  stackStartFn: AnyFunction,
  operator: string,
  noun: Check['noun'],
): Check {
  return { stackStartFn, operator, noun, diff: optionsOf(receiver)?.diff };
}

function throws(this: Receiver, fn: unknown, ...args: unknown[]): void {
  requireFailure(outcomeOfCall(fn), args, checkBy(this, throws, 'throws', 'exception'));
}

async function rejects(this: Receiver, promiseFn: unknown, ...args: unknown[]): Promise<void> {
  requireFailure(await outcomeOfPromise(promiseFn), args, checkBy(this, rejects, 'rejects', 'rejection'));
}

function doesNotThrow(this: Receiver, fn: unknown, ...args: unknown[]): void {
  requireSuccess(outcomeOfCall(fn), args, checkBy(this, doesNotThrow, 'doesNotThrow', 'exception'));
}

async function doesNotReject(this: Receiver, promiseFn: unknown, ...args: unknown[]): Promise<void> {
  requireSuccess(
    await outcomeOfPromise(promiseFn),
    args,
    checkBy(this, doesNotReject, 'doesNotReject', 'rejection'),
  );
}

function ifError(this: Receiver, actual?: unknown): void {
  if (actual === undefined || actual === null) return;
  const { message, stack, constructor: maker } = actual as Error;
  const detail =
    typeof actual === 'object' && typeof message === 'string'
      ? message || (maker?.name ?? '')
      : inspect(actual);
  const error = new AssertionError({
    message: `ifError got unwanted exception: ${detail}`,
    actual,
    expected: null,
    operator: 'ifError',
    stackStartFn: ifError,
    diff: optionsOf(this)?.diff,
  });
  // The stack goes on with the frames of the original, without repeating those that they share.
  const traceAt = typeof stack === 'string' ? stack.indexOf('\n    at') : -1;
  if (traceAt >= 0) {
    const earlier = stack!.slice(traceAt + 1).split('\n');
    const own = error.stack!.split('\n');
    const shared = own.findIndex((line) => earlier.includes(line));
    error.stack = own
      .slice(0, shared < 0 ? undefined : shared)
      .concat(earlier)
      .join('\n');
  }
  throw error;
}

export const assertions = {
  ok: truthAssertion('ok'),
  fail,
  equal: comparison('equal', loosely, true, '=='),
  notEqual: comparison('notEqual', loosely, false, '!='),
  deepEqual: comparison('deepEqual', deeply, true),
  notDeepEqual: comparison('notDeepEqual', deeply, false),
  deepStrictEqual: comparison('deepStrictEqual', deeplyAndStrictly, true),
  notDeepStrictEqual: comparison('notDeepStrictEqual', deeplyAndStrictly, false),
  strictEqual: comparison('strictEqual', Object.is, true),
  notStrictEqual: comparison('notStrictEqual', Object.is, false),
  partialDeepStrictEqual: comparison('partialDeepStrictEqual', (a, b) => deeplyEqual(a, b, 'partial'), true),
  match: patternAssertion('match', true),
  doesNotMatch: patternAssertion('doesNotMatch', false),
  throws,
  rejects,
  doesNotThrow,
  doesNotReject,
  ifError,
};

/** What the loose names mean in strict mode. */
export const strictAliases = {
  equal: assertions.strictEqual,
  deepEqual: assertions.deepStrictEqual,
  notEqual: assertions.notStrictEqual,
  notDeepEqual: assertions.notDeepStrictEqual,
};
