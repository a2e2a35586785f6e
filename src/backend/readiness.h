#pragma once

#include "backend/poller.h"

namespace eddy::backend {

class ReadinessChannel;

/// The backend that asks a Poller what is ready, and then reads and writes with plain system calls.
class ReadinessBackend : public Backend {
 public:
  ReadinessBackend(Fd wake_event, std::unique_ptr<Poller> poller);

  Channel& open(Fd fd, Medium medium, ChannelClient& client) override;
  Result<void> watch(int fd, Readiness interest, detail::ReadinessClient& client) final;
  void forget(int fd, detail::ReadinessClient& client) noexcept final;
  void wait(Timeout timeout) override;
  void dispatch() override;

 protected:
  [[nodiscard]] const Poller& poller() const noexcept { return *poller_; }

 private:
  friend ReadinessChannel;

  struct Slot {
    detail::ReadinessClient* client = nullptr;

    // The wait after which the client came. That wait's event is for an earlier owner of the number.
    std::uint32_t generation = 0;
    Readiness wanted;

    // A superset of `wanted`. It narrows only when an unwanted event arrives, so a brief pause is free.
    Readiness registered;

    ReadinessChannel* channel = nullptr;  // The client, if it is one.
  };

  Result<void> change(int fd, Readiness to);
  void read_ahead(std::span<const ReadyEvent> events);
  void dispatch(ReadyEvent event);

  std::unique_ptr<Poller> poller_;
  std::vector<Slot> slots_;  // By descriptor.
  std::vector<ReadyEvent> events_;
  std::uint32_t generation_ = 0;
  std::size_t registered_count_ = 0;
};

}  // namespace eddy::backend
