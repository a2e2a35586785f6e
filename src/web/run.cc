// A server as a whole program: its loops, its signals and its exit code.
#include <eddy/async/combinators.h>
#include <eddy/async/loop_group.h>
#include <eddy/async/process.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "web/service.h"

namespace eddy::web {
namespace {

Task<Result<void>> serve_until_cancelled(Server server) {
  Event never;
  std::ignore = co_await never.wait();
  co_await server.stop();
  co_return {};
}

/// The signals get their usual effect back when it ends.
Task<void> first_of(Signals signals) {
  Signals watched = std::move(signals);
  std::ignore = co_await watched.next();
}

Task<Result<void>> until_signal(Address address, bool secure, Task<Result<void>> serving) {
  Result<Signals> signals = Signals::watch({SIGINT, SIGTERM});
  EDDY_CO_TRY(signals);
  std::printf("Listening on %s://%s\n", secure ? "https" : "http", address.to_string().c_str());
  std::fflush(stdout);
  const auto raced = co_await when_any(std::move(serving), first_of(std::move(*signals)));
  co_return raced.winner == 0 ? raced.values.first : Result<void>();
}

struct Fleet {
  Function<void(Router&)>& setup;
  const Options& options;
  std::vector<Fd> sockets;
  std::mutex setting_up = {};
};

Task<Result<void>> serve_one_of(Fleet& fleet, std::size_t index) {
  Router router;
  {
    const std::scoped_lock lock(fleet.setting_up);
    fleet.setup(router);
  }
  Result<Server> server = Server::adopt(std::move(fleet.sockets[index]), router, fleet.options);
  EDDY_CO_TRY(server);
  co_return co_await serve_until_cancelled(std::move(*server));
}

Task<Result<void>> serve_on_many(Function<void(Router&)>& setup, const Options& options) {
  const Result<Address> address = address_in(options);
  EDDY_CO_TRY(address);
  const auto group = LoopGroup::start({.loops = options.loops, .loop = options.loop});
  EDDY_CO_TRY(group);
  Result<SharedPort> port = SharedPort::listen(*address, (*group)->size(), options.listen);
  EDDY_CO_TRY(port);
  Fleet fleet{setup, options, port->take_sockets()};
  const auto serve_one = [&fleet](std::size_t index) { return serve_one_of(fleet, index); };
  co_return co_await until_signal(port->address(), options.tls.has_value(), (*group)->run_on_each(serve_one));
}

int exit_code_of(Task<Result<void>> task, const Options& options) {
  std::string problem;
  try {
    const Result<void> served = eddy::run(std::move(task), options.loop);
    if (served) return EXIT_SUCCESS;
    problem = served.error().message();
  } catch (const std::exception& exception) {
    problem = exception.what();
  }
  std::fprintf(stderr, "eddy: %s\n", problem.c_str());
  return EXIT_FAILURE;
}

}  // namespace

Task<Result<void>> serve(Router router, Options options) {
  Result<Server> server = Server::listen(router, options);
  EDDY_CO_TRY(server);
  const Address address = server->address();
  co_return co_await until_signal(address, options.tls.has_value(),
                                  serve_until_cancelled(std::move(*server)));
}

int run(const Router& router, const Options& options) {
  return exit_code_of(serve(router, options), options);
}

int run(Function<void(Router&)> setup, const Options& options) {
  return exit_code_of(serve_on_many(setup, options), options);
}

}  // namespace eddy::web
