#include "conformance/certification/reports.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "sdk/base/markup.h"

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

std::vector<std::pair<std::string, std::string>> DescribeReach(const Json& run,
                                                               const Json& summary) {
  std::vector<std::pair<std::string, std::string>> facts;
  const auto add = [&](const char* label, const std::string& fact) {
    if (!fact.empty()) facts.emplace_back(label, fact);
  };
  const auto members = [](const Json& object) {
    return absl::StrJoin(object.keys(), ", ", [&](std::string* out, const std::string& key) {
      absl::StrAppend(out, key, " ",
                      object[key].is_string() ? object[key].as_string() : object[key].Dump());
    });
  };
  add("Driver", run["device"]["driver_version"].as_string());
  add("Firmware", run["device"]["firmware_version"].as_string());
  add("Grade", members(summary["grades"]));
  add("Numerics", run["device"]["numerics"].as_string());
  add("Limits", run["device"]["limits"].as_string());
  add("Cases cut to a limit", members(summary["refusals"]));
  add("Sizes passed", members(summary["sizes"]));
  for (const Json& entry : summary["checkpoints"].items()) {
    std::string fact =
        absl::StrCat(entry["model"].as_string(), " at ", entry["precision"].as_string(), ": ",
                     entry["outcome"].as_string());
    if (const Json& agreement = entry["agreement"]; agreement.is_object()) {
      absl::StrAppendFormat(&fact, ", worst KL %.2g, top-1 %.0f%%", agreement["max_kl"].as_double(),
                            100 * agreement["top1"].as_double());
    }
    if (const Json& speed = entry["speed"]; speed.is_object()) {
      const double seconds = speed["run_seconds"].as_double();
      absl::StrAppendFormat(&fact, ", loaded in %.3g s and run in %.3g s",
                            speed["load_seconds"].as_double(), seconds);
      if (const double tokens = speed["tokens"].as_double(); tokens > 0)
        absl::StrAppendFormat(&fact, " (%.3g tokens/s)", tokens / seconds);
    }
    add("Checkpoint", fact);
  }
  return facts;
}

std::string DescribeSummary(const Json& run, const Json& summary) {
  const RunIdentity identity = RunIdentity::FromJson(run);
  std::vector<std::string> counts;
  const Json& outcomes = summary["counts"];
  for (size_t i = 0; i < outcomes.keys().size(); ++i) {
    const int64_t count = outcomes.at(i).as_int();
    if (count > 0) counts.push_back(absl::StrCat(count, " ", outcomes.keys()[i]));
  }
  std::string text =
      absl::StrFormat("%s, %s, suite version %d: %s (%s)\n", identity.device["name"].as_string(),
                      absl::StrJoin(identity.precisions, " "), identity.suite_version,
                      summary["verdict"].as_string(), absl::StrJoin(counts, ", "));
  std::vector<std::string> claims;
  const Json& features = summary["claims"];
  claims.reserve(features.keys().size());
  for (size_t i = 0; i < features.keys().size(); ++i) {
    claims.push_back(absl::StrCat(features.keys()[i], " ", features.at(i).as_string()));
  }
  absl::StrAppend(&text, absl::StrJoin(claims, ", "), "\n");
  for (const auto& [label, fact] : DescribeReach(run, summary))
    absl::StrAppend(&text, absl::AsciiStrToLower(label), ": ", fact, "\n");
  for (const Json& waiver : summary["waivers"].items()) {
    absl::StrAppend(&text, "waived until ", waiver["expires"].as_string(),
                    waiver.contains("limit")
                        ? absl::StrCat(", up to ", waiver["limit"].as_double(), " times its bound")
                        : "",
                    ": ", waiver["case"].as_string(), ": ", waiver["reason"].as_string(), "\n");
  }
  return text;
}

std::string DescribeFigures(const Judgement& judgement) {
  std::string figures;
  if (!judgement.errors.empty()) figures = absl::StrFormat("error/bound %.3g", judgement.ratio);
  if (const auto& agreement = judgement.agreement) {
    absl::StrAppendFormat(&figures, ", worst KL %.2g, top-1 %.0f%%, top-5 %.0f%%",
                          agreement->max_kl, 100 * agreement->top1, 100 * agreement->top5);
  }
  return figures;
}

std::string DescribeFailure(const CaseResult& result) {
  std::string text = result.judgement.failure;
  if (const auto& diagnosis = result.diagnosis) {
    if (!diagnosis->detail.empty()) {
      absl::StrAppend(&text, "\n",
                      diagnosis->cause.empty() ? "" : "Cause: " + diagnosis->cause + ". ",
                      diagnosis->detail);
    }
    if (!diagnosis->command.empty()) absl::StrAppend(&text, "\nTo replay it: ", diagnosis->command);
  }
  return text;
}

}  // namespace npukit::conformance
