#pragma once

#include <eddy/core/watcher.h>
#include <eddy/fs/file.h>

#include <unordered_map>
#include <vector>

namespace eddy::fs {

class Watch;

/// The inotify instance that a loop's watches share, since a user may have only a few. It must outlive them.
class Notifier {
 public:
  explicit Notifier(Loop& loop) noexcept : loop_(loop) {}
  Notifier(const Notifier&) = delete;

 private:
  friend class Watch;

  Result<int> subscribe(Watch& watch, const std::string& path, std::uint32_t flags);
  void unsubscribe(Watch& watch, int key) noexcept;
  void read_events();
  void dispatch(int key, std::uint32_t mask, std::string_view name);

  Loop& loop_;
  Fd fd_;
  std::optional<Watcher> readable_;
  std::unordered_map<int, std::vector<Watch*>> subscribers_;
};

struct Change {
  enum class Kind : std::uint8_t {
    renamed,   ///< The name appeared or went away, or is a directory's that has new attributes.
    modified,  ///< Contents or attributes.
    missed,    ///< The kernel's queue overflowed, so anything may have changed. There is no name.
  };

  Kind kind;
  /// Relative to the watched directory. For the watched path itself, its last component.
  std::string name;
};

struct WatchOptions {
  /// Also watch every directory beneath, present or future. Symbolic links there are not followed.
  bool recursive = false;
  /// Says which directories a recursive watch leaves out. It may stop the watch, but not destroy it.
  Function<bool(const std::string& name)> skip;
};

/// Reports changes to a file or in a directory. For the loop's thread only.
class Watch : public Handle {
 public:
  /// An error means that some new directory could not be watched. The others still are.
  Watch(Notifier& notifier, Function<void(FileResult<Change>)> callback);
  ~Watch();

  /// Every change after this returns is reported. It therefore looks `path` up at once, and a recursive watch
  /// lists each directory on the loop's thread.
  FileResult<void> start(std::string path, WatchOptions options = {});
  void stop() noexcept;

 private:
  friend class Notifier;
  using Reports = std::vector<FileResult<Change>>;

  void handle(int key, std::uint32_t mask, std::string_view name);
  FileResult<void> add(const std::string& directory);
  FileResult<void> add_tree(const std::string& top, Reports* found);
  void remove_tree(const std::string& top);

  Notifier& notifier_;
  Function<void(FileResult<Change>)> callback_;
  WatchOptions options_;
  std::string path_;
  std::string resolved_path_;
  std::unordered_map<int, std::string> directories_;  // The watched path itself is "".
};

}  // namespace eddy::fs
