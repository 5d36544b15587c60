#include "models/hub/remote.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "models/hub/headers.h"
#include "openssl/evp.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/status.h"

namespace npukit::hub {
namespace {

constexpr int64_t kMaxAnswerBytes = int64_t{16} << 20;
// The hub lists 1,000 files to a page.
constexpr int kMaxPages = 100;

bool IsHex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

absl::Status NotAHub(const HttpClient& http, std::string_view problem) {
  return absl::UnavailableError(absl::StrCat(http.endpoint(), " does not answer as a hub does (",
                                             problem, "); check HF_ENDPOINT and any proxy"));
}

absl::StatusOr<Json> FetchJson(HttpClient& http, Request request) {
  std::string text;
  request.receive = [&](int64_t position, std::string_view bytes) {
    text.resize(position);
    text += bytes;
    return std::ssize(text) <= kMaxAnswerBytes ? absl::OkStatus() : NotAHub(http, "too long");
  };
  NPUKIT_RETURN_IF_ERROR(http.Get(request));
  absl::StatusOr<Json> answer = Json::Parse(text);
  if (!answer.ok()) return NotAHub(http, "not JSON");
  return answer;
}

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

bool IsSha1(std::string_view text) { return text.size() == 40 && IsHex(text); }
bool IsSha256(std::string_view text) { return text.size() == 64 && IsHex(text); }

absl::StatusOr<std::string> FetchCommit(HttpClient& http, std::string_view id,
                                        std::string_view revision, Request request) {
  request.url =
      absl::StrCat(http.endpoint(), "/api/models/", id, "/revision/", EscapeUrl(revision));
  NPUKIT_ASSIGN_OR_RETURN(const Json model, FetchJson(http, std::move(request)));
  const std::string& commit = model["sha"].as_string();
  if (!IsSha1(commit)) return NotAHub(http, "`sha` is not a commit");
  return commit;
}

absl::StatusOr<Listing> FetchListing(HttpClient& http, std::string_view id, std::string_view commit,
                                     Request request) {
  Listing listing;
  std::string url =
      absl::StrCat(http.endpoint(), "/api/models/", id, "/tree/", commit, "?recursive=true");
  for (int page = 0; !url.empty(); ++page) {
    if (page == kMaxPages)
      return NotAHub(http, absl::StrCat("over ", kMaxPages, " pages of files"));
    request.url = url;
    NPUKIT_ASSIGN_OR_RETURN(const Json entries, FetchJson(http, request));
    if (!entries.is_array()) return NotAHub(http, "no list of files");
    for (const Json& entry : entries.items()) {
      if (entry["type"].as_string() != "file") continue;
      const Json& content = entry["lfs"].is_object() ? entry["lfs"] : entry;
      const std::string& name = entry["path"].as_string();
      listing[name] = {
          .name = name, .hash = content["oid"].as_string(), .size = content["size"].as_int()};
    }
    url = NextPage(http.Header("Link"));
  }
  return listing;
}

std::string FileUrl(const HttpClient& http, std::string_view id, std::string_view commit,
                    std::string_view name) {
  return absl::StrCat(http.endpoint(), "/", id, "/resolve/", commit, "/",
                      absl::StrReplaceAll(EscapeUrl(name), {{"%2F", "/"}}));
}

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

  // The second attempt starts afresh, since what an earlier run left may be the damaged part.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const int64_t offset = lseek(descriptor, 0, SEEK_END);
    if (offset < file.size) {
      const absl::Status status =
          http.Get({.url = url, .receive = receive, .resumable = true, .offset = offset});
      // A server that will not resume leaves the part as it was, which fails the check below.
      if (!absl::IsOutOfRange(status) || attempt > 0) NPUKIT_RETURN_IF_ERROR(status);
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
