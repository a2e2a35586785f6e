import { checkBoolean } from '../../check.ts';
import { ERR_INVALID_ARG_VALUE, ERR_INVALID_ARG_VALUE_RANGE } from '../../errors/common.ts';
import { defineInterface, toDictionary } from '../interface.ts';
import { ByteOutlet } from './byte-outlet.ts';
import { INTERNAL, ReadableByteStreamController, ReadableStreamDefaultController } from './controllers.ts';
import { checkUnderlying, rejectState, rejectThis, wrongThis } from './errors.ts';
import { outletOver, StreamIterator } from './iteration.ts';
import { Outlet, type Source, ValueOutlet } from './outlet.ts';
import { type PipeOptions, pipe } from './pipe.ts';
import { kOutlet, outletOf, ReadableStreamBYOBReader, ReadableStreamDefaultReader } from './readers.ts';
import { begin, type Callback, ignore, invoke, type Outcome, optionalCallback } from './steps.ts';
import { type GivenStrategy, ON_DEMAND, ONE_CHUNK, toStrategy } from './strategies.ts';
import { tee } from './tee.ts';
import { inletOf } from './writable.ts';

type UnderlyingSource = Partial<
  Record<'autoAllocateChunkSize' | 'cancel' | 'pull' | 'start' | 'type', unknown>
>;

function toChunkSize(given: unknown): number | undefined {
  if (given === undefined) return undefined;
  const size = Math.trunc(given as number);
  if (!(size > 0 && Number.isSafeInteger(size)))
    throw ERR_INVALID_ARG_VALUE('source.autoAllocateChunkSize', given);
  return size;
}

class ProgramSource implements Source {
  readonly outlet: Outlet;
  readonly #underlying: object;
  readonly #controller: object;
  readonly #cancel: Callback | undefined;
  readonly #pull: Callback | undefined;
  readonly #start: Callback | undefined;

  constructor(underlying: UnderlyingSource, strategy: GivenStrategy) {
    const { autoAllocateChunkSize, cancel, pull, start, type } = underlying;
    this.#underlying = underlying;
    this.#cancel = optionalCallback(cancel, 'source.cancel');
    this.#pull = optionalCallback(pull, 'source.pull');
    this.#start = optionalCallback(start, 'source.start');
    if (type === undefined) {
      const outlet = new ValueOutlet(this, toStrategy(strategy, 'strategy', ONE_CHUNK));
      this.#controller = new ReadableStreamDefaultController(INTERNAL, outlet);
      this.outlet = outlet;
    } else {
      if (`${type}` !== 'bytes') throw ERR_INVALID_ARG_VALUE('source.type', type);
      const { highWaterMark, size } = toStrategy(strategy, 'strategy', ON_DEMAND);
      if (size) throw ERR_INVALID_ARG_VALUE_RANGE('strategy.size', size);
      const outlet = new ByteOutlet(this, highWaterMark, toChunkSize(autoAllocateChunkSize));
      this.#controller = new ReadableByteStreamController(INTERNAL, outlet);
      this.outlet = outlet;
    }
  }

  start(): void {
    const outcome = begin(this.#start, this.#underlying, this.#controller);
    // With nothing to pull, only a failure can be seen, so the outlet is left waiting for its start.
    if (this.#pull !== undefined) this.outlet.start(outcome);
    else outcome?.then(undefined, (error) => this.outlet.fail(error));
  }

  pull(): Outcome {
    return invoke(this.#pull, this.#underlying, this.#controller);
  }

  cancel(reason: unknown): Outcome {
    return invoke(this.#cancel, this.#underlying, reason);
  }
}

const own = (stream: ReadableStream) => stream?.[kOutlet] ?? wrongThis('ReadableStream');
const streamOver = (outlet: Outlet) => new ReadableStream(outlet);

export class ReadableStream {
  declare [kOutlet]: Outlet;

  /** The runtime may pass an outlet of its own making. */
  constructor(underlying: UnderlyingSource | Outlet = {}, strategy: GivenStrategy = undefined) {
    if (underlying instanceof Outlet) {
      this[kOutlet] = underlying;
      return;
    }
    checkUnderlying(underlying, 'source');
    const source = new ProgramSource(underlying, strategy);
    this[kOutlet] = source.outlet;
    source.start();
  }

  static from(iterable: unknown): ReadableStream {
    return streamOver(outletOver(iterable));
  }

  get locked(): boolean {
    return own(this).lock !== undefined;
  }

  cancel(reason: unknown = undefined): Promise<void> {
    if (!this?.[kOutlet]) return rejectThis('ReadableStream');
    return this[kOutlet].lock ? rejectState('ReadableStream is locked') : this[kOutlet].cancel(reason);
  }

  getReader(options: { mode?: 'byob' } | undefined = undefined) {
    own(this);
    const { mode } = toDictionary(options, 'options');
    if (mode === undefined) return new ReadableStreamDefaultReader(this);
    if (`${mode}` !== 'byob') throw ERR_INVALID_ARG_VALUE('options.mode', mode);
    return new ReadableStreamBYOBReader(this);
  }

  pipeThrough<T>(
    transform: { readable: T; writable: unknown },
    options: PipeOptions | undefined = undefined,
  ): T {
    const outlet = own(this);
    const readable = transform?.readable;
    outletOf(readable, 'transform.readable');
    pipe(outlet, inletOf(transform.writable, 'transform.writable'), options).catch(ignore);
    return readable;
  }

  pipeTo(destination: unknown, options: PipeOptions | undefined = undefined): Promise<void> {
    try {
      return pipe(own(this), inletOf(destination, 'transform.writable'), options);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  tee(): ReadableStream[] {
    return tee(own(this), false).map(streamOver);
  }

  values(options: { preventCancel?: boolean } | undefined = undefined): StreamIterator {
    return new StreamIterator(own(this), !!toDictionary(options, 'options').preventCancel);
  }
}

export function ReadableStreamTee(stream: unknown, cloneForBranch2 = false): ReadableStream[] {
  const outlet = outletOf(stream, 'stream');
  checkBoolean(cloneForBranch2, 'cloneForBranch2');
  return tee(outlet, cloneForBranch2).map(streamOver);
}

defineInterface(ReadableStream, ({ [kOutlet]: outlet }) => ({
  locked: outlet.lock !== undefined,
  state: outlet.state,
  supportsBYOB: outlet instanceof ByteOutlet,
}));
Object.defineProperty(ReadableStream.prototype, Symbol.asyncIterator, {
  value: ReadableStream.prototype.values,
  writable: true,
  configurable: true,
});
