#include "pg/dialer.h"

#include <sys/socket.h>

#include <cstdlib>
#include <cstring>

namespace eddy::pg::detail {
namespace {

// What `url` says replaces what comes before it. The probes find a server that has vanished in a minute.
Native start(const std::string& url) {
  const char* const names[] = {
      "client_encoding",  "connect_timeout",           "keepalives_idle", "keepalives_interval",
      "keepalives_count", "fallback_application_name", "dbname",          nullptr};
  const char* const values[] = {
      "UTF8", std::getenv("PGCONNECT_TIMEOUT") ? nullptr : "10", "30", "10", "3", "eddy", url.c_str(),
      nullptr};
  return Native(PQconnectStartParams(names, values, true));
}

// libpq keeps to it only when it blocks.
std::chrono::seconds connect_timeout(PGconn* native) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfo(native),
                                                                             PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option && option->keyword; ++option) {
    if (option->val && std::strcmp(option->keyword, "connect_timeout") == 0)
      return std::chrono::seconds(std::strtol(option->val, nullptr, 10));
  }
  return {};
}

}  // namespace

Dialer::Dialer(Loop& loop, eddy::Pool& pool, std::string url, Done done)
    : pool_(pool), done_(std::move(done)), timer_(loop, [this] {
        // libpq then finds the attempt broken, and moves on to the next address if it has not reached this
        // one.
        timed_out_ = true;
        ::shutdown(socket_.get(), SHUT_RDWR);
        poll();
      }) {
  run_on_pool([url = std::move(url)]() -> eddy::Result<Step> {
    if (url.find('\0') != std::string::npos) return eddy::Error::system(EINVAL, "parse URL");
    Native native = start(url);
    const bool started = PQstatus(native.get()) != CONNECTION_BAD;
    return Step{std::move(native), started ? PGRES_POLLING_WRITING : PGRES_POLLING_FAILED};
  });
}

template <class Work>
void Dialer::run_on_pool(Work work) {
  job_ = pool_.submit(
      timer_.loop(), Lane::lookup, [work = std::move(work)]() mutable { return eddy::Result<Step>(work()); },
      [weak = std::weak_ptr(self_)](eddy::Result<Step> step) {
        if (const std::shared_ptr<Dialer*> self = weak.lock())
          step ? (*self)->on_step(std::move(*step)) : (*self)->finish(Error(step.error()));
      });
}

void Dialer::on_step(Step step) {
  native_ = std::move(step.native);
  if (step.status == PGRES_POLLING_OK) return finish(std::move(native_));
  if (step.status == PGRES_POLLING_FAILED) {
    return finish(timed_out_ ? Error(eddy::Error::system(ETIMEDOUT, "connect"))
                             : error_of(native_.get(), Errc::cannot_connect));
  }
  eddy::Result<Fd> socket = duplicate_socket(native_.get());  // Any step may replace it.
  if (!socket) return finish(Error(socket.error()));
  socket_ = std::move(*socket);
  watcher_.emplace(timer_.loop(), socket_.get(), [this](Readiness) { poll(); });
  const bool reads = step.status == PGRES_POLLING_READING;
  if (const auto watched = watcher_->start({reads, !reads}); !watched) return finish(Error(watched.error()));
  timed_out_ = false;
  if (const auto limit = connect_timeout(native_.get()); limit.count() > 0) timer_.start(limit);
}

void Dialer::poll() {
  timer_.stop();
  watcher_.reset();
  socket_.reset();
  run_on_pool([native = std::move(native_)]() mutable {
    const PostgresPollingStatusType status = PQconnectPoll(native.get());
    return Step{std::move(native), status};
  });
}

}  // namespace eddy::pg::detail
