// cluster.Worker, which is one class in the primary and in the worker itself.
import { callableClass } from '../callable-class.ts';
import type { Endpoint } from '../child_process/ipc.ts';
import { ERR_INVALID_STATE } from '../errors/common.ts';
import { EventEmitter } from '../events/emitter.ts';

export interface WorkerProcess extends Endpoint {
  exitCode?: number | null;
  signalCode?: string | null;
  kill(signal: string): unknown;
}

interface Options {
  id?: number;
  state?: string;
  process?: WorkerProcess;
}

/** How a worker is ended, which differs between the primary and the worker itself. */
interface Control {
  disconnect(): void;
  destroy(signal: string | undefined): void;
}

export const controls = new WeakMap<Worker, Control>();

function controlOf(worker: Worker): Control {
  const control = controls.get(worker);
  if (!control) throw ERR_INVALID_STATE('this Worker does not come from cluster.fork()');
  return control;
}

class WorkerMembers extends (EventEmitter as new () => EventEmitter) {
  declare id: number;
  declare state: string;
  declare process: WorkerProcess;
  declare exitedAfterDisconnect: boolean | undefined;

  disconnect(): this {
    controlOf(this).disconnect();
    return this;
  }

  destroy(signal?: string): void {
    controlOf(this).destroy(signal);
  }

  kill(signal?: string): void {
    this.destroy(signal);
  }

  send(message: unknown, ...rest: unknown[]): boolean {
    return this.process.send!(message, ...rest);
  }

  isDead(): boolean {
    return (this.process.exitCode ?? this.process.signalCode ?? null) !== null;
  }

  isConnected(): boolean {
    return Boolean(this.process.connected);
  }
}

export type Worker = WorkerMembers;
export const Worker = callableClass(WorkerMembers, function Worker(this: Worker, options?: Options): unknown {
  if (!(this instanceof Worker)) return Reflect.construct(Worker, [options]);
  EventEmitter.call(this);
  this.exitedAfterDisconnect = undefined;
  this.state = options?.state || 'none';
  this.id = options?.id ?? 0;
  if (!options?.process) return;
  this.process = options.process;
  for (const event of ['error', 'message'])
    this.process.on(event, (first: unknown, second: unknown) => this.emit(event, first, second));
});
