// Each operation is exported twice: NAME, which takes a callback last, and NAMESync.
#include "runtime/bindings/fs.h"

#include <eddy/fs/copy.h>

#include <unistd.h>

#include "runtime/host/open_files.h"
#include "runtime/strings/encodings.h"

namespace eddy::js {
namespace {

Hook<Value(std::string, int, std::string, std::optional<std::string>, std::optional<std::string>, double)>
    make_file_error;

// The latest Stat or VolumeStat, in both of the forms that JavaScript may ask for.
constexpr std::size_t most_fields = 18;
Shared<double> stat_numbers(most_fields);
Shared<std::int64_t> stat_integers(most_fields);

template <class... Integer>
Value publish(Realm& realm, Integer... fields) {
  static_assert(sizeof...(fields) <= most_fields);
  double* number = stat_numbers.in(realm).data();
  std::int64_t* integer = stat_integers.in(realm).data();
  ((*number++ = static_cast<double>(fields), *integer++ = static_cast<std::int64_t>(fields)), ...);
  return v8::True(realm.isolate());
}

}  // namespace

bool Convert<FileName>::read(Realm& realm, Value value, FileName& out) {
  Data data;
  if (!from_js(realm, value, data)) return false;
  out.assign(data.view());
  return true;
}

Value Convert<fs::FileError>::write(Realm& realm, const fs::FileError& error) {
  return make_file_error.call(realm, v8::Undefined(realm.isolate()), error.code.category().name(),
                              error.code.value(), error.operation, error.path, error.destination,
                              static_cast<double>(error.size));
}

template <>
struct Convert<fs::Stat> {
  static std::string type() { return "true"; }
  static Value write(Realm& realm, const fs::Stat& s) {
    return publish(realm, s.device, s.mode, s.links, s.user, s.group, s.special_device, s.block_size, s.inode,
                   s.size, s.blocks, s.accessed.seconds, s.accessed.nanoseconds, s.modified.seconds,
                   s.modified.nanoseconds, s.changed.seconds, s.changed.nanoseconds, s.created.seconds,
                   s.created.nanoseconds);
  }
};

template <>
struct Convert<fs::VolumeStat> {
  static std::string type() { return "true"; }
  static Value write(Realm& realm, const fs::VolumeStat& s) {
    return publish(realm, s.type, s.block_size, s.fragment_size, s.blocks, s.free_blocks, s.available_blocks,
                   s.files, s.free_files);
  }
};

/// Seconds since 1970. A double holds such a number to about a microsecond, so the rest is noise. NaN, from
/// an invalid Date, leaves a file's time as it is.
template <>
struct Convert<fs::FileTime> {
  static std::string type() { return "number"; }
  static bool read(Realm& realm, Value value, fs::FileTime& out) {
    double seconds = 0;
    if (!from_js(realm, value, seconds)) return false;
    if (std::isnan(seconds)) {
      out = {.nanoseconds = UTIME_OMIT};
      return true;
    }
    seconds = std::clamp(seconds, -0x1p62, 0x1p62);
    const double whole = std::floor(seconds);
    const auto microseconds = static_cast<std::uint32_t>(std::lround((seconds - whole) * 1e6));
    out = {static_cast<std::int64_t>(whole) + microseconds / 1'000'000, microseconds % 1'000'000 * 1000};
    return true;
  }
};

/// JavaScript takes over the descriptor.
template <>
struct Convert<Fd> {
  static std::string type() { return "number"; }
  static Value write(Realm& realm, Fd fd) {
    OpenFiles::of(realm).note_opened(fd.get());
    return to_js(realm, fd.release());
  }
};

template <>
struct Convert<fs::TemporaryFile> {
  static std::string type() { return "[string, number]"; }
  static Value write(Realm& realm, fs::TemporaryFile file) {
    return to_js(realm, std::tuple(RawName(std::move(file.path)), std::move(file.fd)));
  }
};

/// Two strings however many entries there are: the names with a zero byte after each, and a byte for each
/// type.
template <>
struct Convert<std::vector<fs::Entry>> {
  static std::string type() { return "[string, string]"; }
  static Value write(Realm& realm, const std::vector<fs::Entry>& entries) {
    std::string names;
    std::string types;
    for (const fs::Entry& entry : entries) {
      names.append(entry.name).push_back('\0');
      types.push_back(static_cast<char>(entry.type));
    }
    return to_js(realm, std::tuple(Latin1View{names}, Latin1View{types}));
  }
};

EDDY_FIELDS(fs::PendingDirectory, field("entries", &T::entries), field("created", &T::created));

EDDY_FIELDS(fs::CopyFileOptions, field("exclusive", &T::exclusive), field("requireClone", &T::require_clone));

EDDY_FIELDS(fs::CopyOptions, field("recursive", &T::recursive), field("followLinks", &T::follow_links),
            field("verbatimLinks", &T::verbatim_links), field("preserveTimes", &T::preserve_times),
            field("ifExists", &T::if_exists), field("file", &T::file));

/// A file's contents for a caller that wants UTF-8 text. Most become a string with no ArrayBuffer in between.
/// Those that may be too long for one are left to lib/, which can pass the error to a callback.
struct FileText {
  Buffer bytes;
};

template <>
struct Convert<FileText> {
  static std::string type() { return "string | ArrayBuffer"; }
  static Value write(Realm& realm, FileText text) {
    if (text.bytes.size() > v8::String::kMaxLength) return to_js(realm, std::move(text.bytes));
    return to_js(realm, strings::read(realm, text.bytes.view(), strings::Encoding::utf8));
  }
};

/// An offset in a file, which takes a bigint beyond 2**53.
struct FileOffset {
  std::int64_t value = 0;

