// One walk over a value. A `level` counts the containers that enclose the value at hand.
import { constructorName, proxyHandler, proxyTarget } from 'binding:util';
import { isStackOverflow } from '../../errors/overflow.ts';
import { kInspect } from '../interface.ts';
import { displayWidth } from '../terminal-text.ts';
import { isModuleNamespaceObject, isProxy, isRegExp } from '../types.ts';
import { classNameOf, Identity, isStandardPrototype, tagOf } from './identity.ts';
import { arrange, indented, newline, type Page } from './layout.ts';
import { counted, numeral, propertyName, quote } from './literals.ts';
import { genericTitle, type Outline, outlineOf } from './outline.ts';
import type { Paint } from './style.ts';

const { getOwnPropertyDescriptor, getPrototypeOf, hasOwn } = Object;

export type Key = string | symbol;

export interface Settings {
  stylize: Paint;
  showHidden: boolean;
  depth: number | null;
  colors: boolean;
  customInspect: boolean;
  showProxy: boolean;
  maxArrayLength: number;
  maxStringLength: number;
  breakLength: number;
  compact: boolean | number;
  sorted: boolean | ((a: string, b: string) => number);
  getters: boolean | 'get' | 'set';
  numericSeparator: boolean;
}

/** Once this much text has been made at one indentation, containers are no longer opened. */
const TEXT_BUDGET = 2 ** 27;

/** The options without anything of this realm, for code that may come from another. */
function isolated(settings: Settings): object {
  const primitives = Object.entries(settings).filter(([, value]) => Object(value) !== value);
  const stylize: Paint = (text, role) => {
    try {
      return `${settings.stylize(text, role)}`;
    } catch {
      return text;
    }
  };
  return Object.assign(Object.create(null), Object.fromEntries(primitives), {
    stylize: Object.setPrototypeOf(stylize, null),
  });
}

export class Printer implements Page {
  readonly paint: Paint;
  readonly showHidden: boolean;
  readonly colors: boolean;
  readonly maxArrayLength: number;
  readonly breakLength: number;
  readonly compact: boolean | number;
  indent = 0;
  /** The level of the entries of the container opened last. */
  lastLevel = 0;
  /** The buffer of the typed array being shown, whose bytes need no repeating. */
  bufferOnShow: ArrayBufferLike | undefined = undefined;

  readonly #settings: Settings;
  readonly #inspect: unknown;
  readonly #ancestors: object[] = [];
  readonly #textAtIndent: number[] = [];
  #references: Map<object, number> | undefined;
  #maxLevel: number;

  /** `inspect` is what custom inspection functions are handed. */
  constructor(settings: Settings, inspect: unknown) {
    this.paint = settings.stylize;
    this.showHidden = settings.showHidden;
    this.colors = settings.colors;
    this.maxArrayLength = settings.maxArrayLength;
    this.breakLength = settings.breakLength;
    this.compact = settings.compact;
    this.#settings = settings;
    this.#inspect = inspect;
    this.#maxLevel = settings.depth === null ? Infinity : settings.depth;
  }

  show(value: unknown, level: number): string {
    if (typeof value === 'object' ? value === null : typeof value !== 'function')
      return this.primitive(value);
    const object = value as object;
    if (isProxy(object)) return this.#proxy(object, level);
    return this.#custom(object, object, level) ?? this.#structure(object, level);
  }

  /** Shows a value whose lines start `step` columns further in. */
  nested(value: unknown, level: number, step = 2): string {
    this.indent += step;
    const text = this.show(value, level);
    this.indent -= step;
    return text;
  }

  /** Runs `work` with `owner` counting as an enclosing object, so that a way back to it is a cycle. */
  within<T>(owner: object, work: () => T): T {
    const count = this.#ancestors.push(owner);
    try {
      return work();
    } finally {
      this.#ancestors.length = count - 1;
    }
  }

