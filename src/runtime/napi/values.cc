// Primitives and dates.

#include <v8-date.h>

#include <climits>

#include "runtime/napi/env.h"
#include "runtime/strings/encodings.h"

using namespace eddy::js;
using namespace eddy::js::napi;

namespace {

using v8::NewStringType;

bool is_text(const void* text, std::size_t length) {
  return (text || length == 0) && (length <= INT_MAX || length == NAPI_AUTO_LENGTH);
}

/// `make` is one of V8's constructors, whose characters are of type `Unit`.
template <class Unit, class Char>
napi_status create_string(napi_env env, const Char* text, std::size_t length, napi_value* result,
                          v8::MaybeLocal<v8::String> (*make)(v8::Isolate*, const Unit*, NewStringType, int),
                          NewStringType type) {
  return plain(env, result && is_text(text, length), [&] {
    const auto view = text_of(text, length);
    if (view.size() > v8::String::kMaxLength) return napi_generic_failure;
    return give(result,
                make(env->isolate, reinterpret_cast<const Unit*>(text), type, static_cast<int>(view.size())));
  });
}

/// An addon's characters, which V8 reads until it collects the string or the isolate ends.
template <class Resource, class Unit>
class ExternalText final : public Resource {
 public:
  ExternalText(napi_env env, std::size_t length, Finalizer finalizer)
      : env_(env->shared_from_this()), length_(length), finalizer_(finalizer) {}

  ~ExternalText() override {
    if (!finalizer_.callback) return;
    if (env_->closed) {
      finalizer_.callback(nullptr, finalizer_.data, finalizer_.hint);
    } else {
      env_->finalize_soon(finalizer_);
    }
  }

  [[nodiscard]] const Unit* data() const override { return static_cast<const Unit*>(finalizer_.data); }
  [[nodiscard]] std::size_t length() const override { return length_; }

 private:
  std::shared_ptr<napi_env__> env_;
  std::size_t length_;
  Finalizer finalizer_;
};

template <class Unit, class Char, class Resource>
napi_status create_external_string(napi_env env, Char* text, std::size_t length, napi_finalize finalize,
                                   void* hint, napi_value* result, bool* copied,
                                   v8::MaybeLocal<v8::String> (*make)(v8::Isolate*, Resource*)) {
  return plain(env, result && is_text(text, length), [&] {
    const std::size_t size = text_of(text, length).size();
    if (size > v8::String::kMaxLength) return napi_generic_failure;
    give(copied, false);
    if (!text) return give(result, v8::String::Empty(env->isolate));
    return give(result,
                make(env->isolate, new ExternalText<Resource, Unit>(env, size, {finalize, text, hint})));
  });
}

/// `measure` gives the string's length in `Char`s. `write` fills a span and says how much of it.
template <class Char>
napi_status read_string(napi_env env, napi_value value, Char* buffer, std::size_t capacity,
                        std::size_t* result, auto measure, auto write) {
  return plain(env, given(value), [&] {
    if (!to_v8(value)->IsString()) return napi_string_expected;
    const auto text = to_v8<v8::String>(value);
    if (!buffer) return result ? give(result, measure(text)) : napi_invalid_arg;
    if (capacity == 0) return give(result, 0);
    const std::size_t written = write(text, std::span(buffer, std::min<std::size_t>(capacity - 1, INT_MAX)));
    buffer[written] = 0;
    return give(result, written);
  });
}

std::size_t count_units(v8::Local<v8::String> text) { return static_cast<std::size_t>(text->Length()); }

template <class T>
[[gnu::always_inline]] inline napi_status read_number(napi_env env, napi_value value, T* result,
                                                      auto convert) {
  return plain(env, given(value, result), [&] {
    double number = 0;
    return from_js(env->realm, to_v8(value), number) ? give(result, convert(number)) : napi_number_expected;
  });
}

/// The low 32 bits of the whole part, as JavaScript's bitwise operators take them.
std::uint32_t wrap_to_32_bits(double number) {
  if (!(std::abs(number) < 0x1p63)) [[unlikely]]
    number = std::isfinite(number) ? std::fmod(number, 0x1p32) : 0;
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(number));
}

