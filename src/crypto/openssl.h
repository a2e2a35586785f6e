#pragma once

// Ownership and conversions for OpenSSL's types.

#define OPENSSL_NO_DEPRECATED

#include <eddy/core/bytes.h>
#include <eddy/core/result.h>
#include <eddy/crypto/error.h>

#include <openssl/bio.h>
#include <openssl/bn.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#include <cstdint>
#include <vector>

/// Returns OpenSSL's error from the enclosing function unless `...` holds.
#define EDDY_OPENSSL_TRY(operation, ...)                                      \
  do {                                                                        \
    if (!(__VA_ARGS__)) return ::eddy::crypto::take_openssl_error(operation); \
  } while (false)

namespace eddy::crypto {

template <auto release>
struct Releaser {
  void operator()(auto* object) const noexcept { release(object); }
};

template <class T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

using Bio = Owned<BIO, BIO_free>;
using Number = Owned<BIGNUM, BN_clear_free>;
using NumberContext = Owned<BN_CTX, BN_CTX_free>;
using Pkey = Owned<EVP_PKEY, EVP_PKEY_free>;
using PkeyContext = Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;

/// For scopes in which OpenSSL may queue errors that are not the outcome.
struct DiscardErrors {
  DiscardErrors() = default;
  DiscardErrors(const DiscardErrors&) = delete;
  ~DiscardErrors() { ERR_clear_error(); }
};

/// Reports `code` in place of whatever OpenSSL has queued.
inline Error fail(Errc code, const char* operation) noexcept {
  ERR_clear_error();
  return make_error(code, operation);
}

/// A failure that we detect early, but for which OpenSSL has a code.
inline Error fail(int library, int reason, const char* operation) noexcept {
  ERR_clear_error();
  return {{static_cast<int>(ERR_PACK(library, 0, reason)), openssl_category()}, operation};
}

/// Never null, which to OpenSSL often means "as before" or "ask the terminal".
inline const unsigned char* in(std::string_view data) noexcept {
  return reinterpret_cast<const unsigned char*>(data.empty() ? "" : data.data());
}
inline unsigned char* out(char* data) noexcept { return reinterpret_cast<unsigned char*>(data); }

inline std::string_view text_of(const unsigned char* data, std::size_t size) noexcept {
  return {reinterpret_cast<const char*>(data), size};
}

/// A name that C can carry whole.
inline bool is_c_string(std::string_view text) noexcept { return text.find('\0') == text.npos; }

std::string lower_case(std::string_view text);
std::vector<std::string> sorted_set(std::vector<std::string> names);

/// Null if `data` is 2 GiB or more.
Bio read_from(std::string_view data);
Bio memory_bio();
std::string_view contents(const Bio& bio);
Result<Buffer> to_pem(const char* label, std::string_view der);

/// For the PEM readers, which without a callback would ask the terminal.
inline int no_passphrase(char*, int, int, void*) { return -1; }

/// The next certificate in PEM, or null with the reason in OpenSSL's queue.
X509* read_certificate(const Bio& bio);

/// Null if it is too long. Secrets get the constant-time routines.
Number to_number(std::string_view bytes, bool secret = false);

/// Padded with zeros to at least `width`.
Buffer to_bytes(const BIGNUM* number, int width = 0);
std::string to_hex(const BIGNUM* number);

/// Null if the key has no such number.
Number number_of(const EVP_PKEY* key, const char* name);

PkeyContext context_for(const char* key_type);
PkeyContext context_for(EVP_PKEY* key);

/// By OpenSSL's name or NIST's. NID_undef if it is no curve.
int curve_nid(const std::string& name);

/// Calls one of OpenSSL's i2d functions.
template <class T>
Result<Buffer> to_der(auto encode, T* object) {
  int size = object ? encode(object, nullptr) : 0;
  EDDY_OPENSSL_TRY("encode", size > 0);
  Buffer der;
  unsigned char* cursor = out(der.prepare(size).data());
  EDDY_OPENSSL_TRY("encode", encode(object, &cursor) == size);
  der.commit(size);
  return der;
}

/// Calls one of OpenSSL's d2i functions.
auto* from_der(auto decode, std::string_view der) {
  const unsigned char* cursor = in(der);
  return decode(nullptr, &cursor, static_cast<long>(der.size()));
}

/// Calls `produce(out, &size)` as OpenSSL wants: first with null to learn the size, then for the bytes.
Result<Buffer> sized_output(const char* operation, auto produce) {
  std::size_t size = 0;
  EDDY_OPENSSL_TRY(operation, produce(nullptr, &size) > 0);
  Buffer result;
  EDDY_OPENSSL_TRY(operation, produce(out(result.prepare(size + 1).data()), &size) > 0);
  result.commit(size);
  return result;
}

/// Builds a list of OSSL_PARAM. It borrows text and bytes until build().
class Params {
 public:
  Params& text(const char* name, const char* value);
  Params& bytes(const char* name, std::string_view value);
  Params& integer(const char* name, std::int64_t value);
  Params& number(const char* name, Number value);

  /// Null if any step failed. The list lives as long as this object.
  OSSL_PARAM* build();

  /// The key that these describe. `selection` is EVP_PKEY_KEYPAIR or one of its kin.
  Result<Pkey> to_key(const char* type, int selection);

 private:
  Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder_{OSSL_PARAM_BLD_new()};
  Owned<OSSL_PARAM, OSSL_PARAM_free> list_;
  std::vector<Number> numbers_;
  bool sound_ = builder_ != nullptr;
};

/// Makes a key pair from domain parameters.
Result<Pkey> generate_from(const Pkey& parameters);

}  // namespace eddy::crypto
