#include <eddy/async/combinators.h>

#include <random>

#include "engine/pg/server.h"

namespace eddy::pg {
namespace {

using namespace std::chrono_literals;
using test::must;
using test::outcome_of;

class Pg : public test::PostgresTest {
 public:
  Task<int> backend() { co_return must(co_await db->one<int>("select pg_backend_pid()")); }
  Task<std::string> stored() {
    co_return must(
        co_await db->one<std::string>("select coalesce(string_agg(n::text, '' order by n), '') from t"));
  }
};
EDDY_ON_EVERY_BACKEND(Pg);

// For what is slow, and has nothing to do with the backend.
class PgOnce : public Pg {};
INSTANTIATE_TEST_SUITE_P(, PgOnce, testing::Values(LoopOptions{.backend = BackendKind::epoll}),
                         test::backend_test_name);

template <class Operation>
Task<void> record(Operation operation, std::string& outcome) {
  outcome = outcome_of(co_await operation);
}

EDDY_CO_TEST(Pg, ReportsEachErrorAndKeepsItsConnection) {
  const int backend = co_await t.backend();
  must(
      co_await t.db->script("create table t (n int constraint once unique deferrable initially deferred); "
                            "insert into t values (1)"));
  // This one fails only in the commit, after the insert has reported success.
  const Result<std::uint64_t> repeated = co_await t.db->execute("insert into t values ($1)", 1);
  EXPECT_EQ(repeated.error().code, Errc::unique_violation);
  EXPECT_EQ(repeated.error().constraint + " " + repeated.error().detail, "once Key (n)=(1) already exists.");
  EXPECT_EQ(eddy::Error(repeated.error()).message(), "query: A unique key is taken (SQLSTATE 23505)");

  for (int round = 0; round < 2; ++round) EXPECT_EQ(outcome_of(co_await t.db->execute("selec")), "42601");
  EXPECT_EQ(outcome_of(co_await t.db->execute("select 1; select 2")), "42601");
  EXPECT_EQ(outcome_of(co_await t.db->script("begin; insert into t values (2); select 1 / 0; commit")),
            "22012");
  EXPECT_EQ(must(co_await t.db->execute("")), 0U);
  EXPECT_EQ(must(co_await t.db->execute("insert into t values (3), (4)")), 2U);
  must(co_await t.db->execute("vacuum t"));
  EXPECT_EQ(co_await t.stored(), "134");
  EXPECT_EQ(outcome_of(co_await t.db->one<int>("select 1 from pg_stat_activity where pid = $1", backend)),
            "ok");
}

EDDY_CO_TEST(PgOnce, RefusesWhatWouldSpoilAConnectionForTheNextUser) {
  must(co_await t.db->script("create table t (n int)"));
  EXPECT_EQ(outcome_of(co_await t.db->execute("begin")), "25001");
  EXPECT_EQ(outcome_of(co_await t.db->script("begin; insert into t values (1)")), "25001");
  EXPECT_EQ(outcome_of(co_await t.db->execute("copy t from stdin")), "0A000");
  EXPECT_EQ(outcome_of(co_await t.db->script("copy t to stdout")), "0A000");
  EXPECT_EQ(co_await t.stored(), "");
}

EDDY_CO_TEST(Pg, GivesEachOfManyStatementsItsOwnAnswer) {
  t.db.emplace(t.url("sslmode=require"),
               PoolOptions{.max_connections = 2, .max_prepared = 3, .pipeline_depth = 8});
  std::mt19937 random(11);
  Scope tasks;
  for (int task = 0; task < 24; ++task) {
    tasks.spawn([&]() -> Task<void> {
      for (int round = 0; round < 12; ++round) {
        const std::string text =
            std::string(random() % (random() % 40 ? 50 : 1'000'000), 'x') + std::to_string(random());
        const unsigned divisor = random() % 5;
        const std::string sql = "select $1::text where 9 / $2::int > 0 -- " + std::to_string(random() % 6);
        Query<std::string> query = t.db->one<std::string>(Sql(sql), text, divisor);
        const Result<std::string> answer =
            co_await timeout(random() % 6 ? 1h : Duration(random() % 300'000), std::move(query));
        if (!answer && answer.error().is(ETIMEDOUT)) continue;
        EXPECT_TRUE(divisor == 0 ? outcome_of(answer) == "22012" : must(answer) == text)
            << outcome_of(answer);
      }
    });
  }
  co_await tasks.join();
}

EDDY_CO_TEST(Pg, PipelinesASessionInOrder) {
  const Session session = must(co_await t.db->session());
  const auto [made, first, wrong, second, sum] = co_await when_all(
      session.script("create temporary table t (n int)"), session.execute("insert into t values ($1)", 1),
      session.execute("insert into t values ($1)", "x"), session.execute("insert into t values ($1)", 2),
      session.one<int>("select sum(n) from t"));
  EXPECT_EQ(outcome_of(made) + outcome_of(first) + outcome_of(wrong) + outcome_of(second), "okok22P02ok");
  EXPECT_EQ(must(sum), 3);
}

EDDY_CO_TEST(PgOnce, KeepsStatementsPreparedUpToALimitAndPastMigrations) {
  t.db.emplace(t.url(), PoolOptions{.max_connections = 1, .max_prepared = 4});
  must(co_await t.db->script("create table t (n int); insert into t values (1)"));
  for (int round = 0; round < 3; ++round) must(co_await t.db->query("select * from t"));
  EXPECT_EQ(must(co_await t.db->one<int>(
                "select generic_plans + custom_plans from pg_prepared_statements where statement = $1",
                "select * from t")),
            3);
  must(co_await t.db->script("alter table t add column m int"));
  EXPECT_EQ(must(co_await t.db->query("select * from t")).column_count(), 2U);
  must(co_await t.db->script("do $$ begin execute 'deallocate all'; end $$"));
  EXPECT_EQ(must(co_await t.db->query("select * from t")).column_count(), 2U);

  for (int round = 0; round < 30; ++round) {
    const std::string sql = "select count(*), " + std::to_string(round) + " from pg_prepared_statements";
    const auto [count, echo] = must(co_await t.db->one<std::pair<int, int>>(Sql(sql)));
    EXPECT_LE(count, 4);
    EXPECT_EQ(echo, round);
  }
}

EDDY_CO_TEST(Pg, CommitsOnlyATransactionThatSucceeds) {
  t.db.emplace(t.url(), PoolOptions{.max_connections = 1});
  must(co_await t.db->script("create table t (n int)"));
  const auto insert = [&](int value, Sql then) {
    return t.db->transaction([value, then](Transaction& transaction) -> Task<Result<int>> {
      EDDY_CO_TRY(co_await transaction.execute("insert into t values ($1)", value));
      if (then.text == "throw") throw std::runtime_error("thrown");
      if (then.text == "ignored") co_return (co_await transaction.execute(then)) ? 1 : 0;
      co_return co_await transaction.one<int>(then);
    });
  };
  EXPECT_EQ(must(co_await insert(1, "select 7")), 7);
  EXPECT_EQ(outcome_of(co_await insert(2, "select 1 / 0")), "22012");
  EXPECT_EQ(outcome_of(co_await insert(3, "select null")), "22004");
  EXPECT_EQ(outcome_of(co_await insert(4, "ignored")), "25P02");
  EXPECT_THROW(std::ignore = co_await insert(5, "throw"), std::runtime_error);
  {
    const Transaction dropped = must(co_await t.db->begin());
    must(co_await dropped.execute("insert into t values (6)"));
  }
  Transaction reading = must(co_await t.db->begin({.isolation = Isolation::serializable, .read_only = true}));
  EXPECT_EQ(must(co_await reading.one<std::string>("show transaction_isolation")), "serializable");
  EXPECT_EQ(outcome_of(co_await reading.execute("insert into t values (7)")), "25006");
  must(co_await reading.rollback());
  EXPECT_EQ(outcome_of(co_await reading.execute("insert into t values (8)")), "ENOTCONN");
  EXPECT_EQ(co_await t.stored(), "1");
}

EDDY_CO_TEST(PgOnce, RepeatsATransactionThatLostARace) {
  must(co_await t.db->script("create table t (n int); insert into t values (0)"));
  int attempts = 0;
  const auto increment = [&](Transaction& transaction) -> Task<Result<std::uint64_t>> {
    const int seen = must(co_await transaction.one<int>("select n from t"));
    if (++attempts <= 3) must(co_await t.db->execute("update t set n = n + 10"));
    co_return co_await transaction.execute("update t set n = $1", seen + 1);
  };
  const TransactionOptions options{.isolation = Isolation::repeatable_read, .retries = 1};
  EXPECT_EQ(outcome_of(co_await t.db->transaction(increment, options)), "40001");
  must(co_await t.db->transaction(increment, options));
  EXPECT_EQ(co_await t.stored(), "31");
}

EDDY_CO_TEST(Pg, CancelsOnTheServerAndKeepsTheConnection) {
  t.db.emplace(t.url(), PoolOptions{.max_connections = 1});
  must(co_await t.db->script("create table t (n int)"));
  const int backend = co_await t.backend();
  const auto slow_transaction = [](Transaction& transaction) -> Task<Result<std::uint64_t>> {
    EDDY_CO_TRY(co_await transaction.execute("insert into t values (1)"));
    co_return co_await transaction.execute("select pg_sleep(600)");
  };
  for (const bool in_transaction : {false, true}) {
    std::string running;
    std::string queued;
    Scope tasks;
    tasks.spawn(in_transaction ? record(t.db->transaction(slow_transaction), running)
                               : record(t.db->execute("select pg_sleep(600)"), running));
    tasks.spawn(record(t.db->execute("insert into t values (2)"), queued));
    co_await t.until_backends(1, "wait_event = 'PgSleep'");
    co_await tasks.cancel_and_join();
    EXPECT_EQ(running + queued, "ECANCELEDECANCELED");
    EXPECT_EQ(co_await t.backend(), backend);
  }
  EXPECT_EQ(co_await t.stored(), "");
}

EDDY_CO_TEST(Pg, ReadsAStreamNoFasterThanItIsRequested) {
  t.db.emplace(t.url(), PoolOptions{.max_connections = 1});
  const int backend = co_await t.backend();
  using Row = std::pair<int, std::string>;
  {
    FluxReader<Row> rows(
        t.db->stream<Row>("select generate_series(1, $1::int), repeat('x', 1000)", 2'000'000'000));
    EXPECT_EQ(must(co_await rows.next())->first, 1);
    co_await t.until_backends(1, "wait_event = 'ClientWrite'");
    for (int expected = 2; expected < 3000; ++expected)
      EXPECT_EQ(must(co_await rows.next())->first, expected);
  }
  EXPECT_EQ(co_await t.backend(), backend);

  const Flux<int> numbers = t.db->stream<int>("select generate_series(1, 5000)");
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(must(co_await numbers.reduce(0, std::plus())), 12'502'500);
  EXPECT_EQ(must(co_await t.db->stream("select 1 where false").count()), 0);

  int seen = 0;
  const auto count = [&](int) { ++seen; };
  EXPECT_EQ(outcome_of(co_await t.db->stream<int>("select 1 / (4 - generate_series(1, 9))").for_each(count)),
            "22012");
  EXPECT_EQ(seen, 3);
  EXPECT_EQ(outcome_of(co_await t.db->stream<int>("select 'x'").drain()), "42804");
}

EDDY_CO_TEST(Pg, LetsATransactionWriteWhileItStreamsAndLeaveAStreamEarly) {
  must(co_await t.db->script("create table t (n int)"));
  Transaction transaction = must(co_await t.db->begin());
  const Flux<int> numbers = transaction.stream<int>("select generate_series(1, 20000)");
  const auto insert = [&](int value) { return transaction.execute("insert into t values ($1)", value); };
  must(co_await numbers.filter([](int value) { return value % 9999 == 1; }).for_each(insert));
  must(co_await transaction.stream("select repeat('x', 99999), pg_sleep(0.01) from generate_series(1, 9)")
           .first());
  must(co_await transaction.commit());
  EXPECT_EQ(co_await t.stored(), "11000019999");
}

EDDY_CO_TEST(Pg, LimitsItsQueueAndFailsItsUsersWhenDestroyed) {
  t.db.emplace(t.url(), PoolOptions{.max_connections = 1, .max_queued = 1});
  const Session session = must(co_await t.db->session());
  const Flux<Rows> later = t.db->stream("select 1");
  std::string outcomes[3];
  Scope tasks;
  tasks.spawn(record(session.execute("select pg_sleep(1)"), outcomes[0]));
  tasks.spawn(record(t.db->execute("select 1"), outcomes[1]));
  tasks.spawn(record(t.db->session(), outcomes[2]));
  co_await t.settle();
  t.db.reset();
  co_await tasks.join();
  EXPECT_EQ(outcomes[0] + outcomes[1] + outcomes[2], "ENOTCONNENOTCONNEAGAIN");
  EXPECT_EQ(outcome_of(co_await session.execute("select 1")), "08006");
  EXPECT_EQ(outcome_of(co_await later.drain()), "ENOTCONN");
}

EDDY_CO_TEST(Pg, ReplacesAConnectionThatTheServerEnds) {
  const Pool admin(test::Postgres::shared().url());
  const Session session = must(co_await t.db->session());
  const int backend = must(co_await session.one<int>("select pg_backend_pid()"));
  std::string outcomes[2];
  Scope tasks;
  for (std::string& outcome : outcomes) tasks.spawn(record(session.execute("select pg_sleep(600)"), outcome));
  co_await t.until_backends(1, "wait_event = 'PgSleep'");
  must(co_await admin.execute("select pg_terminate_backend($1)", backend));
  co_await tasks.join();
  EXPECT_EQ(outcomes[0] + " " + outcomes[1], "57P01 08006");
  EXPECT_EQ(outcome_of(co_await session.execute("select 1")), "08006");
  EXPECT_NE(co_await t.backend(), backend);
}

Task<void> query_across_restarts(test::Postgres& server) {
  const Pool db(server.url());
  std::ignore = co_await when_all(db.execute("select 1"), db.execute("select 2"), db.execute("select 3"));
  server.stop();
  server.start();  // The loop has had no turn in which to notice.
  EXPECT_EQ(outcome_of(co_await db.execute("select 1")), "ok");

  server.stop();
  EXPECT_EQ(outcome_of(co_await db.execute("select 1")), "08001");
  server.start();
  EXPECT_EQ(outcome_of(co_await db.execute("select 1")), "ok");
}

// Without the fixture, which would take the new server's descriptors for a leak.
TEST(PgRestart, IsSurvived) { must(run(query_across_restarts(test::Postgres::shared()))); }

EDDY_CO_TEST(PgOnce, SaysWhyItCannotConnect) {
  const auto attempt = [&](std::string settings) -> Task<std::string> {
    const Pool pool(t.url(settings));
    const Result<bool> secure =
        co_await pool.one<bool>("select ssl from pg_stat_ssl where pid = pg_backend_pid()");
    co_return secure ? std::to_string(*secure) : secure.error().message();
  };
  const auto says = [](const std::string& message, const char* words) {
    return message.find(words) != std::string::npos;
  };
  EXPECT_PRED2(says, co_await attempt("password=wrong"), "password authentication failed");
  EXPECT_PRED2(says, co_await attempt("colour=red"), "invalid connection option");
  EXPECT_EQ(co_await attempt(std::string(1, '\0') + "sslmode=require"), "parse URL: Invalid argument");
  const std::string verified =
      "sslmode=verify-full sslrootcert=" + test::Postgres::shared().certificate_path();
  EXPECT_EQ(co_await attempt(verified), "1");
  EXPECT_PRED2(says, co_await attempt(verified + " host=other.test hostaddr=127.0.0.1"), "does not match");

  const test::Port silent;
  EXPECT_EQ(
      co_await attempt("connect_timeout=1 host=127.0.0.1 port=" + std::to_string(silent.address.port())),
      "connect: Connection timed out");
}

EDDY_CO_TEST(PgOnce, MakesDoWithTheConnectionsThatTheServerAllows) {
  must(co_await t.db->script(
      "drop role if exists modest; create role modest login password 'word' connection limit 1"));
  const Pool pool(t.url("user=modest password=word"));
  must(co_await pool.execute("select 1"));
  std::vector<Query<std::uint64_t>> queries;
  for (int count = 0; count < 6; ++count) queries.push_back(pool.execute("select pg_sleep(0.02)"));
  for (const Result<std::uint64_t>& result : co_await when_all(std::move(queries)))
    EXPECT_EQ(outcome_of(result), "ok");
}

EDDY_CO_TEST(PgOnce, TimesOutItsQueueAndItsIdleConnections) {
  const test::Port silent;
  const Pool stuck(t.url("host=127.0.0.1 port=" + std::to_string(silent.address.port())),
                   {.queue_timeout = 10ms});
  EXPECT_EQ((co_await stuck.execute("select 1")).error().message(), "queue query: Connection timed out");

  std::string heard;
  PoolOptions options{.idle_timeout = 10ms, .on_notice = [&](const Error& notice) { heard = notice.text; }};
  t.db.emplace(t.url(), std::move(options));
  must(co_await t.db->execute("do $$ begin raise notice 'hello'; end $$"));
  co_await t.until_backends(0, "true");
  EXPECT_EQ(t.db->stats().connections, 0U);
  EXPECT_EQ(heard, "hello");
}

TEST_P(Pg, LetsTheLoopEndWhileItIsIdle) {
  ASSERT_EQ(db->stats().idle, 1U);
  loop().run();
  EXPECT_EQ(db->stats().idle, 1U);
}

}  // namespace
}  // namespace eddy::pg
