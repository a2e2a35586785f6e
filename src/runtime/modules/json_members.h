#pragma once

#include <span>
#include <string>
#include <string_view>

namespace eddy::js {

/// The text of a JSON object, with the names and values of members other than `kept` turned into `""` and
/// `0`.
///
/// What is dropped is checked only for its quotes and the number of its brackets. Any other mistake is still
/// there for a parser to find. Building the dropped values would be most of a package.json's cost.
std::string with_only_members(std::string_view json, std::span<const std::string_view> kept);

}  // namespace eddy::js
