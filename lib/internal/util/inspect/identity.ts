// What an object is called: its class and its tag.
import { intrinsic } from '../types.ts';

const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn } = Object;

export const sourceOf = intrinsic<string>(Function.prototype, 'toString');

/** These keep their names even if a program replaces `constructor`. */
const STANDARD_CLASSES = new Map<object, string>(
  [
    Object,
    Array,
    Function,
    Map,
    Set,
    WeakMap,
    WeakSet,
    Promise,
    Date,
    RegExp,
    ArrayBuffer,
    DataView,
    Boolean,
    Number,
    String,
    Error,
    TypeError,
    RangeError,
    AggregateError,
  ].map((maker) => [maker.prototype, maker.name]),
);

export class Identity {
  /** Null for an object with no prototype. */
  readonly className: string | null;
  readonly tag: string;

  constructor(className: string | null, tag: string) {
    this.className = className;
    this.tag = tag;
  }

  /** " [tag]", unless that would only repeat `name`. */
  tagAfter(name: string | null): string {
    return this.tag === '' || this.tag === name ? '' : ` [${this.tag}]`;
  }

  /** "Foo(3) [tag]". `builtin` names an object that has no class. */
  title(builtin: string, size?: number): string {
    const { className, tag } = this;
    // A tag such as Intl.Locale is the class's name in full.
    const name =
      className !== null && tag.length > className.length + 1 && tag.endsWith(`.${className}`)
        ? tag
        : (className ?? builtin);
    const sized = size === undefined ? name : `${name}(${size})`;
    return (className === null ? `[${sized}: null prototype]` : sized) + this.tagAfter(name);
  }
}

/** Whether `prototype` belongs to one of the language's own classes, in any realm. */
export function isStandardPrototype(prototype: object): boolean {
  if (STANDARD_CLASSES.has(prototype)) return true;
  const maker: unknown = getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  if (typeof maker !== 'function' || !(maker.name in globalThis)) return false;
  return sourceOf(maker) === `function ${String(maker.name)}() { [native code] }`;
}

function claims(maker: unknown, value: object): maker is { name: unknown } {
  try {
    return typeof maker === 'function' && maker.name !== '' && value instanceof maker;
  } catch {
    return false;
  }
}

/** The name of the nearest constructor along the prototype chain that `value` is an instance of. */
export function classNameOf(value: object): string | undefined {
  for (let holder: object | null = value; holder !== null; holder = getPrototypeOf(holder)) {
    const standard = holder === value ? undefined : STANDARD_CLASSES.get(holder);
    if (standard !== undefined) return standard;
    if (!hasOwn(holder, 'constructor')) continue;
    const maker: unknown = getOwnPropertyDescriptor(holder, 'constructor')?.value;
    if (claims(maker, value)) return String(maker.name);
  }
  return undefined;
}

/** The object's Symbol.toStringTag, unless it will be listed among the properties anyway. */
export function tagOf(value: object, showHidden: boolean): string {
  try {
    const tag: unknown = (value as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
    if (typeof tag !== 'string') return '';
    const own = getOwnPropertyDescriptor(value, Symbol.toStringTag);
    return own !== undefined && (showHidden || own.enumerable) ? '' : tag;
  } catch {
    return '';
  }
}