template <class T>
napi_status read_bigint(napi_env env, napi_value value, T* result, bool* lossless,
                        T (v8::BigInt::*read)(bool*) const) {
  return plain(env, given(value, result, lossless), [&] {
    if (!to_v8(value)->IsBigInt()) return napi_bigint_expected;
    return give(result, ((*to_v8<v8::BigInt>(value))->*read)(lossless));
  });
}

template <class T>
napi_status coerce(napi_env env, napi_value value, napi_value* result, napi_status failure,
                   v8::MaybeLocal<T> (v8::Value::*convert)(v8::Local<v8::Context>) const) {
  return scripted(env, given(value, result), [&] {
    return give(result, ((*to_v8(value))->*convert)(env->context())) == napi_ok ? napi_ok : failure;
  });
}

}  // namespace

v8::Local<v8::String> napi::make_name(napi_env env, const char* utf8, std::size_t length) {
  const std::string_view text = text_of(utf8, length);
  if (!utf8 || text.size() > v8::String::kMaxLength) return {};
  if (text.size() > KnownName::max_bytes) return env->realm.name(text);
  KnownName& known = env->names[std::bit_cast<std::uintptr_t>(utf8) % env->names.size()];
  if (known.name.IsEmpty() || known.text != text) {
    known.text = text;
    known.name.Reset(env->isolate, env->realm.name(text));
  }
  return known.name.Get(env->isolate);
}

napi_status napi_typeof(napi_env env, napi_value handle, napi_valuetype* result) {
  return plain(env, given(handle, result), [&] {
    const Value value = to_v8(handle);
    if (value->IsString()) return give(result, napi_string);
    if (value->IsUndefined()) return give(result, napi_undefined);
    if (value->IsNull()) return give(result, napi_null);
    if (value->IsNumber()) return give(result, napi_number);
    if (value->IsFunction()) return give(result, napi_function);
    if (value->IsExternal()) return give(result, napi_external);
    if (value->IsObject()) return give(result, napi_object);
    if (value->IsBoolean()) return give(result, napi_boolean);
    return give(result, value->IsSymbol() ? napi_symbol : napi_bigint);
  });
}

napi_status napi_strict_equals(napi_env env, napi_value left, napi_value right, bool* result) {
  return guarded(env, given(left, right, result),
                 [&] { return give(result, to_v8(left)->StrictEquals(to_v8(right))); });
}

napi_status napi_get_undefined(napi_env env, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, v8::Undefined(env->isolate)); });
}

napi_status napi_get_null(napi_env env, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, v8::Null(env->isolate)); });
}

napi_status napi_get_boolean(napi_env env, bool value, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, v8::Boolean::New(env->isolate, value)); });
}

napi_status napi_get_value_bool(napi_env env, napi_value value, bool* result) {
  return plain(env, given(value, result), [&] {
    bool truth = false;
    return from_js(env->realm, to_v8(value), truth) ? give(result, truth) : napi_boolean_expected;
  });
}

napi_status napi_create_double(napi_env env, double value, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, v8::Number::New(env->isolate, value)); });
}

napi_status napi_create_int32(napi_env env, int32_t value, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, v8::Integer::New(env->isolate, value)); });
}

napi_status napi_create_uint32(napi_env env, uint32_t value, napi_value* result) {
  return plain(env, given(result),
               [&] { return give(result, v8::Integer::NewFromUnsigned(env->isolate, value)); });
}

napi_status napi_create_int64(napi_env env, int64_t value, napi_value* result) {
  return napi_create_double(env, static_cast<double>(value), result);
}

napi_status napi_get_value_double(napi_env env, napi_value value, double* result) {
  return read_number(env, value, result, [](double number) { return number; });
}

