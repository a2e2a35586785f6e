import { type Context, currentContext, runInContext } from '../../async/context.ts';
import { ERR_INVALID_ARG_VALUE_RANGE } from '../../errors/common.ts';
import { defineInterface } from '../interface.ts';
import { checkInternal, INTERNAL } from './controllers.ts';
import { checkUnderlying, invalidState, wrongThis } from './errors.ts';
import { Inlet, type Sink } from './inlet.ts';
import { type Source, ValueOutlet } from './outlet.ts';
import { ReadableStream } from './readable.ts';
import {
  after,
  begin,
  type Callback,
  invoke,
  LATER,
  type Outcome,
  optionalCallback,
  outcomeOf,
  soon,
} from './steps.ts';
import { type GivenStrategy, ON_DEMAND, ONE_CHUNK, type Strategy, toStrategy } from './strategies.ts';
import { WritableStream } from './writable.ts';

type Transformer = Partial<
  Record<'cancel' | 'flush' | 'readableType' | 'start' | 'transform' | 'writableType', unknown>
>;

/** The sink of the writable side and the source of the readable one. A write waits until there is a pull. */
class Coupling implements Sink, Source {
  readonly inlet: Inlet;
  readonly outlet: ValueOutlet;
  backpressure = true;
  readonly #transformer: object;
  readonly #controller: TransformStreamDefaultController;
  readonly #start: Callback | undefined;
  readonly #transform: Callback;
  #flush: Callback | undefined;
  #cancel: Callback | undefined;
  /** The outcome of whichever of flush and cancel came first. */
  #ending: Promise<void> | undefined = undefined;
  #pulling = false;
  /** Whether the write of `chunk` waits for a pull. */
  #blocked = false;
  #chunk: unknown = undefined;
  #writerContext: Context = undefined;
  /** Bound when first needed, to keep a new stream small. */
  #onPulled: (() => void) | undefined = undefined;
  #onTransformFailed: ((error: unknown) => never) | undefined = undefined;

  constructor(stream: TransformStream, transformer: Transformer, writing: Strategy, reading: Strategy) {
    const { cancel, flush, readableType, start, transform, writableType } = transformer;
    this.#cancel = optionalCallback(cancel, 'transformer.cancel');
    this.#flush = optionalCallback(flush, 'transformer.flush');
    this.#start = optionalCallback(start, 'transformer.start');
    this.#transform = optionalCallback(transform, 'transformer.transform') ?? passOn;
    if (readableType !== undefined)
      throw ERR_INVALID_ARG_VALUE_RANGE('transformer.readableType', readableType);
    if (writableType !== undefined)
      throw ERR_INVALID_ARG_VALUE_RANGE('transformer.writableType', writableType);
    this.#transformer = transformer;
    this.#controller = new TransformStreamDefaultController(INTERNAL, stream);
    this.inlet = new Inlet(this, writing);
    this.outlet = new ValueOutlet(this, reading);
  }

