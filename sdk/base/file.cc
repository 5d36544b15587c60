#include "sdk/base/file.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

namespace fs = std::filesystem;

// Windows PowerShell writes UTF-16 when output is redirected. `bytes` starts with a byte order
// mark.
absl::StatusOr<std::string> Utf16ToUtf8(std::string bytes) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"),
                                                          iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter.get(), &in, &unread, &out, &room);
  if (unread > 0) return InvalidArgument("not valid UTF-16 at byte ", bytes.size() - unread);
  text.resize(text.size() - room);
  return text;
}

}  // namespace

absl::Status SystemError(int error, std::string_view action, std::string_view path) {
  const char* reason = error == EWOULDBLOCK ? "another process is using it" : strerror(error);
  const std::string message = absl::StrCat("cannot ", action, " ", path, ": ", reason);
  if (error == ENOENT) return absl::NotFoundError(message);
  if (error == ENOSPC || error == EDQUOT) return absl::ResourceExhaustedError(message);
  return absl::FailedPreconditionError(message);
}

std::string JoinPath(std::string_view directory, std::string_view name) {
  return (fs::path(directory) / name).string();
}

bool IsFile(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool IsDirectory(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool IsContainedPath(std::string_view name) {
  if (name.empty() || name.front() == '/' || name.find('\0') != std::string_view::npos) {
    return false;
  }
  const std::vector<std::string_view> parts = absl::StrSplit(name, '/');
  return std::ranges::find(parts, "..") == parts.end();
}

absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path) {
  std::error_code error;
  std::vector<std::string> names;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename().string());
  }
  if (error) return SystemError(error.value(), "list", path);
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t max_bytes) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return SystemError(errno, "read", path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  const auto too_large = [&] {
    return InvalidArgument(path, " is larger than the limit of ", max_bytes, " bytes");
  };
  struct stat info;
  const bool is_sized = fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode);
  if (is_sized && info.st_size > max_bytes) return too_large();
  std::string contents;
  if (is_sized) contents.reserve(info.st_size);
  std::array<char, 1 << 16> block;
  while (true) {
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count == 0) return contents;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(errno, "read", path);
    if (std::ssize(contents) + count > max_bytes) return too_large();
    contents.append(block.data(), count);
  }
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, int64_t max_bytes) {
  NPUKIT_ASSIGN_OR_RETURN(std::string contents, ReadFile(path, max_bytes));
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF"))
    return WithContext(Utf16ToUtf8(std::move(contents)), path);
  if (contents.starts_with("\xEF\xBB\xBF")) contents.erase(0, 3);
  return contents;
}

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return SystemError(errno, "read", path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat info;
  if (fstat(descriptor, &info) != 0) return SystemError(errno, "read", path);
  if (!S_ISREG(info.st_mode)) return InvalidArgument(path, " is not a regular file");
  const auto size = static_cast<size_t>(info.st_size);
  void* address = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return SystemError(errno, "map", path);
  return std::shared_ptr<const MappedFile>(
      new MappedFile({static_cast<const std::byte*>(address), size}));
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

void MappedFile::Evict(std::span<const std::byte> range) const {
  const size_t offset = range.data() - bytes_.data();
  const size_t slack = offset % getpagesize();
  madvise(const_cast<std::byte*>(range.data()) - slack, range.size() + slack, MADV_DONTNEED);
}

}  // namespace npukit
