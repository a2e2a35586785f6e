// The io_uring backend. The ring carries TCP connections: a multishot receive each, and the sends of a batch
// in one system call. Everything else stays on an epoll descriptor that the ring watches, because the kernel
// tears a ring down some time after its process has died, and a listener must free its port at once.
//
// Unix sockets stay there too: a multishot receive on one can miss the end of the stream (liburing #1549).
//
// Until its first TCP connection, a loop waits on epoll itself, which saves two steps: see "IPC round trip".
//
// Sends carry MSG_DONTWAIT and are awaited, so the kernel never holds output between calls. The only memory
// that it keeps is the ring's receive buffers.

#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>

#include "backend/readiness.h"
#include "backend/ring.h"

namespace eddy::backend {
namespace {

class RingChannel;
struct Stale;

// A token is a channel's address, with the operation in its low bits.
enum class Operation : std::uint8_t { ignored, receive, cancel_receive, await_writable, send, wake, epoll };
constexpr std::uint64_t operation_mask = 7;

std::uint64_t make_token(Operation operation, const Channel* channel = nullptr) noexcept {
  return reinterpret_cast<std::uintptr_t>(channel) | static_cast<std::uint64_t>(operation);
}

Operation operation_of(const Completion& completion) noexcept {
  return static_cast<Operation>(completion.token & operation_mask);
}

Channel* channel_of(const Completion& completion) noexcept {
  return reinterpret_cast<Channel*>(completion.token & ~operation_mask);
}

class RingBackend final : public ReadinessBackend {
 public:
  RingBackend(Fd wake_event, std::unique_ptr<Poller> epoll, std::unique_ptr<Ring> ring)
      : ReadinessBackend(std::move(wake_event), std::move(epoll)), ring_(std::move(ring)) {}
  ~RingBackend() override;

  Channel& open(Fd fd, Medium medium, ChannelClient& client) override;
  void wait(Timeout timeout) override;
  void dispatch() override;

 private:
  friend class RingChannel;

  void send(Batch& batch) override;

  void handle_completions();
  void prefetch(const Completion& completion) const noexcept;

  /// Passes `handle` the completions that `matches`, ahead of their turn, until it returns false.
  template <class Matches, class Handle>
  void await(std::size_t first, Matches matches, Handle handle) {
    std::vector<Completion>& completions = ring_->completions();
    for (std::size_t i = first;; ++i) {
      while (i == completions.size()) ring_->enter(std::nullopt);
      if (matches(completions[i]) && !handle(std::exchange(completions[i], {}))) return;
    }
  }

  std::unique_ptr<Ring> ring_;
  detail::List<RingChannel, Stale> stale_;  // Channels whose operations may not be those that they need.
  std::size_t operations_in_flight_ = 0;    // Those of channels.
  std::size_t closing_channels_ = 0;        // Since the last batch.
  bool waits_on_ring_ = false;
  bool wake_armed_ = false;
  bool epoll_armed_ = false;
};

class RingChannel final : public Channel, public detail::Link<Stale>, private detail::ReadinessClient {
 public:
  RingChannel(RingBackend& backend, Fd fd, ChannelClient& client) noexcept
      : Channel(backend, std::move(fd), Medium::tcp, client) {}

  void withdraw() override {
    set_receiving(false);
    if (receive_ == Receive::idle) return;
    cancel_receive();

    owner().await(
        0,
        [&](const Completion& completion) {
          return channel_of(completion) == this && operation_of(completion) != Operation::await_writable;
        },
        [&](const Completion& completion) {
          complete(completion);
          return receive_ != Receive::idle;
        });
  }

  // Operations start only here, just before the ring is entered. So a pause that ends within the turn costs
  // nothing, and no queued submission can name a descriptor that has been closed and its number reused.
  void arm() {
    if (peer_ended_) {
      if (const Result<void> watched = backend().watch(fd(), {.writable = blocked()}, *this); !watched)
        fail(watched.error().code.value());
    } else if (blocked() && !awaiting_writable_) {
      awaiting_writable_ = true;
      start(Operation::await_writable,
            [&](io_uring_sqe* entry) { io_uring_prep_poll_add(entry, fd(), POLLOUT); });
    }
    if (!receiving() || holding()) {
      // A multishot receive cannot pause. What it takes before the cancel lands is held.
      if (receive_ == Receive::multishot) {
        cancel_receive();
        throttled_ = true;
      }
    } else if (receive_ == Receive::idle) {
      receive_ = throttled_ ? Receive::single : Receive::multishot;
      start(Operation::receive, [&](io_uring_sqe* entry) {
        (throttled_ ? io_uring_prep_recv : io_uring_prep_recv_multishot)(entry, fd(), nullptr, 0, 0);
        entry->flags |= IOSQE_BUFFER_SELECT;
        entry->buf_group = Ring::buffer_group;
      });
    }
  }

  void complete(const Completion& completion) {
    const Pin pin(*this);
    if (operation_of(completion) == Operation::receive) return complete_receive(completion);
    if (operation_of(completion) == Operation::await_writable) return complete_await_writable(completion);
    // A cancel can miss a multishot receive that is between two shots (liburing #1375).
    if (completion.result < 0 && receive_ == Receive::cancelling) start_cancel();
    finish_operation();
  }

