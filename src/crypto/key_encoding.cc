// Keys in PEM and DER.
#include <eddy/crypto/certificate.h>
#include <eddy/crypto/cipher.h>

#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include <climits>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

constexpr const char* parsing = "parse key";
constexpr const char* encoding_key = "encode key";

using PrivateKeyInfo = Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free>;
using EncryptedKeyInfo = Owned<X509_SIG, X509_SIG_free>;

int give_passphrase(char* room, int size, int, void* source) {
  const std::optional<std::string>& passphrase = static_cast<const KeyEncoding*>(source)->passphrase;
  if (!passphrase || passphrase->size() > static_cast<std::size_t>(size)) return -1;
  return static_cast<int>(passphrase->copy(room, size));
}

Result<Key> adopt(EVP_PKEY* key, bool is_private) {
  EDDY_OPENSSL_TRY(parsing, key);
  ERR_clear_error();  // Of the decoders that were tried first.
  return Key(key, is_private);
}

Result<Key> parse_pkcs8(std::string_view der, const KeyEncoding& encoding) {
  PrivateKeyInfo info;
  if (EncryptedKeyInfo sealed{from_der(d2i_X509_SIG, der)}) {
    const std::optional<std::string>& passphrase = encoding.passphrase;
    if (!passphrase) return fail(Errc::missing_passphrase, parsing);
    info.reset(PKCS8_decrypt(sealed.get(), passphrase->data(), static_cast<int>(passphrase->size())));
  } else {
    ERR_clear_error();
    info.reset(from_der(d2i_PKCS8_PRIV_KEY_INFO, der));
  }
  return adopt(info ? EVP_PKCS82PKEY(info.get()) : nullptr, true);
}

Result<Key> parse_public_der(std::string_view der, KeyStructure structure) {
  if (structure == KeyStructure::spki) return adopt(from_der(d2i_PUBKEY, der), false);
  return adopt(from_der([](auto... rest) { return d2i_PublicKey(EVP_PKEY_RSA, rest...); }, der), false);
}

/// The contents of the first block with this label.
std::optional<Buffer> pem_block(std::string_view pem, const char* label) {
  if (pem.find(std::string("-----BEGIN ") + label) == pem.npos) return {};
  DiscardErrors discard;
  Bio bio = read_from(pem);
  unsigned char* der = nullptr;
  long size = 0;
  if (!bio || !PEM_bytes_read_bio(&der, &size, nullptr, label, bio.get(), no_passphrase, nullptr)) return {};
  Buffer block(text_of(der, size));
  OPENSSL_free(der);
  return block;
}

/// ML-DSA and ML-KEM keys are written as their seed alone, the form that every implementation reads.
PrivateKeyInfo to_pkcs8(const Key& key) {
  Result<Buffer> seed = key.to_raw(RawPart::seed);
  if (!seed) return PrivateKeyInfo(EVP_PKEY2PKCS8(key.native_handle()));
  std::string choice = {'\x80', static_cast<char>(seed->size())};
  choice += seed->view();
  PrivateKeyInfo info(PKCS8_PRIV_KEY_INFO_new());
  auto* owned = static_cast<unsigned char*>(OPENSSL_memdup(choice.data(), choice.size()));
  ASN1_OBJECT* algorithm = OBJ_nid2obj(OBJ_ln2nid(EVP_PKEY_get0_type_name(key.native_handle())));
  if (info && owned &&
      PKCS8_pkey_set0(info.get(), algorithm, 0, V_ASN1_UNDEF, nullptr, owned,
                      static_cast<int>(choice.size())))
    return info;
  OPENSSL_free(owned);
  return nullptr;
}

Result<Buffer> encode_private(const Key& key, const KeyEncoding& encoding, const EVP_CIPHER* cipher) {
  const std::string passphrase = encoding.passphrase.value_or("");
  int passphrase_size = static_cast<int>(passphrase.size());
  bool pem = encoding.format == KeyFormat::pem;

  if (encoding.structure == KeyStructure::pkcs8) {
    PrivateKeyInfo info = to_pkcs8(key);
    EDDY_OPENSSL_TRY(encoding_key, info);
    EncryptedKeyInfo sealed(
        cipher ? PKCS8_encrypt(-1, cipher, passphrase.data(), passphrase_size, nullptr, 0, 0, info.get())
               : nullptr);
    Result<Buffer> der =
        cipher ? to_der(i2d_X509_SIG, sealed.get()) : to_der(i2d_PKCS8_PRIV_KEY_INFO, info.get());
    if (!der || !pem) return der;
    return to_pem(cipher ? PEM_STRING_PKCS8 : PEM_STRING_PKCS8INF, der->view());
  }
  if (!pem)
    return cipher ? fail(Errc::incompatible_encoding, encoding_key)
                  : to_der(i2d_PrivateKey, key.native_handle());
  Bio bio = memory_bio();
  EDDY_OPENSSL_TRY(encoding_key,
                   PEM_write_bio_PrivateKey_traditional(bio.get(), key.native_handle(), cipher,
                                                        in(passphrase), passphrase_size, nullptr, nullptr));
  return Buffer(contents(bio));
}

}  // namespace

