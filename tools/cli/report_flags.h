#ifndef NPUKIT_TOOLS_CLI_REPORT_FLAGS_H_
#define NPUKIT_TOOLS_CLI_REPORT_FLAGS_H_

#include <ostream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "sdk/device/device.h"
#include "tools/cli/command.h"

namespace npukit {

// --report, --profile, --html and --trace.
class ReportFlags {
 public:
  void Declare(Flags& flags);

  // Has the device record what was asked for, and fails now if a file cannot be written later.
  absl::Status Prepare(Plugin& plugin) const;

  // Writes the files, and the table to `out`. The page opens with the lines of `preface`, of which
  // the first is its title.
  absl::Status Write(const Device& device, std::ostream& out, std::string_view preface = "") const;

 private:
  bool table_ = false;
  std::string profile_;
  std::string html_;
  std::string trace_;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_REPORT_FLAGS_H_
