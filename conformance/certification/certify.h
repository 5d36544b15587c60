// Runs the suite on a device, and writes a result folder.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_CERTIFY_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_CERTIFY_H_

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "conformance/certification/case_run.h"
#include "conformance/certification/certificate.h"
#include "conformance/certification/checkpoints.h"
#include "conformance/certification/results.h"

namespace npukit::conformance {

struct CertifyOptions {
  // By default the newest version, or with `resume`, that of the run in the folder.
  std::optional<int64_t> suite;

  std::vector<std::string> precisions = {"bf16"};
  std::string challenge;
  std::string filter;

  // Each runs in each profile, whatever the filter.
  std::vector<CertifiedCheckpoint> checkpoints;

  // Of the cases that the filter picks, every `shards`-th from this one, counted from 0.
  int shard = 0;
  int shards = 1;

  // Keeps the cases that the folder already has.
  bool resume = false;
  bool stop_at_failure = false;
  absl::Duration case_time_limit = absl::Minutes(2);
  Issuer issuer;

  std::function<void(const CaseResult& result, int64_t done, int64_t total)> on_result;
};

// The suite that Certify runs with these arguments.
absl::StatusOr<const Suite*> SuiteToRun(const std::string& folder, const CertifyOptions& options);

// The suite that an intact result folder is of.
absl::StatusOr<const Suite*> SuiteOfResult(const std::string& folder);

// A device that fails is a verdict. Only what keeps the suite from running is an error.
absl::StatusOr<Results> Certify(const DeviceUnderTest& device, const Plugin& reference,
                                const std::string& folder, const CertifyOptions& options);

// Joins the intact result folders of one run's shards.
absl::StatusOr<Results> Merge(std::span<const std::string> shards, const std::string& folder,
                              const Issuer& issuer);

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_CERTIFY_H_
