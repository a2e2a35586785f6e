// The engine's HTTP/2 session under lib/internal/http2/connection.ts.
#include <eddy/http2/session.h>

#include <v8-exception.h>

#include <algorithm>

#include "runtime/bindings/http.h"
#include "runtime/bindings/stream.h"

namespace eddy::js {

struct SessionOptions : http2::Limits {
  std::uint32_t assumed_peer_streams = 0;
  std::uint8_t padding = 0;
  bool allow_padded_values = false;
  bool grow_windows = false;
};

EDDY_FIELDS(SessionOptions, field("headerFields", &T::header_fields), field("headerBytes", &T::header_bytes),
            field("sentHeaderBytes", &T::sent_header_bytes), field("memoryBytes", &T::memory_bytes),
            field("invalidFrames", &T::invalid_frames), field("rejectedStreams", &T::rejected_streams),
            field("settingsPerFrame", &T::settings_per_frame), field("resetBurst", &T::reset_burst),
            field("resetsPerSecond", &T::resets_per_second), field("reservedStreams", &T::reserved_streams),
            field("encoderTableBytes", &T::encoder_table_bytes),
            field("assumedPeerStreams", &T::assumed_peer_streams), field("padding", &T::padding),
            field("allowPaddedValues", &T::allow_padded_values), field("growWindows", &T::grow_windows));

EDDY_FIELDS(http2::Setting, field("id", &T::id), field("value", &T::value));

EDDY_FIELDS(http2::SessionState, field("effectiveLocalWindowSize", &T::local_window_limit_bytes),
            field("effectiveRecvDataLength", &T::unacknowledged_bytes),
            field("nextStreamID", &T::next_stream_id), field("localWindowSize", &T::local_window_bytes),
            field("lastProcStreamID", &T::last_processed_id),
            field("remoteWindowSize", &T::remote_window_bytes), field("outboundQueueSize", &T::queued_frames),
            field("deflateDynamicTableSize", &T::encoder_table_bytes),
            field("inflateDynamicTableSize", &T::decoder_table_bytes),
            field("framesReceived", &T::frames_received), field("framesSent", &T::frames_sent));

namespace {

using http2::Body;
using http2::Code;
using http2::StreamId;
using Settings = std::vector<http2::Setting>;
using Indexes = std::vector<std::uint32_t>;

Hook<void(StreamId, http2::HeadKind, std::uint8_t flags, Latin1View fields, std::optional<Indexes> sensitive)>
    head_hook;
Hook<void(StreamId, std::optional<Copied>, bool last)> body_hook;
Hook<void(StreamId, Buffer, bool last)> joined_body_hook;
Hook<void(StreamId)> drained_hook;
Hook<void(StreamId, Code, bool lost_data)> stream_close_hook;
Hook<void(StreamId, std::uint8_t type, Code)> unsent_frame_hook;
Hook<void(Settings)> settings_hook;
Hook<void()> settings_ack_hook;
Hook<void(Copied, bool is_reply)> ping_hook;
Hook<void(Code, StreamId last, Copied)> goaway_hook;
Hook<void(StreamId, Latin1View origin, Latin1View value)> altsvc_hook;
Hook<void(std::vector<Latin1View>)> origins_hook;
Hook<void(std::optional<Error>)> end_hook;

constexpr std::int32_t initial_window_bytes = 65535;

// Frames of a long body that arrive together become one chunk: see the "HTTP/2, 1 MiB" benchmark.
// Short ones stay apart, as their sender wrote them.
constexpr std::size_t min_joined_bytes = 8 * 1024;

/// Reads what lib/internal/http2/sent-fields.ts packed: a name, a byte that is 1 for a sensitive field and
/// otherwise 0, a value, and a 0.
class FieldUnpacker {
 public:
  /// The result is valid until the next call.
  http2::Headers unpack(std::string_view packed) {
    fields_.clear();
    sensitive_.clear();
    while (!packed.empty()) {
      const std::size_t mark =
          std::ranges::find_if(packed, [](unsigned char c) { return c <= 1; }) - packed.begin();
      const std::size_t end = packed.find('\0', mark + 1);
      if (end == std::string_view::npos) break;
      if (packed[mark] == 1) sensitive_.push_back(static_cast<std::uint32_t>(fields_.size()));
      fields_.push_back({packed.substr(0, mark), packed.substr(mark + 1, end - mark - 1)});
      packed.remove_prefix(end + 1);
    }
    return {http::Fields(fields_.data(), fields_.size()), sensitive_};
  }

 private:
  std::vector<http::Field> fields_;
  Indexes sensitive_;
};

/// Calls do nothing before start() and after release(). One that fails for a stream is followed by its close.
class Http2Handle final : public Wrapper, private http2::SessionHandler {
 public:
  using Wrapper::Wrapper;

