// url.resolve. It follows RFC 3986 except for protocols such as mailto:, whose host acts as the first segment
// of the path.
import { isHierarchical, pathOf, type UrlFields } from './legacy-parse.ts';

const segmentsOf = (pathname: string | null) => (pathname ? pathname.split('/') : []);

function assign(target: UrlFields, source: UrlFields, ...keys: (keyof UrlFields)[]): void {
  for (const key of keys) (target as Record<keyof UrlFields, unknown>)[key] = source[key];
}

function switchProtocol(result: UrlFields, reference: UrlFields): void {
  if (!isHierarchical(reference.protocol)) {
    Object.assign(result, reference);
    return;
  }
  assign(result, reference, 'protocol', 'search', 'query', 'auth', 'port', 'pathname');
  let host = reference.host || '';
  if (host === '' && reference.protocol !== 'file:') {
    // In "http:a/b" the first segment that is not empty is the host.
    const [, first, rest] = /^\/*([^/]*)(.*)$/s.exec(reference.pathname ?? '')!;
    host = first;
    result.pathname = rest.replace(/^\/?\/?/, '/');
  }
  result.host = host;
  result.hostname = reference.hostname || (reference.protocol === 'file:' ? reference.host : host);
  result.slashes ||= reference.slashes;
  result.path = pathOf(result) ?? result.path;
}

function removeDotSegments(segments: string[], isRooted: boolean): string[] {
  const kept: string[] = [];
  let climbs = 0;
  for (const segment of segments) {
    if (segment === '..' && kept.pop() === undefined) climbs++;
    if (segment !== '.' && segment !== '..') kept.push(segment);
  }
  return isRooted ? kept : new Array<string>(climbs).fill('..').concat(kept);
}

/** The segments of a URL whose host counts as the first of them. */
function withHostAsSegment(segments: string[], host: string | null): string[] {
  return host ? [host, ...segments.slice(segments[0] === '' ? 1 : 0)] : segments;
}

function takeHost(result: UrlFields, segment: string | null): void {
  const [auth, host] = segment && segment.indexOf('@') > 0 ? segment.split('@') : [result.auth, segment];
  Object.assign(result, { auth, host, hostname: host });
}

/** Takes the host of the reference, if it has one, and returns the segments of the merged path. */
function mergeWith(
  result: UrlFields,
  reference: UrlFields,
  ours: string[],
  theirs: string[],
  replaces: boolean,
): string[] {
  assign(result, reference, 'search', 'query');
  if (!replaces) return ours.slice(0, -1).concat(theirs);
  if (reference.host !== null) {
    if (result.host !== reference.host) result.auth = null;
    assign(result, reference, 'host', 'port');
  }
  if (reference.hostname !== null) {
    if (result.hostname !== reference.hostname) result.auth = null;
    result.hostname = reference.hostname;
  }
  return theirs;
}

function resolvePath(result: UrlFields, given: UrlFields): void {
  let reference = given;
  const isAbsolute = Boolean(reference.host || reference.pathname?.startsWith('/'));
  const baseIsRooted = Boolean(result.pathname?.startsWith('/') || (result.host && reference.pathname));
  const stopsAtRoot = isAbsolute || baseIsRooted;
  let isRooted = stopsAtRoot;
  let ours = segmentsOf(result.pathname);
  let theirs = segmentsOf(reference.pathname);

  const hostIsSegment = Boolean(result.protocol) && !isHierarchical(result.protocol);
  if (hostIsSegment) {
    ours = withHostAsSegment(ours, result.host);
    Object.assign(result, { host: '', hostname: '', port: null });
    if (reference.protocol) {
      theirs = withHostAsSegment(theirs, reference.host);
      reference = { ...given, host: null, hostname: null, port: null };
      result.auth = null;
    }
    isRooted &&= theirs[0] === '' || ours[0] === '';
  }

  let segments = ours;
  if (isAbsolute || theirs.length > 0) {
    segments = mergeWith(result, reference, ours, theirs, isAbsolute);
  } else if (reference.search !== null) {
    if (hostIsSegment) takeHost(result, ours[0] ?? null);
    assign(result, reference, 'search', 'query');
    result.path = pathOf(result);
    return;
  }
  if (segments.length === 0) {
    result.pathname = null;
    result.path = result.search ? `/${result.search}` : null;
    return;
  }

  const last = segments.at(-1);
  const endsInDots =
    (last === '.' || last === '..') && Boolean(result.host || reference.host || segments.length > 1);
  segments = removeDotSegments(segments, stopsAtRoot);
  if (isRooted && segments[0] !== '') segments.unshift('');
  if ((last === '' || endsInDots) && !segments.join('/').endsWith('/')) segments.push('');
  const startsAtRoot = segments[0] === '';
  if (hostIsSegment) takeHost(result, startsAtRoot ? '' : (segments.shift() ?? ''));
  if (!startsAtRoot && result.host && segments.length > 0) segments.unshift('');

  result.pathname = segments.length === 0 ? null : segments.join('/');
  result.path = result.pathname === null ? result.search : result.pathname + (result.search ?? '');
  result.auth = reference.auth || result.auth;
  result.slashes ||= reference.slashes;
}

/** Turns `result`, a copy of the base, into the URL that `reference` names. Its `href` is left as it was. */
export function applyReference(result: UrlFields, reference: UrlFields): void {
  result.hash = reference.hash;
  if (reference.href === '') return;
  if (reference.slashes && !reference.protocol) {
    Object.assign(result, reference, { protocol: result.protocol });
    if (result.hostname && !result.pathname && isHierarchical(result.protocol))
      result.path = result.pathname = '/';
  } else if (reference.protocol && reference.protocol !== result.protocol) {
    switchProtocol(result, reference);
  } else {
    resolvePath(result, reference);
  }
}
