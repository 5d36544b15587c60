#include "simulator/timing/execution_samples.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <tuple>

namespace npukit::sim {

namespace {

// Below this many keys for each query, simulation is quick and padding to blocks matters.
constexpr int64_t kLeastKeys = 2048;

// How far the keys may grow past a sample: with a slope, and without one.
constexpr double kReach = 1.04;
constexpr double kReachWithoutSlope = 1.004;

// Padding makes the time a staircase, so a slope is taken between samples at least this far apart.
constexpr double kBaseline = 1.25;

bool IsLong(ExecutionSamples::Size size) {
  return size.queries > 0 && size.keys >= kLeastKeys * size.queries;
}

using Sample = std::pair<const int64_t, std::vector<KernelTiming>>;

void Blend(const Sample& first, const Sample& second, int64_t keys,
           std::vector<KernelTiming>& kernels) {
  const double share = static_cast<double>(keys - first.first) / (second.first - first.first);
  kernels.resize(first.second.size());
  for (size_t i = 0; i < kernels.size(); ++i) {
    const KernelTiming& a = first.second[i];
    const KernelTiming& b = second.second[i];
    kernels[i] = {b.chip, Work().Add(a.work, 1 - share).Add(b.work, share),
                  std::llround(a.commands + share * (b.commands - a.commands)),
                  a.retired + share * (b.retired - a.retired)};
  }
}

}  // namespace

ExecutionSamples::ExecutionSamples(const Program& program) {
  std::set<std::tuple<Space, int32_t, int64_t>> seen;
  for (const Kernel& kernel : program.kernels) {
    for (const Instruction& instruction : kernel.code) {
      if (instruction.op != ScalarOp::kEndKey) continue;
      const Region& region = kernel.commands[instruction.b].memory.region;
      if (seen.emplace(region.space, region.buffer, region.offset).second)
        spans_.emplace_back(region, kernel.span_limits);
    }
  }
}

ExecutionSamples::Size ExecutionSamples::SizeOf(const AddressMap& memory) const {
  Size size;
  for (const auto& [region, limits] : spans_) {
    const std::byte* const spans = memory.Resolve(region, 0);
    for (int64_t at = 0; at + 1 < region.bytes / npukit::SizeOf(DType::kI32); at += 2) {
      const KeySpan span = limits.Clamp(ReadIndex(spans, at), ReadIndex(spans, at + 1));
      if (span.end <= span.begin) continue;
      ++size.queries;
      size.keys += span.end - span.begin;
    }
  }
  return size;
}

bool ExecutionSamples::Predict(Size size, std::vector<KernelTiming>& kernels) const {
  const auto found = samples_.find(size.queries);
  if (!IsLong(size) || found == samples_.end()) return false;
  const auto& samples = found->second;
  const auto above = samples.upper_bound(size.keys);
  if (above == samples.begin()) return false;
  const Sample& below = *std::prev(above);
  if (size.keys > kReach * below.first) return false;
  if (const auto near = samples.upper_bound(below.first / kBaseline); near != samples.begin()) {
    Blend(*std::prev(near), below, size.keys, kernels);
    return true;
  }
  if (size.keys > kReachWithoutSlope * below.first) return false;
  kernels = below.second;
  return true;
}

void ExecutionSamples::Add(Size size, const std::vector<KernelTiming>& kernels) {
  if (IsLong(size)) samples_[size.queries][size.keys] = kernels;
}

}  // namespace npukit::sim
