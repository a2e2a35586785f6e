// Keys as JSON Web Keys (RFC 7517), most of which are made of their bare bytes.
#include <eddy/crypto/key.h>
#include <eddy/text/digits.h>

#include <openssl/core_names.h>

#include <algorithm>

#include "crypto/key_types.h"
#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

struct Named {
  const char* jwk;
  const char* openssl;
};
constexpr Named ec_curves[] = {
    {"P-256", "prime256v1"}, {"P-384", "secp384r1"}, {"P-521", "secp521r1"}, {"secp256k1", "secp256k1"}};
constexpr Named okp_curves[] = {
    {"Ed25519", "ed25519"}, {"Ed448", "ed448"}, {"X25519", "x25519"}, {"X448", "x448"}};
constexpr Named rsa_members[] = {
    {"n", OSSL_PKEY_PARAM_RSA_N},          {"e", OSSL_PKEY_PARAM_RSA_E},
    {"d", OSSL_PKEY_PARAM_RSA_D},          {"p", OSSL_PKEY_PARAM_RSA_FACTOR1},
    {"q", OSSL_PKEY_PARAM_RSA_FACTOR2},    {"dp", OSSL_PKEY_PARAM_RSA_EXPONENT1},
    {"dq", OSSL_PKEY_PARAM_RSA_EXPONENT2}, {"qi", OSSL_PKEY_PARAM_RSA_COEFFICIENT1}};

std::span<const Named> rsa_members_of(bool is_private) {
  return std::span(rsa_members).first(is_private ? std::size(rsa_members) : 2);
}

const Named* find(std::span<const Named> table, const char* Named::* column, std::string_view name) {
  auto row =
      std::find_if(table.begin(), table.end(), [&](const Named& named) { return named.*column == name; });
  return row == table.end() ? nullptr : &*row;
}

std::string to_base64url(std::string_view bytes) { return text::to_base64(bytes, text::Base64::url); }

const std::string* member(const Jwk& jwk, std::string_view name) {
  for (const auto& [key, value] : jwk) {
    if (key == name) return &value;
  }
  return nullptr;
}

/// Empty if it is absent or absurdly long. Like others, we accept plain base64 and padding too.
std::string decode_member(const Jwk& jwk, std::string_view name) {
  constexpr std::size_t longest = 1 << 16;
  const std::string* digits = member(jwk, name);
  if (!digits || digits->size() > longest) return {};
  std::string bytes(digits->size(), '\0');
  bytes.resize(text::parse_base64(std::span(in(*digits), digits->size()), bytes));
  return bytes;
}

/// OpenSSL takes the numbers on trust, and its own check tests the primes, which takes far longer.
bool has_factors_of_modulus(const Jwk& jwk) {
  const auto number = [&](const char* name) { return to_number(decode_member(jwk, name), true); };
  const Number n = number("n"), p = number("p"), q = number("q"), product(BN_new());
  const NumberContext context(BN_CTX_secure_new());
  return n && p && q && product && context && BN_mul(product.get(), p.get(), q.get(), context.get()) &&
         BN_cmp(product.get(), n.get()) == 0;
}

Result<Key> rsa_from_jwk(const Jwk& jwk) {
  bool is_private = member(jwk, "d");
  if (is_private && !has_factors_of_modulus(jwk)) return fail(Errc::invalid_jwk, importing);
  Params params;
  for (const Named& named : rsa_members_of(is_private)) {
    std::string bytes = decode_member(jwk, named.jwk);
    if (bytes.empty()) return fail(Errc::invalid_jwk, importing);
    params.number(named.openssl, to_number(bytes, is_private));
  }
  Result<Pkey> key = params.to_key("RSA", is_private ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY);
  EDDY_TRY(key);
  return Key(key->release(), is_private);
}

/// The point that "x" and "y" give. Some writers drop their leading zeros, and some add one.
std::string point_from_jwk(const Jwk& jwk, std::string_view curve) {
  int width = curve == "secp521r1" ? 66 : curve == "secp384r1" ? 48 : 32;
  std::string point(1, static_cast<char>(PointForm::uncompressed));
  for (const char* name : {"x", "y"}) {
    if (Number number = to_number(decode_member(jwk, name))) point += to_bytes(number.get(), width).view();
  }
  return point;
}

