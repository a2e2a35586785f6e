// An inlet is all the state of a writable stream. The standard's stream, controller and writer are faces of it.
import { lazy } from '../../lazy.ts';
import { Queue } from '../../queue.ts';
import type { AbortController } from '../abort.ts';
import { invalidState } from './errors.ts';
import { after, type Callback, LATER, Latch, type Outcome, type Waiter } from './steps.ts';
import { checkSize, SizedQueue, type Strategy } from './strategies.ts';

const aborting = lazy(() => import('../abort.ts'));

export interface Sink {
  /** After LATER, the sink calls `awaitWrite`. */
  write(chunk: unknown): Outcome | typeof LATER;
  close(): Outcome;
  abort(reason: unknown): Outcome;
}

interface PendingAbort extends PromiseWithResolvers<void> {
  reason: unknown;
  /** The stream was already failing, so the sink is not told. */
  late: boolean;
}

/** The sole right to write to an inlet. */
export class WriteLock {
  /** Undefined once released. */
  inlet: Inlet | undefined;
  readonly ready = new Latch();
  readonly closed = new Latch();
  /** Called after each write that leaves room for more. */
  onRoom: (() => void) | undefined = undefined;

  constructor(inlet: Inlet) {
    if (inlet.lock) throw invalidState('WritableStream is locked');
    inlet.lock = this;
    this.inlet = inlet;
    const { error } = inlet;
    if (inlet.failed) this.ready.reject(() => error);
    else if (!inlet.open || !inlet.full) this.ready.resolve();
    inlet.reportTo(this.closed);
  }

  release(): void {
    if (this.inlet === undefined) return;
    this.inlet.lock = undefined;
    this.inlet = undefined;
    let error: Error | undefined;
    const released = () => (error ??= invalidState('Writer has been released'));
    this.ready.reject(released);
    this.closed.reject(released);
  }
}

export class Inlet {
  /** 'erroring' lasts until the sink ends what it is doing. */
  state: 'writable' | 'erroring' | 'errored' | 'closed' = 'writable';
  error: unknown = undefined;
  full: boolean;
  lock: WriteLock | undefined = undefined;
  /** For those who watch the stream without locking it. */
  ended: Latch | undefined = undefined;
  /** Set from the request to close until its outcome. */
  closing: PromiseWithResolvers<void> | undefined = undefined;
  /** Dropped once nothing more will be asked of it. */
  #sink: Sink | undefined;
  #size: Callback | undefined;
  readonly #highWaterMark: number;
  /** A chunk and its waiter stay at the head of these while they are written. */
  readonly #queue = new SizedQueue();
  readonly #waiters = new Queue<Waiter>();
  /** Whether the sink is starting, writing or closing. */
  #busy = true;
  #abort: PendingAbort | undefined = undefined;
  #aborter: AbortController | undefined = undefined;
  /** Bound at the first write, to keep a new stream small. */
  #onWrote: (() => void) | undefined = undefined;
  #onWriteFailed: ((error: unknown) => void) | undefined = undefined;

  constructor(sink: Sink, { highWaterMark, size }: Strategy) {
    this.#sink = sink;
    this.#size = size;
    this.#highWaterMark = highWaterMark;
    this.full = highWaterMark <= 0;
  }

  get open(): boolean {
    return this.state === 'writable' && this.closing === undefined;
  }

  get failed(): boolean {
    return this.state === 'erroring' || this.state === 'errored';
  }

  get desiredSize(): number | null {
    if (this.state === 'writable') return this.#highWaterMark - this.#queue.total;
    return this.state === 'closed' ? 0 : null;
  }

