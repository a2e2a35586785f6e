import * as native from 'binding:keys';
import { FastBuffer } from '../buffer/buffer.ts';
import { checkBoolean, checkObject, checkString } from '../check.ts';
import { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } from '../errors/common.ts';
import { type Description, kClone } from '../web/cloneable.ts';
import { inspectAs } from '../web/interface.ts';
import { type KeyKind, keyObjects, kindOf } from './brands.ts';
import { checkBinary, limited, toData, VIEW_TYPES } from './bytes.ts';
import { codeOf, ERR_CRYPTO_OPERATION_FAILED, unlessThrown } from './errors.ts';
import { hash } from './hash.ts';
import { FORMATS, type Options, POINT_FORMS, RAW_PARTS, STRUCTURES } from './key-encoding.ts';
import { type KeyObject, toKeyObject } from './key-object.ts';

type Name = ReturnType<native.Certificate['subject']>;

// These mirror NameCheck in eddy/crypto/certificate.h.
const SUBJECT_FLAGS = new Map<string, number>([
  ['default', 0],
  ['always', 0x1],
  ['never', 0x20],
]);
const MATCH_FLAGS: [option: string, byDefault: boolean, flagIfChanged: number][] = [
  ['wildcards', true, 0x2],
  ['partialWildcards', true, 0x4],
  ['multiLabelWildcards', false, 0x8],
  ['singleLabelSubdomains', false, 0x10],
];

const NIST_NAMES: Record<string, string | undefined> = {
  prime192v1: 'P-192',
  secp224r1: 'P-224',
  prime256v1: 'P-256',
  secp384r1: 'P-384',
  secp521r1: 'P-521',
};

const SHOWN =
  `subject subjectAltName issuer infoAccess validFrom validTo validFromDate validToDate fingerprint
  fingerprint256 fingerprint512 keyUsage serialNumber signatureAlgorithm signatureAlgorithmOid`.split(/\s+/);

function matchFlags(options: unknown = {}): number {
  checkObject(options, 'options');
  const { subject = 'default' } = options as Options;
  checkString(subject, 'options.subject');
  let flags = SUBJECT_FLAGS.get(subject);
  if (flags === undefined) throw ERR_INVALID_ARG_VALUE('options.subject', subject);
  for (const [option, byDefault, flag] of MATCH_FLAGS) {
    const { [option]: value = byDefault } = options as Options;
    checkBoolean(value, `options.${option}`);
    if (value !== byDefault) flags |= flag;
  }
  return flags;
}

function keyOfKind(pkey: unknown, kind: KeyKind): native.Key {
  const material = keyObjects.get(pkey as object);
  if (material === undefined) throw ERR_INVALID_ARG_TYPE('pkey', 'KeyObject', pkey);
  if (kindOf(material) !== kind) throw ERR_INVALID_ARG_VALUE('pkey', pkey);
  return material as native.Key;
}

function structuredName({ der, attributes }: Name): object {
  const sets = Map.groupBy(attributes, ({ set }) => set);
  return {
    raw: new FastBuffer(der),
    rdns: [...sets.values()].map((set) => set.map(({ oid, value }) => ({ oid, value }))),
  };
}

/** A label that repeats gets an array. */
function byLabel(pairs: [label: string, value: string][], alwaysArrays: boolean): object {
  const table: Record<string, string | string[]> = Object.create(null);
  for (const [label, group] of Map.groupBy(pairs, (pair) => pair[0])) {
    table[label] = group.length === 1 && !alwaysArrays ? group[0][1] : group.map((pair) => pair[1]);
  }
  return table;
}

const legacyName = ({ attributes }: Name) =>
  byLabel(
    attributes.map(({ label, value }) => [label, value]),
    false,
  );

function legacyAccess(text: string): object {
  const entries = [...text.matchAll(/^([^:\n]*):([^\n]*)/gm)];
  return byLabel(
    entries.map(([, label, value]) => [label, value.startsWith('"') ? JSON.parse(value) : value]),
    true,
  );
}

