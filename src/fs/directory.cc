#include <eddy/fs/directory.h>

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <thread>

#include "fs/paths.h"
#include "fs/system_call.h"

namespace eddy::fs {
namespace {

FileType type_of(int directory, const dirent64& entry) {
  unsigned type = entry.d_type;
  // Some file systems leave the type out of their listings.
  if (struct stat info;
      type == DT_UNKNOWN && ::fstatat(directory, entry.d_name, &info, AT_SYMLINK_NOFOLLOW) == 0) {
    type = IFTODT(info.st_mode);
  }
  switch (type) {
    case DT_REG:
      return FileType::file;
    case DT_DIR:
      return FileType::directory;
    case DT_LNK:
      return FileType::symlink;
    case DT_FIFO:
      return FileType::fifo;
    case DT_SOCK:
      return FileType::socket;
    case DT_CHR:
      return FileType::character;
    case DT_BLK:
      return FileType::block;
    default:
      return FileType::unknown;
  }
}

FileError relabel(const Error& error, const char* operation, const std::string& path) {
  return {Error{error.code, operation}, path};
}

FileResult<std::vector<Entry>> read_all_entries(int fd) {
  std::vector<Entry> all;
  for (;;) {
    FileResult<std::vector<Entry>> more = read_entries(fd);
    if (!more) return more;
    if (more->empty()) return all;
    std::ranges::move(*more, std::back_inserter(all));
  }
}

// Whether `target` is `directory` or contains it, going by the names between `root` and `directory`.
bool leads_back(const Stat& target, const std::string& root, std::string directory) {
  for (;; directory = parent_of(directory)) {
    const FileResult<Stat> above = stat(join(root, directory));
    if (above && above->same_file(target)) return true;
    if (directory.empty()) return false;
  }
}

/// Removes a tree through descriptors, so that renaming its directories cannot redirect the removal.
class TreeRemover {
 public:
  FileResult<void> run(const std::string& root) {
    EDDY_TRY(enter(root));
    while (!levels_.empty()) {
      std::vector<Entry>& left = levels_.back().left;
      if (left.empty()) {
        const std::string name = std::move(levels_.back().name);
        levels_.pop_back();
        if (::unlinkat(here(), name.c_str(), AT_REMOVEDIR) != 0) EDDY_TRY(failure("rmdir", name));
        continue;
      }
      const Entry entry = std::move(left.back());
      left.pop_back();
      if (entry.type == FileType::directory) {
        EDDY_TRY(enter(entry.name));
      } else if (::unlinkat(here(), entry.name.c_str(), 0) != 0) {
        EDDY_TRY(failure("unlink", entry.name));
      }
    }
    return {};
  }

 private:
  struct Level {
    Fd directory;
    std::string name;
    std::vector<Entry> left;
  };

  int here() const { return levels_.empty() ? AT_FDCWD : levels_.back().directory.get(); }

  FileResult<void> enter(const std::string& name) {
    Fd fd(
        uninterrupted([&] { return ::openat(here(), name.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC); }));
    if (!fd) {
      // An empty directory can be removed without permission to read it.
      const int reason = errno;
      if (::unlinkat(here(), name.c_str(), AT_REMOVEDIR) == 0) return {};
      return failure("scandir", name, reason);
    }
    FileResult<std::vector<Entry>> entries = read_all_entries(fd.get());
    if (!entries) return failure("scandir", name, entries.error().code.value());
    levels_.push_back({std::move(fd), name, std::move(*entries)});
    return {};
  }

  // What somebody else removed first is no failure.
  FileResult<void> failure(const char* operation, const std::string& name, int reason = errno) const {
    if (reason == ENOENT) return {};
    std::string path;
    for (const Level& level : levels_) path = join(path, level.name);
    return FileError(Error::system(reason, operation), join(path, name));
  }

