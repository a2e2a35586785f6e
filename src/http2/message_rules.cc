#include "http2/message_rules.h"

#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <utility>

namespace eddy::http2 {
namespace {

using std::string_view;

bool passes(int (*check)(const std::uint8_t*, std::size_t), string_view text) noexcept {
  return check(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()) != 0;
}

bool is_pseudo(string_view name) noexcept { return name.starts_with(':'); }

bool is_scheme(string_view text) noexcept {
  const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  const auto may_follow = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '+' || c == '-' || c == '.';
  };
  return is_letter(text.front()) && std::ranges::all_of(text, may_follow);
}

bool is_pseudo_value(Field field) noexcept {
  const auto [name, value] = field;
  if (value.empty()) return false;
  if (name == ":path") return passes(nghttp2_check_path, value);
  if (name == ":authority") return passes(nghttp2_check_authority, value);
  if (name == ":scheme") return is_scheme(value);
  if (name == ":method") return http::is_token(value);
  return passes(nghttp2_check_header_value_rfc9113, value);
}

std::optional<std::uint64_t> to_number(string_view digits) noexcept {
  std::uint64_t number = 0;
  return http::parse_content_length(digits, number) == http::Fault::none ? std::optional(number)
                                                                         : std::nullopt;
}

/// The fields that decide what a block means. An absent one is empty.
struct Summary {
  string_view method, scheme, authority, path, protocol, status, host;
  std::optional<std::uint64_t> content_length;
  std::size_t pseudo_fields = 0;

  string_view* slot_for(string_view name) noexcept {
    if (name == ":method") return &method;
    if (name == ":scheme") return &scheme;
    if (name == ":authority") return &authority;
    if (name == ":path") return &path;
    if (name == ":status") return &status;
    return name == ":protocol" ? &protocol : nullptr;
  }

  /// False if a field is repeated, unknown, out of place or no number.
  bool read(Fields fields) noexcept {
    for (; pseudo_fields < fields.size() && is_pseudo(fields[pseudo_fields].name); ++pseudo_fields) {
      string_view* slot = slot_for(fields[pseudo_fields].name);
      if (!slot || !std::exchange(*slot, fields[pseudo_fields].value).empty()) return false;
    }
    for (const auto& [name, value] : fields.subspan(pseudo_fields)) {
      if (is_pseudo(name)) return false;
      if (name == "host" && (value.empty() || !std::exchange(host, value).empty())) return false;
      if (name != "content-length") continue;
      if (content_length) return false;
      content_length = to_number(value);
      if (!content_length) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_request() const noexcept {
    if (method.empty() || !status.empty()) return false;
    if (method == "CONNECT" && protocol.empty()) return !authority.empty() && scheme.empty() && path.empty();
    if (!protocol.empty() && (method != "CONNECT" || authority.empty())) return false;
    if (scheme.empty() || path.empty() || (authority.empty() && host.empty())) return false;
    if (path.starts_with('/') || (path == "*" && method == "OPTIONS")) return true;
    return !http::equals_ignoring_case(scheme, "http") && !http::equals_ignoring_case(scheme, "https");
  }
};

}  // namespace

bool concerns_one_hop(string_view name) noexcept {
  return name == "connection" || name == "keep-alive" || name == "proxy-connection" ||
         name == "transfer-encoding" || name == "upgrade" || name == "te";
}

FieldVerdict judge_field(Field field, bool allow_padded_values) noexcept {
  const auto [name, value] = field;
  if (is_pseudo(name)) return is_pseudo_value(field) ? FieldVerdict::valid : FieldVerdict::malformed;
  if (!passes(nghttp2_check_header_name, name)) {
    const bool has_capital = std::ranges::any_of(name, [](char c) { return c >= 'A' && c <= 'Z'; });
    return has_capital ? FieldVerdict::malformed : FieldVerdict::invalid;
  }
  if (concerns_one_hop(name) && !(name == "te" && http::equals_ignoring_case(value, "trailers")))
    return FieldVerdict::malformed;
  const auto check = name == "host"        ? nghttp2_check_authority
                     : allow_padded_values ? nghttp2_check_header_value
                                           : nghttp2_check_header_value_rfc9113;
  return passes(check, value) ? FieldVerdict::valid : FieldVerdict::invalid;
}

void MessageCheck::expect_response_to(Fields request) noexcept {
  const std::optional<string_view> method = request.find(":method");
  method_ = method == "HEAD" ? Method::head : method == "CONNECT" ? Method::connect : Method::other;
}

bool MessageCheck::request(Fields fields, bool allow_extended_connect) noexcept {
  Summary head;
  if (!head.read(fields) || !head.is_request() || (!head.protocol.empty() && !allow_extended_connect))
    return false;
  if (head.method != "CONNECT") owed_bytes_ = head.content_length;
  return body_may_follow_ = true;
}

bool MessageCheck::promise(Fields fields) noexcept {
  Summary head;
  return head.read(fields) && head.is_request() && head.method != "CONNECT";
}

std::optional<HeadKind> MessageCheck::later_head(Fields fields, bool last) noexcept {
  Summary head;
  if (!head.read(fields)) return std::nullopt;
  if (body_may_follow_)
    return last && head.pseudo_fields == 0 ? std::optional(HeadKind::trailers) : std::nullopt;

  const std::uint64_t status = head.status.size() == 3 ? to_number(head.status).value_or(0) : 0;
  if (head.pseudo_fields != 1 || status < 100 || status == 101) return std::nullopt;
  if (status < 200) return HeadKind::informational;
  body_may_follow_ = true;
  if (method_ == Method::connect && status < 300) return HeadKind::response;
  owed_bytes_ = method_ == Method::head || http::status_forbids_body(status) ? 0 : head.content_length;
  return HeadKind::response;
}

bool MessageCheck::body(std::size_t size) noexcept {
  if (!body_may_follow_ || (owed_bytes_ && size > *owed_bytes_)) return false;
  if (owed_bytes_) *owed_bytes_ -= size;
  return true;
}

}  // namespace eddy::http2
