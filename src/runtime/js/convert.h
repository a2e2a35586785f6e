#pragma once

#include <v8-container.h>

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/js/realm.h"

namespace eddy::js {

/// How a C++ type crosses into JavaScript and back. A specialisation has:
///
///   static std::string type();               its TypeScript type
///   static bool read(Realm&, Value, T&);     for arguments: false if the value has the wrong type
///   static Value write(Realm&, T);           for results: empty if it threw
template <class T>
struct Convert;

template <class T>
Value to_js(Realm& realm, T&& value) {
  return Convert<std::decay_t<T>>::write(realm, std::forward<T>(value));
}

template <class T>
[[nodiscard]] bool from_js(Realm& realm, Value value, T& out) {
  return Convert<T>::read(realm, value, out);
}

using TypeName = std::string (*)();

namespace detail {
std::string join_types(const char* open, std::initializer_list<TypeName> types, const char* separator,
                       const char* close);
Value new_array(Realm& realm, std::span<Value> items);
}  // namespace detail

template <>
struct Convert<void> {
  static std::string type() { return "void"; }
};

template <>
struct Convert<bool> {
  static std::string type() { return "boolean"; }
  static bool read(Realm&, Value value, bool& out) { return (out = value->IsTrue()) || value->IsFalse(); }
  static Value write(Realm& realm, bool value) { return v8::Boolean::New(realm.isolate(), value); }
};

template <>
struct Convert<double> {
  static std::string type() { return "number"; }
  static bool read(Realm&, Value value, double& out) {
    using Internals = v8::internal::Internals;
    // Small integers are most arguments, and V8 has no inline accessor for them.
    const auto word = v8::internal::ValueHelper::ValueAsAddress(*value);
    if (!Internals::HasHeapObjectTag(word)) [[likely]] {
      out = Internals::SmiValue(word);
      return true;
    }
    if (!value->IsNumber()) return false;
    out = value.As<v8::Number>()->Value();
    return true;
  }
  static Value write(Realm& realm, double value) { return v8::Number::New(realm.isolate(), value); }
};

template <class T>
  requires(std::is_integral_v<T> || std::is_enum_v<T>)
struct Convert<T> {
  using Integer =
      typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;

  static std::string type() { return "number"; }
  static bool read(Realm& realm, Value value, T& out) {
    using Internals = v8::internal::Internals;
    if (const auto word = v8::internal::ValueHelper::ValueAsAddress(*value);
        !Internals::HasHeapObjectTag(word)) [[likely]] {
      const auto integer = static_cast<Integer>(Internals::SmiValue(word));
      out = static_cast<T>(integer);
      return std::cmp_equal(+integer, Internals::SmiValue(word));
    }
    constexpr double safe = 1ULL << 53;
    constexpr double min = std::max<double>(std::numeric_limits<Integer>::min(), -safe);
    constexpr double max = std::min<double>(static_cast<double>(std::numeric_limits<Integer>::max()), safe);
    double number = 0;
    if (!from_js(realm, value, number) || !(number >= min && number <= max)) return false;
    const auto integer = static_cast<Integer>(number);
    out = static_cast<T>(integer);
    return static_cast<double>(integer) == number;
  }
  static Value write(Realm& realm, T value) {
    return v8::Number::New(realm.isolate(), static_cast<double>(static_cast<Integer>(value)));
  }
};

template <>
struct Convert<std::string> {
  static std::string type() { return "string"; }
  static bool read(Realm& realm, Value value, std::string& out);
  static Value write(Realm& realm, std::string_view utf8);
};
template <>
struct Convert<std::string_view> : Convert<std::string> {};
template <>
struct Convert<const char*> : Convert<std::string> {};

/// Empty if `value` is not a string.
[[nodiscard]] std::string utf8_of(Realm& realm, Value value);

/// An Error becomes what Node would throw: see lib/internal/errors/native.ts.
template <>
struct Convert<Error> {
  static std::string type() { return "Error"; }
  static Value write(Realm& realm, const Error& error);
};

template <class T, class E>
struct Convert<Result<T, E>> {
  static std::string type() { return Convert<T>::type(); }
  static Value write(Realm& realm, Result<T, E> result) {
    if (!result) [[unlikely]] {
      if (const Value error = to_js(realm, result.error()); !error.IsEmpty())
        realm.isolate()->ThrowException(error);
      return {};
    }
    if constexpr (std::is_void_v<T>) {
      return v8::Undefined(realm.isolate());
    } else {
      return to_js(realm, *std::move(result));
    }
  }
};

/// A negative errno.
inline int status(const Error& error) noexcept { return -error.code.value(); }

/// A system call's outcome as a number, for lib/ to word the error: the value, or 0, or a negative errno.
template <class T>
double status(const Result<T>& result) {
  if (!result) return status(result.error());
  if constexpr (std::is_void_v<T>) {
    return 0;
  } else {
    return static_cast<double>(*result);
  }
}

namespace detail {
// Each overload names a kind of V8 value, and tests for it.
struct Kind {
  const char* type;
  bool (v8::Value::*test)() const;
};
constexpr Kind kind_of(v8::Value*) { return {"unknown", nullptr}; }
constexpr Kind kind_of(v8::String*) { return {"string", &v8::Value::IsString}; }
constexpr Kind kind_of(v8::Symbol*) { return {"symbol", &v8::Value::IsSymbol}; }
constexpr Kind kind_of(v8::BigInt*) { return {"bigint", &v8::Value::IsBigInt}; }
constexpr Kind kind_of(v8::Object*) { return {"object", &v8::Value::IsObject}; }
constexpr Kind kind_of(v8::Array*) { return {"unknown[]", &v8::Value::IsArray}; }
constexpr Kind kind_of(v8::Function*) { return {"Function", &v8::Value::IsFunction}; }
constexpr Kind kind_of(v8::Promise*) { return {"Promise<unknown>", &v8::Value::IsPromise}; }
constexpr Kind kind_of(v8::ArrayBuffer*) { return {"ArrayBuffer", &v8::Value::IsArrayBuffer}; }
constexpr Kind kind_of(v8::ArrayBufferView*) { return {"ArrayBufferView", &v8::Value::IsArrayBufferView}; }
template <class T>
Kind kind_of(T*) = delete;
}  // namespace detail

template <class T>
struct Convert<v8::Local<T>> {
  static constexpr detail::Kind kind = detail::kind_of(static_cast<T*>(nullptr));

