#include "runtime/messaging/message.h"

#include <v8-typed-array.h>
#include <v8-value-serializer.h>
#include <v8-wasm.h>

#include <cstring>

#include "runtime/js/prefault.h"
#include "runtime/messaging/plain_reader.h"

namespace eddy::js {
namespace {

using Object = v8::Local<v8::Object>;
using Store = std::shared_ptr<v8::BackingStore>;

/// From this size, the receiver takes over the message's copy of a buffer instead of making
/// another.
constexpr std::size_t adoption_bytes = 16 << 10;

Hook<Value(v8::Local<v8::String> message)> make_clone_error;
/// Gives the plain data that is written in a host object's place.
Hook<Value(Object host, std::optional<Object> objects)> describe_host;
/// Transfers the listed objects, and gives the plain data that describes them.
Hook<Value(Object objects)> move_objects;
/// These two undo the two above.
Hook<Value(Value description, Value objects)> revive_host;
Hook<Value(Value descriptions)> revive_objects;

Slot host_key;  // Objects that have or inherit this symbol count as host objects.
Slot object_prototype;

// Non-zero once a plain object has been given that symbol. Until then, plain objects need no search for it.
Shared<std::uint8_t> plain_hosts(1);

enum HostTag : std::uint8_t { described, packed };

/// The ordinary, large buffer that `value` is or views, if any.
v8::Local<v8::ArrayBuffer> large_buffer_of(Value value) {
  if (value->IsArrayBufferView()) {
    const auto view = value.As<v8::ArrayBufferView>();
    if (!view->HasBuffer()) return {};
    value = view->Buffer();
  }
  if (!value->IsArrayBuffer()) return {};
  const auto buffer = value.As<v8::ArrayBuffer>();
  if (buffer->ByteLength() < adoption_bytes || buffer->IsResizableByUserJavaScript()) return {};
  return buffer;
}

}  // namespace

struct Message::Load {
  Buffer bytes;
  Buffer moved;  // The descriptions of the transferred objects, which are read first.
  std::vector<Store> buffers;
  std::vector<Store> shared_buffers;
  std::vector<v8::CompiledWasmModule> modules;
  std::vector<std::unique_ptr<Cargo>> cargo;

  [[nodiscard]] bool is_only_bytes() const noexcept {
    return moved.empty() && buffers.empty() && shared_buffers.empty() && modules.empty() && cargo.empty();
  }
};

class Message::Writer final : v8::ValueSerializer::Delegate {
 public:
  Writer(Realm& realm, Message& message, const Transfers& transfers)
      : realm_(realm),
        message_(message),
        transfers_(transfers),
        context_(realm.context()),
        host_key_(realm.get(host_key)),
        harmless_prototype_(plain_hosts.in(realm)[0] ? Value() : realm.get(object_prototype)),
        out_(realm.isolate(), this) {}

  bool write_message(Value value, Readers readers) {
    if (readers == Readers::many && !transfers_.buffers.empty()) {
      ThrowDataCloneError(realm_.name("An ArrayBuffer cannot be transferred to more than one receiver"));
      return false;
    }
    std::uint32_t id = 0;
    for (const auto buffer : transfers_.buffers) out_.TransferArrayBuffer(id++, buffer);
    Store copy;
    if (id == 0 && readers == Readers::one) copy = copy_large_buffer(value);
    if (!write(value)) return false;

    const std::string_view bytes = release();
    if (heap_.empty()) {
      std::memcpy(message_.reserve(bytes.size()), bytes.data(), bytes.size());
    } else {
      message_.load().bytes = std::move(heap_);
    }
    if (copy) message_.load().buffers.push_back(std::move(copy));
    return (id == 0 && !transfers_.objects) || transfer();
  }

 private:
  bool write(Value value) {
    out_.WriteHeader();
    return out_.WriteValue(context_, value).FromMaybe(false);
  }

  std::string_view release() {
    const auto [data, size] = out_.Release();
    heap_.commit(heap_.capacity() - heap_.size());
    heap_.truncate(size);
    return {reinterpret_cast<const char*>(data), size};
  }

