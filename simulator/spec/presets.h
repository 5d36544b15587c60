#ifndef NPUKIT_SIMULATOR_SPEC_PRESETS_H_
#define NPUKIT_SIMULATOR_SPEC_PRESETS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "simulator/spec/text_format.h"

namespace npukit::sim {

std::vector<std::string> PresetNames();

// A preset's name wins over a file of that name.
absl::StatusOr<LoadedSpec> LoadSpec(const std::string& preset_or_file,
                                    const SpecOverrides& overrides = {});

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_SPEC_PRESETS_H_
