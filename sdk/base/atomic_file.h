// Writing files and folders so that a crash or a full disk leaves the old contents whole.
#ifndef NPUKIT_SDK_BASE_ATOMIC_FILE_H_
#define NPUKIT_SDK_BASE_ATOMIC_FILE_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace npukit {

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

#endif  // NPUKIT_SDK_BASE_ATOMIC_FILE_H_
