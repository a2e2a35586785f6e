#include "support/loop_test.h"

#include <eddy/core/phase_hook.h>
#include <eddy/core/timer.h>
#include <eddy/core/watcher.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <random>
#include <thread>

namespace eddy {
namespace {

using namespace std::chrono_literals;
using test::must;
using Log = std::vector<std::string>;

class Loops : public test::LoopTest {
 protected:
  Callback note(const char* entry) {
    return [this, entry] { log.emplace_back(entry); };
  }
  Log log;
};
EDDY_ON_EVERY_BACKEND(Loops);

void make_readable(const test::FdPair& pair) { ASSERT_EQ(::write(pair.second.get(), "x", 1), 1); }

TEST(Backends, HaveNamesAndAutomaticPicksOne) {
  EXPECT_EQ(backend_named("select"), BackendKind::select);
  EXPECT_EQ(backend_named("kqueue"), std::nullopt);
  EXPECT_EQ(backend_name(BackendKind::automatic), "auto");
  const bool has_ring = bool(Loop::create({.backend = BackendKind::io_uring}));
  EXPECT_EQ(must(Loop::create())->backend(), has_ring ? BackendKind::io_uring : BackendKind::epoll);
}

TEST(Backends, FitARingIn64KiBOfLockableMemory) {
  // The limit is for all of a user's processes together, so the test needs a user of its own.
  if (::geteuid() != 0 || !Loop::create({.backend = BackendKind::io_uring}))
    GTEST_SKIP() << "It needs root and io_uring.";
  const auto exit_with_backend = [](rlim_t limit_bytes) {
    const rlimit limit{limit_bytes, limit_bytes};
    if (::setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || ::setuid(40'000 + ::getpid() % 20'000) != 0)
      std::_Exit(static_cast<int>(BackendKind::automatic));
    std::_Exit(static_cast<int>(must(Loop::create())->backend()));
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // A user namespace may have no other user to become, which ends the child as `automatic`.
  const auto kept_its_ring = [](int status) {
    return WIFEXITED(status) && WEXITSTATUS(status) <= static_cast<int>(BackendKind::io_uring);
  };
  EXPECT_EXIT(exit_with_backend(64 * 1024), kept_its_ring, "");
}

TEST_P(Loops, RunPhasesInOrder) {
  const test::FdPair pipe = test::make_pipe();
  make_readable(pipe);
  Timer first(loop(), note("due timer"));
  Timer last(loop(), note("timer"));
  PhaseHook check(loop(), Phase::check, [&] {
    log.emplace_back("check");
    last.start(0s);
    loop().stop();
  });
  PhaseHook prepare(loop(), Phase::prepare, note("prepare"));
  PhaseHook idle(loop(), Phase::idle, note("idle"));
  Watcher watcher(loop(), pipe.first.get(), [&](Readiness) { log.emplace_back("poll"); });
  loop().defer_close(note("close"));
  check.start();
  loop().post(note("post"));
  must(watcher.start({.readable = true}));
  prepare.start();
  idle.start();
  loop().defer(note("pending"));
  first.start(0s);
  loop().run();
  EXPECT_EQ(log, (Log{"due timer", "pending", "idle", "prepare", "poll", "post", "check", "close", "timer"}));
}

TEST_P(Loops, EndWhenNothingReferencedIsLeft) {
  Timer background(loop(), note("background"));
  background.start(1h);
  EXPECT_TRUE(loop().alive());
  background.set_referenced(false);
  EXPECT_FALSE(loop().alive());
  KeepAlive hold(loop());
  std::thread other([&] { loop().post([&] { hold = {}; }); });
  loop().run();
  other.join();
  EXPECT_FALSE(loop().alive());
  EXPECT_EQ(log, Log{});
}

TEST_P(Loops, LeaveWorkThatAPhaseAddsToItselfForTheNextTurn) {
  int deferred = 0;
  int fired = 0;
  Callback again = [&] {
    ++deferred;
    loop().defer([&] { again(); });
  };
  Timer eager(loop(), [&] {
    ++fired;
    eager.start_at(TimePoint());
  });
  Timer other(loop(), note("other"));
  again();
  eager.start_at(TimePoint());
  other.start(0s);
  loop().run_once();
  EXPECT_EQ(deferred, 2);
  EXPECT_EQ(fired, 1);
  EXPECT_EQ(log, Log{"other"});
}

TEST_P(Loops, KeepEachThreadsPostsInOrder) {
  constexpr int posts = 2000;
  int seen[3] = {};
  std::vector<std::jthread> threads;
  for (int& next : seen) {
    threads.emplace_back([&next, poster = loop().poster()] {
      for (int i = 0; i < posts; ++i) poster.post([&next, i] { EXPECT_EQ(next++, i); });
    });
  }
  run_until([&] { return seen[0] + seen[1] + seen[2] == 3 * posts; });
}

TEST_P(Loops, WakeForEveryPost) {
  std::atomic<int> answered = 0;
  const std::jthread other([&] {
    for (int i = 0; i < 50; ++i) {
      loop().post([&] {
        ++answered;
        answered.notify_one();
      });
      answered.wait(i);
    }
  });
  run_until([&] { return answered == 50; });
}

TEST_P(Loops, MissNothingAroundTheirFirstTcpSocket) {
  const auto post_from_afar = [&](const char* entry) {
    std::thread([&] { loop().post(note(entry)); }).join();
  };
  post_from_afar("before");
  run_until([&] { return log.size() == 1; });
  post_from_afar("pending");
  start_waiting_on_ring();
  run_until([&] { return log.size() == 2; });

  // The thread starts just before the loop sleeps.
  std::jthread late;
  Timer timer(loop(), [&] { late = std::jthread(post_from_afar, "after"); });
  timer.start(0s);
  run_until([&] { return log.size() == 3; });
  EXPECT_EQ(log, (Log{"before", "pending", "after"}));
}

TEST_P(Loops, DestroyCallbacksThatNeverRan) {
  const auto token = std::make_shared<int>();
  std::unique_ptr<Loop> doomed = must(Loop::create({.backend = loop().backend()}));
  const Poster poster = doomed->poster();
  const auto never = [token] { ADD_FAILURE(); };
  doomed->defer(never);
  doomed->defer_close(never);
  doomed->schedule(0s, never);
  EXPECT_TRUE(poster.post(never));
  doomed.reset();
  EXPECT_FALSE(poster.post(never));
  EXPECT_EQ(token.use_count(), 2);
}

TEST_P(Loops, NeverFireATimerEarly) {
  for (const Duration delay : {Duration(50us), Duration(900us), Duration(3ms)}) {
    const TimePoint deadline = Clock::now() + delay;
    TimePoint fired;
    Timer timer(loop(), [&] { fired = Clock::now(); });
    timer.start_at(deadline);
    loop().run();
    EXPECT_GE(fired, deadline);
  }
}

TEST_P(Loops, SleepTowardsADeadlineAtTheEndOfTime) {
  Timer never(loop(), note("never"));
  never.start(Duration::max());
  const std::jthread poster([&] {
    std::this_thread::sleep_for(20ms);
    loop().post(note("post"));
  });
  int turns = 0;
  for (; log.empty(); ++turns) loop().run_once();
  EXPECT_LT(turns, 10);
  EXPECT_EQ(log, Log{"post"});
}

TEST_P(Loops, FireTimersByDeadlineThenByWhenItWasSet) {
  std::mt19937 random(7);
  const TimePoint base = loop().now() - 1s;
  std::deque<Timer> timers;
  std::vector<int> fired;
  std::vector<int> expected;
  for (int id = 0; id < 300; ++id) timers.emplace_back(loop(), [&, id] { fired.push_back(id); });
  for (int step = 0; step < 3000; ++step) {
    const int id = static_cast<int>(random() % timers.size());
    std::erase(expected, id);
    if (random() % 5 == 0) {
      timers[id].stop();
    } else {
      timers[id].start_at(base + 1ms * (random() % 20));
      expected.push_back(id);
    }
  }
  std::ranges::stable_sort(expected, {}, [&](int id) { return timers[id].deadline(); });
  loop().run();
  EXPECT_EQ(fired, expected);
}

TEST_P(Loops, HonourADeadlineThatWasPushedBack) {
  Timer timer(loop(), note("fired"));
  timer.start(0s);
  timer.start(Duration::max());
  run_briefly();
  EXPECT_EQ(log, Log{});
  timer.start(0s);
  loop().run();
  EXPECT_EQ(log, Log{"fired"});
}

TEST_P(Loops, RepeatAndCancelTasks) {
  int beats = 0;
  TaskId beat{};
  beat = loop().schedule(0s, [&] { EXPECT_TRUE(++beats < 3 || loop().cancel(beat)); }, 100us);
  const TaskId once = loop().schedule(200us, note("once"));
  EXPECT_TRUE(loop().cancel(loop().schedule(0s, note("cancelled"))));
  loop().run();
  EXPECT_EQ(beats, 3);
  EXPECT_EQ(log, Log{"once"});
  EXPECT_FALSE(loop().cancel(once));
}

TEST_P(Loops, LetACallbackDestroyItsHandleAndTheNext) {
  std::unique_ptr<Timer> timers[2];
  std::unique_ptr<PhaseHook> hooks[2];
  std::unique_ptr<Watcher> watchers[2];
  const test::FdPair pipes[2] = {test::make_pipe(), test::make_pipe()};
  const auto destroy_both = [&](auto& handles, const char* name) {
    return [&, entry = std::string(name)](auto...) {
      for (auto& handle : handles) handle.reset();
      log.push_back(entry);
    };
  };
  for (int i = 0; i < 2; ++i) {
    timers[i] = std::make_unique<Timer>(loop(), destroy_both(timers, "timer"));
    timers[i]->start(0s, 1ms);
    hooks[i] = std::make_unique<PhaseHook>(loop(), Phase::check, destroy_both(hooks, "hook"));
    hooks[i]->start();
    watchers[i] = std::make_unique<Watcher>(loop(), pipes[i].first.get(), destroy_both(watchers, "watcher"));
    must(watchers[i]->start({.readable = true}));
    make_readable(pipes[i]);
  }
  loop().run();
  EXPECT_EQ(log, (Log{"timer", "watcher", "hook"}));
}

TEST_P(Loops, ReportOnlyWhatIsWatchedForAsLongAsItHolds) {
  test::FdPair pair = test::make_socket_pair();
  std::vector<Readiness> reports;
  Watcher watcher(loop(), pair.first.get(), [&](Readiness ready) { reports.push_back(ready); });
  must(watcher.start({.writable = true}));
  run_until([&] { return reports.size() == 2; });
  must(watcher.start({.readable = true}));
  run_briefly();
  EXPECT_EQ(reports.size(), 2U);
  pair.second.reset();
  run_until([&] { return reports.size() == 3; });
  EXPECT_EQ(reports, (std::vector<Readiness>{{false, true}, {false, true}, {true, false}}));
}

TEST_P(Loops, KeepAnOldEventFromTheNextOwnerOfItsDescriptor) {
  test::FdPair pipes[2] = {test::make_pipe(), test::make_pipe()};
  const test::FdPair quiet = test::make_pipe();
  std::unique_ptr<Watcher> watchers[2];
  for (int i = 0; i < 2; ++i) {
    watchers[i] = std::make_unique<Watcher>(loop(), pipes[i].first.get(), [&, i](Readiness) {
      const int other = pipes[1 - i].first.get();
      watchers[i]->stop();
      watchers[1 - i].reset();
      ASSERT_EQ(::dup2(quiet.first.get(), other), other);
      watchers[1 - i] = std::make_unique<Watcher>(loop(), other, [](Readiness) { ADD_FAILURE(); });
      must(watchers[1 - i]->start({.readable = true}));
      log.emplace_back("replaced");
    });
    must(watchers[i]->start({.readable = true}));
    make_readable(pipes[i]);
  }
  run_briefly();
  EXPECT_EQ(log, Log{"replaced"});
}

TEST_P(Loops, WatchRegularFilesAndDescriptorsPast1024) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  const test::FdPair pipe = test::make_pipe();
  make_readable(pipe);
  for (const int number : {::fcntl(pipe.first.get(), F_DUPFD, 2000), ::open("/proc/self/exe", O_RDONLY)}) {
    const Fd fd(number);
    bool ready = false;
    Watcher watcher(loop(), number, [&](Readiness) { ready = true; });
    must(watcher.start({.readable = true}));
    run_until([&] { return ready; });
  }
}

TEST_P(Loops, GoOnWatchingWhenTheDescriptorLimitIsLowered) {
  const test::FdPair pipe = test::make_pipe();
  Watcher watcher(loop(), pipe.first.get(), [&](Readiness) { log.emplace_back("ready"); });
  must(watcher.start({.readable = true}));
  run_briefly();
  make_readable(pipe);
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit lowered{1, usual.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &lowered), 0);
  loop().run_once();
  ::setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_EQ(log, Log{"ready"});
}

TEST_P(Loops, RefuseToWatchAClosedOrWatchedDescriptor) {
  const test::FdPair pipe = test::make_pipe();
  Watcher first(loop(), pipe.first.get(), [](Readiness) {});
  Watcher second(loop(), pipe.first.get(), [](Readiness) {});
  Watcher closed(loop(), 1 << 30, [](Readiness) {});
  must(first.start({.readable = true}));
  EXPECT_TRUE(second.start({.readable = true}).error().is(EEXIST));
  EXPECT_TRUE(closed.start({.readable = true}).error().is(EBADF));
}

}  // namespace
}  // namespace eddy
