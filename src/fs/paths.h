#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Paths as text, with no look at the file system.

namespace eddy::fs {

inline std::string join(const std::string& directory, std::string_view name) {
  std::string path = directory;
  if (!path.empty() && path.back() != '/') path += '/';
  return path += name;
}

/// What comes before the last name: "a" for "a/b/", "/" for "/a", and "" for "a" or "/".
inline std::string parent_of(std::string_view path) {
  const std::size_t last = path.find_last_not_of('/');
  const std::size_t slash = last == std::string_view::npos ? last : path.rfind('/', last);
  return slash == std::string_view::npos ? "" : std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

}  // namespace eddy::fs
