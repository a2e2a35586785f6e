// The standard's basic URL parser. It describes a state machine over code points; this goes part by part
// instead, and writes the serialisation as it goes.
#include <eddy/core/assert.h>
#include <eddy/url/url.h>

#include "url/syntax.h"

namespace eddy::url {
namespace {

// Removes `mark` and all that follows from `text`, and returns the part after it.
std::optional<std::string_view> split_off(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view tail = text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

}  // namespace

class Parser {
 public:
  Parser(Url& url, const Url* base) : out_(url.href_), at_(url.at_), base_(base) {}

  bool parse(std::string_view input) {
    std::string cleaned;
    std::string_view text = without_tabs_or_newlines(trim(input), cleaned);
    out_.clear();
    out_.reserve(text.size() + (base_ ? base_->href_.size() : 1));
    // These two marks end whatever part they are found in.
    fragment_ = split_off(text, '#');
    query_ = split_off(text, '?');
    if (!scheme_to_path(text)) return false;

    // Without the guard, a path that starts with an empty segment would read as a host.
    if (at_.host_start == at_.scheme_end && std::string_view(out_).substr(at_.path_start).starts_with("//")) {
      out_.insert(at_.path_start, "/.");
      at_.path_start += 2;
    }
    at_.query_start = here();
    if (query_) append_encoded(out_ += '?', *query_, scheme_.query_encoding());
    at_.fragment_start = here();
    if (fragment_) append_encoded(out_ += '#', *fragment_, fragment_set);
    return true;
  }

 private:
  [[nodiscard]] std::uint32_t here() const { return out_.size(); }

  bool scheme_to_path(std::string_view text) {
    const std::size_t length = protocol_length(text);
    if (length == 0 && !base_) return false;
    append_lower_case(out_, length == 0 ? base_->get(Part::protocol) : text.substr(0, length));
    text.remove_prefix(length);
    scheme_ = Scheme::of(out_);
    at_.scheme_end = at_.username_end = at_.host_start = at_.host_end = at_.port_end = at_.path_start =
        here();

    // "http:a" is relative to an http base, and a URL of its own otherwise.
    if (base_ && length != 0 && !(scheme_.is_special && base_->get(Part::protocol) == out_)) base_ = nullptr;
    if (base_ && base_->has_opaque_path()) {
      if (!text.empty() || query_ || !fragment_) return false;
      inherit_path();
      return true;
    }
    if (scheme_.is_file) return file(text);
    if (starts_with_two_slashes(text)) return authority_and_path(text.substr(2));
    if (base_) {
      inherit_authority();
      relative_path(text);
      return true;
    }
    if (scheme_.is_special) return authority_and_path(text);
    if (text.starts_with('/')) {
      append_path(out_, text, scheme_);
    } else {
      opaque_path(text);
    }
    return true;
  }

  [[nodiscard]] bool starts_with_two_slashes(std::string_view text) const {
    return text.size() >= 2 && scheme_.is_slash(text[0]) && scheme_.is_slash(text[1]);
  }

  bool authority_and_path(std::string_view text) {
    while (scheme_.is_special && scheme_.starts_with_slash(text)) text.remove_prefix(1);
    const std::string_view authority = scheme_.first_segment(text);
    std::string_view host_and_port = authority;
    out_ += "//";
    at_.username_end = here();
    if (authority.find('@') != std::string_view::npos) {
      const std::size_t at_sign = authority.rfind('@');
      credentials(authority.substr(0, at_sign));
      host_and_port.remove_prefix(at_sign + 1);
    }
    const std::size_t colon = find_port_colon(host_and_port);
    const std::string_view hostname = host_and_port.substr(0, colon);
    if (hostname.empty() && !authority.empty()) return false;
    if (!host(hostname)) return false;
    if (colon != std::string_view::npos && !append_port(out_, host_and_port.substr(colon + 1), scheme_))
      return false;
    at_.port_end = at_.path_start = here();
    append_path(out_, text.substr(authority.size()), scheme_);
    return true;
  }

  void credentials(std::string_view username) {
    const std::string_view password = split_off(username, ':').value_or("");
    append_encoded(out_, username, userinfo_set);
    at_.username_end = here();
    if (!password.empty()) append_encoded(out_ += ':', password, userinfo_set);
    if (!username.empty() || !password.empty()) out_ += '@';
  }

  bool host(std::string_view text) {
    at_.host_start = here();
    const bool is_valid = append_host(out_, text, scheme_);
    at_.host_end = at_.port_end = at_.path_start = here();
    return is_valid;
  }

  bool file(std::string_view text) {
    const bool has_authority = starts_with_two_slashes(text);
    if (base_ && !has_authority) {
      inherit_authority();
      relative_path(text);
      return true;
    }
    out_ += "//";
    at_.username_end = here();
    if (has_authority) text.remove_prefix(2);
    const std::string_view hostname =
        has_authority && !starts_with_drive(text) ? scheme_.first_segment(text) : "";
    if (!host(hostname)) return false;
    append_path(out_, text.substr(hostname.size()), scheme_);
    return true;
  }

  [[nodiscard]] bool starts_with_drive(std::string_view text) const {
    return scheme_.is_file && is_drive_letter(scheme_.first_segment(text.substr(0, 3)));
  }

  void inherit_authority() {
    at_ = base_->at_;
    out_ += base_->slice(at_.scheme_end, at_.port_end);
    at_.path_start = here();
  }

  void inherit_path() {
    out_ += base_->get(Part::pathname);
    const std::string_view search = base_->slice(base_->at_.query_start, base_->at_.fragment_start);
    if (!query_ && !search.empty()) query_ = search.substr(1);
  }

  void relative_path(std::string_view text) {
    if (text.empty()) return inherit_path();
    const std::string_view base_path = base_->get(Part::pathname);
    if (scheme_.starts_with_slash(text)) {
      text.remove_prefix(1);
      const bool keeps_drive =
          scheme_.is_file && !starts_with_drive(text) && starts_with_drive(base_path.substr(1));
      if (keeps_drive) out_ += base_path.substr(0, 3);
    } else if (!starts_with_drive(text)) {
      out_ += base_path;
      drop_last_segment(out_, at_.path_start, scheme_);
    }
    append_segments(out_, at_.path_start, text, scheme_);
  }

  void opaque_path(std::string_view text) {
    append_encoded(out_, text, control_set);
    // A space here would be trimmed if the query and fragment were later removed.
    if (out_.ends_with(' ')) out_.replace(out_.size() - 1, 1, "%20");
  }

  std::string& out_;
  Offsets& at_;
  const Url* base_;
  Scheme scheme_;
  std::optional<std::string_view> query_;
  std::optional<std::string_view> fragment_;
};

[[gnu::flatten]] bool Url::assign(std::string_view input, const Url* base) {
  EDDY_ASSERT(base != this);
  return input.size() + (base ? base->href_.size() : 0) <= max_input_bytes &&
         Parser(*this, base).parse(input);
}

std::optional<Url> Url::parse(std::string_view input, const Url* base) {
  Url url;
  if (!url.assign(input, base)) return std::nullopt;
  return url;
}

}  // namespace eddy::url
