#pragma once

#include <eddy/core/channel_client.h>
#include <eddy/core/fd.h>
#include <eddy/core/handle.h>
#include <eddy/net/address.h>
#include <eddy/net/stream.h>

struct iovec;

namespace eddy {

namespace backend {
class Channel;
enum class Medium : std::uint8_t;
}  // namespace backend

struct ConnectOptions {
  /// Binds our end first.
  std::optional<Address> local;
  bool no_delay = true;
};

/// TCP's probes of a silent peer. A zero leaves that setting as it is.
struct TcpKeepAlive {
  std::chrono::seconds idle{};
  std::chrono::seconds interval{};
  int probes = 0;
};

/// A stream over a descriptor: a TCP or Unix socket, a pipe or a terminal. For its loop's thread only.
///
/// While it reads, it keeps the loop running if it is referenced. While it connects or has output queued, it
/// does so regardless. An idle socket holds no buffer.
///
/// on_error names "read", "write" or "shutdown". The two directions fail apart, each at most once, and what
/// is written after a failure is dropped. Writing never raises SIGPIPE.
class Socket final : public Stream, public Handle, private detail::ChannelClient {
 public:
  using Connected = Function<void(Result<void>)>;

  /// Starts to connect. The socket is usable at once: its traffic waits for the connection. A failure that is
  /// known now is returned. Otherwise `connected` hears the outcome, unless the socket is destroyed first.
  /// Without `connected`, a failure goes to on_error.
  [[nodiscard]] static Result<std::unique_ptr<Socket>> connect(Loop& loop, const Address& peer,
                                                               Connected connected = nullptr,
                                                               const ConnectOptions& options = {});

  /// The same, for an adopted socket that has no peer yet.
  Result<void> connect(const Address& peer, Connected connected);

  /// Takes over a stream socket, a pipe or a terminal, and leaves `fd` alone on failure.
  ///
  /// A pipe or terminal becomes non-blocking, and SIGPIPE gets an empty handler if it had the default one. It
  /// cannot be half-closed, so after end() its reader sees the end only once the Socket is destroyed.
  [[nodiscard]] static Result<std::unique_ptr<Socket>> adopt(Loop& loop, Fd&& fd);

  struct Detached {
    Fd fd;
    Buffer unread;  ///< Taken from the kernel but never reported. It comes before what `fd` yields.
  };

  /// Destroys `socket`, but not its connection.
  [[nodiscard]] static Detached detach(std::unique_ptr<Socket> socket);

  ~Socket() override;

  [[nodiscard]] Loop& loop() const noexcept override { return Handle::loop(); }
  void set_handler(StreamHandler* handler) noexcept override;
  void resume() override;
  void pause() noexcept override;
  void write(std::string_view data) override;
  void write(Bytes data) override;
  void write_through(std::span<const Bytes> parts) override;
  std::span<char> prepare(std::size_t size) override;
  void commit(std::size_t size) override;
  void flush() override;
  void notify_when_flushed() override;
  void end() override;
  [[nodiscard]] std::size_t queued_bytes() const noexcept override;
  [[nodiscard]] bool writable() const noexcept override { return writable_; }
  void set_watermarks(Watermarks marks) noexcept override { marks_ = marks; }

  /// Sends the queue, and then as much of `parts` as the kernel takes now. Returns how much that was: the
  /// rest is not queued.
  Result<std::size_t> try_write(std::span<const iovec> parts);

  /// Pauses, and returns once the kernel takes no more bytes on our behalf. Call it before another process
  /// reads from fd(). Bytes that were taken already are reported after resume().
  void stop_receiving();

  [[nodiscard]] int fd() const noexcept;
  [[nodiscard]] Result<Address> local_address() const;
  [[nodiscard]] Result<Address> peer_address() const;

  /// What on_data has reported.
  [[nodiscard]] std::uint64_t bytes_read() const noexcept { return bytes_read_; }

  /// What has been written, whether sent or still queued.
  [[nodiscard]] std::uint64_t bytes_written() const noexcept;

  Result<void> set_no_delay(bool no_delay);

  /// With std::nullopt, turns the probes off.
  Result<void> set_keep_alive(std::optional<TcpKeepAlive> probes);

  /// IPv4's type of service, or IPv6's traffic class.
  Result<void> set_type_of_service(int value);
  [[nodiscard]] Result<int> type_of_service() const;

  Result<void> set_send_buffer_bytes(int size);
  Result<void> set_receive_buffer_bytes(int size);

  /// Makes destruction reset the connection, which discards what the kernel has not delivered.
  Result<void> reset_on_close();

 private:
  friend class Listener;

  enum class Ending : std::uint8_t { no, requested, done };

  Socket(Loop& loop, Fd fd, backend::Medium medium, std::optional<bool> no_delay);

  void on_connected(int error) override;
  void on_received(std::string_view data) override;
  void on_receive_ended(int error) override;
  void on_report() override;

  void update_receiving() noexcept;
  void queued() noexcept;
  void await_progress() noexcept;
  void finish();
  Fd close();

  bool resumed_ = false;
  bool read_ended_ = false;
  bool writable_ = true;
  bool flush_awaited_ = false;
  bool write_failed_ = false;
  Ending ending_ = Ending::no;
  std::optional<bool> no_delay_;  // If known. Setting it again is then free.
  backend::Channel* channel_;
  StreamHandler* handler_ = nullptr;
  std::unique_ptr<Connected> connected_;
  Watermarks marks_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace eddy
