// Writes queued frames to the transport. Body bytes go there from their queue without a stop in nghttp2.
#include <netinet/in.h>

#include <algorithm>

#include "http2/core.h"

namespace eddy::http2 {

struct Session::Core::Output {
  static constexpr std::size_t frame_head_bytes = 9;

  static Core& of(void* core) noexcept { return *static_cast<Core*>(core); }

  static ssize_t size_data(nghttp2_session* library, StreamId id, std::uint8_t*, std::size_t room,
                           std::uint32_t* flags, nghttp2_data_source*, void* self) {
    Core& core = of(self);
    Exchange* exchange = core.find(id);
    if (!exchange) return NGHTTP2_ERR_DEFERRED;
    const std::size_t queued = exchange->body.size();
    exchange->starved = queued == 0 && !exchange->ended;
    if (exchange->starved) return NGHTTP2_ERR_DEFERRED;

    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (queued > room || !exchange->ended) return static_cast<ssize_t>(std::min(queued, room));
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (!exchange->trailers.empty()) {
      *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
      FieldBlock reader;
      const auto pairs = core.to_pairs(reader.read(exchange->trailers.view()));
      if (nghttp2_submit_trailer(library, id, pairs.data(), pairs.size()) != 0)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
      // Peers count an empty DATA frame that ends nothing as an invalid one.
      if (queued == 0) return NGHTTP2_ERR_DEFERRED;
    }
    return static_cast<ssize_t>(queued);
  }

  static int write_data(nghttp2_session*, nghttp2_frame* frame, const std::uint8_t* head, std::size_t size,
                        nghttp2_data_source*, void* self) {
    Core& core = of(self);
    const StreamId id = frame->hd.stream_id;
    Exchange* exchange = core.find(id);
    if (!exchange) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;

    const std::size_t padding = frame->data.padlen;
    core.batch_.add(text_of(head, frame_head_bytes));
    if (padding > 0) core.batch_.add(std::string(1, static_cast<char>(padding - 1)));
    exchange->body.move_to(core.batch_, size);
    if (padding > 1) core.batch_.add(std::string(padding - 1, '\0'));

    core.queued_bytes -= size;
    if (exchange->congested && exchange->body.size() <= core.watermarks.low_bytes) {
      exchange->congested = false;
      core.events_.push_back({.kind = Event::Kind::writable, .id = id});
    }
    return core.batch_.make_room() ? 0 : NGHTTP2_ERR_PAUSE;
  }

  static ssize_t choose_padding(nghttp2_session*, const nghttp2_frame* frame, std::size_t most, void* self) {
    const std::size_t aligned = (frame_head_bytes + frame->hd.length + 7) / 8 * 8 - frame_head_bytes;
    return static_cast<ssize_t>(of(self).padding_ == Padding::max ? most : std::min(aligned, most));
  }

  static void note_sent(Core& core, StreamId id) {
    Exchange* exchange = core.find(id);
    if (!exchange) return;
    exchange->sent = true;
    if (exchange->dismissed) core.resets.emplace_back(id, Code::no_error);
  }

  static int on_sent(nghttp2_session*, const nghttp2_frame* frame, void* self) {
    Core& core = of(self);
    ++core.frames_sent;
    if (frame->hd.type <= NGHTTP2_HEADERS && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
      note_sent(core, frame->hd.stream_id);
    if (frame->hd.type != NGHTTP2_GOAWAY) return 0;
    if (core.goaways_requested > 0) {
      --core.goaways_requested;
    } else if (!core.error_) {
      core.error_ = make_error(Fault::protocol, "read");
    }
    return 0;
  }

  static int on_unsent(nghttp2_session*, const nghttp2_frame* frame, int reason, void* self) {
    Core& core = of(self);
    if (frame->hd.type == NGHTTP2_PUSH_PROMISE)
      core.forget(frame->push_promise.promised_stream_id, Code::cancel);
    if (reason == NGHTTP2_ERR_SESSION_CLOSING || reason == NGHTTP2_ERR_STREAM_CLOSED ||
        reason == NGHTTP2_ERR_STREAM_CLOSING || reason == NGHTTP2_ERR_CANCEL) {
      return 0;
    }
    const Code code = reason == NGHTTP2_ERR_FRAME_SIZE_ERROR           ? Code::frame_size_error
                      : reason == NGHTTP2_ERR_START_STREAM_NOT_ALLOWED ? Code::refused_stream
                                                                       : Code::internal_error;
    core.events_.push_back({.kind = Event::Kind::unsent_frame,
                            .flags = frame->hd.type,
                            .id = frame->hd.stream_id,
                            .detail = static_cast<std::uint32_t>(code)});
    if (frame->hd.type == NGHTTP2_HEADERS) {
      core.resets.emplace_back(frame->hd.stream_id, code);
      core.schedule();
    }
    return 0;
  }
};

void Session::Core::add_output_callbacks(nghttp2_session_callbacks* callbacks, Padding padding) {
  nghttp2_session_callbacks_set_send_data_callback(callbacks, Output::write_data);
  nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, Output::on_sent);
  nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, Output::on_unsent);
  if (padding != Padding::none)
    nghttp2_session_callbacks_set_select_padding_callback(callbacks, Output::choose_padding);
}

