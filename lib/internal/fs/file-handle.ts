import { ship } from 'binding:open_files';
import { checkBoolean, checkObject } from '../check.ts';
import { ERR_INVALID_STATE } from '../errors/common.ts';
import { withCode } from '../errors/define.ts';
import { EventEmitter } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { emitWarning } from '../process/warning.ts';
import { allowTransfer } from '../web/cloneable.ts';
import { noOptions, type Path, pathText } from './arguments.ts';
import * as descriptors from './descriptors.ts';
import { type Plan, run, runSync } from './plan.ts';
import type { ReadStream, WriteStream } from './streams.ts';
import { readFile, writeFileFrom } from './whole-file.ts';

const readline = lazy(() => import('../../readline.ts'));
const streams = lazy(() => import('./streams.ts'));
const webStreams = lazy(() => import('../../stream/web.ts'));

const { read, readv, write, writev } = descriptors;
const transfers = { read, readv, write, writev };

const CLOSED = -1;
const WEB_STREAM_CHUNK = 16384;

interface Opened {
  fd: number;
  path: Path;
}

let forgotten: FinalizationRegistry<Opened> | undefined;

function closeForgotten({ fd, path }: Opened): void {
  runSync(descriptors.close(fd));
  throw ERR_INVALID_STATE(
    `A FileHandle object was closed during garbage collection. Close it explicitly. File descriptor: ${fd} (${pathText(path)})`,
  );
}

/** A handle's read() takes null for the default length, and lets any argument be left out. */
function toReadArguments(buffer: unknown, offset: unknown, length: unknown, position: unknown): unknown[] {
  const withDefault = (range: unknown) =>
    typeof range === 'object' && range !== null && Reflect.get(range, 'length') === null
      ? { ...range, length: undefined }
      : range;
  if (!ArrayBuffer.isView(buffer)) return [withDefault(buffer)];
  if (typeof offset === 'object' && offset !== null) return [buffer, withDefault(offset)];
  return [buffer, offset, length ?? undefined, position];
}

export class FileHandle extends EventEmitter {
  #fd: number;
  readonly #path: Path;
  /** Operations and streams that use the descriptor. Closing waits for them. */
  #users = 0;
  #onUnused: (() => void) | undefined;
  #closing: Promise<void> | undefined;
  #hasWebStream = false;

  constructor(fd: number, path: Path) {
    super();
    this.#fd = fd;
    this.#path = path;
    (forgotten ??= new FinalizationRegistry(closeForgotten)).register(this, { fd, path }, this);
  }

  /** Keeps the descriptor open until the returned function is called. */
  static borrow(handle: FileHandle): () => void {
    let returned = false;
    handle.#users++;
    return () => {
      if (!returned) handle.#release();
      returned = true;
    };
  }

  #release(): void {
    if (--this.#users === 0) this.#onUnused?.();
  }

  #open(syscall: string): number {
    if (this.#fd !== CLOSED) return this.#fd;
    throw Object.assign(new Error('file closed'), { code: 'EBADF', syscall });
  }

