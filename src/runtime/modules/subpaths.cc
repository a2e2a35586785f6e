#include "runtime/modules/subpaths.h"

#include <eddy/text/percent.h>

#include <strings.h>

#include <algorithm>

namespace eddy::js {
namespace {

constexpr const char* invalid_target_code = "ERR_INVALID_PACKAGE_TARGET";

/// Whether `path` could lead out of a package, or into its dependencies.
bool has_forbidden_segment(std::string_view path) {
  for (std::size_t start = 0; start <= path.size();) {
    const std::size_t end = std::min(path.find_first_of("/\\", start), path.size());
    const std::string segment = text::percent_decode(path.substr(start, end - start));
    if (segment == "." || segment == ".." || strcasecmp(segment.c_str(), "node_modules") == 0) return true;
    start = end + 1;
  }
  return false;
}

bool has_url_scheme(std::string_view text) {
  const std::size_t end = text.find_first_of(":/");
  return end != std::string_view::npos && end > 0 && text[end] == ':';
}

/// Follows one entry of a map down through its conditions.
class Walk {
 public:
  /// An outcome is a path, "blocked" for a null target, or "unmatched" when no condition applied.
  enum class Miss : std::uint8_t { unmatched, blocked };
  using Outcome = Resolution<std::variant<std::string, Miss>>;

  Walk(const SubpathQuery& query, std::string_view entry, std::optional<std::string_view> wildcard)
      : query_(query), entry_(entry), wildcard_(wildcard) {}

  Outcome follow(const Target& target) const {
    switch (target.kind) {
      case Target::Kind::null:
        return Miss::blocked;
      case Target::Kind::path:
        return expand(target.text);
      case Target::Kind::alternatives:
        return first_valid(target.values);
      case Target::Kind::map:
        return first_condition(target);
      case Target::Kind::invalid:
        break;
    }
    return invalid_target(target.text);
  }

 private:
  [[nodiscard]] bool is_import() const { return query_.key.starts_with('#'); }
  [[nodiscard]] std::string field() const { return is_import() ? "\"imports\"" : "\"exports\""; }
  [[nodiscard]] std::string place() const {
    return query_.package.manifest() + imported_from(query_.importer);
  }

  [[nodiscard]] ModuleError invalid_target(const std::string& target) const {
    const std::string subject = entry_ == "."
                                    ? "main target \"" + target + "\" defined"
                                    : "target \"" + target + "\" defined for '" + std::string(entry_) + "'";
    const bool hint = !is_import() && !target.empty() && !target.starts_with("./");
    return {invalid_target_code, "Invalid " + field() + " " + subject + " in the package config " + place() +
                                     (hint ? "; targets must start with \"./\"" : "")};
  }

  Outcome expand(const std::string& target) const {
    const bool is_bare = !target.starts_with("../") && !target.starts_with('/') && !has_url_scheme(target);
    if (target.starts_with("./") ? has_forbidden_segment(target.substr(2)) : !(is_import() && is_bare)) {
      return invalid_target(target);
    }
    if (!wildcard_) return target;
    if (has_forbidden_segment(*wildcard_)) {
      return ModuleError{"ERR_INVALID_MODULE_SPECIFIER",
                         "Invalid module \"" + std::string(query_.key) +
                             "\" request is not a valid match in pattern \"" + std::string(entry_) +
                             "\" for the " + field() + " resolution of " + place(),
                         ErrorKind::type_error};
    }
    std::string expanded;
    for (const char& letter : target) expanded += letter == '*' ? *wildcard_ : std::string_view(&letter, 1);
    return expanded;
  }

  Outcome first_valid(const std::vector<Target>& alternatives) const {
    Outcome last = alternatives.empty() ? Miss::blocked : Miss::unmatched;
    for (const Target& alternative : alternatives) {
      Outcome outcome = follow(alternative);
      if (outcome ? outcome->index() == 0 : std::string_view(outcome.error().code) != invalid_target_code)
        return outcome;
      if (!is_unmatched(outcome)) last = std::move(outcome);
    }
    return last;
  }

