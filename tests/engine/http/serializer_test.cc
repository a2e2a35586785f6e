#include <eddy/http/serializer.h>

#include <gtest/gtest.h>

#include <ctime>
#include <string>

namespace eddy::http {
namespace {

using namespace std::string_view_literals;

std::string added_fields(Facts facts, PlannedValues values = {.content_length = 5}) {
  char text[max_head_end_bytes];
  const Plan plan = plan_head(facts | fact::has_date);
  return std::string(text, put_head_end(text, plan, values) - line_end.size()) +
         (plan & plan::last ? "last" : "");
}

TEST(FieldNames, MatchInEitherCaseOfALetterAndInNoOtherByte) {
  for (const std::size_t size : {1, 7, 8, 9, 16, 19}) {
    for (std::size_t at = 0; at < size; ++at) {
      for (const char wanted : {'a', 'z', '`', '{', '-', '\xe1'}) {
        std::string lower(size, 'm');
        std::string text(size, 'M');
        lower[at] = wanted;
        for (int byte = 0; byte < 256; ++byte) {
          text[at] = static_cast<char>(byte);
          const bool is_capital = (wanted == 'a' || wanted == 'z') && byte == wanted - 0x20;
          ASSERT_EQ(equals_ignoring_case(text, lower), text[at] == wanted || is_capital)
              << size << ' ' << byte;
        }
      }
    }
  }
}

TEST(Serializer, FramesEveryBodySoThatThePeerFindsItsEnd) {
  using namespace fact;
  const Facts modern = keep_alive | takes_chunks;
  EXPECT_EQ(added_fields(modern | length_known), "Connection: keep-alive\r\nContent-Length: 5\r\n");
  EXPECT_EQ(added_fields(modern), "Connection: keep-alive\r\nTransfer-Encoding: chunked\r\n");
  EXPECT_EQ(added_fields(modern | has_connection | length_known | has_trailer),
            "Transfer-Encoding: chunked\r\n");
  EXPECT_EQ(added_fields(modern | no_body), "Connection: keep-alive\r\n");
  EXPECT_EQ(added_fields(modern | has_connection | has_coding), "last");
  EXPECT_EQ(added_fields(modern | has_connection | says_close | has_length), "last");
  EXPECT_EQ(added_fields(modern | no_body | status_no_body | has_coding | says_chunked),
            "Connection: close\r\nlast");
  EXPECT_EQ(added_fields(keep_alive), "Connection: close\r\nlast");
  EXPECT_EQ(added_fields(keep_alive | request), "Connection: keep-alive\r\n");
  EXPECT_EQ(added_fields(keep_alive | has_length, {.idle_seconds = 5, .max_requests = 3}),
            "Connection: keep-alive\r\nKeep-Alive: timeout=5, max=3\r\n");
}

TEST(Serializer, StaysWithinItsStatedSizes) {
  char text[1024];
  EXPECT_LE(put_head_end(text, ~Plan{}, {UINT64_MAX, UINT32_MAX, UINT32_MAX}), text + max_head_end_bytes);
  EXPECT_LE(put_chunk_size(text, UINT64_MAX) + line_end.size(), text + max_chunk_framing_bytes);
  for (unsigned status = 100; status < 1000; ++status) {
    EXPECT_LE(put_status_line(text, status), text + max_status_line_bytes);
  }
  EXPECT_EQ(put_request_line(text, "GET", "/a"), text + *check_request_line("GET", "/a"));
  EXPECT_EQ(put_fields(text, {{"A", "b"}, {"C", ""}}),
            text + check_fields({{"A", "b"}, {"C", ""}})->size_bytes);
}

TEST(Serializer, RefusesTextThatWouldLeaveItsPlace) {
  for (std::string_view text : {"a\r\nB: c"sv, "a\nb"sv, "a\rb"sv, "a\0b"sv, "a\x7f"sv}) {
    EXPECT_FALSE(check_fields({{"A", text}}));
    EXPECT_FALSE(check_fields({{text, "b"}}));
    EXPECT_FALSE(check_request_line("GET", text));
    EXPECT_FALSE(check_request_line(text, "/"));
  }
  EXPECT_FALSE(check_request_line("GET", "/a b"));
  EXPECT_FALSE(check_fields({{"Content-Length", "1"}, {"Transfer-Encoding", "chunked"}}));
  EXPECT_FALSE(check_fields({{"Content-Length", "-1"}}));
  EXPECT_TRUE(check_fields({{"A", "caf\xe9\t!"}}));
}

TEST(Serializer, DatesAreTheCurrentTime) {
  const std::time_t before = std::time(nullptr);
  const std::string date(current_date());
  std::tm parts{};
  ASSERT_STREQ(strptime(date.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &parts), "");
  EXPECT_GE(timegm(&parts), before);
  EXPECT_LE(timegm(&parts), std::time(nullptr));
}

TEST(HttpDates, GoBothWays) {
  EXPECT_EQ(format_date(784111777), "Sun, 06 Nov 1994 08:49:37 GMT");
  EXPECT_EQ(parse_date("Sun, 06 Nov 1994 08:49:37 GMT"), 784111777);
  EXPECT_FALSE(parse_date("Sun, 31 Nov 1994 08:49:37 GMT"));
}

}  // namespace
}  // namespace eddy::http