Result<Key> Key::parse_private(std::string_view data, const KeyEncoding& encoding) {
  if (encoding.format == KeyFormat::pem) {
    // Programs tell secrets from keys by trying this call, and the decoders are slow to say no.
    if (data.find("-----BEGIN ") == data.npos) return fail(ERR_LIB_OSSL_DECODER, ERR_R_UNSUPPORTED, parsing);
    Bio bio = read_from(data);
    void* source = const_cast<KeyEncoding*>(&encoding);
    return adopt(bio ? PEM_read_bio_PrivateKey(bio.get(), nullptr, give_passphrase, source) : nullptr, true);
  }
  if (encoding.structure == KeyStructure::spki) return fail(Errc::incompatible_encoding, parsing);
  if (encoding.structure == KeyStructure::pkcs8) return parse_pkcs8(data, encoding);
  int type = encoding.structure == KeyStructure::pkcs1 ? EVP_PKEY_RSA : EVP_PKEY_EC;
  Result<Key> key =
      adopt(from_der([type](auto... rest) { return d2i_PrivateKey(type, rest...); }, data), true);
  // Some versions of OpenSSL read a public key here without complaint.
  const char* secret = type == EVP_PKEY_RSA ? "d" : "priv";
  if (key && key->type() == (type == EVP_PKEY_RSA ? "rsa" : "ec") && !number_of(key->native_handle(), secret))
    return fail(ERR_LIB_OSSL_DECODER, ERR_R_UNSUPPORTED, parsing);
  return key;
}

Result<Key> Key::parse_public(std::string_view data, const KeyEncoding& encoding) {
  if (encoding.format == KeyFormat::pem) {
    if (auto der = pem_block(data, PEM_STRING_PUBLIC))
      return parse_public_der(der->view(), KeyStructure::spki);
    if (auto der = pem_block(data, PEM_STRING_RSA_PUBLIC))
      return parse_public_der(der->view(), KeyStructure::pkcs1);
    if (auto der = pem_block(data, PEM_STRING_X509)) {
      Result<Certificate> certificate = Certificate::parse(der->view());
      EDDY_TRY(certificate);
      return certificate->public_key();
    }
  } else if (encoding.structure == KeyStructure::spki || encoding.structure == KeyStructure::pkcs1) {
    // A private PKCS #1 key has more fields, so it fails here.
    Result<Key> key = parse_public_der(data, encoding.structure);
    if (key || encoding.structure == KeyStructure::spki) return key;
  }
  Result<Key> pair = parse_private(data, encoding);
  EDDY_TRY(pair);
  return pair->public_key();
}

Result<Buffer> Key::encode(const KeyEncoding& encoding) const {
  DiscardErrors discard;
  KeyStructure structure = encoding.structure;
  if ((structure == KeyStructure::pkcs1 && type() != "rsa") ||
      (structure == KeyStructure::sec1 && type() != "ec"))
    return fail(Errc::incompatible_encoding, encoding_key);

  if (bool spki = structure == KeyStructure::spki; spki || (structure == KeyStructure::pkcs1 && !private_)) {
    Result<Buffer> der = to_der(spki ? i2d_PUBKEY : i2d_PublicKey, key_.get());
    if (!der || encoding.format == KeyFormat::der) return der;
    return to_pem(spki ? PEM_STRING_PUBLIC : PEM_STRING_RSA_PUBLIC, der->view());
  }

  if (!private_) return fail(Errc::needs_private_key, encoding_key);
  if (!encoding.cipher) {
    // Whoever gave a passphrase does not expect the key in the clear.
    return encoding.passphrase ? fail(Errc::unknown_cipher, encoding_key)
                               : encode_private(*this, encoding, nullptr);
  }
  if (!encoding.passphrase || encoding.passphrase->size() > INT_MAX)
    return fail(Errc::missing_passphrase, encoding_key);
  Result<CipherAlgorithm> cipher = CipherAlgorithm::find(*encoding.cipher);
  EDDY_TRY(cipher);
  return encode_private(*this, encoding, cipher->native_handle());
}

}  // namespace eddy::crypto
