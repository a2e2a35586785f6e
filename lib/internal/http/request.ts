// ClientRequest: its options, its head, and its way to a socket.
import { FACT_OMIT_CODING, FACT_OMIT_CONNECTION, FACT_OMIT_LENGTH, FACT_REQUEST } from 'binding:http';
import { Buffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkString, checkTimeout } from '../check.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';
import type { Listener } from '../events/emitter.ts';
import { lazy } from '../lazy.ts';
import { nextTick } from '../process/tick.ts';
import { isURL } from '../url/file-url.ts';
import { urlToHttpOptions } from '../url/http-options.ts';
import { debuglog } from '../util/debuglog.ts';
import {
  type Agent,
  type ConnectOptions,
  defaults,
  kProxy,
  obtainSocket,
  type SocketCallback,
} from './agent.ts';
import {
  connectionReset,
  ERR_HTTP_HEADERS_SENT,
  ERR_INVALID_HTTP_TOKEN,
  ERR_INVALID_PROTOCOL,
  ERR_UNESCAPED_CHARACTERS,
} from './errors.ts';
import type { IncomingMessage } from './incoming.ts';
import {
  clientRequestCreated,
  clientRequestStart,
  isMeasured,
  type Stopwatch,
  startStopwatch,
} from './observers.ts';
import { composeHead, kOutput, OutgoingMessage } from './outgoing.ts';
import type { HttpSocket } from './output.ts';
import { bracketed } from './proxy.ts';
import { failRequest, ResponseReader } from './response-reader.ts';
import {
  checkValue,
  type FieldValue,
  flattenFields,
  type GivenFields,
  isToken,
  toJoinedKeys,
} from './sent-fields.ts';
import { copyParserSettings, type ParserSettings, strictnessOf } from './settings.ts';

const urls = lazy(() => import('../url/url.ts'));
const completion = lazy(() => import('../stream/finished.ts'));

export interface RequestOptions extends ConnectOptions, ParserSettings {
  agent?: Agent | false | null;
  /** Stands in for http.globalAgent, as https.globalAgent does. */
  _defaultAgent?: Agent;
  auth?: string;
  createConnection?(options: ConnectOptions, callback: SocketCallback): HttpSocket | undefined;
  defaultPort?: number;
  headers?: GivenFields;
  highWaterMark?: number;
  hostname?: string;
  method?: string;
  protocol?: string;
  setDefaultHeaders?: boolean;
  setHost?: boolean;
  signal?: AbortSignal;
  uniqueHeaders?: string[];
}

const debug = debuglog('http');

const kPath = Symbol('path');
/** What goes ahead of the path in a request to a proxy. */
const kOrigin = Symbol('origin');
const NOT_PATH = /[^!-\xff]/;
/** These get no framing fields unless the program sets them. */
const USUALLY_BODILESS = new Set(['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE', 'CONNECT']);

/** The arguments of http.request(), as one object of options and the listener for the response. */
export function requestArguments(...args: unknown[]): [RequestOptions, Listener | undefined] {
  const [first] = args;
  const url = typeof first === 'string' ? new (urls().URL)(first) : isURL(first) ? first : undefined;
  const [given, listener] = url === undefined ? args : args.slice(1);
  const stated = typeof given === 'function' ? null : (given as object);
  const options = url === undefined ? { ...stated } : { ...urlToHttpOptions(url as never), ...stated };
  return [options, (typeof given === 'function' ? given : listener) as Listener | undefined];
}

function chooseAgent(options: RequestOptions): Agent | undefined {
  const { agent } = options;
  const usual = options._defaultAgent ?? defaults.globalAgent;
  if (agent === false) return new (usual.constructor as new () => Agent)();
  if (agent === undefined || agent === null)
    return typeof options.createConnection === 'function' ? undefined : usual;
  if (typeof agent.addRequest === 'function') return agent;
  throw ERR_INVALID_ARG_TYPE('options.agent', ['Agent-like Object', 'undefined', 'false'], agent);
}

function hostOption(value: unknown, name: string): string | undefined {
  if (value === undefined || value === null || typeof value === 'string') return value ?? undefined;
  throw ERR_INVALID_ARG_TYPE(`options.${name}`, ['string', 'undefined', 'null'], value);
}

function methodOption(method: unknown): string {
  if (method === undefined || method === null || method === '') return 'GET';
  checkString(method, 'options.method');
  if (!isToken(method)) throw ERR_INVALID_HTTP_TOKEN('Method', method);
  return method.toUpperCase();
}

function startLine(request: ClientRequest): string {
  const method = `${request.method}`;
  if (!isToken(method)) throw ERR_INVALID_HTTP_TOKEN('Method', method);
  const { path, [kOrigin]: origin } = request;
  return `${method} ${origin && path.startsWith('/') ? origin + path : path} HTTP/1.1\r\n`;
}

