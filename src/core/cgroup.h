#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/kernel_text.h"

namespace eddy::detail {

/// Where the files of one controller are, for this process.
struct Cgroup {
  bool version1 = false;

  /// The process's own group and then each above it, since any of them may set a limit. Each ends in a slash.
  /// The first ones may not exist: a container can be told the host's path, and see its group at the root.
  std::vector<std::string> folders;
};

/// `controller` is a name such as "cpu".
Cgroup find_cgroup(std::string_view controller, std::string_view membership = read_text("/proc/self/cgroup"));

}  // namespace eddy::detail
