import { ipNumber, usualSpelling } from 'binding:net';
import { checkInteger, checkObject, checkString } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { type Description, kClone } from '../web/cloneable.ts';
import { ERR_INVALID_ADDRESS } from './errors.ts';
import { toPort } from './ip.ts';

const urls = lazy(() => import('../url/url.ts'));

export type IpFamily = 'ipv4' | 'ipv6';

const withoutZone = (address: string, family: string) =>
  family === 'ipv6' ? address.split('%', 1)[0]! : address;

/** Undefined unless the address is of `family`. */
function spellingOf(address: string, family: string): string | undefined {
  return usualSpelling(withoutZone(address, family), family === 'ipv6');
}

/** A number if that is exact, since those compare sooner. */
export type IpNumber = number | bigint;

/** The same, as a number. An IPv4 address counts as the IPv6 address that maps it. */
export function toNumber(address: string, family: string): IpNumber | undefined {
  return ipNumber(withoutZone(address, family), family === 'ipv6') as IpNumber | undefined;
}

export class SocketAddress {
  readonly #address: string;
  readonly #port: number;
  readonly #family: IpFamily;
  readonly #flowlabel: number;

  constructor(options: Record<string, unknown> = {}) {
    checkObject(options, 'options');
    const { family: given = 'ipv4', port = 0, flowlabel = 0 } = options;
    const family = typeof given === 'string' ? given.toLowerCase() : given;
    if (family !== 'ipv4' && family !== 'ipv6') throw ERR_INVALID_ARG_VALUE('options.family', given);
    const { address = family === 'ipv4' ? '127.0.0.1' : '::' } = options;
    checkString(address, 'options.address');
    this.#port = toPort(port, 'options.port');
    checkInteger(flowlabel, 'options.flowlabel', 0, 0xfffff);
    const parsed = spellingOf(address, family);
    if (!parsed) throw ERR_INVALID_ADDRESS();
    this.#address = parsed;
    this.#family = family;
    this.#flowlabel = family === 'ipv6' ? flowlabel : 0;
  }

  static isSocketAddress(value: unknown): value is SocketAddress {
    return typeof value === 'object' && value !== null && #address in value;
  }

  static parse(input: unknown): SocketAddress | undefined {
    checkString(input, 'input');
    const url = urls().URL.parse(`http://${input}`);
    if (!url) return undefined;
    const family = url.hostname.startsWith('[') ? 'ipv6' : 'ipv4';
    const address = family === 'ipv6' ? url.hostname.slice(1, -1) : url.hostname;
    // A URL leaves out its scheme's own port.
    const port = url.port || (urls().URL.parse(`https://${input}`)?.port ?? '') || 0;
    return spellingOf(address, family) ? new SocketAddress({ address, family, port }) : undefined;
  }

  get address(): string {
    return this.#address;
  }

  get port(): number {
    return this.#port;
  }

  get family(): IpFamily {
    return this.#family;
  }

  get flowlabel(): number {
    return this.#flowlabel;
  }

  [kClone](): Description {
    return ['SocketAddress', this.toJSON()];
  }

  toJSON(): Record<string, unknown> {
    return { address: this.address, port: this.port, family: this.family, flowlabel: this.flowlabel };
  }

  [Symbol.for('nodejs.util.inspect.custom')](
    depth: number,
    options: object,
    inspect: (value: unknown, options: object) => string,
  ): unknown {
    return depth < 0 ? this : `SocketAddress ${inspect(this.toJSON(), options)}`;
  }
}
