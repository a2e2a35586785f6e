// A readable side's flags and buffered chunks. reading.ts decides when they change.
import { Buffer } from '../buffer/buffer.ts';
import { StringDecoder } from '../buffer/string-decoder.ts';
import { Queue } from '../queue.ts';
import type { Destination } from './legacy.ts';
import {
  DISABLED,
  defineStateFields,
  ENDED,
  FIRST_OWN_BIT,
  initialBits,
  initialEncoding,
  initialMark,
  NO_OPTIONS,
  OBJECT_MODE,
  type SideState,
  type StreamOptions,
  setBits,
} from './state.ts';

export const END_EMITTED = FIRST_OWN_BIT;
/** `_read` was called and has not pushed yet. */
export const READING = FIRST_OWN_BIT << 1;
/** A consumer ran dry, so the next chunk is worth a 'readable'. */
export const STARVED = FIRST_OWN_BIT << 2;
/** A 'readable' is on its way, and nobody has read since it was sent. */
export const NOTIFIED = FIRST_OWN_BIT << 3;
export const HAS_READABLE_LISTENER = FIRST_OWN_BIT << 4;
export const DATA_EMITTED = FIRST_OWN_BIT << 5;
/** `readableFlowing` is true, or false. With neither bit it is null. */
export const FLOWING = FIRST_OWN_BIT << 6;
export const HALTED = FIRST_OWN_BIT << 7;
/** `pause` was called more recently than `resume`. */
export const PAUSED = FIRST_OWN_BIT << 8;
// Each of these says that a tick of that kind is queued.
export const RESUME_QUEUED = FIRST_OWN_BIT << 9;
export const REFILL_QUEUED = FIRST_OWN_BIT << 10;
export const NOTIFY_QUEUED = FIRST_OWN_BIT << 11;
export const END_QUEUED = FIRST_OWN_BIT << 12;

/** An asynchronous iterator is reading, which needs no more than one 'readable' at a time. */
export const ITERATED = FIRST_OWN_BIT << 13;

type Piece = Buffer | string;

export interface ReadableState extends SideState {
  readable: boolean | undefined;
  endEmitted: boolean;
  reading: boolean;
  needReadable: boolean;
  emittedReadable: boolean;
  readableListening: boolean;
  dataEmitted: boolean;
  paused: boolean;
  resumeScheduled: boolean;
  readingMore: boolean;
}

export class ReadableState {
  declare chunks: Queue<unknown> | null;
  declare decoder: StringDecoder | null;
  declare encoding: BufferEncoding | null;
  declare destinations: Destination[] | null;
  /** The destinations whose 'drain' the flow is waiting for. Never empty. */
  declare blockedBy: Destination[] | null;

  constructor(options?: StreamOptions | null, _stream?: unknown, isDuplex = false) {
    options ??= NO_OPTIONS;
    const bits = initialBits(options, options.objectMode || (isDuplex && options.readableObjectMode));
    this.bits = bits;
    this.highWaterMark = initialMark(
      options,
      'readable',
      isDuplex ? options.readableHighWaterMark : undefined,
      bits,
    );
    this.length = 0;
    this.chunks = null;
    this.failure = null;
    this.defaultEncoding = initialEncoding(options);
    this.decoder = options.encoding ? new StringDecoder(options.encoding as BufferEncoding) : null;
    this.encoding = (options.encoding as BufferEncoding) || null;
    this.destinations = null;
    this.blockedBy = null;
  }

  get flowing(): boolean | null {
    return this.bits & (FLOWING | HALTED) ? (this.bits & FLOWING) !== 0 : null;
  }

  set flowing(value: boolean | null) {
    this.bits &= ~(FLOWING | HALTED);
    if (value !== null && value !== undefined) this.bits |= value ? FLOWING : HALTED;
  }

  /** A copy of the buffered chunks. */
  get buffer(): unknown[] {
    return this.chunks?.toArray() ?? [];
  }

  get bufferIndex(): number {
    return 0;
  }

  get pipes(): Destination[] {
    return (this.destinations ??= []);
  }

  get pipesCount(): number {
    return this.destinations?.length ?? 0;
  }

  get awaitDrainWriters(): Set<Destination> | Destination | null {
    return this.pipesCount > 1 ? new Set(this.blockedBy) : (this.blockedBy?.[0] ?? null);
  }

  /** Back to before the end, unless this side was turned off. */
  reopen(): void {
    this.bits &= ~READING;
    setBits(this, ENDED | END_EMITTED, this.bits & DISABLED);
  }

  store(chunk: unknown, atFront: boolean): void {
    const chunks = (this.chunks ??= new Queue());
    if (atFront) chunks.unshift(chunk);
    else chunks.push(chunk);
    this.length += this.bits & OBJECT_MODE ? 1 : (chunk as Piece).length;
  }

  /** How much of the buffer a read without a size takes. Bytes come as they were pushed, to spare a copy. */
  naturalSize(): number {
    if (this.length === 0) return 0;
    if (this.bits & OBJECT_MODE) return 1;
    return this.decoder === null || this.bits & FLOWING ? (this.chunks!.peek() as Piece).length : this.length;
  }

  /** Removes one object, or `size` bytes or characters. That much must be buffered. */
  take(size: number): unknown {
    const chunks = this.chunks!;
    this.length -= size;
    if (this.bits & OBJECT_MODE || (chunks.peek() as Piece).length === size) return chunks.shift();
    return this.gather(size);
  }

  private gather(size: number): Piece {
    const chunks = this.chunks as Queue<Piece>;
    const pieces: Piece[] = [];
    for (let missing = size; missing > 0; ) {
      let piece = chunks.shift();
      if (piece.length > missing) {
        chunks.unshift(piece.slice(missing));
        piece = piece.slice(0, missing);
      }
      pieces.push(piece);
      missing -= piece.length;
    }
    if (pieces.length === 1) return pieces[0];
    return this.decoder === null ? Buffer.concat(pieces as Buffer[], size) : pieces.join('');
  }

  /** Decodes what is buffered, and all that follows. */
  decodeAs(encoding: BufferEncoding | undefined): void {
    const decoder = new StringDecoder(encoding);
    this.decoder = decoder;
    this.encoding = decoder.encoding as BufferEncoding;
    if (this.length === 0) return;
    const texts = this.buffer.map((chunk) => decoder.write(chunk as Buffer));
    this.chunks = null;
    this.length = 0;
    for (const text of this.bits & OBJECT_MODE ? texts : [texts.join('')]) if (text) this.store(text, false);
  }
}

defineStateFields(ReadableState.prototype, 'readable', {
  endEmitted: END_EMITTED,
  reading: READING,
  needReadable: STARVED,
  emittedReadable: NOTIFIED,
  readableListening: HAS_READABLE_LISTENER,
  dataEmitted: DATA_EMITTED,
  paused: PAUSED,
  resumeScheduled: RESUME_QUEUED,
  readingMore: REFILL_QUEUED,
});
