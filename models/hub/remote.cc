#include "models/hub/remote.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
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

// The URL in `<URL>; rel="next"`, or empty.
std::string NextPage(std::string_view links) {
  for (const std::string_view link : absl::StrSplit(links, '<')) {
    if (absl::StrContains(link, "rel=\"next\"")) return std::string(link.substr(0, link.find('>')));
  }
  return "";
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

absl::StatusOr<Listing> FetchListing(HttpClient& http, std::string_view id,
                                     std::string_view commit) {
  Listing listing;
  std::string url =
      absl::StrCat(http.endpoint(), "/api/models/", id, "/tree/", commit, "?recursive=true");
  for (int page = 0; !url.empty(); ++page) {
    if (page == kMaxPages)
      return NotAHub(http, absl::StrCat("over ", kMaxPages, " pages of files"));
    NPUKIT_ASSIGN_OR_RETURN(const Json entries, FetchJson(http, {.url = url}));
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

}  // namespace npukit::hub
