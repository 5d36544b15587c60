#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_REPORTS_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_REPORTS_H_

#include <string>
#include <utility>
#include <vector>

#include "conformance/certification/results.h"

namespace npukit::conformance {

// Leaves out the cases that were not run.
Json JsonReport(const Results& results);
std::string JunitReport(const Results& results);

// One page that needs no script and no other file.
std::string HtmlReport(const Results& results);

// A few lines for a terminal, from the JSON of a run's identity and of its summary.
std::string DescribeSummary(const Json& run, const Json& summary);

// Such as "error/bound 0.31, worst KL 2e-04, top-1 100%, top-5 98%"; empty if nothing was measured.
std::string DescribeFigures(const Judgement& judgement);

// The failure, and where it starts.
std::string DescribeFailure(const CaseResult& result);

// The declarations, grades, sizes and checkpoints, each with a label. Suite 1 has none.
std::vector<std::pair<std::string, std::string>> DescribeReach(const Json& run,
                                                               const Json& summary);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_REPORTS_H_
