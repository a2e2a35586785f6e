// What HTTP/2 says about a field's name.

import { checkName } from '../http/sent-fields.ts';
import { intern } from '../intern.ts';
import { INVALID_PSEUDOHEADER } from './errors.ts';

export const sensitiveHeaders = Symbol('sensitiveHeaders');

export const SINGLE_VALUED = 1 << 0;
/** It concerns one hop, which HTTP/2 forbids. */
export const HOP_BY_HOP = 1 << 1;
/** The kinds of head in which a pseudo-field may stand. */
export const IN_REQUEST = 1 << 2;
export const IN_RESPONSE = 1 << 3;
export const PSEUDO = IN_REQUEST | IN_RESPONSE;

export interface Name {
  /** In lower case, and interned. */
  readonly key: string;
  /** How a packed field of this name begins. */
  readonly prefix: string;
  readonly traits: number;
  /** The number of the last packed block that had it. */
  seenIn: number;
}

const MAX_CACHED_NAMES = 512;
const MAX_CACHED_NAME_LENGTH = 64;

const special = new Map<string, Name>();
const cached = new Map<unknown, Name>();

const makeName = (key: string, traits: number): Name => ({
  key,
  prefix: [key, '\0'].join(''),
  traits,
  seenIn: 0,
});

function declare(names: string, traits: number): void {
  for (const key of intern(names.split(/\s+/))) special.set(key, makeName(key, traits));
}

declare(':authority :method :path :protocol :scheme', SINGLE_VALUED | IN_REQUEST);
declare(':status', SINGLE_VALUED | IN_RESPONSE);
declare('connection http2-settings keep-alive proxy-connection te transfer-encoding upgrade', HOP_BY_HOP);
declare(
  `access-control-allow-credentials access-control-max-age access-control-request-method age authorization
   content-encoding content-language content-length content-location content-md5 content-range content-type date dnt
   etag expires from host if-match if-modified-since if-none-match if-range if-unmodified-since last-modified
   location max-forwards proxy-authorization range referer retry-after tk upgrade-insecure-requests user-agent
   x-content-type-options`,
  SINGLE_VALUED,
);

function learn(text: string): Name {
  const lower = text.toLowerCase();
  let name = special.get(lower);
  if (name === undefined && lower.startsWith(':')) throw INVALID_PSEUDOHEADER(lower);
  name ??= makeName(checkName(lower).key, 0);
  if (cached.size === MAX_CACHED_NAMES) cached.clear();
  if (text.length <= MAX_CACHED_NAME_LENGTH) cached.set(text, name);
  return name;
}

/** Throws if `text` cannot name a field. */
export function nameOf(text: string): Name {
  return cached.get(text) ?? learn(`${text}`);
}

/** For the compatibility API, which forgives white space around a name. */
export function paddedNameOf(text: string): Name {
  return cached.get(text) ?? nameOf(text.trim());
}

export function paddedKeyOf(text: string): string {
  return cached.get(text)?.key ?? text.trim().toLowerCase();
}

export function isSingleValued(key: string): boolean {
  return ((special.get(key)?.traits ?? 0) & SINGLE_VALUED) !== 0;
}
