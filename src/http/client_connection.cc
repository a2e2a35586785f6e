#include "http/client_connection.h"

#include <sys/socket.h>

#include <algorithm>
#include <charconv>

#include "core/deadline.h"
#include "http/client_origin.h"

namespace eddy::http {
namespace {

using namespace std::chrono_literals;

Error bad_response(Fault fault) noexcept { return make_error(fault, "read response"); }

// A connection is given up somewhat before the server says that it will, so that the two do not cross.
Duration idle_limit_after(const Head& response, Duration ours) {
  constexpr std::string_view name = "timeout=";
  for (std::string_view list = response.fields.find("keep-alive").value_or(""); !list.empty();) {
    const std::string_view hint = take_list_element(list);
    if (!equals_ignoring_case(hint.substr(0, name.size()), name)) continue;
    std::uint32_t seconds = 0;
    if (std::from_chars(hint.data() + name.size(), hint.data() + hint.size(), seconds).ec != std::errc())
      break;
    const Duration theirs = std::chrono::seconds(seconds);
    const Duration safe = std::max<Duration>({theirs - 1s, theirs / 2, 1ns});
    return ours == Duration::zero() ? safe : std::min(ours, safe);
  }
  return ours;
}

}  // namespace

ClientConnection::ClientConnection(ClientOrigin& origin)
    : origin_(&origin),
      timeouts_(origin.client.options_.timeouts),
      parser_(MessageKind::response, origin.client.options_.parser),
      timer_(origin.client.loop_, [this] { on_timer(); }) {}

void ClientConnection::attach(CallPtr call) {
  call_ = std::move(call);
  call_->connection_ = this;
  stage_ = Stage::connecting;
  heard_ = sending_body_ = false;
}

void ClientConnection::dial(CallPtr call) {
  attach(std::move(call));
  connector_ = std::make_unique<dns::Connector>(
      timer_.loop(), origin_->client.pool_, origin_->host, origin_->port,
      [this](Result<std::unique_ptr<Socket>> socket) { on_connected(std::move(socket)); },
      dns::ConnectorOptions{.timeout = timeouts_.connect});
}

void ClientConnection::on_connected(Result<std::unique_ptr<Socket>> socket) {
  const auto self = shared_from_this();
  connector_ = nullptr;
  if (!socket) return fail(socket.error());
  socket_ = socket->get();
  use(std::move(*socket));
}

void ClientConnection::adopt(CallPtr call, std::unique_ptr<Stream> stream) {
  attach(std::move(call));
  use(std::move(stream));
}

void ClientConnection::use(std::unique_ptr<Stream> stream) {
  if (!origin_->secure) {
    stream_ = std::move(stream);
    return send_head();
  }
  const Client& client = origin_->client;
  const auto known = client.sessions_.find(origin_->key);
  Result<std::unique_ptr<tls::Stream>> secured =
      tls::Stream::connect(std::move(stream), *client.options_.tls,
                           {.host = origin_->host,
                            .protocols = {"http/1.1"},
                            .session = known == client.sessions_.end() ? "" : known->second,
                            .handshake_timeout = {}});
  if (!secured) {
    // We may be inside the call that made the request.
    return timer_.loop().defer([connection = weak_from_this(), error = secured.error()] {
      if (const auto self = connection.lock()) self->fail(error);
    });
  }
  tls_ = secured->get();
  tls_->set_observer(this);
  tls_->report_sessions();
  stream_ = std::move(*secured);
  stream_->set_handler(this);
  if (timeouts_.connect > Duration::zero())
    timer_.start_at(detail::saturating_add(Clock::now(), timeouts_.connect));
}

void ClientConnection::on_session(std::string_view /*id*/, std::string_view session) {
  origin_->client.keep_session(origin_->key, session);
}

bool ClientConnection::fit_for_reuse() const {
  // The loop may not have looked at its timers, or at this socket, for a long time.
  if (timer_.active() && Clock::now() >= timer_.deadline()) return false;
  char byte = 0;
  return ::recv(socket_->fd(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

void ClientConnection::reuse(CallPtr call) {
  reused_ = true;
  socket_->set_referenced(true);
  timer_.set_referenced(true);
  attach(std::move(call));
  send_head();
}

void ClientConnection::rest() {
  socket_->set_referenced(false);
  timer_.set_referenced(false);
  idle_limit_ > Duration::zero() ? timer_.start(idle_limit_) : timer_.stop();
  stream_->resume();
}

void ClientConnection::send_head() {
  if (!call_ || stage_ != Stage::connecting) return;  // A renegotiation has ended.
  stage_ = Stage::head;
  timer_.loop().update_time();  // The caller may have been busy since the loop last read the clock.
  stream_->set_handler(this);
  stream_->write(call_->head_.view());
  call_->paused_ ? stream_->pause() : stream_->resume();
  if (!call_->expects_continue_) return send_body();
  watch_server();
}

void ClientConnection::send_body() {
  if (std::exchange(sending_body_, true)) return;
  if (!call_->whole_body_.empty()) stream_->write(call_->whole_body_);
  if (!call_->held_body_.empty()) {
    call_->repeatable_ = false;
    stream_->write(Bytes(std::move(call_->held_body_)));
  }
  watch_server();
  if (call_->on_writable_) call_->report_writable_soon();
}

void ClientConnection::on_body_written() {
  if (!sending_body_) return;
  call_->repeatable_ = false;
  if (stage_ == Stage::done && call_->body_ended_) stream_->notify_when_flushed();
  if (!timer_.active() || call_->body_ended_) watch_server();
}

// Restarts the wait for the server, or stops it if the next move is the caller's.
void ClientConnection::watch_server() {
  const bool awaits_continue =
      !sending_body_ && timeouts_.proceed > Duration::zero() && stage_ == Stage::head;
  const bool awaits_server = !sending_body_ || call_->body_ended_ || !stream_->writable() || write_failure_;
  const Duration limit = awaits_continue ? timeouts_.proceed : timeouts_.response;
  watched_queue_bytes_ = stream_->queued_bytes();
  awaits_server && !call_->paused_ && limit > Duration::zero() ? timer_.start(limit) : timer_.stop();
}

void ClientConnection::on_timer() {
  const auto self = shared_from_this();
  if (!call_) return void(close());
  if (stage_ == Stage::connecting) return fail(Error::system(ETIMEDOUT, "handshake"));
  if (!sending_body_ && timeouts_.proceed > Duration::zero() && stage_ == Stage::head) return send_body();
  // A queue that has emptied may only have moved to the kernel, which says nothing about the server.
  const std::size_t queued = stream_->queued_bytes();
  if (queued > 0 && queued < watched_queue_bytes_) return watch_server();
  fail(Error::system(ETIMEDOUT, "read response"));
}

void ClientConnection::on_writable() {
  if (!call_) return;
  const auto self = shared_from_this();
  watch_server();
  CallPtr(call_)->report_writable();
}

void ClientConnection::on_pause_changed() {
  if (stage_ == Stage::connecting) return;
  watch_server();
  if (call_->paused_) return stream_->pause();
  timer_.loop().defer([connection = weak_from_this()] {
    if (const auto self = connection.lock()) self->read_backlog();
  });
}

void ClientConnection::read_backlog() {
  if (!call_) return;
  Bytes backlog = std::exchange(backlog_, {});
  std::string_view input = backlog.view();
  parse(input);
  if (!call_) return;
  if (!call_->paused_) return stream_->resume();
  backlog.remove_prefix(backlog.size() - input.size());
  backlog_ = std::move(backlog);
}

void ClientConnection::on_data(std::string_view data) {
  const auto self = shared_from_this();
  if (!call_ || stage_ == Stage::done) return fail(bad_response(Fault::after_close));
  heard_ = true;
  if (sending_body_ || stage_ != Stage::head) watch_server();
  parse(data);
  if (origin_ && !data.empty()) backlog_ = Bytes::copy(data);
}

// Stops at the end of the response, since `call_` may then be another call.
void ClientConnection::parse(std::string_view& input) {
  while (call_ && !call_->paused_ && stage_ != Stage::done) {
    const std::shared_ptr<ResponseCallbacks> callbacks = call_->callbacks_;
    switch (parser_.next(input)) {
      case Parser::Event::need_more:
        return;
      case Parser::Event::head:
        on_head(input);
        break;
      case Parser::Event::body:
        if (callbacks->on_data) callbacks->on_data(parser_.body());
        break;
      case Parser::Event::end:
        if (stage_ == Stage::head) break;  // That was an interim response.
        return on_response_end(!std::exchange(input, {}).empty());
      case Parser::Event::error:
        return fail(bad_response(parser_.fault()));
    }
  }
}

void ClientConnection::on_head(std::string_view& input) {
  const Head& head = parser_.head();
  ResponseCallbacks& callbacks = *call_->callbacks_;
  accepted_ = head.status / 100 == 2;
  if (head.status == 101 || (call_->is_connect_ && accepted_)) {
    const bool asked = accepted_ || (call_->asks_upgrade_ && head.upgrade);
    return asked && callbacks.on_upgrade ? hand_over(head, input) : fail(bad_response(Fault::status));
  }
  if (head.status < 100) return fail(bad_response(Fault::status));
  if (head.status < 200) {
    if (head.status == 100) send_body();
    if (callbacks.on_interim) callbacks.on_interim(head);
    return;
  }
  if (call_->is_head_) {
    parser_.skip_body();
  } else if (head.other_coding && head.has_body()) {
    return fail(bad_response(Fault::coding_invalid));  // None was offered, and none would be undone.
  }
  stage_ = Stage::body;
  keep_alive_ = head.keep_alive && !call_->asks_close_ && socket_;
  idle_limit_ = idle_limit_after(head, timeouts_.idle);
  if (accepted_) send_body();
  watch_server();
  if (callbacks.on_head) callbacks.on_head(head);
}

void ClientConnection::hand_over(const Head& head, std::string_view leftover) {
  const CallPtr call = close();
  call->on_writable_ = nullptr;
  std::exchange(call->callbacks_, nullptr)->on_upgrade(head, std::move(stream_), leftover);
}

void ClientConnection::on_response_end(bool more_input) {
  const CallPtr call = call_;
  const std::shared_ptr<ResponseCallbacks> callbacks = std::move(call->callbacks_);
  const Fields trailers = parser_.trailers();
  stage_ = Stage::done;
  const bool sent = sending_body_ && call->body_ended_ && stream_->queued_bytes() == 0;
  if (more_input || write_failure_ || (!sent && !accepted_)) {
    close();
  } else if (sent) {
    conclude();  // First, so that a request made by the callback finds this connection free.
  } else {
    stream_->resume();
    if (call->body_ended_) stream_->notify_when_flushed();
  }
  if (callbacks->on_end) callbacks->on_end(trailers);
  if (!call->connection_) call->report_writable();
}

void ClientConnection::on_flushed() {
  if (!call_ || stage_ != Stage::done) return;
  const auto self = shared_from_this();
  const CallPtr call = call_;
  conclude();
  call->report_writable();
}

void ClientConnection::conclude() {
  if (!keep_alive_) return void(close());
  std::exchange(call_, nullptr)->connection_ = nullptr;
  origin_->release(*this);
}

void ClientConnection::on_end() {
  const auto self = shared_from_this();
  if (call_ && stage_ == Stage::body && parser_.finish() == Parser::Event::end) return on_response_end(true);
  lose(heard_ ? bad_response(Fault::truncated)
              : write_failure_.value_or(Error::system(ECONNRESET, "read response")));
}

void ClientConnection::on_error(Error error) {
  const auto self = shared_from_this();
  const bool awaits_response = call_ && (stage_ == Stage::head || stage_ == Stage::body);
  if (!awaits_response || ends_reading(error)) return lose(error);
  // A server that refuses a body and closes has still sent its reason, which the other direction will bring.
  write_failure_ = error;
  watch_server();
}

// A server may close an idle connection just as a request sets out, and nobody can tell whether it was seen.
void ClientConnection::lose(Error error) {
  call_ && reused_ && !heard_ && call_->repeatable_ ? origin_->retry(*this) : fail(error);
}

void ClientConnection::fail(Error error) {
  if (const CallPtr call = close()) call->fail(error);
}

CallPtr ClientConnection::close() {
  const auto self = shared_from_this();
  ClientOrigin* const origin = origin_;
  CallPtr call = sever();
  if (origin) origin->remove(*this, !call);
  return call;
}

CallPtr ClientConnection::sever() {
  origin_ = nullptr;
  connector_ = nullptr;
  timer_.stop();
  if (auto* const secured = std::exchange(tls_, nullptr)) secured->set_observer(nullptr);
  if (stream_) {
    stream_->pause();
    stream_->set_handler(nullptr);
  }
  if (call_) call_->connection_ = nullptr;
  return std::exchange(call_, nullptr);
}

}  // namespace eddy::http
