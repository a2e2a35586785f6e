// Reading a module's file, and telling which kind of module it is.
import { packageScope } from 'binding:resolve';
import { flag } from '../bootstrap/flags.ts';
import { lazy } from '../lazy.ts';
import { extname } from '../path/posix.ts';
import { interceptors } from './interceptors.ts';

const fs = lazy(() => import('../../fs.ts'));
const typescript = lazy(() => import('./typescript.ts'));

export function withoutByteOrderMark(text: string): string {
  return text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
}

export function readSource(filename: string): string {
  interceptors.reading?.(filename);
  // Through the public function, which tools replace to supply files of their own.
  const source = fs().default.readFileSync(filename, 'utf8') as string;
  // That is how its byte order mark reads as UTF-8.
  if (source.startsWith('\ufffd\ufffd')) throw new SyntaxError(`${filename} is UTF-16: save it as UTF-8`);
  return source;
}

export function parseJsonModule(source: string, filename: string): unknown {
  try {
    return JSON.parse(withoutByteOrderMark(source));
  } catch (error) {
    (error as Error).message = `${filename}: ${(error as Error).message}`;
    throw error;
  }
}

export const stripsTypes = (): boolean => !flag('--no-strip-types') && !flag('--no-experimental-strip-types');

/** What a file's name or package says that it is. Undefined and 'typescript' leave the rest to its syntax. */
export function declaredFormat(filename: string): string | undefined {
  const match = /^(?:\.([cm]?)([jt])s)?$/.exec(extname(filename));
  if (match === null) return undefined;
  const { 1: prefix, 2: language } = match;
  const type = prefix ? (prefix === 'c' ? 'commonjs' : 'module') : packageScope(filename)[1];
  const system = type === 'commonjs' || type === 'module' ? type : undefined;
  if (language !== 't' || !stripsTypes()) return system;
  return system ? `${system}-typescript` : 'typescript';
}

/** A module's source and format, once any types are gone. */
export function asJavaScript(
  source: string,
  format: string | undefined,
  name: string,
): [source: string, format: string | undefined] {
  const text = withoutByteOrderMark(source);
  if (!format?.endsWith('typescript')) return [text, format];
  return [typescript().javaScriptOf(text, name), format.slice(0, -'-typescript'.length) || undefined];
}
