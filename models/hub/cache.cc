#include "models/hub/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::hub {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxRefBytes = 256;

absl::Status MakeParent(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  return error ? SystemError(error.value(), "create", path.parent_path().string())
               : absl::OkStatus();
}

bool HasSize(const fs::path& path, int64_t size) {
  std::error_code error;
  return fs::file_size(path, error) == static_cast<uintmax_t>(size) && !error;
}

// Waits for the lock and returns its descriptor. Where a file system has no locks, the hash check
// is what protects a blob.
absl::StatusOr<int> Lock(const std::string& path) {
  NPUKIT_RETURN_IF_ERROR(MakeParent(path));
  while (true) {
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0664);
    if (descriptor < 0) return SystemError(errno, "lock", path);
    // Whatever the umask, other users of a shared cache must be able to take the lock.
    fchmod(descriptor, 0664);
    const bool interrupted = flock(descriptor, LOCK_EX) != 0 && errno == EINTR;
    // Some versions of Python's filelock delete the file as they release it.
    struct stat info;
    const bool deleted = fstat(descriptor, &info) == 0 && info.st_nlink == 0;
    if (!interrupted && !deleted) return descriptor;
    close(descriptor);
  }
}

}  // namespace

ModelCache::ModelCache(std::string_view cache, std::string_view id) {
  const std::string name = "models--" + absl::StrReplaceAll(id, {{"/", "--"}});
  folder_ = JoinPath(cache, name);
  locks_ = JoinPath(cache, ".locks/" + name);
}

std::string ModelCache::Snapshot(std::string_view commit) const {
  return absl::StrCat(folder_, "/snapshots/", commit);
}

std::string ModelCache::ReadRef(std::string_view revision) const {
  std::string commit =
      ReadFile(absl::StrCat(folder_, "/refs/", revision), kMaxRefBytes).value_or("");
  absl::StripAsciiWhitespace(&commit);
  return IsSha1(commit) ? commit : "";
}

absl::Status ModelCache::WriteRef(std::string_view revision, std::string_view commit) const {
  const std::string path = absl::StrCat(folder_, "/refs/", revision);
  NPUKIT_RETURN_IF_ERROR(MakeParent(path));
  return WriteFile(path, commit);
}

bool ModelCache::IsKnownAbsent(std::string_view commit, std::string_view name) const {
  return IsFile(absl::StrCat(folder_, "/.no_exist/", commit, "/", name));
}

void ModelCache::MarkAbsent(std::string_view commit, std::string_view name) const {
  // The mark only saves a later request, so a failure to write it, as in a read-only cache, is
  // ignored.
  const std::string path = absl::StrCat(folder_, "/.no_exist/", commit, "/", name);
  if (!MakeParent(path).ok()) return;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor >= 0) close(descriptor);
}

absl::Status ModelCache::Add(
    std::string_view commit, const RemoteFile& file,
    const std::function<absl::Status(const std::string&)>& download) const {
  const fs::path link = JoinPath(Snapshot(commit), file.name);
  if (HasSize(link, file.size)) return absl::OkStatus();
  if (!IsSha1(file.hash) && !IsSha256(file.hash)) {
    return absl::PermissionDeniedError(
        "the hub lists no valid hash for it; if the model is gated, set HF_TOKEN to a token that "
        "may read it");
  }
  NPUKIT_ASSIGN_OR_RETURN(const int lock, Lock(JoinPath(locks_, file.hash + ".lock")));
  const absl::Cleanup unlocker = [lock] { close(lock); };
  if (HasSize(link, file.size)) return absl::OkStatus();

  const fs::path blob = absl::StrCat(folder_, "/blobs/", file.hash);
  if (!HasSize(blob, file.size)) {
    NPUKIT_RETURN_IF_ERROR(MakeParent(blob));
    NPUKIT_RETURN_IF_ERROR(download(blob.string()));
  }
  NPUKIT_RETURN_IF_ERROR(MakeParent(link));
  std::error_code error;
  fs::remove(link, error);
  fs::create_symlink(blob.lexically_relative(link.parent_path()), link, error);
  // Without symbolic links the snapshot holds the file itself, as it does for huggingface_hub.
  if (error) fs::rename(blob, link, error);
  return error ? SystemError(error.value(), "write", link.string()) : absl::OkStatus();
}

}  // namespace npukit::hub
