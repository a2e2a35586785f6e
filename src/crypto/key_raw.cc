// Keys as bare bytes, and as the JSON Web Keys that are made of those.
#include <eddy/crypto/key.h>
#include <eddy/text/digits.h>

#include <openssl/core_names.h>
#include <openssl/ec.h>

#include <algorithm>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

constexpr const char* importing = "import key";
constexpr const char* exporting = "export key";

using Curve = Owned<EC_GROUP, EC_GROUP_free>;
using Point = Owned<EC_POINT, EC_POINT_free>;

bool has_seed(std::string_view type) { return type.starts_with("ml-"); }
bool is_post_quantum(std::string_view type) { return has_seed(type) || type.starts_with("slh-"); }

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

const char* param_for(RawPart part) {
  if (part == RawPart::seed) return "seed";  // OpenSSL 3.0's headers have no macro for it.
  return part == RawPart::private_key ? OSSL_PKEY_PARAM_PRIV_KEY : OSSL_PKEY_PARAM_PUB_KEY;
}

bool has_raw_form(std::string_view type, RawPart part) {
  if (part == RawPart::seed) return has_seed(type);
  if (part == RawPart::private_key && has_seed(type)) return false;
  return type == "ec" || is_post_quantum(type) || find(okp_curves, &Named::openssl, type);
}

Result<Buffer> encode_point(const Curve& curve, const Point& point, PointForm form) {
  return sized_output(exporting, [&](unsigned char* bytes, std::size_t* size) {
    return *size = EC_POINT_point2oct(curve.get(), point.get(), static_cast<point_conversion_form_t>(form),
                                      bytes, *size, nullptr);
  });
}

/// The public key for a private one, which must lie between 0 and the curve's order.
Result<Buffer> multiply_base(int nid, const Number& scalar) {
  Curve curve(EC_GROUP_new_by_curve_name(nid));
  Point point(curve ? EC_POINT_new(curve.get()) : nullptr);
  EDDY_OPENSSL_TRY(importing,
                   point && scalar && !BN_is_zero(scalar.get()) &&
                       BN_cmp(scalar.get(), EC_GROUP_get0_order(curve.get())) < 0 &&
                       EC_POINT_mul(curve.get(), point.get(), scalar.get(), nullptr, nullptr, nullptr));
  return encode_point(curve, point, PointForm::uncompressed);
}

Result<Pkey> import_ec(int nid, RawPart part, std::string_view data) {
  Params params;
  params.text(OSSL_PKEY_PARAM_GROUP_NAME, OBJ_nid2sn(nid));
  if (part == RawPart::public_key) {
    // One byte would be the point at infinity.
    if (data.size() < 2) return fail(Errc::invalid_key_data, importing);
    return params.bytes(OSSL_PKEY_PARAM_PUB_KEY, data).to_key("EC", EVP_PKEY_PUBLIC_KEY);
  }
  Number scalar = to_number(data, true);
  Result<Buffer> point = multiply_base(nid, scalar);
  EDDY_TRY(point);
  params.bytes(OSSL_PKEY_PARAM_PUB_KEY, point->view()).number(OSSL_PKEY_PARAM_PRIV_KEY, std::move(scalar));
  return params.to_key("EC", EVP_PKEY_KEYPAIR);
}

Result<Buffer> bytes_of(const Key& key, const char* name) {
  return sized_output(exporting, [&](unsigned char* bytes, std::size_t* size) {
    return EVP_PKEY_get_octet_string_param(key.native_handle(), name, bytes, *size, size);
  });
}

Result<Buffer> export_ec(const Key& key, RawPart part, PointForm form) {
  if (part == RawPart::private_key) {
    Number scalar = number_of(key.native_handle(), OSSL_PKEY_PARAM_PRIV_KEY);
    EDDY_OPENSSL_TRY(exporting, scalar);
    return to_bytes(scalar.get(), (key.bits() + 7) / 8);
  }
  Result<Buffer> stored = bytes_of(key, OSSL_PKEY_PARAM_PUB_KEY);
  if (!stored || (stored->view()[0] & ~1) == static_cast<int>(form)) return stored;
  Curve curve(EC_GROUP_new_by_curve_name(curve_nid(key.details().curve.value_or(""))));
  Point point(curve ? EC_POINT_new(curve.get()) : nullptr);
  EDDY_OPENSSL_TRY(exporting, point && EC_POINT_oct2point(curve.get(), point.get(), in(stored->view()),
                                                          stored->size(), nullptr));
  return encode_point(curve, point, form);
}

std::string to_base64url(std::string_view bytes) {
  std::string digits(text::base64_length(bytes.size(), text::Base64::url), '\0');
  text::format_base64(bytes, text::Base64::url, digits.data());
  return digits;
}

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

Result<Key> Key::from_raw(const std::string& type, RawPart part, std::string_view data,
                          const std::string& curve) {
  DiscardErrors discard;
  if (!has_raw_form(type, part)) return fail(Errc::incompatible_encoding, importing);
  int nid = curve_nid(curve);
  if (type == "ec" && nid == NID_undef) return fail(Errc::invalid_curve, importing);
  bool is_private = part != RawPart::public_key;
  Result<Pkey> key = type == "ec"
                         ? import_ec(nid, part, data)
                         : Params()
                               .bytes(param_for(part), data)
                               .to_key(type.c_str(), is_private ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY);
  if (!key || data.empty()) return fail(Errc::invalid_key_data, importing);
  return Key(key->release(), is_private);
}

Result<Buffer> Key::to_raw(RawPart part, PointForm form) const {
  std::string kind = type();
  if (!has_raw_form(kind, part)) return fail(Errc::incompatible_encoding, exporting);
  if (part != RawPart::public_key && !private_) return fail(Errc::needs_private_key, exporting);
  if (kind == "ec") return export_ec(*this, part, form);
  Result<Buffer> bytes = bytes_of(*this, param_for(part));
  if (!bytes && part == RawPart::seed) return fail(Errc::no_seed, exporting);
  return bytes;
}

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
  if (!has_raw_form(kind, RawPart::public_key)) return fail(Errc::no_jwk_for_type, exporting);
  const Named* curve = kind == "ec" ? find(ec_curves, &Named::openssl, details().curve.value_or(""))
                                    : find(okp_curves, &Named::openssl, kind);
  if (kind == "ec" && !curve) return fail(Errc::no_jwk_for_curve, exporting);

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
