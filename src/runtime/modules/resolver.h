#pragma once

#include "runtime/modules/disk.h"
#include "runtime/modules/package_cache.h"

namespace eddy::js {

/// How one loader resolves.
struct ResolveRules {
  std::vector<std::string> conditions;
  std::vector<std::string> extensions;  ///< Tried after a name that is not itself a file.
  bool follow_links = true;
};

/// Finds the file that a specifier means, for both require and import. There is one per realm.
///
/// A result is an absolute path, or "node:NAME" where a package's "imports" lead to a built-in module.
/// `importer` is the path of the file that asks, or of a folder with a final slash.
class Resolver {
 public:
  explicit Resolver(Realm& realm) noexcept : realm_(realm), packages_(realm) {}

  /// require's search for `request` in each of `directories`. Empty if it is in none.
  Resolution<std::string> search(const std::string& request, std::span<const std::string> directories,
                                 const ResolveRules& rules);

  /// What the package around `importer` maps `request` to: one of its imports, or its own name. Empty if
  /// nothing.
  Resolution<std::string> require_from_own_package(const std::string& request, const std::string& importer,
                                                   const ResolveRules& rules);

  /// import's reading of a bare or "#" specifier. The file need not exist, and links are not followed.
  Resolution<std::string> import_package(const std::string& specifier, const std::string& importer,
                                         const ResolveRules& rules);

  [[nodiscard]] PackageCache& packages() noexcept { return packages_; }
  [[nodiscard]] Disk& disk() noexcept { return disk_; }

 private:
  Resolution<std::string> search_in(const std::string& directory, const std::string& request,
                                    const ResolveRules& rules);
  Resolution<std::string> entry_point(const std::string& directory, const ResolveRules& rules);
  Resolution<std::string> from_exports(const Package& package, std::string_view subpath,
                                       std::string_view importer, const ResolveRules& rules);
  Resolution<std::string> from_own_package(const std::string& specifier, const std::string& importer,
                                           const ResolveRules& rules);
  Resolution<std::string> from_node_modules(const std::string& specifier, const std::string& importer,
                                            const ResolveRules& rules);
  std::string with_extension(const std::string& base, const ResolveRules& rules);
  Resolution<std::string> existing_file(Resolution<std::string> mapped);
  std::string settle(std::string path, const ResolveRules& rules);

  Realm& realm_;
  PackageCache packages_;
  Disk disk_;
};

}  // namespace eddy::js
