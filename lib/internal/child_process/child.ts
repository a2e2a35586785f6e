// ChildProcess, and spawn().
import { type ChildHandle, createChild, PIPE, setOnExit } from 'binding:child_process';
import { variables } from 'binding:variables';
import { callableClass } from '../callable-class.ts';
import { checkArray, checkObject, checkOneOf, checkString } from '../check.ts';
import { channel, tracingChannel } from '../diagnostics/channel.ts';
import { errnoName, terseSystemError } from '../errors/system.ts';
import { abortErrorOf, addAbortListener } from '../events/abort-listener.ts';
import { EventEmitter } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import type { Socket } from '../net/socket.ts';
import { toSignalNumber } from '../os/signals.ts';
import { nextTick } from '../process/tick.ts';
import { clearTimeout, setTimeout } from '../timers/timeout.ts';
import { launchError } from './errors.ts';
import { endOf, type Launch, type Limits, prepareLaunch, readLimits, toCommand } from './launch.ts';
import { readWiring, type Wiring } from './wiring.ts';

const sockets = lazy(() => import('./sockets.ts'));
const ipc = lazy(() => import('./ipc.ts'));

const creations = channel('child_process');
const launches = tracingChannel('child_process.spawn');

/** These say something about the system or the program, and arrive as events. The rest are thrown. */
const REPORTED_LATER = ['EACCES', 'EAGAIN', 'EMFILE', 'ENFILE', 'ENOENT'];

/** How many things must still end before 'close': the process, its output streams and its channel. */
const kOpenParts = Symbol('open parts');

class ChildProcessMembers extends EventEmitter {
  declare _handle: ChildHandle | null;
  declare pid: number | undefined;
  declare connected: boolean;
  declare exitCode: number | null;
  declare signalCode: string | null;
  declare killed: boolean;
  declare timedOut: boolean;
  declare spawnfile: string | null;
  declare spawnargs: string[];
  declare stdin: Socket | null;
  declare stdout: Socket | null;
  declare stderr: Socket | null;
  declare stdio: (Socket | null)[];
  declare [kOpenParts]: number;

  /** Returns zero, or the negative errno that the 'error' event will carry. */
  spawn(options: Launch): number {
    checkObject(options, 'options');
    const wiring = readWiring(options.stdio, false);
    checkOneOf(options.serialization, 'options.serialization', [undefined, 'json', 'advanced']);
    const serialization = options.serialization ?? 'json';
    if (options.envPairs !== undefined) checkArray(options.envPairs, 'options.envPairs');
    checkString(options.file, 'options.file');
    if (options.args !== undefined) checkArray(options.args, 'options.args');
    if (wiring.ipc !== undefined) {
      const announcement = [
        `NODE_CHANNEL_FD=${wiring.ipc}`,
        `NODE_CHANNEL_SERIALIZATION_MODE=${serialization}`,
      ];
      const others = (options.envPairs ?? variables()).filter((entry) => !entry.startsWith('NODE_CHANNEL_'));
      options.envPairs = [...others, ...announcement];
    }
    this.spawnfile = options.file;
    this.spawnargs = options.args ?? [];

    const outcome = start(this, options, wiring);
    if (outcome < 0 && !REPORTED_LATER.includes(errnoName(outcome))) {
      this._handle = null;
      throw terseSystemError(outcome, 'spawn');
    }
    this.pid = outcome > 0 ? outcome : undefined;
    if (outcome > 0) nextTick(() => this.emit('spawn'));
    else nextTick(ended, this, outcome, 0);
    openPipes(this, wiring, serialization === 'advanced');
    return Math.min(outcome, 0);
  }

  kill(signal: unknown = 'SIGTERM'): boolean {
    const number = signal === 0 ? 0 : toSignalNumber(signal);
    if (this._handle === null) return false;
    const errno = this._handle.kill(number);
    if (errno === 0) return (this.killed = true);
    if (errnoName(errno) !== 'ESRCH') this.emit('error', terseSystemError(errno, 'kill'));
    return false;
  }

  ref(): void {
    this._handle?.setReferenced(true);
  }

