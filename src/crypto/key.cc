#include <eddy/crypto/dh_group.h>
#include <eddy/crypto/hash.h>
#include <eddy/crypto/key.h>

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/rsa.h>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

constexpr const char* generating = "generate key";

Result<Pkey> generate_with(const char* type, int (*begin)(EVP_PKEY_CTX*), Params& params) {
  PkeyContext context = context_for(type);
  EVP_PKEY* key = nullptr;
  EDDY_OPENSSL_TRY(generating, context && params.build() && begin(context.get()) > 0 &&
                                   EVP_PKEY_CTX_set_params(context.get(), params.build()) > 0 &&
                                   EVP_PKEY_generate(context.get(), &key) > 0);
  return Pkey(key);
}

Result<Pkey> generate_rsa(const KeySpec& spec) {
  // With an even exponent, or with 1, OpenSSL 3.0 searches for ever.
  if (spec.exponent < 3 || spec.exponent % 2 == 0)
    return fail(ERR_LIB_RSA, RSA_R_PUB_EXPONENT_OUT_OF_RANGE, generating);
  Params params;
  params.integer(OSSL_PKEY_PARAM_RSA_BITS, spec.bits).integer(OSSL_PKEY_PARAM_RSA_E, spec.exponent);
  std::vector<Digest> digests;
  std::optional<int> salt_size = spec.salt_size;
  // RFC 8017 recommends one hash for both uses, and a salt of its size.
  for (auto [name, chosen] :
       {std::pair{+OSSL_PKEY_PARAM_RSA_DIGEST, &spec.digest},
        {OSSL_PKEY_PARAM_RSA_MGF1_DIGEST, spec.mgf1_digest ? &spec.mgf1_digest : &spec.digest}}) {
    if (!*chosen) continue;
    Result<Digest> digest = Digest::find(**chosen);
    EDDY_TRY(digest);
    if (!salt_size && spec.digest) salt_size = static_cast<int>(digest->size());
    params.text(name, digests.emplace_back(*digest).name());
  }
  if (salt_size) params.integer(OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, *salt_size);
  return generate_with(spec.type.c_str(), EVP_PKEY_keygen_init, params);
}

Result<Pkey> dsa_parameters(const KeySpec& spec) {
  Params params;
  params.integer(OSSL_PKEY_PARAM_FFC_PBITS, spec.bits);
  if (spec.divisor_bits) params.integer(OSSL_PKEY_PARAM_FFC_QBITS, *spec.divisor_bits);
  return generate_with("DSA", EVP_PKEY_paramgen_init, params);
}

Result<Pkey> dh_parameters(const KeySpec& spec) {
  Params params;
  if (!spec.group.empty()) {
    Result<DhGroup> group = DhGroup::named(spec.group);
    EDDY_TRY(group);
    params.number(OSSL_PKEY_PARAM_FFC_P, to_number(group->prime))
        .number(OSSL_PKEY_PARAM_FFC_G, to_number(group->generator));
  } else if (spec.prime) {
    params.number(OSSL_PKEY_PARAM_FFC_P, to_number(*spec.prime))
        .integer(OSSL_PKEY_PARAM_FFC_G, spec.generator);
  } else {
    params.text(OSSL_PKEY_PARAM_FFC_TYPE, "generator").integer(OSSL_PKEY_PARAM_FFC_PBITS, spec.bits);
    return generate_with("DH", EVP_PKEY_paramgen_init,
                         params.integer(OSSL_PKEY_PARAM_DH_GENERATOR, spec.generator));
  }
  return params.to_key("DH", EVP_PKEY_KEY_PARAMETERS);
}

