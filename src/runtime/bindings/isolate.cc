// V8's own switches and figures, for the `v8` module.

#include "runtime/bindings/isolate.h"

#include <v8-initialization.h>
#include <v8-script.h>
#include <v8-statistics.h>

#include <algorithm>

namespace eddy::js {

Figures heap_statistics(Realm& realm) {
  v8::HeapStatistics heap;
  realm.isolate()->GetHeapStatistics(&heap);
  return {{"total_heap_size", heap.total_heap_size()},
          {"total_heap_size_executable", heap.total_heap_size_executable()},
          {"total_physical_size", heap.total_physical_size()},
          {"total_available_size", heap.total_available_size()},
          {"used_heap_size", heap.used_heap_size()},
          {"heap_size_limit", heap.heap_size_limit()},
          {"malloced_memory", heap.malloced_memory()},
          {"peak_malloced_memory", heap.peak_malloced_memory()},
          {"does_zap_garbage", heap.does_zap_garbage()},
          {"number_of_native_contexts", heap.number_of_native_contexts()},
          {"number_of_detached_contexts", heap.number_of_detached_contexts()},
          {"total_global_handles_size", heap.total_global_handles_size()},
          {"used_global_handles_size", heap.used_global_handles_size()},
          {"external_memory", heap.external_memory()},
          {"total_allocated_bytes", heap.total_allocated_bytes()}};
}

namespace {

// Monitors poll these, and numbers cost nothing to hand over this way.
Shared<double> heap_figures(15);

void read_heap_figures(Realm& realm) {
  const Figures figures = heap_statistics(realm);
  EDDY_ASSERT(figures.size() == heap_figures.in(realm).size());
  std::ranges::transform(figures, heap_figures.in(realm).begin(), &Figures::value_type::second);
}

std::vector<std::pair<const char*, Figures>> space_statistics(Realm& realm) {
  std::vector<std::pair<const char*, Figures>> spaces;
  for (std::size_t index = 0; index < realm.isolate()->NumberOfHeapSpaces(); ++index) {
    v8::HeapSpaceStatistics space;
    realm.isolate()->GetHeapSpaceStatistics(&space, index);
    spaces.emplace_back(space.space_name(), Figures{{"space_size", space.space_size()},
                                                    {"space_used_size", space.space_used_size()},
                                                    {"space_available_size", space.space_available_size()},
                                                    {"physical_space_size", space.physical_space_size()}});
  }
  return spaces;
}

Figures code_statistics(Realm& realm) {
  v8::HeapCodeStatistics code;
  realm.isolate()->GetHeapCodeAndMetadataStatistics(&code);
  return {{"code_and_metadata_size", code.code_and_metadata_size()},
          {"bytecode_and_metadata_size", code.bytecode_and_metadata_size()},
          {"external_script_source_size", code.external_script_source_size()},
          {"cpu_profiler_metadata_size", code.cpu_profiler_metadata_size()}};
}

bool is_one_byte(v8::Local<v8::String> text) { return text->IsOneByte(); }

void set_flags(const std::string& flags) { v8::V8::SetFlagsFromString(flags.c_str(), flags.size()); }

using PromiseHook = std::optional<v8::Local<v8::Function>>;

void set_promise_hooks(Realm& realm, PromiseHook init, PromiseHook before, PromiseHook after,
                       PromiseHook settled) {
  const v8::Local<v8::Function> none;
  realm.context()->SetPromiseHooks(init.value_or(none), before.value_or(none), after.value_or(none),
                                   settled.value_or(none));
}

EDDY_BINDING(isolate, b) {
  b.function<&read_heap_figures>("readHeapFigures");
  b.shared("heapFigures", heap_figures);
  b.function<&space_statistics>("spaceStatistics");
  b.function<&code_statistics>("codeStatistics");
  b.function<&is_one_byte>("isOneByte");
  b.function<&set_flags>("setFlags");
  b.function<&set_promise_hooks>("setPromiseHooks");
  b.function<&v8::ScriptCompiler::CachedDataVersionTag>("cachedDataVersionTag");
}

}  // namespace
}  // namespace eddy::js
