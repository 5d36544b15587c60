#include "tools/cli/report_flags.h"

#include <utility>

#include "sdk/base/atomic_file.h"
#include "sdk/base/status.h"
#include "simulator/report/html_page.h"

namespace npukit {

void ReportFlags::Declare(Flags& flags) {
  flags.Group("Reports");
  flags.Add("--report", &table_, "Print a table of where the cycles went, by op and by layer");
  flags.Add("--profile", &profile_, "Write that table to this file as JSON");
  flags.Add("--html", &html_, "Write it as a page with a roofline and timelines");
  flags.Add("--trace", &trace_, "Write a trace that Perfetto opens");
}

absl::Status ReportFlags::Prepare(Plugin& plugin) const {
  if (table_ || !profile_.empty() || !html_.empty()) plugin.options.settings["profile"] = "1";
  if (!trace_.empty()) plugin.options.settings["trace"] = "1";
  for (const std::string& path : {profile_, html_, trace_}) {
    if (!path.empty()) NPUKIT_RETURN_IF_ERROR(AtomicFile::Create(path).status());
  }
  return absl::OkStatus();
}

absl::Status ReportFlags::Write(const Device& device, std::ostream& out,
                                std::string_view preface) const {
  for (const auto& [kind, path] :
       {std::pair("profile", profile_), {"html", html_}, {"trace", trace_}}) {
    if (path.empty()) continue;
    NPUKIT_ASSIGN_OR_RETURN(const std::string text, device.Report(kind));
    NPUKIT_RETURN_IF_ERROR(
        WriteFile(path, kind == std::string_view("html") ? sim::WithPreface(text, preface) : text));
  }
  if (!table_) return absl::OkStatus();
  NPUKIT_ASSIGN_OR_RETURN(const std::string table, device.Report("table"));
  out << '\n' << table;
  return absl::OkStatus();
}

}  // namespace npukit
