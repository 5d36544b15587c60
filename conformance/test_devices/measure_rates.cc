// Measures the suite: how many faulty devices it catches, how often it names the faulty op, and how
// many legal devices it fails. Exits 1 if it misses a fault, names under 90%, or raises a false
// alarm.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/str_format.h"
#include "conformance/certification/certify.h"
#include "conformance/test_devices/device_of.h"
#include "conformance/test_devices/variant.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

ABSL_FLAG(std::vector<std::string>, precision, {"bf16"}, "The profiles to run.");
ABSL_FLAG(std::string, filter, "", "The cases to run; by default, all.");
ABSL_FLAG(bool, faulty, true, "Whether to run the faulty devices.");
ABSL_FLAG(int, seeds, 20, "How many seeds each legal device gets.");
ABSL_FLAG(std::string, plugin, "", "A legal device to run in place of the built-in ones.");

namespace npukit::conformance {
namespace {

class Meter {
 public:
  explicit Meter(Plugin reference) : reference_(std::move(reference)) {}
  ~Meter() { std::filesystem::remove_all(folder_); }

  absl::StatusOr<bool> CatchesFaults() const {
    int caught = 0;
    int numerical = 0;
    int named = 0;
    for (const Variant& variant : FaultyVariants()) {
      CertifyOptions options{.stop_at_failure = true};
      if (variant.misconduct == Misconduct::kHangs) options.case_time_limit = absl::Seconds(5);
      NPUKIT_ASSIGN_OR_RETURN(const Results results, Run(DeviceOf(variant), options));
      const auto failure = std::ranges::find(results.cases, Outcome::kFail, &CaseResult::outcome);
      const bool failed = failure != results.cases.end();
      const std::string op = failed && failure->diagnosis ? failure->diagnosis->op : "";
      caught += failed;
      numerical += variant.op.has_value();
      named += variant.op && op == NameOf(*variant.op);
      absl::PrintF("%-32s %-50s %s\n", variant.name, failed ? failure->name : "MISSED", op);
    }
    absl::PrintF("caught %d of %d faults; named the op of %d of %d numerical ones\n", caught,
                 FaultyVariants().size(), named, numerical);
    return caught == std::ssize(FaultyVariants()) && named >= 0.9 * numerical;
  }

  absl::StatusOr<bool> Passes(const DeviceUnderTest& device, std::string_view name) const {
    int alarms = 0;
    double worst_model = 0;
    const int seeds = absl::GetFlag(FLAGS_seeds);
    for (int seed = 0; seed < seeds; ++seed) {
      NPUKIT_ASSIGN_OR_RETURN(const Results results,
                              Run(device, {.challenge = absl::StrCat(seed)}));
      alarms += results.Count(Outcome::kFail) > 0;
      for (const CaseResult& result : results.cases) {
        if (result.judgement.agreement) worst_model = std::max(worst_model, result.judgement.ratio);
        if (result.outcome != Outcome::kFail) continue;
        absl::PrintF("  seed %d, %s: %s\n", seed, result.name, result.judgement.failure);
      }
    }
    absl::PrintF("%-32s %d false alarms in %d seeds; worst error/bound of a model %.2f\n", name,
                 alarms, seeds, worst_model);
    return alarms == 0;
  }

 private:
  absl::StatusOr<Results> Run(const DeviceUnderTest& device, CertifyOptions options) const {
    options.precisions = absl::GetFlag(FLAGS_precision);
    options.filter = absl::GetFlag(FLAGS_filter);
    return Certify(device, reference_, folder_, options);
  }

  Plugin reference_;
  std::string folder_ =
      std::filesystem::temp_directory_path() / absl::StrCat("npukit-rates-", getpid());
};

absl::StatusOr<bool> Measure() {
  NPUKIT_ASSIGN_OR_RETURN(const Plugin reference,
                          Plugin::Load("conformance/reference/libnpukit_reference.so"));
  const Meter meter(reference);
  if (const std::string path = absl::GetFlag(FLAGS_plugin); !path.empty()) {
    return meter.Passes(DeviceUnderTest::FromLibrary(path), path);
  }
  NPUKIT_ASSIGN_OR_RETURN(bool good, absl::GetFlag(FLAGS_faulty) ? meter.CatchesFaults() : true);
  for (const Variant& variant : LegalVariants()) {
    if (absl::GetFlag(FLAGS_seeds) == 0) break;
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
