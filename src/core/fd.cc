#include <eddy/core/fd.h>

#include <fcntl.h>
#include <unistd.h>

namespace eddy {

Fd Fd::copy_of(int number) noexcept { return Fd(::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)); }

void Fd::reset(int number) noexcept {
  // Linux frees the descriptor even when close fails, so there is nothing to retry.
  if (const int old = std::exchange(number_, number); old >= 0) ::close(old);
}

}  // namespace eddy
