#include <eddy/http/server_protocol.h>

#include <algorithm>

namespace eddy::http {

ServerProtocol::ServerProtocol(Loop& loop, const ServerOptions& options)
    : parser_(MessageKind::request, options.parser),
      timer_(loop, [this] { on_timer(); }),
      timeouts_(options.timeouts),
      since_(loop.update_time()),
      max_pipelined_(std::max<std::uint32_t>(options.max_pipelined, 1)) {
  update_timer();
}

void ServerProtocol::receive(std::string_view data) {
  if (stage_ != Stage::parsing) {
    dropped_input_ = true;
  } else if (input_ || blocked_) {
    backlog_.append(data);
    if (!input_) set_reading(false);
  } else {
    process(data);
  }
}

void ServerProtocol::receive_end() {
  peer_ended_ = true;
  if (!input_ && !blocked_) report_end();
}

// Parses `data` and then the backlog, until one of them has to wait.
void ServerProtocol::process(std::string_view data) {
  const Sentinel self(timer_);
  Buffer owned;  // Hooks may add to the backlog, which must not move the bytes that they are looking at.
  input_ = &data;
  blocked_ = retry_due_ = false;
  do {
    if (data.empty() && !backlog_.empty()) {
      owned = std::move(backlog_);
      data = owned.view().substr(std::exchange(backlog_used_bytes_, 0));
    }
    if (!parse(data, self)) return;
  } while (stage_ == Stage::parsing && !blocked_ && !backlog_.empty());
  input_ = nullptr;

  if (stage_ != Stage::parsing) {
    dropped_input_ |= !data.empty();
  } else if (!data.empty()) {
    if (owned.empty()) {
      owned.append(data);
    } else {
      backlog_used_bytes_ = owned.size() - data.size();
    }
    owned.append(backlog_.view());
    backlog_ = std::move(owned);
  }
  if (stage_ != Stage::stopped) set_reading(backlog_.empty());
  update_timer();
  if (peer_ended_ && !blocked_) report_end();
}

// False if a hook destroyed this object.
[[gnu::flatten]] bool ServerProtocol::parse(std::string_view& input, const Sentinel& self) {
  const std::string_view packet = input;
  while (stage_ == Stage::parsing) {
    const bool starting = parser_.between_messages();
    blocked_ = starting ? !input.empty() && (unanswered_ >= max_pipelined_ || congested())
                        : body_held_ && !parser_.in_head();
    if (blocked_) break;

    const Parser::Event event = parser_.next(input);
    if (starting && !parser_.between_messages()) {
      since_ = timer_.loop().now();
      fresh_ = false;
    }
    switch (event) {
      case Parser::Event::need_more:
        return true;
      case Parser::Event::head:
        ++unanswered_;
        keep_alive_ = parser_.head().keep_alive;
        body_held_ = false;
        on_request(parser_.head());
        if (!self.alive() || (parser_.between_messages() && !finish_request(input, self))) return false;
        break;
      case Parser::Event::body:
        on_body(parser_.body());
        if (!self.alive()) return false;
        break;
      case Parser::Event::end:
        on_request_end(parser_.trailers());
        if (!self.alive() || !finish_request(input, self)) return false;
        break;
      case Parser::Event::error:
        drop_input();
        on_fault(parser_.fault(), packet, packet.size() - input.size());
        return self.alive();
    }
  }
  return true;
}

bool ServerProtocol::finish_request(std::string_view& input, const Sentinel& self) {
  if (stage_ != Stage::parsing) return true;
  since_ = timer_.loop().now();
  if (!upgrading_) {
    if (!keep_alive_) drop_input();
    return true;
  }
  Buffer leftover(std::exchange(input, {}));
  leftover.append(backlog_.view());
  stop();
  on_upgrade(leftover.view());
  return self.alive();
}

std::optional<std::string_view> ServerProtocol::take_whole_body(std::size_t max_bytes) noexcept {
  return parser_.take_whole_body(*input_, max_bytes);
}

void ServerProtocol::report_end() {
  if (stage_ == Stage::stopped) return;
  if (stage_ == Stage::lingering) {
    stop();
    return on_lingered();
  }
  if (std::exchange(end_reported_, true)) return;
  const Parser::Event event = stage_ == Stage::parsing ? parser_.finish() : Parser::Event::need_more;
  drop_input();
  const Sentinel self(timer_);
  if (event == Parser::Event::error) on_fault(parser_.fault(), {}, 0);
  if (event == Parser::Event::end) on_request_end({});
  if (self.alive() && stage_ == Stage::dropping) on_peer_end();
}

void ServerProtocol::hold_body(bool held) {
  body_held_ = held;
  if (!held) retry();
}

void ServerProtocol::finish_response(bool last) {
  if (unanswered_ > 0) --unanswered_;
  if (stage_ != Stage::parsing) return;
  answered_ = true;
  if (last) drop_input();
  retry();
}

void ServerProtocol::retry() {
  if (input_) return;
  retry_due_ |= blocked_;
  update_timer();
}

[[gnu::noinline]] void ServerProtocol::drop_input() {
  stage_ = Stage::dropping;
  dropped_input_ |= !backlog_.empty();
  backlog_ = {};
  backlog_used_bytes_ = 0;
  set_reading(true);
}

void ServerProtocol::linger(Duration limit) {
  if (stage_ == Stage::stopped) return;
  drop_input();
  stage_ = Stage::lingering;
  since_ = timer_.loop().update_time() + limit;
  blocked_ = false;
  retry_due_ = peer_ended_;
  update_timer();
}

void ServerProtocol::stop() noexcept {
  stage_ = Stage::stopped;
  backlog_ = {};
  timer_.stop();
}

void ServerProtocol::set_reading(bool wanted) {
  if (std::exchange(reading_, wanted) != wanted) on_reading(wanted);
}

void ServerProtocol::set_timeouts(const Timeouts& timeouts) {
  timeouts_ = timeouts;
  update_timer();
}

bool ServerProtocol::idle() const noexcept {
  return !fresh_ && unanswered_ == 0 && parser_.between_messages() && backlog_.empty() &&
         (!input_ || input_->empty());
}

bool ServerProtocol::has_unread_input() const noexcept {
  return !peer_ended_ &&
         (dropped_input_ || !parser_.between_messages() || !backlog_.empty() || (input_ && !input_->empty()));
}

std::optional<TimePoint> ServerProtocol::deadline() const noexcept {
  if (stage_ == Stage::lingering) return since_;
  if (stage_ != Stage::parsing) return std::nullopt;
  constexpr Duration off{};
  Duration limit = off;
  if (fresh_ || !parser_.between_messages()) {
    limit = timeouts_.request;
    const bool in_head = fresh_ || parser_.in_head();
    if (in_head && timeouts_.head != off && (limit == off || timeouts_.head < limit)) limit = timeouts_.head;
  } else if (idle()) {
    limit = timeouts_.idle;
  }
  if (limit == off) return std::nullopt;
  return since_ + std::min(limit, TimePoint::max() - since_);
}

// A timer that is no longer needed is left to fire, since the next response would only start it again.
[[gnu::noinline]] void ServerProtocol::update_timer() {
  if (stage_ == Stage::stopped) return;
  // The handler may have run for long, and that time is not the peer's to pay for.
  if (std::exchange(answered_, false) && stage_ == Stage::parsing && idle())
    since_ = timer_.loop().update_time();
  timer_.set_referenced(retry_due_);  // While the transport is paused, nothing else keeps the loop running.
  if (retry_due_) return timer_.start_at(timer_.loop().now());
  if (const std::optional<TimePoint> due = deadline()) timer_.start_at(*due);
}

void ServerProtocol::on_timer() {
  if (retry_due_) return process({});
  const std::optional<TimePoint> due = deadline();
  if (!due) return;
  if (*due > timer_.loop().now()) return timer_.start_at(*due);
  if (stage_ == Stage::lingering) return report_end();
  if (idle()) return on_idle_timeout();
  drop_input();
  blocked_ = false;
  on_fault(Fault::timeout, {}, 0);
}

}  // namespace eddy::http
