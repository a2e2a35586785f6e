// dns.lookup and dns.lookupService, which ask the system. Both forms of the module share these.
import { ADDRCONFIG, ALL, lookup, lookupService, V4MAPPED } from 'binding:lookup';
import { flag } from '../bootstrap/flags.ts';
import { checkBoolean, checkCString, checkNumber, checkOneOf } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { errnoNamed } from '../errors/system.ts';
import { lazy } from '../lazy.ts';
import { isIP, toPort } from '../net/ip.ts';
import { startOperation } from '../perf/operations.ts';
import { nextTick } from '../process/tick.ts';
import { dnsError } from './errors.ts';

const domains = lazy(() => import('../url/domain.ts'));

export const hints = { ADDRCONFIG, ALL, V4MAPPED };

const ORDERS = ['verbatim', 'ipv4first', 'ipv6first'] as const;
type Order = (typeof ORDERS)[number];

export interface LookupAddress {
  address: string;
  family: number;
}

export interface Query {
  hostname: string;
  family: number;
  hints: number;
  all: boolean;
  order: Order;
}

let defaultOrder: Order | undefined;

export function getDefaultResultOrder(): Order {
  if (!defaultOrder) setDefaultResultOrder(flag('--dns-result-order') ?? 'verbatim');
  return defaultOrder!;
}

export function setDefaultResultOrder(order: unknown): void {
  checkOneOf(order, 'dnsOrder', ORDERS);
  defaultOrder = order;
}

export function toAscii(hostname: string): string {
  return /^[ -~]*$/.test(hostname) ? hostname : domains().domainToASCII(hostname) || hostname;
}

function lookupError(symbol: string, syscall: string, hostname: string): Error {
  const code = symbol === 'EAI_NONAME' || symbol === 'EAI_NODATA' ? 'ENOTFOUND' : symbol;
  return dnsError(code, syscall, hostname, errnoNamed(symbol));
}

/** An empty host name passes, since the promise form rejects it instead of throwing. */
export function toQuery(hostname: unknown, given: unknown): Query {
  if (hostname) checkCString(hostname, 'hostname');
  if (typeof given === 'number') checkOneOf(given, 'family', [0, 4, 6]);
  else if (given !== undefined && typeof given !== 'object') {
    throw ERR_INVALID_ARG_TYPE('options', ['integer', 'object'], given);
  }
  const options = (typeof given === 'number' ? { family: given } : (given ?? {})) as Record<string, unknown>;

  const flags = options.hints ?? 0;
  checkNumber(flags, 'options.hints');
  if (flags & ~(ADDRCONFIG | ALL | V4MAPPED)) throw ERR_INVALID_ARG_VALUE('hints', flags >>> 0);
  const family = options.family === 'IPv4' ? 4 : options.family === 'IPv6' ? 6 : (options.family ?? 0);
  checkOneOf(family, 'options.family', [0, 4, 6]);
  const all = options.all ?? false;
  checkBoolean(all, 'options.all');
  const verbatim = options.verbatim ?? undefined;
  if (verbatim !== undefined) checkBoolean(verbatim, 'options.verbatim');
  const order =
    options.order ?? (verbatim === undefined ? getDefaultResultOrder() : ORDERS[verbatim ? 0 : 1]);
  checkOneOf(order, 'options.order', ORDERS);
  return { hostname: hostname as string, family, hints: flags | 0, all, order };
}

export function findAddresses(
  query: Query,
  done: (error: Error | null, found: LookupAddress[]) => void,
): void {
  const { hostname, order } = query;
  if (!hostname) throw ERR_INVALID_ARG_VALUE('hostname', hostname, 'must be a non-empty string');
  const version = isIP(hostname);
  if (version !== 0) {
    nextTick(done, null, [{ address: hostname, family: version }]);
    return;
  }
  const measured = startOperation('dns');
  lookup(toAscii(hostname), query.family, query.hints, (failure, addresses) => {
    if (failure) return done(lookupError(failure, 'getaddrinfo', hostname), []);
    const found = addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
    if (order !== 'verbatim') found.sort((a, b) => (a.family - b.family) * (order === 'ipv4first' ? 1 : -1));
    const { family, hints } = query;
    measured?.('lookup', { hostname, family, hints, verbatim: order === 'verbatim', order, addresses });
    done(null, found);
  });
}

type Named = (error: Error | null, hostname?: string, service?: string) => void;

/** Checks the arguments, and returns what starts the lookup. */
export function prepareServiceLookup(address: unknown, given: unknown): (done: Named) => void {
  if (typeof address !== 'string' || !isIP(address)) throw ERR_INVALID_ARG_VALUE('address', address);
  const port = toPort(given);
  return (done) => {
    const measured = startOperation('dns');
    lookupService(address, port, (failure, [hostname, service]) => {
      if (failure) return done(lookupError(failure, 'getnameinfo', address));
      measured?.('lookupService', { host: address, port, hostname, service });
      done(null, hostname, service);
    });
  };
}
