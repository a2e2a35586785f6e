// The engine's server protocol under lib/internal/http/connection.ts.
#include <eddy/http/serializer.h>
#include <eddy/http/server_protocol.h>

#include <v8-exception.h>

#include <algorithm>

#include "runtime/bindings/http.h"
#include "runtime/bindings/stream.h"
#include "runtime/strings/encodings.h"

namespace eddy::js {
namespace {

// Head bits, target, packed fields, and the size of the body if all of that has come. Otherwise -1.
Hook<void(int, Latin1View, Latin1View, int)> request_hook;
Hook<void(Copied)> body_hook;
Hook<void(Latin1View)> request_end_hook;
Hook<void(Error, unsigned, Copied, std::size_t)> fault_hook;
Hook<void(Copied)> upgrade_hook;
Hook<void()> peer_end_hook;
Hook<void()> idle_timeout_hook;
Hook<void()> lingered_hook;
Hook<void(bool)> reading_hook;

// What send() is to do besides writing its text and data.
constexpr int send_head_end = 1 << 0;
constexpr int send_as_chunk = 1 << 1;
constexpr int send_last_chunk = 1 << 2;
constexpr int send_finish = 1 << 3;
constexpr int send_close = 1 << 4;

// Programs for Node expect every pipelined request to start at once, so the bound is generous.
constexpr std::uint32_t max_pipelined = 256;
constexpr std::size_t max_whole_body_bytes = 64 * 1024;

/// Reads a net.Socket's own stream while it can borrow that. Otherwise lib/ feeds it.
class HttpConnection final : public Wrapper, private http::ServerProtocol, private StreamHandler {
 public:
  HttpConnection(Realm& realm, const http::ServerOptions& options)
      : Wrapper(realm), ServerProtocol(realm.loop(), options) {
    set_held(true);
  }

  /// send() refuses whatever would fill the stream's queue to `max_queued_bytes`.
  bool borrow(StreamHandle& handle, std::uint32_t max_queued_bytes) {
    if (!(loan_ = handle.lend())) return false;
    lender_ = Ref(handle);
    max_queued_bytes_ = max_queued_bytes;
    loan_->set_handler(this);
    update_loan();
    return true;
  }

  /// Returns whether input is wanted.
  bool give_back() {
    loan_ = nullptr;
    lender_ = {};
    return wants_input_;
  }

  bool feed(const ByteView& data) {
    const Bytes kept = data.retain();  // A hook could detach the buffer.
    receive(kept.view());
    return wants_input_;
  }

  void feed_end() { receive_end(); }

  // The body that came with its head, during the request hook. A string costs far less to make than a buffer.
  Copied body_bytes() const { return {whole_body_ ? *whole_body_ : ""}; }
  strings::MaybeString body_text() {
    return strings::read(realm(), whole_body_ ? *whole_body_ : "", strings::Encoding::utf8);
  }

  /// Queues part of a response. Returns the size of `data`, or -1 with nothing done if there is no room.
  /// A Content-Length that `plan` adds is that size.
  int send(int steps, const Latin1& text, const Data& data, http::Plan plan,
           std::optional<std::uint32_t> idle_seconds, std::uint32_t max_requests) {
    const std::size_t size = text.size() + data.size();
    if (!loan_ || loan_->queued_bytes() + size >= max_queued_bytes_) return -1;
    constexpr std::size_t framing_bytes = http::max_head_end_bytes + 2 * http::max_chunk_framing_bytes;
    char* const begin = loan_->prepare(size + framing_bytes).data();
    char* out = http::put(begin, text.view());
    if (steps & send_head_end) out = http::put_head_end(out, plan, {data.size(), idle_seconds, max_requests});
    out = steps & send_as_chunk ? http::put_chunk(out, data.view()) : http::put(out, data.view());
    if (steps & send_last_chunk) out = http::put_last_chunk(out, {});
    loan_->commit(out - begin);
    if (steps & send_finish) finish_response(steps & send_close);
    return static_cast<int>(data.size());
  }

  void finish(bool last) { finish_response(last); }
  void upgrade() { accept_upgrade(); }
  void begin_lingering() { linger(timeouts().linger); }
  bool is_idle() const { return idle(); }
  bool input_unread() const { return has_unread_input(); }

  void configure(double head_ms, double request_ms, double idle_ms) {
    set_timeouts({time_limit(head_ms), time_limit(request_ms), time_limit(idle_ms)});
  }

  void set_paused(bool paused) {
    paused_ = paused;
    update_loan();
  }

  void set_congested(bool congested) {
    congested_ = congested;
    if (!congested) retry();
  }

  void close() {
    stop();
    give_back();
    set_held(false);
  }