  Outcome first_condition(const Target& map) const {
    for (std::size_t index = 0; index < map.keys.size(); ++index) {
      const std::string& key = map.keys[index];
      if (!key.empty() && key.find_first_not_of("0123456789") == std::string::npos) {
        return ModuleError{
            "ERR_INVALID_PACKAGE_CONFIG",
            "Invalid package config " + place() + ". " + field() + " cannot contain numeric property keys."};
      }
      if (key != "default" && std::ranges::find(query_.conditions, key) == query_.conditions.end()) continue;
      if (Outcome outcome = follow(map.values[index]); !is_unmatched(outcome)) return outcome;
    }
    return Miss::unmatched;
  }

  static bool is_unmatched(const Outcome& outcome) {
    return outcome && outcome->index() == 1 && std::get<Miss>(*outcome) == Miss::unmatched;
  }

  const SubpathQuery& query_;
  std::string_view entry_;
  std::optional<std::string_view> wildcard_;
};

/// An exact entry wins. Among patterns, the longest text before the star does, and then the longest in all.
Walk::Outcome follow_best_entry(const SubpathQuery& query, const Target& map) {
  const std::string_view key = query.key;
  std::pair<std::size_t, std::size_t> best_rank{0, 0};
  std::size_t best = 0;
  for (std::size_t index = 0; index < map.keys.size(); ++index) {
    const std::string_view entry = map.keys[index];
    const std::size_t star = entry.find('*');
    if (star == std::string_view::npos) {
      if (entry == key && !key.ends_with('/')) return Walk(query, entry, {}).follow(map.values[index]);
    } else if (star == entry.rfind('*') && key.size() >= entry.size() &&
               key.starts_with(entry.substr(0, star)) && key.ends_with(entry.substr(star + 1)) &&
               std::pair(star, entry.size()) > best_rank) {
      best_rank = {star, entry.size()};
      best = index;
    }
  }
  const auto [star, size] = best_rank;
  if (size == 0) return Walk::Miss::unmatched;
  return Walk(query, map.keys[best], key.substr(star, key.size() - size + 1)).follow(map.values[best]);
}

Resolution<std::string> path_or(Walk::Outcome outcome, auto make_error) {
  EDDY_TRY(outcome);
  if (auto* path = std::get_if<std::string>(&*outcome)) return std::move(*path);
  return make_error();
}

}  // namespace

Resolution<std::string> match_export(const SubpathQuery& query) {
  const Target& exports = query.package.exports;
  const auto place = [&] { return query.package.manifest() + imported_from(query.importer); };
  const auto subpaths =
      std::ranges::count_if(exports.keys, [](const std::string& key) { return key.starts_with('.'); });
  if (subpaths > 0 && subpaths < std::ssize(exports.keys)) {
    return ModuleError{"ERR_INVALID_PACKAGE_CONFIG",
                       "Invalid package config " + place() +
                           ". \"exports\" cannot contain some keys starting with '.' and some not."};
  }

  // Without subpath keys, the whole value stands for ".".
  Walk::Outcome outcome = Walk::Miss::unmatched;
  if (subpaths > 0) {
    outcome = follow_best_entry(query, exports);
  } else if (query.key == ".") {
    outcome = Walk(query, ".", {}).follow(exports);
  }
  return path_or(std::move(outcome), [&] {
    const std::string problem =
        query.key == "." ? "No \"exports\" main defined"
                         : "Package subpath '" + std::string(query.key) + "' is not defined by \"exports\"";
    return ModuleError{"ERR_PACKAGE_PATH_NOT_EXPORTED", problem + " in " + place()};
  });
}

Resolution<std::string> match_import(const SubpathQuery& query) {
  const std::string name(query.key);
  if (name == "#" || name.ends_with('/')) {
    return ModuleError{"ERR_INVALID_MODULE_SPECIFIER",
                       "Invalid module \"" + name + "\" is not a valid internal imports specifier name" +
                           imported_from(query.importer),
                       ErrorKind::type_error};
  }
  return path_or(follow_best_entry(query, query.package.imports), [&] {
    const std::string where =
        query.package.directory.empty() ? "" : " in package " + query.package.manifest();
    return ModuleError{
        "ERR_PACKAGE_IMPORT_NOT_DEFINED",
        "Package import specifier \"" + name + "\" is not defined" + where + imported_from(query.importer),
        ErrorKind::type_error};
  });
}

std::string imported_from(std::string_view importer) {
  return importer.empty() ? "" : " imported from " + std::string(importer);
}

}  // namespace eddy::js
