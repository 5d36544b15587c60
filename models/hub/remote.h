// One model repository, through the hub's HTTP interface: its commits, its listing and its files.
#ifndef NPUKIT_MODELS_HUB_REMOTE_H_
#define NPUKIT_MODELS_HUB_REMOTE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/hub/http.h"
#include "models/hub/hub.h"

namespace npukit::hub {

struct RemoteFile {
  std::string name;
  // The SHA-256 of a file in large-file storage, or else Git's SHA-1. This is the text that the
  // server sent, and may not be a hash at all: check it before it becomes part of a path.
  std::string hash;
  int64_t size = 0;
};

using Listing = std::map<std::string, RemoteFile, std::less<>>;

bool IsSha1(std::string_view text);
bool IsSha256(std::string_view text);

// The commit that a branch or tag names. This fills in the URL and the receiver of `request`, so
// the caller sets only its other fields.
absl::StatusOr<std::string> FetchCommit(HttpClient& http, std::string_view id,
                                        std::string_view revision, Request request);

absl::StatusOr<Listing> FetchListing(HttpClient& http, std::string_view id, std::string_view commit,
                                     Request request);

std::string FileUrl(const HttpClient& http, std::string_view id, std::string_view commit,
                    std::string_view name);

// Downloads a file so that it appears whole and verified, or not at all. It fills `path`.incomplete
// from where an earlier run stopped, checks it against the file's size and hash, and renames it to
// `path`. The caller must hold the blob's lock.
absl::Status DownloadBlob(HttpClient& http, const std::string& url, const RemoteFile& file,
                          const std::string& path, const HubProgress& progress);

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_REMOTE_H_
