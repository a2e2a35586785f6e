#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>

#include "backend/poller.h"

namespace eddy::backend {
namespace {

static_assert(int{EPOLLIN} == POLLIN && int{EPOLLOUT} == POLLOUT && int{EPOLLERR} == POLLERR &&
              int{EPOLLHUP} == POLLHUP);

unsigned to_mask(Readiness interest) noexcept {
  return (interest.readable ? POLLIN : 0) | (interest.writable ? POLLOUT : 0);
}

Readiness from_mask(unsigned mask) noexcept {
  constexpr unsigned broken = POLLERR | POLLHUP | POLLNVAL;
  return {(mask & (POLLIN | broken)) != 0, (mask & (POLLOUT | broken)) != 0};
}

bool is_open(int fd) noexcept { return ::fcntl(fd, F_GETFD) >= 0; }

void reset_wake_event(int fd) noexcept {
  eventfd_t count;
  ::eventfd_read(fd, &count);
}

class Epoll final : public Poller {
 public:
  Epoll(Fd epoll, int wake_event) noexcept : epoll_(std::move(epoll)), wake_event_(wake_event) {}

  Result<void> change(int fd, Readiness from, Readiness to) override {
    epoll_event event{.events = to_mask(to), .data = {.fd = fd}};
    const int operation = !from.any() ? EPOLL_CTL_ADD : to.any() ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    std::erase(files_, fd);
    if (::epoll_ctl(epoll_.get(), operation, fd, &event) == 0) return {};
    if (errno != EPERM) return Error::last("epoll_ctl");
    if (to.any()) files_.push_back(fd);
    return {};
  }

  void wait(Timeout timeout, std::vector<ReadyEvent>& events) override {
    const int count = collect(has_own_events() ? std::chrono::nanoseconds(0) : timeout);
    EDDY_ASSERT(count >= 0 || errno == EINTR);
    for (int i = 0; i < count; ++i) {
      if (ready_[i].data.fd != wake_event_)
        events.push_back({ready_[i].data.fd, from_mask(ready_[i].events)});
    }
    for (const int fd : files_) events.push_back({fd, {true, true}});
  }

  bool has_own_events() const noexcept override { return !files_.empty(); }
  int fd() const noexcept override { return epoll_.get(); }

 private:
  static constexpr int max_events = 1024;

  int collect(Timeout timeout) noexcept {
    if (timeout && timeout->count() > 0 && precise_) {
      constexpr long epoll_pwait2 = 441;  // On every architecture. The C library wraps it only from 2.35.
      const timespec time = to_timespec(*timeout);
      const long count = ::syscall(epoll_pwait2, epoll_.get(), ready_, max_events, &time, nullptr, 0);
      if (count >= 0 || errno == EINTR) return static_cast<int>(count);
      precise_ = false;  // Linux before 5.11, or a seccomp filter from that time.
    }
    const long wait_ms = timeout ? std::chrono::ceil<std::chrono::milliseconds>(*timeout).count() : -1;
    return ::epoll_wait(epoll_.get(), ready_, max_events, static_cast<int>(std::min<long>(wait_ms, INT_MAX)));
  }

  Fd epoll_;
  int wake_event_;
  bool precise_ = true;
  std::vector<int> files_;  // epoll refuses regular files, which poll and select report as always ready.
  epoll_event ready_[max_events];
};

class Poll final : public Poller {
 public:
  explicit Poll(int wake_event) : set_{{.fd = wake_event, .events = POLLIN}} {}

  Result<void> change(int fd, Readiness from, Readiness to) override {
    if (!from.any()) {
      if (!is_open(fd)) return Error::last("poll");
      if (positions_.size() <= static_cast<std::size_t>(fd)) positions_.resize(fd + 1);
      positions_[fd] = set_.size();
      set_.push_back({.fd = fd});
    }
    pollfd& entry = set_[positions_[fd]];
    entry.events = static_cast<short>(to_mask(to));
    if (!to.any()) {
      positions_[set_.back().fd] = positions_[fd];
      entry = set_.back();
      set_.pop_back();
    }
    return {};
  }

