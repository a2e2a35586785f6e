#include "runtime/host/options.h"

#include <eddy/fs/file.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "runtime/host/env_file.h"
#include "runtime/host/flags.h"

namespace eddy::js {
namespace {

constexpr std::string_view command_line_only[] = {
    "--eval",  "--print",      "--check",    "--run",
    "--watch", "--watch-path", "--env-file", "--env-file-if-exists",
    "--loops", "--version",    "--help",     "--interactive",
    "--test"};

const Flag* flag_named(std::string name) {
  std::ranges::replace(name, '_', '-');
  if (name == "-pe") name = "-p";
  const auto found = std::ranges::find_if(
      known_flags(), [&](const Flag& flag) { return name == flag.name || name == flag.letter; });
  return found == known_flags().end() ? nullptr : &*found;
}

bool allows(const Flag& flag, const std::string& value) {
  if (!flag.choices.empty()) return flag.choices.find(" " + value + " ") != std::string::npos;
  // Times must fit a timer, and sizes a JavaScript number.
  const bool in_seconds = flag.value == "SECONDS";
  if (!in_seconds && flag.value != "MS" && flag.value != "MICROS" && flag.value != "BYTES") return true;
  const double most = in_seconds ? 2e6 : flag.value == "BYTES" ? 9e15 : 2e9;
  char* end = nullptr;
  return !value.empty() &&
         value.find_first_not_of(in_seconds ? "0123456789." : "0123456789") == std::string::npos &&
         std::strtod(value.c_str(), &end) <= most && *end == '\0';
}

bool is_flag(std::string_view word) { return word.size() > 1 && word.front() == '-' && word != "--"; }

bool is_known_flag(const std::string& word) {
  return is_flag(word) && flag_named(word.substr(0, word.find('=')));
}

/// Reads the flags at the front of `words`, and returns how many words they took.
Result<std::size_t, std::string> read_flags(std::span<const std::string> words, Options& options) {
  std::size_t next = 0;
  while (next < words.size() && is_flag(words[next])) {
    const std::string& word = words[next++];
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    const Flag* flag = flag_named(word.substr(0, equals));
    if (!flag) {
      options.unknown_flags.push_back(word);
    } else if (flag->value.empty()) {
      options.flags.emplace_back(flag->name, "true");
    } else if (equals != std::string::npos) {
      options.flags.emplace_back(flag->name, word.substr(equals + 1));
    } else if (next < words.size() && !is_known_flag(words[next])) {
      options.flags.emplace_back(flag->name, words[next++]);
    } else if (flag->name == "--print") {
      options.flags.emplace_back(flag->name, "");  // The code comes from -e or standard input.
    } else {
      return word + " requires an argument";
    }
    if (flag && !allows(*flag, options.flags.back().second))
      return "invalid value for " + std::string(flag->name) + " (see eddy --help)";
  }
  return next;
}

/// Splits at spaces. Double quotes group, and inside them a backslash escapes.
Result<std::vector<std::string>, std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool quoted = false;
  bool in_word = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ' ' && !quoted) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (text[at] == '"') {
      quoted = !quoted;
    } else {
      if (text[at] == '\\' && quoted && at + 1 < text.size()) ++at;
      words.back() += text[at];
    }
  }
  if (quoted) return std::string("invalid value for NODE_OPTIONS (unterminated string)");
  return words;
}

Result<void, std::string> read_node_options(std::string_view text, Options& options) {
  const auto words = split_words(text);
  EDDY_TRY(words);
  const auto taken = read_flags(*words, options);
  EDDY_TRY(taken);
  if (*taken < words->size()) return (*words)[*taken] + " is not allowed in NODE_OPTIONS";
  for (const std::string_view name : command_line_only) {
    if (options.find(name)) return std::string(name) + " is not allowed in NODE_OPTIONS";
  }
  return {};
}

/// A later file overrides an earlier one, and neither overrides the environment.
Result<void, std::string> load_env_files(const Options& options) {
  EnvFile variables;
  for (const auto& [name, path] : options.flags) {
    if (!name.starts_with("--env-file")) continue;
    const auto text = fs::read_file(path);
    if (!text && text.error().is(ENOENT) && name == "--env-file-if-exists") continue;
    if (!text) return path + ": " + text.error().code.message();
    auto parsed = parse_env_file(text->view());
    if (!parsed) return path + ": " + parsed.error();
    parsed->merge(variables);
    variables = *std::move(parsed);
  }
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), false);
  return {};
}

/// Why the flags cannot be used together, or null.
const char* conflict_in(const Options& options) {
  const bool has_code = options.find("--eval") || options.find("--print");
  const bool watches = options.find("--watch") || options.find("--watch-path");
  if (options.find("--tls-min-v1.3") && options.find("--tls-max-v1.2"))
    return "either --tls-min-v1.3 or --tls-max-v1.2 can be used, not both";
  if (options.find("--check") && has_code) return "either --check or --eval can be used, not both";
  if (watches && (has_code || (options.script_arguments.empty() && !options.find("--test"))))
    return "--watch requires specifying a file";
  return nullptr;
}

