#include "tools/dev/fuzzing/coverage.h"

namespace npukit::fuzzing {
namespace {

Coverage coverage;

}  // namespace

Coverage& GetCoverage() { return coverage; }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): GCC names these.
extern "C" {

// The linker sends GCC's calls here, because libFuzzer's own definition only prints an error.
void __wrap___sanitizer_cov_trace_pc() {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const auto address = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  const size_t slot = (address * kGoldenRatio) >> (64 - Coverage::kSlotBits);
  if (coverage.counts[slot] == 0) coverage.blocks[slot].address = address;
  if (coverage.counts[slot] != UINT8_MAX) ++coverage.counts[slot];
}

// Neither libFuzzer nor the sanitizers follow comparisons of floats.
void __sanitizer_cov_trace_cmpf(float a, float b) {}
void __sanitizer_cov_trace_cmpd(double a, double b) {}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace npukit::fuzzing
