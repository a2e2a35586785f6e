#pragma once

#include "http/scan.h"
#include "web/arena.h"

// The small pieces of text that requests and responses are made of.

namespace eddy::web {

using http::without_blanks;

/// The index of the first `wanted`, or the size. In text as short as a path, a loop is quicker than memchr.
inline std::size_t index_of(std::string_view text, char wanted) noexcept {
  std::size_t at = 0;
  while (at < text.size() && text[at] != wanted) ++at;
  return at;
}

/// For the same reason, this is quicker than memcmp on a method.
inline bool same_text(std::string_view a, std::string_view b) noexcept {
  if (a.size() != b.size()) return false;
  std::size_t at = 0;
  while (at < a.size() && a[at] == b[at]) ++at;
  return at == a.size();
}

constexpr char lower_case(char letter) noexcept {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
}

/// Compares ASCII text, ignoring the case of both.
inline bool same_name(std::string_view a, std::string_view b) noexcept {
  return std::ranges::equal(a, b, {}, lower_case, lower_case);
}

inline std::optional<std::string_view> find_field(http::Fields fields, std::string_view name) noexcept {
  for (const http::Field& field : fields) {
    if (same_name(field.name, name)) return field.value;
  }
  return std::nullopt;
}

/// Removes `text` up to and with the first `separator`, and returns what was before that.
inline std::string_view take_until(std::string_view& text, char separator) noexcept {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// Whether each percent sign begins an escape, and none stands for a zero byte.
bool has_valid_escapes(std::string_view text) noexcept;

enum class Plus : bool { itself, space };

/// `text` itself if there is nothing to decode. A percent sign that begins no escape stays.
std::string_view percent_decode(std::string_view text, Plus plus, Arena& arena);

}  // namespace eddy::web
