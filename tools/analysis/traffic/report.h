// A simulation for people to read.
#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_REPORT_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_REPORT_H_

#include <string>
#include <string_view>

#include "sdk/base/json.h"
#include "tools/analysis/traffic/simulation.h"
#include "tools/analysis/traffic/trace.h"

namespace npukit::traffic {

// Whole lines, from what Metrics gave.
std::string Summary(const Json& metrics);

// A page that needs no other file. `title` says what was simulated.
std::string Page(std::string_view title, const Json& metrics, const Trace& trace,
                 const Result& result);

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_REPORT_H_
