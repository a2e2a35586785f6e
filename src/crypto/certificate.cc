#include <eddy/crypto/certificate.h>

#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/x509v3.h>

#include <climits>
#include <cstdio>
#include <ctime>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

constexpr const char* parsing = "parse certificate";

// Non-ASCII text stays UTF-8.
constexpr unsigned long name_as_lines = ASN1_STRFLGS_ESC_2253 | ASN1_STRFLGS_ESC_CTRL |
                                        ASN1_STRFLGS_UTF8_CONVERT | XN_FLAG_SEP_MULTILINE | XN_FLAG_FN_SN;
constexpr unsigned long name_as_rfc2253 = XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB & ~ASN1_STRFLGS_ESC_CTRL;

std::string_view view(const ASN1_STRING* string) {
  return text_of(ASN1_STRING_get0_data(string), ASN1_STRING_length(string));
}

std::string object_text(const ASN1_OBJECT* object, bool numeric = true) {
  std::string text(std::max(OBJ_obj2txt(nullptr, 0, object, numeric), 0), '\0');
  OBJ_obj2txt(text.data(), static_cast<int>(text.size()) + 1, object, numeric);
  return text;
}

std::string print(const X509_NAME* name, unsigned long style) {
  Bio bio = memory_bio();
  X509_NAME_print_ex(bio.get(), name, 0, style);
  return std::string(contents(bio));
}

DistinguishedName describe(const X509_NAME* name) {
  DiscardErrors discard;
  DistinguishedName result{print(name, name_as_lines), {}, {}};
  if (Result<Buffer> der = to_der(i2d_X509_NAME, name)) result.der = std::move(*der);
  for (int i = 0; i < X509_NAME_entry_count(name); i++) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(name, i);
    const ASN1_OBJECT* type = X509_NAME_ENTRY_get_object(entry);
    unsigned char* utf8 = nullptr;
    int size = ASN1_STRING_to_UTF8(&utf8, X509_NAME_ENTRY_get_data(entry));
    std::string value(utf8, utf8 + std::max(size, 0));
    OPENSSL_free(utf8);
    int nid = OBJ_obj2nid(type);
    result.attributes.push_back({object_text(type), nid == NID_undef ? object_text(type) : OBJ_nid2sn(nid),
                                 std::move(value), X509_NAME_ENTRY_set(entry)});
  }
  return result;
}

Moment describe(const ASN1_TIME* time) {
  DiscardErrors discard;
  Bio bio = memory_bio();
  ASN1_TIME_print(bio.get(), time);
  std::tm parts{};
  return {std::string(contents(bio)), ASN1_TIME_to_tm(time, &parts) ? timegm(&parts) : 0};
}

enum class Charset : std::uint8_t { latin1, utf8 };

/// `text` as it is, or as a JSON string if a reader of a comma-separated list could be misled by it.
std::string quote_if_needed(std::string_view text, Charset charset) {
  std::string escaped;
  for (char c : text) {
    auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || c == ',' || byte == 0x7f || (byte > 0x7f && charset == Charset::latin1)) {
      char code[8];
      std::snprintf(code, sizeof code, "\\u%04x", byte);
      escaped += code;
    } else {
      if (c == '"' || c == '\\') escaped += '\\';
      escaped += c;
    }
  }
  return escaped.size() == text.size() && text.find('\'') == text.npos ? escaped : '"' + escaped + '"';
}

std::string describe(const OTHERNAME& name) {
  struct Known {
    int nid;
    const char* label;
    int string_type;
  };
  static constexpr Known known[] = {
      {NID_id_on_SmtpUTF8Mailbox, "SmtpUTF8Mailbox:", V_ASN1_UTF8STRING},
      {NID_XmppAddr, "XmppAddr:", V_ASN1_UTF8STRING},
      {NID_SRVName, "SRVName:", V_ASN1_IA5STRING},
      {NID_ms_upn, "UPN:", V_ASN1_UTF8STRING},
      {NID_NAIRealm, "NAIRealm:", V_ASN1_UTF8STRING},
  };
  for (auto [nid, label, type] : known) {
    if (nid != OBJ_obj2nid(name.type_id) || type != name.value->type) continue;
    return quote_if_needed(label + std::string(view(name.value->value.asn1_string)),
                           type == V_ASN1_UTF8STRING ? Charset::utf8 : Charset::latin1);
  }
  return "<unsupported>";
}

