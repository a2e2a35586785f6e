import { checkInteger, checkNumber, checkObject, toFlag } from '../check.ts';
import {
  ERR_INVALID_ARG_TYPE,
  ERR_INVALID_THIS,
  ERR_NOT_IMPLEMENTED,
  ERR_OUT_OF_RANGE,
  unbuilt,
} from '../errors/common.ts';
import { now } from '../timers/clock.ts';
import { clearTimeout, setInterval, type Timeout } from '../timers/timeout.ts';
import { kInspect } from '../util/interface.ts';
import { kClone } from '../web/cloneable.ts';
import { Distribution } from './distribution.ts';
import { INTERNAL, requireInternal, showAs } from './entry.ts';
import { Trend } from './trend.ts';

const INT64_MAX = 2n ** 63n - 1n;

interface State {
  readonly distribution: Distribution;
  readonly trend: Trend;
  resets: number;
}

let stateOf: (histogram: object) => State;

const dataOf = (histogram: object) => stateOf(histogram).distribution;

function record(histogram: object, value: number): void {
  const { distribution, trend } = stateOf(histogram);
  if (distribution.record(value)) trend.record(value);
}

export const nanosecondsSince = (start: number) => Math.max(Math.round((now() - start) * 1e6), 1);

function toCount(value: unknown, name: string, min: number): number {
  if (typeof value !== 'bigint') checkInteger(value, name, min);
  else if (value < min || value > INT64_MAX)
    throw ERR_OUT_OF_RANGE(name, `>= ${min} && <= ${INT64_MAX}`, value);
  return Number(value);
}

class Histogram {
  readonly #state: State;

