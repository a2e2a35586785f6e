import { callableClass } from '../callable-class.ts';
import { lazy } from '../lazy.ts';
import { openStream } from './lifecycle.ts';
import { initReadableSide, Readable } from './readable.ts';
import { startReading } from './reading.ts';
import {
  type Callback,
  DESTROYED,
  DISABLED,
  NO_OPTIONS,
  type SideState,
  type StreamOptions,
} from './state.ts';
import { initWritableSide, Writable } from './writable.ts';
import type { WaitingWrite, WritableState } from './writable-state.ts';
import { startWriting } from './writing.ts';

const conversion = lazy(() => import('./duplex-from.ts'));
const adapters = lazy(() => import('./web-adapters.ts'));

/** The members that are copied from Writable. */
export interface DuplexMembers {
  _writableState: WritableState;
  _write(chunk: unknown, encoding: BufferEncoding, callback: Callback): void;
  _writev?(chunks: { chunk: unknown; encoding: BufferEncoding }[], callback: Callback): void;
  _final?(callback: Callback): void;
  write(chunk: unknown, encoding?: string | Callback | null, callback?: Callback): boolean;
  end(chunk?: unknown, encoding?: string | Callback | null, callback?: Callback): this;
  cork(): void;
  uncork(): void;
  setDefaultEncoding(encoding: string): this;
  get writable(): boolean;
  set writable(value: boolean);
  get writableAborted(): boolean;
  get writableBuffer(): WaitingWrite[];
  get writableCorked(): number;
  get writableEnded(): boolean;
  get writableFinished(): boolean;
  get writableHighWaterMark(): number;
  get writableLength(): number;
  get writableNeedDrain(): boolean;
  get writableObjectMode(): boolean;
}

export class DuplexMembers extends (Readable as new () => Readable) {
  declare allowHalfOpen: boolean;

  static from(body: unknown): Duplex {
    return conversion().duplexFrom(body, 'body');
  }

  static fromWeb(pair: unknown, options?: StreamOptions): Duplex {
    return adapters().duplexFromWeb(pair, options);
  }

  static toWeb(duplex: unknown, options?: object): { readable: ReadableStream; writable: WritableStream } {
    return adapters().duplexToWeb(duplex, options);
  }

  override get destroyed(): boolean {
    return (this._readableState?.bits & this._writableState?.bits & DESTROYED) !== 0;
  }

  override set destroyed(value: boolean) {
    super.destroyed = value;
  }
}

for (const [name, member] of Object.entries(Object.getOwnPropertyDescriptors(Writable.prototype))) {
  if (name === 'destroy' || !(name in Readable.prototype))
    Object.defineProperty(DuplexMembers.prototype, name, member);
}

function turnOff(state: SideState & { reopen(): void }): void {
  state.bits |= DISABLED;
  state.reopen();
}

function startBothSides(stream: Duplex): void {
  startReading(stream);
  startWriting(stream);
}

export type Duplex = DuplexMembers;
export const Duplex = callableClass(
  DuplexMembers,
  function Duplex(this: Duplex, options?: StreamOptions | null): unknown {
    if (!(this instanceof Duplex)) return Reflect.construct(Duplex, [options]);
    options ??= NO_OPTIONS;
    initReadableSide(this, options, true);
    initWritableSide(this, options, true);
    this.allowHalfOpen = options.allowHalfOpen !== false;
    if (options.readable === false) turnOff(this._readableState);
    if (options.writable === false) turnOff(this._writableState);
    openStream(this, options, startBothSides);
  },
);
