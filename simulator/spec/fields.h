// The schema of a spec, as a table that drives parsing, checking and printing.
#ifndef NPUKIT_SIMULATOR_SPEC_FIELDS_H_
#define NPUKIT_SIMULATOR_SPEC_FIELDS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "simulator/spec/spec.h"

namespace npukit::sim {

struct SpecField {
  // "cores", or "dram.bytes" for a field of a block.
  std::string_view path;
  std::variant<int64_t*, double*, bool*, Dataflow*, std::string*> value;

  // The range of a number that is given.
  double min = 0;
  double max = 0;
  bool required = false;
};

// The fields point into `spec`. Those of one block are adjacent.
std::vector<SpecField> FieldsOf(Spec& spec);

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_SPEC_FIELDS_H_
