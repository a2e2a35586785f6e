// What node:http's server and client share, and a parser that lib/ feeds.
#include "runtime/bindings/http.h"

#include <eddy/http/serializer.h>

#include <poll.h>

#include <algorithm>
#include <bitset>

namespace eddy::js {
namespace {

// lib/ keeps these as interned strings, so that `headers` is built without lowering or hashing a name.
// clang-format off
constexpr std::string_view common_names[] = {
    "accept", "accept-encoding", "accept-language", "accept-ranges", "access-control-allow-origin", "age",
    "authorization", "cache-control", "connection", "content-disposition", "content-encoding", "content-length",
    "content-type", "cookie", "date", "dnt", "etag", "expect", "expires", "forwarded", "from", "host", "if-match",
    "if-modified-since", "if-none-match", "if-range", "if-unmodified-since", "keep-alive", "last-modified",
    "location", "max-forwards", "origin", "pragma", "priority", "proxy-authorization", "range", "referer",
    "retry-after", "sec-ch-ua", "sec-ch-ua-mobile", "sec-ch-ua-platform", "sec-fetch-dest", "sec-fetch-mode",
    "sec-fetch-site", "sec-fetch-user", "server", "set-cookie", "te", "traceparent", "transfer-encoding", "upgrade",
    "upgrade-insecure-requests", "user-agent", "vary", "via", "x-forwarded-for", "x-forwarded-host",
    "x-forwarded-proto", "x-powered-by", "x-real-ip", "x-request-id", "x-requested-with",
    ":authority", ":method", ":path", ":scheme", ":status"};
// clang-format on

constexpr std::uint8_t name_hash(std::string_view name) noexcept {
  return name.size() * 37 + (name.front() | 0x20) * 11 + (name.back() | 0x20);
}

// An open-addressed table of each name's index plus one.
constexpr std::array<std::uint8_t, 256> name_table = [] {
  std::array<std::uint8_t, 256> table{};
  for (std::uint8_t index = 0; index < std::size(common_names); ++index) {
    std::uint8_t slot = name_hash(common_names[index]);
    while (table[slot] != 0) ++slot;
    table[slot] = index + 1;
  }
  return table;
}();

std::uint8_t name_number(std::string_view name) noexcept {
  for (std::uint8_t slot = name_hash(name); name_table[slot] != 0; ++slot) {
    if (http::equals_ignoring_case(name, common_names[name_table[slot] - 1])) return name_table[slot];
  }
  return 0;
}

// Added to a name's number where no earlier field has that name, so that lib/ need not look for one.
constexpr std::uint8_t field_is_first = 0x80;
static_assert(std::size(common_names) < field_is_first);

constexpr std::size_t max_length_bytes = 5;

// Its length in groups of seven bits, lowest first, and then the text.
char* put_counted(char* out, std::string_view text) noexcept {
  std::size_t length = text.size();
  for (; length >= 0x80; length >>= 7) *out++ = static_cast<char>(length | 0x80);
  *out++ = static_cast<char>(length);
  return http::put(out, text);
}

int method_index(std::string_view method) noexcept {
  const auto methods = http::known_methods();
  const auto is_it = [&](std::string_view known) {
    return known.front() == method.front() && known == method;
  };
  return static_cast<int>(std::ranges::find_if(methods, is_it) - methods.begin());
}

// After MessageParser.next(): how far into the chunk it has read, and a head's bits or the size of body
// data.
Shared<double> parser_progress(2);

class MessageParser : public Wrapper {
 public:
  MessageParser(Realm& realm, http::MessageKind kind, http::ParserOptions options)
      : Wrapper(realm), parser_(kind, options) {}

