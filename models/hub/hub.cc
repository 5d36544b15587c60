#include "models/hub/hub.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "models/checkpoint/file_names.h"
#include "models/hub/cache.h"
#include "models/hub/environment.h"
#include "models/hub/remote.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/status.h"

namespace npukit::hub {
namespace {

constexpr std::string_view kAdapterConfig = "adapter_config.json";
constexpr std::string_view kToolTemplate = "additional_chat_templates/tool_use.jinja";
constexpr std::string_view kWeights = "model.safetensors";
constexpr std::string_view kIndex = "model.safetensors.index.json";
constexpr std::string_view kAdapter = "adapter_model.safetensors";

std::vector<std::string_view> SmallFiles() {
  std::vector<std::string_view> names(kAssetFiles.begin(), kAssetFiles.end());
  names.push_back(kAdapterConfig);
  return names;
}

struct Address {
  std::string id;
  std::string revision;
};

// The hub's rule for an owner or a name. It also keeps the cache's folder names unambiguous.
bool IsName(std::string_view name) {
  const auto is_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && is_word(name.front()) && is_word(name.back()) &&
         !absl::StrContains(name, "--") && !absl::StrContains(name, "..") &&
         std::ranges::all_of(name, [&](char c) { return is_word(c) || c == '-' || c == '.'; });
}

absl::StatusOr<Address> ParseAddress(const std::string& text) {
  if (IsFile(text))
    return InvalidArgument(text, " is a file; name the folder that holds the model");
  const size_t at = text.find('@');
  Address address{.id = text.substr(0, at),
                  .revision = at == std::string::npos ? "main" : text.substr(at + 1)};
  const std::vector<std::string_view> parts = absl::StrSplit(address.id, '/');
  if (parts.size() > 2 || !std::ranges::all_of(parts, IsName)) {
    return absl::NotFoundError(absl::StrCat("there is no folder \"", text,
                                            "\", and a hub id has the form OWNER/NAME[@REVISION]"));
  }
  if (!IsContainedPath(address.revision)) {
    return InvalidArgument(text, ": the revision after @ must be a branch, a tag or a commit");
  }
  return address;
}

absl::StatusOr<std::set<std::string>> ReadShardNames(const std::string& snapshot) {
  NPUKIT_ASSIGN_OR_RETURN(const Json index, Json::Load(JoinPath(snapshot, kIndex)));
  std::set<std::string> shards;
  for (const Json& shard : index["weight_map"].items()) {
    if (!IsContainedPath(shard.as_string())) {
      return InvalidArgument(kIndex, ": `weight_map` names ", shard.Dump(),
                             "; a shard must be a file inside the model's folder");
    }
    shards.insert(shard.as_string());
  }
  if (shards.empty()) return InvalidArgument(kIndex, ": `weight_map` is missing or empty");
  return shards;
}

absl::Status NoWeights(const Listing& listing) {
  for (const auto& [name, file] : listing) {
    if (name.ends_with("model.bin") || name.ends_with(".bin.index.json")) {
      return Unsupported("its weights are only in PyTorch's pickle format (", name,
                         "); load it with transformers, save it with save_pretrained to get "
                         "safetensors, and name that folder");
    }
  }
  return absl::NotFoundError(absl::StrCat("it has no ", kWeights, ", ", kIndex, " or ", kAdapter));
}

class Resolver {
 public:
  Resolver(Address address, Environment environment, HubOptions options)
      : address_(std::move(address)),
        environment_(std::move(environment)),
        options_(std::move(options)),
        cache_(environment_.cache, address_.id),
        http_(environment_, options_.retry_delay_ms) {}

  absl::StatusOr<std::string> Resolve() {
    const std::string& revision = address_.revision;
    const bool pinned = IsSha1(revision);
    const std::string cached = pinned ? revision : cache_.ReadRef(revision);
    const bool usable = !cached.empty() && IsUsable(cached, options_.weights);
    if (environment_.offline) {
      if (usable) return cache_.Snapshot(cached);
      return absl::UnavailableError(
          absl::StrCat("HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set and ", environment_.cache,
                       " does not hold all of this model; unset it to download the model"));
    }

    const absl::StatusOr<std::string> commit =
        pinned ? revision : FetchCommit(http_, address_.id, revision, {.optional = usable});
    if (!commit.ok()) {
      if (usable) return cache_.Snapshot(cached);
      return commit.status();
    }
    const bool current = usable && *commit == cached;
    if (current && IsComplete(cached)) return cache_.Snapshot(cached);

    const absl::StatusOr<Listing> listing =
        FetchListing(http_, address_.id, *commit, {.optional = current});
    if (!listing.ok()) {
      if (current) return cache_.Snapshot(cached);
      return listing.status();
    }
    NPUKIT_RETURN_IF_ERROR(Download(*commit, *listing));
    // The ref is written last, so that a run that is cut short leaves the earlier snapshot in use.
    // Nor does it move from a snapshot that has its weights to one that lacks them. It only serves
    // later runs, so this one does without it if it cannot be written.
    if (*commit != cached && (cached.empty() || !IsUsable(cached, /*weights=*/true) ||
                              IsUsable(*commit, /*weights=*/true))) {
      cache_.WriteRef(revision, *commit).IgnoreError();
    }
    return cache_.Snapshot(*commit);
  }

