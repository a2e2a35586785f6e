#include "runtime/js/bytes.h"

#include <cstdlib>

#include "runtime/js/buffer_sweep.h"
#include "runtime/strings/encodings.h"

namespace eddy::js {
namespace {

// Sharing a backing store costs about as much as copying this many bytes.
constexpr std::size_t copy_limit_bytes = 2048;

// Text this short is mostly ASCII, and V8 copies it out sooner than it lends it: see "new URL".
constexpr std::size_t short_length = 256;

// Above this length, measuring a string first costs less than reserving for its worst case.
constexpr std::size_t measure_threshold = std::size_t{1} << 20;

template <class Store>
std::span<char> whole(Store store) {
  return {static_cast<char*>(store->Data()), store->ByteLength()};
}

std::shared_ptr<v8::BackingStore> backing_store(Value value) {
  if (value->IsArrayBufferView()) return value.As<v8::ArrayBufferView>()->Buffer()->GetBackingStore();
  if (value->IsArrayBuffer()) return value.As<v8::ArrayBuffer>()->GetBackingStore();
  return value.As<v8::SharedArrayBuffer>()->GetBackingStore();
}

bool buffer_memory(Value value, std::span<char>& out) {
  if (value->IsArrayBuffer()) {
    out = whole(value.As<v8::ArrayBuffer>());
  } else if (value->IsSharedArrayBuffer()) {
    out = whole(value.As<v8::SharedArrayBuffer>());
  } else {
    return false;
  }
  return true;
}

bool can_shrink(const v8::BackingStore& store) {
  return store.IsResizableByUserJavaScript() && !store.IsShared();
}

}  // namespace

namespace detail {

bool borrow(Value value, std::span<char> storage, std::string_view& out) {
  std::span<char> memory;
  if (value->IsArrayBufferView()) {
    // A tiny typed array lives on V8's heap, and copying it is far cheaper than giving it a buffer.
    const auto contents = value.As<v8::ArrayBufferView>()->GetContents(
        {reinterpret_cast<std::uint8_t*>(storage.data()), storage.size()});
    memory = {reinterpret_cast<char*>(contents.data()), contents.size()};
  } else if (!buffer_memory(value, memory)) {
    return false;
  }
  out = memory.empty() ? std::string_view("") : std::string_view(memory.data(), memory.size());
  return true;
}

Bytes retain(Value source, std::string_view view) {
  if (view.size() > copy_limit_bytes && !source->IsString()) {
    if (auto store = backing_store(source); !can_shrink(*store)) return {view, std::move(store)};
  }
  return Bytes::copy(view);
}

}  // namespace detail

bool Data::read(Realm& realm, Value value) {
  source_ = value;
  if (!value->IsString()) return detail::borrow(value, storage_, view_);
  const auto text = value.As<v8::String>();
  const auto length = static_cast<std::size_t>(text->Length());
  if (length <= short_length && text->IsOneByte()) {
    text->WriteOneByteV2(realm.isolate(), 0, length, reinterpret_cast<std::uint8_t*>(storage_));
    view_ = {storage_, length};
    if (eddy::text::is_ascii(view_)) return true;
  }
  const std::size_t capacity = length > measure_threshold ? strings::utf8_length(realm, text) : 3 * length;
  char* utf8 = room(capacity);
  view_ = {utf8, strings::write_utf8(realm, text, {utf8, capacity}).bytes_written};
  return true;
}

bool Latin1::read(Realm& realm, Value value) {
  if (!value->IsString()) return false;
  const auto text = value.As<v8::String>();
  const auto length = static_cast<std::uint32_t>(text->Length());
  char* bytes = room(length);
  text->WriteOneByteV2(realm.isolate(), 0, length, reinterpret_cast<std::uint8_t*>(bytes));
  view_ = {bytes, length};
  return true;
}

bool MutableBytes::read(Realm&, Value value) {
  if (!value->IsArrayBufferView()) return buffer_memory(value, span_);
  const auto view = value.As<v8::ArrayBufferView>();
  std::uint8_t copy[64];
  const auto contents = view->GetContents({copy, sizeof copy});
  if (contents.empty()) return true;
  // A tiny typed array lives on V8's heap, where it may move, until it is asked for its buffer.
  void* const memory = contents.data() == copy ? view->Buffer()->Data() : contents.data();
  span_ = {static_cast<char*>(memory), contents.size()};
  return true;
}

bool HeldBytes::read(Realm& realm, Value value) {
  if (!MutableBytes::read(realm, value)) return false;
  store_ = backing_store(value);
  return !can_shrink(*store_);
}

bool Convert<Bytes>::read(Realm& realm, Value value, Bytes& out) {
  Data data;
  if (!data.read(realm, value)) return false;
  out = data.retain();
  return true;
}

Value Convert<Latin1View>::write(Realm& realm, Latin1View text) {
  if (text.bytes.size() > v8::String::kMaxLength) {
    throw_string_too_long(realm);
    return {};
  }
  return v8::String::NewFromOneByte(realm.isolate(), reinterpret_cast<const std::uint8_t*>(text.bytes.data()),
                                    v8::NewStringType::kNormal, static_cast<int>(text.bytes.size()))
      .ToLocalChecked();
}

Value Convert<Copied>::write(Realm& realm, Copied data) {
  const auto buffer = v8::ArrayBuffer::New(realm.isolate(), data.bytes.size(),
                                           v8::BackingStoreInitializationMode::kUninitialized);
  data.bytes.copy(static_cast<char*>(buffer->Data()), data.bytes.size());
  return buffer;
}

Value Convert<Buffer>::write(Realm& realm, Buffer buffer) {
  if (buffer.empty()) return v8::ArrayBuffer::New(realm.isolate(), 0);
  // The collector is told only of the size, so little more than that may stay allocated.
  if (buffer.capacity() > buffer.size() + buffer.size() / 4 + 64) buffer.shrink_to_fit();
  const std::size_t size = buffer.size();
  const auto free = [](void* data, std::size_t, void*) { std::free(data); };
  BufferSweep::count(size);
  return v8::ArrayBuffer::New(realm.isolate(),
                              v8::ArrayBuffer::NewBackingStore(buffer.release(), size, free, nullptr));
}

void throw_string_too_long(Realm& realm) {
  static_assert(v8::String::kMaxLength == 0x1fffffe8);
  realm.throw_error(ErrorKind::error, "ERR_STRING_TOO_LONG",
                    "Cannot create a string longer than 0x1fffffe8 characters");
}

}  // namespace eddy::js
