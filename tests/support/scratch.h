#pragma once

#include <eddy/fs/directory.h>

#include <cstdlib>

#include "support/loop_test.h"

namespace eddy::fs {

using test::outcome_of;

template <class T>
T must(FileResult<T> result) {
  if (!result) test::fail_now(result.error().message() + " " + result.error().path.value_or(""));
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// A new directory, removed with its contents.
class Scratch {
 public:
  Scratch() : root_(must(realpath(must(mkdir_temporary(testing::TempDir() + "eddy-fs-"))))) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() { must(remove(root_, {.recursive = true})); }

  std::string operator/(const std::string& name) const { return root_ + "/" + name; }
  const std::string& root() const { return root_; }

  /// Makes a file, and the directories above it.
  std::string put(const std::string& name, std::string_view contents = "") const {
    const std::string path = *this / name;
    must(mkdir_all(path.substr(0, path.rfind('/'))));
    must(write_file(path, contents));
    return path;
  }

  std::string get(const std::string& name) const { return std::string(must(read_file(*this / name)).view()); }

  std::string fifo(const std::string& name) const {
    EXPECT_EQ(::mkfifo((*this / name).c_str(), 0600), 0);
    return *this / name;
  }

 private:
  std::string root_;
};

}  // namespace eddy::fs
