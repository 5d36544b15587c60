#ifndef NPUKIT_TOOLS_ANALYSIS_CSV_TABLE_H_
#define NPUKIT_TOOLS_ANALYSIS_CSV_TABLE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "sdk/base/settings.h"

namespace npukit {

// The rows under a line of headings, as settings whose errors name the file and the line. Cells may
// be quoted but hold no separator, which is a comma, a semicolon or a tab. At most 16 MiB.
absl::StatusOr<std::vector<Settings>> ReadCsvTable(const std::string& path);

// As ReadCsvTable, for text of any size, a row at a time. `source` names it in errors.
absl::Status ForEachCsvRow(std::string_view text, std::string_view source,
                           absl::FunctionRef<absl::Status(const Settings&)> visit);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_CSV_TABLE_H_
