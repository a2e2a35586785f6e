#include "web/response_state.h"
#include "web/syntax.h"

namespace eddy::web {
namespace {

/// Below this, a copy is cheaper than an allocation for the owner.
constexpr std::size_t min_kept_bytes = 4096;

thread_local std::unique_ptr<Response::State> spare_state;

/// `content_type` outlives the response.
void fill(Response::State& state, std::string_view content_type, Content& body) {
  state.fields.push_back({"Content-Type", content_type});
  if (body.given.empty() && body.lent.size() <= max_queued_body_bytes) {
    state.body = state.arena.copy(body.lent);
  } else {
    state.given = body.given.empty() ? Bytes::copy(body.lent) : std::move(body.given);
    state.body = state.given.view();
  }
}

}  // namespace

Bytes to_bytes(std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {*owner, owner};
}

Content::Content(std::string&& text) {
  if (text.size() < min_kept_bytes) {
    lent = text;
  } else {
    given = to_bytes(std::move(text));
  }
}

Response::Response(unsigned status) : state_(spare_state.release()) {
  if (!state_) state_.reset(new State);
  state_->status = status;
}

Response::Response(unsigned status, std::string_view content_type, Content body) : Response(status) {
  fill(*state_, state_->arena.copy(content_type), body);
}

void Response::Recycle::operator()(State* state) const noexcept {
  state->fields.clear();
  state->arena.clear();
  state->body = {};
  state->given = {};
  state->stream.reset();
  state->endless = false;
  if (state->upgrade) state->upgrade = nullptr;
  spare_state.reset(state);
}

unsigned Response::status() const noexcept { return state_->status; }
void Response::set_status(unsigned status) noexcept { state_->status = status; }
std::string_view Response::body() const noexcept { return state_->body; }
http::Fields Response::headers() const noexcept { return {state_->fields.data(), state_->fields.size()}; }

std::optional<std::string_view> Response::header(std::string_view name) const noexcept {
  return find_field(headers(), name);
}

void Response::add_header(std::string_view name, std::string_view value) {
  state_->fields.push_back({state_->arena.copy(name), state_->arena.copy(value)});
}

void Response::remove_header(std::string_view name) noexcept {
  std::erase_if(state_->fields, [name](const http::Field& field) { return same_name(field.name, name); });
}

void Response::set_header(std::string_view name, std::string_view value) {
  if (!same_name(name, "set-cookie")) remove_header(name);
  add_header(name, value);
}

[[gnu::flatten]] Response text(Content body, unsigned status) {
  Response response(status);
  fill(response.state(), "text/plain; charset=utf-8", body);
  return response;
}

Response html(Content body, unsigned status) {
  Response response(status);
  fill(response.state(), "text/html; charset=utf-8", body);
  return response;
}

Response status(unsigned status) {
  const bool bare = http::status_forbids_body(status) || status == 205;
  return bare ? Response(status) : text(http::reason_phrase(status), status);
}

Response redirect(std::string_view location, unsigned status) {
  return Response(status).with_header("Location", location);
}

Response stream(Flux<Bytes> body, std::string_view content_type, std::optional<std::uint64_t> length) {
  Response response;
  response.add_header("Content-Type", content_type);
  if (length) response.add_header("Content-Length", std::to_string(*length));
  response.state().stream = std::move(body);
  return response;
}

Response stream(const Flux<std::string>& body, std::string_view content_type) {
  return stream(body.map(to_bytes), content_type);
}

}  // namespace eddy::web
