#include "runtime/js/wrapper.h"

#include <v8-template.h>

#include "runtime/js/binding.h"

namespace eddy::js {
namespace {

// Other objects have internal fields too, so one field holds an address that only ours can.
enum InternalField : std::uint8_t { marker_field, wrapper_field, field_count };
alignas(8) char marker;
constexpr v8::EmbedderDataTypeTag pointer_tag = v8::kEmbedderDataTypeTagDefault;

struct HeldWrappers : std::vector<Wrapper*> {};

/// Destroys, as a collection ends, the wrappers whose objects it took.
///
/// Destructors call V8, which a weak callback must not. A second-pass callback may come after more JavaScript
/// has run, when a wrapper without an object could be found and used.
class CollectedWrappers {
 public:
  explicit CollectedWrappers(Realm& realm) : isolate_(realm.isolate()) {
    isolate_->AddGCEpilogueCallback(&destroy, this);
  }
  CollectedWrappers(const CollectedWrappers&) = delete;
  ~CollectedWrappers() { isolate_->RemoveGCEpilogueCallback(&destroy, this); }

  void add(Wrapper* wrapper) { wrappers_.emplace_back(wrapper); }

 private:
  static void destroy(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* self) {
    auto& wrappers = static_cast<CollectedWrappers*>(self)->wrappers_;
    // A destructor may cause a collection, which adds more and has no epilogue of its own.
    while (!wrappers.empty()) std::exchange(wrappers, {}).clear();
  }

  v8::Isolate* isolate_;
  std::vector<std::unique_ptr<Wrapper>> wrappers_;
};

v8::Local<v8::Object> blank_of(Realm& realm, const WrapperType& type) {
  if (const Value known = realm.get(type.blank); !known->IsUndefined()) return known.As<v8::Object>();

  realm.state<CollectedWrappers>();  // Made now, since that calls V8 too.
  const auto context = realm.context();
  const auto shape = v8::FunctionTemplate::New(realm.isolate());
  shape->SetClassName(realm.name(type.name));
  shape->InstanceTemplate()->SetInternalFieldCount(field_count);
  shape->InstanceTemplate()->Set(realm.name("owner"), v8::Undefined(realm.isolate()));
  const auto blank = shape->InstanceTemplate()->NewInstance(context).ToLocalChecked();

  const auto prototype = blank->GetPrototypeV2().As<v8::Object>();
  if (type.base) prototype->SetPrototypeV2(context, blank_of(realm, *type.base)->GetPrototypeV2()).Check();
  Registry::get().find(type.binding)->install(realm, prototype, &type);
  realm.set(type.blank, blank);
  return blank;
}

}  // namespace

v8::Local<v8::Object> Wrapper::wrap(std::unique_ptr<Wrapper> wrapper, const WrapperType& type) {
  Realm& realm = wrapper->realm_;
  EDDY_ASSERT(type.name != nullptr && !realm.building_snapshot());
  const auto object = blank_of(realm, type)->Clone(realm.isolate());
  object->SetAlignedPointerInInternalField(marker_field, &marker, pointer_tag);
  object->SetAlignedPointerInInternalField(wrapper_field, wrapper.get(), pointer_tag);
  wrapper->type_ = &type;
  wrapper->object_.Reset(realm.isolate(), object);
  wrapper->older_ = std::exchange(realm.newest_wrapper_, wrapper.get());
  wrapper->listed_at_ = &realm.newest_wrapper_;
  if (wrapper->older_) wrapper->older_->listed_at_ = &wrapper->older_;
  wrapper.release()->add_references(0);
  return object;
}

Wrapper* Wrapper::unwrap(Realm& realm, Value value) noexcept {
  if (!value->IsObject()) return nullptr;
  const auto object = value.As<v8::Object>();
  if (object->InternalFieldCount() != field_count ||
      object->GetAlignedPointerFromInternalField(realm.isolate(), marker_field, pointer_tag) != &marker) {
    return nullptr;
  }
  return static_cast<Wrapper*>(
      object->GetAlignedPointerFromInternalField(realm.isolate(), wrapper_field, pointer_tag));
}

Wrapper* Wrapper::unwrap(Realm& realm, Value value, const WrapperType& type) noexcept {
  Wrapper* wrapper = unwrap(realm, value);
  for (const WrapperType* actual = wrapper ? wrapper->type_ : nullptr; actual; actual = actual->base) {
    if (actual == &type) return wrapper;
  }
  return nullptr;
}

Wrapper::~Wrapper() {
  object_.Reset();
  set_held(false);
  if (listed_at_) *listed_at_ = older_;
  if (older_) older_->listed_at_ = listed_at_;
}

bool Wrapper::call_hook(Slot hook, Value self, std::span<Value> arguments) {
  const CallbackScope scope(realm_, async_context_);
  return !detail::call(realm_, realm_.get(hook), self, arguments).IsEmpty();
}

bool Wrapper::destroy_unreferenced(Realm& realm) {
  bool found = false;
  for (Wrapper** place = &realm.newest_wrapper_; Wrapper* wrapper = *place;) {
    if (wrapper->references_ > (wrapper->held_index_ == not_held ? 0 : 1)) {
      place = &wrapper->older_;
    } else {
      delete wrapper;
      found = true;
    }
  }
  return found;
}

void Wrapper::destroy_all(Realm& realm) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDelete): the destructor moves the head on.
  while (realm.newest_wrapper_) delete realm.newest_wrapper_;
}

std::span<Wrapper* const> Wrapper::held(Realm& realm) { return realm.state<HeldWrappers>(); }

void Wrapper::toggle_held() noexcept {
  HeldWrappers& all = realm_.state<HeldWrappers>();
  if (held_index_ == not_held) {
    held_index_ = static_cast<std::uint32_t>(all.size());
    all.push_back(this);
  } else {
    all.back()->held_index_ = held_index_;
    all[std::exchange(held_index_, not_held)] = all.back();
    all.pop_back();
  }
  add_references(held_index_ == not_held ? -1 : 1);
}

void Wrapper::add_references(int count) noexcept {
  const bool was_strong = references_ > 0;
  references_ += count;
  if (object_.IsEmpty() || (was_strong && references_ > 0)) return;
  if (references_ > 0) {
    object_.ClearWeak();
    return;
  }
  const auto collect = [](const v8::WeakCallbackInfo<Wrapper>& info) {
    Wrapper* wrapper = info.GetParameter();
    wrapper->object_.Reset();
    wrapper->realm_.state<CollectedWrappers>().add(wrapper);
  };
  object_.SetWeak(this, +collect, v8::WeakCallbackType::kParameter);
}

}  // namespace eddy::js
