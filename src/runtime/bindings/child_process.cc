// Child processes and the channels to them. A number that is returned is a negative errno on failure.

#include <eddy/process/channel.h>
#include <eddy/process/child.h>
#include <eddy/process/run.h>

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/host/open_files.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {
constexpr int ignore_slot = -1;
constexpr int pipe_slot = -2;
}  // namespace

/// A descriptor to share, or one of the two constants.
template <>
struct Convert<process::Stdio> {
  static std::string type() { return "number"; }
  static bool read(Realm& realm, Value value, process::Stdio& out) {
    int slot = 0;
    if (!from_js(realm, value, slot)) return false;
    out = slot == ignore_slot ? process::Stdio::ignore()
          : slot == pipe_slot ? process::Stdio::pipe()
                              : process::Stdio::share(slot);
    return true;
  }
};

EDDY_FIELDS(process::Command, field("file", &T::file), field("args", &T::arguments),
            field("argv0", &T::argv0), field("env", &T::environment), field("cwd", &T::directory),
            field("stdio", &T::stdio), field("uid", &T::uid), field("gid", &T::gid),
            field("detached", &T::detached));

namespace {

Hook<void(int, int)> on_child_exit;
Hook<void(std::string_view)> on_text;
Hook<void(Copied)> on_bytes;
Hook<void()> on_channel_closed;
Hook<void(double)> on_channel_sent;

class ChildHandle final : public Wrapper {
 public:
  using Wrapper::Wrapper;

  double spawn(const process::Command& command) {
    if (child_) return -EBUSY;
    auto started = process::Child::spawn(realm().loop(), command, [this](Result<process::ExitStatus> ended) {
      const Ref self(*this);
      set_held(false);
      emit(on_child_exit, ended ? ended->code : status(ended.error()), ended ? ended->signal : 0);
    });
    if (!started) return status(started.error());
    child_ = *std::move(started);
    set_held(true);
    return child_->pid();
  }

  /// The caller owns the descriptor. If the program did not start, it is one whose peer has already gone.
  int take_pipe(std::size_t index) {
    if (child_) return OpenFiles::of(realm()).hand_out(child_->take_pipe(index));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) return -errno;
    ::close(ends[1]);
    return OpenFiles::of(realm()).hand_out(Fd(ends[0]));
  }

  double kill(int signal) { return child_ ? status(child_->kill(signal)) : -ESRCH; }

  bool referenced() { return child_ && child_->referenced(); }
  void set_referenced(bool referenced) {
    if (child_) child_->set_referenced(referenced);
  }

 private:
  std::unique_ptr<process::Child> child_;
};

std::unique_ptr<ChildHandle> create_child(Realm& realm) { return std::make_unique<ChildHandle>(realm); }

/// The error if any, the pid, the exit code, the signal and the outputs. The pid is zero if it did not start.
std::tuple<int, int, int, int, std::vector<Buffer>> run(const process::Command& command, const Bytes& input,
                                                        double timeout_ms, std::size_t max_bytes,
                                                        int kill_signal) {
  Result<process::RunOutcome> outcome =
      process::run(command, {input.view(), time_limit(timeout_ms), max_bytes, kill_signal});
  if (!outcome) return {status(outcome.error()), 0, 0, 0, std::vector<Buffer>()};
  return {outcome->error ? status(*outcome->error) : 0, outcome->pid, outcome->status.code,
          outcome->status.signal, std::move(outcome->output)};
}

class ChannelHandle final : public Wrapper, private process::Channel::Handler {
 public:
  using Wrapper::Wrapper;

  /// Takes `fd` over. Messages are lines of text, or else bytes.
  Result<void> open(int fd, bool text) {
    OpenFiles::of(realm()).forget(fd);
    if (channel_) return Error::system(EBUSY, "open");
    text_ = text;
    const process::ChannelOptions lines{process::Framing::lines, v8::String::kMaxLength};
    const process::ChannelOptions frames{process::Framing::length_prefix, UINT32_MAX};
    auto opened = process::Channel::open(realm().loop(), Fd(fd), *this, text ? lines : frames);
    if (!opened) return opened.error();
    channel_ = *std::move(opened);
    set_held(true);
    return {};
  }

