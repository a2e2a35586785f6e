// A worker thread, as its parent sees it.
import { createPair, type PortHandle } from 'binding:ports';
import * as native from 'binding:worker';
import { checkNumber, checkObject } from '../check.ts';
import { channel } from '../diagnostics/channel.ts';
import { unbuilt } from '../errors/common.ts';
import { EventEmitter } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import type { Utilization } from '../perf/node-timing.ts';
import { process } from '../process/process.ts';
import { nextTick } from '../process/tick.ts';
import { Readable } from '../stream/readable.ts';
import * as errors from './errors.ts';
import { identity } from './identity.ts';
import { letterboxOf, readLetters } from './letters.ts';
import { listen, postWithTransfers } from './link.ts';
import {
  handleOf,
  type MessagePort,
  portOver,
  setHeard,
  type TransferArgument,
  toTransferList,
} from './port.ts';
import type { Briefing, Instrument, Order, Report } from './protocol.ts';
import { Questions } from './questions.ts';
import { toName, toProgram, toSettings, toStrings, type WorkerOptions } from './settings.ts';
import type { Receiver, Sender } from './stdio.ts';

const stdio = lazy(() => import('./stdio.ts'));
const throwing = lazy(() => import('./thrown.ts'));
const timing = lazy(() => import('../perf/node-timing.ts'));

const starts = channel('worker_threads');

type CpuTime = { user: number; system: number };
type Figures = Record<string, number>;

export class Worker extends EventEmitter {
  #handle: native.WorkerHandle | undefined;
  readonly #link: PortHandle;
  readonly #port: MessagePort;
  readonly #name: string;
  readonly #questions = new Questions();
  /** By descriptor. Each output stream is made when first needed. */
  readonly #streams: (Sender | Receiver | undefined)[] = [];
  readonly #forwards: boolean[];

  readonly performance = {
    eventLoopUtilization: (first?: Utilization, second?: Utilization): Utilization => {
      const times = this.#handle?.loopTimes();
      return timing().utilizationOf(times && { idle: times[1], active: times[0] - times[1] }, first, second);
    },
  };

  static {
    native.setOnEnded(function (cause, status, lastWords) {
      (this.owner as Worker).#ended(cause, status, lastWords);
    });
    native.setOnAnswer(function (question, figures) {
      (this.owner as Worker).#questions.settle(question, 'resolve', Object.fromEntries(figures));
    });
  }

