#include <eddy/async/tls.h>

namespace eddy {
namespace {

class Handshake final : public Pending<void>, private tls::Observer, private StreamHandler {
 public:
  explicit Handshake(tls::Stream& stream) noexcept : Pending("handshake"), stream_(stream) {}

 private:
  void start() override {
    stream_.set_observer(this);
    stream_.set_handler(this);
  }
  bool withdraw() noexcept override {
    stream_.set_observer(nullptr);
    stream_.set_handler(nullptr);
    return true;
  }
  void conclude(Result<void> result) {
    withdraw();
    complete_now(result);
  }

  void on_secure() override { conclude({}); }
  void on_error(Error error) override { conclude(error); }

  // The stream is paused.
  void on_data(std::string_view) override {}
  void on_end() override {}

  tls::Stream& stream_;
};

Task<Result<Connection>> secure(Connection connection, tls::Role role, tls::Context context,
                                tls::StreamOptions options) {
  std::unique_ptr<Stream> lower = std::move(connection).release();
  Result<std::unique_ptr<tls::Stream>> stream =
      tls::Stream::create(lower->loop(), role, std::move(context), options);
  EDDY_CO_TRY(stream);
  (*stream)->start(std::move(lower));
  EDDY_CO_TRY(co_await Handshake(**stream));
  co_return Connection(std::move(*stream));
}

}  // namespace

Task<Result<Connection>> accept_tls(Connection connection, tls::Context context) {
  return accept_tls(std::move(connection), std::move(context), {});
}

Task<Result<Connection>> accept_tls(Connection connection, tls::Context context, tls::StreamOptions options) {
  return secure(std::move(connection), tls::Role::server, std::move(context), std::move(options));
}

Task<Result<Connection>> connect_tls(Connection connection, tls::Context context, std::string host) {
  return connect_tls(std::move(connection), std::move(context), tls::StreamOptions{.host = std::move(host)});
}

Task<Result<Connection>> connect_tls(Connection connection, tls::Context context,
                                     tls::StreamOptions options) {
  return secure(std::move(connection), tls::Role::client, std::move(context), std::move(options));
}

}  // namespace eddy
