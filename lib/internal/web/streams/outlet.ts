// An outlet is all the state of a readable stream. The standard's stream, controller and reader are faces of it.
import { Queue } from '../../queue.ts';
import { invalidState } from './errors.ts';
import { after, type Callback, ignore, LATER, Latch, type Outcome } from './steps.ts';
import { checkSize, SizedQueue, type Strategy } from './strategies.ts';

export interface Source {
  /** After LATER, the source calls `awaitPull` or `endPull`. */
  pull(): Outcome | typeof LATER;
  cancel(reason: unknown): Outcome;
}

/** One read. Exactly one method is called, perhaps before the read returns. */
export interface Read {
  onChunk(chunk: unknown): void;
  /** A read into a view gets its memory back, unless the stream was cancelled. */
  onEnd(emptyView?: ArrayBufferView): void;
  onError(error: unknown): void;
}

const readerReleased = () => invalidState('Reader released');

/** The sole right to read from an outlet. */
export class ReadLock {
  /** Undefined once released. */
  outlet: Outlet | undefined;
  byob: boolean;
  readonly closed = new Latch();

  constructor(outlet: Outlet, byob = false) {
    if (outlet.lock) throw invalidState('ReadableStream is locked');
    outlet.lock = this;
    this.outlet = outlet;
    this.byob = byob;
    outlet.reportTo(this.closed);
  }

  release(): void {
    const { outlet } = this;
    if (outlet === undefined) return;
    this.outlet = undefined;
    this.closed.reject(readerReleased);
    outlet.unlock();
  }
}

export abstract class Outlet {
  state: 'readable' | 'closed' | 'errored' = 'readable';
  error: unknown = undefined;
  disturbed = false;
  closeRequested = false;
  lock: ReadLock | undefined = undefined;
  /** For those who watch the stream without locking it. */
  ended: Latch | undefined = undefined;
  readonly reads = new Queue<Read>();
  readonly highWaterMark: number;
  /** Dropped once nothing more will be asked of it. */
  #source: Source | undefined;
  /** Whether start or a pull is under way, and whether another pull was wanted meanwhile. */
  #busy = true;
  #pullAgain = false;
  readonly #failed = (error: unknown) => this.fail(error);
  readonly endPull = () => {
    this.#busy = false;
    if (!this.#pullAgain) return;
    this.#pullAgain = false;
    this.pullIfNeeded();
  };

  constructor(source: Source, highWaterMark: number) {
    this.#source = source;
    this.highWaterMark = highWaterMark;
  }

  /** The size of the queue, in the strategy's units. */
  abstract get queued(): number;
  abstract get hasChunk(): boolean;
  /** Reads the first chunk of the queue, which must have one. */
  abstract take(): unknown;
  protected abstract dropQueue(): void;

  get open(): boolean {
    return !this.closeRequested && this.state === 'readable';
  }

  get desiredSize(): number | null {
    if (this.state === 'readable') return this.highWaterMark - this.queued;
    return this.state === 'closed' ? 0 : null;
  }

  get wantsMore(): boolean {
    return this.open && (this.reads.size > 0 || this.highWaterMark > this.queued);
  }

  /** Nothing is pulled until this is called and `outcome` has settled. */
  start(outcome?: Outcome): this {
    this.#pullAgain = true;
    this.awaitPull(outcome);
    return this;
  }

  awaitPull(outcome?: Outcome): void {
    after(outcome, this.endPull, this.#failed);
  }

  read(read: Read): void {
    this.disturbed = true;
    if (this.hasChunk) read.onChunk(this.take());
    else if (this.state === 'readable') this.wait(read);
    else if (this.state === 'closed') read.onEnd();
    else read.onError(this.error);
  }

  cancel(reason: unknown): Promise<void> {
    this.disturbed = true;
    if (this.state === 'closed') return Promise.resolve();
    if (this.state === 'errored') return Promise.reject(this.error);
    const source = this.#source!;
    this.finish();
    this.endReads();
    this.dropQueue();
    return after(source.cancel(reason), ignore);
  }

  fail(error: unknown): void {
    if (this.state !== 'readable') return;
    this.dropQueue();
    this.error = error;
    this.#settle('errored');
    this.#failReads(error);
  }

  /** Settles `latch` if the stream has ended. */
  reportTo(latch: Latch | undefined): void {
    if (this.state === 'closed') latch?.resolve();
    else if (this.state === 'errored') latch?.reject(() => this.error);
  }

  unlock(): void {
    this.lock = undefined;
    if (this.reads.size > 0) this.#failReads(invalidState('Releasing reader'));
  }

  protected wait(read: Read): void {
    this.reads.push(read);
    this.pullIfNeeded();
  }

  protected pullIfNeeded(): void {
    if (!this.wantsMore) return;
    if (this.#busy) {
      this.#pullAgain = true;
      return;
    }
    this.#busy = true;
    const outcome = this.#source!.pull();
    if (outcome !== LATER) this.awaitPull(outcome);
  }

  protected afterTake(): void {
    this.disturbed = true;
    if (this.closeRequested && !this.hasChunk) this.finish();
    else this.pullIfNeeded();
  }

  /** Reads into views stay pending, until the source gives their memory back. */
  protected finish(): void {
    this.#settle('closed');
    if (!this.lock?.byob) this.endReads();
  }

  protected endReads(): void {
    while (this.reads.size > 0) this.reads.shift().onEnd();
  }

  #failReads(error: unknown): void {
    while (this.reads.size > 0) this.reads.shift().onError(error);
  }

  #settle(state: 'closed' | 'errored'): void {
    this.state = state;
    this.#source = undefined;
    this.reportTo(this.ended);
    this.reportTo(this.lock?.closed);
  }
}

/** The outlet of a stream of any values. */
export class ValueOutlet extends Outlet {
  readonly #queue = new SizedQueue();
  readonly #size: Callback | undefined;

  constructor(source: Source, { highWaterMark, size }: Strategy) {
    super(source, highWaterMark);
    this.#size = size;
  }

  get queued(): number {
    return this.#queue.total;
  }

  get hasChunk(): boolean {
    return this.#queue.chunks.size > 0;
  }

  take(): unknown {
    const chunk = this.#queue.shift();
    this.afterTake();
    return chunk;
  }

  enqueue(chunk: unknown): void {
    if (!this.open) return;
    if (this.reads.size > 0) this.reads.shift().onChunk(chunk);
    else if (this.#size === undefined) this.#queue.push(chunk, 1);
    else this.#measureAndPush(chunk, this.#size);
    this.pullIfNeeded();
  }

  close(): void {
    if (!this.open) return;
    this.closeRequested = true;
    if (!this.hasChunk) this.finish();
  }

  protected dropQueue(): void {
    this.#queue.clear();
  }

  #measureAndPush(chunk: unknown, measure: Callback): void {
    try {
      const size = +(measure(chunk) as number);
      checkSize(size);
      // The callback may have ended the stream.
      if (this.state === 'readable') this.#queue.push(chunk, size);
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }
}
