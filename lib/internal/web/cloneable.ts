// How a built-in class takes part in structuredClone and postMessage.
import { plainHosts } from 'binding:cloning';
import { lazy } from '../lazy.ts';
import { Lender } from '../lender.ts';
import type { Revivers } from './revivers.ts';

const cloning = lazy(() => import('./structured-clone.ts'));

/** Names the function in revivers.ts that makes the copy, on whichever thread, and gives its arguments. */
export type Description = { [Name in keyof Revivers]: [Name, ...Parameters<Revivers[Name]>] }[keyof Revivers];

/** The method that returns a `Description`. A class whose objects cannot be copied gives it the value null. */
export const kClone = Symbol('clone');

class Marked extends Lender {
  readonly #marked = true;

  static mark(object: object): void {
    try {
      new Marked(object);
    } catch {
      // It has the mark already. Asking first would double the cost.
    }
  }

  static has(object: object): boolean {
    return #marked in object && object.#marked;
  }
}

function refuseIfMarked(this: object): never {
  throw Marked.has(this) ? cloning().uncloneableError() : new TypeError('It is an ordinary object');
}

/** For a class that marks each of its objects. Defining a property would cost as much as the rest of making one. */
export function expectMarks(prototype: object): void {
  Object.defineProperty(prototype, kClone, { value: refuseIfMarked });
}

export function markAsUncloneable(value: unknown): void {
  if (Object(value) !== value) return;
  const object = value as { [kClone]?: unknown };
  if (object[kClone] === refuseIfMarked) {
    Marked.mark(object);
    return;
  }
  if (Object.getPrototypeOf(value) === Object.prototype) plainHosts[0] = 1;
  Reflect.defineProperty(value as object, kClone, { value: null });
}

/** The method of a class whose objects may be listed in `transfer`. It returns a `Transfer`. */
export const kTransfer = Symbol('transfer');

export interface Transfer {
  /** Why the object cannot be transferred now. */
  obstacle: string | undefined;
  /** Gives the object up. */
  move(): Description;
}

/** Lets `target`, or the objects that inherit from it, be transferred but not copied. */
export function allowTransfer<T extends object>(target: T, describe: (object: T) => Transfer): void {
  function transfer(this: T): Transfer {
    return describe(this);
  }
  Object.defineProperties(target, {
    [kClone]: { value: null, configurable: true },
    [kTransfer]: { value: transfer, configurable: true },
  });
}
