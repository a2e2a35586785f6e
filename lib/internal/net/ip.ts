import { isIpv6 } from 'binding:net';
import { ERR_SOCKET_BAD_PORT } from './errors.ts';

export interface AddressInfo {
  address: string;
  family: string;
  port: number;
}

const DOT = 0x2e;

// The engine or a regular expression could tell, but a call into either costs more.
function isDottedQuad(text: string): boolean {
  for (let at = 0, parts = 1; at < text.length; parts++) {
    let part = text.charCodeAt(at++) - 0x30;
    if (part >>> 0 > 9) return false;
    while (true) {
      if (at === text.length) return parts === 4;
      const digit = text.charCodeAt(at++) - 0x30;
      if (digit === DOT - 0x30 && parts < 4) break;
      if (digit >>> 0 > 9 || part === 0 || (part = part * 10 + digit) > 255) return false;
    }
  }
  return false;
}

export function isIP(input: unknown): number {
  const text = typeof input === 'string' ? input : `${input}`;
  if (isDottedQuad(text)) return 4;
  if (!text.includes(':')) return 0;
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