  std::vector<Level> levels_;
};

FileResult<void> remove_once(const std::string& path, const RemoveOptions& options) {
  const FileResult<Stat> info = lstat(path);
  if (!info) {
    if (options.ignore_missing && info.error().is(ENOENT)) return {};
    return info.error();
  }
  if (!info->is_directory()) {
    FileResult<void> removed = unlink(path);
    return !removed && removed.error().is(ENOENT) ? FileResult<void>() : removed;
  }
  if (!options.recursive) return FileError(Error::system(EISDIR, "rm"), path);
  // A trailing slash makes the kernel follow a link, and "." or ".." can be emptied but not removed.
  const std::string directory = path.substr(0, path.find_last_not_of('/') + 1);
  const std::string_view name = std::string_view(directory).substr(directory.rfind('/') + 1);
  if (name.empty() || name == "." || name == "..") return FileError(Error::system(EINVAL, "rmdir"), path);
  return TreeRemover().run(directory);
}

bool may_pass(const Error& error) {
  return error.is(EBUSY) || error.is(EMFILE) || error.is(ENFILE) || error.is(ENOTEMPTY) || error.is(EPERM);
}

}  // namespace

FileResult<Fd> open_directory(const std::string& path) {
  FileResult<Fd> fd = fs::open(path, O_DIRECTORY);
  if (!fd) return relabel(fd.error(), "opendir", path);
  return fd;
}

FileResult<std::vector<Entry>> read_entries(int fd) {
  alignas(dirent64) char records[16 * 1024];
  std::vector<Entry> entries;
  while (entries.empty()) {
    const ssize_t size = uninterrupted([&] { return ::getdents64(fd, records, sizeof records); });
    // ENOENT means that the directory was removed while open, which leaves it empty.
    if (size < 0 && errno != ENOENT) return FileError(Error::last("readdir"));
    if (size <= 0) break;
    for (ssize_t offset = 0; offset < size;) {
      const auto& record = *reinterpret_cast<const dirent64*>(records + offset);
      offset += record.d_reclen;
      const std::string_view name = record.d_name;
      if (name != "." && name != "..") entries.push_back({std::string(name), type_of(fd, record)});
    }
  }
  return entries;
}

FileResult<std::vector<Entry>> list(const std::string& path) {
  const FileResult<Fd> directory = open_directory(path);
  if (!directory) return relabel(directory.error(), "scandir", path);
  FileResult<std::vector<Entry>> entries = read_all_entries(directory->get());
  if (!entries) return relabel(entries.error(), "scandir", path);
  std::ranges::sort(*entries, {}, &Entry::name);
  return entries;
}

FileResult<std::vector<Entry>> list_tree(const std::string& path, bool follow_links) {
  FileResult<std::vector<Entry>> all = list(path);
  for (std::size_t next = 0; all && next < all->size(); ++next) {
    const FileType type = (*all)[next].type;
    if (type != FileType::directory && !(follow_links && type == FileType::symlink)) continue;
    const std::string name = (*all)[next].name;
    if (type == FileType::symlink) {
      const FileResult<Stat> target = stat(join(path, name));
      if (!target || !target->is_directory() || leads_back(*target, path, parent_of(name))) continue;
    }
    const FileResult<std::vector<Entry>> inside = list(join(path, name));
    if (!inside) {
      if (inside.error().is(ENOENT)) continue;
      return inside.error();
    }
    for (const Entry& entry : *inside) all->push_back({join(name, entry.name), entry.type});
  }
  return all;
}

FileResult<void> mkdir(const std::string& path, unsigned mode) {
  return on_path("mkdir", path, [&] { return ::mkdir(path.c_str(), mode); });
}

FileResult<std::optional<std::string>> mkdir_all(const std::string& path, unsigned mode) {
  std::optional<std::string> first;
  std::vector<std::string> missing{path};
  // Once on the way back down, ENOENT is final: under /proc or a removed directory it never goes away.
  bool climbing = true;
  while (!missing.empty()) {
    const std::string& next = missing.back();
    if (const FileResult<void> made = mkdir(next, mode); made) {
      if (!first) first = next;
    } else if (std::string parent = parent_of(next); climbing && made.error().is(ENOENT) && !parent.empty()) {
      missing.push_back(std::move(parent));
      continue;
    } else if (const FileResult<Stat> found = stat(next); !found || !found->is_directory()) {
      const bool dangling_link = !found && made.error().is(EEXIST);
      return relabel(dangling_link ? found.error() : made.error(), "mkdir", path);
    }
    climbing = false;
    missing.pop_back();
  }
  return first;
}

FileResult<std::string> mkdir_temporary(const std::string& prefix) {
  const std::string pattern = prefix + "XXXXXX";
  std::string path;
  EDDY_TRY(on_path("mkdtemp", pattern, [&] { return ::mkdtemp((path = pattern).data()) ? 0 : -1; }));
  return path;
}

FileResult<void> rmdir(const std::string& path) {
  return on_path("rmdir", path, [&] { return ::rmdir(path.c_str()); });
}

FileResult<void> remove(const std::string& path, RemoveOptions options) {
  for (unsigned attempt = 1;; ++attempt) {
    FileResult<void> removed = remove_once(path, options);
    if (removed || attempt > options.retries || !may_pass(removed.error())) return removed;
    std::this_thread::sleep_for(options.retry_delay * attempt);
    options.ignore_missing = true;
  }
}

}  // namespace eddy::fs
