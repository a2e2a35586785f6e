// The text that stands for an error: its stack, under a heading that names its real class.
import { intrinsic, isError } from '../types.ts';
import type { Identity } from './identity.ts';
import { indented } from './layout.ts';
import type { Key, Printer } from './printer.ts';
import { FRAME_START, foldRecursion, foldShared, isLong, paintFrames } from './stack.ts';

const headingOf = intrinsic<string>(Error.prototype, 'toString');
const genericNameOf = intrinsic<string>(Object.prototype, 'toString');

const UNREADABLE = Symbol('unreadable');

function read(error: Error, key: string): unknown {
  try {
    return Reflect.get(error, key);
  } catch {
    return UNREADABLE;
  }
}

/** Undefined if the error is too broken to describe itself. */
function stackOf(error: Error, printer: Printer): string | undefined {
  const stack = read(error, 'stack');
  if (typeof stack === 'string' && stack !== '') return stack;
  try {
    if (!stack || stack === UNREADABLE) return headingOf(error);
    // It is on no level, so it is neither cut off nor put on one line.
    return `${headingOf(error)}\n    ${printer.within(error, () => printer.nested(stack, Number.NaN, 4))}`;
  } catch {
    return undefined;
  }
}

/** Puts the class and tag into the heading, where that is still the one that V8 wrote. */
function retitle(stack: string, name: unknown, identity: Identity): string {
  if (name === identity.className && identity.tag === '') return stack;
  const shown = String(name);
  const replaceName = (text: string, replacement: string) => text.replace(shown, () => replacement);
  const text = typeof name === 'string' ? stack : replaceName(stack, `${shown} [${identity.title('Error')}]`);
  let written: string | undefined = shown;
  if (identity.className === null) {
    written = /^[A-Z][\w [\]()-]+(?=:|\n\s+at)|^[\w-]*Error$/.exec(text)?.[0];
  } else if (
    !shown.endsWith('Error') ||
    !text.startsWith(shown) ||
    !':\n'.includes(text.charAt(shown.length))
  ) {
    return text;
  }
  const title = identity.title(written ?? 'Error');
  if (!title.includes(shown)) return replaceName(text, `${title} [${shown}]`);
  return written === undefined ? `${title}: ${text}` : text.replace(written, () => title);
}

function restyle(trace: string, error: Error, printer: Printer): string {
  const cause = read(error, 'cause');
  if (cause === undefined && !printer.colors && !isLong(trace)) return trace;
  const frames = trace.split('\n');
  const causeStack = isError(cause) ? read(cause, 'stack') : undefined;
  if (typeof causeStack === 'string' && causeStack.includes(FRAME_START)) {
    foldShared(frames, causeStack.slice(causeStack.indexOf(FRAME_START) + 1).split('\n'), printer.paint);
  }
  const folded = foldRecursion(frames, printer.paint);
  return (printer.colors ? paintFrames(folded, printer.paint) : folded).join('\n');
}

/** Leaves out the properties that the stack shows already, and adds those that hold other errors. */
function keysBeside(stack: string, error: Error, keys: Key[], showHidden: boolean): Key[] {
  const chosen = keys.filter((key) => {
    if (showHidden || (key !== 'name' && key !== 'message' && key !== 'stack')) return true;
    const value = read(error, key);
    return typeof value === 'string' ? !stack.includes(value) : value === UNREADABLE;
  });
  const related = Object.hasOwn(error, 'cause') ? ['cause'] : [];
  if (Object.hasOwn(error, 'errors') && Array.isArray(read(error, 'errors'))) related.push('errors');
  if (Object.hasOwn(error, 'error') && Object.hasOwn(error, 'suppressed'))
    related.push('error', 'suppressed');
  return chosen.concat(related.filter((key) => !chosen.includes(key)));
}

export function describeError(
  error: Error,
  identity: Identity,
  keys: Key[],
  printer: Printer,
): [string, Key[]] {
  const original = stackOf(error, printer);
  if (original === undefined) return [genericNameOf(error), keys];
  const name = read(error, 'name');
  const stack = retitle(original, name === UNREADABLE ? 'Error' : (name ?? 'Error'), identity);

  // A message may hold lines that look like frames.
  const message = read(error, 'message');
  const messageAt = typeof message === 'string' ? stack.indexOf(message) : -1;
  const traceAt = stack.indexOf(FRAME_START, messageAt > 0 ? messageAt + (message as string).length : 0);
  const text =
    traceAt < 0
      ? `[${stack}]`
      : stack.slice(0, traceAt + 1) + restyle(stack.slice(traceAt + 1), error, printer);
  return [indented(text, printer.indent), keysBeside(original, error, keys, printer.showHidden)];
}
