// The web's atob and btoa.
import * as native from 'binding:buffer';
import { ERR_MISSING_ARGS } from '../errors/common.ts';
import { lazy } from '../lazy.ts';

const exceptions = lazy(() => import('../web/dom-exception.ts'));

const invalid = (message: string) => new (exceptions().DOMException)(message, 'InvalidCharacterError');

export function btoa(input: unknown): string {
  if (arguments.length === 0) throw ERR_MISSING_ARGS('input');
  const encoded = native.latin1ToBase64(`${input}`);
  if (encoded === undefined) throw invalid('Invalid character');
  return encoded;
}

export function atob(input: unknown): string {
  if (arguments.length === 0) throw ERR_MISSING_ARGS('input');
  const text = `${input}`;
  const decoded = native.decodeStrictBase64(text);
  if (decoded !== undefined) return decoded;
  const hasStray = /[^A-Za-z0-9+/\t\n\f\r ]/.test(text);
  throw invalid(hasStray ? 'Invalid character' : 'The string to be decoded is not correctly encoded.');
}
