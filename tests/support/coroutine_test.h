#pragma once

#include <eddy/async/scope.h>
#include <eddy/async/sleep.h>

#include "support/loop_test.h"

namespace eddy::test {

/// A LoopTest with an executor. It also fails a test that leaks a frame or lets an exception leave a task.
///
///     class Echo : public test::CoroutineTest {};
///     EDDY_ON_EVERY_BACKEND(Echo);
///     EDDY_CO_TEST(Echo, ReturnsWhatItIsSent) { ... co_await ...; }
///
/// The body sees the fixture's public members through `t`. ASSERT_* returns, so use EXPECT_* and must().
class CoroutineTest : public LoopTest {
 public:
  using LoopTest::loop;

  /// Lets the loop turn a few times, so that other tasks get as far as they can.
  static Task<void> settle() {
    for (int turn = 0; turn < 8; ++turn) std::ignore = co_await yield();
  }

 protected:
  CoroutineTest() {
    executor_.set_exception_handler(
        [](const std::exception_ptr& exception) { EXPECT_NO_THROW(std::rethrow_exception(exception)); });
  }
  ~CoroutineTest() override {
    EXPECT_EQ(detail::live_frames(), frames_before_) << "The test leaked a frame.";
  }

  void run_task(Task<void> task) {
    Scope scope;
    scope.spawn(std::move(task));
    // It may end before the poll phase, which must then not wait.
    Scope watch;
    watch.spawn([&]() -> Task<void> {
      co_await scope.join();
      loop().defer([] {});
    });
    run_until([&] { return watch.empty(); });
  }

 private:
  std::ptrdiff_t frames_before_ = detail::live_frames();
  Executor executor_{loop()};
};

}  // namespace eddy::test

#define EDDY_CO_TEST(Fixture, Name)                                   \
  static ::eddy::Task<void> Fixture##_##Name##_body(Fixture& t);      \
  TEST_P(Fixture, Name) { run_task(Fixture##_##Name##_body(*this)); } \
  static ::eddy::Task<void> Fixture##_##Name##_body([[maybe_unused]] Fixture& t)
