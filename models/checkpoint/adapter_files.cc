#include "models/checkpoint/adapter_files.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "models/text/pattern.h"
#include "sdk/base/file.h"
#include "sdk/base/member_names.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"
#include "sdk/tensor/safetensors.h"

namespace npukit {

namespace {

// Settings that are read here, that the saved tensors already reflect, or that only training uses.
constexpr std::string_view kUnderstood =
    "alpha_pattern auto_mapping base_model_name_or_path bias corda_config ensure_weight_tying "
    "eva_config exclude_modules fan_in_fan_out inference_mode init_lora_weights layers_pattern "
    "layers_to_transform loftq_config lora_alpha lora_bias lora_dropout megatron_core "
    "modules_to_save peft_type peft_version qalora_group_size r rank_pattern revision "
    "runtime_config target_modules task_type unsloth_fixed use_dora use_rslora";

// Every pattern is tried on every module.
constexpr int64_t kMaxMatches = 1 << 24;

void RefuseTheRest(const Settings& config) {
  config.Require("peft_type", "LORA");
  const std::vector<std::string_view> known = absl::StrSplit(kUnderstood, ' ');
  for (const std::string& key : MemberNames(config)) {
    const Json& value = config.json()[key];
    const bool is_off =
        value.is_null() || value == false || value == Json::Array() || value == Json::Object();
    if (is_off || std::ranges::count(known, key) > 0) continue;
    config.Reject(
        key, absl::StrCat("this setting is unknown or not implemented", DidYouMean(key, known)));
    return;
  }
  // Other initialisations, such as PiSSA and OLoRA, move part of the base weights into the adapter.
  const std::string start = absl::AsciiStrToLower(config.json()["init_lora_weights"].as_string());
  if (!start.empty() && start != "gaussian" && start != "eva" && start != "orthogonal")
    config.Reject("init_lora_weights", "convert the adapter to plain LoRA with PEFT");
}

// Regular expressions for whole names, each with a number. The first that matches counts.
class NamePatterns {
 public:
  void Add(const Settings& owner, std::string_view key, const std::string& regex,
           double number = 0) {
    absl::StatusOr<text::Pattern> pattern =
        text::Pattern::Regex(absl::StrCat("\\A(?:", regex, ")\\z"));
    if (pattern.ok()) {
      patterns_.emplace_back(*std::move(pattern), number);
    } else {
      owner.Reject(key, pattern.status().message());
    }
  }

  absl::StatusOr<std::optional<double>> Find(std::string_view name) const {
    for (const auto& [pattern, number] : patterns_) {
      NPUKIT_ASSIGN_OR_RETURN(const auto matches, pattern.FindAll(name));
      if (!matches.empty()) return number;
    }
    return std::nullopt;
  }

  int64_t size() const { return std::ssize(patterns_); }

 private:
  std::vector<std::pair<text::Pattern, double>> patterns_;
};

// A key of `alpha_pattern` or `rank_pattern` matches the last parts of a name.
NamePatterns ReadNumbers(const Settings& table) {
  NamePatterns patterns;
  for (const std::string& key : MemberNames(table))
    patterns.Add(table, key, absl::StrCat("(.*\\.)?(", key, ")"), table.Float(key));
  return patterns;
}

// Modules are chosen by one regular expression, or by a list of the last parts of their names.
NamePatterns ReadChoice(const Settings& config, std::string_view key) {
  NamePatterns patterns;
  for (const std::string& each : config.Strings(key)) {
    patterns.Add(config, key,
                 !config.json()[key].is_string() ? absl::StrCat("(.*\\.)?\\Q", each, "\\E")
                 : each == "all-linear"          ? ".*"
                                                 : each);
  }
  return patterns;
}

class AdapterReader {
 public:
  explicit AdapterReader(const Settings& config)
      : config_(config),
        alphas_(ReadNumbers(config.Child("alpha_pattern"))),
        ranks_(ReadNumbers(config.Child("rank_pattern"))),
        targets_(ReadChoice(config, "target_modules")),
        excluded_(ReadChoice(config, "exclude_modules")),
        layers_(config.Ints("layers_to_transform")),
        copied_(config.Strings("modules_to_save")) {}

  int64_t patterns() const {
    return alphas_.size() + ranks_.size() + targets_.size() + excluded_.size() +
           std::ssize(copied_) + std::ssize(layers_);
  }

