#pragma once

#include <eddy/core/error.h>

// Everything in eddy::crypto is synchronous and may run on any thread: hand slow calls to a Pool. Inputs are
// borrowed for the call. Each call leaves OpenSSL's error queue empty.

namespace eddy::crypto {

/// The failures that Eddy finds itself. Those that OpenSSL finds are in openssl_category().
enum class Errc {
  invalid_digest = 1,
  invalid_mac,
  unknown_cipher,
  unknown_group,
  invalid_curve,
  invalid_key_length,
  invalid_iv,
  invalid_tag_length,
  invalid_message_length,
  invalid_state,
  unexpected_data,
  no_message,
  authentication_failed,
  invalid_key_data,
  invalid_jwk,
  no_jwk_for_curve,
  no_jwk_for_type,
  incompatible_encoding,
  missing_passphrase,
  no_seed,
  needs_private_key,
  peer_key_too_small,
  peer_key_too_large,
  context_unsupported,
  invalid_name,
  unsupported,
  failed,
};

[[nodiscard]] const NamedErrorCategory& category() noexcept;

/// OpenSSL's packed codes, with symbols such as ERR_OSSL_BAD_DECRYPT and ERR_SSL_WRONG_VERSION_NUMBER.
[[nodiscard]] const NamedErrorCategory& openssl_category() noexcept;

[[nodiscard]] inline Error make_error(Errc code, const char* operation) noexcept {
  return {{static_cast<int>(code), category()}, operation};
}

[[nodiscard]] inline bool is(const Error& error, Errc code) noexcept {
  return error.code == make_error(code, "").code;
}

/// Empties this thread's OpenSSL error queue and returns its first entry, which is the root cause.
/// Errc::failed if there was none.
[[nodiscard]] Error take_openssl_error(const char* operation) noexcept;

}  // namespace eddy::crypto
