// TextEncoder and TextDecoder, from the WHATWG Encoding standard.

import { isUtf8 } from 'binding:buffer';
import { encode, encodeInto, unitsRead } from 'binding:text_codec';
import { FastBuffer } from '../buffer/buffer.ts';
import { readText, SHORT_TO_WRITE, utf8Length, writeText } from '../buffer/encodings.ts';
import { bytesOf } from '../buffer/fast-buffer.ts';
import { concat, isAnyArrayBuffer } from '../buffer/statics.ts';
import { unfinishedUtf8 } from '../buffer/string-decoder.ts';
import { checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_THIS } from '../errors/common.ts';
import { defineError } from '../errors/define.ts';
import { show } from '../errors/describe.ts';
import { lazy } from '../lazy.ts';
import { kInspect } from '../util/interface.ts';
import { isUint8Array } from '../util/types.ts';
import { defineInterface } from './interface.ts';

const labels = lazy(() => import('./encoding-labels.ts'));
const legacy = lazy(() => import('./legacy-decoders.ts'));

const ERR_ENCODING_NOT_SUPPORTED = defineError(
  'ERR_ENCODING_NOT_SUPPORTED',
  RangeError,
  (label: string) => `The "${label}" encoding is not supported`,
);
const ERR_ENCODING_INVALID_ENCODED_DATA = defineError(
  'ERR_ENCODING_INVALID_ENCODED_DATA',
  TypeError,
  (encoding: string) => `The encoded data was not valid for encoding ${encoding}`,
);

const NOTHING = new Uint8Array(0);

/** Gives the text so far, or nothing if the input is malformed and that is fatal. */
export interface Decoder {
  decode(bytes: Uint8Array, last: boolean): string | undefined;
}

/** Whether more bytes could make a character of an unfinished sequence. */
function canContinue(lead: number, second: number | undefined): boolean {
  if (lead < 0xc2 || lead > 0xf4) return false;
  if (second === undefined) return true;
  if (lead === 0xe0 || lead === 0xed) return second >= 0xa0 === (lead === 0xe0);
  if (lead === 0xf0 || lead === 0xf4) return second >= 0x90 === (lead === 0xf0);
  return true;
}

class Utf8Decoder implements Decoder {
  readonly #fatal: boolean;
  #held: Uint8Array | null = null;

  constructor(fatal: boolean) {
    this.#fatal = fatal;
  }

  decode(chunk: Uint8Array, last: boolean): string | undefined {
    const bytes = this.#held === null ? chunk : concat([this.#held, chunk]);
    let end = last ? bytes.length : bytes.length - unfinishedUtf8(bytes);
    if (end < bytes.length && !canContinue(bytes[end], bytes[end + 1])) end = bytes.length;
    this.#held = null;
    if (this.#fatal && !isUtf8(end < bytes.length ? bytes.subarray(0, end) : bytes)) return undefined;
    if (end < bytes.length) this.#held = new FastBuffer(bytes.subarray(end));
    return readText(bytes, 'utf8', 0, end);
  }
}

function checkOptions(options: unknown): void {
  if (options !== undefined && typeof options !== 'object' && typeof options !== 'function') {
    throw ERR_INVALID_ARG_TYPE('options', 'Object', options);
  }
}

function sourceBytes(input: unknown): Uint8Array {
  if (isUint8Array(input)) return input;
  if (ArrayBuffer.isView(input)) return (input.buffer as ArrayBuffer).detached ? NOTHING : bytesOf(input);
  if (isAnyArrayBuffer(input)) return input.byteLength === 0 ? NOTHING : new FastBuffer(input);
  throw ERR_INVALID_ARG_TYPE('input', ['SharedArrayBuffer', 'ArrayBuffer', 'ArrayBufferView'], input);
}

export class TextEncoder {
  readonly #brand = true;

  static #check(self: unknown): void {
    if (!(#brand in Object(self))) throw ERR_INVALID_THIS('TextEncoder');
  }

  get encoding(): 'utf-8' {
    TextEncoder.#check(this);
    return 'utf-8';
  }

  encode(input: unknown = ''): Uint8Array<ArrayBuffer> {
    TextEncoder.#check(this);
    const text = `${input}`;
    // A tiny array lives on V8's heap, where a loop fills it most cheaply.
    if (text.length > SHORT_TO_WRITE) return new Uint8Array(encode(text));
    const bytes = new Uint8Array(utf8Length(text));
    writeText(bytes, text, 'utf8', 0, bytes.length);
    return bytes;
  }

  encodeInto(source: string, destination: Uint8Array): { read: number; written: number } {
    TextEncoder.#check(this);
    checkString(source, 'src');
    if (!isUint8Array(destination)) throw ERR_INVALID_ARG_TYPE('dest', 'Uint8Array', destination);
    const written = encodeInto(source, destination);
    return { read: unitsRead[0], written };
  }

  [kInspect](depth: number, options: object): unknown {
    const { encoding } = this;
    return depth < 0 ? this : show({ encoding }, options);
  }
}

export class TextDecoder {
  readonly #encoding: string;
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  readonly #decoder: Decoder;
  #atStart = true;

  constructor(label: unknown = 'utf-8', options: { fatal?: boolean; ignoreBOM?: boolean } | null = null) {
    const name = `${label}`;
    checkOptions(options);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
    const encoding = name === 'utf-8' || name === 'utf8' ? 'utf-8' : labels().encodingForLabel(name);
    const decoder =
      encoding === 'utf-8'
        ? new Utf8Decoder(this.#fatal)
        : encoding && legacy().openDecoder(encoding, this.#fatal);
    if (!encoding || !decoder) throw ERR_ENCODING_NOT_SUPPORTED(name);
    this.#encoding = encoding;
    this.#decoder = decoder;
  }

  static #checked(self: TextDecoder): TextDecoder {
    if (!(#decoder in Object(self))) throw ERR_INVALID_THIS('TextDecoder');
    return self;
  }

  decode(input: unknown = NOTHING, options: { stream?: boolean } | null = null): string {
    TextDecoder.#checked(this);
    checkOptions(options);
    const last = !options?.stream;
    const text = this.#decoder.decode(sourceBytes(input), last);
    const atStart = this.#atStart;
    this.#atStart = last || text === undefined || (atStart && text === '');
    if (text === undefined) throw ERR_ENCODING_INVALID_ENCODED_DATA(this.#encoding);
    const hasMark = atStart && text !== '' && text.charCodeAt(0) === 0xfeff;
    return hasMark && !this.#ignoreBOM && this.#encoding.startsWith('utf-') ? text.slice(1) : text;
  }

  get encoding(): string {
    return TextDecoder.#checked(this).#encoding;
  }

  get fatal(): boolean {
    return TextDecoder.#checked(this).#fatal;
  }

  get ignoreBOM(): boolean {
    return TextDecoder.#checked(this).#ignoreBOM;
  }

  [kInspect](depth: number, options: object): unknown {
    const { encoding, fatal, ignoreBOM } = TextDecoder.#checked(this);
    return depth < 0 ? this : `TextDecoder ${show({ encoding, fatal, ignoreBOM }, options)}`;
  }
}

defineInterface(TextEncoder);
defineInterface(TextDecoder);
