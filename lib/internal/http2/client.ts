// http2.connect(), and the requests of a client's session.
import net from '../../net.ts';
import { runInContext } from '../async/context.ts';
import { checkAbortSignal, checkBoolean, checkNumber, checkObject } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import { abortErrorOf, addAbortListener } from '../events/abort-listener.ts';
import type { Listener } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { isIP } from '../net/ip.ts';
import { nextTick } from '../process/tick.ts';
import { URL } from '../url/url.ts';
import type { Transport } from './connection.ts';
import {
  CONNECT_AUTHORITY,
  CONNECT_PATH,
  CONNECT_SCHEME,
  GOAWAY_SESSION,
  INVALID_SESSION,
  UNSUPPORTED_PROTOCOL,
} from './errors.ts';
import type { Exchange } from './exchange.ts';
import { IN_REQUEST } from './field-names.ts';
import { clientChannels } from './observers.ts';
import { checkOptions, type SessionOptions } from './options.ts';
import { type GivenHeaders, SentFields } from './sent-fields.ts';
import { Http2Session, kConnection } from './session.ts';
import { ClientHttp2Stream, kExchange, warnOfPriority } from './stream.ts';

const tls = lazy(() => import('../../tls.ts'));

interface RequestOptions {
  endStream?: boolean;
  waitForTrailers?: boolean;
  signal?: AbortSignal;
  highWaterMark?: number;
  weight?: number;
  parent?: number;
  exclusive?: boolean;
  silent?: boolean;
}

interface ConnectOptions extends SessionOptions {
  protocol?: string;
  servername?: string;
  allowHTTP1?: boolean;
  ALPNProtocols?: string[];
  createConnection?(authority: Target, options: ConnectOptions): Transport;
}

interface Target {
  protocol?: string;
  hostname?: string;
  host?: string;
  port?: string | number | null;
}

const NO_OPTIONS = {};

function checkRequestOptions(options: RequestOptions): void {
  checkObject(options, 'options');
  const { endStream, weight, parent, exclusive, silent, signal } = options;
  if (weight !== undefined) warnOfPriority();
  if (parent !== undefined) checkNumber(parent, 'options.parent', 0);
  if (exclusive !== undefined) checkBoolean(exclusive, 'options.exclusive');
  if (silent !== undefined) checkBoolean(silent, 'options.silent');
  if (endStream !== undefined) checkBoolean(endStream, 'options.endStream');
  if (signal) checkAbortSignal(signal, 'options.signal');
}

function checkTunnel(fields: SentFields): void {
  if (fields.get(':authority') === undefined) throw CONNECT_AUTHORITY();
  if (fields.get(':scheme') !== undefined) throw CONNECT_SCHEME();
  if (fields.get(':path') !== undefined) throw CONNECT_PATH();
}

function send(exchange: Exchange, packed: string): void {
  const { stream, connection } = exchange;
  if (connection.destroyed) return void stream.destroy(INVALID_SESSION());
  if (connection.closed) return void stream.destroy(GOAWAY_SESSION());
  try {
    exchange.open(connection.handle.request(packed, !exchange.endSent));
  } catch (error) {
    return void stream.destroy(error as Error);
  }
  exchange.touch();
  if (clientChannels.start.hasSubscribers)
    clientChannels.start.publish({ stream, headers: stream.sentHeaders });
}

function sendWaiting(exchange: Exchange, packed: string): void {
  const { stream, connection } = exchange;
  if (stream.destroyed) return;
  send(exchange, packed);
  if (exchange.id === 0) return;
  connection.waiting.delete(exchange);
  stream.uncork();
  stream.emit('ready');
}

function watchSignal(stream: ClientHttp2Stream, signal: AbortSignal): void {
  const abort = () => stream.destroy(abortErrorOf(signal));
  if (signal.aborted) abort();
  else stream.once('close', addAbortListener(signal, abort)[Symbol.dispose]);
}

class ClientHttp2Session extends Http2Session {
  readonly #authority: string;
  readonly #scheme: string;
  /** The requests that wait for 'connect'. */
  #early: [Exchange, string][] | null = null;

