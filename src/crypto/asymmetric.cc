#include <eddy/crypto/asymmetric.h>

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/rsa.h>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

using DigestContext = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;
using NumberPair = Owned<ECDSA_SIG, ECDSA_SIG_free>;  // DSA's signatures have the same structure.

enum class Role : std::uint8_t { signer, verifier };

const char* name_of(Role role) { return role == Role::signer ? "sign" : "verify"; }

bool is_a(const Key& key, const char* type) { return EVP_PKEY_is_a(key.native_handle(), type); }

bool can_set(EVP_PKEY_CTX* context, const char* name) {
  return OSSL_PARAM_locate_const(EVP_PKEY_CTX_settable_params(context), name);
}

bool set(EVP_PKEY_CTX* context, Params& params) {
  return params.build() && EVP_PKEY_CTX_set_params(context, params.build()) > 0;
}

Result<void> configure(EVP_PKEY_CTX* context, Role role, const Key& key, const SignatureOptions& options) {
  const char* operation = name_of(role);
  if (role == Role::signer && !key.is_private()) return fail(Errc::needs_private_key, operation);
  if (!options.context.empty()) {
    if (!can_set(context, "context-string")) return fail(Errc::context_unsupported, operation);
    Params params;
    // Plain Ed25519 has no place for a context.
    if (is_a(key, "ED25519")) params.text("instance", "Ed25519ctx");
    EDDY_OPENSSL_TRY(operation, set(context, params.bytes("context-string", options.context)));
  }

  bool pss_key = is_a(key, "RSA-PSS");
  if (!pss_key && (!options.padding || !is_a(key, "RSA"))) return {};
  RsaPadding padding = options.padding.value_or(RsaPadding::pss);
  EDDY_OPENSSL_TRY(operation, EVP_PKEY_CTX_set_rsa_padding(context, static_cast<int>(padding)) > 0);
  if (padding != RsaPadding::pss) return {};
  std::optional<int> salt_size = options.salt_size;
  // A key that names a salt size is left to use it.
  if (!salt_size && role == Role::signer && !(pss_key && key.details().salt_size))
    salt_size = RSA_PSS_SALTLEN_MAX;
  EDDY_OPENSSL_TRY(operation, !salt_size || EVP_PKEY_CTX_set_rsa_pss_saltlen(context, *salt_size) > 0);
  return {};
}

Result<DigestContext> begin_message(Role role, const Key& key, const SignatureOptions& options) {
  DigestContext context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* settings = nullptr;
  auto begin = role == Role::signer ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex;
  const char* digest = options.digest ? options.digest->name() : nullptr;
  EDDY_OPENSSL_TRY(name_of(role), context && begin(context.get(), &settings, digest, nullptr, nullptr,
                                                   key.native_handle(), nullptr) > 0);
  // It is used once, so OpenSSL need not work on a copy.
  EVP_MD_CTX_set_flags(context.get(), EVP_MD_CTX_FLAG_FINALISE);
  EDDY_TRY(configure(settings, role, key, options));
  return context;
}

Result<PkeyContext> begin_hash(Role role, const Key& key, const SignatureOptions& options) {
  if (!options.digest) return fail(Errc::invalid_digest, name_of(role));
  if (std::string type = key.type(); type.starts_with("ed") || type.find("-dsa-") != type.npos)
    return fail(Errc::unsupported, name_of(role));
  PkeyContext context = context_for(key.native_handle());
  auto begin = role == Role::signer ? EVP_PKEY_sign_init : EVP_PKEY_verify_init;
  EDDY_OPENSSL_TRY(name_of(role), context && begin(context.get()) > 0);
  EDDY_TRY(configure(context.get(), role, key, options));
  EDDY_OPENSSL_TRY(name_of(role),
                   EVP_PKEY_CTX_set_signature_md(context.get(), options.digest->native_handle()) > 0);
  return context;
}

