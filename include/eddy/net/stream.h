#pragma once

#include <eddy/core/bytes.h>
#include <eddy/core/loop.h>

namespace eddy {

struct Watermarks {
  std::size_t low_bytes = 32 * 1024;
  std::size_t high_bytes = 64 * 1024;
};

/// Which directions an error from StreamHandler::on_error ends. One that names neither, such as a failed
/// handshake, ends both.
[[nodiscard]] inline bool ends_reading(const Error& error) noexcept {
  const std::string_view operation = error.operation;
  return operation != "write" && operation != "shutdown";
}

[[nodiscard]] inline bool ends_writing(const Error& error) noexcept {
  return std::string_view(error.operation) != "read";
}

/// Receives a stream's events, on its loop. Any of them may destroy the stream or replace its handler.
class StreamHandler {
 public:
  /// `data` is valid during the call only.
  virtual void on_data(std::string_view data) = 0;

  /// The peer has finished sending. Writing still works.
  virtual void on_end() = 0;

  /// Reading, writing or ending failed.
  virtual void on_error(Error error) = 0;

  /// The queue had passed the high watermark, and has drained to the low one.
  virtual void on_writable() {}

  /// After notify_when_flushed(): the kernel has everything that was queued.
  virtual void on_flushed() {}

  /// After end(): the kernel has everything, and our direction is shut.
  virtual void on_finished() {}

 protected:
  ~StreamHandler() = default;
};

/// Ordered bytes in both directions: a socket, a pipe, or a protocol layered on another stream.
///
/// It may be destroyed at any moment, and the loop keeps whatever memory the kernel still uses. Destruction
/// offers queued bytes to the kernel once and drops the rest, so wait for on_finished when they matter.
class Stream {
 public:
  virtual ~Stream() = default;

  [[nodiscard]] virtual Loop& loop() const noexcept = 0;
  virtual void set_handler(StreamHandler* handler) noexcept = 0;

  /// A new stream is paused. While paused it reports neither data nor the end, and loses nothing.
  virtual void resume() = 0;
  virtual void pause() noexcept = 0;

  /// Queues bytes behind earlier ones. Output is batched: it is sent after the current batch of events, or
  /// by flush(). A failure arrives through on_error. The first form copies.
  virtual void write(std::string_view data) = 0;
  virtual void write(Bytes data) = 0;

  /// Writes `parts` and keeps no reference to them. A socket sends at once, and copies only what is left.
  virtual void write_through(std::span<const Bytes> parts) {
    for (const Bytes& part : parts) write(part.view());
  }

  /// Lends at least `size` bytes at the end of the queue, so that a serializer needs no buffer of its own.
  /// The next call on this stream must be commit(), with how many were filled.
  virtual std::span<char> prepare(std::size_t size) = 0;
  virtual void commit(std::size_t size) = 0;

  /// Hands the kernel as much of the queue as it takes now.
  virtual void flush() = 0;
  virtual void notify_when_flushed() = 0;

  /// Half-closes once the queue is sent. Nothing may be written afterwards.
  virtual void end() = 0;

  [[nodiscard]] virtual std::size_t queued_bytes() const noexcept = 0;

  /// False from when the queue passes the high watermark until on_writable.
  [[nodiscard]] virtual bool writable() const noexcept = 0;
  virtual void set_watermarks(Watermarks marks) noexcept = 0;
};

}  // namespace eddy
