// Randomness, hashes, MACs, key derivation and ciphers.
#include "runtime/bindings/crypto.h"

#include <eddy/crypto/cipher.h>
#include <eddy/crypto/error.h>
#include <eddy/crypto/kdf.h>
#include <eddy/crypto/library.h>
#include <eddy/crypto/random.h>

#include "runtime/strings/encodings.h"

namespace eddy::js {

struct MacSettings : crypto::MacOptions {
  std::optional<Bytes> iv_bytes;
  std::optional<Bytes> customization_bytes;
  std::optional<Bytes> salt_bytes;
};

EDDY_FIELDS(MacSettings, field("digest", &T::digest), field("cipher", &T::cipher), field("iv", &T::iv_bytes),
            field("customization", &T::customization_bytes), field("salt", &T::salt_bytes),
            field("outputLength", &T::size));

EDDY_FIELDS(crypto::ScryptCost, field("N", &T::n), field("r", &T::r), field("p", &T::p),
            field("maxmem", &T::max_memory_bytes));

EDDY_FIELDS(crypto::Argon2Options, field("variant", &T::variant), field("parallelism", &T::lanes),
            field("memory", &T::memory_kib), field("passes", &T::passes));

EDDY_FIELDS(crypto::CipherInfo, field("mode", &T::mode), field("name", &T::name), field("nid", &T::nid),
            field("keyLength", &T::key_size), field("blockSize", &T::block_size),
            field("ivLength", &T::iv_size));

namespace {

using crypto::Digest;
using crypto::Errc;
using std::size_t;

Result<void> fill_random(MutableBytes bytes) { return crypto::fill_random(bytes.span()); }

void fill_random_async(Realm& realm, HeldBytes bytes, Completion<void> done) {
  realm.submit(Lane::cpu, [bytes] { return crypto::fill_random(bytes.span()); }, std::move(done));
}

bool timing_safe_equal(const ByteView& a, const ByteView& b) {
  return crypto::equal_in_constant_time(a.view(), b.view());
}

Result<Buffer> generate_prime(const int& bits, const bool& safe, const std::optional<Bytes>& modulus,
                              const std::optional<Bytes>& remainder) {
  crypto::PrimeOptions options{.safe = safe};
  if (modulus) options.modulus = modulus->view();
  if (remainder) options.remainder = remainder->view();
  return crypto::generate_prime(bits, options);
}

Result<bool> is_prime(const Bytes& number) { return crypto::is_prime(number.view()); }

// Making a handle costs more than hashing a short message, so lib/ uses each for one message after another.
// So does making an ArrayBuffer: results become strings, or go into memory that lib/ provides.

class Hasher : public Wrapper {
 public:
  Hasher(Realm& realm, crypto::Hash hash) : Wrapper(realm), hash_(std::move(hash)) {}

  size_t size() const { return hash_.digest().size(); }
  bool extendable() const { return hash_.digest().extendable(); }
  Result<void> update(const Data& data) { return hash_.update(data.view()); }

  Result<void> finish(const Data& last, MutableBytes out, size_t size) {
    EDDY_TRY(hash_.update(last.view()));
    return hash_.finish(out.span().first(std::min(size, out.span().size())));
  }

  /// At the digest's own size.
  Result<strings::MaybeString> finish_as_text(const Data& last, strings::Encoding encoding) {
    std::array<char, 64> room;
    EDDY_ASSERT(size() <= room.size());
    EDDY_TRY(hash_.update(last.view()));
    EDDY_TRY(hash_.finish({room.data(), size()}));
    return strings::read(realm(), {room.data(), size()}, encoding);
  }

  Result<std::unique_ptr<Hasher>> clone() const { return wrap(realm(), hash_.clone()); }

  static Result<std::unique_ptr<Hasher>> create(Realm& realm, const std::string& name) {
    Result<Digest> digest = Digest::find(name);
    EDDY_TRY(digest);
    return wrap(realm, crypto::Hash::create(*digest));
  }

 private:
  static Result<std::unique_ptr<Hasher>> wrap(Realm& realm, Result<crypto::Hash> hash) {
    EDDY_TRY(hash);
    return std::make_unique<Hasher>(realm, std::move(*hash));
  }

  crypto::Hash hash_;
};

Result<crypto::Mac> create_mac(const std::string& algorithm, MacSettings settings) {
  settings.iv = view_of(settings.iv_bytes);
  settings.customization = view_of(settings.customization_bytes);
  settings.salt = view_of(settings.salt_bytes);
  return crypto::Mac::create(algorithm, settings);
}

class Authenticator : public Wrapper {
 public:
  Authenticator(Realm& realm, crypto::Mac mac) : Wrapper(realm), mac_(std::move(mac)) {}

