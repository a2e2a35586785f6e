#include <eddy/async/stage.h>

#include <algorithm>

namespace eddy {

Stage::Stage(std::unique_ptr<Stream> lower)
    : Handle(lower->loop()), lower_(std::move(lower)), wake_(loop(), [this] { catch_up(); }) {
  lower_->pause();
  lower_->set_handler(this);
}

Stage::~Stage() = default;

void Stage::set_handler(StreamHandler* handler) noexcept {
  handler_ = handler;
  update();
}

void Stage::resume() {
  resumed_ = true;
  update();
}

void Stage::pause() noexcept {
  resumed_ = false;
  update();
}

void Stage::update() {
  const bool backlog = behind_ || read_end_;
  if (reading() && !backlog) {
    lower_->resume();
  } else {
    lower_->pause();
  }
  if ((reading() && backlog) || (handler_ && write_error_)) wake_.start({});
}

void Stage::write(std::string_view data) {
  if (write_failed_) return;
  if (const Result<void> encoded = encode(data); !encoded) fail({encoded.error().code, "write"});
}

void Stage::commit(std::size_t size) {
  prepared_.commit(size);
  write(std::exchange(prepared_, {}).view());
}

void Stage::end() {
  // A clean end would tell the peer that it has everything.
  if (!write_failed_) lower_->end();
}

Stage::Decoded Stage::decode(std::string_view& input) {
  if (input.empty()) return std::nullopt;
  return std::exchange(input, {});
}

Result<void> Stage::encode(std::string_view data) {
  lower_->write(data);
  return {};
}

void Stage::fail(Error error) {
  const bool stops_output = ends_writing(error) && !std::exchange(write_failed_, true);
  if (stops_output) write_error_ = error;
  if (ends_reading(error)) {
    // One report tells the handler of both directions, and it cannot wait until the handler reads.
    read_done_ |= stops_output;
    if (!read_end_) read_end_ = error;
  }
  update();
}

/// Decodes for as long as the handler reads, and says whether the stage survived.
bool Stage::deliver(std::string_view& input) {
  const Sentinel sentinel(*this);
  while (reading()) {
    const Decoded piece = std::exchange(empty_message_due_, false) ? std::string_view() : decode(input);
    if (!piece) read_end_ = Error{piece.error().code, "read"};
    if (!piece || !*piece) {
      behind_ = false;
      return true;
    }
    handler_->on_data(**piece);
    if (!sentinel.alive()) return false;
  }
  behind_ = true;
  return true;
}

void Stage::on_data(std::string_view data) {
  empty_message_due_ = data.empty();
  if (!deliver(data)) return;
  if (behind_) held_.append(data);
  if (behind_ || read_end_) update();
}

void Stage::on_end() {
  if (!read_end_) read_end_.emplace();
  update();
}

void Stage::catch_up() {
  const Sentinel sentinel(*this);
  if (handler_ && write_error_) {
    handler_->on_error(*std::exchange(write_error_, std::nullopt));
    if (!sentinel.alive()) return;
  }
  if (behind_) {
    std::string_view input = held_.view().substr(held_at_);
    if (!deliver(input)) return;
    held_at_ = behind_ ? held_.size() - input.size() : 0;
    if (!behind_) held_ = {};
  }
  if (behind_ || !read_end_ || !reading()) return update();

  read_done_ = true;
  update();
  const Result<void> ended = *read_end_ ? decode_end() : *read_end_;
  if (ended) return handler_->on_end();
  handler_->on_error({ended.error().code, "read"});
}

void Stage::on_writable() {
  if (handler_ && !write_failed_) handler_->on_writable();
}

void Stage::on_flushed() {
  if (handler_ && !write_failed_) handler_->on_flushed();
}

void Stage::on_finished() {
  if (handler_ && !write_failed_) handler_->on_finished();
}

FramingStage::FramingStage(std::unique_ptr<Stream> lower, process::Framing framing,
                           std::size_t max_message_bytes)
    : Stage(std::move(lower)), deframer_(framing, max_message_bytes) {}

Stage::Decoded FramingStage::decode(std::string_view& input) {
  inside_message_ |= !input.empty();
  Decoded message = deframer_.next(input);
  if (message && *message) inside_message_ = false;
  return message;
}

void FramingStage::on_data(std::string_view data) {
  if (!data.empty()) Stage::on_data(data);
}

Result<void> FramingStage::decode_end() {
  if (inside_message_) return Error::system(EBADMSG, "read");
  return {};
}

// The deframer's limit leaves room for a carriage return.
Lines::Lines(std::unique_ptr<Stream> lower, std::size_t max_bytes, Ending written)
    : FramingStage(std::move(lower), process::Framing::lines, std::max(max_bytes, max_bytes + 1)),
      max_bytes_(max_bytes),
      written_(written) {}

Stage::Decoded Lines::decode(std::string_view& input) {
  Decoded decoded = FramingStage::decode(input);
  if (!decoded || !*decoded) return decoded;
  std::string_view line = **decoded;
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() > max_bytes_) return Error::system(EMSGSIZE, "read");
  return line;
}

Result<void> Lines::encode(std::string_view data) {
  if (data.size() > max_bytes_) return Error::system(EMSGSIZE, "write");
  if (data.find('\n') != data.npos || data.find('\r') != data.npos) return Error::system(EINVAL, "write");
  const std::string_view ending = written_ == Ending::crlf ? "\r\n" : "\n";
  const std::size_t size = data.size() + ending.size();
  std::ranges::copy(ending, std::ranges::copy(data, lower().prepare(size).data()).out);
  lower().commit(size);
  return {};
}

LengthPrefixed::LengthPrefixed(std::unique_ptr<Stream> lower, std::size_t max_bytes)
    : FramingStage(std::move(lower), process::Framing::length_prefix, max_bytes),
      max_bytes_(std::min<std::size_t>(max_bytes, UINT32_MAX)) {}

Result<void> LengthPrefixed::encode(std::string_view data) {
  if (data.size() > max_bytes_) return Error::system(EMSGSIZE, "write");
  const std::size_t size = process::Deframer::prefix_bytes + data.size();
  char* out = lower().prepare(size).data();
  for (const int shift : {24, 16, 8, 0}) *out++ = static_cast<char>(data.size() >> shift);
  std::ranges::copy(data, out);
  lower().commit(size);
  return {};
}

IdleTimeout::IdleTimeout(std::unique_ptr<Stream> lower, Duration limit)
    : Stage(std::move(lower)), limit_(limit), timer_(loop(), [this] {
        // A slow peer that is still taking the queue is not idle.
        if (queued_bytes() > 0 && queued_bytes() < queued_at_start_) return restart();
        fail(Error::system(ETIMEDOUT, "idle"));
      }) {
  timer_.set_referenced(false);
  loop().update_time();
  restart();
}

void IdleTimeout::restart() {
  queued_at_start_ = queued_bytes();
  timer_.start(limit_);
}

void IdleTimeout::on_writable() {
  restart();
  Stage::on_writable();
}

void IdleTimeout::on_data(std::string_view data) {
  restart();
  Stage::on_data(data);
}

Result<void> IdleTimeout::encode(std::string_view data) {
  lower().write(data);
  restart();
  return {};
}

}  // namespace eddy