  static async #use<T>(handle: FileHandle, syscall: string, operation: (fd: number) => Plan<T>): Promise<T> {
    if (!(#fd in handle))
      throw withCode(new Error('handle must be an instance of FileHandle'), 'ERR_INTERNAL_ASSERTION');
    const plan = operation(handle.#open(syscall));
    handle.#users++;
    try {
      return await run(plan);
    } finally {
      handle.#release();
    }
  }

  async #transfer<Count extends string, Data extends string>(
    syscall: 'read' | 'readv' | 'write' | 'writev',
    countName: Count,
    dataName: Data,
    args: unknown[],
  ) {
    const operation: (fd: number, ...args: unknown[]) => descriptors.Transfer = transfers[syscall];
    const { plan, buffer } = operation(this.#open(syscall), ...args);
    const count = await FileHandle.#use(this, syscall, () => plan);
    const result = { __proto__: null, [countName]: count, [dataName]: buffer };
    return result as unknown as Record<Count, number> & Record<Data, unknown>;
  }

  static {
    allowTransfer(FileHandle.prototype, (handle) => ({
      obstacle:
        handle.#users > 0 || handle.#closing || handle.#hasWebStream
          ? 'The FileHandle cannot be transferred while in use'
          : undefined,
      move() {
        const fd = handle.#fd;
        handle.#fd = CLOSED;
        handle.#closing = Promise.resolve();
        forgotten?.unregister(handle);
        return ['FileHandle', ship(fd), pathText(handle.#path)];
      },
    }));
  }

  get fd(): number {
    return this.#fd;
  }

  // A field, because programs pass it around unbound.
  close = this.#close.bind(this);

  #close(): Promise<void> {
    if (this.#closing) return this.#closing;
    const { promise, resolve } = Promise.withResolvers<void>();
    const closing = promise.finally(() => {
      this.#closing = Promise.resolve();
    });
    const release = () => {
      const fd = this.#fd;
      this.#fd = CLOSED;
      this.#onUnused = undefined;
      forgotten?.unregister(this);
      resolve(run(descriptors.close(fd)));
    };
    this.#closing = closing;
    if (this.#users === 0) release();
    else this.#onUnused = release;
    this.emit('close');
    return closing;
  }

  appendFile(data: unknown, options?: unknown) {
    return this.writeFile(data, options);
  }
  chmod(mode: unknown) {
    return FileHandle.#use(this, 'fchmod', (fd) => descriptors.fchmod(fd, mode));
  }
  chown(uid: unknown, gid: unknown) {
    return FileHandle.#use(this, 'fchown', (fd) => descriptors.fchown(fd, uid, gid));
  }
  datasync() {
    return FileHandle.#use(this, 'fdatasync', descriptors.fdatasync);
  }
  sync() {
    return FileHandle.#use(this, 'fsync', descriptors.fsync);
  }
  stat(options?: unknown) {
    return FileHandle.#use(this, 'fstat', (fd) => descriptors.fstat(fd, options));
  }
  truncate(size?: unknown) {
    return FileHandle.#use(this, 'ftruncate', (fd) => descriptors.ftruncate(fd, size));
  }
  utimes(atime: unknown, mtime: unknown) {
    return FileHandle.#use(this, 'futimes', (fd) => descriptors.futimes(fd, atime, mtime));
  }
  readFile(options?: unknown) {
    return FileHandle.#use(this, 'readFile', (fd) => readFile(fd, options));
  }
  writeFile(data: unknown, options?: unknown) {
    return FileHandle.#use(this, 'writeFile', (fd) => writeFileFrom(fd, data, options));
  }
  read(buffer?: unknown, offset?: unknown, length?: unknown, position?: unknown) {
    const args = toReadArguments(buffer, offset, length, position);
    return this.#transfer('read', 'bytesRead', 'buffer', args);
  }
  readv(...args: unknown[]) {
    return this.#transfer('readv', 'bytesRead', 'buffers', args);
  }
  write(...args: unknown[]) {
    return this.#transfer('write', 'bytesWritten', 'buffer', args);
  }
  writev(...args: unknown[]) {
    return this.#transfer('writev', 'bytesWritten', 'buffers', args);
  }

  createReadStream(options?: object): ReadStream {
    return new (streams().ReadStream)(undefined, { ...options, fd: this });
  }
  createWriteStream(options?: object): WriteStream {
    return new (streams().WriteStream)(undefined, { ...options, fd: this });
  }
  readLines(options?: object): object {
    const input = this.createReadStream(options);
    return readline().default.createInterface({ input, crlfDelay: Infinity });
  }

  readableWebStream(options: unknown = noOptions): object {
    if (this.#fd === CLOSED) throw ERR_INVALID_STATE('The FileHandle is closed');
    if (this.#closing) throw ERR_INVALID_STATE('The FileHandle is closing');
    if (this.#hasWebStream) throw ERR_INVALID_STATE('The FileHandle is locked');
    checkObject(options, 'options');
    const { type = 'bytes', autoClose = false } = options as Record<string, unknown>;
    checkBoolean(autoClose, 'options.autoClose');
    if (type !== 'bytes') {
      emitWarning(
        'A non-"bytes" options.type has no effect. A byte-oriented steam is always created.',
        'ExperimentalWarning',
      );
    }
    this.#hasWebStream = true;

    let ended = false;
    const finish = async () => {
      ended = true;
      if (autoClose) await this.close();
    };
    return new (webStreams().default.ReadableStream)({
      type: 'bytes',
      autoAllocateChunkSize: WEB_STREAM_CHUNK,
      start: (controller) => {
        this.once('close', () => {
          if (ended) return;
          ended = true;
          controller.close();
          controller.byobRequest?.respond(0);
        });
      },
      pull: async (controller) => {
        const request = controller.byobRequest!;
        const { bytesRead } = await this.read(request.view);
        if (ended) return;
        if (bytesRead === 0) {
          await finish();
          controller.close();
        }
        request.respond(bytesRead);
      },
      cancel: finish,
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }
}
