#pragma once

#include <eddy/core/bytes.h>
#include <eddy/core/result.h>
#include <eddy/crypto/error.h>
#include <eddy/text/digits.h>

#include "support/loop_test.h"
#include "support/peers.h"

namespace eddy::crypto::testing {

using test::must;

/// Also checks that the test left OpenSSL's error queue empty.
class Crypto : public ::testing::Test {
  void TearDown() override { EXPECT_EQ(take_openssl_error("left").message(), "left: Operation failed"); }
};

inline std::string text(Result<Buffer> result) { return std::string(must(std::move(result)).view()); }

template <class T>
std::string symbol(const Result<T>& result) {
  return result ? "success" : result.error().symbol();
}

inline std::string unhex(std::string_view digits) {
  std::string bytes(digits.size() / 2, '\0');
  text::parse_hex(std::span(reinterpret_cast<const std::uint8_t*>(digits.data()), digits.size()), bytes);
  return bytes;
}

/// What a shell command prints.
inline std::string output_of(const std::string& command) {
  return test::run_program({"sh", {"-c", command}});
}

}  // namespace eddy::crypto::testing
