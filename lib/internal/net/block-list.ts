import { checkArray, checkInteger, checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { type Description, kClone } from '../web/cloneable.ts';
import { type IpFamily, type IpNumber, SocketAddress, toNumber } from './socket-address.ts';

/** The addresses from `first` to `last`. */
interface Span {
  text: string;
  first: IpNumber;
  last: IpNumber;
}

const labels = { ipv4: 'IPv4', ipv6: 'IPv6' };

const numberOf = ({ address, family }: SocketAddress) => toNumber(address, family)!;

const narrowed = (value: bigint): IpNumber => (value <= Number.MAX_SAFE_INTEGER ? Number(value) : value);

function toAddress(value: unknown, name: string, family: unknown): SocketAddress {
  if (SocketAddress.isSocketAddress(value)) return value;
  checkString(value, name);
  checkString(family, 'family');
  return new SocketAddress({ address: value, family });
}

function toRange(start: unknown, end: unknown, family: unknown): Span {
  const from = toAddress(start, 'start', family);
  const to = toAddress(end, 'end', family);
  const [first, last] = [numberOf(from), numberOf(to)];
  if (first > last) throw ERR_INVALID_ARG_VALUE('start', from, 'must come before end');
  return { text: `Range: ${labels[from.family]} ${from.address}-${to.address}`, first, last };
}

function toSubnet(network: unknown, prefix: unknown, family: unknown): Span {
  const base = toAddress(network, 'network', family);
  const bits = base.family === 'ipv4' ? 32 : 128;
  checkInteger(prefix, 'prefix', 0, bits);
  const hosts = (1n << BigInt(bits - prefix)) - 1n;
  const first = BigInt(numberOf(base)) & ~hosts;
  return {
    text: `Subnet: ${labels[base.family]} ${base.address}/${prefix}`,
    first: narrowed(first),
    last: narrowed(first | hosts),
  };
}

function toCidr(cidr: unknown): Span {
  checkString(cidr, 'cidr');
  const [, network, prefix] = /^([^/]*)\/(\d+)$/.exec(cidr) ?? [];
  if (network === undefined) throw ERR_INVALID_ARG_VALUE('cidr', cidr, 'must end in a prefix length');
  return toSubnet(network, Number(prefix), network.includes(':') ? 'ipv6' : 'ipv4');
}

function remove(spans: Span[], { first, last }: Span): void {
  const index = spans.findLastIndex((span) => span.first === first && span.last === last);
  if (index >= 0) spans.splice(index, 1);
}

export type Rules = [addresses: Map<IpNumber, string>, subnets: Span[], ranges: Span[]];

let setRules: (list: BlockList, rules: Rules) => void;

export function blockListOf(rules: Rules): BlockList {
  const list = new BlockList();
  setRules(list, rules);
  return list;
}

export class BlockList {
  static readonly PRIVATE_RANGES = Object.freeze([
    '10.0.0.0/8',
    '172.16.0.0/12',
    '192.168.0.0/16',
    '127.0.0.0/8',
    '::1/128',
    '169.254.0.0/16',
    'fe80::/10',
    'fc00::/7',
  ]);

  #addresses = new Map<IpNumber, string>();
  #subnets: Span[] = [];
  #ranges: Span[] = [];

  static {
    setRules = (list, rules) => {
      [list.#addresses, list.#subnets, list.#ranges] = rules;
    };
  }

  static isBlockList(value: unknown): value is BlockList {
    return typeof value === 'object' && value !== null && #addresses in value;
  }

  addAddress(address: unknown, family: unknown = 'ipv4'): void {
    this.addAddresses([address], family);
  }

  addAddresses(addresses: unknown, family: unknown = 'ipv4'): void {
    checkArray(addresses, 'addresses');
    for (const entry of addresses.map((address) => toAddress(address, 'address', family))) {
      this.#addresses.set(numberOf(entry), `Address: ${labels[entry.family]} ${entry.address}`);
    }
  }

  addRange(start: unknown, end: unknown, family: unknown = 'ipv4'): void {
    this.#ranges.push(toRange(start, end, family));
  }

  addSubnet(network: unknown, prefix: unknown, family: unknown = 'ipv4'): void {
    this.#subnets.push(toSubnet(network, prefix, family));
  }

  addCIDR(cidr: unknown): void {
    this.#subnets.push(toCidr(cidr));
  }

  addCIDRs(cidrs: unknown): void {
    checkArray(cidrs, 'cidrs');
    for (const subnet of cidrs.map(toCidr)) this.#subnets.push(subnet);
  }

  removeAddress(address: unknown, family: unknown = 'ipv4'): void {
    this.#addresses.delete(numberOf(toAddress(address, 'address', family)));
  }

  removeRange(start: unknown, end: unknown, family: unknown = 'ipv4'): void {
    remove(this.#ranges, toRange(start, end, family));
  }

  removeSubnet(network: unknown, prefix: unknown, family: unknown = 'ipv4'): void {
    remove(this.#subnets, toSubnet(network, prefix, family));
  }

  removeCIDR(cidr: unknown): void {
    remove(this.#subnets, toCidr(cidr));
  }

  clear(): void {
    this.#addresses.clear();
    this.#subnets.length = this.#ranges.length = 0;
  }

  check(address: unknown, family: unknown = 'ipv4'): boolean {
    if (SocketAddress.isSocketAddress(address)) return this.check(address.address, address.family);
    checkString(address, 'address');
    checkString(family, 'family');
    const number = toNumber(address, family === 'ipv4' ? family : family.toLowerCase());
    if (number === undefined) return false;
    const covers = ({ first, last }: Span) => number >= first && number <= last;
    const isListed = this.#addresses.size > 0 && this.#addresses.has(number);
    return isListed || this.#subnets.some(covers) || this.#ranges.some(covers);
  }

  get rules(): string[] {
    const spans = [...this.#ranges, ...this.#subnets].map((span) => span.text);
    return [...spans, ...this.#addresses.values()].reverse();
  }

  get size(): number {
    return this.#addresses.size + this.#subnets.length + this.#ranges.length;
  }

  /** As in Node, the clone shares its rules with this list. */
  [kClone](): Description {
    return ['BlockList', [this.#addresses, this.#subnets, this.#ranges]];
  }

  toJSON(): string[] {
    return this.rules;
  }

  fromJSON(data: unknown): void {
    const rules: unknown = typeof data === 'string' ? JSON.parse(data) : data;
    if (!Array.isArray(rules) || !rules.every((rule) => typeof rule === 'string')) {
      throw ERR_INVALID_ARG_TYPE('data', ['string', 'string[]'], data);
    }
    for (const rule of rules) {
      const [, kind, label, first, second] =
        /^(\w+): (IPv[46]) ([\da-f.:]+)(?:[-/](\S+))?$/i.exec(rule) ?? [];
      const family = label?.toLowerCase() as IpFamily;
      if (kind === 'Address') this.addAddress(first, family);
      else if (kind === 'Range') this.addRange(first, second, family);
      else if (kind === 'Subnet') this.addSubnet(first, Number(second), family);
    }
  }

  [Symbol.for('nodejs.util.inspect.custom')](
    depth: number,
    options: object,
    inspect: (value: unknown, options: object) => string,
  ): unknown {
    return depth < 0 ? this : `BlockList ${inspect({ rules: this.rules }, options)}`;
  }
}

export function checkBlockList(value: unknown, name: string): BlockList {
  if (!BlockList.isBlockList(value)) throw ERR_INVALID_ARG_TYPE(name, 'net.BlockList', value);
  return value;
}
