#include <eddy/http/server_connection.h>

namespace eddy::http {

ServerConnection::ServerConnection(std::unique_ptr<Stream> stream, Handler& handler,
                                   const ServerOptions& options, Callback on_close)
    : ServerProtocol(stream->loop(), options),
      stream_(std::move(stream)),
      handler_(handler),
      on_close_(std::move(on_close)) {
  stream_->set_handler(this);
  stream_->resume();
}

ServerConnection::~ServerConnection() {
  for (const ExchangePtr& exchange : detach_exchanges()) exchange->release_callbacks();
}

void ServerConnection::drain() {
  no_more_requests_ = true;
  if (!first_ && !handover_ && !receiving_request()) end_output();
}

ExchangePtr ServerConnection::enqueue(const Head& head) {
  ExchangePtr exchange = Exchange::create(*this, head);
  (last_ ? last_->next_ : first_) = exchange;
  last_ = exchange.get();
  return exchange;
}

[[gnu::flatten]] void ServerConnection::on_request(const Head& head) {
  const ExchangePtr exchange = enqueue(head);
  if (head.has_body()) {
    incoming_ = exchange;
    hold_body(true);
  } else {
    exchange->request_ended_ = take_whole_body(0).has_value();
  }

  if (head.lacks_host || head.other_coding) {
    std::ignore = exchange->respond(head.lacks_host ? 400 : 501, {{"Connection", "close"}});
  } else if (head.expectation == Expectation::unknown) {
    std::ignore = exchange->respond(417);
  } else {
    handler_(head, exchange);
    exchange->may_upgrade_ = false;
  }
}

[[gnu::noinline]] void ServerConnection::on_body(std::string_view data) {
  if (!incoming_->on_data_) return;
  // The callback may close the connection, which releases the exchange's callbacks.
  const ExchangePtr exchange = incoming_;
  Exchange::BodyCallback on_data = std::move(exchange->on_data_);
  on_data(data);
  if (exchange->connection_) exchange->on_data_ = std::move(on_data);
}

[[gnu::noinline]] void ServerConnection::on_request_end(Fields trailers) {
  if (no_more_requests_ && !first_ && !handover_) end_output();
  std::exchange(incoming_, {})->deliver_end(trailers);
}

[[gnu::noinline]] void ServerConnection::on_fault(Fault fault, std::string_view, std::size_t) {
  const ExchangePtr broken = std::move(incoming_);
  const ExchangePtr exchange = broken ? broken : enqueue({});
  Function<void(Error)> on_abort = std::move(exchange->on_abort_);
  exchange->release_callbacks();
  exchange->request_ended_ = true;
  exchange->facts_ &= ~fact::keep_alive;
  no_more_requests_ = true;
  handover_ = nullptr;

  if (exchange->stage_ == Exchange::Stage::waiting) {
    std::ignore = exchange->respond(status_for(fault));
  } else {
    // A response that has begun is left visibly unfinished.
    exchange->plan_ |= plan::last;
    exchange->stage_ = Exchange::Stage::sent;
    if (last_ != exchange.get()) exchange->connection_ = nullptr;
    advance();
  }
  if (on_abort) on_abort(make_error(fault, "read request"));
}

[[gnu::noinline]] void ServerConnection::on_upgrade(std::string_view leftover) {
  stream_->pause();
  handover_->leftover.emplace(leftover);
  if (!first_) hand_over();
}

void ServerConnection::hand_over() {
  const std::unique_ptr<Handover> handover = std::move(handover_);
  std::unique_ptr<Stream> stream = std::move(stream_);
  stream->set_handler(nullptr);
  close({});
  handover->callback(std::move(stream), handover->leftover->view());
}

void ServerConnection::on_peer_end() { drain(); }

bool ServerConnection::congested() const {
  return !stream_->writable() || held_output_bytes_ >= Watermarks().high_bytes;
}

// Retires the finished responses at the front, and lets each successor's output into the stream.
void ServerConnection::advance() {
  while (first_ && first_->stage_ == Exchange::Stage::sent) {
    const ExchangePtr done = std::move(first_);
    if (done->next_) {
      first_ = std::move(done->next_);
    } else {
      last_ = nullptr;
    }
    if (done->request_ended_) done->connection_ = nullptr;
    const bool last = done->plan_ & plan::last;
    finish_response(last);
    if (last) return end_output();
    if (!first_ || first_->held_output_.empty()) continue;
    held_output_bytes_ -= first_->held_output_.size();
    stream_->write(Bytes(std::move(first_->held_output_)));
    if (first_->on_writable_ && stream_->writable()) stream_->loop().defer(std::move(first_->on_writable_));
  }
  if (first_) return;
  if (handover_) {
    if (handover_->leftover) stream_->notify_when_flushed();
  } else if (no_more_requests_ && !receiving_request()) {
    end_output();
  }
}

void ServerConnection::on_flushed() {
  stage_ == Stage::serving ? hand_over() : close(Error::system(ECONNABORTED, "http"));
}

void ServerConnection::on_writable() {
  retry();
  if (first_ && first_->on_writable_) std::exchange(first_->on_writable_, nullptr)();
}

[[gnu::noinline]] void ServerConnection::end_output() {
  if (stage_ != Stage::serving) return;
  stage_ = Stage::ending;
  finish_response(true);
  if (handover_ && handover_->leftover) return stream_->notify_when_flushed();
  stream_->end();
}

void ServerConnection::close(Error reason) {
  stage_ = Stage::closed;
  stop();
  stream_ = nullptr;
  const std::vector<ExchangePtr> unfinished = detach_exchanges();
  std::exchange(on_close_, nullptr)();
  for (const ExchangePtr& exchange : unfinished) {
    Function<void(Error)> on_abort = std::move(exchange->on_abort_);
    exchange->release_callbacks();
    if (on_abort) on_abort(reason);
  }
}

std::vector<ExchangePtr> ServerConnection::detach_exchanges() {
  std::vector<ExchangePtr> exchanges;
  if (incoming_ && incoming_.get() != last_) exchanges.push_back(incoming_);
  while (first_) exchanges.push_back(std::exchange(first_, ExchangePtr(std::move(first_->next_))));
  incoming_ = nullptr;
  last_ = nullptr;
  for (const ExchangePtr& exchange : exchanges) exchange->connection_ = nullptr;
  return exchanges;
}

}  // namespace eddy::http
