#pragma once

#include <ctime>
#include <vector>

#include "backend/backend.h"

namespace eddy::backend {

struct ReadyEvent {
  int fd;
  Readiness ready;  ///< An error or a hang-up sets both.
};

/// One of the kernel's ways to wait for descriptors, level-triggered. It also waits for a wake event, which
/// it does not report.
class Poller {
 public:
  virtual ~Poller() = default;

  /// `from` and `to` differ. A descriptor that is watched for nothing is not in the set.
  virtual Result<void> change(int fd, Readiness from, Readiness to) = 0;

  /// Appends to `events`.
  virtual void wait(Timeout timeout, std::vector<ReadyEvent>& events) = 0;

  /// Whether wait() has events that the kernel does not know of.
  [[nodiscard]] virtual bool has_own_events() const noexcept { return false; }

  /// A descriptor that is readable while the kernel has events for wait(), or -1.
  [[nodiscard]] virtual int fd() const noexcept { return -1; }
};

Result<std::unique_ptr<Poller>> create_epoll_poller(int wake_event);
Result<std::unique_ptr<Poller>> create_poll_poller(int wake_event);
Result<std::unique_ptr<Poller>> create_select_poller(int wake_event);

template <class Timespec = timespec>
Timespec to_timespec(std::chrono::nanoseconds duration) noexcept {
  return {duration.count() / std::nano::den, duration.count() % std::nano::den};
}

}  // namespace eddy::backend
