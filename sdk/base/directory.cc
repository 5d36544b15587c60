#include "sdk/base/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>

namespace npukit {
namespace {

namespace fs = std::filesystem;

std::error_code LastError() { return {errno, std::generic_category()}; }

bool IsAt(int descriptor, const std::string& path) {
  struct stat held;
  struct stat named;
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

bool MustStay(const fs::path& folder) {
  struct stat own;
  struct stat parent;
  std::error_code ignored;
  return stat(folder.c_str(), &own) == 0 && S_ISDIR(own.st_mode) &&
         (stat(folder.parent_path().c_str(), &parent) != 0 || own.st_dev != parent.st_dev ||
          faccessat(AT_FDCWD, folder.parent_path().c_str(), W_OK, AT_EACCESS) != 0 ||
          fs::equivalent(folder, ".", ignored));
}

std::set<fs::path> NamesIn(const fs::path& folder, std::error_code& error) {
  std::set<fs::path> names;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.insert(entry->path().filename());
  return names;
}

std::error_code MoveEntries(const fs::path& staging, const fs::path& path) {
  std::error_code error;
  const std::set<fs::path> fresh = NamesIn(staging, error);
  for (const fs::path& name : fresh) {
    std::error_code absent;
    if (!error && fs::is_directory(path / name, absent)) fs::remove_all(path / name, error);
    if (!error) fs::rename(staging / name, path / name, error);
  }
  if (!error) fs::remove(staging, error);
  if (error) return error;
  for (const fs::path& name : NamesIn(path, error)) {
    if (!error && !fresh.contains(name)) fs::remove_all(path / name, error);
  }
  return error;
}

}  // namespace

std::string RealPath(const std::string& path, std::error_code& error) {
  constexpr int kMaxLinks = 40;
  fs::path real = fs::absolute(path, error);
  for (int links = 0; !error; ++links) {
    real = fs::weakly_canonical(real, error);
    if (!real.has_filename()) real = real.parent_path();
    // That leaves a link to something that does not exist yet.
    std::error_code no_link;
    const fs::path target = fs::read_symlink(real, no_link);
    if (no_link) break;
    real = real.parent_path() / target;
    if (links == kMaxLinks) error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
  }
  return real;
}

std::string StagingPath(const std::string& real_path) {
  return real_path + (MustStay(real_path) ? "/" : "") + std::string(kInnerStaging);
}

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
  if (fs::path(staging).parent_path() == path) return MoveEntries(staging, path);
  if (struct stat old; stat(path.c_str(), &old) == 0)
    chmod(staging.c_str(), old.st_mode & ALLPERMS);
  if (rename(staging.c_str(), path.c_str()) == 0) return {};
  if (errno != ENOTEMPTY && errno != EEXIST) return LastError();
  // The exchange leaves the old folder under the staging name until it is deleted. It is locked, so
  // that another writer does not start to fill it meanwhile.
  std::error_code ignored;
  const int lock = LockDirectory(path, ignored);
  std::error_code error;
  if (renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, path.c_str(), RENAME_EXCHANGE) == 0) {
    fs::remove_all(staging, ignored);
  } else {
    // Some file systems, such as NFS, cannot exchange.
    error = MoveEntries(staging, path);
  }
  if (lock >= 0) close(lock);
  return error;
}

}  // namespace npukit