 private:
  bool Has(std::string_view commit, std::string_view name) const {
    return IsFile(JoinPath(cache_.Snapshot(commit), name));
  }

  // Whether the snapshot could be loaded. Another client may have left out optional files.
  bool IsUsable(std::string_view commit, bool weights) const {
    const auto has = [&](std::string_view name) { return Has(commit, name); };
    if (!weights) return std::ranges::any_of(SmallFiles(), has);
    if (!has(kWeights) && !has(kIndex)) return has(kAdapter) && has(kAdapterConfig);
    if (!has("config.json")) return false;
    if (has(kWeights)) return true;
    const auto shards = ReadShardNames(cache_.Snapshot(commit));
    return shards.ok() && std::ranges::all_of(*shards, has);
  }

  // Whether a usable snapshot has all that a download would give it.
  bool IsComplete(std::string_view commit) const {
    return std::ranges::all_of(Wanted(Has(commit, kWeights)), [&](std::string_view name) {
      return Has(commit, name) || cache_.IsKnownAbsent(commit, name);
    });
  }

  // Like transformers, prefers a single file of weights to an index.
  std::vector<std::string_view> Wanted(bool single_file) const {
    std::vector<std::string_view> names = SmallFiles();
    names.push_back(kToolTemplate);
    if (options_.weights) names.insert(names.end(), {kAdapter, single_file ? kWeights : kIndex});
    return names;
  }

  absl::Status Download(const std::string& commit, const Listing& listing) {
    const auto listed = [&](std::string_view name) { return listing.contains(name); };
    if (options_.weights && !listed(kWeights) && !listed(kIndex) && !listed(kAdapter)) {
      return NoWeights(listing);
    }
    if (std::ranges::none_of(SmallFiles(), listed)) {
      return absl::NotFoundError("it has no config.json and no tokenizer at its top level");
    }
    for (const auto& [name, file] : listing) {
      if (name.starts_with(absl::StrCat(kTemplateFolder, "/")) && name.ends_with(".jinja") &&
          IsContainedPath(name))
        NPUKIT_RETURN_IF_ERROR(Add(commit, file));
    }
    for (const std::string_view name : Wanted(listed(kWeights))) {
      if (listed(name)) {
        NPUKIT_RETURN_IF_ERROR(Add(commit, listing.find(name)->second));
      } else {
        cache_.MarkAbsent(commit, name);
      }
    }
    if (!options_.weights || listed(kWeights) || !listed(kIndex)) return absl::OkStatus();
    NPUKIT_ASSIGN_OR_RETURN(const auto shards, ReadShardNames(cache_.Snapshot(commit)));
    if (const auto missing = std::ranges::find_if_not(shards, listed); missing != shards.end()) {
      return absl::NotFoundError(absl::StrCat(kIndex, " names ", *missing, ", which is not there"));
    }
    for (const std::string& shard : shards) NPUKIT_RETURN_IF_ERROR(Add(commit, listing.at(shard)));
    return absl::OkStatus();
  }

  absl::Status Add(const std::string& commit, const RemoteFile& file) {
    const auto download = [&](const std::string& blob) {
      const std::string url = FileUrl(http_, address_.id, commit, file.name);
      return DownloadBlob(http_, url, file, blob, options_.progress);
    };
    return WithContext(cache_.Add(commit, file, download), file.name);
  }

  Address address_;
  Environment environment_;
  HubOptions options_;
  ModelCache cache_;
  HttpClient http_;
};

}  // namespace
}  // namespace npukit::hub

namespace npukit {

absl::StatusOr<std::string> ResolveModel(const std::string& folder_or_id,
                                         const HubOptions& options) {
  if (IsDirectory(folder_or_id)) return folder_or_id;
  NPUKIT_ASSIGN_OR_RETURN(hub::Address address, hub::ParseAddress(folder_or_id));
  NPUKIT_ASSIGN_OR_RETURN(hub::Environment environment, hub::ReadEnvironment());
  return WithContext(hub::Resolver(std::move(address), std::move(environment), options).Resolve(),
                     absl::StrCat("hub model ", folder_or_id, " (no folder has that name)"));
}

}  // namespace npukit
