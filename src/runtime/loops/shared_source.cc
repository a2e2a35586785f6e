#include "runtime/loops/shared_source.h"

#include <unordered_map>

#include "runtime/host/thread.h"

namespace eddy::js {
namespace {

/// The texts that some isolate's string points at. Any thread may call.
class Texts {
 public:
  const std::string& acquire(std::string text) {
    const std::scoped_lock lock(mutex_);
    const auto entry = users_.try_emplace(std::move(text)).first;
    ++entry->second;
    return entry->first;
  }

  void release(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    const auto entry = users_.find(text);
    if (--entry->second == 0) users_.erase(entry);
  }

  static Texts& instance() {
    static auto* const texts = new Texts;  // Never destroyed, since other threads run until the process ends.
    return *texts;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, unsigned> users_;
};

template <class Base, class Unit>
class SharedText final : public Base {
 public:
  explicit SharedText(std::string bytes) : bytes_(Texts::instance().acquire(std::move(bytes))) {}
  ~SharedText() override { Texts::instance().release(bytes_); }

  const Unit* data() const override { return reinterpret_cast<const Unit*>(bytes_.data()); }
  std::size_t length() const override { return bytes_.size() / sizeof(Unit); }

 private:
  const std::string& bytes_;
};

}  // namespace

v8::Local<v8::String> shared_source(Realm& realm, v8::Local<v8::String> source) {
  using v8::String;
  constexpr int least_length = 256;
  if (realm.thread().role() != Thread::Role::loop || source->Length() < least_length) return source;

  v8::Isolate* isolate = realm.isolate();
  const auto length = static_cast<std::uint32_t>(source->Length());
  if (source->IsOneByte()) {
    std::string bytes(length, '\0');
    source->WriteOneByteV2(isolate, 0, length, reinterpret_cast<std::uint8_t*>(bytes.data()));
    using Narrow = SharedText<String::ExternalOneByteStringResource, char>;
    return String::NewExternalOneByte(isolate, new Narrow(std::move(bytes))).ToLocalChecked();
  }
  std::string bytes(std::size_t{2} * length, '\0');
  source->WriteV2(isolate, 0, length, reinterpret_cast<std::uint16_t*>(bytes.data()));
  using Wide = SharedText<String::ExternalStringResource, std::uint16_t>;
  return String::NewExternalTwoByte(isolate, new Wide(std::move(bytes))).ToLocalChecked();
}

}  // namespace eddy::js
