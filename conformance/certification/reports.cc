#include "conformance/certification/reports.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace npukit::conformance {

Json JsonReport(const Results& results) {
  Json report = results.Summary();
  report.Set("run", results.identity.ToJson());
  Json cases = Json::Array();
  for (const CaseResult& result : results.cases) {
    if (result.outcome != Outcome::kNotRun) cases.Append(result.ToJson());
  }
  report.Set("cases", std::move(cases));
  return report;
}

std::string JunitReport(const Results& results) {
  std::string xml = absl::StrFormat(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "<testsuite name=\"npukit conformance\" tests=\"%d\" failures=\"%d\" errors=\"0\" "
      "skipped=\"%d\">\n",
      results.cases.size() - results.Count(Outcome::kNotRun), results.Count(Outcome::kFail),
      results.Count(Outcome::kWaived) + results.Count(Outcome::kNotClaimed));
  for (const CaseResult& result : results.cases) {
    if (result.outcome == Outcome::kNotRun) continue;
    const size_t slash = result.name.rfind('/');
    absl::StrAppendFormat(&xml, R"(<testcase classname="%s" name="%s" time="%.3f">)",
                          absl::StrReplaceAll(result.name.substr(0, slash), {{"/", "."}}),
                          result.name.substr(slash + 1), result.seconds);
    if (result.outcome == Outcome::kFail) {
      absl::StrAppendFormat(&xml, R"(<failure message="%s">%s</failure>)",
                            EscapeMarkup(result.judgement.failure),
                            EscapeMarkup(DescribeFailure(result)));
    } else if (result.outcome != Outcome::kPass) {
      absl::StrAppendFormat(&xml, R"(<skipped message="%s"/>)", NameOf(result.outcome));
    }
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n</testsuites>\n";
}

std::string DescribeFailure(const CaseResult& result) {
  std::string text = result.judgement.failure;
  if (const auto& diagnosis = result.diagnosis) {
    if (!diagnosis->detail.empty()) absl::StrAppend(&text, "\n", diagnosis->detail);
    if (!diagnosis->command.empty()) absl::StrAppend(&text, "\nTo replay it: ", diagnosis->command);
  }
  return text;
}

std::string EscapeMarkup(const std::string& text) {
  // Writing JSON replaces what is not UTF-8.
  std::string valid = Json::Parse(Json(text).Dump()).value_or(Json()).as_string();
  std::ranges::replace_if(valid, [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  return absl::StrReplaceAll(valid,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace npukit::conformance
