// V8's structured clone as a wire format, for the `v8` module.

#include <v8-value-serializer.h>

#include <cstdlib>

#include "runtime/js/buffer_sweep.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {

using Object = v8::Local<v8::Object>;

// Each is called on a Writer or Reader.
Hook<Value(v8::Local<v8::String> message)> make_clone_error;
Hook<void(Object)> write_host_object;
Hook<std::uint32_t(Object)> shared_buffer_id;
Hook<Object()> read_host_object;

class Writer : public Wrapper, v8::ValueSerializer::Delegate {
 public:
  explicit Writer(Realm& realm) : Wrapper(realm), out_(realm.isolate(), this) {}

  void header() { out_.WriteHeader(); }
  bool value(Value value) { return out_.WriteValue(realm().context(), value).FromMaybe(false); }
  void uint32(std::uint32_t number) { out_.WriteUint32(number); }
  void uint64(std::uint32_t high, std::uint32_t low) { out_.WriteUint64(std::uint64_t{high} << 32 | low); }
  void real(double number) { out_.WriteDouble(number); }
  void bytes(const ByteView& data) { out_.WriteRawBytes(data.view().data(), data.size()); }
  void transfer(std::uint32_t id, v8::Local<v8::ArrayBuffer> buffer) { out_.TransferArrayBuffer(id, buffer); }
  void treat_views_as_host_objects(bool on) { out_.SetTreatArrayBufferViewsAsHostObjects(on); }

  v8::Local<v8::ArrayBuffer> release() {
    const auto [data, size] = out_.Release();
    const auto free = [](void* memory, std::size_t, void*) { std::free(memory); };
    BufferSweep::count(size);
    return v8::ArrayBuffer::New(realm().isolate(),
                                v8::ArrayBuffer::NewBackingStore(data, size, free, nullptr));
  }

 private:
  void ThrowDataCloneError(v8::Local<v8::String> message) override {
    if (const Value error = make_clone_error.call(realm(), object(), message); !error.IsEmpty()) {
      realm().isolate()->ThrowException(error);
    }
  }

  v8::Maybe<bool> WriteHostObject(v8::Isolate*, Object host) override {
    return write_host_object.call(realm(), object(), host).IsEmpty() ? v8::Nothing<bool>() : v8::Just(true);
  }

  v8::Maybe<std::uint32_t> GetSharedArrayBufferId(v8::Isolate*,
                                                  v8::Local<v8::SharedArrayBuffer> buffer) override {
    const Value id = shared_buffer_id.call(realm(), object(), buffer);
    return id.IsEmpty() ? v8::Nothing<std::uint32_t>() : id->Uint32Value(realm().context());
  }

  v8::ValueSerializer out_;
};

class Reader : public Wrapper, v8::ValueDeserializer::Delegate {
 public:
  Reader(Realm& realm, Bytes input)
      : Wrapper(realm),
        input_(std::move(input)),
        in_(realm.isolate(), reinterpret_cast<const std::uint8_t*>(input_.data()), input_.size(), this) {}

  bool header() { return in_.ReadHeader(realm().context()).FromMaybe(false); }
  [[nodiscard]] std::uint32_t version() const { return in_.GetWireFormatVersion(); }
  v8::MaybeLocal<v8::Value> value() { return in_.ReadValue(realm().context()); }
  void transfer(std::uint32_t id, v8::Local<v8::ArrayBuffer> buffer) { in_.TransferArrayBuffer(id, buffer); }

  // These give nothing when the input has run out.
  std::optional<std::uint32_t> uint32() { return read(&v8::ValueDeserializer::ReadUint32); }
  std::optional<double> real() { return read(&v8::ValueDeserializer::ReadDouble); }
  std::optional<std::pair<std::uint32_t, std::uint32_t>> uint64() {
    const std::optional<std::uint64_t> number = read(&v8::ValueDeserializer::ReadUint64);
    if (!number) return {};
    return std::pair<std::uint32_t, std::uint32_t>(*number >> 32, *number);
  }

  /// Skips `size` bytes, and says where they start.
  std::optional<std::size_t> skip(std::size_t size) {
    const void* start = nullptr;
    if (!in_.ReadRawBytes(size, &start)) return {};
    return static_cast<const char*>(start) - input_.data();
  }

 private:
  template <class T>
  std::optional<T> read(bool (v8::ValueDeserializer::*method)(T*)) {
    T number{};
    return (in_.*method)(&number) ? std::optional(number) : std::nullopt;
  }

  v8::MaybeLocal<v8::Object> ReadHostObject(v8::Isolate* isolate) override {
    const v8::Isolate::AllowJavascriptExecutionScope allowed(isolate);
    const Value host = read_host_object.call(realm(), object());
    return !host.IsEmpty() && host->IsObject() ? host.As<v8::Object>() : Object();
  }

  Bytes input_;
  v8::ValueDeserializer in_;
};

std::unique_ptr<Writer> create_writer(Realm& realm) { return std::make_unique<Writer>(realm); }

std::unique_ptr<Reader> create_reader(Realm& realm, const ByteView& input) {
  return std::make_unique<Reader>(realm, input.retain());
}

EDDY_BINDING(serialize, b) {
  b.hook("setCloneErrorFactory", make_clone_error);
  b.hook("setHostObjectWriter", write_host_object);
  b.hook("setSharedBufferNumberer", shared_buffer_id);
  b.hook("setHostObjectReader", read_host_object);
  b.function<&create_writer>("createWriter");
  b.type<Writer>("Writer")
      .method<&Writer::header>("header")
      .method<&Writer::value>("value")
      .method<&Writer::uint32>("uint32")
      .method<&Writer::uint64>("uint64")
      .method<&Writer::real>("real")
      .method<&Writer::bytes>("bytes")
      .method<&Writer::transfer>("transfer")
      .method<&Writer::treat_views_as_host_objects>("treatViewsAsHostObjects")
      .method<&Writer::release>("release");
  b.function<&create_reader>("createReader");
  b.type<Reader>("Reader")
      .method<&Reader::header>("header")
      .method<&Reader::version>("version")
      .method<&Reader::value>("value")
      .method<&Reader::transfer>("transfer")
      .method<&Reader::uint32>("uint32")
      .method<&Reader::uint64>("uint64")
      .method<&Reader::real>("real")
      .method<&Reader::skip>("skip");
}

}  // namespace
}  // namespace eddy::js