function legacyKey(key: native.Key | undefined): Options {
  const { publicExponent, namedCurve = '' } = key?.details() ?? {};
  if (key?.type() === 'rsa') {
    const { n } = Object.fromEntries(key.toJwk());
    const digits = (hex: string) => hex.toUpperCase().replace(/^0+/, '');
    return {
      modulus: (toData(n, 'n', 'base64url') as Buffer).toString('hex').toUpperCase(),
      exponent: `0x${digits(publicExponent!)}`,
      pubkey: new FastBuffer(native.encodeKey(key, { format: FORMATS.der, structure: STRUCTURES.spki })),
      bits: key.bits(),
    };
  }
  if (key?.type() !== 'ec') return {};
  const pubkey = new FastBuffer(key.toRaw(RAW_PARTS['raw-public'], POINT_FORMS.uncompressed));
  return { pubkey, bits: key.bits(), asn1Curve: namedCurve || undefined, nistCurve: NIST_NAMES[namedCurve] };
}

type TextMember =
  'subject' | 'subjectAltName' | 'issuer' | 'infoAccess' | 'validFrom' | 'validTo' | 'serialNumber';
type FingerprintDigest = 'sha1' | 'sha256' | 'sha512';

interface Known extends Partial<Record<TextMember | FingerprintDigest | 'pem', string>> {
  validFromDate?: Date;
  validToDate?: Date;
  keyUsage?: string[];
  raw?: Buffer;
  publicKey?: KeyObject;
}

// How `wrapCertificate` hands the constructor a certificate that is parsed already.
let incoming: native.Certificate | undefined;

export class X509Certificate {
  readonly #handle: native.Certificate;
  /** What the getters have read: each read costs OpenSSL microseconds, and Node gives the same object again. */
  readonly #known: Known = {};

  constructor(buffer?: unknown) {
    if (incoming === undefined && typeof buffer !== 'string' && !ArrayBuffer.isView(buffer)) {
      throw ERR_INVALID_ARG_TYPE('buffer', ['string', ...VIEW_TYPES], buffer);
    }
    this.#handle = incoming ?? native.parseCertificate(buffer as string | ArrayBufferView);
    incoming = undefined;
  }

