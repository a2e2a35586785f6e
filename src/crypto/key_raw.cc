// Keys as bare bytes.
#include <eddy/crypto/key.h>

#include <openssl/core_names.h>
#include <openssl/ec.h>

#include "crypto/key_types.h"
#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

using Curve = Owned<EC_GROUP, EC_GROUP_free>;
using Point = Owned<EC_POINT, EC_POINT_free>;

const char* param_for(RawPart part) {
  if (part == RawPart::seed) return "seed";  // OpenSSL 3.0's headers have no macro for it.
  return part == RawPart::private_key ? OSSL_PKEY_PARAM_PRIV_KEY : OSSL_PKEY_PARAM_PUB_KEY;
}

bool has_raw_form(std::string_view type, RawPart part) {
  if (part == RawPart::seed) return has_seed(type);
  if (part == RawPart::private_key && has_seed(type)) return false;
  return type == "ec" || type == "ed25519" || type == "ed448" || type == "x25519" || type == "x448" ||
         is_post_quantum(type);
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

}  // namespace eddy::crypto
