import { now } from '../timers/clock.ts';
import { INTERNAL, PerformanceNodeEntry } from './entry.ts';
import { announce, isObserved } from './timeline.ts';

/** Starts to time an operation of a built-in module, if anyone observes its type. Call the result at its end. */
export function startOperation(type: string): ((name: string, detail: object) => void) | undefined {
  if (!isObserved(type)) return undefined;
  const start = now();
  return (name, detail) =>
    announce(new PerformanceNodeEntry(INTERNAL, name, type, start, now() - start, detail));
}
