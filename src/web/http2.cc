#include <eddy/async/sleep.h>
#include <eddy/http/serializer.h>

#include <unordered_map>

#include "http2/message_rules.h"
#include "web/call.h"
#include "web/syntax.h"

namespace eddy::web {
namespace {

using http2::Code;
using http2::StreamId;

/// HTTP/2 may send each cookie in a field of its own, where an application expects one for all (RFC 9113,
/// section 8.2.3). If so, this points `fields` at a list with one, which lasts as long as this object.
class JoinedCookies {
 public:
  explicit JoinedCookies(http::Fields& fields) {
    if (std::ranges::count(fields, name, &http::Field::name) < 2) return;
    for (const http::Field& field : fields) {
      if (field.name != name) {
        list_.push_back(field);
      } else {
        cookies_.append(cookies_.empty() ? "" : "; ").append(field.value);
      }
    }
    list_.push_back({name, cookies_});
    fields = {list_.data(), list_.size()};
  }
  JoinedCookies(const JoinedCookies&) = delete;

 private:
  static constexpr std::string_view name = "cookie";

  std::vector<http::Field> list_;
  std::string cookies_;
};

class Http2Call final : public Call {
 public:
  Http2Call(Service& service, http2::Session& session, StreamId id)
      : Call(service), session_(&session), id_(id) {}

  void serve(const http2::Head& block, Socket& socket) {
    http::Head head{.version_major = 2, .version_minor = 0};
    std::span<const http::Field> fields = block.fields;
    for (; !fields.empty() && fields[0].name.starts_with(':'); fields = fields.subspan(1)) {
      if (fields[0].name == ":method") head.method = fields[0].value;
      if (fields[0].name == ":path") head.target = fields[0].value;
      if (fields[0].name == ":authority") authority_ = fields[0].value;
    }
    head.fields = {fields.data(), fields.size()};
    const JoinedCookies joined(head.fields);
    is_head_ = head.method == "HEAD";
    if (!block.last) expect_body(head);
    dispatch(head, socket);
    if (answered_) end_input(Error::system(ECANCELED, "read body"));  // What still comes is not kept.
  }

  void on_request_end() {
    deadline_.reset();
    request_open_ = false;
    end_input({});
  }

  void on_stream_close() {
    session_ = nullptr;
    deadline_.reset();
    if (!answered_) abort(Error::system(ECONNRESET, "http2"));
  }

 private:
  void expect_body(http::Head& head) {
    request_open_ = true;
    head.framing = http::Framing::until_close;
    // The session has checked that it is a number, and holds the client to it.
    if (const std::optional<std::string_view> length = head.fields.find("content-length")) {
      head.framing = http::Framing::length;
      std::ignore = http::parse_content_length(*length, head.content_length);
    }
    awaits_continue_ = same_name(head.fields.find("expect").value_or(""), "100-continue");
    if (const Duration limit = service().options.timeouts.request; limit > Duration::zero()) {
      deadline_.emplace(this_loop(), [this] { session_->reset(id_, Code::cancel); });
      deadline_->start_at(detail::deadline_after(limit));
    }
  }

  http::Exchange* exchange() const noexcept override { return nullptr; }
  void hold_transport() override {}

  void set_flowing(bool flowing) override {
    if (!session_ || answered_) return;
    if (!flowing) return session_->pause(id_);
    if (std::exchange(awaits_continue_, false)) std::ignore = session_->inform(id_, {{":status", "100"}});
    session_->resume(id_);
  }

  void discard_input() override {}

  Result<void> send_head(unsigned status, http::Fields fields, const std::string_view* body) override {
    if (status < 200 || status > 999) return http::make_error(http::Fault::status, "respond");
    const Result<http::CheckedFields> checked = http::check_fields(fields);
    EDDY_TRY(checked);
    const bool bare = is_head_ || http::status_forbids_body(status);
    const bool has_length = checked->facts & http::fact::has_length;
    if (has_length && !bare) {
      if (body && body->size() != checked->content_length) return wrong_length();
      remaining_bytes_ = checked->content_length;
    }

    std::vector<http::Field> block;
    block.reserve(fields.size() + 3);
    block.push_back({":status", arena_.copy(std::to_string(status))});
    for (const http::Field& field : fields) {
      char* const letters = arena_.allocate(field.name.size());
      const std::string_view name(letters, std::ranges::transform(field.name, letters, lower_case).out);
      if (!http2::concerns_one_hop(name)) block.push_back({name, without_blanks(field.value)});
    }
    if (!(checked->facts & http::fact::has_date)) block.push_back({"date", http::current_date()});
    if (body && !has_length && !http::status_forbids_body(status))
      block.push_back({"content-length", arena_.copy(std::to_string(body->size()))});

    const bool follows = !bare && (!body || !body->empty());
    EDDY_TRY(session_->respond(id_, http::Fields(block.data(), block.size()), http2::Body(follows)));
    awaits_continue_ = false;
    if (!follows) conclude();
    if (!follows || !body) return {};
    EDDY_TRY(send_part(*body));
    return send_end();
  }

