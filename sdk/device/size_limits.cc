#include "sdk/device/size_limits.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"

namespace npukit {

namespace {

const Sizes& LeastLimits() {
  static const Sizes* const least = new Sizes{{"buffer_bytes", 1 << 24},
                                              {"tensor_elements", 1 << 22},
                                              {"axis_length", 16383},
                                              {"depth", 8191},
                                              {"table_rows", 4095},
                                              {"batch", 8},
                                              {"heads", 8},
                                              {"head_size", 64},
                                              {"keys", 2047},
                                              {"blocks", 255}};
  return *least;
}

// Those that only some ops have.
Sizes SizesOf(const Graph& graph, const Node& node) {
  const auto operand = [&](int i) -> const TensorType& { return graph.type(node.operands[i]); };
  switch (node.op) {
    case Op::kGather:
      return {{"table_rows", operand(0).dim(0)}};
    case Op::kLinear:
    case Op::kQuantizedLinear:
    case Op::kExpertLinear:
    case Op::kMatmul:
      return {{"depth", operand(0).dim(-1)}};
    case Op::kConv:
      return {{"depth", operand(1).elements() / operand(1).dim(0)}};
    case Op::kKvWrite:
      return {{"blocks", operand(0).dim(0)},
              {"batch", operand(1).dim(0)},
              {"heads", operand(1).dim(2)},
              {"head_size", operand(1).dim(3)}};
    case Op::kGatedDeltaRule:
      return {{"batch", operand(3).dim(0)},
              {"heads", operand(3).dim(2)},
              {"head_size", std::max(operand(1).dim(3), operand(3).dim(3))}};
    case Op::kRope:
      return {{"batch", operand(0).dim(0)},
              {"heads", operand(0).dim(2)},
              {"head_size", operand(0).dim(3)}};
    case Op::kAttention:
    case Op::kPagedAttention: {
      const bool paged = node.op == Op::kPagedAttention;
      return {{"batch", operand(0).dim(0)},
              {"heads", operand(0).dim(2)},
              {"head_size", std::max(operand(0).dim(3), operand(2).dim(3))},
              {"keys", paged ? operand(5).dim(1) * operand(1).dim(2) : operand(1).dim(1)},
              {"blocks", paged ? operand(1).dim(0) : 0}};
    }
    default:
      return {};
  }
}

}  // namespace

Sizes SizesOf(const Graph& graph) {
  Sizes sizes;
  const auto reach = [&](const std::string& key, int64_t size) {
    sizes[key] = std::max(sizes[key], size);
  };
  for (const Node& node : graph.nodes) {
    reach("tensor_elements", node.type.elements());
    for (const int64_t length : node.type.shape) reach("axis_length", length);
    for (const auto& [key, size] : SizesOf(graph, node)) reach(key, size);
  }
  return sizes;
}

absl::StatusOr<Limits> Limits::Parse(std::string_view text) {
  Limits parsed;
  for (const std::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
    const auto least = LeastLimits().find(parts.first);
    if (least == LeastLimits().end()) {
      return InvalidArgument("there is no limit \"", parts.first,
                             "\"; the keys, with their lowest values, are ", Least());
    }
    int64_t limit = 0;
    if (!absl::SimpleAtoi(parts.second, &limit) || limit < least->second) {
      return InvalidArgument("the limit ", parts.first, " is \"", parts.second,
                             "\"; it must be a whole number from ", least->second);
    }
    if (!parsed.limits_.emplace(parts.first, limit).second) {
      return InvalidArgument("the limit ", parts.first, " is given twice");
    }
  }
  return parsed;
}

std::string Limits::Least() { return absl::StrJoin(LeastLimits(), " ", absl::PairFormatter("=")); }

std::vector<std::string> Limits::Passed(const Sizes& sizes) const {
  std::vector<std::string> keys;
  for (const auto& [key, limit] : limits_) {
    if (sizes.contains(key) && sizes.at(key) > limit) keys.push_back(key);
  }
  return keys;
}

absl::Status Limits::Check(const Sizes& sizes) const {
  const std::vector<std::string> keys = Passed(sizes);
  if (keys.empty()) return absl::OkStatus();
  return Unsupported(keys[0], " is ", sizes.at(keys[0]), ", past the device's limit of ",
                     limits_.at(keys[0]));
}

}  // namespace npukit
