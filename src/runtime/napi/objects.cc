// Objects, arrays, functions, classes and promises.

#include <v8-promise.h>
#include <v8-script.h>
#include <v8-template.h>

#include <algorithm>
#include <climits>

#include "runtime/napi/env.h"

using namespace eddy::js;
using namespace eddy::js::napi;

struct napi_callback_info__ {
  const v8::FunctionCallbackInfo<v8::Value>& call;
  void* data;
};

struct napi_deferred__ {
  Kept<v8::Promise::Resolver> resolver;
};

namespace {

using Object = v8::Local<v8::Object>;

/// An addon's side of a JavaScript function. It is destroyed once the function has been collected.
struct NativeFunction final : napi_ref__ {
  NativeFunction(napi_env env, napi_callback callback, void* data)
      : napi_ref__(env, Owner::runtime), callback(callback), data(data) {}

  napi_callback callback;
  void* data;
};

void call_native(const v8::FunctionCallbackInfo<v8::Value>& call) {
  const auto& function = *pointer_in<NativeFunction>(call.Data());
  napi_env env = function.env.get();
  const std::size_t outer_scopes = env->open_scopes;
  env->last_error.error_code = napi_ok;
  napi_callback_info__ info{call, function.data};
  napi_value result = function.callback(env, &info);
  // Beside an exception, some addons return a value that they never initialised.
  if (result && env->exception.IsEmpty()) call.GetReturnValue().SetNonEmpty(to_v8(result));
  if (env->open_scopes != outer_scopes) [[unlikely]]
    env->unwind_scopes(outer_scopes);
  if (!env->exception.IsEmpty()) [[unlikely]] {
    const Value error = env->take_exception();
    if (env->can_run_js() && !env->isolate->IsExecutionTerminating()) env->isolate->ThrowException(error);
  }
  env->realm.enforce_stop();
}

Value bind_callback(napi_env env, napi_callback callback, void* data) {
  const auto function = new NativeFunction(env, callback, data);
  const Value external = point_at(env, function);
  function->track(external);
  return external;
}

/// Empty if it threw.
v8::Local<v8::Function> make_function(napi_env env, napi_callback callback, void* data,
                                      v8::Local<v8::Signature> signature = {}) {
  const Value bound = bind_callback(env, callback, data);
  // V8 never collects a function that was made from a template, so only methods of classes are.
  const auto function = signature.IsEmpty()
                            ? v8::Function::New(env->context(), &call_native, bound)
                            : v8::FunctionTemplate::New(env->isolate, &call_native, bound, signature)
                                  ->GetFunction(env->context());
  return function.FromMaybe(v8::Local<v8::Function>());
}

/// Defines a property as napi_define_properties does. A method accepts only what `signature` names, if any.
napi_status define_property(napi_env env, Object target, const napi_property_descriptor& property,
                            v8::Local<v8::Signature> signature = {}) {
  const Value key = property.utf8name ? Value(make_name(env, property.utf8name)) : to_v8(property.name);
  if (key.IsEmpty() || !key->IsName()) return napi_name_expected;
  const auto define = [&](v8::PropertyDescriptor descriptor) {
    descriptor.set_enumerable(property.attributes & napi_enumerable);
    descriptor.set_configurable(property.attributes & napi_configurable);
    bool defined = false;
    if (const napi_status status =
            give(&defined, target->DefineProperty(env->context(), key.As<v8::Name>(), descriptor)))
      return status;
    return defined ? napi_ok : napi_invalid_arg;
  };

  if (property.getter || property.setter) {
    const auto accessor = [&](napi_callback callback) {
      return callback ? Value(make_function(env, callback, property.data)) : Value();
    };
    return define({accessor(property.getter), accessor(property.setter)});
  }
  Value value = to_v8(property.value);
  if (property.method) {
    const auto method = make_function(env, property.method, property.data, signature);
    if (method.IsEmpty()) return napi_generic_failure;
    if (!signature.IsEmpty() && key->IsString()) method->SetName(key.As<v8::String>());
    value = method;
  }
  if (value.IsEmpty()) value = v8::Undefined(env->isolate);
  return define({value, (property.attributes & napi_writable) != 0});
}

/// Passes `body` the function and the arguments of a call.
napi_status with_call(napi_env env, napi_value function, std::size_t count, const napi_value* arguments,
                      bool has_others, auto body) {
  return scripted(env, function && has_others && (arguments || count == 0) && count <= INT_MAX, [&] {
    if (!to_v8(function)->IsFunction()) return napi_invalid_arg;
    return body(to_v8<v8::Function>(function), static_cast<int>(count),
                reinterpret_cast<Value*>(const_cast<napi_value*>(arguments)));
  });
}

/// Passes `body` the object, and the key that `utf8` spells.
napi_status with_name(napi_env env, napi_value value, const char* utf8, bool has_others, auto body) {
  return with_object(env, value, utf8 && has_others, [&](Object object) {
    const auto key = make_name(env, utf8);
    return key.IsEmpty() ? napi_generic_failure : body(object, key);
  });
}

napi_status settle(napi_env env, napi_deferred deferred, napi_value value,
                   v8::Maybe<bool> (v8::Promise::Resolver::*method)(v8::Local<v8::Context>, Value)) {
  // Nobody else would free it when the realm is ending.
  const bool is_spent = env && value && env->exception.IsEmpty();
  const std::unique_ptr<napi_deferred__> spent(is_spent ? deferred : nullptr);
  return scripted(env, given(deferred, value), [&] {
    return give(nullptr, ((*borrow(deferred->resolver))->*method)(env->context(), to_v8(value)));
  });
}

napi_status lock(napi_env env, napi_value value, v8::IntegrityLevel level) {
  return with_object(env, value, true, [&](Object object) {
    return give(nullptr, object->SetIntegrityLevel(env->context(), level));
  });
}

}  // namespace