  static std::string type() { return kind.type; }
  static bool read(Realm&, Value value, v8::Local<T>& out) {
    if constexpr (!std::is_same_v<T, v8::Value>) {
      if (!((*value)->*kind.test)()) return false;
    }
    out = value.As<T>();
    return true;
  }
  static Value write(Realm&, v8::Local<T> value) { return value; }
};

template <class T>
struct Convert<v8::MaybeLocal<T>> {
  static std::string type() { return Convert<v8::Local<T>>::type(); }
  static Value write(Realm&, v8::MaybeLocal<T> value) { return value.FromMaybe(v8::Local<T>()); }
};

template <class T>
struct Convert<std::optional<T>> {
  static std::string type() { return detail::join_types("(", {&Convert<T>::type}, "", ") | undefined"); }
  static bool read(Realm& realm, Value value, std::optional<T>& out) {
    return value->IsNullOrUndefined() || from_js(realm, value, out.emplace());
  }
  static Value write(Realm& realm, std::optional<T> value) {
    return value ? to_js(realm, *std::move(value)) : Value(v8::Undefined(realm.isolate()));
  }
};

template <class T>
struct Convert<std::vector<T>> {
  static std::string type() { return detail::join_types("Array<", {&Convert<T>::type}, "", ">"); }
  static bool read(Realm& realm, Value value, std::vector<T>& out) {
    if (!value->IsArray()) return false;
    const auto array = value.As<v8::Array>();
    const auto context = realm.context();
    for (std::uint32_t index = 0, length = array->Length(); index < length; ++index) {
      Value item;
      if (!array->Get(context, index).ToLocal(&item) || !from_js(realm, item, out.emplace_back()))
        return false;
    }
    return true;
  }
  static Value write(Realm& realm, std::vector<T> values) {
    std::vector<Value> items;
    items.reserve(values.size());
    for (T& value : values) items.push_back(to_js(realm, std::move(value)));
    return detail::new_array(realm, items);
  }
};

template <class... T>
struct Convert<std::tuple<T...>> {
  static std::string type() { return detail::join_types("[", {&Convert<T>::type...}, ", ", "]"); }
  static Value write(Realm& realm, std::tuple<T...> values) {
    return std::apply(
        [&](T&... value) {
          Value items[] = {to_js(realm, std::move(value))...};
          return detail::new_array(realm, items);
        },
        values);
  }
};
template <class First, class Second>
struct Convert<std::pair<First, Second>> : Convert<std::tuple<First, Second>> {};

template <class Struct, class T>
struct Field {
  const char* name;
  T Struct::* member;
};

template <class Struct, class T>
constexpr Field<Struct, T> field(const char* name, T Struct::* member) {
  return {name, member};
}

template <class Struct>
struct Fields;

/// Lets a struct cross as a plain object. It costs a property access per field, so keep it off hot paths.
///
///   EDDY_FIELDS(Size, field("rows", &T::rows), field("columns", &T::columns));
#define EDDY_FIELDS(Struct, ...)                          \
  template <>                                             \
  struct Fields<Struct> {                                 \
    using T = Struct;                                     \
    static constexpr auto list = std::tuple{__VA_ARGS__}; \
  }

namespace detail {
std::string describe_field(const char* name, TypeName type);
bool get_field(Realm& realm, Value object, const char* name, Value& out);
bool set_field(Realm& realm, v8::Local<v8::Object> object, const char* name, Value value);
}  // namespace detail

template <class Struct>
  requires requires { Fields<Struct>::list; }
struct Convert<Struct> {
  static std::string type() {
    std::string text = "{ ";
    all([&]<class Owner, class T>(Field<Owner, T> entry) {
      text += detail::describe_field(entry.name, &Convert<T>::type);
      return true;
    });
    return text + "}";
  }
  static bool read(Realm& realm, Value object, Struct& out) {
    return object->IsObject() && all([&](auto entry) {
             Value value;
             return detail::get_field(realm, object, entry.name, value) &&
                    from_js(realm, value, out.*entry.member);
           });
  }
  static Value write(Realm& realm, Struct from) {
    const auto object = v8::Object::New(realm.isolate());
    const bool complete = all([&](auto entry) {
      return detail::set_field(realm, object, entry.name, to_js(realm, std::move(from.*entry.member)));
    });
    return complete ? Value(object) : Value();
  }

 private:
  static bool all(auto visit) {
    return std::apply([&](auto... entry) { return (visit(entry) && ...); }, Fields<Struct>::list);
  }
};

}  // namespace eddy::js
