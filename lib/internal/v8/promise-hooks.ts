// v8.promiseHooks.
import { setPromiseHooks } from 'binding:isolate';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { isStackOverflow } from '../errors/overflow.ts';
import { raiseUncaught } from '../process/uncaught.ts';
import { isAsyncFunction } from '../util/types.ts';

const EVENTS = ['init', 'before', 'after', 'settled'] as const;

type Event = (typeof EVENTS)[number];
type Hook = (...promises: Promise<unknown>[]) => void;

const hooks: Record<Event, readonly { call: Hook }[]> = { init: [], before: [], after: [], settled: [] };

/** V8 learns the target of each call in the source, so the frequent events have a call each. */
const GUARDS: Record<Event, (hook: Hook) => Hook> = {
  init: (hook) => (promise, parent) => {
    try {
      hook(promise, parent);
    } catch (error) {
      report(error);
    }
  },
  before: (hook) => (promise) => {
    try {
      hook(promise);
    } catch (error) {
      report(error);
    }
  },
  after: (hook) => (promise) => {
    try {
      hook(promise);
    } catch (error) {
      report(error);
    }
  },
  settled: (hook) => GUARDS.after(hook),
};

/** On a full stack the hook is skipped. The program's own next call fails, where it can be caught. */
function report(error: unknown): void {
  if (!isStackOverflow(error)) raiseUncaught(error, 'uncaughtException');
}

function dispatcher(event: Event): Hook | undefined {
  const calls = hooks[event].map(({ call }) => GUARDS[event](call));
  if (calls.length <= 1) return calls[0];
  return (promise, parent) => {
    for (const call of calls) call(promise, parent);
  };
}

function replace(event: Event, listening: readonly { call: Hook }[]): void {
  hooks[event] = listening;
  setPromiseHooks(dispatcher('init'), dispatcher('before'), dispatcher('after'), dispatcher('settled'));
}

/** Returns the function that removes the hook. */
function add(event: Event, call: Hook): () => void {
  if (typeof call !== 'function' || isAsyncFunction(call))
    throw ERR_INVALID_ARG_TYPE(`${event}Hook`, 'function', call);
  const entry = { call };
  replace(event, [...hooks[event], entry]);
  return () =>
    replace(
      event,
      hooks[event].filter((other) => other !== entry),
    );
}

export const promiseHooks = {
  onInit: (hook: Hook) => add('init', hook),
  onBefore: (hook: Hook) => add('before', hook),
  onAfter: (hook: Hook) => add('after', hook),
  onSettled: (hook: Hook) => add('settled', hook),
  createHook(given: Partial<Record<Event, Hook>> = {}): () => void {
    const removers = EVENTS.filter((event) => given[event]).map((event) => add(event, given[event]!));
    return () => {
      for (const remove of removers) remove();
    };
  },
};
