// The cluster module as a worker process sees it.
import { EventEmitter } from '../events/emitter.ts';
import type { SocketHandle } from '../net/handle.ts';
import { resolve } from '../path/posix.ts';
import { process } from '../process/process.ts';
import { Primary, type Query } from './exchange.ts';
import { type Borrower, type Lent, membership } from './membership.ts';
import { RelayedListener } from './relayed-listener.ts';
import { controls, Worker, type WorkerProcess } from './worker.ts';

/** What this worker has from the primary, by the primary's key. */
const loans = new Map<string, { owner: Borrower; handle: Lent }>();
/** Our servers on one address are numbered, so that the nth of every worker share a port, even port 0. */
const indexesInUse = new Set<string>();

const primary = new Primary(process as unknown as WorkerProcess, {
  newconn({ key }, handle, reply) {
    const client = handle as SocketHandle;
    const listener = loans.get(key)?.handle as RelayedListener | undefined;
    const accepted = Boolean(listener?.hasRoom());
    reply({ accepted });
    if (accepted) listener!.onconnection(0, client);
    else client.close();
  },
  disconnect: () => closeServers(disconnectNow),
});

function reserveIndex({ address, port, addressType, fd }: Query): [index: number, release: () => void] {
  for (let index = 0; ; index++) {
    const name = JSON.stringify([address, port, addressType, fd, index]);
    if (indexesInUse.has(name)) continue;
    indexesInUse.add(name);
    return [index, () => indexesInUse.delete(name)];
  }
}

function _getServer(owner: Borrower, query: Query, callback: (errno: number, handle?: Lent) => void): void {
  const [index, releaseIndex] = reserveIndex(query);
  const isFile = query.addressType === -1 && !query.address!.startsWith('\0');
  // Our working directory may not be the primary's.
  const address = isFile ? resolve(query.address!) : query.address;
  const request = { ...query, address, index, data: owner._getServerData?.() };

  primary.ask('queryServer', request, undefined, ({ errno, key, sockname, data }, copy) => {
    if (errno) {
      releaseIndex();
      return callback(errno);
    }
    if (data !== undefined) owner._setServerData?.(data);
    const handle: Lent = (copy as Lent | undefined) ?? new RelayedListener(sockname);
    const announce = () => {
      cluster.worker.state = 'listening';
      const port = typeof sockname === 'object' ? sockname?.port : undefined;
      primary.ask('listening', { ...query, port: port ?? query.port });
    };
    loans.set(key, { owner, handle });
    owner.once('listening', announce);
    handle.giveBack = () => {
      if (!loans.delete(key)) return;
      owner.off('listening', announce);
      releaseIndex();
      primary.ask('close', { key });
    };
    callback(0, handle);
  });
}

function closeServers(then: () => void): void {
  cluster.worker.exitedAfterDisconnect = true;
  let open = loans.size + 1;
  const closed = () => --open === 0 && then();
  for (const { owner } of [...loans.values()]) owner.close(closed);
  closed();
}

function disconnectNow(): void {
  if (process.connected) process.disconnect!();
}

/** The primary must know that this was meant before it sees the channel close. */
const tellAndDisconnect = () => primary.ask('exitedAfterDisconnect', undefined, undefined, disconnectNow);

/** Leaves once the connections that it has are over. */
function retire(worker: Worker): void {
  if (worker.state === 'disconnecting' || worker.state === 'destroying') return;
  worker.state = 'disconnecting';
  closeServers(tellAndDisconnect);
}

/** Exits as soon as the primary knows that this was meant. */
function quit(worker: Worker): void {
  if (worker.state === 'destroying') return;
  worker.state = 'destroying';
  worker.exitedAfterDisconnect = true;
  if (!process.connected) process.exit(0);
  process.once('disconnect', () => process.exit(0));
  tellAndDisconnect();
}

export const cluster = Object.assign(new EventEmitter(), {
  isWorker: true,
  isMaster: false,
  isPrimary: false,
  worker: null as unknown as Worker,
  Worker,
  _getServer,
});

export function joinCluster(id: number): void {
  const worker = new Worker({ id, state: 'online', process: process as unknown as WorkerProcess });
  controls.set(worker, { disconnect: () => retire(worker), destroy: () => quit(worker) });
  cluster.worker = worker;
  membership.cluster = cluster;
  process.once('disconnect', () => {
    worker.emit('disconnect');
    // The primary has died or dropped us, and nobody would ever end this process.
    if (!worker.exitedAfterDisconnect) process.exit(0);
  });
  primary.ask('online');
}
