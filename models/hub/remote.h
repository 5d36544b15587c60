// One model repository, as the hub's HTTP interface shows it.
#ifndef NPUKIT_MODELS_HUB_REMOTE_H_
#define NPUKIT_MODELS_HUB_REMOTE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "models/hub/http.h"

namespace npukit::hub {

struct RemoteFile {
  std::string name;
  // SHA-256 of a file in large-file storage, else Git's SHA-1. As the server gave it: unchecked.
  std::string hash;
  int64_t size = 0;
};

using Listing = std::map<std::string, RemoteFile, std::less<>>;

bool IsSha1(std::string_view text);
bool IsSha256(std::string_view text);

// The commit of a branch or tag. `request` carries options only.
absl::StatusOr<std::string> FetchCommit(HttpClient& http, std::string_view id,
                                        std::string_view revision, Request request);

absl::StatusOr<Listing> FetchListing(HttpClient& http, std::string_view id,
                                     std::string_view commit);

std::string FileUrl(const HttpClient& http, std::string_view id, std::string_view commit,
                    std::string_view name);

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_REMOTE_H_