  start(): void {
    // The standard has each side adopt the promise. Those two settle side by side, so one serves for both.
    const started = outcomeOf(Promise.resolve(begin(this.#start, this.#transformer, this.#controller)));
    this.inlet.start(started);
    this.outlet.start(started);
  }

  enqueue(chunk: unknown): void {
    const { outlet } = this;
    if (!outlet.open) throw invalidState('Unable to enqueue');
    try {
      outlet.enqueue(chunk);
    } catch (error) {
      this.#failWriting(error);
      throw outlet.error;
    }
    if (!this.backpressure && !outlet.wantsMore) this.#setBackpressure(true);
  }

  fail(error: unknown): void {
    this.outlet.fail(error);
    this.#failWriting(error);
  }

  terminate(): void {
    this.outlet.close();
    this.#failWriting(invalidState('TransformStream has been terminated'));
  }

  write(chunk: unknown): Outcome | typeof LATER {
    if (!this.backpressure) return this.#run(chunk);
    this.#blocked = true;
    this.#chunk = chunk;
    this.#writerContext = currentContext();
    return LATER;
  }

  close(): Outcome {
    return this.#end(this.#flush, this.#controller, this.outlet, () => this.outlet.close());
  }

  abort(reason: unknown): Outcome {
    return this.#end(this.#cancel, reason, this.outlet, () => this.outlet.fail(reason));
  }

  pull(): typeof LATER {
    this.#setBackpressure(false);
    this.#pulling = true;
    return LATER;
  }

  cancel(reason: unknown): Outcome {
    return this.#end(this.#cancel, reason, this.inlet, () => this.#failWriting(reason));
  }

  #setBackpressure(on: boolean): void {
    this.backpressure = on;
    if (this.#pulling) this.outlet.awaitPull();
    if (this.#blocked) soon((this.#onPulled ??= this.#resume.bind(this)));
    this.#pulling = this.#blocked = false;
  }

  #resume(): void {
    runInContext(this.#writerContext, this.#writeBlocked, this);
  }

  #writeBlocked(): void {
    const { inlet } = this;
    const chunk = this.#chunk;
    this.#chunk = this.#writerContext = undefined;
    inlet.awaitWrite(inlet.failed ? Promise.reject(inlet.error) : this.#run(chunk));
  }

  #run(chunk: unknown): Outcome {
    // The readable side was cancelled, and the writable one is about to fail. As in Node, this write does not.
    if (this.#ending) return undefined;
    const outcome = invoke(this.#transform, this.#transformer, chunk, this.#controller);
    return outcome?.catch((this.#onTransformFailed ??= this.#transformFailed.bind(this)));
  }

  #transformFailed(error: unknown): never {
    this.fail(error);
    throw error;
  }

  #failWriting(error: unknown): void {
    this.#flush = this.#cancel = undefined;
    this.inlet.fail(error);
    if (this.backpressure) this.#setBackpressure(false);
  }

  /** Runs the transformer's last callback, and then ends the `other` side. */
  #end(
    callback: Callback | undefined,
    argument: unknown,
    other: Inlet | ValueOutlet,
    finish: () => void,
  ): Outcome {
    if (this.#ending) return this.#ending;
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#ending = promise;
    const done = () => {
      if (other.state === 'errored') return reject(other.error);
      finish();
      resolve();
    };
    after(invoke(callback, this.#transformer, argument), done, (error) => {
      if (other === this.inlet) this.#failWriting(error);
      else other.fail(error);
      reject(error);
    });
    return promise;
  }
}

const kCoupling = Symbol('coupling');
const kReadable = Symbol('readable');
const kWritable = Symbol('writable');
const kControlled = Symbol('stream');

export class TransformStream {
  declare [kCoupling]: Coupling;
  declare [kReadable]: ReadableStream;
  declare [kWritable]: WritableStream;

  constructor(
    transformer: Transformer = {},
    writableStrategy: GivenStrategy = undefined,
    readableStrategy: GivenStrategy = undefined,
  ) {
    checkUnderlying(transformer, 'transformer');
    const writing = toStrategy(writableStrategy, 'writableStrategy', ONE_CHUNK);
    const reading = toStrategy(readableStrategy, 'readableStrategy', ON_DEMAND);
    const coupling = new Coupling(this, transformer, writing, reading);
    this[kCoupling] = coupling;
    this[kReadable] = new ReadableStream(coupling.outlet);
    this[kWritable] = new WritableStream(coupling.inlet);
    coupling.start();
  }

  get readable(): ReadableStream {
    return this?.[kReadable] ?? wrongThis('TransformStream');
  }

  get writable(): WritableStream {
    return this?.[kWritable] ?? wrongThis('TransformStream');
  }
}

/** A TransformStream whose sides are coupled elsewhere. */
export function transformOver(readable: ReadableStream, writable: WritableStream): TransformStream {
  return Object.assign(Object.create(TransformStream.prototype), {
    [kReadable]: readable,
    [kWritable]: writable,
  });
}

const couplingOf = (face: TransformStreamDefaultController) =>
  (face?.[kControlled] ?? wrongThis('TransformStreamDefaultController'))[kCoupling];

function passOn(chunk: unknown, controller: unknown): void {
  couplingOf(controller as TransformStreamDefaultController).enqueue(chunk);
}

export class TransformStreamDefaultController {
  declare [kControlled]: TransformStream;

  constructor(key: unknown = undefined, stream?: TransformStream) {
    checkInternal(key);
    this[kControlled] = stream!;
  }

  get desiredSize(): number | null {
    return couplingOf(this).outlet.desiredSize;
  }

  enqueue(chunk: unknown = undefined): void {
    couplingOf(this).enqueue(chunk);
  }

  error(reason: unknown = undefined): void {
    couplingOf(this).fail(reason);
  }

  terminate(): void {
    couplingOf(this).terminate();
  }
}

defineInterface(TransformStream, (stream) => ({
  readable: stream.readable,
  writable: stream.writable,
  backpressure: stream[kCoupling]?.backpressure,
}));
defineInterface(TransformStreamDefaultController, (controller) => ({ stream: controller[kControlled] }));