  /// Has the serializer treat a copy as if it were transferred, which saves the receiver a second one.
  Store copy_large_buffer(Value value) {
    const auto buffer = large_buffer_of(value);
    if (buffer.IsEmpty()) return nullptr;
    Store copy = v8::ArrayBuffer::NewBackingStore(realm_.isolate(), buffer->ByteLength(),
                                                  v8::BackingStoreInitializationMode::kUninitialized,
                                                  v8::BackingStoreOnFailureMode::kReturnNull);
    if (!copy) return nullptr;
    prefault(copy->Data(), buffer->ByteLength());
    std::memcpy(copy->Data(), buffer->Data(), buffer->ByteLength());
    out_.TransferArrayBuffer(0, buffer);
    return copy;
  }

  bool transfer() {
    // A getter has had its chance to spoil what lib/ checked.
    for (const auto buffer : transfers_.buffers) {
      if (buffer->IsDetachable() && !buffer->WasDetached()) continue;
      ThrowDataCloneError(realm_.name("An ArrayBuffer is detached and could not be cloned"));
      return false;
    }
    if (transfers_.objects) {
      const Value descriptions =
          move_objects.call(realm_, v8::Undefined(realm_.isolate()), *transfers_.objects);
      const Transfers none;
      Writer writer(realm_, message_, none);
      if (descriptions.IsEmpty() || !writer.write(descriptions)) return false;
      message_.load().moved.append(writer.release());
    }
    for (const auto buffer : transfers_.buffers) {
      message_.load().buffers.push_back(buffer->GetBackingStore());
      if (buffer->Detach({}).IsNothing()) return false;
    }
    return true;
  }

  template <class List, class Item>
  static v8::Maybe<std::uint32_t> append(List& list, Item item) {
    list.push_back(std::move(item));
    return v8::Just(static_cast<std::uint32_t>(list.size() - 1));
  }

  void ThrowDataCloneError(v8::Local<v8::String> message) override {
    const Value error = make_clone_error.call(realm_, v8::Undefined(realm_.isolate()), message);
    if (!error.IsEmpty()) realm_.isolate()->ThrowException(error);
  }

  bool HasCustomHostObject(v8::Isolate*) override { return true; }
  v8::Maybe<bool> IsHostObject(v8::Isolate*, Object candidate) override {
    if (candidate->InternalFieldCount() > 0) return v8::Just(true);
    return candidate->GetPrototypeV2() == harmless_prototype_ ? v8::Just(false)
                                                              : candidate->Has(context_, host_key_);
  }

  v8::Maybe<bool> WriteHostObject(v8::Isolate* isolate, Object host) override {
    Wrapper* wrapper = Wrapper::unwrap(realm_, host);
    if (std::unique_ptr<Cargo> cargo = wrapper ? wrapper->pack() : nullptr) {
      out_.WriteUint32(packed);
      out_.WriteUint32(append(message_.load().cargo, std::move(cargo)).FromJust());
      return v8::Just(true);
    }
    const Value description = describe_host.call(realm_, v8::Undefined(isolate), host, transfers_.objects);
    if (description.IsEmpty()) return v8::Nothing<bool>();
    out_.WriteUint32(described);
    return out_.WriteValue(context_, description);
  }

  v8::Maybe<std::uint32_t> GetSharedArrayBufferId(v8::Isolate*,
                                                  v8::Local<v8::SharedArrayBuffer> buffer) override {
    return append(message_.load().shared_buffers, buffer->GetBackingStore());
  }

  v8::Maybe<std::uint32_t> GetWasmModuleTransferId(v8::Isolate*,
                                                   v8::Local<v8::WasmModuleObject> module) override {
    return append(message_.load().modules, module->GetCompiledModule());
  }

  void* ReallocateBufferMemory(void* old, std::size_t size, std::size_t* actual) override {
    if (!old && size <= sizeof scratch_) {
      *actual = sizeof scratch_;
      return scratch_;
    }
    if (old == scratch_) {
      heap_.append({scratch_, sizeof scratch_});
    } else {
      heap_.commit(heap_.capacity() - heap_.size());
    }
    if (!heap_.try_reserve(size - heap_.size())) return nullptr;
    *actual = heap_.capacity();
    return heap_.data();
  }
  void FreeBufferMemory(void*) override {}

