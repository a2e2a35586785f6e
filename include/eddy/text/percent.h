#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// The escapes of URLs, such as "%20". These functions keep no state, so any thread may call them.

namespace eddy::text {

/// The byte that an escape at `at` stands for. Nothing if no whole escape begins there.
[[nodiscard]] std::optional<char> escaped_byte(std::string_view text, std::size_t at) noexcept;

/// Undoes each escape. A malformed one stays as it is.
[[nodiscard]] std::string percent_decode(std::string_view text);

}  // namespace eddy::text
