// fetch over HTTP. Most of the standard's algorithm guards a browser's origins and caches, and undici pays for
// all of it on every call: see bench/facilities/fetch.cjs. This is what is left when there are none.
// undici still supplies the classes and the dispatcher, and serves the requests that need the rest.

import type { Dispatcher } from 'undici';
import type { Body, RequestState, ResponseState } from 'undici/index-fetch.js';
import { addAbortListener } from '../events/abort-listener.ts';
import { markResourceTiming } from '../perf/performance.ts';
import { now } from '../timers/clock.ts';
import { whenClosed } from '../web/streams/index.ts';
import { ignore } from '../web/streams/steps.ts';
import { Hop, type HopOwner } from './hop.ts';
import { dropBodyFields, dropCredentials, fieldsToSend } from './request-fields.ts';
import undici from './undici.ts';

const { inside } = undici;

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODILESS = [204, 205, 304];

const isHttp = ({ protocol }: URL) => protocol === 'http:' || protocol === 'https:';

async function* chunksOf(stream: ReadableStream<Uint8Array>) {
  yield* stream;
}

/** Text and bytes go out with the head, in one write. */
function payloadOf(body: Body | null): unknown {
  if (body === null) return null;
  const { source, stream } = body;
  return typeof source === 'string' || ArrayBuffer.isView(source) ? source : chunksOf(stream);
}

/** The path and the query, which keeps its `?` even when empty. */
function targetOf({ href, origin }: URL): string {
  const fragment = href.indexOf('#');
  return href.slice(origin.length, fragment < 0 ? undefined : fragment);
}

class Call implements HopOwner {
  readonly timing = inside.createOpaqueTimingInfo({ startTime: now() });
  readonly #request: Request;
  readonly #state: RequestState;
  readonly #dispatcher: Dispatcher;
  /** Dropped once settled, so that a Response that the program lets go of can be collected. */
  #outcome: PromiseWithResolvers<Response> | undefined = Promise.withResolvers();
  #hop: Hop | undefined = undefined;
  #abortListener: Disposable | undefined = undefined;
  #leftOrigin = false;
  #wasMisdirected = false;
  #status = 0;

  constructor(request: Request, state: RequestState, dispatcher: Dispatcher) {
    this.#request = request;
    this.#state = state;
    this.#dispatcher = dispatcher;
  }

  start(canAbort: boolean): Promise<Response> {
    const { promise } = this.#outcome!;
    const { signal } = this.#request;
    if (canAbort) this.#abortListener = addAbortListener(signal, () => this.#abort(signal.reason));
    this.#send();
    return promise;
  }

  wantsBody(response: ResponseState): boolean {
    return this.#state.method !== 'HEAD' && !BODILESS.includes(response.status) && !this.#isDetour(response);
  }

  onResponse(hop: Hop, response: ResponseState): void {
    response.urlList = this.#state.urlList;
    if (!this.#isDetour(response)) {
      this.#answer(hop, response);
      return;
    }
    if (!hop.arrived) hop.abandon(new Error('The response is not needed'));
    try {
      this.#changeCourse(response);
    } catch (cause) {
      this.onFailure(cause);
      return;
    }
    this.#send();
  }

  onFailure(cause: unknown): void {
    this.#reject(new TypeError('fetch failed', { cause }));
  }

  onArrived({ download }: Hop): void {
    const { timing } = this;
    timing.endTime = now();
    timing.encodedBodySize = download?.encodedBytes ?? 0;
    timing.decodedBodySize = download?.decodedBytes ?? 0;
    const { href } = this.#state.urlList[0];
    const finalConnectionTimingInfo = inside.clampAndCoarsenConnectionTimingInfo(
      undefined,
      timing.postRedirectStartTime,
    );
    Object.assign(timing, { finalConnectionTimingInfo });
    markResourceTiming(timing, href, 'fetch', globalThis, '', '', this.#status);
  }

  #send(): void {
    const state = this.#state;
    const url = state.urlList.at(-1)!;
    try {
      if (inside.requestBadPort(state) === 'blocked') throw new Error('bad port');
      const options = {
        origin: url.origin,
        path: targetOf(url),
        method: state.method,
        headers: fieldsToSend(state, url),
        body: payloadOf(state.body) as Dispatcher.DispatchOptions['body'],
      };
      this.#dispatcher.dispatch(options, (this.#hop = new Hop(this)));
    } catch (cause) {
      this.onFailure(cause);
    }
  }

