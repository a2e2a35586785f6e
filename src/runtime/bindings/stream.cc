#include "runtime/bindings/stream.h"

namespace eddy::js {
namespace {

Hook<void(Copied)> data_hook;
Hook<void()> end_hook;
Hook<void(Error)> error_hook;
Hook<void(int, const char*)> system_error_hook;
Hook<void()> flush_hook;
Hook<void()> finish_hook;
Hook<void()> timeout_hook;

// Below this, copying into the queue is cheaper than taking a share in a JavaScript buffer.
constexpr std::size_t min_retained_bytes = 8 * 1024;

}  // namespace

struct StreamHandle::Idle {
  explicit Idle(StreamHandle& handle) : timer(handle.realm().loop(), [&handle] { handle.on_idle(); }) {
    timer.set_referenced(false);
  }

  Timer timer;
  Duration limit{};
  std::size_t queued_bytes = 0;  // When the timer last started.
};

class StreamHandle::Loan final : public Stream {
 public:
  explicit Loan(StreamHandle& lender) noexcept : lender(&lender), loop_(lender.realm().loop()) {}

  ~Loan() override {
    if (!lender) return;
    lender->loan_ = nullptr;
    lender->update_reading();
  }

  Loop& loop() const noexcept override { return loop_; }

  void set_handler(StreamHandler* replacement) noexcept override {
    handler = replacement;
    if (lender) lender->update_reading();
  }
  void resume() override { set_resumed(true); }
  void pause() noexcept override { set_resumed(false); }

  void write(std::string_view data) override {
    if (lender) writing(data.size()).write(data);
  }
  void write(Bytes data) override {
    if (const std::size_t size = data.size(); lender) writing(size).write(std::move(data));
  }
  void write_through(std::span<const Bytes> parts) override {
    std::size_t size = 0;
    for (const Bytes& part : parts) size += part.size();
    if (lender) writing(size).write_through(parts);
  }
  std::span<char> prepare(std::size_t size) override {
    if (lender) return lender->stream_->prepare(size);
    thread_local Buffer discarded;
    return discarded.prepare(size);
  }
  void commit(std::size_t size) override {
    if (lender) writing(size).commit(size);
  }
  void flush() override {
    if (lender) lender->stream_->flush();
  }
  void notify_when_flushed() override {
    flush_awaited = true;
    if (lender) lender->stream_->notify_when_flushed();
  }
  void end() override {
    if (lender) lender->stream_->end();
  }

  std::size_t queued_bytes() const noexcept override { return lender ? lender->queued_bytes() : 0; }
  bool writable() const noexcept override { return !lender || lender->stream_->writable(); }
  void set_watermarks(Watermarks marks) noexcept override {
    if (lender) lender->stream_->set_watermarks(marks);
  }

  StreamHandle* lender;  // Null once it has no stream.
  StreamHandler* handler = nullptr;
  bool resumed = false;
  bool flush_awaited = false;

 private:
  void set_resumed(bool value) {
    if (std::exchange(resumed, value) != value && lender) lender->update_reading();
  }

  Stream& writing(std::size_t size) {
    lender->bytes_written_ += size;
    lender->note_activity();
    return *lender->stream_;
  }

