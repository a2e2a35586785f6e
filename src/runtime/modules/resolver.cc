#include "runtime/modules/resolver.h"

#include <eddy/text/percent.h>

#include <string.h>

#include "runtime/host/library.h"
#include "runtime/modules/subpaths.h"

namespace eddy::js {
namespace {

/// "@scope/name/sub" as "@scope/name" and "./sub". The name is empty if it cannot be a package's.
std::pair<std::string, std::string> split_specifier(const std::string& specifier) {
  std::size_t end = specifier.find('/');
  if (specifier.starts_with('@')) {
    if (end == std::string::npos) return {};
    end = specifier.find('/', end + 1);
  }
  std::string name = specifier.substr(0, end);
  if (name.starts_with('.') || name.find_first_of("%\\") != std::string::npos) return {};
  return {name, "." + specifier.substr(name.size())};
}

bool has_exports(const Package* package) { return package && package->exports.kind != Target::Kind::null; }

bool names_a_directory(std::string_view request) {
  const std::string_view last = request.substr(request.rfind('/') + 1);
  return last.empty() || last == "." || last == "..";
}

/// The path that `url`, relative to a package's folder, stands for.
Resolution<std::string> path_in(std::string_view directory, const std::string& url,
                                std::string_view importer) {
  if (strcasestr(url.c_str(), "%2f") || strcasestr(url.c_str(), "%5c")) {
    return ModuleError{"ERR_INVALID_MODULE_SPECIFIER",
                       "Invalid module \"" + url + "\" must not include encoded \"/\" or \"\\\" characters" +
                           imported_from(importer),
                       ErrorKind::type_error};
  }
  // A query or fragment is kept, after a NUL, since no path has one.
  const std::size_t suffix = std::min(url.find_first_of("?#"), url.size());
  const std::string path = join_paths(directory, text::percent_decode(url.substr(0, suffix)));
  return suffix == url.size() ? path : path + '\0' + url.substr(suffix);
}

}  // namespace

Resolution<std::string> Resolver::search(const std::string& request, std::span<const std::string> directories,
                                         const ResolveRules& rules) {
  for (const std::string& directory : directories) {
    Resolution<std::string> found = search_in(join_paths(directory, ""), request, rules);
    EDDY_TRY(found);
    if (!found->empty()) return settle(*std::move(found), rules);
  }
  return "";
}

Resolution<std::string> Resolver::search_in(const std::string& directory, const std::string& request,
                                            const ResolveRules& rules) {
  const auto [name, subpath] = split_specifier(request);
  if (!name.empty() && !disk_.may_be_directory(directory)) return "";
  std::string base = join_paths(directory, request);
  const PathKind kind = disk_.kind_of(base);
  if (!name.empty() && (subpath != "." || kind == PathKind::directory)) {
    const Resolution<const Package*> package = packages_.at(join_paths(directory, name));
    EDDY_TRY(package);
    if (has_exports(*package)) return existing_file(from_exports(**package, subpath, "", rules));
  }

  if (!names_a_directory(request)) {
    if (kind == PathKind::file) return base;
    if (std::string file = with_extension(base, rules); !file.empty()) return file;
  }
  if (kind == PathKind::directory) return entry_point(base, rules);
  return "";
}

Resolution<std::string> Resolver::entry_point(const std::string& directory, const ResolveRules& rules) {
  const Resolution<const Package*> package = packages_.at(directory);
  EDDY_TRY(package);
  const std::string index = join_paths(directory, "index");
  if (!*package || (*package)->main.empty()) return with_extension(index, rules);

  const std::string main = join_paths(directory, (*package)->main);
  if (disk_.kind_of(main) == PathKind::file) return main;
  for (const std::string& base : {main, main + "/index", index}) {
    if (std::string file = with_extension(base, rules); !file.empty()) return file;
  }
  return ModuleError{
      "MODULE_NOT_FOUND",
      "Cannot find module '" + main + "'. Please verify that the package.json has a valid \"main\" entry"};
}

Resolution<std::string> Resolver::from_exports(const Package& package, std::string_view subpath,
                                               std::string_view importer, const ResolveRules& rules) {
  const Resolution<std::string> url = match_export({package, subpath, rules.conditions, importer});
  EDDY_TRY(url);
  return path_in(package.directory, *url, importer);
}

Resolution<std::string> Resolver::from_own_package(const std::string& specifier, const std::string& importer,
                                                   const ResolveRules& rules) {
  const Resolution<const Package*> own = packages_.around(importer);
  EDDY_TRY(own);
  if (!specifier.starts_with('#')) {
    const auto [name, subpath] = split_specifier(specifier);
    if (!has_exports(*own) || name.empty() || name != (*own)->name) return "";
    return from_exports(**own, subpath, importer, rules);
  }

  const Package none;
  const Package& package = *own ? **own : none;
  const Resolution<std::string> target = match_import({package, specifier, rules.conditions, importer});
  EDDY_TRY(target);
  if (target->starts_with("./")) return path_in(package.directory, *target, importer);
  if (realm_.library().find(*target) && !target->starts_with("internal/")) return "node:" + *target;
  if (target->starts_with('#')) return from_node_modules(*target, package.manifest(), rules);
  return import_package(*target, package.manifest(), rules);
}

Resolution<std::string> Resolver::require_from_own_package(const std::string& request,
                                                           const std::string& importer,
                                                           const ResolveRules& rules) {
  if (request.starts_with('#')) {
    const Resolution<const Package*> own = packages_.around(importer);
    EDDY_TRY(own);
    if (!*own || (*own)->imports.kind == Target::Kind::null) return "";
  }
  Resolution<std::string> found = existing_file(from_own_package(request, importer, rules));
  if (found) return found->starts_with('/') ? settle(*std::move(found), rules) : *found;
  if (std::string_view(found.error().code) != "ERR_MODULE_NOT_FOUND") return found;
  return ModuleError{"MODULE_NOT_FOUND", "Cannot find module '" + request + "'"};
}

Resolution<std::string> Resolver::import_package(const std::string& specifier, const std::string& importer,
                                                 const ResolveRules& rules) {
  Resolution<std::string> own = from_own_package(specifier, importer, rules);
  return own && own->empty() ? from_node_modules(specifier, importer, rules) : own;
}

Resolution<std::string> Resolver::from_node_modules(const std::string& specifier, const std::string& importer,
                                                    const ResolveRules& rules) {
  const auto [name, subpath] = split_specifier(specifier);
  if (name.empty()) {
    return ModuleError{
        "ERR_INVALID_MODULE_SPECIFIER",
        "Invalid module \"" + specifier + "\" is not a valid package name" + imported_from(importer),
        ErrorKind::type_error};
  }
  const auto not_found = [&](const std::string& what) {
    return ModuleError{"ERR_MODULE_NOT_FOUND",
                       "Cannot find package '" + what + "'" + imported_from(importer)};
  };

  for (std::string above = importer; above.find('/') != std::string::npos;) {
    above.erase(above.rfind('/'));
    const std::string directory = above + "/node_modules/" + name;
    if (disk_.kind_of(directory) != PathKind::directory) continue;

    const Resolution<const Package*> package = packages_.at(directory);
    EDDY_TRY(package);
    if (has_exports(*package)) return from_exports(**package, subpath, importer, rules);
    if (subpath != ".") return path_in(directory, subpath, importer);
    const Resolution<std::string> main = entry_point(directory, rules);
    return main && !main->empty() ? main : not_found(directory + "/index.js");
  }
  return not_found(name);
}

std::string Resolver::with_extension(const std::string& base, const ResolveRules& rules) {
  for (const std::string& extension : rules.extensions) {
    if (std::string path = base + extension; disk_.kind_of(path) == PathKind::file) return path;
  }
  return {};
}

/// What a package maps a name to must be there, exactly.
Resolution<std::string> Resolver::existing_file(Resolution<std::string> mapped) {
  if (!mapped || !mapped->starts_with('/')) return mapped;
  std::string path = mapped->substr(0, mapped->find('\0'));
  if (disk_.kind_of(path) == PathKind::file) return path;
  return ModuleError{"MODULE_NOT_FOUND", "Cannot find module '" + path + "'"};
}

std::string Resolver::settle(std::string path, const ResolveRules& rules) {
  return rules.follow_links ? disk_.real_path(path) : std::move(path);
}

}  // namespace eddy::js
