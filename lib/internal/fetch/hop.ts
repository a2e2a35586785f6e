// One request and its response, as undici's dispatchers report them. A fetch takes one hop for each redirect.

import type { Dispatcher } from 'undici';
import type { HeadersList, ResponseState } from 'undici/index-fetch.js';
import { now } from '../timers/clock.ts';
import { soon } from '../web/streams/steps.ts';
import { Download } from './download.ts';
import undici from './undici.ts';

const { inside } = undici;

const MAX_CODINGS = 5;

type Wire = Dispatcher.DispatchController;
type ParsedFields = Record<string, string | string[] | undefined> | undefined;

export interface HopOwner {
  readonly timing: Record<string, number>;
  /** Whether the program will read the body of a response with this head. */
  wantsBody(response: ResponseState): boolean;
  /** Called once whatever came with the head has been received too. */
  onResponse(hop: Hop, response: ResponseState): void;
  /** The hop failed before its head arrived. */
  onFailure(cause: unknown): void;
  /** A body has all arrived, after `onResponse`. */
  onArrived(hop: Hop): void;
}

/** An interceptor may supply only the parsed fields. */
function fieldList(raw: unknown, parsed: ParsedFields): HeadersList {
  const list = new inside.HeadersList();
  const pairs = Array.isArray(raw) ? raw : Object.entries(parsed ?? {}).flat();
  for (let i = 0; i < pairs.length; i += 2) {
    const name = inside.bufferToLowerCasedHeaderName(pairs[i]);
    const value = pairs[i + 1];
    if (Array.isArray(value)) for (const each of value) list.append(name, each.toString('latin1'), true);
    else if (value !== undefined) list.append(name, value.toString('latin1'), true);
  }
  return list;
}

export class Hop implements Dispatcher.DispatchHandler {
  download: Download | undefined = undefined;
  arrived = false;
  readonly #owner: HopOwner;
  #wire: Wire | undefined = undefined;
  #stage: 'asking' | 'answered' | 'reported' = 'asking';
  #abandoned: { reason: unknown } | undefined = undefined;

  constructor(owner: HopOwner) {
    this.#owner = owner;
  }

  /** Gives up the connection, unless the response is whole and it has gone back to its pool. */
  abandon(reason: unknown): void {
    this.#abandoned ??= { reason };
    if (this.download) this.download.abort(reason);
    else if (!this.arrived) this.#wire?.abort(reason as Error);
  }

  onRequestStart(wire: Wire): void {
    this.#wire = wire;
    this.#owner.timing.finalNetworkRequestStartTime = now();
    if (this.#abandoned) wire.abort(this.#abandoned.reason as Error);
  }

  onResponseStart(wire: Wire, status: number, parsed: ParsedFields, statusText = ''): void {
    if (status < 200 || this.#abandoned) return;
    const owner = this.#owner;
    owner.timing.finalNetworkResponseStartTime = now();
    const headersList = fieldList(wire.rawHeaders, parsed);
    const response: ResponseState = {
      type: 'basic',
      status,
      statusText,
      urlList: [],
      headersList,
      body: null,
    };
    if (owner.wantsBody(response)) {
      const codings = headersList.get('content-encoding', true)?.toLowerCase().split(',');
      if (codings && codings.length > MAX_CODINGS) {
        const problem = `too many content-encodings in response: ${codings.length}, maximum allowed is ${MAX_CODINGS}`;
        wire.abort(new Error(problem));
        return;
      }
      this.download = new Download(wire, codings);
    }
    this.#stage = 'answered';
    soon(() => {
      this.#stage = 'reported';
      if (!this.#abandoned) owner.onResponse(this, response);
    });
  }

  onResponseData(_wire: Wire, bytes: Buffer): void {
    if (this.download) this.download.receive(bytes);
    else if (this.#stage === 'reported')
      this.abandon(new Error('response with null body status has content'));
  }

  onResponseEnd(): void {
    this.arrived = true;
    this.download?.end();
    if (this.#stage === 'reported' && this.download) this.#owner.onArrived(this);
  }

  onResponseError(_wire: Wire, error: Error): void {
    if (this.#abandoned) return;
    if (this.#stage === 'asking') this.#owner.onFailure(error);
    else if (this.download?.outlet.open) this.download.break(error);
  }
}
