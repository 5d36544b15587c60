#ifndef NPUKIT_TOOLS_ANALYSIS_CSV_TABLE_H_
#define NPUKIT_TOOLS_ANALYSIS_CSV_TABLE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/settings.h"

namespace npukit {

// The rows under a line of headings, as settings whose errors name the file and the line. Cells may
// be quoted but hold no separator, which is a comma, a semicolon or a tab. At most 16 MiB.
absl::StatusOr<std::vector<Settings>> ReadCsvTable(const std::string& path);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_CSV_TABLE_H_