  get subject() {
    return (this.#known.subject ??= this.#handle.subject().text || undefined);
  }
  get subjectName() {
    return structuredName(this.#handle.subject());
  }
  get subjectAltName() {
    return (this.#known.subjectAltName ??= this.#handle.alternativeNames());
  }
  get issuer() {
    return (this.#known.issuer ??= this.#handle.issuer().text || undefined);
  }
  get issuerName() {
    return structuredName(this.#handle.issuer());
  }
  /** Only a certificate from a TLS peer's chain has one. */
  get issuerCertificate(): X509Certificate | undefined {
    return undefined;
  }
  get infoAccess() {
    return (this.#known.infoAccess ??= this.#handle.authorityAccess());
  }
  get validFrom() {
    return (this.#known.validFrom ??= this.#handle.notBefore().text);
  }
  get validTo() {
    return (this.#known.validTo ??= this.#handle.notAfter().text);
  }
  get validFromDate() {
    return (this.#known.validFromDate ??= new Date(this.#handle.notBefore().seconds * 1000));
  }
  get validToDate() {
    return (this.#known.validToDate ??= new Date(this.#handle.notAfter().seconds * 1000));
  }
  get fingerprint() {
    return this.#fingerprint('sha1');
  }
  get fingerprint256() {
    return this.#fingerprint('sha256');
  }
  get fingerprint512() {
    return this.#fingerprint('sha512');
  }
  get keyUsage() {
    return (this.#known.keyUsage ??= this.#handle.extendedKeyUsage());
  }
  get serialNumber() {
    return (this.#known.serialNumber ??= this.#handle.serialNumber());
  }
  get signatureAlgorithm() {
    return this.#handle.signature().name;
  }
  get signatureAlgorithmOid() {
    return this.#handle.signature().oid;
  }
  get version() {
    return this.#handle.version();
  }
  get ca() {
    return this.#handle.isAuthority();
  }
  get raw() {
    return (this.#known.raw ??= this.#der());
  }
  get tbs() {
    return new FastBuffer(this.#handle.signedPart());
  }
  get publicKey() {
    return (this.#known.publicKey ??= toKeyObject(this.#handle.publicKey()));
  }

  get extensions() {
    return this.#handle
      .extensions()
      .map((extension) => ({ ...extension, value: new FastBuffer(extension.value) }));
  }

  get signature() {
    const { oid, parameters, value } = this.#handle.signature();
    return {
      algorithm: { oid, parameters: parameters && new FastBuffer(parameters) },
      value: new FastBuffer(value),
    };
  }

  /** A copy of its own, since a program may have written to `raw`. */
  #der(): Buffer {
    return new FastBuffer(this.#handle.encode(FORMATS.der));
  }

  #fingerprint(digest: FingerprintDigest): string {
    return (this.#known[digest] ??= (hash(digest, this.#der()) as string)
      .toUpperCase()
      .replace(/..(?=.)/g, '$&:'));
  }

  toString(): string {
    return (this.#known.pem ??= new FastBuffer(this.#handle.encode(FORMATS.pem)).toString('latin1'));
  }

  toJSON(): string {
    return this.toString();
  }

  checkHost(name: unknown, options?: unknown): string | undefined {
    checkString(name, 'name');
    return this.#handle.matchHost(name, matchFlags(options));
  }

  checkEmail(email: unknown, options?: unknown): string | undefined {
    checkString(email, 'email');
    return this.#handle.matchesEmail(email, matchFlags(options)) ? email : undefined;
  }

  checkIP(ip: unknown, options?: unknown): string | undefined {
    checkString(ip, 'ip');
    matchFlags(options); // They are checked, but none applies to an address.
    return this.#handle.matchesIp(ip) ? ip : undefined;
  }

  checkIssued(otherCert: unknown): boolean {
    if (!(otherCert instanceof X509Certificate))
      throw ERR_INVALID_ARG_TYPE('otherCert', 'X509Certificate', otherCert);
    return this.#handle.namesAsIssuer(otherCert.#handle);
  }

  checkPrivateKey(pkey: unknown): boolean {
    return keyOfKind(pkey, 'private').matches(this.#handle.publicKey());
  }

  verify(pkey: unknown): boolean {
    return this.#handle.isSignedBy(keyOfKind(pkey, 'public'));
  }

  toLegacyObject(): object {
    const { modulus, exponent, pubkey, bits, asn1Curve, nistCurve } = legacyKey(
      unlessThrown(() => this.#handle.publicKey()),
    );
    const { infoAccess, ca, fingerprint, fingerprint256, fingerprint512, serialNumber } = this;
    return {
      subject: legacyName(this.#handle.subject()),
      issuer: legacyName(this.#handle.issuer()),
      subjectaltname: this.subjectAltName,
      infoAccess: infoAccess === undefined ? undefined : legacyAccess(infoAccess),
      ...{ ca, modulus, exponent, pubkey, bits },
      valid_from: this.validFrom,
      valid_to: this.validTo,
      ...{ fingerprint, fingerprint256, fingerprint512 },
      ext_key_usage: this.#handle.extendedKeyUsage(),
      ...{ serialNumber, raw: this.#der(), asn1Curve, nistCurve },
    };
  }

  [kClone](): Description {
    return ['X509Certificate', this.#handle];
  }
}
inspectAs(X509Certificate, (certificate) =>
  Object.fromEntries(SHOWN.map((name) => [name, Reflect.get(certificate, name)])),
);

export function wrapCertificate(handle: native.Certificate): X509Certificate {
  incoming = handle;
  return new X509Certificate();
}

export function parsePKCS12(bundle: unknown, options: unknown = {}): object {
  checkBinary(bundle, 'bundle');
  checkObject(options, 'options');
  const { passphrase = '' } = options as Options;
  try {
    const { key, certificate, others } = native.parsePkcs12(
      bundle,
      limited(toData(passphrase, 'options.passphrase'), 'passphrase'),
    );
    return {
      privateKey: key ? toKeyObject(key) : null,
      certificate: certificate ? wrapCertificate(certificate) : null,
      additionalCertificates: others.map(wrapCertificate),
    };
  } catch (error) {
    throw `${codeOf(error)}`.startsWith('ERR_OSSL_ASN1')
      ? ERR_CRYPTO_OPERATION_FAILED('Input is not a valid PKCS#12 structure')
      : error;
  }
}
