// Specs in protobuf's text format.
#ifndef NPUKIT_SIMULATOR_SPEC_TEXT_FORMAT_H_
#define NPUKIT_SIMULATOR_SPEC_TEXT_FORMAT_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

// New values by field path, such as {"dram.efficiency", "0.8"}.
using SpecOverrides = std::map<std::string, std::string>;

struct LoadedSpec {
  Spec spec;

  // Parses to `spec`. Without overrides it is the original, with its comments.
  std::string text;
};

// Every field that holds a value, such as "cores" and "dram.bytes", in the order of spec.proto.
std::vector<std::string_view> SpecFieldPaths();

// An error names the field, and its line if it has one.
absl::StatusOr<LoadedSpec> ParseSpec(std::string_view text, const SpecOverrides& overrides = {});

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_SPEC_TEXT_FORMAT_H_
