// v8.Serializer and v8.Deserializer, which read and write the same bytes as Node's.
import * as native from 'binding:serialize';
import { Buffer, FastBuffer } from '../buffer/buffer.ts';
import { checkBytes } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { show } from '../errors/describe.ts';
import { isArrayBuffer } from '../util/types.ts';

/** What owns a native writer or reader, and answers its questions. */
interface WriterOwner {
  _getDataCloneError(message: string): unknown;
  _writeHostObject?(object: object): void;
  _getSharedArrayBufferId?(buffer: object): number;
}
interface ReaderOwner {
  _readHostObject?(): unknown;
}

const writerOf = (handle: native.Writer) => handle.owner as WriterOwner;
const uncloneable = (owner: WriterOwner, value: object) =>
  owner._getDataCloneError(`${show(value, { depth: -1 })} could not be cloned.`);

native.setCloneErrorFactory(function (message) {
  return writerOf(this)._getDataCloneError(message);
});
native.setHostObjectWriter(function (object) {
  const owner = writerOf(this);
  if (!owner._writeHostObject) throw uncloneable(owner, object);
  owner._writeHostObject(object);
});
native.setSharedBufferNumberer(function (buffer) {
  const owner = writerOf(this);
  if (!owner._getSharedArrayBufferId)
    throw owner._getDataCloneError('#<SharedArrayBuffer> could not be cloned.');
  return owner._getSharedArrayBufferId(buffer);
});
native.setHostObjectReader(function () {
  const object = (this.owner as ReaderOwner)._readHostObject?.();
  if (typeof object !== 'object' || object === null)
    throw new TypeError('readHostObject must return an object');
  return object;
});

function checkArrayBuffer(value: unknown): asserts value is ArrayBuffer {
  if (!isArrayBuffer(value)) throw ERR_INVALID_ARG_TYPE('arrayBuffer', 'ArrayBuffer', value);
}

function present<T>(value: T | undefined, method: string): T {
  if (value === undefined) throw new Error(`${method}() failed`);
  return value;
}

export class Serializer {
  #out = native.createWriter();

  constructor() {
    this.#out.owner = this;
  }

  writeHeader(): void {
    this.#out.header();
  }

  writeValue(value: unknown): boolean {
    return this.#out.value(value);
  }

  writeUint32(value: number): void {
    this.#out.uint32(value >>> 0);
  }

  writeUint64(high: number, low: number): void {
    this.#out.uint64(high >>> 0, low >>> 0);
  }

  writeDouble(value: number): void {
    this.#out.real(+value);
  }

  writeRawBytes(source: ArrayBufferView): void {
    checkBytes(source, 'source');
    this.#out.bytes(source);
  }

  transferArrayBuffer(id: number, arrayBuffer: ArrayBuffer): void {
    checkArrayBuffer(arrayBuffer);
    this.#out.transfer(id >>> 0, arrayBuffer);
  }

  releaseBuffer(): Buffer {
    return new FastBuffer(this.#out.release());
  }

  _setTreatArrayBufferViewsAsHostObjects(on: boolean): void {
    this.#out.treatViewsAsHostObjects(Boolean(on));
  }

  _getDataCloneError(message: string): unknown {
    return new Error(message);
  }
}

export class Deserializer {
  readonly buffer: ArrayBufferView;
  #in: native.Reader;

  constructor(buffer: ArrayBufferView) {
    checkBytes(buffer);
    this.buffer = buffer;
    this.#in = native.createReader(buffer);
    this.#in.owner = this;
  }

  readHeader(): boolean {
    return this.#in.header();
  }

  getWireFormatVersion(): number {
    return this.#in.version();
  }

  readValue(): unknown {
    return this.#in.value();
  }

  readUint32(): number {
    return present(this.#in.uint32(), 'ReadUint32');
  }

  readUint64(): [high: number, low: number] {
    return present(this.#in.uint64(), 'ReadUint64');
  }

  readDouble(): number {
    return present(this.#in.real(), 'ReadDouble');
  }

  readRawBytes(length: number): Buffer {
    const offset = present(this.#in.skip(length), 'ReadRawBytes');
    return new FastBuffer(this.buffer.buffer as ArrayBuffer, this.buffer.byteOffset + offset, length);
  }

  transferArrayBuffer(id: number, arrayBuffer: ArrayBuffer): void {
    checkArrayBuffer(arrayBuffer);
    this.#in.transfer(id >>> 0, arrayBuffer);
  }
}

// A view is written as its index here, its size and its bytes, so that only the part that it covers is copied.
const VIEW_TYPES: (new (memory: ArrayBuffer) => ArrayBufferView)[] = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  DataView,
  FastBuffer,
  BigInt64Array,
  BigUint64Array,
  Float16Array,
];
const BUFFER_TYPE = VIEW_TYPES.indexOf(FastBuffer);
/** By name, since a view may come from another context. */
const TYPES_BY_NAME = new Map(VIEW_TYPES.map(({ name }, type) => [name, type]));

export class DefaultSerializer extends Serializer {
  constructor() {
    super();
    this._setTreatArrayBufferViewsAsHostObjects(true);
  }

  _writeHostObject(view: object): void {
    if (!ArrayBuffer.isView(view)) throw this._getDataCloneError(`Unserializable host object: ${show(view)}`);
    const name = Reflect.get(view, Symbol.toStringTag);
    this.writeUint32(view.constructor === Buffer ? BUFFER_TYPE : (TYPES_BY_NAME.get(name) ?? -1));
    this.writeUint32(view.byteLength);
    this.writeRawBytes(view);
  }
}

export class DefaultDeserializer extends Deserializer {
  _readHostObject(): unknown {
    const View = VIEW_TYPES[this.readUint32()];
    if (View === undefined) throw new Error('Unable to deserialize cloned data.');
    const bytes = this.readRawBytes(this.readUint32());
    // Other views get a copy, which is aligned for them.
    return View === FastBuffer ? bytes : new View(new Uint8Array(bytes).buffer);
  }
}

export function serialize(value: unknown): Buffer {
  const serializer = new DefaultSerializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  return serializer.releaseBuffer();
}

export function deserialize(buffer: ArrayBufferView): unknown {
  const deserializer = new DefaultDeserializer(buffer);
  deserializer.readHeader();
  return deserializer.readValue();
}
