import {
  cachedDataVersionTag,
  codeStatistics,
  heapFigures,
  heapStatistics,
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

const heapShape = Object.fromEntries(heapStatistics());
const HEAP_FIGURE_NAMES = Object.keys(heapShape);

function getHeapStatistics(): Record<string, number> {
  readHeapFigures();
  const figures = { ...heapShape };
  for (let i = 0; i < HEAP_FIGURE_NAMES.length; i++) figures[HEAP_FIGURE_NAMES[i]] = heapFigures[i];
  return figures;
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
