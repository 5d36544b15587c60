#include "tools/analysis/memory_report.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "sdk/base/byte_size.h"
#include "sdk/runtime/signature.h"
#include "sdk/runtime/stages.h"

namespace npukit {

namespace {

// Of one chip's buffers.
double WeightBytesPerToken(const Graph& graph, int64_t expert_groups) {
  std::map<ValueId, double> shares;
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.operands) {
      if (id == kNoValue || graph.nodes[id].op != Op::kWeight) continue;
      const TensorType& type = graph.type(id);
      double share = 1;
      if (node.op == Op::kExpertLinear) {
        share = static_cast<double>(node.type.dim(1)) / (type.dim(0) * expert_groups);
      } else if (node.op == Op::kGather && id == node.operands[0]) {
        const TensorType& indices = graph.type(node.operands[1]);
        share = static_cast<double>(indices.rank() == 2 ? indices.dim(1) : 1) / type.dim(0);
      }
      shares[id] = std::max(shares[id], std::min(share, 1.0));
    }
  }
  double bytes = 0;
  for (const auto& [id, share] : shares) bytes += share * graph.type(id).bytes();
  return bytes;
}

// Adds the chips that run `module`, and gives what each needs.
Footprint AddDecoder(const Module& module, const CompileOptions& options, int64_t tokens,
                     MemoryReport& report) {
  Footprint needed = module.BytesPerChip();
  const Graph& graph = *module.FindGraph(signature::Decode(options.batch_size));
  report.weight_bytes += graph.chips * needed.weights;
  report.weight_bytes_per_token +=
      graph.chips *
      WeightBytesPerToken(graph, std::max<int64_t>(options.decoder.expert_parallel_size, 1));
  for (const Node& node : graph.nodes) {
    if (node.op != Op::kState) continue;
    const int64_t entry = node.type.bytes() / node.type.dim(0);
    const int64_t block = node.type.dim(2);
    if (node.name.starts_with(signature::kFullCache)) {
      report.cache_bytes_per_token += graph.chips * entry / block;
      needed.states +=
          options.batch_size * ((tokens + block - 1) / block) * entry - node.type.bytes();
    } else if (node.name.starts_with(signature::kWindowCache)) {
      report.window_bytes_per_token += graph.chips * entry / block;
    } else {
      report.state_bytes_per_sequence += graph.chips * entry;
    }
  }
  return needed;
}

}  // namespace

MemoryReport MemoryReport::Of(const Package& package, int64_t tokens, int64_t capacity_bytes) {
  const CompileOptions& options = package.options;
  MemoryReport report{.chips = std::max<int64_t>(std::ssize(options.decoder.device_map), 1),
                      .capacity_bytes = capacity_bytes};
  if (package.program.has_value()) {
    report.needed = package.program->BytesPerChip();
    report.weight_bytes = report.chips * report.needed.weights;
    return report;
  }
  // A package whose graphs cannot be cut does not load.
  for (const Module& stage : CutIntoStages(package.decoder, options.decoder.pipeline_parallel_size)
                                 .value_or(std::vector<Module>())) {
    const Footprint own = AddDecoder(stage, options, tokens, report);
    if (own.total() > report.needed.total()) report.needed = own;
  }
  if (package.encoder.has_value()) {
    const Footprint encoder = package.encoder->BytesPerChip();
    report.weight_bytes += package.encoder->graphs[0].chips * encoder.weights;
    if (options.encoder->device_map == options.decoder.device_map)
      report.needed = report.needed + encoder;
  }
  return report;
}

Json MemoryReport::ToJson() const {
  const Json per_chip = Json::Object({{"weight_bytes", needed.weights},
                                      {"cache_bytes", needed.states},
                                      {"activation_bytes", needed.activations},
                                      {"total_bytes", needed.total()},
                                      {"capacity_bytes", capacity_bytes}});
  return Json::Object({{"chips", chips},
                       {"per_chip", per_chip},
                       {"weight_bytes", weight_bytes},
                       {"weight_bytes_per_token", std::llround(weight_bytes_per_token)},
                       {"cache_bytes_per_token", cache_bytes_per_token},
                       {"window_bytes_per_token", window_bytes_per_token},
                       {"state_bytes_per_sequence", state_bytes_per_sequence}});
}

std::string MemoryReport::ToText() const {
  std::string text = absl::StrCat(
      "memory", chips > 1 ? absl::StrCat(" on each of ", chips, " chips") : "", ": weights ",
      ByteSize(needed.weights), ", cache ", ByteSize(needed.states), ", activations ",
      ByteSize(needed.activations), ", of ", ByteSize(capacity_bytes), "\n");
  if (weight_bytes_per_token == 0) return text;
  return absl::StrCat(text, "a token reads ", ByteSize(weight_bytes_per_token),
                      " of weights, and adds ",
                      ByteSize(cache_bytes_per_token + window_bytes_per_token), " to the cache\n");
}

}  // namespace npukit
