import { checkFunction, checkObject } from '../check.ts';
import { type Context, currentContext, runInContext, setContext } from './context.ts';
import { AsyncResource } from './resource.ts';

function without(context: Context, storage: object): Context {
  if (context === undefined) return undefined;
  if (context.storage === storage) return context.rest;
  const rest = without(context.rest, storage);
  return rest === context.rest ? context : { storage: context.storage, store: context.store, rest };
}

function entryOf(storage: object): Context {
  let entry = currentContext();
  while (entry !== undefined && entry.storage !== storage) entry = entry.rest;
  return entry;
}

export class AsyncLocalStorage<Store = unknown> {
  #defaultValue: Store | undefined;
  #name: string;

  constructor(options: { defaultValue?: Store; name?: string } = {}) {
    checkObject(options, 'options');
    this.#defaultValue = options.defaultValue;
    this.#name = options.name === undefined ? '' : `${options.name}`;
  }

  static bind<Body extends (...args: never[]) => unknown>(body: Body): Body {
    return AsyncResource.bind(body);
  }

  static snapshot(): (body: (...args: unknown[]) => unknown, ...args: unknown[]) => unknown {
    const context = currentContext();
    return (body, ...args) => runInContext(context, body, undefined, ...args);
  }

  get name(): string {
    return this.#name;
  }

  getStore(): Store | undefined {
    const entry = entryOf(this);
    return entry === undefined ? this.#defaultValue : (entry.store as Store);
  }

  enterWith(store: Store | undefined): void {
    setContext({ storage: this, store, rest: without(currentContext(), this) });
  }

  /** Callbacks that are already scheduled in this context lose the store too. */
  disable(): void {
    const entry = entryOf(this);
    setContext(without(currentContext(), this));
    if (entry !== undefined) entry.storage = entry.store = undefined;
  }

  run<Args extends unknown[], Result>(
    store: Store | undefined,
    body: (...args: Args) => Result,
    ...args: Args
  ): Result {
    checkFunction(body, 'callback');
    const outerStore = this.getStore();
    if (Object.is(store, outerStore)) return Reflect.apply(body, null, args) as Result;
    const outer = currentContext();
    this.enterWith(store);
    const inner = currentContext();
    try {
      return Reflect.apply(body, null, args) as Result;
    } finally {
      // What `body` entered in other storages stays entered.
      if (currentContext() === inner) setContext(outer);
      else this.enterWith(outerStore);
    }
  }

  exit<Args extends unknown[], Result>(body: (...args: Args) => Result, ...args: Args): Result {
    return this.run(undefined, body, ...args);
  }

  withScope(store: Store): Disposable & { dispose(): void } {
    const outerStore = this.getStore();
    let open = true;
    const dispose = () => {
      if (open) this.enterWith(outerStore);
      open = false;
    };
    this.enterWith(store);
    return { dispose, [Symbol.dispose]: dispose };
  }
}
