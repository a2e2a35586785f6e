// The package's entry point for runtimes, which has no types of its own, and the parts of its inside that
// scripts/bundle-lib.ts adds to it. The package's version is pinned.
declare module 'undici/index-fetch.js' {
  import type * as Package from 'undici';

  /** The last argument of a method says that the name is in lower case. */
  export class HeadersList {
    constructor(original?: HeadersList);
    readonly entries: Record<string, string>;
    append(name: string, value: string, isLowerCase: boolean): void;
    contains(name: string, isLowerCase: boolean): boolean;
    delete(name: string, isLowerCase: boolean): void;
    get(name: string, isLowerCase: boolean): string | null;
  }

  export interface Body {
    stream: ReadableStream<Uint8Array>;
    /** What the stream was made from, if it can be made again. */
    source: unknown;
    length: number | null;
  }

  /** The standard's "request" and "response". */
  export interface RequestState {
    method: string;
    urlList: URL[];
    headersList: HeadersList;
    body: Body | null;
    cache: string;
    client: { origin: string | undefined };
    integrity: string;
    mode: string;
    redirect: string;
    referrer: string | URL;
  }

  export interface ResponseState {
    type: string;
    status: number;
    statusText: string;
    urlList: URL[];
    headersList: HeadersList;
    body: Body | null;
  }

  const entry: Pick<
    typeof Package,
    | 'CloseEvent'
    | 'EnvHttpProxyAgent'
    | 'FormData'
    | 'getGlobalDispatcher'
    | 'Headers'
    | 'MessageEvent'
    | 'Response'
    | 'setGlobalDispatcher'
    | 'WebSocket'
  > & {
    fetch: typeof fetch;
    Request: typeof Request;
    inside: {
      HeadersList: typeof HeadersList;
      bufferToLowerCasedHeaderName(name: Buffer | string): string;
      clampAndCoarsenConnectionTimingInfo(measured: undefined, startTime: number): Record<string, unknown>;
      createInflate(options: object): unknown;
      createOpaqueTimingInfo(times: { startTime: number }): Record<string, number>;
      fromInnerResponse(state: ResponseState, guard: 'immutable'): Response;
      getRequestDispatcher(request: Request): Package.Dispatcher | undefined;
      getRequestState(request: Request): RequestState;
      removeRequestAbortListener(request: Request): void;
      requestBadPort(request: RequestState): 'allowed' | 'blocked';
      responseLocationURL(response: ResponseState, fragment: string): URL | null;
      safelyExtractBody(source: unknown): [Body, string | null];
      /** Cancels a stream once its Response has been collected unread. */
      streamRegistry: FinalizationRegistry<WeakRef<object>>;
    };
  };
  export default entry;
}