  bool read(Realm& realm, Value from) {
    if (!from->IsBigInt()) return from_js(realm, from, value);
    value = from.As<v8::BigInt>()->Int64Value();
    return true;
  }
  static std::string type() { return "number | bigint"; }
};

namespace {

using fs::FileResult;
using Use = fs::Files::Use;

template <class T>
class Done : public Completion<T, fs::FileError> {
 public:
  bool read(Realm& realm, Value value) {
    request_ = FileRequest(realm);
    return StoredFunction::read(realm, value);
  }

 private:
  FileRequest request_;
};

// As in Node.
constexpr std::uint64_t largest_whole_file = (1ULL << 31U) - 1;

struct RealmFiles : fs::Files {
  explicit RealmFiles(Realm& realm) : Files(realm.loop(), realm.pool()) {
    realm.at_exit([this] { finish_changes(); });
  }
};

fs::Files& files(Realm& realm) { return realm.state<RealmFiles>(); }

// The types that stand for the engine's parameters and results.
template <class T>
using In = std::conditional_t<std::is_same_v<T, const std::string&>, FileName, std::remove_cvref_t<T>>;
template <class T>
using Out = std::conditional_t<
    std::is_same_v<T, std::string>, RawName,
    std::conditional_t<std::is_same_v<T, std::optional<std::string>>, std::optional<RawName>, T>>;

/// What an operation's first argument is to the thread that runs it.
enum class First : std::uint8_t { plain, inspected_path, opened_path, descriptor };

template <auto operation, First first>
struct Forms;

template <class T, class... Args, FileResult<T> (*operation)(Args...), First first>
struct Forms<operation, first> {
  static FileResult<Out<T>> sync(const In<Args>&... args) {
    FileResult<T> result = operation(args...);
    if constexpr (std::is_same_v<T, Out<T>>) {
      return result;
    } else {
      if (!result) return result.error();
      return Out<T>(*std::move(result));
    }
  }

