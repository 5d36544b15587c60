// Reading files, and writing them so that a crash or a full disk leaves the old contents whole.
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

// Writes beside `path`, and renames onto it at Commit. Without a Commit, nothing is left behind.
class AtomicFile {
 public:
  static absl::StatusOr<std::unique_ptr<AtomicFile>> Create(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  absl::Status Append(std::span<const std::byte> bytes);
  absl::Status Append(std::string_view text) { return Append(std::as_bytes(std::span(text))); }
  absl::Status Commit();

 private:
  AtomicFile(std::string path, std::string temporary, int descriptor);

  std::string path_;
  std::string temporary_;  // Empty once committed.
  int descriptor_;
};

absl::Status WriteFile(const std::string& path, std::string_view contents);

// A folder that is filled under another name and swapped into place at Commit. One process at a
// time may stage a given path; what a killed process left is cleared by the next.
class AtomicDirectory {
 public:
  static absl::StatusOr<std::unique_ptr<AtomicDirectory>> Create(const std::string& path);
  AtomicDirectory(const AtomicDirectory&) = delete;
  AtomicDirectory& operator=(const AtomicDirectory&) = delete;
  ~AtomicDirectory();

  const std::string& staging() const { return staging_; }

  // Deletes whatever stood at the path: the caller decides beforehand whether that may go.
  absl::Status Commit();

 private:
  AtomicDirectory(std::string path, std::string staging, int lock);

  std::string path_;
  std::string staging_;
  int lock_;
};

}  // namespace npukit

#endif  // NPUKIT_SDK_BASE_FILE_H_
