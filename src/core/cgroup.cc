#include "core/cgroup.h"

namespace eddy::detail {
namespace {

bool lists(std::string_view names, std::string_view name) noexcept {
  while (!names.empty()) {
    if (take_until(names, ',') == name) return true;
  }
  return false;
}

}  // namespace

// A line is "NUMBER:CONTROLLERS:PATH". Version 2's names no controller, and has those that no other line
// does.
Cgroup find_cgroup(std::string_view controller, std::string_view membership) {
  Cgroup group;
  std::string_view path;
  while (!membership.empty() && !group.version1) {
    std::string_view line = take_until(membership, '\n');
    take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    group.version1 = lists(controllers, controller);
    if (group.version1 || controllers.empty()) path = line;
  }

  std::string root = "/sys/fs/cgroup";
  if (group.version1) root.append("/").append(controller);
  for (; path.size() > 1 && path.starts_with('/'); path = path.substr(0, path.rfind('/')))
    group.folders.push_back(root + std::string(path) + '/');
  group.folders.push_back(root + '/');
  return group;
}

}  // namespace eddy::detail
