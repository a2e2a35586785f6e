import { checkString } from '../check.ts';
import { process } from '../process/process.ts';
import {
  BACKSLASH,
  backOverName,
  backOverSeparators,
  collapse,
  extensionOf,
  joinParsed,
  lastSegment,
  type ParsedPath,
  parseAfterRoot,
} from './parts.ts';

const SEPARATORS = /[\\/]/;
const DRIVE = /^[a-z]:/i;
const SHARE = /^[\\/]{2}([^\\/]+)[\\/]+([^\\/]+)/;
/** Names that mean a device in any folder. */
const RESERVED = /^(?:CON|PRN|AUX|NUL|(?:COM|LPT)[1-9¹²³]):/i;

interface Root {
  /** A drive, a share or a namespace prefix, with backslashes. */
  device: string;
  absolute: boolean;
  /** What follows the device. */
  rest: string;
}

function splitRoot(path: string): Root {
  const share = SHARE.exec(path);
  if (share !== null) {
    const [whole, server, name] = share;
    if (server === '.' || server === '?')
      return { device: `\\\\${server}`, absolute: true, rest: path.slice(4) };
    return { device: `\\\\${server}\\${name}`, absolute: true, rest: path.slice(whole.length) };
  }
  const device = DRIVE.exec(path)?.[0] ?? '';
  const rest = path.slice(device.length);
  return { device, absolute: SEPARATORS.test(rest.charAt(0)), rest };
}

/** How much of `path` is its root as written, with one separator after it. */
function rootLength(path: string): number {
  const device = (SHARE.exec(path) ?? DRIVE.exec(path))?.[0].length ?? 0;
  return device + (SEPARATORS.test(path.charAt(device)) ? 1 : 0);
}

const driveLength = (path: string) => (DRIVE.test(path) ? 2 : 0);
const collapseRest = ({ rest, absolute }: Root) => collapse(rest.replaceAll('/', '\\'), !absolute, '\\');

export function isAbsolute(path: string): boolean {
  checkString(path, 'path');
  return /^(?:[a-z]:)?[\\/]/i.test(path);
}

export function normalize(path: string): string {
  checkString(path, 'path');
  if (path === ':') return path;
  const root = splitRoot(path);
  const isNamespaced = root.absolute && root.device.length === 3;
  const reserved = RESERVED.exec(isNamespaced ? root.rest : path)?.[0];
  if (reserved !== undefined) {
    root.rest = (isNamespaced ? root.rest : path).slice(reserved.length);
    root.device = (isNamespaced ? '\\\\?\\' : '.\\') + reserved;
  }
  let tail = collapseRest(root) || (root.absolute ? '' : '.');
  if (tail !== '' && SEPARATORS.test(path.slice(-1))) tail += '\\';
  if (root.absolute) return `${root.device}\\${tail}`;
  // A relative path must not come out looking like a drive or a device.
  const couldPassForDevice = root.device === '' && (DRIVE.test(tail) || /:(?:[\\/]|$)/.test(path));
  return (couldPassForDevice ? '.\\' : root.device) + tail;
}

function workingDirectoryOn(device: string): string {
  if (device === '') return process.cwd();
  const path = process.env[`=${device}`] || process.cwd();
  return path[2] === '\\' && path.slice(0, 2).toLowerCase() !== device.toLowerCase() ? `${device}\\` : path;
}

export function resolve(...paths: string[]): string {
  const result: Root = { device: '', absolute: false, rest: '' };
  for (let i = paths.length - 1; i >= -1 && !(result.absolute && result.device !== ''); i--) {
    const path = i < 0 ? workingDirectoryOn(result.device) : paths[i];
    checkString(path, `paths[${i}]`);
    const { device, absolute, rest } = splitRoot(path);
    if (device !== '' && result.device !== '' && device.toLowerCase() !== result.device.toLowerCase())
      continue;
    result.device ||= device;
    if (!result.absolute) Object.assign(result, { absolute, rest: `${rest}\\${result.rest}` });
  }
  return `${result.device}${result.absolute ? '\\' : ''}${collapseRest(result)}` || '.';
}

export function join(...paths: string[]): string {
  for (const path of paths) checkString(path, 'path');
  const parts = paths.filter((path) => path !== '');
  let joined = parts.join('\\');
  // Only a first part that names a server can start a share.
  if (!/^[\\/]{2}[^\\/]/.test(parts[0])) joined = joined.replace(/^[\\/]{2,}/, '\\');
  return joined.split('\\').some((part) => RESERVED.test(part))
    ? joined.replaceAll('/', '\\')
    : normalize(joined);
}

export function relative(from: string, to: string): string {
  checkString(from, 'from');
  checkString(to, 'to');
  const destination = resolve(to);
  const [source, target] = [resolve(from), destination].map((path) => path.split('\\').filter(Boolean));
  let shared = 0;
  while (shared < source.length && source[shared].toLowerCase() === target[shared]?.toLowerCase()) shared++;
  if (shared === 0 && source.length > 0 && target.length > 0) return destination;
  return [...source.slice(shared).fill('..'), ...target.slice(shared)].join('\\');
}

export function toNamespacedPath(path: string): string {
  if (typeof path !== 'string' || path === '') return path;
  const resolved = resolve(path);
  if (resolved.length <= 2) return path;
  if (/^\\\\[^?.]/.test(resolved)) return `\\\\?\\UNC\\${resolved.slice(2)}`;
  return /^[a-z]:\\/i.test(resolved) ? `\\\\?\\${resolved}` : resolved;
}

export function dirname(path: string): string {
  checkString(path, 'path');
  const root = rootLength(path);
  const start = backOverName(path, backOverSeparators(path, path.length, root, BACKSLASH), root, BACKSLASH);
  return path.slice(0, Math.max(start - 1, root)) || '.';
}

export function basename(path: string, suffix?: string): string {
  if (suffix !== undefined) checkString(suffix, 'suffix');
  checkString(path, 'path');
  return lastSegment(path, driveLength(path), BACKSLASH, suffix);
}

export function extname(path: string): string {
  checkString(path, 'path');
  return extensionOf(path, driveLength(path), BACKSLASH);
}

export function format(pathObject: Partial<ParsedPath>): string {
  return joinParsed(pathObject, '\\');
}

export function parse(path: string): ParsedPath {
  checkString(path, 'path');
  return parseAfterRoot(path, rootLength(path), BACKSLASH);
}
