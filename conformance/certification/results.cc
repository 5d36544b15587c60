#include "conformance/certification/results.h"

#include <algorithm>
#include <array>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "conformance/certification/signing.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

constexpr std::array<std::string_view, 5> kOutcomeNames = {"pass", "fail", "waived", "not claimed",
                                                           "not run"};

std::vector<std::string> StringsOf(const Json& array) {
  std::vector<std::string> strings;
  for (const Json& item : array.items()) strings.push_back(item.as_string());
  return strings;
}

// JSON has no infinity, and writes null for one.
double NumberOf(const Json& json) {
  return json.is_null() ? std::numeric_limits<double>::infinity() : json.as_double();
}

std::vector<double> NumbersOf(const Json& array) {
  std::vector<double> numbers;
  for (const Json& item : array.items()) numbers.push_back(NumberOf(item));
  return numbers;
}

// To four digits, which keeps the files small.
Json Rounded(double value) { return std::strtod(absl::StrFormat("%.4g", value).c_str(), nullptr); }

Json Rounded(const std::vector<double>& values) {
  Json array = Json::Array();
  for (const double value : values) array.Append(Rounded(value));
  return array;
}

Json ObjectOf(const Sizes& sizes) {
  Json object = Json::Object();
  for (const auto& [key, size] : sizes) object.Set(key, size);
  return object;
}

// What suite 2 added to the summary.
void AddReach(const Results& results, Json& summary) {
  const RunIdentity& identity = results.identity;
  const Numerics numerics = identity.Declared().value_or(Declaration()).numerics;
  Json grades = Json::Object();
  for (const std::string& profile : identity.precisions) {
    grades.Set(profile, numerics.Grade(PrecisionOfProfile(profile).value_or(DType::kF32)));
  }
  Sizes sizes;
  Sizes refusals;
  Json checkpoints = Json::Array();
  for (const CaseResult& result : results.cases) {
    if (const size_t at = result.name.find("/checkpoint/");
        at != std::string::npos && result.outcome != Outcome::kNotRun) {
      const Json all = result.ToJson();
      Json entry = Json::Object(
          {{"model",
            identity.checkpoints[std::stoi(result.name.substr(result.name.rfind('/') + 1)) - 1]
                                ["model"]},
           {"precision", result.name.substr(0, at)}});
      for (const char* key : {"outcome", "agreement", "speed"}) {
        if (all.contains(key)) entry.Set(key, all[key]);
      }
      checkpoints.Append(entry);
    }
    if (result.outcome != Outcome::kPass) continue;
    for (const auto& [key, size] : result.judgement.sizes) sizes[key] = std::max(sizes[key], size);
    for (const std::string& key : result.judgement.refusals) ++refusals[key];
  }
  summary.Set("grades", grades);
  summary.Set("sizes", ObjectOf(sizes));
  summary.Set("refusals", ObjectOf(refusals));
  summary.Set("checkpoints", checkpoints);
}

}  // namespace

RunIdentity RunIdentity::FromJson(const Json& json) {
  return {.suite_version = json["suite_version"].as_int(),
          .suite_digest = json["suite_digest"].as_string(),
          .device = json["device"],
          .plugin_sha256 = json["plugin_sha256"].as_string(),
          .challenge = json["challenge"].as_string(),
          .precisions = StringsOf(json["precisions"]),
          .features = StringsOf(json["features"]),
          .checkpoints = {json["checkpoints"].items().begin(), json["checkpoints"].items().end()}};
}

Json RunIdentity::ToJson() const {
  Json json = Json::Object({{"suite_version", suite_version}});
  if (!suite_digest.empty()) json.Set("suite_digest", suite_digest);
  json.Set("device", device);
  json.Set("plugin_sha256", plugin_sha256);
  json.Set("challenge", challenge);
  json.Set("seed", absl::StrFormat("%016x", Seed()));
  json.Set("precisions", Json::ArrayOf(precisions));
  json.Set("features", Json::ArrayOf(features));
  if (!checkpoints.empty()) json.Set("checkpoints", Json::Array(checkpoints));
  return json;
}

uint64_t RunIdentity::Seed() const {
  const std::string digest =
      Sha256(absl::StrCat("npukit suite ", suite_version, "\n", plugin_sha256, "\n", challenge));
  return std::stoull(digest.substr(0, 16), nullptr, 16);
}

bool RunIdentity::Claims(std::string_view feature) const {
  const std::vector<std::string_view> needed = absl::StrSplit(feature, '+', absl::SkipEmpty());
  return std::ranges::all_of(needed,
                             [&](auto each) { return std::ranges::count(features, each) > 0; });
}

absl::StatusOr<Declaration> RunIdentity::Declared() const {
  if (suite_version == 1) return Declaration();
  return Declaration::Of(DeviceInfo{.name = device["name"].as_string(),
                                    .memory_bytes = device["memory_bytes"].as_int(),
                                    .limits = device["limits"].as_string(),
                                    .numerics = device["numerics"].as_string()});
}

absl::StatusOr<const Suite*> SuiteOf(const RunIdentity& identity) {
  NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, FindSuite(identity.suite_version));
  if (identity.suite_digest == suite->digest()) return suite;
  return Unsupported("it is of an unreleased state of suite version ", suite->version(),
                     " (suite_digest \"", identity.suite_digest,
                     "\"), and this npukit has another (\"", suite->digest(),
                     "\"); use the npukit that made it, or certify again");
}