  Result<void> start(const Data& key) { return mac_.start(key.view()); }
  Result<void> update(const Data& data) { return mac_.update(data.view()); }
  size_t size() const { return mac_.size(); }
  Result<size_t> finish(MutableBytes out) { return mac_.finish(out.span()); }

  static Result<std::unique_ptr<Authenticator>> create(Realm& realm, const std::string& algorithm,
                                                       const MacSettings& settings) {
    Result<crypto::Mac> mac = create_mac(algorithm, settings);
    EDDY_TRY(mac);
    return std::make_unique<Authenticator>(realm, std::move(*mac));
  }

 private:
  crypto::Mac mac_;
};

Result<Buffer> hash(const std::string& name, const Bytes& data, const size_t& size) {
  Result<Digest> digest = Digest::find(name);
  EDDY_TRY(digest);
  return crypto::hash(*digest, data.view(), size);
}

Result<Buffer> mac(const std::string& algorithm, const MacSettings& settings, const Bytes& key,
                   const Bytes& data) {
  Result<crypto::Mac> state = create_mac(algorithm, settings);
  EDDY_TRY(state);
  return state->compute(key.view(), data.view());
}

Result<Buffer> pbkdf2(const std::string& name, const Bytes& password, const Bytes& salt,
                      const std::uint32_t& iterations, const size_t& size) {
  Result<Digest> digest = Digest::find(name);
  EDDY_TRY(digest);
  return crypto::pbkdf2(*digest, password.view(), salt.view(), iterations, size);
}

Result<Buffer> hkdf(const std::string& name, const Bytes& key, const Bytes& salt, const Bytes& info,
                    const size_t& size) {
  Result<Digest> digest = Digest::find(name);
  EDDY_TRY(digest);
  return crypto::hkdf(*digest, key.view(), salt.view(), info.view(), size);
}

Result<Buffer> scrypt(const Bytes& password, const Bytes& salt, const crypto::ScryptCost& cost,
                      const size_t& size) {
  if (size == 0) return Buffer();  // Node allows it here alone.
  return crypto::scrypt(password.view(), salt.view(), cost, size);
}

Result<Buffer> argon2(const Bytes& password, const Bytes& salt, const Bytes& secret,
                      const Bytes& associated_data, const crypto::Argon2Options& cost, const size_t& size) {
  crypto::Argon2Options options = cost;
  options.secret = secret.view();
  options.associated_data = associated_data.view();
  return crypto::argon2(password.view(), salt.view(), options, size);
}

crypto::Direction direction(bool encrypt) {
  return encrypt ? crypto::Direction::encrypt : crypto::Direction::decrypt;
}

class Cipherer : public Wrapper {
 public:
  Cipherer(Realm& realm, crypto::CipherAlgorithm algorithm)
      : Wrapper(realm), algorithm_(std::move(algorithm)) {}

  crypto::CipherInfo info() const { return algorithm_.info(); }
  bool accepts_iv_size(size_t size) const { return algorithm_.accepts_iv_size(size); }

  Result<void> start(bool encrypt, const Data& key, const Data& iv, std::optional<size_t> tag_size,
                     std::optional<std::string> variant) {
    cipher_ = crypto::Cipher::create(algorithm_, direction(encrypt), key.view(), iv.view(),
                                     {tag_size, std::move(variant).value_or("")});
    EDDY_TRY(cipher_);
    return {};
  }

  void set_padding(bool enabled) {
    if (cipher_) cipher_->set_padding(enabled);
  }

  Result<void> authenticate(const Data& data, std::optional<size_t> size) {
    EDDY_TRY(cipher_);
    return cipher_->authenticate(data.view(), size);
  }

  Result<void> expect_tag(const Data& tag) {
    EDDY_TRY(cipher_);
    return cipher_->expect_tag(tag.view());
  }

  Result<Buffer> update(const Data& data) {
    EDDY_TRY(cipher_);
    Buffer out;
    EDDY_TRY(cipher_->update(data.view(), out));
    return out;
  }

  Result<size_t> update_into(const Data& data, MutableBytes out) {
    EDDY_TRY(cipher_);
    EDDY_TRY(cipher_->update(data.view(), pending_));
    return deliver(out);
  }

  Result<size_t> finish_into(MutableBytes out) {
    EDDY_TRY(cipher_);
    EDDY_TRY(cipher_->finish(pending_));
    return deliver(out);
  }

  /// Gives the tag, if any, and wipes the key.
  size_t close(MutableBytes tag) {
    size_t size = cipher_ ? cipher_->tag().copy(tag.span().data(), tag.span().size()) : 0;
    cipher_ = not_started();
    return size;
  }

  static std::optional<std::unique_ptr<Cipherer>> create(Realm& realm, const std::string& name) {
    auto algorithm = crypto::CipherAlgorithm::find(name);
    if (!algorithm) return {};
    return std::make_unique<Cipherer>(realm, *algorithm);
  }

