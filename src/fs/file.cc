// Opening, reading and writing.
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <vector>

#include "fs/system_call.h"

namespace eddy::fs {
namespace {

// The least room offered to a read when the file's size is unknown: one full pipe.
constexpr std::size_t unsized_read = 64 * 1024;

template <class Piece>
std::vector<iovec> to_iovecs(std::span<const Piece> pieces) {
  std::vector<iovec> vectors;
  vectors.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    if (!piece.empty()) vectors.push_back({const_cast<char*>(piece.data()), piece.size()});
  }
  return vectors;
}

int batch_size(std::span<const iovec> vectors) {
  return static_cast<int>(std::min<std::size_t>(vectors.size(), IOV_MAX));
}

FileResult<std::size_t> read_some(int fd, std::span<const iovec> into, std::int64_t offset) {
  const ssize_t count = uninterrupted([&] {
    if (into.size() == 1 && offset < 0) return ::read(fd, into[0].iov_base, into[0].iov_len);
    return offset < 0 ? ::readv(fd, into.data(), batch_size(into))
                      : ::preadv(fd, into.data(), batch_size(into), offset);
  });
  if (count < 0) return FileError(Error::last("read"));
  return static_cast<std::size_t>(count);
}

FileResult<std::size_t> write_fully(int fd, std::span<iovec> rest, std::int64_t offset) {
  std::size_t total = 0;
  do {
    const ssize_t count = uninterrupted([&] {
      if (rest.size() == 1 && offset < 0) return ::write(fd, rest[0].iov_base, rest[0].iov_len);
      return offset < 0 ? ::writev(fd, rest.data(), batch_size(rest))
                        : ::pwritev(fd, rest.data(), batch_size(rest), offset + static_cast<off_t>(total));
    });
    if (count < 0 && total == 0) return FileError(Error::last("write"));
    if (count <= 0) break;

    auto written = static_cast<std::size_t>(count);
    total += written;
    while (!rest.empty() && written >= rest.front().iov_len) {
      written -= rest.front().iov_len;
      rest = rest.subspan(1);
    }
    if (written > 0) {
      rest.front() = {static_cast<char*>(rest.front().iov_base) + written, rest.front().iov_len - written};
    }
  } while (!rest.empty());
  return total;
}

// Another process may have made a shared pipe or terminal non-blocking. Giving up half way would lose data.
bool waited_out(const Error& error, int fd, short event) {
  pollfd watched{fd, event, 0};
  return error.is(EAGAIN) && uninterrupted([&] { return ::poll(&watched, 1, -1); }) > 0;
}

// `start` is where in the file reading begins, if the caller knows.
FileResult<Buffer> read_rest(int fd, std::uint64_t max_size, std::optional<off_t> start) {
  const auto failure = [](int number, std::uint64_t size = 0) {
    FileError error(Error::system(number, "read"));
    error.size = size;
    return error;
  };
  const FileResult<Stat> info = fstat(fd);
  if (!info) return info.error();

  std::uint64_t expected = 0;
  if (info->is_file()) {
    const off_t position = start ? *start : std::max<off_t>(::lseek(fd, 0, SEEK_CUR), 0);
    expected = info->size - std::min(info->size, static_cast<std::uint64_t>(position));
  }
  if (expected > max_size) return failure(EFBIG, expected);

  // The spare byte shows whether the file is as long as it says, with no further read.
  Buffer contents;
  if (!contents.try_reserve(expected > 0 ? expected + 1 : unsized_read)) return failure(ENOMEM);
  for (;;) {
    if (contents.size() == contents.capacity() &&
        !contents.try_reserve(std::max(contents.size(), unsized_read))) {
      return failure(ENOMEM);
    }
    const FileResult<std::size_t> count = read(fd, contents.prepare(1));
    if (!count) {
      if (waited_out(count.error(), fd, POLLIN)) continue;
      return count.error();
    }
    if (*count == 0) break;
    contents.commit(*count);
    if (contents.size() > max_size) return failure(EFBIG, contents.size());
    if (contents.size() == expected) break;
  }
  if (contents.size() != expected || expected == 0) contents.shrink_to_fit();
  return contents;
}

}  // namespace

