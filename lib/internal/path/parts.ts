// What POSIX and Windows paths have in common, once the root has been set aside.
import { checkObject } from '../check.ts';

export interface ParsedPath {
  root: string;
  dir: string;
  base: string;
  ext: string;
  name: string;
}

export const SLASH = 0x2f;
export const BACKSLASH = 0x5c;
const DOT = 0x2e;

/** Drops empty and `.` segments and applies `..`. Those that climb past the start stay only if `relative`. */
export function collapse(path: string, relative: boolean, separator: string): string {
  // The start and end of each segment that is kept, so that neighbours can be copied in one slice.
  const bounds: number[] = [];
  const mark = separator.charCodeAt(0);
  let result = '';
  for (let start = 0, end = 0; start < path.length; start = end + 1) {
    for (end = start; end < path.length && path.charCodeAt(end) !== mark; ) end++;
    const size = end - start;
    const dots = size <= 2 && path.charCodeAt(start) === DOT && path.charCodeAt(end - 1) === DOT ? size : 0;
    if (dots === 0 && end > start) {
      bounds.push(start, end);
    } else if (dots === 2 && bounds.length > 0) {
      bounds.pop();
      bounds.pop();
    } else if (dots === 2 && relative) {
      result += result === '' ? '..' : `${separator}..`;
    }
  }
  for (let i = 0; i < bounds.length; i += 2) {
    const start = bounds[i];
    while (i + 2 < bounds.length && bounds[i + 2] === bounds[i + 1] + 1) i += 2;
    result += (result === '' ? '' : separator) + path.slice(start, bounds[i + 1]);
  }
  return result;
}

// In the next two, `/` always separates, and so does the character `other`.

/** Steps back from `end` over separators, but not past `floor`. */
export function backOverSeparators(path: string, end: number, floor: number, other: number): number {
  for (; end > floor; end--) {
    const code = path.charCodeAt(end - 1);
    if (code !== SLASH && code !== other) break;
  }
  return end;
}

/** Steps back from `end` to the start of its segment, but not past `floor`. */
export function backOverName(path: string, end: number, floor: number, other: number): number {
  for (; end > floor; end--) {
    const code = path.charCodeAt(end - 1);
    if (code === SLASH || code === other) break;
  }
  return end;
}

/** The last segment after `floor`, without `suffix` unless that is all of it. */
export function lastSegment(path: string, floor: number, other: number, suffix?: string): string {
  if (suffix === path) return '';
  const end = backOverSeparators(path, path.length, floor, other);
  const name = path.slice(backOverName(path, end, floor, other), end);
  if (!suffix || suffix.length > path.length || name === suffix) return name;
  if (name.endsWith(suffix)) return name.slice(0, -suffix.length);
  // Node keeps trailing separators when the suffix swallows the whole name and more.
  return suffix.endsWith(name) ? path.slice(end - name.length) : name;
}

/** The extension of the last segment after `floor`, found in one pass. */
export function extensionOf(path: string, floor: number, other: number): string {
  const end = backOverSeparators(path, path.length, floor, other);
  for (let at = end - 1; at > floor; at--) {
    const code = path.charCodeAt(at);
    if (code === SLASH || code === other) break;
    if (code !== DOT) continue;
    // Neither a leading dot nor the second of `..` starts an extension.
    const start = at === end - 1 && path.charCodeAt(at - 1) === DOT ? at - 1 : at;
    return backOverSeparators(path, start, floor, other) < start || start === floor
      ? ''
      : path.slice(at, end);
  }
  return '';
}

/** Splits what follows the first `rootLength` characters. */
export function parseAfterRoot(path: string, rootLength: number, other: number): ParsedPath {
  const root = path.slice(0, rootLength);
  const end = backOverSeparators(path, path.length, rootLength, other);
  const start = backOverName(path, end, rootLength, other);
  const base = path.slice(start, end);
  const ext = extensionOf(path, start, other);
  const dir = start > rootLength ? path.slice(0, start - 1) : root;
  return { root, dir, base, ext, name: path.slice(start, end - ext.length) };
}

export function joinParsed(pathObject: Partial<ParsedPath>, separator: string): string {
  checkObject(pathObject, 'pathObject');
  const { root, dir, base, name, ext } = pathObject;
  const file = base || `${name || ''}${ext ? (ext[0] === '.' ? ext : `.${ext}`) : ''}`;
  if (!dir || dir === root) return root ? `${root}${file}` : file;
  return `${dir}${separator}${file}`;
}
