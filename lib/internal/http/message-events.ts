// The listeners of requests and responses. Programs add the same few to one message after another.
import {
  capturesRejections,
  EventEmitter,
  type EventName,
  type Listener,
  type ListenerTable,
  listenerTableClass,
} from '../events/emitter.ts';
import { initStreamEvents, type Stream } from '../stream/legacy.ts';

// A slot for each of those events, so that the table keeps its shape.

export const IncomingListeners = listenerTableClass(function Listeners() {
  this.close = undefined;
  this.error = undefined;
  this.data = undefined;
  this.end = undefined;
  this.readable = undefined;
  this.aborted = undefined;
});

export const OutgoingListeners = listenerTableClass(function Listeners() {
  this.close = undefined;
  this.error = undefined;
  this.prefinish = undefined;
  this.finish = undefined;
  this.drain = undefined;
  this.end = undefined;
  this.unpipe = undefined;
  this.response = undefined;
  this.socket = undefined;
});

type Slot = Listener | undefined;

/** Puts `to` in the slot of a body's event, if that holds `from`. */
function swap(table: Record<string, Slot>, name: EventName, from: Slot, to: Slot): boolean {
  if (name === 'data' && table.data === from) table.data = to;
  else if (name === 'end' && table.end === from) table.end = to;
  else if (name === 'error' && table.error === from) table.error = to;
  else if (name === 'close' && table.close === from) table.close = to;
  else if (name === 'aborted' && table.aborted === from) table.aborted = to;
  else return false;
  return true;
}

// EventEmitter's own code sees every emitter and every name, so V8 looks up each property there: see the
// frameworks' JSON POST. These two return false, with nothing done, in all but the simplest case.

export function addOnlyListener(message: EventEmitter, name: EventName, listener: Listener): boolean {
  const table = message._events;
  if (!(table instanceof IncomingListeners) || table.newListener !== undefined) return false;
  if (typeof listener !== 'function' || !swap(table as never, name, undefined, listener)) return false;
  message._eventsCount++;
  return true;
}

export function removeOnlyListener(message: EventEmitter, name: EventName, listener: Listener): boolean {
  const table = message._events;
  if (!(table instanceof IncomingListeners) || table.removeListener !== undefined) return false;
  if (typeof listener !== 'function' || !swap(table as never, name, listener, undefined)) return false;
  message._eventsCount--;
  return true;
}

const ownEmit = EventEmitter.prototype.emit;
const ownInit = EventEmitter.init;

/** Makes `message` an emitter, with no property of its own that the prototype's default can stand for. */
export function initMessageEvents(message: Stream, Table: new () => ListenerTable): void {
  if (message._events !== undefined || EventEmitter.init !== ownInit || message[capturesRejections]) {
    initStreamEvents(message, undefined, Table);
    return;
  }
  message._events = new Table();
  message._eventsCount = 0;
}

/** Whether an event with no listener can go unsent. Reading its slot costs far less than emit's lookup by name. */
export function emitsPlainly(message: EventEmitter): boolean {
  return message.emit === ownEmit && message._events !== undefined;
}
