// The forms of send()'s arguments.
import { Buffer } from '../buffer/buffer.ts';
import { ERR_BUFFER_OUT_OF_BOUNDS } from '../buffer/errors.ts';
import { bytesOf } from '../buffer/fast-buffer.ts';
import { checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { toPort } from '../net/ip.ts';
import { ERR_SOCKET_DGRAM_IS_CONNECTED } from './errors.ts';

export type Sent = (error: Error | null, size?: number) => void;

export interface Message {
  data: string | ArrayBufferView;
  /** Zero for the connected peer. */
  port: number;
  host: string | undefined;
  callback: Sent | undefined;
}

const KINDS = ['Buffer', 'TypedArray', 'DataView', 'string'];

function toBytes(value: unknown, name: string, whole = value): Uint8Array {
  if (typeof value === 'string') return Buffer.from(value);
  if (!ArrayBuffer.isView(value)) throw ERR_INVALID_ARG_TYPE(name, KINDS, whole);
  return bytesOf(value);
}

function toData(value: unknown): Message['data'] {
  if (typeof value === 'string' || ArrayBuffer.isView(value)) return value;
  if (!Array.isArray(value)) throw ERR_INVALID_ARG_TYPE('buffer', KINDS, value);
  return Buffer.concat(Array.from(value, (part) => toBytes(part, 'buffer list arguments', value)));
}

function slice(value: unknown, offset: unknown, length: unknown): Uint8Array {
  const bytes = toBytes(value, 'buffer');
  const start = (offset as number) >>> 0;
  const end = start + ((length as number) >>> 0);
  if (end > bytes.length) throw ERR_BUFFER_OUT_OF_BOUNDS(start > bytes.length ? 'offset' : 'length');
  return bytes.subarray(start, end);
}

/** From (data[, offset, length][, port][, host][, callback]). A connected socket takes no port and no host. */
export function toMessage(args: unknown[], connected: boolean): Message {
  const sliced = connected
    ? typeof args[2] === 'number'
    : Boolean(args[4] || (args[3] && typeof args[3] !== 'function'));
  const data = sliced ? slice(args[0], args[1], args[2]) : toData(args[0]);
  const first = sliced ? 3 : 1;
  const last = args.findLast((arg) => typeof arg === 'function') as Sent | undefined;
  if (connected) {
    if ((args[3] && !(sliced && args[3] === last)) || args[4]) throw ERR_SOCKET_DGRAM_IS_CONNECTED();
    return { data, port: 0, host: undefined, callback: last };
  }
  const port = toPort(args[first], 'Port', false);
  const host = args[first + 1] === last ? undefined : (args[first + 1] ?? undefined);
  if (host !== undefined) checkString(host, 'address');
  return { data, port, host, callback: last };
}