  Loop& loop_;
};

StreamHandle::StreamHandle(Realm& realm) : Wrapper(realm) {}

StreamHandle::~StreamHandle() {
  if (loan_) loan_->lender = nullptr;
}

void StreamHandle::attach(std::unique_ptr<Stream> stream) {
  EDDY_ASSERT(!stream_);
  stream_ = std::move(stream);
  stream_->set_handler(this);
  apply_referenced();
  update_reading();
  update_held();
}

std::unique_ptr<Stream> StreamHandle::detach() {
  if (loan_) std::exchange(loan_, nullptr)->lender = nullptr;
  std::unique_ptr<Stream> stream = std::move(stream_);
  if (stream) stream->set_handler(nullptr);
  update_held();
  return stream;
}

std::unique_ptr<Stream> StreamHandle::lend() {
  if (!stream_ || loan_) return nullptr;
  auto loan = std::make_unique<Loan>(*this);
  loan_ = loan.get();
  update_reading();
  return loan;
}

StreamHandler* StreamHandle::borrower() const noexcept { return loan_ ? loan_->handler : nullptr; }

void StreamHandle::read_start() {
  if (!std::exchange(reading_, true)) update_reading();
}

void StreamHandle::read_stop() {
  if (std::exchange(reading_, false)) update_reading();
}

void StreamHandle::update_reading() {
  if (!stream_) return;
  if (loan_ ? !loan_->resumed || !loan_->handler : !reading_) return stream_->pause();
  stream_->resume();
  if (loan_ || end_ != End::withheld) return;
  // A stream reports its end once, and that went to a borrower who has since left.
  realm().loop().defer([self = Ref(*this)] {
    if (!self->loan_) self->report_end();
  });
}

void StreamHandle::on_data(std::string_view data) {
  bytes_read_ += data.size();
  note_activity();
  if (StreamHandler* handler = borrower()) return handler->on_data(data);
  report_data(data);
}

void StreamHandle::on_end() {
  StreamHandler* handler = borrower();
  if (!handler) return report_end();
  end_ = End::withheld;
  handler->on_end();
}

void StreamHandle::on_error(Error error) {
  // A later shutdown() would wait for ever, and a borrower may keep this error to itself.
  if (error.operation == std::string_view("write")) finished_ = true;
  if (StreamHandler* handler = borrower()) return handler->on_error(error);
  report_error(error);
}

void StreamHandle::on_writable() {
  note_activity();
  if (StreamHandler* handler = borrower()) handler->on_writable();
}

void StreamHandle::on_flushed() {
  note_activity();
  const Ref self(*this);
  const bool awaited = std::exchange(flush_awaited_, false);
  if (borrower() && std::exchange(loan_->flush_awaited, false)) borrower()->on_flushed();
  if (awaited && !closed_) emit(flush_hook);
}

void StreamHandle::on_finished() {
  const Ref self(*this);
  finished_ = true;
  const bool awaited = std::exchange(finish_awaited_, false);
  if (StreamHandler* handler = borrower()) handler->on_finished();
  if (awaited && !closed_) emit(finish_hook);
}

void StreamHandle::report_data(std::string_view data) {
  if (!closed_ && !data.empty()) emit(data_hook, Copied{data});
}

void StreamHandle::report_end() {
  if (!closed_ && std::exchange(end_, End::reported) != End::reported) emit(end_hook);
}

void StreamHandle::report_error(Error error) {
  if (closed_) return;
  if (error.code.category() == std::system_category()) {
    emit(system_error_hook, status(error), error.operation);
  } else {
    emit(error_hook, error);
  }
}

Result<std::size_t> StreamHandle::send_directly(std::string_view data) {
  stream_->write(data);
  stream_->flush();
  return data.size();
}

template <class Retain>
int StreamHandle::send(std::string_view data, Retain retain) {
  if (!stream_) return -EBADF;
  const Result<std::size_t> sent = send_directly(data);
  if (!sent) return status(sent.error());
  bytes_written_ += data.size();
  if (data.size() - *sent < min_retained_bytes) {
    if (*sent < data.size()) stream_->write(data.substr(*sent));
  } else {
    stream_->write(retain(*sent));
  }
  note_activity();
  if (stream_->queued_bytes() == 0) return 0;
  flush_awaited_ = true;
  stream_->notify_when_flushed();
  return 1;
}

int StreamHandle::write(const Data& data) {
  return send(data.view(), [&](std::size_t sent) {
    Bytes rest = data.retain();
    rest.remove_prefix(sent);
    return rest;
  });
}

int StreamHandle::write_latin1(const Latin1& data) {
  return send(data.view(), [&](std::size_t sent) { return data.view().substr(sent); });
}

void StreamHandle::enqueue(const Data& data) {
  if (!stream_) return;
  bytes_written_ += data.size();
  note_activity();
  if (data.size() < min_retained_bytes) return stream_->write(data.view());
  stream_->write(data.retain());
}

void StreamHandle::enqueue_latin1(const Latin1& data) {
  if (!stream_) return;
  bytes_written_ += data.size();
  note_activity();
  stream_->write(data.view());
}

int StreamHandle::flush() {
  return send({}, [](std::size_t) { return std::string_view(); });
}

int StreamHandle::shutdown() {
  if (!stream_ || finished_) return -ENOTCONN;
  finish_awaited_ = true;
  stream_->end();
  return 0;
}

void StreamHandle::close(std::optional<Callback<void()>> closed) {
  closed_ = true;
  idle_.reset();
  if (std::unique_ptr<Stream> stream = detach()) dispose(std::move(stream));
  if (closed) realm().loop().defer_close(std::move(*closed));
}

void StreamHandle::set_referenced(bool referenced) {
  referenced_ = referenced;
  if (stream_) apply_referenced();
}

void StreamHandle::set_timeout(double ms) {
  if (ms > 0 && !closed_) {
    if (!idle_) idle_ = std::make_unique<Idle>(*this);
    idle_->limit = time_limit(std::min<double>(ms, INT32_MAX));
    restart_timeout();
  } else {
    idle_.reset();
  }
  update_held();
}

void StreamHandle::restart_timeout() {
  // Not the loop's time, which a long callback leaves behind.
  idle_->timer.start_at(Clock::now() + idle_->limit);
  idle_->queued_bytes = queued_bytes();
}

void StreamHandle::on_idle() {
  // A long write that the peer is still taking is traffic too.
  if (queued_bytes() > 0 && queued_bytes() != idle_->queued_bytes) return restart_timeout();
  emit(timeout_hook);
}

namespace {

void capture_context(StreamHandle& handle) { handle.capture_async_context(); }

EDDY_BINDING(stream, b) {
  b.type<StreamHandle>("StreamHandle")
      .method<&StreamHandle::read_start>("readStart")
      .method<&StreamHandle::read_stop>("readStop")
      .method<&StreamHandle::write>("write")
      .method<&StreamHandle::write_latin1>("writeLatin1")
      .method<&StreamHandle::enqueue>("enqueue")
      .method<&StreamHandle::enqueue_latin1>("enqueueLatin1")
      .method<&StreamHandle::flush>("flush")
      .method<&StreamHandle::shutdown>("shutdown")
      .method<&StreamHandle::close>("close")
      .method<&StreamHandle::set_timeout>("setTimeout")
      .method<&StreamHandle::ref>("ref")
      .method<&StreamHandle::unref>("unref")
      .method<&StreamHandle::referenced>("hasRef")
      .method<&StreamHandle::bytes_read>("readCount")
      .method<&StreamHandle::bytes_written>("writeCount")
      .method<&StreamHandle::queued_bytes>("queuedBytes")
      .method<&capture_context>("captureContext");
  b.constant("MIN_RETAINED_BYTES", min_retained_bytes);
  b.hook("setOnData", data_hook);
  b.hook("setOnEnd", end_hook);
  b.hook("setOnError", error_hook);
  b.hook("setOnSystemError", system_error_hook);
  b.hook("setOnFlushed", flush_hook);
  b.hook("setOnFinished", finish_hook);
  b.hook("setOnTimeout", timeout_hook);
}

}  // namespace
}  // namespace eddy::js
