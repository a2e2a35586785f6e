// What the process was started with, and the parts of it that a program can change.

#include <unistd.h>
#include <v8-initialization.h>

#include <climits>

#include "runtime/host/env_file.h"
#include "runtime/host/thread.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {

auto command_line(Realm& realm) {
  const Options& options = realm.thread().options();
  return std::tuple(options.program, options.own_arguments, options.script_arguments, options.flags);
}

Result<std::string> executable_path() {
  char path[PATH_MAX];
  const ssize_t size = readlink("/proc/self/exe", path, sizeof path);
  if (size < 0) return Error::last("readlink");
  return std::string(path, static_cast<std::size_t>(size));
}

Result<std::string> working_directory() {
  char path[PATH_MAX];
  if (!getcwd(path, sizeof path)) return Error::last("uv_cwd");
  return std::string(path);
}

int change_directory(const std::string& path) { return chdir(path.c_str()) == 0 ? 0 : -errno; }

/// The variables, or why there are none.
std::pair<std::vector<std::pair<std::string, std::string>>, std::string> parse_env(const std::string& text) {
  auto parsed = parse_env_file(text);
  if (!parsed) return {{}, parsed.error()};
  return {{std::move_iterator(parsed->begin()), std::move_iterator(parsed->end())}, ""};
}

std::string_view backend(Realm& realm) { return backend_name(realm.loop().backend()); }
const char* eddy_version() { return EDDY_VERSION; }

EDDY_BINDING(environment, b) {
  b.function<&command_line>("commandLine");
  b.function<&Options::variable_flags>("variableFlags");
  b.function<&parse_env>("parseEnvFile");
  b.function<&executable_path>("executablePath");
  b.function<&working_directory>("workingDirectory");
  b.function<&change_directory>("changeDirectory");
  b.function<&backend>("backend");
  b.function<&eddy_version>("eddyVersion");
  b.function<&v8::V8::GetVersion>("v8Version");
}

}  // namespace
}  // namespace eddy::js
