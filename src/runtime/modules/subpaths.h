#pragma once

#include "runtime/modules/package_cache.h"

// A package's "exports" and "imports" maps, as Node's documentation of packages defines them. No I/O.

namespace eddy::js {

struct SubpathQuery {
  const Package& package;
  std::string_view key;  ///< ".", "./sub/path" or "#name".
  std::span<const std::string> conditions;
  std::string_view importer;  ///< For messages. May be empty.
};

/// Both give a URL relative to the package, which starts with "./". An import may instead be a bare
/// specifier.
Resolution<std::string> match_export(const SubpathQuery& query);
Resolution<std::string> match_import(const SubpathQuery& query);

/// " imported from FILE", or nothing.
std::string imported_from(std::string_view importer);

}  // namespace eddy::js
