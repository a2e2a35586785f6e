#pragma once

#include <eddy/core/fd.h>
#include <eddy/core/loop.h>

#include <gtest/gtest.h>

#include <vector>

namespace eddy {
void PrintTo(const LoopOptions& options, std::ostream* out);
}

namespace eddy::test {

/// Runs each test on every backend, and on an io_uring of one entry that is waited on from the start. Fails a
/// test that leaks a descriptor.
///
///     class Echo : public test::LoopTest {};
///     EDDY_ON_EVERY_BACKEND(Echo);
///     TEST_P(Echo, ReturnsWhatItIsSent) { ... run_until([&] { return done; }); }
///
/// The loop and the check outlive the members of a derived fixture.
class LoopTest : public testing::TestWithParam<LoopOptions> {
 protected:
  LoopTest();
  ~LoopTest() override;

  /// Skips the test if the kernel denies io_uring. Until then loop() is an epoll loop, for constructors.
  void SetUp() override;

  [[nodiscard]] Loop& loop() const noexcept { return *loop_; }

  /// Turns the loop until `done`. If that takes a minute, the test program fails and ends.
  void run_until(Function<bool()> done);

  /// Turns the loop a few times without waiting, to show that something does not happen.
  void run_briefly();

  /// Opens and closes a TCP socket, after which an io_uring loop waits on its ring.
  void start_waiting_on_ring();

 private:
  std::vector<int> descriptors_before_;
  std::string unavailable_;
  std::unique_ptr<Loop> loop_;
};

std::vector<LoopOptions> every_backend();
std::string backend_test_name(const testing::TestParamInfo<LoopOptions>& info);

/// Fails the test, and ends the test program.
[[noreturn]] void fail_now(const std::string& reason);

/// The value of a Result that must have one. Otherwise the test program fails and ends.
template <class T>
T must(Result<T> result) {
  if (!result) fail_now(result.error().message());
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// "ECANCELED" and the like, or "ok".
template <class T, class E>
std::string outcome_of(const Result<T, E>& result) {
  return result ? "ok" : result.error().symbol();
}

struct FdPair {
  Fd first;
  Fd second;
};

/// Both are non-blocking. A pipe is read from `first`.
FdPair make_pipe();
FdPair make_socket_pair();

}  // namespace eddy::test

#define EDDY_ON_EVERY_BACKEND(Fixture)                                                  \
  INSTANTIATE_TEST_SUITE_P(, Fixture, testing::ValuesIn(::eddy::test::every_backend()), \
                           ::eddy::test::backend_test_name)
