// The `_handle` of a TLSSocket. What only a TCP handle can do, it passes on to the one beneath.
import { type ContextHandle, createStream, type TlsHandle } from 'binding:tls';
import { unlessThrown } from '../crypto/errors.ts';
import { createSocketHandle, type SocketHandle } from '../net/handle.ts';

export type Handle = TlsHandle & {
  _parent?: SocketHandle | null;
  /** The stream beneath. http2-wrapper, and so got, reads this as it loads. */
  _parentWrap?: object;
};

const PASSED_ON =
  `abandon bind connect connectToPath descriptor getpeername getsockname getTypeOfService hasRef
  ref resetOnClose setKeepAlive setNoDelay setTypeOfService unref`.split(/\s+/);

function extend(prototype: Record<string, unknown>): void {
  createSocketHandle(); // The first one completes the prototype that all streams share.
  for (const name of PASSED_ON) {
    prototype[name] = function (this: Handle, ...args: unknown[]): unknown {
      const method = this._parent?.[name as 'ref'];
      return method && Reflect.apply(method, this._parent, args);
    };
  }
  Object.defineProperty(prototype, 'fd', { get: prototype.descriptor as () => number });
}

export function createHandle(
  isServer: boolean,
  context: ContextHandle,
  settings: Parameters<typeof createStream>[2],
): Handle {
  const handle: Handle = createStream(isServer, context, settings);
  if (!('descriptor' in handle)) extend(Object.getPrototypeOf(handle));
  handle._parent = null;
  handle._parentWrap = undefined;
  return handle;
}

/** A damaged entry in a program's cache of sessions costs a full handshake, and no more. */
export function offerSession(handle: Handle, session: ArrayBufferView): void {
  unlessThrown(() => handle.setSession(session));
}
