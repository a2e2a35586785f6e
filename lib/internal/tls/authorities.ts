// The authorities that are trusted by default. Eddy bundles none: the system's stand in for Node's.
import type { Certificate } from 'binding:keys';
import { extraAuthorities, parseChain, systemAuthorities } from 'binding:tls';
import { flag } from '../bootstrap/flags.ts';
import { FastBuffer } from '../buffer/buffer.ts';
import { checkArray, checkString } from '../check.ts';
import { codeOf, ERR_CRYPTO_OPERATION_FAILED, opensslError } from '../crypto/errors.ts';
import { FORMATS } from '../crypto/key-encoding.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { process } from '../process/process.ts';
import { emitWarning } from '../process/warning.ts';

/** What setDefaultCACertificates() was last given. */
export const replaced: { authorities?: Certificate[] } = {};

const lists = new Map<string, readonly string[]>();
let extra: Certificate[] | undefined;

const toPem = (certificate: Certificate) =>
  new FastBuffer(certificate.encode(FORMATS.pem)).toString('latin1');

/** Those of NODE_EXTRA_CA_CERTS. The first call warns if it cannot be read. */
export function readExtraAuthorities(): Certificate[] {
  if (extra) return extra;
  const [found, problem] = extraAuthorities();
  if (problem) {
    const reason = problem.message.replace(/^E[A-Z]+: (.)/, (_, first) => first.toUpperCase());
    emitWarning(`Ignoring extra certs from \`${process.env.NODE_EXTRA_CA_CERTS}\`, load failed: ${reason}`);
  }
  extra = found;
  return extra;
}

function list(type: string): readonly string[] {
  switch (type) {
    case 'bundled':
      return getCACertificates('system').map((pem) => pem.trimEnd());
    case 'system':
      return systemAuthorities().map(toPem);
    case 'extra':
      return readExtraAuthorities().map(toPem);
    case 'default':
      return (
        replaced.authorities?.map(toPem) ?? [
          ...getCACertificates(flag('--use-system-ca') ? 'system' : 'bundled'),
          ...getCACertificates('extra'),
        ]
      );
    default:
      throw ERR_INVALID_ARG_VALUE('type', type);
  }
}

export function getCACertificates(type: unknown = 'default'): readonly string[] {
  checkString(type, 'type');
  if (!lists.has(type)) lists.set(type, Object.freeze([...new Set(list(type))]));
  return lists.get(type)!;
}

function parseStrictly(pem: unknown, index: number): Certificate[] {
  if (typeof pem !== 'string' && !ArrayBuffer.isView(pem))
    throw ERR_INVALID_ARG_TYPE(`certs[${index}]`, ['string', 'ArrayBufferView'], pem);
  try {
    return parseChain(pem);
  } catch (error) {
    if (codeOf(error) === 'ERR_OSSL_PEM_NO_START_LINE') return [];
    // Node names the last of OpenSSL's errors here, and not the first.
    const inner = `${codeOf(error)}`.startsWith('ERR_OSSL_ASN1');
    throw inner ? opensslError('ERR_OSSL_PEM_ASN1_LIB', 'error:0488000D:PEM routines::ASN1 lib') : error;
  }
}

export function setDefaultCACertificates(certs: unknown): void {
  checkArray(certs, 'certs');
  const authorities = Array.from(certs, parseStrictly).flat();
  if (certs.length > 0 && authorities.length === 0)
    throw ERR_CRYPTO_OPERATION_FAILED('No valid certificates found in the provided array');
  replaced.authorities = authorities;
  lists.delete('default');
}
