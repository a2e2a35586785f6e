const SMALLEST_RING = 4;
const LARGEST_IDLE_RING = 256;
/** Shared by the queues that have never had an item. It counts as full, so nothing is written to it. */
const NO_RING: undefined[] = [];

/** A double-ended queue on a ring whose length is a power of two. */
export class Queue<T> {
  #ring: (T | undefined)[] = NO_RING;
  #head = 0;
  size = 0;

  push(item: T): void {
    if (this.size === this.#ring.length) this.#grow();
    const ring = this.#ring;
    ring[(this.#head + this.size++) & (ring.length - 1)] = item;
  }

  unshift(item: T): void {
    if (this.size === this.#ring.length) this.#grow();
    this.#head = (this.#head - 1) & (this.#ring.length - 1);
    this.#ring[this.#head] = item;
    this.size++;
  }

  /** The queue must not be empty. */
  peek(): T {
    return this.#ring[this.#head] as T;
  }

  /** The queue must not be empty. */
  shift(): T {
    const ring = this.#ring;
    const head = this.#head;
    const item = ring[head] as T;
    ring[head] = undefined;
    this.#head = (head + 1) & (ring.length - 1);
    if (--this.size === 0 && ring.length > LARGEST_IDLE_RING) {
      ring.length = SMALLEST_RING;
      this.#head = 0;
    }
    return item;
  }

  toArray(): T[] {
    const ring = this.#ring;
    const items: T[] = [];
    for (let i = 0; i < this.size; i++) items.push(ring[(this.#head + i) & (ring.length - 1)] as T);
    return items;
  }

  #grow(): void {
    if (this.#ring === NO_RING) {
      this.#ring = [undefined, undefined, undefined, undefined];
      return;
    }
    // The ring is full, so in two copies of it the items lie in order from the head.
    const { length } = this.#ring;
    const doubled = this.#ring.concat(this.#ring);
    for (let i = 0; i < this.#head; i++) doubled[i] = undefined;
    for (let i = this.#head + length; i < 2 * length; i++) doubled[i] = undefined;
    this.#ring = doubled;
  }
}
