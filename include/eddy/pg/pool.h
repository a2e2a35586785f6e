#pragma once

#include <eddy/pg/queries.h>

namespace eddy::pg {

/// A timeout of zero is turned off.
struct PoolOptions {
  std::size_t max_connections = 10;  ///< At least one.

  /// How many statements and sessions may wait for a connection. One more fails with EAGAIN.
  std::size_t max_queued = 16 * 1024;

  /// For that wait, connecting included. Past it, ETIMEDOUT.
  Duration queue_timeout = std::chrono::seconds(30);

  /// How long an unused connection is kept.
  Duration idle_timeout = std::chrono::minutes(5);

  /// How many statements each connection keeps prepared. Zero suits a proxy that cannot follow them.
  std::size_t max_prepared = 256;

  /// When every connection is busy, how many unrelated statements may be under way on each. More than one
  /// saves round trips, but a slow statement then holds up those behind it, and cannot be cancelled.
  std::size_t pipeline_depth = 1;

  /// Hears the server's notices and warnings, from the loop. Without it they are dropped.
  Function<void(const Error& notice)> on_notice;
};

/// One connection, kept until this is destroyed: for temporary tables, advisory locks and settings, which
/// stay on the connection afterwards. A transaction that is still open is rolled back.
///
/// Statements that are awaited side by side are pipelined, and run in the order in which they were awaited.
class Session final : public Queries {
 private:
  friend class Pool;
  using Queries::Queries;
};

/// A session inside a transaction, which is rolled back unless commit() succeeds.
class Transaction final : public Queries {
 public:
  /// Fails with Errc::transaction_failed if a statement has failed. Once it is awaited, cancelling does not
  /// end the wait, so that the outcome is known.
  Task<Result<>> commit() { return finish(std::move(target_), true); }
  Task<Result<>> rollback() { return finish(std::move(target_), false); }

 private:
  friend class Pool;
  using Queries::Queries;

  static Task<Result<>> finish(std::shared_ptr<detail::Target> lease, bool commit);
};

enum class Isolation : std::uint8_t { server_default, read_committed, repeatable_read, serializable };

struct TransactionOptions {
  Isolation isolation = Isolation::server_default;
  bool read_only = false;

  /// How often Pool::transaction() starts again after a serialization failure or a deadlock.
  unsigned retries = 0;
};

/// Connections to a database, made as they are needed and replaced when they are lost. It needs the thread's
/// Executor, and must be destroyed before it. Each of its own statements is a transaction of its own.
///
/// Destruction closes every connection, and what was under way fails with ENOTCONN. Idle connections do not
/// keep the loop running.
class Pool final : public Queries {
 public:
  /// `url` is anything that libpq takes. What it leaves out comes from the PG* variables.
  explicit Pool(std::string url, PoolOptions options = {});

  Task<Result<Session>> session() const { return open_session(target_); }
  Task<Result<Transaction>> begin(TransactionOptions options = {}) const {
    return open_transaction(target_, options);
  }

  /// Awaits `body(Transaction&)`, which gives a Result. Commits if that has a value, and otherwise rolls
  /// back, as it does after an exception or a cancellation.
  template <class F>
  auto transaction(F body, TransactionOptions options = {}) const {
    return run_transaction<Awaited<std::invoke_result_t<F&, Transaction&>>>(target_, std::move(body),
                                                                            options);
  }

  struct Stats {
    std::size_t connections = 0;  ///< Without those that are still being made.
    std::size_t idle = 0;
    std::size_t queued = 0;
  };
  [[nodiscard]] Stats stats() const noexcept;

 private:
  static Task<Result<Session>> open_session(std::weak_ptr<detail::Target> pool);
  static Task<Result<Transaction>> open_transaction(std::weak_ptr<detail::Target> pool,
                                                    TransactionOptions options);

  template <class R, class F>
  static Task<R> run_transaction(std::weak_ptr<detail::Target> pool, F body, TransactionOptions options) {
    for (;; --options.retries) {
      Result<Transaction> transaction = co_await open_transaction(pool, options);
      if (!transaction) co_return transaction.error();
      R result = co_await body(*transaction);
      Task<Result<>> ending = result ? transaction->commit() : transaction->rollback();
      const Result<> ended = co_await ending;
      if (result && ended) co_return result;
      if (result) result = R(ended.error());
      const std::error_code code = result.error().code;
      if (options.retries == 0 || (code != Errc::serialization_failure && code != Errc::deadlock))
        co_return result;
    }
  }
};

}  // namespace eddy::pg
