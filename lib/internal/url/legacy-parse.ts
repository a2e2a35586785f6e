// url.parse and url.format: Node's own lenient syntax, older than the URL standard.
import { toASCII } from 'binding:url';
import querystring from '../../querystring.ts';
import { checkString } from '../check.ts';
import { ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { ERR_INVALID_URL } from './errors.ts';
import { escapeASCII } from './percent.ts';

export interface UrlFields {
  protocol: string | null;
  slashes: boolean | null;
  auth: string | null;
  host: string | null;
  port: string | null;
  hostname: string | null;
  hash: string | null;
  search: string | null;
  query: string | object | null;
  pathname: string | null;
  path: string | null;
  href: string | null;
}

const HIERARCHICAL = new Set<unknown>(
  ['http', 'https', 'ftp', 'gopher', 'file', 'ws', 'wss'].flatMap((name) => [name, `${name}:`]),
);

/** Whether URLs of this protocol always have `//` and a path. */
export function isHierarchical(protocol: string | null): boolean {
  return HIERARCHICAL.has(protocol);
}

const isBracketed = (hostname: string) => hostname.startsWith('[') && hostname.endsWith(']');
const isBlank = (code: number) => code <= 0x20 || code === 0xa0 || code === 0xfeff;

function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && isBlank(text.charCodeAt(start))) start++;
  while (end > start && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Splits `text` just before the first match. */
function cut(text: string, pattern: RegExp): [string, string] {
  const at = text.search(pattern);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at)];
}

/** `pattern` is global. Most text has no match, and `replace` is slow to find that out. */
function escapeMatches(text: string, pattern: RegExp): string {
  return text.search(pattern) < 0 ? text : text.replace(pattern, escapeASCII);
}

/** Sets `port` and `hostname` from `host`. */
export function splitHost(url: UrlFields): void {
  const [hostname, port] = cut(url.host ?? '', /:\d*$/);
  if (port.length > 1) url.port = port.slice(1);
  if (hostname !== '') url.hostname = hostname;
}

/** The checks keep a name that IDNA maps to a delimiter from passing for another host. */
function canonicalHostname(name: string, input: string): string {
  if (isBracketed(name)) {
    if (/[\0\t\n\r #%/<>?@\\^|]/.test(name)) throw ERR_INVALID_URL(input);
    return name;
  }
  if (/^[a-z\d._-]+$/.test(name)) return name;
  const ascii = toASCII(name);
  if (!ascii || /[\0\t\n\r #%/:<>?@[\\\]^|]/.test(ascii)) throw ERR_INVALID_URL(input);
  return ascii;
}

/** Returns what is left after the host. */
function readAuthority(url: UrlFields, text: string, input: string): string {
  const [rawAuthority, tail] = cut(text, /[/?#]/);
  const authority = rawAuthority.replace(/[\t\n\r]/g, '');
  const atSign = authority.lastIndexOf('@');
  if (atSign >= 0) url.auth = decodeURIComponent(authority.slice(0, atSign));
  const [host, excess] = cut(authority.slice(atSign + 1), /[ "%';<>\\^`{|}]/);
  url.host = host;
  splitHost(url);

  const given = url.hostname ?? '';
  const isIPv6 = isBracketed(given);
  if (!isIPv6 && given.includes(':')) throw ERR_INVALID_ARG_VALUE('url', 'Invalid port in url', input);
  const hostname = given === '' || given.length > 255 ? '' : canonicalHostname(given.toLowerCase(), input);
  url.host = url.port ? `${hostname}:${url.port}` : hostname;
  url.hostname = isIPv6 ? hostname.slice(1, -1) : hostname;
  const rest = excess + tail;
  return isIPv6 && !rest.startsWith('/') ? `/${rest}` : rest;
}

function readPathAndQuery(url: UrlFields, text: string, parseQuery: boolean): void {
  const mark = text.indexOf('?');
  const query = mark < 0 ? null : text.slice(mark + 1);
  if (mark >= 0) url.search = text.slice(mark);
  url.query = parseQuery ? querystring.parse(query) : query;
  if (mark !== 0 && text !== '') url.pathname = mark < 0 ? text : text.slice(0, mark);
}

export function pathOf({ pathname, search }: UrlFields): string | null {
  return pathname || search ? (pathname ?? '') + (search ?? '') : null;
}

export function parseInto(
  url: UrlFields,
  input: string,
  parseQuery: boolean,
  slashesDenoteHost: boolean,
): void {
  checkString(input, 'url');
  let text = trim(input);
  if (text.includes('\\')) text = text.replace(/^[^?#]+/, (beforeQuery) => beforeQuery.replaceAll('\\', '/'));

  // A request's target is taken as it is, with nothing escaped.
  if (!slashesDenoteHost && /^\/\/?(?!\/)[^?#@\s]*(?:\?[^#\s]*)?$/.test(text)) {
    readPathAndQuery(url, text, parseQuery);
    url.path = url.href = text;
    return;
  }

  const written = /^[a-z\d.+-]+:/i.exec(text)?.[0] ?? '';
  if (written !== '') url.protocol = written.toLowerCase();
  text = text.slice(written.length);
  if (url.protocol !== 'javascript:') {
    const hasSlashes =
      text.startsWith('//') && (slashesDenoteHost || written !== '' || /^\/\/[^@/]+@[^@/]/.test(text));
    if (hasSlashes) url.slashes = true;
    if (hasSlashes || (written !== '' && !isHierarchical(written)))
      text = readAuthority(url, text.slice(hasSlashes ? 2 : 0), input);
    text = escapeMatches(text, /[\t\n\r "'<>\\^`{|}]/g);
  }

  const hashAt = text.indexOf('#');
  if (hashAt >= 0) url.hash = text.slice(hashAt);
  readPathAndQuery(url, hashAt < 0 ? text : text.slice(0, hashAt), parseQuery);
  if (url.hostname && isHierarchical(url.protocol)) url.pathname ??= '/';
  url.path = pathOf(url);
  url.href = formatFields(url);
}

function formatAuthority({ auth, host, hostname, port }: UrlFields): string {
  if (!host && !hostname) return '';
  const credentials = auth ? `${querystring.escape(auth).replaceAll('%3A', ':')}@` : '';
  if (host) return credentials + host;
  const name = hostname!.includes(':') && !isBracketed(hostname!) ? `[${hostname}]` : hostname;
  return `${credentials}${name}${port ? `:${port}` : ''}`;
}

const withPrefix = (mark: string, text: string | null) =>
  !text || text[0] === mark ? text || '' : mark + text;

export function formatFields(url: UrlFields): string {
  const protocol = !url.protocol || url.protocol.endsWith(':') ? url.protocol || '' : `${url.protocol}:`;
  const authority = formatAuthority(url);
  const pathname = escapeMatches(url.pathname || '', /[#?]/g);
  const query = url.search ? '' : querystring.stringify(url.query);
  const search = withPrefix('?', (url.search || (query && `?${query}`)).replaceAll('#', '%23'));
  const suffix = search + withPrefix('#', url.hash);
  if (url.slashes || (authority !== '' && isHierarchical(protocol)))
    return `${protocol}//${authority}${withPrefix('/', pathname)}${suffix}`;
  return `${protocol}${protocol === 'file:' ? '//' : authority}${pathname}${suffix}`;
}
