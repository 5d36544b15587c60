// What it takes to run a package for its cycles alone.
#ifndef NPUKIT_TOOLS_ANALYSIS_TIMING_ONLY_H_
#define NPUKIT_TOOLS_ANALYSIS_TIMING_ONLY_H_

#include "sdk/compiler/module.h"
#include "sdk/device/device.h"

namespace npukit {

inline Plugin TimingOnly(Plugin plugin) {
  plugin.options.settings["timing_only"] = "1";
  return plugin;
}

// A device that only times reads no floats. Spans and tables stay, and what the host itself reads.
inline void DropValues(Module& module) {
  for (auto& [name, weight] : module.weights) {
    if (weight.type.dtype != DType::kI32 && !name.starts_with(kHostWeightPrefix))
      weight.load = nullptr;
  }
}

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_TIMING_ONLY_H_
