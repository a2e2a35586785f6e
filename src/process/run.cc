#include <eddy/process/run.h>

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <climits>

#include "core/deadline.h"
#include "process/launch.h"

namespace eddy::process {
namespace {

constexpr std::size_t read_bytes = 64 * 1024;

class Capture {
 public:
  Capture(Launched launched, const RunOptions& options)
      : child_(std::move(launched)), options_(options), input_(options.input) {
    outcome_.pid = child_.pid;
    outcome_.output.resize(child_.pipes.size());
    if (options.timeout > Duration::zero())
      deadline_ = eddy::detail::saturating_add(Clock::now(), options.timeout);
  }

  Result<RunOutcome> finish() && {
    if (child_.pipes[0]) feed();
    while (!stopped_ && wait()) {
    }
    child_.pipes.clear();
    Result<ExitStatus> status = reap(child_.pidfd.get());
    if (!status) return status.error();
    outcome_.status = *status;
    return std::move(outcome_);
  }

 private:
  // Handles one round of events, or returns false if none can come. poll() skips negative descriptors.
  bool wait() {
    polled_.clear();
    for (const Fd& pipe : child_.pipes) {
      polled_.push_back({pipe.get(), static_cast<short>(polled_.empty() ? POLLOUT : POLLIN), 0});
    }
    polled_.push_back({ended_ ? -1 : child_.pidfd.get(), POLLIN, 0});
    if (std::ranges::all_of(polled_, [](const pollfd& entry) { return entry.fd < 0; })) return false;

    int timeout_ms = -1;
    if (deadline_) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - Clock::now()).count();
      if (left <= 0) return stop(Error::system(ETIMEDOUT, "spawn"));
      timeout_ms = static_cast<int>(std::min<std::int64_t>(left, INT_MAX));
    }
    if (poll(polled_.data(), polled_.size(), timeout_ms) < 0)
      return errno == EINTR || stop(Error::last("poll"));

    if (polled_.front().revents != 0) feed();
    for (std::size_t index = 1; index < child_.pipes.size() && !stopped_; ++index) {
      if (polled_[index].revents != 0) collect(index);
    }
    ended_ |= polled_.back().revents != 0;
    return true;
  }

  void feed() {
    Fd& pipe = child_.pipes[0];
    if (!input_.empty()) {
      const ssize_t sent = send(pipe.get(), input_.data(), input_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent < 0 && errno == EAGAIN) return;
      // A peer that closes with unread input shows as a reset.
      if (sent < 0) outcome_.error = Error::system(errno == ECONNRESET ? EPIPE : errno, "write");
      input_.remove_prefix(sent < 0 ? input_.size() : static_cast<std::size_t>(sent));
    }
    if (input_.empty()) pipe.reset();
  }

  void collect(std::size_t index) {
    char chunk[read_bytes];
    const ssize_t size = recv(child_.pipes[index].get(), chunk, sizeof chunk, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) return;
    if (size <= 0) return child_.pipes[index].reset();

    const std::string_view data(chunk, static_cast<std::size_t>(size));
    Buffer& output = outcome_.output[index];
    if (output.capacity() - output.size() < data.size() &&
        !output.try_reserve(std::max(data.size(), output.size()))) {
      stop(Error::system(ENOMEM, "spawn"));
      return;
    }
    output.append(data);
    captured_bytes_ += data.size();
    if (captured_bytes_ > options_.max_output_bytes) stop(Error::system(ENOBUFS, "spawn"));
  }

  bool stop(Error reason) {
    outcome_.error = reason;
    stopped_ = true;
    if (!send_signal(child_.pidfd.get(), options_.kill_signal)) {
      std::ignore = send_signal(child_.pidfd.get(), SIGKILL);
    }
    return false;
  }

  Launched child_;
  const RunOptions& options_;
  std::string_view input_;
  std::optional<TimePoint> deadline_;
  std::vector<pollfd> polled_;
  RunOutcome outcome_;
  std::size_t captured_bytes_ = 0;
  bool ended_ = false;
  bool stopped_ = false;
};

}  // namespace

Result<RunOutcome> run(const Command& command, const RunOptions& options) {
  Result<Launched> launched = launch(command);
  if (!launched) return launched.error();
  return Capture(std::move(*launched), options).finish();
}

}  // namespace eddy::process
