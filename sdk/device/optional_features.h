// What a device may declare, and what it is sent once it has.
#ifndef NPUKIT_SDK_DEVICE_OPTIONAL_FEATURES_H_
#define NPUKIT_SDK_DEVICE_OPTIONAL_FEATURES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "sdk/device/description.h"
#include "sdk/ir/graph.h"

namespace npukit {

// All that a device may declare: the features of ops, kinds of model, and parts of the ABI. A
// conformance case that needs one applies only if the device declares it.
std::vector<std::string> OptionalFeatures();

// A node of op set 1 goes to any device, which may refuse it. A later one goes only to a device
// that knows its op set and declares the features that came with it. The error names the node.
absl::Status CheckMaySend(const Graph& graph, const Node& node, const DeviceInfo& device);
absl::Status CheckMaySend(const Graph& graph, const DeviceInfo& device);

}  // namespace npukit

#endif  // NPUKIT_SDK_DEVICE_OPTIONAL_FEATURES_H_
