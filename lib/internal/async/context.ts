// The asynchronous context: the stores of every AsyncLocalStorage at one moment. V8 carries it across promises.
// Timers, ticks and I/O save it when they start and restore it when they call back.
import { extras } from 'binding:tasks';

/**
 * A list with at most one entry for each storage. The root context is undefined. Contexts share their tails, so an
 * entry changes only when its storage is disabled, which empties it.
 */
export type Context = { storage: object | undefined; store: unknown; readonly rest: Context } | undefined;

export const {
  getContinuationPreservedEmbedderData: currentContext,
  setContinuationPreservedEmbedderData: setContext,
} = extras() as {
  getContinuationPreservedEmbedderData(): Context;
  setContinuationPreservedEmbedderData(context: Context): void;
};

export function runInContext<This, Args extends unknown[], Result>(
  context: Context,
  body: (this: This, ...args: Args) => Result,
  receiver?: This,
  ...args: Args
): Result {
  const outer = currentContext();
  setContext(context);
  try {
    return Reflect.apply(body, receiver, args);
  } finally {
    setContext(outer);
  }
}
