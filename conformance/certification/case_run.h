// One case on the device under test, which only ever runs in child processes.
#ifndef NPUKIT_CONFORMANCE_CERTIFICATION_CASE_RUN_H_
#define NPUKIT_CONFORMANCE_CERTIFICATION_CASE_RUN_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/time/time.h"
#include "conformance/certification/results.h"

namespace npukit::conformance {

struct DeviceUnderTest {
  // Called only in child processes, so that nothing the plug-in does can end the run.
  std::function<absl::StatusOr<Plugin>()> load;

  // The file that holds the device's code.
  std::string binary;

  // What names the device on npukit's command line, for the commands that replay failures.
  std::string flags;

  static DeviceUnderTest FromLibrary(const std::string& path, const DeviceOptions& options = {});
};

struct CaseRun {
  // A failure of the device is a result. An error says that the run cannot go on.
  absl::StatusOr<CaseResult> Run() const;

  const DeviceUnderTest& device;
  const Plugin& reference;
  const SuiteEntry& entry;
  const Declaration& declaration;
  uint64_t run_seed;
  std::string directory;
  std::string destination;  // Of the directory, once the run is over.
  absl::Duration limit;
};

}  // namespace npukit::conformance

#endif  // NPUKIT_CONFORMANCE_CERTIFICATION_CASE_RUN_H_
