import { checkBoolean, checkObject, checkOneOf, checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { process } from '../process/process.ts';
import { type MaybeTerminal, wantsColor } from './color-support.ts';
import { inspect } from './inspect.ts';

type Codes = [on: number | string, off: number];

const NORMAL_INTENSITY = 22;

function codesOf(format: unknown): Codes {
  if (typeof format === 'string' && format.startsWith('#')) {
    const channels =
      /^#(?:[\da-f]{3}){1,2}$/i.test(format) && format.slice(1).match(format.length === 4 ? /./g : /../g);
    if (!channels)
      throw ERR_INVALID_ARG_VALUE('format', format, 'must be a valid hex color (#RGB or #RRGGBB)');
    return [`38;2;${channels.map((hex) => Number.parseInt(hex.padEnd(2, hex), 16)).join(';')}`, 39];
  }
  const codes = inspect.colors[format as string];
  if (codes === undefined) checkOneOf(format, 'format', Object.getOwnPropertyNames(inspect.colors));
  return codes!;
}

function isStream(value: unknown): boolean {
  const like: Record<string, unknown> = Object(value);
  return typeof (like.write ?? like.pipe ?? like.getReader ?? like.getWriter) === 'function';
}

/** Where styled text inside `text` ends, the outer style has to start again. */
function resumeAfterNested(text: string, [on, off]: Codes): string {
  const close = `\x1b[${off}m`;
  // Bold and dim add up rather than replace each other, so the inner one has to be ended too.
  const resume = `${off === NORMAL_INTENSITY ? close : ''}\x1b[${on}m`;
  return text.replaceAll(close, (found, at: number) => (at + close.length < text.length ? resume : found));
}

export function styleText(
  format: unknown,
  text: string,
  options: { validateStream?: boolean; stream?: MaybeTerminal } = {},
): string {
  checkString(text, 'text');
  checkObject(options, 'options');
  const { validateStream = true } = options;
  checkBoolean(validateStream, 'options.validateStream');
  const stream = validateStream ? (options.stream ?? process.stdout) : undefined;
  if (validateStream && !isStream(stream))
    throw ERR_INVALID_ARG_TYPE('stream', ['ReadableStream', 'WritableStream', 'Stream'], stream);

  let opening = '';
  let closing = '';
  let inner = text;
  const hasEscapes = text.includes('\x1b');
  for (const name of Array.isArray(format) ? format : [format]) {
    if (name === 'none') continue;
    const codes = codesOf(name);
    opening += `\x1b[${codes[0]}m`;
    closing = `\x1b[${codes[1]}m${closing}`;
    if (hasEscapes) inner = resumeAfterNested(inner, codes);
  }
  return validateStream && !wantsColor(stream) ? text : opening + inner + closing;
}
