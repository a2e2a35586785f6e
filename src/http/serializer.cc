#include <eddy/http/serializer.h>

#include "http/scan.h"

namespace eddy::http {
namespace {

// std::to_chars copies a table of 200 bytes onto the stack at each call, as GCC 15 compiles it.
template <unsigned base = 10>
char* put_number(char* out, std::uint64_t number) noexcept {
  for (std::uint64_t rest = number; rest >= base; rest /= base) ++out;
  for (char* digit = out;; --digit, number /= base) {
    *digit = "0123456789abcdef"[number % base];
    if (number < base) return out + 1;
  }
}

Plan plan_connection(Facts facts) noexcept {
  if (facts & fact::says_close) return plan::last;
  const Plan unless_kept = facts & fact::keep_alive ? 0 : plan::last;
  if (facts & (fact::has_connection | fact::omit_connection)) return unless_kept;
  const bool delimited = facts & (fact::has_length | fact::takes_chunks | fact::request);
  if (unless_kept || !delimited) return plan::add_close | plan::last;
  return plan::add_keep_alive | (facts & fact::has_keep_alive ? 0 : plan::add_keep_alive_hint);
}

Plan plan_framing(Facts facts) noexcept {
  if (facts & fact::no_body) return 0;
  if (facts & fact::says_chunked) return plan::chunked;
  if (facts & fact::has_length) return 0;
  if ((facts & fact::takes_chunks) && !(facts & fact::has_coding)) {
    if ((facts & fact::length_known) && !(facts & (fact::has_trailer | fact::omit_length))) {
      return plan::add_length;
    }
    if (!(facts & fact::omit_coding)) return plan::add_chunked | plan::chunked;
  }
  return facts & fact::request ? 0 : plan::last;
}

Fault note_field(CheckedFields& checked, const Field& field) noexcept {
  const auto named = [&](std::string_view name) {
    return field.name.size() == name.size() && equals_ignoring_case(field.name, name);
  };
  Facts& facts = checked.facts;
  if (named("content-length")) {
    if (facts & fact::has_length) return Fault::length_repeated;
    facts |= fact::has_length;
    if (parse_content_length(field.value, checked.content_length) != Fault::none)
      return Fault::length_invalid;
  } else if (named("transfer-encoding")) {
    facts |= fact::has_coding | (list_contains(field.value, "chunked") ? fact::says_chunked : 0);
  } else if (named("connection")) {
    facts |= fact::has_connection | (list_contains(field.value, "close") ? fact::says_close : 0);
  } else if (named("date")) {
    facts |= fact::has_date;
  } else if (named("keep-alive")) {
    facts |= fact::has_keep_alive;
  } else if (named("trailer")) {
    facts |= fact::has_trailer;
  }
  return (facts & fact::has_length) && (facts & fact::has_coding) ? Fault::length_after_coding : Fault::none;
}

}  // namespace

Plan plan_head(Facts facts) noexcept {
  // A peer might wait for the chunks that such a head promises, and take the next response for them.
  if ((facts & fact::status_no_body) && (facts & fact::says_chunked)) facts &= ~fact::keep_alive;
  return (facts & fact::has_date ? 0 : plan::add_date) | plan_connection(facts) | plan_framing(facts);
}

// Filled in place: copying a struct that has just been written field by field stalls the processor.
Result<CheckedFields> check_fields(Fields fields) noexcept {
  Result<CheckedFields> checked = CheckedFields();
  for (const Field& field : fields) {
    const Fault fault = !is_token(field.name)          ? Fault::field_name
                        : !is_field_value(field.value) ? Fault::field_value
                                                       : note_field(*checked, field);
    if (fault != Fault::none) {
      checked = make_error(fault, "write field");
      break;
    }
    checked->size_bytes += field.name.size() + field.value.size() + 4;
  }
  return checked;
}

Result<std::size_t> check_request_line(std::string_view method, std::string_view target) noexcept {
  if (!is_token(method)) return make_error(Fault::method, "write request");
  if (target.empty() || !consists_of<TargetBytes>(target)) {
    return make_error(Fault::target, "write request");
  }
  return method.size() + target.size() + std::string_view("  HTTP/1.1\r\n").size();
}

char* put_status_line(char* out, unsigned status) noexcept {
  if (status == 200) return put(out, "HTTP/1.1 200 OK\r\n");
  EDDY_ASSERT(status >= 100 && status <= 999);
  out = put(put_number(put(out, "HTTP/1.1 "), status), " ");
  return put(put(out, reason_phrase(status)), line_end);
}

char* put_request_line(char* out, std::string_view method, std::string_view target) noexcept {
  return put(put(put(put(out, method), " "), target), " HTTP/1.1\r\n");
}

char* put_fields(char* out, Fields fields) noexcept {
  for (const Field& field : fields) out = put(put(put(put(out, field.name), ": "), field.value), line_end);
  return out;
}

[[gnu::flatten]] char* put_head_end(char* out, Plan plan, const PlannedValues& values) noexcept {
  if (plan & plan::add_date) out = put(put(put(out, "Date: "), current_date()), line_end);
  if (plan & plan::add_close) out = put(out, "Connection: close\r\n");
  if (plan & plan::add_keep_alive) out = put(out, "Connection: keep-alive\r\n");
  if ((plan & plan::add_keep_alive_hint) && values.idle_seconds) {
    out = put_number(put(out, "Keep-Alive: timeout="), *values.idle_seconds);
    if (values.max_requests > 0) out = put_number(put(out, ", max="), values.max_requests);
    out = put(out, line_end);
  }
  if (plan & plan::add_length)
    out = put(put_number(put(out, "Content-Length: "), values.content_length), line_end);
  if (plan & plan::add_chunked) out = put(out, "Transfer-Encoding: chunked\r\n");
  return put(out, line_end);
}

char* put_chunk_size(char* out, std::uint64_t size) noexcept {
  return put(put_number<16>(out, size), line_end);
}

}  // namespace eddy::http
