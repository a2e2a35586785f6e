// Values, objects, exceptions and references.
#define NAPI_VERSION 10

#include <dlfcn.h>
#include <sys/auxv.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "support.h"

namespace {

std::atomic<int> finalized_count;

void free_and_count(napi_env, void* data, void*) {
  std::free(data);
  ++finalized_count;
}

napi_value finalized(Call call) { return call.number(finalized_count); }

napi_value nothing(Call) { return nullptr; }

napi_value add(Call call) {
  return call.number(call.get<double>(napi_get_value_double, call[0]) +
                     call.get<double>(napi_get_value_double, call[1]));
}

napi_value integers(Call call) {
  return call.array({call.number(call.integer(0)),
                     call.number(call.get<uint32_t>(napi_get_value_uint32, call[0])),
                     call.get(napi_create_bigint_int64, call.get<int64_t>(napi_get_value_int64, call[0]))});
}

napi_value type(Call call) { return call.number(call.get<napi_valuetype>(napi_typeof, call[0])); }

/// Copies a string through a buffer of the given capacity.
template <class Char>
napi_value copy_text(Call call, auto read, auto create) {
  const auto capacity = static_cast<size_t>(call.integer(1));
  const auto buffer = static_cast<Char*>(std::malloc(capacity * sizeof(Char) + 1));
  napi_value copy = call.get(create, buffer, call.get<size_t>(read, call[0], buffer, capacity));
  std::free(buffer);
  return copy;
}
napi_value utf8(Call call) {
  return copy_text<char>(call, napi_get_value_string_utf8, napi_create_string_utf8);
}
napi_value latin1(Call call) {
  return copy_text<char>(call, napi_get_value_string_latin1, napi_create_string_latin1);
}
napi_value utf16(Call call) {
  return copy_text<char16_t>(call, napi_get_value_string_utf16, napi_create_string_utf16);
}

napi_value negate(Call call) {
  uint64_t words[8];
  size_t count = 8;
  int sign = 0;
  napi_get_value_bigint_words(call.env, call[0], &sign, &count, words);
  return call.get(napi_create_bigint_words, !sign, count, words);
}

napi_value point(Call call) {
  napi_value object = call.get(napi_create_object);
  napi_set_named_property(call.env, object, "x", call[0]);
  napi_set_named_property(call.env, object, "y", call[1]);
  return object;
}

/// Every name is at the same address.
napi_value named(Call call) {
  static char name[128];
  napi_get_value_string_utf8(call.env, call[1], name, sizeof name, nullptr);
  return call.get(napi_get_named_property, call[0], name);
}

napi_value property(Call call) { return call.get(napi_get_property, call[0], call[1]); }
napi_value names(Call call) { return call.get(napi_get_property_names, call[0]); }
napi_value apply(Call call) {
  return call.get(napi_call_function, call.receiver, call[0], 1, call.arguments + 1);
}

/// Gives the statuses of a call that throws and of the next one, and the exception.
napi_value attempt(Call call) {
  const napi_status first = napi_call_function(call.env, call.receiver, call[0], 0, nullptr, nullptr);
  const napi_status second = napi_call_function(call.env, call.receiver, call[0], 0, nullptr, nullptr);
  return call.array({call.number(first), call.number(second), call.get(napi_get_and_clear_last_exception)});
}

napi_value fail(Call call) {
  napi_throw_range_error(call.env, "E_ADDON", "out of range");
  return nullptr;
}

napi_value escape(Call call) {
  const auto scope = call.get<napi_escapable_handle_scope>(napi_open_escapable_handle_scope);
  napi_value escaped = call.get(napi_escape_handle, scope, call.text("escaped"));
  napi_value again = nullptr;
  const napi_status status = napi_escape_handle(call.env, scope, escaped, &again);
  napi_close_escapable_handle_scope(call.env, scope);
  return call.array({call.text("other"), escaped, call.number(status)});
}

napi_value reverse(Call call) {
  void* bytes = nullptr;
  const auto size = call.get<size_t>(napi_get_buffer_info, call[0], &bytes);
  void* out = nullptr;
  napi_value buffer = call.get(napi_create_buffer, size, &out);
  for (size_t index = 0; index < size; ++index)
    static_cast<char*>(out)[index] = static_cast<char*>(bytes)[size - 1 - index];
  return buffer;
}

napi_value doubles(Call call) {
  return call.get(napi_create_typedarray, napi_float64_array, call.integer(2), call[0], call.integer(1));
}

napi_value lend(Call call) {
  return call.get(napi_create_external_buffer, 4, strdup("lent"), free_and_count, nullptr);
}
napi_value external(Call call) {
  return call.get(napi_create_external, std::malloc(1), free_and_count, nullptr);
}

napi_value externalText(Call call) {
  napi_value text = nullptr;
  node_api_create_external_string_latin1(call.env, strdup("outside"), 7, free_and_count, nullptr, &text,
                                         nullptr);
  return text;
}

napi_value tag(Call call) {
  const napi_type_tag tag{static_cast<uint64_t>(call.integer(1)), 0};
  return call.number(napi_type_tag_object(call.env, call[0], &tag));
}

napi_value hasTag(Call call) {
  const napi_type_tag tag{static_cast<uint64_t>(call.integer(1)), 0};
  return call.boolean(call.get<bool>(napi_check_object_type_tag, call[0], &tag));
}

napi_ref reference_in(Call call) {
  return static_cast<napi_ref>(call.get<void*>(napi_get_value_external, call[0]));
}

napi_value refer(Call call) {
  const auto release = [](napi_env env, void* data, void*) {
    napi_delete_reference(env, static_cast<napi_ref>(data));
  };
  return call.get(napi_create_external, call.get<napi_ref>(napi_create_reference, call[0], 1), +release,
                  nullptr);
}
napi_value weaken(Call call) {
  return call.number(call.get<uint32_t>(napi_reference_unref, reference_in(call)));
}
napi_value referent(Call call) { return call.get(napi_get_reference_value, reference_in(call)); }

napi_value construct(Call call) {
  const auto count = static_cast<int*>(std::malloc(sizeof(int)));
  *count = call.integer(0);
  napi_wrap(call.env, call.receiver, count, free_and_count, nullptr, nullptr);
  return call.receiver;
}
napi_value next(Call call) {
  return call.number(++*static_cast<int*>(call.get<void*>(napi_unwrap, call.receiver)));
}

napi_value host(Call call) {
  const auto node = call.get<const napi_node_version*>(napi_get_node_version);
  return call.array({call.number(call.get<uint32_t>(napi_get_version)), call.number(node->major),
                     call.text(call.get<const char*>(node_api_get_module_file_name))});
}

/// Whether the dynamic linker finds a name in the executable.
napi_value isInExecutable(Call call) {
  char name[128];
  napi_get_value_string_utf8(call.env, call[0], name, sizeof name, nullptr);
  Dl_info found{};
  Dl_info executable{};
  dladdr(dlsym(RTLD_DEFAULT, name), &found);
  dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &executable);
  return call.boolean(found.dli_fbase == executable.dli_fbase);
}

napi_value loop(Call call) { return call.boolean(call.get<uv_loop_s*>(napi_get_uv_event_loop)); }

}  // namespace

NAPI_MODULE_INIT() {
  const napi_property_descriptor members[] = {METHOD(next)};
  napi_set_named_property(env, exports, "Counter",
                          Call(env).get(napi_define_class, "Counter", NAPI_AUTO_LENGTH, &callback<construct>,
                                        nullptr, 1, members));
  return with_methods(env, exports,
                      {METHOD(finalized),    METHOD(nothing),  METHOD(add),      METHOD(integers),
                       METHOD(type),         METHOD(utf8),     METHOD(latin1),   METHOD(utf16),
                       METHOD(negate),       METHOD(point),    METHOD(property), METHOD(names),
                       METHOD(apply),        METHOD(attempt),  METHOD(fail),     METHOD(escape),
                       METHOD(reverse),      METHOD(doubles),  METHOD(lend),     METHOD(external),
                       METHOD(externalText), METHOD(tag),      METHOD(hasTag),   METHOD(refer),
                       METHOD(weaken),       METHOD(referent), METHOD(host),     METHOD(isInExecutable),
                       METHOD(loop),         METHOD(named)});
}
