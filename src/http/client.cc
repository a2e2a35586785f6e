#include <eddy/url/url.h>

#include <charconv>

#include "http/client_origin.h"

namespace eddy::http {
namespace {

using url::Part;

constexpr std::size_t max_sessions = 128;

// What Client::fetch() has gathered so far.
struct Collector {
  Function<void(Result<Response>)> done;
  std::size_t max_body_bytes;
  std::weak_ptr<Call> call;
  Response response;

  void refuse() {
    call.lock()->abort();
    done(Error::system(EMSGSIZE, "read response body"));
  }
};

std::uint16_t port_of(const url::Url& url, bool secure) {
  const std::string_view digits = url.get(Part::port);
  std::uint16_t port = secure ? 443 : 80;
  std::from_chars(digits.data(), digits.data() + digits.size(), port);
  return port;
}

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

Client::Client(Loop& loop, Pool& pool, ClientOptions options)
    : loop_(loop), pool_(pool), options_(std::move(options)) {
  EDDY_ASSERT(options_.max_connections > 0);
}

Client::~Client() {
  // Releasing a callback may abort another call, which by then must not lead back here.
  std::vector<CallPtr> calls;
  for (const auto& [key, origin] : origins_) origin->abandon(calls);
  origins_.clear();
  for (const CallPtr& call : calls) call->abort();
}

std::size_t Client::connection_count() const noexcept {
  std::size_t count = 0;
  for (const auto& [key, origin] : origins_) count += origin->connection_count();
  return count;
}

void Client::keep_session(const std::string& origin, std::string_view session) {
  if (sessions_.size() == max_sessions && !sessions_.contains(origin)) sessions_.erase(sessions_.begin());
  sessions_[origin] = session;
}

Result<CallPtr> Client::send(Request request, ResponseCallbacks callbacks) {
  return start(std::move(request), std::move(callbacks), false);
}

Result<CallPtr> Client::begin(Request request, ResponseCallbacks callbacks) {
  return start(std::move(request), std::move(callbacks), true);
}

Result<CallPtr> Client::start(Request request, ResponseCallbacks callbacks, bool streamed) {
  const std::optional<url::Url> url = url::Url::parse(request.url);
  if (!url) return Error::system(EINVAL, "parse URL");
  const bool secure = url->get(Part::protocol) == "https:";
  if (!secure && url->get(Part::protocol) != "http:") return Error::system(EPROTONOSUPPORT, "use URL scheme");
  if (!url->get(Part::username).empty() || !url->get(Part::password).empty())
    return Error::system(EINVAL, "use credentials in a URL");

  const url::Offsets& at = url->offsets();
  const std::string_view path = url->href().substr(at.path_start, at.fragment_start - at.path_start);
  const CallPtr call = std::make_shared<Call>(loop_);
  EDDY_TRY(
      call->compose(request, url->get(Part::host), request.target.empty() ? path : request.target, streamed));
  call->callbacks_ = std::make_shared<ResponseCallbacks>(std::move(callbacks));
  if (secure && !options_.tls) {
    Result<tls::Context> context = tls::Context::create();
    EDDY_TRY(context);
    options_.tls = std::move(*context);
  }

  // Calls that bring their own streams go under a key that ends in a slash, so that the pool does not count
  // them.
  const std::string_view key =
      request.stream ? url->href().substr(0, at.path_start + 1) : url->href().substr(0, at.port_end);
  auto origin = origins_.find(key);
  if (origin == origins_.end()) {
    const std::string host(without_brackets(url->get(Part::hostname)));
    auto added = std::make_unique<ClientOrigin>(*this, std::string(key), host, port_of(*url, secure), secure);
    origin = origins_.emplace(key, std::move(added)).first;
  }
  EDDY_TRY(origin->second->submit(call, std::move(request.stream)));
  return call;
}

Result<CallPtr> Client::fetch(Request request, Function<void(Result<Response>)> done,
                              std::size_t max_body_bytes) {
  const auto collector = std::make_shared<Collector>(Collector{std::move(done), max_body_bytes});
  ResponseCallbacks callbacks;
  callbacks.on_head = [collector, bodiless = request.method == "HEAD"](const Head& head) {
    if (!bodiless && head.framing == Framing::length && head.content_length > collector->max_body_bytes)
      return collector->refuse();
    Response& response = collector->response;
    response.status = head.status;
    std::size_t text_bytes = 0;
    for (const Field& field : head.fields) text_bytes += field.name.size() + field.value.size();
    response.field_text_.prepare(text_bytes);  // All at once, so that the views stay where they are.
    const auto keep = [&text = response.field_text_](std::string_view part) {
      text.append(part);
      return text.view().substr(text.size() - part.size());
    };
    response.fields_.reserve(head.fields.size());
    for (const Field& field : head.fields) response.fields_.push_back({keep(field.name), keep(field.value)});
  };
  callbacks.on_data = [collector](std::string_view data) {
    Buffer& body = collector->response.body;
    data.size() > collector->max_body_bytes - body.size() ? collector->refuse() : body.append(data);
  };
  callbacks.on_end = [collector](Fields) { collector->done(std::move(collector->response)); };
  callbacks.on_error = [collector](Error error) { collector->done(error); };
  Result<CallPtr> call = send(std::move(request), std::move(callbacks));
  if (call) collector->call = *call;
  return call;
}

}  // namespace eddy::http
