// tls.SecureContext: a program's options, checked and made into the engine's context.
import { type ContextHandle, createContext, parseAuthorities } from 'binding:tls';
import { type Buffer, FastBuffer } from '../buffer/buffer.ts';
import { callableClass } from '../callable-class.ts';
import { checkBytes, checkInt32, checkInteger, checkString } from '../check.ts';
import { codeOf } from '../crypto/errors.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_NOT_IMPLEMENTED } from '../errors/common.ts';
import { type AlgorithmOptions, chooseAlgorithms } from './algorithms.ts';
import { readExtraAuthorities, replaced } from './authorities.ts';
import {
  type CredentialOptions,
  checkText,
  readCredentials,
  type Text,
  texts,
  toLatin1,
} from './credentials.ts';

export interface ContextOptions extends AlgorithmOptions, CredentialOptions {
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

const handles = new WeakSet<ContextHandle>();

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
  const { ca, dhparam, secureOptions, sessionIdContext, sessionTimeout, ticketKeys } = options;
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

  const { keys, chains, named } = readCredentials(options);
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

let cipherNames: string[] | undefined;

export function getCiphers(): string[] {
  const suites = 'TLS_AES_128_CCM_8_SHA256:TLS_AES_128_CCM_SHA256:TLS_AES_128_GCM_SHA256';
  const ciphers = `DEFAULT:${suites}:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256`;
  cipherNames ??= createHandle({ ciphers, ca: [] }).cipherNames();
  return cipherNames.map((name) => name.toLowerCase()).sort();
}
