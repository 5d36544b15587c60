// A pipeline of devices that passes for one. It cuts each graph into stages, gives each stage its
// own program and only its own buffers, and carries values from one to the next through the host.
//
// Its clock lets a stage start as soon as its inputs are there, and makes the host wait only when
// it reads an output. So the chunks of a prompt overlap.
#ifndef NPUKIT_SDK_RUNTIME_STAGED_DEVICE_H_
#define NPUKIT_SDK_RUNTIME_STAGED_DEVICE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "sdk/device/device.h"

namespace npukit {

// The plug-in's chips are dealt to the stages in their order.
absl::StatusOr<Device> OpenStages(const Plugin& plugin, int64_t stages);

// 1 for any other device.
int64_t StagesOf(const Device& device);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_STAGED_DEVICE_H_
