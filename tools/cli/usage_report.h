// How `run` and `estimate` print the time that generation took.
#ifndef NPUKIT_TOOLS_CLI_USAGE_REPORT_H_
#define NPUKIT_TOOLS_CLI_USAGE_REPORT_H_

#include <cstdint>
#include <string>

#include "sdk/base/json.h"
#include "sdk/runtime/usage.h"

namespace npukit {

// The `simulated` and `host` objects of the JSON output.
Json SimulatedJson(const GenerationUsage& usage);
Json HostJson(const GenerationUsage& usage);

// Whole lines of text. The simulated summary is empty for a device that reports no time.
std::string SimulatedSummary(const GenerationUsage& usage, const std::string& device);
std::string HostSummary(const GenerationUsage& usage);

// As SimulatedSummary, for a model that generates nothing, and so has no prefill or decode.
std::string ForwardSummary(const Usage& usage, const std::string& device);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_USAGE_REPORT_H_