  Result<void> send_part(std::string_view data) override {
    if (remaining_bytes_) {
      if (data.size() > *remaining_bytes_) return wrong_length();
      *remaining_bytes_ -= data.size();
    }
    if (!data.empty()) session_->write(id_, data);
    return {};
  }

  Result<void> send_end() override {
    if (answered_) return {};
    if (remaining_bytes_.value_or(0) > 0) return wrong_length();
    session_->end(id_);
    conclude();
    return {};
  }

  void conclude() {
    answered_ = true;
    deadline_.reset();
    if (request_open_) session_->dismiss(id_);
  }

  void break_off() override { session_->reset(id_, Code::internal_error); }
  bool can_write() override { return session_->writable(id_); }

  static Error wrong_length() noexcept { return http::make_error(http::Fault::length_mismatch, "respond"); }

  http2::Session* session_;  // Null once the stream has closed, after which nothing is sent.
  StreamId id_;
  std::optional<std::uint64_t> remaining_bytes_;
  std::optional<Timer> deadline_;
  bool is_head_ = false;
  bool request_open_ = false;
  bool awaits_continue_ = false;
  bool answered_ = false;
};

class Http2Peer final : public Peer, private http2::SessionHandler, private StreamHandler {
 public:
  Http2Peer(Service& service, Arrival arrival)
      : service_(service), arrival_(std::move(arrival)), timer_(this_loop(), [this] { on_timer(); }) {}
  ~Http2Peer() override { close_streams(); }

  void start(std::string_view first_bytes) {
    auto session =
        http2::Session::create(*arrival_.stream, http2::Role::server, *this, *service_.options.http2);
    if (!session) {
      service_.log(session.error().message());
      return retire();
    }
    session_ = std::move(*session);
    wait(service_.options.timeouts.head);
    session_->receive(first_bytes);
  }

 private:
  /// A copy, since an event may destroy this object.
  std::shared_ptr<Http2Call> find(StreamId id) const {
    const auto found = calls_.find(id);
    return found == calls_.end() ? nullptr : found->second;
  }

  void on_head(StreamId id, const http2::Head& head) override {
    if (head.kind != http2::HeadKind::request) return on_body(id, {}, true);
    if (!session_->writable(id)) return;  // Its reset came with it, so nobody is left to answer.
    const auto call = std::make_shared<Http2Call>(service_, *session_, id);
    calls_.emplace(id, call);
    call->serve(head, *arrival_.socket);
  }

  void on_body(StreamId id, std::string_view data, bool last) override {
    const std::shared_ptr<Http2Call> call = find(id);
    if (!call) return;
    call->accept(data);
    if (last) call->on_request_end();
  }

  void on_writable(StreamId id) override {
    if (const std::shared_ptr<Http2Call> call = find(id)) call->pump();
  }

  void on_stream_close(StreamId id, Code, std::size_t) override {
    const auto entry = calls_.extract(id);
    if (!entry) return;
    if (calls_.empty()) wait(closing_ ? service_.options.timeouts.head : service_.options.timeouts.idle);
    entry.mapped()->on_stream_close();
  }

  void on_end(std::optional<Error> error) override {
    close_streams();
    // Unless the client has hung up, it may still be sending, and closing now would reset what we have sent.
    peer_ended_ = !error && !closing_;
    closing_ = true;
    session_ = nullptr;
    arrival_.stream->set_handler(this);
    arrival_.stream->resume();
    arrival_.stream->end();
    timer_.start_at(detail::deadline_after(std::max(service_.options.timeouts.head, max_flush_time)));
  }

  void on_data(std::string_view) override {}
  void on_error(Error) override { retire(); }
  void on_writable() override {}

  void on_end() override {
    peer_ended_ = true;
    if (finished_) retire();
  }

  void on_finished() override {
    finished_ = true;
    peer_ended_ ? retire() : timer_.start_at(detail::deadline_after(service_.options.timeouts.linger));
  }

  void drain() override {
    if (!std::exchange(closing_, true)) session_->close();
  }

  void wait(Duration limit) {
    limit > Duration::zero() ? timer_.start_at(detail::deadline_after(limit)) : timer_.stop();
  }

  void on_timer() {
    if (!calls_.empty()) return;
    if (closing_) return retire();
    drain();
    wait(service_.options.timeouts.head);
  }

  void close_streams() {
    for (const auto& [id, call] : std::exchange(calls_, {})) call->on_stream_close();
  }

  void retire() { service_.retire(*this); }

  static constexpr Duration max_flush_time = std::chrono::seconds(30);

  Service& service_;
  Arrival arrival_;
  std::unique_ptr<http2::Session> session_;
  std::unordered_map<StreamId, std::shared_ptr<Http2Call>> calls_;
  Timer timer_;
  bool closing_ = false;
  bool finished_ = false;
  bool peer_ended_ = false;
};

}  // namespace

void serve_http2(Service& service, Arrival arrival, std::string_view first_bytes) {
  service.add_peer<Http2Peer>(std::move(arrival)).start(first_bytes);
}

}  // namespace eddy::web
