// What json.h does without the JSON library. It is not included here, so that the engine builds without it.

#include <eddy/web/request.h>

#include "web/syntax.h"

namespace eddy::web {
namespace {

bool is_json_type(std::string_view type) noexcept {
  constexpr std::string_view suffix = "+json";
  type = without_blanks(take_until(type, ';'));
  return same_name(type, "application/json") ||
         (type.size() > suffix.size() && same_name(type.substr(type.size() - suffix.size()), suffix));
}

bool is_deeper(std::string_view json, std::size_t max_depth) noexcept {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char byte = json[at];
    if (byte == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += byte == '\\';
    } else if (byte == '[' || byte == '{') {
      if (++depth > max_depth) return true;
    } else if ((byte == ']' || byte == '}') && depth > 0) {
      --depth;
    }
  }
  return false;
}

}  // namespace

// Any site's form can post text/plain here with the user's cookies, but not a JSON type.
Result<void> check_json(Request& request, std::string_view body, std::size_t max_depth) {
  if (!is_json_type(request.header("content-type").value_or("")))
    return request.reject(415, "The Content-Type must be application/json");
  if (is_deeper(body, max_depth)) return request.reject(400, "The JSON is nested too deeply");
  return {};
}

}  // namespace eddy::web
