#include "models/checkpoint/quantization_config.h"

#include <fnmatch.h>

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "models/text/pattern.h"
#include "sdk/base/file.h"
#include "sdk/base/member_names.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

using Container = StoredFormat::Container;
using Matcher = QuantizationConfig::Matcher;

constexpr std::string_view kRegexPrefix = "re:";

// The class that stands for every matrix.
constexpr std::string_view kEveryModule = "Linear";

// A name, with any `*` in it, matches a run of whole parts of a module's name. After "re:" comes a
// regular expression that must match from the start. A bad one is recorded as an error of `key`.
Matcher MatcherOf(std::string_view pattern, const Settings& settings, std::string_view key) {
  if (pattern == kEveryModule) return [](const std::string&) { return true; };
  if (!pattern.starts_with(kRegexPrefix)) {
    return [glob = absl::StrCat("*.", pattern, ".*")](const std::string& module) {
      return fnmatch(glob.c_str(), absl::StrCat(".", module, ".").c_str(), 0) == 0;
    };
  }
  const absl::StatusOr<text::Pattern> regex =
      text::Pattern::Regex(absl::StrCat("\\A(?:", pattern.substr(kRegexPrefix.size()), ")"));
  if (!regex.ok()) settings.Reject(key, absl::StrCat(pattern, " is not a regular expression"));
  return [regex](const std::string& module) {
    if (!regex.ok()) return false;
    const auto matches = regex->FindAll(module);
    return matches.ok() && !matches->empty();
  };
}

StoredFormat Fp8(int64_t block_rows, int64_t block_columns) {
  return {.element = FindElementFormat("e4m3", 8),
          .block_rows = block_rows,
          .block_columns = block_columns};
}

StoredFormat Fp4(Container container, DType scale) {
  return {.container = container,
          .element = FindElementFormat("e2m1", 4),
          .block_columns = scale == DType::kF8E8M0 ? 32 : 16,
          .scale = scale};
}

int ReadBits(const Settings& settings, std::string_view key, int64_t fallback) {
  const int64_t bits = settings.Int(key, fallback);
  if (bits != 4 && bits != 8) settings.Reject(key, "only 4 and 8 bits are implemented");
  return bits == 8 ? 8 : 4;
}

// AWQ, GPTQ and compressed-tensors all spell a whole row as -1.
int64_t ReadGroupSize(const Settings& settings, int64_t fallback) {
  if (!settings.Has("group_size")) return fallback;
  return settings.Int("group_size") == -1 ? 0 : settings.Size("group_size");
}

void ReadBlock(const Settings& settings, std::string_view key, StoredFormat& format) {
  const std::vector<int64_t> block = settings.Ints(key);
  if (block.size() != 2 || std::ranges::min(block) < 1 ||
      std::ranges::max(block) > Settings::kMaxSize) {
    settings.Reject(key, "it must be two positive sizes");
    return;
  }
  format.block_rows = block[0];
  format.block_columns = block[1];
}

StoredFormat ReadCompressedWeights(const Settings& weights, const std::string& container) {
  const int bits = ReadBits(weights, "num_bits", 4);
  const bool floating = weights.String("type", "int") == "float";
  if (!floating) weights.Require("type", "int");
  const int64_t group = ReadGroupSize(weights, 0);
  const std::string strategy = weights.String("strategy", group > 0                   ? "group"
                                                          : weights.Has("group_size") ? "channel"
                                                                                      : "tensor");
  StoredFormat format = Fp8(1, 0);
  if (strategy == "tensor") {
    format.block_rows = 0;
  } else if (strategy == "group" || strategy == "tensor_group") {
    format.block_columns = weights.Size("group_size");
  } else if (strategy == "block") {
    ReadBlock(weights, "block_structure", format);
  } else if (strategy != "channel") {
    weights.Reject("strategy", "it must be tensor, channel, group, tensor_group or block");
  }
  if (floating) weights.Require("symmetric", true);
  if (floating && bits == 4) {
    format = Fp4(Container::kPacked, strategy == "group" ? DType::kF8E8M0 : DType::kF8E4M3);
    if (group != format.block_columns)
      weights.Reject("group_size", "MXFP4 has groups of 32, and NVFP4 tensor groups of 16");
    return format;
  }
  if (strategy == "tensor_group") weights.Reject("strategy", "it is only for 4-bit floats");
  if (floating) {
    if (container == "mxfp8-quantized") format.scale = DType::kF8E8M0;
    return format;
  }
  format.element = FindElementFormat(kIntegerElement, bits);
  format.has_zero_points = !weights.Bool("symmetric", true);
  format.is_reordered = weights.json()["actorder"] == Json("group");
  if (container == "pack-quantized") format.container = Container::kPacked;
  return format;
}