Result<Key> pair_from_jwk(const Jwk& jwk, const std::string& type, const std::string& curve,
                          std::string_view public_bytes, const char* private_member) {
  Result<Key> half = Key::from_raw(type, RawPart::public_key, public_bytes, curve);
  if (!half) return fail(Errc::invalid_jwk, importing);
  if (!member(jwk, private_member)) return half;
  RawPart part = has_seed(type) ? RawPart::seed : RawPart::private_key;
  Result<Key> pair = Key::from_raw(type, part, decode_member(jwk, private_member), curve);
  if (!pair || !pair->matches(*half)) return fail(Errc::invalid_jwk, importing);
  return pair;
}

Result<Jwk> rsa_to_jwk(const Key& key) {
  // More primes would need the "oth" member, which hardly any reader knows.
  if (key.is_private() && number_of(key.native_handle(), OSSL_PKEY_PARAM_RSA_FACTOR3))
    return fail(Errc::no_jwk_for_type, exporting);
  Jwk jwk = {{"kty", "RSA"}};
  for (const Named& named : rsa_members_of(key.is_private())) {
    Number number = number_of(key.native_handle(), named.openssl);
    EDDY_OPENSSL_TRY(exporting, number);
    jwk.emplace_back(named.jwk, to_base64url(to_bytes(number.get()).view()));
  }
  return jwk;
}

}  // namespace

Result<Key> Key::from_jwk(const Jwk& jwk) {
  auto text = [&](const char* name) { return member(jwk, name) ? *member(jwk, name) : std::string(); };
  std::string family = text("kty");
  if (family == "RSA") return rsa_from_jwk(jwk);
  if (family == "EC") {
    const Named* curve = find(ec_curves, &Named::jwk, text("crv"));
    if (!curve) return fail(Errc::invalid_curve, importing);
    return pair_from_jwk(jwk, "ec", curve->openssl, point_from_jwk(jwk, curve->openssl), "d");
  }
  if (const Named* curve = family == "OKP" ? find(okp_curves, &Named::jwk, text("crv")) : nullptr)
    return pair_from_jwk(jwk, curve->openssl, "", decode_member(jwk, "x"), "d");
  if (std::string type = lower_case(text("alg")); family == "AKP" && is_post_quantum(type)) {
    Result<Key> key = pair_from_jwk(jwk, type, "", decode_member(jwk, "pub"), "priv");
    if (!key || text("alg") == EVP_PKEY_get0_type_name(key->native_handle())) return key;
  }
  return fail(Errc::invalid_jwk, importing);
}

Result<Jwk> Key::to_jwk() const {
  std::string kind = type();
  if (kind == "rsa") return rsa_to_jwk(*this);
  const Named* curve = kind == "ec" ? find(ec_curves, &Named::openssl, details().curve.value_or(""))
                                    : find(okp_curves, &Named::openssl, kind);
  if (kind == "ec" && !curve) return fail(Errc::no_jwk_for_curve, exporting);
  if (!curve && !is_post_quantum(kind)) return fail(Errc::no_jwk_for_type, exporting);

  Result<Buffer> raw = to_raw(RawPart::public_key);
  EDDY_TRY(raw);
  std::string_view bytes = raw->view();
  Jwk jwk;
  if (kind == "ec") {
    std::size_t width = bytes.size() / 2;
    jwk = {{"kty", "EC"},
           {"x", to_base64url(bytes.substr(1, width))},
           {"y", to_base64url(bytes.substr(1 + width))},
           {"crv", curve->jwk}};
  } else if (curve) {
    jwk = {{"kty", "OKP"}, {"crv", curve->jwk}, {"x", to_base64url(bytes)}};
  } else {
    jwk = {{"kty", "AKP"}, {"alg", EVP_PKEY_get0_type_name(key_.get())}, {"pub", to_base64url(bytes)}};
  }
  if (private_) {
    Result<Buffer> secret = to_raw(has_seed(kind) ? RawPart::seed : RawPart::private_key);
    EDDY_TRY(secret);
    jwk.emplace_back(curve ? "d" : "priv", to_base64url(secret->view()));
  }
  return jwk;
}

}  // namespace eddy::crypto
