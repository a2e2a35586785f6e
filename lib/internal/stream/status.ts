// What kind of stream a value is, and how far it has come. The value may be one of ours, a package's copy of an
// older Node's, an HTTP message or a web stream, so only fields and methods that all of those show are used.
import { AbortError } from '../errors/common.ts';
import type { EventEmitter } from '../events/emitter.ts';
import { nextTick } from '../process/tick.ts';
import type { Duplex } from './duplex.ts';
import type { Destination } from './legacy.ts';
import type { Side } from './state.ts';

/** Getters by which a web stream answers for itself. */
const destroyedKey = Symbol.for('nodejs.stream.destroyed');
export const disturbedKey = Symbol.for('nodejs.stream.disturbed');
export const erroredKey = Symbol.for('nodejs.stream.errored');
export const readableKey = Symbol.for('nodejs.stream.readable');
export const writableKey = Symbol.for('nodejs.stream.writable');

type StreamField = Extract<
  keyof Duplex,
  `${'_' | ''}${Side}${string}` | 'allowHalfOpen' | 'closed' | 'destroyed' | 'errored'
>;

/** A Node stream of any origin: an emitter, and perhaps anything else that a stream has. */
export type AnyStream = EventEmitter &
  Partial<Pick<Duplex, StreamField>> & {
    read?(size?: number): unknown;
    write?(chunk: unknown, encoding?: string): unknown;
    end?(): unknown;
    pause?(): unknown;
    resume?(): unknown;
    pipe?(destination: Destination, options?: { end?: boolean }): unknown;
    destroy?(error?: Error | null): unknown;
    aborted?: boolean;
    req?: AnyStream;
    socket?: unknown;
    setHeader?: unknown;
    abort?(): void;
    close?(): void;
    _closed?: boolean;
    _consuming?: boolean;
    _dumped?: boolean;
    _sent100?: boolean;
    _defaultKeepAlive?: boolean;
    [destroyedKey]?: boolean;
    [disturbedKey]?: boolean;
    [erroredKey]?: boolean;
    [readableKey]?: boolean;
    [writableKey]?: boolean;
  };

export type AnyIterable = Iterable<unknown> | AsyncIterable<unknown>;
export type AnyIterator = Iterator<unknown> | AsyncIterator<unknown>;

type Loose = AnyStream | null | undefined;

function hasMethods(value: unknown, first: string, second: string): boolean {
  const members = value as Record<string, unknown> | null | undefined;
  return typeof members?.[first] === 'function' && typeof members[second] === 'function';
}

export function isNodeStream(value: unknown): value is AnyStream {
  const stream = value as Loose;
  return (
    !!(stream?._readableState || stream?._writableState) ||
    hasMethods(value, 'write', 'on') ||
    hasMethods(value, 'pipe', 'on')
  );
}

export function hasReadableSide(value: unknown): value is AnyStream {
  if (!hasMethods(value, 'pipe', 'on')) return false;
  // A Writable has a `pipe` too.
  const { _readableState: readable, _writableState: writable } = value as AnyStream;
  return !writable || (!!readable && readable.readable !== false);
}

export function hasWritableSide(value: unknown): value is AnyStream {
  if (!hasMethods(value, 'write', 'on')) return false;
  const { _readableState: readable, _writableState: writable } = value as AnyStream;
  return !readable || writable?.writable !== false;
}

export function isWebReadable(value: unknown): value is ReadableStream {
  return hasMethods(value, 'getReader', 'pipeThrough') && !isNodeStream(value);
}

export function isWebWritable(value: unknown): value is WritableStream {
  return hasMethods(value, 'getWriter', 'abort') && !isNodeStream(value);
}

export function isWebTransform(value: unknown): value is TransformStream {
  const pair = value as TransformStream | null | undefined;
  return isWebReadable(pair?.readable) && isWebWritable(pair?.writable);
}

export function isWebStream(value: unknown): value is ReadableStream | WritableStream | TransformStream {
  return isWebReadable(value) || isWebWritable(value) || isWebTransform(value);
}

export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof (value as AsyncIterable<unknown> | null | undefined)?.[Symbol.asyncIterator] === 'function';
}

export function isIterable(value: unknown): value is AnyIterable {
  return (
    isAsyncIterable(value) ||
    typeof (value as Iterable<unknown> | null | undefined)?.[Symbol.iterator] === 'function'
  );
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === 'function';
}

export function isClientRequest(stream: Loose): boolean {
  return !!stream?.setHeader && typeof stream.abort === 'function';
}

/** An HTTP request or response that is being sent. */
function isOutgoingMessage(stream: AnyStream): boolean {
  return typeof stream._closed === 'boolean' && typeof stream.setHeader === 'function';
}

