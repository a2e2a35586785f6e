#pragma once

#include <eddy/core/result.h>
#include <eddy/http/fault.h>
#include <eddy/http/message.h>

#include <cstring>

// Writes HTTP/1.1 messages into memory that the caller provides, such as Stream::prepare()'s. Nothing here
// does I/O or allocates, and any thread may call it. Each put_ function returns the end of what it wrote.

namespace eddy::http {

/// What is known about a message when its head is written.
using Facts = std::uint32_t;
namespace fact {
// What its own fields say. check_fields() finds these.
inline constexpr Facts has_date = 1 << 0;
inline constexpr Facts has_length = 1 << 1;
inline constexpr Facts has_coding = 1 << 2;
inline constexpr Facts has_connection = 1 << 3;
inline constexpr Facts has_keep_alive = 1 << 4;
inline constexpr Facts has_trailer = 1 << 5;
inline constexpr Facts says_chunked = 1 << 6;
inline constexpr Facts says_close = 1 << 7;
// Its circumstances.
inline constexpr Facts keep_alive = 1 << 8;       ///< Both sides would like to use the connection again.
inline constexpr Facts takes_chunks = 1 << 9;     ///< The peer understands a chunked body.
inline constexpr Facts length_known = 1 << 10;    ///< The whole body is at hand.
inline constexpr Facts no_body = 1 << 11;         ///< It answers HEAD, or its status has no body.
inline constexpr Facts status_no_body = 1 << 12;  ///< The latter.
inline constexpr Facts request = 1 << 13;         ///< Without framing fields it is empty, not open-ended.
// Fields that must not be added.
inline constexpr Facts omit_connection = 1 << 14;
inline constexpr Facts omit_length = 1 << 15;
inline constexpr Facts omit_coding = 1 << 16;
}  // namespace fact

/// Which fields complete a head, and what follows from them.
using Plan = std::uint32_t;
namespace plan {
inline constexpr Plan add_date = 1 << 0;
inline constexpr Plan add_keep_alive = 1 << 1;
inline constexpr Plan add_keep_alive_hint = 1 << 2;
inline constexpr Plan add_close = 1 << 3;
inline constexpr Plan add_length = 1 << 4;
inline constexpr Plan add_chunked = 1 << 5;
inline constexpr Plan chunked = 1 << 6;  ///< The body goes out in chunks.
inline constexpr Plan last = 1 << 7;     ///< The connection closes after this message.
}  // namespace plan

[[nodiscard]] Plan plan_head(Facts facts) noexcept;

struct CheckedFields {
  std::size_t size_bytes = 0;  ///< What put_fields() will write.
  Facts facts = 0;
  std::uint64_t content_length = 0;  ///< With fact::has_length.
};

/// Refuses a name or value that would not stay inside its field, and framing fields that disagree.
[[nodiscard]] Result<CheckedFields> check_fields(Fields fields) noexcept;

/// Refuses a method or target that would not stay in its place. Returns what put_request_line() will write.
[[nodiscard]] Result<std::size_t> check_request_line(std::string_view method,
                                                     std::string_view target) noexcept;

/// The values of the fields that a Plan adds.
struct PlannedValues {
  std::uint64_t content_length = 0;
  std::optional<std::uint32_t> idle_seconds;  ///< For the Keep-Alive hint, which is left out without it.
  std::uint32_t max_requests = 0;             ///< For the same. Zero is no limit.
};

inline constexpr std::size_t max_status_line_bytes = 64;
inline constexpr std::size_t date_bytes = 29;
inline constexpr std::size_t max_head_end_bytes = 256;
inline constexpr std::size_t max_chunk_framing_bytes = 20;
inline constexpr std::string_view line_end = "\r\n";
inline constexpr std::string_view last_chunk = "0\r\n";  ///< Trailers and a line_end follow it.

inline char* put(char* out, std::string_view text) noexcept {
  if (!text.empty()) std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

/// `status` has three digits.
char* put_status_line(char* out, unsigned status) noexcept;
char* put_request_line(char* out, std::string_view method, std::string_view target) noexcept;

/// `fields` have passed check_fields().
char* put_fields(char* out, Fields fields) noexcept;

/// The fields that `plan` adds, and the empty line.
char* put_head_end(char* out, Plan plan, const PlannedValues& values) noexcept;

/// What precedes a chunk of `size` bytes, which must not be zero. A line_end follows the data.
char* put_chunk_size(char* out, std::uint64_t size) noexcept;

/// Nothing for empty `data`, since an empty chunk would end the body.
inline char* put_chunk(char* out, std::string_view data) noexcept {
  return data.empty() ? out : put(put(put_chunk_size(out, data.size()), data), line_end);
}

/// Ends a chunked body, in at most max_chunk_framing_bytes besides `trailers`, which have passed
/// check_fields().
inline char* put_last_chunk(char* out, Fields trailers) noexcept {
  return put(put_fields(put(out, last_chunk), trailers), line_end);
}

/// The time now, as "Sun, 06 Nov 1994 08:49:37 GMT". Valid until this thread's next call.
[[nodiscard]] std::string_view current_date() noexcept;

/// Seconds since 1970 in that form, and back. The two obsolete forms are not understood.
[[nodiscard]] std::string format_date(std::int64_t seconds);
[[nodiscard]] std::optional<std::int64_t> parse_date(std::string_view text);

}  // namespace eddy::http
