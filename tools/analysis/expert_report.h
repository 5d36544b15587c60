// The load on the experts, from the simulator's report "experts".
#ifndef NPUKIT_TOOLS_ANALYSIS_EXPERT_REPORT_H_
#define NPUKIT_TOOLS_ANALYSIS_EXPERT_REPORT_H_

#include <string>

#include "sdk/base/json.h"
#include "sdk/device/device.h"

namespace npukit {

// Null for a model that has no experts.
Json ExpertLoadOf(const Device& device);

// A line on how uneven that load is; empty if it is null.
std::string ExpertSummary(const Json& load);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_EXPERT_REPORT_H_
