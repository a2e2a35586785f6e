#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>

// What resolution asks of the file system. Paths are absolute.

namespace eddy::js {

enum class PathKind : std::uint8_t { missing, file, directory };

/// `relative` appended to `directory`, without "." and ".." parts or doubled slashes. An absolute one stands
/// alone.
std::string join_paths(std::string_view directory, std::string_view relative);

/// Answers with few system calls.
class Disk {
 public:
  PathKind kind_of(const std::string& path);

  /// For a folder that is about to be searched. A wrong yes only costs that search, so each yes is
  /// remembered.
  bool may_be_directory(const std::string& path);

  /// Resolves symbolic links, remembering where folders lead. It is free for a plain file that was the last
  /// thing asked about.
  std::string real_path(const std::string& path);

 private:
  std::string last_plain_;  // What kind_of() has just seen to be no link.
  std::unordered_set<std::string> directories_;
  std::unordered_map<std::string, std::string> real_directories_;
};

}  // namespace eddy::js
