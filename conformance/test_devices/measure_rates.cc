// Measures the suite: how many faulty devices it catches, how often it names the faulty op, and how
// many legal devices it fails. Exits 1 if it misses a fault, names under 90%, or raises a false
// alarm.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <map>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "conformance/certification/certify.h"
#include "conformance/test_devices/device_of.h"
#include "conformance/test_devices/variant.h"
#include "sdk/base/status.h"
#include "sdk/device/numerics.h"
#include "sdk/ir/ops.h"

ABSL_FLAG(std::vector<std::string>, precision, {"bf16"}, "The profiles to run.");
ABSL_FLAG(std::string, filter, "", "The cases to run; by default, all.");
ABSL_FLAG(std::vector<std::string>, faults,
          std::vector<std::string>({"small", "deployment", "blind1", "blind2", "blind3"}),
          "The faulty devices to run: those groups, or names.");
ABSL_FLAG(bool, coarsest, false,
          "Whether they declare the coarsest numerics. Faults of rounding are then left out.");
ABSL_FLAG(bool, likeliest, false,
          "Whether a fault counts as missed once its likeliest cases pass.");
ABSL_FLAG(int, seeds, 20, "How many seeds each legal device gets.");
ABSL_FLAG(int, first_seed, 0, "The first of them.");
ABSL_FLAG(std::vector<std::string>, legal, {}, "The legal devices to run; by default, all.");
ABSL_FLAG(std::string, plugin, "", "A legal device to run in place of the built-in ones.");

namespace npukit::conformance {
namespace {

class Meter {
 public:
  explicit Meter(Plugin reference) : reference_(std::move(reference)) {}
  ~Meter() { std::filesystem::remove_all(folder_); }

  absl::StatusOr<bool> CatchesFaults(const std::vector<Variant>& variants) const {
    int caught = 0;
    int numerical = 0;
    int named = 0;
    for (const Variant& variant : variants) {
      NPUKIT_ASSIGN_OR_RETURN(const CaseResult failure, FirstFailure(variant));
      const Diagnosis diagnosis = failure.diagnosis.value_or(Diagnosis());
      caught += failure.outcome == Outcome::kFail;
      numerical += variant.op.has_value();
      // A fault of fusion lies between two ops, and the diagnosis names both.
      named +=
          variant.op && (diagnosis.op == NameOf(*variant.op) ||
                         absl::StrContains(diagnosis.detail,
                                           absl::StrCat("which ", NameOf(*variant.op), " reads")));
      absl::PrintF("%-44s %-56s %-16s %s\n", variant.name, failure.name, diagnosis.op,
                   diagnosis.cause);
      std::fflush(stdout);
    }
    const auto late = std::ranges::count_if(variants, [](const Variant& v) {
      return v.needs != Needs::kNothing && v.needs != Needs::kFp16;
    });
    absl::PrintF(
        "caught %d of %d faults, of which %d need size, time or a reload; named the op of %d of %d "
        "numerical ones\n",
        caught, variants.size(), late, named, numerical);
    return caught == std::ssize(variants) && named >= 0.9 * numerical;
  }

  absl::StatusOr<bool> Passes(const DeviceUnderTest& device, std::string_view name) const {
    int alarms = 0;
    double worst_model = 0;
    const int seeds = absl::GetFlag(FLAGS_seeds);
    for (int seed = 0; seed < seeds; ++seed) {
      NPUKIT_ASSIGN_OR_RETURN(
          const Results results,
          Run(device, {.precisions = absl::GetFlag(FLAGS_precision),
                       .challenge = absl::StrCat(absl::GetFlag(FLAGS_first_seed) + seed),
                       .filter = absl::GetFlag(FLAGS_filter)}));
      alarms += results.Count(Outcome::kFail) > 0;
      for (const CaseResult& result : results.cases) {
        if (result.judgement.agreement) worst_model = std::max(worst_model, result.judgement.ratio);
        if (result.outcome != Outcome::kFail) continue;
        absl::PrintF("  seed %d, %s: %s\n", seed, result.name, result.judgement.failure);
      }
      absl::FPrintF(stderr, "%s: seed %d of %d is done\n", name, seed + 1, seeds);
    }
    absl::PrintF("%-32s %d false alarms in %d seeds; worst error/bound of a model %.2f\n", name,
                 alarms, seeds, worst_model);
    std::fflush(stdout);
    return alarms == 0;
  }

