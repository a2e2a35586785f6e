// An input is lines: the subpath that is asked for, and then an "exports" or "imports" value. A line of "{"
// or "[" opens a map or a list, "}" closes either, "null" and "1" are those values, and any other is a
// string.

#include <eddy/text/percent.h>

#include "fuzz.h"
#include "runtime/modules/subpaths.h"

namespace eddy::fuzz {
namespace {

using js::Target;

Target read_target(std::string_view line, std::string_view& input, int depth) {
  if (line == "null") return {};
  if (line == "1") return {Target::Kind::invalid, "1"};
  if ((line != "{" && line != "[") || depth == 64) return {Target::Kind::path, std::string(line)};
  Target target{line == "{" ? Target::Kind::map : Target::Kind::alternatives};
  while (!input.empty() && (line = take_line(input)) != "}") {
    if (target.kind == Target::Kind::map) {
      if (std::ranges::count(target.keys, line) > 0) continue;  // As in JSON, a key is there once.
      target.keys.emplace_back(line);
      line = take_line(input);
    }
    target.values.push_back(read_target(line, input, depth + 1));
  }
  return target;
}

std::string resolve(std::string_view key, const Target& map) {
  const js::Package package{.directory = "/package", .exports = map, .imports = map};
  const std::string conditions[] = {"node", "require"};
  const bool is_import = key.starts_with('#');
  const auto found = (is_import ? js::match_import : js::match_export)({package, key, conditions, "/app.js"});
  if (!found) return found.error().code;
  EDDY_ASSERT(is_import || found->starts_with("./"));
  return "found " + *found;
}

void check_packages(std::string_view input) {
  const std::string_view key = take_line(input);
  Target map = read_target(take_line(input), input, 0);
  const std::string outcome = resolve(key, map);

  // Only a star, which joins text of the package's to text of the importer's, can spell a way out.
  const bool has_stars = std::ranges::any_of(
      map.keys, [](const std::string& entry) { return entry.find('*') != std::string::npos; });
  if (!has_stars && outcome.starts_with("found ./"))
    EDDY_ASSERT((text::percent_decode(outcome) + "/").find("/../") == std::string::npos ||
                outcome.find("%2") != std::string::npos);

  // The order of subpaths means nothing, and neither does a default condition or a list of one.
  if (map.kind != Target::Kind::map ||
      !(key.starts_with('#') || (!map.keys.empty() && map.keys[0].starts_with('.'))))
    return;
  std::ranges::reverse(map.keys);
  std::ranges::reverse(map.values);
  for (Target& value : map.values) {
    Target list{.kind = Target::Kind::alternatives, .values = {std::move(value)}};
    value = {.kind = Target::Kind::map, .keys = {"browser", "default"}, .values = {{}, std::move(list)}};
  }
  assert_same(outcome, resolve(key, map));
}

const Subject packages(
    "packages", check_packages,
    {".\n./main.js", ".\n{\nimport\n./a.mjs\nnode\n{\nrequire\n./a.cjs\n}\n0\nnull\n}",
     "./lib/a.js\n{\n.\n./main.js\n./lib/*\n./src/*\n./lib/*.js\n[\n../x\n1\n./dist/*.js\n}\n}",
     "./b\n{\n./a\nnull\n./b\n./node_modules/%2e%2e/b\n./c/\n./c/../d\n}",
     "#dep/x\n{\n#dep/*\n{\ndefault\nother/*\n}\n#url\nfile:///a\n}"});

}  // namespace
}  // namespace eddy::fuzz
