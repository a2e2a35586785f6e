#include <eddy/async/dns.h>
#include <eddy/async/executor.h>

namespace eddy::dns {
namespace {

/// Awaits a job that `submit` gives a Completion. One that is running cannot be stopped, but owns what it
/// uses.
template <class T, class Submit>
auto from_job(const char* operation, Submit submit) {
  return from_callback<T>(operation, [submit](Completion<T> done) {
    return [ticket = submit(std::move(done))]() mutable { ticket.cancel(); };
  });
}

}  // namespace

Task<Result<std::vector<Address>>> lookup(std::string host, LookupOptions options) {
  auto job = from_job<std::vector<Address>>("getaddrinfo", [&](auto done) {
    return lookup(this_loop(), this_pool(), std::move(host), options, std::move(done));
  });
  co_return co_await job;
}

Task<Result<Names>> lookup_names(Address address) {
  auto job = from_job<Names>("getnameinfo", [&](auto done) {
    return lookup_names(this_loop(), this_pool(), address, std::move(done));
  });
  co_return co_await job;
}

Task<Result<std::vector<Record>>> query(Resolver& resolver, std::string name, RecordType type) {
  auto asking = from_callback<std::vector<Record>>("query", [&](auto done) {
    resolver.query(name, type, std::move(done));
    return [] {};
  });
  co_return co_await asking;
}

Task<Result<std::vector<Record>>> reverse(Resolver& resolver, Address address) {
  auto asking = from_callback<std::vector<Record>>("reverse", [&](auto done) {
    resolver.reverse(address, std::move(done));
    return [] {};
  });
  co_return co_await asking;
}

}  // namespace eddy::dns
