import { checkString } from '../check.ts';
import { lazy } from '../lazy.ts';
import {
  backOverName,
  backOverSeparators,
  collapse,
  extensionOf,
  joinParsed,
  lastSegment,
  type ParsedPath,
  parseAfterRoot,
  SLASH,
} from './parts.ts';

const processModule = lazy(() => import('../process/process.ts'));

/** A doubled slash, or a `.` or `..` segment after a slash. */
const REDUNDANT = /\/(?:\/|\.\.?(?:\/|$))/;

export function isAbsolute(path: string): boolean {
  checkString(path, 'path');
  return path.charCodeAt(0) === SLASH;
}

export function normalize(path: string): string {
  const absolute = isAbsolute(path);
  if (path === '') return '.';
  if (!REDUNDANT.test(path) && !path.startsWith('./')) return path;
  const body = collapse(path, !absolute, '/');
  if (absolute && body === '') return '/';
  return `${absolute ? '/' : ''}${body || '.'}${path.endsWith('/') ? '/' : ''}`;
}

export function resolve(...paths: string[]): string {
  let joined = '';
  for (let i = paths.length - 1; joined.charCodeAt(0) !== SLASH && i >= -1; i--) {
    const path = i < 0 ? processModule().process.cwd() : paths[i];
    if (typeof path !== 'string') checkString(path, `paths[${i}]`);
    if (path !== '') joined = joined === '' ? path : `${path}/${joined}`;
  }
  const normal = normalize(joined);
  return normal.length > 1 && joined.endsWith('/') ? normal.slice(0, -1) : normal;
}

export function join(...paths: string[]): string {
  let joined = '';
  for (const path of paths) {
    checkString(path, 'path');
    if (path !== '') joined = joined === '' ? path : `${joined}/${path}`;
  }
  return normalize(joined);
}

const endsName = (path: string, at: number) => at === path.length || path.charCodeAt(at) === SLASH;

export function relative(from: string, to: string): string {
  checkString(from, 'from');
  checkString(to, 'to');
  if (from === to) return '';
  const source = resolve(from);
  const target = resolve(to);
  const shortest = Math.min(source.length, target.length);
  let alike = 1;
  while (alike < shortest && source.charCodeAt(alike) === target.charCodeAt(alike)) alike++;
  // Where the name of the last directory that they share ends.
  const fork =
    endsName(source, alike) && endsName(target, alike) ? alike : backOverName(source, alike, 1, SLASH) - 1;
  let up = '';
  for (let at = fork; at < source.length - 1; at++) if (source.charCodeAt(at) === SLASH) up += '../';
  const down = target.slice(fork + 1);
  return down === '' ? up.slice(0, -1) : up + down;
}

export function dirname(path: string): string {
  const absolute = isAbsolute(path);
  const start = backOverName(path, backOverSeparators(path, path.length, 1, SLASH), 1, SLASH);
  if (start <= 1) return absolute ? '/' : '.';
  return absolute && start === 2 ? '//' : path.slice(0, start - 1);
}

export function basename(path: string, suffix?: string): string {
  if (suffix !== undefined) checkString(suffix, 'suffix');
  checkString(path, 'path');
  return lastSegment(path, 0, SLASH, suffix);
}

export function extname(path: string): string {
  checkString(path, 'path');
  return extensionOf(path, 0, SLASH);
}

export function parse(path: string): ParsedPath {
  return parseAfterRoot(path, isAbsolute(path) ? 1 : 0, SLASH);
}

export function format(pathObject: Partial<ParsedPath>): string {
  return joinParsed(pathObject, '/');
}

export function toNamespacedPath(path: string): string {
  return path;
}
