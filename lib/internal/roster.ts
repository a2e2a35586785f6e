const MIN_ADDITIONS_PER_MOVE = 64;

/**
 * A Map for a long-lived owner of short-lived things, such as a server's connections.
 *
 * V8 replaces a Map's table as entries come and go, and allocates the next one in the old generation if the last
 * was there. Each discarded table then keeps its entries, and all that they reach, until a full collection. So
 * this moves to a new Map every so often. The benchmark is "New connections".
 */
export class Roster<Key, Value = Key> {
  #entries = new Map<Key, Value>();
  #additionsUntilMove = MIN_ADDITIONS_PER_MOVE;

  get size(): number {
    return this.#entries.size;
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key);
  }

  set(key: Key, value: Value): void {
    if (--this.#additionsUntilMove === 0) {
      this.#entries = new Map(this.#entries);
      this.#additionsUntilMove = MIN_ADDITIONS_PER_MOVE + 4 * this.size;
    }
    this.#entries.set(key, value);
  }

  delete(key: Key): void {
    this.#entries.delete(key);
  }

  /** In order of addition. Once something is added during the walk, it may miss that and later changes. */
  values(): MapIterator<Value> {
    return this.#entries.values();
  }
}
