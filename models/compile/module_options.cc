#include "models/compile/module_options.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/ir/graph.h"

namespace npukit {
namespace {

constexpr int64_t kDefaultW4Group = 128;

absl::Status ResolveChips(ModuleOptions& options) {
  std::vector<int64_t>& chips = options.device_map;
  int64_t stages = options.pipeline_parallel_size;
  int64_t groups = options.expert_parallel_size;
  NPUKIT_RETURN_IF_ERROR(ResolveOption("pipeline_parallel_size", stages, 1, 1, kMaxChips));
  NPUKIT_RETURN_IF_ERROR(ResolveOption("expert_parallel_size", groups, 1, 1, kMaxChips));
  int64_t& width = options.tensor_parallel_size;
  NPUKIT_RETURN_IF_ERROR(ResolveOption("tensor_parallel_size", width,
                                       std::max(std::ssize(chips) / stages, groups), 1, kMaxChips));
  if (width % groups != 0) {
    return InvalidArgument("`expert_parallel_size` is ", groups,
                           "; it groups the chips of `tensor_parallel_size`, and must divide ",
                           width);
  }
  if (chips.empty()) {
    chips.resize(width * stages);
    std::iota(chips.begin(), chips.end(), 0);
  }
  const std::set<int64_t> distinct(chips.begin(), chips.end());
  if (distinct.size() == chips.size() && std::ssize(chips) == width * stages &&
      *distinct.begin() >= 0 && *distinct.rbegin() <= Settings::kMaxSize) {
    return absl::OkStatus();
  }
  return InvalidArgument("`device_map` is ", ToString(chips), "; it must name ", width * stages,
                         " different chips (tensor_parallel_size",
                         stages > 1 ? " for each stage" : "", "), counted from 0");
}

// The size that the format's definition gives its blocks, or 0.
int64_t FixedGroupSize(Quantization quantization) {
  if (quantization == Quantization::kMxfp4) return 32;
  return quantization == Quantization::kNvfp4 || quantization == Quantization::kW4A4 ? 16 : 0;
}

}  // namespace

absl::Status ResolveOption(std::string_view name, int64_t& value, int64_t fallback, int64_t least,
                           int64_t most) {
  if (value == 0) value = fallback;
  if (value >= least && value <= most) return absl::OkStatus();
  return InvalidArgument("`", name, "` is ", value, "; for this model it must be ",
                         least == most ? "" : absl::StrCat("from ", least, " to "), most);
}

absl::Status ResolveModule(ModuleOptions& options, LayerStack& stack) {
  NPUKIT_RETURN_IF_ERROR(ResolveChips(options));
  if (options.quantization == Quantization::kW4A16) {
    NPUKIT_RETURN_IF_ERROR(ResolveOption("quantization_group_size", options.quantization_group_size,
                                         kDefaultW4Group, 2, Settings::kMaxSize));
  }
  if (const int64_t fixed = FixedGroupSize(options.quantization); fixed > 0) {
    NPUKIT_RETURN_IF_ERROR(ResolveOption("quantization_group_size", options.quantization_group_size,
                                         fixed, fixed, fixed));
  }
  if (options.quantization_group_size < 0 ||
      (options.quantization_group_size > 0 && options.quantization == Quantization::kNone)) {
    return InvalidArgument("`quantization_group_size` must be positive, and needs `quantization`");
  }
  if (stack.layers.empty()) return absl::OkStatus();
  NPUKIT_RETURN_IF_ERROR(ResolveOption("num_hidden_layers", options.num_hidden_layers,
                                       std::ssize(stack.layers), 1, std::ssize(stack.layers)));
  stack.layers.resize(options.num_hidden_layers);
  return absl::OkStatus();
}

}  // namespace npukit
