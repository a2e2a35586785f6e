#include "websocket/negotiation.h"

#include <algorithm>

#include "http/scan.h"

namespace eddy::websocket {
namespace {

constexpr std::string_view extension_name = "permessage-deflate";
constexpr int min_window_bits = 8;
constexpr int max_window_bits = 15;

// What is said about the messages that one side sends.
struct Side {
  bool no_takeover = false;
  bool names_window = false;
  std::optional<int> window_bits;

  [[nodiscard]] DeflateTerms terms() const { return {!no_takeover, window_bits.value_or(max_window_bits)}; }
};

struct Parameters {
  Side server;
  Side client;
};

// Removes the text up to the first `separator` that is outside quotes, and returns it without its padding.
std::string_view take_until(std::string_view& text, char separator) {
  std::size_t end = 0;
  for (bool quoted = false; end < text.size() && (quoted || text[end] != separator); ++end) {
    if (text[end] == '"') quoted = !quoted;
    if (quoted && text[end] == '\\') ++end;
  }
  const std::string_view item = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return http::without_blanks(item);
}

std::optional<int> parse_window_bits(std::string_view value) {
  if (value.size() > 2 && value.front() == '"' && value.back() == '"')
    value = value.substr(1, value.size() - 2);
  for (int bits = min_window_bits; bits <= max_window_bits; ++bits) {
    if (value == std::to_string(bits)) return bits;
  }
  return std::nullopt;
}

// Nothing for another extension, or for a parameter that is unknown, repeated or out of range.
std::optional<Parameters> parse(std::string_view element) {
  if (take_until(element, ';') != extension_name) return std::nullopt;
  Parameters parameters;
  while (!element.empty()) {
    std::string_view parameter = take_until(element, ';');
    const bool has_value = parameter.find('=') != std::string_view::npos;
    std::string_view name = take_until(parameter, '=');
    if (!name.starts_with("server_") && !name.starts_with("client_")) return std::nullopt;
    Side& side = name.front() == 's' ? parameters.server : parameters.client;
    name.remove_prefix(name.find('_') + 1);
    if (name == "no_context_takeover" && !has_value && !side.no_takeover) {
      side.no_takeover = true;
    } else if (name == "max_window_bits" && !side.names_window) {
      side.names_window = true;
      side.window_bits = parse_window_bits(take_until(parameter, ';'));
      if (!side.window_bits && (has_value || &side == &parameters.server)) return std::nullopt;
    } else {
      return std::nullopt;
    }
  }
  return parameters;
}

std::string format(const Parameters& parameters) {
  std::string text(extension_name);
  for (const auto& [prefix, side] :
       {std::pair{"; server_", parameters.server}, {"; client_", parameters.client}}) {
    if (side.no_takeover) text.append(prefix).append("no_context_takeover");
    if (side.names_window) text.append(prefix).append("max_window_bits");
    if (side.window_bits) text.append("=").append(std::to_string(*side.window_bits));
  }
  return text;
}

Side describe(DeflateTerms terms, bool always_name_window = false) {
  const bool named = always_name_window || terms.window_bits < max_window_bits;
  return {!terms.context_takeover, named, named ? std::optional(terms.window_bits) : std::nullopt};
}

DeflateTerms stricter(DeflateTerms a, DeflateTerms b) {
  return {a.context_takeover && b.context_takeover, std::min(a.window_bits, b.window_bits)};
}

}  // namespace

bool is_valid(const DeflateOptions& options) noexcept {
  const auto [least, most] = std::minmax(options.incoming.window_bits, options.outgoing.window_bits);
  return least >= min_window_bits && most <= max_window_bits && options.level >= 0 && options.level <= 9;
}

std::string offer_deflate(const DeflateOptions& wanted) {
  Parameters offer{describe(wanted.incoming), describe(wanted.outgoing)};
  offer.client.names_window = true;  // Even without a value, which lets the server choose one.
  return format(offer);
}

std::optional<DeflateAnswer> answer_deflate(std::string_view offers, const DeflateOptions& wanted) {
  while (!offers.empty()) {
    const std::optional<Parameters> offer = parse(take_until(offers, ','));
    if (!offer) continue;
    // A client's window can be limited only if it says so.
    if (wanted.incoming.window_bits < max_window_bits && !offer->client.names_window) continue;
    DeflateOptions agreed = wanted;
    agreed.outgoing = stricter(wanted.outgoing, offer->server.terms());
    agreed.incoming = stricter(wanted.incoming, offer->client.terms());
    return DeflateAnswer{
        agreed, format({describe(agreed.outgoing, offer->server.names_window), describe(agreed.incoming)})};
  }
  return std::nullopt;
}

std::optional<DeflateOptions> confirm_deflate(std::string_view answer, const DeflateOptions& wanted) {
  const std::optional<Parameters> parameters = parse(take_until(answer, ','));
  if (!parameters || !answer.empty()) return std::nullopt;
  if (parameters->client.names_window && !parameters->client.window_bits) return std::nullopt;
  DeflateOptions agreed = wanted;
  agreed.incoming = parameters->server.terms();
  agreed.outgoing = stricter(wanted.outgoing, parameters->client.terms());
  if (stricter(agreed.incoming, wanted.incoming) != agreed.incoming) return std::nullopt;
  return agreed;
}

}  // namespace eddy::websocket
