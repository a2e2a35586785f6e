#pragma once

#include <v8-message.h>

#include "runtime/js/js.h"

namespace eddy::js {

/// Where the code that is given to the `vm` module comes from.
struct Origin {
  v8::Local<v8::String> filename;
  int line_offset = 0;
  int column_offset = 0;
  v8::Local<v8::Symbol> key;  ///< Comes back with each import() that the code makes.
  std::optional<Bytes> cached_data;
};

EDDY_FIELDS(Origin, field("filename", &T::filename), field("lineOffset", &T::line_offset),
            field("columnOffset", &T::column_offset), field("key", &T::key),
            field("cachedData", &T::cached_data));

inline v8::ScriptOrigin script_origin(Realm& realm, Value name, const Origin& origin, bool is_module) {
  v8::Local<v8::PrimitiveArray> keys;
  if (!origin.key.IsEmpty()) {
    keys = v8::PrimitiveArray::New(realm.isolate(), 1);
    keys->Set(realm.isolate(), 0, origin.key);
  }
  return {name, origin.line_offset, origin.column_offset, true, -1, {}, false, false, is_module, keys};
}

}  // namespace eddy::js
