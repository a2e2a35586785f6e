#include "runtime/modules/json_members.h"

#include <algorithm>

namespace eddy::js {
namespace {

/// The size of the string, array or object that `text` starts with. Zero if there is none, or it never ends.
std::size_t enclosed_size(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('[') && !text.starts_with('{')) return 0;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    } else if (text[at] == '[' || text[at] == '{') {
      ++depth;
    } else if (text[at] == ']' || text[at] == '}') {
      --depth;
    }
    if (depth == 0) return at < text.size() ? at + 1 : 0;
  }
  return 0;
}

}  // namespace

std::string with_only_members(std::string_view json, std::span<const std::string_view> kept) {
  std::string result;
  const auto copy = [&](std::size_t size) {
    result += json.substr(0, size);
    json.remove_prefix(std::min(size, json.size()));
  };
  while (true) {
    copy(json.find('"'));
    const std::size_t name_size = enclosed_size(json);
    if (name_size == 0) break;
    const std::string_view name = json.substr(1, name_size - 2);
    const std::size_t gap_end = std::min(json.find_first_not_of(" \t\r\n:", name_size), json.size());
    const std::size_t value_size = enclosed_size(json.substr(gap_end));
    if (value_size == 0 && json.find_first_of("\"[{", gap_end) == gap_end) break;
    // An escape could spell any name.
    if (name.find('\\') != name.npos || std::ranges::find(kept, name) != kept.end()) {
      copy(gap_end + value_size);
    } else {
      result.append("\"\"").append(json.substr(name_size, gap_end - name_size));
      if (value_size > 0) result += " 0 ";
      json.remove_prefix(gap_end + value_size);
    }
  }
  return result.append(json);
}

}  // namespace eddy::js
