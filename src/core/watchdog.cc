#include <eddy/core/watchdog.h>

#include <condition_variable>

#include "core/deadline.h"
#include "core/loop_state.h"
#include "core/system_thread.h"

namespace eddy {

struct Watchdog::State {
  void watch() {
    const TimePoint started = Clock::now();
    std::optional<TimePoint> reported_poll;
    for (Duration pause = limit; sleep(pause);) {
      // In this order, a poll between the two reads can only make the loop look less busy.
      const TimePoint poll = activity.last_poll();
      const Duration busy = std::min(activity.busy_for(), Clock::now() - started);
      pause = busy < limit ? limit - busy : limit;
      if (busy >= limit && std::exchange(reported_poll, poll) != poll) blocked(busy);
    }
  }

  /// False if it is time to stop.
  bool sleep(Duration length) {
    std::unique_lock lock(mutex);
    return !stopped.wait_until(lock, detail::saturating_add(Clock::now(), length), [&] { return stopping; });
  }

  const detail::Activity& activity;
  Duration limit;
  Blocked blocked;
  std::mutex mutex;
  std::condition_variable stopped;
  bool stopping = false;
  detail::SystemThread thread;
};

Result<std::unique_ptr<Watchdog>> Watchdog::start(Loop& loop, Duration limit, Blocked blocked) {
  if (limit <= Duration::zero()) return Error::system(EINVAL, "watchdog");
  std::unique_ptr<State> state(new State{loop.state().activity, limit, std::move(blocked)});
  auto thread = detail::SystemThread::start({"eddy-watchdog"}, [&watcher = *state] { watcher.watch(); });
  EDDY_TRY(thread);
  state->thread = *std::move(thread);
  return std::unique_ptr<Watchdog>(new Watchdog(std::move(state)));
}

Watchdog::Watchdog(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->stopping = true;
  }
  state_->stopped.notify_one();
  state_->thread.join();
}

}  // namespace eddy
