#include <eddy/async/files.h>
#include <eddy/fs/files.h>

namespace eddy::files {
namespace {

using fs::FileError;
using Use = fs::Files::Use;

constexpr std::size_t max_queued_changes = 1024;

fs::Files& engine() { return Executor::current().files(); }

/// `start` is given the callback. It lends nothing of the task's, which may be destroyed meanwhile.
template <class T, class Start>
Task<FileResult<T>> perform(const char* operation, Start start) {
  auto pending = from_callback<T, FileError>(operation, std::move(start));
  co_return co_await pending;
}

/// The same for an operation that changes nothing, and so need not be waited for.
template <class T, class Start>
Task<FileResult<T>> inspect(const char* operation, Start start) {
  return perform<T>(operation, [start = std::move(start)](auto done) mutable {
    start(std::move(done));
    return [] {};
  });
}

}  // namespace

Task<FileResult<Buffer>> read(std::string path, fs::ReadOptions options) {
  return inspect<Buffer>("read", [path = std::move(path), options](auto done) mutable {
    engine().read_file(std::move(path), options, std::move(done));
  });
}

Task<FileResult<void>> write(std::string path, Bytes data, fs::WriteOptions options) {
  return perform<void>("write", [path = std::move(path), data = std::move(data), options](auto done) mutable {
    engine().write_file(std::move(path), std::move(data), options, std::move(done));
  });
}

Task<FileResult<fs::Stat>> stat(std::string path) {
  return inspect<fs::Stat>("stat", [path = std::move(path)](auto done) mutable {
    engine().stat(std::move(path), std::move(done));
  });
}

Task<FileResult<fs::Stat>> lstat(std::string path) {
  return inspect<fs::Stat>("lstat", [path = std::move(path)](auto done) mutable {
    engine().lstat(std::move(path), std::move(done));
  });
}

Task<FileResult<File>> File::open(std::string path, int flags, unsigned mode) {
  auto opening = from_callback<Fd, FileError>(
      "open", [&](auto done) { engine().open(std::move(path), flags, mode, std::move(done)); });
  FileResult<Fd> fd = co_await opening;
  EDDY_CO_TRY(fd);
  co_return File(std::move(*fd));
}

Task<FileResult<Buffer>> File::read(std::size_t size, std::int64_t offset) const {
  return perform<Buffer>("read", [fd = fd_, size, offset](auto done) {
    Buffer buffer;
    if (!buffer.try_reserve(size)) return done(FileError(Error::system(ENOMEM, "read")));
    const std::span<char> room(buffer.data(), size);
    auto fill = [fd, buffer = std::move(buffer),
                 done = std::move(done)](FileResult<std::size_t> count) mutable {
      if (!count) return done(count.error());
      buffer.commit(*count);
      done(std::move(buffer));
    };
    engine().read(fd->get(), room, offset, std::move(fill));
  });
}

Task<FileResult<void>> File::write(Bytes data, std::int64_t offset) const {
  return perform<void>("write", [fd = fd_, data = std::move(data), offset](auto done) {
    auto work = [fd, number = fd->get(), data, offset] { return fs::write_all(number, data.view(), offset); };
    engine().run_using(fd->get(), Use::write, std::move(work), std::move(done));
  });
}

Task<FileResult<fs::Stat>> File::stat() const {
  return perform<fs::Stat>("fstat", [fd = fd_](auto done) {
    engine().fstat(fd->get(), [fd, done = std::move(done)](FileResult<fs::Stat> info) mutable {
      done(std::move(info));
    });
  });
}

Task<FileResult<void>> File::sync() const {
  return perform<void>("fsync", [fd = fd_](auto done) {
    engine().run_using(
        fd->get(), Use::inspect, [fd, number = fd->get()] { return fs::fsync(number); }, std::move(done));
  });
}

Task<FileResult<void>> File::close() {
  return perform<void>("close", [fd = fd_](auto done) { engine().close(fd->release(), std::move(done)); });
}

// The last place in the queue is kept for saying that it overflowed.
Watch::Watch(fs::Notifier& notifier)
    : reports_(max_queued_changes + 1), watch_(notifier, [this](FileResult<fs::Change> change) {
        if (reports_.size() == max_queued_changes) change = fs::Change{fs::Change::Kind::missed};
        std::ignore = reports_.try_send({std::move(change)});
      }) {}

Task<FileResult<fs::Change>> Watch::next() {
  Result<Report> report = co_await reports_.receive();
  if (!report) co_return FileError(report.error());
  co_return std::move(report->change);
}

}  // namespace eddy::files
