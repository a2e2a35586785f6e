// The order of timeouts. Those with the same delay fall due in the order in which they started, so each delay has
// a plain list, and a heap orders only the lists. Starting, stopping and restarting a timeout take constant time.

/**
 * The queue counts time in sixteenths of a millisecond. Whole numbers need no memory of their own, and the
 * collector's work is most of what many timeouts cost: see "setTimeout, all at once".
 */
export const STEPS_PER_MS = 16;

/** A timeout's place in the queue. Its links are null while it has none. */
export interface Entry {
  /** When it falls due, in steps since the process started. */
  deadline: number;
  previous: Entry | null;
  next: Entry | null;
}

/**
 * Closes the ring of one delay's entries: `next` is the first, and `previous` the last. So an entry can leave
 * without knowing its list.
 */
export class List implements Entry {
  /** No later than the first entry's. It is brought up to date when the list reaches the top. */
  deadline: number;
  previous: Entry = this;
  next: Entry = this;
  readonly delay: number;

  constructor(delay: number, deadline: number) {
    this.delay = delay;
    this.deadline = deadline;
  }
}

const listsByDelay = new Map<number, List>();
const heap: List[] = [];
let emptyLists = 0;

function siftUp(list: List): void {
  let index = heap.length;
  while (index > 0) {
    const parent = (index - 1) >> 1;
    if (heap[parent].deadline <= list.deadline) break;
    heap[index] = heap[parent];
    index = parent;
  }
  heap[index] = list;
}

function siftDown(list: List): void {
  let index = 0;
  for (let child = 1; child < heap.length; child = 2 * index + 1) {
    if (child + 1 < heap.length && heap[child + 1].deadline < heap[child].deadline) child++;
    if (heap[child].deadline >= list.deadline) break;
    heap[index] = heap[child];
    index = child;
  }
  heap[index] = list;
}

function forget(list: List): void {
  listsByDelay.delete(list.delay);
  emptyLists--;
}

/** An empty list stays for the next timeout of its delay, but cleared timeouts must not pile them up. */
function dropEmptyLists(): void {
  for (const list of heap.splice(0)) {
    if (list.next === list) forget(list);
    else siftUp(list);
  }
}

export function enqueue(entry: Entry, delay: number, now: number): void {
  entry.deadline = Math.ceil((now + delay) * STEPS_PER_MS);
  let list = listsByDelay.get(delay);
  if (list === undefined) {
    if (emptyLists > 64 + heap.length / 2) dropEmptyLists();
    list = new List(delay, entry.deadline);
    listsByDelay.set(delay, list);
    siftUp(list);
  } else if (list.next === list) {
    emptyLists--;
  }
  entry.previous = list.previous;
  entry.next = list;
  list.previous.next = entry;
  list.previous = entry;
}

export function dequeue(entry: Entry): void {
  const { previous, next } = entry;
  if (previous === null || next === null) return;
  previous.next = next;
  next.previous = previous;
  entry.previous = entry.next = null;
  if (previous === next) emptyLists++;
}

/** The list whose first entry falls due before any other, or null. */
export function earliest(): List | null {
  while (heap.length > 0) {
    const top = heap[0];
    if (top.next === top) {
      forget(top);
      const last = heap.pop()!;
      if (last !== top) siftDown(last);
    } else if (top.deadline < top.next.deadline) {
      top.deadline = top.next.deadline;
      siftDown(top);
    } else {
      return top;
    }
  }
  return null;
}

export function* entries(): Generator<Entry> {
  for (const list of heap) {
    for (let entry = list.next; entry !== list; entry = entry.next!) yield entry;
  }
}
