// Writes the open suite as the folder of a frozen one:
//
//   tools/bazel run //conformance/suites:freeze -- "$PWD/conformance/suites/vN"
#include <filesystem>
#include <iostream>
#include <string>

#include "conformance/reference/testing.h"
#include "conformance/suites/definition.h"
#include "conformance/suites/pin.h"
#include "conformance/suites/suite.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit::conformance {
namespace {

absl::Status Freeze(const std::string& folder) {
  if (std::error_code ignored; std::filesystem::exists(folder, ignored)) {
    return InvalidArgument(folder, " exists, and a frozen suite is never written again");
  }
  NPUKIT_ASSIGN_OR_RETURN(const SuiteDefinition definition, OpenDefinition());
  NPUKIT_ASSIGN_OR_RETURN(const Suite suite, Suite::Create(kNewestSuite, definition));
  std::string pins;
  for (const Case& test : suite.cases()) {
    NPUKIT_ASSIGN_OR_RETURN(const Pin pin,
                            WithContext(MeasurePin(test, kNewestSuite, Reference()), test.name));
    absl::StrAppend(&pins, pin.Line(), "\n");
  }
  if (std::error_code error; !std::filesystem::create_directory(folder, error)) {
    return SystemError(error.value(), "create", folder);
  }
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, "cases.txt"), definition.cases));
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, "features.txt"), definition.features));
  NPUKIT_RETURN_IF_ERROR(WriteFile(JoinPath(folder, "models.json"), definition.models));
  return WriteFile(JoinPath(folder, "pins.txt"), pins);
}

}  // namespace
}  // namespace npukit::conformance

int main(int argc, char** argv) {
  const absl::Status status = argc == 2 && argv[1][0] == '/'
                                  ? npukit::conformance::Freeze(argv[1])
                                  : npukit::InvalidArgument("give the new folder's absolute path");
  if (!status.ok()) std::cerr << "freeze: " << status.message() << '\n';
  return status.ok() ? 0 : 2;
}
