#pragma once

// Every function of Node-API is defined here, the experimental ones too.
#define NAPI_EXPERIMENTAL
#define NODE_API_EXPERIMENTAL_NO_WARNING
#define NODE_API_EXPERIMENTAL_BASIC_ENV_OPT_OUT

#include <eddy/core/list.h>

#include <node_api.h>
#include <v8-exception.h>
#include <v8-external.h>

#include <bit>
#include <cstring>
#include <deque>
#include <variant>

#include "runtime/js/callback.h"

namespace eddy::js::napi {

constexpr std::int32_t newest_version = 10;

/// What becomes of an exception that an addon leaves pending when the loop has called it.
enum class Uncaught : std::uint8_t { raise, raise_since_version_10 };

struct Finalizer {
  napi_finalize callback = nullptr;
  void* data = nullptr;
  void* hint = nullptr;
};

/// An addon passes the same few names again and again, and V8 would look each up in its table of strings.
struct KnownName {
  static constexpr std::size_t max_bytes = 64;

  std::string text;
  Kept<v8::String> name;
};

/// A napi_value is the address of a handle, as a Local is.
inline napi_value to_napi(Value value) noexcept { return std::bit_cast<napi_value>(value); }

template <class T = v8::Value>
v8::Local<T> to_v8(napi_value value) noexcept {
  return std::bit_cast<v8::Local<T>>(value);
}

/// Views a strong handle without making another. Valid until that handle is reset.
template <class T>
v8::Local<T> borrow(const v8::Global<T>& handle) noexcept {
  static_assert(sizeof handle == sizeof(v8::Local<T>));
  v8::Local<T> local;
  std::memcpy(static_cast<void*>(&local), &handle, sizeof local);
  return local;
}

}  // namespace eddy::js::napi

struct napi_handle_scope__ {
  template <class Scope>
  napi_handle_scope__(std::in_place_type_t<Scope> kind, v8::Isolate* isolate) : scope(kind, isolate) {}

  std::variant<v8::HandleScope, v8::EscapableHandleScope> scope;
  bool escaped = false;
};

/// One addon in one realm, for that realm's thread. What the addon still holds when the realm ends keeps this
/// in memory, closed, so that letting go of it later is harmless.
struct napi_env__ : std::enable_shared_from_this<napi_env__> {
  using Value = eddy::js::Value;
  using Finalizer = eddy::js::napi::Finalizer;
  using Uncaught = eddy::js::napi::Uncaught;

  napi_env__(eddy::js::Realm& realm, std::int32_t version, std::string file_url);

  [[nodiscard]] v8::Local<v8::Context> context() const { return eddy::js::napi::borrow(main_context); }
  [[nodiscard]] bool can_run_js() const { return !closed && !realm.stopping(); }

  /// Empty if none is pending.
  Value take_exception();

  /// Closes the handle scopes that the addon opened beyond the first `count`.
  void unwind_scopes(std::size_t count);

  /// Runs the addon's code for the loop, inside the caller's CallbackScope.
  template <class Body>
  void call_addon(Uncaught policy, Body body) {
    const std::size_t outer_scopes = open_scopes;
    last_error.error_code = napi_ok;
    body();
    unwind_scopes(outer_scopes);
    if (!exception.IsEmpty()) report(take_exception(), policy);
  }
  void report(Value error, Uncaught policy);

  /// Calls `finalizer` now. Not for the collector's callbacks, which use finalize_soon().
  void finalize(Finalizer finalizer);
  void finalize_soon(Finalizer finalizer);
  void finalize_soon(napi_ref reference);

  /// Runs every finalizer that is left, newest first, and then the instance data's.
  void close();

  eddy::js::Realm& realm;
  v8::Isolate* const isolate;
  const std::int32_t version;
  bool closed = false;
  napi_extended_error_info last_error{};
  v8::Global<v8::Value> exception;
  std::size_t open_scopes = 0;
  std::deque<napi_handle_scope__> scopes;
  std::size_t open_callback_scopes = 0;
  v8::Global<v8::Context> main_context;
  v8::Global<v8::Private> wrap_key;
  v8::Global<v8::Private> tag_key;
  eddy::detail::List<napi_ref__> references;
  eddy::detail::List<napi_ref__> collected;         ///< Those whose finalizers are due.
  std::array<eddy::js::napi::KnownName, 61> names;  ///< By the address of the addon's text.
  Finalizer instance_data;
  const std::string file_url;

 private:
  void finalize_collected();
};

/// A counted handle, which is weak at zero, and what to do once its value has been collected.
struct napi_ref__ : eddy::detail::Link<napi_ref__> {
  /// Who destroys it. The runtime does so when the value is gone.
  enum class Owner : std::uint8_t { runtime, addon, backing_store };

  napi_ref__(napi_env env, Owner owner, eddy::js::napi::Finalizer finalizer = {});
  virtual ~napi_ref__() = default;

