#pragma once

#include <eddy/http/parser.h>

#include "runtime/js/js.h"

namespace eddy::js {

/// Turns fields into one string, which lib/internal/http/received-fields.ts reads when a program asks.
/// Making a JavaScript value for each name and value would cost more than the parsing.
class FieldPacker {
 public:
  /// The result is valid until the next call. A response's `reason` goes ahead of its fields.
  Latin1View pack(http::Fields fields, std::optional<std::string_view> reason = std::nullopt);

 private:
  Buffer packed_;
};

/// The rest of a head, as bits.
namespace head_bit {
inline constexpr int keep_alive = 1 << 0;
inline constexpr int upgrade = 1 << 1;
inline constexpr int lacks_host = 1 << 2;
inline constexpr int expects_continue = 1 << 3;
inline constexpr int expects_other = 1 << 4;
inline constexpr int declares_body = 1 << 5;
inline constexpr int ends_with_close = 1 << 6;
inline constexpr int version_shift = 8;  ///< Four bits of minor version, then four of major.
inline constexpr int code_shift = 16;    ///< A response's status, or a request's index in known_methods().
}  // namespace head_bit

[[nodiscard]] int head_bits(const http::Head& head) noexcept;

[[nodiscard]] http::ParserOptions parser_options(std::uint32_t max_head_bytes,
                                                 std::uint8_t strictness) noexcept;

}  // namespace eddy::js