/// The bytes in each half of a fixed-width signature, or 0 if the signature is to stay as it is.
int half_width(const Key& key, const SignatureOptions& options) {
  if (!options.fixed_width) return 0;
  return ((is_a(key, "EC") ? key.bits() : key.details().divisor_bits.value_or(0)) + 7) / 8;
}

Result<Buffer> present(Result<Buffer> der, int width) {
  if (!der || width == 0) return der;
  NumberPair pair(from_der(d2i_ECDSA_SIG, der->view()));
  EDDY_OPENSSL_TRY("sign", pair);
  Buffer joined = to_bytes(ECDSA_SIG_get0_r(pair.get()), width);
  joined.append(to_bytes(ECDSA_SIG_get0_s(pair.get()), width).view());
  return joined;
}

/// The signature as OpenSSL reads it.
Result<Buffer> normalise(std::string_view signature, std::size_t width) {
  if (width == 0) return Buffer(signature);
  if (signature.size() != 2 * width) return fail(Errc::failed, "verify");
  NumberPair pair(ECDSA_SIG_new());
  Number r = to_number(signature.substr(0, width)), s = to_number(signature.substr(width));
  EDDY_OPENSSL_TRY("verify", pair && r && s && ECDSA_SIG_set0(pair.get(), r.release(), s.release()));
  return to_der(i2d_ECDSA_SIG, pair.get());
}

Result<bool> check_signature(std::string_view signature, int width, auto check) {
  DiscardErrors discard;
  Result<Buffer> der = normalise(signature, width);
  return der && check(in(der->view()), der->size()) == 1;
}

Result<PkeyContext> begin_kem(const Key& key, int (*begin)(EVP_PKEY_CTX*, const OSSL_PARAM*),
                              const char* operation) {
  PkeyContext context = context_for(key.native_handle());
  Params params;
  if (!key.type().starts_with("ml-"))
    params.text(OSSL_KEM_PARAM_OPERATION, is_a(key, "RSA") ? "RSASVE" : "DHKEM");
  EDDY_OPENSSL_TRY(operation, context && params.build() && begin(context.get(), params.build()) > 0);
  return context;
}

}  // namespace

Result<Buffer> sign(const Key& key, std::string_view message, const SignatureOptions& options) {
  Result<DigestContext> context = begin_message(Role::signer, key, options);
  EDDY_TRY(context);
  auto produce = [&](unsigned char* signature, std::size_t* size) {
    return EVP_DigestSign(context->get(), signature, size, in(message), message.size());
  };
  return present(sized_output("sign", produce), half_width(key, options));
}

Result<bool> verify(const Key& key, std::string_view message, std::string_view signature,
                    const SignatureOptions& options) {
  Result<DigestContext> context = begin_message(Role::verifier, key, options);
  EDDY_TRY(context);
  return check_signature(signature, half_width(key, options),
                         [&](const unsigned char* der, std::size_t size) {
                           return EVP_DigestVerify(context->get(), der, size, in(message), message.size());
                         });
}

Result<Buffer> sign_hash(const Key& key, std::string_view hash, const SignatureOptions& options) {
  Result<PkeyContext> context = begin_hash(Role::signer, key, options);
  EDDY_TRY(context);
  auto produce = [&](unsigned char* signature, std::size_t* size) {
    return EVP_PKEY_sign(context->get(), signature, size, in(hash), hash.size());
  };
  return present(sized_output("sign", produce), half_width(key, options));
}

Result<bool> verify_hash(const Key& key, std::string_view hash, std::string_view signature,
                         const SignatureOptions& options) {
  Result<PkeyContext> context = begin_hash(Role::verifier, key, options);
  EDDY_TRY(context);
  return check_signature(signature, half_width(key, options),
                         [&](const unsigned char* der, std::size_t size) {
                           return EVP_PKEY_verify(context->get(), der, size, in(hash), hash.size());
                         });
}

