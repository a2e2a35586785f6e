#include <eddy/fs/directory.h>
#include <eddy/fs/watch.h>

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>

#include "fs/paths.h"
#include "fs/system_call.h"

namespace eddy::fs {
namespace {

constexpr std::uint32_t content_events = IN_MODIFY | IN_ATTRIB;
constexpr std::uint32_t name_events = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF;

// A directory can vanish, or become something else, between being listed and being opened.
bool vanished(const Error& error) { return error.is(ENOENT) || error.is(ENOTDIR); }

}  // namespace

Result<int> Notifier::subscribe(Watch& watch, const std::string& path, std::uint32_t flags) {
  if (!fd_) {
    Fd fd(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    if (!fd) return Error::last("watch");
    readable_.emplace(loop_, fd.get(), [this](Readiness) { read_events(); });
    readable_->set_referenced(false);
    EDDY_TRY(readable_->start({.readable = true}));
    fd_ = std::move(fd);
  }
  const int key =
      intact(path) ? ::inotify_add_watch(fd_.get(), path.c_str(), content_events | name_events | flags) : -1;
  if (key < 0) return Error::last("watch");
  std::vector<Watch*>& watches = subscribers_[key];
  if (std::ranges::find(watches, &watch) == watches.end()) watches.push_back(&watch);
  return key;
}

void Notifier::unsubscribe(Watch& watch, int key) noexcept {
  const auto found = subscribers_.find(key);
  std::erase(found->second, &watch);
  if (!found->second.empty()) return;
  subscribers_.erase(found);
  ::inotify_rm_watch(fd_.get(), key);
}

// One batch a turn, so that a busy directory cannot hold the loop.
void Notifier::read_events() {
  alignas(inotify_event) char records[16 * 1024];
  const ssize_t size = ::read(fd_.get(), records, sizeof records);
  for (ssize_t offset = 0; offset < size;) {
    const auto& event = *reinterpret_cast<const inotify_event*>(records + offset);
    offset += static_cast<ssize_t>(sizeof event + event.len);
    if ((event.mask & IN_Q_OVERFLOW) == 0) {
      dispatch(event.wd, event.mask, event.len > 0 ? event.name : "");
      continue;
    }
    std::vector<int> keys;
    for (const auto& [key, watches] : subscribers_) keys.push_back(key);
    for (const int key : keys) dispatch(key, IN_Q_OVERFLOW, "");
  }
}

void Notifier::dispatch(int key, std::uint32_t mask, std::string_view name) {
  auto found = subscribers_.find(key);
  if (found == subscribers_.end()) return;
  // A callback may stop or destroy any watch.
  for (Watch* watch : std::vector(found->second)) {
    found = subscribers_.find(key);
    if (found == subscribers_.end()) return;
    if (std::ranges::find(found->second, watch) != found->second.end()) watch->handle(key, mask, name);
  }
}

Watch::Watch(Notifier& notifier, Function<void(FileResult<Change>)> callback)
    : Handle(notifier.loop_), notifier_(notifier), callback_(std::move(callback)) {}

Watch::~Watch() { stop(); }

FileResult<void> Watch::start(std::string path, WatchOptions options) {
  stop();
  path_ = resolved_path_ = std::move(path);
  options_ = std::move(options);
  set_active(true);
  FileResult<void> started = add("");
  if (started && options_.recursive) {
    // Directories that appear later must be found even if the working directory has changed by then.
    if (FileResult<std::string> resolved = realpath(path_)) resolved_path_ = std::move(*resolved);
    started = add_tree("", nullptr);
  }
  if (!started) stop();
  return started;
}

void Watch::stop() noexcept {
  for (const auto& [key, directory] : directories_) notifier_.unsubscribe(*this, key);
  directories_.clear();
  set_active(false);
}

FileResult<void> Watch::add(const std::string& directory) {
  const std::string path = directory.empty() ? resolved_path_ : join(resolved_path_, directory);
  const Result<int> key =
      notifier_.subscribe(*this, path, directory.empty() ? 0 : IN_ONLYDIR | IN_DONT_FOLLOW);
  if (!key) return FileError(key.error(), path);
  directories_[*key] = directory;
  return {};
}

// Each directory is watched before it is listed, so that no entry slips between the two.
FileResult<void> Watch::add_tree(const std::string& top, Reports* found) {
  for (std::vector<std::string> left{top}; !left.empty();) {
    const std::string directory = std::move(left.back());
    left.pop_back();
    if (!directory.empty()) {
      if (options_.skip && options_.skip(directory)) continue;
      if (!active()) break;
      if (FileResult<void> added = add(directory); !added) {
        if (vanished(added.error()) || added.error().is(EACCES)) continue;
        return added;
      }
    }
    const FileResult<std::vector<Entry>> entries = list(join(resolved_path_, directory));
    if (!entries) {
      if (vanished(entries.error())) continue;
      return entries.error();
    }
    for (const Entry& entry : *entries) {
      std::string name = join(directory, entry.name);
      if (found) found->emplace_back(Change{Change::Kind::renamed, name});
      if (entry.type == FileType::directory) left.push_back(std::move(name));
    }
  }
  return {};
}

void Watch::remove_tree(const std::string& top) {
  const std::string prefix = top + '/';
  std::erase_if(directories_, [&](const auto& entry) {
    if (entry.second != top && !entry.second.starts_with(prefix)) return false;
    notifier_.unsubscribe(*this, entry.first);
    return true;
  });
}

void Watch::handle(int key, std::uint32_t mask, std::string_view name) {
  const std::string directory = directories_.at(key);
  if ((mask & IN_IGNORED) != 0) {
    directories_.erase(key);
    notifier_.unsubscribe(*this, key);
  }
  // What happens to a subdirectory itself is reported by its parent.
  if (name.empty() && !directory.empty()) return;

  const bool missed = (mask & IN_Q_OVERFLOW) != 0;
  const std::string subject = name.empty() ? path_.substr(path_.rfind('/') + 1) : join(directory, name);
  // IN_ISDIR counts too, so new attributes of a subdirectory are a rename, as they are in Node.
  const Change::Kind kind = (mask & ~content_events) != 0 ? Change::Kind::renamed : Change::Kind::modified;
  Reports reports;
  reports.emplace_back(missed ? Change{Change::Kind::missed, ""} : Change{kind, subject});

  if (options_.recursive) {
    FileResult<void> added;
    if (missed) {
      added = add_tree("", nullptr);
    } else if ((mask & IN_ISDIR) != 0 && (mask & (IN_CREATE | IN_MOVED_TO)) != 0) {
      added = add_tree(subject, &reports);
    } else if ((mask & IN_ISDIR) != 0 && (mask & IN_MOVED_FROM) != 0) {
      remove_tree(subject);
    }
    if (!added) reports.emplace_back(added.error());
  }
  for (FileResult<Change>& report : reports) {
    if (!active() || !invoke(callback_, std::move(report))) return;
  }
}

}  // namespace eddy::fs