void ReadCompressedActivations(const Settings& inputs, StoredFormat& format) {
  constexpr std::string_view kAdvice = "that is not implemented; precision fp32 runs without it";
  const bool floating = inputs.String("type", "int") == "float";
  const int64_t bits = inputs.Int("num_bits", 8);
  if (bits != 8 && !(floating && bits == 4)) inputs.Reject("num_bits", kAdvice);
  if (!inputs.Bool("symmetric", true)) inputs.Reject("symmetric", kAdvice);
  ActivationFormat rounding{!floating ? "int8" : bits == 8 ? "e4m3" : "e2m1", "f32"};
  const std::string strategy = inputs.String("strategy", "tensor");
  if (strategy == "tensor_group") {
    rounding = {rounding.element, "e4m3", inputs.Size("group_size")};
    format.has_activation_scale = true;
  } else if (!inputs.Bool("dynamic", false)) {
    if (strategy != "tensor") inputs.Reject("strategy", kAdvice);
    rounding.row_scale = "none";
    format.has_activation_scale = true;
  } else if (strategy == "group") {
    rounding.group_size = inputs.Size("group_size");
    if (bits == 4 || inputs.String("scale_dtype", "").ends_with("uint8"))
      rounding.row_scale = "e8m0";
  } else if (strategy != "token" && strategy != "tensor") {
    inputs.Reject("strategy", kAdvice);
  }
  format.activations = rounding;
}

StoredFormat ReadGptqFormat(const Settings& settings, StoredFormat format) {
  format.element =
      FindElementFormat(kIntegerElement, ReadBits(settings, "bits", format.element->bits));
  format.block_columns = ReadGroupSize(settings, format.block_columns);
  format.is_reordered = settings.Bool("desc_act", format.is_reordered);
  return format;
}

class Reader {
 public:
  Reader(Settings root, Precision precision)
      : root_(std::move(root)), rounds_activations_(precision != Precision::kFp32) {}

  absl::StatusOr<QuantizationConfig> Read() && {
    // ModelOpt's older configs name no method.
    const std::string method = root_.json().contains("quant_algo")
                                   ? root_.String("quant_method", "modelopt")
                                   : root_.String("quant_method");
    if (method == "compressed-tensors") {
      ReadCompressedTensors();
    } else if (method == "fp8") {
      ReadFp8();
    } else if (method == "mxfp4") {
      AddForAll(Fp4(Container::kBlocks, DType::kF8E8M0));
    } else if (method.starts_with("modelopt")) {
      ReadModelOpt();
    } else if (method == "awq") {
      ReadAwq();
    } else if (method == "gptq") {
      ReadGptq();
    } else {
      root_.Reject("quant_method",
                   "the methods are compressed-tensors, fp8, mxfp4, modelopt, awq and gptq");
    }
    for (const char* key :
         {"ignore", "ignored_layers", "exclude_modules", "modules_to_not_convert"}) {
      for (const std::string& pattern : root_.Strings(key))
        config_.ignored.push_back(MatcherOf(pattern, root_, key));
    }
    NPUKIT_RETURN_IF_ERROR(root_.status());
    return std::move(config_);
  }

 private:
  void AddForAll(const StoredFormat& format) {
    config_.rules.push_back({MatcherOf(kEveryModule, root_, ""), format});
  }

  StoredFormat WithActivations(StoredFormat format, const ActivationFormat& rounding) const {
    format.has_activations = true;
    if (!rounds_activations_) return format;
    format.activations = rounding;
    format.has_activation_scale = rounding.row_scale != "f32";
    return format;
  }