std::string describe(GENERAL_NAME* name) {
  switch (name->type) {
    case GEN_DNS:
      return "DNS:" + quote_if_needed(view(name->d.ia5), Charset::latin1);
    case GEN_EMAIL:
      return "email:" + quote_if_needed(view(name->d.ia5), Charset::latin1);
    case GEN_URI:
      return "URI:" + quote_if_needed(view(name->d.ia5), Charset::latin1);
    case GEN_DIRNAME:
      return "DirName:" + quote_if_needed(print(name->d.dirn, name_as_rfc2253), Charset::utf8);
    case GEN_RID:
      return "Registered ID:" + object_text(name->d.rid);
    case GEN_OTHERNAME:
      return "othername:" + describe(*name->d.otherName);
    default: {  // The rest carry no free text.
      Bio bio = memory_bio();
      GENERAL_NAME_print(bio.get(), name);
      return std::string(contents(bio));
    }
  }
}

/// Null if the extension is absent, repeated or malformed.
template <class T, auto release>
Owned<T, release> decode_extension(const X509* certificate, int nid) {
  DiscardErrors discard;
  return Owned<T, release>(static_cast<T*>(X509_get_ext_d2i(certificate, nid, nullptr, nullptr)));
}

Result<bool> name_matches(int verdict) {
  if (verdict == -2) return fail(Errc::invalid_name, "match name");
  EDDY_OPENSSL_TRY("match name", verdict >= 0);
  ERR_clear_error();
  return verdict == 1;
}

}  // namespace

Certificate::Certificate(X509* certificate) : certificate_(certificate, X509_free) {
  EDDY_ASSERT(certificate != nullptr);
}

Result<Certificate> Certificate::parse(std::string_view data) {
  DiscardErrors discard;
  // DER comes first, so that text inside a certificate cannot pass for another one.
  X509* certificate = data.starts_with('\x30') ? from_der(d2i_X509, data) : nullptr;
  ERR_clear_error();
  if (!certificate) certificate = read_certificate(read_from(data));
  EDDY_OPENSSL_TRY(parsing, certificate);
  return Certificate(certificate);
}

Result<std::vector<Certificate>> Certificate::parse_all(std::string_view pem) {
  DiscardErrors discard;
  Bio bio = read_from(pem);
  std::vector<Certificate> all;
  while (X509* certificate = read_certificate(bio)) all.emplace_back(certificate);
  EDDY_OPENSSL_TRY(parsing,
                   !all.empty() && ERR_peek_last_error() == ERR_PACK(ERR_LIB_PEM, 0, PEM_R_NO_START_LINE));
  return all;
}

int Certificate::version() const noexcept { return static_cast<int>(X509_get_version(native_handle())) + 1; }

std::string Certificate::serial_number() const {
  return to_hex(Number(ASN1_INTEGER_to_BN(X509_get0_serialNumber(native_handle()), nullptr)).get());
}

DistinguishedName Certificate::subject() const { return describe(X509_get_subject_name(native_handle())); }
DistinguishedName Certificate::issuer() const { return describe(X509_get_issuer_name(native_handle())); }
Moment Certificate::not_before() const { return describe(X509_get0_notBefore(native_handle())); }
Moment Certificate::not_after() const { return describe(X509_get0_notAfter(native_handle())); }

bool Certificate::is_authority() const noexcept {
  DiscardErrors discard;
  return X509_check_ca(native_handle()) == 1;
}

std::vector<Extension> Certificate::extensions() const {
  std::vector<Extension> all;
  for (int i = 0; i < X509_get_ext_count(native_handle()); i++) {
    auto* extension = X509_get_ext(native_handle(), i);
    all.push_back({object_text(X509_EXTENSION_get_object(extension)),
                   X509_EXTENSION_get_critical(extension) != 0,
                   Buffer(view(X509_EXTENSION_get_data(extension)))});
  }
  return all;
}

CertificateSignature Certificate::signature() const {
  const ASN1_BIT_STRING* value = nullptr;
  const X509_ALGOR* algorithm = nullptr;
  X509_get0_signature(&value, &algorithm, native_handle());
  CertificateSignature signature{object_text(algorithm->algorithm), {}, {}, Buffer(view(value))};
  if (int nid = OBJ_obj2nid(algorithm->algorithm); nid != NID_undef) signature.name = OBJ_nid2ln(nid);
  if (Result<Buffer> der = to_der(i2d_ASN1_TYPE, algorithm->parameter))
    signature.parameters = std::move(*der);
  return signature;
}

Result<Key> Certificate::public_key() const {
  EVP_PKEY* key = X509_get_pubkey(native_handle());
  EDDY_OPENSSL_TRY("read public key", key);
  return Key(key, false);
}

std::optional<std::string> Certificate::alternative_names() const {
  auto names = decode_extension<GENERAL_NAMES, GENERAL_NAMES_free>(native_handle(), NID_subject_alt_name);
  if (!names) return {};
  std::string text;
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); i++)
    text += (i ? ", " : "") + describe(sk_GENERAL_NAME_value(names.get(), i));
  return text;
}

