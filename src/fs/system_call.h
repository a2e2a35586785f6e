#pragma once

#include <eddy/fs/file.h>

namespace eddy::fs {

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(Call call) {
  for (;;) {
    const auto result = call();
    if (result != -1 || errno != EINTR) return result;
  }
}

/// Whether the kernel would see all of `path`. Sets errno if not.
inline bool intact(const std::string& path) {
  if (path.find('\0') == std::string::npos) return true;
  errno = EINVAL;
  return false;
}

template <class Call>
FileResult<void> on_descriptor(const char* operation, Call call) {
  if (uninterrupted(call) != -1) return {};
  return FileError(Error::last(operation));
}

template <class Call>
FileResult<void> on_path(const char* operation, const std::string& path, Call call) {
  if (intact(path) && uninterrupted(call) != -1) return {};
  const Error error = Error::last(operation);
  return FileError(error, path);
}

Stat to_stat(const struct statx& raw) noexcept;
inline constexpr unsigned stat_fields = STATX_BASIC_STATS | STATX_BTIME;

}  // namespace eddy::fs
