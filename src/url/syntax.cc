#include "url/syntax.h"

#include <algorithm>
#include <charconv>

namespace eddy::url {
namespace {

// 1 for ".", 2 for "..", in any mix of spellings. 0 for any other segment.
int count_dots(std::string_view segment) {
  int dots = 0;
  for (; !segment.empty() && dots < 2; ++dots) {
    const bool is_escaped = segment.starts_with("%2e") || segment.starts_with("%2E");
    if (!is_escaped && segment[0] != '.') return 0;
    segment.remove_prefix(is_escaped ? 3 : 1);
  }
  return segment.empty() ? dots : 0;
}

bool is_canonical_path(std::string_view text) {
  if ((sets_in(text) & (path_set | unusual_in_path)) != 0) return false;
  for (auto dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.', dot + 1)) {
    if (dot == 0 || text[dot - 1] == '/') return false;
  }
  return true;
}

}  // namespace

Scheme Scheme::of(std::string_view protocol) {
  if (protocol == "https:" || protocol == "wss:") return {.is_special = true, .default_port = 443};
  if (protocol == "http:" || protocol == "ws:") return {.is_special = true, .default_port = 80};
  if (protocol == "file:") return {.is_special = true, .is_file = true};
  if (protocol == "ftp:") return {.is_special = true, .default_port = 21};
  return {};
}

std::string_view Scheme::first_segment(std::string_view text) const {
  return {text.begin(), std::ranges::find_if(text, [this](char byte) { return is_slash(byte); })};
}

std::string_view without_tabs_or_newlines(std::string_view text, std::string& storage) {
  // Looking for the least byte compiles to vector code.
  unsigned char least = 0xFF;
  for (const char byte : text) least = std::min(least, static_cast<unsigned char>(byte));
  if (least > '\r') return text;
  storage = text;
  std::erase_if(storage, [](char byte) { return is_in(byte, tab_or_newline); });
  return storage;
}

std::size_t protocol_length(std::string_view text) {
  if (text.empty() || !is_letter(text[0])) return 0;
  const auto end = std::ranges::find_if(text, [](char byte) { return is_in(byte, outside_scheme); });
  return end != text.end() && *end == ':' ? end - text.begin() + 1 : 0;
}

std::size_t find_port_colon(std::string_view host_and_port) {
  // A bracket anywhere else makes the host invalid, wherever it is split.
  return host_and_port.find(':', host_and_port.starts_with('[') ? host_and_port.find(']') : 0);
}

bool is_drive_letter(std::string_view segment) {
  return segment.size() == 2 && is_letter(segment[0]) && (segment[1] == ':' || segment[1] == '|');
}

void append_lower_case(std::string& out, std::string_view text) {
  const std::size_t start = out.size();
  out += text;
  if ((sets_in(text) & upper_case) != 0) std::ranges::transform(text, &out[start], to_lower);
}

void append_encoded(std::string& out, std::string_view text, ByteSet set) {
  if ((sets_in(text) & set) == 0) {
    out += text;
    return;
  }
  constexpr std::string_view digits = "0123456789ABCDEF";
  for (const char byte : text) {
    const auto value = static_cast<unsigned char>(byte);
    if (is_in(byte, set)) {
      out += {'%', digits[value >> 4], digits[value & 0xF]};
    } else {
      out += byte;
    }
  }
}

bool append_port(std::string& out, std::string_view digits, Scheme scheme) {
  if (digits.empty()) return true;
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc() || end != digits.end()) return false;
  if (port != scheme.default_port) out.append(1, ':').append(std::to_string(port));
  return true;
}

void drop_last_segment(std::string& out, std::size_t path_start, Scheme scheme) {
  const std::string_view path = std::string_view(out).substr(path_start);
  if (path.empty() || (scheme.is_file && is_drive_letter(path.substr(1)) && path[2] == ':')) return;
  out.resize(path_start + path.rfind('/'));
}

void append_segments(std::string& out, std::size_t path_start, std::string_view text, Scheme scheme) {
  if (is_canonical_path(text)) {
    out += '/';
    out += text;
    return;
  }
  for (;;) {
    const std::string_view segment = scheme.first_segment(text);
    const bool is_last = segment.size() == text.size();
    const int dots = count_dots(segment);
    if (dots == 2) drop_last_segment(out, path_start, scheme);
    if (scheme.is_file && out.size() == path_start && is_drive_letter(segment)) {
      out += {'/', segment[0], ':'};
    } else if (dots == 0) {
      out += '/';
      append_encoded(out, segment, path_set);
    } else if (is_last) {
      out += '/';
    }
    if (is_last) return;
    text.remove_prefix(segment.size() + 1);
  }
}

void append_path(std::string& out, std::string_view text, Scheme scheme) {
  if (text.empty() && !scheme.is_special) return;
  append_segments(out, out.size(), text.substr(scheme.starts_with_slash(text) ? 1 : 0), scheme);
}

}  // namespace eddy::url
