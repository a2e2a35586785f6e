// One server under test: starting it, checking its replies, and loading it with wrk.
import assert from 'node:assert/strict';
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { type Contender, env } from './contenders.ts';

const CONNECTIONS = 64;

/** The first and last of the cores that this process may use. */
const cores = /Cpus_allowed_list:\s*(.*)/
  .exec(fs.readFileSync('/proc/self/status', 'utf8'))![1]
  .split(/[-,]/);
const [SERVER_CORE, LOAD_CORE] = [cores[0], cores.at(-1)!];

export interface Sample {
  cpuMicros: number;
  perSecond: number;
  p99Millis: number;
  residentMiB: number;
}

export interface Setting {
  /** Added to the server's environment. With TLS_CERT among them, it is spoken to over TLS. */
  variables?: Record<string, string>;
  /** For a server that is not itself measured. */
  besideLoad?: boolean;
}

export async function freePort(): Promise<number> {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as net.AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

export class Server implements Disposable {
  readonly name: string;
  readonly port: number;
  readonly #certificate: string | undefined;
  readonly #child: ChildProcess;
  /** The last reading of each thread, so that one which has ended still counts. */
  readonly #threadMicros = new Map<string, number>();
  #replyBytes = 0;

  private constructor({ name, command }: Contender, port: number, { variables, besideLoad }: Setting) {
    this.#certificate = variables?.TLS_CERT;
    this.name = name;
    this.port = port;
    this.#child = spawn('taskset', ['-c', besideLoad ? LOAD_CORE : SERVER_CORE, ...command], {
      env: { ...env, ...variables, PORT: `${port}` },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }

  static async start(contender: Contender, setting: Setting = {}): Promise<Server> {
    return new Server(contender, await freePort(), setting);
  }

  async #connect(): Promise<net.Socket> {
    for (let tries = 0; ; tries++) {
      const socket = net.connect(this.port, '127.0.0.1');
      try {
        await once(socket, 'connect');
        return this.#certificate
          ? tls.connect({ socket, servername: 'localhost', ca: this.#certificate })
          : socket;
      } catch (cause) {
        if (tries === 200 || this.#child.exitCode !== null)
          throw new Error(`${this.name} did not start`, { cause });
        await sleep(50);
      }
    }
  }

  /** Fails unless `request` gets a 200 with this body. */
  async check(request: string, body: string, patienceMs = 5000): Promise<void> {
    const socket = (await this.#connect())
      .setEncoding('latin1')
      .setTimeout(patienceMs, () => socket.destroy());
    socket.write(request);
    let reply = '';
    const isWhole = () => reply.endsWith(`\r\n\r\n${body}`) || reply.endsWith(`\r\n${body}\r\n0\r\n\r\n`);
    for await (const text of socket) {
      reply += text;
      if (isWhole()) break;
    }
    assert(reply.startsWith('HTTP/1.1 200') && isWhole(), `${this.name} gave a wrong reply:\n${reply}`);
    this.#replyBytes = reply.length;
  }

  #proc(file: string): string {
    return fs.readFileSync(`/proc/${this.#child.pid}/${file}`, 'utf8');
  }

  /** User and system time, over all threads. */
  #cpuMicros(): number {
    const threads = fs.readdirSync(`/proc/${this.#child.pid}/task`);
    for (const thread of threads) {
      try {
        this.#threadMicros.set(thread, Number.parseInt(this.#proc(`task/${thread}/schedstat`), 10) / 1000);
      } catch (error) {
        if (!['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code!)) throw error;
      }
    }
    return [...this.#threadMicros.values()].reduce((sum, micros) => sum + micros, 0);
  }

  #status(name: string): number {
    return Number(new RegExp(`${name}:\\s*(\\d+)`).exec(this.#proc('status'))![1]);
  }

  /** Each of `clients` connects at the same moment, and asks once. */
  async crowd(request: string, body: string, clients: number) {
    const before = this.#cpuMicros();
    const start = performance.now();
    const ask = () => this.check(request, body, 120_000).then(() => (performance.now() - start) / 1000);
    return {
      waitSeconds: await Promise.all(Array.from({ length: clients }, ask)),
      cpuMicros: (this.#cpuMicros() - before) / clients,
      peakMiB: this.#status('VmHWM') / 1024,
      threads: this.#status('Threads'),
    };
  }

  load(requestFile: string, seconds: number, connections = CONNECTIONS, pauseMillis = 0): Sample {
    const script = path.join(import.meta.dirname, 'load.lua');
    // It counts in whole seconds, but reports as usual when interrupted.
    const wrk = [
      ...(Number.isInteger(seconds) ? [] : ['timeout', '--preserve-status', '--signal=INT', `${seconds}`]),
      'wrk',
      '-t1',
      `-c${connections}`,
      '--timeout=30s',
      `-d${Math.ceil(seconds)}s`,
      '-s',
      script,
      `${this.#certificate ? 'https' : 'http'}://127.0.0.1:${this.port}`,
      '--',
      requestFile,
      `${pauseMillis}`,
    ];
    const before = this.#cpuMicros();
    const output = execFileSync('taskset', ['-c', LOAD_CORE, ...wrk], { encoding: 'utf8' });
    const spent = this.#cpuMicros() - before;

    const { requests, bytes, micros, errors, p99Micros } = JSON.parse(output.slice(output.lastIndexOf('{')));
    assert.equal(errors, 0, `${this.name} failed ${errors} requests`);
    const unfinishedReplies = bytes / this.#replyBytes - requests;
    assert(
      unfinishedReplies >= 0 && unfinishedReplies <= connections,
      `${this.name} gave other replies under load`,
    );
    return {
      cpuMicros: spent / requests,
      perSecond: (requests / micros) * 1e6,
      p99Millis: p99Micros / 1000,
      residentMiB: this.#residentMiB(),
    };
  }

  async ready(): Promise<void> {
    (await this.#connect()).destroy();
  }

  /** With h2load, over four connections of `streams` each. Every reply must be a 2xx of `bodyBytes`. */
  loadHttp2(streams: number, bodyBytes: number, seconds: number): Omit<Sample, 'p99Millis'> {
    const h2load = ['h2load', '-c4', `-m${streams}`, `-D${seconds}`, `http://127.0.0.1:${this.port}/`];
    const before = this.#cpuMicros();
    const output = execFileSync('taskset', ['-c', LOAD_CORE, ...h2load], { encoding: 'utf8' });
    const spent = this.#cpuMicros() - before;

    const [requests, failed, bytes] = [/(\d+) succeeded/, /(\d+) failed/, /\((\d+)\) data/].map((figure) =>
      Number(figure.exec(output)![1]),
    );
    assert(requests > 0 && failed === 0 && bytes >= requests * bodyBytes, `${this.name} failed:\n${output}`);
    return { cpuMicros: spent / requests, perSecond: requests / seconds, residentMiB: this.#residentMiB() };
  }

  #residentMiB(): number {
    return this.#status('VmRSS') / 1024;
  }

  [Symbol.dispose](): void {
    this.#child.kill('SIGKILL');
  }
}
