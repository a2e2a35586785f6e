#include <eddy/http/server.h>

namespace eddy::http {

Server::Server(Loop& loop, Handler handler, const ServerOptions& options)
    : loop_(loop), handler_(std::move(handler)), options_(options) {}

Result<std::unique_ptr<Server>> Server::listen(Loop& loop, const Address& address, Handler handler,
                                               const ServerOptions& options,
                                               const ListenOptions& listen_options) {
  std::unique_ptr<Server> server(new Server(loop, std::move(handler), options));
  // A failed accept concerns one client, and the listener tries again by itself.
  const auto accepted = [self = server.get()](Result<std::unique_ptr<Socket>> socket) {
    if (socket) self->serve(*std::move(socket));
  };
  Result<std::unique_ptr<Listener>> listener = Listener::listen(loop, address, accepted, listen_options);
  if (!listener) return listener.error();
  server->listener_ = *std::move(listener);
  server->address_ = server->listener_->address();
  return server;
}

void Server::use_tls(tls::Context context, tls::StreamOptions options) {
  options.allow_truncation = true;  // A request states its own length.
  tls_.emplace(std::move(context), std::move(options));
}

void Server::serve(std::unique_ptr<Stream> stream) {
  if (tls_) {
    Result<std::unique_ptr<tls::Stream>> secured =
        tls::Stream::accept(std::move(stream), tls_->first, tls_->second);
    if (!secured) return;
    stream = *std::move(secured);
  }
  const auto place = connections_.emplace(connections_.end());
  place->emplace(std::move(stream), handler_, options_, [this, place] {
    connections_.erase(place);
    report_if_closed();
  });
}

void Server::close(Callback closed) {
  listener_ = nullptr;
  if (closed) {
    closed_ = [earlier = std::move(closed_), closed = std::move(closed)]() mutable {
      if (earlier) earlier();
      closed();
    };
  }
  for (std::optional<ServerConnection>& connection : connections_) connection->drain();
  report_if_closed();
}

void Server::report_if_closed() {
  if (closed_ && connections_.empty()) loop_.defer(std::move(closed_));
}

}  // namespace eddy::http