  void wait(Timeout timeout, std::vector<ReadyEvent>& events) override {
    const timespec time = to_timespec(timeout.value_or(std::chrono::nanoseconds()));
    int count = ::ppoll(set_.data(), set_.size(), timeout ? &time : nullptr, nullptr);
    if (count < 0 && errno == EINVAL) return wait_by_select(timeout, events);
    EDDY_ASSERT(count >= 0 || errno == EINTR || errno == ENOMEM);
    for (std::size_t i = 0; count > 0; ++i) {
      if (set_[i].revents == 0) continue;
      --count;
      if (i == 0) {
        reset_wake_event(set_[i].fd);
      } else {
        events.push_back({set_[i].fd, from_mask(set_[i].revents)});
      }
    }
  }

 private:
  // poll refuses a set that is larger than RLIMIT_NOFILE, which can be lowered at any time.
  void wait_by_select(Timeout timeout, std::vector<ReadyEvent>& events) {
    const std::unique_ptr<Poller> select = *create_select_poller(set_[0].fd);
    for (const pollfd& entry : std::span(set_).subspan(1)) {
      if (select->change(entry.fd, {}, from_mask(entry.events))) continue;
      events.push_back({entry.fd, from_mask(POLLNVAL)});
      timeout = std::chrono::nanoseconds(0);
    }
    select->wait(timeout, events);
  }

  std::vector<pollfd> set_;
  std::vector<std::size_t> positions_;  // In set_, by descriptor.
};

// The kernel takes bit sets of any length: only the C library's fd_set stops at 1024.
class Select final : public Poller {
 public:
  explicit Select(int wake_event) : wake_event_(wake_event) { set(wake_event, {.readable = true}); }

  Result<void> change(int fd, Readiness from, Readiness to) override {
    if (!from.any() && !is_open(fd)) return Error::last("select");
    set(fd, to);
    return {};
  }

  void wait(Timeout timeout, std::vector<ReadyEvent>& events) override {
    ready_ = wanted_;
    const timespec time = to_timespec(timeout.value_or(std::chrono::nanoseconds()));
    const int count = ::pselect(static_cast<int>(ready_.read.size() * word_bits), as_fd_set(ready_.read),
                                as_fd_set(ready_.write), nullptr, timeout ? &time : nullptr, nullptr);
    if (count == 0 || (count < 0 && errno != EBADF)) return;
    for (std::size_t word = 0; word < ready_.read.size(); ++word) {
      for (Word bits = ready_.read[word] | ready_.write[word]; bits != 0; bits &= bits - 1) {
        const int fd = static_cast<int>(word * word_bits) + std::countr_zero(bits);
        const Word bit = bits & -bits;
        if (count < 0) {
          // A descriptor that was closed while watched fails the whole call. Report it alone, as poll does.
          if (!is_open(fd)) events.push_back({fd, {true, true}});
        } else if (fd == wake_event_) {
          reset_wake_event(fd);
        } else {
          events.push_back({fd, {(ready_.read[word] & bit) != 0, (ready_.write[word] & bit) != 0}});
        }
      }
    }
  }

 private:
  using Word = unsigned long;
  static constexpr std::size_t word_bits = sizeof(Word) * CHAR_BIT;

  struct Sets {
    std::vector<Word> read;
    std::vector<Word> write;
  };

  static fd_set* as_fd_set(std::vector<Word>& bits) noexcept {
    return reinterpret_cast<fd_set*>(bits.data());
  }

  void set(int fd, Readiness interest) {
    const std::size_t word = fd / word_bits;
    const Word bit = Word{1} << (fd % word_bits);
    const auto assign = [&](std::vector<Word>& bits, bool on) {
      if (bits.size() <= word) bits.resize(word + 1);
      bits[word] = on ? bits[word] | bit : bits[word] & ~bit;
    };
    assign(wanted_.read, interest.readable);
    assign(wanted_.write, interest.writable);
  }

  int wake_event_;
  Sets wanted_;
  Sets ready_;
};

}  // namespace

Result<std::unique_ptr<Poller>> create_epoll_poller(int wake_event) {
  Fd epoll(::epoll_create1(EPOLL_CLOEXEC));
  if (!epoll) return Error::last("epoll_create1");
  // Edge-triggered, so that the event never has to be read.
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = wake_event}};
  if (::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, wake_event, &event) != 0) return Error::last("epoll_ctl");
  return std::make_unique<Epoll>(std::move(epoll), wake_event);
}

Result<std::unique_ptr<Poller>> create_poll_poller(int wake_event) {
  return std::make_unique<Poll>(wake_event);
}

Result<std::unique_ptr<Poller>> create_select_poller(int wake_event) {
  return std::make_unique<Select>(wake_event);
}

}  // namespace eddy::backend
