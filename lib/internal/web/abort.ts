import { checkAbortSignal, checkUint32 } from '../check.ts';
import { ERR_ILLEGAL_CONSTRUCTOR, ERR_INVALID_ARG_TYPE, ERR_INVALID_THIS } from '../errors/common.ts';
import { addAbortListener } from '../events/abort-listener.ts';
import { clearTimeout, setTimeout } from '../timers/timeout.ts';
import { DOMException } from './dom-exception.ts';
import {
  defineEventHandler,
  dispatchTrusted,
  Event,
  EventTarget,
  isHeard,
  listenersChanged,
  maxListeners,
} from './event-target.ts';
import { conversionError, defineInterface, isObject, toSequence } from './interface.ts';

/**
 * How a timer or another signal refers to the signal that it will abort: weakly, unless somebody would hear of it.
 * So a long-lived signal passed to `any` once per request holds on to none of the results.
 */
class Anchor {
  readonly weak: WeakRef<AbortSignal>;
  strong: AbortSignal | null = null;
  /** The signal's listeners, and the signals following it that are heard themselves. */
  listened = false;
  heardFollowers = 0;

  constructor(signal: AbortSignal) {
    this.weak = new WeakRef(signal);
  }
}

/** The results of `any` that follow a signal. Each is found by its anchor's weak reference. */
class Followers {
  readonly anchors = new Map<WeakRef<AbortSignal>, Anchor>();
  readonly weak: WeakRef<Followers> = new WeakRef(this);
}

interface SignalState {
  aborted: boolean;
  reason: unknown;
  anchor: Anchor | null;
  /** For a result of `any`: the signals that it follows, none of which follows another. */
  leaders: AbortSignal[] | null;
  followers: Followers | null;
}

const state = Symbol('state');
const internally = Symbol('internally');

let registry: FinalizationRegistry<() => void> | undefined;

/** `cleanup` must not refer to `object`. Unregistering `token` calls it off. */
function whenCollected(object: object, cleanup: () => void, token?: object): void {
  registry ??= new FinalizationRegistry((run) => run());
  registry.register(object, cleanup, token);
}

function stateOf(signal: AbortSignal): SignalState {
  const found = signal?.[state];
  if (found === undefined) throw ERR_INVALID_THIS('AbortSignal');
  return found;
}

function updateAnchor(signal: AbortSignal): void {
  const { anchor, leaders, aborted } = signal[state];
  if (anchor === null) return;
  const heard = !aborted && (anchor.listened || anchor.heardFollowers > 0);
  if (heard === (anchor.strong !== null)) return;
  anchor.strong = heard ? signal : null;
  for (const leader of leaders ?? []) {
    const above = leader[state].anchor;
    if (above === null) continue;
    above.heardFollowers += heard ? 1 : -1;
    updateAnchor(leader);
  }
}

function markAborted(signal: AbortSignal, reason: unknown): void {
  const own = signal[state];
  own.aborted = true;
  own.reason = reason;
  if (own.anchor === null) return;
  updateAnchor(signal);
  if (own.leaders === null) registry!.unregister(signal);
  for (const leader of own.leaders ?? []) leader[state].followers?.anchors.delete(own.anchor.weak);
  own.anchor = own.leaders = null;
}

function abortSignal(signal: AbortSignal, reason: unknown): void {
  const { aborted, followers } = signal[state];
  if (aborted) return;
  if (reason === undefined) reason = new DOMException('This operation was aborted', 'AbortError');
  // Every signal concerned reads as aborted before the first listener runs.
  const affected = [signal];
  for (const weak of followers?.anchors.keys() ?? []) {
    const follower = weak.deref();
    if (follower) affected.push(follower);
  }
  signal[state].followers = null;
  for (const each of affected) markAborted(each, reason);
  for (const each of affected) if (isHeard(each, 'abort')) dispatchTrusted(each, new Event('abort'));
}

