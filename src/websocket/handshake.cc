#include <eddy/crypto/hash.h>
#include <eddy/crypto/random.h>
#include <eddy/text/digits.h>
#include <eddy/url/url.h>
#include <eddy/websocket/handshake.h>

#include <algorithm>

#include "websocket/negotiation.h"

namespace eddy::websocket {
namespace {

using http::Field;
using http::Head;

constexpr std::size_t key_bytes = 16;

Error bad_handshake(Fault fault) noexcept { return make_error(fault, "handshake"); }

// All the fields of one name, as a list. One that must come only once then fails its check if it is repeated.
std::string joined(const Head& head, std::string_view lower_case_name) {
  std::string list;
  for (const Field& field : head.fields) {
    if (http::equals_ignoring_case(field.name, lower_case_name))
      list.append(list.empty() ? "" : ", ").append(field.value);
  }
  return list;
}

bool is_key(std::string_view key) noexcept {
  char bytes[key_bytes];
  const std::span digits(reinterpret_cast<const std::uint8_t*>(key.data()), key.size());
  return key.size() == text::base64_length(key_bytes, text::Base64::standard) &&
         text::parse_strict_base64(digits, bytes) == key_bytes;
}

Result<std::string> answer_to_key(const std::string& key) {
  static const Result<crypto::Digest> sha1 = crypto::Digest::find("sha1");
  EDDY_TRY(sha1);
  const Result<Buffer> hash = crypto::hash(*sha1, key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  EDDY_TRY(hash);
  return text::to_base64(hash->view());
}

Result<void> check(const HandshakeOptions& options) {
  if (!std::ranges::all_of(options.protocols, http::is_token)) return bad_handshake(Fault::protocol);
  if (options.deflate && !is_valid(*options.deflate)) return bad_handshake(Fault::extension);
  return {};
}

bool admits_origin(const Head& request, const std::vector<std::string>& allowed) {
  if (!request.fields.find("origin")) return true;
  const std::string origin = joined(request, "origin");
  if (std::ranges::any_of(allowed, [&](const std::string& entry) { return entry == "*" || entry == origin; }))
    return true;
  // The scheme is not compared: behind a proxy that ends TLS we cannot know our own.
  const std::optional<url::Url> page = url::Url::parse(origin);
  return page && page->has_host() &&
         http::equals_ignoring_case(joined(request, "host"), page->get(url::Part::host));
}

Fault check_request(const Head& request, const std::string& key, const HandshakeOptions& options) {
  if (!is_handshake(request) || request.method != "GET" || request.version_minor == 0 || request.has_body())
    return Fault::not_an_upgrade;
  if (joined(request, "sec-websocket-version") != "13") return Fault::version;
  if (!is_key(key)) return Fault::key;
  return admits_origin(request, options.origins) ? Fault::none : Fault::origin;
}

Error refuse(http::Exchange& exchange, Fault fault) {
  const Error error = bad_handshake(fault);
  const Field fields[] = {{"Content-Type", "text/plain"},
                          {"Connection", "Upgrade, close"},
                          {"Upgrade", "websocket"},
                          {"Sec-WebSocket-Version", "13"}};
  const unsigned status = fault == Fault::origin ? 403 : fault == Fault::version ? 426 : 400;
  std::ignore =
      exchange.respond(status, http::Fields(fields), error.code.message());  // The fault matters more.
  return error;
}

std::string choose_protocol(const std::string& offers, const std::vector<std::string>& ours) {
  for (const std::string& protocol : ours) {
    for (std::string_view rest = offers; !rest.empty();) {
      if (http::take_list_element(rest) == protocol) return protocol;
    }
  }
  return {};
}

// A client's handshake, while it awaits the response.
struct Attempt {
  HandshakeOptions options;
  std::string expected_answer;
  Function<void(Opened)> done;
  std::weak_ptr<http::Call> call;

  [[nodiscard]] Result<Agreement> read_response(const Head& response) const {
    if (!http::equals_ignoring_case(joined(response, "upgrade"), "websocket"))
      return bad_handshake(Fault::not_an_upgrade);
    if (joined(response, "sec-websocket-accept") != expected_answer)
      return bad_handshake(Fault::accept_mismatch);
    Agreement agreement{Role::client, joined(response, "sec-websocket-protocol")};
    if (!agreement.protocol.empty() && std::ranges::count(options.protocols, agreement.protocol) == 0)
      return bad_handshake(Fault::protocol);
    if (const std::string extensions = joined(response, "sec-websocket-extensions"); !extensions.empty()) {
      if (options.deflate) agreement.deflate = confirm_deflate(extensions, *options.deflate);
      if (!agreement.deflate) return bad_handshake(Fault::extension);
    }
    return agreement;
  }
};

http::ResponseCallbacks callbacks_for(const std::shared_ptr<Attempt>& attempt) {
  http::ResponseCallbacks callbacks;
  callbacks.on_head = [attempt](const Head& response) {
    attempt->call.lock()->abort();
    attempt->done(HandshakeError{bad_handshake(Fault::refused), response.status});
  };
  callbacks.on_error = [attempt](Error error) { attempt->done(HandshakeError{error}); };
  callbacks.on_upgrade = [attempt](const Head& response, std::unique_ptr<Stream> stream,
                                   std::string_view leftover) {
    Result<Agreement> agreement = attempt->read_response(response);
    if (!agreement) return attempt->done(HandshakeError{agreement.error(), response.status});
    attempt->done(std::make_unique<Connection>(std::move(stream), leftover, std::move(*agreement),
                                               attempt->options.connection));
  };
  return callbacks;
}

}  // namespace

bool is_handshake(const Head& request) noexcept {
  return request.upgrade && http::list_contains(request.fields.find("upgrade").value_or(""), "websocket");
}

Result<void> accept(const Head& request, http::Exchange& exchange, const HandshakeOptions& options,
                    Function<void(std::unique_ptr<Connection>)> opened, http::Fields fields) {
  EDDY_TRY(check(options));
  const std::string key = joined(request, "sec-websocket-key");
  if (const Fault fault = check_request(request, key, options); fault != Fault::none)
    return refuse(exchange, fault);
  const Result<std::string> answer = answer_to_key(key);
  EDDY_TRY(answer);

  std::vector<Field> all = {
      {"Upgrade", "websocket"}, {"Connection", "Upgrade"}, {"Sec-WebSocket-Accept", *answer}};
  const std::string protocol = choose_protocol(joined(request, "sec-websocket-protocol"), options.protocols);
  if (!protocol.empty()) all.push_back({"Sec-WebSocket-Protocol", protocol});
  std::optional<DeflateAnswer> deflate;
  if (options.deflate)
    deflate = answer_deflate(joined(request, "sec-websocket-extensions"), *options.deflate);
  if (deflate) all.push_back({"Sec-WebSocket-Extensions", deflate->field});
  all.insert(all.end(), fields.begin(), fields.end());

  const Agreement agreement{Role::server, protocol, deflate ? std::optional(deflate->agreed) : std::nullopt};
  return exchange.upgrade(
      101, {all.data(), all.size()},
      [agreement, limits = options.connection, opened = std::move(opened)](
          std::unique_ptr<Stream> stream, std::string_view leftover) mutable {
        opened(std::make_unique<Connection>(std::move(stream), leftover, agreement, limits));
      });
}

Result<http::CallPtr> connect(http::Client& client, http::Request request, const HandshakeOptions& options,
                              Function<void(Opened)> done) {
  EDDY_TRY(check(options));
  std::optional<url::Url> url = url::Url::parse(request.url);
  if (!url) return Error::system(EINVAL, "parse URL");
  const std::string_view scheme = url->get(url::Part::protocol);
  if (scheme != "ws:" && scheme != "wss:") return Error::system(EPROTONOSUPPORT, "use URL scheme");
  url->set(url::Part::protocol, scheme == "ws:" ? "http" : "https");

  char nonce[key_bytes];
  EDDY_TRY(crypto::fill_random(nonce));
  const std::string key = text::to_base64({nonce, sizeof nonce});
  const Result<std::string> answer = answer_to_key(key);
  EDDY_TRY(answer);

  std::vector<Field> all = {{"Upgrade", "websocket"},
                            {"Connection", "Upgrade"},
                            {"Sec-WebSocket-Version", "13"},
                            {"Sec-WebSocket-Key", key}};
  std::string protocols;
  for (const std::string& protocol : options.protocols)
    protocols.append(protocols.empty() ? "" : ", ").append(protocol);
  if (!protocols.empty()) all.push_back({"Sec-WebSocket-Protocol", protocols});
  const std::string extensions = options.deflate ? offer_deflate(*options.deflate) : "";
  if (options.deflate) all.push_back({"Sec-WebSocket-Extensions", extensions});
  all.insert(all.end(), request.fields.begin(), request.fields.end());

  const auto attempt = std::make_shared<Attempt>(Attempt{options, *answer, std::move(done)});
  Result<http::CallPtr> call = client.send(
      {.url = url->href(), .fields = {all.data(), all.size()}, .stream = std::move(request.stream)},
      callbacks_for(attempt));
  if (call) attempt->call = *call;
  return call;
}

}  // namespace eddy::websocket
