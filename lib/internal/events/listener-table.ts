// An emitter's `_events`, kept in a shape that V8 can read without a hash lookup.
import type { EventEmitter, EventName, ListenerTable } from './emitter.ts';

/** Leads from a table to its declared slots, if it has any. Object.getPrototypeOf is slow on a dictionary. */
const kSlots = Symbol('slots');

/**
 * Makes a constructor of listener tables, which inherit nothing and yet have a hidden class.
 * The slots that `declareSlots` sets to undefined are kept when their listeners go, so the shape lasts.
 */
export function listenerTableClass(declareSlots: (this: ListenerTable) => void): new () => ListenerTable {
  declareSlots.prototype = Object.create(null);
  declareSlots.call(declareSlots.prototype);
  if (Reflect.ownKeys(declareSlots.prototype).length > 0)
    declareSlots.prototype[kSlots] = declareSlots.prototype;
  return declareSlots as unknown as new () => ListenerTable;
}

export const Listeners = listenerTableClass(function Listeners() {});

/** Up to this many names, a copy costs less than `delete`, which makes a dictionary: see "on, then off". */
const FEW_NAMES = 3;

// The last two names, since a listener often goes together with one for 'error'.
let lastVacated: EventName = '';
let vacatedBefore: EventName = '';

/** Whether `name` comes and goes. One that is used once, such as a reply's id, is best kept in a dictionary. */
function recurs(name: EventName): boolean {
  if (name === lastVacated || name === vacatedBefore) return true;
  vacatedBefore = lastVacated;
  lastVacated = name;
  return false;
}

/** A copy of `table` with `count` names, all but `dropped`. Undefined if some of them are symbols. */
function copyWithout(table: ListenerTable, dropped: EventName, count: number): ListenerTable | undefined {
  const copy = new Listeners();
  for (const name in table) {
    if (name === dropped) continue;
    copy[name] = table[name];
    count--;
  }
  return count === 0 ? copy : undefined;
}

/** Takes a name that has listeners out of an emitter's table, which may be replaced. */
export function vacate(emitter: EventEmitter, table: ListenerTable, name: EventName): void {
  const isOurs = table instanceof Listeners;
  const slots = isOurs ? undefined : table[kSlots];
  const left = --emitter._eventsCount;
  const smaller = isOurs && left > 0 && left <= FEW_NAMES && recurs(name) && copyWithout(table, name, left);
  if (smaller) emitter._events = smaller;
  else if (slots === undefined && left === 0) emitter._events = new Listeners();
  else if (slots !== undefined && name in slots) table[name] = undefined;
  else delete table[name];
}