  Realm& realm_;
  Message& message_;
  const Transfers& transfers_;
  v8::Local<v8::Context> context_;
  Value host_key_;
  Value harmless_prototype_;
  char scratch_[1024];
  Buffer heap_;
  v8::ValueSerializer out_;
};

class Message::Reader final : v8::ValueDeserializer::Delegate {
 public:
  Reader(Realm& realm, const Load* load, std::string_view bytes, Value objects)
      : realm_(realm),
        load_(load),
        objects_(objects),
        in_(realm.isolate(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), this) {}

  void accept_buffers() {
    std::uint32_t id = 0;
    for (const Store& store : load_->buffers)
      in_.TransferArrayBuffer(id++, v8::ArrayBuffer::New(realm_.isolate(), store));
  }

  Value read() {
    const auto context = realm_.context();
    return in_.ReadHeader(context).FromMaybe(false) ? in_.ReadValue(context).FromMaybe(Value()) : Value();
  }

 private:
  v8::MaybeLocal<v8::Object> ReadHostObject(v8::Isolate* isolate) override {
    const v8::Isolate::AllowJavascriptExecutionScope allowed(isolate);
    std::uint32_t tag = 0;
    if (!in_.ReadUint32(&tag)) return {};
    Value host;
    if (std::uint32_t index = 0; tag == packed && in_.ReadUint32(&index)) {
      host = load_->cargo[index]->unpack(realm_);
    } else if (Value description; in_.ReadValue(realm_.context()).ToLocal(&description)) {
      host = revive_host.call(realm_, v8::Undefined(isolate), description, objects_);
    }
    return !host.IsEmpty() && host->IsObject() ? host.As<v8::Object>() : Object();
  }

  v8::MaybeLocal<v8::SharedArrayBuffer> GetSharedArrayBufferFromId(v8::Isolate* isolate,
                                                                   std::uint32_t id) override {
    return v8::SharedArrayBuffer::New(isolate, load_->shared_buffers[id]);
  }

  v8::MaybeLocal<v8::WasmModuleObject> GetWasmModuleFromId(v8::Isolate* isolate, std::uint32_t id) override {
    return v8::WasmModuleObject::FromCompiledModule(isolate, load_->modules[id]);
  }

