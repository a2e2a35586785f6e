#include <eddy/http/parser.h>

#include <algorithm>

#include "http/head_reader.h"
#include "http/scan.h"

namespace eddy::http {
namespace {

constexpr std::uint32_t max_chunk_line_bytes = 16 * 1024;
constexpr std::uint32_t largest_head_limit = 256 * 1024 * 1024;  // Keeps offsets within 32 bits.

int hex_value(char byte) noexcept {
  if (is_digit(byte)) return byte - '0';
  const int lower = byte | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

// Gathers the fields that the protocol itself depends on.
struct ControlFields {
  Head& head;
  bool request;
  bool insecure;
  bool has_length = false;
  bool has_coding = false;
  bool chunked = false;
  bool has_host = false;
  bool has_upgrade = false;
  bool says_close = false;
  bool says_keep_alive = false;
  bool says_upgrade = false;

  Fault note(const Field& field) noexcept {
    const auto named = [&](std::string_view name) {
      return field.name.size() == name.size() && equals_ignoring_case(field.name, name);
    };
    if (named("content-length")) return note_length(field.value);
    if (named("transfer-encoding")) return note_codings(field.value);
    if (named("host")) {
      if (std::exchange(has_host, true) && request) return Fault::host_repeated;
    } else if (named("connection") || named("proxy-connection")) {
      note_connection(field.value);
    } else if (named("upgrade")) {
      has_upgrade |= !field.value.empty();
    } else if (named("expect") && head.expectation != Expectation::proceed) {
      head.expectation =
          list_contains(field.value, "100-continue") ? Expectation::proceed : Expectation::unknown;
    } else if (named("te")) {
      head.takes_chunks |= list_contains(field.value, "chunked");
    }
    return Fault::none;
  }

  Fault note_length(std::string_view value) noexcept {
    if (has_coding && !insecure) return Fault::length_after_coding;
    if (std::exchange(has_length, true)) return Fault::length_repeated;
    return parse_content_length(value, head.content_length);
  }

  Fault note_codings(std::string_view list) noexcept {
    if (has_length && !insecure) return Fault::coding_after_length;
    if (list.empty()) return Fault::coding_invalid;
    has_coding = true;
    while (!list.empty()) {
      const std::string_view coding = take_list_element(list);
      if (coding.empty()) continue;
      if (chunked && request && !insecure) return Fault::coding_invalid;
      chunked = equals_ignoring_case(coding, "chunked");
      head.other_coding |= !chunked;
    }
    return Fault::none;
  }

  void note_connection(std::string_view list) noexcept {
    while (!list.empty()) {
      const std::string_view option = take_list_element(list);
      says_keep_alive |= equals_ignoring_case(option, "keep-alive");
      says_close |= equals_ignoring_case(option, "close");
      says_upgrade |= equals_ignoring_case(option, "upgrade");
    }
  }

  [[nodiscard]] Framing framing() const noexcept {
    if (request ? head.method == "CONNECT" : status_forbids_body(head.status)) return Framing::none;
    if (has_coding) return chunked ? Framing::chunked : Framing::until_close;
    if (has_length) return Framing::length;
    return request ? Framing::none : Framing::until_close;
  }
};

}  // namespace

Fault interpret_fields(Head& head, MessageKind kind, Strictness strictness) noexcept {
  const bool request = kind == MessageKind::request;
  ControlFields seen{head, request, strictness == Strictness::insecure};
  for (const Field& field : head.fields) {
    if (const Fault fault = seen.note(field); fault != Fault::none) return fault;
  }
  head.framing = seen.framing();
  if (request && head.framing == Framing::until_close && !seen.insecure) return Fault::coding_invalid;

  const bool modern = head.version_major > 1 || (head.version_major == 1 && head.version_minor > 0);
  // An intermediary may have framed such a message differently, so nothing after it can be trusted.
  const bool doubtful = seen.has_coding && (!modern || seen.has_length);
  // What follows a CONNECT is meant for the tunnel, even if that is refused.
  const bool tunnel = head.method == "CONNECT";
  head.keep_alive = !seen.says_close && !doubtful && !tunnel && (modern || seen.says_keep_alive);
  head.upgrade = (seen.has_upgrade && seen.says_upgrade && (request || head.status == 101)) || tunnel;
  head.lacks_host = request && modern && !seen.has_host;
  head.takes_chunks |= modern;
  if (!modern) head.expectation = Expectation::none;
  return Fault::none;
}

Parser::Parser(MessageKind kind, ParserOptions options) noexcept : options_(options), kind_(kind) {
  options_.max_head_bytes = std::min(options.max_head_bytes, largest_head_limit);
}
Parser::Parser(Parser&&) noexcept = default;
Parser& Parser::operator=(Parser&&) noexcept = default;
Parser::~Parser() = default;

const Head& Parser::head() const noexcept { return reader_->head(); }
Fields Parser::trailers() const noexcept { return reader_ ? reader_->head().fields : Fields(); }

Parser::Event Parser::next(std::string_view& input) {
  if (reader_ && state_ != State::head && state_ != State::trailers) HeadReader::release(std::move(reader_));

  switch (state_) {
    case State::start:
    case State::closed:
      while (input.starts_with('\r') || input.starts_with('\n')) input.remove_prefix(1);
      if (input.empty()) return Event::need_more;
      if (state_ == State::closed) return fail(Fault::after_close);
      reader_ = HeadReader::acquire(
          kind_ == MessageKind::request ? HeadReader::Section::request : HeadReader::Section::response,
          options_);
      state_ = State::head;
      [[fallthrough]];
    case State::head:
      return read_head(input);
    case State::sized_body:
      return remaining_bytes_ == 0 ? end_message() : emit_body(input);
    case State::open_body:
      remaining_bytes_ = input.size();
      return emit_body(input);
    case State::trailers:
      return read_trailers(input);
    case State::failed:
      return Event::error;
    default:
      return read_chunks(input);
  }
}

Parser::Event Parser::finish() noexcept {
  if (state_ == State::failed) return Event::error;
  if (reader_) HeadReader::release(std::move(reader_));
  if (between_messages()) return Event::need_more;
  keep_alive_ = false;
  const bool whole = state_ == State::open_body || (state_ == State::sized_body && remaining_bytes_ == 0);
  return whole ? end_message() : fail(Fault::truncated);
}

void Parser::skip_body() noexcept {
  state_ = State::sized_body;
  remaining_bytes_ = 0;
}

std::optional<std::string_view> Parser::take_whole_body(std::string_view& input,
                                                        std::size_t max_bytes) noexcept {
  if (state_ != State::sized_body || remaining_bytes_ > std::min(input.size(), max_bytes))
    return std::nullopt;
  const std::string_view body = input.substr(0, remaining_bytes_);
  input.remove_prefix(body.size());
  end_message();
  return body;
}

Parser::Event Parser::read_head(std::string_view& input) {
  const HeadReader::Progress progress = reader_->read(input);
  if (progress == HeadReader::Progress::partial) return Event::need_more;
  if (progress == HeadReader::Progress::failed) return fail(reader_->fault());

  const Head& head = reader_->head();
  keep_alive_ = head.keep_alive || head.status / 100 == 1;  // A final response always follows an interim one.
  remaining_bytes_ = head.framing == Framing::length ? head.content_length : 0;
  state_ = head.framing == Framing::chunked       ? State::chunk_size_first
           : head.framing == Framing::until_close ? State::open_body
                                                  : State::sized_body;
  return Event::head;
}

[[gnu::noinline]] Parser::Event Parser::read_trailers(std::string_view& input) {
  const HeadReader::Progress progress = reader_->read(input);
  if (progress == HeadReader::Progress::partial) return Event::need_more;
  if (progress == HeadReader::Progress::failed) return fail(reader_->fault());
  if (options_.strictness != Strictness::insecure) {
    if (trailers().find("content-length")) return fail(Fault::length_after_coding);
    if (trailers().find("transfer-encoding")) return fail(Fault::coding_invalid);
  }
  return end_message();
}

[[gnu::noinline]] Parser::Event Parser::read_chunks(std::string_view& input) {
  while (!input.empty()) {
    if (state_ == State::chunk_data) {
      if (remaining_bytes_ <= input.size()) state_ = State::chunk_data_cr;
      return emit_body(input);
    }
    if (++chunk_line_bytes_ > max_chunk_line_bytes) return fail(Fault::chunk_extensions_too_large);
    if (const Fault fault = read_chunk_line(input.front()); fault != Fault::none) return fail(fault);
    input.remove_prefix(1);
    if (state_ == State::trailers) {
      reader_ = HeadReader::acquire(HeadReader::Section::trailers, options_);
      return read_trailers(input);
    }
  }
  return Event::need_more;
}

// One byte of what lies between the data of two chunks (RFC 9112, section 7.1).
Fault Parser::read_chunk_line(char byte) noexcept {
  const bool insecure = options_.strictness == Strictness::insecure;
  const auto enter = [this](State state) {
    state_ = state;
    return Fault::none;
  };
  switch (state_) {
    case State::chunk_size_first:
    case State::chunk_size:
      if (const int digit = hex_value(byte); digit >= 0) {
        if (remaining_bytes_ >> 60 != 0) return Fault::chunk_size_overflow;
        remaining_bytes_ = remaining_bytes_ * 16 + digit;
        return enter(State::chunk_size);
      }
      if (state_ == State::chunk_size_first) return Fault::chunk_size;
      [[fallthrough]];
    case State::chunk_padding:
      return insecure && is_blank(byte) ? enter(State::chunk_padding)
                                        : end_chunk_item(byte, Fault::chunk_size);
    case State::extension_first:
      return is_token_byte(byte) ? enter(State::extension_name) : Fault::chunk_extension;
    case State::extension_name:
      if (byte == '=') return enter(State::extension_value);
      return is_token_byte(byte) ? Fault::none : end_chunk_item(byte, Fault::chunk_extension);
    case State::extension_value:
      if (byte == '"') return enter(State::extension_quoted);
      return is_token_byte(byte) ? Fault::none : end_chunk_item(byte, Fault::chunk_extension);
    case State::extension_quoted:
      if (byte == '"') return enter(State::extension_after_quote);
      if (byte == '\\') return enter(State::extension_escaped);
      [[fallthrough]];
    case State::extension_escaped:
      return is_value_byte(byte) ? enter(State::extension_quoted) : Fault::chunk_extension;
    case State::extension_after_quote:
      return end_chunk_item(byte, Fault::chunk_extension);
    case State::chunk_size_lf:
      if (byte != '\n') return Fault::chunk_end;
      chunk_line_bytes_ = 0;
      return enter(remaining_bytes_ == 0 ? State::trailers : State::chunk_data);
    case State::chunk_data_cr:
      if (byte == '\r') return enter(State::chunk_data_lf);
      if (byte == '\n' && !insecure) return Fault::chunk_missing_cr;
      [[fallthrough]];
    default:
      return byte == '\n' ? enter(State::chunk_size_first) : Fault::chunk_end;
  }
}

// A size or an extension is followed by another extension or by the end of the line.
Fault Parser::end_chunk_item(char byte, Fault otherwise) noexcept {
  if (byte != ';' && byte != '\r' && byte != '\n') return otherwise;
  state_ = byte == ';' ? State::extension_first : State::chunk_size_lf;
  if (byte != '\n') return Fault::none;
  return options_.strictness == Strictness::insecure ? read_chunk_line(byte) : Fault::chunk_missing_cr;
}

Parser::Event Parser::emit_body(std::string_view& input) noexcept {
  if (input.empty()) return Event::need_more;
  body_ = input.substr(0, std::min<std::uint64_t>(remaining_bytes_, input.size()));
  input.remove_prefix(body_.size());
  remaining_bytes_ -= body_.size();
  return Event::body;
}

Parser::Event Parser::end_message() noexcept {
  state_ = keep_alive_ ? State::start : State::closed;
  return Event::end;
}

[[gnu::cold]] Parser::Event Parser::fail(Fault fault) noexcept {
  state_ = State::failed;
  fault_ = fault;
  return Event::error;
}

}  // namespace eddy::http
