// Compiles CommonJS files, and the code given to -e.

#include <v8-exception.h>
#include <v8-script.h>

#include "runtime/host/exceptions.h"
#include "runtime/js/js.h"
#include "runtime/loops/shared_source.h"
#include "runtime/modules/compile_cache.h"

namespace eddy::js {
namespace {

using Text = v8::Local<v8::String>;

bool is_module_syntax(Realm& realm, Text source, Text filename, v8::Local<v8::Message> commonjs_failure) {
  // These settle it even if the file has other mistakes, which are then reported as a module's.
  const std::string failure = utf8_of(realm, commonjs_failure->Get());
  for (const char* sign : {"Cannot use import statement outside a module", "Unexpected token 'export'",
                           "Cannot use 'import.meta' outside a module"}) {
    if (failure.ends_with(sign)) return true;
  }
  const v8::TryCatch ignored(realm.isolate());
  v8::ScriptCompiler::Source input(source,
                                   v8::ScriptOrigin(filename, 0, 0, false, -1, {}, false, false, true));
  return !v8::ScriptCompiler::CompileModule(realm.isolate(), &input).IsEmpty();
}

/// The file as a function. With `detect_module`, a file in the syntax of an ES module gives undefined.
Value compile_file(Realm& realm, Text source, Text filename, bool detect_module) {
  Text parameters[] = {realm.name("exports"), realm.name("require"), realm.name("module"),
                       realm.name("__filename"), realm.name("__dirname")};
  CachedSource input(realm, shared_source(realm, source), v8::ScriptOrigin(filename));
  CompileCatch caught(realm);
  v8::Local<v8::Function> body;
  if (v8::ScriptCompiler::CompileFunction(realm.context(), input.source(), std::size(parameters), parameters,
                                          0, nullptr, input.options())
          .ToLocal(&body)) {
    input.keep(body);
    return body;
  }
  if (detect_module && caught.CanContinue() && is_module_syntax(realm, source, filename, caught.Message())) {
    return v8::Undefined(realm.isolate());
  }
  rethrow_with_excerpt(realm, caught);
  return {};
}

v8::MaybeLocal<v8::Value> run_script(Realm& realm, Text source, Text filename) {
  v8::ScriptOrigin origin(filename);
  v8::Local<v8::Script> script;
  if (CompileCatch caught(realm); !v8::Script::Compile(realm.context(), source, &origin).ToLocal(&script)) {
    rethrow_with_excerpt(realm, caught);
    return {};
  }
  return script->Run(realm.context());
}

Result<std::string> enable_compile_cache(Realm& realm, const std::string& base, bool portable) {
  return realm.state<CompileCache>().enable(base, portable);
}

void flush_compile_cache(Realm& realm) { realm.state<CompileCache>().flush(); }

EDDY_BINDING(commonjs, b) {
  b.function<&enable_compile_cache>("enableCompileCache");
  b.function<&flush_compile_cache>("flushCompileCache");
  b.function<&compile_file>("compileFile");
  b.function<&run_script>("runScript");
}

}  // namespace
}  // namespace eddy::js
