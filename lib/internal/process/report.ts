// process.report. It has no native stack and no list of libuv's handles.
import { glibcVersions } from 'binding:versions';
import { ownThreadId } from 'binding:worker';
import type { HeapSpaceInfo } from 'node:v8';
import fs from '../../fs.ts';
import os from '../../os.ts';
import v8 from '../../v8.ts';
import { checkObject, checkString } from '../check.ts';
import { ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { resolve } from '../path/posix.ts';
import { diagnosticFileName } from '../v8/file-names.ts';
import { process } from './process.ts';

function header(trigger: string, filename: string | null) {
  const [glibcVersionRuntime, glibcVersionCompiler] = glibcVersions();
  const now = new Date();
  return {
    reportVersion: 5,
    event: 'JavaScript API',
    trigger,
    filename,
    dumpEventTime: now.toISOString().replace(/\.\d+/, ''),
    dumpEventTimeStamp: `${now.getTime()}`,
    processId: process.pid,
    threadId: ownThreadId(),
    cwd: process.cwd(),
    commandLine: [process.argv0, ...process.execArgv, ...process.argv.slice(1)],
    nodejsVersion: process.version,
    glibcVersionRuntime,
    glibcVersionCompiler,
    wordSize: 64,
    arch: process.arch,
    platform: process.platform,
    componentVersions: { ...process.versions },
    release: { ...process.release },
    osName: os.type(),
    osRelease: os.release(),
    osVersion: os.version(),
    osMachine: os.machine(),
    cpus: os.cpus().map(({ model, speed, times }) => ({ model, speed, ...times })),
    ...(!report.excludeNetwork && { networkInterfaces: networkInterfaces() }),
    host: os.hostname(),
  };
}

function networkInterfaces(): object[] {
  return Object.entries(os.networkInterfaces()).flatMap(([name, addresses]) =>
    addresses.map((address) => ({ name, ...address })),
  );
}

function stackOf(error: Error) {
  const [message, ...frames] = `${error.stack ?? 'No stack.'}`.split('\n');
  const errorProperties = Object.fromEntries(
    Object.entries(error).map(([key, value]) => [key, String(value)]),
  );
  return { message, stack: frames.map((frame) => frame.trim()), errorProperties };
}

function heap() {
  const whole = v8.getHeapStatistics();
  const spaces = (v8.getHeapSpaceStatistics() as HeapSpaceInfo[]).map((space) => [
    space.space_name,
    {
      memorySize: space.space_size,
      committedMemory: space.physical_space_size,
      capacity: space.space_used_size + space.space_available_size,
      used: space.space_used_size,
      available: space.space_available_size,
    },
  ]);
  return {
    totalMemory: whole.total_heap_size,
    executableMemory: whole.total_heap_size_executable,
    totalCommittedMemory: whole.total_physical_size,
    availableMemory: whole.total_available_size,
    usedMemory: whole.used_heap_size,
    memoryLimit: whole.heap_size_limit,
    mallocedMemory: whole.malloced_memory,
    externalMemory: whole.external_memory,
    heapSpaces: Object.fromEntries(spaces),
  };
}

function resourceUsage() {
  const usage = process.resourceUsage();
  return {
    free_memory: os.freemem(),
    total_memory: os.totalmem(),
    rss: process.memoryUsage.rss(),
    available_memory: process.availableMemory(),
    userCpuSeconds: usage.userCPUTime / 1e6,
    kernelCpuSeconds: usage.systemCPUTime / 1e6,
    cpuConsumptionPercent: (usage.userCPUTime + usage.systemCPUTime) / 1e4 / process.uptime(),
    maxRss: usage.maxRSS * 1024,
    pageFaults: { IORequired: usage.majorPageFault, IONotRequired: usage.minorPageFault },
    fsActivity: { reads: usage.fsRead, writes: usage.fsWrite },
  };
}

function sharedObjects(): string[] {
  const maps = fs.readFileSync('/proc/self/maps', 'utf8') as string;
  return [...new Set(maps.match(/\/.*\.(?:so[.\d]*|node)$/gm))];
}

function describe(
  trigger: string,
  filename: string | null,
  error: Error = new Error('JavaScript Callstack'),
) {
  checkObject(error, 'err');
  return {
    header: header(trigger, filename),
    javascriptStack: stackOf(error),
    javascriptHeap: heap(),
    resourceUsage: resourceUsage(),
    ...(!report.excludeEnv && { environmentVariables: { ...process.env } }),
    sharedObjects: sharedObjects(),
  };
}

function writeReport(file?: string | Error, error?: Error): string {
  if (typeof file === 'object' && file !== null) return writeReport(undefined, file);
  if (file !== undefined) checkString(file, 'file');
  const name = file || report.filename || diagnosticFileName('report', 'json');
  const text = `${JSON.stringify(describe('API', name, error), null, report.compact ? 0 : 2)}\n`;
  if (name === 'stdout' || name === 'stderr') process[name].write(text);
  else fs.writeFileSync(resolve(report.directory, name), text);
  return name;
}

export const report = {
  writeReport,
  getReport: (error?: Error): object => describe('GetReport', null, error),
  directory: '',
  filename: '',
  compact: false,
  excludeNetwork: false,
  excludeEnv: false,
};
for (const name of ['reportOnFatalError', 'reportOnSignal', 'reportOnUncaughtException']) {
  Object.defineProperty(report, name, {
    get: () => false,
    set(wanted: boolean) {
      if (wanted) throw ERR_NOT_IMPLEMENTED(`process.report.${name}`);
    },
    enumerable: true,
  });
}
