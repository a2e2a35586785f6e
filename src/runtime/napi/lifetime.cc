// How long an addon's things live: handle scopes, references and finalizers.

#include <ranges>

#include "runtime/napi/env.h"

using namespace eddy::js;
using namespace eddy::js::napi;

namespace {

/// What a napi_external points at. It carries its own type tag, because V8 gives it no properties.
struct External final : napi_ref__ {
  External(napi_env env, Finalizer finalizer)
      : napi_ref__(env, Owner::runtime, finalizer), data(finalizer.data) {}

  void* data;
  std::optional<napi_type_tag> tag;
};

// The collector calls this, so neither the addon nor JavaScript may run.
void on_collected(const v8::WeakCallbackInfo<napi_ref__>& info) {
  napi_ref reference = info.GetParameter();
  reference->handle.Reset();
  if (reference->owner == Owner::backing_store) return;
  if (reference->finalizer.callback) {
    reference->env->finalize_soon(reference);
  } else if (reference->owner == Owner::runtime) {
    delete reference;
  }
}

napi_ref attach_finalizer(napi_env env, napi_value object, Finalizer finalizer, napi_ref* result) {
  const auto reference = new napi_ref__(env, result ? Owner::addon : Owner::runtime, finalizer);
  reference->track(to_v8(object));
  give(result, reference);
  return reference;
}

Value get_private(napi_env env, napi_value object, const v8::Global<v8::Private>& key) {
  return to_v8<v8::Object>(object)->GetPrivate(env->context(), borrow(key)).FromMaybe(Value());
}

/// Null if `object` is not a wrapped object.
napi_ref find_wrap(napi_env env, napi_value object) {
  if (!to_v8(object)->IsObject()) return nullptr;
  const Value external = get_private(env, object, env->wrap_key);
  return external.IsEmpty() || external->IsUndefined() ? nullptr : pointer_in<napi_ref__>(external);
}

std::optional<napi_type_tag> find_tag(napi_env env, v8::Local<v8::Object> object) {
  if (object->IsExternal()) return pointer_in<External>(object)->tag;
  const Value stored = get_private(env, to_napi(object), env->tag_key);
  if (stored.IsEmpty() || !stored->IsBigInt()) return std::nullopt;
  std::uint64_t words[2] = {};
  int sign = 0;
  int count = 2;
  stored.As<v8::BigInt>()->ToWordsArray(&sign, &count, words);
  return napi_type_tag{words[0], words[1]};
}

template <class Scope, class Handle>
napi_status open_scope(napi_env env, Handle* result) {
  return plain(env, given(result), [&] {
    ++env->open_scopes;
    return give(result,
                reinterpret_cast<Handle>(&env->scopes.emplace_back(std::in_place_type<Scope>, env->isolate)));
  });
}

napi_status close_scope(napi_env env, void* scope) {
  return plain(env, given(scope), [&] {
    if (env->open_scopes == 0 || scope != &env->scopes.back()) return napi_handle_scope_mismatch;
    env->unwind_scopes(env->open_scopes - 1);
    return napi_ok;
  });
}

}  // namespace

napi_ref__::napi_ref__(napi_env env, Owner owner, Finalizer finalizer)
    : env(env->shared_from_this()), finalizer(finalizer), owner(owner) {
  env->references.push_back(*this);
}

void napi_ref__::track(Value value, std::uint32_t initial_count) {
  handle.Reset(env->isolate, value);
  can_be_weak = value->IsObject() || value->IsSymbol();
  count = initial_count;
  if (count == 0) weaken();
}

void napi_ref__::weaken() {
  if (can_be_weak) {
    handle.SetWeak(this, &on_collected, v8::WeakCallbackType::kParameter);
  } else {
    handle.Reset();
  }
}

napi_env__::napi_env__(Realm& realm, std::int32_t version, std::string file_url)
    : realm(realm),
      isolate(realm.isolate()),
      version(version),
      main_context(isolate, realm.context()),
      wrap_key(isolate, v8::Private::ForApi(isolate, realm.name("eddy:addon wrap"))),
      tag_key(isolate, v8::Private::ForApi(isolate, realm.name("eddy:addon type tag"))),
      file_url(std::move(file_url)) {}

void napi_env__::unwind_scopes(std::size_t count) {
  for (; open_scopes > count; --open_scopes) scopes.pop_back();
}

void napi_env__::finalize(Finalizer finalizer) {
  if (!finalizer.callback) return;
  const CallbackScope scope(realm);
  call_addon(Uncaught::raise, [&] { finalizer.callback(this, finalizer.data, finalizer.hint); });
}

