// Promises as activities.
import { Lender } from '../lender.ts';
import { promiseHooks } from '../v8/promise-hooks.ts';
import { Activity, type Tracer } from './activity.ts';

class Traced extends Lender {
  readonly #activity: Activity;

  constructor(promise: object, trigger?: number) {
    super(promise);
    this.#activity = new Activity(promise, trigger);
  }

  static find(promise: object): Activity | undefined {
    return #activity in promise ? promise.#activity : undefined;
  }

  static attach(promise: object, trigger?: number): Activity {
    return new Traced(promise, trigger).#activity;
  }

  /** For a promise that may be older than the tracing. */
  static of(promise: object): Activity {
    return Traced.find(promise) ?? Traced.attach(promise);
  }
}

/** Returns the function that stops it. */
export function tracePromises(tracer: Tracer, onSettled: ((id: number) => void) | undefined): () => void {
  return promiseHooks.createHook({
    init: (promise, parent) =>
      tracer.adopt(Traced.attach(promise, parent && Traced.of(parent).id), 'PROMISE', true),
    before: (promise) => Traced.of(promise).enter(),
    after: (promise) => Traced.find(promise)?.leave(),
    settled: onSettled && ((promise) => onSettled(Traced.of(promise).id)),
  });
}