  /// Returns how many bytes are left queued.
  double send(const Data& message, int fd) {
    if (!channel_) return -EBADF;
    const Result<void> sent = channel_->send(message.view(), fd);
    return sent ? static_cast<double>(queued_bytes()) : status(sent);
  }

  /// The caller owns it. -1 if there is none.
  int take_descriptor() {
    return channel_ ? OpenFiles::of(realm()).hand_out(channel_->take_descriptor()) : -1;
  }

  std::uint64_t total_bytes() { return channel_ ? channel_->stream().total_bytes() : final_total_; }
  std::size_t queued_bytes() { return channel_ ? channel_->stream().queued_bytes() : 0; }
  double drain() { return channel_ ? status(channel_->stream().drain()) : 0; }

  bool referenced() { return channel_ && channel_->stream().referenced(); }
  void set_referenced(bool referenced) {
    if (channel_) channel_->stream().set_referenced(referenced);
  }

  void close() {
    final_total_ = total_bytes();
    channel_.reset();
    set_held(false);
  }

 private:
  void on_message(std::string_view message) override {
    text_ ? emit(on_text, message) : emit(on_bytes, Copied{message});
  }
  void on_closed(Result<void>) override { emit(on_channel_closed); }
  void on_sent(Result<void> outcome) override { emit(on_channel_sent, status(outcome)); }

  std::unique_ptr<process::Channel> channel_;
  std::uint64_t final_total_ = 0;
  bool text_ = false;
};

std::unique_ptr<ChannelHandle> create_channel(Realm& realm) { return std::make_unique<ChannelHandle>(realm); }

Result<int> copy_descriptor(Realm& realm, int fd) {
  Fd copy = Fd::copy_of(fd);
  if (!copy) return Error::last("dup");
  return OpenFiles::of(realm).hand_out(std::move(copy));
}

void close_descriptor(Realm& realm, int fd) {
  OpenFiles::of(realm).forget(fd);
  ::close(fd);
}

EDDY_BINDING(child_process, b) {
  b.constant("IGNORE", ignore_slot);
  b.constant("PIPE", pipe_slot);
  b.blocking<&run>("run");
  b.function<&create_child>("createChild");
  b.type<ChildHandle>("ChildHandle")
      .method<&ChildHandle::spawn>("spawn")
      .method<&ChildHandle::take_pipe>("takePipe")
      .method<&ChildHandle::kill>("kill")
      .method<&ChildHandle::referenced>("hasRef")
      .method<&ChildHandle::set_referenced>("setReferenced");
  b.hook("setOnExit", on_child_exit);

  b.function<&copy_descriptor>("copyDescriptor");
  b.function<&close_descriptor>("closeDescriptor");
  b.function<&create_channel>("createChannel");
  b.type<ChannelHandle>("ChannelHandle")
      .method<&ChannelHandle::open>("open")
      .method<&ChannelHandle::send>("send")
      .method<&ChannelHandle::take_descriptor>("takeDescriptor")
      .method<&ChannelHandle::total_bytes>("totalBytes")
      .method<&ChannelHandle::queued_bytes>("queuedBytes")
      .blocking<&ChannelHandle::drain>("drain")
      .method<&ChannelHandle::referenced>("hasRef")
      .method<&ChannelHandle::set_referenced>("setReferenced")
      .method<&ChannelHandle::close>("close");
  b.hook("setOnText", on_text);
  b.hook("setOnBytes", on_bytes);
  b.hook("setOnChannelClosed", on_channel_closed);
  b.hook("setOnChannelSent", on_channel_sent);
}

}  // namespace
}  // namespace eddy::js
