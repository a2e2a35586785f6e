// `for await` over a readable stream. A buffered chunk costs one resolved promise.
import { AsyncIteratorBase } from '../async-iterator.ts';
import { checkObject } from '../check.ts';
import { Queue } from '../queue.ts';
import { combineErrors } from './errors.ts';
import { finished } from './finished.ts';
import { Readable } from './readable.ts';
import { ITERATED, ReadableState } from './readable-state.ts';
import { type AnyStream, isThenable, stopStream } from './status.ts';

type Result = IteratorResult<unknown>;

class ChunkIterator extends AsyncIteratorBase<unknown> {
  readonly stream: Readable;
  readonly #destroyOnReturn: boolean;
  /** Removes the listeners, which the first `next` adds. */
  #detach: (() => void) | null = null;
  /** Null once the stream has ended, or the error that it failed with. */
  #outcome: Error | null | undefined;
  #done = false;
  #woken = false;
  /** Calls that are not answered yet, in order. Only the first is worked on. */
  readonly #calls = new Queue<{ step: () => Result | null; answer: PromiseWithResolvers<Result> }>();
  /** A promise that came as a chunk is awaited before anything else happens. */
  #awaiting: { settled: (() => Result) | null } | null = null;

  constructor(stream: Readable, destroyOnReturn: boolean) {
    super();
    this.stream = stream;
    this.#destroyOnReturn = destroyOnReturn;
  }

  next(): Promise<Result> {
    return this.#call(this.#pull);
  }

  return(value?: unknown): Promise<Result> {
    return this.#call(() => {
      this.#close();
      return { value, done: true };
    });
  }

  throw(error: Error): Promise<Result> {
    return this.#call(() => this.#fail(error));
  }

  /** `step` returns null when it has to wait, and is then tried again. */
  #call(step: () => Result | null): Promise<Result> {
    if (this.#calls.size === 0) {
      try {
        const result = step();
        if (result !== null) return Promise.resolve(result);
      } catch (error) {
        return Promise.reject(error);
      }
    }
    const answer = Promise.withResolvers<Result>();
    this.#calls.push({ step, answer });
    return answer.promise;
  }

  /** Reading waits for a microtask, so that it never happens inside the `push` that caused the event. */
  readonly #wake = (): void => {
    if (this.#woken || this.#calls.size === 0) return;
    this.#woken = true;
    Promise.resolve().then(this.#answerCalls);
  };

  readonly #answerCalls = (): void => {
    this.#woken = false;
    for (const calls = this.#calls; calls.size > 0; calls.shift()) {
      const { step, answer } = calls.peek();
      try {
        const result = step();
        if (result === null) return;
        answer.resolve(result);
      } catch (error) {
        answer.reject(error);
      }
    }
  };

  readonly #pull = (): Result | null => {
    if (this.#done) return { value: undefined, done: true };
    if (this.#awaiting !== null) return this.#awaiting.settled?.() ?? null;
    if (this.#detach === null) this.#attach();
    let value: unknown;
    try {
      value = this.stream.destroyed ? null : this.stream.read();
    } catch (error) {
      this.#fail(error as Error);
    }
    if (value !== null) return isThenable(value) ? this.#await(value) : { value, done: false };
    if (this.#outcome) this.#fail(this.#outcome);
    if (this.#outcome === undefined) return null;
    this.#close();
    return { value: undefined, done: true };
  };

  #await(chunk: PromiseLike<unknown>): null {
    const awaiting = (this.#awaiting = { settled: null as (() => Result) | null });
    const settle = (outcome: () => Result) => {
      awaiting.settled = () => {
        this.#awaiting = null;
        return outcome();
      };
      this.#wake();
    };
    Promise.resolve(chunk).then(
      (value) => settle(() => ({ value, done: false })),
      (error) => settle(() => this.#fail(error)),
    );
    return null;
  }

  #attach(): void {
    const state = this.stream._readableState;
    const isOurs = state instanceof ReadableState;
    if (isOurs) state.bits |= ITERATED;
    this.stream.on('readable', this.#wake);
    const stopWatching = finished(this.stream, { writable: false }, (error) => {
      this.#outcome = error ? combineErrors(this.#outcome, error) : null;
      this.#wake();
    });
    const detach = () => {
      if (isOurs) state.bits &= ~ITERATED;
      this.stream.off('readable', this.#wake);
      stopWatching();
    };
    this.#detach = detach;
  }

  #fail(error: Error): never {
    this.#outcome = combineErrors(this.#outcome, error);
    this.#close();
    throw this.#outcome;
  }

  #close(): void {
    if (this.#done) return;
    this.#done = true;
    if (this.#detach === null) return;
    const { stream } = this;
    const outcome = this.#outcome;
    const wanted = outcome || this.#destroyOnReturn;
    if (wanted && (outcome === undefined || stream._readableState.autoDestroy)) stopStream(stream, null);
    else this.#detach();
  }
}

export function iterate(
  source: AnyStream,
  options: { destroyOnReturn?: boolean } | undefined,
): AsyncIterableIterator<unknown> {
  if (options !== undefined) checkObject(options, 'options');
  const stream =
    typeof source.read === 'function' ? (source as Readable) : Readable.wrap(source, { objectMode: true });
  return new ChunkIterator(stream, options?.destroyOnReturn !== false);
}
