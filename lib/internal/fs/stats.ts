import { statIntegers, statNumbers } from 'binding:fs';
import { exposeMethods } from '../callable-class.ts';
import { ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { constants } from './constants.ts';

type Numeric = number | bigint;

// Where each time's seconds are in the shared arrays. Its nanoseconds follow.
const ACCESSED = 10;
const MODIFIED = 12;
const CHANGED = 14;
const CREATED = 16;

const timeNames = ['atime', 'mtime', 'ctime', 'birthtime'] as const;
type TimeName = (typeof timeNames)[number];

class StatsBase<N extends Numeric> {
  declare dev: N;
  declare mode: N;
  declare nlink: N;
  declare uid: N;
  declare gid: N;
  declare rdev: N;
  declare blksize: N;
  declare ino: N;
  declare size: N;
  declare blocks: N;
  declare atimeMs: N;
  declare mtimeMs: N;
  declare ctimeMs: N;
  declare birthtimeMs: N;

  constructor(fields: ArrayLike<N>) {
    this.dev = fields[0];
    this.mode = fields[1];
    this.nlink = fields[2];
    this.uid = fields[3];
    this.gid = fields[4];
    this.rdev = fields[5];
    this.blksize = fields[6];
    this.ino = fields[7];
    this.size = fields[8];
    this.blocks = fields[9];
  }

  _checkModeProperty(type: number): boolean {
    return (Number(this.mode) & constants.S_IFMT) === type;
  }
  isDirectory(): boolean {
    return this._checkModeProperty(constants.S_IFDIR);
  }
  isFile(): boolean {
    return this._checkModeProperty(constants.S_IFREG);
  }
  isBlockDevice(): boolean {
    return this._checkModeProperty(constants.S_IFBLK);
  }
  isCharacterDevice(): boolean {
    return this._checkModeProperty(constants.S_IFCHR);
  }
  isSymbolicLink(): boolean {
    return this._checkModeProperty(constants.S_IFLNK);
  }
  isFIFO(): boolean {
    return this._checkModeProperty(constants.S_IFIFO);
  }
  isSocket(): boolean {
    return this._checkModeProperty(constants.S_IFSOCK);
  }
}
exposeMethods(StatsBase.prototype);

const milliseconds = (fields: ArrayLike<number>, at: number) => fields[at] * 1000 + fields[at + 1] / 1e6;
const nanoseconds = (fields: ArrayLike<bigint>, at: number) => fields[at] * 1_000_000_000n + fields[at + 1];

export class Stats extends StatsBase<number> {
  // A double cannot hold these exactly along with the seconds.
  readonly #atime: number;
  readonly #mtime: number;
  readonly #ctime: number;
  readonly #birthtime: number;

  constructor(fields: ArrayLike<number>) {
    super(fields);
    this.atimeMs = milliseconds(fields, ACCESSED);
    this.mtimeMs = milliseconds(fields, MODIFIED);
    this.ctimeMs = milliseconds(fields, CHANGED);
    this.birthtimeMs = milliseconds(fields, CREATED);
    this.#atime = fields[ACCESSED + 1];
    this.#mtime = fields[MODIFIED + 1];
    this.#ctime = fields[CHANGED + 1];
    this.#birthtime = fields[CREATED + 1];
  }

  static nanoseconds(stats: Stats, name: TimeName): bigint {
    const fraction = [stats.#atime, stats.#mtime, stats.#ctime, stats.#birthtime][timeNames.indexOf(name)];
    const seconds = Math.round(stats[`${name}Ms`] / 1000 - fraction / 1e9);
    return BigInt(seconds) * 1_000_000_000n + BigInt(fraction);
  }
}

export class BigIntStats extends StatsBase<bigint> {
  declare atimeNs: bigint;
  declare mtimeNs: bigint;
  declare ctimeNs: bigint;
  declare birthtimeNs: bigint;

  constructor(fields: ArrayLike<bigint>) {
    super(fields);
    const [accessed, modified] = [nanoseconds(fields, ACCESSED), nanoseconds(fields, MODIFIED)];
    const [changed, created] = [nanoseconds(fields, CHANGED), nanoseconds(fields, CREATED)];
    this.atimeMs = accessed / 1_000_000n;
    this.mtimeMs = modified / 1_000_000n;
    this.ctimeMs = changed / 1_000_000n;
    this.birthtimeMs = created / 1_000_000n;
    this.atimeNs = accessed;
    this.mtimeNs = modified;
    this.ctimeNs = changed;
    this.birthtimeNs = created;
  }
}

/** A property that each instance computes when it is first read. */
function defineOnDemand<T extends object>(prototype: T, key: string, compute: (stats: T) => unknown): void {
  function set(this: T, value: unknown): void {
    Reflect.defineProperty(this, key, { value, writable: true, enumerable: true, configurable: true });
  }
  function get(this: T): unknown {
    const value = compute(this);
    set.call(this, value);
    return value;
  }
  Object.defineProperty(prototype, key, { get, set, enumerable: true, configurable: true });
}

function toInstant(sinceEpoch: bigint): unknown {
  if (!globalThis.Temporal) throw ERR_NOT_IMPLEMENTED('Temporal');
  return new Temporal.Instant(sinceEpoch);
}

for (const name of timeNames) {
  for (const { prototype } of [Stats, BigIntStats]) {
    defineOnDemand(prototype, name, (stats) => new Date(Math.round(Number(stats[`${name}Ms`]))));
  }
  defineOnDemand(Stats.prototype, `${name}Instant`, (stats) => toInstant(Stats.nanoseconds(stats, name)));
  defineOnDemand(BigIntStats.prototype, `${name}Instant`, (stats) => toInstant(stats[`${name}Ns`]));
}

/** The deprecated public constructor, which takes the fields one by one and the times in milliseconds. */
export function statsFromFields(...fields: number[]): Stats {
  const stats = new Stats(Array.from(statNumbers, (_, at) => (at < ACCESSED ? fields[at] : 0)));
  [stats.atimeMs, stats.mtimeMs, stats.ctimeMs, stats.birthtimeMs] = fields.slice(ACCESSED);
  return stats;
}

class StatFs {
  constructor(fields: ArrayLike<Numeric>) {
    const names = ['type', 'bsize', 'frsize', 'blocks', 'bfree', 'bavail', 'files', 'ffree'];
    for (const [at, name] of names.entries()) Reflect.set(this, name, fields[at]);
  }
}

export type AnyStats = Stats | BigIntStats;

// These pick up what the engine has just put in the shared arrays.
export const takeStats = () => new Stats(statNumbers);
const takeBigIntStats = () => new BigIntStats(statIntegers);

const wantsBigInt = (options: unknown) => (options as { bigint?: unknown } | undefined)?.bigint === true;

export function statsTaker(options: unknown): () => AnyStats {
  return wantsBigInt(options) ? takeBigIntStats : takeStats;
}

export function statFsTaker(options: unknown): () => StatFs {
  const fields = wantsBigInt(options) ? statIntegers : statNumbers;
  return () => new StatFs(fields);
}

/** What stands for a file that is not there. */
export function zeroStats(options: unknown): AnyStats {
  const { length } = statNumbers;
  return wantsBigInt(options)
    ? new BigIntStats(new BigInt64Array(length))
    : new Stats(new Float64Array(length));
}
