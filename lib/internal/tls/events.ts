// Turns what the engine reports into the events of sockets and their servers.
import * as native from 'binding:tls';
import { FastBuffer } from '../buffer/buffer.ts';
import { lazy } from '../lazy.ts';
import { debugFlags } from './defaults.ts';
import type { Handle } from './handle.ts';
import { answerHello } from './hello.ts';
import type { TLSSocket } from './socket.ts';
import { accept, kState } from './state.ts';

const keylog = lazy(() => import('./keylog.ts'));
const sharedKeys = lazy(() => import('./shared-key.ts'));

type Owned = Handle & { owner: TLSSocket };

native.setOnSecure(function (this: Owned, protocol, servername) {
  const socket = this.owner;
  socket.alpnProtocol = protocol || false;
  socket.servername = servername || false;
  socket._secureEstablished = true;
  // Those that a 'secureConnect' listener adds, as renegotiate() does, are for the next handshake.
  const listeners = socket.rawListeners('secure');
  const { judge } = socket[kState];
  if (judge) judge(socket);
  else accept(socket);
  for (const listener of listeners) if (!socket.destroyed) listener.call(socket);
});

native.setOnHello(function (this: Owned, servername, protocols, sessionId, hasTicket, wantsOcsp) {
  const socket = this.owner;
  socket.servername = servername || false;
  const hello = { servername, protocols, sessionId, hasTicket, wantsOcsp };
  answerHello(socket, this, socket[kState].context, socket._tlsOptions, hello);
});

native.setOnSession(function (this: Owned, id, session) {
  const { isServer, server } = this.owner._tlsOptions;
  // The handshake does not wait for the listener, so its callback has nothing to do.
  if (isServer) server?.emit('newSession', new FastBuffer(id), new FastBuffer(session), () => {});
  else this.owner.emit('session', new FastBuffer(session));
});

native.setOnSecret(function (this: Owned, bytes) {
  const line = new FastBuffer(bytes);
  const { keylogPath } = debugFlags();
  if (keylogPath) keylog().appendSecret(keylogPath, line);
  this.owner.emit('keylog', line);
  this.owner._tlsOptions.server?.emit('keylog', line, this.owner);
});

native.setOnOcspResponse(function (this: Owned, der) {
  this.owner.emit('OCSPResponse', der.byteLength > 0 ? new FastBuffer(der) : null);
});

native.setOnSharedKey(function (this: Owned, name) {
  try {
    sharedKeys().giveSharedKey(this.owner, name);
  } catch (error) {
    this.owner.destroy(error as Error);
  }
});
