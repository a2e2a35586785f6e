// Promises that were rejected with no handler. They are reported once ticks and microtasks have drained.
import { hasHandler, setOnRejection } from 'binding:exceptions';
import { type Context, currentContext, setContext } from '../async/context.ts';
import { flag } from '../bootstrap/flags.ts';
import { show } from '../errors/describe.ts';
import { process } from './process.ts';
import { requestDrain, setRejectionReporter } from './tick.ts';
import { raiseUncaught } from './uncaught.ts';
import { emitWarning } from './warning.ts';

interface Rejection {
  reason: unknown;
  context: Context;
  id: number;
}

const unreported = new Map<Promise<unknown>, Rejection>();
const reportedIds = new WeakMap<Promise<unknown>, number>();
const handledLate = new Set<Promise<unknown>>();
let lastId = 0;

const hasStack = (reason: unknown): reason is Error =>
  typeof reason === 'object' && reason !== null && Object.hasOwn(reason, 'stack');
const plainly = (reason: unknown) => (typeof reason === 'string' ? reason : show(reason));

function raise(reason: unknown): void {
  if (hasStack(reason)) return void raiseUncaught(reason, 'unhandledRejection');
  const error = new Error(
    `A promise was rejected, and nothing handled it. The promise rejected with the reason "${plainly(reason)}".`,
  );
  const details = { code: 'ERR_UNHANDLED_REJECTION', name: 'UnhandledPromiseRejection' };
  raiseUncaught(Object.assign(error, details), 'unhandledRejection', '');
}

function warn({ reason, id }: Rejection): void {
  const type = 'UnhandledPromiseRejectionWarning';
  emitWarning(hasStack(reason) ? String(reason.stack) : plainly(reason), type);
  emitWarning(
    `Unhandled promise rejection. Await the promise or give it a .catch(). (rejection id: ${id})`,
    type,
  );
}

function report(promise: Promise<unknown>, rejection: Rejection): void {
  const mode = flag('--unhandled-rejections') ?? 'throw';
  if (mode === 'strict') raise(rejection.reason);
  const heard = process.emit('unhandledRejection', rejection.reason, promise);
  if (mode === 'none' || (heard && mode !== 'warn')) return;
  if (mode === 'throw') raise(rejection.reason);
  else warn(rejection);
  if (mode === 'warn-with-error-code') process.exitCode = 1;
}

setOnRejection((handled, promise, reason) => {
  if (!handled) unreported.set(promise, { reason, context: currentContext(), id: ++lastId });
  else if (!unreported.delete(promise) && reportedIds.has(promise)) handledLate.add(promise);
  requestDrain();
});

setRejectionReporter(() => {
  if (unreported.size === 0 && handledLate.size === 0) return false;
  for (const promise of handledLate) {
    handledLate.delete(promise);
    if (process.emit('rejectionHandled', promise)) continue;
    const message = `Promise rejection was handled asynchronously (rejection id: ${reportedIds.get(promise)})`;
    emitWarning(message, 'PromiseRejectionHandledWarning');
  }
  // A listener's own rejections wait for the next round, since a microtask may yet handle them.
  const newestId = lastId;
  for (const [promise, rejection] of unreported) {
    if (rejection.id > newestId) break;
    unreported.delete(promise);
    if (hasHandler(promise)) continue; // The news was lost to a stack overflow.
    reportedIds.set(promise, rejection.id);
    setContext(rejection.context);
    report(promise, rejection);
  }
  return true;
});
