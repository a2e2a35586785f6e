import {
  cachedDataVersionTag,
  codeStatistics,
  heapFigures,
  isOneByte,
  readHeapFigures,
  setFlags,
  spaceStatistics,
} from 'binding:isolate';
import { checkString } from './internal/check.ts';
import { unbuilt } from './internal/errors/common.ts';
import { lazy } from './internal/lazy.ts';
import { promiseHooks } from './internal/v8/promise-hooks.ts';
import * as serialization from './internal/v8/serialize.ts';

const cpuProfiles = lazy(() => import('./internal/v8/cpu-profile.ts'));
const heap = lazy(() => import('./internal/v8/heap.ts'));

type Heap = ReturnType<typeof heap>;

const UNBUILT =
  `setHeapSnapshotNearHeapLimit setHeapProfileNearHeapLimit startHeapProfile getCppHeapStatistics
  takeCoverage stopCoverage GCProfiler`.split(/\s+/);

function getHeapStatistics(): Record<string, number> {
  readHeapFigures();
  return {
    total_heap_size: heapFigures[0],
    total_heap_size_executable: heapFigures[1],
    total_physical_size: heapFigures[2],
    total_available_size: heapFigures[3],
    used_heap_size: heapFigures[4],
    heap_size_limit: heapFigures[5],
    malloced_memory: heapFigures[6],
    peak_malloced_memory: heapFigures[7],
    does_zap_garbage: heapFigures[8],
    number_of_native_contexts: heapFigures[9],
    number_of_detached_contexts: heapFigures[10],
    total_global_handles_size: heapFigures[11],
    used_global_handles_size: heapFigures[12],
    external_memory: heapFigures[13],
    total_allocated_bytes: heapFigures[14],
  };
}

export default {
  ...Object.fromEntries(UNBUILT.map((name) => [name, unbuilt(`v8.${name}`)])),
  ...serialization,
  cachedDataVersionTag,
  promiseHooks,
  getHeapStatistics,
  getHeapSpaceStatistics: () =>
    spaceStatistics().map(([name, figures]) => ({ space_name: name, ...Object.fromEntries(figures) })),
  getHeapCodeStatistics: () => Object.fromEntries(codeStatistics()),
  getHeapSnapshot: (...args: Parameters<Heap['getHeapSnapshot']>) => heap().getHeapSnapshot(...args),
  writeHeapSnapshot: (...args: Parameters<Heap['writeHeapSnapshot']>) => heap().writeHeapSnapshot(...args),
  queryObjects: (...args: Parameters<Heap['queryObjects']>) => heap().queryObjects(...args),
  startCpuProfile: (options?: object) => cpuProfiles().startCpuProfile(options),
  isStringOneByteRepresentation(content: string): boolean {
    checkString(content, 'content');
    return isOneByte(content);
  },
  setFlagsFromString(flags: string): void {
    checkString(flags, 'flags');
    setFlags(flags);
  },
  // A program never runs inside the build of a snapshot, so that is all there is to say.
  startupSnapshot: {
    isBuildingSnapshot: () => false,
    addSerializeCallback: unbuilt('v8.startupSnapshot.addSerializeCallback'),
    addDeserializeCallback: unbuilt('v8.startupSnapshot.addDeserializeCallback'),
    setDeserializeMainFunction: unbuilt('v8.startupSnapshot.setDeserializeMainFunction'),
  },
};
