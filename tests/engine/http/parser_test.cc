#include <eddy/http/parser.h>

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "http/scan.h"

namespace eddy::http {
namespace {

using namespace std::string_literals;

std::string show(Fields fields) {
  std::string text;
  for (const Field& field : fields)
    text += "[" + std::string(field.name) + "=" + std::string(field.value) + "]";
  return text;
}

std::string fault_text(Fault fault) { return "!" + std::to_string(static_cast<int>(fault)); }

// Everything that the parser reports, as text. Each piece is fed from an allocation of its exact size.
template <class PieceSize>
std::string transcript(MessageKind kind, ParserOptions options, std::string_view wire, PieceSize piece_size) {
  Parser parser(kind, options);
  std::string text;
  while (!wire.empty()) {
    const std::string_view source = wire.substr(0, piece_size());
    const std::vector<char> piece(source.begin(), source.end());
    wire.remove_prefix(piece.size());
    std::string_view input(piece.data(), piece.size());
    for (Parser::Event event; (event = parser.next(input)) != Parser::Event::need_more;) {
      if (event == Parser::Event::error) return text + fault_text(parser.fault());
      if (event == Parser::Event::body) text += parser.body();
      if (event == Parser::Event::end) text += show(parser.trailers()) + ";";
      if (event != Parser::Event::head) continue;
      const Head& head = parser.head();
      text += kind == MessageKind::request ? std::string(head.method) + " " + std::string(head.target)
                                           : std::to_string(head.status) + " " + std::string(head.reason);
      text += show(head.fields) + (head.keep_alive ? ":" : "(last):");
    }
    EXPECT_TRUE(input.empty());
  }
  const Parser::Event last = parser.finish();
  return text + (last == Parser::Event::end     ? ";"
                 : last == Parser::Event::error ? fault_text(parser.fault())
                                                : "");
}

std::string parse(MessageKind kind, std::string_view wire, ParserOptions options = {}) {
  std::string whole = transcript(kind, options, wire, [&] { return wire.size(); });
  EXPECT_EQ(whole, transcript(kind, options, wire, [] { return 1; })) << wire;
  return whole;
}
std::string requests(std::string_view wire, ParserOptions options = {}) {
  return parse(MessageKind::request, wire, options);
}
std::string responses(std::string_view wire) { return parse(MessageKind::response, wire); }

const std::string post = "POST / HTTP/1.1\r\n";
const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
const std::string chunked_shown = "POST /[Transfer-Encoding=chunked]:";

TEST(Parser, ReadsPipelinedRequests) {
  EXPECT_EQ(
      requests("\r\nGET /a?b HTTP/1.1\r\nHost: x\r\nEmpty:\r\nPad: \t caf\xe9 \t\r\n\r\n"
               "PUT http://x/ HTTP/1.1\r\ncOnTeNt-LeNgTh: 005\r\n\r\nhello"
               "OPTIONS * HTTP/1.0\r\n\r\n"),
      "GET /a?b[Host=x][Empty=][Pad=caf\xe9]:;PUT http://x/[cOnTeNt-LeNgTh=005]:hello;OPTIONS *(last):;");
}

TEST(Parser, ReadsChunksWithExtensionsAndTrailers) {
  EXPECT_EQ(
      requests(chunked + "2;a\r\nhe\r\n00A;b=c;d=\"e;\\\"f\"\r\nllo\r\n0\r\n\r\n\r\n0;g=h\r\nX: 1\r\n\r\n"),
      chunked_shown + "hello\r\n0\r\n\r\n[X=1];");
}

TEST(Parser, FindsTheEndOfEachKindOfResponse) {
  EXPECT_EQ(responses("HTTP/1.0 100 Continue\r\n\r\nHTTP/1.1 204\r\nContent-Length: 9\r\n\r\n"
                      "HTTP/1.1 200 All good\r\nContent-Length: 2\r\n\r\nhiHTTP/1.1 200 OK\r\n\r\nthe rest"),
            "100 Continue(last):;204 [Content-Length=9]:;200 All good[Content-Length=2]:hi;200 OK:the rest;");
  EXPECT_EQ(responses("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked, gzip\r\n\r\n1\r\n"),
            "200 OK[Transfer-Encoding=chunked, gzip]:1\r\n;");
  EXPECT_EQ(responses("HTTP/1.1 20 OK\r\n"), fault_text(Fault::status));
  EXPECT_EQ(responses("SSH-2.0"), fault_text(Fault::protocol_name));
}

TEST(Parser, SkipsTheBodyOfAResponseToHead) {
  Parser parser(MessageKind::response);
  std::string_view input = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nnext";
  ASSERT_EQ(parser.next(input), Parser::Event::head);
  parser.skip_body();
  EXPECT_EQ(parser.next(input), Parser::Event::end);
  EXPECT_EQ(input, "next");
}

TEST(Parser, NamesTheFaultInAHead) {
  const std::pair<std::string, Fault> cases[] = {
      {"GE(T / HTTP/1.1", Fault::method},
      {std::string(65, 'A'), Fault::method},
      {"GET /\x01 HTTP/1.1", Fault::target},
      {"GET nowhere HTTP/1.1", Fault::target},
      {"GET /a b HTTP/1.1", Fault::protocol_name},
      {"GET / HTTP/1.x", Fault::version},
      {"GET / HTTP/2.0", Fault::version_unsupported},
      {"GET / HTTP/1.1\n", Fault::start_line_end},
      {"GET /" + std::string(16384, 'a'), Fault::target_too_long},
      {post + "A: " + std::string(16384, 'a'), Fault::head_too_large},
      {post + "A:" + std::string(70000, ' '), Fault::head_too_large},
      {post + "A : b", Fault::field_name},
      {post + ": b", Fault::field_name},
      {post + "A: b\0c"s, Fault::field_value},
      {post + "A: b\nC: d", Fault::missing_cr},
      {post + "A: b\rC: d", Fault::missing_lf},
      {post + "A: b\r\n c", Fault::field_folded},
      {post + "\rZ", Fault::head_end},
      {post + "Host: a\r\nhost: a", Fault::host_repeated},
      {post + "Content-Length: +5", Fault::length_invalid},
      {post + "Content-Length: 5, 5", Fault::length_invalid},
      {post + "Content-Length:", Fault::length_invalid},
      {post + "Content-Length: 18446744073709551621", Fault::length_overflow},
      {post + "Content-Length: 5\r\nContent-Length: 5", Fault::length_repeated},
      {post + "Content-Length: 5\r\nTransfer-Encoding: chunked", Fault::coding_after_length},
      {post + "Transfer-Encoding: chunked\r\nContent-Length: 5", Fault::length_after_coding},
      {post + "Transfer-Encoding: chunked, gzip", Fault::coding_invalid},
      {post + "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", Fault::coding_invalid},
      {post + "Transfer-Encoding: xchunked", Fault::coding_invalid},
  };
  for (const auto& [head, fault] : cases) EXPECT_EQ(requests(head + "\r\n\r\n"), fault_text(fault)) << head;
}

TEST(Parser, NamesTheFaultInABody) {
  const std::pair<std::string, Fault> cases[] = {
      {"0x5\r\n", Fault::chunk_size},
      {"+5\r\n", Fault::chunk_size},
      {"5 \r\n", Fault::chunk_size},
      {"10000000000000005\r\n", Fault::chunk_size_overflow},
      {"5;a\n", Fault::chunk_missing_cr},
      {"5;a=\"\r\n", Fault::chunk_extension},
      {"5;" + std::string(16384, 'a'), Fault::chunk_extensions_too_large},
      {"5\rx", Fault::chunk_end},
      {"0\r\nContent-Length: 1\r\n\r\n", Fault::length_after_coding},
      {"0\r\n", Fault::truncated},
  };
  for (const auto& [body, fault] : cases)
    EXPECT_EQ(requests(chunked + body), chunked_shown + fault_text(fault));
  EXPECT_EQ(requests(chunked + "1\r\nab"), chunked_shown + "a" + fault_text(Fault::chunk_end));
  EXPECT_EQ(requests("GET / HTTP/1.0\r\n\r\nGET"), "GET /(last):;" + fault_text(Fault::after_close));
}

TEST(Parser, FaultsHaveTheirStatusAndNodesCode) {
  EXPECT_EQ(status_for(Fault::target_too_long), 414u);
  EXPECT_EQ(status_for(Fault::head_too_large), 431u);
  EXPECT_EQ(status_for(Fault::version_unsupported), 505u);
  EXPECT_EQ(status_for(Fault::host_repeated), 400u);
  EXPECT_EQ(make_error(Fault::method, "parse").symbol(), "HPE_INVALID_METHOD");
}

TEST(Parser, RefusesAnUnknownMethodAtItsFirstWrongByteIfAsked) {
  EXPECT_EQ(requests("BREW / HTTP/1.1\r\n\r\n"), "BREW /:;");
  EXPECT_EQ(requests("M-SEARCH * HTTP/1.1\r\n\r\n", {.known_methods_only = true}), "M-SEARCH *:;");
  EXPECT_EQ(requests("BR", {.known_methods_only = true}), fault_text(Fault::method));
  EXPECT_EQ(requests("GE / HTTP/1.1\r\n\r\n", {.known_methods_only = true}), fault_text(Fault::method));
}

TEST(Parser, IsLenientOnlyWhenAsked) {
  EXPECT_EQ(requests(post + "A: b\x01\r\n\r\n", {.strictness = Strictness::relaxed}), "POST /[A=b\x01]:;");
  EXPECT_EQ(requests(post + "A: b\n\r\n", {.strictness = Strictness::relaxed}),
            fault_text(Fault::missing_cr));
  EXPECT_EQ(
      requests("POST / HTTP/1.1\nA: b\r\n c\nContent-Length: 9\nTransfer-Encoding:\n chunked\n\n1 \na\n0\n\n",
               {.strictness = Strictness::insecure}),
      "POST /[A=b c][Content-Length=9][Transfer-Encoding=chunked](last):a;");
}

// A parser that started over at each byte would need 10^11 steps.
TEST(Parser, TakesAMegabyteHeadByteByByte) {
  const std::string value(1 << 19, 'v');
  EXPECT_EQ(requests("GET /" + value + " HTTP/1.1\r\nA: " + value + "\r\n\r\n", {.max_head_bytes = 1 << 21}),
            "GET /" + value + "[A=" + value + "]:;");
}

TEST(Parser, SplittingNeverChangesTheResult) {
  const std::string samples[] = {
      post + "Host: example\r\nA-Rather-Long-Field-Name-For-Vectors: " + std::string(70, 'v') +
          "\r\nContent-Length: 3\r\n\r\nabc" + chunked + "3;a=\"b\"\r\nsec\r\n0\r\nX: 1\r\n\r\n",
      "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"
      "HTTP/1.0 404 Not Found\r\nA: b\r\n\r\nrest"};
  const std::string replacements = "\r\n\t :;,\"\\0aF/\x7f\xe9\0"s;
  std::mt19937 random(9112);
  for (int round = 0; round < 6000; ++round) {
    const MessageKind kind = round % 2 ? MessageKind::response : MessageKind::request;
    std::string wire = samples[round % 2];
    for (unsigned edits = random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % wire.size();
      const std::size_t removed = random() % 2;
      wire.replace(at, removed, 1, replacements[random() % replacements.size()]);
    }
    const ParserOptions options = {static_cast<std::uint32_t>(1 + random() % 600),
                                   static_cast<Strictness>(random() % 3), random() % 2 == 0};
    ASSERT_EQ(transcript(kind, options, wire, [&] { return wire.size(); }),
              transcript(kind, options, wire, [&] { return 1 + random() % (1 + round % 50); }))
        << wire;
  }
}

template <class Class>
void expect_exact_stops() {
  for (int byte = 0; byte < 256; ++byte) {
    for (const std::size_t size : {1, 7, 8, 9, 15, 16, 27, 32, 59}) {
      for (std::size_t at = 0; at < size; ++at) {
        for (const char filler : {'a', '1'}) {
          std::vector<char> text(size, filler);
          text[at] = static_cast<char>(byte);
          const char* end = text.data() + text.size();
          const char* expected = Class::accepts(text[at]) ? end : text.data() + at;
          ASSERT_EQ(skip<Class>(text.data(), end) - expected, 0) << byte << " at " << at;
        }
      }
    }
  }
}

TEST(Scanner, StopsAtTheFirstByteOutsideItsClass) {
  expect_exact_stops<TokenBytes>();
  expect_exact_stops<TargetBytes>();
  expect_exact_stops<ValueBytes>();
}

}  // namespace
}  // namespace eddy::http