function authorityOf({ host }: ClientRequest, port: unknown, defaultPort: unknown): string {
  return Number(port) === defaultPort ? bracketed(host) : `${bracketed(host)}:${port}`;
}

/** Addresses a plain request to its agent's proxy, if it goes by one, and gives the fields for that. */
function addressProxy(request: ClientRequest, options: RequestOptions): Record<string, string> | undefined {
  const { agent } = request;
  if (!agent?.[kProxy]?.serves(options) || request.protocol !== 'http:') return undefined;
  request[kOrigin] = `http://${checkValue('host', authorityOf(request, options.port, 80), false)}`;
  if (NOT_PATH.test(request[kOrigin])) throw ERR_UNESCAPED_CHARACTERS();
  return agent[kProxy].fields(request.shouldKeepAlive);
}

function setInitialFields(request: ClientRequest, options: RequestOptions, defaultPort: unknown): void {
  const { headers, auth, port, setDefaultHeaders = true, setHost = setDefaultHeaders } = options;
  const output = request[kOutput];
  if (!setDefaultHeaders) output.facts |= FACT_OMIT_CONNECTION | FACT_OMIT_LENGTH | FACT_OMIT_CODING;
  const proxyFields = addressProxy(request, options);
  if (Array.isArray(headers)) {
    const all = proxyFields ? [...flattenFields(headers), ...flattenFields(proxyFields)] : headers;
    composeHead(output, startLine(request), all);
    return;
  }

  for (const name of Object.keys(headers ?? {}))
    request.setHeader(name, (headers as Record<string, FieldValue>)[name]);
  if (setHost && !request.getHeader('host'))
    request.setHeader('Host', authorityOf(request, port, defaultPort));
  for (const name in proxyFields) request.setHeader(name, proxyFields[name]);
  if (auth && !request.getHeader('authorization')) {
    request.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  }
  if (request.getHeader('expect')) request._implicitHeader();
}

function connectWithoutAgent(request: ClientRequest, options: RequestOptions): void {
  const connect = options.createConnection!;
  const target = { ...options, path: options.socketPath };
  const settle: SocketCallback = (error, socket) => request.onSocket(error ? undefined : socket, error);
  try {
    obtainSocket((done) => connect(target, done), settle);
  } catch (error) {
    settle(error as Error);
  }
}

/** Makes the socket's first timeout the request's. */
function relayTimeouts(request: ClientRequest): void {
  if (request.timeoutCb) return;
  const relay = () => request.emit('timeout');
  request.timeoutCb = relay;
  if (request.parser) request.socket!.once('timeout', request.timeoutCb);
}

/** Ends a request that never got to use a socket. */
function giveUp(
  request: ClientRequest,
  socket: HttpSocket | undefined,
  failure: Error | null | undefined,
): void {
  const output = request[kOutput];
  output.destroyed = true;
  if (socket && !failure && request.agent && !socket.destroyed) {
    socket.removeListener('error', keepEarlyError).emit('free');
  } else {
    socket?.destroy();
  }
  const error = failure ?? output.error ?? (request.aborted ? null : connectionReset('socket hang up'));
  if (error) failRequest(request, error);
  output.close();
}

function useSocket(
  request: ClientRequest,
  socket: HttpSocket | undefined,
  error: Error | null | undefined,
): void {
  const output = request[kOutput];
  error ??= socket && earlyErrors.get(socket);
  if (error || output.destroyed || !socket || socket.destroyed) {
    giveUp(request, socket, error ?? socket?.errored);
    return;
  }

  socket.removeListener('error', keepEarlyError);
  socket._httpMessage = request;
  output.setSocket(socket);
  if (request.timeoutCb) socket.once('timeout', request.timeoutCb);
  request.parser = ResponseReader.attach(request, socket);
  if (request.timeout !== undefined || request.agent?.options?.timeout) relayTimeouts(request);
  request.emit('socket', socket);
  output.flush();
}

/** Errors of sockets that have been promised to a request, and that it is not yet listening to. */
const earlyErrors = new WeakMap<HttpSocket, Error>();

function keepEarlyError(this: HttpSocket, error: Error): void {
  earlyErrors.set(this, error);
}

function whenConnected(request: ClientRequest, action: (socket: HttpSocket) => void): void {
  const use = (socket: HttpSocket) =>
    socket.connecting ? socket.once('connect', () => action(socket)) : action(socket);
  if (request.socket) use(request.socket);
  else request.once('socket', use);
}

class ClientRequestMembers extends (OutgoingMessage as new () => OutgoingMessage) {
  declare [kPath]: string;
  declare [kOrigin]?: string;
  declare agent: Agent | undefined;
  declare method: string;
  declare host: string;
  declare protocol: string;
  declare socketPath: string | undefined;
  declare timeout: number | undefined;
  declare timeoutCb: (() => void) | null;
  declare res: IncomingMessage | null;
  declare parser: ResponseReader | null;
  declare aborted: boolean;
  declare upgradeOrConnect: boolean;
  declare reusedSocket: boolean;
  declare maxHeadersCount: number | null;
  declare joinDuplicateHeaders?: boolean;
  declare stopwatch?: Stopwatch;

