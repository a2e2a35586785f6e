import { ownThreadId } from 'binding:worker';
import { process } from '../process/process.ts';

let written = 0;

/** Such as `Heap.20270101.134500.4242.0.001.heapsnapshot`: the local time, the process, the thread and a count. */
export function diagnosticFileName(kind: string, extension: string): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const stamp = local.slice(0, 19).replace(/[-:]/g, '').replace('T', '.');
  const count = `${++written}`.padStart(3, '0');
  return [kind, stamp, process.pid, ownThreadId(), count, extension].join('.');
}
