#pragma once

#include <string_view>

// What the bare and the JWK forms of a key share. A `type` is as Key::type() gives it.

namespace eddy::crypto {

inline constexpr const char* importing = "import key";
inline constexpr const char* exporting = "export key";

inline bool has_seed(std::string_view type) { return type.starts_with("ml-"); }
inline bool is_post_quantum(std::string_view type) { return has_seed(type) || type.starts_with("slh-"); }

}  // namespace eddy::crypto
