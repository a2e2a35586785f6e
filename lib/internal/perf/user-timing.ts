// Marks and measures, after the W3C's User Timing.

import { checkNumber, checkObject, checkString } from '../check.ts';
import { ERR_INVALID_ARG_VALUE, ERR_MISSING_ARGS } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { now } from '../timers/clock.ts';
import { DOMException } from '../web/dom-exception.ts';
import { defineInterface } from '../web/interface.ts';
import { INTERNAL, PerformanceNodeEntry } from './entry.ts';
import { ERR_PERFORMANCE_INVALID_TIMESTAMP, ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS } from './errors.ts';
import { MILESTONES, timeOfMilestone } from './node-timing.ts';
import { clear, record } from './timeline.ts';

const cloning = lazy(() => import('../web/structured-clone.ts'));

/** The time of the latest mark of each name. */
const markTimes = new Map<string, number>();

export interface MarkOptions {
  startTime?: number;
  detail?: unknown;
}

export interface MeasureOptions {
  start?: string | number;
  end?: string | number;
  duration?: number;
  detail?: unknown;
}

const copyOf = (detail: unknown) =>
  detail === undefined || detail === null ? null : cloning().structuredClone(detail);

function toMarkName(name: unknown): string {
  const text = `${name}`;
  if (MILESTONES.includes(text)) throw ERR_INVALID_ARG_VALUE('name', text);
  return text;
}

function toTimestamp(time: unknown): number {
  checkNumber(time, 'startTime');
  if (time < 0) throw ERR_PERFORMANCE_INVALID_TIMESTAMP(time);
  return time;
}

export class PerformanceMark extends PerformanceNodeEntry {
  constructor(name: string, options: MarkOptions | null | undefined = undefined) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('name');
    const text = toMarkName(name);
    if (options !== undefined && options !== null) checkObject(options, 'options');
    super(INTERNAL, text, 'mark', toTimestamp(options?.startTime ?? now()), 0, copyOf(options?.detail));
  }
}
defineInterface(PerformanceMark);

export class PerformanceMeasure extends PerformanceNodeEntry {}
defineInterface(PerformanceMeasure);

export function mark(name: string, options: MarkOptions | undefined): PerformanceMark {
  const entry = new PerformanceMark(name, options);
  markTimes.set(entry.name, entry.startTime);
  return record('mark', entry);
}

export function clearMarks(name: unknown): void {
  const chosen = name === undefined ? undefined : toMarkName(name);
  if (chosen === undefined) markTimes.clear();
  else markTimes.delete(chosen);
  clear('mark', chosen);
}

function timeOf(point: string | number | undefined): number | undefined {
  if (point === undefined) return undefined;
  if (typeof point === 'number') return toTimestamp(point);
  const name = `${point}`;
  const time = MILESTONES.includes(name) ? timeOfMilestone(name) : markTimes.get(name);
  if (time === undefined)
    throw new DOMException(`The "${name}" performance mark has not been set`, 'SyntaxError');
  return time;
}

export function measure(
  name: string,
  startOrOptions: MeasureOptions | string | undefined,
  endMark: string | undefined,
): PerformanceMeasure {
  checkString(name, 'name');
  const options = typeof startOrOptions === 'object' ? (startOrOptions ?? {}) : {};
  const hasBound = options.start !== undefined || options.end !== undefined;
  if (hasBound && endMark !== undefined)
    throw ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS('endMark must not be specified');
  if (options.start !== undefined && options.end !== undefined && options.duration !== undefined) {
    throw ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS(
      'Must not have options.start, options.end, and options.duration specified',
    );
  }
  const length = hasBound ? timeOf(options.duration) : undefined;
  const givenEnd = timeOf(endMark ?? options.end);
  const givenStart = timeOf(typeof startOrOptions === 'string' ? startOrOptions : options.start);
  const end = givenEnd ?? (length === undefined ? now() : givenStart! + length);
  const start = givenStart ?? (length === undefined ? 0 : end - length);
  return record(
    'measure',
    new PerformanceMeasure(INTERNAL, name, 'measure', start, end - start, copyOf(options.detail)),
  );
}
