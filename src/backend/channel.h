#pragma once

#include <eddy/core/channel_client.h>
#include <eddy/core/fd.h>
#include <eddy/core/list.h>
#include <eddy/core/result.h>

#include <sys/socket.h>

#include <cstdint>

#include "backend/byte_queue.h"

namespace eddy::backend {

class Backend;

enum class Medium : std::uint8_t {
  tcp,     ///< A TCP socket that nothing else reads.
  socket,  ///< Any other stream socket.
  pipe,    ///< A pipe, a terminal or anything else that is not a socket.
};

using detail::ChannelClient;

struct Unsent;
struct Unreported;

/// One connection's traffic. No member calls the client: only Backend::dispatch() and report() do.
///
/// The backend owns it. After close() it lingers until the kernel and the call stack have finished with it.
class Channel : public detail::Link<Unsent>, public detail::Link<Unreported> {
 public:
  [[nodiscard]] int fd() const noexcept { return fd_.get(); }
  [[nodiscard]] Medium medium() const noexcept { return medium_; }

  /// Output waits until on_connected.
  Result<void> connect(const sockaddr* address, socklen_t size);
  [[nodiscard]] bool connecting() const noexcept { return connecting_; }

  /// Nothing is received while this is off, and nothing is lost.
  void set_receiving(bool receiving);

  /// Stops receiving, and returns once the kernel takes no more bytes for this channel.
  virtual void withdraw() = 0;

  /// The bytes that had been taken from the kernel before withdraw(), and not passed on.
  Buffer take_unread();

  /// Add to it, then call send_soon() or send_now().
  [[nodiscard]] ByteQueue& output() noexcept { return output_; }
  [[nodiscard]] const ByteQueue& output() const noexcept { return output_; }

  /// Sends with the backend's next batch, and then whenever there is room.
  void send_soon() noexcept;

  /// Sends what the kernel takes now, and the rest whenever there is room.
  void send_now();

  /// Sends what the kernel takes now of `parts`, unless other output is ahead of them. Returns how much.
  std::size_t try_send(std::span<const iovec> parts);

  /// Says that the output is complete. On TCP, shut_down() then follows its last bytes at once, and one
  /// packet carries both: see "New connections".
  void seal() noexcept { sealed_ = true; }
  [[nodiscard]] bool sealed() const noexcept { return sealed_; }

  /// Ends our direction, the first time that it is called. Returns an errno value or zero.
  int shut_down() noexcept;

  /// Why sending has stopped for good, or zero. Output is dropped from then on.
  [[nodiscard]] int send_error() const noexcept { return send_error_; }
  [[nodiscard]] std::uint64_t bytes_sent() const noexcept { return bytes_sent_; }

  void report_soon() noexcept;
  void set_reporting_progress(bool reporting) noexcept { reporting_progress_ = reporting; }

  /// Drops the output and the client, and gives up the descriptor. The channel must not be used again.
  Fd close();

  // For backends.

  /// Accounts for a send of `offered` bytes of the output. `result` is a size or a negated errno value.
  void finish_send(long result, std::size_t offered);
  void report();

 protected:
  /// Keeps a closed channel in memory.
  class Pin {
   public:
    explicit Pin(Channel& channel) noexcept : channel_(channel) { channel.pin(); }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { channel_.unpin(); }

   private:
    Channel& channel_;
  };

  Channel(Backend& backend, Fd fd, Medium medium, ChannelClient& client) noexcept;
  virtual ~Channel() = default;

  /// Brings what the kernel is asked for into line with receiving() and blocked().
  virtual void update() = 0;

  /// Ends all that the kernel is asked for. The descriptor is still open.
  virtual void retire() = 0;

  /// Whether something has been taken from the kernel, and not yet passed on.
  [[nodiscard]] bool holding() const noexcept { return !held_.empty() || held_end_; }

  [[nodiscard]] Backend& backend() const noexcept { return backend_; }
  [[nodiscard]] bool open() const noexcept { return client_ != nullptr; }
  [[nodiscard]] bool receiving() const noexcept { return receiving_ && !connecting_ && !receive_ended_; }

  /// Whether connecting or sending waits for the descriptor to become writable.
  [[nodiscard]] bool blocked() const noexcept { return blocked_; }

  void pin() noexcept { ++pins_; }
  void unpin() noexcept;

  /// Reads into `room`. Returns a size or a negated errno value.
  long read_some(std::span<char> room) noexcept;

  /// Reports that the kernel refused to watch the descriptor.
  void fail(int error);

  // These call the client, so the caller holds a Pin.
  void deliver(std::string_view data) { client_->on_received(data); }
  void end_receiving(int error);
  void deliver_held();
  void handle_writable();

  ByteQueue held_;
  std::optional<int> held_end_;

 private:
  long write_some(std::span<const iovec> parts, int flags = 0) noexcept;
  void set_blocked(bool blocked);
  void finish_connect(int error);

  Backend& backend_;
  ChannelClient* client_;
  ByteQueue output_;
  std::uint64_t bytes_sent_ = 0;
  Fd fd_;
  int send_error_ = 0;
  int watch_error_ = 0;
  int shutdown_error_ = -1;  // Until it has been tried.
  unsigned pins_ = 1;        // The client's.
  Medium medium_;
  bool connecting_ = false;
  bool receiving_ = false;
  bool receive_ended_ = false;
  bool blocked_ = false;
  bool sealed_ = false;
  bool reporting_progress_ = false;
};

}  // namespace eddy::backend