  constructor(filename: string | URL, options: WorkerOptions = {}) {
    super();
    const settings = toSettings(options);
    const argv = toStrings(options.argv, 'options.argv') ?? [];
    const program = toProgram(filename, options);
    this.#name = toName(options.name);
    this.#forwards = [false, !options.stdout, !options.stderr];
    const handle = native.createWorker(settings)!;

    const [link, farLink] = createPair();
    const [port, farPort] = createPair();
    const { environmentData } = identity;
    const briefing: Briefing = {
      program,
      argv,
      hasStdin: Boolean(options.stdin),
      threadName: this.#name,
      resourceLimits: handle.limits(),
      workerData: options.workerData,
      environmentData: environmentData.size > 0 ? environmentData : undefined,
      port: farPort,
      letterbox: letterboxOf(handle.threadId()),
    };
    try {
      postWithTransfers(link, briefing, toTransferList(options.transferList));
    } catch (error) {
      for (const unused of [link, port, briefing.letterbox]) unused.close();
      throw error;
    }
    readLetters();
    handle.owner = this;
    handle.start(farLink);

    this.#handle = handle;
    this.#link = link;
    this.#port = portOver(port);
    if (options.stdin) this.#streams[0] = new (stdio().Sender)(link, 0);
    listen<Report>(link, { message: (report) => this.#hear(report) });
    this.#relayMessages();
    nextTick(() => process.emit('worker', this));
    if (starts.hasSubscribers) starts.publish({ worker: this });
  }

  #relayMessages(): void {
    const handle = handleOf(this.#port);
    listen(handle, {
      message: (value) => this.emit('message', value),
      error: (error) => this.emit('messageerror', error),
    });
    const follow = (heard: boolean) => (name: string) => {
      if (name === 'message' && this.listenerCount(name) === 0) setHeard(this.#port, heard);
    };
    this.on('newListener', follow(true)).on('removeListener', follow(false));
  }

  #hear(report: Report): void {
    if (report[0] === 'online') {
      this.emit('online');
    } else if (report[0] === 'error') {
      handleOf(this.#port).drain();
      this.emit(
        'error',
        report[1] ? throwing().reviveThrown(report[1]) : errors.ERR_WORKER_UNSERIALIZABLE_ERROR(),
      );
    } else if (report[0] === 'answer') {
      const [, question, value, thrown] = report;
      if (thrown) this.#questions.settle(question, 'reject', throwing().reviveThrown(thrown));
      else this.#questions.settle(question, 'resolve', value);
    } else {
      stdio().route(report, this.#streams[report[1]] ?? this.#output(report[1]));
    }
  }

  #output(fd: number): Receiver {
    if (this.#streams[fd] === undefined) {
      const stream = (this.#streams[fd] = new (stdio().Receiver)(this.#link, fd));
      if (this.#forwards[fd]) stdio().forward(stream, fd === 1 ? process.stdout : process.stderr);
      if (this.#handle === undefined) stdio().Receiver.take(stream, null, false);
    }
    return this.#streams[fd] as Receiver;
  }

  /** Each step is a tick of its own, so that a listener that throws costs none of the others. */
  #ended(cause: number, status: number, lastWords: string): void {
    const steps = [
      () => this.#drain(this.#link),
      () => this.#drain(handleOf(this.#port)),
      () => {
        this.#handle = undefined;
        this.#questions.abandon();
        for (const stream of this.#streams.slice(1))
          if (stream) stdio().Receiver.take(stream as Receiver, null, false);
        if (this.#streams[0]) stdio().Sender.allow(this.#streams[0] as Sender, Infinity);
        if (cause === native.OUT_OF_MEMORY) this.emit('error', errors.ERR_WORKER_OUT_OF_MEMORY());
        else if (cause === native.FAILED_TO_START)
          this.emit('error', errors.ERR_WORKER_INIT_FAILED(lastWords));
        else if (lastWords) this.emit('error', new Error(lastWords));
      },
      () => this.emit('exit', status),
      () => this.removeAllListeners(),
    ];
    for (const step of steps) nextTick(step);
  }

  #drain(handle: PortHandle): void {
    handle.drain();
    handle.close();
  }

  postMessage(...args: [value: unknown, transfer?: TransferArgument]): void {
    if (this.#handle) this.#port.postMessage(...args);
  }

  terminate(): Promise<number | undefined> {
    if (this.#handle === undefined) return Promise.resolve(undefined);
    this.ref();
    this.#handle.stop();
    return new Promise((resolve) => this.once('exit', resolve));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.terminate();
  }

  ref(): void {
    this.#handle?.setReferenced(true);
  }

  unref(): void {
    this.#handle?.setReferenced(false);
    this.#port.unref();
  }

  get threadId(): number {
    return this.#handle?.threadId() ?? -1;
  }

  get threadName(): string | null {
    return this.#handle ? this.#name : null;
  }

  get resourceLimits(): object {
    return this.#handle?.limits() ?? {};
  }

  get stdin(): Sender | null {
    return (this.#streams[0] as Sender | undefined) ?? null;
  }

  get stdout(): Receiver {
    return this.#output(1);
  }

  get stderr(): Receiver {
    return this.#output(2);
  }

  cpuUsage(since?: CpuTime): Promise<CpuTime> {
    const earlier = since || { user: 0, system: 0 };
    checkObject(earlier, 'prev');
    checkNumber(earlier.user, 'prev.user', 0);
    checkNumber(earlier.system, 'prev.system', 0);
    return this.#questions
      .ask<CpuTime>((question) => this.#handle?.askForCpuUsage(question) ?? false)
      .then(({ user, system }) => ({ user: user - earlier.user, system: system - earlier.system }));
  }

  async getHeapStatistics(): Promise<object> {
    const figures = await this.#questions.ask<Figures>(
      (question) => this.#handle?.askForHeapStatistics(question) ?? false,
    );
    return { ...figures, does_zap_garbage: Boolean(figures.does_zap_garbage) };
  }

  /** The worker answers these from its loop. */
  #call<Answer>(instrument: Instrument, argument?: unknown): Promise<Answer> {
    return this.#questions.ask((question) => {
      this.#link.post(['call', question, instrument, argument] satisfies Order);
      return this.#handle !== undefined;
    });
  }

  getHeapSnapshot(options: object = {}): Promise<Readable> {
    checkObject(options, 'options');
    return this.#call<Uint8Array[]>('heapSnapshot', options).then((chunks) =>
      Readable.from(chunks, { objectMode: false }),
    );
  }

  async startCpuProfile(options?: object): Promise<{ stop(): Promise<string> } & AsyncDisposable> {
    const id = await this.#call<number>('startCpuProfile', options);
    let profile: Promise<string> | undefined;
    const stop = () => (profile ??= this.#call<string>('stopProfile', id));
    return { stop, [Symbol.asyncDispose]: async () => void (await stop()) };
  }
}
Object.assign(Worker.prototype, { startHeapProfile: unbuilt('worker.startHeapProfile') });