 private:
  template <class Signature, class... Args>
  void call(const Hook<Signature>& hook, Args&&... args) {
    if (in_loop_event_ && loan_) return void(emit(hook, std::forward<Args>(args)...));
    // JavaScript may be below us, and an exception must not unwind into it with input half read.
    v8::TryCatch uncaught(realm().isolate());
    uncaught.SetVerbose(true);
    emit(hook, std::forward<Args>(args)...);
  }

  void on_request(const http::Head& head) override {
    const std::optional<std::string_view> body = take_whole_body(max_whole_body_bytes);
    const Ref self(*this);
    whole_body_ = body ? &*body : nullptr;
    call(request_hook, head_bits(head), Latin1View{head.target},
         realm().state<FieldPacker>().pack(head.fields), body ? static_cast<int>(body->size()) : -1);
    whole_body_ = nullptr;
  }

  void on_body(std::string_view data) override { call(body_hook, Copied{data}); }

  void on_request_end(http::Fields trailers) override {
    call(request_end_hook, realm().state<FieldPacker>().pack(trailers));
  }

  void on_fault(http::Fault fault, std::string_view packet, std::size_t offset) override {
    call(fault_hook, http::make_error(fault, "read"), http::status_for(fault), Copied{packet}, offset);
  }

  void on_upgrade(std::string_view leftover) override { call(upgrade_hook, Copied{leftover}); }
  void on_peer_end() override { call(peer_end_hook); }
  void on_idle_timeout() override { call(idle_timeout_hook); }
  void on_lingered() override { call(lingered_hook); }
  bool congested() const override { return congested_; }

  void on_reading(bool wanted) override {
    wants_input_ = wanted;
    loan_ ? update_loan() : call(reading_hook, wanted);
  }

  void on_data(std::string_view data) override {
    const Ref self(*this);
    in_loop_event_ = true;
    receive(data);
    in_loop_event_ = false;
  }

  // The socket's 'end' event leads to feed_end(), so a cut-off request fails on a socket that has ended.
  void on_end() override { Ref(lender_)->report_end(); }

  void on_error(Error error) override { Ref(lender_)->report_error(error); }

  void update_loan() {
    if (loan_) wants_input_ && !paused_ ? loan_->resume() : loan_->pause();
  }

  Ref<StreamHandle> lender_;
  std::unique_ptr<Stream> loan_;
  const std::string_view* whole_body_ = nullptr;
  std::uint32_t max_queued_bytes_ = 0;
  bool wants_input_ = true;
  bool paused_ = false;
  bool congested_ = false;
  bool in_loop_event_ = false;
};

std::unique_ptr<HttpConnection> create_connection(Realm& realm, std::uint32_t max_head_bytes,
                                                  std::uint8_t strictness) {
  return std::make_unique<HttpConnection>(
      realm, http::ServerOptions{.parser = parser_options(max_head_bytes, strictness),
                                 .max_pipelined = max_pipelined});
}

EDDY_BINDING(http_server, b) {
  b.function<&create_connection>("createConnection");
  b.type<HttpConnection>("HttpConnection")
      .method<&HttpConnection::borrow>("borrow")
      .method<&HttpConnection::give_back>("giveBack")
      .method<&HttpConnection::feed>("feed")
      .method<&HttpConnection::feed_end>("feedEnd")
      .method<&HttpConnection::body_bytes>("bodyBytes")
      .method<&HttpConnection::body_text>("bodyText")
      .method<&HttpConnection::send>("send")
      .method<&HttpConnection::finish>("finishResponse")
      .method<&HttpConnection::upgrade>("acceptUpgrade")
      .method<&HttpConnection::begin_lingering>("linger")
      .method<&HttpConnection::is_idle>("isIdle")
      .method<&HttpConnection::input_unread>("hasUnreadInput")
      .method<&HttpConnection::configure>("setTimeouts")
      .method<&HttpConnection::set_paused>("setPaused")
      .method<&HttpConnection::set_congested>("setCongested")
      .method<&HttpConnection::close>("close");
  b.hook("setOnRequest", request_hook);
  b.hook("setOnBody", body_hook);
  b.hook("setOnRequestEnd", request_end_hook);
  b.hook("setOnFault", fault_hook);
  b.hook("setOnUpgrade", upgrade_hook);
  b.hook("setOnPeerEnd", peer_end_hook);
  b.hook("setOnIdleTimeout", idle_timeout_hook);
  b.hook("setOnLingered", lingered_hook);
  b.hook("setOnReading", reading_hook);
  b.constant("SEND_HEAD_END", send_head_end);
  b.constant("SEND_AS_CHUNK", send_as_chunk);
  b.constant("SEND_LAST_CHUNK", send_last_chunk);
  b.constant("SEND_FINISH", send_finish);
  b.constant("SEND_CLOSE", send_close);
}

}  // namespace
}  // namespace eddy::js
