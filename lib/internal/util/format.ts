// printf-style formatting, as console.log does it.
import { proxyTarget } from 'binding:util';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { isStandardPrototype } from './inspect/identity.ts';
import { numeral } from './inspect/literals.ts';
import { defaults, type InspectOptions, inspect } from './inspect.ts';
import { isProxy } from './types.ts';

const PERCENT = 0x25;

type Options = InspectOptions | undefined;

function number(value: number | bigint, options: Options): string {
  return numeral(value, options?.numericSeparator ?? defaults.numericSeparator);
}

/** Whether the program, not the language, says how this object turns into a string. */
function convertsItself(value: object): boolean {
  let target: object | null = value;
  while (isProxy(target)) target = proxyTarget(target!) as object | null;
  if (target === null) return false;
  const methods = ['toString', Symbol.toPrimitive].filter(
    (key) => typeof Reflect.get(target, key) === 'function',
  );
  for (let holder: object | null = target; holder !== null; holder = Object.getPrototypeOf(holder)) {
    if (methods.some((key) => Object.hasOwn(holder!, key)))
      return holder === target || !isStandardPrototype(holder);
  }
  return false;
}

function asString(value: unknown, options: Options): string {
  if (typeof value === 'number' || typeof value === 'bigint') return number(value, options);
  if (typeof value !== 'object' || value === null || convertsItself(value)) return String(value);
  return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
}

function asJSON(value: unknown): string {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    if (error instanceof TypeError && error.message.startsWith('Converting circular structure'))
      return '[Circular]';
    throw error;
  }
}

function asNumber(value: unknown, parse: (value: string) => number, options: Options): string {
  return typeof value === 'symbol' ? 'NaN' : number(parse(value as string), options);
}

/** Undefined if `letter` names no conversion. */
function convert(letter: string, value: unknown, options: Options): string | undefined {
  switch (letter) {
    case 's':
      return typeof value === 'string' ? value : asString(value, options);
    case 'd':
      return typeof value === 'number' || typeof value === 'bigint'
        ? number(value, options)
        : asNumber(value, Number, options);
    case 'i':
      return typeof value === 'bigint' ? number(value, options) : asNumber(value, Number.parseInt, options);
    case 'f':
      return asNumber(value, Number.parseFloat, options);
    case 'j':
      return asJSON(value);
    case 'o':
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case 'O':
      return inspect(value, options);
    case 'c':
      return '';
    default:
      return undefined;
  }
}

export function formatList(options: Options, values: readonly unknown[]): string {
  const template = values[0];
  let text = '';
  let used = 0;
  if (typeof template === 'string') {
    if (values.length === 1) return template;
    used = 1;
    let copied = 0;
    for (let at = 0; at < template.length - 1; at++) {
      if (template.charCodeAt(at) !== PERCENT) continue;
      const letter = template[++at];
      const filling =
        letter === '%' ? letter : used < values.length ? convert(letter, values[used], options) : undefined;
      if (filling === undefined) continue;
      if (letter !== '%') used++;
      if (copied < at - 1) text += template.slice(copied, at - 1);
      text += filling;
      copied = at + 1;
    }
    if (copied < template.length) text += template.slice(copied);
  }
  for (; used < values.length; used++) {
    const value = values[used];
    text += (used === 0 ? '' : ' ') + (typeof value === 'string' ? value : inspect(value, options));
  }
  return text;
}

export function format(...args: unknown[]): string {
  return formatList(undefined, args);
}

export function formatWithOptions(inspectOptions: object, ...args: unknown[]): string {
  if (typeof inspectOptions !== 'object' || inspectOptions === null) {
    throw ERR_INVALID_ARG_TYPE('inspectOptions', 'object', inspectOptions);
  }
  return formatList(inspectOptions, args);
}
