import { timeOrigin } from 'binding:perf';
import { ERR_INVALID_THIS, ERR_MISSING_ARGS } from '../errors/common.ts';
import { defineLazy, lazy } from '../lazy.ts';
import { now } from '../timers/clock.ts';
import { kInspect } from '../util/interface.ts';
import { defineEventHandler, Event, EventTarget } from '../web/event-target.ts';
import { defineInterface } from '../web/interface.ts';
import { INTERNAL, type PerformanceEntry, requireInternal, showAs } from './entry.ts';
import { eventLoopUtilization, nodeTiming } from './node-timing.ts';
import type { TimingInfo } from './resource-timing.ts';
import type { MarkOptions, MeasureOptions } from './user-timing.ts';

// Most programs want only now().
const resources = lazy(() => import('./resource-timing.ts'));
const timeline = lazy(() => import('./timeline.ts'));
const timing = lazy(() => import('./timerify.ts'));
const userTiming = lazy(() => import('./user-timing.ts'));

const optionalText = (value: unknown) => (value === undefined ? undefined : `${value}`);

/** `missing` names the first argument of a method that needs one and got none. */
function checkCall(receiver: unknown, missing?: string | false): void {
  if (receiver !== performance) throw ERR_INVALID_THIS('Performance');
  if (missing) throw ERR_MISSING_ARGS(missing);
}

export class Performance extends EventTarget {
  constructor(key: unknown = undefined) {
    requireInternal(key);
    super();
  }

  clearMarks(name: unknown = undefined): void {
    checkCall(this);
    userTiming().clearMarks(name);
  }

  clearMeasures(name: unknown = undefined): void {
    checkCall(this);
    timeline().clear('measure', optionalText(name));
  }

  clearResourceTimings(name: unknown = undefined): void {
    checkCall(this);
    timeline().clear('resource', optionalText(name));
  }

  getEntries(): PerformanceEntry[] {
    checkCall(this);
    return timeline().buffered();
  }

  getEntriesByName(name: unknown, type: unknown = undefined): PerformanceEntry[] {
    checkCall(this, arguments.length === 0 && 'name');
    return timeline().buffered(`${name}`, optionalText(type));
  }

  getEntriesByType(type: unknown): PerformanceEntry[] {
    checkCall(this, arguments.length === 0 && 'type');
    return timeline().buffered(undefined, `${type}`);
  }

  mark(name: string, options: MarkOptions | undefined = undefined): PerformanceEntry {
    checkCall(this, arguments.length === 0 && 'name');
    return userTiming().mark(name, options);
  }

  measure(
    name: string,
    startOrMeasureOptions: MeasureOptions | string = {},
    endMark: string | undefined = undefined,
  ): PerformanceEntry {
    checkCall(this, arguments.length === 0 && 'name');
    return userTiming().measure(name, startOrMeasureOptions, endMark);
  }

  now(): number {
    checkCall(this);
    return now();
  }

  setResourceTimingBufferSize(maxSize: number): void {
    checkCall(this, arguments.length === 0 && 'maxSize');
    resources().setCapacity(maxSize >>> 0);
  }

  get timeOrigin(): number {
    checkCall(this);
    return timeOrigin();
  }

  toJSON(): object {
    return { nodeTiming, timeOrigin: this.timeOrigin, eventLoopUtilization: eventLoopUtilization() };
  }

  [kInspect](depth: number, options: object): unknown {
    return depth < 0 ? this : showAs('Performance', { nodeTiming, timeOrigin: this.timeOrigin }, options);
  }
}
defineInterface(Performance);
defineEventHandler(Performance.prototype, 'resourcetimingbufferfull');

export function markResourceTiming(
  timing: TimingInfo,
  url: string,
  initiatorType: string,
  _global: unknown,
  cacheMode: string,
  _bodyInfo: unknown,
  responseStatus: number,
  deliveryType = '',
): PerformanceEntry {
  const onFull = () => performance.dispatchEvent(new Event('resourcetimingbufferfull'));
  return resources().recordResource(
    url,
    { timing, initiatorType, cacheMode, responseStatus, deliveryType },
    onFull,
  );
}

// Node's additions to the standard interface, which work without their receiver.
for (const [name, value] of Object.entries({ eventLoopUtilization, nodeTiming, markResourceTiming })) {
  Object.defineProperty(Performance.prototype, name, { value, writable: true, configurable: true });
}
defineLazy(Performance.prototype, 'timerify', () => timing().timerify, false);

export const performance: Performance = new Performance(INTERNAL);
