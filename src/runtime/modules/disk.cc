#include "runtime/modules/disk.h"

#include <eddy/fs/file.h>

#include <sys/stat.h>

namespace eddy::js {
namespace {

std::string canonical(const std::string& path) {
  fs::FileResult<std::string> resolved = fs::realpath(path);
  return resolved ? *std::move(resolved) : path;
}

}  // namespace

PathKind kind_of_path(const std::string& path) {
  struct stat status;
  if (path.find('\0') != std::string::npos || ::stat(path.c_str(), &status) != 0) return PathKind::missing;
  return S_ISDIR(status.st_mode) ? PathKind::directory : PathKind::file;
}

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

std::string RealPathCache::of(const std::string& path) {
  struct stat status;
  const std::size_t slash = path.rfind('/');
  const std::string_view name = std::string_view(path).substr(slash + 1);
  const bool plain = slash != std::string::npos && !name.empty() && name != "." && name != "..";
  if (!plain || ::lstat(path.c_str(), &status) != 0 || S_ISLNK(status.st_mode)) return canonical(path);
  const std::string directory = path.substr(0, slash);
  auto entry = directories_.find(directory);
  if (entry == directories_.end()) entry = directories_.emplace(directory, of(directory)).first;
  return (entry->second == "/" ? "" : entry->second) + path.substr(slash);
}

}  // namespace eddy::js