 private:
  enum class Receive : std::uint8_t { idle, single, multishot, cancelling };

  void complete_receive(const Completion& completion) {
    if (completion.last()) {
      receive_ = Receive::idle;
      finish_operation();
    }
    if (completion.result > 0) {
      accept(ring().received(completion));
    } else if (completion.result == -ENOBUFS) {
      // More sockets were ready than there are buffers. Read this one directly, lest it lose every time.
      if (receiving() && !holding()) read_directly();
    } else if (!is_retry(completion.result)) {
      accept_end(-completion.result);
    }
    ring().recycle(completion);
  }

  void complete_await_writable(const Completion& completion) {
    awaiting_writable_ = false;
    finish_operation();
    if (completion.result > 0 && (completion.result & (POLLOUT | POLLERR | POLLHUP)) == 0) {
      peer_ended_ = true;
    } else if (completion.result >= 0) {
      handle_writable();
    } else if (open() && !is_retry(completion.result)) {
      fail(-completion.result);
    }
  }

  void on_ready(Readiness) override {
    const Pin pin(*this);
    handle_writable();
  }

  static bool is_retry(long result) noexcept {
    return result == -ECANCELED || result == -EAGAIN || result == -EINTR;
  }

  RingBackend& owner() const noexcept { return static_cast<RingBackend&>(backend()); }
  Ring& ring() const noexcept { return *owner().ring_; }

  void update() override {
    owner().stale_.push_back(*this);
    if (receiving() && holding()) report_soon();
  }

  // Closing a descriptor cancels nothing: an operation keeps the socket open until its last completion.
  void retire() override {
    Link<Stale>::unlink();
    if (peer_ended_) backend().forget(fd(), *this);
    if (receive_ == Receive::idle && !awaiting_writable_) return;
    cancel_receive();
    if (awaiting_writable_) {
      ring().push(make_token(Operation::ignored), [&](io_uring_sqe* entry) {
        io_uring_prep_cancel64(entry, make_token(Operation::await_writable, this), 0);
      });
    }
    // At once, so that the peer hears of the close before anything that the program does next.
    ring().submit();
    if (!ring().has_more()) return;
    ++owner().closing_channels_;
    owner().grow_batch();
  }

  template <class Prepare>
  void start(Operation operation, Prepare prepare) {
    pin();
    ++owner().operations_in_flight_;
    ring().push(make_token(operation, this), prepare);
  }

  void finish_operation() {
    --owner().operations_in_flight_;
    if (open()) update();
    unpin();
  }

  void cancel_receive() {
    if (receive_ == Receive::idle || receive_ == Receive::cancelling) return;
    receive_ = Receive::cancelling;
    start_cancel();
  }

  void start_cancel() {
    start(Operation::cancel_receive, [&](io_uring_sqe* entry) {
      io_uring_prep_cancel64(entry, make_token(Operation::receive, this), 0);
    });
  }

  void read_directly() {
    const std::span<char> room = backend().read_buffer();
    if (const long result = read_some(room); result > 0) {
      accept({room.data(), static_cast<std::size_t>(result)});
    } else if (!is_retry(result)) {
      accept_end(static_cast<int>(-result));
    }
  }

  void accept(std::string_view data) {
    if (receiving() && !holding()) {
      if (data.size() < receive_bytes) throttled_ = false;
      deliver(data);
    } else if (open()) {
      held_.append(data);
      update();
    }
  }

  void accept_end(int error) {
    if (receiving() && !holding()) {
      end_receiving(error);
    } else if (open()) {
      held_end_ = error;
      update();
    }
  }

  Receive receive_ = Receive::idle;
  bool awaiting_writable_ = false;

  // A ring's poll reports the peer's end whatever it is asked for, so from then on epoll has to wait for
  // room.
  bool peer_ended_ = false;

