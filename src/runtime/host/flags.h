#pragma once

#include <span>
#include <string_view>

namespace eddy::js {

struct Flag {
  std::string_view name;
  std::string_view letter;
  std::string_view value;  ///< What the help calls its value. Empty for a switch.
  std::string_view help;
  std::string_view choices;  ///< The values that it allows, each between spaces. Empty allows any.
};

/// The flags that Eddy itself takes, in the order of --help.
[[nodiscard]] std::span<const Flag> known_flags() noexcept;

}  // namespace eddy::js