napi_status napi_get_value_uint32(napi_env env, napi_value value, uint32_t* result) {
  return read_number(env, value, result, &wrap_to_32_bits);
}

napi_status napi_get_value_int32(napi_env env, napi_value value, int32_t* result) {
  return read_number(env, value, result,
                     [](double number) { return static_cast<int32_t>(wrap_to_32_bits(number)); });
}

napi_status napi_get_value_int64(napi_env env, napi_value value, int64_t* result) {
  return read_number(env, value, result, [](double number) -> int64_t {
    if (std::abs(number) < 0x1p63) return static_cast<int64_t>(number);
    if (!std::isfinite(number)) return 0;
    return number < 0 ? INT64_MIN : INT64_MAX;
  });
}

napi_status napi_create_bigint_int64(napi_env env, int64_t value, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, v8::BigInt::New(env->isolate, value)); });
}

napi_status napi_create_bigint_uint64(napi_env env, uint64_t value, napi_value* result) {
  return plain(env, given(result),
               [&] { return give(result, v8::BigInt::NewFromUnsigned(env->isolate, value)); });
}

napi_status napi_create_bigint_words(napi_env env, int sign, size_t count, const uint64_t* words,
                                     napi_value* result) {
  return scripted(env, given(words, result) && count <= INT_MAX, [&] {
    return give(result, v8::BigInt::NewFromWords(env->context(), sign, static_cast<int>(count), words));
  });
}

napi_status napi_get_value_bigint_int64(napi_env env, napi_value value, int64_t* result, bool* lossless) {
  return read_bigint(env, value, result, lossless, &v8::BigInt::Int64Value);
}

napi_status napi_get_value_bigint_uint64(napi_env env, napi_value value, uint64_t* result, bool* lossless) {
  return read_bigint(env, value, result, lossless, &v8::BigInt::Uint64Value);
}

napi_status napi_get_value_bigint_words(napi_env env, napi_value value, int* sign, size_t* count,
                                        uint64_t* words) {
  return plain(env, given(value, count), [&] {
    if (!to_v8(value)->IsBigInt()) return napi_bigint_expected;
    if (!sign != !words) return napi_invalid_arg;
    const auto bigint = to_v8<v8::BigInt>(value);
    if (words) {
      int capacity = static_cast<int>(std::min<std::size_t>(*count, INT_MAX));
      bigint->ToWordsArray(sign, &capacity, words);
    }
    return give(count, static_cast<std::size_t>(bigint->WordCount()));
  });
}

napi_status napi_create_string_latin1(napi_env env, const char* text, size_t length, napi_value* result) {
  return create_string(env, text, length, result, &v8::String::NewFromOneByte, NewStringType::kNormal);
}

napi_status napi_create_string_utf8(napi_env env, const char* text, size_t length, napi_value* result) {
  // V8 takes longer to see that short text is ASCII.
  if (text && length <= 256 && eddy::text::is_ascii({text, length}))
    return napi_create_string_latin1(env, text, length, result);
  return create_string(env, text, length, result, &v8::String::NewFromUtf8, NewStringType::kNormal);
}

napi_status napi_create_string_utf16(napi_env env, const char16_t* text, size_t length, napi_value* result) {
  return create_string(env, text, length, result, &v8::String::NewFromTwoByte, NewStringType::kNormal);
}

napi_status node_api_create_property_key_latin1(napi_env env, const char* text, size_t length,
                                                napi_value* result) {
  return create_string(env, text, length, result, &v8::String::NewFromOneByte, NewStringType::kInternalized);
}

napi_status node_api_create_property_key_utf8(napi_env env, const char* text, size_t length,
                                              napi_value* result) {
  return create_string(env, text, length, result, &v8::String::NewFromUtf8, NewStringType::kInternalized);
}

napi_status node_api_create_property_key_utf16(napi_env env, const char16_t* text, size_t length,
                                               napi_value* result) {
  return create_string(env, text, length, result, &v8::String::NewFromTwoByte, NewStringType::kInternalized);
}

