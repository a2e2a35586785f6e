#include <eddy/crypto/cipher.h>

#include <openssl/core_names.h>

#include <climits>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

constexpr int gcm_siv_mode = 0x10005;  // EVP_CIPH_GCM_SIV_MODE, since OpenSSL 3.2.

// Padding or wrapping may add this much, and OpenSSL counts in ints.
constexpr std::size_t max_growth = EVP_MAX_BLOCK_LENGTH;
constexpr std::size_t max_update = INT_MAX - max_growth;

const char* mode_name(int mode) {
  switch (mode) {
    case EVP_CIPH_ECB_MODE:
      return "ecb";
    case EVP_CIPH_CBC_MODE:
      return "cbc";
    case EVP_CIPH_CFB_MODE:
      return "cfb";
    case EVP_CIPH_OFB_MODE:
      return "ofb";
    case EVP_CIPH_CTR_MODE:
      return "ctr";
    case EVP_CIPH_GCM_MODE:
      return "gcm";
    case EVP_CIPH_CCM_MODE:
      return "ccm";
    case EVP_CIPH_XTS_MODE:
      return "xts";
    case EVP_CIPH_WRAP_MODE:
      return "wrap";
    case EVP_CIPH_OCB_MODE:
      return "ocb";
    case EVP_CIPH_SIV_MODE:
      return "siv";
    case gcm_siv_mode:
      return "gcm-siv";
    default:
      return "stream";
  }
}

bool valid_tag_size(int mode, std::size_t size) {
  switch (mode) {
    case EVP_CIPH_GCM_MODE:
      return size == 4 || size == 8 || (size >= 12 && size <= 16);  // NIST SP 800-38D
    case EVP_CIPH_CCM_MODE:
      return size >= 4 && size <= 16 && size % 2 == 0;
    case EVP_CIPH_SIV_MODE:
    case gcm_siv_mode:
      return size == 16;
    default:
      return size >= 1 && size <= 16;
  }
}

// OpenSSL would treat a second piece as a new message, and in XTS encrypt it under the same tweak.
bool takes_one_update(const EVP_CIPHER* cipher) {
  const int mode = EVP_CIPHER_get_mode(cipher);
  return mode == EVP_CIPH_CCM_MODE || mode == EVP_CIPH_SIV_MODE || mode == gcm_siv_mode ||
         mode == EVP_CIPH_XTS_MODE || mode == EVP_CIPH_WRAP_MODE ||
         (EVP_CIPHER_get_flags(cipher) & EVP_CIPH_FLAG_CTS);
}

}  // namespace

CipherAlgorithm::CipherAlgorithm(EVP_CIPHER* cipher) : cipher_(cipher, EVP_CIPHER_free) {}

Result<CipherAlgorithm> CipherAlgorithm::find(const std::string& name) {
  DiscardErrors discard;
  EVP_CIPHER* cipher = EVP_CIPHER_fetch(nullptr, name.c_str(), nullptr);
  if (const EVP_CIPHER* alias = cipher ? nullptr : EVP_get_cipherbyname(name.c_str()))
    cipher = EVP_CIPHER_fetch(nullptr, EVP_CIPHER_get0_name(alias), nullptr);
  if (cipher) {
    CipherAlgorithm algorithm(cipher);
    // The null cipher hides nothing, and those that join CBC to an HMAC work only on TLS records.
    bool usable = EVP_CIPHER_get_key_length(cipher) > 0 && !strcasestr(EVP_CIPHER_get0_name(cipher), "hmac");
    if (usable && is_c_string(name)) return algorithm;
  }
  return make_error(Errc::unknown_cipher, "find cipher");
}

Result<CipherAlgorithm> CipherAlgorithm::find(int nid) {
  DiscardErrors discard;
  const char* name = OBJ_nid2sn(nid);
  return find(name ? name : "");
}

std::vector<std::string> CipherAlgorithm::names() {
  std::vector<std::string> names;
  static constexpr auto add = [](const char* name, void* all) {
    if ((*name < '0' || *name > '9') && find(name))
      static_cast<decltype(names)*>(all)->push_back(lower_case(name));
  };
  EVP_CIPHER_do_all_provided(
      nullptr, [](EVP_CIPHER* cipher, void* all) { EVP_CIPHER_names_do_all(cipher, add, all); }, &names);
  return sorted_set(std::move(names));
}

