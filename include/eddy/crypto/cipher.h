#pragma once

#include <eddy/core/bytes.h>
#include <eddy/core/result.h>

#include <array>
#include <cstdint>
#include <vector>

struct evp_cipher_st;
struct evp_cipher_ctx_st;

namespace eddy::crypto {

struct CipherInfo {
  std::string name;  ///< The canonical one, in lower case.
  std::string mode;  ///< "cbc", "gcm", "wrap", "stream" and so on.
  int nid;           ///< OpenSSL's number for it, or 0.
  int key_size;
  int iv_size;
  int block_size;
};

/// A symmetric algorithm with its mode. Keep it, as a Digest. Copies are cheap and may go to other threads.
class CipherAlgorithm {
 public:
  static Result<CipherAlgorithm> find(const std::string& name);
  static Result<CipherAlgorithm> find(int nid);
  [[nodiscard]] static std::vector<std::string> names();

  [[nodiscard]] CipherInfo info() const;
  [[nodiscard]] bool authenticated() const noexcept;
  [[nodiscard]] bool accepts_iv_size(std::size_t size) const noexcept;

  [[nodiscard]] const evp_cipher_st* native_handle() const noexcept { return cipher_.get(); }

 private:
  explicit CipherAlgorithm(evp_cipher_st* cipher);

  std::shared_ptr<evp_cipher_st> cipher_;
};

enum class Direction : std::uint8_t { decrypt, encrypt };

struct CipherOptions {
  /// For authenticated modes. CCM and OCB need it; the others default to 16.
  std::optional<std::size_t> tag_size = {};
  /// The variant of ciphertext stealing ("CS1" to "CS3"), or of SM4's XTS ("GB", "IEEE").
  std::string variant = {};
};

/// Encrypts or decrypts one message. For one thread at a time.
///
/// When decrypting in an authenticated mode, trust no output until finish() has succeeded.
/// CCM, SIV, XTS, ciphertext stealing and key wrapping take the whole message in one update(), and refuse
/// more.
class Cipher {
 public:
  static Result<Cipher> create(const CipherAlgorithm& algorithm, Direction direction, std::string_view key,
                               std::string_view iv, const CipherOptions& options = {});

  /// PKCS #7 padding, in block modes. It is on at first.
  void set_padding(bool enabled) noexcept;

  /// Adds data that is authenticated but not encrypted, before any update(). CCM needs `message_size`.
  Result<void> authenticate(std::string_view data, std::optional<std::size_t> message_size = {});

  /// The tag that decryption checks. Once, before finish(); in CCM and SIV, before update().
  Result<void> expect_tag(std::string_view tag);

  /// These append to `out`. An update takes less than 2 GiB.
  Result<void> update(std::string_view data, Buffer& out);
  Result<void> finish(Buffer& out);

  /// After an authenticated encryption has finished. Empty otherwise.
  [[nodiscard]] std::string_view tag() const noexcept;

 private:
  struct Free {
    void operator()(evp_cipher_ctx_st* context) const noexcept;
  };

  Cipher(const CipherAlgorithm& algorithm, Direction direction);
  Result<void> size_tag(std::optional<std::size_t> size);
  [[nodiscard]] bool fits(std::size_t message_size) const noexcept;

  std::unique_ptr<evp_cipher_ctx_st, Free> context_;
  int mode_;
  bool encrypting_;
  bool authenticated_;
  bool one_update_;
  bool has_tag_ = false;
  bool updated_ = false;
  bool rejected_ = false;
  bool finished_ = false;
  std::uint8_t tag_size_ = 0;
  std::array<char, 16> tag_{};
};

}  // namespace eddy::crypto