Result<Buffer> rsa(RsaOperation operation, const Key& key, std::string_view data, const RsaOptions& options) {
  struct Steps {
    const char* name;
    bool needs_private_key;
    decltype(&EVP_PKEY_encrypt_init) begin;
    decltype(&EVP_PKEY_encrypt) apply;
  };
  static constexpr Steps table[] = {
      {"encrypt", false, EVP_PKEY_encrypt_init, EVP_PKEY_encrypt},
      {"decrypt", true, EVP_PKEY_decrypt_init, EVP_PKEY_decrypt},
      {"encrypt", true, EVP_PKEY_sign_init, EVP_PKEY_sign},
      {"decrypt", false, EVP_PKEY_verify_recover_init, EVP_PKEY_verify_recover},
  };
  DiscardErrors discard;
  const Steps& steps = table[static_cast<int>(operation)];
  if (steps.needs_private_key && !key.is_private()) return fail(Errc::needs_private_key, steps.name);

  PkeyContext owner = context_for(key.native_handle());
  EVP_PKEY_CTX* context = owner.get();
  EDDY_OPENSSL_TRY(steps.name,
                   context && steps.begin(context) > 0 &&
                       EVP_PKEY_CTX_set_rsa_padding(context, static_cast<int>(options.padding)) > 0);
  if (operation == RsaOperation::private_decrypt && options.padding == RsaPadding::pkcs1 &&
      !can_set(context, "implicit-rejection"))
    return fail(Errc::unsupported, steps.name);
  if (options.padding == RsaPadding::oaep) {
    Params params;
    if (options.digest) params.text(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST, options.digest->name());
    if (options.mgf1_digest) params.text(OSSL_ASYM_CIPHER_PARAM_MGF1_DIGEST, options.mgf1_digest->name());
    if (!options.label.empty()) params.bytes(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, options.label);
    EDDY_OPENSSL_TRY(steps.name, set(context, params));
  }
  return sized_output(steps.name, [&](unsigned char* result, std::size_t* size) {
    return steps.apply(context, result, size, in(data), data.size());
  });
}

Result<Buffer> agree(const Key& own, const Key& peer) {
  if (!own.is_private()) return fail(Errc::needs_private_key, "agree");
  PkeyContext context = context_for(own.native_handle());
  EDDY_OPENSSL_TRY("agree", context && EVP_PKEY_derive_init(context.get()) > 0);
  if (own.type() == "dh")
    EDDY_OPENSSL_TRY("agree", set(context.get(), Params().integer(OSSL_EXCHANGE_PARAM_PAD, 1)));
  EDDY_OPENSSL_TRY("agree", EVP_PKEY_derive_set_peer(context.get(), peer.native_handle()) > 0);
  return sized_output("agree", [&](unsigned char* secret, std::size_t* size) {
    return EVP_PKEY_derive(context.get(), secret, size);
  });
}

Result<Encapsulation> encapsulate(const Key& key) {
  Result<PkeyContext> context = begin_kem(key, EVP_PKEY_encapsulate_init, "encapsulate");
  EDDY_TRY(context);
  Buffer secret;
  std::size_t secret_size = 0;
  Result<Buffer> ciphertext = sized_output("encapsulate", [&](unsigned char* bytes, std::size_t* size) {
    return EVP_PKEY_encapsulate(context->get(), bytes, size,
                                bytes ? out(secret.prepare(secret_size).data()) : nullptr, &secret_size);
  });
  EDDY_TRY(ciphertext);
  secret.commit(secret_size);
  return Encapsulation{std::move(secret), std::move(*ciphertext)};
}

Result<Buffer> decapsulate(const Key& key, std::string_view ciphertext) {
  if (!key.is_private()) return fail(Errc::needs_private_key, "decapsulate");
  Result<PkeyContext> context = begin_kem(key, EVP_PKEY_decapsulate_init, "decapsulate");
  EDDY_TRY(context);
  return sized_output("decapsulate", [&](unsigned char* secret, std::size_t* size) {
    return EVP_PKEY_decapsulate(context->get(), secret, size, in(ciphertext), ciphertext.size());
  });
}

}  // namespace eddy::crypto
