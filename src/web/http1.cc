#include <eddy/http/server_connection.h>
#include <eddy/websocket/handshake.h>

#include "web/call.h"

namespace eddy::web {

class Http1Call final : public Call {
 public:
  explicit Http1Call(Service& service) : Call(service) {}

  static void serve(Service& service, Socket& socket, const http::Head& head,
                    const http::ExchangePtr& exchange) {
    std::shared_ptr<Http1Call> call = std::move(service.spare_call);
    if (!call) call = std::make_shared<Http1Call>(service);
    call->exchange_ = exchange.get();
    call->dispatch(head, socket);
    if (call->reusable()) service.spare_call = std::move(call);
  }

 private:
  std::shared_ptr<Http1Call> self() { return {shared_from_this(), this}; }

  http::Exchange* exchange() const noexcept override { return exchange_; }

  // The exchange releases its callbacks when they can no longer run, but not if the call is cut off. So they
  // do not own the call, which an Engagement does for as long as it matters.
  template <class F>
  auto while_alive(F function) {
    return [weak = std::weak_ptr(self()), function](auto... args) {
      if (const std::shared_ptr<Http1Call> call = weak.lock()) function(*call, args...);
    };
  }

  void hold_transport() override {
    held_ = exchange_;
    exchange_->on_abort(while_alive([](Call& call, Error reason) { call.abort(reason); }));
    if (head().upgrade && websocket::is_handshake(head())) exchange_->postpone_upgrade();
  }

  void set_flowing(bool flowing) override {
    if (!flowing) return exchange_->pause_body();
    if (std::exchange(reading_, true)) return exchange_->resume_body();
    exchange_->read_body(while_alive([](Call& call, std::string_view data) { call.accept(data); }),
                         while_alive([](Call& call, http::Fields) { call.end_input({}); }));
  }

  void discard_input() override {
    if (held_) exchange_->resume_body();
  }

  Result<void> send_head(unsigned status, http::Fields fields, const std::string_view* body) override {
    if (input_refused()) exchange_->close_after_response();
    return body ? exchange_->respond(status, fields, *body) : exchange_->begin(status, fields);
  }

  Result<void> send_part(std::string_view data) override { return exchange_->write(data); }
  Result<void> send_end() override { return exchange_->end(); }
  void break_off() override { exchange_->abort(); }

  bool can_write() override {
    if (exchange_->writable()) return true;
    exchange_->when_writable(while_alive([](Call& call) { call.pump(); }));
    return false;
  }

  http::Exchange* exchange_ = nullptr;
  http::ExchangePtr held_;
  bool reading_ = false;
};

namespace {

class Http1Peer final : public Peer {
 public:
  Http1Peer(Service& service, Arrival arrival)
      : handler_(
            [&service, socket = arrival.socket](const http::Head& head, const http::ExchangePtr& exchange) {
              Http1Call::serve(service, *socket, head, exchange);
            }),
        connection_(std::move(arrival.stream), handler_,
                    {.parser = service.options.parser, .timeouts = service.options.timeouts},
                    [&service, this] { service.retire(*this); }) {}

  void receive(std::string_view data) { connection_.receive(data); }

 private:
  void drain() override { connection_.drain(); }

  http::Handler handler_;
  http::ServerConnection connection_;
};

}  // namespace

void serve_http1(Service& service, Arrival arrival, std::string_view first_bytes) {
  service.add_peer<Http1Peer>(std::move(arrival)).receive(first_bytes);
}

}  // namespace eddy::web
