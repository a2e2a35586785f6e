#include "crypto/openssl.h"

#include <eddy/crypto/library.h>

#include <openssl/ec.h>
#include <openssl/pem.h>

#include <algorithm>
#include <climits>

namespace eddy::crypto {

unsigned long openssl_version_number() noexcept { return OpenSSL_version_num(); }
bool fips_enabled() noexcept { return EVP_default_properties_is_fips_enabled(nullptr); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
  return lower;
}

std::vector<std::string> sorted_set(std::vector<std::string> names) {
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Bio read_from(std::string_view data) {
  return Bio(data.size() > INT_MAX ? nullptr : BIO_new_mem_buf(in(data), static_cast<int>(data.size())));
}

Bio memory_bio() {
  Bio bio(BIO_new(BIO_s_mem()));
  EDDY_ASSERT(bio != nullptr);
  return bio;
}

std::string_view contents(const Bio& bio) {
  char* data = nullptr;
  long size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

Result<Buffer> to_pem(const char* label, std::string_view der) {
  Bio bio = memory_bio();
  EDDY_OPENSSL_TRY("encode", PEM_write_bio(bio.get(), label, "", in(der), static_cast<long>(der.size())) > 0);
  return Buffer(contents(bio));
}

X509* read_certificate(const Bio& bio) {
  return bio ? PEM_read_bio_X509_AUX(bio.get(), nullptr, no_passphrase, nullptr) : nullptr;
}

Number to_number(std::string_view bytes, bool secret) {
  Number number(secret ? BN_secure_new() : BN_new());
  int size = static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX));
  if (!number || !BN_bin2bn(in(bytes), size, number.get())) return nullptr;
  if (secret) BN_set_flags(number.get(), BN_FLG_CONSTTIME);
  return number;
}

Buffer to_bytes(const BIGNUM* number, int width) {
  width = std::max(width, BN_num_bytes(number));
  Buffer bytes;
  BN_bn2binpad(number, out(bytes.prepare(width + 1).data()), width);
  bytes.commit(width);
  return bytes;
}

std::string to_hex(const BIGNUM* number) {
  char* digits = number ? BN_bn2hex(number) : nullptr;
  std::string hex = digits ? digits : "";
  OPENSSL_free(digits);
  return hex;
}

Number number_of(const EVP_PKEY* key, const char* name) {
  DiscardErrors discard;
  BIGNUM* number = nullptr;
  EVP_PKEY_get_bn_param(key, name, &number);
  return Number(number);
}

PkeyContext context_for(const char* key_type) {
  return PkeyContext(EVP_PKEY_CTX_new_from_name(nullptr, key_type, nullptr));
}

PkeyContext context_for(EVP_PKEY* key) {
  return PkeyContext(EVP_PKEY_CTX_new_from_pkey(nullptr, key, nullptr));
}

int curve_nid(const std::string& name) {
  if (!is_c_string(name)) return NID_undef;
  int nid = EC_curve_nist2nid(name.c_str());
  if (nid == NID_undef) nid = OBJ_sn2nid(name.c_str());
  return OSSL_EC_curve_nid2name(nid) ? nid : NID_undef;
}

Params& Params::text(const char* name, const char* value) {
  sound_ = sound_ && OSSL_PARAM_BLD_push_utf8_string(builder_.get(), name, value, 0);
  return *this;
}

Params& Params::bytes(const char* name, std::string_view value) {
  sound_ = sound_ && OSSL_PARAM_BLD_push_octet_string(builder_.get(), name, in(value), value.size());
  return *this;
}

Params& Params::integer(const char* name, std::int64_t value) {
  // OpenSSL 3.0 makes big numbers from unsigned values only.
  sound_ = sound_ && (value < 0 ? OSSL_PARAM_BLD_push_int64(builder_.get(), name, value)
                                : OSSL_PARAM_BLD_push_uint64(builder_.get(), name, value));
  return *this;
}

Params& Params::number(const char* name, Number value) {
  sound_ = sound_ && value && OSSL_PARAM_BLD_push_BN(builder_.get(), name, value.get());
  numbers_.push_back(std::move(value));
  return *this;
}

OSSL_PARAM* Params::build() {
  if (sound_ && !list_) list_.reset(OSSL_PARAM_BLD_to_param(builder_.get()));
  return list_.get();
}

Result<Pkey> Params::to_key(const char* type, int selection) {
  PkeyContext context = context_for(type);
  EVP_PKEY* key = nullptr;
  EDDY_OPENSSL_TRY("import key", context && build() && EVP_PKEY_fromdata_init(context.get()) > 0 &&
                                     EVP_PKEY_fromdata(context.get(), &key, selection, build()) > 0);
  return Pkey(key);
}

Result<Pkey> generate_from(const Pkey& parameters) {
  PkeyContext context = context_for(parameters.get());
  EVP_PKEY* key = nullptr;
  EDDY_OPENSSL_TRY("generate key", context && EVP_PKEY_keygen_init(context.get()) > 0 &&
                                       EVP_PKEY_generate(context.get(), &key) > 0);
  return Pkey(key);
}

}  // namespace eddy::crypto
