#include "tools/analysis/csv_table.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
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

absl::StatusOr<std::vector<Settings>> ReadCsvTable(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(std::string text, ReadTextFile(path, kMaxTableBytes));
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &text);
  const size_t first = text.find_first_of(",;\t");
  const char separator = first == std::string::npos ? ',' : text[first];
  std::vector<std::string_view> headings;
  std::vector<Settings> rows;
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::string place = absl::StrCat(path, ", line ", ++number);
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
    rows.emplace_back(row, place);
  }
  if (rows.empty()) return InvalidArgument(path, " has no rows under a line of headings");
  return rows;
}

}  // namespace npukit
