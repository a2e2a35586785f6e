#include "runtime/js/convert.h"

#include <algorithm>

#include "runtime/js/js.h"
#include "runtime/strings/encodings.h"

namespace eddy::js {
namespace {

Hook<Value(const char* category, int code, std::string symbol, const char* operation, std::string message)>
    make_error;

EDDY_BINDING(native_errors, b) { b.hook("setErrorFactory", make_error); }

}  // namespace

bool Convert<std::string>::read(Realm& realm, Value value, std::string& out) {
  Data text;
  if (!value->IsString() || !from_js(realm, value, text)) return false;
  out = text.view();
  return true;
}

Value Convert<std::string>::write(Realm& realm, std::string_view utf8) {
  return to_js(realm, strings::read(realm, utf8, strings::Encoding::utf8));
}

std::string utf8_of(Realm& realm, Value value) {
  std::string text;
  std::ignore = from_js(realm, value, text);
  return text;
}

Value Convert<Error>::write(Realm& realm, const Error& error) {
  return make_error.call(realm, v8::Undefined(realm.isolate()), error.code.category().name(),
                         error.code.value(), error.symbol(), error.operation, error.code.message());
}

namespace detail {

std::string join_types(const char* open, std::initializer_list<TypeName> types, const char* separator,
                       const char* close) {
  std::string text = open;
  for (const TypeName& type : types) text += (&type == types.begin() ? "" : separator) + type();
  return text + close;
}

Value new_array(Realm& realm, std::span<Value> items) {
  if (std::ranges::any_of(items, &Value::IsEmpty)) return {};
  return v8::Array::New(realm.isolate(), items.data(), items.size());
}

std::string describe_field(const char* name, TypeName type) {
  const std::string text = type();
  return name + ((text.ends_with("| undefined") ? "?: " : ": ") + text) + "; ";
}

bool get_field(Realm& realm, Value object, const char* name, Value& out) {
  return object.As<v8::Object>()->Get(realm.context(), realm.name(name)).ToLocal(&out);
}

bool set_field(Realm& realm, v8::Local<v8::Object> object, const char* name, Value value) {
  return !value.IsEmpty() && object->CreateDataProperty(realm.context(), realm.name(name), value).IsJust();
}

}  // namespace detail
}  // namespace eddy::js
