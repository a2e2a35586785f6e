#pragma once

#include <eddy/http2/protocol.h>

// What makes a message malformed (RFC 9113, sections 8.1 to 8.5). nghttp2 can check this itself, but
// versions 1.67 and 1.68 then end the whole connection, so that one bad request through a proxy would fail
// all those beside it.

namespace eddy::http2 {

enum class FieldVerdict : std::uint8_t {
  valid,
  invalid,    ///< The message is sound without it.
  malformed,  ///< The message is not.
};

/// The fields of HTTP/1 that HTTP/2 forbids, but for a request's "te: trailers" (section 8.2.2).
[[nodiscard]] bool concerns_one_hop(std::string_view lower_case_name) noexcept;

[[nodiscard]] FieldVerdict judge_field(Field field, bool allow_padded_values) noexcept;

/// Follows the message that arrives on one stream. Each check returns false if it is malformed.
class MessageCheck {
 public:
  /// For a response, the request that it answers.
  void expect_response_to(Fields request) noexcept;

  [[nodiscard]] bool request(Fields fields, bool allow_extended_connect) noexcept;
  [[nodiscard]] static bool promise(Fields fields) noexcept;

  /// A head after the request's: a response, informational or final, or trailers. Nothing if it is malformed.
  [[nodiscard]] std::optional<HeadKind> later_head(Fields fields, bool last) noexcept;

  [[nodiscard]] bool body(std::size_t size) noexcept;
  [[nodiscard]] bool end() const noexcept { return body_may_follow_ && owed_bytes_.value_or(0) == 0; }

 private:
  enum class Method : std::uint8_t { other, head, connect };

  std::optional<std::uint64_t> owed_bytes_;
  Method method_ = Method::other;
  bool body_may_follow_ = false;
};

}  // namespace eddy::http2