const nghttp2_data_provider* Session::Core::provider_for(Body body) noexcept {
  static constexpr nghttp2_data_provider provider{{}, Output::size_data};
  return body == Body::follows ? &provider : nullptr;
}

std::span<const nghttp2_nv> Session::Core::to_pairs(const Headers& headers) {
  pairs_.clear();
  for (const auto& [name, value] : headers.fields)
    pairs_.push_back({octets_of(name), octets_of(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  for (const std::uint32_t index : headers.sensitive) {
    if (index < pairs_.size()) pairs_[index].flags = NGHTTP2_NV_FLAG_NO_INDEX;
  }
  return pairs_;
}

void Session::Core::wake(StreamId id, Exchange& exchange) {
  if (std::exchange(exchange.starved, false)) nghttp2_session_resume_data(library, id);
  schedule();
}

void Session::Core::write_frames(bool even_if_congested) {
  while (!abandoned_ && (batch_.make_room() || even_if_congested)) {
    const std::uint8_t* data = nullptr;
    const ssize_t size = nghttp2_session_mem_send(library, &data);
    if (size < 0 && !error_) error_ = make_error(static_cast<Fault>(size), "write");
    if (size < 0) abandon_library();
    if (size <= 0) break;
    batch_.add(text_of(data, static_cast<std::size_t>(size)));
  }
  batch_.finish();
}

void Session::Core::send_queued() {
  if (stopped_) return;
  write_frames(false);
  while (!resets.empty()) {
    for (const auto& [id, code] : std::exchange(resets, {})) {
      if (!find(id)) continue;
      nghttp2_submit_rst_stream(library, 0, id, static_cast<std::uint32_t>(code));
      forget(id, code);
    }
    write_frames(false);
  }
  if (goaway_due_ && (exchanges.empty() || nghttp2_session_get_outbound_queue_size(library) == 0)) {
    goaway_due_ = false;
    if (send_goaway(Code::no_error, {}, {})) write_frames(false);
  }
}

Result<void> Session::Core::send_goaway(Code code, std::optional<StreamId> last,
                                        std::string_view debug_data) {
  const StreamId id = last.value_or(nghttp2_session_get_last_proc_stream_id(library));
  EDDY_TRY(submitted(nghttp2_submit_goaway(library, 0, id, static_cast<std::uint32_t>(code),
                                           octets_of(debug_data), debug_data.size()),
                     "goaway"));
  ++goaways_requested;
  last_accepted_id = std::min(last_accepted_id, id);
  return {};
}

void Session::Core::send_last_goaway(Code code) {
  if (stopped_) return;
  if (abandoned_) {
    // RFC 9113, section 6.8. Whatever else happens, a connection starts with SETTINGS.
    using namespace std::string_view_literals;
    if (frames_sent == 0 && role_ == Role::server) transport.write("\0\0\0\4\0\0\0\0\0"sv);
    const std::uint32_t payload[] = {htonl(last_accepted_id), htonl(static_cast<std::uint32_t>(code))};
    transport.write("\0\0\x08\7\0\0\0\0\0"sv);
    return transport.write(std::string_view(reinterpret_cast<const char*>(payload), sizeof payload));
  }
  nghttp2_session_terminate_session(library, static_cast<std::uint32_t>(code));
  ++goaways_requested;
  write_frames(true);
}

}  // namespace eddy::http2
