#include <cmath>
#include <random>

#include "engine/pg/server.h"
#include "support/sockets.h"

namespace eddy::pg {
namespace {

struct Cents {
  long amount = 0;
};

}  // namespace

template <>
struct Codec<Cents> {
  static void encode(Cents value, std::string& out) { Codec<long>::encode(value.amount, out); }
  static bool decode(std::string_view text, Cents& value) { return Codec<long>::decode(text, value.amount); }
};

namespace {

using namespace std::chrono;
using namespace std::string_literals;
using test::must;
using test::outcome_of;
using Instant = sys_time<microseconds>;
using Texts = std::vector<std::optional<std::string>>;

struct Note {
  std::int64_t id = 0;
  std::string title;
  std::optional<std::string> body;
  std::optional<int> stars;
  std::vector<std::string> tags;
  Cents price;
};

// Values do not depend on the backend.
class PgValues : public test::PostgresTest {};
INSTANTIATE_TEST_SUITE_P(, PgValues, testing::Values(LoopOptions{.backend = BackendKind::epoll}),
                         test::backend_test_name);

EDDY_CO_TEST(PgValues, FillStructsTuplesAndScalars) {
  const Note note =
      must(co_await t.db->one<Note>("select $1::int8, $2, $3, 4, '{a,b}'::text[], $4::int", INT64_MIN,
                                    "'; drop table é; --", std::nullopt, Cents{250}));
  EXPECT_EQ(note.id, INT64_MIN);
  EXPECT_EQ(note.title, "'; drop table é; --");
  EXPECT_EQ(note.body, std::nullopt);
  EXPECT_EQ(note.stars, 4);
  EXPECT_EQ(note.tags.size(), 2U);
  EXPECT_EQ(note.price.amount, 250);

  using Pair = std::tuple<bool, std::optional<std::string>>;
  EXPECT_EQ(must(co_await t.db->one<Pair>("select not $1, $2", false, "")), Pair(true, ""));
  EXPECT_EQ(must(co_await t.db->all<int>("select generate_series(1, $1::int)", 3)).back(), 3);
  EXPECT_TRUE(must(co_await t.db->all<bool>("values (false), (true)")).back());
  EXPECT_EQ(must(co_await t.db->optional<int>("select 1 where false")), std::nullopt);
  EXPECT_TRUE(must(co_await t.db->optional<std::optional<int>>("select null")).has_value());

  const Rows rows = must(co_await t.db->query("select 7 as \"Seven\", null as nothing"));
  EXPECT_EQ(must(rows.get<int>(0, "Seven")), 7);
  EXPECT_EQ(rows.text(0, 1), std::nullopt);
  EXPECT_EQ(outcome_of(rows.get<int>(0, "seven")), "42703");
}

EDDY_CO_TEST(PgValues, ThatDoNotFitAreRefusedByName) {
  const Result<int> null = co_await t.db->one<int>("select null as age");
  EXPECT_EQ(null.error().message(),
            "read row: column \"age\" is NULL, which only a std::optional holds (SQLSTATE 22004)");
  EXPECT_EQ(outcome_of(co_await t.db->one<int>("select 2147483648")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<unsigned>("select -1")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<int>("select 1.5")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<bool>("select 1")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<int>("select 1, 2")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<Bytes>("select 'text'")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<Texts>("select '{{1},{2}}'::int[]")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<std::vector<int>>("select '{1,NULL}'::int[]")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<Texts>("select array[box '(1,1),(0,0)']")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<Instant>("select 'infinity'::timestamptz")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<system_clock::time_point>("select '2300-01-01'::date")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<sys_days>("select '2020-01-01 12:00'::timestamp")), "42804");
  EXPECT_EQ(outcome_of(co_await t.db->one<int>("select 1 where false")), "P0002");
  EXPECT_EQ(outcome_of(co_await t.db->optional<int>("values (1), (2)")), "P0003");
  EXPECT_EQ(outcome_of(co_await t.db->one<std::string>("select $1", "admin\0suffix"s)), "22021");
  EXPECT_EQ(outcome_of(co_await t.db->one<std::string>("select $1", "\xff")), "22021");
  EXPECT_EQ(outcome_of(co_await t.db->one<int>("select $1::int + $2", 1)), "08P01");
}

EDDY_CO_TEST(PgValues, ComeBackAsTheyWent) {
  const Session session = must(co_await t.db->session());
  must(co_await session.script("set timezone = 'Asia/Kathmandu'"));  // Its old offsets have seconds.
  std::mt19937_64 random(7);
  for (int round = 0; round < 300; ++round) {
    Texts texts(random() % 4);
    for (std::optional<std::string>& text : texts) {
      constexpr const char* pieces[] = {"\"", "\\", ",", "{", "}", " ", "NULL", "é", "'", "\n"};
      if (random() % 5) text.emplace();
      for (auto left = random() % 4; text && left > 0; --left) *text += pieces[random() % std::size(pieces)];
    }
    const double number = std::bit_cast<double>(random());
    const Bytes bytes = Bytes::copy(test::patterned_bytes(random() % 300, round));
    const auto micros =
        static_cast<std::int64_t>(random() >> (1 + random() % 20)) - 200'000'000'000'000'000 * (round % 2);
    if (std::isnan(number)) continue;
    using Row = std::tuple<Texts, double, Bytes, Instant, std::int64_t>;
    const Row row =
        must(co_await session.one<Row>("select $1::text[], $2::float8, $3::bytea, $4::timestamptz, "
                                       "(extract(epoch from $4::timestamptz) * 1e6)::int8",
                                       texts, number, bytes, Instant(microseconds(micros))));
    EXPECT_EQ(std::get<0>(row), texts);
    EXPECT_EQ(std::get<1>(row), number);
    EXPECT_EQ(std::get<2>(row).view(), bytes.view());
    EXPECT_EQ(std::get<3>(row).time_since_epoch().count(), micros);
    EXPECT_EQ(std::get<4>(row), micros);
  }
  EXPECT_TRUE(std::isnan(must(co_await session.one<double>("select $1::float8", -std::nan("")))));
  EXPECT_EQ(must(co_await session.one<float>("select $1::float4", -INFINITY)), -INFINITY);
  const sys_days leap_day = year(2024) / 2 / 29;
  EXPECT_TRUE(must(co_await session.one<sys_days>("select $1::date + 1", leap_day)) == leap_day + days(1));
  EXPECT_EQ(must(co_await session.one<std::vector<int>>("select '[0:1]={5,6}'::int[]")).back(), 6);
}

}  // namespace
}  // namespace eddy::pg
