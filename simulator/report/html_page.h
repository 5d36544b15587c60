#ifndef NPUKIT_SIMULATOR_REPORT_HTML_PAGE_H_
#define NPUKIT_SIMULATOR_REPORT_HTML_PAGE_H_

#include <string>

#include "simulator/report/profiler.h"

namespace npukit::sim {

// The profile as one HTML page, with a roofline and timelines. It has no script and loads nothing.
std::string ProfilePage(const Profiler& profiler);

// Puts lines of text at the top of that page. The first becomes its title.
std::string WithPreface(const std::string& page, std::string_view preface);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_HTML_PAGE_H_
