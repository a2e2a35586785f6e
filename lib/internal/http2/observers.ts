// What tracing and measuring tools hear of sessions and streams.

import { channel } from '../diagnostics/channel.ts';
import { startOperation } from '../perf/operations.ts';
import { now } from '../timers/clock.ts';

function channelsOf(side: 'client' | 'server') {
  const named = (event: string) => channel(`http2.${side}.stream.${event}`);
  return {
    created: named('created'),
    start: named('start'),
    error: named('error'),
    finish: named('finish'),
    close: named('close'),
  };
}

export const clientChannels = channelsOf('client');
export const serverChannels = channelsOf('server');
export const bodyChunkSent = channel('http2.client.stream.bodyChunkSent');
export const bodySent = channel('http2.client.stream.bodySent');

type Report = NonNullable<ReturnType<typeof startOperation>>;

export class SessionMeter {
  pingRTT = 0;
  streamCount = 0;
  maxConcurrentStreams = 0;
  streamMillis = 0;
  bytesRead = 0;
  bytesWritten = 0;
  readonly #report: Report;

  /** Null if nobody observes. */
  static start(): SessionMeter | null {
    const report = startOperation('http2');
    return report ? new SessionMeter(report) : null;
  }

  constructor(report: Report) {
    this.#report = report;
  }

  stop(type: 'client' | 'server', framesReceived: number, framesSent: number): void {
    const { streamMillis, ...figures } = this;
    const streamAverageDuration = streamMillis / (this.streamCount || 1);
    this.#report('Http2Session', { ...figures, framesReceived, framesSent, streamAverageDuration, type });
  }
}

export class StreamMeter {
  bytesRead = 0;
  bytesWritten = 0;
  timeToFirstByte = 0;
  timeToFirstByteSent = 0;
  timeToFirstHeader = 0;
  readonly #start = now();
  readonly #report: Report;

  /** Null if nobody observes. `openStreams` counts the new one. */
  static start(session: SessionMeter | null, openStreams: number): StreamMeter | null {
    const report = startOperation('http2');
    if (!report) return null;
    if (session) {
      session.streamCount++;
      session.maxConcurrentStreams = Math.max(session.maxConcurrentStreams, openStreams);
    }
    return new StreamMeter(report);
  }

  constructor(report: Report) {
    this.#report = report;
  }

  noteHead(): void {
    this.timeToFirstHeader ||= now() - this.#start;
  }

  noteRead(size: number): void {
    this.timeToFirstByte ||= now() - this.#start;
    this.bytesRead += size;
  }

  noteWritten(size: number): void {
    this.timeToFirstByteSent ||= now() - this.#start;
    this.bytesWritten += size;
  }

  stop(id: number, session: SessionMeter | null): void {
    if (session) {
      session.streamMillis += now() - this.#start;
      session.bytesRead += this.bytesRead;
      session.bytesWritten += this.bytesWritten;
    }
    this.#report('Http2Stream', { ...this, id });
  }
}
