// The simulated NPU. Public API.
//
//   npukit::Plugin plugin = npukit::SimulatorPlugin("tpu-v6e");
//   plugin.options.settings["profile"] = "1";
//
// docs/simulator.md lists the settings, the counters and the reports.
#ifndef NPUKIT_SIMULATOR_PLUGIN_H_
#define NPUKIT_SIMULATOR_PLUGIN_H_

#include <string>
#include <string_view>
#include <vector>

#include "sdk/device/device.h"

namespace npukit {

// The spec is read, and a bad one is refused, when the device is opened.
Plugin SimulatorPlugin(std::string_view preset_or_spec_file = "atom");

std::vector<std::string> SimulatorPresets();

}  // namespace npukit

#endif  // NPUKIT_SIMULATOR_PLUGIN_H_
