// What V8 knows about a value or the stack, and JavaScript cannot ask.
#include <unicode/uchar.h>
#include <unicode/utf8.h>
#include <v8-debug.h>
#include <v8-exception.h>
#include <v8-external.h>
#include <v8-message.h>
#include <v8-promise.h>
#include <v8-proxy.h>

#include <charconv>

#include "runtime/js/js.h"

namespace eddy::js {
namespace {

using Object = v8::Local<v8::Object>;

template <bool (v8::Value::*... tests)() const>
bool is(Value value) {
  return (((*value)->*tests)() || ...);
}

std::string_view promise_state(v8::Local<v8::Promise> promise) {
  if (promise->State() == v8::Promise::kPending) return "pending";
  return promise->State() == v8::Promise::kRejected ? "rejected" : "fulfilled";
}

std::optional<Value> promise_result(v8::Local<v8::Promise> promise) {
  if (promise->State() == v8::Promise::kPending) return std::nullopt;
  return promise->Result();
}

void mark_as_handled(v8::Local<v8::Promise> promise) { promise->MarkAsHandled(); }

// Null for a revoked proxy.
template <Value (v8::Proxy::*part)()>
std::optional<Value> proxy_part(Value value) {
  if (!value->IsProxy()) return std::nullopt;
  return ((*value.As<v8::Proxy>())->*part)();
}

// The items of a collection or of its iterator, and whether they alternate between keys and values.
std::pair<v8::Local<v8::Array>, bool> preview_entries(Realm& realm, Object collection) {
  bool paired = false;
  v8::Local<v8::Array> items;
  if (!collection->PreviewEntries(&paired).ToLocal(&items)) items = v8::Array::New(realm.isolate());
  return {items, paired};
}

v8::Local<v8::String> constructor_name(Object object) { return object->GetConstructorName(); }

v8::MaybeLocal<v8::Array> own_non_index_keys(Realm& realm, Object object, bool include_hidden) {
  return object->GetPropertyNames(realm.context(), v8::KeyCollectionMode::kOwnOnly,
                                  include_hidden ? v8::ALL_PROPERTIES : v8::ONLY_ENUMERABLE,
                                  v8::IndexFilter::kSkipIndices);
}

std::string external_address(Value value) {
  if (!value->IsExternal()) return {};
  const auto address =
      reinterpret_cast<std::uintptr_t>(value.As<v8::External>()->Value(v8::kExternalPointerTypeTagDefault));
  char digits[2 * sizeof address];
  return {digits, std::to_chars(digits, std::end(digits), address, 16).ptr};
}

bool same_bytes(const ByteView& left, const ByteView& right) { return left.view() == right.view(); }

// After Unicode's annex 11, with ambiguous characters narrow.
int columns_of(UChar32 code_point) {
  if (code_point < 0x7f) return code_point >= ' ' ? 1 : 0;
  const auto width = u_getIntPropertyValue(code_point, UCHAR_EAST_ASIAN_WIDTH);
  if (width == U_EA_FULLWIDTH || width == U_EA_WIDE) return 2;
  if (u_hasBinaryProperty(code_point, UCHAR_EMOJI_PRESENTATION)) return 2;
  constexpr UChar32 soft_hyphen = 0xAD;
  constexpr auto invisible = U_GC_CC_MASK | U_GC_CF_MASK | U_GC_ME_MASK | U_GC_MN_MASK;
  return code_point != soft_hyphen && (U_GET_GC_MASK(code_point) & invisible) != 0 ? 0 : 1;
}

std::size_t column_width(const Data& text) {
  const std::string_view utf8 = text.view();
  std::size_t columns = 0;
  for (std::size_t at = 0; at < utf8.size();) {
    UChar32 code_point = 0;
    U8_NEXT_OR_FFFD(utf8.data(), at, utf8.size(), code_point);
    columns += columns_of(code_point);
  }
  return columns;
}

// Function name, script id, script name, line and column, both counted from 1.
using CallSite = std::tuple<Value, int, Value, int, int>;

std::vector<CallSite> call_sites(Realm& realm, int count) {
  const auto or_empty = [&](v8::Local<v8::String> text) -> Value {
    return text.IsEmpty() ? v8::String::Empty(realm.isolate()) : text;
  };
  const auto trace = v8::StackTrace::CurrentStackTrace(realm.isolate(), count);
  std::vector<CallSite> sites;
  for (int index = 0; index < trace->GetFrameCount(); ++index) {
    const auto frame = trace->GetFrame(realm.isolate(), index);
    sites.emplace_back(or_empty(frame->GetFunctionName()), frame->GetScriptId(),
                       or_empty(frame->GetScriptName()), frame->GetLineNumber(), frame->GetColumn());
  }
  return sites;
}

// The line of source on which an object's captured stack starts, and the position in it.
std::optional<std::pair<Value, int>> source_at_stack_top(Realm& realm, Object holder) {
  const auto message = v8::Exception::CreateMessage(realm.isolate(), holder);
  v8::Local<v8::String> line;
  if (!message->GetSourceLine(realm.context()).ToLocal(&line)) return std::nullopt;
  return std::pair<Value, int>(line, message->GetStartColumn());
}

EDDY_BINDING(util, b) {
  using V = v8::Value;
  b.function<&is<&V::IsArgumentsObject>>("isArgumentsObject");
  b.function<&is<&V::IsArrayBuffer>>("isArrayBuffer");
  b.function<&is<&V::IsAsyncFunction>>("isAsyncFunction");
  b.function<&is<&V::IsBigIntObject>>("isBigIntObject");
  b.function<&is<&V::IsBooleanObject>>("isBooleanObject");
  b.function<&is<&V::IsDate>>("isDate");
  b.function<&is<&V::IsExternal>>("isExternal");
  b.function<&is<&V::IsGeneratorFunction>>("isGeneratorFunction");
  b.function<&is<&V::IsGeneratorObject>>("isGeneratorObject");
  b.function<&is<&V::IsMap>>("isMap");
  b.function<&is<&V::IsMapIterator>>("isMapIterator");
  b.function<&is<&V::IsModuleNamespaceObject>>("isModuleNamespaceObject");
  b.function<&is<&V::IsNativeError>>("isNativeError");
  b.function<&is<&V::IsNumberObject>>("isNumberObject");
  b.function<&is<&V::IsPromise>>("isPromise");
  b.function<&is<&V::IsProxy>>("isProxy");
  b.function<&is<&V::IsRegExp>>("isRegExp");
  b.function<&is<&V::IsSet>>("isSet");
  b.function<&is<&V::IsSetIterator>>("isSetIterator");
  b.function<&is<&V::IsSharedArrayBuffer>>("isSharedArrayBuffer");
  b.function<&is<&V::IsStringObject>>("isStringObject");
  b.function<&is<&V::IsSymbolObject>>("isSymbolObject");
  b.function<&is<&V::IsWeakMap>>("isWeakMap");
  b.function<&is<&V::IsWeakSet>>("isWeakSet");
  b.function<&is<&V::IsArrayBuffer, &V::IsSharedArrayBuffer>>("isAnyArrayBuffer");
  b.function<&is<&V::IsNumberObject, &V::IsStringObject, &V::IsBooleanObject, &V::IsBigIntObject,
                 &V::IsSymbolObject>>("isBoxedPrimitive");

  b.function<&promise_state>("promiseState");
  b.function<&promise_result>("promiseResult");
  b.function<&mark_as_handled>("markAsHandled");
  b.function<&proxy_part<&v8::Proxy::GetTarget>>("proxyTarget");
  b.function<&proxy_part<&v8::Proxy::GetHandler>>("proxyHandler");
  b.function<&preview_entries>("previewEntries");
  b.function<&constructor_name>("constructorName");
  b.function<&own_non_index_keys>("ownNonIndexKeys");
  b.function<&external_address>("externalAddress");
  b.function<&same_bytes>("sameBytes");
  b.function<&column_width>("columnWidth");
  b.function<&call_sites>("callSites");
  b.function<&source_at_stack_top>("sourceAtStackTop");
}

}  // namespace
}  // namespace eddy::js
