// A session's life: making nghttp2's side of it, and taking turns between events and output.
#include "http2/core.h"

namespace eddy::http2 {
namespace {

// A handler that refills a stream on each on_writable gets this many rounds before the loop moves on.
constexpr int max_rounds = 8;
constexpr std::size_t max_kept_payload_bytes = 16 * 1024;

void configure(nghttp2_option* option, const Options& options) {
  const Limits& limits = options.limits;
  nghttp2_option_set_no_auto_window_update(option, 1);
  nghttp2_option_set_no_closed_streams(option, 1);
  nghttp2_option_set_builtin_recv_extension_type(option, NGHTTP2_ALTSVC);
  nghttp2_option_set_builtin_recv_extension_type(option, NGHTTP2_ORIGIN);
  nghttp2_option_set_peer_max_concurrent_streams(option, options.assumed_peer_streams);
  nghttp2_option_set_no_http_messaging(option, 1);  // See message_rules.h.
  nghttp2_option_set_max_send_header_block_length(option, limits.sent_header_bytes);
  nghttp2_option_set_max_reserved_remote_streams(option, limits.reserved_streams);
  nghttp2_option_set_max_deflate_dynamic_table_size(option, limits.encoder_table_bytes);
  nghttp2_option_set_max_settings(option, limits.settings_per_frame);
#if NGHTTP2_VERSION_NUM >= 0x013900
  // Older versions have no such limit, so the one that holds is ours, in input.cc.
  nghttp2_option_set_stream_reset_rate_limit(option, UINT32_MAX, UINT32_MAX);
#endif
}

}  // namespace

Session::Core::Core(Stream& stream, Role side, SessionHandler& listener, const Options& options)
    : Handle(stream.loop()),
      transport(stream),
      limits(options.limits),
      watermarks(options.stream_watermarks),
      window_growth_bytes(options.window_growth_bytes),
      handler_(listener),
      role_(side),
      padding_(options.padding),
      drop_invalid_fields_(options.drop_invalid_fields),
      allow_padded_values_(options.allow_padded_values),
      after_poll_(loop(), Phase::check, [this] { advance(); }),
      before_poll_(loop(), Phase::idle, [this] { advance(); }),
      reset_allowance_(limits.reset_burst),
      last_reset_(loop().now()) {
  nghttp2_option* option = nullptr;
  // nghttp2's constructors fail only when memory has run out.
  const int status = nghttp2_option_new(&option);
  EDDY_ASSERT(status == 0);
  configure(option, options);
  create_library(option);
  nghttp2_option_del(option);
  transport.set_handler(this);
  transport.resume();
}

void Session::Core::create_library(const nghttp2_option* option) {
  nghttp2_session_callbacks* callbacks = nullptr;
  int status = nghttp2_session_callbacks_new(&callbacks);
  EDDY_ASSERT(status == 0);
  add_input_callbacks(callbacks);
  add_output_callbacks(callbacks, padding_);
  const auto create = role_ == Role::server ? nghttp2_session_server_new2 : nghttp2_session_client_new2;
  status = create(&library, callbacks, this, option);
  EDDY_ASSERT(status == 0);
  nghttp2_session_callbacks_del(callbacks);
}

/// After a fatal error nghttp2 allows only deletion. The handler has yet to hear of the earlier events, and
/// may answer them, so a blank session takes its calls.
void Session::Core::abandon_library() {
  abandoned_ = true;
  last_accepted_id = std::min(last_accepted_id, latest_accepted_id_);
  nghttp2_session_del(library);
  create_library(nullptr);
}

Session::Core::~Core() {
  stop();
  nghttp2_session_del(library);
}

void Session::Core::stop() noexcept {
  if (std::exchange(stopped_, true)) return;
  after_poll_.stop();
  before_poll_.stop();
  transport.pause();
  transport.set_handler(nullptr);
  exchanges.clear();
  queued_bytes = 0;
}

Result<void> Session::Core::submitted(int status, const char* operation) {
  if (stopped_) status = NGHTTP2_ERR_SESSION_CLOSING;
  if (status < 0) return make_error(static_cast<Fault>(status), operation);
  schedule();
  return {};
}

void Session::Core::schedule() {
  if (stopped_) return;
  output_due_ = true;
  if (advancing_) return;
  after_poll_.start();
  before_poll_.start();
}

void Session::Core::forget(StreamId id, Code code) {
  const auto found = exchanges.find(id);
  if (found == exchanges.end()) return;
  const std::size_t unsent = found->second.body.size();
  queued_bytes -= unsent;
  window_growth_bytes += found->second.gained_window_bytes;
  exchanges.erase(found);
  events_.push_back({.kind = Event::Kind::stream_close,
                     .id = id,
                     .detail = static_cast<std::uint32_t>(code),
                     .size = unsent});
}

void Session::Core::close() {
  if (std::exchange(closing, true)) return;
  // A client's GOAWAY would overtake the requests that are still queued.
  goaway_due_ = role_ == Role::client;
  if (!goaway_due_)
    std::ignore = send_goaway(Code::no_error, {}, {});  // It fails only if the session has ended.
  schedule();
}

void Session::Core::fail(int fault, Code code) noexcept {
  if (error_) return;
  error_ = make_error(static_cast<Fault>(fault), "read");
  farewell_ = code;
}

void Session::Core::on_end() {
  input_ended_ = true;
  if (!error_) error_ = write_error_;
  advance();
}

void Session::Core::on_error(Error error) {
  // Reading will end too, but the peer's last frames may explain why, or complete a response.
  if (!ends_reading(error)) {
    write_error_ = error;
    return;
  }
  if (!error_) error_ = error;
  advance();
}

void Session::Core::receive(std::string_view data) {
  if (stopped_) return;
  if (advancing_) return nested_input_.append(data);
  parse(data);
  advance();
}

void Session::Core::advance() {
  if (advancing_ || stopped_) return;
  advancing_ = output_due_ = true;
  after_poll_.stop();
  before_poll_.stop();
  if (!report_events()) return;
  for (int round = 0; round < max_rounds && output_due_ && !error_; ++round) {
    output_due_ = false;
    send_queued();
    if (!report_events()) return;
  }
  advancing_ = false;

  const bool finished = closing && !goaway_due_ && exchanges.empty() && !nghttp2_session_want_write(library);
  if (error_ || input_ended_ || finished) {
    if (farewell_) send_last_goaway(*farewell_);
    stop();
    return handler_.on_end(error_);
  }
  if (output_due_) schedule();
}

/// False if a handler destroyed or terminated the session.
bool Session::Core::report_events() {
  const Sentinel sentinel(*this);
  Buffer input;
  for (;;) {
    // By index and by value, because a handler's calls can add events.
    while (next_event_ < events_.size()) {
      const Event event = events_[next_event_++];
      report(event);
      if (!sentinel.alive() || stopped_) return false;
      if (!event.input.empty()) consume(event.id, event.input.size(), event.flags & NGHTTP2_FLAG_END_STREAM);
    }
    events_.clear();
    next_event_ = 0;
    payloads_.clear();
    if (payloads_.capacity() > max_kept_payload_bytes) payloads_ = {};
    if (nested_input_.empty()) return true;
    input = std::move(nested_input_);
    parse(input.view());
    output_due_ = true;
  }
}

std::size_t Session::Core::body_bytes_ahead() const noexcept {
  std::size_t size = 0;
  if (next_event_ == 0) return size;
  for (const Event& event : std::span(events_).subspan(next_event_)) {
    if (event.kind != Event::Kind::body || event.id != events_[next_event_ - 1].id) break;
    size += event.input.size();
  }
  return size;
}

void Session::Core::report(const Event& event) {
  using Kind = Event::Kind;
  const std::string_view payload = event.kind == Kind::stream_close
                                       ? std::string_view()
                                       : payloads_.view().substr(event.offset, event.size);
  const auto code = static_cast<Code>(event.detail);
  const bool last = (event.flags & NGHTTP2_FLAG_END_STREAM) != 0;
  switch (event.kind) {
    case Kind::head:
      return handler_.on_head(event.id, {reader_.read(payload), static_cast<HeadKind>(event.detail), last,
                                         event.flags, event.parent});
    case Kind::body:
      return handler_.on_body(event.id, event.input, last);
    case Kind::stream_close:
      return handler_.on_stream_close(event.id, code, event.size);
    case Kind::writable:
      if (const Exchange* exchange = find(event.id); exchange && !exchange->congested)
        handler_.on_writable(event.id);
      return;
    case Kind::unsent_frame:
      return handler_.on_unsent_frame(event.id, event.flags, code);
    case Kind::settings: {
      std::vector<Setting> settings(payload.size() / sizeof(Setting));
      if (!settings.empty()) std::memcpy(settings.data(), payload.data(), payload.size());
      return handler_.on_settings(settings);
    }
    case Kind::settings_ack:
      return handler_.on_settings_ack();
    case Kind::ping:
      return handler_.on_ping(payload, (event.flags & NGHTTP2_FLAG_ACK) != 0);
    case Kind::goaway:
      return handler_.on_goaway(code, event.id, payload);
    case Kind::altsvc: {
      const Field field = reader_.read(payload).fields[0];
      return handler_.on_altsvc(event.id, field.name, field.value);
    }
    case Kind::origins: {
      std::vector<std::string_view> origins;
      const Headers entries = reader_.read(payload);
      for (const Field& field : entries.fields) origins.push_back(field.name);
      return handler_.on_origins(origins);
    }
  }
}

}  // namespace eddy::http2
