#include <eddy/flow/io.h>
#include <eddy/http/serializer.h>
#include <eddy/web/files.h>

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <stdexcept>

#include "web/syntax.h"

namespace eddy::web {
namespace {

/// A smaller file is read by the job that opens it.
constexpr std::uint64_t max_whole_bytes = 64 * 1024;

std::string_view content_type(std::string_view name) noexcept {
  static constexpr http::Field types[] = {
      {"html", "text/html; charset=utf-8"},
      {"css", "text/css; charset=utf-8"},
      {"js", "text/javascript; charset=utf-8"},
      {"mjs", "text/javascript; charset=utf-8"},
      {"htm", "text/html; charset=utf-8"},
      {"txt", "text/plain; charset=utf-8"},
      {"md", "text/markdown; charset=utf-8"},
      {"csv", "text/csv; charset=utf-8"},
      {"vtt", "text/vtt; charset=utf-8"},
      {"json", "application/json"},
      {"map", "application/json"},
      {"webmanifest", "application/manifest+json"},
      {"xml", "application/xml"},
      {"wasm", "application/wasm"},
      {"pdf", "application/pdf"},
      {"zip", "application/zip"},
      {"gz", "application/gzip"},
      {"png", "image/png"},
      {"jpg", "image/jpeg"},
      {"jpeg", "image/jpeg"},
      {"gif", "image/gif"},
      {"webp", "image/webp"},
      {"avif", "image/avif"},
      {"svg", "image/svg+xml"},
      {"ico", "image/x-icon"},
      {"woff2", "font/woff2"},
      {"woff", "font/woff"},
      {"ttf", "font/ttf"},
      {"otf", "font/otf"},
      {"mp4", "video/mp4"},
      {"webm", "video/webm"},
      {"mp3", "audio/mpeg"},
      {"ogg", "audio/ogg"},
      {"wav", "audio/wav"},
  };
  const std::size_t dot = name.rfind('.');
  const std::string_view extension = dot == std::string_view::npos ? "" : name.substr(dot + 1);
  return find_field(types, extension).value_or("application/octet-stream");
}

bool may_serve(std::string_view path, const FileOptions& options) noexcept {
  while (!path.empty()) {
    const std::string_view name = take_until(path, '/');
    if (name.empty() || name == "." || name == "..") return false;
    if (name.starts_with('.') && !options.dotfiles && name != ".well-known") return false;
  }
  return true;
}

struct Found {
  fs::Stat info = {};
  Fd fd = {};         // Of a large file.
  Buffer whole = {};  // Or a small one's contents.
};

/// Blocks. The root is opened each time, so that it may be replaced while we run.
Result<Found> open_beneath(const std::string& root, const std::string& path) {
  const fs::FileResult<Fd> directory = fs::open(root, O_PATH | O_DIRECTORY);
  if (!directory) return Error(directory.error());
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  open_how how{.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
               .mode = 0,
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  Fd fd;
  // EAGAIN says that a rename somewhere kept the kernel from being sure about a link's "..".
  for (int attempts = 0; !fd; ++attempts) {
    fd = Fd(static_cast<int>(::syscall(SYS_openat2, directory->get(), path.c_str(), &how, sizeof how)));
    if (!fd && ((errno != EAGAIN && errno != EINTR) || attempts == 8)) return Error::last("openat2");
  }
  const fs::FileResult<fs::Stat> info = fs::fstat(fd.get());
  if (!info) return Error(info.error());
  if (!info->is_file()) return Found{.info = *info};
  if (info->size > max_whole_bytes) return Found{.info = *info, .fd = std::move(fd)};

  Found found{.info = *info};
  while (found.whole.size() < info->size) {
    const std::size_t missing = info->size - found.whole.size();
    const fs::FileResult<std::size_t> count = fs::read(fd.get(), found.whole.prepare(missing).first(missing));
    if (!count) return Error(count.error());
    if (*count == 0) break;
    found.whole.commit(*count);
  }
  found.info.size = found.whole.size();
  return found;
}

bool means_absent(const Error& error) noexcept {
  return std::ranges::any_of(std::array{ENOENT, ENOTDIR, EXDEV, ELOOP, ENAMETOOLONG, ENXIO},
                             [&](int number) { return error.is(number); });
}

/// What a request's conditions are compared with (RFC 9110, section 13).
struct Validators {
  explicit Validators(const fs::Stat& info)
      : tag('"' + std::to_string(info.modified.seconds) + '.' + std::to_string(info.modified.nanoseconds) +
            '-' + std::to_string(info.size) + '"'),
        date(http::format_date(info.modified.seconds)),
        seconds(info.modified.seconds) {}

  [[nodiscard]] bool is_among(std::string_view tags, bool weak_too) const noexcept {
    while (!tags.empty()) {
      std::string_view listed = http::take_list_element(tags);
      if (weak_too && listed.starts_with("W/")) listed.remove_prefix(2);
      if (listed == tag || listed == "*") return true;
    }
    return false;
  }

  /// The status with which the conditions end the request.
  [[nodiscard]] std::optional<unsigned> verdict(const Request& request) const {
    if (const auto tags = request.header("if-match")) {
      if (!is_among(*tags, false)) return 412;
    } else if (const auto since = request.header("if-unmodified-since")) {
      if (seconds > http::parse_date(*since).value_or(seconds)) return 412;
    }
    // A date must match exactly, since a file that is put back as it was has an older one.
    const auto tags = request.header("if-none-match");
    if (tags ? is_among(*tags, true) : request.header("if-modified-since") == date) return 304;
    return std::nullopt;
  }

  std::string tag;
  std::string date;
  std::int64_t seconds;
};

/// Empty if it cannot be satisfied.
struct Range {
  std::uint64_t begin;
  std::uint64_t end;
};

std::optional<std::uint64_t> parse_position(std::string_view digits) noexcept {
  std::uint64_t position = UINT64_MAX;  // Stays if it is out of range.
  const char* const end = digits.data() + digits.size();
  if (digits.empty() || std::from_chars(end - digits.size(), end, position).ptr != end) return std::nullopt;
  return position;
}

/// Nothing if `text` is malformed or has several ranges, which both get the whole file.
std::optional<Range> parse_range(std::string_view text, std::uint64_t size) noexcept {
  if (!same_name(take_until(text, '='), "bytes") || text.find('-') == std::string_view::npos)
    return std::nullopt;
  const std::string_view first_text = without_blanks(take_until(text, '-'));
  const std::optional<std::uint64_t> first = parse_position(first_text);
  const std::optional<std::uint64_t> last = parse_position(text);
  if (first_text.empty() && last) return Range{size - std::min(*last, size), size};
  if (!first || (!text.empty() && (!last || *last < *first))) return std::nullopt;
  return Range{std::min(*first, size), last && *last < size ? *last + 1 : size};
}

Response send_file(const Request& request, Found file, std::string_view type, const FileOptions& options) {
  const Validators validators(file.info);
  const auto described = [&](Response response) {
    response.add_header("ETag", validators.tag);
    response.add_header("Last-Modified", validators.date);
    if (!options.cache_control.empty()) response.add_header("Cache-Control", options.cache_control);
    return response;
  };
  if (const std::optional<unsigned> code = validators.verdict(request))
    return *code == 304 ? described(Response(304)) : status(*code);

  const std::uint64_t size = file.info.size;
  const std::string_view condition = request.header("if-range").value_or(validators.tag);
  std::optional<Range> range;
  if (request.method() == "GET" && size > 0 && (condition == validators.tag || condition == validators.date))
    range = parse_range(request.header("range").value_or(""), size);
  const auto [begin, end] = range.value_or(Range{0, size});
  if (range && begin == end)
    return status(416).with_header("Content-Range", "bytes */" + std::to_string(size));

  const flow::FileRange part{.offset = static_cast<std::int64_t>(begin), .length = end - begin};
  Response response =
      described(file.fd ? stream(flow::read_file(files::File(std::move(file.fd)), part), type, part.length)
                        : Response(200, type, file.whole.view().substr(begin, part.length)));
  response.add_header("Accept-Ranges", "bytes");
  response.add_header("X-Content-Type-Options", "nosniff");
  if (!range) return response;
  const std::string span = std::to_string(begin) + '-' + std::to_string(end - 1) + '/' + std::to_string(size);
  return std::move(response).with_status(206).with_header("Content-Range", "bytes " + span);
}

/// Relative, so that no path can name another host.
Response add_slash(const Request& request) {
  std::string location = "./" + std::string(request.path().substr(request.path().rfind('/') + 1)) + '/';
  if (!request.query_string().empty()) location.append("?").append(request.query_string());
  return redirect(location, 301);
}

struct Site {
  Task<Reply> operator()(Request& request) const {
    std::string path(request.param("*"));
    const bool wants_index = request.path().ends_with('/');
    if (!may_serve(path, options) || (wants_index && options.index.empty())) co_return status(404);
    if (wants_index) path += options.index;
    if (path.empty()) path = ".";

    // The job owns copies, so that a dead file system holds up nothing but this request.
    const Mono<Found> opening =
        Mono<Found>::on_pool([root = root, path] { return open_beneath(root, path); }, Lane::file);
    Result<Found> found = co_await opening;
    if (!found && found.error().is(EACCES)) co_return status(403);
    if (!found) co_return means_absent(found.error()) ? Reply(status(404)) : found.error();
    if (found->info.is_directory() && !wants_index && !options.index.empty()) co_return add_slash(request);
    if (!found->info.is_file()) co_return status(404);
    co_return send_file(request, std::move(*found), content_type(path), options);
  }

  std::string root;
  FileOptions options;
};

}  // namespace

Handler files(std::string root, FileOptions options) {
  if (const fs::FileResult<fs::Stat> info = fs::stat(root); !info || !info->is_directory())
    throw std::invalid_argument("There is no directory at \"" + root + "\" to serve files from");
  return Site{std::move(root), std::move(options)};
}

}  // namespace eddy::web
