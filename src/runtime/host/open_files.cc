#include "runtime/host/open_files.h"

#include <unistd.h>
#include <v8-primitive-object.h>

#include "runtime/host/thread.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {

Hook<void(std::string)> on_mismatch;

struct Share {
  explicit Share(Realm& realm) : files(std::make_shared<OpenFiles>(realm)) {}
  std::shared_ptr<OpenFiles> files;
};

/// A descriptor on its way to another thread, where it arrives as a Number. It is closed if it never does.
class Shipment final : public Wrapper {
 public:
  Shipment(Realm& realm, Fd fd) : Wrapper(realm), fd_(std::move(fd)) {}

  std::unique_ptr<Cargo> pack() override {
    struct Descriptor final : Cargo {
      explicit Descriptor(Fd fd) : fd(std::move(fd)) {}
      Value unpack(Realm& realm) override {
        return v8::NumberObject::New(realm.isolate(), OpenFiles::of(realm).hand_out(std::move(fd)));
      }
      Fd fd;
    };
    return std::make_unique<Descriptor>(std::move(fd_));
  }

 private:
  Fd fd_;
};

std::unique_ptr<Shipment> ship(Realm& realm, int fd) {
  OpenFiles::of(realm).forget(fd);
  return std::make_unique<Shipment>(realm, Fd(fd));
}

EDDY_BINDING(open_files, b) {
  b.hook("setOnMismatch", on_mismatch);
  b.function<&ship>("ship");
  b.type<Shipment>("Shipment");
}

}  // namespace

OpenFiles::OpenFiles(Realm& realm) : realm_(realm), tracking_(realm.thread().plan().closes_files) {}

OpenFiles::~OpenFiles() {
  for (const int fd : descriptors_) ::close(fd);
}

OpenFiles& OpenFiles::of(Realm& realm) { return *realm.state<Share>().files; }

void OpenFiles::note_opened(int fd) {
  if (tracking_ && !descriptors_.insert(fd).second) warn(fd, "opened in unmanaged mode twice");
}

int OpenFiles::hand_out(Fd fd) {
  if (fd) note_opened(fd.get());
  return fd.release();
}

void OpenFiles::note_closed(int fd) {
  if (tracking_ && descriptors_.erase(fd) == 0) warn(fd, "closed but not opened in unmanaged mode");
}

void OpenFiles::warn(int fd, const char* problem) {
  if (realm_.get(on_mismatch)->IsUndefined()) return;
  on_mismatch.call(realm_, v8::Undefined(realm_.isolate()),
                   "File descriptor " + std::to_string(fd) + " " + problem);
}

FileRequest::FileRequest(Realm& realm) : files_(realm.state<Share>().files) {}

std::size_t FileRequest::in_flight(Realm& realm) {
  return static_cast<std::size_t>(realm.state<Share>().files.use_count()) - 1;
}

}  // namespace eddy::js
