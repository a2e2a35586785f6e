// dns.Resolver, which asks DNS servers directly. Its two forms differ only in how a method answers.
import { createResolver, type ResolverHandle } from 'binding:resolver';
import { checkArray, checkFunction, checkInt32, checkString, checkUint32 } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { errnoNamed } from '../errors/system.ts';
import { ERR_INVALID_IP_ADDRESS } from '../net/errors.ts';
import { isIP, toPort } from '../net/ip.ts';
import { startOperation } from '../perf/operations.ts';
import { dnsError, ERR_DNS_SET_SERVERS_FAILED } from './errors.ts';
import { toAscii } from './lookup.ts';
import { ANY, type QueryKind, recordKinds, shapeAnswer } from './records.ts';

const DNS_PORT = 53;

interface ResolverOptions {
  timeout?: number;
  tries?: number;
  maxTimeout?: number;
}

type Done = (error: Error | null, answer?: unknown) => void;

/** Gives a method's result, from what starts its query and from the method's last argument. */
type Answering = (start: (done: Done) => void, last: unknown, hostname: string) => unknown;

/** From "1.2.3.4", "1.2.3.4:53", "::1", "[::1]" or "[::1]:53". */
function parseServer(server: string): [host: string, port: number] {
  if (isIP(server)) return [server, DNS_PORT];
  const [, bracketed, plain, port] = /^(?:\[([^[\]]+)\]|([\d.]+))(?::(\d+))?$/.exec(server) ?? [];
  const host = bracketed ?? plain;
  if (!host || !isIP(host)) throw ERR_INVALID_IP_ADDRESS(server);
  return [host, toPort(Number(port ?? DNS_PORT))];
}

class ResolverBase {
  readonly _handle: ResolverHandle;

  constructor(options?: ResolverOptions | null) {
    const { timeout = -1, tries = 4, maxTimeout = 0 } = options ?? {};
    checkInt32(timeout, 'options.timeout', -1);
    checkInt32(tries, 'options.tries', 1);
    checkUint32(maxTimeout, 'options.maxTimeout');
    this._handle = createResolver(timeout, tries, maxTimeout);
  }

  cancel(): void {
    this._handle.cancel();
  }

  getServers(): string[] {
    return (this._handle.getServers() ?? []).map(([host, port]) =>
      port === DNS_PORT ? host : `${host.includes(':') ? `[${host}]` : host}:${port}`,
    );
  }

  setServers(servers: unknown): void {
    checkArray(servers, 'servers');
    const parsed = servers.flatMap((server, index) => {
      checkString(server, `servers[${index}]`);
      return [parseServer(server)];
    });
    const failure = this._handle.setServers(
      parsed.map(([host]) => host),
      parsed.map(([, port]) => port),
    );
    if (failure) throw ERR_DNS_SET_SERVERS_FAILED(failure, servers);
  }

  setLocalAddress(first: unknown, second?: unknown): void {
    checkString(first, 'ipv4');
    if (!isIP(first)) throw ERR_INVALID_ARG_VALUE('ipv4', first);
    const other = second === undefined ? (isIP(first) === 4 ? '::' : '0.0.0.0') : second;
    checkString(other, 'ipv6');
    if (isIP(first) + isIP(other) !== 10)
      throw ERR_INVALID_ARG_VALUE('ipv6', other, 'must be of the other family');
    this._handle.setLocalAddress(first);
    this._handle.setLocalAddress(other);
  }
}

/** What takes the binding's answer to a query that starts now. */
function receiver(syscall: string, kind: QueryKind, host: string, ttl: boolean, done: Done) {
  const measured = startOperation('dns');
  const receive: Parameters<ResolverHandle['query']>[2] = (failure, records) => {
    if (failure) return done(dnsError(failure, syscall, host));
    const result = shapeAnswer(kind, records, ttl);
    measured?.(syscall, { host, ttl, result });
    done(null, result);
  };
  return receive;
}

function query(resolver: ResolverBase, kind: QueryKind, host: string, ttl: boolean, done: Done): void {
  resolver._handle.query(toAscii(host), kind.number, receiver(`query${kind.label}`, kind, host, ttl, done));
}

function reverse(resolver: ResolverBase, host: string, done: Done): void {
  const syscall = 'getHostByAddr';
  if (!isIP(host)) throw dnsError('EINVAL', syscall, host, errnoNamed('EINVAL'));
  resolver._handle.reverse(host, receiver(syscall, recordKinds.PTR, host, false, done));
}

type Method = (this: ResolverBase, ...args: unknown[]) => unknown;

function queryMethods(answer: Answering): Record<string, Method> {
  const ask = (resolver: ResolverBase, kind: QueryKind, name: unknown, rest: unknown[]) => {
    checkString(name, 'name');
    const ttl = Boolean((rest[0] as { ttl?: unknown } | null)?.ttl);
    return answer((done) => query(resolver, kind, name, ttl, done), rest.at(-1), name);
  };
  const methods: Record<string, Method> = {
    resolve(name, ...rest) {
      const type = typeof rest[0] === 'function' || rest[0] === undefined ? 'A' : rest[0];
      checkString(type, 'rrtype');
      if (type !== 'ANY' && !Object.hasOwn(recordKinds, type)) throw ERR_INVALID_ARG_VALUE('rrtype', type);
      return ask(this, recordKinds[type] ?? ANY, name, rest);
    },
    reverse(name, ...rest) {
      checkString(name, 'name');
      return answer((done) => reverse(this, name, done), rest.at(-1), name);
    },
  };
  for (const kind of [...Object.values(recordKinds), ANY]) {
    methods[`resolve${kind.suffix}`] = function (name, ...rest) {
      return ask(this, kind, name, rest);
    };
  }
  return methods;
}

// Both modules' own functions use this one. It is made on first use, and replaced when its servers change, so
// that queries in flight go on undisturbed.
let shared: ResolverBase | undefined;

function setServers(servers: unknown): void {
  const replacement = new ResolverBase();
  replacement.setServers(servers);
  shared = replacement;
}

/** A module's `Resolver`, and its functions that stand for the default resolver's methods. */
function resolverExports(answer: Answering): object {
  const methods = queryMethods(answer);
  class Resolver extends ResolverBase {}
  Object.assign(Resolver.prototype, methods);
  const onShared = Object.entries({
    ...methods,
    getServers: ResolverBase.prototype.getServers as Method,
  }).map(([name, method]) => [
    name,
    (...args: unknown[]) => method.apply((shared ??= new ResolverBase()), args),
  ]);
  return { Resolver, setServers, ...Object.fromEntries(onShared) };
}

export function withCallbacks(): object {
  return resolverExports((start, callback, hostname) => {
    checkFunction(callback, 'callback');
    start(callback);
    return { hostname };
  });
}

export function withPromises(): object {
  return resolverExports(
    (start) =>
      new Promise((resolve, reject) => start((error, answer) => (error ? reject(error) : resolve(answer)))),
  );
}
