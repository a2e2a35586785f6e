import { type Certificate, type Key, parsePkcs12 } from 'binding:keys';
import { type ContextHandle, createContext, parseAuthorities, parseChain, parseKey } from 'binding:tls';
import { Buffer, FastBuffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkBytes, checkInt32, checkInteger, checkString } from '../check.ts';
import { codedError, codeOf } from '../crypto/errors.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { type AlgorithmOptions, chooseAlgorithms } from './algorithms.ts';
import { readExtraAuthorities, replaced } from './authorities.ts';
import { defaults } from './defaults.ts';
import { operationFailed } from './errors.ts';

type Text = string | ArrayBufferView;
type Several<Item> = Item | Item[];

/** An item of `key` or `pfx` with a passphrase of its own. */
interface Locked {
  pem?: Text;
  buf?: Text;
  passphrase?: string;
}

export interface ContextOptions extends AlgorithmOptions {
  ca?: Several<Text>;
  cert?: Several<Text>;
  crl?: Several<Text>;
  key?: Several<Text | Locked>;
  pfx?: Several<Text | Locked>;
  passphrase?: string;
  dhparam?: Text;
  allowPartialTrustChain?: boolean;
  honorCipherOrder?: boolean;
  secureOptions?: number;
  sessionIdContext?: string;
  sessionTimeout?: number;
  ticketKeys?: ArrayBufferView;
  clientCertEngine?: string;
  privateKeyEngine?: string;
  privateKeyIdentifier?: string;
  certificateCompression?: string[];
}

export const CONTEXT_OPTIONS = `ca cert crl key pfx passphrase dhparam allowPartialTrustChain honorCipherOrder
  secureOptions sessionIdContext sessionTimeout ticketKeys clientCertEngine privateKeyEngine privateKeyIdentifier
  certificateCompression ciphers ecdhCurve sigalgs minVersion maxVersion secureProtocol`.split(
  /\s+/,
) as (keyof ContextOptions)[];

const ENGINE_OPTIONS = ['clientCertEngine', 'privateKeyEngine', 'privateKeyIdentifier'] as const;

export const TICKET_KEYS_BYTES = 48;
const MAX_SHARED_CONTEXTS = 16;

const handles = new WeakSet<ContextHandle>();

const each = <Item>(value: Several<Item> | undefined): Item[] =>
  Array.isArray(value) ? value : value ? [value] : [];

function checkText(value: unknown, name: string): asserts value is Text {
  if (typeof value !== 'string' && !ArrayBuffer.isView(value))
    throw ERR_INVALID_ARG_TYPE(name, ['string', 'Buffer', 'TypedArray', 'DataView'], value);
}

function toLatin1(text: Text): string {
  if (typeof text === 'string') return text;
  return new FastBuffer(text.buffer as ArrayBuffer, text.byteOffset, text.byteLength).toString('latin1');
}

function texts(value: Several<Text> | undefined, name: string): Text[] {
  const items = each(value);
  for (const item of items) checkText(item, `options.${name}`);
  return items;
}

function readKey(item: Text | Locked, usual: string | undefined): Key {
  const { pem = item, passphrase = usual } = (item ?? {}) as Locked;
  checkText(pem, 'options.key');
  checkString(passphrase ?? '', 'options.passphrase');
  return parseKey(pem, passphrase ?? '');
}

function readBundle(item: Text | Locked, usual: string | undefined) {
  const { buf = item, passphrase } = item as Locked;
  const der = typeof buf === 'string' ? Buffer.from(buf) : buf;
  if (!ArrayBuffer.isView(der)) throw operationFailed('Unable to load PFX certificate');
  let bundle: ReturnType<typeof parsePkcs12>;
  try {
    bundle = parsePkcs12(der, passphrase || usual || '');
  } catch (error) {
    if (/UNSUPPORTED$/.test(`${codeOf(error)}`))
      throw codedError(Error, 'ERR_CRYPTO_UNSUPPORTED_OPERATION', 'Unsupported PKCS12 PFX data');
    throw new Error((error as { reason?: string }).reason ?? (error as Error).message);
  }
  const { key, certificate, others } = bundle;
  if (!key) throw operationFailed('Unable to load private key from PFX data');
  if (!certificate) throw operationFailed('Unable to load certificate from PFX data');
  return { key, chain: [certificate, ...others], others };
}

function refuseUnbuilt(options: ContextOptions): void {
  const given = ENGINE_OPTIONS.filter((name) => options[name] !== undefined && options[name] !== null);
  for (const name of given) {
    if (typeof options[name] !== 'string')
      throw ERR_INVALID_ARG_TYPE(`options.${name}`, ['string', 'null', 'undefined'], options[name]);
  }
  if (given.length > 0) throw ERR_NOT_IMPLEMENTED(`The TLS option ${given[0]}`);
  if (options.certificateCompression?.length)
    throw ERR_NOT_IMPLEMENTED('The TLS option certificateCompression');
}

// These are methods of Node's native context that packages call.
const HANDLE_MEMBERS = {
  addCACert(this: ContextHandle, pem: Text): void {
    for (const authority of parseAuthorities(pem)) this.addAuthority(authority);
  },
  getTicketKeys(this: ContextHandle): Buffer {
    return new FastBuffer(this.ticketKeys());
  },
  setTicketKeys(this: ContextHandle, keys: ArrayBufferView): void {
    this.replaceTicketKeys(keys);
  },
};