void napi_env__::finalize_soon(Finalizer finalizer) {
  finalize_soon(new napi_ref__(this, Owner::runtime, finalizer));
}

void napi_env__::finalize_soon(napi_ref reference) {
  if (collected.empty()) realm.loop().defer([env = shared_from_this()] { env->finalize_collected(); });
  reference->unlink();
  collected.push_back(*reference);
}

void napi_env__::finalize_collected() {
  collected.drain([&](napi_ref__& reference) {
    const Finalizer finalizer = std::exchange(reference.finalizer, {});
    if (reference.owner == Owner::runtime) delete &reference;
    finalize(finalizer);
  });
}

void napi_env__::close() {
  // A finalizer may delete any reference, and read those that have no finalizer.
  eddy::detail::List<napi_ref__> finished;
  while (!references.empty() || !collected.empty() || instance_data.callback) {
    finalize_collected();
    std::vector<napi_ref> oldest_first;
    references.drain([&](napi_ref__& reference) { oldest_first.push_back(&reference); });
    for (napi_ref reference : oldest_first | std::views::reverse) references.push_back(*reference);
    references.drain([&](napi_ref__& reference) {
      finished.push_back(reference);
      if (reference.finalizer.callback && reference.abandon())
        finalize(std::exchange(reference.finalizer, {}));
    });
    if (references.empty() && collected.empty())
      finalize({std::exchange(instance_data.callback, nullptr), instance_data.data, instance_data.hint});
  }
  finished.drain([](napi_ref__& reference) {
    reference.handle.Reset();
    reference.finalizer = {};
    if (reference.owner == Owner::runtime) delete &reference;
  });
  closed = true;
  exception.Reset();
  main_context.Reset();
  wrap_key.Reset();
  tag_key.Reset();
}

napi_status napi_open_handle_scope(napi_env env, napi_handle_scope* result) {
  return open_scope<v8::HandleScope>(env, result);
}

napi_status napi_open_escapable_handle_scope(napi_env env, napi_escapable_handle_scope* result) {
  return open_scope<v8::EscapableHandleScope>(env, result);
}

napi_status napi_close_handle_scope(napi_env env, napi_handle_scope scope) { return close_scope(env, scope); }

napi_status napi_close_escapable_handle_scope(napi_env env, napi_escapable_handle_scope scope) {
  return close_scope(env, scope);
}

napi_status napi_escape_handle(napi_env env, napi_escapable_handle_scope handle, napi_value escapee,
                               napi_value* result) {
  return plain(env, given(handle, escapee, result), [&] {
    auto& open = *reinterpret_cast<napi_handle_scope>(handle);
    const auto scope = std::get_if<v8::EscapableHandleScope>(&open.scope);
    if (!scope) return napi_invalid_arg;
    if (std::exchange(open.escaped, true)) return napi_escape_called_twice;
    return give(result, scope->Escape(to_v8(escapee)));
  });
}

napi_status napi_create_reference(napi_env env, napi_value value, uint32_t count, napi_ref* result) {
  return plain(env, given(value, result), [&] {
    if (env->version < 10 && !to_v8(value)->IsObject() && !to_v8(value)->IsSymbol()) return napi_invalid_arg;
    *result = new napi_ref__(env, Owner::addon);
    (*result)->track(to_v8(value), count);
    return napi_ok;
  });
}

napi_status napi_delete_reference(napi_env env, napi_ref reference) {
  // The status is recorded first, because a closed environment goes with its last reference.
  if (const napi_status status = plain(env, given(reference), [] { return napi_ok; })) return status;
  if (!reference->is_wrap || reference->handle.IsEmpty()) {
    delete reference;
    return napi_ok;
  }
  // The object can still be unwrapped.
  reference->owner = Owner::runtime;
  reference->finalizer.callback = nullptr;
  reference->weaken();
  return napi_ok;
}

napi_status napi_reference_ref(napi_env env, napi_ref reference, uint32_t* result) {
  return plain(env, given(reference), [&] {
    if (reference->handle.IsEmpty()) return give(result, 0);
    if (reference->count++ == 0) reference->handle.ClearWeak();
    return give(result, reference->count);
  });
}

napi_status napi_reference_unref(napi_env env, napi_ref reference, uint32_t* result) {
  return plain(env, given(reference), [&] {
    if (reference->count == 0) return napi_generic_failure;
    if (--reference->count == 0 && !reference->handle.IsEmpty()) reference->weaken();
    return give(result, reference->count);
  });
}

