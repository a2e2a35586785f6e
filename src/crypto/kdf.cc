#include <eddy/crypto/kdf.h>

#include <netinet/in.h>
#include <openssl/core_names.h>
#include <openssl/kdf.h>

#include <algorithm>
#include <cstring>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

Result<Buffer> derive(const char* algorithm, Params& params, std::size_t size) {
  // An empty key would match every password.
  if (size == 0) return make_error(Errc::invalid_key_length, algorithm);
  Buffer key;
  if (!key.try_reserve(size)) return Error::system(ENOMEM, algorithm);
  Owned<EVP_KDF, EVP_KDF_free> kdf(EVP_KDF_fetch(nullptr, algorithm, nullptr));
  Owned<EVP_KDF_CTX, EVP_KDF_CTX_free> context(kdf ? EVP_KDF_CTX_new(kdf.get()) : nullptr);
  EDDY_OPENSSL_TRY(algorithm, context && params.build() &&
                                  EVP_KDF_derive(context.get(), out(key.data()), size, params.build()) > 0);
  key.commit(size);
  return key;
}

/// HMAC (RFC 2104) under one key, which is absorbed once. OpenSSL's PBKDF2 copies four hash states in each
/// round, and this copies two: see "pbkdf2, 1000 rounds".
class KeyedHash {
 public:
  bool start(const Digest& digest, std::string_view key) {
    const EVP_MD* md = digest.native_handle();
    unsigned char block[256] = {};
    const auto size = static_cast<std::size_t>(EVP_MD_get_block_size(md));
    if (size < digest.size() || size > sizeof block || !inner_ || !outer_ || !work_) return false;
    size_ = digest.size();
    if (key.size() <= size) std::memcpy(block, in(key), key.size());
    const auto absorb = [&](EVP_MD_CTX* context, unsigned char mask) {
      for (unsigned char& byte : block) byte ^= mask;
      return EVP_DigestInit_ex2(context, md, nullptr) && EVP_DigestUpdate(context, block, size);
    };
    const bool done =
        (key.size() <= size || EVP_Digest(key.data(), key.size(), block, nullptr, md, nullptr)) &&
        absorb(inner_.get(), 0x36) && absorb(outer_.get(), 0x36 ^ 0x5c);
    OPENSSL_cleanse(block, sizeof block);
    return done;
  }

  /// `mac` may be `message`.
  bool compute(const void* message, std::size_t size, unsigned char* mac) {
    return finish(inner_.get(), message, size, mac) && finish(outer_.get(), mac, size_, mac);
  }

 private:
  using Context = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

  bool finish(const EVP_MD_CTX* from, const void* data, std::size_t size, unsigned char* hash) {
    return EVP_MD_CTX_copy_ex(work_.get(), from) && EVP_DigestUpdate(work_.get(), data, size) &&
           EVP_DigestFinal_ex(work_.get(), hash, nullptr);
  }

  Context inner_{EVP_MD_CTX_new()};
  Context outer_{EVP_MD_CTX_new()};
  Context work_{EVP_MD_CTX_new()};
  std::size_t size_ = 0;
};

}  // namespace

// RFC 8018, section 5.2.
Result<Buffer> pbkdf2(const Digest& digest, std::string_view password, std::string_view salt,
                      std::uint32_t iterations, std::size_t size) {
  constexpr const char* operation = "pbkdf2";
  if (size == 0 || size / digest.size() >= UINT32_MAX) return make_error(Errc::invalid_key_length, operation);
  if (digest.extendable()) return make_error(Errc::invalid_digest, operation);
  if (iterations == 0) return Error::system(EINVAL, operation);
  Buffer key;
  if (!key.try_reserve(size)) return Error::system(ENOMEM, operation);
  KeyedHash hmac;
  bool sound = hmac.start(digest, password);

  std::string first = std::string(salt) + "....";
  unsigned char links[2][EVP_MAX_MD_SIZE] = {};
  char sum[EVP_MAX_MD_SIZE];
  for (std::uint32_t index = 1; sound && key.size() < size; ++index) {
    const std::uint32_t big_endian = htonl(index);
    std::memcpy(&first[salt.size()], &big_endian, sizeof big_endian);
    sound = hmac.compute(first.data(), first.size(), links[0]);
    std::memset(sum, 0, sizeof sum);
    // A link is added a round late, since reading it at once would wait for its bytes to be stored.
    for (std::uint32_t round = 0; sound && round < iterations; ++round) {
      const unsigned char* link = links[round % 2];
      if (round + 1 < iterations) sound = hmac.compute(link, digest.size(), links[(round + 1) % 2]);
      for (std::size_t i = 0; i < sizeof sum; ++i) sum[i] = static_cast<char>(sum[i] ^ link[i]);
    }
    key.append({sum, std::min(digest.size(), size - key.size())});
  }
  OPENSSL_cleanse(links, sizeof links);
  OPENSSL_cleanse(sum, sizeof sum);
  EDDY_OPENSSL_TRY(operation, sound);
  return key;
}

Result<Buffer> hkdf(const Digest& digest, std::string_view key, std::string_view salt, std::string_view info,
                    std::size_t size) {
  if (size > 255 * digest.size()) return make_error(Errc::invalid_key_length, "hkdf");
  Params params;
  params.text(OSSL_KDF_PARAM_DIGEST, digest.name()).bytes(OSSL_KDF_PARAM_KEY, key);
  params.bytes(OSSL_KDF_PARAM_SALT, salt).bytes(OSSL_KDF_PARAM_INFO, info);
  return derive("hkdf", params, size);
}

Result<void> check(const ScryptCost& cost) {
  // Given no output, this only validates.
  EDDY_OPENSSL_TRY("scrypt", EVP_PBE_scrypt(nullptr, 0, nullptr, 0, cost.n, cost.r, cost.p,
                                            cost.max_memory_bytes, nullptr, 0));
  return {};
}

Result<Buffer> scrypt(std::string_view password, std::string_view salt, const ScryptCost& cost,
                      std::size_t size) {
  Params params;
  params.bytes(OSSL_KDF_PARAM_PASSWORD, password).bytes(OSSL_KDF_PARAM_SALT, salt);
  for (auto [name, value] : {std::pair{+OSSL_KDF_PARAM_SCRYPT_N, cost.n},
                             {OSSL_KDF_PARAM_SCRYPT_R, cost.r},
                             {OSSL_KDF_PARAM_SCRYPT_P, cost.p},
                             {OSSL_KDF_PARAM_SCRYPT_MAXMEM, cost.max_memory_bytes}}) {
    params.integer(name, value > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(value));
  }
  return derive("scrypt", params, size);
}

Result<Buffer> argon2(std::string_view password, std::string_view salt, const Argon2Options& options,
                      std::size_t size) {
  constexpr const char* algorithms[] = {"argon2d", "argon2i", "argon2id"};
  Params params;
  params.bytes(OSSL_KDF_PARAM_PASSWORD, password).bytes(OSSL_KDF_PARAM_SALT, salt);
  // OpenSSL 3.0's headers have no macros for these names.
  params.integer(OSSL_KDF_PARAM_ITER, options.passes)
      .integer("lanes", options.lanes)
      .integer("memcost", options.memory_kib);
  if (!options.secret.empty()) params.bytes(OSSL_KDF_PARAM_SECRET, options.secret);
  if (!options.associated_data.empty()) params.bytes("ad", options.associated_data);
  return derive(algorithms[static_cast<int>(options.variant)], params, size);
}

}  // namespace eddy::crypto
