// Text to bytes and back. Nothing here checks its arguments.
import * as native from 'binding:buffer';
import { ERR_UNKNOWN_ENCODING } from '../errors/common.ts';

export type EncodingName = 'utf8' | 'utf16le' | 'latin1' | 'ascii' | 'base64' | 'base64url' | 'hex';

const { fromCharCode } = String;
const { UTF8, UTF16LE, LATIN1, ASCII, BASE64, BASE64URL, HEX } = native;

// Up to these sizes a loop costs less than a call into C++: see "short" in bench/facilities/buffer.cjs.
const SHORT_TO_MEASURE = 8;
export const SHORT_TO_WRITE = 16;
const SHORT_TO_READ = 8;

const isSurrogate = (code: number) => (code & 0xf800) === 0xd800;

function lookUp(name: unknown): EncodingName | undefined {
  switch (name) {
    case 'utf8':
    case 'utf-8':
      return 'utf8';
    case 'hex':
    case 'base64':
    case 'latin1':
    case 'ascii':
    case 'base64url':
    case 'utf16le':
      return name;
    case 'binary':
      return 'latin1';
    case 'ucs2':
    case 'ucs-2':
    case 'utf-16le':
      return 'utf16le';
    default:
      return undefined;
  }
}

/** The canonical name for any spelling of an encoding. */
export function findEncoding(name: unknown): EncodingName | undefined {
  return lookUp(name) ?? lookUp(`${name}`.toLowerCase());
}

/** As `findEncoding`, where no name at all means UTF-8. */
export function normalizeEncoding(name: unknown): EncodingName | undefined {
  return name === undefined || name === null || name === '' ? 'utf8' : findEncoding(name);
}

export function requireEncoding(name: unknown): EncodingName {
  const encoding = findEncoding(name);
  if (encoding === undefined) throw ERR_UNKNOWN_ENCODING(name);
  return encoding;
}

export function codeOf(encoding: EncodingName): number {
  switch (encoding) {
    case 'utf8':
      return UTF8;
    case 'hex':
      return HEX;
    case 'base64':
      return BASE64;
    case 'latin1':
      return LATIN1;
    case 'ascii':
      return ASCII;
    case 'base64url':
      return BASE64URL;
    case 'utf16le':
      return UTF16LE;
  }
}

export function utf8Length(text: string): number {
  const { length } = text;
  if (length > SHORT_TO_MEASURE) return native.utf8Length(text);
  let size = length;
  for (let i = 0; i < length; i++) {
    const code = text.charCodeAt(i);
    if (code < 0x80) continue;
    if (isSurrogate(code)) return native.utf8Length(text);
    size += code < 0x800 ? 1 : 2;
  }
  return size;
}

/** How many bytes `text` takes. Hex and base64 take fewer when they hold stray characters. */
export function encodedLength(text: string, encoding: EncodingName): number {
  let { length } = text;
  switch (encoding) {
    case 'utf8':
      return utf8Length(text);
    case 'hex':
      return length >>> 1;
    case 'base64':
    case 'base64url':
      if (length > 0 && text[length - 1] === '=') length--;
      if (length > 1 && text[length - 1] === '=') length--;
      return (length * 3) >>> 2;
    case 'utf16le':
      return length * 2;
    default:
      return length;
  }
}

/** Gives up with -1 at a surrogate or near `end`. All that it wrote by then is right. */
function writeShortUtf8(bytes: Uint8Array, text: string, start: number, end: number): number {
  let at = start;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code < 0x80 && at < end) {
      bytes[at++] = code;
      continue;
    }
    if (at + 3 > end || isSurrogate(code)) return -1;
    if (code >= 0x800) bytes[at++] = 0xe0 | (code >> 12);
    bytes[at++] = (code >= 0x800 ? 0x80 : 0xc0) | ((code >> 6) & 0x3f);
    bytes[at++] = 0x80 | (code & 0x3f);
  }
  return at - start;
}

/** Writes as many whole characters as fit in `room` bytes at `offset`, and returns the bytes written. */
export function writeText(
  bytes: Uint8Array,
  text: string,
  encoding: EncodingName,
  offset: number,
  room: number,
): number {
  if (text.length <= SHORT_TO_WRITE) {
    if (encoding === 'utf8') {
      const size = writeShortUtf8(bytes, text, offset, offset + room);
      if (size >= 0) return size;
    } else if (encoding === 'latin1' || encoding === 'ascii') {
      const size = Math.min(text.length, room);
      for (let i = 0; i < size; i++) bytes[offset + i] = text.charCodeAt(i);
      return size;
    }
  }
  return native.write(bytes, text, codeOf(encoding), offset, room);
}

function readShortAscii(bytes: Uint8Array, start: number, end: number): string | undefined {
  let text = '';
  let bits = 0;
  let i = start;
  for (; i + 4 <= end; i += 4) {
    bits |= bytes[i] | bytes[i + 1] | bytes[i + 2] | bytes[i + 3];
    text += fromCharCode(bytes[i], bytes[i + 1], bytes[i + 2], bytes[i + 3]);
  }
  for (; i < end; i++) {
    bits |= bytes[i];
    text += fromCharCode(bytes[i]);
  }
  return bits < 0x80 ? text : undefined;
}

// From this size V8's own encoders win, since they write straight into the string: see "toString to base64".
const LONG_TO_ENCODE = 2048;
/** Beyond this, the text may be too long for a string, which V8 reports in other words than Node. */
const MOST_TO_ENCODE = 2 ** 27;

function encodeLong(
  bytes: Uint8Array,
  encoding: EncodingName,
  start: number,
  end: number,
): string | undefined {
  if (encoding !== 'base64' && encoding !== 'base64url') return undefined;
  const part = new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
  return part.toBase64({ alphabet: encoding, omitPadding: encoding === 'base64url' });
}

export function readText(bytes: Uint8Array, encoding: EncodingName, start: number, end: number): string {
  if (
    end - start <= SHORT_TO_READ &&
    (encoding === 'utf8' || encoding === 'latin1' || encoding === 'ascii')
  ) {
    const text = readShortAscii(bytes, start, end);
    if (text !== undefined) return text;
  }
  if (end - start >= LONG_TO_ENCODE && end <= Math.min(bytes.byteLength, MOST_TO_ENCODE)) {
    const text = encodeLong(bytes, encoding, start, end);
    if (text !== undefined) return text;
  }
  return native.read(bytes, codeOf(encoding), start, end);
}