  /** Whether the response leads to another request, or to a failure, and so is not the program's. */
  #isDetour({ status, headersList }: ResponseState): boolean {
    const { redirect, body } = this.#state;
    if (status === 421) return !this.#wasMisdirected && body?.source !== null;
    if (!REDIRECTS.includes(status)) return status === 407;
    return redirect === 'error' || (redirect === 'follow' && headersList.contains('location', true));
  }

  /** Turns the request into the next one, or throws the reason why there is none. */
  #changeCourse(response: ResponseState): void {
    const state = this.#state;
    if (response.status === 407) throw new Error('proxy authentication required');
    this.#wasMisdirected = response.status === 421;
    if (!this.#wasMisdirected) this.#redirect(response);
    if (state.body !== null) [state.body] = inside.safelyExtractBody(state.body.source);
  }

  #redirect(response: ResponseState): void {
    const state = this.#state;
    const { status } = response;
    const { method, urlList } = state;
    if (state.redirect === 'error') throw new Error('unexpected redirect');
    const from = urlList.at(-1)!;
    const to = inside.responseLocationURL(response, from.hash)!;
    if (!isHttp(to)) throw new Error('URL scheme must be a HTTP(S) scheme');
    if (urlList.length > MAX_REDIRECTS) throw new Error('redirect count exceeded');
    if (to.username || to.password) throw new Error('cross origin not allowed for request mode "cors"');
    if (status !== 303 && state.body?.source === null)
      throw new Error('A streamed body cannot be sent again after a redirect');

    if (status === 303 ? method !== 'GET' && method !== 'HEAD' : status < 303 && method === 'POST') {
      state.method = 'GET';
      state.body = null;
      dropBodyFields(state.headersList);
    }
    if (to.origin !== from.origin) {
      this.#leftOrigin = true;
      dropCredentials(state.headersList);
    }
    urlList.push(to);
    this.timing.redirectStartTime ||= this.timing.startTime;
    this.timing.redirectEndTime = this.timing.postRedirectStartTime = now();
  }

  #answer(hop: Hop, state: ResponseState): void {
    const stream = hop.download?.stream as ReadableStream<Uint8Array> | undefined;
    if (this.#leftOrigin) state.type = 'cors';
    const response = inside.fromInnerResponse(state, 'immutable');
    if (stream) state.body = { stream, source: null, length: null };
    this.#status = state.status;
    // Only a body that still holds a connection needs the collector's help, which is costly.
    if (stream && !hop.arrived) inside.streamRegistry.register(response, new WeakRef(stream));
    else this.onArrived(hop);

    // The signal can abort the body until all of it has been read.
    if (this.#abortListener !== undefined) {
      const release = () => this.#releaseSignal();
      if (stream) whenClosed(stream).then(release, release);
      else release();
    }
    this.#outcome?.resolve(response);
    this.#outcome = undefined;
  }

  #abort(reason: unknown): void {
    this.#reject(reason);
    this.#hop?.abandon(reason);
    const upload = this.#state.body?.stream;
    if (upload && !upload.locked) upload.cancel(reason).catch(ignore);
  }

  #reject(error: unknown): void {
    this.#releaseSignal();
    this.#outcome?.reject(error);
    this.#outcome = undefined;
  }

  #releaseSignal(): void {
    this.#abortListener?.[Symbol.dispose]();
    inside.removeRequestAbortListener(this.#request);
  }
}

/** False for what only the whole standard describes. */
function isPlain({ urlList, mode, integrity, referrer, client }: RequestState): boolean {
  const hasOrigin = typeof referrer !== 'string' || client.origin !== undefined;
  return isHttp(urlList[0]) && mode === 'cors' && integrity === '' && !hasOrigin;
}

export async function startFetch(
  input: string | URL | Request,
  init: RequestInit | undefined,
): Promise<Response> {
  const request = new undici.Request(input, init);
  const state = inside.getRequestState(request);
  const dispatcher = inside.getRequestDispatcher(request) ?? undici.getGlobalDispatcher();
  // undici's MockAgent has a private understanding with undici's own fetch.
  if (!isPlain(state) || request.signal.aborted || 'isMockActive' in dispatcher) return undici.fetch(request);
  try {
    const canAbort = Boolean(init?.signal) || input instanceof undici.Request;
    return await new Call(request, state, dispatcher).start(canAbort);
  } catch (error) {
    // The stack then leads to the caller, not to a socket's event.
    if (error instanceof TypeError && error !== request.signal.reason) Error.captureStackTrace(error);
    throw error;
  }
}
