#include "sdk/package/package.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "sdk/base/atomic_file.h"
#include "sdk/base/checksum.h"
#include "sdk/base/directory.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/ir/serialize.h"
#include "sdk/package/manifest.pb.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {
namespace {

constexpr uint32_t kFormatVersion = 1;
constexpr std::string_view kManifest = "manifest.pb";
constexpr int64_t kMaxManifestBytes = (int64_t{2} << 30) - 1;

// Hashes in pieces, each seeded with the hash so far, so that little of the file is resident.
absl::StatusOr<proto::File> Describe(const std::string& folder, const std::string& name) {
  constexpr size_t kPiece = 16 << 20;
  NPUKIT_ASSIGN_OR_RETURN(const auto mapped, MappedFile::Open(JoinPath(folder, name)));
  proto::File file;
  file.set_path(name);
  file.set_size(mapped->bytes().size());
  for (std::span rest = mapped->bytes(); !rest.empty();) {
    const std::span piece = rest.first(std::min(kPiece, rest.size()));
    file.set_xxh3(Checksum(piece, file.xxh3()));
    mapped->Evict(piece);
    rest = rest.subspan(piece.size());
  }
  return file;
}

// Gives the file's path.
absl::StatusOr<std::string> Check(const std::string& folder, const proto::File& expected) {
  const std::string& name = expected.path();
  if (!IsContainedPath(name)) return InvalidArgument("file ", name, " lies outside the package");
  NPUKIT_ASSIGN_OR_RETURN(const proto::File found, Describe(folder, name));
  if (found.size() == expected.size() && found.xxh3() == expected.xxh3())
    return JoinPath(folder, name);
  return absl::DataLossError(absl::StrCat(
      name, found.size() < expected.size() ? " is truncated" : " does not match its checksum",
      "; copy or compile the package again"));
}

absl::StatusOr<proto::Module> SaveModule(const Module& module, const std::string& folder,
                                         const std::string& weights_name) {
  proto::Module stored;
  for (const Graph& graph : module.graphs) {
    stored.add_graphs(SerializeGraph(graph));
    if (!module.executables.empty()) stored.add_executables(module.executables.at(graph.name));
  }
  stored.set_device_fingerprint(module.device_fingerprint);
  std::vector<std::pair<std::string, TensorType>> types;
  types.reserve(module.weights.size());
  for (const auto& [name, weight] : module.weights) types.emplace_back(name, weight.type);
  NPUKIT_RETURN_IF_ERROR(SaveSafetensors(
      JoinPath(folder, weights_name), std::move(types),
      [&](const std::string& name) { return module.weights.at(name).Materialize(); }));
  NPUKIT_ASSIGN_OR_RETURN(*stored.mutable_weights(), Describe(folder, weights_name));
  return stored;
}

absl::StatusOr<Module> OpenModule(const proto::Module& stored, const std::string& folder) {
  Module module{.device_fingerprint = std::string(stored.device_fingerprint())};
  NPUKIT_ASSIGN_OR_RETURN(const std::string path, Check(folder, stored.weights()));
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap tensors, LoadSafetensors(path));
  for (const auto& [name, tensor] : tensors) module.weights[name] = Weight::Of(tensor);
  for (int i = 0; i < stored.graphs_size(); ++i) {
    NPUKIT_ASSIGN_OR_RETURN(module.graphs.emplace_back(), DeserializeGraph(stored.graphs(i)));
    if (i < stored.executables_size())
      module.executables[module.graphs.back().name] = stored.executables(i);
  }
  return module;
}

absl::StatusOr<proto::Manifest> ReadManifest(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string sealed,
                          ReadFile(JoinPath(folder, kManifest), kMaxManifestBytes));
  NPUKIT_ASSIGN_OR_RETURN(const std::string_view bytes, WithContext(Unseal(sealed), kManifest));
  proto::Manifest manifest;
  if (!manifest.ParseFromString(bytes) || manifest.format_version() == 0) {
    return absl::DataLossError(absl::StrCat(kManifest, " is not a package manifest"));
  }
  return manifest;
}

