// Memory for new Buffers. Small ones are slices of a shared slab, since an ArrayBuffer is costly to make.
import * as native from 'binding:buffer';
import { forbidTransfer } from 'binding:cloning';
import { flag } from '../bootstrap/flags.ts';
import { atStartup } from '../bootstrap/startup.ts';
import { type EncodingName, encodedLength, writeText } from './encodings.ts';
import { ERR_MEMORY_ALLOCATION_FAILED } from './errors.ts';
import { FastBuffer } from './fast-buffer.ts';

/** Below this size, clearing memory costs less than asking C++ for memory that is not cleared. */
const CHEAP_TO_CLEAR = 4096;

let slab: Uint8Array = new FastBuffer(0);
let slabMemory: ArrayBuffer;
let slabSize = 0;
let slabUsed = 0;
let zeroFill = false;

atStartup(() => {
  zeroFill = flag('--zero-fill-buffers') !== undefined;
  slabSize = slabUsed = 0;
});

/** Programs set this as a plain property of the Buffer constructor. */
const poolSize = () => (FastBuffer.prototype.constructor as BufferConstructor).poolSize;

function uninitialized(size: number): ArrayBuffer {
  const memory = native.allocate(Math.trunc(size), zeroFill);
  if (memory === undefined) throw ERR_MEMORY_ALLOCATION_FAILED();
  return memory;
}

function reserve(size: number): void {
  if (size <= slabSize - slabUsed) return;
  slabMemory = uninitialized(poolSize());
  forbidTransfer(slabMemory);
  slab = new FastBuffer(slabMemory);
  slabSize = slab.length;
  slabUsed = 0;
}

function take(size: number): Buffer<ArrayBuffer> {
  const slice = new FastBuffer(slabMemory, slabUsed, size);
  // Each slice starts where a Float64Array could.
  slabUsed += size + (-size & 7);
  return slice;
}

/** A Buffer with an ArrayBuffer of its own, whose contents are arbitrary. */
export function allocateAlone(size: number): Buffer<ArrayBuffer> {
  return size <= CHEAP_TO_CLEAR ? new FastBuffer(size) : new FastBuffer(uninitialized(size));
}

/** A Buffer whose contents are arbitrary. */
export function allocate(size: number): Buffer<ArrayBuffer> {
  if (size < 1 || size >= poolSize() >>> 1) return allocateAlone(size);
  reserve(size);
  return take(size | 0);
}

/** A Buffer whose address is a multiple of `alignment`, and whose contents are arbitrary. */
export function allocateAligned(size: number, alignment: number): Buffer<ArrayBuffer> {
  const memory = uninitialized(size + alignment);
  return new FastBuffer(memory, native.distanceToAlignment(memory, alignment), size);
}

export function copyOf(source: ArrayLike<number>): Buffer<ArrayBuffer> {
  const { length } = source;
  if (!(length >= 1)) return new FastBuffer();
  const copy = allocate(length);
  // V8's own loop over an array of doubles is slower.
  if (Array.isArray(source)) for (let i = 0; i < copy.length; i++) copy[i] = source[i];
  else copy.set(source);
  return copy;
}

/** For text in lines, as in mail, V8's decoder is several times faster. It refuses much that Node allows. */
function fromWrappedBase64(text: string): Buffer<ArrayBuffer> | undefined {
  if (!text.slice(0, 128).includes('\n')) return undefined;
  try {
    const { buffer, length } = Uint8Array.fromBase64(text);
    return new FastBuffer(buffer, 0, length);
  } catch {
    return undefined;
  }
}

export function fromText(text: string, encoding: EncodingName): Buffer<ArrayBuffer> {
  if (text.length === 0) return new FastBuffer();
  const limit = poolSize() >>> 1;
  // No character takes over three bytes, so UTF-8 that surely fits needs no pass to measure it.
  let room = text.length * 3;
  if (encoding !== 'utf8' || room >= limit || room > slabSize - slabUsed) {
    room = encodedLength(text, encoding);
    if (room === 0 || room >= limit) {
      const wrapped = encoding === 'base64' && fromWrappedBase64(text);
      if (wrapped) return wrapped;
      const bytes = allocateAlone(room);
      const size = writeText(bytes, text, encoding, 0, room);
      return size === room ? bytes : copyOf(bytes.subarray(0, size));
    }
    reserve(room);
  }
  return take(writeText(slab, text, encoding, slabUsed, room));
}
