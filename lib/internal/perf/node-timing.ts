// When the process reached each stage of its life, and how busy its loop has been.
import { idleTime, milestone } from 'binding:perf';
import { ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { now } from '../timers/clock.ts';
import { INTERNAL, PerformanceEntry } from './entry.ts';

/** In the order of the runtime's Milestone. */
export const MILESTONES = [
  'nodeStart',
  'v8Start',
  'environment',
  'bootstrapComplete',
  'loopStart',
  'loopExit',
];

/** -1 until it is reached. */
export const timeOfMilestone = (name: string) => milestone(MILESTONES.indexOf(name));

class PerformanceNodeTiming extends PerformanceEntry {
  constructor() {
    super(INTERNAL, 'node', 'node');
    const readings = {
      ...Object.fromEntries(MILESTONES.map((name) => [name, () => timeOfMilestone(name)])),
      idleTime: () => idleTime(),
    };
    for (const [name, get] of Object.entries(readings))
      Object.defineProperty(this, name, { get, enumerable: true, configurable: true });
  }

  override get duration(): number {
    return now();
  }

  get uvMetricsInfo(): never {
    throw ERR_NOT_IMPLEMENTED('performance.nodeTiming.uvMetricsInfo');
  }

  override toJSON(): object {
    return { ...super.toJSON(), ...this };
  }
}

export const nodeTiming = new PerformanceNodeTiming();

export interface Utilization {
  idle: number;
  active: number;
  utilization: number;
}

type Times = Omit<Utilization, 'utilization'>;

export function eventLoopUtilization(first?: Utilization, second?: Utilization): Utilization {
  const loopStart = timeOfMilestone('loopStart');
  const idle = idleTime();
  return utilizationOf(loopStart < 0 ? undefined : { idle, active: now() - loopStart - idle }, first, second);
}

/** Since the loop started, since the reading `first`, or from the reading `second` up to `first`. */
export function utilizationOf(soFar: Times | undefined, first?: Times, second?: Times): Utilization {
  if (soFar === undefined) return { idle: 0, active: 0, utilization: 0 };
  const [from, to] = second ? [second, first!] : [first, soFar];
  const idle = to.idle - (from?.idle ?? 0);
  const active = to.active - (from?.active ?? 0);
  return { idle, active, utilization: active / (idle + active) };
}
