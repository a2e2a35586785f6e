// V8's module records. lib/internal/modules/esm/ decides what to load.

#include <v8-exception.h>
#include <v8-message.h>
#include <v8-promise.h>
#include <v8-script.h>
#include <v8-template.h>

#include <unordered_map>

#include "runtime/host/exceptions.h"
#include "runtime/js/js.h"
#include "runtime/loops/shared_source.h"
#include "runtime/modules/compile_cache.h"
#include "runtime/vm/origin.h"
#include "runtime/vm/sandbox.h"

namespace eddy::js {
namespace {

using Text = v8::Local<v8::String>;
using Attributes = std::vector<std::pair<Value, Value>>;

Hook<void()> on_evaluate_synthetic;
Hook<void(v8::Local<v8::Object> meta)> on_import_meta;
Hook<v8::Local<v8::Promise>(Value script_key, Value referrer, Text specifier, Attributes)> on_dynamic_import;

/// Each attribute takes `stride` entries, of which the first two are its name and value.
Attributes read_attributes(v8::Local<v8::FixedArray> entries, int stride) {
  Attributes attributes;
  for (int at = 0; at < entries->Length(); at += stride) {
    attributes.emplace_back(entries->Get(at).As<v8::Value>(), entries->Get(at + 1).As<v8::Value>());
  }
  return attributes;
}

/// A module, which its JavaScript object holds. So a cycle of modules that lib/ lets go of can be collected.
class ModuleRecord : public Wrapper {
 public:
  ModuleRecord(Realm& realm, v8::Local<v8::Module> module)
      : Wrapper(realm), module_(realm.isolate(), module), hash_(module->GetIdentityHash()) {
    realm.state<Records>().by_hash.emplace(hash_, this);
  }

  ~ModuleRecord() override {
    auto& by_hash = realm().state<Records>().by_hash;
    auto entry = by_hash.equal_range(hash_).first;
    while (entry->second != this) ++entry;
    by_hash.erase(entry);
  }

  /// Null if it threw.
  static ModuleRecord* create(Realm& realm, v8::Local<v8::Module> module) {
    const Records& records = realm.state<Records>();
    v8::Local<v8::Object> holder;
    if (!records.holder_shape.Get(realm.isolate())->NewInstance(realm.context()).ToLocal(&holder))
      return nullptr;
    holder->SetInternalField(module_field, module);

    auto owned = std::make_unique<ModuleRecord>(realm, module);
    ModuleRecord* record = owned.get();
    const auto object = to_js(realm, std::move(owned)).As<v8::Object>();
    if (object->SetPrivate(realm.context(), records.holder_key.Get(realm.isolate()), holder).IsNothing())
      return nullptr;
    record->holder_.Reset(realm.isolate(), holder);
    record->holder_.SetWeak();
    record->module_.SetWeak();
    return record;
  }

  /// Throws, and is null, if the module has outlived its record.
  static ModuleRecord* of(v8::Local<v8::Module> module) {
    Realm& realm = Realm::of(v8::Isolate::GetCurrent());
    for (auto [entry, end] = realm.state<Records>().by_hash.equal_range(module->GetIdentityHash());
         entry != end; ++entry) {
      if (entry->second->module_ == module) return entry->second;
    }
    realm.throw_error(ErrorKind::error, "ERR_INVALID_STATE", "The module has been collected");
    return nullptr;
  }

  [[nodiscard]] std::vector<std::pair<Text, Attributes>> requests() const {
    std::vector<std::pair<Text, Attributes>> all;
    const auto entries = module()->GetModuleRequests();
    for (int at = 0; at < entries->Length(); ++at) {
      const auto request = entries->Get(at).As<v8::ModuleRequest>();
      all.emplace_back(request->GetSpecifier(), read_attributes(request->GetImportAttributes(), 3));
    }
    return all;
  }

  /// Says which module each of requests() means.
  void link(std::vector<ModuleRecord*> dependencies) {
    holder_.Get(realm().isolate())->SetInternalField(dependencies_field, to_js(realm(), dependencies));
    dependencies_ = std::move(dependencies);
  }

