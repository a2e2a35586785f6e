// An entry is V8's code, then its text's fingerprint, then that of all before it.
#include "runtime/modules/compile_cache.h"

#include <eddy/compress/checksum.h>
#include <eddy/fs/directory.h>
#include <eddy/fs/file.h>
#include <eddy/text/digits.h>

#include <unistd.h>

#include <array>
#include <cstdio>

namespace eddy::js {
namespace {

using Compiler = v8::ScriptCompiler;

using Sums = std::array<std::uint32_t, 3>;
constexpr std::size_t fingerprint_bytes = 2 * sizeof(Sums);

/// Tells apart what differs by accident. The folder's permissions keep out the rest.
std::string fingerprint_of(std::string_view bytes) {
  const Sums sums{compress::crc32(bytes), compress::crc32c(bytes), static_cast<std::uint32_t>(bytes.size())};
  std::string digits(fingerprint_bytes, '\0');
  text::format_hex({reinterpret_cast<const char*>(sums.data()), sizeof sums}, digits.data());
  return digits;
}

std::string fingerprint_of(Realm& realm, v8::Local<v8::String> text) {
  const v8::String::ValueView view(realm.isolate(), text);
  if (view.is_one_byte()) return fingerprint_of({reinterpret_cast<const char*>(view.data8()), view.length()});
  return fingerprint_of({reinterpret_cast<const char*>(view.data16()), std::size_t{2} * view.length()});
}

}  // namespace

Result<std::string> CompileCache::enable(const std::string& base, bool portable) {
  const std::string path = base + "/eddy-" EDDY_VERSION "-" +
                           std::to_string(Compiler::CachedDataVersionTag()) + "-" +
                           std::to_string(::geteuid());
  if (const auto made = fs::mkdir_all(base); !made) return Error(made.error());
  if (::mkdir(path.c_str(), 0700) < 0 && errno != EEXIST) return Error::last("mkdir");
  // Others may own what is above it, as in /tmp, so it is checked once open and never found by name again.
  Fd folder(::open(path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat facts{};
  if (!folder || ::fstat(folder.get(), &facts) < 0) return Error::last("open");
  if (facts.st_uid != ::geteuid() || (facts.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return Error::system(EPERM, "open");

  folder_ = std::move(folder);
  portable_ = portable;
  realm_.at_exit([this] { flush(); });
  return path;
}

void CompileCache::flush() {
  v8::Isolate* const isolate = realm_.isolate();
  for (const auto& [name, entry] : std::exchange(fresh_, {})) {
    const v8::HandleScope handles(isolate);
    const std::unique_ptr<Compiler::CachedData> code(
        entry.module.IsEmpty() ? Compiler::CreateCodeCacheForFunction(entry.function.Get(isolate))
                               : Compiler::CreateCodeCache(entry.module.Get(isolate)));
    if (!code) continue;
    store(name, entry.fingerprint,
          {reinterpret_cast<const char*>(code->data), static_cast<std::size_t>(code->length)});
  }
}

Buffer CompileCache::load(const std::string& name, std::string_view fingerprint) const {
  const Fd file(::openat(folder_.get(), name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return {};
  auto entry = fs::read_to_end(file.get(), INT32_MAX);
  if (!entry || entry->size() < 2 * fingerprint_bytes) return {};
  const std::string_view summed = entry->view().substr(0, entry->size() - fingerprint_bytes);
  if (!summed.ends_with(fingerprint) || !entry->view().ends_with(fingerprint_of(summed))) return {};
  return *std::move(entry);
}

void CompileCache::store(const std::string& name, std::string_view fingerprint, std::string_view code) const {
  std::string entry(code);
  entry += fingerprint;
  entry += fingerprint_of(entry);
  // Others that read meanwhile find the old entry or the new one.
  const std::string draft = name + "." + std::to_string(::gettid());
  const Fd file(::openat(folder_.get(), draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return;
  if (!fs::write_all(file.get(), entry) ||
      ::renameat(folder_.get(), draft.c_str(), folder_.get(), name.c_str()) < 0)
    ::unlinkat(folder_.get(), draft.c_str(), 0);
}

CachedSource::CachedSource(Realm& realm, v8::Local<v8::String> text, const v8::ScriptOrigin& origin)
    : cache_(realm.state<CompileCache>()) {
  const bool is_module = origin.Options().IsModule();
  const std::string file = cache_.folder_ ? utf8_of(realm, origin.ResourceName()) : "";
  if (file.starts_with(is_module ? "file:" : "/")) {
    fingerprint_ = fingerprint_of(realm, text);
    // Programs import one file again and again under new queries.
    const std::string_view place = std::string_view(file).substr(0, is_module ? file.find('?') : file.size());
    name_ = (cache_.portable_ ? fingerprint_ : fingerprint_of(place)) + (is_module ? ".module" : ".commonjs");
    code_ = cache_.load(name_, fingerprint_);
  }
  source_.emplace(text, origin,
                  code_.empty()
                      ? nullptr
                      : new Compiler::CachedData(reinterpret_cast<const std::uint8_t*>(code_.data()),
                                                 static_cast<int>(code_.size() - 2 * fingerprint_bytes)));
}

Compiler::CompileOptions CachedSource::options() const noexcept {
  return code_.empty() ? Compiler::kNoCompileOptions : Compiler::kConsumeCodeCache;
}

CompileCache::Fresh* CachedSource::fresh_entry() {
  if (name_.empty() || (!code_.empty() && !source_->GetCachedData()->rejected)) return nullptr;
  return &(cache_.fresh_[name_] = {.fingerprint = fingerprint_});
}

void CachedSource::keep(v8::Local<v8::Function> function) {
  if (auto* entry = fresh_entry()) entry->function.Reset(cache_.realm_.isolate(), function);
}

void CachedSource::keep(v8::Local<v8::Module> module) {
  if (auto* entry = fresh_entry())
    entry->module.Reset(cache_.realm_.isolate(), module->GetUnboundModuleScript());
}

}  // namespace eddy::js
