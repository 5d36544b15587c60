#ifndef NPUKIT_SIMULATOR_REPORT_TRACE_H_
#define NPUKIT_SIMULATOR_REPORT_TRACE_H_

#include <string>

#include "simulator/report/profiler.h"

namespace npukit::sim {

// The Trace Event format that Perfetto opens: a process for each core of one chip with a track for
// each of its queues, and one more process that shows the executions and their kernels.
std::string TraceJson(const Profiler& profiler);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_TRACE_H_
