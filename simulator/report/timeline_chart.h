#ifndef NPUKIT_SIMULATOR_REPORT_TIMELINE_CHART_H_
#define NPUKIT_SIMULATOR_REPORT_TIMELINE_CHART_H_

#include <cstddef>
#include <string>

#include "simulator/report/ledger.h"

namespace npukit::sim {

// An <svg> of a program's first execution while kernels `begin` to `end` retire: a band of those
// kernels above a chart of how busy each resource is.
std::string TimelineChart(const Spec& spec, const ProgramRecord& record, size_t begin, size_t end);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_TIMELINE_CHART_H_
