#include "models/pipeline/adapter_base.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "absl/strings/match.h"
#include "models/checkpoint/adapter_files.h"
#include "models/checkpoint/file_names.h"
#include "sdk/base/file.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

namespace fs = std::filesystem;

// Folders that are deleted when the process ends.
class TemporaryFolders {
 public:
  ~TemporaryFolders() {
    std::error_code ignored;
    for (const std::string& path : paths_) fs::remove_all(path, ignored);
  }

  absl::StatusOr<std::string> Make() {
    std::error_code error;
    std::string path = fs::temp_directory_path(error) / "npukit-adapter-XXXXXX";
    if (error || mkdtemp(path.data()) == nullptr)
      return SystemError(error ? error.value() : errno, "create", path);
    const std::lock_guard lock(mutex_);
    return paths_.emplace_back(path);
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> paths_;
};

bool HasAny(const std::string& folder, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names,
                             [&](std::string_view name) { return IsFile(JoinPath(folder, name)); });
}

bool IsAsset(std::string_view name) {
  return name == kTemplateFolder || std::ranges::count(kAssetFiles, name) > 0;
}

absl::StatusOr<std::string> Join(const std::string& base, const std::string& adapter) {
  // Two tokenizers' files must not be mixed.
  const bool has_tokenizer = HasAny(
      adapter, {"tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt"});
  std::map<std::string, std::string> sources;
  NPUKIT_ASSIGN_OR_RETURN(const auto base_names, ListDirectory(base));
  for (const std::string& name : base_names) {
    const bool of_tokenizer =
        IsAsset(name) && (name == "tokenizer_config.json" ||
                          !(absl::StrContains(name, "config") || name == "modules.json"));
    if (!has_tokenizer || !of_tokenizer) sources[name] = base;
  }
  NPUKIT_ASSIGN_OR_RETURN(const auto own_names, ListDirectory(adapter));
  for (const std::string& name : own_names) {
    if (IsAsset(name) || name.starts_with("adapter_")) sources[name] = adapter;
  }

  static TemporaryFolders folders;
  NPUKIT_ASSIGN_OR_RETURN(std::string joined, folders.Make());
  for (const auto& [name, folder] : sources) {
    std::error_code error;
    const fs::path target = fs::absolute(JoinPath(folder, name), error);
    if (!error) fs::create_symlink(target, JoinPath(joined, name), error);
    if (error) return SystemError(error.value(), "write", joined);
  }
  return joined;
}

}  // namespace

absl::StatusOr<std::string> ResolveCheckpoint(const std::string& name, const HubOptions& hub) {
  NPUKIT_ASSIGN_OR_RETURN(std::string folder, ResolveModel(name, hub));
  if (!HasAny(folder, {kAdapterConfigFile}) ||
      HasAny(folder, {"model.safetensors", "model.safetensors.index.json"}) ||
      (!hub.weights && HasAny(folder, {"config.json"}))) {
    return folder;
  }
  NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                          Settings::Load(JoinPath(folder, kAdapterConfigFile)));
  std::string base = config.String("base_model_name_or_path", "");
  if (base.empty())
    config.Reject("base_model_name_or_path",
                  "name the base model as MODEL, and this adapter with --lora");
  if (config.Has("revision") && !IsDirectory(base)) base += "@" + config.String("revision");
  NPUKIT_RETURN_IF_ERROR(config.status());
  NPUKIT_ASSIGN_OR_RETURN(base, WithContext(ResolveModel(base, hub),
                                            absl::StrCat("the base model of the adapter ", name)));
  if (HasAny(base, {kAdapterConfigFile}))
    return Unsupported("the base model of the adapter ", name,
                       " has an adapter too; merge that one with PEFT");
  return Join(base, folder);
}

}  // namespace npukit
