/** Exponentially weighted moving averages: a value's weight halves with every `halfLife` later ones. */
export class Trend {
  mean = 0;
  variance = 0;
  /** The share of values above the threshold. */
  errorRate = 0;
  #isEmpty = true;
  readonly #weight: number;
  readonly #threshold: number;

  /** A half-life of 0 turns every average off, and a threshold of 0 the error rate. */
  constructor(halfLife = 0, threshold = 0) {
    this.#weight = halfLife > 0 ? 1 - 2 ** (-1 / halfLife) : 0;
    this.#threshold = threshold || Infinity;
  }

  record(value: number): void {
    if (this.#weight === 0) return;
    const weight = this.#isEmpty ? 1 : this.#weight;
    const distance = value - this.mean;
    this.#isEmpty = false;
    this.mean += weight * distance;
    this.variance = (1 - weight) * (this.variance + weight * distance * distance);
    this.errorRate += weight * (Number(value > this.#threshold) - this.errorRate);
  }

  reset(): void {
    this.mean = this.variance = this.errorRate = 0;
    this.#isEmpty = true;
  }
}
