// A small chip, and graphs in text, for the tests of code generation.
#ifndef NPUKIT_SIMULATOR_CODEGEN_TESTING_H_
#define NPUKIT_SIMULATOR_CODEGEN_TESTING_H_

#include <string_view>

#include "absl/strings/str_cat.h"
#include "sdk/ir/text.h"
#include "simulator/spec/presets.h"

namespace npukit::sim {

// Four cores with arrays of 16 x 16, a scratchpad of 64 KiB each, and 1 KiB of shared memory.
inline Spec SmallSpec() {
  return LoadSpec("atom", {{"cores", "4"},
                           {"matrix.rows", "16"},
                           {"matrix.columns", "16"},
                           {"scratchpad.bytes", "65536"},
                           {"shared_memory.bytes", "1024"}})
      ->spec;
}

inline Graph GraphOf(std::string_view body) {
  return ParseGraph(absl::StrCat(R"(graph "g" {)", body, "}")).value();
}

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_TESTING_H_
