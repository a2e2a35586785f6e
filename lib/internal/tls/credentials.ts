// The keys, certificates and authorities in a context's options, in the forms in which programs give them.
import { type Certificate, type Key, parsePkcs12 } from 'binding:keys';
import { parseAuthorities, parseChain, parseKey } from 'binding:tls';
import { Buffer } from '../buffer/buffer.ts';
import { checkString } from '../check.ts';
import { VIEW_TYPES, viewOf } from '../crypto/bytes.ts';
import { codeOf, ERR_CRYPTO_OPERATION_FAILED, ERR_CRYPTO_UNSUPPORTED_OPERATION } from '../crypto/errors.ts';
import { ERR_INVALID_ARG_TYPE } from '../errors/common.ts';

export type Text = string | ArrayBufferView;
type Several<Item> = Item | Item[];

/** An item of `key` or `pfx` with a passphrase of its own. */
interface Locked {
  pem?: Text;
  buf?: Text;
  passphrase?: string;
}

export interface CredentialOptions {
  ca?: Several<Text>;
  cert?: Several<Text>;
  crl?: Several<Text>;
  key?: Several<Text | Locked>;
  pfx?: Several<Text | Locked>;
  passphrase?: string;
}

const each = <Item>(value: Several<Item> | undefined): Item[] =>
  Array.isArray(value) ? value : value ? [value] : [];

export function checkText(value: unknown, name: string): asserts value is Text {
  if (typeof value !== 'string' && !ArrayBuffer.isView(value))
    throw ERR_INVALID_ARG_TYPE(name, ['string', ...VIEW_TYPES], value);
}

export const toLatin1 = (text: Text): string =>
  typeof text === 'string' ? text : viewOf(text).toString('latin1');

export function texts(value: Several<Text> | undefined, name: string): Text[] {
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
  if (!ArrayBuffer.isView(der)) throw ERR_CRYPTO_OPERATION_FAILED('Unable to load PFX certificate');
  let bundle: ReturnType<typeof parsePkcs12>;
  try {
    bundle = parsePkcs12(der, passphrase || usual || '');
  } catch (error) {
    if (/UNSUPPORTED$/.test(`${codeOf(error)}`))
      throw ERR_CRYPTO_UNSUPPORTED_OPERATION('Unsupported PKCS12 PFX data');
    throw new Error((error as { reason?: string }).reason ?? (error as Error).message);
  }
  const { key, certificate, others } = bundle;
  if (!key) throw ERR_CRYPTO_OPERATION_FAILED('Unable to load private key from PFX data');
  if (!certificate) throw ERR_CRYPTO_OPERATION_FAILED('Unable to load certificate from PFX data');
  return { key, chain: [certificate, ...others], others };
}

/** `named` are the authorities that the options add. */
export function readCredentials(options: CredentialOptions) {
  const { ca, passphrase } = options;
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
  return { keys, chains, named };
}

/** An option as plain data that is equal only if the contents are. */
export function contentsOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (ArrayBuffer.isView(value)) return toLatin1(value);
  if (Array.isArray(value)) return value.map(contentsOf);
  const { pem, buf, passphrase } = value as Locked;
  return [pem, buf, passphrase].map(contentsOf);
}