  get aborter(): AbortController {
    return (this.#aborter ??= new (aborting().AbortController)());
  }

  /** Nothing is written until this is called and `outcome` has settled. */
  start(outcome: Outcome): void {
    after(outcome, this.#started.bind(this), outcome && this.#sinkFailed.bind(this));
  }

  awaitWrite(outcome: Outcome): void {
    this.#onWrote ??= this.#wrote.bind(this);
    after(outcome, this.#onWrote, outcome && (this.#onWriteFailed ??= this.#writeFailed.bind(this)));
  }

  write(chunk: unknown, waiter: Waiter): void {
    const { lock } = this;
    const size = this.#size === undefined ? 1 : this.#measure(chunk, this.#size);
    if (lock !== this.lock) {
      waiter.reject(invalidState('Mismatched WritableStreams'));
      return;
    }
    if (!this.open) {
      const closed = this.state === 'closed' || (this.closing && this.state !== 'errored');
      waiter.reject(closed ? invalidState('WritableStream is closed') : this.error);
      return;
    }
    this.#waiters.push(waiter);
    try {
      checkSize(size);
    } catch (error) {
      this.fail(error);
      return;
    }
    this.#queue.push(chunk, size);
    this.#updateFullness();
    this.#advance();
  }

  /** The stream must be neither closing, closed nor errored. */
  close(): Promise<void> {
    const { promise } = (this.closing = Promise.withResolvers());
    if (this.state === 'writable') this.lock?.ready.resolve();
    this.#advance();
    return promise;
  }

  abort(reason: unknown): Promise<void> {
    if (!this.#settled) this.aborter.abort(reason);
    // The signal's listeners may have ended the stream.
    if (this.#settled) return Promise.resolve();
    if (this.#abort) return this.#abort.promise;
    const abort = { ...Promise.withResolvers<void>(), reason, late: this.state === 'erroring' };
    this.#abort = abort;
    if (!abort.late) this.#beginFailing(reason);
    return abort.promise;
  }

  fail(error: unknown): void {
    if (this.state !== 'writable') return;
    this.#dropSink();
    this.#beginFailing(error);
  }

  /** Settles `latch` if the stream has ended. */
  reportTo(latch: Latch | undefined): void {
    if (this.state === 'closed') latch?.resolve();
    else if (this.state === 'errored') latch?.reject(() => this.error);
  }

  get #settled(): boolean {
    return this.state === 'closed' || this.state === 'errored';
  }

  #started(): void {
    this.#busy = false;
    this.#advance();
  }

  #wrote(): void {
    this.#busy = false;
    this.#waiters.shift().resolve();
    this.#queue.shift();
    this.#updateFullness();
    this.#advance();
    if (!this.full) this.lock?.onRoom?.();
  }

  #writeFailed(error: unknown): void {
    if (this.state === 'writable') this.#dropSink();
    this.#waiters.shift().reject(error);
    this.#sinkFailed(error);
  }

  #measure(chunk: unknown, measure: Callback): number {
    try {
      return +(measure(chunk) as number);
    } catch (error) {
      this.fail(error);
      return 1;
    }
  }

  #dropSink(): Sink {
    const sink = this.#sink!;
    this.#sink = this.#size = undefined;
    return sink;
  }

  #updateFullness(): void {
    const full = this.#queue.total >= this.#highWaterMark;
    if (full === this.full || !this.open) return;
    this.full = full;
    if (full) this.lock?.ready.reset();
    else this.lock?.ready.resolve();
  }

  #advance(): void {
    if (this.#busy) return;
    if (this.state === 'erroring') {
      this.#finishFailing();
    } else if (this.#waiters.size > 0) {
      this.#busy = true;
      const outcome = this.#sink!.write(this.#queue.chunks.peek());
      if (outcome !== LATER) this.awaitWrite(outcome);
    } else if (this.closing) {
      this.#busy = true;
      after(
        this.#dropSink().close(),
        () => this.#closed(),
        (error) => this.#closeFailed(error),
      );
    }
  }

  /** A close that succeeds wins over an abort or an error that came meanwhile. */
  #closed(): void {
    this.closing!.resolve();
    this.#abort?.resolve();
    this.closing = this.#abort = this.error = undefined;
    this.state = 'closed';
    this.#report();
  }

  #closeFailed(error: unknown): void {
    this.closing!.reject(error);
    this.#abort?.reject(error);
    this.closing = this.#abort = undefined;
    this.#sinkFailed(error);
  }

  #sinkFailed(error: unknown): void {
    this.#busy = false;
    if (this.state === 'writable') this.#beginFailing(error);
    else this.#finishFailing();
  }

  #beginFailing(error: unknown): void {
    this.state = 'erroring';
    this.error = error;
    this.lock?.ready.reject(() => error);
    this.#advance();
  }

  #finishFailing(): void {
    this.state = 'errored';
    this.#queue.clear();
    while (this.#waiters.size > 0) this.#waiters.shift().reject(this.error);
    const abort = this.#abort;
    const sink = this.#dropSink();
    this.#abort = undefined;
    if (abort === undefined || abort.late) {
      abort?.reject(this.error);
      this.#reportFailure();
      return;
    }
    const aborted = () => {
      abort.resolve();
      this.#reportFailure();
    };
    after(sink.abort(abort.reason), aborted, (error) => {
      abort.reject(error);
      this.#reportFailure();
    });
  }

  #reportFailure(): void {
    this.closing?.reject(this.error);
    this.closing = undefined;
    this.#report();
  }

  #report(): void {
    this.reportTo(this.lock?.closed);
    this.reportTo(this.ended);
  }
}
