import type { Roster } from '../roster.ts';
import type { Connection } from './connection.ts';
import type { IncomingMessage } from './incoming.ts';
import type { OutgoingOptions } from './outgoing.ts';
import type { HttpSocket } from './output.ts';
import type { ServerResponse } from './response.ts';
import type { HttpServer } from './server.ts';

export const kService = Symbol('service');

/** What a server keeps out of sight. */
export interface Service {
  readonly IncomingMessage: new (socket: HttpSocket) => IncomingMessage;
  readonly ServerResponse: new (request: IncomingMessage, options: OutgoingOptions) => ServerResponse;
  readonly responseOptions: OutgoingOptions;
  readonly joinedKeys: ReadonlySet<string> | null;
  readonly lenient: boolean;
  readonly optimizeEmptyRequests: boolean;
  readonly connections: Roster<Connection>;
  timeouts: Timeouts | null;
}

export interface Timeouts {
  readonly head: number;
  readonly request: number;
  readonly keepAlive: number;
  readonly buffer: number;
  readonly idle: number;
}

/** Programs may set these properties at any time. The result is the same object until they do. */
export function currentTimeouts(server: HttpServer): Timeouts {
  const { headersTimeout: head, requestTimeout: request, keepAliveTimeout: keepAlive } = server;
  const buffer = server.keepAliveTimeoutBuffer;
  const known = server[kService].timeouts;
  if (
    known !== null &&
    known.head === head &&
    known.request === request &&
    known.keepAlive === keepAlive &&
    known.buffer === buffer
  )
    return known;
  const grace = buffer >= 0 && buffer < Infinity ? +buffer : 1000;
  return (server[kService].timeouts = {
    head,
    request,
    keepAlive,
    buffer,
    idle: keepAlive > 0 ? +keepAlive + grace : 0,
  });
}
