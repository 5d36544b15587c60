// The profile by op, node and layer, for programs and for terminals.
#ifndef NPUKIT_SIMULATOR_REPORT_PROFILE_TEXT_H_
#define NPUKIT_SIMULATOR_REPORT_PROFILE_TEXT_H_

#include <string>

#include "simulator/report/ledger.h"

namespace npukit::sim {

std::string ProfileJson(const Ledger& ledger);
std::string ProfileTable(const Ledger& ledger);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_REPORT_PROFILE_TEXT_H_