  constructor(options: ConnectOptions, socket: Transport, authority: string, scheme: string) {
    super(false, options, socket);
    this.#authority = authority;
    this.#scheme = scheme;
  }

  request(headers?: GivenHeaders, options: RequestOptions = NO_OPTIONS): ClientHttp2Stream {
    const connection = this[kConnection];
    const fields = SentFields.from(headers);
    if (options !== NO_OPTIONS) checkRequestOptions(options);
    const method = fields.get(':method') ?? 'GET';
    if (method === 'CONNECT' && fields.get(':protocol') === undefined) checkTunnel(fields);
    else fields.fillRequest(this.#authority, this.#scheme);
    const packed = fields.pack(IN_REQUEST, connection.strictFields);
    const ends = options.endStream ?? (method === 'GET' || method === 'HEAD' || method === 'DELETE');

    const stream = new ClientHttp2Stream(connection, options.highWaterMark);
    const exchange = stream[kExchange];
    exchange.sentFields = fields;
    exchange.headRequest = method === 'HEAD';
    exchange.waitsForTrailers = Boolean(options.waitForTrailers);
    exchange.endSent = ends;
    if (clientChannels.created.hasSubscribers)
      clientChannels.created.publish({ stream, headers: stream.sentHeaders });
    if (options.signal) watchSignal(stream, options.signal);
    if (exchange.isDestroyed) return stream;
    if (connection.started && !connection.closed && !connection.destroyed && this.#early === null)
      send(exchange, packed);
    else this.#postpone(exchange, packed);
    if (ends) stream.end();
    return stream;
  }

  #postpone(exchange: Exchange, packed: string): void {
    const connection = this[kConnection];
    exchange.stream.cork();
    connection.waiting.add(exchange);
    if (connection.closed || connection.destroyed) return void nextTick(sendWaiting, exchange, packed);
    if (this.#early === null) {
      this.once('connect', () => {
        for (const request of this.#early!)
          runInContext(request[0].context, sendWaiting, undefined, ...request);
        this.#early = null;
      });
    }
    (this.#early ??= []).push([exchange, packed]);
  }
}

function dial(protocol: string, host: string, port: string, options: ConnectOptions): unknown {
  if (protocol === 'http:') return net.connect({ port, host, ...options });
  if (protocol !== 'https:') throw UNSUPPORTED_PROTOCOL(protocol);
  const ALPNProtocols = options.allowHTTP1 ? ['h2', 'http/1.1'] : ['h2'];
  const servername = options.servername ?? (isIP(host) ? undefined : host);
  return tls().default.connect(port, host, { ...options, ALPNProtocols, servername });
}

export function connect(
  authority: string | Target,
  given?: ConnectOptions | Listener,
  listener?: Listener,
): ClientHttp2Session {
  if (typeof given === 'function') [given, listener] = [undefined, given];
  if (given !== undefined) checkOptions(given);
  const options = { ...given };
  const target: Target = typeof authority === 'string' ? new URL(authority) : authority;
  if (typeof target !== 'object' || target === null)
    throw ERR_INVALID_ARG_TYPE('authority', ['string', 'URL', 'Object'], authority);

  const protocol = target.protocol || options.protocol || 'https:';
  const port = `${target.port || (protocol === 'http:' ? 80 : 443)}`;
  const host = (target.hostname || target.host || 'localhost').replace(/^\[(.*)\]$/, '$1');
  const socket =
    typeof options.createConnection === 'function'
      ? options.createConnection(target, options)
      : (dial(protocol, host, port, options) as Transport);
  const name = options.servername || (isIP(host) === 6 ? `[${host}]` : host);
  const session = new ClientHttp2Session(options, socket, `${name}:${port}`, protocol.slice(0, -1));
  if (typeof listener === 'function') session.once('connect', listener);
  return session;
}

const promised = {
  connect: (authority: string | Target, options?: ConnectOptions) =>
    new Promise((resolve, reject) => {
      const session = connect(authority, options, () => resolve(session.off('error', reject)));
      session.once('error', reject);
    }),
};
Object.defineProperty(connect, Symbol.for('nodejs.util.promisify.custom'), { value: promised.connect });
