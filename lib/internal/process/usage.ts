// The members of `process` that measure time, CPU and memory.
import * as native from 'binding:system';
import { checkArray, checkNumber, checkObject } from '../check.ts';
import { ERR_INVALID_ARG_VALUE_RANGE, ERR_OUT_OF_RANGE } from '../errors/common.ts';

const { clockNanoseconds, clockParts, readClock, readUsage, usage } = native;

interface CpuTime {
  user: number;
  system: number;
}

function hrtime(since?: [number, number]): [number, number] {
  readClock();
  if (since === undefined) return [clockParts[0], clockParts[1]];
  checkArray(since, 'time');
  if (since.length !== 2) throw ERR_OUT_OF_RANGE('time', '2', since.length);
  const seconds = clockParts[0] - since[0];
  const nanoseconds = clockParts[1] - since[1];
  return nanoseconds < 0 ? [seconds - 1, nanoseconds + 1e9] : [seconds, nanoseconds];
}
hrtime.bigint = function hrtimeBigInt(): bigint {
  readClock();
  return clockNanoseconds[0];
};

function earlierTime(earlier: CpuTime, field: keyof CpuTime): number {
  const value = earlier[field];
  checkNumber(value, `prevValue.${field}`);
  if (value >= 0 && value <= Number.MAX_SAFE_INTEGER) return value;
  throw ERR_INVALID_ARG_VALUE_RANGE(`prevValue.${field}`, value);
}

function cpuTime(thisThread: boolean, since: CpuTime | undefined): CpuTime {
  if (since) checkObject(since, 'prevValue');
  const user = since ? earlierTime(since, 'user') : 0;
  const system = since ? earlierTime(since, 'system') : 0;
  readUsage(thisThread);
  return { user: usage[0] - user, system: usage[1] - system };
}

function memoryUsage() {
  // V8 keeps one count for array buffers and external strings together.
  const [heapTotal, heapUsed, external] = native.heapUsage();
  return { rss: native.residentMemory(), heapTotal, heapUsed, external, arrayBuffers: external };
}
memoryUsage.rss = function rss(): number {
  return native.residentMemory();
};

export const usageMembers = {
  hrtime,
  uptime: () => native.uptime(),
  cpuUsage: (since?: CpuTime) => cpuTime(false, since),
  threadCpuUsage: (since?: CpuTime) => cpuTime(true, since),
  memoryUsage,
  availableMemory: () => native.availableMemory(),
  constrainedMemory: () => native.memoryLimit() ?? 0,

  resourceUsage(): Record<string, number> {
    readUsage(false);
    return {
      userCPUTime: usage[0],
      systemCPUTime: usage[1],
      maxRSS: usage[2],
      sharedMemorySize: usage[3],
      unsharedDataSize: usage[4],
      unsharedStackSize: usage[5],
      minorPageFault: usage[6],
      majorPageFault: usage[7],
      swappedOut: usage[8],
      fsRead: usage[9],
      fsWrite: usage[10],
      ipcSent: usage[11],
      ipcReceived: usage[12],
      signalsCount: usage[13],
      voluntaryContextSwitches: usage[14],
      involuntaryContextSwitches: usage[15],
    };
  },
};
