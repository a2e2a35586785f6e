// Queuing strategies, and the queue whose size they measure.
import {
  ERR_INVALID_ARG_TYPE,
  ERR_INVALID_ARG_VALUE_RANGE,
  ERR_MISSING_OPTION,
} from '../../errors/common.ts';
import { Queue } from '../../queue.ts';
import { defineInterface, isObject, toDictionary } from '../interface.ts';
import { wrongThis } from './errors.ts';
import { type Callback, optionalCallback } from './steps.ts';

export interface Strategy {
  highWaterMark: number;
  /** Without it, each chunk counts as one. */
  size?: Callback;
}

export type GivenStrategy = { highWaterMark?: unknown; size?: unknown } | null | undefined;

export const ONE_CHUNK: Strategy = { highWaterMark: 1, size: undefined };
export const ON_DEMAND: Strategy = { highWaterMark: 0, size: undefined };

const measures = {
  bytes: { size: (chunk: ArrayBufferView) => chunk.byteLength },
  count: { size: () => 1 },
};

export function toStrategy(given: GivenStrategy, name: string, fallback: Strategy): Strategy {
  if (given === undefined) return fallback;
  const { highWaterMark: mark = fallback.highWaterMark, size } = toDictionary(given, name);
  const measure = optionalCallback(size, 'strategy.size');
  const highWaterMark = +(mark as number);
  if (!(highWaterMark >= 0)) throw ERR_INVALID_ARG_VALUE_RANGE('strategy.highWaterMark', mark);
  return { highWaterMark, size: measure };
}

export function checkSize(size: number): void {
  if (!(size >= 0 && size < Infinity)) throw ERR_INVALID_ARG_VALUE_RANGE('size', size);
}

export class SizedQueue {
  total = 0;
  readonly chunks = new Queue<unknown>();
  /** Made when a chunk first has a size other than one. */
  #sizes: Queue<number> | undefined = undefined;

  push(chunk: unknown, size: number): void {
    if (size !== 1 && this.#sizes === undefined) {
      this.#sizes = new Queue();
      while (this.#sizes.size < this.chunks.size) this.#sizes.push(1);
    }
    this.#sizes?.push(size);
    this.chunks.push(chunk);
    this.total += size;
  }

  shift(): unknown {
    // Fractional sizes leave rounding errors.
    this.total = Math.max(this.total - (this.#sizes === undefined ? 1 : this.#sizes.shift()), 0);
    return this.chunks.shift();
  }

  clear(): void {
    while (this.chunks.size > 0) this.shift();
    this.total = 0;
  }
}

const kByteMark = Symbol('highWaterMark');
const kCountMark = Symbol('highWaterMark');

function markOf(init: { highWaterMark: number }): number {
  if (!isObject(init)) throw ERR_INVALID_ARG_TYPE('init', 'Object', init);
  const { highWaterMark } = init;
  if (highWaterMark === undefined) throw ERR_MISSING_OPTION('init.highWaterMark');
  return +highWaterMark;
}

export class ByteLengthQueuingStrategy {
  declare [kByteMark]: number;

  constructor(init: { highWaterMark: number }) {
    this[kByteMark] = markOf(init);
  }

  get highWaterMark(): number {
    return this?.[kByteMark] ?? wrongThis('ByteLengthQueuingStrategy');
  }

  get size(): (chunk: ArrayBufferView) => number {
    return this?.[kByteMark] === undefined ? wrongThis('ByteLengthQueuingStrategy') : measures.bytes.size;
  }
}

export class CountQueuingStrategy {
  declare [kCountMark]: number;

  constructor(init: { highWaterMark: number }) {
    this[kCountMark] = markOf(init);
  }

  get highWaterMark(): number {
    return this?.[kCountMark] ?? wrongThis('CountQueuingStrategy');
  }

  get size(): () => number {
    return this?.[kCountMark] === undefined ? wrongThis('CountQueuingStrategy') : measures.count.size;
  }
}

for (const strategy of [ByteLengthQueuingStrategy, CountQueuingStrategy]) {
  defineInterface<{ highWaterMark: number }>(strategy, ({ highWaterMark }) => ({ highWaterMark }));
}
