#include "runtime/modules/package_cache.h"

#include <eddy/fs/file.h>

#include <v8-exception.h>
#include <v8-json.h>
#include <v8-message.h>

#include "runtime/modules/disk.h"
#include "runtime/modules/json_members.h"

namespace eddy::js {
namespace {

constexpr int max_target_depth = 64;
constexpr std::string_view used_members[] = {"name", "main", "type", "exports", "imports"};

Value property(Realm& realm, v8::Local<v8::Object> object, v8::Local<v8::String> key) {
  // Never from the prototype, which any package can write to.
  if (!object->HasOwnProperty(realm.context(), key).FromMaybe(false)) return v8::Undefined(realm.isolate());
  return object->Get(realm.context(), key).ToLocalChecked();
}

/// False if the value nests too deeply.
bool read_target(Realm& realm, Value value, int depth, Target& out) {
  const auto context = realm.context();
  if (value->IsNullOrUndefined()) return true;
  if (!value->IsObject()) {
    out.kind = value->IsString() ? Target::Kind::path : Target::Kind::invalid;
    out.text = utf8_of(realm, value->ToString(context).ToLocalChecked());
    return true;
  }
  out.kind = value->IsArray() ? Target::Kind::alternatives : Target::Kind::map;
  const auto object = value.As<v8::Object>();
  const auto keys =
      object->GetOwnPropertyNames(context, v8::ONLY_ENUMERABLE, v8::KeyConversionMode::kConvertToString)
          .ToLocalChecked();
  for (std::uint32_t index = 0; index < keys->Length(); ++index) {
    const auto key = keys->Get(context, index).ToLocalChecked().As<v8::String>();
    if (out.kind == Target::Kind::map) out.keys.push_back(utf8_of(realm, key));
    if (depth == max_target_depth) return false;
    if (!read_target(realm, property(realm, object, key), depth + 1, out.values.emplace_back())) return false;
  }
  return true;
}

Resolution<Package> parse(Realm& realm, std::string_view directory, std::string_view json) {
  Package package{.directory = std::string(directory)};
  const auto invalid = [&](const std::string& why) {
    return ModuleError{"ERR_INVALID_PACKAGE_CONFIG",
                       "Invalid package config " + package.manifest() + ". " + why};
  };
  if (json.starts_with("\xFF\xFE") || json.starts_with("\xFE\xFF"))
    return invalid("It is UTF-16: save it as UTF-8");
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);

  const v8::HandleScope handles(realm.isolate());
  const v8::TryCatch caught(realm.isolate());
  Value parsed;
  const auto parses = [&](std::string_view source) {
    const Value text = to_js(realm, source);
    return !text.IsEmpty() && v8::JSON::Parse(realm.context(), text.As<v8::String>()).ToLocal(&parsed);
  };
  // As in Node, a mistake inside any other member is of no account. An error quotes the file as it is.
  if (!parses(with_only_members(json, used_members)) && !parses(json)) {
    // Its message, since turning the exception into text would run JavaScript, which can fail.
    const v8::Local<v8::Message> message = caught.Message();
    const std::string why = message.IsEmpty() ? "" : utf8_of(realm, message->Get());
    return invalid(why.substr(why.starts_with("Uncaught ") ? why.find(' ') + 1 : 0));
  }
  if (!parsed->IsObject() || parsed->IsArray()) return invalid("It must hold an object");

  const auto field = [&](const char* key) {
    return property(realm, parsed.As<v8::Object>(), realm.name(key));
  };
  package.name = utf8_of(realm, field("name"));
  package.main = utf8_of(realm, field("main"));
  package.type = utf8_of(realm, field("type"));
  if (!read_target(realm, field("exports"), 0, package.exports) ||
      !read_target(realm, field("imports"), 0, package.imports)) {
    return invalid("Its conditions nest more than " + std::to_string(max_target_depth) + " deep");
  }
  if (package.exports.kind == Target::Kind::invalid) package.exports = {};
  return package;
}

}  // namespace

Resolution<const Package*> PackageCache::at(std::string_view directory) {
  if (directory.ends_with('/')) directory.remove_suffix(1);
  std::string key(directory);
  auto found = packages_.find(key);
  if (found == packages_.end()) {
    std::optional<Package> package;
    if (const auto json = fs::read_file(key + "/package.json")) {
      Resolution<Package> parsed = parse(realm_, directory, json->view());
      EDDY_TRY(parsed);
      package = *std::move(parsed);
    }
    found = packages_.emplace(std::move(key), std::move(package)).first;
  }
  return found->second ? &*found->second : nullptr;
}

Resolution<const Package*> PackageCache::around(std::string_view path) {
  for (std::size_t slash = 0; (slash = path.rfind('/')) != std::string_view::npos;) {
    path = path.substr(0, slash);
    if (path.ends_with("/node_modules")) break;
    if (Resolution<const Package*> package = at(path); !package || *package) return package;
  }
  return nullptr;
}

}  // namespace eddy::js
