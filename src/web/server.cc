#include <eddy/async/combinators.h>
#include <eddy/crypto/error.h>
#include <eddy/fs/file.h>

#include <cstdlib>

#include "web/service.h"

namespace eddy::web {
namespace {

// After a failure the listener tries again by itself, many times a second.
Listener::Accepted greeting(Service& service) {
  return [&service, next_complaint = TimePoint()](Result<std::unique_ptr<Socket>> socket) mutable {
    if (socket) return service.greet(std::move(*socket));
    if (this_loop().now() < next_complaint) return;
    next_complaint = this_loop().now() + std::chrono::seconds(10);
    service.log(socket.error().message());
  };
}

Task<void> wind_down(std::shared_ptr<Service> service) {
  service->drain();
  std::ignore = co_await timeout(service->options.stop_timeout, service->drained.wait());
  service->cut_off();
  const KeepAlive hold(this_loop());
  std::ignore = co_await service->drained.wait();
}

}  // namespace

Result<Address> address_in(const Options& options) {
  if (options.address) return *options.address;
  std::uint16_t port = 8080;
  if (const char* text = std::getenv("PORT")) {
    const char* const end = text + std::strlen(text);
    const auto [stop, error] = std::from_chars(text, end, port);
    if (error != std::errc() || stop != end) return Error::system(EINVAL, "read $PORT");
  }
  return Address::loopback(Family::ipv4, port);
}

Result<tls::Context> load_tls(const std::string& chain_path, const std::string& key_path) {
  const fs::FileResult<Buffer> chain_text = fs::read_file(chain_path);
  if (!chain_text) return Error{chain_text.error().code, "read the certificate chain"};
  const fs::FileResult<Buffer> key_text = fs::read_file(key_path);
  if (!key_text) return Error{key_text.error().code, "read the private key"};
  const Result<tls::Certificates> chain = crypto::Certificate::parse_all(chain_text->view());
  if (!chain) return Error{chain.error().code, "read the certificate chain"};
  const Result<crypto::Key> key = crypto::Key::parse_private(key_text->view());
  if (!key) return Error{key.error().code, "read the private key"};
  // OpenSSL compares only a key of the certificate's own type, and with another fails every handshake.
  const Result<crypto::Key> certified = chain->front().public_key();
  if (!certified || !certified->matches(*key))
    return crypto::make_error(crypto::Errc::invalid_key_data, "match the private key to the certificate");
  return tls::Context::create({.chains = {*chain}, .keys = {*key}});
}

Server::Server(std::shared_ptr<Service> service, std::unique_ptr<Listener> listener) noexcept
    : service_(std::move(service)), address_(listener->address()), listener_(std::move(listener)) {}

Server::~Server() {
  listener_ = nullptr;
  if (service_) service_->destroy();
}

Result<Server> Server::listen(const Router& router, const Options& options) {
  const Result<Address> address = address_in(options);
  EDDY_TRY(address);
  auto service = std::make_shared<Service>(router, options);
  auto listener = Listener::listen(this_loop(), *address, greeting(*service), options.listen);
  EDDY_TRY(listener);
  return Server(std::move(service), std::move(*listener));
}

Result<Server> Server::adopt(Fd&& socket, const Router& router, const Options& options) {
  auto service = std::make_shared<Service>(router, options);
  auto listener = Listener::adopt(this_loop(), std::move(socket), greeting(*service), options.listen);
  EDDY_TRY(listener);
  return Server(std::move(service), std::move(*listener));
}

Task<void> Server::stop() {
  listener_ = nullptr;
  co_await shield(wind_down(service_));
}

}  // namespace eddy::web
