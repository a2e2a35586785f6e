// setImmediate.
import { setImmediateRunner, wantImmediates } from 'binding:timers';
import { type Activity, tracing } from '../async/activity.ts';
import { type Context, currentContext, setContext } from '../async/context.ts';
import { checkFunction } from '../check.ts';
import { lazy } from '../lazy.ts';
import { drainTicks } from '../process/tick.ts';

const promises = lazy(() => import('./promises.ts'));

type Callback = (this: Immediate, ...args: never[]) => void;

// Those set while a batch runs wait for the next turn of the loop.
let waiting: Immediate[] = [];
let batch: (Immediate | undefined)[] | null = null;
let batchPosition = 0;
let referencedCount = 0;
let toldAny = false;
let toldReferenced = false;

/** How many immediates are keeping the process running. */
export function referencedImmediates(): number {
  return referencedCount;
}

function tellLoop(): void {
  const any = waiting.length > 0;
  const referenced = referencedCount > 0;
  if (batch !== null || (any === toldAny && referenced === toldReferenced)) return;
  wantImmediates((toldAny = any), (toldReferenced = referenced));
}

export class Immediate {
  _onImmediate: Callback | null;
  _argv: unknown[] | undefined;
  _destroyed = false;
  #context: Context = currentContext();
  #activity: Activity | undefined;
  #referenced = false;

  constructor(callback: Callback, args: unknown[] | undefined) {
    this._onImmediate = callback;
    this._argv = args;
    waiting.push(this);
    this.#setReferenced(true);
    this.#activity = tracing.tracer?.start('Immediate', this);
  }

  #setReferenced(referenced: boolean): this {
    if (referenced !== this.#referenced && !this._destroyed) {
      this.#referenced = referenced;
      referencedCount += referenced ? 1 : -1;
      tellLoop();
    }
    return this;
  }

  #fire(): void {
    this.#setReferenced(false);
    this._destroyed = true;
    setContext(this.#context);
    try {
      this.#activity?.enter();
      if (this._argv === undefined) this._onImmediate!();
      else Reflect.apply(this._onImmediate!, this, this._argv);
      this.#activity?.leave();
    } finally {
      this.#activity?.end();
      this._onImmediate = null;
    }
  }

  ref(): this {
    return this.#setReferenced(true);
  }

  unref(): this {
    return this.#setReferenced(false);
  }

  hasRef(): boolean {
    return this.#referenced;
  }

  [Symbol.dispose](): void {
    this.#setReferenced(false);
    this._destroyed = true;
    this._onImmediate = null;
    this.#context = undefined;
    if (waiting.length > 0 && waiting[waiting.length - 1] === this) waiting.pop();
    this.#activity?.end();
  }

  static {
    setImmediateRunner(() => {
      // A batch is left over only when one of its callbacks threw.
      if (batch === null) {
        batch = waiting;
        batchPosition = 0;
        waiting = [];
      }
      while (batchPosition < batch.length) {
        const immediate = batch[batchPosition]!;
        batch[batchPosition++] = undefined;
        if (immediate._destroyed) continue;
        immediate.#fire();
        drainTicks();
      }
      batch = null;
      tellLoop();
    });
  }
}

export function setImmediate<Args extends unknown[]>(
  callback: (...args: Args) => void,
  ...args: Args
): Immediate {
  checkFunction(callback, 'callback');
  return new Immediate(callback, args.length > 0 ? args : undefined);
}

export function clearImmediate(immediate: unknown): void {
  if (immediate instanceof Immediate && !immediate._destroyed) immediate[Symbol.dispose]();
}

Object.defineProperty(setImmediate, Symbol.for('nodejs.util.promisify.custom'), {
  get: () => promises().setImmediate,
  enumerable: true,
});
