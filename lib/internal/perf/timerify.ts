import { checkFunction, checkObject } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { now } from '../timers/clock.ts';
import { INTERNAL, PerformanceNodeEntry } from './entry.ts';
import { nanosecondsSince, RecordableHistogram } from './histogram.ts';
import { announce, isObserved } from './timeline.ts';

type Timed = (...args: unknown[]) => unknown;

/** Wraps `fn` so that each call that succeeds, or promise that settles, yields a 'function' entry. */
export function timerify(fn: Timed, options: { histogram?: RecordableHistogram } = {}): Timed {
  checkFunction(fn, 'fn');
  checkObject(options, 'options');
  const { histogram } = options;
  if (histogram !== undefined && !(histogram instanceof RecordableHistogram)) {
    throw ERR_INVALID_ARG_TYPE('options.histogram', 'RecordableHistogram', histogram);
  }

  function timerified(this: unknown, ...args: unknown[]): unknown {
    const start = now();
    const finish = () => {
      histogram?.record(nanosecondsSince(start));
      if (!isObserved('function')) return;
      announce(
        Object.assign(
          new PerformanceNodeEntry(INTERNAL, fn.name, 'function', start, now() - start, args),
          args,
        ),
      );
    };
    const result = new.target ? Reflect.construct(fn, args) : Reflect.apply(fn, this, args);
    if (!new.target && typeof result?.finally === 'function') return result.finally(finish);
    finish();
    return result;
  }

  return Object.defineProperties(timerified, {
    length: { value: fn.length, enumerable: true, configurable: false },
    name: { value: `timerified ${fn.name}`, enumerable: true, configurable: false },
  });
}