  get path(): string {
    return this[kPath];
  }

  set path(value: unknown) {
    const path = String(value);
    if (NOT_PATH.test(path)) throw ERR_UNESCAPED_CHARACTERS();
    this[kPath] = path;
  }

  override _implicitHeader(): void {
    if (this.headersSent) throw ERR_HTTP_HEADERS_SENT('render');
    composeHead(this[kOutput], startLine(this), null);
  }

  override _finish(): void {
    super._finish();
    if (isMeasured()) {
      const url = `${this.protocol}//${this.host}${this.path}`;
      this.stopwatch = startStopwatch('HttpClient', { method: this.method, url, headers: this.getHeaders() });
    }
    if (clientRequestStart.hasSubscribers) clientRequestStart.publish({ request: this });
  }

  /** An agent calls this with the socket to use, or with the reason why there is none. */
  onSocket(socket: HttpSocket | undefined, error?: Error | null): void {
    socket?.on('error', keepEarlyError);
    nextTick(useSocket, this, socket, error);
  }

  abort(): void {
    if (!this.aborted) nextTick(() => this.emit('abort'));
    this.aborted = true;
    this.destroy();
  }

  override destroy(error?: Error | null): this {
    const output = this[kOutput];
    if (output.destroyed) return this;
    output.destroyed = true;
    output.error = error;
    this.res?._dump();
    output.socket?.destroy(error);
    return this;
  }

  override setTimeout(ms: number, callback?: () => void): this {
    if (this.res?.readableEnded) return this;
    checkTimeout(ms);
    relayTimeouts(this);
    if (callback) this.once('timeout', callback);
    whenConnected(this, (socket) => socket.setTimeout(ms));
    return this;
  }

  clearTimeout(callback?: () => void): void {
    this.setTimeout(0, callback);
  }

  setNoDelay(noDelay?: boolean): void {
    whenConnected(this, (socket) => socket.setNoDelay(noDelay));
  }

  setSocketKeepAlive(enable?: boolean, initialDelay?: number): void {
    whenConnected(this, (socket) => socket.setKeepAlive(enable, initialDelay));
  }
}

export type ClientRequest = ClientRequestMembers;
export const ClientRequest = callableClass(
  ClientRequestMembers,
  function ClientRequest(this: ClientRequest, ...args: unknown[]): void {
    const [options, listener] = requestArguments(...args);
    OutgoingMessage.call(this, { highWaterMark: options.highWaterMark });
    const agent = chooseAgent(options);
    const usualProtocol = (options._defaultAgent ?? defaults.globalAgent).protocol;
    const protocol = options.protocol || usualProtocol;
    const { timeout, signal } = options;
    this.agent = agent;
    this.path = options.path || '/';
    if (protocol !== (agent?.protocol || usualProtocol)) {
      throw ERR_INVALID_PROTOCOL(protocol, agent?.protocol || usualProtocol);
    }
    const defaultPort = options.defaultPort || agent?.defaultPort;
    options.port ||= defaultPort || 80;
    options.host =
      hostOption(options.hostname, 'hostname') || hostOption(options.host, 'host') || 'localhost';
    if (timeout !== undefined) checkTimeout(timeout, 'timeout');

    this.method = methodOption(options.method);
    this.host = options.host;
    this.protocol = protocol;
    this.socketPath = options.socketPath;
    this.timeout = timeout;
    this.timeoutCb = this.res = this.parser = this.maxHeadersCount = null;
    this.aborted = this.upgradeOrConnect = this.reusedSocket = false;
    copyParserSettings(this, options);
    if (listener) this.once('response', listener);

    const output = this[kOutput];
    output.facts = FACT_REQUEST;
    output.useChunkedEncodingByDefault = !USUALLY_BODILESS.has(this.method);
    // Even an agent that keeps no idle sockets passes a busy one on to a request that waits for it.
    output.shouldKeepAlive = agent !== undefined && (agent.keepAlive || Number.isFinite(agent.maxSockets));
    output.joinedKeys = toJoinedKeys(options.uniqueHeaders);
    output.lenient = strictnessOf(this) > 0;
    setInitialFields(this, options, defaultPort);

    if (signal) {
      completion().addAbortSignal(signal, this);
      options.signal = undefined;
    }
    if (debug.enabled) debug('request %s %s:%s%s', this.method, this.host, options.port, this.path);
    if (agent) agent.addRequest(this, options);
    else connectWithoutAgent(this, options);
    if (clientRequestCreated.hasSubscribers) clientRequestCreated.publish({ request: this });
  },
);
