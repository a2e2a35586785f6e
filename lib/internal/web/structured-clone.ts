// structuredClone, and what it shares with postMessage: transfer lists, and built-in classes' objects.
import * as native from 'binding:cloning';
import { ERR_MISSING_ARGS } from '../errors/common.ts';
import { lazy } from '../lazy.ts';
import { isEnvObject } from '../process/env.ts';
import { isArrayBuffer } from '../util/types.ts';
import { type Description, kClone, kTransfer, type Transfer } from './cloneable.ts';
import { conversionError } from './interface.ts';

const exceptions = lazy(() => import('./dom-exception.ts'));
const reviving = lazy(() => import('./revivers.ts'));

interface Host {
  [kClone]?: (() => Description) | null;
  [kTransfer]?(): Transfer;
}

/** The objects of a transfer list that are not buffers, each with its position among them. */
type Listed = Map<Host, number>;

export const cloneError = (message: string): Error =>
  new (exceptions().DOMException)(message, 'DataCloneError');
export const uncloneableError = (): Error => cloneError('Cannot clone object of unsupported type.');

function checkedTransfer(object: Host): Transfer {
  const transfer = object[kTransfer]!();
  if (transfer.obstacle !== undefined) throw cloneError(transfer.obstacle);
  return transfer;
}

/** Throws unless everything in `list` can be transferred. */
export function sortTransfers(
  list: Iterable<unknown>,
): [buffers: ArrayBuffer[], objects: Listed | undefined] {
  const buffers = new Set<ArrayBuffer>();
  let objects: Listed | undefined;
  for (const item of list as Iterable<Host>) {
    if (Object(item) !== item) throw cloneError('Found invalid object in transferList');
    if (native.isTransferForbidden(item) || (isArrayBuffer(item) && !native.canDetach(item)))
      throw cloneError('Cannot transfer object of unsupported type.');
    if (isArrayBuffer(item)) {
      if (item.detached) throw cloneError('An ArrayBuffer is detached and could not be cloned');
      if (buffers.has(item)) throw cloneError('Transfer list contains duplicate ArrayBuffer');
      buffers.add(item);
    } else {
      if (!(kTransfer in item)) throw cloneError('Found invalid object in transferList');
      checkedTransfer(item);
      objects ??= new Map();
      if (objects.has(item)) throw cloneError(`Transfer list contains duplicate ${item.constructor.name}`);
      objects.set(item, objects.size);
    }
  }
  return [[...buffers], objects];
}

function revive([name, ...args]: Description): object {
  return Reflect.apply(reviving().revivers[name], undefined, args);
}

native.setHostKey(kClone);
native.setCloneErrorFactory(cloneError);
native.setHostDescriber((host: Host, objects): number | Description => {
  const position = (objects as Listed | undefined)?.get(host);
  if (position !== undefined) return position;
  if (isEnvObject(host)) return ['Object', { ...host }];
  if (kTransfer in host)
    throw cloneError('Object that needs transfer was found in message but not listed in transferList');
  if (!host[kClone]) throw uncloneableError();
  try {
    return host[kClone]();
  } catch (error) {
    // Its class disowns it: it only inherits from the prototype, and is an ordinary object.
    if (error instanceof TypeError) return ['Object', { ...host }];
    throw error;
  }
});
// All are checked again before any is moved, since a getter in the message may have closed one.
native.setObjectMover((objects) =>
  Array.from((objects as Listed).keys(), checkedTransfer).map(({ move }) => move()),
);
native.setHostReviver((description, objects) =>
  typeof description === 'number' ? (objects as object[])[description] : revive(description as Description),
);
native.setObjectsReviver((descriptions) => (descriptions as Description[]).map(revive));

const argumentError = (problem: string) => conversionError(`Failed to execute 'structuredClone': ${problem}`);

export function structuredClone<T>(
  value: T,
  options: { transfer?: Iterable<unknown> } | undefined = undefined,
): T {
  if (arguments.length === 0) throw ERR_MISSING_ARGS('value');
  if (options !== undefined && typeof options !== 'object')
    throw argumentError('Options cannot be converted to a dictionary');
  const list = options?.transfer;
  if (list === undefined)
    return typeof value !== 'symbol' && Object(value) !== value ? value : (native.clone(value) as T);
  if (typeof list !== 'object' || typeof list?.[Symbol.iterator] !== 'function')
    throw argumentError('transfer in Options cannot be converted to sequence.');
  return native.clone(value, ...sortTransfers(list)) as T;
}
