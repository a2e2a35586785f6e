// What a server asks of the program between a client's hello and its answer.
import type { ContextHandle } from 'binding:tls';
import { Buffer, FastBuffer } from '../buffer/buffer.ts';
import { checkBytes } from '../check.ts';
import { FORMATS } from '../crypto/key-encoding.ts';
import type { EventEmitter } from '../events/emitter.ts';
import { ERR_MULTIPLE_CALLBACK } from '../stream/errors.ts';
import { handleOf } from './context.ts';
import { ERR_TLS_ALPN_CALLBACK_INVALID_RESULT } from './errors.ts';
import { type Handle, offerSession } from './handle.ts';
import type { TLSSocket } from './socket.ts';

type Answer = (error?: Error | null, value?: unknown) => void;

export interface HelloOptions {
  server?: EventEmitter;
  SNICallback?: (this: TLSSocket, servername: string, answer: Answer) => void;
  ALPNCallback?: (this: TLSSocket, offer: { servername?: string; protocols: string[] }) => string | undefined;
}

interface Hello {
  servername: string;
  protocols: string[];
  sessionId: ArrayBuffer;
  hasTicket: boolean;
  wantsOcsp: boolean;
}

export function hasQuestions({ server, SNICallback, ALPNCallback }: HelloOptions): boolean {
  return Boolean(
    SNICallback ||
      ALPNCallback ||
      server?.listenerCount('resumeSession') ||
      server?.listenerCount('OCSPRequest'),
  );
}

/** Yields each question that applies, and is sent its answer. */
function* questions(
  socket: TLSSocket,
  handle: Handle,
  usualContext: ContextHandle,
  { server, SNICallback, ALPNCallback }: HelloOptions,
  { servername, protocols, sessionId, hasTicket, wantsOcsp }: Hello,
): Generator<(answer: Answer) => void, void, unknown> {
  if (sessionId.byteLength > 0 && !hasTicket && server?.listenerCount('resumeSession')) {
    const session = yield (answer) => server.emit('resumeSession', new FastBuffer(sessionId), answer);
    if (ArrayBuffer.isView(session)) offerSession(handle, session);
  }

  let context: ContextHandle | undefined = usualContext;
  const chosen =
    servername && SNICallback && (yield (answer) => SNICallback.call(socket, servername, answer));
  if (chosen) {
    context = handleOf(chosen);
    if (!context) return void socket.destroy(new Error('Invalid SNI context'));
    handle.useContext(context, true);
  }

  if (wantsOcsp && server?.listenerCount('OCSPRequest')) {
    const [certificate = null, issuer = null] = context
      .certificateAndIssuer()
      .map((each) => new FastBuffer(each.encode(FORMATS.der)));
    const response = yield (answer) => server.emit('OCSPRequest', certificate, issuer, answer);
    if (response) {
      checkBytes(response, 'response');
      handle.staple(response);
    }
  }

  if (protocols.length > 0 && ALPNCallback) {
    const protocol = ALPNCallback.call(socket, {
      servername: servername || undefined,
      protocols: [...protocols],
    });
    if (protocol !== undefined && !protocols.includes(protocol))
      throw ERR_TLS_ALPN_CALLBACK_INVALID_RESULT(protocol, protocols);
    const wire = protocol === undefined ? '' : String.fromCharCode(protocol.length) + protocol;
    handle.setProtocols(Buffer.from(wire, 'latin1'));
  }
  handle.proceed();
}

export function answerHello(...args: Parameters<typeof questions>): void {
  const [socket] = args;
  const steps = questions(...args);
  function goOn(previous?: unknown): void {
    let answered = false;
    const answer: Answer = (error, value) => {
      if (answered || error) socket.destroy(answered ? ERR_MULTIPLE_CALLBACK() : error!);
      answered = true;
      if (!socket.destroyed) goOn(value);
    };
    try {
      steps.next(previous).value?.(answer);
    } catch (error) {
      // A client chooses what these callbacks are given, so their failure must not end the process.
      socket.destroy(error as Error);
    }
  }
  goOn();
}