  void instantiate(std::optional<Sandbox*> sandbox) {
    const auto context = context_of(realm(), sandbox);
    if (context.IsEmpty() || !require(status() == v8::Module::kUninstantiated)) return;
    CompileCatch caught(realm());
    if (module()->InstantiateModule(context, &find_dependency).IsNothing())
      rethrow_with_excerpt(realm(), caught);
  }

  /// Runs the graph, or as much of it as comes before a top-level await.
  v8::MaybeLocal<v8::Promise> evaluate(std::optional<Sandbox*> sandbox) {
    Value promise;
    const auto context = context_of(realm(), sandbox);
    if (context.IsEmpty()) return {};
    if (!require(status() >= v8::Module::kInstantiated && status() != v8::Module::kEvaluating)) return {};
    if (!module()->Evaluate(context).ToLocal(&promise)) return {};
    if (sandbox) (*sandbox)->run_microtasks();
    return promise.As<v8::Promise>();
  }

  [[nodiscard]] v8::Module::Status status() const { return module()->GetStatus(); }
  [[nodiscard]] bool awaits() const { return module()->HasTopLevelAwait(); }
  [[nodiscard]] bool is_async() const {
    return require(status() >= v8::Module::kInstantiated) && module()->IsGraphAsync();
  }
  [[nodiscard]] Value error() const {
    return require(status() == v8::Module::kErrored) ? module()->GetException() : Value();
  }
  [[nodiscard]] v8::Local<v8::Object> exports() const {
    if (!require(status() >= v8::Module::kInstantiated)) return {};
    return module()->GetModuleNamespace().As<v8::Object>();
  }

  void set_export(Text name, Value value) {
    if (require(module()->IsSyntheticModule()))
      std::ignore = module()->SetSyntheticModuleExport(realm().isolate(), name, value);
  }

  /// Source excerpts of the top-level awaits that are holding this module up.
  [[nodiscard]] std::vector<std::string> stalled_awaits() const {
    std::vector<std::string> excerpts;
    if (!module()->IsSourceTextModule()) return excerpts;
    for (const auto message : module()->GetStalledTopLevelAwaitMessages(realm().isolate()).second) {
      excerpts.push_back(source_excerpt(realm(), message));
    }
    return excerpts;
  }

 private:
  enum HolderField : std::uint8_t { module_field, dependencies_field, field_count };

  struct Records {
    explicit Records(Realm& realm)
        : holder_key(realm.isolate(), v8::Private::New(realm.isolate())),
          holder_shape(realm.isolate(), v8::ObjectTemplate::New(realm.isolate())) {
      holder_shape.Get(realm.isolate())->SetInternalFieldCount(field_count);
    }

    std::unordered_multimap<int, ModuleRecord*> by_hash;
    v8::Global<v8::Private> holder_key;
    v8::Global<v8::ObjectTemplate> holder_shape;
  };

  static v8::MaybeLocal<v8::Module> find_dependency(v8::Local<v8::Context>, std::size_t index,
                                                    v8::Local<v8::Module> referrer) {
    const ModuleRecord* record = of(referrer);
    if (!record || !record->require(index < record->dependencies_.size())) return {};
    return record->dependencies_[index]->module();
  }

  [[nodiscard]] v8::Local<v8::Module> module() const { return module_.Get(realm().isolate()); }

  // V8 aborts when a module is used in the wrong state.
  [[nodiscard]] bool require(bool condition) const {
    if (!condition)
      realm().throw_error(ErrorKind::error, "ERR_INVALID_STATE", "The module is in the wrong state");
    return condition;
  }