  /// False if `lower` has no stream to lend.
  Result<bool> start(StreamHandle& lower, bool is_server, const SessionOptions& given,
                     const Settings& settings) {
    std::unique_ptr<Stream> loan = session_ ? nullptr : lower.lend();
    if (!loan) return false;
    // Each write waits until it has left its stream's queue, since the program may then reuse its buffer.
    http2::Options options{
        .settings = settings,
        .connection_window_bytes = initial_window_bytes,
        .assumed_peer_streams = given.assumed_peer_streams,
        .limits = static_cast<const http2::Limits&>(given),
        .stream_watermarks = {0, 0},
        .padding = std::min(static_cast<http2::Padding>(given.padding), http2::Padding::max),
        .drop_invalid_fields = true,
        .allow_padded_values = given.allow_padded_values};
    if (!given.grow_windows) options.window_growth_bytes = 0;
    auto session =
        http2::Session::create(*loan, is_server ? http2::Role::server : http2::Role::client, *this, options);
    EDDY_TRY(session);
    lender_ = Ref(lower);
    loan_ = std::move(loan);
    session_ = *std::move(session);
    set_held(true);
    return true;
  }

  /// Gives the stream back.
  void release() {
    session_ = nullptr;
    loan_ = nullptr;
    lender_ = {};
    set_held(false);
  }

  void receive(const ByteView& data) {
    if (session_) session_->receive(data.retain().view());
  }

  Result<StreamId> request(const Latin1& fields, bool has_body) {
    if (!session_) return closed_error();
    return session_->request(unpack(fields), Body{has_body});
  }

  Result<StreamId> promise(StreamId parent, const Latin1& fields) {
    if (!session_) return closed_error();
    return session_->promise(parent, unpack(fields));
  }

  void respond(StreamId id, const Latin1& fields, bool has_body) {
    if (session_) std::ignore = session_->respond(id, unpack(fields), Body{has_body});
  }

  void inform(StreamId id, const Latin1& fields) {
    if (session_) std::ignore = session_->inform(id, unpack(fields));
  }

  /// Returns how much of the stream's body is queued now, or -1 if the stream takes no more.
  double write(StreamId id, const Data& data, bool last) {
    if (!session_ || !session_->write(id, data.retain())) return -1;
    if (last) session_->end(id);
    return static_cast<double>(session_->queued_bytes(id));
  }

  void end(StreamId id, const Latin1& trailers) {
    if (session_) session_->end(id, unpack(trailers));
  }

  template <auto method, class... Args>
  void forward(Args... args) {
    if (session_) static_cast<void>((session_.get()->*method)(args...));
  }

  void send_settings(const Settings& settings) {
    if (session_) std::ignore = session_->send_settings(settings);
  }

  void ping(const ByteView& data) {
    http2::PingPayload payload{};
    data.view().copy(payload.data(), payload.size());
    if (session_) std::ignore = session_->ping(payload);
  }

  void goaway(Code code, std::optional<StreamId> last, const Data& debug_data) {
    if (session_) std::ignore = session_->goaway(code, last, debug_data.view());
  }

  void send_altsvc(StreamId id, const Latin1& origin, const Latin1& value) {
    if (session_) std::ignore = session_->send_altsvc(id, origin.view(), value.view());
  }

  void send_origins(const std::vector<std::string>& origins) {
    if (session_)
      std::ignore = session_->send_origins(std::vector<std::string_view>(origins.begin(), origins.end()));
  }

  /// Of one stream, or with zero of the session and its transport.
  std::size_t queued_bytes(StreamId id) const {
    if (!session_) return 0;
    return id == 0 ? session_->queued_bytes() + loan_->queued_bytes() : session_->queued_bytes(id);
  }

  http2::SessionState state() const { return session_ ? session_->state() : http2::SessionState{}; }

  std::pair<http2::StreamPhase, std::int32_t> stream_state(StreamId id) const {
    const auto [phase, window] =
        session_ ? session_->state(id) : http2::StreamState{http2::StreamPhase::closed, 0};
    return {phase, window};
  }

 private:
  static Error closed_error() { return http2::make_error(http2::Fault::stream_closed, "request"); }
  http2::Headers unpack(const Latin1& fields) { return realm().state<FieldUnpacker>().unpack(fields.view()); }

  /// The socket's own stream held the input that events point into, so none is reported once it has closed.
  template <class Signature, class... Args>
  void call(const Hook<Signature>& hook, Args&&... args) {
    if (!lender_->is_open()) return;
    // JavaScript may be below us, and an exception must not unwind into it with events unreported.
    v8::TryCatch uncaught(realm().isolate());
    uncaught.SetVerbose(true);
    emit(hook, std::forward<Args>(args)...);
  }

  void on_head(StreamId id, const http2::Head& head) override {
    std::optional<Indexes> sensitive;
    if (!head.sensitive.empty()) sensitive.emplace(head.sensitive.begin(), head.sensitive.end());
    call(head_hook, id, head.kind, head.frame_flags, realm().state<FieldPacker>().pack(head.fields),
         std::move(sensitive));
  }

