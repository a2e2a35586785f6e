#include "core/kernel_text.h"

#include <eddy/core/fd.h>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

namespace eddy::detail {

std::string read_text(const std::string& path) {
  const Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char chunk[4096];
  for (ssize_t size = 0; fd && (size = TEMP_FAILURE_RETRY(read(fd.get(), chunk, sizeof chunk))) > 0;) {
    text.append(chunk, static_cast<std::size_t>(size));
  }
  return text;
}

std::string_view take_until(std::string_view& text, char separator) noexcept {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::optional<std::uint64_t> take_number(std::string_view& text, int base) noexcept {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

std::optional<std::uint64_t> labelled_number(std::string_view text, std::string_view label,
                                             int base) noexcept {
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    if (!line.starts_with(label)) continue;
    line.remove_prefix(label.size());
    return take_number(line, base);
  }
  return std::nullopt;
}

std::optional<std::uint64_t> read_number(const std::string& path) {
  return labelled_number(read_text(path), "");
}

}  // namespace eddy::detail