CipherInfo CipherAlgorithm::info() const {
  const EVP_CIPHER* cipher = cipher_.get();
  int nid = EVP_CIPHER_get_nid(cipher);
  return {lower_case(nid == NID_undef ? EVP_CIPHER_get0_name(cipher) : OBJ_nid2sn(nid)),
          mode_name(EVP_CIPHER_get_mode(cipher)),
          nid,
          EVP_CIPHER_get_key_length(cipher),
          EVP_CIPHER_get_iv_length(cipher),
          EVP_CIPHER_get_block_size(cipher)};
}

bool CipherAlgorithm::authenticated() const noexcept {
  return EVP_CIPHER_get_flags(cipher_.get()) & EVP_CIPH_FLAG_AEAD_CIPHER;
}

bool CipherAlgorithm::accepts_iv_size(std::size_t size) const noexcept {
  switch (EVP_CIPHER_get_mode(cipher_.get())) {
    case EVP_CIPH_GCM_MODE:
      return size >= 1 && size <= 128;
    case EVP_CIPH_CCM_MODE:
      return size >= 7 && size <= 13;
    case EVP_CIPH_OCB_MODE:
      return size >= 1 && size <= 15;
    default:
      return size == static_cast<std::size_t>(EVP_CIPHER_get_iv_length(cipher_.get()));
  }
}

void Cipher::Free::operator()(EVP_CIPHER_CTX* context) const noexcept { EVP_CIPHER_CTX_free(context); }

Cipher::Cipher(const CipherAlgorithm& algorithm, Direction direction)
    : context_(EVP_CIPHER_CTX_new()),
      mode_(EVP_CIPHER_get_mode(algorithm.native_handle())),
      encrypting_(direction == Direction::encrypt),
      authenticated_(algorithm.authenticated()),
      one_update_(takes_one_update(algorithm.native_handle())) {}

Result<Cipher> Cipher::create(const CipherAlgorithm& algorithm, Direction direction, std::string_view key,
                              std::string_view iv, const CipherOptions& options) {
  const EVP_CIPHER* kind = algorithm.native_handle();
  if (!algorithm.accepts_iv_size(iv.size())) return make_error(Errc::invalid_iv, "cipher");
  Cipher cipher(algorithm, direction);
  EVP_CIPHER_CTX* context = cipher.context_.get();
  EDDY_OPENSSL_TRY(
      "cipher", context && EVP_CipherInit_ex2(context, kind, nullptr, nullptr, cipher.encrypting_, nullptr));

  if (int size = static_cast<int>(iv.size());
      size != EVP_CIPHER_get_iv_length(kind) || cipher.mode_ == EVP_CIPH_CCM_MODE) {
    if (EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_IVLEN, size, nullptr) <= 0)
      return fail(Errc::invalid_iv, "cipher");
  }
  if (cipher.authenticated_) EDDY_TRY(cipher.size_tag(options.tag_size));
  if (key.size() != static_cast<std::size_t>(EVP_CIPHER_get_key_length(kind))) {
    bool variable = (EVP_CIPHER_get_flags(kind) & EVP_CIPH_VARIABLE_LENGTH) && key.size() <= INT_MAX;
    if (!variable || EVP_CIPHER_CTX_set_key_length(context, static_cast<int>(key.size())) <= 0)
      return fail(Errc::invalid_key_length, "cipher");
  }
  if (!options.variant.empty()) {
    const char* name = cipher.mode_ == EVP_CIPH_XTS_MODE ? "xts_standard" : OSSL_CIPHER_PARAM_CTS_MODE;
    if (!OSSL_PARAM_locate_const(EVP_CIPHER_settable_ctx_params(kind), name))
      return fail(Errc::unsupported, "cipher");
    Params params;
    EDDY_OPENSSL_TRY("cipher", params.text(name, options.variant.c_str()).build() &&
                                   EVP_CIPHER_CTX_set_params(context, params.build()));
  }
  EDDY_OPENSSL_TRY("cipher",
                   EVP_CipherInit_ex2(context, nullptr, in(key), iv.empty() ? nullptr : in(iv), -1, nullptr));
  return cipher;
}

Result<void> Cipher::size_tag(std::optional<std::size_t> size) {
  // In these two the size goes into the computation. Elsewhere a short tag is a prefix of the full one.
  bool part_of_key_setup = mode_ == EVP_CIPH_CCM_MODE || mode_ == EVP_CIPH_OCB_MODE;
  std::size_t chosen = size.value_or(part_of_key_setup ? 0 : tag_.size());
  if (!valid_tag_size(mode_, chosen)) return make_error(Errc::invalid_tag_length, "cipher");
  tag_size_ = static_cast<std::uint8_t>(chosen);
  EDDY_OPENSSL_TRY("cipher", !part_of_key_setup || EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG,
                                                                       tag_size_, nullptr) > 0);
  return {};
}

