// Requests and replies between a primary and one worker, on their IPC channel.
import type { Endpoint } from '../child_process/ipc.ts';
import type { AddressInfo } from '../net/ip.ts';

const COMMAND = 'NODE_CLUSTER';

/** What a worker wants to listen on. A Unix socket has `addressType` -1 and its path as `address`. */
export interface Query {
  address: string | null;
  port: number | null;
  addressType: 4 | 6 | -1 | 'udp4' | 'udp6' | null;
  fd?: number;
  /** For listen() or bind() in the primary. The first worker to ask decides. */
  settings: Record<string, unknown>;
}

/** What a worker is told. With no handle beside it, its connections come one by one. */
export interface Grant {
  errno: number;
  key: string;
  sockname?: AddressInfo | string | null;
  /** What the first worker's server wants the others to have too, such as TLS ticket keys. */
  data?: unknown;
}

/** `index` tells a worker's servers on one address apart. */
export type PortRequest = Query & Pick<Grant, 'data'> & { index: number };

/** By act, the bodies of a request and of its reply. A handle may travel with either. */
type Acts = Record<string, { body?: object; answer?: object }>;

type ToPrimary = {
  online: { body: undefined };
  listening: { body: Query };
  queryServer: { body: PortRequest; answer: Grant };
  close: { body: { key: string } };
  exitedAfterDisconnect: { body: undefined; answer: undefined };
};

type ToWorker = {
  newconn: { body: { key: string }; answer: { accepted: boolean } };
  disconnect: { body: undefined };
};

type Receiver<Body> = (body: Body, handle?: object) => void;
type Handlers<Heard extends Acts> = {
  [Act in keyof Heard]: (
    body: Heard[Act]['body'],
    handle: object | undefined,
    reply: Receiver<Heard[Act]['answer']>,
  ) => void;
};

interface Envelope {
  cmd: string;
  act?: string;
  body?: object;
  /** Numbers a request that wants a reply. */
  seq?: number;
  /** The request that this answers. */
  ack?: number;
}

class Exchange<Heard extends Acts, Asked extends Acts> {
  readonly #endpoint: Endpoint;
  readonly #awaited = new Map<number, Receiver<object | undefined>>();
  #lastNumber = 0;

  constructor(endpoint: Endpoint, handlers: Handlers<Heard>) {
    this.#endpoint = endpoint;
    endpoint.on('internalMessage', ({ cmd, act, body, seq, ack }: Envelope, handle?: object) => {
      if (cmd !== COMMAND) return;
      if (ack === undefined) {
        handlers[act!]?.(body, handle, (answer, parcel) => this.#send({ ack: seq, body: answer }, parcel));
      } else {
        const onReply = this.#awaited.get(ack);
        this.#awaited.delete(ack);
        onReply?.(body, handle);
      }
    });
  }

  /** Does nothing once the channel is closed, so `onReply` may never run. */
  ask<Act extends keyof Asked & string>(
    act: Act,
    body?: Asked[Act]['body'],
    handle?: object,
    onReply?: Receiver<Asked[Act]['answer']>,
  ): void {
    const seq = onReply && ++this.#lastNumber;
    if (onReply) this.#awaited.set(seq!, onReply);
    this.#send({ act, body, seq }, handle);
  }

  #send(envelope: Omit<Envelope, 'cmd'>, handle: object | undefined): void {
    // A peer that has just died is reported by its 'disconnect' and 'exit' events.
    if (this.#endpoint.connected)
      this.#endpoint.send!({ cmd: COMMAND, ...envelope }, handle, { swallowErrors: true });
  }
}

/** The primary's end. */
export class Member extends Exchange<ToPrimary, ToWorker> {}

/** A worker's end. */
export class Primary extends Exchange<ToWorker, ToPrimary> {}