function createHandle(options: ContextOptions): ContextHandle {
  const { ca, passphrase, dhparam, secureOptions, sessionIdContext, sessionTimeout, ticketKeys } = options;
  const algorithms = chooseAlgorithms(options);
  refuseUnbuilt(options);
  if (dhparam) checkText(dhparam, 'options.dhparam');
  if (secureOptions) checkInteger(secureOptions, 'secureOptions');
  checkString(sessionIdContext ?? '', 'options.sessionIdContext');
  checkInt32(sessionTimeout ?? 0, 'options.sessionTimeout', 0);
  if (ticketKeys !== undefined && ticketKeys !== null) {
    checkBytes(ticketKeys, 'options.ticketKeys');
    if (ticketKeys.byteLength !== TICKET_KEYS_BYTES)
      throw ERR_INVALID_ARG_VALUE('options.ticketKeys', ticketKeys.byteLength, 'must be exactly 48 bytes');
  }

  const named: Certificate[] = texts(ca, 'ca').flatMap((pem) => parseAuthorities(pem));
  const chains = texts(options.cert, 'cert').map((pem) => parseChain(pem));
  const keys = (Array.isArray(options.key) ? options.key : texts(options.key as Text, 'key')).map((item) =>
    readKey(item, passphrase),
  );
  for (const { key, chain, others } of each(options.pfx).map((item) => readBundle(item, passphrase))) {
    keys.push(key);
    chains.push(chain);
    named.push(...others);
  }
  if (!ca) readExtraAuthorities();
  const settings = {
    ...algorithms,
    chains,
    keys,
    authorities: ca ? [] : replaced.authorities,
    revocationLists: texts(options.crl, 'crl').map(toLatin1),
    allowPartialChain: Boolean(options.allowPartialTrustChain),
    dhParameters: dhparam ? toLatin1(dhparam) : undefined,
    preferServerCiphers: Boolean(options.honorCipherOrder),
    // Flags that were joined with | are negative if the highest is among them.
    opensslOptions: secureOptions! < 0 ? secureOptions! >>> 0 : secureOptions || 0,
    sessionLabel: sessionIdContext || 'eddy',
    sessionLifetime: sessionTimeout,
  };

  let handle: ContextHandle;
  try {
    handle = createContext(settings);
  } catch (error) {
    // Node documents that it discards these if they are not valid.
    if (codeOf(error) !== 'ERR_TLS_INVALID_DH_PARAMETERS') throw error;
    handle = createContext({ ...settings, dhParameters: undefined });
  }
  if (!('addCACert' in handle)) Object.assign(Object.getPrototypeOf(handle), HANDLE_MEMBERS);
  for (const authority of named) handle.addAuthority(authority);
  if (ticketKeys) handle.replaceTicketKeys(ticketKeys);
  handles.add(handle);
  return handle;
}

class SecureContextMembers {
  declare context: ContextHandle;
}

export type SecureContext = SecureContextMembers;
export const SecureContext = callableClass(
  SecureContextMembers,
  function SecureContext(this: SecureContext, secureProtocol?: string, secureOptions?: number): unknown {
    return createSecureContext({ secureProtocol, secureOptions });
  },
);

export function createSecureContext(options?: ContextOptions | null): SecureContext {
  const context: SecureContext = Object.create(SecureContext.prototype);
  context.context = createHandle(options ?? {});
  return context;
}

/** The handle of a SecureContext. Programs also pass the handle itself. */
export function handleOf(value: unknown): ContextHandle | undefined {
  const handle = (value as SecureContext | undefined)?.context ?? (value as ContextHandle);
  return handles.has(handle) ? handle : undefined;
}

/** An option as plain data that is equal only if the contents are. */
export function contentsOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (ArrayBuffer.isView(value)) return toLatin1(value);
  if (Array.isArray(value)) return value.map(contentsOf);
  const { pem, buf, passphrase } = value as Locked;
  return [pem, buf, passphrase].map(contentsOf);
}

const shared = new Map<string, SecureContext>();
let sharedUnder: Certificate[] | undefined;

/** A context that nobody will change. Making one costs more than a handshake, so recent ones are reused. */
export function sharedContext(options: ContextOptions): SecureContext {
  // Packages replace this function to add authorities.
  if (defaults.createSecureContext !== createSecureContext) return defaults.createSecureContext(options);
  if (sharedUnder !== replaced.authorities) shared.clear();
  sharedUnder = replaced.authorities;
  const { DEFAULT_CIPHERS, DEFAULT_ECDH_CURVE, DEFAULT_MIN_VERSION, DEFAULT_MAX_VERSION } = defaults;
  const key = JSON.stringify([
    CONTEXT_OPTIONS.map((name) => contentsOf(options[name])),
    [DEFAULT_CIPHERS, DEFAULT_ECDH_CURVE, DEFAULT_MIN_VERSION, DEFAULT_MAX_VERSION],
  ]);
  const context = shared.get(key) ?? createSecureContext(options);
  shared.delete(key);
  shared.set(key, context);
  if (shared.size > MAX_SHARED_CONTEXTS) shared.delete(shared.keys().next().value!);
  return context;
}

let cipherNames: string[] | undefined;

export function getCiphers(): string[] {
  const suites = 'TLS_AES_128_CCM_8_SHA256:TLS_AES_128_CCM_SHA256:TLS_AES_128_GCM_SHA256';
  const ciphers = `DEFAULT:${suites}:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256`;
  cipherNames ??= createHandle({ ciphers, ca: [] }).cipherNames();
  return cipherNames.map((name) => name.toLowerCase()).sort();
}