std::optional<std::string> Certificate::authority_access() const {
  auto ways =
      decode_extension<AUTHORITY_INFO_ACCESS, AUTHORITY_INFO_ACCESS_free>(native_handle(), NID_info_access);
  if (!ways) return {};
  std::string text;
  for (int i = 0; i < sk_ACCESS_DESCRIPTION_num(ways.get()); i++) {
    const ACCESS_DESCRIPTION* way = sk_ACCESS_DESCRIPTION_value(ways.get(), i);
    text += (i ? "\n" : "") + object_text(way->method, false) + " - " + describe(way->location);
  }
  return text;
}

std::optional<std::vector<std::string>> Certificate::extended_key_usage() const {
  auto usages =
      decode_extension<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free>(native_handle(), NID_ext_key_usage);
  if (!usages) return {};
  std::vector<std::string> oids;
  for (int i = 0; i < sk_ASN1_OBJECT_num(usages.get()); i++)
    oids.push_back(object_text(sk_ASN1_OBJECT_value(usages.get(), i)));
  return oids;
}

Result<Buffer> Certificate::encode(KeyFormat format) const {
  Result<Buffer> der = to_der(i2d_X509, native_handle());
  if (!der || format == KeyFormat::der) return der;
  return to_pem(PEM_STRING_X509, der->view());
}

Result<Buffer> Certificate::signed_part() const {
  // It is cut from the whole, because encoding it alone would change the shared object.
  Result<Buffer> der = encode(KeyFormat::der);
  EDDY_TRY(der);
  const unsigned char* cursor = in(der->view());
  const unsigned char* start = nullptr;
  long size = static_cast<long>(der->size());
  for (int depth = 0, tag = 0, tag_class = 0; depth < 2; depth++) {
    start = cursor;
    EDDY_OPENSSL_TRY(parsing, ASN1_get_object(&cursor, &size, &tag, &tag_class, size) == V_ASN1_CONSTRUCTED);
  }
  return Buffer(der->view().substr(start - in(der->view()), cursor - start + size));
}

Result<std::optional<std::string>> Certificate::match_host(std::string_view host, unsigned flags) const {
  if (!is_c_string(host)) return fail(Errc::invalid_name, "match name");
  char* name = nullptr;
  Result<bool> matches =
      name_matches(X509_check_host(native_handle(), std::string(host).c_str(), host.size(), flags, &name));
  std::optional<std::string> found = name ? std::optional<std::string>(name) : std::nullopt;
  OPENSSL_free(name);
  EDDY_TRY(matches);
  return *matches ? found : std::nullopt;
}

Result<bool> Certificate::matches_email(std::string_view address, unsigned flags) const {
  return name_matches(is_c_string(address) ? X509_check_email(native_handle(), std::string(address).c_str(),
                                                              address.size(), flags)
                                           : -2);
}

Result<bool> Certificate::matches_ip(const std::string& address) const {
  return name_matches(is_c_string(address) ? X509_check_ip_asc(native_handle(), address.c_str(), 0) : -2);
}

bool Certificate::names_as_issuer(const Certificate& issuer) const noexcept {
  DiscardErrors discard;
  return X509_check_issued(issuer.native_handle(), native_handle()) == X509_V_OK;
}

bool Certificate::is_signed_by(const Key& key) const noexcept {
  DiscardErrors discard;
  return X509_verify(native_handle(), key.native_handle()) == 1;
}

Result<Pkcs12> Pkcs12::parse(std::string_view der, const std::string& passphrase) {
  DiscardErrors discard;
  Owned<PKCS12, PKCS12_free> file(from_der(d2i_PKCS12, der));
  EVP_PKEY* key = nullptr;
  X509* certificate = nullptr;
  STACK_OF(X509)* others = nullptr;
  EDDY_OPENSSL_TRY("parse PKCS #12",
                   file && is_c_string(passphrase) &&
                       PKCS12_parse(file.get(), passphrase.c_str(), &key, &certificate, &others));
  Pkcs12 contents;
  if (key) contents.key.emplace(key, true);
  if (certificate) contents.certificate.emplace(certificate);
  for (int i = 0; i < sk_X509_num(others); i++) contents.others.emplace_back(sk_X509_value(others, i));
  sk_X509_free(others);
  return contents;
}

Result<Spkac> Spkac::parse(std::string_view base64) {
  DiscardErrors discard;
  bool fits = !base64.empty() && base64.size() <= INT_MAX;
  Owned<NETSCAPE_SPKI, NETSCAPE_SPKI_free> signed_key(
      fits ? NETSCAPE_SPKI_b64_decode(base64.data(), static_cast<int>(base64.size())) : nullptr);
  EVP_PKEY* key = signed_key ? NETSCAPE_SPKI_get_pubkey(signed_key.get()) : nullptr;
  EDDY_OPENSSL_TRY("parse SPKAC", key);
  return Spkac{Key(key, false), std::string(view(signed_key->spkac->challenge)),
               NETSCAPE_SPKI_verify(signed_key.get(), key) == 1};
}

}  // namespace eddy::crypto
