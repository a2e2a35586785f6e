// Takes a socket from connect()'s options to a connection: finds the host's addresses, and tries them in turn.
import { checkBoolean, checkCString, checkFunction, checkNumber, checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { errnoNamed, type SystemError } from '../errors/system.ts';
import { lazy } from '../lazy.ts';
import { startOperation } from '../perf/operations.ts';
import { nextTick } from '../process/tick.ts';
import { Timeout } from '../timers/timeout.ts';
import type { BlockList } from './block-list.ts';
import {
  getDefaultAutoSelectFamily,
  getDefaultAutoSelectFamilyAttemptTimeout,
  toAttemptTimeout,
} from './defaults.ts';
import {
  addressError,
  ERR_INVALID_ADDRESS_FAMILY,
  ERR_INVALID_IP_ADDRESS,
  ERR_IP_BLOCKED,
} from './errors.ts';
import type { SocketHandle } from './handle.ts';
import { isIP, toPort } from './ip.ts';
import type { Socket } from './socket.ts';

const dns = lazy(() => import('../../dns.ts'));

interface Candidate {
  address: string;
  family: number;
}

type Answer = (error: Error | null, found?: string | Candidate[], family?: number) => void;

export interface DialOptions {
  path?: string | null;
  host?: string;
  port?: number | string;
  localAddress?: string;
  localPort?: number;
  family?: number | string;
  hints?: number;
  lookup?: (host: string, options: object, answer: Answer) => void;
  autoSelectFamily?: boolean;
  autoSelectFamilyAttemptTimeout?: number;
}

/** The distinct addresses, with the two families taking turns. */
function interleave(candidates: Candidate[]): Candidate[] {
  const distinct = [...new Map(candidates.map((candidate) => [candidate.address, candidate])).values()];
  const leading = distinct.filter(({ family }) => family === distinct[0]!.family);
  const trailing = distinct.filter(({ family }) => family !== distinct[0]!.family);
  return distinct
    .flatMap((_, index) => [leading[index], trailing[index]])
    .filter((next) => next !== undefined);
}

export class Dialer {
  readonly #socket: Socket;
  readonly #handle: SocketHandle;
  readonly #options: DialOptions;
  readonly #blockList: BlockList | undefined;
  readonly #connected: (socket: Socket) => void;
  readonly #failures: Error[] = [];
  #candidates: Candidate[] = [];
  #port = 0;
  #attemptMs = 0;
  #timer: Timeout | undefined;
  #measured: ReturnType<typeof startOperation>;

  constructor(
    socket: Socket,
    options: DialOptions,
    blockList: BlockList | undefined,
    connected: (socket: Socket) => void,
  ) {
    this.#socket = socket;
    this.#handle = socket._handle!;
    this.#options = options;
    this.#blockList = blockList;
    this.#connected = connected;
  }

  get isLocal(): boolean {
    return Boolean(this.#options.path);
  }

  /** Throws if an option is wrong. Any other failure destroys the socket. */
  start(): void {
    const { path, port, localAddress, localPort, lookup } = this.#options;
    if (path) {
      checkString(path, 'options.path');
      this.#handle.connectToPath(path);
      return;
    }

    const host = this.#options.host || 'localhost';
    checkCString(host, 'options.host');
    if (localAddress && !isIP(localAddress)) throw ERR_INVALID_IP_ADDRESS(localAddress);
    if (localPort) checkNumber(localPort, 'options.localPort');
    if (localPort) toPort(localPort, 'options.localPort');
    if (port !== undefined && typeof port !== 'number' && typeof port !== 'string') {
      throw ERR_INVALID_ARG_TYPE('options.port', ['number', 'string'], port);
    }
    this.#port = toPort(port ?? 0);
    const autoSelect = this.#options.autoSelectFamily ?? getDefaultAutoSelectFamily();
    checkBoolean(autoSelect, 'options.autoSelectFamily');
    this.#attemptMs = toAttemptTimeout(
      this.#options.autoSelectFamilyAttemptTimeout ?? getDefaultAutoSelectFamilyAttemptTimeout(),
      'options.autoSelectFamilyAttemptTimeout',
    );

    const version = isIP(host);
    if (version !== 0) {
      this.#candidates = [{ address: host, family: version }];
      // A socket that was bound in advance knows its whole local address when connect() returns.
      if (this.#handle.descriptor() >= 0) this.#attempt();
      else nextTick(() => this.#attempt());
      return;
    }
    if (lookup !== undefined && lookup !== null) checkFunction(lookup, 'options.lookup');
    this.#resolve(host, autoSelect);
  }

  /** Hears how the current attempt ended. */
  settle(errno: number): void {
    this.cancel();
    if (errno === 0) {
      this.#measured?.('connect', { host: this.#current.address, port: this.#port });
      this.#connected(this.#socket);
      return;
    }
    if (this.#options.path)
      return void this.#socket.destroy(addressError(errno, 'connect', this.#options.path));
    const { address, family } = this.#current;
    const error = addressError(errno, 'connect', address, this.#port);
    this.#socket.emit('connectionAttemptFailed', address, this.#port, family, error);
    this.#moveOn(error);
  }

  cancel(): void {
    this.#timer?.close();
  }

  get #current(): Candidate {
    return this.#candidates[this.#failures.length]!;
  }

  /** Any listener may destroy the socket, and may go on to connect it afresh. */
  get #wanted(): boolean {
    return this.#socket.connecting && this.#socket._handle === this.#handle;
  }

  #resolve(host: string, autoSelect: boolean): void {
    const { family, hints, localAddress } = this.#options;
    const anyFamily = family !== 4 && family !== 6 && family !== 'IPv4' && family !== 'IPv6';
    const all = autoSelect && anyFamily && !localAddress;
    const query = { family, hints: hints || (anyFamily ? dns().default.ADDRCONFIG : 0), ...(all && { all }) };
    const lookup = this.#options.lookup ?? (dns().default.lookup as NonNullable<DialOptions['lookup']>);
    this.#socket._host = host;
    lookup(host, query, (error, found, version) => {
      const answers = all && !error ? found : [{ address: found, family: version }];
      this.#resolved(host, error, Array.isArray(answers) ? (answers as Candidate[]) : []);
    });
  }

  #resolved(host: string, error: Error | null, answers: Candidate[]): void {
    for (const { address, family } of answers) {
      if (this.#wanted) this.#socket.emit('lookup', error, address, family, host);
    }
    if (!this.#wanted) return;
    const isAddress = (address: unknown) => typeof address === 'string' && isIP(address) !== 0;
    const usable = answers.filter(
      ({ address, family }) => isAddress(address) && (family === 4 || family === 6),
    );
    if (error || usable.length === 0) {
      const [first] = answers;
      error ??= isAddress(first?.address)
        ? ERR_INVALID_ADDRESS_FAMILY(first!.family, host, this.#options.port)
        : ERR_INVALID_IP_ADDRESS(first?.address);
      // A lookup may answer before connect() returns, and so before anyone listens.
      nextTick(() => this.#wanted && this.#socket.destroy(error));
      return;
    }
    this.#candidates = interleave(usable);
    if (this.#candidates.length > 1) this.#socket.autoSelectFamilyAttemptedAddresses = [];
    this.#attempt();
  }

  #attempt(): void {
    if (!this.#wanted) return;
    const { address, family } = this.#current;
    if (this.#blockList?.check(address, `ipv${family}`)) {
      this.#moveOn(ERR_IP_BLOCKED(address));
      return;
    }
    const unbound = this.#bind(family);
    if (unbound) {
      this.#moveOn(unbound);
      return;
    }

    this.#socket.autoSelectFamilyAttemptedAddresses?.push(`${address}:${this.#port}`);
    this.#socket.emit('connectionAttempt', address, this.#port, family);
    if (!this.#wanted) return;
    this.#measured ??= startOperation('net');
    const errno = this.#handle.connect(address, this.#port);
    if (errno) {
      this.settle(errno);
      return;
    }
    if (this.#failures.length === this.#candidates.length - 1) return;
    this.#timer = new Timeout(() => {
      this.#socket.emit('connectionAttemptTimeout', address, this.#port, family);
      this.#moveOn(addressError(errnoNamed('ETIMEDOUT'), 'connect', address, this.#port));
    }, this.#attemptMs);
  }

  #bind(family: number): Error | undefined {
    const { localAddress, localPort } = this.#options;
    if (!localAddress && !localPort) return;
    const address = localAddress || (family === 4 ? '0.0.0.0' : '::');
    const errno = this.#handle.bind(address, localPort || 0, false, false);
    if (errno) return addressError(errno, 'bind', address, localPort);
  }

  #moveOn(error: Error): void {
    if (!this.#wanted) return;
    if (this.#failures.push(error) < this.#candidates.length) {
      this.#handle.abandon();
      this.#attempt();
    } else if (this.#failures.length === 1) {
      this.#socket.destroy(error);
    } else {
      const { code } = this.#failures[0] as SystemError;
      this.#socket.destroy(Object.assign(new AggregateError(this.#failures), { code }));
    }
  }
}