absl::StatusOr<Package> OpenPackage(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const proto::Manifest manifest, ReadManifest(folder));
  if (manifest.format_version() > kFormatVersion) {
    return Unsupported("the package has format version ", manifest.format_version(),
                       " and this npukit reads up to ", kFormatVersion, "; upgrade npukit");
  }
  Package package{.model_type = std::string(manifest.model_type()),
                  .facts = {manifest.vocab_size(), manifest.position_limit(),
                            manifest.embedding_scale(), manifest.recompute_length()},
                  .asset_directory = folder};
  NPUKIT_ASSIGN_OR_RETURN(const Json options, Json::Parse(manifest.options_json()));
  NPUKIT_ASSIGN_OR_RETURN(package.options,
                          CompileOptions::FromJson(options, std::string(kManifest)));
  NPUKIT_ASSIGN_OR_RETURN(package.config, Json::Parse(manifest.config_json()));
  if (manifest.has_program()) {
    NPUKIT_ASSIGN_OR_RETURN(package.program, OpenModule(manifest.program(), folder));
  } else {
    NPUKIT_ASSIGN_OR_RETURN(package.decoder, OpenModule(manifest.decoder(), folder));
  }
  if (manifest.has_encoder()) {
    NPUKIT_ASSIGN_OR_RETURN(package.encoder, OpenModule(manifest.encoder(), folder));
  }
  for (const proto::File& asset : manifest.assets()) {
    NPUKIT_RETURN_IF_ERROR(Check(folder, asset).status());
    package.assets.emplace_back(asset.path());
  }
  return package;
}

// Replacing a folder deletes what is in it, so it may hold nothing but a package's own files.
absl::Status CheckReplaceable(const std::string& path, const Package& package) {
  if (IsFile(path)) return InvalidArgument(path, " is a file; a package is a folder");
  if (!IsDirectory(path)) return absl::OkStatus();
  std::set<std::string, std::less<>> own;
  // A save that was killed while it moved files in has its manifest in the staging folder.
  if (Package::IsPackage(path) || Package::IsPackage(JoinPath(path, kInnerStaging))) {
    own = {std::string(kManifest), "decoder.safetensors", "encoder.safetensors",
           "program.safetensors"};
    own.insert(package.assets.begin(), package.assets.end());
    const proto::Manifest earlier = ReadManifest(path).value_or(proto::Manifest());
    for (const proto::File& asset : earlier.assets()) own.emplace(asset.path());
  }
  NPUKIT_ASSIGN_OR_RETURN(std::vector<std::string> names, ListDirectory(path));
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string name = names[i];
    if (own.contains(name) || name == kInnerStaging) continue;
    if (const auto inner = own.lower_bound(name + "/");
        inner != own.end() && inner->starts_with(name + "/")) {
      NPUKIT_ASSIGN_OR_RETURN(const auto entries, ListDirectory(JoinPath(path, name)));
      for (const std::string& entry : entries) names.push_back(JoinPath(name, entry));
      continue;
    }
    return InvalidArgument(
        path, " holds ", name,
        ", which is not part of a package and would be lost; choose a new or empty folder");
  }
  return absl::OkStatus();
}

}  // namespace

bool Package::IsPackage(const std::string& path) { return IsFile(JoinPath(path, kManifest)); }

absl::StatusOr<Package> Package::Open(const std::string& path) {
  return WithContext(OpenPackage(path), path);
}

absl::Status Package::Save(const std::string& path) const {
  NPUKIT_RETURN_IF_ERROR(CheckReplaceable(path, *this));
  NPUKIT_ASSIGN_OR_RETURN(const auto directory, AtomicDirectory::Create(path));
  const std::string& folder = directory->staging();
  proto::Manifest manifest;
  manifest.set_format_version(kFormatVersion);
  manifest.set_model_type(model_type);
  manifest.set_options_json(options.ToJson().Dump());
  manifest.set_config_json(config.Dump());
  manifest.set_vocab_size(facts.vocab_size);
  manifest.set_position_limit(facts.position_limit);
  manifest.set_embedding_scale(facts.embedding_scale);
  manifest.set_recompute_length(facts.recompute_length);
  if (program.has_value()) {
    NPUKIT_ASSIGN_OR_RETURN(*manifest.mutable_program(),
                            SaveModule(*program, folder, "program.safetensors"));
  } else {
    NPUKIT_ASSIGN_OR_RETURN(*manifest.mutable_decoder(),
                            SaveModule(decoder, folder, "decoder.safetensors"));
  }
  if (encoder.has_value()) {
    NPUKIT_ASSIGN_OR_RETURN(*manifest.mutable_encoder(),
                            SaveModule(*encoder, folder, "encoder.safetensors"));
  }
  for (const std::string& name : assets) {
    NPUKIT_ASSIGN_OR_RETURN(const std::string contents,
                            ReadFile(JoinPath(asset_directory, name), kMaxJsonBytes));
    std::error_code ignored;  // The write reports it.
    std::filesystem::create_directories((std::filesystem::path(folder) / name).parent_path(),
                                        ignored);
    NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, name), contents));
    NPUKIT_ASSIGN_OR_RETURN(*manifest.add_assets(), Describe(folder, name));
  }
  NPUKIT_RETURN_IF_ERROR(
      WriteFile(JoinPath(folder, kManifest), Seal(manifest.SerializeAsString())));
  return directory->Commit();
}

}  // namespace npukit
