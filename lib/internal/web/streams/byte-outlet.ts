// The outlet of a byte stream. Memory changes hands by transfer, so only one party can touch it at a time.
import { FastBuffer } from '../../buffer/fast-buffer.ts';
import { ERR_INVALID_ARG_VALUE, ERR_INVALID_ARG_VALUE_RANGE } from '../../errors/common.ts';
import { Queue } from '../../queue.ts';
import { invalidState } from './errors.ts';
import { Outlet, type Read, type Source } from './outlet.ts';

export type View = ArrayBufferView<ArrayBuffer>;
type ViewType = {
  new (buffer: ArrayBuffer, offset: number, length: number): View;
  BYTES_PER_ELEMENT?: number;
};

function typeOf(view: View): ViewType {
  if (view instanceof FastBuffer) return FastBuffer as ViewType;
  return Reflect.get(globalThis, (view as Uint8Array)[Symbol.toStringTag]);
}

/** Memory that a read lent, to be filled. */
class Target {
  buffer: ArrayBuffer;
  readonly bufferLength: number;
  readonly offset: number;
  readonly length: number;
  readonly type: ViewType;
  readonly elementSize: number;
  /** The read is answered once this many bytes are filled. */
  readonly minimum: number;
  filled = 0;
  /** Its reader was released, so what is put in it joins the queue. */
  orphaned = false;

  constructor(view: View, minElements: number) {
    this.offset = view.byteOffset;
    this.length = view.byteLength;
    this.type = typeOf(view);
    this.elementSize = this.type.BYTES_PER_ELEMENT ?? 1;
    this.minimum = minElements * this.elementSize;
    this.buffer = view.buffer.transferToFixedLength();
    this.bufferLength = this.buffer.byteLength;
  }

  get unfilled(): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.buffer, this.offset + this.filled, this.length - this.filled);
  }

  get result(): View {
    return new this.type(this.buffer, this.offset, this.filled / this.elementSize);
  }

  /** Takes the last `count` filled bytes out, as a copy. */
  takeBack(count: number): Uint8Array {
    this.filled -= count;
    return this.unfilled.slice(0, count);
  }
}

/** The source's loan of the first target. It ends when `outlet` is cleared. */
export interface Loan {
  outlet: ByteOutlet | undefined;
  view: Uint8Array<ArrayBuffer> | null;
  /** The ReadableStreamBYOBRequest that stands for it. */
  face: object | undefined;
}

export class ByteOutlet extends Outlet {
  readonly #chunks = new Queue<Uint8Array>();
  readonly #targets = new Queue<Target>();
  readonly #autoAllocate: number | undefined;
  #queuedBytes = 0;
  #loan: Loan | undefined = undefined;

  constructor(source: Source, highWaterMark: number, autoAllocate?: number) {
    super(source, highWaterMark);
    this.#autoAllocate = autoAllocate;
  }

  get queued(): number {
    return this.#queuedBytes;
  }

  get hasChunk(): boolean {
    return this.#queuedBytes > 0;
  }

