#include <eddy/http/server_connection.h>

namespace eddy::http {
namespace {

struct Block {
  alignas(Exchange) std::byte bytes[sizeof(Exchange)];
};

// With one kept for each thread, requests that are answered at once allocate nothing.
thread_local std::unique_ptr<Block> spare_block;

Error misuse(Fault fault) noexcept { return make_error(fault, "respond"); }

}  // namespace

Exchange::Exchange(ServerConnection& connection, const Head& request) noexcept
    : connection_(&connection),
      facts_((request.keep_alive ? fact::keep_alive : 0) | (request.takes_chunks ? fact::takes_chunks : 0) |
             (request.method == "HEAD" ? fact::no_body : 0)),
      speaks_1_1_(request.version_minor > 0),
      may_upgrade_(request.upgrade),
      awaits_continue_(request.expectation == Expectation::proceed && request.has_body()) {}

[[gnu::flatten]] ExchangePtr Exchange::create(ServerConnection& connection, const Head& request) {
  return new (spare_block ? spare_block.release() : new Block) Exchange(connection, request);
}

void Exchange::destroy() noexcept {
  this->~Exchange();
  spare_block.reset(reinterpret_cast<Block*>(this));
}

void Exchange::read_body(BodyCallback on_data, EndCallback on_end) {
  EDDY_ASSERT(!reading_ && on_data && on_end);
  reading_ = true;
  if (!connection_ || stage_ == Stage::sent) return;
  if (request_ended_) {
    return connection_->stream_->loop().defer([on_end = std::move(on_end)]() mutable { on_end({}); });
  }
  on_data_ = std::move(on_data);
  on_end_ = std::move(on_end);
  if (awaits_continue_ && stage_ == Stage::waiting) std::ignore = inform(100);
  resume_body();
}

void Exchange::pause_body() {
  if (connection_ && !request_ended_) connection_->hold_body(true);
}

void Exchange::resume_body() {
  if (connection_ && !request_ended_) connection_->hold_body(false);
}

void Exchange::deliver_end(Fields trailers) {
  request_ended_ = true;
  EndCallback on_end = std::move(on_end_);
  on_data_ = nullptr;
  if (stage_ == Stage::sent) {
    release_callbacks();
    if (connection_->last_ != this) connection_ = nullptr;
  }
  if (on_end) on_end(trailers);
}

Result<void> Exchange::require(Stage stage) const noexcept {
  if (stage_ != stage) return misuse(Fault::out_of_order);
  if (!connection_ || connection_->stage_ != ServerConnection::Stage::serving) {
    return Error::system(ECONNRESET, "respond");
  }
  return {};
}

bool Exchange::has_turn() const noexcept { return connection_ && connection_->first_.get() == this; }

template <class Put>
void Exchange::output(std::size_t max_bytes, Put put_bytes) {
  if (has_turn()) {
    char* const begin = connection_->stream_->prepare(max_bytes).data();
    return connection_->stream_->commit(put_bytes(begin) - begin);
  }
  char* const begin = held_output_.prepare(max_bytes).data();
  const std::size_t size = put_bytes(begin) - begin;
  held_output_.commit(size);
  connection_->held_output_bytes_ += size;
}

Result<void> Exchange::send_bare_head(unsigned status, Fields fields) {
  const Result<CheckedFields> checked = check_fields(fields);
  if (!checked) return checked.error();
  output(max_status_line_bytes + checked->size_bytes + line_end.size(),
         [&](char* out) { return put(put_fields(put_status_line(out, status), fields), line_end); });
  return {};
}

Result<void> Exchange::inform(unsigned status, Fields fields) {
  EDDY_TRY(require(Stage::waiting));
  if (status / 100 != 1 || status == 101) return misuse(Fault::status);
  if (speaks_1_1_) EDDY_TRY(send_bare_head(status, fields));
  if (status == 100) awaits_continue_ = false;
  return {};
}

// With fact::length_known, a `body` that needs no chunks goes with the head.
Result<void> Exchange::send_head(unsigned status, Fields fields, Facts facts, std::string_view body) {
  const std::uint64_t length = body.size();
  EDDY_TRY(require(Stage::waiting));
  if (status < 200 || status > 999) return misuse(Fault::status);
  const Result<CheckedFields> checked = check_fields(fields);
  if (!checked) return checked.error();

  facts |= facts_ | checked->facts | (status_forbids_body(status) ? fact::no_body | fact::status_no_body : 0);
  const bool sized = (facts & fact::has_length) && !(facts & fact::no_body);
  if (sized && (facts & fact::length_known) && checked->content_length != length) {
    return misuse(Fault::length_mismatch);
  }
  // A client that was never told to continue may or may not send its body, so nothing can follow it.
  if (awaits_continue_ && !request_ended_) facts &= ~fact::keep_alive;
  if (connection_->no_more_requests_ && connection_->last_ == this) facts &= ~fact::keep_alive;
  // HEAD and HTTP/1.0 are told a known length too.
  const bool add_length =
      (facts & fact::length_known) && !(facts & (fact::has_length | fact::has_coding | fact::status_no_body));
  facts_ = facts;
  plan_ = plan_head(add_length ? facts | fact::has_length : facts) | (add_length ? plan::add_length : 0);
  if (speaks_1_1_) plan_ &= ~plan::add_keep_alive;  // It goes without saying.
  if (sized && !(facts & fact::length_known)) remaining_bytes_ = checked->content_length;
  if ((facts & fact::no_body) || (plan_ & plan::chunked)) body = {};
  stage_ = Stage::sending;

  output(max_status_line_bytes + checked->size_bytes + max_head_end_bytes + body.size(), [&](char* out) {
    out = put_fields(put_status_line(out, status), fields);
    return put(put_head_end(out, plan_, {.content_length = length}), body);
  });
  return {};
}

[[gnu::flatten, gnu::noinline]] Result<void> Exchange::respond(unsigned status, Fields fields,
                                                               std::string_view body) {
  EDDY_TRY(send_head(status, fields, fact::length_known, body));
  if (plan_ & plan::chunked) EDDY_TRY(write(body));
  return end();
}

Result<void> Exchange::begin(unsigned status, Fields fields) { return send_head(status, fields, 0, {}); }

[[gnu::noinline]] Result<void> Exchange::write(std::string_view data) {
  EDDY_TRY(require(Stage::sending));
  if (data.empty() || (facts_ & fact::no_body)) return {};
  if (remaining_bytes_) {
    if (data.size() > *remaining_bytes_) return misuse(Fault::length_mismatch);
    *remaining_bytes_ -= data.size();
  }
  output(data.size() + max_chunk_framing_bytes,
         [&](char* out) { return plan_ & plan::chunked ? put_chunk(out, data) : put(out, data); });
  return {};
}

Result<void> Exchange::end(Fields trailers) {
  EDDY_TRY(require(Stage::sending));
  if (remaining_bytes_.value_or(0) > 0) return misuse(Fault::length_mismatch);
  if (plan_ & plan::chunked) EDDY_TRY(send_last_chunk(trailers));
  finish_response();
  return {};
}

[[gnu::noinline]] Result<void> Exchange::send_last_chunk(Fields trailers) {
  const Result<CheckedFields> checked = check_fields(trailers);
  if (!checked) return checked.error();
  output(checked->size_bytes + max_chunk_framing_bytes,
         [&](char* out) { return put_last_chunk(out, trailers); });
  return {};
}

void Exchange::finish_response() {
  stage_ = Stage::sent;
  // With nothing to do afterwards, it need not keep itself alive.
  if (request_ended_ && !has_callbacks()) return has_turn() ? connection_->advance() : void();
  const ExchangePtr self = this;
  if (!reading_) resume_body();
  if (has_turn()) connection_->advance();
  on_writable_ = nullptr;
  if (request_ended_) release_callbacks();
}

Result<void> Exchange::upgrade(unsigned status, Fields fields, UpgradeCallback callback) {
  EDDY_TRY(require(Stage::waiting));
  if (!may_upgrade_ && !(upgrade_postponed_ && connection_->handover_)) return misuse(Fault::out_of_order);
  if (status != 101 && status / 100 != 2) return misuse(Fault::status);
  EDDY_TRY(check_fields(fields));
  if (awaits_continue_) EDDY_TRY(inform(100));
  EDDY_TRY(send_bare_head(status, fields));
  if (!upgrade_postponed_) begin_handover();
  connection_->handover_->callback = std::move(callback);
  finish_response();
  return {};
}

void Exchange::postpone_upgrade() {
  // Of a request with a body, the rest would have to be read first.
  if (!may_upgrade_ || !request_ended_ || upgrade_postponed_ || !require(Stage::waiting)) return;
  upgrade_postponed_ = true;
  close_after_response();
  begin_handover();
}

void Exchange::begin_handover() {
  connection_->accept_upgrade();
  connection_->handover_ = std::make_unique<ServerConnection::Handover>();
}

bool Exchange::writable() const noexcept {
  if (!connection_ || connection_->stage_ != ServerConnection::Stage::serving) return false;
  return has_turn() ? connection_->stream_->writable() : held_output_.size() < Watermarks().high_bytes;
}

void Exchange::when_writable(Callback callback) {
  if (!connection_ || stage_ == Stage::sent) return;
  if (writable()) return connection_->stream_->loop().defer(std::move(callback));
  on_writable_ = std::move(callback);
}

void Exchange::on_abort(Function<void(Error)> callback) {
  if (connection_ && (stage_ != Stage::sent || !request_ended_)) on_abort_ = std::move(callback);
}

void Exchange::abort() {
  if (!connection_ || connection_->stage_ >= ServerConnection::Stage::aborting) return;
  connection_->stage_ = ServerConnection::Stage::aborting;
  // After an upgrade request the protocol has stopped, and cannot call back.
  if (connection_->handover_ && connection_->handover_->leftover)
    return connection_->stream_->notify_when_flushed();
  connection_->linger(Duration::zero());
}

bool Exchange::has_callbacks() const noexcept { return on_data_ || on_end_ || on_writable_ || on_abort_; }

[[gnu::noinline]] void Exchange::release_callbacks() noexcept {
  on_data_ = nullptr;
  on_end_ = nullptr;
  on_writable_ = nullptr;
  on_abort_ = nullptr;
}

}  // namespace eddy::http
