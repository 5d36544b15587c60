#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_REPORTS_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_REPORTS_H_

#include <string>

#include "conformance/certification/results.h"

namespace npukit::conformance {

// Leaves out the cases that were not run.
Json JsonReport(const Results& results);
std::string JunitReport(const Results& results);

// One page that needs no script and no other file.
std::string HtmlReport(const Results& results);

// For a terminal: the failure, and where it starts.
std::string DescribeFailure(const CaseResult& result);

// Makes any bytes, such as a device's message, safe as XML or HTML text or attribute values.
std::string EscapeMarkup(const std::string& text);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_REPORTS_H_
