#pragma once

#include <eddy/core/bytes.h>
#include <eddy/core/fd.h>
#include <eddy/fs/error.h>

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <limits>

// Operations on files. They block, and any thread may call them; Files in <eddy/fs/files.h> runs them for a
// loop. They retry when a signal interrupts them, open descriptors close-on-exec, and refuse a path that
// holds a zero byte. An `int fd` is borrowed.

namespace eddy::fs {

struct FileTime {
  std::int64_t seconds = 0;
  std::uint32_t nanoseconds = 0;
};

struct Stat {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t special_device = 0;  ///< The device that a device file stands for.
  std::uint64_t size = 0;
  std::uint64_t blocks = 0;  ///< Of 512 bytes.
  std::uint32_t block_size = 0;
  std::uint32_t mode = 0;
  std::uint32_t links = 0;
  std::uint32_t user = 0;
  std::uint32_t group = 0;
  FileTime accessed;
  FileTime modified;
  FileTime changed;
  FileTime created;  ///< Zero where the file system does not record it.

  [[nodiscard]] bool is_file() const noexcept { return S_ISREG(mode); }
  [[nodiscard]] bool is_directory() const noexcept { return S_ISDIR(mode); }
  [[nodiscard]] bool is_symlink() const noexcept { return S_ISLNK(mode); }
  [[nodiscard]] bool same_file(const Stat& other) const noexcept {
    return device == other.device && inode == other.inode;
  }
};

struct VolumeStat {
  std::uint64_t type = 0;
  std::uint64_t block_size = 0;
  std::uint64_t fragment_size = 0;
  std::uint64_t blocks = 0;
  std::uint64_t free_blocks = 0;
  std::uint64_t available_blocks = 0;
  std::uint64_t files = 0;
  std::uint64_t free_files = 0;
};

/// As an offset: use the descriptor's own position, and advance it.
inline constexpr std::int64_t current_position = -1;

// Whole files.

struct ReadOptions {
  int flags = O_RDONLY;
  /// A longer file fails with EFBIG.
  std::uint64_t max_size = std::numeric_limits<std::uint64_t>::max();
};

struct WriteOptions {
  int flags = O_WRONLY | O_CREAT | O_TRUNC;
  unsigned mode = 0666;
  /// Whether the data must reach the disk before the call returns.
  bool flush = false;
};

/// Reads until the end, whatever size the file claims to have.
FileResult<Buffer> read_file(const std::string& path, ReadOptions options = {});
FileResult<Buffer> read_to_end(int fd, std::uint64_t max_size = ReadOptions{}.max_size);

/// Writes everything or fails.
FileResult<void> write_file(const std::string& path, std::string_view data, WriteOptions options = {});
FileResult<void> write_all(int fd, std::string_view data, std::int64_t offset = current_position);

// Descriptors.

struct TemporaryFile {
  std::string path;
  Fd fd;
};

FileResult<Fd> open(const std::string& path, int flags, unsigned mode = 0666);
/// Creates a file that only its owner can use, named `prefix` and six random characters.
FileResult<TemporaryFile> open_temporary(const std::string& prefix);
/// Unlike ~Fd, reports delayed write errors. The descriptor is gone either way.
FileResult<void> close(int fd);

/// One read, which may be short. Zero means the end.
FileResult<std::size_t> read(int fd, std::span<char> into, std::int64_t offset = current_position);
FileResult<std::size_t> read_vectored(int fd, std::span<const std::span<char>> into,
                                      std::int64_t offset = current_position);

/// Carries on after short writes. A failure after some progress gives the count so far, and shows in the next
/// call.
FileResult<std::size_t> write(int fd, std::string_view data, std::int64_t offset = current_position);
FileResult<std::size_t> write_vectored(int fd, std::span<const std::string_view> data,
                                       std::int64_t offset = current_position);

FileResult<Stat> fstat(int fd);
FileResult<void> fsync(int fd);
FileResult<void> fdatasync(int fd);
FileResult<void> ftruncate(int fd, std::int64_t size);
FileResult<void> fchmod(int fd, unsigned mode);
FileResult<void> fchown(int fd, uid_t user, gid_t group);
FileResult<void> futimes(int fd, FileTime accessed, FileTime modified);

// Paths. The names that start with `l` act on a symbolic link itself.

FileResult<Stat> stat(const std::string& path);
FileResult<Stat> lstat(const std::string& path);
FileResult<VolumeStat> statfs(const std::string& path);
FileResult<void> access(const std::string& path, int mode);
FileResult<void> truncate(const std::string& path, std::int64_t size);
FileResult<void> chmod(const std::string& path, unsigned mode);
FileResult<void> chown(const std::string& path, uid_t user, gid_t group);
FileResult<void> lchown(const std::string& path, uid_t user, gid_t group);
FileResult<void> utimes(const std::string& path, FileTime accessed, FileTime modified);
FileResult<void> lutimes(const std::string& path, FileTime accessed, FileTime modified);
FileResult<void> rename(const std::string& from, const std::string& to);
FileResult<void> link(const std::string& existing, const std::string& path);
FileResult<void> symlink(const std::string& target, const std::string& path);
FileResult<void> unlink(const std::string& path);
FileResult<std::string> readlink(const std::string& path);
/// The absolute path with no symbolic links, `.` or `..`.
FileResult<std::string> realpath(const std::string& path);

}  // namespace eddy::fs
