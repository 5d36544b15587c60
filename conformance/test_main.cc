// The program behind npukit_conformance_test. Its arguments come from the environment, some from
// defs.bzl and the rest from Bazel's protocol for tests.
#include <cstdlib>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "conformance/certification/certify.h"
#include "conformance/certification/reports.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

std::string Variable(const char* name, const std::string& fallback = "") {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

absl::StatusOr<Results> RunShard() {
  CertifyOptions options{.precisions = absl::StrSplit(Variable("NPUKIT_PRECISIONS"), ','),
                         .challenge = Variable("NPUKIT_CHALLENGE"),
                         .filter = Variable("TESTBRIDGE_TEST_ONLY", Variable("NPUKIT_FILTER")),
                         .shard = std::stoi(Variable("TEST_SHARD_INDEX", "0")),
                         .shards = std::stoi(Variable("TEST_TOTAL_SHARDS", "1"))};
  if (const std::string path = Variable("TEST_SHARD_STATUS_FILE"); !path.empty()) {
    NPUKIT_RETURN_IF_ERROR(WriteFile(path, ""));
  }
  if (const std::string version = Variable("NPUKIT_SUITE");
      !version.empty() && !absl::SimpleAtoi(version, &options.suite.emplace())) {
    return InvalidArgument("`suite` is \"", version, "\"; it must be a version number");
  }
  const std::string folder = JoinPath(Variable("TEST_UNDECLARED_OUTPUTS_DIR", "."), "result");
  NPUKIT_ASSIGN_OR_RETURN(const Suite* suite, SuiteToRun(folder, options));
  if (const std::string path = Variable("NPUKIT_WAIVERS"); !path.empty()) {
    NPUKIT_ASSIGN_OR_RETURN(options.issuer.waivers, LoadWaivers(path, *suite));
  }
  NPUKIT_ASSIGN_OR_RETURN(const Json settings, Json::Parse(Variable("NPUKIT_SETTINGS", "{}")));
  DeviceOptions device;
  for (const std::string& key : settings.keys()) {
    device.settings[key] =
        settings[key].is_string() ? settings[key].as_string() : settings[key].Dump();
  }
  NPUKIT_ASSIGN_OR_RETURN(const Plugin reference, Plugin::Load(Variable("NPUKIT_REFERENCE")));
  NPUKIT_ASSIGN_OR_RETURN(Results results,
                          Certify(DeviceUnderTest::FromLibrary(Variable("NPUKIT_PLUGIN"), device),
                                  reference, folder, options));
  if (const std::string path = Variable("XML_OUTPUT_FILE"); !path.empty()) {
    NPUKIT_RETURN_IF_ERROR(WriteFile(path, JunitReport(results)));
  }
  return results;
}

int Main() {
  const absl::StatusOr<Results> results = RunShard();
  if (!results.ok()) {
    std::cerr << results.status().message() << "\n";
    return 2;
  }
  for (const CaseResult& result : results->cases) {
    if (result.outcome != Outcome::kFail) continue;
    std::cerr << "FAIL " << result.name << ": " << DescribeFailure(result) << "\n";
  }
  std::cerr << results->Summary()["counts"].Dump() << "\n";
  return results->Count(Outcome::kFail) > 0 ? 1 : 0;
}

}  // namespace

}  // namespace npukit::conformance

int main() { return npukit::conformance::Main(); }