  // The client has fallen behind its peer. Until it catches up, each receive takes one buffer at most.
  bool throttled_ = false;
};

RingBackend::~RingBackend() {
  // Every channel is closed and its operations are cancelled, but they may yet write to the ring's buffers.
  while (operations_in_flight_ > 0) {
    if (std::ranges::none_of(ring_->completions(), channel_of)) ring_->enter(std::nullopt);
    handle_completions();
  }
}

Channel& RingBackend::open(Fd fd, Medium medium, ChannelClient& client) {
  if (medium != Medium::tcp) return ReadinessBackend::open(std::move(fd), medium, client);
  // The event is never read, so the ring's poll will find a wake-up that epoll has not yet reported.
  if (!std::exchange(waits_on_ring_, true)) ::epoll_ctl(poller().fd(), EPOLL_CTL_DEL, wake_event(), nullptr);
  return *new RingChannel(*this, std::move(fd), client);
}

void RingBackend::send(Batch& batch) {
  const std::size_t first = ring_->completions().size();
  std::size_t sends = 0;
  while (Channel* channel = batch.pop_front()) {
    const ByteQueue& output = channel->output();
    const bool alone = sends == 0 && batch.empty();
    if (alone || channel->medium() != Medium::tcp || channel->connecting() || channel->sealed() ||
        output.empty() || output.front().size() != output.size() || output.size() > receive_bytes) {
      channel->send_now();
      continue;
    }
    ring_->push(make_token(Operation::send, channel), [&](io_uring_sqe* entry) {
      io_uring_prep_send(entry, channel->fd(), output.front().data(), output.size(),
                         MSG_DONTWAIT | MSG_NOSIGNAL);
    });
    ++sends;
  }
  if (ring_->has_submissions()) ring_->submit();
  // A peer hears of a close only when the kernel has finished the cancel, and the loop may not turn again.
  for (auto calls = std::exchange(closing_channels_, 0) / 8; calls > 0 && ring_->has_more(); --calls)
    ring_->submit();
  if (sends == 0) return;
  await(
      first, [](const Completion& completion) { return operation_of(completion) == Operation::send; },
      [&](const Completion& completion) {
        Channel& channel = *channel_of(completion);
        channel.finish_send(completion.result, channel.output().size());
        return --sends > 0;
      });
}

void RingBackend::wait(Timeout timeout) {
  if (!waits_on_ring_) return ReadinessBackend::wait(timeout);
  constexpr std::chrono::nanoseconds no_wait(0);
  while (RingChannel* channel = stale_.pop_front()) channel->arm();
  if (has_reports()) timeout = no_wait;  // Arming has failed a channel.
  if (!std::exchange(wake_armed_, true)) {
    // Multishot polls are edge-triggered, so the event never has to be read.
    ring_->push(make_token(Operation::wake),
                [&](io_uring_sqe* entry) { io_uring_prep_poll_multishot(entry, wake_event(), POLLIN); });
  }
  if (!std::exchange(epoll_armed_, true)) {
    // One shot at a time, which keeps the descriptors behind it level-triggered.
    ring_->push(make_token(Operation::epoll),
                [&](io_uring_sqe* entry) { io_uring_prep_poll_add(entry, poller().fd(), POLLIN); });
  }

  std::vector<Completion>& completions = ring_->completions();
  std::erase_if(completions, [](const Completion& completion) { return completion.token == 0; });
  ring_->enter(!completions.empty() || poller().has_own_events() ? no_wait : timeout);
  // From Linux 6.13, one call finishes only about twenty operations. A wake-up from another thread can leave
  // the kernel's flag set with no work behind it, so a call that yields nothing ends the round.
  while (ring_->has_submissions() || (ring_->has_more() && completions.size() < ring_->buffer_count())) {
    const std::size_t before = completions.size();
    ring_->submit();
    if (completions.size() == before) break;
  }

  const auto from_epoll = [](const Completion& completion) {
    return operation_of(completion) == Operation::epoll;
  };
  epoll_armed_ = std::erase_if(completions, from_epoll) == 0;
  if (!epoll_armed_ || poller().has_own_events()) ReadinessBackend::wait(no_wait);
}

void RingBackend::dispatch() {
  ReadinessBackend::dispatch();
  handle_completions();
}

// The handlers before it have pushed a completion's channel and bytes out of the nearer caches: see the
// frameworks' JSON POST.
void RingBackend::prefetch(const Completion& completion) const noexcept {
  if (operation_of(completion) != Operation::receive || completion.result <= 0) return;
  constexpr std::size_t line_bytes = 64;
  constexpr std::size_t head_bytes = 1024;
  const auto fetch = [](const void* start, std::size_t size) {
    for (std::size_t at = 0; at < size; at += line_bytes)
      __builtin_prefetch(static_cast<const char*>(start) + at);
  };
  fetch(channel_of(completion), sizeof(RingChannel));
  const std::string_view data = ring_->received(completion);
  fetch(data.data(), std::min(data.size(), head_bytes));
}

void RingBackend::handle_completions() {
  // Sending collects more completions. They wait for the next turn, or a busy ring would starve the timers.
  std::vector<Completion>& completions = ring_->completions();
  const std::size_t count = completions.size();
  for (std::size_t i = 0; i < count; ++i) {
    // An epoll completion that sending collected is left for the next wait to find.
    if (operation_of(completions[i]) == Operation::epoll) continue;
    if (i + 1 < count) prefetch(completions[i + 1]);
    const Completion completion = std::exchange(completions[i], {});
    if (operation_of(completion) == Operation::wake) wake_armed_ = !completion.last();
    if (Channel* channel = channel_of(completion)) static_cast<RingChannel*>(channel)->complete(completion);
    flush_if_due();
  }
}

}  // namespace

Result<std::unique_ptr<Backend>> create_io_uring(unsigned entries) {
  Result<std::unique_ptr<Ring>> ring = Ring::create(entries);
  EDDY_TRY(ring);
  Result<Fd> wake_event = create_wake_event();
  EDDY_TRY(wake_event);
  Result<std::unique_ptr<Poller>> epoll = create_epoll_poller(wake_event->get());
  EDDY_TRY(epoll);
  return std::make_unique<RingBackend>(std::move(*wake_event), std::move(*epoll), std::move(*ring));
}

}  // namespace eddy::backend
