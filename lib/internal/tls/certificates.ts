// The two forms in which a socket shows certificates.
import type { Certificate } from 'binding:keys';
import { wrapCertificate, type X509Certificate } from '../crypto/x509.ts';
import type { Described } from './identity.ts';

const describeOne = (certificate: Certificate): Described => wrapCertificate(certificate).toLegacyObject();

/** The first of `chain`, as a plain object. When `linked`, a root is its own issuerCertificate. */
export function describe(chain: Certificate[], linked: boolean): Described {
  if (chain.length === 0) return {};
  if (!linked) return describeOne(chain[0]);
  const described = chain.map(describeOne);
  const last = chain.at(-1)!;
  for (const [index, one] of described.entries()) {
    if (index + 1 < chain.length || last.namesAsIssuer(last))
      one.issuerCertificate = described[index + 1] ?? one;
  }
  return described[0];
}

export function toX509([first, ...issuers]: Certificate[]): X509Certificate | undefined {
  if (!first) return undefined;
  return Object.defineProperty(wrapCertificate(first), 'issuerCertificate', { value: toX509(issuers) });
}