/// Programs pass process.execArgv on to the scripts that they fork, which are not meant to run many times.
void drop_loops(std::vector<std::string>& arguments) {
  for (auto word = arguments.begin(); word != arguments.end();) {
    const int length = *word == "--loops" && word + 1 != arguments.end() ? 2 : word->starts_with("--loops=");
    word = length > 0 ? arguments.erase(word, word + length) : word + 1;
  }
}

/// The flags that no single thread can have, V8's among them.
std::string process_wide_flags(const Options& options) {
  std::string names;
  const auto add = [&](std::string_view name) { names.append(names.empty() ? "" : ", ").append(name); };
  for (const std::string& word : options.unknown_flags) add(word);
  for (const char* name : {"--backend", "--loops", "--title", "--version", "--help"}) {
    if (options.find(name)) add(name);
  }
  return names;
}

}  // namespace

Result<Options, std::string> Options::parse(int argc, char** argv) {
  Options options{.program = argv[0]};
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto taken = read_flags(words, options);
  EDDY_TRY(taken);
  auto rest = words.begin() + static_cast<std::ptrdiff_t>(*taken);
  options.own_arguments.assign(words.begin(), rest);
  drop_loops(options.own_arguments);
  if (rest != words.end() && *rest == "--") ++rest;
  options.script_arguments.assign(rest, words.end());

  // A .env file may set NODE_OPTIONS.
  if (!options.only_launches()) EDDY_TRY(load_env_files(options));
  if (const char* text = std::getenv("NODE_OPTIONS")) {
    Options earlier;
    EDDY_TRY(read_node_options(text, earlier));
    options.flags.insert(options.flags.begin(), earlier.flags.begin(), earlier.flags.end());
    options.unknown_flags.insert(options.unknown_flags.begin(), earlier.unknown_flags.begin(),
                                 earlier.unknown_flags.end());
  }
  if (const char* conflict = conflict_in(options)) return std::string(conflict);
  return options;
}

std::vector<std::string_view> Options::variable_flags() {
  std::vector<std::string_view> names;
  for (const Flag& flag : known_flags()) {
    if (std::ranges::count(command_line_only, flag.name) > 0) continue;
    names.push_back(flag.name);
    if (!flag.letter.empty()) names.push_back(flag.letter);
  }
  return names;
}

Result<Options, std::string> Options::for_worker(const std::vector<std::string>& arguments,
                                                 const std::string& variable,
                                                 const std::string& our_variable) const {
  Options options{.program = program, .own_arguments = arguments};
  const Result<void, std::string> read = read_node_options(variable, options);
  const std::string refused = read ? process_wide_flags(options) : read.error();
  if (!refused.empty() && variable != our_variable) return "invalid NODE_OPTIONS env variable: " + refused;

  Options own;
  const auto taken = read_flags(arguments, own);
  const std::string invalid = taken ? process_wide_flags(own) : taken.error();
  if (!invalid.empty() && arguments != own_arguments) return "invalid execArgv flags: " + invalid;
  options.flags.insert(options.flags.end(), own.flags.begin(), own.flags.end());
  if (taken) options.own_arguments.resize(*taken);
  return options;
}

std::string Options::help() {
  std::string text =
      "Usage: eddy [OPTION...] FILE [ARGUMENT...]\n"
      "       eddy [OPTION...] -e CODE [ARGUMENT...]\n"
      "       eddy [OPTION...] < FILE\n\n"
      "Runs a Node.js program.\n\nOptions:\n";
  for (const Flag& flag : known_flags()) {
    if (flag.help.empty()) continue;
    std::string usage = "  ";
    if (!flag.letter.empty()) usage.append(flag.letter).append(", ");
    usage.append(flag.name);
    if (!flag.value.empty()) usage.append("=").append(flag.value);
    usage.resize(std::max<std::size_t>(usage.size() + 2, 33), ' ');
    text.append(usage).append(flag.help).append("\n");
  }
  return text +
         "\nV8's flags, such as --max-old-space-size=MIB, are accepted too.\n\n"
         "Environment:\n"
         "  EDDY_BACKEND                   the backend, unless --backend is given\n"
         "  UV_THREADPOOL_SIZE             the most threads in each lane of the pool, from 1 to 1024\n"
         "  NODE_OPTIONS                   options to put before those on the command line\n"
         "  NODE_PATH                      more folders in which require looks\n";
}

bool Options::only_launches() const noexcept {
  return find("--run") || find("--watch") || find("--watch-path");
}

const std::string* Options::find(std::string_view name) const noexcept {
  const auto found =
      std::find_if(flags.rbegin(), flags.rend(), [&](const auto& flag) { return flag.first == name; });
  return found == flags.rend() ? nullptr : &found->second;
}

}  // namespace eddy::js
