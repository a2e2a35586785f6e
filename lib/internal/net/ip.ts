import { isIpv6 } from 'binding:net';
import { ERR_SOCKET_BAD_PORT } from './errors.ts';

export interface AddressInfo {
  address: string;
  family: string;
  port: number;
}

// The engine could tell, but the call into it costs twice as much.
const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)$/;

export function isIP(input: unknown): number {
  const text = `${input}`;
  if (!text.includes(':')) return IPV4.test(text) ? 4 : 0;
  const percent = text.indexOf('%');
  if (percent < 0) return isIpv6(text) ? 6 : 0;
  // Only the zone's form counts, not whether this machine has it.
  return isIpv6(text.slice(0, percent)) && /^[\da-z.:-]+$/i.test(text.slice(percent + 1)) ? 6 : 0;
}

export function isIPv4(input: unknown): boolean {
  return isIP(input) === 4;
}

export function isIPv6(input: unknown): boolean {
  return isIP(input) === 6;
}

/** A port, given as a number or in digits. */
export function toPort(value: unknown, name = 'Port', allowsZero = true): number {
  const port = typeof value === 'number' || (typeof value === 'string' && value.trim()) ? Number(value) : -1;
  if (Number.isInteger(port) && port >= (allowsZero ? 0 : 1) && port <= 0xffff) return port | 0;
  throw ERR_SOCKET_BAD_PORT(name, value, allowsZero);
}
