#pragma once

#include <eddy/core/bytes.h>
#include <eddy/core/result.h>

// Big numbers are unsigned and big-endian throughout eddy::crypto.

namespace eddy::crypto {

/// Fills `out` with bytes fit for keys.
Result<void> fill_random(std::span<char> out);

struct PrimeOptions {
  bool safe = false;  ///< (prime - 1) / 2 is prime too.
  /// If given, prime % modulus == remainder. The remainder defaults to 1, or to 3 for a safe prime.
  std::optional<std::string_view> modulus = {};
  std::optional<std::string_view> remainder = {};
};

/// Takes seconds for thousands of bits, and minutes if `safe`. Options that no prime meets are EINVAL.
Result<Buffer> generate_prime(int bits, const PrimeOptions& options = {});

/// Wrong for at most one composite in 2^128.
Result<bool> is_prime(std::string_view number);

}  // namespace eddy::crypto
