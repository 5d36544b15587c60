// Paths, and reading files. atomic_file.h writes them.
#ifndef NPUKIT_SDK_BASE_FILE_H_
#define NPUKIT_SDK_BASE_FILE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace npukit {

// "cannot `action` `path`: REASON", for an errno.
absl::Status SystemError(int error, std::string_view action, std::string_view path);

std::string JoinPath(std::string_view directory, std::string_view name);

// Both follow symbolic links.
bool IsFile(const std::string& path);
bool IsDirectory(const std::string& path);

// Whether `name` is relative and stays inside the folder that it is joined to.
bool IsContainedPath(std::string_view name);

// The names of a folder's entries, sorted.
absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path);

// Reads a file or a pipe, and refuses one of more than `max_bytes`.
absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t max_bytes);

// As ReadFile, for text that people edit: drops a byte order mark and turns UTF-16 into UTF-8.
absl::StatusOr<std::string> ReadTextFile(const std::string& path, int64_t max_bytes);

// A whole file, mapped read-only.
class MappedFile {
 public:
  static absl::StatusOr<std::shared_ptr<const MappedFile>> Open(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }

  // Takes the pages of `range` out of resident memory. They stay readable.
  void Evict(std::span<const std::byte> range) const;

 private:
  explicit MappedFile(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::span<const std::byte> bytes_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_BASE_FILE_H_
