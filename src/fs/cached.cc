#include "fs/cached.h"

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

#include "core/kernel_text.h"
#include "fs/system_call.h"

namespace eddy::fs {
namespace {

// Copying more than this would hold the loop up for longer than handing the work over does.
constexpr std::size_t largest_read = 256 * 1024;

// Mount numbers are reused, so what is known about them must not grow old.
constexpr std::chrono::seconds mounts_lifetime{2};

// File systems that keep an open file's attributes in memory, and ask nobody when it is opened or closed.
constexpr std::string_view local_types[] = {"ext2", "ext3",    "ext4",     "xfs",   "btrfs", "f2fs",
                                            "zfs",  "overlay", "squashfs", "erofs", "tmpfs", "bcachefs"};

// These ask their server even under AT_STATX_DONT_SYNC, which is the very call that would identify them.
constexpr std::string_view unsafe_types[] = {"9p", "vboxsf", "coda", "pvfs2", "lustre"};

bool among(std::span<const std::string_view> types, std::string_view type) {
  return std::ranges::find(types, type) != types.end();
}

// RESOLVE_CACHED fails with EAGAIN where the lookup would need I/O or revalidation. The value is spelt out
// for headers older than Linux 5.12.
Fd open_cached(const std::string& path, int flags, std::uint64_t resolve = 0) {
  constexpr std::uint64_t resolve_cached = 0x20;
  open_how how{
      .flags = static_cast<std::uint64_t>(flags | O_CLOEXEC), .mode = 0, .resolve = resolve_cached | resolve};
  return Fd(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
}

}  // namespace

bool Cached::usable() {
  if (loop_.now() >= mounts_expire_) load_mounts();
  return !mounts_.empty();
}

void Cached::load_mounts() {
  mounts_expire_ = loop_.now() + mounts_lifetime;
  mounts_.clear();
  const FileResult<Buffer> table = fs::read_file("/proc/self/mountinfo");
  if (!table) return;

  // A line starts with the mount's number, and has its type after " - ". Spaces in paths are escaped.
  for (std::string_view rest = table->view(); !rest.empty();) {
    std::string_view line = detail::take_until(rest, '\n');
    const std::size_t separator = line.find(" - ");
    if (separator == std::string_view::npos) continue;
    std::string_view type = line.substr(separator + 3);
    type = type.substr(0, type.find(' '));
    if (among(unsafe_types, type)) return mounts_.clear();
    const std::optional<std::uint64_t> number = detail::take_number(line);
    if (number && among(local_types, type)) mounts_[*number] = {.in_memory = type == "tmpfs"};
  }
  const Fd root = open_cached("/", O_PATH);
  root_is_local_ = describe(root.get()).has_value();
}

std::optional<Cached::Found> Cached::describe(int fd) {
  struct statx raw;
  if (fd < 0 || ::statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, stat_fields | STATX_MNT_ID, &raw) != 0 ||
      (raw.stx_mask & STATX_MNT_ID) == 0) {
    return {};
  }
  const auto mount = mounts_.find(raw.stx_mnt_id);
  if (mount == mounts_.end()) return {};
  return Found{to_stat(raw), &mount->second};
}

// O_PATH names the file without opening it. A real open would wake a FIFO's writer or start a device.
std::optional<FileResult<Cached::Found>> Cached::find(const std::string& path, int flags,
                                                      const char* operation) {
  if (!usable() || !intact(path)) return {};
  const Fd place = open_cached(path, O_PATH | flags);
  if (!place) {
    if (errno != ENOENT) return {};
    return FileError(Error::system(ENOENT, operation), path);
  }
  if (const std::optional<Found> found = describe(place.get())) return *found;
  return {};
}

std::optional<FileResult<Stat>> Cached::stat(const std::string& path, bool follow_link) {
  const auto found = follow_link ? find(path, 0, "stat") : find(path, O_NOFOLLOW, "lstat");
  if (!found) return {};
  if (!*found) return found->error();
  return (*found)->stat;
}

std::optional<Stat> Cached::fstat(int fd) {
  const std::optional<Found> found = usable() ? describe(fd) : std::nullopt;
  if (!found) return {};
  return found->stat;
}

// O_NONBLOCK refuses to wait for a lease or for a FIFO's writer, but nothing stops a network or FUSE file
// system from waiting in open. A lookup that never leaves a local root cannot reach one; any other is tried
// out first.
std::optional<FileResult<Fd>> Cached::open_unwaiting(const std::string& path, bool only_regular) {
  constexpr int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
  if (!only_regular && usable() && root_is_local_ && path.starts_with('/') && intact(path)) {
    if (Fd file = open_cached(path, flags, RESOLVE_NO_XDEV)) return FileResult<Fd>(std::move(file));
    if (errno == ENOENT) return FileError(Error::system(ENOENT, "open"), path);
    if (errno != EXDEV) return {};
  }
  const auto found = find(path, 0, "open");
  if (!found) return {};
  if (!*found) return found->error();
  if (!(*found)->stat.is_file()) return {};
  if (Fd file = open_cached(path, flags)) return FileResult<Fd>(std::move(file));
  return {};
}

std::optional<FileResult<Fd>> Cached::open(const std::string& path, int flags) {
  if (flags != O_RDONLY) return {};
  std::optional<FileResult<Fd>> file = open_unwaiting(path, true);
  if (file && *file && ::fcntl((*file)->get(), F_SETFL, 0) != 0) return {};
  return file;
}

std::optional<FileResult<Buffer>> Cached::read_file(const std::string& path, ReadOptions options,
                                                    Fd& unread) {
  if (options.flags != O_RDONLY) return {};
  std::optional<FileResult<Fd>> opened = open_unwaiting(path, false);
  if (!opened) return {};
  if (!*opened) return opened->error();
  unread = std::move(**opened);

  const std::optional<Found> found = describe(unread.get());
  if (!found || !found->stat.is_file()) return {};
  const std::size_t size = found->stat.size;
  Buffer contents;
  if (size > std::min(options.max_size, largest_read) || !contents.try_reserve(size + 1)) return {};
  const Progress progress = read_from(*found->mount, unread.get(), {contents.data(), size}, 0);
  if (!progress.complete) return {};
  contents.commit(progress.count);
  unread.reset();
  return FileResult<Buffer>(std::move(contents));
}

Cached::Progress Cached::read(int fd, std::span<char> into, std::int64_t offset) {
  const std::optional<Found> found = into.size() <= largest_read && usable() ? describe(fd) : std::nullopt;
  // With O_DIRECT, RWF_NOWAIT still waits for the disk.
  if (!found || !found->stat.is_file() || (::fcntl(fd, F_GETFL) & O_DIRECT) != 0) return {};
  return read_from(*found->mount, fd, into, offset);
}

Cached::Progress Cached::read_from(Mount& mount, int fd, std::span<char> into, std::int64_t offset) {
  Progress progress;
  while (mount.has_nowait_reads && !progress.complete) {
    const iovec room{into.data() + progress.count, into.size() - progress.count};
    const off_t position = offset < 0 ? -1 : offset + static_cast<off_t>(progress.count);
    const ssize_t count = ::preadv2(fd, &room, 1, position, mount.in_memory ? 0 : RWF_NOWAIT);
    if (count < 0) {
      mount.has_nowait_reads = errno != EOPNOTSUPP;
      break;
    }
    progress.count += static_cast<std::size_t>(count);
    progress.complete = count == 0 || progress.count == into.size();
  }
  return progress;
}

// Closing can write data back, or free the blocks of a file that has no name left.
std::optional<FileResult<void>> Cached::close(int fd) {
  const std::optional<Stat> info = fstat(fd);
  if (!info || !info->is_file() || info->links == 0 || (::fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
    return {};
  return fs::close(fd);
}

}  // namespace eddy::fs
