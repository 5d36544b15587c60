#include "tools/analysis/csv_table.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

constexpr int64_t kMaxTableBytes = 16 << 20;

std::vector<std::string_view> Cells(std::string_view line, char separator) {
  std::vector<std::string_view> cells = absl::StrSplit(line, separator);
  for (std::string_view& cell : cells) {
    cell = absl::StripSuffix(absl::StripPrefix(absl::StripAsciiWhitespace(cell), "\""), "\"");
  }
  return cells;
}

Json ValueOf(std::string_view cell) {
  if (int64_t integer = 0; absl::SimpleAtoi(cell, &integer)) return integer;
  if (double number = 0; absl::SimpleAtod(cell, &number)) return number;
  return cell;
}

}  // namespace

absl::Status ForEachCsvRow(std::string_view text, std::string_view source,
                           absl::FunctionRef<absl::Status(const Settings&)> visit) {
  const size_t first = text.find_first_of(",;\t");
  const char separator = first == std::string::npos ? ',' : text[first];
  std::vector<std::string_view> headings;
  int number = 0;
  for (const std::string_view line :
       absl::StrSplit(text, absl::StrContains(text, '\n') ? '\n' : '\r')) {
    const std::string place = absl::StrCat(source, ", line ", ++number);
    const std::vector<std::string_view> cells = Cells(line, separator);
    if (std::ranges::all_of(cells, &std::string_view::empty)) continue;
    if (headings.empty()) {
      headings = cells;
      continue;
    }
    if (cells.size() != headings.size()) {
      return InvalidArgument(place, " has ", cells.size(), " cells under ", headings.size(),
                             " headings");
    }
    Json row;
    for (size_t i = 0; i < cells.size(); ++i) row.Set(headings[i], ValueOf(cells[i]));
    NPUKIT_RETURN_IF_ERROR(visit(Settings(std::move(row), place)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Settings>> ReadCsvTable(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxTableBytes));
  std::vector<Settings> rows;
  NPUKIT_RETURN_IF_ERROR(ForEachCsvRow(text, path, [&](const Settings& row) {
    rows.push_back(row);
    return absl::OkStatus();
  }));
  if (rows.empty()) return InvalidArgument(path, " has no rows under a line of headings");
  return rows;
}

}  // namespace npukit