napi_status napi_get_global(napi_env env, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, env->context()->Global()); });
}

napi_status napi_create_object(napi_env env, napi_value* result) {
  return plain(env, given(result), [&] { return give(result, v8::Object::New(env->isolate)); });
}

napi_status node_api_create_object_with_properties(napi_env env, napi_value prototype,
                                                   const napi_value* names, const napi_value* values,
                                                   size_t count, napi_value* result) {
  return plain(env, result && (given(names, values) || count == 0), [&] {
    const Value parent = prototype ? to_v8(prototype) : Value(v8::Null(env->isolate));
    if (!parent->IsNull() && !parent->IsObject()) return napi_object_expected;
    for (napi_value name : std::span(names, count)) {
      if (!to_v8(name)->IsName()) return napi_name_expected;
    }
    return give(result,
                v8::Object::New(env->isolate, parent,
                                reinterpret_cast<v8::Local<v8::Name>*>(const_cast<napi_value*>(names)),
                                reinterpret_cast<Value*>(const_cast<napi_value*>(values)), count));
  });
}

napi_status napi_create_array(napi_env env, napi_value* result) {
  return napi_create_array_with_length(env, 0, result);
}

napi_status napi_create_array_with_length(napi_env env, size_t length, napi_value* result) {
  return plain(env, given(result), [&] {
    // V8 allocates every element at once, and aborts if there are too many.
    constexpr std::size_t most_allocated = 1 << 25;
    if (length <= most_allocated) return give(result, v8::Array::New(env->isolate, static_cast<int>(length)));
    const auto array = v8::Array::New(env->isolate);
    if (array
            ->Set(env->context(), make_name(env, "length"),
                  to_js(env->realm, static_cast<std::uint32_t>(length)))
            .IsNothing())
      return napi_generic_failure;
    return give(result, array);
  });
}

napi_status napi_is_array(napi_env env, napi_value value, bool* result) {
  return test(env, value, result, &v8::Value::IsArray);
}

napi_status napi_get_array_length(napi_env env, napi_value value, uint32_t* result) {
  return guarded(env, given(value, result), [&] {
    return to_v8(value)->IsArray() ? give(result, to_v8<v8::Array>(value)->Length()) : napi_array_expected;
  });
}

napi_status napi_get_prototype(napi_env env, napi_value value, napi_value* result) {
  return with_object(env, value, given(result),
                     [&](Object object) { return give(result, object->GetPrototypeV2()); });
}

napi_status node_api_set_prototype(napi_env env, napi_value value, napi_value prototype) {
  return with_object(env, value, given(prototype), [&](Object object) {
    return give(nullptr, object->SetPrototypeV2(env->context(), to_v8(prototype)));
  });
}

napi_status napi_get_all_property_names(napi_env env, napi_value value, napi_key_collection_mode mode,
                                        napi_key_filter filter, napi_key_conversion conversion,
                                        napi_value* result) {
  static_assert(
      int{napi_key_writable} == v8::ONLY_WRITABLE && int{napi_key_enumerable} == v8::ONLY_ENUMERABLE &&
      int{napi_key_configurable} == v8::ONLY_CONFIGURABLE && int{napi_key_skip_strings} == v8::SKIP_STRINGS &&
      int{napi_key_skip_symbols} == v8::SKIP_SYMBOLS);
  constexpr int known_filters = 2 * napi_key_skip_symbols - 1;
  const bool is_known = mode <= napi_key_own_only && conversion <= napi_key_numbers_to_strings;
  return with_object(env, value, result && is_known, [&](Object object) {
    return give(result,
                object->GetPropertyNames(
                    env->context(),
                    mode == napi_key_own_only ? v8::KeyCollectionMode::kOwnOnly
                                              : v8::KeyCollectionMode::kIncludePrototypes,
                    static_cast<v8::PropertyFilter>(filter & known_filters), v8::IndexFilter::kIncludeIndices,
                    conversion == napi_key_keep_numbers ? v8::KeyConversionMode::kKeepNumbers
                                                        : v8::KeyConversionMode::kConvertToString));
  });
}