Result<Pkey> generate_any(const KeySpec& spec) {
  if (spec.type == "rsa" || spec.type == "rsa-pss") return generate_rsa(spec);
  if (spec.type == "dsa" || spec.type == "dh") {
    Result<Pkey> parameters = spec.type == "dsa" ? dsa_parameters(spec) : dh_parameters(spec);
    EDDY_TRY(parameters);
    return generate_from(*parameters);
  }
  Params params;
  if (spec.type == "ec") {
    int curve = curve_nid(spec.group);
    if (curve == NID_undef) return fail(Errc::invalid_curve, generating);
    params.text(OSSL_PKEY_PARAM_GROUP_NAME, OBJ_nid2sn(curve));
    params.text(OSSL_PKEY_PARAM_EC_ENCODING,
                spec.explicit_curve ? OSSL_PKEY_EC_ENCODING_EXPLICIT : OSSL_PKEY_EC_ENCODING_GROUP);
  }
  return generate_with(spec.type.c_str(), EVP_PKEY_keygen_init, params);
}

std::optional<std::string> text_param(const EVP_PKEY* key, const char* name) {
  char text[80];
  if (!EVP_PKEY_get_utf8_string_param(key, name, text, sizeof text, nullptr)) return {};
  return text;
}

std::string pss_digest(const EVP_PKEY* key, const char* name) {
  Result<Digest> digest = Digest::find(text_param(key, name).value_or("sha1"));
  return digest ? OBJ_nid2ln(EVP_MD_get_type(digest->native_handle())) : "";
}

}  // namespace

Key::Key(EVP_PKEY* key, bool is_private) : key_(key, EVP_PKEY_free), private_(is_private) {
  EDDY_ASSERT(key != nullptr);
}

Result<Key> Key::generate(const KeySpec& spec) {
  DiscardErrors discard;
  Result<Pkey> key = generate_any(spec);
  EDDY_TRY(key);
  return Key(key->release(), true);
}

std::string Key::type() const {
  const char* name = EVP_PKEY_get0_type_name(key_.get());
  std::string type = lower_case(name ? name : "");
  return type == "dhx" ? "dh" : type;
}

KeyDetails Key::details() const {
  DiscardErrors discard;
  const EVP_PKEY* key = key_.get();
  std::string kind = type();
  KeyDetails details;
  if (kind == "ec") details.curve = text_param(key, OSSL_PKEY_PARAM_GROUP_NAME);
  if (kind == "rsa" || kind == "rsa-pss") {
    details.modulus_bits = bits();
    details.exponent = to_hex(number_of(key, OSSL_PKEY_PARAM_RSA_E).get());
  }
  if (Number divisor = kind == "dsa" ? number_of(key, OSSL_PKEY_PARAM_FFC_Q) : nullptr) {
    details.modulus_bits = bits();
    details.divisor_bits = BN_num_bits(divisor.get());
  }
  // A restricted key always reports its salt, but not the digests that have their default value.
  if (int salt = 0;
      kind == "rsa-pss" && EVP_PKEY_get_int_param(key, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &salt)) {
    details.digest = pss_digest(key, OSSL_PKEY_PARAM_RSA_DIGEST);
    details.mgf1_digest = pss_digest(key, OSSL_PKEY_PARAM_RSA_MGF1_DIGEST);
    details.salt_size = salt;
  }
  return details;
}

int Key::bits() const noexcept {
  DiscardErrors discard;
  return EVP_PKEY_get_bits(key_.get());
}

Key Key::public_key() const {
  Key half = *this;
  half.private_ = false;
  return half;
}

bool Key::matches(const Key& other) const noexcept {
  DiscardErrors discard;
  return EVP_PKEY_eq(key_.get(), other.key_.get()) == 1;
}

bool Key::is_valid() const noexcept {
  DiscardErrors discard;
  PkeyContext context = context_for(key_.get());
  return context &&
         (private_ ? EVP_PKEY_check(context.get()) : EVP_PKEY_public_check_quick(context.get())) == 1;
}

std::vector<std::string> curve_names() {
  std::vector<EC_builtin_curve> curves(EC_get_builtin_curves(nullptr, 0));
  EC_get_builtin_curves(curves.data(), curves.size());
  std::vector<std::string> names;
  for (const EC_builtin_curve& curve : curves) names.emplace_back(OBJ_nid2sn(curve.nid));
  return sorted_set(std::move(names));
}

bool supports_key_type(const std::string& type) noexcept {
  DiscardErrors discard;
  return is_c_string(type) && context_for(type.c_str()) != nullptr;
}

}  // namespace eddy::crypto
