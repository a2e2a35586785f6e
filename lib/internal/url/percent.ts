// Percent-encoding for queries. Decoding never fails: a stray % stays, and bytes that are not UTF-8 become U+FFFD.
import { lazy } from '../lazy.ts';

const buffers = lazy(() => import('../buffer/buffer.ts'));

const ESCAPE = /%([\da-f]{2})/gi;

export function decodeToBytes(text: string, plusIsSpace: boolean) {
  const { Buffer } = buffers();
  const bytes = Buffer.from(plusIsSpace ? text.replaceAll('+', ' ') : text).toString('latin1');
  return Buffer.from(
    bytes.replace(ESCAPE, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

/** Negative for what is not a hexadecimal digit. */
function digitAt(text: string, at: number): number {
  const code = text.charCodeAt(at);
  if (code >= 0x30 && code <= 0x39) return code - 0x30;
  return (code | 0x20) >= 0x61 && (code | 0x20) <= 0x66 ? (code | 0x20) - 0x57 : -1;
}

/** Undefined unless every escape is ASCII. For short text, this costs less than a call to decodeURIComponent. */
function decodeAscii(text: string): string | undefined {
  let decoded = '';
  let copied = 0;
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) !== 0x25) continue;
    const byte = at + 2 < text.length ? (digitAt(text, at + 1) << 4) | digitAt(text, at + 2) : -1;
    if (byte < 0 || byte >= 0x80) return undefined;
    decoded += text.slice(copied, at) + String.fromCharCode(byte);
    copied = at + 3;
  }
  return decoded + text.slice(copied);
}

export function decodeLeniently(text: string): string {
  try {
    return (text.length <= 32 ? decodeAscii(text) : undefined) ?? decodeURIComponent(text);
  } catch {
    return decodeToBytes(text, false).toString();
  }
}

export function escapeASCII(char: string): string {
  return `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
}

const ESCAPES = Array.from({ length: 0x100 }, (_, byte) => escapeASCII(String.fromCharCode(byte)));

/** Makes an encoder that leaves the ASCII characters matching `kept` alone. It throws on a lone surrogate. */
export function percentEncoder(kept: RegExp, space: string): (text: string) => string {
  const escapes = Array.from({ length: 0x80 }, (_, code) => {
    const char = String.fromCharCode(code);
    return kept.test(char) ? '' : char === ' ' ? space : ESCAPES[code];
  });
  return (text) => {
    let encoded = '';
    let copied = 0;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < 0x80 && escapes[code] === '') continue;
      const start = i;
      if (code >= 0x80) while (i + 1 < text.length && text.charCodeAt(i + 1) >= 0x80) i++;
      encoded += text.slice(copied, start);
      if (code < 0x80) encoded += escapes[code];
      // For a lone accented letter, the call would cost the most.
      else if (i === start && code < 0x800)
        encoded += ESCAPES[0xc0 | (code >> 6)] + ESCAPES[0x80 | (code & 0x3f)];
      else encoded += encodeURIComponent(text.slice(start, i + 1));
      copied = i + 1;
    }
    return copied === 0 ? text : encoded + text.slice(copied);
  };
}
