// What all of our HTML pages are made of. Each function escapes the text that it is given.
#ifndef NPUKIT_SIMULATOR_REPORT_PAGE_PARTS_H_
#define NPUKIT_SIMULATOR_REPORT_PAGE_PARTS_H_

#include <string>
#include <string_view>
#include <vector>

namespace npukit::sim {

// Up to and including the heading.
std::string PageHead(std::string_view title);

// `first_tag` is that of the first row's cells.
std::string Table(const std::vector<std::vector<std::string>>& cells,
                  std::string_view first_tag = "th");

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_PAGE_PARTS_H_
