// The order of mock timers: by due time, and then by age.

interface Appointment {
  readonly id: number;
  /** It must not change while it is on the agenda. */
  readonly due: number;
}

const precedes = (one: Appointment, other: Appointment) => (one.due - other.due || one.id - other.id) < 0;

/** A binary heap from which any item can be taken. */
export class Agenda<Item extends Appointment> {
  readonly #heap: Item[] = [];
  readonly #places = new Map<Item, number>();

  get first(): Item | undefined {
    return this.#heap[0];
  }

  add(item: Item): void {
    this.#rise(item, this.#heap.length);
  }

  /** The gap that it leaves sinks to a leaf, and the last item rises from there. */
  remove(item: Item): void {
    const heap = this.#heap;
    let gap = this.#places.get(item)!;
    this.#places.delete(item);
    const last = heap.pop()!;
    if (last === item) return;
    for (let child = 2 * gap + 1; child < heap.length; gap = child, child = 2 * gap + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      this.#put(heap[child], gap);
    }
    this.#rise(last, gap);
  }

  #rise(item: Item, from: number): void {
    let gap = from;
    for (; gap > 0 && precedes(item, this.#heap[(gap - 1) >> 1]); gap = (gap - 1) >> 1)
      this.#put(this.#heap[(gap - 1) >> 1], gap);
    this.#put(item, gap);
  }

  #put(item: Item, place: number): void {
    this.#heap[place] = item;
    this.#places.set(item, place);
  }
}
