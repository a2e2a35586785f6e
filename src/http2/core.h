#pragma once

#include <eddy/core/phase_hook.h>
#include <eddy/http2/session.h>

#include <nghttp2/nghttp2.h>

#include <unordered_map>

#include "http2/body_queue.h"
#include "http2/field_block.h"
#include "http2/frame_batch.h"
#include "http2/message_rules.h"

namespace eddy::http2 {

/// What a session keeps for a stream that its handler knows of.
struct Exchange {
  MessageCheck check;
  BodyQueue body;
  Buffer trailers;                 // A FieldBlock.
  std::size_t withheld_bytes = 0;  // Received while paused, and not yet returned to the window.
  std::size_t unpaused_bytes = 0;  // Taken since the last pause.
  std::int32_t gained_window_bytes = 0;
  std::uint32_t header_bytes = 0;  // The limit when our request was made, which its response is held to.
  bool paused = false;
  bool started = false;    // Our request or response is queued.
  bool sent = false;       // All of our side has left.
  bool dismissed = false;  // To be reset once it has.
  bool ended = false;      // By our side.
  bool starved = false;    // nghttp2 found the queue empty, and must be told of more.
  bool congested = false;  // Between the watermarks' two crossings.
};

/// nghttp2 forbids most calls from inside its callbacks, so these only record what happened. The handler
/// hears of it once nghttp2 has returned, and is then free to do anything.
struct Event {
  enum class Kind : std::uint8_t {
    head,
    body,
    stream_close,
    writable,
    unsent_frame,
    settings,
    settings_ack,
    ping,
    goaway,
    altsvc,
    origins,
  };

  Kind kind;
  std::uint8_t flags = 0;
  StreamId id = 0;
  std::uint32_t detail = 0;  // A Code or a HeadKind.
  StreamId parent = 0;
  std::string_view input{};  // Body bytes, where the transport has them.
  std::size_t offset = 0;    // Any other payload, in Core::payloads.
  std::size_t size = 0;      // Of that payload, or of what a closed stream left unsent.
};

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) noexcept {
  return {reinterpret_cast<const char*>(data), size};
}

// nghttp2 copies what it is given, but declares most of it mutable.
inline std::uint8_t* octets_of(std::string_view text) noexcept {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

class Session::Core final : public Handle, private StreamHandler {
 public:
  Core(Stream& stream, Role side, SessionHandler& listener, const Options& options);
  ~Core();

  [[nodiscard]] Exchange* find(StreamId id) noexcept {
    const auto found = exchanges.find(id);
    return found == exchanges.end() ? nullptr : &found->second;
  }

  /// Takes the outcome of an nghttp2_submit_ call, and sees to it that the frame is sent.
  Result<void> submitted(int status, const char* operation);
  void schedule();
  void wake(StreamId id, Exchange& exchange);
  void forget(StreamId id, Code code);
  void stop() noexcept;

  void receive(std::string_view data);
  [[nodiscard]] std::size_t body_bytes_ahead() const noexcept;

  /// Valid until the next call.
  std::span<const nghttp2_nv> to_pairs(const Headers& headers);
  static const nghttp2_data_provider* provider_for(Body body) noexcept;
  void send_queued();
  Result<void> send_goaway(Code code, std::optional<StreamId> last, std::string_view debug_data);
  void send_last_goaway(Code code);
  void close();

  Stream& transport;
  nghttp2_session* library = nullptr;
  Limits limits;
  Watermarks watermarks;
  std::unordered_map<StreamId, Exchange> exchanges;
  std::vector<std::pair<StreamId, Code>> resets;  // Held back, or they would overtake their stream's data.
  std::size_t queued_bytes = 0;
  std::uint64_t frames_received = 0;
  std::uint64_t frames_sent = 0;
  std::uint32_t goaways_requested = 0;  // Any other GOAWAY is nghttp2 giving up on the peer.
  StreamId last_accepted_id = INT32_MAX;
  std::int32_t window_growth_bytes;  // What is left of it.
  bool connection_window_fixed = false;
  bool stream_windows_fixed = false;
  bool allow_extended_connect = false;
  bool closing = false;

 private:
  struct Input;
  struct Output;
  static void add_input_callbacks(nghttp2_session_callbacks* callbacks);
  static void add_output_callbacks(nghttp2_session_callbacks* callbacks, Padding padding);

  void on_data(std::string_view data) override { receive(data); }
  void on_end() override;
  void on_error(Error error) override;
  void on_writable() override { advance(); }

  void parse(std::string_view data);
  void consume(StreamId id, std::size_t size, bool last);
  void grow_window(StreamId id, Exchange& exchange);
  void write_frames(bool even_if_congested);
  void fail(int fault, Code code) noexcept;
  void create_library(const nghttp2_option* option);
  void abandon_library();

  /// Reports events and writes frames until neither is left, or other work deserves a turn.
  void advance();
  [[nodiscard]] bool report_events();
  void report(const Event& event);

  SessionHandler& handler_;
  FrameBatch batch_{transport};
  Role role_;
  Padding padding_;
  bool drop_invalid_fields_;
  bool allow_padded_values_;

  // Output that is queued outside advance() leaves at whichever of these comes first.
  PhaseHook after_poll_;
  PhaseHook before_poll_;
  bool output_due_ = false;
  bool advancing_ = false;
  bool stopped_ = false;
  bool input_ended_ = false;
  bool goaway_due_ = false;
  bool abandoned_ = false;  // `library` is a blank one, whose frames never leave.
  std::optional<Error> error_;
  std::optional<Error> write_error_;
  std::optional<Code> farewell_;  // The GOAWAY that a fault still owes the peer.

  std::vector<Event> events_;
  std::size_t next_event_ = 0;
  Buffer payloads_;
  Buffer nested_input_;  // Given to receive() by a handler.
  FieldBlock reader_;
  std::vector<nghttp2_nv> pairs_;

  Buffer block_;  // The fields that are arriving.
  std::size_t block_fields_ = 0;
  std::size_t block_bytes_ = 0;
  std::size_t max_block_bytes_ = 0;
  bool block_malformed_ = false;

  StreamId latest_accepted_id_ = 0;
  std::uint64_t invalid_frames_ = 0;
  std::uint64_t rejected_streams_ = 0;
  double reset_allowance_;
  TimePoint last_reset_;
};

}  // namespace eddy::http2
