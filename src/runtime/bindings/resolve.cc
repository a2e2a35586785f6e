#include "runtime/js/js.h"
#include "runtime/modules/resolver.h"

namespace eddy::js {
namespace {

Hook<Value(const char* code, std::string_view message, bool is_type_error)> make_error;

/// Rules change rarely, so lib/ converts them once and keeps the handle.
struct Rules : Wrapper, ResolveRules {
  using Wrapper::Wrapper;

  [[nodiscard]] Resolver& resolver() const { return realm().state<Resolver>(); }

  Resolution<std::string> search(const std::string& request, const std::vector<std::string>& directories) {
    return resolver().search(request, directories, *this);
  }
  Resolution<std::string> require_from_own_package(const std::string& request, const std::string& importer) {
    return resolver().require_from_own_package(request, importer, *this);
  }
  Resolution<std::string> import_package(const std::string& specifier, const std::string& importer) {
    return resolver().import_package(specifier, importer, *this);
  }
};

std::unique_ptr<Rules> create_rules(Realm& realm, std::vector<std::string> conditions,
                                    std::vector<std::string> extensions, bool follow_links) {
  auto rules = std::make_unique<Rules>(realm);
  static_cast<ResolveRules&>(*rules) = {std::move(conditions), std::move(extensions), follow_links};
  return rules;
}

/// The path and "type" of the package.json that governs `path`. Both are empty if there is none.
Resolution<std::pair<std::string, std::string>> package_scope(Realm& realm, const std::string& path) {
  const Resolution<const Package*> package = realm.state<Resolver>().packages().around(path);
  EDDY_TRY(package);
  return *package ? std::pair((*package)->manifest(), (*package)->type)
                  : std::pair<std::string, std::string>();
}

std::string real_path(Realm& realm, const std::string& path) {
  return realm.state<Resolver>().disk().real_path(path);
}

PathKind kind_of_path(Realm& realm, const std::string& path) {
  return realm.state<Resolver>().disk().kind_of(path);
}

EDDY_BINDING(resolve, b) {
  b.hook("setErrorFactory", make_error);
  b.function<&create_rules>("createRules");
  b.type<Rules>("Rules")
      .blocking<&Rules::search>("search")
      .method<&Rules::require_from_own_package>("requireFromOwnPackage")
      .blocking<&Rules::import_package>("importPackage");
  b.function<&package_scope>("packageScope");
  b.function<&real_path>("realPath");
  b.function<&kind_of_path>("kindOfPath");
  b.constant("FILE", PathKind::file);
  b.constant("DIRECTORY", PathKind::directory);
}

}  // namespace

Value Convert<ModuleError>::write(Realm& realm, const ModuleError& error) {
  return make_error.call(realm, v8::Undefined(realm.isolate()), error.code, error.message,
                         error.kind == ErrorKind::type_error);
}

}  // namespace eddy::js
