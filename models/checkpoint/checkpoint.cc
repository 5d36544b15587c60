#include "models/checkpoint/checkpoint.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/match.h"
#include "sdk/base/checksum.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {
namespace {

constexpr std::string_view kConfig = "config.json";
constexpr std::string_view kSingleFile = "model.safetensors";
constexpr std::string_view kIndex = "model.safetensors.index.json";

Tensor Draw(const Shape& shape, Init init, uint64_t seed) {
  std::mt19937_64 random(seed);
  Tensor tensor = Tensor::Uninitialized({DType::kF32, shape});
  for (float& value : tensor.mutable_values<float>()) {
    // A sum of four uniform numbers is close to normal, and needs no library function.
    const uint64_t bits = random();
    const auto sum = static_cast<double>((bits & 0xFFFF) + (bits >> 16 & 0xFFFF) +
                                         (bits >> 32 & 0xFFFF) + (bits >> 48));
    value = static_cast<float>(init.mean + init.deviation * (sum / 0xFFFF - 2) * std::sqrt(3.0));
  }
  return tensor;
}

absl::Status NoWeights(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectory(folder));
  for (const std::string& name : names) {
    if (!name.starts_with("pytorch_model")) continue;
    return Unsupported(folder, " has its weights in ", name,
                       ", a pickle; save the model as safetensors with save_pretrained");
  }
  return absl::NotFoundError(
      absl::StrCat(folder, " has no weights: ", kSingleFile, " or ", kIndex, " is missing"));
}

}  // namespace

struct Checkpoint::Stored {
  absl::Status Read(const std::string& folder) {
    if (IsFile(JoinPath(folder, kSingleFile))) {
      NPUKIT_ASSIGN_OR_RETURN(const SafetensorsFile* file, Shard(folder, std::string(kSingleFile)));
      for (const std::string& name : file->names()) homes[name] = file;
      return absl::OkStatus();
    }
    const std::string path = JoinPath(folder, kIndex);
    if (!IsFile(path)) return NoWeights(folder);
    NPUKIT_ASSIGN_OR_RETURN(const Json index, Json::Load(path));
    const Json& map = index["weight_map"];
    if (!map.is_object()) return InvalidArgument(path, ": `weight_map` is missing");
    for (size_t i = 0; i < map.size(); ++i) {
      if (!IsContainedPath(map.at(i).as_string())) {
        return InvalidArgument(path, ": shard ", map.at(i).Dump(),
                               " must be a file inside the folder");
      }
      NPUKIT_ASSIGN_OR_RETURN(homes[map.keys()[i]], Shard(folder, map.at(i).as_string()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<const SafetensorsFile*> Shard(const std::string& folder, const std::string& name) {
    if (!shards.contains(name)) {
      NPUKIT_ASSIGN_OR_RETURN(shards[name], SafetensorsFile::Open(JoinPath(folder, name)));
    }
    return &shards[name];
  }

  std::map<std::string, SafetensorsFile> shards;
  std::map<std::string, const SafetensorsFile*, std::less<>> homes;
};

absl::StatusOr<Checkpoint> Checkpoint::OpenShapes(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config, Settings::Load(JoinPath(folder, kConfig)));
  Checkpoint checkpoint = Shapes(config.json());
  checkpoint.folder_ = folder;
  return checkpoint;
}

absl::StatusOr<Checkpoint> Checkpoint::Open(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(Checkpoint checkpoint, OpenShapes(folder));
  auto stored = std::make_shared<Stored>();
  NPUKIT_RETURN_IF_ERROR(stored->Read(folder));
  checkpoint.stored_ = std::move(stored);
  return checkpoint;
}

Checkpoint Checkpoint::Shapes(Json config) {
  Checkpoint checkpoint;
  checkpoint.config_ = std::move(config);
  return checkpoint;
}

Checkpoint Checkpoint::Seeded(Json config, uint64_t seed) {
  Checkpoint checkpoint = Shapes(std::move(config));
  checkpoint.seed_ = seed;
  return checkpoint;
}

Settings Checkpoint::config() const { return {config_, JoinPath(folder_, kConfig)}; }

std::optional<TensorType> Checkpoint::TypeOf(std::string_view name) const {
  if (!is_stored()) return std::nullopt;
  const auto home = stored_->homes.find(name);
  if (home == stored_->homes.end()) return std::nullopt;
  const absl::StatusOr<TensorType> type = home->second->TypeOf(name);
  return type.ok() ? std::optional(*type) : std::nullopt;
}

std::string Checkpoint::FindPrefix(std::initializer_list<std::string_view> probes,
                                   std::string_view usual) const {
  if (!is_stored()) return std::string(usual);
  for (const std::string_view probe : probes) {
    if (Has(absl::StrCat(usual, probe))) break;
    const std::string dotted = absl::StrCat(".", probe);
    for (const auto& [name, home] : stored_->homes) {
      if (name == probe || name.ends_with(dotted))
        return name.substr(0, name.size() - probe.size());
    }
  }
  return std::string(usual);
}

bool Checkpoint::SameValues(std::string_view a, std::string_view b) const {
  if (!Has(a) || TypeOf(a) != TypeOf(b)) return false;
  const Tensor first = *stored_->homes.find(a)->second->Get(a);
  const Tensor second = *stored_->homes.find(b)->second->Get(b);
  return std::ranges::equal(first.values<uint8_t>(), second.values<uint8_t>());
}

absl::StatusOr<Weight> Checkpoint::Get(const std::string& name, const TensorType& type,
                                       Init init) const {
  if (!is_stored()) {
    NPUKIT_RETURN_IF_ERROR(WithContext(ValidateShape(type.shape), name));
    if (!seed_.has_value()) return Weight{type};
    return Weight{type, [shape = type.shape, init, seed = Checksum(name, *seed_)] {
                    return Draw(shape, init, seed);
                  }};
  }
  const auto home = stored_->homes.find(name);
  if (home == stored_->homes.end()) {
    return absl::NotFoundError(absl::StrCat(folder_, ": tensor ", name, " ", ToString(type.shape),
                                            " is missing from the weights"));
  }
  const SafetensorsFile* file = home->second;
  NPUKIT_ASSIGN_OR_RETURN(const TensorType found, file->TypeOf(name));
  if (found.shape != type.shape) {
    return InvalidArgument(file->path(), ": tensor ", name, " has shape ", ToString(found.shape),
                           ", but ", kConfig, " implies ", ToString(type.shape));
  }
  // 8-bit floats come with scales, so they do not stand in for wider ones.
  const auto is_wide_float = [](DType dtype) { return IsFloat(dtype) && !IsFloat8(dtype); };
  if (is_wide_float(type.dtype) ? !is_wide_float(found.dtype) : type.dtype != found.dtype) {
    return InvalidArgument(file->path(), ": tensor ", name, " is ", NameOf(found.dtype),
                           "; it must be ",
                           is_wide_float(type.dtype) ? "f32, f16 or bf16" : NameOf(type.dtype));
  }
  return Weight{type, [owner = stored_, file, name] { return file->Get(name); }};
}

}  // namespace npukit
