#include <eddy/os/self.h>

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/kernel_text.h"

namespace eddy::os {

Result<std::uint64_t> resident_memory_bytes() {
  const std::string text = detail::read_text("/proc/self/statm");
  std::string_view fields = text;
  detail::take_until(fields, ' ');
  const std::optional<std::uint64_t> pages = detail::take_number(fields);
  if (!pages) return Error::last("open");
  return *pages * static_cast<std::uint64_t>(getpagesize());
}

Result<unsigned> file_creation_mask() {
  const std::optional<std::uint64_t> mask =
      detail::labelled_number(detail::read_text("/proc/self/status"), "Umask:", 8);
  if (!mask) return Error::last("open");
  return static_cast<unsigned>(*mask);
}

void set_title(std::string_view title) {
  prctl(PR_SET_NAME, std::string(title).c_str());

  // The argument strings lie end to end from argv[0], and /proc/self/cmdline is exactly that memory.
  static const std::size_t room = detail::read_text("/proc/self/cmdline").size();
  if (room == 0) return;
  char* end = std::copy_n(title.begin(), std::min(title.size(), room - 1), program_invocation_name);
  std::fill(end, program_invocation_name + room, '\0');
}

}  // namespace eddy::os
