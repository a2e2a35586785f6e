import { ERR_INVALID_URI } from './internal/url/errors.ts';
import { FieldReader } from './internal/url/fields.ts';
import { decodeToBytes, percentEncoder } from './internal/url/percent.ts';

type Codec = (text: string) => string;
export type Query = Record<string, string | string[]>;

const encodeComponent = percentEncoder(/[\w!'()*.~-]/, '%20');

function escapeText(value: unknown): string {
  const text = `${value}`;
  try {
    return encodeComponent(text);
  } catch {
    throw ERR_INVALID_URI();
  }
}

function unescapeBuffer(text: string, decodeSpaces?: boolean) {
  return decodeToBytes(text, Boolean(decodeSpaces));
}

function unescapeText(text: string, decodeSpaces?: boolean): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return querystring.unescapeBuffer(text, decodeSpaces).toString();
  }
}

function textOf(value: unknown): string {
  const isPlain = typeof value === 'string' || typeof value === 'boolean' || typeof value === 'bigint';
  return isPlain || Number.isFinite(value) ? `${value}` : '';
}

function stringify(
  object: unknown,
  sep?: string | null,
  eq?: string | null,
  options?: { encodeURIComponent?: Codec },
): string {
  if (typeof object !== 'object' || object === null) return '';
  const encode =
    typeof options?.encodeURIComponent === 'function' ? options.encodeURIComponent : querystring.escape;
  let query = '';
  for (const key of Object.keys(object)) {
    const prefix = encode(key) + (eq || '=');
    const value: unknown = (object as Query)[key];
    const isList = Array.isArray(value);
    for (let i = 0; i < (isList ? value.length : 1); i++) {
      if (query !== '') query += sep || '&';
      query += prefix + encode(textOf(isList ? value[i] : value));
    }
  }
  return query;
}

function decodeWith(custom: Codec, text: string): string {
  const escaped = text.replaceAll('+', '%20');
  try {
    return text === '' ? '' : custom(escaped);
  } catch {
    return unescapeText(escaped, true);
  }
}

function parse(
  query: unknown,
  sep?: unknown,
  eq?: unknown,
  options?: { maxKeys?: number; decodeURIComponent?: Codec },
): Query {
  const result: Query = Object.create(null);
  if (typeof query !== 'string') return result;
  const separator = sep ? String(sep) : '&';
  const assigner = eq ? String(eq) : '=';
  const maxKeys = typeof options?.maxKeys === 'number' ? options.maxKeys : 1000;
  const decode =
    typeof options?.decodeURIComponent === 'function' ? options.decodeURIComponent : querystring.unescape;
  const isStandard = decode === unescapeText;
  const fields = new FieldReader(
    query,
    separator,
    assigner,
    maxKeys > 0 ? maxKeys : query.length,
    isStandard,
  );
  while (fields.next()) {
    const key = isStandard ? fields.name : decodeWith(decode, fields.name);
    const value = isStandard ? fields.value : decodeWith(decode, fields.value);
    const earlier = result[key];
    if (earlier === undefined) result[key] = value;
    else if (Array.isArray(earlier)) earlier.push(value);
    else result[key] = [earlier, value];
  }
  return result;
}

// Programs may replace `escape` and `unescape`, and the other functions then use the replacements.
const querystring = {
  unescapeBuffer,
  unescape: unescapeText,
  escape: escapeText,
  stringify,
  encode: stringify,
  parse,
  decode: parse,
};

export default querystring;
