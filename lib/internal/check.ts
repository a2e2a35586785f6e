// Argument checks that throw Node's errors. `name` is how the message refers to the value.
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE } from './errors/common.ts';

export function checkString(value: unknown, name: string): asserts value is string {
  if (typeof value !== 'string') throw ERR_INVALID_ARG_TYPE(name, 'string', value);
}

export function checkNoNullByte(value: unknown, name: string): void {
  if (typeof value === 'string' && value.includes('\0')) {
    throw ERR_INVALID_ARG_VALUE(name, value, 'must be a string without null bytes');
  }
}

export function checkCString(value: unknown, name: string): asserts value is string {
  checkString(value, name);
  checkNoNullByte(value, name);
}

export function checkBoolean(value: unknown, name: string): asserts value is boolean {
  if (typeof value !== 'boolean') throw ERR_INVALID_ARG_TYPE(name, 'boolean', value);
}

/** A boolean option, for which null and undefined mean `fallback`. */
export function toFlag(value: unknown, name: string, fallback = false): boolean {
  const flag = value ?? fallback;
  checkBoolean(flag, name);
  return flag;
}

export function checkTimeout(ms: unknown, name = 'msecs'): asserts ms is number {
  checkNumber(ms, name);
  if (!(ms >= 0 && Number.isFinite(ms))) throw ERR_OUT_OF_RANGE(name, 'a non-negative finite number', ms);
}

export function checkFunction(
  value: unknown,
  name: string,
): asserts value is (...args: unknown[]) => unknown {
  if (typeof value !== 'function') throw ERR_INVALID_ARG_TYPE(name, 'Function', value);
}

/** An object that is not null, an array or a function. */
export function checkObject(value: unknown, name: string): asserts value is object {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw ERR_INVALID_ARG_TYPE(name, 'Object', value);
  }
}

export function checkArray(value: unknown, name: string): asserts value is unknown[] {
  if (!Array.isArray(value)) throw ERR_INVALID_ARG_TYPE(name, 'Array', value);
}

export function checkStringArray(value: unknown, name: string): asserts value is string[] {
  checkArray(value, name);
  for (const [index, item] of value.entries()) checkString(item, `${name}[${index}]`);
}

export function checkBytes(value: unknown, name = 'buffer'): asserts value is ArrayBufferView {
  if (!ArrayBuffer.isView(value))
    throw ERR_INVALID_ARG_TYPE(name, ['Buffer', 'TypedArray', 'DataView'], value);
}

/** A number. NaN passes only when there are no bounds. */
export function checkNumber(
  value: unknown,
  name: string,
  min?: number,
  max?: number,
): asserts value is number {
  if (typeof value !== 'number') throw ERR_INVALID_ARG_TYPE(name, 'number', value);
  if ((min === undefined || value >= min) && (max === undefined || value <= max)) return;
  const bounds = [min !== undefined && `>= ${min}`, max !== undefined && `<= ${max}`];
  throw ERR_OUT_OF_RANGE(name, bounds.filter(Boolean).join(' && '), value);
}

export function checkInteger(
  value: unknown,
  name: string,
  min = Number.MIN_SAFE_INTEGER,
  max = Number.MAX_SAFE_INTEGER,
): asserts value is number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max) return;
  checkNumber(value, name);
  throw ERR_OUT_OF_RANGE(name, Number.isInteger(value) ? `>= ${min} && <= ${max}` : 'an integer', value);
}

export function checkInt32(value: unknown, name: string, min = -(2 ** 31)): asserts value is number {
  checkInteger(value, name, min, 2 ** 31 - 1);
}

export function checkUint32(value: unknown, name: string, min = 0): asserts value is number {
  checkInteger(value, name, min, 2 ** 32 - 1);
}

export function checkOneOf<T>(value: unknown, name: string, allowed: readonly T[]): asserts value is T {
  if (allowed.includes(value as T)) return;
  const choices = allowed.map((choice) => (typeof choice === 'string' ? `'${choice}'` : String(choice)));
  throw ERR_INVALID_ARG_VALUE(name, value, `must be one of: ${choices.join(', ')}`);
}

/** Undefined, or anything shaped like an AbortSignal. */
export function checkAbortSignal(value: unknown, name: string): asserts value is AbortSignal | undefined {
  if (value === undefined || (typeof value === 'object' && value !== null && 'aborted' in value)) return;
  throw ERR_INVALID_ARG_TYPE(name, 'AbortSignal', value);
}

/** A file mode, given as a number or in octal digits. */
export function toFileMode(value: unknown, name: string): number {
  if (typeof value !== 'string') {
    checkUint32(value, name);
    return value;
  }
  if (/^[0-7]+$/.test(value)) return toFileMode(Number.parseInt(value, 8), name);
  throw ERR_INVALID_ARG_VALUE(name, value, 'must be a 32-bit unsigned integer or an octal string');
}
