// process.stdin, process.stdout and process.stderr. Each is made when first used.
import { atExit, borrow, FILE, INVALID, kindOf, TERMINAL } from 'binding:stdio';
import { lazy } from '../lazy.ts';
import type { Readable } from '../stream/readable.ts';
import { DescriptorStream, drainNow, stopReading } from './descriptor-stream.ts';
import { process } from './process.ts';
import { releaseSignals } from './signals.ts';
import { nextTick } from './tick.ts';

const terminals = lazy(() => import('../tty/streams.ts'));
const files = lazy(() => import('../../fs.ts'));

let stdin: Readable | undefined;
let stdout: DescriptorStream | undefined;
let stderr: DescriptorStream | undefined;

/** Blocks until the kernel has all that was written to stdout and stderr. */
export function flushStdio(exiting: boolean): void {
  for (const stream of [stdout, stderr]) {
    if (!stream?.writableLength) continue;
    if (exiting) releaseSignals();
    drainNow(stream);
  }
}

/** The process's output outlives whatever was piped into it: it emits 'close', and goes on working. */
function survive(this: DescriptorStream, error: Error | null, done: (error: Error | null) => void): void {
  done(error);
  this._undestroy();
}

function openTerminalOutput(fd: number): DescriptorStream {
  const stream = new (terminals().WriteStream)(fd);
  process.on('SIGWINCH', () => stream._refreshSize());
  return stream;
}

function openOutput(fd: number): DescriptorStream {
  if (stdout === undefined && stderr === undefined) atExit(() => flushStdio(true));
  const kind = kindOf(fd);
  const stream =
    kind === TERMINAL ? openTerminalOutput(fd) : new DescriptorStream(borrow(fd), fd, { readable: false });
  const _type = kind === TERMINAL ? 'tty' : kind === FILE ? 'fs' : 'pipe';
  return Object.assign(stream, { _type, _isStdio: true, _destroy: survive });
}

function openInput(): Readable {
  const kind = kindOf(0);
  if (kind === FILE || kind === INVALID)
    return files().default.createReadStream('', { fd: 0, autoClose: false });

  const stream =
    kind === TERMINAL
      ? new (terminals().ReadStream)(0)
      : new DescriptorStream(borrow(0), 0, { writable: false });
  // Other streams go on filling their buffers. A paused stdin must let the process exit, and leave what is
  // typed to whichever program reads next.
  stream.on('pause', () =>
    nextTick(() => {
      if (!stream.readableFlowing) stopReading(stream);
    }),
  );
  return stream;
}

/** Writes to descriptor 2 at once, whatever the program has done to process.stderr. */
export function writeDiagnostic(text: string): void {
  const handle = borrow(2);
  handle.setBlocking(true);
  handle.write(text);
  handle.close();
}

export const getStdin = (): Readable => (stdin ??= openInput());
export const getStdout = (): DescriptorStream => (stdout ??= openOutput(1));
export const getStderr = (): DescriptorStream => (stderr ??= openOutput(2));
