import { isUtf8 } from 'binding:buffer';
import { fromText } from './allocate.ts';
import { normalizeEncoding, readText } from './encodings.ts';
import { checkUint8Array, FastBuffer } from './fast-buffer.ts';

const ERRNO = { U_ILLEGAL_ARGUMENT_ERROR: 1, U_INVALID_CHAR_FOUND: 10 };

function failure(code: keyof typeof ERRNO): Error {
  return Object.assign(new Error(`Unable to transcode Buffer [${code}]`), { code, errno: ERRNO[code] });
}

function characterEncoding(name: unknown) {
  const encoding = normalizeEncoding(name);
  if (encoding === 'utf8' || encoding === 'utf16le' || encoding === 'latin1' || encoding === 'ascii') {
    return encoding;
  }
  throw failure('U_ILLEGAL_ARGUMENT_ERROR');
}

/** A character that the target lacks becomes "?". Between UTF-8 and UTF-16, malformed input is an error. */
export function transcode(source: unknown, fromEncoding: unknown, toEncoding: unknown): Buffer {
  checkUint8Array(source, 'source');
  if (source.length === 0) return new FastBuffer();
  const from = characterEncoding(fromEncoding);
  const to = characterEncoding(toEncoding);

  let text = readText(source, from === 'ascii' ? 'latin1' : from, 0, source.length);
  if (from === 'utf8' && to === 'utf16le' && !isUtf8(source)) throw failure('U_INVALID_CHAR_FOUND');
  if (from === 'utf16le' && to === 'utf8' && !text.isWellFormed()) throw failure('U_INVALID_CHAR_FOUND');
  if (from === 'ascii' && to !== 'utf16le') text = text.replace(/[^\0-\x7f]/g, '\ufffd');
  if (to === 'ascii') text = text.replace(/[^\0-\x7f]/gu, '?');
  if (to === 'latin1') text = text.replace(/[^\0-\xff]/gu, '?');
  return fromText(from === 'utf16le' && to === 'utf16le' ? text.toWellFormed() : text, to);
}
