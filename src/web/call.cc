#include "web/call.h"

#include <eddy/async/sleep.h>
#include <eddy/http/server_connection.h>

#include "web/response_state.h"
#include "web/syntax.h"

namespace eddy::web {

Call::Engagement::Engagement(Call& call) : call_(call.shared_from_this()) {
  call.retain();
  ++call.engagements_;
  call.service_->add_call(call);
}

Call::Engagement::~Engagement() {
  if (call_ && --call_->engagements_ == 0) call_->service_->remove_call(*call_);
}

[[gnu::flatten]] void Call::dispatch(const http::Head& head, Socket& socket) {
  head_ = &head;
  socket_ = &socket;
  declared_bytes_ = head.framing == http::Framing::length ? head.content_length : 0;
  parameters_.clear();
  arena_.clear();
  split_target();
  route_ = &service_->routes->find(head.method, path_, {parameters_, arena_});
  if (route_->suspends) return spawn(respond_later(Engagement(*this)));

  if (route_->chain.empty()) return send(run_handler());
  std::size_t step = 0;
  std::optional<Response> response = enter(step);
  if (!response) response = run_handler();
  leave(step, 0, *response);
  send(std::move(*response));
}

void Call::split_target() noexcept {
  std::string_view target = head_->target;
  const std::size_t mark = index_of(target, '?');
  query_ = target.substr(std::min(mark + 1, target.size()));
  path_ = target = target.substr(0, mark);
  if (target.starts_with('/')) return;
  if (const std::size_t scheme_end = target.find("://"); scheme_end != std::string_view::npos) {
    const std::size_t slash = target.find('/', scheme_end + 3);
    path_ = slash == std::string_view::npos ? "/" : target.substr(slash);
  }
}

[[gnu::noinline]] void Call::retain() {
  if (head_ == &own_head_) return;
  reusable_ = false;
  own_head_ = *head_;
  own_head_.method = arena_.copy(head_->method);
  own_head_.target = arena_.copy(head_->target);
  arena_.copy(head_->fields, own_fields_);
  own_head_.fields = {own_fields_.data(), own_fields_.size()};
  head_ = &own_head_;
  authority_ = arena_.copy(authority_);
  for (std::string_view& value : parameters_) value = arena_.copy(value);
  split_target();
  if (!head_->has_body()) end_input({});
  hold_transport();
}

[[gnu::noinline]] void Call::spawn(Task<void> task) {
  if (!tasks_) tasks_.emplace();
  tasks_->spawn_now(std::move(task));
}

Task<void> Call::respond_later(Engagement call) { call->send(co_await call->run_from(0)); }

Task<Response> Next::operator()() const { return call_.run_from(step_); }

Task<Response> Call::run_from(std::size_t first) {
  std::size_t step = first;
  std::optional<Response> response = enter(step);
  const bool at_handler = step == route_->chain.size();
  if (!response && at_handler && route_->handler.immediate_) response = run_handler();
  if (!response) {
    try {
      Task<Reply> task = at_handler ? route_->handler.suspending_(*this)
                                    : route_->chain[step]->around(*this, Next(*this, step + 1));
      Reply reply = co_await task;
      response = reply ? std::move(*reply) : answer(reply.error());
    } catch (...) {
      response = answer_exception();
    }
  }
  leave(step, first, *response);
  co_return std::move(*response);
}

/// Advances `step` to the next middleware that needs a coroutine, or that answers, or to the handler.
[[gnu::noinline]] std::optional<Response> Call::enter(std::size_t& step) {
  for (; step < route_->chain.size() && !route_->chain[step]->around; ++step) {
    if (!route_->chain[step]->before) continue;
    try {
      if (std::optional<Response> response = route_->chain[step]->before(*this)) return response;
    } catch (...) {
      return answer_exception();
    }
  }
  return std::nullopt;
}

/// Goes back over the steps from `first` that enter() has passed.
[[gnu::noinline]] void Call::leave(std::size_t step, std::size_t first, Response& response) {
  while (step-- > first) {
    if (!route_->chain[step]->after) continue;
    try {
      route_->chain[step]->after(*this, response);
    } catch (...) {
      response = answer_exception();
    }
  }
}

Response Call::run_handler() {
  try {
    Reply reply = route_->handler.immediate_(*this);
    return reply ? std::move(*reply) : answer(reply.error());
  } catch (...) {
    return answer_exception();
  }
}

[[gnu::cold, gnu::noinline]] Response Call::answer(Error error) {
  if (error.code.category() == status_category()) {
    const auto code = static_cast<unsigned>(error.code.value());
    return code == rejected_status_ && !rejection_.empty() ? web::text(rejection_, code) : status(code);
  }
  if (!aborted_) log(error.message());
  return status(500);
}

[[gnu::cold, gnu::noinline]] Response Call::answer_exception() {
  log_exception();
  return status(500);
}

void Call::log_exception() const {
  try {
    throw;
  } catch (const std::exception& exception) {
    log(exception.what());
  } catch (...) {
    log("An exception that is no std::exception");
  }
}

// Without the query, which may hold secrets.
void Call::log(std::string_view problem) const {
  service_->log(std::string(method()).append(" ").append(path_).append(": ").append(problem));
}

void Call::send(Response response) {
  if (aborted_) return;
  Response::State& state = response.state();
  if (state.upgrade && state.status == 101) {
    std::ignore = peer();
    state.upgrade(*this, response.headers());
    return finish();
  }
  if (state.given.size() > max_queued_body_bytes && !http::status_forbids_body(state.status)) {
    response.set_header("Content-Length", std::to_string(state.given.size()));
    state.stream = Flux<Bytes>::just(state.given);
  }
  if (state.stream) return send_stream(std::move(response));
  send_whole(response);
  finish();
}

void Call::send_whole(const Response& response) {
  const Response::State& state = response.state();
  const Result<void> sent = send_head(state.status, {state.fields.data(), state.fields.size()}, &state.body);
  if (sent || sent.error().is(ECONNRESET)) return;
  const Response failure = answer(sent.error());
  std::ignore = send_head(failure.status(), failure.headers(), &failure.state().body);
}

[[gnu::noinline]] void Call::send_stream(Response response) {
  const Engagement self(*this);
  streaming_.emplace(*this);
  const Flux<Bytes> body = std::move(*response.state().stream);
  const bool endless = response.state().endless;
  const bool bare = method() == "HEAD" || http::status_forbids_body(response.status());
  unsent_head_ = std::move(response);
  if (bare || (endless && service_->draining())) return on_output_end({});
  if (endless) {
    on_wind_down = [this] {
      stop_output();
      on_output_end({});
    };
  }
  try {
    start_output(body);
  } catch (...) {
    log_exception();
    on_output_end(reject(500));
  }
}

Result<void> Call::begin_stream() {
  if (!unsent_head_) return {};
  EDDY_TRY(send_head(unsent_head_->status(), unsent_head_->headers(), nullptr));
  unsent_head_.reset();
  return {};
}

Result<void> Call::write_part(std::string_view data) {
  EDDY_TRY(begin_stream());
  return send_part(data);
}

void Call::on_stalled(bool stalled) {
  const Duration limit = service_->options.send_timeout;
  if (!stalled || limit == Duration::zero()) return stall_timer_.reset();
  if (stall_timer_) return;
  // The wait for earlier responses of a pipeline is not the client's doing.
  const bool counts = !exchange() || exchange()->has_turn();
  stall_timer_ = std::make_unique<Timer>(this_loop(), [this, counts] { on_long_stall(counts); });
  stall_timer_->start_at(detail::deadline_after(limit));
}

void Call::on_long_stall(bool counts) {
  stall_timer_.reset();
  if (!counts) return on_stalled(true);
  stop_output();
  on_output_end(Error::system(ETIMEDOUT, "send"));
}

void Call::on_output_end(Result<void> outcome) {
  if (outcome) outcome = begin_stream();
  if (outcome) outcome = send_end();
  if (!outcome && unsent_head_) {
    send_whole(answer(outcome.error()));
  } else if (!outcome) {
    log("The response was cut off: " + outcome.error().message());
    break_off();
  }
  finish();
}

Error Call::refuse_input() {
  refused_ = true;
  return reject(413);
}

bool Call::input_refused() const noexcept {
  return refused_ || (!body_wanted_ && declared_bytes_ > service_->options.max_body_bytes);
}

/// It may destroy the call.
void Call::finish() {
  if (reusable_) return;
  const std::optional<Engagement> streaming = std::move(streaming_);
  streaming_.reset();
  socket_ = nullptr;
  unsent_head_.reset();
  stall_timer_.reset();
  on_wind_down = nullptr;
  if (!aborted_) discard_input();
  end_input(Error::system(ECANCELED, "read body"));
}

void Call::abort(Error reason) {
  if (std::exchange(aborted_, true)) return;
  const std::shared_ptr<Call> self = shared_from_this();
  socket_ = nullptr;
  if (tasks_) tasks_->cancel();
  stop_output();
  end_input(reason);
  finish();
}

void Call::wind_down() {
  if (on_wind_down) std::exchange(on_wind_down, nullptr)();
}

}  // namespace eddy::web
