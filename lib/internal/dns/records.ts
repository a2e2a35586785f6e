// The shapes that Node gives DNS records.

/** As the binding passes it: the type's number, the time to live, and the fields in the order of the wire. */
type RawRecord = [type: number, ttl: number, ...fields: unknown[]];

interface RecordKind {
  number: number;
  /** Of the resolver's method. */
  suffix: string;
  /** Of the `syscall` in errors. */
  label: string;
  /** The record in the answer to a query of its own type. */
  alone(fields: unknown[]): unknown;
  /** The record in the answer to resolveAny(), before it gets its `type`. */
  amongOthers(fields: unknown[], ttl: number): object;
}

function address(number: number, suffix: string, label: string): RecordKind {
  return {
    number,
    suffix,
    label,
    alone: ([host]) => host,
    amongOthers: ([host], ttl) => ({ address: host, ttl }),
  };
}

function single(number: number, label: string, key: string): RecordKind {
  return {
    number,
    suffix: label,
    label,
    alone: ([value]) => value,
    amongOthers: ([value]) => ({ [key]: value }),
  };
}

function compound(number: number, label: string, shape: (fields: unknown[]) => object): RecordKind {
  return { number, suffix: label, label, alone: shape, amongOthers: shape };
}

/** In the order in which resolveAny() lists them. */
export const recordKinds: Record<string, RecordKind> = {
  A: address(1, '4', 'A'),
  CNAME: single(5, 'Cname', 'value'),
  AAAA: address(28, '6', 'Aaaa'),
  MX: compound(15, 'Mx', ([priority, exchange]) => ({ exchange, priority, type: 'MX' })),
  NS: single(2, 'Ns', 'value'),
  TXT: single(16, 'Txt', 'entries'),
  SRV: compound(33, 'Srv', ([priority, weight, port, name]) => ({
    name,
    port,
    priority,
    weight,
    type: 'SRV',
  })),
  NAPTR: compound(35, 'Naptr', ([order, preference, flags, service, regexp, replacement]) => ({
    flags,
    service,
    regexp,
    replacement,
    order,
    preference,
    type: undefined,
  })),
  PTR: single(12, 'Ptr', 'value'),
  SOA: compound(6, 'Soa', ([nsname, hostmaster, serial, refresh, retry, expire, minttl]) => ({
    nsname,
    hostmaster,
    serial,
    refresh,
    retry,
    expire,
    minttl,
  })),
  TLSA: compound(52, 'Tlsa', ([certUsage, selector, match, data]) => ({ certUsage, selector, match, data })),
  CAA: compound(257, 'Caa', ([critical, tag, value]) => ({ critical, type: 'CAA', [tag as string]: value })),
};

export const ANY = { number: 255, suffix: 'Any', label: 'Any' };
export type QueryKind = RecordKind | typeof ANY;

export function shapeAnswer(kind: QueryKind, records: RawRecord[], withTtl: boolean): unknown {
  if (!('alone' in kind)) {
    return Object.entries(recordKinds).flatMap(([type, { number, amongOthers }]) =>
      records
        .filter(([its]) => its === number)
        .map(([, ttl, ...fields]) => ({ ...amongOthers(fields, ttl), type })),
    );
  }
  const timed = withTtl && (kind === recordKinds.A || kind === recordKinds.AAAA);
  const shaped = records.map(([, ttl, ...fields]) =>
    timed ? kind.amongOthers(fields, ttl) : kind.alone(fields),
  );
  return kind === recordKinds.SOA ? shaped[0] : shaped;
}