function isServerRequest(stream: AnyStream): boolean {
  const request = stream.req as { upgradeOrConnect?: boolean } | undefined;
  return typeof stream._dumped === 'boolean' && request?.upgradeOrConnect === undefined;
}

// The functions below return null where the stream does not say.

export function isDestroyed(stream: unknown): boolean | null {
  if (!isNodeStream(stream)) return null;
  return !!(
    stream.destroyed ||
    stream[destroyedKey] ||
    (stream._writableState ?? stream._readableState)?.destroyed
  );
}

export function isClosed(stream: AnyStream): boolean | null {
  if (typeof stream.closed === 'boolean') return stream.closed;
  if (stream._readableState?.closed || stream._writableState?.closed) return true;
  return isOutgoingMessage(stream) ? stream._closed! : null;
}

/** Whether 'end' was emitted. With `orDue`, also whether nothing but a tick stands before it. */
export function hasEnded(stream: unknown, orDue = false): boolean | null {
  if (!hasReadableSide(stream)) return null;
  const state = stream._readableState;
  if (state?.errored) return false;
  if (typeof state?.endEmitted !== 'boolean') return null;
  return state.endEmitted || (orDue && state.ended && state.length === 0);
}

/** Whether 'finish' was emitted, or the stream was ended and has written everything. */
export function hasFinished(stream: unknown): boolean | null {
  if (!hasWritableSide(stream)) return null;
  if (stream.writableFinished === true) return true;
  const state = stream._writableState;
  if (state?.errored) return false;
  if (typeof state?.finished !== 'boolean') return null;
  return state.finished || (state.ended && state.length === 0);
}

export function endWasCalled(stream: AnyStream): boolean {
  return (
    stream.writableEnded === true ||
    (!stream._writableState?.errored && stream._writableState?.ended === true)
  );
}

export function isReadable(value: unknown): boolean | null {
  const stream = value as Loose;
  const told = stream?.[readableKey];
  if (told !== undefined) return told;
  if (typeof stream?.readable !== 'boolean') return null;
  return stream.readable && !isDestroyed(stream) && hasReadableSide(stream) && !hasEnded(stream);
}

export function isWritable(value: unknown): boolean | null {
  const stream = value as Loose;
  const told = stream?.[writableKey];
  if (told !== undefined) return told;
  if (typeof stream?.writable !== 'boolean') return null;
  return stream.writable && !isDestroyed(stream) && hasWritableSide(stream) && !endWasCalled(stream);
}

export function isDisturbed(value: unknown): boolean {
  const stream = value as Loose;
  return !!(stream?.[disturbedKey] ?? (stream?.readableDidRead || stream?.readableAborted));
}

export function isErrored(value: unknown): boolean {
  const stream = value as Loose;
  return !!(stream?.[erroredKey] ?? (stream?._readableState ?? stream?._writableState)?.errorEmitted);
}

/** The error that failed the stream. Some old streams record only that there was one. */
export function errorOf(stream: AnyStream): Error | null {
  const error =
    stream._writableState?.errored ||
    stream._readableState?.errored ||
    (isOutgoingMessage(stream) && stream.errored);
  return typeof error === 'boolean' ? null : error || null;
}

/** Whether a 'close' is sure to follow once the stream is done. */
export function promisesClose(stream: AnyStream): boolean {
  const state = stream._writableState ?? stream._readableState;
  if (!state) return isOutgoingMessage(stream) && typeof stream._sent100 === 'boolean';
  return !!state.autoDestroy && !!state.emitClose && state.closed === false;
}

function closeByEvents(stream: AnyStream, error: Error | null | undefined): void {
  if (!error) return void stream.emit('close');
  stream.emit('error', error);
  nextTick(closeByEvents, stream, null);
}

/** stream.destroy: stops a stream by whatever means it has. One that is not done fails with an AbortError. */
export function stopStream(stream: Loose, error?: Error | null): void {
  if (!stream || isDestroyed(stream)) return;
  if (!error && (isReadable(stream) || isWritable(stream))) error = new AbortError();
  if (isServerRequest(stream)) {
    // The connection stays open, so that the request can still be answered.
    stream.socket = null;
    stream.destroy!(error);
  } else if (isClientRequest(stream)) stream.abort!();
  else if (isClientRequest(stream.req)) stream.req!.abort!();
  else if (typeof stream.destroy === 'function') stream.destroy(error);
  else if (typeof stream.close === 'function') stream.close();
  else nextTick(closeByEvents, stream, error);
  if (!stream.destroyed) stream[destroyedKey] = true;
}