napi_status napi_get_property_names(napi_env env, napi_value value, napi_value* result) {
  return napi_get_all_property_names(
      env, value, napi_key_include_prototypes,
      static_cast<napi_key_filter>(napi_key_enumerable | napi_key_skip_symbols), napi_key_numbers_to_strings,
      result);
}

napi_status napi_set_property(napi_env env, napi_value target, napi_value key, napi_value value) {
  return with_object(env, target, given(key, value), [&](Object object) {
    return give(nullptr, object->Set(env->context(), to_v8(key), to_v8(value)));
  });
}

napi_status napi_get_property(napi_env env, napi_value target, napi_value key, napi_value* result) {
  return with_object(env, target, given(key, result),
                     [&](Object object) { return give(result, object->Get(env->context(), to_v8(key))); });
}

napi_status napi_has_property(napi_env env, napi_value target, napi_value key, bool* result) {
  return with_object(env, target, given(key, result),
                     [&](Object object) { return give(result, object->Has(env->context(), to_v8(key))); });
}

napi_status napi_has_own_property(napi_env env, napi_value target, napi_value key, bool* result) {
  return with_object(env, target, given(key, result), [&](Object object) {
    if (!to_v8(key)->IsName()) return napi_name_expected;
    return give(result, object->HasOwnProperty(env->context(), to_v8<v8::Name>(key)));
  });
}

napi_status napi_delete_property(napi_env env, napi_value target, napi_value key, bool* result) {
  return with_object(env, target, given(key),
                     [&](Object object) { return give(result, object->Delete(env->context(), to_v8(key))); });
}

napi_status napi_set_named_property(napi_env env, napi_value target, const char* name, napi_value value) {
  return with_name(env, target, name, given(value), [&](Object object, Value key) {
    return give(nullptr, object->Set(env->context(), key, to_v8(value)));
  });
}

napi_status napi_get_named_property(napi_env env, napi_value target, const char* name, napi_value* result) {
  return with_name(env, target, name, given(result),
                   [&](Object object, Value key) { return give(result, object->Get(env->context(), key)); });
}

napi_status napi_has_named_property(napi_env env, napi_value target, const char* name, bool* result) {
  return with_name(env, target, name, given(result),
                   [&](Object object, Value key) { return give(result, object->Has(env->context(), key)); });
}

napi_status napi_set_element(napi_env env, napi_value target, uint32_t index, napi_value value) {
  return with_object(env, target, given(value), [&](Object object) {
    return give(nullptr, object->Set(env->context(), index, to_v8(value)));
  });
}

napi_status napi_get_element(napi_env env, napi_value target, uint32_t index, napi_value* result) {
  return with_object(env, target, given(result),
                     [&](Object object) { return give(result, object->Get(env->context(), index)); });
}

napi_status napi_has_element(napi_env env, napi_value target, uint32_t index, bool* result) {
  return with_object(env, target, given(result),
                     [&](Object object) { return give(result, object->Has(env->context(), index)); });
}

napi_status napi_delete_element(napi_env env, napi_value target, uint32_t index, bool* result) {
  return with_object(env, target, true,
                     [&](Object object) { return give(result, object->Delete(env->context(), index)); });
}

napi_status napi_define_properties(napi_env env, napi_value target, size_t count,
                                   const napi_property_descriptor* properties) {
  return with_object(env, target, properties || count == 0, [&](Object object) {
    for (const auto& property : std::span(properties, count)) {
      if (const napi_status status = define_property(env, object, property)) return status;
    }
    return napi_ok;
  });
}

napi_status napi_object_freeze(napi_env env, napi_value object) {
  return lock(env, object, v8::IntegrityLevel::kFrozen);
}

napi_status napi_object_seal(napi_env env, napi_value object) {
  return lock(env, object, v8::IntegrityLevel::kSealed);
}

napi_status napi_instanceof(napi_env env, napi_value value, napi_value constructor, bool* result) {
  return with_object(env, constructor, given(value, result), [&](Object type) {
    *result = false;
    if (type->IsFunction()) return give(result, to_v8(value)->InstanceOf(env->context(), type));
    napi_throw_type_error(env, "ERR_NAPI_CONS_FUNCTION", "Constructor must be a function");
    return napi_function_expected;
  });
}

