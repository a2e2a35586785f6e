#include "runtime/host/library.h"

#include <v8-exception.h>

#include <algorithm>
#include <charconv>

#include "runtime/js/js.h"

namespace eddy::js {
namespace {

void for_each_entry(std::string_view pack, auto visit) {
  if (pack.empty()) return;
  const std::size_t index_size = pack.find("\n\n") + 1;
  std::string_view bodies = pack.substr(index_size + 1);
  for (std::string_view index = pack.substr(0, index_size); !index.empty();) {
    const std::size_t space = index.find(' ');
    const std::size_t end = index.find('\n', space);
    std::size_t size = 0;
    std::from_chars(&index[space + 1], &index[end], size);
    visit(index.substr(0, space), bodies.substr(0, size));
    bodies.remove_prefix(size);
    index.remove_prefix(end + 1);
  }
}

Slot loaded_slot;   // A Map from name to exports. A file that is still running maps to null.
Slot require_slot;  // load_builtin, as a JavaScript function.

v8::MaybeLocal<v8::Value> evaluate(Realm& realm, std::string_view name) {
  constexpr std::string_view prefix = "binding:";
  if (const Binding* binding =
          name.starts_with(prefix) ? Registry::get().find(name.substr(prefix.size())) : nullptr) {
    const auto exports = v8::Object::New(realm.isolate());
    binding->install(realm, exports, nullptr);
    return exports;
  }
  const Library::Unit* unit = realm.library().find(name);
  if (!unit) {
    realm.throw_error(ErrorKind::error, "ERR_UNKNOWN_BUILTIN_MODULE",
                      "No such built-in module: " + std::string(name));
    return {};
  }
  v8::Local<v8::Function> body;
  if (!unit->compile(realm.isolate(), realm.context()).ToLocal(&body)) return {};
  Value require = realm.get(require_slot);
  return body->Call(realm.context(), v8::Undefined(realm.isolate()), 1, &require);
}

constexpr auto require_callback =
    &detail::Signature<v8::MaybeLocal<v8::Value>, Realm&, v8::Local<v8::String>>::callback<&load_builtin,
                                                                                           false, false>;

v8::Local<v8::Map> loaded_units(Realm& realm) {
  if (realm.get(loaded_slot)->IsUndefined()) {
    realm.set(loaded_slot, v8::Map::New(realm.isolate()));
    realm.set(require_slot, v8::Function::New(realm.context(), require_callback).ToLocalChecked());
  }
  return realm.get(loaded_slot).As<v8::Map>();
}

std::vector<std::string_view> public_names(Realm& realm) {
  std::vector<std::string_view> names;
  for (const Library::Unit& unit : realm.library().units()) {
    if (!unit.name.starts_with("internal/")) names.push_back(unit.name);
  }
  return names;
}

EDDY_BINDING(library, b) {
  Binding::reserve(loaded_slot);
  Binding::reserve(require_slot);
  b.function<&load_builtin>("load");
  b.function<&public_names>("publicNames");
}

}  // namespace

Library::Library(std::string_view sources, std::string_view code_caches)
    : references_(Registry::get().external_references()) {
  for_each_entry(sources, [&](std::string_view name, std::string_view source) {
    references_.push_back(reinterpret_cast<std::intptr_t>(&units_.emplace_back(name, source)));
  });
  references_.push_back(0);
  for_each_entry(code_caches, [unit = units_.begin()](std::string_view, std::string_view cache) mutable {
    (unit++)->code_cache = cache;
  });
}

const Library::Unit* Library::find(std::string_view name) const noexcept {
  const auto found = std::ranges::lower_bound(units_, name, {}, &Unit::name);
  return found != units_.end() && found->name == name ? &*found : nullptr;
}

v8::MaybeLocal<v8::Function> Library::Unit::compile(v8::Isolate* isolate,
                                                    v8::Local<v8::Context> context) const {
  using Compiler = v8::ScriptCompiler;
  const std::string url = "node:" + std::string(name);
  const v8::ScriptOrigin origin(v8::String::NewFromUtf8(isolate, url.c_str()).ToLocalChecked());
  const auto text = v8::String::NewExternalOneByte(isolate, const_cast<Unit*>(this)).ToLocalChecked();
  auto require = v8::String::NewFromUtf8Literal(isolate, "require");

  // Without a cache this is the build, whose output should leave nothing to compile later.
  if (code_cache.empty()) {
    Compiler::Source input(text, origin);
    return Compiler::CompileFunction(context, &input, 1, &require, 0, nullptr, Compiler::kEagerCompile);
  }
  Compiler::Source input(text, origin,
                         new Compiler::CachedData(reinterpret_cast<const std::uint8_t*>(code_cache.data()),
                                                  static_cast<int>(code_cache.size())));
  return Compiler::CompileFunction(context, &input, 1, &require, 0, nullptr, Compiler::kConsumeCodeCache);
}

v8::MaybeLocal<v8::Value> load_builtin(Realm& realm, v8::Local<v8::String> name) {
  const auto context = realm.context();
  const auto loaded = loaded_units(realm);
  Value exports;
  if (!loaded->Get(context, name).ToLocal(&exports)) return {};
  if (exports->IsObject()) return exports;

  const std::string text = utf8_of(realm, name);
  if (exports->IsNull()) {
    realm.throw_error(ErrorKind::error, "ERR_INTERNAL_ASSERTION",
                      "Built-in module " + text + " imports itself");
    return {};
  }
  if (loaded->Set(context, name, v8::Null(realm.isolate())).IsEmpty()) return {};

  v8::TryCatch caught(realm.isolate());
  if (evaluate(realm, text).ToLocal(&exports) && !loaded->Set(context, name, exports).IsEmpty())
    return exports;
  // Stack overflow can interrupt any file, and must not spoil it for later.
  if (caught.CanContinue()) std::ignore = loaded->Delete(context, name);
  caught.ReThrow();
  return {};
}

}  // namespace eddy::js
