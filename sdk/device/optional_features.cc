#include "sdk/device/optional_features.h"

#include <algorithm>

#include "sdk/base/status.h"
#include "sdk/ir/op_set.h"

namespace npukit {

std::vector<std::string> OptionalFeatures() {
  // Those of ABI 1.0 keep their order, in which certificates list them.
  std::vector<std::string> names = {"w4a16",       "w8a16",       "lora",          "multi_chip",
                                    "convolution", "scalar_math", "text_encoders", "vision",
                                    "audio",       "vae",         "unet",          "controlnet"};
  for (const Feature& feature : AllOpFeatures()) {
    if (std::ranges::count(names, feature.name) == 0) names.emplace_back(feature.name);
  }
  names.insert(names.end(), {"events", "device_loss", "memory_in_use", "any_resolution"});
  return names;
}

absl::Status CheckMaySend(const Graph& graph, const Node& node, const DeviceInfo& device) {
  const int op_set = graph.op_set == 1 ? 1 : OldestOpSet(graph, node);
  if (op_set == 1) return absl::OkStatus();
  const auto refuse = [&](const auto&... reason) {
    return Unsupported("device ", device.name, " cannot run ", NameOf(node.op), " \"", node.name,
                       "\" of graph ", graph.name, ": it needs ", reason...);
  };
  for (const Feature& feature : FeaturesOf(graph, node)) {
    if (feature.op_set == 1 || std::ranges::count(device.features, feature.name) > 0) continue;
    return refuse("the feature `", feature.name, "` of op set ", feature.op_set,
                  ", which the device does not declare");
  }
  if (op_set <= device.op_set) return absl::OkStatus();
  return refuse("op set ", op_set, ", and the device knows op set ", device.op_set);
}

absl::Status CheckMaySend(const Graph& graph, const DeviceInfo& device) {
  // Ops come first, since their refusal says more than that of a parameter which they take.
  for (const bool computes : {true, false}) {
    for (const Node& node : graph.nodes) {
      if (Computes(node.op) == computes) NPUKIT_RETURN_IF_ERROR(CheckMaySend(graph, node, device));
    }
  }
  return absl::OkStatus();
}

}  // namespace npukit