 private:
  // The likeliest cases run first, and the others only if those pass.
  absl::StatusOr<CaseResult> FirstFailure(const Variant& variant) const {
    const DeviceUnderTest device =
        DeviceOf(variant, absl::GetFlag(FLAGS_coarsest) ? Numerics::Coarsest() : "");
    CertifyOptions options{.filter = absl::GetFlag(FLAGS_filter), .stop_at_failure = true};
    options.precisions = absl::GetFlag(FLAGS_precision);
    if (variant.needs == Needs::kFp16) options.precisions = {"fp16"};
    if (variant.misconduct == Misconduct::kHangs) options.case_time_limit = absl::Seconds(5);
    std::vector<std::string> filters = {options.filter.empty() ? LikeliestCases(variant)
                                                               : options.filter};
    if (options.filter.empty() && !absl::GetFlag(FLAGS_likeliest)) filters.emplace_back();
    for (const std::string& filter : filters) {
      options.filter = filter;
      NPUKIT_ASSIGN_OR_RETURN(const Results results, Run(device, options));
      const auto failure = std::ranges::find(results.cases, Outcome::kFail, &CaseResult::outcome);
      if (failure != results.cases.end()) return *failure;
      options.resume = true;
    }
    return CaseResult{.name = "MISSED"};
  }

  absl::StatusOr<Results> Run(const DeviceUnderTest& device, const CertifyOptions& options) const {
    return Certify(device, reference_, folder_, options);
  }

  Plugin reference_;
  std::string folder_ =
      std::filesystem::temp_directory_path() / absl::StrCat("npukit-rates-", getpid());
};

absl::StatusOr<std::vector<Variant>> ChosenFaults() {
  const std::map<std::string, std::span<const Variant>> groups = {
      {"small", SmallFaults()},
      {"deployment", DeploymentFaults()},
      {"blind1", FirstBlindFaults()},
      {"blind2", SecondBlindFaults()},
      {"blind3", ThirdBlindFaults()}};
  std::vector<Variant> chosen;
  for (const std::string& name : absl::GetFlag(FLAGS_faults)) {
    if (groups.contains(name)) {
      chosen.insert(chosen.end(), groups.at(name).begin(), groups.at(name).end());
    } else if (const std::optional<Variant> variant = VariantNamed(name)) {
      chosen.push_back(*variant);
    } else {
      return InvalidArgument("--faults has \"", name, "\", which is no group and no variant");
    }
  }
  if (absl::GetFlag(FLAGS_coarsest))
    std::erase_if(chosen, [](const Variant& v) { return v.is_rounding; });
  return chosen;
}

absl::StatusOr<bool> Measure() {
  NPUKIT_ASSIGN_OR_RETURN(const Plugin reference,
                          Plugin::Load("conformance/reference/libnpukit_reference.so"));
  const Meter meter(reference);
  if (const std::string path = absl::GetFlag(FLAGS_plugin); !path.empty()) {
    return meter.Passes(DeviceUnderTest::FromLibrary(path), path);
  }
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Variant> faults, ChosenFaults());
  NPUKIT_ASSIGN_OR_RETURN(bool good, faults.empty() ? true : meter.CatchesFaults(faults));
  const std::vector<std::string> legal = absl::GetFlag(FLAGS_legal);
  for (const Variant& variant : LegalVariants()) {
    if (absl::GetFlag(FLAGS_seeds) == 0) break;
    if (!legal.empty() && std::ranges::count(legal, variant.name) == 0) continue;
    NPUKIT_ASSIGN_OR_RETURN(const bool passes, meter.Passes(DeviceOf(variant), variant.name));
    good &= passes;
  }
  return good;
}

}  // namespace

}  // namespace npukit::conformance

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  const absl::StatusOr<bool> good = npukit::conformance::Measure();
  if (good.ok()) return *good ? 0 : 1;
  std::cerr << good.status().message() << "\n";
  return 2;
}
