// Whether a certificate is for a host, by RFC 6125.

import { lazy } from '../lazy.ts';
import { isIP } from '../net/ip.ts';
import { ERR_TLS_CERT_ALTNAME_FORMAT, ERR_TLS_CERT_ALTNAME_INVALID } from './errors.ts';

const addresses = lazy(() => import('../net/socket-address.ts'));
const domains = lazy(() => import('../url/domain.ts'));

const VISIBLE_ASCII = /^[!-~]+$/;
/** What the URL Standard forbids in a domain. */
const NOT_IN_A_DOMAIN = /[^!-~\x80-\uffff]|[#%/:<>?@[\\\]^|]/;

/** A certificate as getPeerCertificate() describes it. */
export interface Described {
  subject?: { CN?: string | string[] };
  subjectaltname?: string | null;
  issuerCertificate?: Described;
}

export type IdentityCheck = (host: string, certificate: Described) => Error | undefined;

/** The values of one kind, such as 'DNS'. Those that hold a comma or a quote are JSON strings. */
function namesOfKind(list: string, kind: string): string[] {
  const entries: string[] = list.match(/(?:"(?:[^"\\]|\\.)*"|(?!, )[^"])+|"|, /gs) ?? [];
  if (entries.includes('"')) throw ERR_TLS_CERT_ALTNAME_FORMAT();
  return entries
    .filter((entry) => entry.startsWith(`${kind}:`))
    .map((entry) => entry.slice(kind.length + 1))
    .map((value) => (value.startsWith('"') ? JSON.parse(value) : value));
}

function canonicalAddress(address: string): string {
  if (isIP(address) !== 6) return address;
  return new (addresses().SocketAddress)({ address, family: 'ipv6' }).address;
}

const labelsOf = (name: string) => name.replace(/\.$/, '').toLowerCase().split('.');

function covers(pattern: string, host: string): boolean {
  // Other letters can turn into ASCII ones when their case is folded.
  if (!VISIBLE_ASCII.test(pattern) || !VISIBLE_ASCII.test(host)) return false;
  const [first, ...domain] = labelsOf(pattern);
  const [label, ...hostDomain] = labelsOf(host);
  if (!first || domain.includes('') || domain.join('.') !== hostDomain.join('.')) return false;
  if (domain.length !== hostDomain.length) return false;
  if (!first.includes('*') || first.includes('xn--')) return first === label;
  // One star, in the first label, and never directly under a top-level domain.
  const [before, after, ...more] = first.split('*');
  if (more.length > 0 || domain.length < 2 || label === '' || label.length < first.length - 1) return false;
  return label.startsWith(before) && label.endsWith(after);
}

function objectToAddress(host: string, address: string, list: string): string | undefined {
  const listed = namesOfKind(list, 'IP Address')
    .filter((entry) => isIP(entry))
    .map(canonicalAddress);
  if (listed.includes(canonicalAddress(address))) return undefined;
  return `IP: ${host} is not in the cert's list: ${listed.join(', ')}`;
}

function objectToName(host: string, list: string, common: string | string[] | undefined): string | undefined {
  if (NOT_IN_A_DOMAIN.test(host)) return 'Host contains a forbidden host code point';
  // A certificate holds an international name in the form in which DNS was asked for it.
  const ascii = domains().domainToASCII(host) || host;
  if (isIP(ascii)) return 'Host is a non-canonical IP address';
  const names = namesOfKind(list, 'DNS');
  const patterns = names.length > 0 ? names : [common || []].flat();
  if (patterns.length === 0) return 'Cert does not contain a DNS name';
  if (patterns.some((pattern) => covers(pattern, ascii))) return undefined;
  return `Host: ${host}. is not ${names.length > 0 ? `in the cert's altnames: ${list}` : `cert's CN: ${common}`}`;
}

export function checkServerIdentity(hostname: string, cert: Described): Error | undefined {
  const host = `${hostname}`.replace(/\.$/, '');
  const bare = host.replace(/^\[(.*:.*)\]$/, '$1');
  const list = cert.subjectaltname ?? '';
  const reason = isIP(bare) ? objectToAddress(host, bare, list) : objectToName(host, list, cert.subject?.CN);
  if (reason === undefined) return undefined;
  return Object.assign(ERR_TLS_CERT_ALTNAME_INVALID(reason), { reason, host, cert });
}