bool Cipher::fits(std::size_t message_size) const noexcept {
  if (message_size > max_update) return false;
  if (mode_ != EVP_CIPH_CCM_MODE) return true;
  // CCM's length field has the bytes that the nonce leaves free.
  int length_bytes = 15 - EVP_CIPHER_CTX_get_iv_length(context_.get());
  return length_bytes >= 4 || message_size >> (8 * length_bytes) == 0;
}

void Cipher::set_padding(bool enabled) noexcept { EVP_CIPHER_CTX_set_padding(context_.get(), enabled); }

Result<void> Cipher::authenticate(std::string_view data, std::optional<std::size_t> message_size) {
  constexpr const char* operation = "authenticate";
  if (!authenticated_ || finished_) return make_error(Errc::invalid_state, operation);
  if (data.size() > max_update) return make_error(Errc::invalid_message_length, operation);
  int size = 0;
  if (mode_ == EVP_CIPH_CCM_MODE) {
    if (!message_size || !fits(*message_size)) return make_error(Errc::invalid_message_length, operation);
    if (!EVP_CipherUpdate(context_.get(), nullptr, &size, nullptr, static_cast<int>(*message_size)))
      return fail(Errc::invalid_state, operation);
  }
  // Only OCB can take such data once the message has begun.
  if ((updated_ && mode_ != EVP_CIPH_OCB_MODE) ||
      !EVP_CipherUpdate(context_.get(), nullptr, &size, in(data), static_cast<int>(data.size())))
    return fail(Errc::invalid_state, operation);
  return {};
}

Result<void> Cipher::expect_tag(std::string_view tag) {
  if (!authenticated_ || encrypting_ || has_tag_ || finished_)
    return make_error(Errc::invalid_state, "set tag");
  if (tag.size() != tag_size_) return make_error(Errc::invalid_tag_length, "set tag");
  tag.copy(tag_.data(), tag_size_);
  EDDY_OPENSSL_TRY("set tag",
                   EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, tag_size_, tag_.data()) > 0);
  has_tag_ = true;
  return {};
}

Result<void> Cipher::update(std::string_view data, Buffer& output) {
  if (finished_ || (updated_ && one_update_)) return make_error(Errc::unexpected_data, "cipher");
  if (!fits(data.size())) return make_error(Errc::invalid_message_length, "cipher");
  if (!output.try_reserve(data.size() + max_growth)) return Error::system(ENOMEM, "cipher");
  updated_ = updated_ || !data.empty() || one_update_;
  int size = 0;
  if (EVP_CipherUpdate(context_.get(), out(output.data() + output.size()), &size, in(data),
                       static_cast<int>(data.size()))) {
    output.commit(size);
    return {};
  }
  if (encrypting_ || !authenticated_ || !one_update_) return fail(Errc::unexpected_data, "cipher");
  // These modes check the tag here, but every mode reports a wrong one from finish().
  ERR_clear_error();
  rejected_ = true;
  return {};
}

Result<void> Cipher::finish(Buffer& output) {
  if (finished_) return make_error(Errc::invalid_state, "cipher");
  // These modes compute the tag in their one update, which an empty message needs too.
  if (one_update_ && authenticated_ && !updated_) EDDY_TRY(update({}, output));
  finished_ = true;
  if (one_update_ && !updated_) return make_error(Errc::no_message, "cipher");

  bool checking = authenticated_ && !encrypting_;
  if (checking && (rejected_ || !has_tag_)) return make_error(Errc::authentication_failed, "cipher");
  if (checking && mode_ == EVP_CIPH_CCM_MODE) return {};
  int size = 0;
  if (!EVP_CipherFinal_ex(context_.get(), out(output.prepare(max_growth).data()), &size))
    return checking ? fail(Errc::authentication_failed, "cipher") : take_openssl_error("cipher");
  output.commit(size);
  if (authenticated_ && encrypting_) {
    has_tag_ = EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, tag_size_, tag_.data()) > 0;
    EDDY_OPENSSL_TRY("cipher", has_tag_);
  }
  return {};
}

std::string_view Cipher::tag() const noexcept {
  return {tag_.data(), encrypting_ && has_tag_ ? tag_size_ : std::size_t{0}};
}

}  // namespace eddy::crypto
