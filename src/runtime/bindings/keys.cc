// Asymmetric keys, what is done with them, and certificates.
#include "runtime/bindings/keys.h"

#include <eddy/crypto/asymmetric.h>
#include <eddy/crypto/dh_group.h>
#include <eddy/crypto/error.h>

#include "runtime/bindings/crypto.h"

namespace eddy::js {

using crypto::Certificate;
using crypto::Key;
using std::optional;
using std::string;

struct EncodingSettings : crypto::KeyEncoding {
  optional<Bytes> passphrase_bytes;

  [[nodiscard]] KeyEncoding complete() const {
    return {format, structure, passphrase_bytes ? optional(string(passphrase_bytes->view())) : std::nullopt,
            cipher};
  }
};

struct KeySettings : crypto::KeySpec {
  optional<Bytes> prime_bytes;
};

struct SignatureSettings {
  optional<string> digest;
  optional<crypto::RsaPadding> padding;
  optional<int> salt_size;
  optional<bool> fixed_width;
  optional<Bytes> context;
};

EDDY_FIELDS(EncodingSettings, field("format", &T::format), field("structure", &T::structure),
            field("passphrase", &T::passphrase_bytes), field("cipher", &T::cipher));
EDDY_FIELDS(KeySettings, field("type", &T::type), field("bits", &T::bits), field("exponent", &T::exponent),
            field("group", &T::group), field("explicitCurve", &T::explicit_curve),
            field("divisorLength", &T::divisor_bits), field("prime", &T::prime_bytes),
            field("generator", &T::generator), field("hashAlgorithm", &T::digest),
            field("mgf1HashAlgorithm", &T::mgf1_digest), field("saltLength", &T::salt_size));
EDDY_FIELDS(SignatureSettings, field("digest", &T::digest), field("padding", &T::padding),
            field("saltLength", &T::salt_size), field("fixedWidth", &T::fixed_width),
            field("context", &T::context));
EDDY_FIELDS(crypto::KeyDetails, field("modulusLength", &T::modulus_bits),
            field("publicExponent", &T::exponent), field("divisorLength", &T::divisor_bits),
            field("namedCurve", &T::curve), field("hashAlgorithm", &T::digest),
            field("mgf1HashAlgorithm", &T::mgf1_digest), field("saltLength", &T::salt_size));
EDDY_FIELDS(crypto::Encapsulation, field("sharedKey", &T::secret), field("ciphertext", &T::ciphertext));
EDDY_FIELDS(crypto::DistinguishedName::Attribute, field("oid", &T::oid), field("label", &T::label),
            field("value", &T::value), field("set", &T::set));
EDDY_FIELDS(crypto::DistinguishedName, field("text", &T::text), field("attributes", &T::attributes),
            field("der", &T::der));
EDDY_FIELDS(crypto::Moment, field("text", &T::text), field("seconds", &T::unix_seconds));
EDDY_FIELDS(crypto::Extension, field("oid", &T::oid), field("critical", &T::critical),
            field("value", &T::value));
EDDY_FIELDS(crypto::CertificateSignature, field("oid", &T::oid), field("name", &T::name),
            field("parameters", &T::parameters), field("value", &T::value));
EDDY_FIELDS(crypto::Pkcs12, field("key", &T::key), field("certificate", &T::certificate),
            field("others", &T::others));

namespace {

using KeyBox = Boxed<Key>;
using CertificateBox = Boxed<Certificate>;

Result<Key> generate_key(const KeySettings& settings) {
  crypto::KeySpec spec = settings;
  if (settings.prime_bytes) spec.prime = settings.prime_bytes->view();
  return Key::generate(spec);
}

Result<Key> parse_key(const Data& data, bool is_private, const EncodingSettings& encoding) {
  return (is_private ? Key::parse_private : Key::parse_public)(data.view(), encoding.complete());
}

Result<Key> key_from_raw(const string& type, crypto::RawPart part, const ByteView& data,
                         const optional<string>& curve) {
  return Key::from_raw(type, part, data.view(), curve.value_or(""));
}

Result<Key> key_from_jwk(const std::vector<string>& names_and_values) {
  crypto::Jwk jwk;
  for (std::size_t i = 1; i < names_and_values.size(); i += 2)
    jwk.emplace_back(names_and_values[i - 1], names_and_values[i]);
  return Key::from_jwk(jwk);
}

Result<Buffer> encode_key(const KeyArgument& key, const EncodingSettings& encoding) {
  return (*key).encode(encoding.complete());
}
bool key_matches(KeyBox& key, KeyBox& other) { return key.value.matches(other.value); }

Result<void> find_digest(const optional<string>& name, optional<crypto::Digest>& digest) {
  if (!name) return {};
  Result<crypto::Digest> found = crypto::Digest::find(*name);
  EDDY_TRY(found);
  digest = *found;
  return {};
}

Result<crypto::SignatureOptions> complete(const SignatureSettings& settings) {
  crypto::SignatureOptions options{{},
                                   settings.padding,
                                   settings.salt_size,
                                   settings.fixed_width == true,
                                   string(view_of(settings.context))};
  EDDY_TRY(find_digest(settings.digest, options.digest));
  return options;
}

template <auto sign>
Result<Buffer> sign_with(const KeyArgument& key, const Bytes& data, const SignatureSettings& settings) {
  auto options = complete(settings);
  EDDY_TRY(options);
  return sign(*key, data.view(), *options);
}

template <auto verify>
Result<bool> verify_with(const KeyArgument& key, const Bytes& data, const Bytes& signature,
                         const SignatureSettings& settings) {
  auto options = complete(settings);
  EDDY_TRY(options);
  return verify(*key, data.view(), signature.view(), *options);
}

Result<Buffer> rsa(const crypto::RsaOperation& operation, const KeyArgument& key, const Bytes& data,
                   const crypto::RsaPadding& padding, const optional<string>& digest,
                   const optional<string>& mgf1_digest, const optional<Bytes>& label) {
  crypto::RsaOptions options{.padding = padding, .label = string(view_of(label))};
  EDDY_TRY(find_digest(digest, options.digest));
  EDDY_TRY(find_digest(mgf1_digest, options.mgf1_digest));
  return crypto::rsa(operation, *key, data.view(), options);
}

Result<Buffer> agree(const KeyArgument& own, const KeyArgument& peer) { return crypto::agree(*own, *peer); }
Result<crypto::Encapsulation> encapsulate(const KeyArgument& key) { return crypto::encapsulate(*key); }
Result<Buffer> decapsulate(const KeyArgument& key, const Bytes& ciphertext) {
  return crypto::decapsulate(*key, ciphertext.view());
}

Result<std::pair<Buffer, Buffer>> numbers_of(Result<crypto::DhGroup> group) {
  EDDY_TRY(group);
  return std::pair{Buffer(group->prime), Buffer(group->generator)};
}

auto named_group(const string& name) { return numbers_of(crypto::DhGroup::named(name)); }
auto generate_group(int bits, int generator) {
  return numbers_of(crypto::DhGroup::generate(bits, generator));
}

/// Calls a member of the group that the first two arguments describe.
template <auto member, class... Keys>
auto in_group(const ByteView& prime, const ByteView& generator, const Keys&... keys) {
  return (crypto::DhGroup{prime.string(), generator.string()}.*member)(keys.view()...);
}

Result<Certificate> parse_certificate(const Data& data) { return Certificate::parse(data.view()); }
Result<crypto::Pkcs12> parse_pkcs12(const ByteView& der, const Data& passphrase) {
  return crypto::Pkcs12::parse(der.view(), passphrase.string());
}

optional<std::tuple<Key, Buffer, bool>> parse_spkac(const Data& base64) {
  Result<crypto::Spkac> spkac = crypto::Spkac::parse(base64.view());
  if (!spkac) return {};
  return std::tuple{spkac->key, Buffer(spkac->challenge), spkac->verified};
}

auto match_host(CertificateBox& box, const string& host, unsigned flags) {
  return box.value.match_host(host, flags);
}
auto matches_email(CertificateBox& box, const string& address, unsigned flags) {
  return box.value.matches_email(address, flags);
}
bool names_as_issuer(CertificateBox& box, CertificateBox& issuer) {
  return box.value.names_as_issuer(issuer.value);
}
bool is_signed_by(CertificateBox& box, KeyBox& key) { return box.value.is_signed_by(key.value); }

EDDY_BINDING(keys, b) {
  b.function<&crypto::curve_names>("curveNames");
  b.function<&crypto::supports_key_type>("supportsKeyType");
  export_work<&generate_key>(b, "generateKey", "generateKeyAsync");
  b.function<&parse_key>("parseKey");
  b.function<&key_from_raw>("keyFromRaw");
  b.function<&key_from_jwk>("keyFromJwk");
  b.function<&encode_key>("encodeKey");
  b.type<KeyBox>("Key")
      .method<unboxed<&Key::type>>("type")
      .method<unboxed<&Key::details>>("details")
      .method<unboxed<&Key::bits>>("bits")
      .method<unboxed<&Key::is_private>>("isPrivate")
      .method<unboxed<&Key::is_valid>>("isValid")
      .method<unboxed<&Key::public_key>>("publicKey")
      .method<unboxed<&Key::to_raw>>("toRaw")
      .method<unboxed<&Key::to_jwk>>("toJwk")
      .method<&key_matches>("matches");

  export_work<&sign_with<crypto::sign>>(b, "sign", "signAsync");
  export_work<&verify_with<crypto::verify>>(b, "verify", "verifyAsync");
  b.blocking<&sign_with<crypto::sign_hash>>("signHash");
  b.blocking<&verify_with<crypto::verify_hash>>("verifyHash");
  export_work<&rsa>(b, "rsa", "rsaAsync");
  export_work<&agree>(b, "agree", "agreeAsync");
  export_work<&encapsulate>(b, "encapsulate", "encapsulateAsync");
  export_work<&decapsulate>(b, "decapsulate", "decapsulateAsync");

  b.function<&named_group>("namedGroup");
  b.blocking<&generate_group>("generateGroup");
  b.blocking<&in_group<&crypto::DhGroup::faults>>("groupFaults");
  b.blocking<&in_group<&crypto::DhGroup::generate_private_key>>("groupPrivateKey");
  b.blocking<&in_group<&crypto::DhGroup::public_key, ByteView>>("groupPublicKey");
  b.blocking<&in_group<&crypto::DhGroup::agree, ByteView, ByteView>>("groupAgree");

  b.function<&parse_certificate>("parseCertificate");
  b.blocking<&parse_pkcs12>("parsePkcs12");
  b.function<&parse_spkac>("parseSpkac");
  b.type<CertificateBox>("Certificate")
      .method<unboxed<&Certificate::version>>("version")
      .method<unboxed<&Certificate::serial_number>>("serialNumber")
      .method<unboxed<&Certificate::subject>>("subject")
      .method<unboxed<&Certificate::issuer>>("issuer")
      .method<unboxed<&Certificate::not_before>>("notBefore")
      .method<unboxed<&Certificate::not_after>>("notAfter")
      .method<unboxed<&Certificate::is_authority>>("isAuthority")
      .method<unboxed<&Certificate::extensions>>("extensions")
      .method<unboxed<&Certificate::signature>>("signature")
      .method<unboxed<&Certificate::public_key>>("publicKey")
      .method<unboxed<&Certificate::alternative_names>>("alternativeNames")
      .method<unboxed<&Certificate::authority_access>>("authorityAccess")
      .method<unboxed<&Certificate::extended_key_usage>>("extendedKeyUsage")
      .method<unboxed<&Certificate::encode>>("encode")
      .method<unboxed<&Certificate::signed_part>>("signedPart")
      .method<unboxed<&Certificate::matches_ip>>("matchesIp")
      .method<&match_host>("matchHost")
      .method<&matches_email>("matchesEmail")
      .method<&names_as_issuer>("namesAsIssuer")
      .method<&is_signed_by>("isSignedBy");
}

}  // namespace
}  // namespace eddy::js
