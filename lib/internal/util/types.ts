// What a value really is, whatever its prototype, tag or realm.
import * as native from 'binding:util';

type Guard<T> = (value: unknown) => value is T;

export const isArgumentsObject = native.isArgumentsObject as Guard<IArguments>;
export const isArrayBuffer = native.isArrayBuffer as Guard<ArrayBuffer>;
export const isAsyncFunction: (value: unknown) => boolean = native.isAsyncFunction;
export const isBigIntObject: (value: unknown) => boolean = native.isBigIntObject;
export const isBooleanObject: (value: unknown) => boolean = native.isBooleanObject;
export const isDate = native.isDate as Guard<Date>;
export const isExternal: (value: unknown) => boolean = native.isExternal;
export const isGeneratorFunction: (value: unknown) => boolean = native.isGeneratorFunction;
export const isGeneratorObject = native.isGeneratorObject as Guard<Generator>;
export const isMap = native.isMap as Guard<Map<unknown, unknown>>;
export const isMapIterator: (value: unknown) => boolean = native.isMapIterator;
export const isModuleNamespaceObject: (value: unknown) => boolean = native.isModuleNamespaceObject;
export const isNativeError = native.isNativeError as Guard<Error>;
export const isNumberObject: (value: unknown) => boolean = native.isNumberObject;
export const isPromise = native.isPromise as Guard<Promise<unknown>>;
export const isProxy: (value: unknown) => boolean = native.isProxy;
export const isRegExp = native.isRegExp as Guard<RegExp>;
export const isSet = native.isSet as Guard<Set<unknown>>;
export const isSetIterator: (value: unknown) => boolean = native.isSetIterator;
export const isSharedArrayBuffer = native.isSharedArrayBuffer as Guard<SharedArrayBuffer>;
export const isStringObject: (value: unknown) => boolean = native.isStringObject;
export const isSymbolObject: (value: unknown) => boolean = native.isSymbolObject;
export const isWeakMap: (value: unknown) => boolean = native.isWeakMap;
export const isWeakSet: (value: unknown) => boolean = native.isWeakSet;
export const isAnyArrayBuffer = native.isAnyArrayBuffer as Guard<ArrayBufferLike>;
export const isBoxedPrimitive: (value: unknown) => boolean = native.isBoxedPrimitive;
export const isArrayBufferView = ArrayBuffer.isView as Guard<NodeJS.ArrayBufferView>;

/** Turns a built-in getter or method into a function of its receiver, safe from later patching. */
export function intrinsic<Result>(prototype: object, key: PropertyKey): (receiver: unknown) => Result {
  const { get, value } = Object.getOwnPropertyDescriptor(prototype, key)!;
  return Function.prototype.call.bind(get ?? value);
}

const getTypedArrayTag = Object.getOwnPropertyDescriptor(
  Object.getPrototypeOf(Uint8Array.prototype),
  Symbol.toStringTag,
)!.get!;

/** 'Uint8Array' and the like, or undefined for any other value. */
export const typedArrayName = (value: unknown): string | undefined => getTypedArrayTag.call(value);

export const isTypedArray = (value: unknown): value is NodeJS.TypedArray =>
  typedArrayName(value) !== undefined;
export const isDataView = (value: unknown): value is DataView =>
  isArrayBufferView(value) && !isTypedArray(value);
export const isUint8Array = (value: unknown): value is Uint8Array => typedArrayName(value) === 'Uint8Array';
export const isUint8ClampedArray = (value: unknown) => typedArrayName(value) === 'Uint8ClampedArray';
export const isUint16Array = (value: unknown) => typedArrayName(value) === 'Uint16Array';
export const isUint32Array = (value: unknown) => typedArrayName(value) === 'Uint32Array';
export const isInt8Array = (value: unknown) => typedArrayName(value) === 'Int8Array';
export const isInt16Array = (value: unknown) => typedArrayName(value) === 'Int16Array';
export const isInt32Array = (value: unknown) => typedArrayName(value) === 'Int32Array';
export const isFloat16Array = (value: unknown) => typedArrayName(value) === 'Float16Array';
export const isFloat32Array = (value: unknown) => typedArrayName(value) === 'Float32Array';
export const isFloat64Array = (value: unknown) => typedArrayName(value) === 'Float64Array';
export const isBigInt64Array = (value: unknown) => typedArrayName(value) === 'BigInt64Array';
export const isBigUint64Array = (value: unknown) => typedArrayName(value) === 'BigUint64Array';

/** A native error of any realm, or anything that inherits from Error. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || isNativeError(value);
}

const wrappers = [
  ['Number', isNumberObject, intrinsic<number>(Number.prototype, 'valueOf')],
  ['String', isStringObject, intrinsic<string>(String.prototype, 'valueOf')],
  ['Boolean', isBooleanObject, intrinsic<boolean>(Boolean.prototype, 'valueOf')],
  ['BigInt', isBigIntObject, intrinsic<bigint>(BigInt.prototype, 'valueOf')],
  ['Symbol', isSymbolObject, intrinsic<symbol>(Symbol.prototype, 'valueOf')],
] as const;

/** The class of a boxed primitive, and the primitive. */
export function unbox(box: object): [type: string, primitive: unknown] {
  const [type, , open] = wrappers.find(([, matches]) => matches(box))!;
  return [type, open(box)];
}