  Realm& realm_;
  const Load* load_;
  Value objects_;
  v8::ValueDeserializer in_;
};

Message::Load& Message::load() {
  if (!load_) load_ = std::make_shared<Load>();
  return *load_;
}

char* Message::reserve(std::size_t size) {
  if (size <= sizeof inline_) {
    inline_size_ = static_cast<std::uint8_t>(size);
    return inline_;
  }
  Buffer& bytes = load().bytes;
  bytes.prepare(size);
  bytes.commit(size);
  return bytes.data();
}

std::string_view Message::bytes() const noexcept {
  return load_ && !load_->bytes.empty() ? load_->bytes.view() : std::string_view(inline_, inline_size_);
}

std::optional<Message> Message::write(Realm& realm, Value value, const Transfers& transfers,
                                      Readers readers) {
  std::optional<Message> result(std::in_place);
  Message& message = *result;
  const bool alone = transfers.buffers.empty() && !transfers.objects;
  if (double number = 0; alone && from_js(realm, value, number)) {
    message.kind_ = Kind::number;
    std::memcpy(message.inline_, &number, sizeof number);
  } else if (alone && value->IsString()) {
    const auto text = value.As<v8::String>();
    const auto length = static_cast<std::uint32_t>(text->Length());
    message.kind_ = text->IsOneByte() ? Kind::latin1 : Kind::utf16;
    if (message.kind_ == Kind::latin1) {
      text->WriteOneByteV2(realm.isolate(), 0, length,
                           reinterpret_cast<std::uint8_t*>(message.reserve(length)));
    } else {
      text->WriteV2(realm.isolate(), 0, length,
                    reinterpret_cast<std::uint16_t*>(message.reserve(std::size_t{2} * length)));
    }
  } else if (alone && value->IsNullOrUndefined()) {
    message.kind_ = value->IsNull() ? Kind::null : Kind::undefined;
  } else if (alone && value->IsBoolean()) {
    message.kind_ = value->IsTrue() ? Kind::yes : Kind::no;
  } else {
    message.kind_ = Kind::graph;
    if (!Writer(realm, message, transfers).write_message(value, readers)) result.reset();
  }
  return result;
}

Value Message::read_string(Realm& realm) const {
  using v8::String;
  const std::string_view text = bytes();
  if (kind_ == Kind::latin1) return to_js(realm, Latin1View{text});
  return to_js(realm,
               String::NewFromTwoByte(realm.isolate(), reinterpret_cast<const std::uint16_t*>(text.data()),
                                      v8::NewStringType::kNormal, static_cast<int>(text.size() / 2)));
}

Message::Contents Message::read(Realm& realm) const {
  v8::Isolate* isolate = realm.isolate();
  const Value nothing = v8::Undefined(isolate);
  switch (kind_) {
    case Kind::end:
    case Kind::undefined:
      return {nothing, nothing};
    case Kind::null:
      return {v8::Null(isolate), nothing};
    case Kind::yes:
    case Kind::no:
      return {to_js(realm, kind_ == Kind::yes), nothing};
    case Kind::number: {
      double number = 0;
      std::memcpy(&number, inline_, sizeof number);
      return {to_js(realm, number), nothing};
    }
    case Kind::latin1:
    case Kind::utf16:
      return {read_string(realm), nothing};
    case Kind::graph:
      break;
  }
  if (!load_ || load_->is_only_bytes()) {
    if (const Value value = read_plain_data(realm, bytes()); !value.IsEmpty()) return {value, nothing};
  }
  Value objects = nothing;
  if (load_ && !load_->moved.empty()) {
    objects = Reader(realm, load_.get(), load_->moved.view(), nothing).read();
    if (!objects.IsEmpty()) objects = revive_objects.call(realm, nothing, objects);
    if (objects.IsEmpty()) return {};
  }
  Reader reader(realm, load_.get(), bytes(), objects);
  if (load_) reader.accept_buffers();
  return {reader.read(), objects};
}

namespace {

v8::MaybeLocal<v8::Value> clone(Realm& realm, Value value,
                                std::optional<std::vector<v8::Local<v8::ArrayBuffer>>> buffers,
                                std::optional<Object> objects) {
  Message::Transfers transfers{.objects = objects};
  if (buffers) transfers.buffers = *std::move(buffers);
  const std::optional<Message> message = Message::write(realm, value, transfers);
  return message ? message->read(realm).value : Value();
}

void set_host_key(Realm& realm, v8::Local<v8::Symbol> key) {
  realm.set(host_key, key);
  realm.set(object_prototype, v8::Object::New(realm.isolate())->GetPrototypeV2());
}

struct Marks {
  explicit Marks(Realm& realm)
      : untransferable(realm.isolate(),
                       v8::Private::ForApi(realm.isolate(), realm.name("eddy:untransferable"))) {}
  v8::Global<v8::Private> untransferable;
};

void forbid_transfer(Realm& realm, Object object) {
  // ArrayBuffer.prototype.transfer then needs a key that nobody has.
  if (object->IsArrayBuffer()) object.As<v8::ArrayBuffer>()->SetDetachKey(v8::Symbol::New(realm.isolate()));
  std::ignore = object->SetPrivate(realm.context(), realm.state<Marks>().untransferable.Get(realm.isolate()),
                                   v8::True(realm.isolate()));
}

bool is_transfer_forbidden(Realm& realm, Object object) {
  return object->HasPrivate(realm.context(), realm.state<Marks>().untransferable.Get(realm.isolate()))
      .FromMaybe(false);
}

/// False for the memory of a WebAssembly instance.
bool can_detach(v8::Local<v8::ArrayBuffer> buffer) { return buffer->IsDetachable(); }

EDDY_BINDING(cloning, b) {
  Binding::reserve(host_key);
  Binding::reserve(object_prototype);
  b.shared("plainHosts", plain_hosts);
  b.function<&set_host_key>("setHostKey");
  b.hook("setCloneErrorFactory", make_clone_error);
  b.hook("setHostDescriber", describe_host);
  b.hook("setObjectMover", move_objects);
  b.hook("setHostReviver", revive_host);
  b.hook("setObjectsReviver", revive_objects);
  b.function<&clone>("clone");
  b.function<&forbid_transfer>("forbidTransfer");
  b.function<&is_transfer_forbidden>("isTransferForbidden");
  b.function<&can_detach>("canDetach");
}

}  // namespace
}  // namespace eddy::js