  /// Starts to refer to `value`. A count of zero cannot hold a primitive other than a symbol.
  void track(eddy::js::Value value, std::uint32_t initial_count = 0);
  void weaken();

  /// Lets go of the value because the realm is ending. False if it is not safe to run the finalizer.
  virtual bool abandon() {
    handle.Reset();
    return true;
  }

  std::shared_ptr<napi_env__> env;
  v8::Global<v8::Value> handle;
  eddy::js::napi::Finalizer finalizer;
  std::uint32_t count = 0;
  Owner owner;
  bool can_be_weak = true;
  bool is_wrap = false;  ///< Its object points back at it.
};

namespace eddy::js::napi {

using Owner = napi_ref__::Owner;

/// Whether none of a function's required arguments is null.
constexpr bool given(auto... pointers) { return ((pointers != nullptr) && ...); }

// Each function of the interface runs its body through one of the next three, which record the status.

/// For a function that works while an exception is pending.
template <class Body>
[[gnu::always_inline]] inline napi_status plain(napi_env env, bool has_arguments, Body body) {
  if (!env) [[unlikely]]
    return napi_invalid_arg;
  return env->last_error.error_code = has_arguments ? body() : napi_invalid_arg;
}

/// For one that is refused while an exception is pending or the realm is ending, but runs no JavaScript.
template <class Body>
[[gnu::always_inline]] inline napi_status guarded(napi_env env, bool has_arguments, Body body) {
  return plain(env, true, [&] {
    if (!env->exception.IsEmpty()) [[unlikely]]
      return napi_pending_exception;
    if (!env->can_run_js()) [[unlikely]]
      return env->version >= 10 ? napi_cannot_run_js : napi_pending_exception;
    return has_arguments ? body() : napi_invalid_arg;
  });
}

/// Makes what `caught` holds pending, and gives the status to return in place of the body's.
napi_status hold_exception(napi_env env, const v8::TryCatch& caught, napi_status status);

/// For one in which V8 may throw.
template <class Body>
napi_status scripted(napi_env env, bool has_arguments, Body body) {
  return guarded(env, has_arguments, [&] {
    const v8::TryCatch caught(env->isolate);
    const napi_status status = body();
    return caught.HasCaught() ? hold_exception(env, caught, status) : status;
  });
}

// These store a result, unless its pointer is null or V8 failed to make it.

template <class T>
napi_status give(T* result, std::type_identity_t<T> value) {
  if (result) *result = value;
  return napi_ok;
}

template <class T>
napi_status give(napi_value* result, v8::Local<T> value) {
  return value.IsEmpty() ? napi_generic_failure : give(result, to_napi(value));
}

template <class T>
napi_status give(napi_value* result, v8::MaybeLocal<T> value) {
  return give(result, value.FromMaybe(v8::Local<T>()));
}

inline napi_status give(bool* result, v8::Maybe<bool> value) {
  return value.IsNothing() ? napi_generic_failure : give(result, value.FromJust());
}

/// The body of each napi_is_* function.
inline napi_status test(napi_env env, napi_value value, bool* result, bool (v8::Value::*is)() const) {
  return plain(env, given(value, result), [&] { return give(result, ((*to_v8(value))->*is)()); });
}

/// Converts `value` as JavaScript would, and passes the object to `body`.
template <class Body>
napi_status with_object(napi_env env, napi_value value, bool has_arguments, Body body) {
  return scripted(env, value && has_arguments, [&] {
    if (to_v8(value)->IsObject()) return body(to_v8<v8::Object>(value));
    v8::Local<v8::Object> object;
    return to_v8(value)->ToObject(env->context()).ToLocal(&object) ? body(object) : napi_object_expected;
  });
}

template <class T>
T* pointer_in(Value external) {
  return static_cast<T*>(external.As<v8::External>()->Value(v8::kExternalPointerTypeTagDefault));
}

inline Value point_at(napi_env env, void* pointer) {
  return v8::External::New(env->isolate, pointer, v8::kExternalPointerTypeTagDefault);
}

/// An addon's text, whose `length` may be NAPI_AUTO_LENGTH. Empty if it is null.
template <class Char>
std::basic_string_view<Char> text_of(const Char* text, std::size_t length) {
  if (!text) return {};
  return length == NAPI_AUTO_LENGTH ? std::basic_string_view(text) : std::basic_string_view(text, length);
}

/// An interned string. Empty if `utf8` is null or too long.
v8::Local<v8::String> make_name(napi_env env, const char* utf8, std::size_t length = NAPI_AUTO_LENGTH);

// What lib/internal/modules/addons.ts provides. The binding is in loader.cc.
extern Hook<void(Value error, bool is_fatal)> on_uncaught;
extern Slot buffer_prototype;
extern Hook<Value(Value resource, Value type)> begin_activity;
extern Hook<void(Value activity)> enter_activity;
extern Hook<void(Value activity)> leave_activity;
extern Hook<void(Value activity)> end_activity;

}  // namespace eddy::js::napi
