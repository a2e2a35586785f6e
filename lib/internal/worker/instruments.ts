// What a worker does when its parent asks for a heap snapshot or a profile.
import type { PortHandle } from 'binding:ports';
import { startCpuProfile } from '../v8/cpu-profile.ts';
import { snapshotChunks } from '../v8/heap.ts';
import type { Instrument, Report } from './protocol.ts';
import { describeThrown } from './thrown.ts';

const profiles = new Map<number, ReturnType<typeof startCpuProfile>>();
let lastProfile = 0;

const instruments: Record<Instrument, (argument: unknown) => unknown> = {
  heapSnapshot: (options) => snapshotChunks(options as object),
  startCpuProfile(options) {
    profiles.set(++lastProfile, startCpuProfile(options as object | undefined));
    return lastProfile;
  },
  stopProfile(id) {
    const profile = profiles.get(id as number)!;
    profiles.delete(id as number);
    return profile.stop();
  },
};

export function answer(link: PortHandle, question: number, instrument: Instrument, argument: unknown): void {
  try {
    link.post(['answer', question, instruments[instrument](argument)] satisfies Report);
  } catch (error) {
    link.post(['answer', question, undefined, describeThrown(error)] satisfies Report);
  }
}
