#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "conformance/certification/reports.h"
#include "sdk/base/markup.h"

namespace npukit::conformance {
namespace {

using Cases = std::vector<const CaseResult*>;

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --pass: #1a7f37; --fail: #cf222e; --other: #9a6700; --line: #8884; }
@media (prefers-color-scheme: dark) { :root { --pass: #3fb950; --fail: #ff7b72; --other: #d29922; } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; margin: .5rem 0; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.5rem .25rem 0; border-bottom: 1px solid var(--line); }
td, pre, summary { overflow-wrap: anywhere; }
pre { white-space: pre-wrap; background: #8881; padding: .5rem; font-size: 13px; }
details { border-bottom: 1px solid var(--line); padding: .2rem 0; }
details details { margin-left: 1rem; }
summary { cursor: pointer; }
small { opacity: .75; }
.pass { color: var(--pass); } .fail { color: var(--fail); } .other { color: var(--other); }
svg { width: 100%; max-width: 40rem; font-size: 11px; fill: currentColor; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; }
line { stroke: var(--line); }
.error { color: #2f81f7; } .bound { color: var(--other); }
)";

std::string Badge(std::string_view word, std::string_view text) {
  return absl::StrFormat(R"(<b class="%s">%s</b>)",
                         word == "pass" || word == "fail" ? word : "other", text);
}

// "abi", "op", "size" and so on, or "model/" and a family of models.
std::string FamilyOf(const CaseResult& result) {
  const std::vector<std::string> parts = absl::StrSplit(result.name, '/');
  return parts[1] == "model" ? absl::StrCat("model/", parts[2]) : parts[1];
}

std::string Tally(const Cases& cases) {
  std::vector<std::string> parts;
  for (const Outcome outcome :
       {Outcome::kFail, Outcome::kPass, Outcome::kWaived, Outcome::kNotClaimed, Outcome::kNotRun}) {
    const auto count = std::ranges::count(cases, outcome, &CaseResult::outcome);
    if (count > 0)
      parts.push_back(Badge(NameOf(outcome), absl::StrCat(count, " ", NameOf(outcome))));
  }
  return absl::StrJoin(parts, ", ");
}

// Error and bound by position, on a logarithmic axis. Zero lies at the bottom, infinity at the top.
std::string Chart(const Judgement& judgement) {
  constexpr double kLeft = 44;
  constexpr double kWidth = 580;
  constexpr double kTop = 10;
  constexpr double kHeight = 120;
  std::vector<double> exponents;
  for (const auto* series : {&judgement.errors, &judgement.bounds}) {
    for (const double value : *series) {
      if (value > 0 && std::isfinite(value)) exponents.push_back(std::log10(value));
    }
  }
  if (exponents.empty()) return "";
  const int high = std::floor(std::ranges::max(exponents)) + 1;
  const int low = std::max<int>(high - 9, std::floor(std::ranges::min(exponents)));
  const size_t count = judgement.errors.size();
  const auto x = [&](size_t i) { return kLeft + kWidth * (i + 0.5) / count; };
  const auto y = [&](double value) {
    return kTop + kHeight * std::clamp((high - std::log10(value)) / (high - low), 0.0, 1.0);
  };
  std::string svg = R"(<svg viewBox="0 0 640 155" role="img" aria-label="Error and bound">)";
  for (int exponent = low; exponent <= high; ++exponent) {
    const double level = y(std::pow(10, exponent));
    absl::StrAppendFormat(
        &svg, R"(<line x1="%g" x2="%g" y1="%.0f" y2="%.0f"/><text y="%.0f">1e%d</text>)", kLeft,
        kLeft + kWidth, level, level, level + 4, exponent);
  }
  const auto plot = [&](const char* style, const std::vector<double>& series) {
    absl::StrAppend(&svg, "<polyline class=\"", style, "\" points=\"");
    for (size_t i = 0; i < count; ++i)
      absl::StrAppendFormat(&svg, "%.0f,%.0f ", x(i), y(series[i]));
    svg += "\"/>";
  };
  plot("bound", judgement.bounds);
  plot("error", judgement.errors);
  for (size_t i = 0; i < count; ++i) {
    if (judgement.errors[i] <= judgement.bounds[i]) continue;
    absl::StrAppendFormat(&svg, R"(<circle class="fail" r="2.5" cx="%.0f" cy="%.0f"/>)", x(i),
                          y(judgement.errors[i]));
  }
  return absl::StrCat(svg, R"(<text x="44" y="148">position 0</text><text x="290" y="148">)",
                      R"(<tspan class="error">error</tspan> against <tspan class="bound">bound)",
                      R"(</tspan></text><text x="624" y="148" text-anchor="end">)", count - 1,
                      "</text></svg>");
}

// Thousands of charts would make the page slow.
bool HasChartWhenPassed(const CaseResult& result) {
  const std::string family = FamilyOf(result);
  return family == "op" || family == "state" || family == "checkpoint" ||
         family.starts_with("model/");
}

std::string Details(const CaseResult& result, std::string_view attributes) {
  const Judgement& judgement = result.judgement;
  return absl::StrFormat(
      "<details%s><summary>%s %s <small>%s</small></summary>%s%s</details>\n", attributes,
      Badge(NameOf(result.outcome), NameOf(result.outcome)), result.name,
      DescribeFigures(judgement),
      judgement.passed() ? "" : "<pre>" + EscapeMarkup(DescribeFailure(result)) + "</pre>",
      judgement.passed() && !HasChartWhenPassed(result) ? "" : Chart(judgement));
}

std::string Facts(const Results& results) {
  const Json run = results.identity.ToJson();
  std::string rows;
  const auto add = [&](std::string_view label, const std::string& value) {
    if (value.empty()) return;
    absl::StrAppend(&rows, "<tr><th>", label, "</th><td>", EscapeMarkup(value), "</td></tr>\n");
  };
  add("Vendor", run["device"]["vendor"].as_string());
  add("Version", run["device"]["version"].as_string());
  for (const auto& [label, fact] : DescribeReach(run, results.Summary())) add(label, fact);
  add("Plug-in", "SHA-256 " + run["plugin_sha256"].as_string());
  add("Suite", absl::StrCat("version ", results.identity.suite_version));
  add("Suite&nbsp;digest", results.identity.suite_digest);
  add("Challenge", run["challenge"].as_string());
  add("Seed", run["seed"].as_string());
  std::vector<std::string> features[2];
  for (const std::string& feature : results.optional_features) {
    features[results.identity.Claims(feature)].push_back(feature);
  }
  add("Claimed", absl::StrJoin(features[1], ", "));
  add("Not&nbsp;claimed", absl::StrJoin(features[0], ", "));
  for (const Waiver& waiver : results.waivers) {
    add("Waiver",
        absl::StrCat(
            waiver.name, ", until ", absl::FormatCivilTime(waiver.expires),
            waiver.limit ? absl::StrCat(", up to ", *waiver.limit, " times its bound") : "", ": ",
            waiver.reason));
  }
  return absl::StrCat("<table>", rows, "</table>\n");
}

// The coarsest of the profiles', which the heading shows so that no reader misses it.
std::string GradeOf(const Results& results) {
  const Json grades = results.Summary()["grades"];
  for (const char* grade : {"coarse", "reduced", "exact"}) {
    if (std::ranges::count(grades.items(), Json(grade)) > 0) return absl::StrCat(", grade ", grade);
  }
  return "";
}

}  // namespace

std::string HtmlReport(const Results& results) {
  std::vector<std::string> families;
  std::string failures;
  int failed = 0;
  for (const CaseResult& result : results.cases) {
    if (std::ranges::count(families, FamilyOf(result)) == 0) families.push_back(FamilyOf(result));
    if (result.outcome == Outcome::kFail) failures += Details(result, ++failed <= 3 ? " open" : "");
  }
  const std::vector<std::string>& precisions = results.identity.precisions;
  std::string matrix =
      absl::StrCat("<tr><th></th><th>", absl::StrJoin(precisions, "</th><th>"), "</th></tr>\n");
  std::string lists;
  for (const std::string& family : families) {
    absl::StrAppend(&matrix, "<tr><th>", family, "</th>");
    for (const std::string& precision : precisions) {
      Cases cell;
      std::string list;
      for (const CaseResult& result : results.cases) {
        if (FamilyOf(result) != family || !result.name.starts_with(precision)) continue;
        cell.push_back(&result);
        if (result.outcome != Outcome::kNotRun) list += Details(result, "");
      }
      absl::StrAppend(&matrix, "<td>", Tally(cell), "</td>");
      absl::StrAppend(&lists, "<details><summary>", precision, "/", family, ": ", Tally(cell),
                      "</summary>\n", list, "</details>\n");
    }
    matrix += "</tr>\n";
  }
  const std::string name = EscapeMarkup(results.identity.device["name"].as_string());
  const std::string_view verdict = results.Verdict();
  return absl::StrCat("<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">",
                      R"(<meta name="viewport" content="width=device-width, initial-scale=1">)",
                      "<title>npukit conformance: ", name, "</title><style>", kStyle,
                      "</style>\n<h1>", name, ": ", Badge(verdict, verdict), GradeOf(results),
                      results.waivers.empty() ? "" : ", with waivers", "</h1>\n<table>", matrix,
                      "</table>\n", failed > 0 ? "<h2>Failures</h2>\n" : "", failures,
                      "<h2>Run</h2>\n", Facts(results), "<h2>Cases</h2>\n", lists, "</html>\n");
}

}  // namespace npukit::conformance
