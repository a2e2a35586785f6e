// Asks a program's `pskCallback` for a pre-shared key.
import { Buffer } from '../buffer/buffer.ts';
import { checkBytes, checkString } from '../check.ts';
import { VIEW_TYPES } from '../crypto/bytes.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import type { TLSSocket } from './socket.ts';
import { kState } from './state.ts';

const MAX_PSK_BYTES = 512;
const MAX_PSK_IDENTITY_BYTES = 256;

/** `name` is a client's identity, or a server's hint. */
export function giveSharedKey(socket: TLSSocket, name: string | undefined): void {
  const { isServer, pskCallback } = socket._tlsOptions;
  const answer = isServer ? pskCallback!(socket, name) : pskCallback!(name ?? null);
  if (answer === undefined || answer === null) return;
  if (typeof answer !== 'object')
    throw ERR_INVALID_ARG_TYPE('ret', isServer ? ['Object', ...VIEW_TYPES] : 'Object', answer);
  const { psk = answer, identity = isServer ? '' : undefined } = answer as {
    psk?: unknown;
    identity?: unknown;
  };
  checkBytes(psk, 'psk');
  checkString(identity, 'identity');
  if (psk.byteLength > MAX_PSK_BYTES)
    throw ERR_INVALID_ARG_VALUE('psk', psk, `Pre-shared key exceeds ${MAX_PSK_BYTES} bytes`);
  if (Buffer.byteLength(identity) > MAX_PSK_IDENTITY_BYTES)
    throw ERR_INVALID_ARG_VALUE('identity', identity, `PSK identity exceeds ${MAX_PSK_IDENTITY_BYTES} bytes`);
  socket[kState].handle.answerSharedKey(identity, psk);
}
