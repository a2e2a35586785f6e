// Statuses, errors and exceptions.

#include <cstdio>

#include "runtime/napi/env.h"

using namespace eddy::js;
using namespace eddy::js::napi;

namespace {

using MakeError = Value (*)(v8::Local<v8::String>, Value);

/// A napi_generic_failure that has a message of its own.
constexpr auto no_libuv_loop = static_cast<napi_status>(napi_cannot_run_js + 1);

const char* describe(napi_status status) {
  // Addons turn these into the messages of exceptions, which programs match.
  static constexpr const char* messages[] = {
      nullptr,
      "Invalid argument",
      "An object was expected",
      "A string was expected",
      "A string or symbol was expected",
      "A function was expected",
      "A number was expected",
      "A boolean was expected",
      "An array was expected",
      "Unknown failure",
      "An exception is pending",
      "The async work item was cancelled",
      "napi_escape_handle already called on scope",
      "Invalid handle scope usage",
      "Invalid callback scope usage",
      "Thread-safe function queue is full",
      "Thread-safe function handle is closing",
      "A bigint was expected",
      "A date was expected",
      "An arraybuffer was expected",
      "A detachable arraybuffer was expected",
      "Main thread would deadlock",
      "External buffers are not allowed",
      "Cannot run JavaScript",
      "This addon needs libuv's event loop, which Eddy does not have",
  };
  static_assert(std::size(messages) == no_libuv_loop + 1);
  return messages[status];
}

napi_status create_error(napi_env env, napi_value code, napi_value message, napi_value* result,
                         MakeError make) {
  return plain(env, given(message, result), [&] {
    if (!to_v8(message)->IsString() || (code && !to_v8(code)->IsString())) return napi_string_expected;
    const v8::TryCatch ignored(env->isolate);
    const Value error = make(to_v8<v8::String>(message), {});
    if (code &&
        (!error->IsObject() ||
         error.As<v8::Object>()->Set(env->context(), make_name(env, "code"), to_v8(code)).IsNothing()))
      return napi_generic_failure;
    return give(result, error);
  });
}

napi_status throw_error(napi_env env, const char* code, const char* message, MakeError make) {
  return guarded(env, given(message), [&] {
    napi_value text = nullptr;
    napi_value error = nullptr;
    if (const napi_status status = napi_create_string_utf8(env, message, NAPI_AUTO_LENGTH, &text))
      return status;
    if (const napi_status status = create_error(env, to_napi(make_name(env, code)), text, &error, make))
      return status;
    return napi_throw(env, error);
  });
}

}  // namespace

napi_status napi::hold_exception(napi_env env, const v8::TryCatch& caught, napi_status status) {
  // A termination is not for the addon to clear. It is renewed when the addon returns.
  if (caught.CanContinue()) env->exception.Reset(env->isolate, caught.Exception());
  return status == napi_ok || status == napi_generic_failure ? napi_pending_exception : status;
}

Value napi_env__::take_exception() {
  const Value taken = exception.Get(isolate);
  exception.Reset();
  return taken;
}

void napi_env__::report(Value error, Uncaught policy) {
  if (can_run_js())
    on_uncaught.call(realm, v8::Undefined(isolate), error, policy == Uncaught::raise || version >= 10);
}

napi_status napi_get_last_error_info(napi_env env, const napi_extended_error_info** result) {
  if (!env || !result) return plain(env, false, [] { return napi_ok; });
  env->last_error.error_message = describe(env->last_error.error_code);
  if (env->last_error.error_code == no_libuv_loop) env->last_error.error_code = napi_generic_failure;
  return give(result, &env->last_error);
}

// It does not throw, because some addons ask only to compare loops, and go on without one: Rollup's does.
napi_status napi_get_uv_event_loop(napi_env env, uv_loop_s** loop) {
  give(loop, nullptr);
  const napi_status status = plain(env, given(loop), [] { return no_libuv_loop; });
  return status == no_libuv_loop ? napi_generic_failure : status;
}

napi_status napi_is_exception_pending(napi_env env, bool* result) {
  return plain(env, given(result), [&] { return give(result, !env->exception.IsEmpty()); });
}

napi_status napi_get_and_clear_last_exception(napi_env env, napi_value* result) {
  if (!env || !result || env->exception.IsEmpty()) return napi_get_undefined(env, result);
  return plain(env, true, [&] { return give(result, env->take_exception()); });
}

napi_status napi_throw(napi_env env, napi_value error) {
  return guarded(env, given(error), [&] {
    env->exception.Reset(env->isolate, to_v8(error));
    return napi_ok;
  });
}

napi_status napi_fatal_exception(napi_env env, napi_value error) {
  return scripted(env, given(error), [&] {
    env->report(to_v8(error), Uncaught::raise);
    return napi_ok;
  });
}

void napi_fatal_error(const char* location, size_t location_length, const char* message,
                      size_t message_length) {
  std::string line = "FATAL ERROR: ";
  if (location) line.append(text_of(location, location_length)).append(" ");
  line.append(text_of(message, message_length)).append("\n");
  std::fputs(line.c_str(), stderr);
  std::abort();
}

napi_status napi_throw_error(napi_env env, const char* code, const char* message) {
  return throw_error(env, code, message, &v8::Exception::Error);
}

napi_status napi_throw_type_error(napi_env env, const char* code, const char* message) {
  return throw_error(env, code, message, &v8::Exception::TypeError);
}

napi_status napi_throw_range_error(napi_env env, const char* code, const char* message) {
  return throw_error(env, code, message, &v8::Exception::RangeError);
}

napi_status node_api_throw_syntax_error(napi_env env, const char* code, const char* message) {
  return throw_error(env, code, message, &v8::Exception::SyntaxError);
}

napi_status napi_create_error(napi_env env, napi_value code, napi_value message, napi_value* result) {
  return create_error(env, code, message, result, &v8::Exception::Error);
}

napi_status napi_create_type_error(napi_env env, napi_value code, napi_value message, napi_value* result) {
  return create_error(env, code, message, result, &v8::Exception::TypeError);
}

napi_status napi_create_range_error(napi_env env, napi_value code, napi_value message, napi_value* result) {
  return create_error(env, code, message, result, &v8::Exception::RangeError);
}

napi_status node_api_create_syntax_error(napi_env env, napi_value code, napi_value message,
                                         napi_value* result) {
  return create_error(env, code, message, result, &v8::Exception::SyntaxError);
}

napi_status napi_is_error(napi_env env, napi_value value, bool* result) {
  return test(env, value, result, &v8::Value::IsNativeError);
}