  static {
    stateOf = (histogram) => {
      if (!(#state in Object(histogram))) throw ERR_INVALID_THIS('Histogram');
      return (histogram as Histogram).#state;
    };
  }

  constructor(
    key: unknown = undefined,
    distribution: Distribution | undefined = undefined,
    trend = new Trend(),
  ) {
    requireInternal(key);
    this.#state = { distribution: distribution!, trend, resets: 0 };
  }

  get count(): number {
    return dataOf(this).count;
  }

  get countBigInt(): bigint {
    return BigInt(this.count);
  }

  get min(): number {
    return dataOf(this).min ?? Number(INT64_MAX);
  }

  get minBigInt(): bigint {
    return BigInt(dataOf(this).min ?? INT64_MAX);
  }

  get max(): number {
    return dataOf(this).max;
  }

  get maxBigInt(): bigint {
    return BigInt(this.max);
  }

  get mean(): number {
    return dataOf(this).mean;
  }

  get exceeds(): number {
    return dataOf(this).exceeds;
  }

  get exceedsBigInt(): bigint {
    return BigInt(this.exceeds);
  }

  get stddev(): number {
    return Math.sqrt(dataOf(this).moment(2));
  }

  get skewness(): number {
    return this.count < 3 ? 0 : dataOf(this).moment(3) / this.stddev ** 3 || 0;
  }

  get kurtosis(): number {
    return this.count < 4 ? 0 : dataOf(this).moment(4) / this.stddev ** 4 - 3 || 0;
  }

  get ewmaMean(): number {
    return stateOf(this).trend.mean;
  }

  get ewmaStddev(): number {
    return Math.sqrt(stateOf(this).trend.variance);
  }

  get ewmaErrorRate(): number {
    return stateOf(this).trend.errorRate;
  }

  get resetCount(): number {
    return stateOf(this).resets;
  }

  percentile(percentile: number): number {
    const data = dataOf(this);
    checkNumber(percentile, 'percentile');
    if (!(percentile > 0 && percentile <= 100))
      throw ERR_OUT_OF_RANGE('percentile', '> 0 && <= 100', percentile);
    return data.percentile(percentile);
  }

  percentileBigInt(percentile: number): bigint {
    return BigInt(this.percentile(percentile));
  }

  get percentiles(): Map<number, number> {
    return new Map(dataOf(this).percentiles());
  }

  get percentilesBigInt(): Map<number, bigint> {
    return new Map(Array.from(this.percentiles, ([percent, value]) => [percent, BigInt(value)]));
  }

  reset(): void {
    const state = stateOf(this);
    state.distribution.reset();
    state.trend.reset();
    state.resets++;
  }

  toJSON(): object {
    const { count, min, max, mean, exceeds, stddev, skewness, kurtosis } = this;
    const { ewmaMean, ewmaStddev, ewmaErrorRate } = this;
    const summary = { count, min, max, mean, exceeds, stddev, skewness, kurtosis };
    return {
      ...summary,
      ewmaMean,
      ewmaStddev,
      ewmaErrorRate,
      percentiles: Object.fromEntries(this.percentiles),
    };
  }

  [kClone](): never {
    throw ERR_NOT_IMPLEMENTED('Cloning a histogram');
  }

  [kInspect](depth: number, options: object): unknown {
    const { min, max, mean, exceeds, stddev, skewness, kurtosis, count, percentiles } = this;
    return depth < 0
      ? this
      : showAs(
          'Histogram',
          { min, max, mean, exceeds, stddev, skewness, kurtosis, count, percentiles },
          options,
        );
  }
}

const UNBUILT_METHODS = `burnRate ccdf cdf cliffsD cohensD countAt diff export ksTest linearBuckets logBuckets mannWhitneyTest meanCI
  percentileCI percentilesAt qrde recordCorrected snapshot subtract welchTest`;
for (const name of UNBUILT_METHODS.split(/\s+/)) {
  Object.defineProperty(Histogram.prototype, name, {
    value: unbuilt(`histogram.${name}`),
    writable: true,
    configurable: true,
  });
}

export class RecordableHistogram extends Histogram {
  #previous: number | undefined;

  record(val: number | bigint): void {
    record(this, toCount(val, 'val', 0));
  }

  /** Records the nanoseconds since the previous call. */
  recordDelta(): void {
    if (this.#previous !== undefined) record(this, nanosecondsSince(this.#previous));
    this.#previous = now();
  }

  add(other: RecordableHistogram): void {
    if (!(other instanceof RecordableHistogram))
      throw ERR_INVALID_ARG_TYPE('other', 'RecordableHistogram', other);
    dataOf(this).add(dataOf(other));
  }

  override reset(): void {
    super.reset();
    this.#previous = undefined;
  }
}

/** Records the nanoseconds between the firings of a repeating timer. */
class ELDHistogram extends Histogram {
  readonly #resolution: number;
  #timer: Timeout | undefined;

  constructor(key: unknown = undefined, resolution = 0) {
    super(key, new Distribution(1000, Infinity, 3));
    this.#resolution = resolution;
  }

  enable(): boolean {
    if (this.#timer !== undefined) return false;
    let previous: number | undefined;
    this.#timer = setInterval(() => {
      if (previous !== undefined) record(this, nanosecondsSince(previous));
      previous = now();
    }, this.#resolution).unref();
    return true;
  }

  disable(): boolean {
    const wasEnabled = this.#timer !== undefined;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return wasEnabled;
  }

  [Symbol.dispose](): void {
    this.disable();
  }
}

export function createHistogram(options: Record<string, unknown> = {}): RecordableHistogram {
  checkObject(options, 'options');
  const { lowest = 1, highest = Number.MAX_SAFE_INTEGER, figures = 3, halfLife = 0, threshold = 0 } = options;
  const low = toCount(lowest, 'options.lowest', 1);
  const high = toCount(highest, 'options.highest', 2 * low);
  checkInteger(figures, 'options.figures', 1, 5);
  checkNumber(halfLife, 'options.halfLife', 0);
  checkNumber(threshold, 'options.threshold', 0);
  return new RecordableHistogram(
    INTERNAL,
    new Distribution(low, high, figures),
    new Trend(halfLife, threshold),
  );
}

export function monitorEventLoopDelay(options: Record<string, unknown> = {}): ELDHistogram {
  checkObject(options, 'options');
  const { resolution = 10 } = options;
  checkInteger(resolution, 'options.resolution', 1);
  if (toFlag(options.samplePerIteration, 'options.samplePerIteration'))
    throw ERR_NOT_IMPLEMENTED('options.samplePerIteration');
  return new ELDHistogram(INTERNAL, Math.min(resolution, 2 ** 31 - 1));
}
