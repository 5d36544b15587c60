#include "simulator/plugin.h"

#include "simulator/backend.h"
#include "simulator/spec/presets.h"

namespace npukit {

Plugin SimulatorPlugin(std::string_view preset_or_spec_file) {
  return {.api = sim::SimulatorApi(),
          .options = {.settings = {{"spec", std::string(preset_or_spec_file)}}}};
}

std::vector<std::string> SimulatorPresets() { return sim::PresetNames(); }

}  // namespace npukit
