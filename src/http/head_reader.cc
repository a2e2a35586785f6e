#include "http/head_reader.h"

#include <algorithm>

#include "http/scan.h"

namespace eddy::http {
namespace {

thread_local std::unique_ptr<HeadReader> spare_reader;

constexpr std::uint32_t max_method_bytes = 64;
constexpr std::size_t max_spare_bytes = 64 * 1024;

// How many leading bytes of `text` some known method shares, and whether `text` is one.
[[gnu::noinline]] std::pair<std::size_t, bool> match_known_method(std::string_view text) noexcept {
  std::size_t longest = 0;
  for (std::string_view method : known_methods()) {
    if (method == text) return {text.size(), true};
    longest = std::max<std::size_t>(longest, std::ranges::mismatch(text, method).in1 - text.begin());
  }
  return {longest, false};
}

[[gnu::noinline]] bool has_absolute_form(std::string_view target) noexcept {
  const std::size_t scheme_size = target.find("://");
  return scheme_size != std::string_view::npos && is_token(target.substr(0, scheme_size));
}

bool is_line_break(char byte) noexcept { return byte == '\r' || byte == '\n'; }

// A reason means nothing to a client, so it may hold any byte but a line break.
const char* skip_reason(const char* at, const char* end) noexcept {
  return std::find_if(at, end, is_line_break);
}

}  // namespace

std::unique_ptr<HeadReader> HeadReader::acquire(Section section, const ParserOptions& options) {
  std::unique_ptr<HeadReader> reader =
      spare_reader ? std::move(spare_reader) : std::make_unique<HeadReader>();
  reader->held_.clear();
  reader->fields_.clear();
  static constinit const Head blank;  // Copying it is several times quicker than building one.
  reader->head_ = blank;
  reader->options_ = options;
  reader->mark_ = 0;
  reader->room_bytes_ = options.max_head_bytes;
  reader->section_ = section;
  reader->state_ = section == Section::request    ? State::method
                   : section == Section::response ? State::version
                                                  : State::line_start;
  reader->folded_ = false;
  return reader;
}

void HeadReader::release(std::unique_ptr<HeadReader> reader) noexcept {
  const std::size_t kept_bytes = reader->held_.capacity() + reader->fields_.capacity() * sizeof(Field);
  if (kept_bytes <= max_spare_bytes) spare_reader = std::move(reader);
}

[[gnu::flatten]] HeadReader::Progress HeadReader::read(std::string_view& input) {
  const std::size_t max_bytes = std::size_t{options_.max_head_bytes} * 4 + 2 * max_method_bytes;
  const std::size_t earlier_bytes = held_.size();
  std::string_view text = input.substr(0, max_bytes - earlier_bytes);
  if (earlier_bytes > 0) {
    hold(text);
    text = held_.view();
  }

  const char* const begin = text.data();
  Cursor cursor{begin + earlier_bytes, begin + mark_, begin + text.size(), room_bytes_, state_};
  Fault fault = section_ == Section::request ? read_request_line(cursor) : read_status_line(cursor);
  if (fault == Fault::none) fault = read_fields(cursor);
  const auto used_bytes = static_cast<std::size_t>(cursor.at - begin);
  input.remove_prefix(used_bytes - std::min(used_bytes, earlier_bytes));

  if (fault == Fault::none && (cursor.state != State::done || folded_)) [[unlikely]] {
    if (earlier_bytes == 0) {
      held_.append({begin, used_bytes});
      follow(begin);
    }
    if (cursor.state == State::done) {
      unfold();
    } else if (text.size() == max_bytes) {
      fault = Fault::head_too_large;
    } else {
      mark_ = static_cast<std::uint32_t>(cursor.mark - begin);
      room_bytes_ = static_cast<std::uint32_t>(cursor.room_bytes);
      state_ = cursor.state;
      return Progress::partial;
    }
  }
  head_.fields = fields_;
  if (fault == Fault::none && section_ != Section::trailers) {
    const MessageKind kind = section_ == Section::request ? MessageKind::request : MessageKind::response;
    fault = interpret_fields(head_, kind, options_.strictness);
  }
  fault_ = fault;
  return fault == Fault::none ? Progress::complete : Progress::failed;
}

inline Fault HeadReader::Cursor::stop_at(State next) noexcept {
  state = next;
  return Fault::none;
}

// False if the head is now past its limit.
inline bool HeadReader::Cursor::count_up_to(const char* next) noexcept {
  room_bytes -= next - std::exchange(at, next);
  return __builtin_expect(room_bytes > 0, 1);
}

template <auto skip_bytes>
bool HeadReader::Cursor::skip_counted() noexcept {
  return count_up_to(skip_bytes(at, end));
}

// `plain_end` is the first byte that a strict value could not hold, if that is known.
inline bool HeadReader::skip_value(Cursor& cursor, const char* plain_end) const noexcept {
  for (bool fits = plain_end ? cursor.count_up_to(plain_end) : cursor.skip_counted<skip<ValueBytes>>(); fits;
       fits = cursor.skip_counted<skip<ValueBytes>>()) {
    if (options_.strictness == Strictness::strict || cursor.exhausted()) return true;
    if (is_line_break(*cursor.at) || *cursor.at == '\0') return true;
    ++cursor.at;
    --cursor.room_bytes;
  }
  return false;
}

// Here and below, the cases follow a line from left to right and fall into each other, so a whole line is one
// pass.
inline Fault HeadReader::read_request_line(Cursor& cursor) {
  const auto skip_spaces = [&] {
    while (!cursor.exhausted() && *cursor.at == ' ') ++cursor.at;
    cursor.mark = cursor.at;
    return !cursor.exhausted();
  };
  switch (cursor.state) {
    case State::method:
      if (const Fault fault = read_method(cursor); fault != Fault::none || cursor.exhausted()) return fault;
      [[fallthrough]];
    case State::before_target:
      if (!skip_spaces()) return cursor.stop_at(State::before_target);
      [[fallthrough]];
    case State::target:
      if (!cursor.skip_counted<skip<TargetBytes>>()) return Fault::target_too_long;
      if (cursor.exhausted()) return cursor.stop_at(State::target);
      head_.target = cursor.item();
      if (*cursor.at != ' ') return Fault::target;
      // Besides the origin form there are three (RFC 9112, section 3.2).
      if (*cursor.mark != '/') [[unlikely]] {
        if (*cursor.mark != '*' && head_.method != "CONNECT" && !has_absolute_form(head_.target))
          return Fault::target;
      }
      [[fallthrough]];
    case State::before_version:
      if (!skip_spaces()) return cursor.stop_at(State::before_version);
      [[fallthrough]];
    case State::version:
      if (const Fault fault = read_version(cursor, State::start_line_end); fault != Fault::none) return fault;
      return head_.version_major == 1 ? Fault::none : Fault::version_unsupported;
    default:
      return Fault::none;
  }
}

inline Fault HeadReader::read_status_line(Cursor& cursor) {
  Fault fault = Fault::none;
  if (cursor.state == State::version) fault = read_version(cursor, State::status);
  while (cursor.state == State::status && fault == Fault::none && !cursor.exhausted())
    fault = read_status(cursor);
  if (cursor.state != State::reason) return fault;
  if (!cursor.skip_counted<skip_reason>()) return Fault::head_too_large;
  if (cursor.exhausted()) return Fault::none;
  head_.reason = cursor.item();
  return cursor.stop_at(State::start_line_end);
}

// Stops on the space that follows.
inline Fault HeadReader::read_method(Cursor& cursor) {
  const char* const limit =
      cursor.mark + std::min<std::size_t>(cursor.end - cursor.mark, max_method_bytes + 1);
  while (cursor.at < limit && is_token_byte(*cursor.at)) ++cursor.at;
  head_.method = cursor.item();
  const std::size_t size = cursor.item().size();
  if (options_.known_methods_only && cursor.item() != "GET" && cursor.item() != "POST") {
    const auto [shared_bytes, known] = match_known_method(cursor.item());
    if (!known && (shared_bytes < size || !cursor.exhausted())) {
      cursor.at = cursor.mark + shared_bytes;
      return Fault::method;
    }
  }
  if (size > max_method_bytes) return Fault::method;
  if (cursor.exhausted()) return Fault::none;
  return size == 0 || *cursor.at != ' ' ? Fault::method : Fault::none;
}

inline Fault HeadReader::read_version(Cursor& cursor, State next) {
  constexpr std::string_view pattern = "HTTP/0.0";
  if (std::string_view(cursor.mark, cursor.end).starts_with("HTTP/1.1")) {
    cursor.at = cursor.mark + pattern.size();  // That is the version which a Head begins with.
  } else {
    for (std::size_t index = cursor.item().size(); index < pattern.size(); ++index, ++cursor.at) {
      if (cursor.exhausted()) return cursor.stop_at(State::version);
      if (pattern[index] == '0' ? is_digit(*cursor.at) : *cursor.at == pattern[index]) continue;
      return index < pattern.find('0') ? Fault::protocol_name : Fault::version;
    }
    head_.version_major = cursor.at[-3] - '0';
    head_.version_minor = cursor.at[-1] - '0';
  }
  cursor.mark = cursor.at;
  return cursor.stop_at(next);
}

// One byte.
inline Fault HeadReader::read_status(Cursor& cursor) {
  const char byte = *cursor.at;
  const std::size_t position = cursor.item().size();
  if (position == 0) {
    if (byte != ' ') return Fault::version;
  } else if (position <= 3) {
    if (!is_digit(byte)) return Fault::status;
    head_.status = head_.status * 10 + (byte - '0');
  } else {
    if (byte != ' ' && !is_line_break(byte)) return Fault::status;
    if (byte == ' ') ++cursor.at;
    cursor.mark = cursor.at;
    return cursor.stop_at(State::reason);
  }
  ++cursor.at;
  return Fault::none;
}

inline Fault HeadReader::read_fields(Cursor& cursor) {
  const char*& at = cursor.at;
  const char* plain_end = nullptr;
  while (!cursor.exhausted()) {
    switch (cursor.state) {
      case State::start_line_end:
        if (*at != '\r' && (*at != '\n' || !insecure())) {
          return section_ == Section::request ? Fault::start_line_end : Fault::missing_cr;
        }
        if (*at == '\r' && ++at == cursor.end) return cursor.stop_at(State::line_lf);
        [[fallthrough]];

      case State::line_lf:
        if (*at != '\n') return Fault::missing_lf;
        if (++at == cursor.end) return cursor.stop_at(State::line_start);
        [[fallthrough]];

      case State::line_start:
        if (*at == '\r' || (*at == '\n' && insecure())) {
          if (*at == '\r') ++at;
          cursor.state = State::last_lf;
          continue;
        }
        if (is_blank(*at)) {
          if (!insecure() || fields_.empty()) return Fault::field_folded;
          folded_ = true;
          cursor.state = State::value;  // The mark is still where that value began.
          continue;
        }
        cursor.mark = at;
        // Found apart from the name's end, so that the processor can start on the next line: see
        // parse/browser.
        plain_end = skip<ValueBytes>(at, cursor.end);
        [[fallthrough]];

      case State::name:
        if (!cursor.skip_counted<skip<TokenBytes>>()) return Fault::head_too_large;
        if (cursor.exhausted()) return cursor.stop_at(State::name);
        if (*at != ':' || at == cursor.mark) return Fault::field_name;
        fields_.push_back({cursor.item(), {}});
        ++at;
        [[fallthrough]];

      case State::before_value:
        while (!cursor.exhausted() && is_blank(*at)) ++at;
        if (cursor.exhausted()) return cursor.stop_at(State::before_value);
        cursor.mark = at;
        [[fallthrough]];

      case State::value:
        if (!skip_value(cursor, std::exchange(plain_end, nullptr))) return Fault::head_too_large;
        if (cursor.exhausted()) return cursor.stop_at(State::value);
        fields_.back().value = folded_ ? cursor.item() : without_trailing_blanks(cursor.item());
        if (*at == '\r') {
          ++at;
        } else if (*at != '\n') {
          return Fault::field_value;
        } else if (!insecure()) {
          return Fault::missing_cr;
        }
        cursor.state = State::line_lf;
        continue;

      default:
        if (*at != '\n') return Fault::head_end;
        ++at;
        return cursor.stop_at(State::done);
    }
  }
  return Fault::none;
}

[[gnu::noinline]] void HeadReader::hold(std::string_view text) {
  if (held_.capacity() - held_.size() < text.size()) {
    Buffer before = std::move(held_);
    held_.prepare(2 * before.size() + text.size());
    held_.append(before.view());
    follow(before.data());
  }
  held_.append(text);
}

// Points what has been read at held_, which is a copy of the text that began at `from`.
[[gnu::noinline]] void HeadReader::follow(const char* from) noexcept {
  const auto move = [&](std::string_view& view) {
    if (view.data()) view = {held_.data() + (view.data() - from), view.size()};
  };
  move(head_.method);
  move(head_.target);
  move(head_.reason);
  for (auto& [name, value] : fields_) {
    move(name);
    move(value);
  }
}

// Takes the line breaks out of folded values.
[[gnu::noinline]] void HeadReader::unfold() {
  for (Field& field : fields_) {
    char* const begin = held_.data() + (field.value.data() - held_.data());
    char* const end = std::remove_if(begin, begin + field.value.size(), is_line_break);
    field.value = without_blanks({begin, end});
  }
}

}  // namespace eddy::http
