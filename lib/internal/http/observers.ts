// What tracing and measuring tools hear of requests.

import { channel } from '../diagnostics/channel.ts';
import { INTERNAL, PerformanceNodeEntry } from '../perf/entry.ts';
import { announce, isObserved } from '../perf/timeline.ts';
import { now } from '../timers/clock.ts';

export const serverRequestStart = channel('http.server.request.start');
export const serverResponseCreated = channel('http.server.response.created');
export const serverResponseFinish = channel('http.server.response.finish');
export const clientRequestCreated = channel('http.client.request.created');
export const clientRequestStart = channel('http.client.request.start');
export const clientRequestError = channel('http.client.request.error');
export const clientResponseFinish = channel('http.client.response.finish');

interface RequestDetail {
  method: unknown;
  url: unknown;
  headers: unknown;
}

/** Ends a measurement, given the response. */
export type Stopwatch = (statusCode: unknown, statusMessage: unknown, headers: unknown) => void;

export function isMeasured(): boolean {
  return isObserved('http');
}

export function startStopwatch(name: 'HttpRequest' | 'HttpClient', req: RequestDetail): Stopwatch {
  const start = now();
  return (statusCode, statusMessage, headers) => {
    const detail = { req, res: { statusCode, statusMessage, headers } };
    announce(new PerformanceNodeEntry(INTERNAL, name, 'http', start, now() - start, detail));
  };
}
