#include "sdk/base/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

namespace npukit {
namespace {

namespace fs = std::filesystem;

// RENAME_EXCHANGE, which older C libraries do not declare.
constexpr unsigned kExchange = 2;

std::error_code LastError() { return {errno, std::generic_category()}; }

bool IsAt(int descriptor, const std::string& path) {
  struct stat held;
  struct stat named;
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

std::string RealPath(const std::string& path, std::error_code& error) {
  fs::path real = fs::absolute(path, error);
  if (!error) real = fs::weakly_canonical(real, error);
  return real.has_filename() ? real : real.parent_path();
}

std::string StagingPath(const std::string& real_path) { return real_path + ".npukit-partial"; }

int LockDirectory(const std::string& path, std::error_code& error) {
  fs::create_directories(path, error);
  if (error) return -1;
  const int lock = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0) {
    error = LastError();
    return -1;
  }
  // On a file system that has no locks, writing goes ahead without one. The previous holder of the
  // lock may have renamed the folder, so the descriptor must still refer to `path`.
  if ((flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && IsAt(lock, path))
    return lock;
  close(lock);
  error = std::make_error_code(std::errc::operation_would_block);
  return -1;
}

std::error_code ReplaceDirectory(const std::string& staging, const std::string& path) {
  if (rename(staging.c_str(), path.c_str()) == 0) return {};
  if (errno != ENOTEMPTY && errno != EEXIST) return LastError();

  // The exchange leaves the old folder under the staging name until it is deleted. It is locked, so
  // that another writer does not start to fill it meanwhile.
  std::error_code ignored;
  const int lock = LockDirectory(path, ignored);
  std::error_code error;
  if (syscall(SYS_renameat2, AT_FDCWD, staging.c_str(), AT_FDCWD, path.c_str(), kExchange) == 0) {
    fs::remove_all(staging, ignored);
  } else {
    // Some file systems (NFS) cannot exchange. The old folder then survives a crash under this
    // name.
    const std::string previous = path + ".npukit-previous-" + std::to_string(getpid());
    fs::rename(path, previous, error);
    if (!error) fs::rename(staging, path, error);
    error ? fs::rename(previous, path, ignored) : void(fs::remove_all(previous, ignored));
  }
  if (lock >= 0) close(lock);
  return error;
}

}  // namespace npukit