  primitive(value: unknown, paint = this.paint): string {
    if (typeof value === 'string') return this.#string(value, paint);
    if (typeof value === 'number') return paint(numeral(value, this.#settings.numericSeparator), 'number');
    if (typeof value === 'bigint') return paint(numeral(value, this.#settings.numericSeparator), 'bigint');
    return paint(String(value), value === null ? 'null' : typeof value);
  }

  /** Shows what a property holds. */
  slot(receiver: object, property: PropertyDescriptor, level: number, step: number): string {
    const { value, get, set } = property;
    if (get === undefined && set === undefined) return this.nested(value, level, step);
    const kind = get === undefined ? 'Setter' : set === undefined ? 'Getter' : 'Getter/Setter';
    const { getters } = this.#settings;
    if (get === undefined || (getters !== true && getters !== (set === undefined ? 'get' : 'set'))) {
      return this.paint(`[${kind}]`, 'special');
    }
    const { indent } = this;
    let text: string;
    try {
      const result: unknown = Reflect.apply(get, receiver, []);
      text = this.nested(result, level);
      if (Object(result) === result) return `${this.paint(`[${kind}]`, 'special')} ${text}`;
    } catch (error) {
      this.indent = indent;
      text = `<Inspection threw (${this.nested(error, level)})>`;
    }
    return `${this.paint(`[${kind}:`, 'special')} ${text}${this.paint(']', 'special')}`;
  }

  #string(whole: string, paint: Paint): string {
    const excess = whole.length - this.#settings.maxStringLength;
    const text = excess > 0 ? whole.slice(0, this.#settings.maxStringLength) : whole;
    const note = excess > 0 ? `... ${counted(excess, 'more character')}` : '';
    const isLong = text.length > 16 && text.length > this.breakLength - this.indent - 4;
    if (!isLong || this.compact === true) return paint(quote(text), 'string') + note;
    const lines: string[] = [];
    for (let start = 0; start < text.length; ) {
      const end = text.indexOf('\n', start) + 1 || text.length;
      lines.push(paint(quote(text.slice(start, end)), 'string'));
      start = end;
    }
    return lines.join(` +${newline(this.indent + 2)}`) + note;
  }

  /** No trap is ever run: only what lies behind the proxy is read. */
  #proxy(proxy: object, level: number): string {
    const revoked = () => this.paint('<Revoked Proxy>', 'special');
    let target = proxyTarget(proxy) as object | null;
    if (target === null) return revoked();
    if (this.#settings.showProxy) {
      if (level > this.#maxLevel) return this.paint('Proxy [Array]', 'special');
      const parts = [this.nested(target, level + 1), this.nested(proxyHandler(proxy), level + 1)];
      return arrange(this, { label: '', open: 'Proxy [', close: ']' }, parts, this.lastLevel - level - 1);
    }
    let layers = 1;
    for (; isProxy(target); layers++) target = proxyTarget(target!) as object | null;
    const custom = target === null ? undefined : this.#custom(target, proxy, level);
    if (custom !== undefined) return custom;
    const inner = target === null ? revoked() : this.#structure(target, level);
    if (this.#ancestors.includes(target!)) return inner;
    return this.paint('Proxy(', 'special').repeat(layers) + inner + this.paint(')', 'special').repeat(layers);
  }

  /** What the object's own inspection function makes of it, if it has one and that does not decline. */
  #custom(value: object, receiver: object, level: number): string | undefined {
    const settings = this.#settings;
    const method: unknown = settings.customInspect ? (value as Record<symbol, unknown>)[kInspect] : undefined;
    if (typeof method !== 'function' || method === this.#inspect) return undefined;
    // A class's prototype holds the method for its instances, not for itself.
    if (getOwnPropertyDescriptor(value, 'constructor')?.value?.prototype === value) return undefined;
    const options = value === receiver && value instanceof Object ? { ...settings } : isolated(settings);
    const depth = settings.depth === null ? null : this.#maxLevel - level;
    const result: unknown = Reflect.apply(method, receiver, [depth, options, this.#inspect]);
    if (result === receiver) return undefined;
    return typeof result === 'string' ? indented(result, this.indent) : this.show(result, level);
  }

  #className(value: object, level: number): string | null {
    const name = classNameOf(value);
    if (name !== undefined) return name;
    const parent: object | null = getPrototypeOf(value);
    if (parent === null) return null;
    if (level > this.#maxLevel) return `${constructorName(value)} <Complex prototype>`;
    const lineage =
      this.#className(parent, level + 1) ??
      new Printer({ ...this.#settings, customInspect: false, depth: -1 }, this.#inspect).show(parent, 0);
    return `${constructorName(value)} <${lineage}>`;
  }

  #structure(value: object, level: number): string {
    if (this.#ancestors.includes(value)) {
      this.#references ??= new Map();
      if (!this.#references.has(value)) this.#references.set(value, this.#references.size + 1);
      return this.paint(`[Circular *${this.#references.get(value)}]`, 'special');
    }
    const tooDeep = level > this.#maxLevel;
    const inherited =
      this.showHidden && !tooDeep ? this.within(value, () => this.#inherited(value, level)) : undefined;
    const identity = new Identity(this.#className(value, level), tagOf(value, this.showHidden));
    const outline = outlineOf(value, identity, this, tooDeep);
    const isEmpty = outline.contents === undefined && outline.keys.length === 0 && !inherited?.length;
    if (isEmpty || (tooDeep && outline.label !== '' && isRegExp(value))) {
      if (outline.label === '') return outline.open + outline.close;
      return outline.role === '' ? outline.label : this.paint(outline.label, outline.role);
    }
    if (value === this.bufferOnShow && outline.keys.length === 0) {
      return `${outline.open} [byteLength]: ${this.primitive(this.bufferOnShow.byteLength)} }`;
    }
    if (tooDeep) {
      const title = genericTitle(value, identity);
      return this.paint(identity.className === null ? title : `[${title}]`, 'special');
    }

    const { indent } = this;
    const count = this.#ancestors.push(value);
    try {
      return this.#opened(value, outline, inherited, level + 1);
    } catch (error) {
      if (!isStackOverflow(error)) throw error;
      const reason = 'Inspection interrupted prematurely. Maximum call stack size exceeded.';
      return this.paint(`[${genericTitle(value, identity)}: ${reason}]`, 'special');
    } finally {
      this.indent = indent;
      while (this.#ancestors.length >= count) this.#ancestors.pop();
    }
  }

  #opened(value: object, outline: Outline, inherited: string[] | undefined, level: number): string {
    this.lastLevel = level;
    const isList = outline.close === ']';
    const entries = outline.contents?.(this, value as never, level) ?? [];
    const step = this.compact === true && !isList ? 3 : 2;
    for (const key of outline.keys) entries.push(this.#property(value, value, key, level, step));
    if (inherited !== undefined) entries.push(...inherited);

    const { sorted } = this.#settings;
    if (sorted) {
      const tail = entries.splice(isList ? entries.length - outline.keys.length : 0);
      for (const entry of tail.sort(sorted === true ? undefined : sorted)) entries.push(entry);
    }
    const reference = this.#references?.get(value);
    if (reference !== undefined) {
      const part = this.compact === true ? 'open' : 'label';
      outline[part] = this.paint(`<ref *${reference}>`, 'special') + (outline[part] && ` ${outline[part]}`);
    }

    const text = arrange(
      this,
      outline,
      entries,
      this.lastLevel - level,
      isList ? (value as unknown[]) : undefined,
    );
    const spent = (this.#textAtIndent[this.indent] ?? 0) + text.length;
    this.#textAtIndent[this.indent] = spent;
    if (spent > TEXT_BUDGET) this.#maxLevel = -1;
    return text;
  }

  #property(holder: object, receiver: object, key: Key, level: number, step: number): string {
    const name = propertyName(key, this.paint);
    let property: PropertyDescriptor;
    try {
      property = getOwnPropertyDescriptor(holder, key) ?? {
        value: Reflect.get(holder, key),
        enumerable: true,
      };
    } catch (error) {
      if (!isModuleNamespaceObject(holder)) throw error;
      return `${name}: ${this.paint('<uninitialized>', 'special')}`;
    }
    const text = this.slot(receiver, property, level, step);
    const ownLine =
      step === 3 && property.value !== undefined && displayWidth(text, this.colors) > this.breakLength;
    return (
      (property.enumerable ? name : `[${name}]`) + (ownLine ? `:${newline(this.indent + step)}` : ': ') + text
    );
  }

  /** The data and accessors that `value` gets from the three nearest prototypes of the program's own. */
  #inherited(value: object, level: number): string[] {
    const entries: string[] = [];
    if (classNameOf(value) === undefined) return entries;
    const nearer = [value];
    for (let holder = getPrototypeOf(value); nearer.length <= 3; holder = getPrototypeOf(holder)) {
      if (holder === null || isStandardPrototype(holder)) break;
      for (const key of Reflect.ownKeys(holder)) {
        const isMethod = typeof getOwnPropertyDescriptor(holder, key)?.value === 'function';
        if (isMethod || key === 'constructor' || nearer.some((other) => hasOwn(other, key))) continue;
        const entry = this.#property(holder, value, key, level, this.compact === true ? 3 : 2);
        entries.push(this.colors ? `\x1b[2m${entry}\x1b[22m` : entry);
      }
      nearer.push(holder);
    }
    return entries;
  }
}
