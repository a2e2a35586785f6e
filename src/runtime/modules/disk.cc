#include "runtime/modules/disk.h"

#include <eddy/fs/file.h>

#include <sys/stat.h>

#include <utility>

namespace eddy::js {
namespace {

std::string canonical(const std::string& path) {
  fs::FileResult<std::string> resolved = fs::realpath(path);
  return resolved ? *std::move(resolved) : path;
}

}  // namespace

std::string join_paths(std::string_view directory, std::string_view relative) {
  std::string joined;
  for (std::string_view rest : {relative.starts_with('/') ? "" : directory, relative}) {
    while (!rest.empty()) {
      const std::string_view part = rest.substr(0, rest.find('/'));
      rest.remove_prefix(std::min(part.size() + 1, rest.size()));
      if (part == "..") {
        joined.erase(std::min(joined.rfind('/'), joined.size()));
      } else if (!part.empty() && part != ".") {
        joined.append("/").append(part);
      }
    }
  }
  return joined.empty() ? "/" : joined;
}

PathKind Disk::kind_of(const std::string& path) {
  struct stat status;
  last_plain_.clear();
  if (path.find('\0') != std::string::npos || ::lstat(path.c_str(), &status) != 0) return PathKind::missing;
  if (!S_ISLNK(status.st_mode)) {
    last_plain_ = path;
  } else if (::stat(path.c_str(), &status) != 0) {
    return PathKind::missing;
  }
  return S_ISDIR(status.st_mode) ? PathKind::directory : PathKind::file;
}

bool Disk::may_be_directory(const std::string& path) {
  return directories_.contains(path) ||
         (kind_of(path) == PathKind::directory && directories_.insert(path).second);
}

std::string Disk::real_path(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  const std::string_view name = std::string_view(path).substr(slash + 1);
  if (slash == std::string::npos || name.empty() || name == "." || name == "..") return canonical(path);
  if (path != last_plain_) kind_of(path);
  if (std::exchange(last_plain_, {}) != path) return canonical(path);
  const std::string directory = path.substr(0, slash);
  auto entry = real_directories_.find(directory);
  if (entry == real_directories_.end())
    entry = real_directories_.emplace(directory, real_path(directory)).first;
  return (entry->second == "/" ? "" : entry->second) + path.substr(slash);
}

}  // namespace eddy::js