  unref(): void {
    this._handle?.setReferenced(false);
  }

  [Symbol.dispose](): void {
    if (!this.killed) this.kill();
  }
}

export type ChildProcess = ChildProcessMembers;
export const ChildProcess = callableClass(
  ChildProcessMembers,
  function ChildProcess(this: ChildProcess): void {
    EventEmitter.call(this);
    this.connected = false;
    this.signalCode = this.exitCode = null;
    this.killed = this.timedOut = false;
    this.spawnfile = null;
    this._handle = createChild();
    this._handle.owner = this;
    this[kOpenParts] = 1;
    if (creations.hasSubscribers) creations.publish({ process: this });
  },
);

/** Returns the pid, or a negative errno. */
function start(child: ChildProcess, options: Launch, wiring: Wiring): number {
  const traced = launches.hasSubscribers;
  if (traced) launches.start.publish({ process: child, options });
  for (const socket of wiring.shared) sockets().yieldInput(socket);
  const outcome = child._handle!.spawn(toCommand(options, wiring.slots));
  if (traced && outcome > 0) launches.end.publish({ process: child });
  else if (traced) launches.error.publish({ process: child, error: terseSystemError(outcome, 'spawn') });
  return outcome;
}

function openPipes(child: ChildProcess, wiring: Wiring, advanced: boolean): void {
  const partEnded = () => closePart(child);
  const stdio = wiring.slots.map((slot, index) => {
    const fd = slot === PIPE ? child._handle!.takePipe(index) : -1;
    if (fd < 0) return null;
    if (index > 0 || index === wiring.ipc) child[kOpenParts]++;
    if (index === wiring.ipc) {
      ipc().attachChannel(child, fd, advanced).onClosed = partEnded;
      return null;
    }
    const socket = sockets().openPipe(fd, index > 0);
    return index > 0 ? socket.on('close', partEnded) : socket;
  });
  [child.stdin, child.stdout, child.stderr] = stdio;
  child.stdio = stdio;
}

function closePart(child: ChildProcess): void {
  if (--child[kOpenParts] === 0) child.emit('close', child.exitCode, child.signalCode);
}

/** A negative code is the errno of a failure to start. */
function ended(child: ChildProcess, code: number, signal: number): void {
  [child.exitCode, child.signalCode] = endOf(code, signal);
  child._handle = null;
  child.stdin?.destroy();
  if (code < 0) child.emit('error', launchError(code, 'spawn', child.spawnfile!, child.spawnargs));
  else child.emit('exit', child.exitCode, child.signalCode);
  // Output that nobody has asked for by the next tick is discarded, or 'close' would never come.
  nextTick(() => {
    for (const socket of child.stdio) if (socket) sockets().discardUnread(socket);
  });
  closePart(child);
}

setOnExit(function (this: ChildHandle, code, signal) {
  ended(this.owner as ChildProcess, code, signal);
});

function enforce(child: ChildProcess, { timeout, killSignal, signal }: Limits): void {
  function stop(): boolean {
    try {
      return child.kill(killSignal);
    } catch (error) {
      child.emit('error', error);
      return false;
    }
  }
  function abort(): void {
    if (stop()) child.emit('error', abortErrorOf(signal!));
  }

  if (child.pid === undefined) return;
  if (timeout > 0) {
    const timer = setTimeout(() => {
      child.timedOut = true;
      stop();
    }, timeout);
    child.once('exit', () => clearTimeout(timer));
  }
  if (signal?.aborted) nextTick(abort);
  else if (signal) child.once('exit', addAbortListener(signal, abort)[Symbol.dispose]);
}

const ownSpawn = ChildProcess.prototype.spawn;

export function spawn(file: unknown, args?: unknown, options?: unknown): ChildProcess {
  const launch = prepareLaunch(file, args, options);
  const limits = readLimits(launch);
  const child = new ChildProcess();
  // Whatever has replaced that method, or traces it, expects to find the environment.
  if (child.spawn !== ownSpawn || launches.hasSubscribers) launch.envPairs ??= variables();
  child.spawn(launch);
  enforce(child, limits);
  return child;
}
