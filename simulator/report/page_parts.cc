#include "simulator/report/page_parts.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "sdk/base/markup.h"

namespace npukit::sim {

namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>$0</title>
<style>
body{font:15px/1.45 system-ui,sans-serif;color:#1f2328;background:#fff;max-width:1000px;margin:2em auto;padding:0 1em}
h2{margin:1.6em 0 .3em;border-bottom:1px solid #d0d7de}h3{margin:1em 0 .3em;font-size:1em}
p{color:#57606a;margin:.3em 0}summary{cursor:pointer;margin:.6em 0}div{overflow-x:auto}
table{border-collapse:collapse;width:100%;font-size:13px;font-variant-numeric:tabular-nums}
th,td{padding:3px 8px;text-align:right;white-space:nowrap;border-bottom:1px solid #eaeef2}
td:first-child,th:first-child,td:last-child,th:last-child{text-align:left}
</style>
<h1>$0</h1>
)";

}  // namespace

std::string PageHead(std::string_view title) {
  return absl::Substitute(kHead, EscapeMarkup(title));
}

std::string Table(const std::vector<std::vector<std::string>>& cells, std::string_view first_tag) {
  std::string html = "<div><table>";
  std::string_view tag = first_tag;
  for (const std::vector<std::string>& row : cells) {
    html += "<tr>";
    for (const std::string& cell : row) absl::StrAppend(&html, "<", tag, ">", EscapeMarkup(cell));
    html += "\n";
    tag = "td";
  }
  return html + "</table></div>\n";
}

}  // namespace npukit::sim
