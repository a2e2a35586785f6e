// How the process ends: process.exit, exitCode, and the 'beforeExit' and 'exit' events.
import { exit as exitNow, setOnFinish, setOnLoopEmpty } from 'binding:lifecycle';
import { setOnExitRequest } from 'binding:loops';
import { flag } from '../bootstrap/flags.ts';
import { checkInteger } from '../check.ts';
import { lazy } from '../lazy.ts';
import { process } from './process.ts';
import { closeTickQueue } from './tick.ts';

const stdio = lazy(() => import('./stdio.ts'));

let exitCode: number | undefined;

function setExitCode(code: unknown): void {
  const number = typeof code === 'string' && code !== '' && !Number.isNaN(Number(code)) ? Number(code) : code;
  if (number !== undefined && number !== null) checkInteger(number, 'code');
  exitCode = typeof number === 'number' ? number | 0 : undefined;
}

/** Emits 'exit', unless that has been done. */
export function announceExit(): void {
  if (process._exiting) return;
  process._exiting = true;
  closeTickQueue();
  process.emit('exit', exitCode ?? 0);
}

function traceExit(): void {
  const trace = { name: 'WARNING', message: `Exited the environment with code ${exitCode ?? 0}`, stack: '' };
  Error.captureStackTrace(trace, traceExit);
  stdio().writeDiagnostic(`(node:${process.pid}) ${trace.stack}\n`);
}

function exit(...given: [code?: number | string | null]): void {
  if (given.length > 0) setExitCode(given[0]);
  announceExit();
  if (flag('--trace-exit')) traceExit();
  // signal-exit and its kin replace reallyExit.
  process.reallyExit(exitCode ?? 0);
}

/** `lastWords` makes it a death by an error, and goes to standard error. */
export function end(code: unknown, lastWords?: string): never {
  exitNow(Number(code) | 0, lastWords);
  // A thread that is not the whole process is stopped at V8's next check for interruptions.
  for (;;);
}

const reallyExit = (code: unknown): never => end(code);

let onOutOfWork: (() => void) | undefined;

/** Sets what to do just before the process ends for lack of work. */
export function beforeNaturalExit(callback: (() => void) | undefined): void {
  onOutOfWork = callback;
}

Object.defineProperty(process, 'exitCode', { get: () => exitCode, set: setExitCode, enumerable: true });
Object.assign(process, { _exiting: false, exit, reallyExit });

setOnExitRequest(exit);
setOnLoopEmpty(() => {
  process.emit('beforeExit', exitCode ?? 0);
});
setOnFinish(() => {
  if (process._exiting) reallyExit(exitCode);
  onOutOfWork?.();
  announceExit();
});