napi_status napi_create_function(napi_env env, const char* name, size_t length, napi_callback callback,
                                 void* data, napi_value* result) {
  return scripted(env, given(callback, result), [&] {
    const auto title = make_name(env, name, length);
    if (name && title.IsEmpty()) return napi_invalid_arg;
    const auto function = make_function(env, callback, data);
    if (name && !function.IsEmpty()) function->SetName(title);
    return give(result, function);
  });
}

napi_status napi_define_class(napi_env env, const char* name, size_t length, napi_callback constructor,
                              void* data, size_t count, const napi_property_descriptor* properties,
                              napi_value* result) {
  return scripted(env, given(name, constructor, result) && (properties || count == 0), [&] {
    const auto title = make_name(env, name, length);
    if (title.IsEmpty()) return napi_invalid_arg;
    const auto shape =
        v8::FunctionTemplate::New(env->isolate, &call_native, bind_callback(env, constructor, data));
    shape->SetClassName(title);
    v8::Local<v8::Function> type;
    Value prototype;
    if (!shape->GetFunction(env->context()).ToLocal(&type) ||
        !type->Get(env->context(), make_name(env, "prototype")).ToLocal(&prototype))
      return napi_generic_failure;
    const auto instances = v8::Signature::New(env->isolate, shape);
    // A class may list a name twice, and the last one counts even if the first is not configurable.
    const std::span all(properties, count);
    for (auto property = all.begin(); property != all.end(); ++property) {
      const auto replaces = [&](const napi_property_descriptor& later) {
        return !(later.attributes & napi_static) && given(later.utf8name, property->utf8name) &&
               std::strcmp(later.utf8name, property->utf8name) == 0;
      };
      const bool is_static = property->attributes & napi_static;
      if (!is_static && std::any_of(property + 1, all.end(), replaces)) continue;
      const napi_status status = is_static
                                     ? define_property(env, type, *property)
                                     : define_property(env, prototype.As<v8::Object>(), *property, instances);
      if (status != napi_ok) return status;
    }
    return give(result, type);
  });
}

napi_status napi_get_cb_info(napi_env env, napi_callback_info info, size_t* count, napi_value* arguments,
                             napi_value* receiver, void** data) {
  return plain(env, info && (count || !arguments), [&] {
    // Past the last argument, V8 gives undefined.
    for (std::size_t index = 0; arguments && index < *count; ++index)
      arguments[index] = to_napi(info->call[static_cast<int>(index)]);
    give(count, static_cast<std::size_t>(info->call.Length()));
    if (receiver) *receiver = to_napi(info->call.This());
    return give(data, info->data);
  });
}

napi_status napi_get_new_target(napi_env env, napi_callback_info info, napi_value* result) {
  return plain(env, given(info, result), [&] {
    return give(result, info->call.IsConstructCall() ? to_napi(info->call.NewTarget()) : nullptr);
  });
}

napi_status napi_call_function(napi_env env, napi_value receiver, napi_value function, size_t count,
                               const napi_value* arguments, napi_value* result) {
  return with_call(
      env, function, count, arguments, given(receiver), [&](auto callee, int size, Value* values) {
        return give(result, callee->Call(env->isolate, env->context(), to_v8(receiver), size, values));
      });
}

napi_status napi_new_instance(napi_env env, napi_value constructor, size_t count, const napi_value* arguments,
                              napi_value* result) {
  return with_call(env, constructor, count, arguments, given(result),
                   [&](auto callee, int size, Value* values) {
                     return give(result, callee->NewInstance(env->context(), size, values));
                   });
}

napi_status napi_run_script(napi_env env, napi_value source, napi_value* result) {
  return scripted(env, given(source, result), [&] {
    if (!to_v8(source)->IsString()) return napi_string_expected;
    v8::Local<v8::Script> script;
    if (!v8::Script::Compile(env->context(), to_v8<v8::String>(source)).ToLocal(&script))
      return napi_generic_failure;
    return give(result, script->Run(env->context()));
  });
}

napi_status napi_create_promise(napi_env env, napi_deferred* deferred, napi_value* promise) {
  return scripted(env, given(deferred, promise), [&] {
    v8::Local<v8::Promise::Resolver> resolver;
    if (!v8::Promise::Resolver::New(env->context()).ToLocal(&resolver)) return napi_generic_failure;
    *deferred = new napi_deferred__;
    (*deferred)->resolver.Reset(env->isolate, resolver);
    return give(promise, resolver->GetPromise());
  });
}

napi_status napi_resolve_deferred(napi_env env, napi_deferred deferred, napi_value value) {
  return settle(env, deferred, value, &v8::Promise::Resolver::Resolve);
}

napi_status napi_reject_deferred(napi_env env, napi_deferred deferred, napi_value reason) {
  return settle(env, deferred, reason, &v8::Promise::Resolver::Reject);
}

napi_status napi_is_promise(napi_env env, napi_value value, bool* result) {
  return test(env, value, result, &v8::Value::IsPromise);
}
