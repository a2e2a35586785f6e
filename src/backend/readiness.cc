#include "backend/readiness.h"

#include <algorithm>
#include <tuple>

namespace eddy::backend {

class ReadinessChannel final : public Channel, private detail::ReadinessClient {
 public:
  ReadinessChannel(ReadinessBackend& backend, Fd fd, Medium medium, ChannelClient& client) noexcept
      : Channel(backend, std::move(fd), medium, client) {}

  void withdraw() override { set_receiving(false); }

  /// Takes a small message from the kernel now, for on_ready() to pass on. It calls nobody.
  void read_ahead() {
    if (medium() != Medium::tcp || in_bulk_ || !receiving() || holding()) return;
    const std::span<char> room = held_.prepare(small_bytes);
    const long result = read_some(room);
    held_.commit(std::max(result, 0L));
    if (result <= 0 && result != -EAGAIN) held_end_ = static_cast<int>(-result);
    in_bulk_ = result >= long{small_bytes};
  }

 private:
  static constexpr std::size_t small_bytes = 4096;

  void update() override {
    auto& owner = static_cast<ReadinessBackend&>(backend());
    if (const Result<void> watched = owner.watch(fd(), {receiving(), blocked()}, *this); !watched) {
      fail(watched.error().code.value());
    } else if (receiving()) {
      owner.slots_[fd()].channel = this;
    }
    if (receiving() && holding()) report_soon();
  }

  void retire() override { backend().forget(fd(), *this); }

  void on_ready(Readiness ready) override {
    const Pin pin(*this);
    if (ready.readable) receive();
    if (ready.writable) handle_writable();
  }

  void receive() {
    if (holding()) {
      deliver_held();
      if (!in_bulk_) return;
    }
    // Another process that shares a pipe can make it blocking, so only a read that was announced is safe.
    const std::span<char> room = backend().read_buffer();
    for (int reads = medium() == Medium::pipe ? 1 : 16; reads > 0 && receiving(); --reads) {
      const long result = read_some(room);
      if (result == -EAGAIN) return;
      if (result <= 0) return end_receiving(static_cast<int>(-result));
      in_bulk_ = result >= long{small_bytes};
      deliver({room.data(), static_cast<std::size_t>(result)});
      if (static_cast<std::size_t>(result) < room.size()) return;
    }
  }

  bool in_bulk_ = false;  // The last read was large, so the next is better made in one piece.
};

namespace {

// As many as make a batch of output.
constexpr std::size_t events_per_group = 32;

Result<std::unique_ptr<Backend>> create_over(Result<std::unique_ptr<Poller>> (*create_poller)(int)) {
  Result<Fd> wake_event = create_wake_event();
  EDDY_TRY(wake_event);
  Result<std::unique_ptr<Poller>> poller = create_poller(wake_event->get());
  EDDY_TRY(poller);
  return std::make_unique<ReadinessBackend>(std::move(*wake_event), std::move(*poller));
}

}  // namespace

ReadinessBackend::ReadinessBackend(Fd wake_event, std::unique_ptr<Poller> poller)
    : Backend(std::move(wake_event)), poller_(std::move(poller)) {}

Channel& ReadinessBackend::open(Fd fd, Medium medium, ChannelClient& client) {
  return *new ReadinessChannel(*this, std::move(fd), medium, client);
}

Result<void> ReadinessBackend::watch(int fd, Readiness interest, detail::ReadinessClient& client) {
  if (fd < 0) return Error::system(EBADF, "watch");
  const bool known = static_cast<std::size_t>(fd) < slots_.size() && slots_[fd].client;
  if (!known) {
    if (!interest.any()) return {};
    EDDY_TRY(poller_->change(fd, {}, interest));
    ++registered_count_;
    if (slots_.size() <= static_cast<std::size_t>(fd)) slots_.resize(fd + 1);
    slots_[fd] = {&client, generation_, interest, interest};
    return {};
  }
  Slot& slot = slots_[fd];
  if (slot.client != &client) return interest.any() ? Error::system(EEXIST, "watch") : Result<void>();
  if (interest.readable > slot.registered.readable || interest.writable > slot.registered.writable)
    EDDY_TRY(change(fd, interest));
  slot.wanted = interest;
  return {};
}

void ReadinessBackend::forget(int fd, detail::ReadinessClient& client) noexcept {
  if (static_cast<std::size_t>(fd) >= slots_.size() || slots_[fd].client != &client) return;
  // Closing is not enough: epoll keeps reporting for as long as any process has a copy of the descriptor.
  std::ignore = change(fd, {});
  slots_[fd] = {};
}

Result<void> ReadinessBackend::change(int fd, Readiness to) {
  Readiness& registered = slots_[fd].registered;
  if (registered == to) return {};
  if (Result<void> changed = poller_->change(fd, registered, to); !changed && to.any()) return changed;
  registered_count_ += to.any() - registered.any();
  registered = to;
  return {};
}

void ReadinessBackend::wait(Timeout timeout) {
  ++generation_;
  if (registered_count_ > 0 || !timeout || timeout->count() > 0) poller_->wait(timeout, events_);
}

// A group's reads all come before its handlers, so that the kernel's code and the program's do not keep
// pushing each other out of the caches: see the framework benchmarks on epoll.
void ReadinessBackend::dispatch() {
  for (std::span<const ReadyEvent> rest = events_; !rest.empty();) {
    const std::span<const ReadyEvent> group = rest.first(std::min(rest.size(), events_per_group));
    rest = rest.subspan(group.size());
    read_ahead(group.subspan(1));
    for (const ReadyEvent event : group) dispatch(event);
  }
  events_.clear();
}

void ReadinessBackend::read_ahead(std::span<const ReadyEvent> events) {
  for (const auto [fd, ready] : events) {
    const Slot& slot = slots_[fd];
    if (ready.readable && slot.channel && slot.generation != generation_) slot.channel->read_ahead();
  }
}

void ReadinessBackend::dispatch(ReadyEvent event) {
  const auto [fd, ready] = event;
  const Slot slot = slots_[fd];
  if (!slot.client || slot.generation == generation_) return;
  const Readiness wanted{ready.readable && slot.wanted.readable, ready.writable && slot.wanted.writable};
  if (wanted != ready) std::ignore = change(fd, slot.wanted);
  if (wanted.any()) slot.client->on_ready(wanted);
  flush_if_due();
}

Result<std::unique_ptr<Backend>> create_epoll() { return create_over(create_epoll_poller); }
Result<std::unique_ptr<Backend>> create_poll() { return create_over(create_poll_poller); }
Result<std::unique_ptr<Backend>> create_select() { return create_over(create_select_poller); }

}  // namespace eddy::backend