FileResult<Fd> open(const std::string& path, int flags, unsigned mode) {
  int fd = -1;
  EDDY_TRY(on_path("open", path, [&] { return fd = ::open(path.c_str(), flags | O_CLOEXEC, mode); }));
  return Fd(fd);
}

FileResult<TemporaryFile> open_temporary(const std::string& prefix) {
  const std::string pattern = prefix + "XXXXXX";
  std::string path;
  int fd = -1;
  EDDY_TRY(on_path("mkstemp", pattern, [&] { return fd = ::mkostemp((path = pattern).data(), O_CLOEXEC); }));
  return TemporaryFile{std::move(path), Fd(fd)};
}

FileResult<void> close(int fd) {
  // Linux frees the number even when interrupted, so a second attempt could close another thread's file.
  if (::close(fd) == 0 || errno == EINTR || errno == EINPROGRESS) return {};
  return FileError(Error::last("close"));
}

FileResult<std::size_t> read(int fd, std::span<char> into, std::int64_t offset) {
  const iovec vector{into.data(), into.size()};
  return read_some(fd, {&vector, 1}, offset);
}

FileResult<std::size_t> read_vectored(int fd, std::span<const std::span<char>> into, std::int64_t offset) {
  return read_some(fd, to_iovecs(into), offset);
}

FileResult<std::size_t> write(int fd, std::string_view data, std::int64_t offset) {
  iovec vector{const_cast<char*>(data.data()), data.size()};
  return write_fully(fd, {&vector, 1}, offset);
}

FileResult<std::size_t> write_vectored(int fd, std::span<const std::string_view> data, std::int64_t offset) {
  std::vector<iovec> vectors = to_iovecs(data);
  return write_fully(fd, vectors, offset);
}

FileResult<Buffer> read_to_end(int fd, std::uint64_t max_size) { return read_rest(fd, max_size, {}); }

FileResult<Buffer> read_file(const std::string& path, ReadOptions options) {
  const FileResult<Fd> file = open(path, options.flags);
  if (!file) return file.error();
  return read_rest(file->get(), options.max_size, 0);
}

FileResult<void> write_all(int fd, std::string_view data, std::int64_t offset) {
  while (!data.empty()) {
    const FileResult<std::size_t> count = write(fd, data, offset);
    if (!count) {
      if (waited_out(count.error(), fd, POLLOUT)) continue;
      return count.error();
    }
    if (*count == 0) return FileError(Error::system(EIO, "write"));
    data.remove_prefix(*count);
    if (offset >= 0) offset += static_cast<std::int64_t>(*count);
  }
  return {};
}

FileResult<void> write_file(const std::string& path, std::string_view data, WriteOptions options) {
  FileResult<Fd> file = open(path, options.flags, options.mode);
  if (!file) return file.error();
  EDDY_TRY(write_all(file->get(), data));
  if (options.flush) EDDY_TRY(fsync(file->get()));
  return close(file->release());
}

FileResult<void> fsync(int fd) {
  return on_descriptor("fsync", [&] { return ::fsync(fd); });
}

FileResult<void> fdatasync(int fd) {
  return on_descriptor("fdatasync", [&] { return ::fdatasync(fd); });
}

FileResult<void> ftruncate(int fd, std::int64_t size) {
  return on_descriptor("ftruncate", [&] { return ::ftruncate(fd, size); });
}

FileResult<void> truncate(const std::string& path, std::int64_t size) {
  FileResult<Fd> file = open(path, O_RDWR);
  if (!file) return file.error();
  EDDY_TRY(ftruncate(file->get(), size));
  return close(file->release());
}

}  // namespace eddy::fs
