#include <eddy/fs/copy.h>

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <filesystem>

#include "fs/paths.h"
#include "fs/system_call.h"

namespace eddy::fs {
namespace {

class CopyCategory final : public std::error_category {
 public:
  const char* name() const noexcept override { return "copy"; }

  std::string message(int code) const override {
    switch (static_cast<CopyRefusal>(code)) {
      case CopyRefusal::same_file:
        return "source and destination are the same file";
      case CopyRefusal::into_itself:
        return "the destination is inside the source";
      case CopyRefusal::link_target_inside:
        return "the link to be replaced leads above the new target";
      case CopyRefusal::directory_over_file:
        return "a directory cannot replace a file";
      case CopyRefusal::file_over_directory:
        return "a file cannot replace a directory";
      case CopyRefusal::not_recursive:
        return "a directory needs a recursive copy";
      case CopyRefusal::exists:
        return "the destination exists";
      case CopyRefusal::socket:
        return "a socket cannot be copied";
      case CopyRefusal::fifo:
        return "a FIFO cannot be copied";
    }
    return "unknown";
  }
};

FileError refuse(CopyRefusal why, const std::string& from, const std::string& to) {
  return {Error{{static_cast<int>(why), copy_category()}, "cp"}, from, to};
}

FileResult<void> transfer(int from, int to, bool require_clone) {
  if (require_clone) return on_descriptor("ioctl", [&] { return ::ioctl(to, FICLONE, from); });

  // copy_file_range refuses some pairs of files and takes those in /proc for empty. It moves both positions,
  // so plain reads pick up wherever it stops, and meet any real failure again.
  constexpr std::size_t gibibyte = 1U << 30U;
  while (uninterrupted([&] { return ::copy_file_range(from, nullptr, to, nullptr, gibibyte, 0); }) > 0) {
  }
  Buffer scratch;
  const std::span<char> room = scratch.prepare(64 * 1024);
  for (;;) {
    const FileResult<std::size_t> count = read(from, room);
    if (!count) return count.error();
    if (*count == 0) return {};
    EDDY_TRY(write_all(to, {room.data(), *count}));
  }
}

FileResult<void> copy_contents(const std::string& from, const std::string& to, CopyFileOptions options) {
  const FileResult<Fd> source = open(from, O_RDONLY);
  if (!source) return source.error();
  const FileResult<Stat> original = fstat(source->get());
  if (!original) return original.error();
  if (original->is_directory()) return FileError(Error::system(EISDIR, "read"));

  // No O_TRUNC: the two paths may name one file.
  FileResult<Fd> target = open(to, O_WRONLY | O_CREAT | (options.exclusive ? O_EXCL : 0), original->mode);
  if (!target) return target.error();
  const FileResult<Stat> existing = fstat(target->get());
  if (!existing) return existing.error();
  if (existing->same_file(*original)) return {};
  if (!existing->is_file()) return transfer(source->get(), target->get(), options.require_clone);

  // A file of another owner, or on a file system without modes, can be written but keeps its permissions.
  if (existing->mode != original->mode) {
    FileResult<void> changed = fchmod(target->get(), original->mode);
    if (!changed && !changed.error().is(EPERM)) return changed;
  }
  // Whether the two can share blocks shows before the old contents are given up.
  if (options.require_clone && existing->size > 0) {
    const FileResult<void> cloned = transfer(source->get(), target->get(), true);
    // EINVAL only means that a clone cannot end in the middle of a longer file.
    if (!cloned && !cloned.error().is(EINVAL)) return cloned;
  }
  if (existing->size > 0) EDDY_TRY(ftruncate(target->get(), 0));
  FileResult<void> copied = transfer(source->get(), target->get(), options.require_clone);
  if (copied) copied = close(target->release());
  if (!copied) ::unlink(to.c_str());
  return copied;
}

/// The absolute form of `path`, with `.` and `..` folded by name alone.
std::string absolute(const std::string& path) {
  std::error_code ignored;
  std::string folded = std::filesystem::absolute(path, ignored).lexically_normal().string();
  if (folded.size() > 1 && folded.back() == '/') folded.pop_back();
  return folded;
}

bool contains(const std::string& directory, const std::string& path) {
  return path == directory || path.starts_with(join(directory, ""));
}

std::string link_destination(const std::string& link, const std::string& target) {
  return target.starts_with('/') ? target : absolute(join(parent_of(link), target));
}

struct Pair {
  Stat source;
  std::optional<Stat> existing;
};

FileResult<Pair> examine(const std::string& from, const std::string& to, const CopyOptions& options) {
  const auto inspect = options.follow_links ? stat : lstat;
  const FileResult<Stat> source = inspect(from);
  if (!source) return source.error();
  const FileResult<Stat> existing = inspect(to);
  if (!existing) {
    if (existing.error().is(ENOENT)) return Pair{*source, {}};
    return existing.error();
  }
  if (source->same_file(*existing)) return refuse(CopyRefusal::same_file, from, to);
  if (source->is_directory() == existing->is_directory()) return Pair{*source, *existing};
  return refuse(source->is_directory() ? CopyRefusal::directory_over_file : CopyRefusal::file_over_directory,
                from, to);
}

FileResult<void> copy_regular(const std::string& from, const std::string& to, const Pair& pair,
                              const CopyOptions& options) {
  if (pair.existing) {
    if (options.if_exists == IfExists::skip) return {};
    if (options.if_exists == IfExists::fail) return refuse(CopyRefusal::exists, from, to);
    EDDY_TRY(unlink(to));
  }
  EDDY_TRY(copy_file(from, to, options.file));
  if (!options.preserve_times) return {};
  // Reading may have moved the access time.
  const FileResult<Stat> source = stat(from);
  if (!source) return source.error();
  return utimes(to, source->accessed, source->modified);
}

FileResult<void> copy_link(const std::string& from, const std::string& to, const Pair& pair,
                           const CopyOptions& options) {
  const FileResult<std::string> written = readlink(from);
  if (!written) return written.error();
  const std::string destination = link_destination(from, *written);

  if (pair.existing && pair.existing->is_symlink()) {
    const FileResult<std::string> replaced = readlink(to);
    if (!replaced) return replaced.error();
    const FileResult<Stat> pointee = stat(from);
    if (pointee && pointee->is_directory()) {
      const std::string old_destination = absolute(link_destination(to, *replaced));
      if (contains(absolute(destination), old_destination)) {
        return refuse(CopyRefusal::into_itself, destination, old_destination);
      }
      if (contains(old_destination, absolute(destination))) {
        return refuse(CopyRefusal::link_target_inside, destination, old_destination);
      }
    }
    EDDY_TRY(unlink(to));
  }
  return symlink(options.verbatim_links ? *written : destination, to);
}

// The depth is bounded by the kernel's limit on the length of a path.
FileResult<void> copy_tree(const std::string& from, const std::string& to, const CopyOptions& options) {
  const FileResult<std::optional<PendingDirectory>> pending = copy_entry(from, to, options);
  if (!pending) return pending.error();
  if (!*pending) return {};
  for (const Entry& entry : (*pending)->entries) {
    EDDY_TRY(copy_tree(join(from, entry.name), join(to, entry.name), options));
  }
  return (*pending)->created ? finish_directory(from, to, options) : FileResult<void>();
}

}  // namespace

const std::error_category& copy_category() noexcept {
  static const CopyCategory category;
  return category;
}

FileResult<void> copy_file(const std::string& from, const std::string& to, CopyFileOptions options) {
  const FileResult<void> copied = copy_contents(from, to, options);
  if (copied) return {};
  return FileError(Error{copied.error().code, "copyfile"}, from, to);
}

FileResult<void> prepare_copy(const std::string& from, const std::string& to, const CopyOptions& options) {
  const FileResult<Pair> pair = examine(from, to, options);
  if (!pair) return pair.error();
  if (pair->source.is_directory()) {
    // Links are resolved first, because one may lead into the middle of the source.
    std::error_code ignored;
    const std::string destination = std::filesystem::weakly_canonical(absolute(to), ignored).string();
    for (std::string above = parent_of(destination); !above.empty(); above = parent_of(above)) {
      const FileResult<Stat> ancestor = stat(above);
      if (ancestor && ancestor->same_file(pair->source)) return refuse(CopyRefusal::into_itself, from, to);
    }
    if (!options.recursive) return refuse(CopyRefusal::not_recursive, from, to);
  }
  if (const std::string parent = parent_of(to); !parent.empty()) EDDY_TRY(mkdir_all(parent));
  return {};
}

FileResult<std::optional<PendingDirectory>> copy_entry(const std::string& from, const std::string& to,
                                                       const CopyOptions& options) {
  const FileResult<Pair> pair = examine(from, to, options);
  if (!pair) return pair.error();
  const Stat& source = pair->source;
  if (S_ISSOCK(source.mode)) return refuse(CopyRefusal::socket, from, to);
  if (S_ISFIFO(source.mode)) return refuse(CopyRefusal::fifo, from, to);
  if (!source.is_directory()) {
    EDDY_TRY((source.is_symlink() ? copy_link : copy_regular)(from, to, *pair, options));
    return std::nullopt;
  }

  if (pair->existing && options.if_exists == IfExists::fail) return refuse(CopyRefusal::exists, from, to);
  FileResult<std::vector<Entry>> entries = list(from);
  if (!entries) return entries.error();
  // While it is being filled, the copy is writable by its owner and no more open to others than the original.
  if (!pair->existing) EDDY_TRY(mkdir(to, source.mode | S_IRWXU));
  return PendingDirectory{std::move(*entries), !pair->existing};
}

FileResult<void> finish_directory(const std::string& from, const std::string& to,
                                  const CopyOptions& options) {
  const FileResult<Stat> source = stat(from);
  if (!source) return source.error();
  if (options.preserve_times) EDDY_TRY(utimes(to, source->accessed, source->modified));
  return chmod(to, source->mode);
}

FileResult<void> copy(const std::string& from, const std::string& to, const CopyOptions& options) {
  EDDY_TRY(prepare_copy(from, to, options));
  return copy_tree(from, to, options);
}

}  // namespace eddy::fs