  static void async(Realm& realm, In<Args>... args, Done<Out<T>> done) {
    auto work = [args...] { return sync(args...); };
    [[maybe_unused]] const auto& subject = std::get<0>(std::tie(args...));
    if constexpr (first == First::opened_path) {
      files(realm).run_opening(subject, std::move(work), std::move(done));
    } else if constexpr (first == First::descriptor) {
      files(realm).run_using(subject, Use::other, std::move(work), std::move(done));
    } else {
      files(realm).run(std::move(work), std::move(done), first == First::plain ? Use::other : Use::inspect);
    }
  }
};

template <auto sync, auto async>
void add_pair(Binding& b, const char* name, const char* sync_name) {
  b.function<async>(name);
  b.blocking<sync>(sync_name);
}

/// Exports a blocking function of the engine.
template <auto operation, First first = First::plain>
void add(Binding& b, const char* name, const char* sync_name) {
  add_pair<&Forms<operation, first>::sync, &Forms<operation, first>::async>(b, name, sync_name);
}

/// Exports one for which Files has a faster way.
template <auto operation, auto async>
void add_with(Binding& b, const char* name, const char* sync_name) {
  add_pair<&Forms<operation, First::plain>::sync, async>(b, name, sync_name);
}

void stat(Realm& realm, FileName path, Done<fs::Stat> done) {
  files(realm).stat(std::move(path), std::move(done));
}
void lstat(Realm& realm, FileName path, Done<fs::Stat> done) {
  files(realm).lstat(std::move(path), std::move(done));
}
void fstat(Realm& realm, int fd, Done<fs::Stat> done) { files(realm).fstat(fd, std::move(done)); }
FileResult<void> close_sync(Realm& realm, int fd) {
  OpenFiles::of(realm).note_closed(fd);
  return fs::close(fd);
}
void close(Realm& realm, int fd, Done<void> done) {
  OpenFiles::of(realm).note_closed(fd);
  files(realm).close(fd, std::move(done));
}
void open(Realm& realm, FileName path, int flags, unsigned mode, Done<Fd> done) {
  files(realm).open(std::move(path), flags, mode, std::move(done));
}

// These two spare the making of an error, which costs more than the system call.
FileResult<bool> exists(const std::string& path) { return static_cast<bool>(fs::access(path, F_OK)); }

FileResult<std::optional<fs::Stat>> stat_if_present(const std::string& path, bool follow_link) {
  const FileResult<fs::Stat> info = follow_link ? fs::stat(path) : fs::lstat(path);
  if (info) return *info;
  if (info.error().is(ENOENT) || (follow_link && info.error().is(ENOTDIR))) return std::nullopt;
  return info.error();
}

FileResult<Buffer> read_file_sync(const std::string& path, int flags) {
  return fs::read_file(path, {flags, largest_whole_file});
}
void read_file(Realm& realm, FileName path, int flags, Done<Buffer> done) {
  files(realm).read_file(std::move(path), {flags, largest_whole_file}, std::move(done));
}

FileResult<FileText> as_text(FileResult<Buffer> contents) {
  if (!contents) return contents.error();
  return FileText{*std::move(contents)};
}
FileResult<FileText> read_text_sync(const std::string& path, int flags) {
  return as_text(read_file_sync(path, flags));
}
void read_text(Realm& realm, FileName path, int flags, Done<FileText> done) {
  files(realm).read_file(std::move(path), {flags, largest_whole_file},
                         [done = std::move(done)](auto contents) { done(as_text(std::move(contents))); });
}

FileResult<Buffer> read_to_end_sync(int fd) { return fs::read_to_end(fd, largest_whole_file); }
void read_to_end(Realm& realm, int fd, Done<Buffer> done) {
  files(realm).run_using(fd, Use::read, [fd] { return read_to_end_sync(fd); }, std::move(done));
}

FileResult<void> write_file_sync(const FileName& path, const Data& data, int flags, unsigned mode,
                                 bool flush) {
  return fs::write_file(path, data.view(), {flags, mode, flush});
}
void write_file(Realm& realm, FileName path, Bytes data, int flags, unsigned mode, bool flush,
                Done<void> done) {
  files(realm).write_file(std::move(path), std::move(data), {flags, mode, flush}, std::move(done));
}

FileResult<void> write_all_sync(int fd, const Data& data) { return fs::write_all(fd, data.view()); }
void write_all(Realm& realm, int fd, Bytes data, Done<void> done) {
  auto work = [fd, data = std::move(data)] { return fs::write_all(fd, data.view()); };
  files(realm).run_using(fd, Use::write, std::move(work), std::move(done));
}

FileResult<std::size_t> read_sync(int fd, MutableBytes into, std::size_t start, std::size_t size,
                                  FileOffset at) {
  return fs::read(fd, part(into.span(), start, size), at.value);
}
void read(Realm& realm, int fd, HeldBytes into, std::size_t start, std::size_t size, FileOffset at,
          Done<std::size_t> done) {
  const std::span<char> room = part(into.span(), start, size);
  files(realm).read(fd, room, at.value, [into = std::move(into), done = std::move(done)](auto result) {
    done(std::move(result));
  });
}

FileResult<std::size_t> write_sync(int fd, const Data& data, FileOffset at) {
  return fs::write(fd, data.view(), at.value);
}
void write(Realm& realm, int fd, Bytes data, FileOffset at, Done<std::size_t> done) {
  auto work = [fd, data = std::move(data), at] { return fs::write(fd, data.view(), at.value); };
  files(realm).run_using(fd, Use::write, std::move(work), std::move(done));
}

FileResult<std::size_t> readv_sync(int fd, const std::vector<HeldBytes>& into, FileOffset at) {
  std::vector<std::span<char>> rooms;
  for (const HeldBytes& bytes : into) rooms.push_back(bytes.span());
  return fs::read_vectored(fd, rooms, at.value);
}
void readv(Realm& realm, int fd, std::vector<HeldBytes> into, FileOffset at, Done<std::size_t> done) {
  auto work = [fd, into = std::move(into), at] { return readv_sync(fd, into, at); };
  files(realm).run_using(fd, Use::read, std::move(work), std::move(done));
}

FileResult<std::size_t> writev_sync(int fd, const std::vector<Bytes>& data, FileOffset at) {
  std::vector<std::string_view> views;
  for (const Bytes& bytes : data) views.push_back(bytes.view());
  return fs::write_vectored(fd, views, at.value);
}
void writev(Realm& realm, int fd, std::vector<Bytes> data, FileOffset at, Done<std::size_t> done) {
  auto work = [fd, data = std::move(data), at] { return writev_sync(fd, data, at); };
  files(realm).run_using(fd, Use::write, std::move(work), std::move(done));
}

FileResult<void> remove(const std::string& path, bool recursive, bool force, unsigned retries, int delay_ms) {
  return fs::remove(path, {recursive, force, retries, std::chrono::milliseconds(delay_ms)});
}

#define NAMED(name) b, name, name "Sync"

EDDY_BINDING(fs, b) {
  b.hook("setErrorFactory", make_file_error);
  b.shared("statNumbers", stat_numbers);
  b.shared("statIntegers", stat_integers);

  add_with<fs::open, open>(NAMED("open"));
  add_pair<close_sync, close>(NAMED("close"));
  add_with<fs::stat, stat>(NAMED("stat"));
  add_with<fs::lstat, lstat>(NAMED("lstat"));
  add_with<fs::fstat, fstat>(NAMED("fstat"));
  add_with<read_file_sync, read_file>(NAMED("readFile"));
  add_with<read_text_sync, read_text>(NAMED("readText"));
  add_with<read_to_end_sync, read_to_end>(NAMED("readToEnd"));
  add_pair<write_file_sync, write_file>(NAMED("writeFile"));
  add_pair<write_all_sync, write_all>(NAMED("writeAll"));
  add_pair<read_sync, read>(NAMED("read"));
  add_pair<write_sync, write>(NAMED("write"));
  add_pair<readv_sync, readv>(NAMED("readv"));
  add_pair<writev_sync, writev>(NAMED("writev"));

  add<fs::fsync, First::descriptor>(NAMED("fsync"));
  add<fs::fdatasync, First::descriptor>(NAMED("fdatasync"));
  add<fs::ftruncate, First::descriptor>(NAMED("ftruncate"));
  add<fs::fchmod, First::descriptor>(NAMED("fchmod"));
  add<fs::fchown, First::descriptor>(NAMED("fchown"));
  add<fs::futimes, First::descriptor>(NAMED("futimes"));
  add<fs::read_entries, First::descriptor>(NAMED("readDirectory"));

  add<exists, First::inspected_path>(NAMED("exists"));
  add<stat_if_present, First::inspected_path>(NAMED("statIfPresent"));
  add<fs::statfs, First::inspected_path>(NAMED("statfs"));
  add<fs::access, First::inspected_path>(NAMED("access"));
  add<fs::truncate>(NAMED("truncate"));
  add<fs::chmod>(NAMED("chmod"));
  add<fs::chown>(NAMED("chown"));
  add<fs::lchown>(NAMED("lchown"));
  add<fs::utimes>(NAMED("utimes"));
  add<fs::lutimes>(NAMED("lutimes"));
  add<fs::rename>(NAMED("rename"));
  add<fs::link>(NAMED("link"));
  add<fs::symlink>(NAMED("symlink"));
  add<fs::unlink>(NAMED("unlink"));
  add<fs::readlink, First::inspected_path>(NAMED("readlink"));
  add<fs::realpath, First::inspected_path>(NAMED("realpath"));
  add<fs::open_temporary>(NAMED("mkstemp"));

  add<fs::open_directory, First::inspected_path>(NAMED("openDirectory"));
  add<fs::list, First::inspected_path>(NAMED("list"));
  add<fs::list_tree, First::inspected_path>(NAMED("listTree"));
  add<fs::mkdir>(NAMED("mkdir"));
  add<fs::mkdir_all>(NAMED("mkdirAll"));
  add<fs::mkdir_temporary>(NAMED("mkdtemp"));
  add<fs::rmdir>(NAMED("rmdir"));
  add<remove>(NAMED("remove"));

  add<fs::copy_file, First::opened_path>(NAMED("copyFile"));
  add<fs::copy>(NAMED("copy"));
  add<fs::prepare_copy>(NAMED("prepareCopy"));
  add<fs::copy_entry>(NAMED("copyEntry"));
  add<fs::finish_directory>(NAMED("finishCopy"));

  // These differ between processors.
  b.constant("O_DIRECTORY", O_DIRECTORY);
  b.constant("O_NOFOLLOW", O_NOFOLLOW);
  b.constant("O_DIRECT", O_DIRECT);
}

}  // namespace
}  // namespace eddy::js
