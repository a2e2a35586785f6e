#pragma once

#include <eddy/core/fd.h>

#include <memory>
#include <unordered_set>

#include "runtime/js/realm.h"

namespace eddy::js {

/// The descriptors that a realm's program has opened and not closed, if the realm may end before the process.
///
/// They are closed once the realm has ended and the pool has finished its file operations. Any sooner, and
/// one of those could find the number given to another file.
class OpenFiles {
 public:
  explicit OpenFiles(Realm& realm);
  OpenFiles(const OpenFiles&) = delete;
  ~OpenFiles();

  [[nodiscard]] static OpenFiles& of(Realm& realm);

  /// In a worker these two warn of what does not match the record.
  void note_opened(int fd);
  void note_closed(int fd);

  /// Gives `fd` to lib/, which may be terminated before it has closed it. An empty one is -1.
  [[nodiscard]] int hand_out(Fd fd);

  /// Something else owns `fd` from now on.
  void forget(int fd) { descriptors_.erase(fd); }

 private:
  void warn(int fd, const char* problem);

  Realm& realm_;
  bool tracking_;
  std::unordered_set<int> descriptors_;
};

/// Counts as one of the realm's file operations in flight for as long as it lives.
class FileRequest {
 public:
  FileRequest() noexcept = default;
  explicit FileRequest(Realm& realm);

  [[nodiscard]] static std::size_t in_flight(Realm& realm);

 private:
  std::shared_ptr<OpenFiles> files_;
};

}  // namespace eddy::js