  http::Parser::Event next(const ByteView& chunk, std::size_t offset) {
    std::string_view input = chunk.view().substr(std::min(offset, chunk.size()));
    const http::Parser::Event event = parser_.next(input);
    const std::span<double> progress = parser_progress.in(realm());
    progress[0] = static_cast<double>(chunk.size() - input.size());
    in_message_ |= event == http::Parser::Event::head;
    if (event == http::Parser::Event::head) {
      const http::Head& head = parser_.head();
      progress[1] = head_bits(head);
      fields_ = realm()
                    .state<FieldPacker>()
                    .pack(head.fields, head.method.empty() ? head.reason : head.target)
                    .bytes;
    } else if (event == http::Parser::Event::body) {
      progress[1] = static_cast<double>(parser_.body().size());
    } else if (event == http::Parser::Event::end) {
      in_message_ = false;
      fields_ = realm().state<FieldPacker>().pack(parser_.trailers()).bytes;
      progress[1] = static_cast<double>(fields_.size());
    }
    return event;
  }

  http::Parser::Event finish() { return parser_.finish(); }

  void skip_body() {
    if (in_message_) parser_.skip_body();
  }

  /// Of the last head or trailers.
  Latin1View fields() const { return {fields_}; }
  Error fault() const { return http::make_error(parser_.fault(), "read"); }

