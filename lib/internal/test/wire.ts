// Events on their way from a test file's process to the runner: a line of JSON each, on a descriptor of their
// own, so that nothing that a test prints can be taken for one.
import fs from '../../fs.ts';
import { Buffer } from '../buffer/buffer.ts';
import { lazy } from '../lazy.ts';
import { process } from '../process/process.ts';
import type { Thrown } from '../worker/thrown.ts';
import { batched } from './batch.ts';
import type { Sink, TestEvent } from './events.ts';
import type { Failure } from './failure.ts';

const serializer = lazy(() => import('../v8/serialize.ts'));
const thrown = lazy(() => import('../worker/thrown.ts'));

export const EVENTS_FD = 3;
/** Holds the runner's process id, which tells its children from their own. */
export const RUNNER_VARIABLE = 'EDDY_TEST_RUNNER';

const { writeFileSync } = fs;
const { stringify } = JSON;

export const hasParentRunner = process.env[RUNNER_VARIABLE] === String(process.ppid);

const pack = (value: unknown) => serializer().serialize(thrown().describeThrown(value)).toString('base64');

const unpack = (text: unknown) =>
  thrown().reviveThrown(serializer().deserialize(Buffer.from(text as string, 'base64')) as Thrown);

export function sinkToParent(): Sink {
  const { add, flush } = batched((text) => writeFileSync(EVENTS_FD, text));
  return {
    send(type, data) {
      if (data.details?.error) data.details.error = pack(data.details.error) as never;
      if (data.data !== undefined) data.data = pack(data.data);
      if (data.message !== undefined) data.message = String(data.message);
      add(`${stringify({ type, data })}\n`);
    },
    close: flush,
  };
}

export function parseEvent(line: string): TestEvent {
  const event: TestEvent = JSON.parse(line);
  const { data } = event;
  if (data.details?.error) data.details.error = unpack(data.details.error) as Failure;
  if (data.data !== undefined) data.data = unpack(data.data);
  return event;
}