  absl::Status Add(std::string_view name, const Tensor& tensor) {
    if (tensor.elements() == 0 || !IsFloat(tensor.dtype()) || IsFloat8(tensor.dtype()))
      return InvalidArgument("it is ", ToString(tensor.type()), "; it must hold f32, f16 or bf16");
    Weight weight = Weight::Of(tensor);
    weight.type.dtype = DType::kF32;
    absl::ConsumePrefix(&name, "base_model.model.");
    const size_t at = name.rfind(".lora_");
    if (at == std::string_view::npos) return AddSaved(name, std::move(weight));

    const std::string_view module = name.substr(0, at);
    const std::string_view part = absl::StripSuffix(name.substr(at + 1), ".weight");
    ModuleChange& change = changes_[CanonicalModule(module)];
    if (part == "lora_A" || part == "lora_embedding_A") {
      change.down = std::move(weight);
      return SetScale(module, change);
    }
    if (part == "lora_B" || part == "lora_embedding_B") {
      change.up = std::move(weight);
    } else if (part == "lora_B.bias" && config_.Bool("lora_bias", false)) {
      change.up_bias = std::move(weight);
    } else if (part == "lora_magnitude_vector" && config_.Bool("use_dora", false)) {
      change.magnitude = std::move(weight);
    } else {
      return Unsupported("it is no part of the kind of adapter that ", kAdapterConfigFile,
                         " describes");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ModuleChanges> Finish() && {
    const bool is_dora = config_.Bool("use_dora", false);
    for (const auto& [module, change] : changes_) {
      if (is_dora && change.down && !change.magnitude)
        config_.Reject("use_dora", absl::StrCat("the weights have no magnitudes for ", module));
    }
    NPUKIT_RETURN_IF_ERROR(config_.status());
    return std::move(changes_);
  }

 private:
  absl::Status AddSaved(std::string_view name, Weight weight) {
    const size_t dot = name.rfind('.');
    if (dot == std::string_view::npos) return Unsupported("it belongs to no module");
    const std::string_view module = absl::StripSuffix(name.substr(0, dot), ".base_layer");
    ModuleChange& change = changes_[CanonicalModule(module)];
    change.saved[std::string(name.substr(dot + 1))] = std::move(weight);
    change.is_copy = !config_.Bool("ensure_weight_tying", false) &&
                     std::ranges::any_of(copied_, [&](const std::string& ending) {
                       return module.ends_with(ending);
                     });
    return absl::OkStatus();
  }

  // PEFT would drop a pair that the config does not ask for, or fail on one of another rank.
  absl::Status SetScale(std::string_view module, ModuleChange& change) const {
    if (change.down->type.rank() != 2)
      return Unsupported("only linear modules and embeddings can be adapted");
    NPUKIT_ASSIGN_OR_RETURN(const auto alpha, alphas_.Find(module));
    NPUKIT_ASSIGN_OR_RETURN(const auto own_rank, ranks_.Find(module));
    NPUKIT_ASSIGN_OR_RETURN(const auto targeted, targets_.Find(module));
    NPUKIT_ASSIGN_OR_RETURN(const auto excluded, excluded_.Find(module));
    const bool in_layers = layers_.empty() || std::ranges::any_of(layers_, [&](int64_t layer) {
                             return absl::StrContains(module, absl::StrCat(".", layer, "."));
                           });
    if ((targets_.size() > 0 && !targeted) || excluded || !in_layers)
      return InvalidArgument(
          "`target_modules`, `exclude_modules` or `layers_to_transform` leaves its module out");
    const auto rank = static_cast<double>(change.down->type.dim(0));
    if (const double stated = own_rank.value_or(config_.Float("r", rank)); stated != rank)
      return InvalidArgument("its rank is ", rank, ", and `r` or `rank_pattern` says ", stated);
    change.scale = alpha.value_or(config_.Float("lora_alpha", 8)) /
                   (config_.Bool("use_rslora", false) ? std::sqrt(rank) : rank);
    return absl::OkStatus();
  }

  Settings config_;
  NamePatterns alphas_;
  NamePatterns ranks_;
  NamePatterns targets_;
  NamePatterns excluded_;
  std::vector<int64_t> layers_;
  std::vector<std::string> copied_;
  ModuleChanges changes_;
};

}  // namespace

std::string CanonicalModule(std::string_view name) {
  while (absl::ConsumePrefix(&name, "base_model.") || absl::ConsumePrefix(&name, "model.") ||
         absl::ConsumePrefix(&name, "transformer.") ||
         absl::ConsumePrefix(&name, "language_model.")) {
  }
  return std::string(name);
}

absl::StatusOr<ModuleChanges> ReadAdapter(const std::string& folder) {
  NPUKIT_ASSIGN_OR_RETURN(const Settings config,
                          Settings::Load(JoinPath(folder, kAdapterConfigFile)));
  RefuseTheRest(config);
  AdapterReader reader(config);
  NPUKIT_RETURN_IF_ERROR(config.status());

  const std::string path = JoinPath(folder, kAdapterWeightsFile);
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap tensors, LoadSafetensors(path));
  if (tensors.empty()) return InvalidArgument(path, " has no LoRA matrices");
  if (reader.patterns() * std::ssize(tensors) > kMaxMatches) {
    return InvalidArgument(
        folder, ": its names and patterns of modules, times its tensors, are past the limit of ",
        kMaxMatches);
  }
  for (const auto& [name, tensor] : tensors)
    NPUKIT_RETURN_IF_ERROR(
        WithContext(reader.Add(name, tensor), absl::StrCat(path, ": tensor ", name)));
  return std::move(reader).Finish();
}

}  // namespace npukit
