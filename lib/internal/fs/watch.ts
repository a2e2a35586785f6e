import { createWatch, type FileWatch, setOnChange, setOnError, setShouldSkip } from 'binding:fs_watch';
import { checkAbortSignal, checkBoolean, checkInteger, checkObject, checkOneOf, toFlag } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { abortErrorOf, addAbortListener } from '../events/abort-listener.ts';
import { EventEmitter } from '../events/emitter.ts';
import { nextTick } from '../process/tick.ts';
import { emitWarning } from '../process/warning.ts';
import { isRegExp } from '../util/types.ts';
import {
  decodeName,
  type Encoding,
  type Name,
  noOptions,
  type Options,
  type Path,
  toOptions,
  toPath,
} from './arguments.ts';
import './errors.ts'; // It words the engine's failures.
import { compileGlob } from './glob-pattern.ts';

const ERR_FS_WATCH_QUEUE_OVERFLOW = defineError(
  'ERR_FS_WATCH_QUEUE_OVERFLOW',
  Error,
  (limit: number) => `fs.watch() queued more than ${limit} events`,
);

// The engine's Change::Kind.
const MODIFIED = 1;
const MISSED = 2;

type Predicate = (name: string) => unknown;

function toPredicate(rule: unknown, name: string): Predicate {
  if (typeof rule === 'function') return rule as Predicate;
  if (isRegExp(rule)) return (path) => path.search(rule) !== -1;
  if (typeof rule !== 'string') throw ERR_INVALID_ARG_TYPE(name, ['string', 'RegExp', 'Function'], rule);
  if (rule === '') throw ERR_INVALID_ARG_VALUE(name, rule, 'must be a non-empty string');
  const glob = compileGlob(rule, { matchBase: true });
  return (path) => glob.match(path);
}

function toIgnoreRule(ignore: unknown): Predicate | undefined {
  if (ignore === undefined || ignore === null) return undefined;
  if (!Array.isArray(ignore)) return toPredicate(ignore, 'options.ignore');
  const rules = ignore.map((rule, at) => toPredicate(rule, `options.ignore[${at}]`));
  return (name) => rules.some((rule) => rule(name));
}

class FSWatcher extends EventEmitter {
  #handle: FileWatch | undefined;
  readonly #encoding: Encoding;
  readonly #ignores: Predicate | undefined;
  #abortListener: Disposable | undefined;

  constructor(
    path: Path,
    { encoding, persistent = true, recursive, ignore, signal, throwIfNoEntry }: Options,
  ) {
    super();
    const isRecursive = toFlag(recursive, 'options.recursive');
    this.#encoding = encoding;
    this.#ignores = toIgnoreRule(ignore);
    const handle = (this.#handle = createWatch());
    handle.owner = this;
    handle.setReferenced(Boolean(persistent));
    try {
      handle.start(path, isRecursive, this.#ignores !== undefined);
    } catch (error) {
      if (throwIfNoEntry !== false || (error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
    if (signal) this.#abortListener = addAbortListener(signal, () => this.close());
  }

  static {
    const ownerOf = (handle: FileWatch) => handle.owner as FSWatcher;
    setOnChange(function (this: FileWatch, kind, raw) {
      const watcher = ownerOf(this);
      if (kind === MISSED) watcher.emit('change', 'rename', null);
      else if (!watcher.#ignores?.(decodeName(raw))) {
        watcher.emit('change', kind === MODIFIED ? 'change' : 'rename', decodeName(raw, watcher.#encoding));
      }
    });
    setOnError(function (this: FileWatch, error) {
      ownerOf(this).emit('error', error);
    });
    setShouldSkip(function (this: FileWatch, raw) {
      try {
        return Boolean(ownerOf(this).#ignores!(decodeName(raw)));
      } catch (error) {
        // The engine is in the middle of a scan, and will ask again.
        nextTick(() => ownerOf(this).emit('error', error));
        return false;
      }
    });
  }

  close(): void {
    if (!this.#handle) return;
    this.#handle.stop();
    this.#handle = undefined;
    this.#abortListener?.[Symbol.dispose]();
    nextTick(() => this.emit('close'));
  }

  ref(): this {
    this.#handle?.setReferenced(true);
    return this;
  }

  unref(): this {
    this.#handle?.setReferenced(false);
    return this;
  }
}

export function watch(path: unknown, options?: unknown, listener?: unknown): FSWatcher {
  const settings = toOptions(options);
  const watcher = new FSWatcher(toPath(path, 'filename'), settings);
  const onChange = typeof options === 'function' ? options : listener;
  if (onChange) watcher.on('change', onChange as () => void);
  return watcher;
}

export async function* watchAsIterator(path: unknown, options: unknown = noOptions) {
  const target = toPath(path, 'filename');
  checkObject(options, 'options');
  const {
    persistent = true,
    recursive = false,
    maxQueue = 2048,
    overflow = 'ignore',
    signal,
  } = options as Options;
  checkBoolean(persistent, 'options.persistent');
  checkBoolean(recursive, 'options.recursive');
  checkInteger(maxQueue, 'options.maxQueue');
  checkOneOf(overflow, 'options.overflow', ['ignore', 'error', 'throw']);
  checkAbortSignal(signal, 'options.signal');
  const settings = toOptions(options);
  if (signal?.aborted) throw abortErrorOf(signal);

  const queue: { eventType: string; filename: Name | null }[] = [];
  let failure: Error | undefined;
  let wake = () => {};
  const fail = (error: Error) => {
    failure ??= error;
    wake();
  };
  const watcher = new FSWatcher(target, settings);
  watcher.on('error', fail);
  watcher.on('close', () => signal?.aborted && fail(abortErrorOf(signal)));
  watcher.on('change', (eventType: string, filename: Name | null) => {
    if (queue.length < maxQueue) queue.push(Object.setPrototypeOf({ eventType, filename }, null));
    else if (overflow === 'ignore') emitWarning('fs.watch maxQueue exceeded');
    else fail(ERR_FS_WATCH_QUEUE_OVERFLOW(maxQueue));
    wake();
  });
  try {
    for (;;) {
      if (signal?.aborted) throw abortErrorOf(signal);
      if (failure) throw failure;
      if (queue.length > 0) yield queue.shift()!;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    watcher.close();
  }
}
