// An operation checks its arguments and returns a plan: one request to the engine, or a generator of several.
// The three forms of Node's interface are three ways to carry out a plan.
import * as native from 'binding:fs';
import { checkFunction } from '../check.ts';
import { abortErrorOf } from '../events/abort-listener.ts';
import { nextTick } from '../process/tick.ts';
import './errors.ts'; // It words the engine's failures.

export type Done<T> = (error: Error | null, value?: T) => void;

const MAY_WAIT = Symbol('may wait');

/** A generator may also wait for a promise, unless it is run synchronously, and ask which is the case. */
export type Steps<T> = Generator<Request<unknown> | Promise<unknown> | typeof MAY_WAIT, T, unknown>;
export type Plan<T> = Request<T> | Steps<T>;

type Native = typeof native;
type Name = { [K in keyof Native]: `${K}Sync` extends keyof Native ? K : never }[keyof Native];
type Blocking<N extends Name> = Extract<Native[`${N}Sync` & keyof Native], (...args: never) => unknown>;
type NativeCall = (...args: unknown[]) => unknown;

const calls = new Map<string, { blocking: NativeCall; deferred: NativeCall }>();
for (const [name, deferred] of Object.entries(native)) {
  const blocking = Reflect.get(native, `${name}Sync`);
  if (blocking) calls.set(name, { blocking, deferred: deferred as NativeCall });
}

class Request<T> {
  readonly name: Name;
  readonly args: unknown[];
  /** Turns the engine's answer into the operation's. It runs before any other request is answered. */
  readonly finish: ((answer: unknown) => T) | undefined;

  constructor(name: Name, args: unknown[], finish: Request<T>['finish']) {
    this.name = name;
    this.args = args;
    this.finish = finish;
  }

  /** Lets a generator write `yield* plan`, whichever kind of plan that is. */
  *[Symbol.iterator](): Steps<T> {
    return (yield this) as T;
  }
}

export function request<N extends Name, T = ReturnType<Blocking<N>>>(
  name: N,
  args: Parameters<Blocking<N>>,
  finish?: (answer: ReturnType<Blocking<N>>) => T,
): Plan<T> {
  return new Request(name, args, finish as Request<T>['finish']);
}

// biome-ignore lint/correctness/useYield: a plan that needs no request
export function* known<T>(value: T): Steps<T> {
  return value;
}

/** False in the synchronous form. */
export function* mayWait(): Steps<boolean> {
  return (yield MAY_WAIT) as boolean;
}

export function* waitFor<T>(promise: T | Promise<T>): Steps<T> {
  return (yield Promise.resolve(promise)) as T;
}

/** The plan's value, or undefined if a system call fails. */
export function* attempt<T>(plan: Plan<T>): Steps<T | undefined> {
  try {
    return yield* plan;
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    return undefined;
  }
}

/** The synchronous form pays no heed to a signal. */
export function* stopIfAborted(signal: AbortSignal | undefined): Steps<void> {
  if (signal?.aborted && (yield* mayWait())) throw abortErrorOf(signal);
}

function* unlessAborted<T>(plan: Plan<T>, signal: AbortSignal): Steps<T> {
  yield* stopIfAborted(signal);
  const value = yield* plan;
  yield* stopIfAborted(signal);
  return value;
}

export function abortable<T>(plan: Plan<T>, signal: AbortSignal | undefined): Plan<T> {
  return signal ? unlessAborted(plan, signal) : plan;
}

function runStepsSync<T>(steps: Steps<T>): T {
  let step = steps.next();
  while (!step.done) {
    let value: unknown;
    try {
      value = step.value === MAY_WAIT ? false : runSync(step.value as Request<unknown>);
    } catch (error) {
      step = steps.throw(error);
      continue;
    }
    step = steps.next(value);
  }
  return step.value;
}

export function runSync<T>(plan: Plan<T>): T {
  if (!(plan instanceof Request)) return runStepsSync(plan);
  const answer = calls.get(plan.name)!.blocking(...plan.args);
  return plan.finish ? plan.finish(answer) : (answer as T);
}

function startRequest<T>({ name, args, finish }: Request<T>, done: Done<T>): void {
  const { deferred } = calls.get(name)!;
  if (!finish) return void deferred(...args, done);
  deferred(...args, (error: Error | null, answer: unknown) => {
    if (error) return done(error);
    let value: T;
    try {
      value = finish(answer);
    } catch (failure) {
      return done(failure as Error);
    }
    done(null, value);
  });
}

function startSteps<T>(steps: Steps<T>, done: Done<T>): void {
  // `done` is called neither inside start() nor inside a promise's reaction, which would swallow its exceptions.
  function resume(failed: boolean, input: unknown, fromLoop: boolean): void {
    let outcome: Parameters<Done<T>>;
    try {
      let step = failed ? steps.throw(input) : steps.next(input);
      for (; !step.done; step = steps.next(true))
        if (step.value !== MAY_WAIT) return void perform(step.value);
      outcome = step.value === undefined ? [null] : [null, step.value];
    } catch (error) {
      outcome = [(error as Error) || new Error('The operation failed', { cause: error })];
    }
    if (fromLoop) done(...outcome);
    else nextTick(done, ...outcome);
  }

  function perform(step: Request<unknown> | Promise<unknown>): void {
    if (!(step instanceof Request)) {
      step.then(
        (value) => resume(false, value, false),
        (error) => resume(true, error, false),
      );
      return;
    }
    try {
      startRequest(step, (error, value) => resume(error !== null, error ?? value, true));
    } catch (error) {
      resume(true, error, false);
    }
  }

  resume(false, undefined, false);
}

export function start<T>(plan: Plan<T>, done: Done<T>): void {
  if (plan instanceof Request) startRequest(plan, done);
  else startSteps(plan, done);
}

export function run<T>(plan: Plan<T>): Promise<T> {
  return new Promise((resolve, reject) =>
    start(plan, (error, value) => (error ? reject(error) : resolve(value as T))),
  );
}

export type Operation<T> = (...args: unknown[]) => Plan<T>;

export function syncForm<T>(operation: Operation<T>): (...args: unknown[]) => T {
  return (...args) => runSync(operation(...args));
}

/**
 * Removes the callback from `args`: the last function after the `required` arguments. If there is none, it
 * returns what stands in its place and removes nothing.
 */
export function takeCallback(args: unknown[], required: number): unknown {
  for (let at = args.length - 1; at >= required; at--) {
    const arg = args[at];
    if (typeof arg !== 'function') continue;
    while (args.length > at) args.pop();
    return arg;
  }
  return args[Math.max(required, args.length - 1)];
}

export function callbackForm<T>(
  operation: Operation<T>,
  required: number,
  callbackName = 'cb',
): (...args: unknown[]) => void {
  return (...args) => {
    const callback = takeCallback(args, required);
    const plan = operation(...args);
    checkFunction(callback, callbackName);
    start(plan, callback);
  };
}

export function promiseForm<T>(operation: Operation<T>): (...args: unknown[]) => Promise<T> {
  return async function settle(...args) {
    const plan = operation(...args);
    try {
      return await run(plan);
    } catch (error) {
      // It was made on the loop. Here its stack can show who awaits it.
      if (error instanceof Error && 'syscall' in error) Error.captureStackTrace(error, settle);
      throw error;
    }
  };
}

/** Gives the functions in `members` the names of their keys. */
export function nameFunctions(members: object): void {
  for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(members))) {
    if (typeof value === 'function') Object.defineProperty(value, 'name', { value: key });
  }
}
