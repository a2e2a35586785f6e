// The cluster module as the primary process sees it.
import { isLoop } from 'binding:lifecycle';
import { fork as forkProcess } from '../child_process/fork.ts';
import { ERR_INVALID_ARG_VALUE, ERR_INVALID_STATE } from '../errors/common.ts';
import { EventEmitter } from '../events/emitter.ts';
import { clusterWorkers } from '../operations/state.ts';
import { process } from '../process/process.ts';
import { nextTick } from '../process/tick.ts';
import { Member } from './exchange.ts';
import { forgetMember, joinPort, leaveAllPorts, leavePort } from './ports.ts';
import { controls, Worker, type WorkerProcess } from './worker.ts';

const SCHED_NONE = 1;
const SCHED_RR = 2;

interface Settings {
  exec?: string;
  args?: string[];
  [option: string]: unknown;
}

const FORK_OPTIONS = ['cwd', 'serialization', 'silent', 'windowsHide', 'execArgv', 'stdio', 'uid', 'gid'];

let lastId = 0;
/** Fixed by the first setupPrimary() or fork(). */
let policy: number | undefined;
const whenAllGone: (() => void)[] = [];

function setupPrimary(options?: Settings): void {
  const settings = {
    args: process.argv.slice(2),
    exec: process.argv[1],
    execArgv: process.execArgv,
    silent: false,
    ...cluster.settings,
    ...options,
  };
  if (
    policy === undefined &&
    cluster.schedulingPolicy !== SCHED_NONE &&
    cluster.schedulingPolicy !== SCHED_RR
  )
    throw ERR_INVALID_ARG_VALUE('cluster.schedulingPolicy', cluster.schedulingPolicy);
  policy ??= cluster.schedulingPolicy;
  cluster.settings = settings;
  nextTick(() => cluster.emit('setup', settings));
}

/** Emits on the worker, and then on the module with the worker first. */
function announce(worker: Worker, state: string, event: string, ...args: unknown[]): void {
  worker.state = state;
  worker.emit(event, ...args);
  cluster.emit(event, worker, ...args);
}

function serve(worker: Worker): Member {
  const member = new Member(worker.process, {
    online: () => announce(worker, 'online', 'online'),
    listening: ({ addressType, address, port, fd }) =>
      announce(worker, 'listening', 'listening', { addressType, address, port, fd }),
    queryServer(query, _, reply) {
      if (!worker.exitedAfterDisconnect) joinPort(member, query, policy === SCHED_RR, reply);
    },
    close: ({ key }) => leavePort(member, key),
    exitedAfterDisconnect(_, __, reply) {
      worker.exitedAfterDisconnect = true;
      reply(undefined);
    },
  });
  return member;
}

/** A worker exits and disconnects in either order. */
function follow(worker: Worker, member: Member): void {
  const ended = () => {
    worker.exitedAfterDisconnect = Boolean(worker.exitedAfterDisconnect);
    forgetMember(member);
    if (worker.isDead() && !worker.isConnected()) unlist(worker);
  };
  worker.on('message', (message: unknown, handle: unknown) =>
    cluster.emit('message', worker, message, handle),
  );
  worker.process.once('exit', (code: number | null, signal: string | null) => {
    ended();
    announce(worker, 'dead', 'exit', code, signal);
  });
  worker.process.once('disconnect', () => {
    ended();
    announce(worker, 'disconnected', 'disconnect');
  });
}

/** It gets no more connections from now on, and leaves once those that it has are over. */
function dismiss(worker: Worker, member: Member): void {
  worker.exitedAfterDisconnect = true;
  member.ask('disconnect');
  leaveAllPorts(member);
  delete cluster.workers[worker.id];
}

function unlist(worker: Worker): void {
  delete cluster.workers[worker.id];
  clusterWorkers.delete(worker);
  if (clusterWorkers.size > 0) return;
  for (const callback of whenAllGone.splice(0)) callback();
}

function fork(env?: Record<string, string>): Worker {
  if (isLoop()) throw ERR_INVALID_STATE('cluster.fork cannot be combined with --loops: use one of the two');
  cluster.setupPrimary();
  const { settings } = cluster;
  const id = ++lastId;
  const child = forkProcess(settings.exec, settings.args, {
    ...Object.fromEntries(FORK_OPTIONS.map((name) => [name, settings[name]])),
    env: { ...process.env, ...env, NODE_UNIQUE_ID: `${id}` },
  });
  const worker = new Worker({ id, process: child as WorkerProcess });
  const member = serve(worker);
  follow(worker, member);
  controls.set(worker, {
    disconnect: () => dismiss(worker, member),
    destroy: (signal) => worker.process.kill(signal || 'SIGTERM'),
  });
  cluster.workers[id] = worker;
  clusterWorkers.add(worker);
  nextTick(() => cluster.emit('fork', worker));
  return worker;
}

function disconnect(callback?: () => void): void {
  if (typeof callback === 'function') {
    if (clusterWorkers.size === 0) nextTick(callback);
    else whenAllGone.push(callback);
  }
  for (const worker of Object.values(cluster.workers)) if (worker.isConnected()) worker.disconnect();
}

export const cluster = Object.assign(new EventEmitter(), {
  isWorker: false,
  isMaster: true,
  isPrimary: true,
  Worker,
  workers: {} as Record<number, Worker>,
  settings: {} as Settings,
  SCHED_NONE,
  SCHED_RR,
  schedulingPolicy: (process.env.NODE_CLUSTER_SCHED_POLICY === 'none' ? SCHED_NONE : SCHED_RR) as number,
  setupPrimary,
  setupMaster: setupPrimary,
  fork,
  disconnect,
});