 private:
  http::Parser parser_;
  std::string fields_;
  bool in_message_ = false;
};

std::unique_ptr<MessageParser> create_parser(Realm& realm, bool of_requests, std::uint32_t max_head_bytes,
                                             std::uint8_t strictness) {
  const auto kind = of_requests ? http::MessageKind::request : http::MessageKind::response;
  return std::make_unique<MessageParser>(realm, kind, parser_options(max_head_bytes, strictness));
}

std::string head_end(http::Plan plan, std::uint64_t length, std::optional<std::uint32_t> idle_seconds,
                     std::uint32_t max_requests) {
  char text[http::max_head_end_bytes];
  return {text, http::put_head_end(text, plan, {length, idle_seconds, max_requests})};
}

std::string chunk_size_line(std::uint64_t size) {
  char text[http::max_chunk_framing_bytes];
  return {text, http::put_chunk_size(text, size)};
}

http::Plan plan_head(http::Facts facts) { return http::plan_head(facts); }
std::string_view reason_phrase(unsigned status) { return http::reason_phrase(status); }

std::vector<std::string_view> methods() {
  return {http::known_methods().begin(), http::known_methods().end()};
}
std::vector<std::string_view> names() { return {std::begin(common_names), std::end(common_names)}; }

// Asks the kernel, which knows before the loop does.
bool peer_has_closed(int fd) {
  pollfd query = {.fd = fd, .events = POLLRDHUP};
  return ::poll(&query, 1, 0) > 0;
}

EDDY_BINDING(http, b) {
  b.function<&methods>("knownMethods");
  b.function<&names>("commonNames");
  b.function<&reason_phrase>("reasonPhrase");
  b.function<&plan_head>("planHead");
  b.function<&head_end>("headEnd");
  b.function<&chunk_size_line>("chunkSizeLine");
  b.function<&peer_has_closed>("peerHasClosed");
  b.function<&create_parser>("createParser");
  b.type<MessageParser>("MessageParser")
      .method<&MessageParser::next>("next")
      .method<&MessageParser::finish>("finish")
      .method<&MessageParser::skip_body>("skipBody")
      .method<&MessageParser::fields>("fields")
      .method<&MessageParser::fault>("fault");
  b.shared("parserProgress", parser_progress);

  b.constant("EVENT_NEED_MORE", http::Parser::Event::need_more);
  b.constant("EVENT_HEAD", http::Parser::Event::head);
  b.constant("EVENT_BODY", http::Parser::Event::body);
  b.constant("EVENT_END", http::Parser::Event::end);
  b.constant("FIELD_IS_FIRST", field_is_first);
  b.constant("HEAD_KEEP_ALIVE", head_bit::keep_alive);
  b.constant("HEAD_UPGRADE", head_bit::upgrade);
  b.constant("HEAD_LACKS_HOST", head_bit::lacks_host);
  b.constant("HEAD_EXPECTS_CONTINUE", head_bit::expects_continue);
  b.constant("HEAD_EXPECTS_OTHER", head_bit::expects_other);
  b.constant("HEAD_DECLARES_BODY", head_bit::declares_body);
  b.constant("HEAD_ENDS_WITH_CLOSE", head_bit::ends_with_close);
  b.constant("HEAD_VERSION_SHIFT", head_bit::version_shift);
  b.constant("HEAD_CODE_SHIFT", head_bit::code_shift);
  b.constant("FACT_HAS_DATE", http::fact::has_date);
  b.constant("FACT_HAS_LENGTH", http::fact::has_length);
  b.constant("FACT_HAS_CODING", http::fact::has_coding);
  b.constant("FACT_HAS_CONNECTION", http::fact::has_connection);
  b.constant("FACT_HAS_KEEP_ALIVE", http::fact::has_keep_alive);
  b.constant("FACT_HAS_TRAILER", http::fact::has_trailer);
  b.constant("FACT_SAYS_CHUNKED", http::fact::says_chunked);
  b.constant("FACT_SAYS_CLOSE", http::fact::says_close);
  b.constant("FACT_KEEP_ALIVE", http::fact::keep_alive);
  b.constant("FACT_TAKES_CHUNKS", http::fact::takes_chunks);
  b.constant("FACT_LENGTH_KNOWN", http::fact::length_known);
  b.constant("FACT_NO_BODY", http::fact::no_body);
  b.constant("FACT_STATUS_NO_BODY", http::fact::status_no_body);
  b.constant("FACT_REQUEST", http::fact::request);
  b.constant("FACT_OMIT_CONNECTION", http::fact::omit_connection);
  b.constant("FACT_OMIT_LENGTH", http::fact::omit_length);
  b.constant("FACT_OMIT_CODING", http::fact::omit_coding);
  b.constant("PLAN_ADD_KEEP_ALIVE", http::plan::add_keep_alive);
  b.constant("PLAN_ADD_KEEP_ALIVE_HINT", http::plan::add_keep_alive_hint);
  b.constant("PLAN_ADD_CLOSE", http::plan::add_close);
  b.constant("PLAN_ADD_LENGTH", http::plan::add_length);
  b.constant("PLAN_CHUNKED", http::plan::chunked);
  b.constant("PLAN_LAST", http::plan::last);
}

}  // namespace

// Each field is its number among the common names or zero, then its name and its value, both counted.
Latin1View FieldPacker::pack(http::Fields fields, std::optional<std::string_view> reason) {
  std::size_t size = reason ? reason->size() + max_length_bytes : 1;
  for (const http::Field& field : fields)
    size += 1 + 2 * max_length_bytes + field.name.size() + field.value.size();
  char* const begin = packed_.prepare(size).data();
  char* out = reason ? put_counted(begin, *reason) : begin;
  std::bitset<field_is_first> seen = 1;  // Other names all have the number zero.
  for (const http::Field& field : fields) {
    const std::uint8_t number = name_number(field.name);
    *out++ = static_cast<char>(seen[number] ? number : number | field_is_first);
    seen[number] = true;
    out = put_counted(put_counted(out, field.name), field.value);
  }
  return {{begin, out}};
}

int head_bits(const http::Head& head) noexcept {
  using namespace head_bit;
  const int code = head.method.empty() ? head.status : method_index(head.method);
  return (head.keep_alive ? keep_alive : 0) | (head.upgrade ? upgrade : 0) |
         (head.lacks_host ? lacks_host : 0) |
         (head.expectation == http::Expectation::proceed ? expects_continue : 0) |
         (head.expectation == http::Expectation::unknown ? expects_other : 0) |
         (head.framing != http::Framing::none ? declares_body : 0) |
         (head.framing == http::Framing::until_close ? ends_with_close : 0) |
         (head.version_major << 4 | head.version_minor) << version_shift | code << code_shift;
}

http::ParserOptions parser_options(std::uint32_t max_head_bytes, std::uint8_t strictness) noexcept {
  const auto level = std::min(static_cast<http::Strictness>(strictness), http::Strictness::insecure);
  return {.max_head_bytes = max_head_bytes, .strictness = level, .known_methods_only = true};
}

}  // namespace eddy::js
