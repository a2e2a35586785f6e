#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

struct Description {
  const char* symbol;
  const char* message;
};

Description describe(Errc code) {
  switch (code) {
    case Errc::invalid_digest:
      return {"ERR_CRYPTO_INVALID_DIGEST", "Invalid digest"};
    case Errc::invalid_mac:
      return {"ERR_CRYPTO_INVALID_MAC", "Invalid MAC"};
    case Errc::unknown_cipher:
      return {"ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher"};
    case Errc::unknown_group:
      return {"ERR_CRYPTO_UNKNOWN_DH_GROUP", "Unknown DH group"};
    case Errc::invalid_curve:
      return {"ERR_CRYPTO_INVALID_CURVE", "Invalid EC curve name"};
    case Errc::invalid_key_length:
      return {"ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length"};
    case Errc::invalid_iv:
      return {"ERR_CRYPTO_INVALID_IV", "Invalid initialization vector"};
    case Errc::invalid_tag_length:
      return {"ERR_CRYPTO_INVALID_AUTH_TAG", "Invalid authentication tag length"};
    case Errc::invalid_message_length:
      return {"ERR_CRYPTO_INVALID_MESSAGELEN", "Invalid message length"};
    case Errc::invalid_state:
      return {"ERR_CRYPTO_INVALID_STATE", "Invalid state"};
    case Errc::unexpected_data:
      return {"", "Trying to add data in unsupported state"};
    case Errc::no_message:
      return {"", "Unsupported state"};
    case Errc::authentication_failed:
      return {"", "Unsupported state or unable to authenticate data"};
    case Errc::invalid_key_data:
      return {"ERR_INVALID_ARG_VALUE", "Invalid key data"};
    case Errc::invalid_jwk:
      return {"ERR_CRYPTO_INVALID_JWK", "Invalid JWK data"};
    case Errc::no_jwk_for_curve:
      return {"ERR_CRYPTO_JWK_UNSUPPORTED_CURVE", "Unsupported JWK EC curve"};
    case Errc::no_jwk_for_type:
      return {"ERR_CRYPTO_JWK_UNSUPPORTED_KEY_TYPE", "Unsupported JWK Key Type."};
    case Errc::incompatible_encoding:
      return {"ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS",
              "The selected key encoding is incompatible with the key type"};
    case Errc::missing_passphrase:
      return {"ERR_MISSING_PASSPHRASE", "Passphrase required for encrypted key"};
    case Errc::needs_private_key:
      return {"ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE", "A private key is required"};
    case Errc::peer_key_too_small:
      return {"ERR_CRYPTO_INVALID_KEYLEN", "Supplied key is too small"};
    case Errc::peer_key_too_large:
      return {"ERR_CRYPTO_INVALID_KEYLEN", "Supplied key is too large"};
    case Errc::no_seed:
      return {"ERR_CRYPTO_OPERATION_FAILED", "key does not have an available seed"};
    case Errc::context_unsupported:
      return {"ERR_CRYPTO_OPERATION_FAILED", "Context parameter is unsupported"};
    case Errc::invalid_name:
      return {"ERR_INVALID_ARG_VALUE", "Invalid name"};
    case Errc::unsupported:
      return {"ERR_CRYPTO_UNSUPPORTED_OPERATION", "Unsupported crypto operation"};
    case Errc::failed:
      break;
  }
  return {"ERR_CRYPTO_OPERATION_FAILED", "Operation failed"};
}

class OwnCategory final : public NamedErrorCategory {
 public:
  const char* name() const noexcept override { return "crypto"; }
  std::string message(int code) const override { return describe(static_cast<Errc>(code)).message; }
  std::string symbol(int code) const override { return describe(static_cast<Errc>(code)).symbol; }
};

// The libraries that appear in a symbol. The providers, decoders and encoders do not.
#define LIBRARY(name) {ERR_LIB_##name, "ERR_OSSL_" #name "_"}
constexpr std::pair<int, const char*> prefixes[] = {
    LIBRARY(ASN1),   LIBRARY(BIO),    LIBRARY(BN),   LIBRARY(BUF),    LIBRARY(CMS),
    LIBRARY(CONF),   LIBRARY(CRYPTO), LIBRARY(DH),   LIBRARY(DSA),    LIBRARY(DSO),
    LIBRARY(EC),     LIBRARY(EVP),    LIBRARY(OBJ),  LIBRARY(OCSP),   LIBRARY(PEM),
    LIBRARY(PKCS12), LIBRARY(PKCS7),  LIBRARY(RAND), LIBRARY(RSA),    LIBRARY(SM2),
    LIBRARY(SYS),    LIBRARY(UI),     LIBRARY(X509), LIBRARY(X509V3), {ERR_LIB_SSL, "ERR_SSL_"},
};
#undef LIBRARY

/// Also loads the words for it, which OpenSSL does only when it first queues an error itself.
unsigned long packed(int code) noexcept {
  OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CRYPTO_STRINGS, nullptr);
  return static_cast<unsigned>(code);
}

class OpenSslCategory final : public NamedErrorCategory {
 public:
  const char* name() const noexcept override { return "openssl"; }

  std::string message(int code) const override {
    char text[256];
    ERR_error_string_n(packed(code), text, sizeof text);
    return text;
  }

  std::string symbol(int code) const override {
    const char* reason = ERR_reason_error_string(packed(code));
    if (!reason) return {};
    std::string symbol = "ERR_OSSL_";
    for (auto [library, prefix] : prefixes) {
      if (library == ERR_GET_LIB(packed(code))) symbol = prefix;
    }
    for (char c : std::string_view(reason))
      symbol += c == ' ' ? '_' : c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    return symbol;
  }
};

}  // namespace

const NamedErrorCategory& category() noexcept {
  static const OwnCategory instance;
  return instance;
}

const NamedErrorCategory& openssl_category() noexcept {
  static const OpenSslCategory instance;
  return instance;
}

Error take_openssl_error(const char* operation) noexcept {
  unsigned long code = ERR_peek_error();
  if (code == 0) return make_error(Errc::failed, operation);
  ERR_clear_error();
  return {{static_cast<int>(code), openssl_category()}, operation};
}

}  // namespace eddy::crypto
