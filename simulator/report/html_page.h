#ifndef NPUKIT_SIMULATOR_REPORT_HTML_PAGE_H_
#define NPUKIT_SIMULATOR_REPORT_HTML_PAGE_H_

#include <string>

#include "simulator/report/profiler.h"

namespace npukit::sim {

// The profile as one HTML page, with a roofline and timelines. It has no script and loads nothing.
std::string ProfilePage(const Profiler& profiler);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_HTML_PAGE_H_
