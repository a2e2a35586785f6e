// stream.pipeline: joins streams, iterables and functions, and takes them all down when one fails.
import { checkAbortSignal, checkFunction } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_RETURN_VALUE, ERR_MISSING_ARGS } from '../errors/common.ts';
import { abortErrorOf, addAbortListener } from '../events/abort-listener.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { Duplex } from './duplex.ts';
import { ERR_STREAM_DESTROYED, ERR_STREAM_PREMATURE_CLOSE, ERR_STREAM_UNABLE_TO_PIPE } from './errors.ts';
import { finished } from './finished.ts';
import { iterate } from './iterate.ts';
import type { Destination } from './legacy.ts';
import { pumpToNode, pumpToWeb } from './pump.ts';
import type { Callback } from './state.ts';
import {
  type AnyIterable,
  type AnyStream,
  hasEnded,
  hasReadableSide,
  isAsyncIterable,
  isIterable,
  isNodeStream,
  isReadable,
  isWebStream,
  isWebTransform,
  stopStream,
} from './status.ts';
import { PassThrough } from './transform.ts';

const aborting = lazy(() => import('../web/abort.ts'));

type PipelineCallback = (error: Error | undefined, value?: unknown) => void;
type Stage = (...args: unknown[]) => unknown;

interface PipelineOptions {
  signal?: AbortSignal;
  /** False leaves the last stream open. */
  end?: boolean;
}

function isPrematureClose(error: Error | null | undefined): boolean {
  return (error as NodeJS.ErrnoException | null | undefined)?.code === 'ERR_STREAM_PREMATURE_CLOSE';
}

/** An error that tends to follow from another, which is then the one to report. */
function isConsequence(error: Error): boolean {
  return isPrematureClose(error) || error.name === 'AbortError';
}

/** What comes out of a stage, to iterate over. */
function valuesOf(output: unknown): AnyIterable {
  if (isWebTransform(output)) return output.readable;
  if (isIterable(output)) return output;
  if (hasReadableSide(output)) return { [Symbol.asyncIterator]: () => iterate(output, undefined) };
  throw ERR_INVALID_ARG_TYPE('val', ['Readable', 'Iterable', 'AsyncIterable'], output);
}

class Pipeline {
  readonly #callback: PipelineCallback;
  /** How many outcomes are still to be reported. */
  #outstanding = 0;
  #error: Error | undefined;
  #value: unknown;
  /** Each stops one stream, unless that is done. */
  readonly #stoppers: Callback[] = [];
  /** These remove listeners from a last stream that can still be read, and so is the caller's again. */
  readonly #releases: (() => void)[] = [];
  #controller: { signal: AbortSignal; abort(): void } | undefined;
  #abortListener: Disposable | undefined;

  constructor(callback: PipelineCallback) {
    this.#callback = callback;
  }

  /** Returns the last stream. */
  assemble(stages: unknown[], { signal, end }: PipelineOptions): unknown {
    checkAbortSignal(signal, 'options.signal');
    const abort = () => this.#fail(abortErrorOf(signal!));
    if (signal) this.#abortListener = addAbortListener(signal, abort);

    let output: unknown;
    for (const [index, given] of stages.entries()) {
      const last = index === stages.length - 1;
      const ends = !last || end !== false;
      const usable =
        typeof given === 'function' ||
        isNodeStream(given) ||
        isWebStream(given) ||
        (index === 0 && isIterable(given));
      const stage = usable ? given : Duplex.from(given);
      if (isNodeStream(stage)) {
        const next = stages[index + 1] as AnyStream | undefined;
        if (next?.closed || next?.destroyed) throw ERR_STREAM_UNABLE_TO_PIPE();
        this.#supervise(stage, index === 0, last, ends);
      }
      if (typeof stage === 'function') {
        if (index === 0) output = this.#callSource(stage as Stage);
        else if (last) output = this.#callDestination(stage as Stage, output);
        else output = this.#callTransform(stage as Stage, output, index);
      } else {
        if (index > 0) this.#connect(output, stage, last, ends);
        output = stage;
      }
    }
    if (signal?.aborted) nextTick(abort);
    return output;
  }

