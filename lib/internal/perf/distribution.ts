// Counts integers in buckets that widen with the value, so that a given number of figures stays exact.
// The buckets are HdrHistogram's, and so are the results.

interface Bucket {
  low: number;
  width: number;
  count: number;
}

const bitLength = (value: number) =>
  value < 2 ** 32 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 2 ** 32);
const POWERS_OF_TWO = Array.from({ length: 64 }, (_, exponent) => 2 ** exponent);
const middleOf = ({ low, width }: Bucket) => low + Math.floor(width / 2);

/** Each run of this many buckets has a total, so that a search can step over it. */
const RUN = 128;

export class Distribution {
  count = 0;
  /** How many values were too large to record. */
  exceeds = 0;
  /** By bucket, as far as the largest value needs. */
  #counts = new Float64Array(0);
  #runTotals = new Float64Array(0);
  #first = Infinity;
  #last = -1;
  readonly #narrowest: number;
  readonly #exactBits: number;
  /** How many buckets have each width. Twice as many have the narrowest. */
  readonly #perWidth: number;
  readonly #limit: number;

  constructor(lowest: number, highest: number, figures: number) {
    this.#narrowest = 2 ** (bitLength(lowest) - 1);
    this.#exactBits = Math.ceil(Math.log2(2 * 10 ** figures));
    this.#perWidth = 2 ** (this.#exactBits - 1);
    this.#limit = highest;
  }

  /** False if the value is too large. */
  record(value: number, times = 1): boolean {
    if (value > this.#limit) {
      this.exceeds += times;
      return false;
    }
    const units = Math.floor(value / this.#narrowest);
    const doublings = Math.max(bitLength(units) - this.#exactBits, 0);
    const index = (doublings * this.#perWidth + Math.floor(units / POWERS_OF_TWO[doublings])) | 0;
    if (index >= this.#counts.length) this.#grow(index);
    this.#counts[index] += times;
    this.#runTotals[Math.floor(index / RUN)] += times;
    if (index < this.#first) this.#first = index;
    if (index > this.#last) this.#last = index;
    this.count += times;
    return true;
  }

  add(other: Distribution): void {
    this.exceeds += other.exceeds;
    for (const { low, count } of other.#occupied()) this.record(low, count);
  }

  reset(): void {
    this.#counts.fill(0);
    this.#runTotals.fill(0);
    this.#first = Infinity;
    this.#last = -1;
    this.count = 0;
    this.exceeds = 0;
  }

  #grow(index: number): void {
    const runs = Math.max(Math.floor(index / RUN) + 1, 2 * this.#runTotals.length);
    this.#runTotals = new Float64Array(this.#runTotals.buffer.transfer(8 * runs));
    this.#counts = new Float64Array(this.#counts.buffer.transfer(8 * runs * RUN));
  }

  #bucket(index: number): Bucket {
    const doublings = Math.max(Math.floor(index / this.#perWidth) - 1, 0);
    const width = this.#narrowest * POWERS_OF_TWO[doublings];
    return { low: (index - doublings * this.#perWidth) * width, width, count: this.#counts[index] };
  }

  #highOf(index: number): number {
    const { low, width } = this.#bucket(index);
    return low + width - 1;
  }

  #occupied(): Bucket[] {
    const buckets: Bucket[] = [];
    for (let index = this.#first; index <= this.#last; index++) {
      if (this.#counts[index] > 0) buckets.push(this.#bucket(index));
    }
    return buckets;
  }

  get min(): number | undefined {
    return this.count === 0 ? undefined : this.#bucket(this.#first).low;
  }

  get max(): number {
    return this.count === 0 ? 0 : this.#highOf(this.#last);
  }

  get mean(): number {
    return this.moment(1, 0);
  }

  /** The average of each value's distance from `centre`, to this `power`. */
  moment(power: number, centre = this.mean): number {
    return (
      this.#occupied().reduce((sum, bucket) => sum + bucket.count * (middleOf(bucket) - centre) ** power, 0) /
      this.count
    );
  }

  percentile(percent: number): number {
    if (this.count === 0) return 0;
    let wanted = Math.max(Math.round((percent / 100) * this.count), 1);
    let index = 0;
    for (let run = 0; this.#runTotals[run] < wanted; run++, index += RUN) wanted -= this.#runTotals[run];
    while (this.#counts[index] < wanted) wanted -= this.#counts[index++];
    return this.#highOf(index);
  }

  /** The values at 0, 50, 75, 87.5 and so on, until the largest is reached, and at 100. */
  percentiles(): [percent: number, value: number][] {
    const steps: [number, number][] = [];
    let percent = 0;
    let seen = 0;
    for (const { low, count } of this.#occupied()) {
      seen += count;
      while (percent <= (100 * seen) / this.count) {
        steps.push([percent, low]);
        if (seen === this.count) return [...steps, [100, low]];
        percent += (100 - percent) / 2;
      }
    }
    return [[100, 0]];
  }
}
