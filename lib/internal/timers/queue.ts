// The order of timeouts. Those with the same delay fall due in the order in which they started, so each delay has
// a plain list, and a heap orders only the lists. Starting, stopping and restarting a timeout take constant time.

/**
 * The queue counts time in sixteenths of a millisecond. Whole numbers need no memory of their own, and the
 * collector's work is most of what many timeouts cost: see "setTimeout, all at once".
 */
export const STEPS_PER_MS = 16;

/** A timeout's place in the queue. */
export interface Entry {
  /** When it falls due, in steps since the process started. */
  deadline: number;
  list: List | null;
  previous: Entry | null;
  next: Entry | null;
}

export class List {
  first: Entry | null = null;
  last: Entry | null = null;
  /** No later than the first entry's deadline. It is brought up to date when the list reaches the top. */
  rank: number;
  readonly delay: number;

  constructor(delay: number, rank: number) {
    this.delay = delay;
    this.rank = rank;
  }
}

const listsByDelay = new Map<number, List>();
const heap: List[] = [];
let emptyLists = 0;

function siftUp(list: List): void {
  let index = heap.length;
  for (let parent = (index - 1) >> 1; index > 0 && heap[parent].rank > list.rank; parent = (index - 1) >> 1) {
    heap[index] = heap[parent];
    index = parent;
  }
  heap[index] = list;
}

function siftDown(list: List): void {
  let index = 0;
  for (let child = 1; child < heap.length; child = 2 * index + 1) {
    if (child + 1 < heap.length && heap[child + 1].rank < heap[child].rank) child++;
    if (heap[child].rank >= list.rank) break;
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
    if (list.first === null) forget(list);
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
  } else if (list.first === null) {
    emptyLists--;
  }
  entry.list = list;
  entry.previous = list.last;
  if (list.last === null) list.first = entry;
  else list.last.next = entry;
  list.last = entry;
}

export function dequeue(entry: Entry): void {
  const { list, previous, next } = entry;
  if (list === null) return;
  if (previous === null) list.first = next;
  else previous.next = next;
  if (next === null) list.last = previous;
  else next.previous = previous;
  entry.list = entry.previous = entry.next = null;
  if (list.first === null) emptyLists++;
}

/** The entry that falls due first, or null. */
export function earliest(): Entry | null {
  while (heap.length > 0) {
    const top = heap[0];
    if (top.first === null) {
      forget(top);
      const last = heap.pop()!;
      if (last !== top) siftDown(last);
    } else if (top.rank < top.first.deadline) {
      top.rank = top.first.deadline;
      siftDown(top);
    } else {
      return top.first;
    }
  }
  return null;
}

export function* entries(): Generator<Entry> {
  for (const list of heap) {
    for (let entry = list.first; entry !== null; entry = entry.next) yield entry;
  }
}