  void ReadFp8() {
    root_.Require("fmt", "e4m3");
    StoredFormat format = Fp8(0, 0);
    format.block_is_open = !root_.Has("weight_block_size");
    if (!format.block_is_open) ReadBlock(root_, "weight_block_size", format);
    if (root_.String("scale_fmt", "float") == "ue8m0") format.scale = DType::kF8E8M0;
    const bool is_static = root_.String("activation_scheme", "dynamic") == "static";
    if (!is_static) root_.Require("activation_scheme", "dynamic");
    AddForAll(WithActivations(format, is_static
                                          ? ActivationFormat{"e4m3", "none"}
                                          : ActivationFormat{"e4m3", "f32", format.block_columns}));
  }

  StoredFormat ReadCompressedGroup(const Settings& group) const {
    const Settings& owner = group.Has("format") ? group : root_;
    const std::string container = owner.String("format");
    constexpr std::string_view kContainers[] = {
        "pack-quantized",  "int-quantized",        "float-quantized",     "naive-quantized",
        "mxfp8-quantized", "nvfp4-pack-quantized", "mxfp4-pack-quantized"};
    if (std::ranges::count(kContainers, container) == 0)
      owner.Reject("format", "this way to store weights is not implemented");
    if (!group.Has("weights")) group.Reject("weights", "each group must describe its weights");
    StoredFormat format = ReadCompressedWeights(group.Child("weights"), container);
    format.has_activations = group.Has("input_activations");
    if (!rounds_activations_) return format;
    group.Require("output_activations", Json());
    if (format.has_activations) ReadCompressedActivations(group.Child("input_activations"), format);
    return format;
  }

  void ReadCompressedTensors() {
    if (root_.json()["transform_config"].size() > 0) root_.Require("transform_config", Json());
    // Zeros that are stored like other weights need nothing of a reader.
    root_.Child("sparsity_config").Require("format", "dense");
    const Settings groups = root_.Child("config_groups");
    if (groups.json().keys().empty() && !root_.Has("kv_cache_scheme"))
      root_.Reject("config_groups", "it must describe the weights");
    // A name goes before a regular expression, and that before a class.
    std::vector<std::tuple<bool, bool, std::string, std::string>> targets;
    for (const std::string& name : MemberNames(groups)) {
      std::vector<std::string> patterns = groups.Child(name).Strings("targets");
      if (patterns.empty()) patterns.emplace_back(kEveryModule);
      for (const std::string& pattern : patterns)
        targets.emplace_back(pattern == kEveryModule, pattern.starts_with(kRegexPrefix), pattern,
                             name);
    }
    std::ranges::sort(targets);
    for (const auto& [is_class, is_regex, pattern, name] : targets) {
      const Settings group = groups.Child(name);
      config_.rules.push_back({MatcherOf(pattern, group, "targets"), ReadCompressedGroup(group)});
    }
  }

  StoredFormat ReadModelOptFormat(const Settings& settings) const {
    const std::string algorithm = absl::AsciiStrToUpper(settings.String("quant_algo"));
    if (algorithm == "FP8") return WithActivations(Fp8(0, 0), {"e4m3", "none"});
    if (algorithm == "FP8_PER_CHANNEL_PER_TOKEN")
      return WithActivations(Fp8(1, 0), {"e4m3", "f32"});
    const StoredFormat format = Fp4(Container::kPlain, DType::kF8E4M3);
    if (algorithm != "NVFP4" && algorithm != "W4A16_NVFP4") {
      settings.Reject(
          "quant_algo",
          "those implemented are FP8, FP8_PER_CHANNEL_PER_TOKEN, NVFP4 and W4A16_NVFP4");
    }
    settings.Require("group_size", format.block_columns);
    return algorithm == "NVFP4" ? WithActivations(format, {"e2m1", "e4m3", format.block_columns})
                                : format;
  }

  void ReadModelOpt() {
    if (!root_.Has("quant_algo")) return;
    if (root_.String("quant_algo") != "MIXED_PRECISION") {
      AddForAll(ReadModelOptFormat(root_));
      return;
    }
    const Settings layers = root_.Child("quantized_layers");
    if (layers.json().keys().empty()) root_.Reject("quantized_layers", "it must name the modules");
    for (const std::string& name : MemberNames(layers))
      config_.rules.push_back(
          {MatcherOf(name, layers, name), ReadModelOptFormat(layers.Child(name))});
  }

