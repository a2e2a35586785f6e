import { errnoNamed } from '../errors/system.ts';
import type { SocketHandle } from '../net/handle.ts';
import type { Server } from '../net/server.ts';
import { clearInterval, setInterval } from '../timers/timeout.ts';
import type { Grant } from './exchange.ts';
import type { Lent } from './membership.ts';

/** A server's handle, in a worker whose connections are accepted by the primary. */
export class RelayedListener implements Lent {
  declare owner: Server;
  declare onconnection: (errno: number, client: SocketHandle) => void;
  declare giveBack: () => void;
  readonly #sockname: Grant['sockname'];
  /** Keeps the process running, as a real listener would. */
  readonly #presence = setInterval(() => {}, 2 ** 31 - 1);

  constructor(sockname: Grant['sockname']) {
    this.#sockname = sockname;
  }

  /** A full server leaves the connection to another worker, unless it is to drop it. */
  hasRoom(): boolean {
    const { _connections, maxConnections, dropMaxConnection } = this.owner;
    return Boolean(dropMaxConnection) || _connections < (maxConnections ?? Number.POSITIVE_INFINITY);
  }

  getsockname(out: object): number {
    if (typeof this.#sockname === 'object') Object.assign(out, this.#sockname);
    return 0;
  }

  descriptor(): number {
    return errnoNamed('EBADF');
  }

  close(): void {
    clearInterval(this.#presence);
    this.giveBack();
  }

  ref(): void {
    this.#presence.ref();
  }

  unref(): void {
    this.#presence.unref();
  }

  hasRef(): boolean {
    return this.#presence.hasRef();
  }
}
