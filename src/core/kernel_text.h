#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Reading the text files of /proc and /sys.

namespace eddy::detail {

/// Empty if the file cannot be read.
std::string read_text(const std::string& path);

/// Removes the text up to and including the next `separator`, and returns it without that.
std::string_view take_until(std::string_view& text, char separator) noexcept;

/// Removes leading blanks and a number. Empty if no number is there.
std::optional<std::uint64_t> take_number(std::string_view& text, int base = 10) noexcept;

/// The number on the line that starts with `label`.
std::optional<std::uint64_t> labelled_number(std::string_view text, std::string_view label,
                                             int base = 10) noexcept;

/// The number that a file starts with.
std::optional<std::uint64_t> read_number(const std::string& path);

}  // namespace eddy::detail
