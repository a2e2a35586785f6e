#pragma once

#include <eddy/core/bytes.h>
#include <eddy/http/parser.h>

#include <vector>

namespace eddy::http {

/// Reads one head or one trailer section, and can stop at any byte and go on from there.
class HeadReader {
 public:
  enum class Section : std::uint8_t { request, response, trailers };
  enum class Progress : std::uint8_t { partial, complete, failed };

  /// Readers are recycled through one spare for each thread, so a whole head costs no allocation.
  static std::unique_ptr<HeadReader> acquire(Section section, const ParserOptions& options);
  static void release(std::unique_ptr<HeadReader> reader) noexcept;

  /// Removes from `input` what belongs to the section, or what came before the fault.
  Progress read(std::string_view& input);

  [[nodiscard]] const Head& head() const noexcept { return head_; }
  [[nodiscard]] Fault fault() const noexcept { return fault_; }

 private:
  enum class State : std::uint8_t {
    method,
    before_target,
    target,
    before_version,
    version,
    status,
    reason,
    start_line_end,
    line_lf,
    line_start,
    name,
    before_value,
    value,
    last_lf,
    done,
  };

  /// The place in the section. It is a local while read() runs, so that it stays in registers.
  struct Cursor {
    const char* at;
    const char* mark;  // Where the current item began.
    const char* end;
    std::ptrdiff_t room_bytes;  // For what counts towards the head's limit.
    State state;

    [[nodiscard]] bool exhausted() const noexcept { return __builtin_expect(at == end, 0); }
    [[nodiscard]] std::string_view item() const noexcept { return {mark, at}; }
    Fault stop_at(State next) noexcept;
    bool count_up_to(const char* next) noexcept;
    template <auto skip_bytes>
    bool skip_counted() noexcept;
  };

  // Each of these returns at the end of the text, of its part, or at a fault.
  Fault read_request_line(Cursor& cursor);
  Fault read_status_line(Cursor& cursor);
  Fault read_method(Cursor& cursor);
  Fault read_version(Cursor& cursor, State next);
  Fault read_status(Cursor& cursor);
  Fault read_fields(Cursor& cursor);
  bool skip_value(Cursor& cursor, const char* plain_end) const noexcept;

  void hold(std::string_view text);
  void follow(const char* from) noexcept;
  void unfold();

  [[nodiscard]] bool insecure() const noexcept { return options_.strictness == Strictness::insecure; }

  Buffer held_;  // The section so far, once it has turned out to be split or folded.
  std::vector<Field> fields_;
  Head head_;
  ParserOptions options_;
  std::uint32_t mark_ = 0;  // These three are the cursor between calls.
  std::uint32_t room_bytes_ = 0;
  State state_ = State::method;
  Section section_ = Section::request;
  Fault fault_ = Fault::none;
  bool folded_ = false;
};

/// Fills in what the fields of `head` say about its body and its connection (RFC 9112, sections 6 and 9).
Fault interpret_fields(Head& head, MessageKind kind, Strictness strictness) noexcept;

}  // namespace eddy::http
