#include <eddy/core/watchdog.h>

#include <atomic>
#include <thread>

#include "support/loop_test.h"

namespace eddy {
namespace {

using namespace std::chrono_literals;

TEST(Watchdog, ReportsEachBlockedTurnOnceWhileItLasts) {
  const auto loop = test::must(Loop::create());
  std::atomic<int> reports = 0;
  auto watchdog = test::must(Watchdog::start(*loop, 2ms, [&](Duration so_far) {
    EXPECT_GE(so_far, 2ms);
    ++reports;
    reports.notify_one();
  }));
  // A loop that is not being run is as blocked as one in a callback.
  reports.wait(0);
  loop->run_once(false);
  reports.wait(1);
  std::this_thread::sleep_for(20ms);  // Time for a report too many.
  watchdog.reset();
  EXPECT_EQ(reports, 2);
}

TEST(Watchdog, IsSilentWhileTheLoopWaits) {
  const auto loop = test::must(Loop::create());
  std::atomic<int> reports = 0;
  loop->schedule(900ms, [] {});
  const auto watchdog = test::must(Watchdog::start(*loop, 400ms, [&](Duration) { ++reports; }));
  loop->run();
  EXPECT_EQ(reports, 0);
}

}  // namespace
}  // namespace eddy