  void on_body(StreamId id, std::string_view data, bool last) override {
    if (joined_size_ == 0 && data.size() >= min_joined_bytes) {
      joined_size_ = data.size() + session_->body_bytes_ahead();
      joined_.prepare(joined_size_);
    }
    if (joined_size_ == 0)
      return call(body_hook, id, data.empty() ? std::nullopt : std::optional(Copied{data}), last);
    joined_.append(data);
    if (joined_.size() < joined_size_) return;
    joined_size_ = 0;
    call(joined_body_hook, id, std::exchange(joined_, {}), last);
  }

  void on_stream_close(StreamId id, Code code, std::size_t unsent_bytes) override {
    call(stream_close_hook, id, code, unsent_bytes > 0);
  }

  void on_writable(StreamId id) override { call(drained_hook, id); }
  void on_unsent_frame(StreamId id, std::uint8_t type, Code code) override {
    call(unsent_frame_hook, id, type, code);
  }
  void on_settings_ack() override { call(settings_ack_hook); }
  void on_ping(std::string_view payload, bool is_reply) override {
    call(ping_hook, Copied{payload}, is_reply);
  }

  void on_settings(std::span<const http2::Setting> settings) override {
    call(settings_hook, Settings(settings.begin(), settings.end()));
  }

  void on_goaway(Code code, StreamId last, std::string_view debug_data) override {
    call(goaway_hook, code, last, Copied{debug_data});
  }

  void on_altsvc(StreamId id, std::string_view origin, std::string_view value) override {
    call(altsvc_hook, id, Latin1View{origin}, Latin1View{value});
  }

  void on_origins(std::span<const std::string_view> origins) override {
    std::vector<Latin1View> texts;
    for (const std::string_view origin : origins) texts.push_back({origin});
    call(origins_hook, std::move(texts));
  }

  void on_end(std::optional<Error> error) override {
    if (!error || error->code.category() == http2::error_category()) return call(end_hook, error);
    // To a program, a peer that left while we were writing has simply left.
    if (!ends_reading(*error)) return call(end_hook, std::nullopt);
    Ref(lender_)->report_error(*error);
  }

  Ref<StreamHandle> lender_;
  std::unique_ptr<Stream> loan_;
  std::unique_ptr<http2::Session> session_;
  Buffer joined_;
  std::size_t joined_size_ = 0;  // Once it is complete.
};

std::unique_ptr<Http2Handle> create_handle(Realm& realm) { return std::make_unique<Http2Handle>(realm); }

EDDY_BINDING(http2, b) {
  using H = Http2Handle;
  using http2::Session;
  b.function<&create_handle>("createHandle");
  b.type<H>("Http2Handle")
      .method<&H::start>("start")
      .method<&H::release>("release")
      .method<&H::receive>("receive")
      .method<&H::request>("request")
      .method<&H::promise>("promise")
      .method<&H::respond>("respond")
      .method<&H::inform>("inform")
      .method<&H::write>("write")
      .method<&H::end>("end")
      .method<&H::forward<&Session::reset, StreamId, Code>>("reset")
      .method<&H::forward<&Session::dismiss, StreamId>>("dismiss")
      .method<&H::forward<&Session::pause, StreamId>>("pause")
      .method<&H::forward<&Session::resume, StreamId>>("resume")
      .method<&H::forward<&Session::set_connection_window, std::int32_t>>("setWindow")
      .method<&H::forward<&Session::set_next_stream_id, StreamId>>("setNextStreamId")
      .method<&H::forward<&Session::close>>("close")
      .method<&H::forward<&Session::terminate, Code>>("terminate")
      .method<&H::send_settings>("sendSettings")
      .method<&H::ping>("ping")
      .method<&H::goaway>("goaway")
      .method<&H::send_altsvc>("sendAltsvc")
      .method<&H::send_origins>("sendOrigins")
      .method<&H::queued_bytes>("queuedBytes")
      .method<&H::state>("state")
      .method<&H::stream_state>("streamState");
  b.hook("setOnHead", head_hook);
  b.hook("setOnBody", body_hook);
  b.hook("setOnJoinedBody", joined_body_hook);
  b.hook("setOnDrained", drained_hook);
  b.hook("setOnStreamClose", stream_close_hook);
  b.hook("setOnUnsentFrame", unsent_frame_hook);
  b.hook("setOnSettings", settings_hook);
  b.hook("setOnSettingsAck", settings_ack_hook);
  b.hook("setOnPing", ping_hook);
  b.hook("setOnGoaway", goaway_hook);
  b.hook("setOnAltsvc", altsvc_hook);
  b.hook("setOnOrigins", origins_hook);
  b.hook("setOnEnd", end_hook);
  b.constant("HEAD_REQUEST", http2::HeadKind::request);
  b.constant("HEAD_INFORMATIONAL", http2::HeadKind::informational);
  b.constant("HEAD_RESPONSE", http2::HeadKind::response);
  b.constant("HEAD_PROMISE", http2::HeadKind::promise);
  b.constant("FAULT_INVALID_FRAMES", http2::Fault::too_many_invalid_frames);
  b.constant("FAULT_TOO_MANY_RESETS", http2::Fault::too_many_resets);
  b.constant("FAULT_OUT_OF_STREAM_IDS", http2::Fault::out_of_stream_ids);
}

}  // namespace
}  // namespace eddy::js
