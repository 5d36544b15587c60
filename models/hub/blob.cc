#include "models/hub/blob.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "openssl/evp.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::hub {
namespace {

// Hashes the open file in the way that `file.hash` was made.
std::string HashOf(int descriptor, const RemoteFile& file) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  const bool git = IsSha1(file.hash);
  CHECK(EVP_DigestInit_ex(context.get(), git ? EVP_sha1() : EVP_sha256(), nullptr));
  if (git) {
    // Git hashes this header first, with its terminating zero.
    const std::string header = absl::StrCat("blob ", file.size);
    EVP_DigestUpdate(context.get(), header.c_str(), header.size() + 1);
  }
  std::vector<char> block(1 << 20);
  int64_t position = 0;
  for (ssize_t count; (count = pread(descriptor, block.data(), block.size(), position)) > 0;) {
    EVP_DigestUpdate(context.get(), block.data(), count);
    position += count;
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest;
  unsigned size = 0;
  EVP_DigestFinal_ex(context.get(), digest.data(), &size);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), size});
}

}  // namespace

absl::Status DownloadBlob(HttpClient& http, const std::string& url, const RemoteFile& file,
                          const std::string& path, const HubProgress& progress) {
  const std::string partial = path + ".incomplete";
  const int descriptor = open(partial.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError(errno, "write", partial);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };

  const auto receive = [&](int64_t position, std::string_view bytes) {
    if (position + std::ssize(bytes) > file.size) {
      return absl::DataLossError(
          absl::StrCat("the hub sent more than the ", file.size, " bytes that it listed"));
    }
    while (!bytes.empty()) {
      const ssize_t count = pwrite(descriptor, bytes.data(), bytes.size(), position);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return SystemError(errno, "write", partial);
      bytes.remove_prefix(count);
      position += count;
    }
    if (progress && position < file.size) progress(file.name, position, file.size);
    return absl::OkStatus();
  };

  // The second pass starts afresh, since what an earlier run left may be the damaged part.
  for (int pass = 0; pass < 2; ++pass) {
    const int64_t offset = lseek(descriptor, 0, SEEK_END);
    if (offset < file.size) {
      NPUKIT_RETURN_IF_ERROR(
          http.Get({.url = url, .receive = receive, .resumable = true, .offset = offset}));
    }
    if (HashOf(descriptor, file) == file.hash) {
      if (fsync(descriptor) != 0 || rename(partial.c_str(), path.c_str()) != 0) {
        return SystemError(errno, "write", path);
      }
      if (progress) progress(file.name, file.size, file.size);
      return absl::OkStatus();
    }
    if (ftruncate(descriptor, 0) != 0) return SystemError(errno, "write", partial);
  }
  unlink(partial.c_str());
  return absl::DataLossError(absl::StrCat("two downloads did not match the hash ", file.hash,
                                          " that the hub listed; check any proxy or mirror"));
}

}  // namespace npukit::hub