napi_status node_api_create_external_string_latin1(napi_env env, char* text, size_t length,
                                                   napi_finalize finalize, void* hint, napi_value* result,
                                                   bool* copied) {
  return create_external_string<char>(env, text, length, finalize, hint, result, copied,
                                      &v8::String::NewExternalOneByte);
}

napi_status node_api_create_external_string_utf16(napi_env env, char16_t* text, size_t length,
                                                  napi_finalize finalize, void* hint, napi_value* result,
                                                  bool* copied) {
  return create_external_string<std::uint16_t>(env, text, length, finalize, hint, result, copied,
                                               &v8::String::NewExternalTwoByte);
}

napi_status napi_get_value_string_utf8(napi_env env, napi_value value, char* buffer, size_t capacity,
                                       size_t* result) {
  return read_string(
      env, value, buffer, capacity, result, [&](auto text) { return strings::utf8_length(env->realm, text); },
      [&](auto text, auto room) { return strings::write_utf8(env->realm, text, room).bytes_written; });
}

napi_status napi_get_value_string_latin1(napi_env env, napi_value value, char* buffer, size_t capacity,
                                         size_t* result) {
  return read_string(env, value, buffer, capacity, result, &count_units, [&](auto text, auto room) {
    return strings::write(env->realm, text, strings::Encoding::latin1, room);
  });
}

napi_status napi_get_value_string_utf16(napi_env env, napi_value value, char16_t* buffer, size_t capacity,
                                        size_t* result) {
  return read_string(env, value, buffer, capacity, result, &count_units, [&](auto text, auto room) {
    const auto count = static_cast<std::uint32_t>(std::min(count_units(text), room.size()));
    text->WriteV2(env->isolate, 0, count, reinterpret_cast<std::uint16_t*>(room.data()));
    return count;
  });
}

napi_status napi_create_symbol(napi_env env, napi_value description, napi_value* result) {
  return plain(env, given(result), [&] {
    if (description && !to_v8(description)->IsString()) return napi_string_expected;
    return give(result, v8::Symbol::New(env->isolate, to_v8<v8::String>(description)));
  });
}

napi_status node_api_symbol_for(napi_env env, const char* description, size_t length, napi_value* result) {
  return plain(env, given(result), [&] {
    napi_value key = nullptr;
    if (const napi_status status = napi_create_string_utf8(env, description, length, &key)) return status;
    return give(result, v8::Symbol::For(env->isolate, to_v8<v8::String>(key)));
  });
}

napi_status napi_create_date(napi_env env, double time, napi_value* result) {
  return scripted(env, given(result), [&] { return give(result, v8::Date::New(env->context(), time)); });
}

napi_status napi_is_date(napi_env env, napi_value value, bool* result) {
  return test(env, value, result, &v8::Value::IsDate);
}

napi_status napi_get_date_value(napi_env env, napi_value value, double* result) {
  return guarded(env, given(value, result), [&] {
    return to_v8(value)->IsDate() ? give(result, to_v8<v8::Date>(value)->ValueOf()) : napi_date_expected;
  });
}

napi_status napi_coerce_to_bool(napi_env env, napi_value value, napi_value* result) {
  return guarded(env, given(value, result),
                 [&] { return give(result, to_v8(value)->ToBoolean(env->isolate)); });
}

napi_status napi_coerce_to_number(napi_env env, napi_value value, napi_value* result) {
  return coerce(env, value, result, napi_number_expected, &v8::Value::ToNumber);
}

napi_status napi_coerce_to_object(napi_env env, napi_value value, napi_value* result) {
  return coerce(env, value, result, napi_object_expected, &v8::Value::ToObject);
}

napi_status napi_coerce_to_string(napi_env env, napi_value value, napi_value* result) {
  return coerce(env, value, result, napi_string_expected, &v8::Value::ToString);
}
