#include <eddy/tls/error.h>

#include <openssl/x509.h>

#include <utility>

namespace eddy::tls {
namespace {

class OwnCategory final : public NamedErrorCategory {
 public:
  const char* name() const noexcept override { return "tls"; }
  std::string symbol(int code) const override { return describe(code).first; }
  std::string message(int code) const override { return describe(code).second; }

 private:
  static std::pair<const char*, const char*> describe(int code) {
    switch (static_cast<Errc>(code)) {
      case Errc::truncated:
        return {"ERR_TLS_TRUNCATED", "The connection ended without TLS's close_notify"};
      case Errc::handshake_timeout:
        return {"ERR_TLS_HANDSHAKE_TIMEOUT", "TLS handshake timeout"};
      case Errc::too_many_renegotiations:
        return {"ERR_TLS_SESSION_ATTACK", "TLS session renegotiation attack detected"};
      case Errc::renegotiation_disabled:
        return {"ERR_TLS_RENEGOTIATION_DISABLED", "TLS session renegotiation disabled for this socket"};
      case Errc::no_host:
        return {"ERR_TLS_REQUIRED_SERVER_NAME", "A host is needed to verify the server's certificate"};
      case Errc::invalid_groups:
        return {"ERR_CRYPTO_OPERATION_FAILED", "Failed to set ECDH curve"};
      case Errc::invalid_dh_parameters:
        return {"ERR_TLS_INVALID_DH_PARAMETERS", "Failed to parse DH parameters"};
      case Errc::invalid_revocation_list:
        return {"ERR_CRYPTO_OPERATION_FAILED", "Failed to parse CRL"};
      case Errc::no_certificates:
        return {"ERR_TLS_NO_CERTIFICATES", "Found no PEM certificate: DER and UTF-16 are not read"};
      case Errc::invalid_protocol_name:
        break;
    }
    return {"ERR_TLS_INVALID_ALPN_PROTOCOL", "An ALPN protocol's name must have from 1 to 255 bytes"};
  }
};

#define REASON(name) {X509_V_ERR_##name, #name}
constexpr std::pair<int, const char*> reasons[] = {
    REASON(CERT_CHAIN_TOO_LONG),
    REASON(CERT_HAS_EXPIRED),
    REASON(CERT_NOT_YET_VALID),
    REASON(CERT_REJECTED),
    REASON(CERT_REVOKED),
    REASON(CERT_SIGNATURE_FAILURE),
    REASON(CERT_UNTRUSTED),
    REASON(CRL_HAS_EXPIRED),
    REASON(CRL_NOT_YET_VALID),
    REASON(CRL_SIGNATURE_FAILURE),
    REASON(DEPTH_ZERO_SELF_SIGNED_CERT),
    REASON(ERROR_IN_CERT_NOT_AFTER_FIELD),
    REASON(ERROR_IN_CERT_NOT_BEFORE_FIELD),
    REASON(ERROR_IN_CRL_LAST_UPDATE_FIELD),
    REASON(ERROR_IN_CRL_NEXT_UPDATE_FIELD),
    REASON(HOSTNAME_MISMATCH),
    REASON(INVALID_CA),
    REASON(INVALID_PURPOSE),
    REASON(IP_ADDRESS_MISMATCH),
    REASON(OUT_OF_MEM),
    REASON(PATH_LENGTH_EXCEEDED),
    REASON(SELF_SIGNED_CERT_IN_CHAIN),
    REASON(UNABLE_TO_DECODE_ISSUER_PUBLIC_KEY),
    REASON(UNABLE_TO_DECRYPT_CERT_SIGNATURE),
    REASON(UNABLE_TO_DECRYPT_CRL_SIGNATURE),
    REASON(UNABLE_TO_GET_CRL),
    REASON(UNABLE_TO_GET_ISSUER_CERT),
    REASON(UNABLE_TO_GET_ISSUER_CERT_LOCALLY),
    REASON(UNABLE_TO_VERIFY_LEAF_SIGNATURE),
};
#undef REASON

class VerificationCategory final : public NamedErrorCategory {
 public:
  const char* name() const noexcept override { return "x509"; }
  std::string message(int code) const override { return X509_verify_cert_error_string(code); }
  std::string symbol(int code) const override {
    for (const auto& [number, symbol] : reasons) {
      if (number == code) return symbol;
    }
    return "UNSPECIFIED";
  }
};

}  // namespace

Error make_error(Errc code, const char* operation) noexcept {
  static const OwnCategory category;
  return {{static_cast<int>(code), category}, operation};
}

const NamedErrorCategory& verification_category() noexcept {
  static const VerificationCategory instance;
  return instance;
}

}  // namespace eddy::tls
