#include "tools/dev/fuzzing/folder.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"

namespace npukit::fuzzing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOpener = "\n==> ";
constexpr std::string_view kCloser = " <==\n";

bool IsPlain(std::string_view path) {
  return IsContainedPath(path) && std::ranges::all_of(path, absl::ascii_isgraph);
}

class Scratch {
 public:
  Scratch() {
    // Deleting files from a disk would take twenty times as long as the test. tools/fuzz sets
    // TMPDIR.
    const bool is_test = std::getenv("TEST_TMPDIR") != nullptr;
    const fs::path parent =
        is_test && access("/dev/shm", W_OK) == 0 ? "/dev/shm" : fs::temp_directory_path();
    path_ = parent / "fuzz.XXXXXX";
    CHECK(mkdtemp(path_.data()) != nullptr) << path_;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace

std::string Pack(const Files& files) {
  std::string input;
  for (const auto& [path, contents] : files) {
    absl::StrAppend(&input, kOpener, path, kCloser, contents);
  }
  return input;
}

Files Unpack(std::string_view input) {
  Files files;
  for (const std::string_view entry : absl::StrSplit(input, kOpener)) {
    const size_t end = entry.find(kCloser);
    if (end == std::string_view::npos || !IsPlain(entry.substr(0, end))) continue;
    files[std::string(entry.substr(0, end))] = entry.substr(end + kCloser.size());
  }
  return files;
}

std::string WriteFolder(const Files& files) {
  static const Scratch scratch;
  const fs::path folder = fs::path(scratch.path()) / "input";
  fs::remove_all(folder);
  fs::create_directory(folder);
  // WriteFile would wait for the disk. A path that cannot be written is one more missing file.
  for (const auto& [path, contents] : files) {
    std::error_code ignored;
    fs::create_directories((folder / path).parent_path(), ignored);
    std::ofstream(folder / path, std::ios::binary) << contents;
  }
  return folder;
}

std::string ToEditableSafetensors(std::string_view file) {
  uint64_t length = 0;
  file.remove_prefix(file.copy(reinterpret_cast<char*>(&length), sizeof length));
  return absl::StrCat(file.substr(0, length), "\n", file.substr(length));
}

std::string FromEditableSafetensors(std::string_view text) {
  const uint64_t length = text.find('\n');
  if (length == std::string_view::npos) return std::string(text);
  return absl::StrCat(std::string_view(reinterpret_cast<const char*>(&length), sizeof length),
                      text.substr(0, length), text.substr(length + 1));
}

std::string ReadSeed(const std::string& path) { return ReadFile(path, 16 << 20).value(); }

Files ReadFolder(const std::string& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      files[entry.path().lexically_relative(folder)] = ReadSeed(entry.path());
    }
  }
  return files;
}

std::vector<std::string> Subfolders(const std::string& folder) {
  std::vector<std::string> paths = ListDirectory(folder).value();
  for (std::string& path : paths) path = JoinPath(folder, path);
  std::erase_if(paths, [](const std::string& path) { return !IsDirectory(path); });
  return paths;
}

}  // namespace npukit::fuzzing
