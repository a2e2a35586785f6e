// Standard streams and terminals.

#include <eddy/process/shared_stream.h>
#include <eddy/process/terminal.h>

#include "runtime/js/js.h"

namespace eddy::js {
namespace {

using process::DescriptorKind;

Hook<void(Copied)> on_input;
Hook<void(double)> on_input_end;
Hook<void(double)> on_output_sent;

class Descriptor : public Wrapper, private process::SharedStream::Handler {
 public:
  Descriptor(Realm& realm, int fd, Fd owned) : Wrapper(realm), owned_(std::move(owned)), fd_(fd) {
    stream_.emplace(realm.loop(), fd, static_cast<Handler&>(*this));
    set_held(true);
  }

  double start_reading() { return stream_ ? status(stream_->resume()) : -ENOTCONN; }
  void stop_reading() {
    if (stream_) stream_->pause();
  }

  /// These two return how many bytes are left queued, or a negative errno.
  double write(const Data& data) { return stream_ ? queued_after(stream_->write(data.view())) : -EBADF; }
  double drain() { return stream_ ? queued_after(stream_->drain()) : -EBADF; }

  std::uint64_t total_bytes() { return stream_ ? stream_->total_bytes() : 0; }
  std::size_t queued_bytes() { return stream_ ? stream_->queued_bytes() : 0; }

  void end_output() {
    if (stream_) stream_->end_output();
  }
  int set_blocking(std::optional<bool> blocking) {
    if (stream_) stream_->set_blocking(blocking.value_or(false));
    return 0;
  }
  int descriptor() { return fd_; }
  bool referenced() { return stream_ && stream_->referenced(); }
  void ref() { set_referenced(true); }
  void unref() { set_referenced(false); }

  double set_raw_mode(bool raw) { return status(process::set_raw_mode(fd_, raw)); }

  Result<std::pair<unsigned, unsigned>> window_size() {
    const Result<process::TerminalSize> size = process::terminal_size(fd_);
    if (!size) return Error{size.error().code, "getWindowSize"};
    return std::pair(size->columns, size->rows);
  }

  void close() {
    stream_.reset();
    owned_.reset();
    fd_ = -1;
    set_held(false);
  }

 private:
  void on_data(std::string_view data) override { emit(on_input, Copied{data}); }
  void on_end(Result<void> outcome) override { emit(on_input_end, status(outcome)); }
  void on_sent(Result<void> outcome) override { emit(on_output_sent, status(outcome)); }

  double queued_after(const Result<void>& outcome) {
    return outcome ? static_cast<double>(stream_->queued_bytes()) : status(outcome);
  }
  void set_referenced(bool referenced) {
    if (stream_) stream_->set_referenced(referenced);
  }

  Fd owned_;
  int fd_;
  std::optional<process::SharedStream> stream_;
};

std::unique_ptr<Descriptor> borrow(Realm& realm, int fd) {
  return std::make_unique<Descriptor>(realm, fd, Fd());
}

Result<std::unique_ptr<Descriptor>> duplicate(Realm& realm, int fd) {
  Fd copy = Fd::copy_of(fd);
  if (!copy) return Error::last("dup");
  const int number = copy.get();
  return std::make_unique<Descriptor>(realm, number, std::move(copy));
}

DescriptorKind kind_of(int fd) { return process::descriptor_kind(fd); }

void at_exit(Realm& realm, Callback<void()> callback) { realm.at_exit(std::move(callback)); }

EDDY_BINDING(stdio, b) {
  b.constant("INVALID", DescriptorKind::invalid);
  b.constant("FILE", DescriptorKind::file);
  b.constant("TERMINAL", DescriptorKind::terminal);
  b.constant("SOCKET", DescriptorKind::socket);
  b.function<&kind_of>("kindOf");
  b.function<&borrow>("borrow");
  b.function<&duplicate>("duplicate");
  b.function<&at_exit>("atExit");
  b.type<Descriptor>("Descriptor")
      .method<&Descriptor::start_reading>("readStart")
      .method<&Descriptor::stop_reading>("readStop")
      .method<&Descriptor::write>("write")
      .blocking<&Descriptor::drain>("drain")
      .method<&Descriptor::total_bytes>("totalBytes")
      .method<&Descriptor::queued_bytes>("queuedBytes")
      .method<&Descriptor::end_output>("endOutput")
      .method<&Descriptor::set_blocking>("setBlocking")
      .method<&Descriptor::descriptor>("descriptor")
      .method<&Descriptor::referenced>("hasRef")
      .method<&Descriptor::ref>("ref")
      .method<&Descriptor::unref>("unref")
      .method<&Descriptor::set_raw_mode>("setRawMode")
      .method<&Descriptor::window_size>("windowSize")
      .method<&Descriptor::close>("close");
  b.hook("setOnInput", on_input);
  b.hook("setOnInputEnd", on_input_end);
  b.hook("setOnOutputSent", on_output_sent);
}

}  // namespace
}  // namespace eddy::js
