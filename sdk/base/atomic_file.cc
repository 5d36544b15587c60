#include "sdk/base/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "sdk/base/directory.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {

namespace fs = std::filesystem;

AtomicFile::AtomicFile(std::string path, std::string temporary, int descriptor)
    : path_(std::move(path)), temporary_(std::move(temporary)), descriptor_(descriptor) {}

absl::StatusOr<std::unique_ptr<AtomicFile>> AtomicFile::Create(const std::string& path) {
  static std::atomic<int> serial = 0;
  struct stat info;
  const bool exists = stat(path.c_str(), &info) == 0;
  if (exists && !S_ISREG(info.st_mode)) {
    return InvalidArgument("cannot write ", path, ": it exists and is not a regular file");
  }
  // A symbolic link stays, and the file that it names is replaced.
  std::error_code error;
  std::error_code absent;
  std::string target = fs::is_symlink(path, absent) ? RealPath(path, error) : path;
  if (error) return SystemError(error.value(), "write", path);
  std::string temporary = absl::StrCat(target, ".partial-", getpid(), "-", serial++);
  const int descriptor =
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, exists ? 0600 : 0666);
  if (descriptor < 0) return SystemError(errno, "write", path);
  if (exists) {
    // The rights of a group that we cannot give the file to must not pass to our own.
    const bool same_group = fchown(descriptor, info.st_uid, info.st_gid) == 0 ||
                            fchown(descriptor, -1, info.st_gid) == 0;
    fchmod(descriptor, info.st_mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
  }
  return std::unique_ptr<AtomicFile>(
      new AtomicFile(std::move(target), std::move(temporary), descriptor));
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status AtomicFile::Append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(errno, "write", path_);
    bytes = bytes.subspan(count);
  }
  return absl::OkStatus();
}

absl::Status AtomicFile::Commit() {
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), path_.c_str()) != 0) {
    return SystemError(errno, "write", path_);
  }
  temporary_.clear();
  return absl::OkStatus();
}

absl::Status WriteFile(const std::string& path, std::string_view contents) {
  NPUKIT_ASSIGN_OR_RETURN(const auto file, AtomicFile::Create(path));
  NPUKIT_RETURN_IF_ERROR(file->Append(contents));
  return file->Commit();
}

AtomicDirectory::AtomicDirectory(std::string path, std::string staging, int lock)
    : path_(std::move(path)), staging_(std::move(staging)), lock_(lock) {}

absl::StatusOr<std::unique_ptr<AtomicDirectory>> AtomicDirectory::Create(const std::string& path) {
  std::error_code error;
  const std::string target = RealPath(path, error);
  const std::string staging = StagingPath(target);
  const int lock = error ? -1 : LockDirectory(staging, error);
  if (error) return SystemError(error.value(), "write", path);
  std::unique_ptr<AtomicDirectory> directory(new AtomicDirectory(target, staging, lock));
  NPUKIT_ASSIGN_OR_RETURN(const auto leftovers, ListDirectory(staging));
  for (const std::string& name : leftovers) fs::remove_all(JoinPath(staging, name), error);
  return directory;
}

AtomicDirectory::~AtomicDirectory() {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  close(lock_);
}

absl::Status AtomicDirectory::Commit() {
  if (const std::error_code error = ReplaceDirectory(staging_, path_)) {
    return SystemError(error.value(), "write", path_);
  }
  // The name is now free for another process to stage under.
  staging_.clear();
  return absl::OkStatus();
}

}  // namespace npukit
