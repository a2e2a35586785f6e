#include <eddy/text/percent.h>

#include <charconv>

namespace eddy::text {

std::optional<char> escaped_byte(std::string_view text, std::size_t at) noexcept {
  if (text[at] != '%' || text.size() - at < 3) return std::nullopt;
  const char* const digits = &text[at + 1];
  unsigned char byte = 0;
  if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
  return static_cast<char>(byte);
}

std::string percent_decode(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::optional<char> escaped = escaped_byte(text, at);
    bytes += escaped.value_or(text[at]);
    if (escaped) at += 2;
  }
  return bytes;
}

}  // namespace eddy::text