  // These three are weak. The object holds the holder, whose fields hold the other two.
  v8::Global<v8::Object> holder_;
  v8::Global<v8::Module> module_;
  std::vector<ModuleRecord*> dependencies_;
  int hash_;
};

ModuleRecord* compile(Realm& realm, Text source, Text url, const std::optional<Origin>& origin) {
  CachedSource input(realm, shared_source(realm, source),
                     script_origin(realm, url, origin.value_or(Origin()), true));
  CompileCatch caught(realm);
  v8::Local<v8::Module> module;
  if (v8::ScriptCompiler::CompileModule(realm.isolate(), input.source(), input.options()).ToLocal(&module)) {
    input.keep(module);
    return ModuleRecord::create(realm, module);
  }
  rethrow_with_excerpt(realm, caught);
  return nullptr;
}

v8::MaybeLocal<v8::Value> evaluate_synthetic(v8::Local<v8::Context> context, v8::Local<v8::Module> module) {
  const ModuleRecord* record = ModuleRecord::of(module);
  v8::Local<v8::Promise::Resolver> done;
  if (!record || on_evaluate_synthetic.call(record->realm(), record->object()).IsEmpty() ||
      !v8::Promise::Resolver::New(context).ToLocal(&done) ||
      done->Resolve(context, v8::Undefined(v8::Isolate::GetCurrent())).IsNothing()) {
    return {};
  }
  return done->GetPromise();
}

/// A module whose exports lib/ sets when it is evaluated. The names must differ from each other.
ModuleRecord* synthesize(Realm& realm, Text url, const std::vector<Text>& names) {
  const auto module = v8::Module::CreateSyntheticModule(realm.isolate(), url, {names.data(), names.size()},
                                                        &evaluate_synthetic);
  return ModuleRecord::create(realm, module);
}

void fill_import_meta(v8::Local<v8::Context>, v8::Local<v8::Module> module, v8::Local<v8::Object> meta) {
  if (const ModuleRecord* record = ModuleRecord::of(module))
    on_import_meta.call(record->realm(), record->object(), meta);
}

v8::MaybeLocal<v8::Promise> import_dynamically(v8::Local<v8::Context>, v8::Local<v8::Data> options,
                                               Value referrer, Text specifier,
                                               v8::Local<v8::FixedArray> attributes) {
  Realm& realm = Realm::of(v8::Isolate::GetCurrent());
  const Value nothing = v8::Undefined(realm.isolate());
  // Only the `vm` module's scripts carry an option.
  const auto keys = options.As<v8::FixedArray>();
  const Value key = keys->Length() > 0 ? keys->Get(0).As<v8::Value>() : nothing;
  const Value promise =
      on_dynamic_import.call(realm, nothing, key, referrer, specifier, read_attributes(attributes, 2));
  if (promise.IsEmpty() || promise->IsPromise()) return promise.As<v8::Promise>();
  realm.throw_error(ErrorKind::type_error, "ERR_INVALID_STATE", "import() did not give a promise");
  return {};
}

void enable(Realm& realm) {
  realm.isolate()->SetHostImportModuleDynamicallyCallback(&import_dynamically);
  realm.isolate()->SetHostInitializeImportMetaObjectCallback(&fill_import_meta);
}

EDDY_BINDING(esm, b) {
  b.hook("setSyntheticEvaluator", on_evaluate_synthetic);
  b.hook("setImportMetaFiller", on_import_meta);
  b.hook("setDynamicImporter", on_dynamic_import);
  b.function<&enable>("enable");
  b.function<&compile>("compile");
  b.function<&synthesize>("synthesize");
  b.type<ModuleRecord>("ModuleRecord")
      .method<&ModuleRecord::requests>("requests")
      .method<&ModuleRecord::link>("link")
      .method<&ModuleRecord::instantiate>("instantiate")
      .method<&ModuleRecord::evaluate>("evaluate")
      .method<&ModuleRecord::status>("status")
      .method<&ModuleRecord::awaits>("awaits")
      .method<&ModuleRecord::is_async>("isAsync")
      .method<&ModuleRecord::error>("error")
      .method<&ModuleRecord::exports>("exports")
      .method<&ModuleRecord::set_export>("setExport")
      .method<&ModuleRecord::stalled_awaits>("stalledAwaits");
  b.constant("UNINSTANTIATED", v8::Module::kUninstantiated);
  b.constant("EVALUATING", v8::Module::kEvaluating);
  b.constant("ERRORED", v8::Module::kErrored);
}

}  // namespace
}  // namespace eddy::js