napi_status napi_get_reference_value(napi_env env, napi_ref reference, napi_value* result) {
  return plain(env, given(reference, result),
               [&] { return give(result, to_napi(reference->handle.Get(env->isolate))); });
}

napi_status napi_wrap(napi_env env, napi_value object, void* data, napi_finalize finalize, void* hint,
                      napi_ref* result) {
  return guarded(env, object && (finalize || !result), [&] {
    if (!to_v8(object)->IsObject() || to_v8(object)->IsExternal() || find_wrap(env, object))
      return napi_invalid_arg;
    napi_ref reference = attach_finalizer(env, object, {finalize, data, hint}, result);
    reference->is_wrap = true;
    return give(nullptr, to_v8<v8::Object>(object)->SetPrivate(env->context(), borrow(env->wrap_key),
                                                               point_at(env, reference)));
  });
}

napi_status napi_unwrap(napi_env env, napi_value object, void** result) {
  return guarded(env, given(object, result), [&] {
    napi_ref reference = find_wrap(env, object);
    return reference ? give(result, reference->finalizer.data) : napi_invalid_arg;
  });
}

napi_status napi_remove_wrap(napi_env env, napi_value object, void** result) {
  return guarded(env, given(object), [&] {
    napi_ref reference = find_wrap(env, object);
    if (!reference) return napi_invalid_arg;
    give(result, std::exchange(reference->finalizer, {}).data);
    reference->is_wrap = false;
    if (reference->owner == Owner::runtime) delete reference;
    return give(nullptr, to_v8<v8::Object>(object)->DeletePrivate(env->context(), borrow(env->wrap_key)));
  });
}

napi_status napi_add_finalizer(napi_env env, napi_value object, void* data, napi_finalize finalize,
                               void* hint, napi_ref* result) {
  return plain(env, given(object, finalize), [&] {
    if (!to_v8(object)->IsObject()) return napi_invalid_arg;
    attach_finalizer(env, object, {finalize, data, hint}, result);
    return napi_ok;
  });
}

napi_status node_api_post_finalizer(napi_env env, napi_finalize finalize, void* data, void* hint) {
  return plain(env, given(finalize), [&] {
    env->finalize_soon({finalize, data, hint});
    return napi_ok;
  });
}

napi_status napi_create_external(napi_env env, void* data, napi_finalize finalize, void* hint,
                                 napi_value* result) {
  return guarded(env, given(result), [&] {
    const auto external = new External(env, {finalize, data, hint});
    const Value value = point_at(env, external);
    external->track(value);
    return give(result, value);
  });
}

napi_status napi_get_value_external(napi_env env, napi_value value, void** result) {
  return plain(env, given(value, result), [&] {
    return to_v8(value)->IsExternal() ? give(result, pointer_in<External>(to_v8(value))->data)
                                      : napi_invalid_arg;
  });
}

napi_status napi_type_tag_object(napi_env env, napi_value value, const napi_type_tag* tag) {
  return with_object(env, value, given(tag), [&](v8::Local<v8::Object> object) {
    if (find_tag(env, object)) return napi_invalid_arg;
    if (object->IsExternal()) return give(&pointer_in<External>(object)->tag, *tag);
    const std::uint64_t words[] = {tag->lower, tag->upper};
    v8::Local<v8::BigInt> stored;
    if (!v8::BigInt::NewFromWords(env->context(), 0, 2, words).ToLocal(&stored)) return napi_generic_failure;
    return give(nullptr, object->SetPrivate(env->context(), borrow(env->tag_key), stored));
  });
}

napi_status napi_check_object_type_tag(napi_env env, napi_value value, const napi_type_tag* tag,
                                       bool* result) {
  return with_object(env, value, given(tag, result), [&](v8::Local<v8::Object> object) {
    const std::optional<napi_type_tag> found = find_tag(env, object);
    return give(result, found && found->lower == tag->lower && found->upper == tag->upper);
  });
}

napi_status napi_adjust_external_memory(napi_env env, int64_t change, int64_t* result) {
  return plain(env, given(result),
               [&] { return give(result, env->isolate->AdjustAmountOfExternalAllocatedMemory(change)); });
}

napi_status napi_set_instance_data(napi_env env, void* data, napi_finalize finalize, void* hint) {
  return plain(env, true, [&] { return give(&env->instance_data, {finalize, data, hint}); });
}

napi_status napi_get_instance_data(napi_env env, void** data) {
  return plain(env, given(data), [&] { return give(data, env->instance_data.data); });
}
