// Counts the basic blocks that run, in the form that libFuzzer reads.
//
// GCC can only call a function in each block, where Clang would emit counters. Every binary of
// --config=asan links this, so that the tests and the fuzzers share their object files.
#ifndef NPUKIT_TOOLS_DEV_FUZZING_COVERAGE_H_
#define NPUKIT_TOOLS_DEV_FUZZING_COVERAGE_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace npukit::fuzzing {

// A block's slot is a hash of its address, so a few blocks share one.
struct Coverage {
  static constexpr int kSlotBits = 18;
  static constexpr size_t kSlots = size_t{1} << kSlotBits;

  // An entry of libFuzzer's table of program counters.
  struct Block {
    uintptr_t address;
    uintptr_t flags;
  };

  alignas(4096) std::array<uint8_t, kSlots> counts;  // libFuzzer reads whole pages.
  std::array<Block, kSlots> blocks;
};

Coverage& GetCoverage();

}  // namespace npukit::fuzzing

#endif  // NPUKIT_TOOLS_DEV_FUZZING_COVERAGE_H_