absl::Status CheckSameRun(const Json& found, const Json& wanted) {
  std::vector<std::string> keys(wanted.keys().begin(), wanted.keys().end());
  keys.emplace_back("checkpoints");
  for (const std::string& key : keys) {
    if (found[key] == wanted[key]) continue;
    return InvalidArgument("its ", key, " is ", found[key].Dump(), ", not ", wanted[key].Dump());
  }
  return absl::OkStatus();
}

std::string_view NameOf(Outcome outcome) { return kOutcomeNames[static_cast<int>(outcome)]; }

CaseResult CaseResult::FromJson(const Json& json) {
  CaseResult result{
      .name = json["name"].as_string(),
      .outcome = json["outcome"].as_string() == "pass" ? Outcome::kPass : Outcome::kFail,
      .judgement = {json["failure"].as_string(),
                    json.contains("ratio") ? NumberOf(json["ratio"]) : 0, NumbersOf(json["errors"]),
                    NumbersOf(json["bounds"])},
      .seconds = json["seconds"].as_double()};
  result.judgement.bounds.resize(result.judgement.errors.size());
  if (const Json& agreement = json["agreement"]; agreement.is_object()) {
    result.judgement.agreement = {NumberOf(agreement["max_kl"]), agreement["top1"].as_double(),
                                  agreement["top5"].as_double()};
  }
  if (const Json& found = json["first_departure"]; found.is_object()) {
    result.diagnosis = {found["op"].as_string(), found["detail"].as_string(),
                        found["command"].as_string(), found["cause"].as_string()};
  }
  for (const std::string& key : json["sizes"].keys())
    result.judgement.sizes[key] = json["sizes"][key].as_int();
  result.judgement.refusals = StringsOf(json["refusals"]);
  if (const Json& speed = json["speed"]; speed.is_object()) {
    result.judgement.speed = {speed["load_seconds"].as_double(), speed["run_seconds"].as_double(),
                              speed["tokens"].as_double()};
  }
  return result;
}

Json CaseResult::ToJson() const {
  Json json =
      Json::Object({{"name", name}, {"outcome", NameOf(outcome)}, {"seconds", Rounded(seconds)}});
  if (!judgement.passed()) json.Set("failure", judgement.failure);
  if (diagnosis) {
    json.Set("first_departure", Json::Object({{"op", diagnosis->op},
                                              {"detail", diagnosis->detail},
                                              {"command", diagnosis->command},
                                              {"cause", diagnosis->cause}}));
  }
  if (!judgement.sizes.empty()) json.Set("sizes", ObjectOf(judgement.sizes));
  if (!judgement.refusals.empty()) json.Set("refusals", Json::ArrayOf(judgement.refusals));
  if (const auto& speed = judgement.speed) {
    json.Set("speed", Json::Object({{"load_seconds", Rounded(speed->load_seconds)},
                                    {"run_seconds", Rounded(speed->run_seconds)},
                                    {"tokens", Rounded(speed->tokens)}}));
  }
  if (const auto& agreement = judgement.agreement) {
    json.Set("agreement", Json::Object({{"max_kl", Rounded(agreement->max_kl)},
                                        {"top1", Rounded(agreement->top1)},
                                        {"top5", Rounded(agreement->top5)}}));
  }
  if (!judgement.errors.empty()) {
    json.Set("ratio", Rounded(judgement.ratio));
    json.Set("errors", Rounded(judgement.errors));
    json.Set("bounds", Rounded(judgement.bounds));
  }
  return json;
}

void Results::Waive(std::span<const Waiver> candidates, absl::CivilDay day) {
  for (const Waiver& waiver : candidates) {
    const auto found = std::ranges::find(cases, waiver.name, &CaseResult::name);
    if (found == cases.end() || found->outcome != Outcome::kFail || day > waiver.expires) continue;
    // A failure with no error above its bound, such as a crash, has no size that a limit covers.
    const double ratio = found->judgement.ratio;
    if (waiver.limit && !(ratio > 1 && ratio <= *waiver.limit)) continue;
    found->outcome = Outcome::kWaived;
    waivers.push_back(waiver);
  }
}

int64_t Results::Count(Outcome outcome) const {
  return std::ranges::count(cases, outcome, &CaseResult::outcome);
}

std::string_view Results::Verdict() const {
  if (Count(Outcome::kFail) > 0) return "fail";
  return Count(Outcome::kNotRun) > 0 ? "incomplete" : "pass";
}

Json Results::Summary() const {
  Json counts;
  for (size_t i = 0; i < kOutcomeNames.size(); ++i) {
    counts.Set(kOutcomeNames[i], Count(static_cast<Outcome>(i)));
  }
  Json claims;
  for (const std::string& feature : optional_features) {
    claims.Set(feature, identity.Claims(feature) ? "claimed" : "not claimed");
  }
  Json excuses = Json::Array();
  for (const Waiver& waiver : waivers) excuses.Append(conformance::ToJson(waiver));
  Json summary = Json::Object(
      {{"verdict", Verdict()}, {"counts", counts}, {"claims", claims}, {"waivers", excuses}});
  if (identity.suite_version > 1) AddReach(*this, summary);
  return summary;
}

}  // namespace npukit::conformance
