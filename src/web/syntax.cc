#include "web/syntax.h"

#include <eddy/text/percent.h>

namespace eddy::web {

using text::escaped_byte;

bool has_valid_escapes(std::string_view text) noexcept {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%' && escaped_byte(text, at).value_or('\0') == '\0') return false;
  }
  return true;
}

std::string_view percent_decode(std::string_view text, Plus plus, Arena& arena) {
  const auto is_space = [plus](char byte) { return byte == '+' && plus == Plus::space; };
  if (std::ranges::none_of(text, [&](char byte) { return byte == '%' || is_space(byte); })) [[likely]]
    return text;
  char* const begin = arena.allocate(text.size());
  char* out = begin;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::optional<char> escaped = escaped_byte(text, at);
    *out++ = escaped.value_or(is_space(text[at]) ? ' ' : text[at]);
    if (escaped) at += 2;
  }
  return {begin, out};
}

}  // namespace eddy::web