  get #stageOptions(): { signal: AbortSignal } {
    return { signal: (this.#controller ??= new (aborting().AbortController)()).signal };
  }

  #callSource(source: Stage): unknown {
    const output = source(this.#stageOptions);
    if (isIterable(output)) return output;
    throw ERR_INVALID_RETURN_VALUE('Iterable, AsyncIterable or Stream', 'source', output);
  }

  #callTransform(transform: Stage, input: unknown, index: number): unknown {
    const output = transform(valuesOf(input), this.#stageOptions);
    if (isAsyncIterable(output)) return output;
    throw ERR_INVALID_RETURN_VALUE('AsyncIterable', `transform[${index - 1}]`, output);
  }

  /** The function's result goes into a stream, so that the pipeline has one to return. */
  #callDestination(destination: Stage, input: unknown): AnyStream {
    const result = destination(valuesOf(input), this.#stageOptions);
    const outlet = new PassThrough({ objectMode: true });
    const then = (result as Partial<PromiseLike<unknown>> | null | undefined)?.then;
    if (typeof then === 'function') {
      const report = this.#expect();
      then.call(
        result,
        (value) => {
          this.#value = value;
          if (value !== undefined && value !== null) outlet.write(value);
          outlet.end();
          report();
        },
        (error) => {
          outlet.destroy(error);
          report(error);
        },
      );
    } else if (isAsyncIterable(result) || isWebTransform(result)) {
      pumpToNode(valuesOf(result), outlet, true, this.#expect());
    } else {
      throw ERR_INVALID_RETURN_VALUE('AsyncIterable or Promise', 'destination', result);
    }
    const absorb = () => {};
    outlet.on('error', absorb);
    this.#releases.push(() => outlet.removeListener('error', absorb));
    this.#stoppers.push((error) => error && outlet.destroy(error));
    return outlet;
  }

  #supervise(stream: AnyStream, first: boolean, last: boolean, ends: boolean): void {
    const stopWatching = ends ? this.#stopOnFailure(stream, !last, !first) : undefined;
    const onError = (error: Error | undefined) => {
      if (error && !isConsequence(error)) this.#fail(error);
    };
    stream.on('error', onError);
    if (!last || !isReadable(stream)) return;
    this.#releases.push(() => {
      stopWatching?.();
      stream.removeListener('error', onError);
    });
  }

  #stopOnFailure(stream: AnyStream, readable: boolean, writable: boolean): () => void {
    let done = false;
    stream.on('close', () => (done = true));
    this.#stoppers.push((error) => {
      if (!done) stopStream(stream, error ?? ERR_STREAM_DESTROYED('pipe'));
    });
    return finished(stream, { readable, writable }, (error) => (done = !error));
  }

  #connect(input: unknown, stage: unknown, last: boolean, ends: boolean): void {
    if (!isNodeStream(stage)) {
      const writable = isWebTransform(stage) ? stage.writable : (stage as WritableStream);
      pumpToWeb(valuesOf(input), writable, ends, this.#expect());
    } else if (hasReadableSide(input)) {
      const stopWatching = this.#pipe(input, stage, ends);
      if (last && isReadable(stage)) this.#releases.push(stopWatching);
    } else {
      pumpToNode(valuesOf(input), stage, ends, this.#expect());
    }
  }

  #pipe(source: AnyStream, destination: AnyStream, ends: boolean): () => void {
    let drained = false;
    destination.on('close', () => drained || this.#fail(ERR_STREAM_PREMATURE_CLOSE()));
    source.pipe!(destination as Destination, { end: false });
    function onEnd(): void {
      drained = true;
      if (ends) destination.end!();
    }
    if (hasEnded(source)) nextTick(onEnd);
    else source.once('end', onEnd);

    const report = this.#expect();
    finished(source, { readable: true, writable: false }, (error) => {
      const state = source._readableState;
      // Some streams close as soon as they have pushed their end, while chunks are still buffered.
      if (isPrematureClose(error) && state?.ended && !state.errored && !state.errorEmitted) {
        source.once('end', report).once('error', report);
      } else {
        report(error);
      }
    });
    return finished(
      destination,
      { readable: false, writable: true },
      ends ? this.#expect() : (error) => this.#fail(error),
    );
  }

  /** Returns the function by which one more participant reports its outcome. */
  #expect(): Callback {
    this.#outstanding++;
    return (error) => {
      this.#fail(error);
      if (--this.#outstanding > 0) return;
      this.#stopAll();
      if (!this.#error) for (const release of this.#releases) release();
      nextTick(this.#callback, this.#error, this.#value);
    };
  }

  #fail(error: Error | null | undefined): void {
    if (!error) return;
    if (!this.#error || isConsequence(this.#error)) this.#error = error;
    this.#stopAll();
  }

  #stopAll(): void {
    for (const stop of this.#stoppers.splice(0)) stop(this.#error);
    this.#abortListener?.[Symbol.dispose]();
    this.#controller?.abort();
  }
}

export function runPipeline(
  stages: unknown[],
  options: PipelineOptions,
  callback: PipelineCallback,
): unknown {
  const list = stages.length === 1 && Array.isArray(stages[0]) ? stages[0] : stages;
  if (list.length < 2) throw ERR_MISSING_ARGS('streams');
  return new Pipeline(callback).assemble(list, options);
}

export function pipeline(...stages: unknown[]): unknown {
  const callback = stages.pop();
  checkFunction(callback, 'streams[stream.length - 1]');
  return runPipeline(stages, {}, callback);
}

export function pipelinePromise(...stages: unknown[]): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const last = stages.at(-1);
    const hasOptions =
      typeof last === 'object' &&
      last !== null &&
      !isNodeStream(last) &&
      !isIterable(last) &&
      !isWebStream(last);
    const options = hasOptions ? (stages.pop() as PipelineOptions) : {};
    runPipeline(stages, options, (error, value) => (error ? reject(error) : resolve(value)));
  });
}