  void ReadAwq() {
    for (const char* key : {"version", "format"}) {
      if (absl::AsciiStrToLower(root_.String(key, "gemm")) != "gemm") root_.Require(key, "gemm");
    }
    if (root_.String("backend", "") == "llm-awq") root_.Require("backend", "autoawq");
    root_.Require("bits", 4);
    AddForAll({.container = Container::kAwq,
               .element = FindElementFormat(kIntegerElement, 4),
               .block_columns = ReadGroupSize(root_, 128),
               .has_zero_points = root_.Bool("zero_point", true)});
  }

  void ReadGptq() {
    const char* const key = root_.Has("checkpoint_format") ? "checkpoint_format" : "format";
    const bool is_v2 = root_.String(key, "gptq") == "gptq_v2";
    if (!is_v2) root_.Require(key, "gptq");
    root_.Require("is_marlin_format", false);
    root_.Require("adapter", Json());
    const StoredFormat usual =
        ReadGptqFormat(root_, {.container = Container::kGptq,
                               .element = FindElementFormat(kIntegerElement, 4),
                               .block_columns = 128,
                               .has_zero_points = true,
                               .zero_point_offset = is_v2 ? 0 : 1});
    // Each key is a regular expression. After "-:" it exempts modules, and else it changes them.
    const Settings exceptions = root_.Child("dynamic");
    for (const std::string& name : MemberNames(exceptions)) {
      const bool has_sign = name.starts_with("-:") || name.starts_with("+:");
      Matcher matches =
          MatcherOf(absl::StrCat(kRegexPrefix, name.substr(has_sign ? 2 : 0)), exceptions, name);
      if (name.starts_with("-:")) {
        config_.ignored.push_back(std::move(matches));
      } else {
        config_.rules.push_back(
            {std::move(matches), ReadGptqFormat(exceptions.Child(name), usual)});
      }
    }
    constexpr std::string_view kListed = "modules_in_block_to_quantize";
    if (!root_.Has(kListed)) AddForAll(usual);
    for (const Json& list : root_.json()[kListed].items()) {
      for (const Json& name : list.items())
        config_.rules.push_back({MatcherOf(name.as_string(), root_, kListed), usual});
    }
  }

  Settings root_;
  bool rounds_activations_;
  QuantizationConfig config_;
};

}  // namespace

Quantization QuantizationOf(const StoredFormat& format) {
  using enum Quantization;
  const bool narrow = format.element->bits == 4;
  if (!format.element->floating) return narrow ? kW4A16 : format.has_activations ? kW8A8 : kW8A16;
  if (!narrow) return kFp8;
  return format.scale == DType::kF8E8M0 ? kMxfp4 : format.has_activations ? kW4A4 : kNvfp4;
}

absl::StatusOr<QuantizationConfig> QuantizationConfig::Read(const Checkpoint& checkpoint,
                                                            Precision precision) {
  constexpr std::string_view kKey = "quantization_config";
  const Settings config = checkpoint.config();
  if (config.Has(kKey)) return Reader(config.Child(kKey), precision).Read();
  if (!config.json()["text_config"][kKey].is_null())
    return Reader(config.Child("text_config").Child(kKey), precision).Read();
  const std::string path = JoinPath(checkpoint.folder(), "hf_quant_config.json");
  if (checkpoint.folder().empty() || !IsFile(path)) return QuantizationConfig();
  NPUKIT_ASSIGN_OR_RETURN(const Settings file, Settings::Load(path));
  return Reader(file.Has("quantization") ? file.Child("quantization") : file, precision).Read();
}

const StoredFormat* QuantizationConfig::FormatOf(const std::string& module) const {
  const auto rule =
      std::ranges::find_if(rules, [&](const Rule& each) { return each.matches(module); });
  return rule == rules.end() ? nullptr : &rule->format;
}

bool QuantizationConfig::Ignores(const std::string& module) const {
  return std::ranges::any_of(ignored, [&](const Matcher& matches) { return matches(module); });
}

}  // namespace npukit
