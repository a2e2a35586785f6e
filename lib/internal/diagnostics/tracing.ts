// Groups of channels that report the stages of one operation.
import { checkFunction } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { isPromise } from '../util/types.ts';
import { Channel, programChannel, type Subscriber } from './channel.ts';

const warnings = lazy(() => import('../process/warning.ts'));

type Context = { result?: unknown; error?: unknown } & Record<string, unknown>;
type Traced<T> = (...args: never[]) => T;
type Source<Stage extends string> = string | Record<Stage, Channel>;

class ChannelGroup<Stage extends string> {
  readonly #channels: [Stage, Channel][];

  constructor(stages: Stage[], source: Source<Stage>, open: (name: string) => Channel) {
    if (typeof source !== 'string' && (typeof source !== 'object' || source === null)) {
      throw ERR_INVALID_ARG_TYPE('nameOrChannels', ['string', 'object', 'TracingChannel'], source);
    }
    this.#channels = stages.map((stage) => {
      const value = typeof source === 'string' ? open(`tracing:${source}:${stage}`) : source[stage];
      if (Object.getPrototypeOf(value) !== Channel.prototype) {
        throw ERR_INVALID_ARG_TYPE(`nameOrChannels.${stage}`, 'Channel', value);
      }
      Object.defineProperty(this, stage, { value });
      return [stage, value];
    });
  }

  subscribe(handlers: Partial<Record<Stage, Subscriber>>): void {
    for (const [stage, channel] of this.#channels) if (handlers[stage]) channel.subscribe(handlers[stage]);
  }

  /** False if any of the handlers was not subscribed. */
  unsubscribe(handlers: Partial<Record<Stage, Subscriber>>): boolean {
    const missed = this.#channels.filter(
      ([stage, channel]) => handlers[stage] && !channel.unsubscribe(handlers[stage]),
    );
    return missed.length === 0;
  }
}

/** Runs `body` inside the stores of `start`, between a publication there and one on `end`. */
function between<T>(start: Channel, end: Channel, context: object, body: () => T): T {
  return start.runStores(context, () => {
    try {
      return body();
    } finally {
      end.publish(context);
    }
  });
}

export class BoundedChannel extends ChannelGroup<'start' | 'end'> {
  declare readonly start: Channel;
  declare readonly end: Channel;

  constructor(nameOrChannels: Source<'start' | 'end'>) {
    super(['start', 'end'], nameOrChannels, programChannel);
  }

  get hasSubscribers(): boolean {
    return this.start.hasSubscribers || this.end.hasSubscribers;
  }

  withScope(context: object = {}): Disposable {
    const scope = new DisposableStack();
    if (!this.hasSubscribers) return scope;
    scope.use(this.start.withStoreScope(context));
    scope.defer(() => this.end.publish(context));
    return scope;
  }

  run<T>(context: object | undefined, fn: Traced<T>, thisArg?: unknown, ...args: unknown[]): T {
    return between(this.start, this.end, context ?? {}, () => Reflect.apply(fn, thisArg, args));
  }
}

const orBlank = (context: Context | undefined): Context =>
  context === undefined ? Object.create(null) : context;

/** Were the callers to keep their `args` themselves, V8 would build that list even when nobody subscribes. */
function bound<T>(fn: Traced<T>, thisArg: unknown, ...args: unknown[]): () => T {
  return () => Reflect.apply(fn, thisArg, args);
}

type Stage = 'start' | 'end' | 'asyncStart' | 'asyncEnd' | 'error';

export class TracingChannel extends ChannelGroup<Stage> {
  declare readonly start: Channel;
  declare readonly end: Channel;
  declare readonly asyncStart: Channel;
  declare readonly asyncEnd: Channel;
  declare readonly error: Channel;

  constructor(nameOrChannels: Source<Stage>, open: (name: string) => Channel = programChannel) {
    super(['start', 'end', 'asyncStart', 'asyncEnd', 'error'], nameOrChannels, open);
  }

  get hasSubscribers(): boolean {
    const { start, end, asyncStart, asyncEnd, error } = this;
    return (
      start.hasSubscribers ||
      end.hasSubscribers ||
      asyncStart.hasSubscribers ||
      asyncEnd.hasSubscribers ||
      error.hasSubscribers
    );
  }

  traceSync<T>(
    fn: Traced<T>,
    given: Context | undefined = undefined,
    thisArg?: unknown,
    ...args: unknown[]
  ): T {
    if (!this.hasSubscribers) return Reflect.apply(fn, thisArg, args);
    const context = orBlank(given);
    const call = bound(fn, thisArg, ...args);
    return this.#call(context, () => (context.result = call()));
  }

  tracePromise<T>(
    fn: Traced<T>,
    given: Context | undefined = undefined,
    thisArg?: unknown,
    ...args: unknown[]
  ): T {
    if (!this.hasSubscribers) return Reflect.apply(fn, thisArg, args);
    const context = orBlank(given);
    const call = bound(fn, thisArg, ...args);
    const fulfilled = (result: unknown) => {
      context.result = result;
      return between(this.asyncStart, this.asyncEnd, context, () => result);
    };
    const rejected = (error: unknown) => {
      this.#fail(context, error);
      between(this.asyncStart, this.asyncEnd, context, () => {});
    };
    return this.#call(context, () => {
      const result = call() as T & Partial<PromiseLike<unknown>>;
      if (isPromise(result) && Object.getPrototypeOf(result) === Promise.prototype) {
        // The derived promise is returned, so that a rejection that nobody handles is still reported.
        return result.then(fulfilled, (error) => {
          rejected(error);
          throw error;
        }) as T;
      }
      if (typeof result?.then === 'function') {
        result.then(fulfilled, rejected);
      } else {
        const name = fn.name || '<anonymous>';
        warnings().emitWarning(
          `tracePromise was called with the function '${name}', which returned a non-thenable.`,
        );
        context.result = result;
      }
      return result;
    });
  }

  traceCallback<T>(
    fn: Traced<T>,
    position = -1,
    given: Context | undefined = undefined,
    thisArg?: unknown,
    ...args: unknown[]
  ): T {
    if (!this.hasSubscribers) return Reflect.apply(fn, thisArg, args);
    const context = orBlank(given);
    const callback = args.at(position);
    checkFunction(callback, 'callback');
    const trace = this;
    args.splice(position, 1, function wrappedCallback(this: unknown, ...outcome: unknown[]) {
      if (outcome[0]) trace.#fail(context, outcome[0]);
      else context.result = outcome[1];
      return between(trace.asyncStart, trace.asyncEnd, context, () => Reflect.apply(callback, this, outcome));
    });
    return this.#call(context, () => Reflect.apply(fn, thisArg, args));
  }

  #call<T>(context: Context, body: () => T): T {
    return between(this.start, this.end, context, () => {
      try {
        return body();
      } catch (error) {
        this.#fail(context, error);
        throw error;
      }
    });
  }

  #fail(context: Context, error: unknown): void {
    context.error = error;
    this.error.publish(context);
  }
}
