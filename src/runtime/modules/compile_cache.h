#pragma once

#include <eddy/core/fd.h>

#include <v8-script.h>

#include <unordered_map>

#include "runtime/js/js.h"

namespace eddy::js {

/// Keeps the compiled code of a realm's modules on disk, once a program has asked for that.
///
/// An entry is used only for the very text that it was made from. One that is missing, damaged or cannot be
/// written costs a compilation and nothing else.
class CompileCache {
 public:
  explicit CompileCache(Realm& realm) : realm_(realm) {}
  CompileCache(const CompileCache&) = delete;
  ~CompileCache() { flush(); }  // For a worker that is terminated.

  /// Starts to use a folder under `base` that only this user can write to, and returns its path. If
  /// `portable`, entries go by their text and not by their file's name.
  Result<std::string> enable(const std::string& base, bool portable);

  /// Writes what has been compiled afresh, with the functions that have run since. So does the realm's exit.
  void flush();

 private:
  friend class CachedSource;

  struct Fresh {
    std::string fingerprint;
    v8::Global<v8::Function> function;  // One of these two.
    v8::Global<v8::UnboundModuleScript> module;
  };

  [[nodiscard]] Buffer load(const std::string& name, std::string_view fingerprint) const;
  void store(const std::string& name, std::string_view fingerprint, std::string_view code) const;

  Realm& realm_;
  Fd folder_;
  bool portable_ = false;
  std::unordered_map<std::string, Fresh> fresh_;
};

/// A module's text on its way into the compiler, with its code if the cache has that.
class CachedSource {
 public:
  CachedSource(Realm& realm, v8::Local<v8::String> text, const v8::ScriptOrigin& origin);

  [[nodiscard]] v8::ScriptCompiler::Source* source() noexcept { return &*source_; }
  [[nodiscard]] v8::ScriptCompiler::CompileOptions options() const noexcept;

  /// Offers the cache what was compiled.
  void keep(v8::Local<v8::Function> function);
  void keep(v8::Local<v8::Module> module);

 private:
  CompileCache::Fresh* fresh_entry();

  CompileCache& cache_;
  std::string name_;  // Empty if the cache has no part in this.
  std::string fingerprint_;
  Buffer code_;
  std::optional<v8::ScriptCompiler::Source> source_;
};

}  // namespace eddy::js
