#include "conformance/cases/catalogue.h"

#include <initializer_list>
#include <utility>

#include "conformance/cases/abi_cases.h"
#include "conformance/cases/buffer_cases.h"
#include "conformance/cases/chip_cases.h"
#include "conformance/cases/derived_cases.h"
#include "conformance/cases/exported_cases.h"
#include "conformance/cases/graph_cases.h"
#include "conformance/cases/op_case.h"
#include "conformance/cases/optional_abi_cases.h"
#include "conformance/cases/reuse_cases.h"
#include "conformance/cases/size_cases.h"
#include "conformance/cases/soak_cases.h"
#include "conformance/cases/state_cases.h"

namespace npukit::conformance {

namespace {

std::vector<Case> Joined(std::initializer_list<std::vector<Case> (*)()> parts) {
  std::vector<Case> cases;
  for (const auto part : parts) {
    for (Case& each : part()) cases.push_back(std::move(each));
  }
  return cases;
}

}  // namespace

std::vector<Case> CasesBeforeModels() {
  return Joined(
      {AbiCases, OptionalAbiCases, ReuseCases, OpCases, DerivedCases, StateCases, GraphCases});
}

std::vector<Case> CasesAfterModels() {
  return Joined({ExportedCases, SizeCases, ChipCases, BufferCases, SoakCases});
}

}  // namespace npukit::conformance
