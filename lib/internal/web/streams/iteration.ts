// Streams as async iterables, and iterables as streams.
import type { AnyIterator } from '../../stream/status.ts';
import { defineInterface, isObject } from '../interface.ts';
import { invalidState, notIterable, rejectThis } from './errors.ts';
import { type Outlet, type Read, ReadLock, type Source, ValueOutlet } from './outlet.ts';
import { PromisedRead, type ReadResult, readQueued } from './readers.ts';
import { ignore, LATER, type Outcome, optionalCallback, outcomeOf } from './steps.ts';
import { ON_DEMAND } from './strategies.ts';

/** Runs an iterator's calls one after another. It holds the lock until the stream ends or the loop leaves. */
class Cursor implements Read {
  readonly #lock: ReadLock;
  readonly #preventCancel: boolean;
  #reading: PromisedRead | undefined = undefined;
  /** The last call that had to wait for its turn, until it ends. */
  #last: Promise<ReadResult> | undefined = undefined;
  #used = false;

  constructor(outlet: Outlet, preventCancel: boolean) {
    this.#lock = new ReadLock(outlet);
    this.#preventCancel = preventCancel;
  }

  next(): Promise<ReadResult> {
    this.#used = true;
    return this.#last || this.#reading ? this.#inTurn(() => this.#read()) : this.#read();
  }

  leave(value: unknown): Promise<ReadResult> {
    return this.#inTurn(async () => {
      const { outlet } = this.#lock;
      const cancelled = this.#preventCancel ? undefined : outlet?.cancel(value);
      this.#lock.release();
      await cancelled;
      return { value, done: true };
    });
  }

  onChunk(value: unknown): void {
    this.#endRead().onChunk(value);
  }

  onEnd(): void {
    this.#lock.release();
    this.#endRead().onEnd();
  }

  onError(error: unknown): void {
    this.#lock.release();
    this.#endRead().onError(error);
  }

  #read(): Promise<ReadResult> {
    const { outlet } = this.#lock;
    if (outlet === undefined) return Promise.resolve({ value: undefined, done: true });
    if (outlet.hasChunk) return readQueued(outlet);
    const { promise } = (this.#reading = new PromisedRead());
    outlet.read(this);
    return promise;
  }

  #endRead(): PromisedRead {
    const reading = this.#reading!;
    this.#reading = undefined;
    return reading;
  }

  #inTurn(call: () => Promise<ReadResult>): Promise<ReadResult> {
    const before = this.#last ?? this.#reading?.promise ?? (this.#used ? Promise.resolve() : undefined);
    const result = (before ? before.then(call, call) : call()).finally(() => {
      if (this.#last === result) this.#last = undefined;
    });
    return (this.#last = result);
  }
}

const kCursor = Symbol('cursor');

export class StreamIterator {
  declare [kCursor]: Cursor;

  constructor(outlet: Outlet, preventCancel: boolean) {
    Object.defineProperty(this, kCursor, { value: new Cursor(outlet, preventCancel) });
  }

  next(): Promise<ReadResult> {
    return this?.[kCursor]?.next() ?? rejectThis('ReadableStreamAsyncIterator');
  }

  return(value: unknown): Promise<ReadResult> {
    return this?.[kCursor]?.leave(value) ?? rejectThis('ReadableStreamAsyncIterator');
  }
}

const asyncGeneratorPrototype = Object.getPrototypeOf(async function* () {}).prototype;
Object.setPrototypeOf(StreamIterator.prototype, Object.getPrototypeOf(asyncGeneratorPrototype));
Reflect.deleteProperty(StreamIterator.prototype, 'constructor');
defineInterface({ name: 'ReadableStream AsyncIterator', prototype: StreamIterator.prototype });

function checkResult(result: unknown, method: string): asserts result is IteratorResult<unknown> {
  if (!isObject(result))
    throw invalidState(`The promise returned by the iterator.${method}() method must fulfill with an object`);
}

class IteratorSource implements Source {
  readonly outlet: ValueOutlet = new ValueOutlet(this, ON_DEMAND);
  readonly #iterator: AnyIterator;
  readonly #next: () => unknown;
  readonly #isAsync: boolean;
  readonly #failed = (error: unknown) => this.outlet.fail(error);
  readonly #deliver = (value: unknown) => {
    this.outlet.enqueue(value);
    this.outlet.awaitPull();
  };
  readonly #receive = (result: unknown) => {
    try {
      checkResult(result, 'next');
      if (result.done) this.outlet.close();
      else if (this.#isAsync) this.#deliver(result.value);
      else this.#awaitValue(result.value);
    } catch (error) {
      this.#failed(error);
    }
  };

  constructor(iterator: AnyIterator, isAsync: boolean) {
    this.#iterator = iterator;
    this.#next = iterator.next;
    this.#isAsync = isAsync;
  }

  pull(): Outcome | typeof LATER {
    try {
      Promise.resolve(this.#next.call(this.#iterator)).then(this.#receive, this.#failed);
      return LATER;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  async cancel(reason: unknown): Promise<void> {
    const finish = optionalCallback(this.#iterator.return, 'iterator.return');
    if (finish) checkResult(await finish.call(this.#iterator, reason), 'return');
  }

  /** As in `for await`, a plain iterator may yield promises, and is closed if one rejects. */
  #awaitValue(value: unknown): void {
    const outcome = outcomeOf(value);
    if (outcome === undefined) {
      this.#deliver(value);
      return;
    }
    outcome.then(this.#deliver, (error) => {
      this.cancel(undefined).catch(ignore);
      this.#failed(error);
    });
  }
}

export function outletOver(value: unknown): Outlet {
  const iterable = value as Partial<AsyncIterable<unknown> & Iterable<unknown>> | undefined;
  const openAsync = iterable?.[Symbol.asyncIterator];
  const open: (() => AnyIterator) | undefined = openAsync ?? iterable?.[Symbol.iterator];
  if (typeof open !== 'function') throw notIterable(value);
  const iterator = open.call(iterable);
  if (!isObject(iterator)) throw invalidState('The iterator method must return an object');
  return new IteratorSource(iterator, open === openAsync).outlet.start();
}