  get loan(): Loan | undefined {
    if (this.#targets.size > 0)
      this.#loan ??= { outlet: this, view: this.#targets.peek().unfilled, face: undefined };
    return this.#loan;
  }

  take(): Uint8Array {
    const chunk = this.#chunks.shift();
    this.#queuedBytes -= chunk.length;
    this.afterTake();
    return chunk;
  }

  readInto(view: View, minElements: number, read: Read): void {
    this.disturbed = true;
    if (this.state === 'errored') {
      read.onError(this.error);
      return;
    }
    let target: Target;
    try {
      target = new Target(view, minElements);
    } catch (error) {
      read.onError(error);
      return;
    }
    if (this.#targets.size === 0) {
      if (this.state === 'closed') {
        read.onEnd(target.result);
        return;
      }
      if (this.#fill(target)) {
        this.afterTake();
        read.onChunk(target.result);
        return;
      }
      if (this.closeRequested) {
        this.fail(invalidState('Partial read'));
        read.onError(this.error);
        return;
      }
    }
    this.#targets.push(target);
    if (this.#targets.size === 1) super.wait(read);
    else this.reads.push(read);
  }

  enqueue({ buffer, byteOffset, byteLength }: View): void {
    if (this.open) this.adopt(new Uint8Array(buffer.transferToFixedLength(), byteOffset, byteLength));
  }

  /** Enqueues memory that nothing else refers to. */
  adopt(chunk: Uint8Array): void {
    if (!this.open) return;
    const targets = this.#targets;
    if (targets.size > 0) {
      const first = targets.peek();
      if (first.buffer.detached) throw invalidState('Destination ArrayBuffer is detached');
      this.#endLoan();
      first.buffer = first.buffer.transfer();
      if (first.orphaned) this.#absorb(targets.shift());
    }
    if (this.lock?.byob) {
      this.#push(chunk);
      this.#answer(this.#fillTargets());
    } else {
      this.#serveQueue();
      if (this.reads.size === 0) this.#push(chunk);
      else this.#serve(chunk);
    }
    this.pullIfNeeded();
  }

  close(): void {
    if (!this.open) return;
    if (this.hasChunk) {
      this.closeRequested = true;
      return;
    }
    const first = this.#targets.size > 0 ? this.#targets.peek() : undefined;
    if (first && first.filled % first.elementSize !== 0) {
      this.fail(invalidState('Partial read'));
      throw this.error;
    }
    this.finish();
  }

  /** Closes, and gives a waiting read its memory back: as `emptyView`, if the source had transferred it. */
  end(emptyView?: View): void {
    try {
      this.close();
    } catch {
      // It ended inside an element of a read's view, and has failed with that error.
    }
    if (this.state === 'closed' && this.#targets.size > 0) this.respond(0, emptyView);
  }

  /** Ends the loan. The source wrote `count` bytes, at the start of `view` if it transferred the memory. */
  respond(count: number, view?: View): void {
    const first = this.#targets.peek();
    const refuse = (make: typeof ERR_INVALID_ARG_VALUE) =>
      view ? make('view', view) : make('bytesWritten', count);
    if (!(this.state === 'closed' ? count === 0 : count > 0)) throw refuse(ERR_INVALID_ARG_VALUE);
    const misplaced =
      view &&
      (view.byteOffset !== first.offset + first.filled || view.buffer.byteLength !== first.bufferLength);
    if (misplaced || first.filled + count > first.length) throw refuse(ERR_INVALID_ARG_VALUE_RANGE);

    first.buffer = (view ?? first).buffer.transferToFixedLength();
    this.#endLoan();
    first.filled += count;
    if (this.state === 'closed') this.#returnTargets();
    else this.#advance(first);
    this.pullIfNeeded();
  }

  override unlock(): void {
    // The source may be writing into the first target.
    const targets = this.#targets;
    if (targets.size > 0) {
      const first = targets.shift();
      while (targets.size > 0) targets.shift();
      first.orphaned = true;
      targets.push(first);
    }
    super.unlock();
  }

  protected override wait(read: Read): void {
    if (this.#autoAllocate !== undefined) {
      try {
        this.#targets.push(new Target(new Uint8Array(this.#autoAllocate), 1));
      } catch (error) {
        read.onError(error);
        return;
      }
    }
    super.wait(read);
  }

  protected dropQueue(): void {
    this.#endLoan();
    while (this.#targets.size > 0) this.#targets.shift();
    while (this.#chunks.size > 0) this.#chunks.shift();
    this.#queuedBytes = 0;
  }

  #endLoan(): void {
    if (this.#loan === undefined) return;
    this.#loan.outlet = undefined;
    this.#loan.view = null;
    this.#loan = undefined;
  }

  #push(chunk: Uint8Array): void {
    this.#chunks.push(chunk);
    this.#queuedBytes += chunk.length;
  }

  #absorb(orphan: Target): void {
    if (orphan.filled > 0) this.#push(orphan.takeBack(orphan.filled));
  }

  /** Answers a plain read, which then has no use for the memory allocated for it. */
  #serve(chunk: Uint8Array): void {
    if (this.#targets.size > 0) this.#targets.shift();
    this.reads.shift().onChunk(chunk);
  }

  #serveQueue(): void {
    while (this.reads.size > 0 && this.hasChunk) {
      if (this.#targets.size > 0) this.#targets.shift();
      this.reads.shift().onChunk(this.take());
    }
  }

  /** Moves queued bytes into `target`, and says whether its read can be answered. */
  #fill(target: Target): boolean {
    const reachable = Math.min(target.filled + this.#queuedBytes, target.length);
    const whole = reachable - (reachable % target.elementSize);
    const ready = whole >= target.minimum;
    const goal = ready ? whole : reachable;
    while (target.filled < goal) {
      const chunk = this.#chunks.shift();
      const count = Math.min(chunk.length, goal - target.filled);
      target.unfilled.set(chunk.subarray(0, count));
      if (count < chunk.length) this.#chunks.unshift(chunk.subarray(count));
      target.filled += count;
      this.#queuedBytes -= count;
    }
    return ready;
  }

  #fillTargets(ready: Target[] = []): Target[] {
    const targets = this.#targets;
    while (targets.size > 0 && this.hasChunk && this.#fill(targets.peek())) ready.push(targets.shift());
    return ready;
  }

  /** Resolving a promise can run a program's code, so reads are answered only once the books are straight. */
  #answer(targets: Target[]): void {
    const ended = this.state === 'closed';
    const reads = targets.map(() => this.reads.shift());
    for (const [index, { result }] of targets.entries()) {
      if (ended) reads[index].onEnd(result);
      else reads[index].onChunk(result);
    }
  }

  #advance(first: Target): void {
    if (first.orphaned) {
      this.#absorb(this.#targets.shift());
      this.#answer(this.#fillTargets());
      this.#serveQueue();
    } else if (first.filled >= first.minimum) {
      this.#targets.shift();
      const partial = first.filled % first.elementSize;
      if (partial > 0) this.#push(first.takeBack(partial));
      this.#answer(this.#fillTargets([first]));
    }
  }

  #returnTargets(): void {
    const targets = this.#targets;
    if (targets.peek().orphaned) targets.shift();
    this.#answer(Array.from({ length: this.reads.size }, () => targets.shift()));
  }
}