function startTimer(anchor: Anchor, delay: number): () => void {
  const timer = setTimeout(() => {
    const signal = anchor.weak.deref();
    if (signal)
      abortSignal(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  }, delay).unref();
  return () => clearTimeout(timer);
}

/** Weak throughout: a heard follower is reachable from its anchor, and must go when its leaders do. */
function unfollow(signal: WeakRef<AbortSignal>, groups: WeakRef<Followers>[]): () => void {
  return () => {
    for (const group of groups) group.deref()?.anchors.delete(signal);
  };
}

export class AbortSignal extends EventTarget {
  [state]: SignalState = { aborted: false, reason: undefined, anchor: null, leaders: null, followers: null };

  constructor(key: unknown = undefined) {
    if (key !== internally) throw ERR_ILLEGAL_CONSTRUCTOR();
    super();
    this[maxListeners] = 0;
  }

  static abort(reason: unknown = undefined): AbortSignal {
    const signal = new AbortSignal(internally);
    abortSignal(signal, reason);
    return signal;
  }

  static timeout(delay: number): AbortSignal {
    checkUint32(delay, 'delay');
    const signal = new AbortSignal(internally);
    whenCollected(signal, startTimer((signal[state].anchor = new Anchor(signal)), delay), signal);
    return signal;
  }

  static any(signals: Iterable<unknown>): AbortSignal {
    const given: AbortSignal[] = [];
    for (const each of toSequence(signals, 'signals')) {
      if (isObject(each) && state in each) given.push(each as AbortSignal);
      else throw conversionError(`signals[${given.length}] is not of type AbortSignal.`);
    }
    const aborted = given.find((each) => each[state].aborted);
    if (aborted) return AbortSignal.abort(aborted[state].reason);

    const signal = new AbortSignal(internally);
    const anchor = (signal[state].anchor = new Anchor(signal));
    const leaders: AbortSignal[] = (signal[state].leaders = []);
    const groups: WeakRef<Followers>[] = [];
    for (const each of given) {
      for (const leader of each[state].leaders ?? [each]) {
        const { anchors, weak } = (leader[state].followers ??= new Followers());
        if (anchors.has(anchor.weak)) continue;
        anchors.set(anchor.weak, anchor);
        leaders.push(leader);
        groups.push(weak);
      }
    }
    whenCollected(signal, unfollow(anchor.weak, groups));
    return signal;
  }

  get aborted(): boolean {
    return stateOf(this).aborted;
  }

  get reason(): unknown {
    return stateOf(this).reason;
  }

  throwIfAborted(): void {
    const { aborted, reason } = stateOf(this);
    if (aborted) throw reason;
  }

  override [listenersChanged](type: string, count: number): void {
    const { anchor } = this[state];
    if (anchor === null || type !== 'abort') return;
    anchor.listened = count > 0;
    updateAnchor(this);
  }
}

defineEventHandler(AbortSignal.prototype, 'abort');
defineInterface(AbortSignal, ({ aborted }) => ({ aborted }));

export class AbortController {
  readonly #signal = new AbortSignal(internally);

  /** Typed as the global class, which is what the rest of `lib/` passes around. */
  get signal(): globalThis.AbortSignal {
    return this.#signal as unknown as globalThis.AbortSignal;
  }

  abort(reason: unknown = undefined): void {
    abortSignal(this.#signal, reason);
  }
}

defineInterface(AbortController, ({ signal }) => ({ signal }));

/** The registry outlives the signal if the resource does, so it must not hold the signal, nor the listener. */
function stopListening(signal: WeakRef<globalThis.AbortSignal>, listener: WeakRef<(event: unknown) => void>) {
  return () => {
    const live = listener.deref();
    if (live) signal.deref()?.removeEventListener('abort', live);
  };
}

function listenWhileAlive(
  signal: globalThis.AbortSignal,
  resource: WeakRef<object>,
  resolve: (event: unknown) => void,
): void {
  function listener(event: unknown): void {
    registry!.unregister(listener);
    if (resource.deref()) resolve(event);
  }
  addAbortListener(signal, listener);
  whenCollected(resource.deref()!, stopListening(new WeakRef(signal), new WeakRef(listener)), listener);
}

/** util.aborted: resolves when `signal` aborts, unless `resource` has been collected by then. */
export function whenAborted(signal: globalThis.AbortSignal, resource: object): Promise<unknown> {
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  try {
    checkAbortSignal(signal ?? null, 'signal');
    if (!isObject(resource)) throw ERR_INVALID_ARG_TYPE('resource', 'Object', resource);
    if (signal.aborted) resolve(undefined);
    else listenWhileAlive(signal, new WeakRef(resource), resolve);
  } catch (error) {
    reject(error);
  }
  return promise;
}
