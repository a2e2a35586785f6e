// Splits one outlet into two. The source is read as fast as the faster branch, and cancelled when both are.
import { lazy } from '../../lazy.ts';
import { ByteOutlet, type View } from './byte-outlet.ts';
import { type Outlet, type Read, ReadLock, type Source, ValueOutlet } from './outlet.ts';
import { LATER, type Outcome, soon } from './steps.ts';
import { ONE_CHUNK } from './strategies.ts';

const cloning = lazy(() => import('../structured-clone.ts'));

type Side = 0 | 1;
const SIDES = [0, 1] as const;

abstract class Tee<Branch extends ValueOutlet | ByteOutlet> implements Read {
  readonly branches: Branch[];
  protected readonly source: Branch;
  protected readonly lock: ReadLock;
  protected readonly cancelled = [false, false];
  readonly #reasons: unknown[] = [undefined, undefined];
  readonly #sourceCancelled = Promise.withResolvers<void>();
  #reading = false;
  /** The first branch, by position, that asked for more during the current read. */
  #asking: Side | undefined = undefined;
  #chunk: unknown = undefined;
  readonly #share = () => {
    const chunk = this.#chunk;
    const { cancelled } = this;
    this.#chunk = this.#asking = undefined;
    try {
      const copy = cancelled[0] || cancelled[1] ? chunk : this.copy(chunk);
      if (!cancelled[0]) this.deliver(0, chunk, copy);
      if (!cancelled[1]) this.deliver(1, chunk, copy);
    } catch (error) {
      this.#failBranches(error);
      this.#sourceCancelled.resolve(this.source.cancel(error));
      return;
    }
    this.#reading = false;
    if (this.#asking !== undefined) this.#request(this.#asking);
  };

  constructor(source: Branch, makeBranch: (source: Source) => Branch) {
    this.source = source;
    this.lock = new ReadLock(source);
    this.branches = SIDES.map((side) =>
      makeBranch({ pull: () => this.pull(side), cancel: (reason) => this.#cancel(side, reason) }),
    );
    for (const branch of this.branches) branch.start();
    this.lock.closed.promise.catch((error) => {
      this.#failBranches(error);
      this.#endCancelling();
    });
  }

  protected abstract read(side: Side): void;
  protected abstract copy(chunk: unknown): unknown;
  protected abstract deliver(side: Side, chunk: unknown, copy: unknown): void;
  protected abstract close(emptyView: View | undefined): void;

  onChunk(chunk: unknown): void {
    this.#chunk = chunk;
    // An error takes a microtask to reach the branches, and a chunk read after it must not overtake it.
    soon(this.#share);
  }

  onEnd(emptyView?: ArrayBufferView): void {
    this.#reading = false;
    this.close(emptyView as View | undefined);
    this.#endCancelling();
  }

  onError(): void {
    this.#reading = false;
  }

  protected pull(side: Side): typeof LATER | undefined {
    this.#request(side);
    return undefined;
  }

  #request(side: Side): void {
    if (this.#reading) {
      if (this.#asking !== 0) this.#asking = side;
    } else {
      this.#reading = true;
      this.read(side);
    }
  }

  #cancel(side: Side, reason: unknown): Outcome {
    this.cancelled[side] = true;
    this.#reasons[side] = reason;
    if (!this.cancelled.includes(false)) this.#sourceCancelled.resolve(this.source.cancel(this.#reasons));
    return this.#sourceCancelled.promise;
  }

  #failBranches(error: unknown): void {
    for (const branch of this.branches) branch.fail(error);
  }

  /** The source has ended, so a branch that was cancelled alone need wait no longer. */
  #endCancelling(): void {
    if (this.cancelled.includes(false)) this.#sourceCancelled.resolve();
  }
}

class ValueTee extends Tee<ValueOutlet> {
  readonly #clone: boolean;

  constructor(source: ValueOutlet, clone: boolean) {
    super(source, (branch) => new ValueOutlet(branch, ONE_CHUNK));
    this.#clone = clone;
  }

  /** Only one read is made at a time anyway, and none lends memory, so the branch need not wait a microtask. */
  protected override pull(side: Side): typeof LATER {
    super.pull(side);
    this.branches[side].endPull();
    return LATER;
  }

  protected read(): void {
    this.source.read(this);
  }

  protected copy(chunk: unknown): unknown {
    return this.#clone ? cloning().structuredClone(chunk) : chunk;
  }

  protected deliver(side: Side, chunk: unknown, copy: unknown): void {
    this.branches[side].enqueue(side === 0 ? chunk : copy);
  }

  protected close(): void {
    for (const branch of this.branches) branch.close();
  }
}

class ByteTee extends Tee<ByteOutlet> {
  /** The branch whose memory the current read fills, if any. */
  #lender: Side | undefined = undefined;

  constructor(source: ByteOutlet) {
    super(source, (branch) => new ByteOutlet(branch, 0));
  }

  protected read(side: Side): void {
    const view = this.branches[side].loan?.view;
    this.#lender = view ? side : undefined;
    this.lock.byob = !!view;
    if (view) this.source.readInto(view, 1, this);
    else this.source.read(this);
  }

  protected copy(chunk: Uint8Array): Uint8Array {
    return new Uint8Array(chunk);
  }

  protected deliver(side: Side, chunk: View, copy: View): void {
    if (side === this.#lender) this.branches[side].respond(chunk.byteLength, chunk);
    else this.branches[side].enqueue(side === 0 && this.#lender === undefined ? chunk : copy);
  }

  protected close(emptyView: View | undefined): void {
    for (const side of SIDES) this.branches[side].end(side === this.#lender ? emptyView : undefined);
  }
}

/** With `clone`, the second branch gets a structured clone of each value. Bytes are always copied. */
export function tee(source: Outlet, clone: boolean): Outlet[] {
  return (source instanceof ByteOutlet ? new ByteTee(source) : new ValueTee(source as ValueOutlet, clone))
    .branches;
}
