// What a TLSSocket keeps from programs, and shares with its server, its client and the engine's events.
import type { ContextHandle } from 'binding:tls';
import type { Handle } from './handle.ts';
import type { TLSSocket } from './socket.ts';
import type { Transport } from './transport.ts';

export const kState = Symbol('tls');

export interface State {
  /** It stays after the socket is destroyed, closed, and then answers undefined. */
  handle: Handle;
  context: ContextHandle;
  transport: Transport | undefined;
  /** Decides on the peer after each handshake, before anything else hears of it. */
  judge: ((socket: TLSSocket) => void) | undefined;
}

/** The peer has passed, or nobody asked for it to be checked. */
export function accept(socket: TLSSocket): void {
  socket[kState].handle.approve();
  socket.secureConnecting = false;
}