 private:
  static Error not_started() { return crypto::make_error(Errc::invalid_state, "cipher"); }

  Result<size_t> deliver(MutableBytes out) {
    const size_t size = pending_.size();
    const size_t copied = pending_.view().copy(out.span().data(), out.span().size());
    pending_.clear();
    if (copied < size) return Error::system(ENOBUFS, "cipher");
    return size;
  }

  crypto::CipherAlgorithm algorithm_;
  Result<crypto::Cipher> cipher_ = not_started();
  Buffer pending_;
};

std::optional<std::string> cipher_name(int nid) {
  auto algorithm = crypto::CipherAlgorithm::find(nid);
  return algorithm ? std::optional(algorithm->info().name) : std::nullopt;
}

/// A whole message. In an authenticated mode the tag follows the ciphertext.
Result<Buffer> cipher_message(const std::string& name, const bool& encrypt, const Bytes& key, const Bytes& iv,
                              const Bytes& data, const std::optional<Bytes>& associated_data,
                              const std::optional<size_t>& tag_size) {
  auto algorithm = crypto::CipherAlgorithm::find(name);
  EDDY_TRY(algorithm);
  auto cipher =
      crypto::Cipher::create(*algorithm, direction(encrypt), key.view(), iv.view(), {.tag_size = tag_size});
  EDDY_TRY(cipher);
  std::string_view message = data.view();
  if (tag_size && !encrypt) {
    message.remove_suffix(std::min(*tag_size, message.size()));
    EDDY_TRY(cipher->expect_tag(data.view().substr(message.size())));
  }
  if (associated_data) EDDY_TRY(cipher->authenticate(associated_data->view(), message.size()));
  Buffer out;
  // With room for the padding and the tag, so that nothing is moved.
  if (!out.try_reserve(message.size() + 64)) return Error::system(ENOMEM, "cipher");
  EDDY_TRY(cipher->update(message, out));
  EDDY_TRY(cipher->finish(out));
  out.append(cipher->tag());
  return out;
}

EDDY_BINDING(crypto, b) {
  b.function<&crypto::openssl_version_number>("opensslVersionNumber");
  b.function<&crypto::fips_enabled>("fipsEnabled");
  b.function<&Digest::names>("hashNames");
  b.function<&crypto::Mac::names>("macNames");
  b.function<&crypto::CipherAlgorithm::names>("cipherNames");

  b.function<&fill_random>("fillRandom");
  b.function<&fill_random_async>("fillRandomAsync");
  b.function<&timing_safe_equal>("timingSafeEqual");
  export_work<&generate_prime>(b, "generatePrime", "generatePrimeAsync");
  export_work<&is_prime>(b, "isPrime", "isPrimeAsync");

  b.function<&Hasher::create>("createHasher");
  b.type<Hasher>("Hasher")
      .method<&Hasher::size>("size")
      .method<&Hasher::extendable>("extendable")
      .method<&Hasher::update>("update")
      .method<&Hasher::finish>("finish")
      .method<&Hasher::finish_as_text>("finishAsText")
      .method<&Hasher::clone>("clone");
  b.function<&OnPool<&hash>::submit>("hashAsync");

  b.function<&Authenticator::create>("createAuthenticator");
  b.type<Authenticator>("Authenticator")
      .method<&Authenticator::start>("start")
      .method<&Authenticator::update>("update")
      .method<&Authenticator::size>("size")
      .method<&Authenticator::finish>("finish");
  b.function<&OnPool<&mac>::submit>("macAsync");

  export_work<&pbkdf2>(b, "pbkdf2", "pbkdf2Async");
  export_work<&hkdf>(b, "hkdf", "hkdfAsync");
  export_work<&scrypt>(b, "scrypt", "scryptAsync");
  export_work<&argon2>(b, "argon2", "argon2Async");
  b.function<&crypto::check>("checkScryptCost");

  b.function<&Cipherer::create>("createCipherer");
  b.function<&cipher_name>("cipherName");
  b.type<Cipherer>("Cipherer")
      .method<&Cipherer::info>("info")
      .method<&Cipherer::accepts_iv_size>("acceptsIvSize")
      .method<&Cipherer::start>("start")
      .method<&Cipherer::set_padding>("setPadding")
      .method<&Cipherer::authenticate>("authenticate")
      .method<&Cipherer::expect_tag>("expectTag")
      .method<&Cipherer::update>("update")
      .method<&Cipherer::update_into>("updateInto")
      .method<&Cipherer::finish_into>("finishInto")
      .method<&Cipherer::close>("close");
  b.function<&cipher_message>("cipherMessage");
  b.function<&OnPool<&cipher_message>::submit>("cipherMessageAsync");
}

}  // namespace
}  // namespace eddy::js
