// The sockets that the primary opens for its workers, each shared by all who asked for the same address.
import { createDatagramHandle, type DatagramHandle } from 'binding:udp';
import { errnoNamed } from '../errors/system.ts';
import type { SocketHandle } from '../net/handle.ts';
import type { AddressInfo } from '../net/ip.ts';
import { Server } from '../net/server.ts';
import { relative } from '../path/posix.ts';
import { nextTick } from '../process/tick.ts';
import { setTimeout } from '../timers/timeout.ts';
import type { Grant, Member, PortRequest, Query } from './exchange.ts';

/** How long a worker that was too full for a connection is passed over. */
const REST_MS = 5;

type Joined = (errno: number, sockname?: Grant['sockname'], handle?: object) => void;

interface Port {
  readonly members: Set<Member>;
  data?: unknown;
  /** Calls back once the socket is open, or could not be. */
  join(member: Member, joined: Joined): void;
  leave(member: Member): void;
  close(): void;
}

class DatagramPort implements Port {
  readonly members = new Set<Member>();
  readonly #handle: DatagramHandle;
  readonly #errno: number;

  constructor({ address, port, addressType, fd, settings }: Query) {
    this.#handle = createDatagramHandle(addressType === 'udp6');
    this.#errno =
      fd === undefined
        ? this.#handle.bind(address!, port!, Boolean(settings.reuseAddr), false, Boolean(settings.ipv6Only))
        : this.#handle.open(fd);
  }

  join(_: Member, joined: Joined): void {
    const sockname = {} as AddressInfo;
    this.#handle.getsockname(sockname);
    joined(this.#errno, sockname, this.#errno ? undefined : this.#handle);
  }

  leave(): void {}

  close(): void {
    this.#handle.close();
  }
}

/** A Unix socket's address holds only 108 bytes. */
function shorterPath(path: string): string {
  const near = path.startsWith('\0') ? path : `./${relative('.', path)}`;
  return near.length < path.length ? near : path;
}

/** A listener that the workers get copies of, and accept from as the kernel wakes them. */
class StreamPort implements Port {
  readonly members = new Set<Member>();
  protected readonly server = new Server();
  #errno: number | undefined;
  #waiting: (() => void)[] = [];

  constructor({ address, port, addressType, fd, settings }: Query) {
    const place =
      fd !== undefined
        ? { fd }
        : addressType === -1
          ? { path: shorterPath(address!) }
          : { host: address, port };
    this.server.on('error', (error: { errno: number }) => this.#settle(error.errno));
    this.server.on('listening', () => {
      this.opened();
      this.#settle(0);
    });
    try {
      this.server.listen({ ...settings, ...place });
    } catch (error) {
      this.#errno = (error as { errno?: number }).errno ?? errnoNamed('EINVAL');
    }
  }

  join(member: Member, joined: Joined): void {
    const answer = () => {
      if (this.#errno) joined(this.#errno);
      else if (this.members.has(member)) joined(0, this.server.address(), this.admit(member));
    };
    if (this.#errno === undefined) this.#waiting.push(answer);
    else answer();
  }

  leave(_: Member): void {}

  close(): void {
    this.server.close();
  }

  protected opened(): void {
    this.server._handle!.pause();
  }

  protected admit(_: Member): object | undefined {
    return this.server._handle!;
  }

  #settle(errno: number): void {
    this.#errno ??= errno;
    for (const answer of this.#waiting.splice(0)) answer();
  }
}

/** A listener that the primary accepts from, passing each connection to the worker that has waited longest. */
class RoundRobinPort extends StreamPort {
  readonly #key: string;
  readonly #free = new Set<Member>();
  readonly #unclaimed = new Set<SocketHandle>();

  constructor(key: string, query: Query) {
    super(query);
    this.#key = key;
  }

  override leave(member: Member): void {
    this.#free.delete(member);
  }

  override close(): void {
    super.close();
    for (const client of this.#unclaimed) client.close();
    this.#unclaimed.clear();
  }

  protected override opened(): void {
    this.server._handle!.onconnection = (_, client) => client && this.#offer(client);
  }

  protected override admit(member: Member): undefined {
    // After the grant, which tells the worker what the key means.
    nextTick(() => this.#release(member));
  }

  #offer(client: SocketHandle): void {
    const [member] = this.#free;
    if (member) this.#handOver(member, client);
    else if (this.members.size > 0) this.#unclaimed.add(client);
    else client.close();
  }

  #release(member: Member): void {
    if (!this.members.has(member)) return;
    const [client] = this.#unclaimed;
    if (client) this.#handOver(member, client);
    else this.#free.add(member);
  }

  #handOver(member: Member, client: SocketHandle): void {
    this.#free.delete(member);
    this.#unclaimed.delete(client);
    const offered = offers.get(member)!.add(client);
    member.ask('newconn', { key: this.#key }, client, ({ accepted }) => {
      if (!offered.delete(client)) return;
      if (accepted) {
        client.close();
        this.#release(member);
      } else {
        this.#offer(client);
        setTimeout(() => this.#release(member), REST_MS);
      }
    });
  }
}

const ports = new Map<string, Port>();
/** The connections that each worker has been sent, and has not answered for. */
const offers = new Map<Member, Set<SocketHandle>>();

export function joinPort(
  member: Member,
  query: PortRequest,
  roundRobin: boolean,
  reply: (grant: Grant, handle?: object) => void,
): void {
  const key = JSON.stringify([query.address, query.port, query.addressType, query.fd, query.index]);
  const open = () => {
    if (typeof query.addressType === 'string') return new DatagramPort(query);
    return roundRobin ? new RoundRobinPort(key, query) : new StreamPort(query);
  };
  const port: Port = ports.get(key) ?? open();
  ports.set(key, port);
  if (!offers.has(member)) offers.set(member, new Set());
  port.data ??= query.data;
  port.members.add(member);
  port.join(member, (errno, sockname, handle) => {
    if (errno) leavePort(member, key);
    reply({ errno, key, sockname, data: port.data }, handle);
  });
}

export function leavePort(member: Member, key: string): void {
  const port = ports.get(key);
  if (!port?.members.delete(member)) return;
  port.leave(member);
  if (port.members.size > 0) return;
  ports.delete(key);
  port.close();
}

export function leaveAllPorts(member: Member): void {
  for (const key of ports.keys()) leavePort(member, key);
}

/** For a worker that will answer no more. It may have read from what it was offered, so nobody else gets that. */
export function forgetMember(member: Member): void {
  leaveAllPorts(member);
  const offered = offers.get(member);
  offers.delete(member);
  for (const client of offered ?? []) client.close();
  offered?.clear();
}
