#include <eddy/crypto/random.h>

#include <openssl/rand.h>

#include "crypto/openssl.h"

namespace eddy::crypto {
namespace {

/// Whether every number that leaves `remainder` has a factor in common with `modulus`, or, for a safe prime,
/// every half of its predecessor does.
bool rules_out_primes(const Number& modulus, const Number& remainder, bool safe, BN_CTX* context) {
  const Number factor(BN_new());
  if (!factor || !BN_gcd(factor.get(), remainder.get(), modulus.get(), context)) return false;
  if (!BN_is_one(factor.get())) return true;
  return safe && BN_sub(factor.get(), remainder.get(), BN_value_one()) &&
         BN_gcd(factor.get(), factor.get(), modulus.get(), context) && BN_get_word(factor.get()) > 2;
}

}  // namespace

Result<void> fill_random(std::span<char> bytes) {
  EDDY_OPENSSL_TRY("random", bytes.empty() || RAND_bytes_ex(nullptr, out(bytes.data()), bytes.size(), 0) > 0);
  return {};
}

Result<Buffer> generate_prime(int bits, const PrimeOptions& options) {
  constexpr const char* operation = "generate prime";
  Number prime(BN_secure_new());
  NumberContext context(BN_CTX_secure_new());
  EDDY_OPENSSL_TRY(operation, prime && context);
  Number modulus, remainder;
  if (options.modulus) {
    modulus = to_number(*options.modulus);
    remainder = to_number(options.remainder.value_or(options.safe ? "\3" : "\1"));
    EDDY_OPENSSL_TRY(operation, modulus && remainder);
    // OpenSSL would search for ever, or return a number that is not random.
    if (BN_num_bits(modulus.get()) > bits ||
        (options.remainder && BN_cmp(remainder.get(), modulus.get()) >= 0) ||
        rules_out_primes(modulus, remainder, options.safe, context.get()))
      return Error::system(EINVAL, operation);
  }
  EDDY_OPENSSL_TRY(operation, BN_generate_prime_ex2(prime.get(), bits, options.safe, modulus.get(),
                                                    remainder.get(), nullptr, context.get()));
  return to_bytes(prime.get());
}

Result<bool> is_prime(std::string_view number) {
  Number candidate = to_number(number);
  int verdict = candidate ? BN_check_prime(candidate.get(), nullptr, nullptr) : -1;
  EDDY_OPENSSL_TRY("check prime", verdict >= 0);
  return verdict == 1;
}

}  // namespace eddy::crypto
