#include "simulator/codegen/placement.h"

#include <algorithm>

namespace npukit::sim {
namespace {

Region RegionFor(const TensorType& type) { return {.bytes = type.bytes(), .dtype = type.dtype}; }

}  // namespace

Placement::Placement(const Spec& spec, const Graph& graph)
    : graph_(graph),
      capacity_(spec.shared_memory.bytes / kAlignment * kAlignment),
      liveness_(AnalyzeLiveness(graph)),
      plan_(PlanMemory(graph, kAlignment)),
      regions_(graph.nodes.size()) {
  for (const ValueId id : graph.Parameters()) {
    Region& region = regions_[id] = RegionFor(graph.type(id));
    region.space = Space::kBuffer;
    region.buffer = parameter_count_++;
    region.constant = graph.nodes[id].op == Op::kWeight;
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    Region& region = regions_[liveness_.storage[graph.outputs[i].value]];
    if (!region.present()) region = OutputRegion(i);
  }
}

Region Placement::OutputRegion(size_t output) const {
  Region region = RegionFor(graph_.type(graph_.outputs[output].value));
  region.space = Space::kBuffer;
  region.buffer = parameter_count_ + output;
  return region;
}

Region Placement::Place(ValueId node) {
  current_ = node;
  std::erase_if(live_, [&](const auto& entry) { return entry.second.last_use < node; });
  Region& region = regions_[node];
  if (liveness_.storage[node] != node) region = regions_[liveness_.storage[node]];
  if (region.present()) return region;

  region = RegionFor(graph_.type(node));
  if (region.dtype == DType::kI32) return region = PlaceIndices(graph_.type(node).elements());
  if (const std::vector<int64_t> openings = Openings(region.bytes); !openings.empty())
    return region = Claim(region, openings.front(), liveness_.last_use[node]);
  region.offset = plan_.offsets[node];
  region.space = Space::kArena;
  arena_bytes_ = std::max(arena_bytes_, region.offset + RoundUp(region.bytes, kAlignment));
  return region;
}

// Timing reads spans and tables after the values have run.
Region Placement::PlaceIndices(int64_t count) {
  Region region = RegionFor({DType::kI32, {count}});
  region.space = Space::kArena;
  region.offset = plan_.arena_bytes + index_bytes_;
  index_bytes_ += RoundUp(region.bytes, kAlignment);
  arena_bytes_ = plan_.arena_bytes + index_bytes_;
  return region;
}

Region Placement::Scratch(int64_t count) {
  Region region = RegionFor({DType::kF32, {count}});
  region.scratch = true;
  if (const std::vector<int64_t> openings = Openings(region.bytes); !openings.empty())
    return Claim(region, openings.front(), current_);
  if (region.bytes > arena_scratch_.bytes) arena_scratch_ = PlaceIndices(count);
  region.space = Space::kArena;
  region.offset = arena_scratch_.offset;
  return region;
}

std::optional<Region> Placement::Stage(const Region& source, ValueId last_use) {
  // The copy can start once its place is free, so the place that was freed first is best.
  std::optional<std::pair<ValueId, int64_t>> best;
  for (const int64_t offset : Openings(source.bytes)) {
    ValueId busy = 0;
    busy_until_.Update(offset, offset + source.bytes,
                       [&](ValueId id) { busy = std::max(busy, id); });
    if (!best || busy <= best->first) best = {busy, offset};
  }
  if (!best) return std::nullopt;
  return Claim({.bytes = source.bytes, .dtype = source.dtype}, best->second, last_use);
}

std::vector<int64_t> Placement::Openings(int64_t bytes) const {
  bytes = RoundUp(bytes, kAlignment);
  std::vector<int64_t> offsets;
  int64_t start = 0;
  const auto close_gap = [&](int64_t end) {
    if (end - start >= bytes) offsets.insert(offsets.end(), {start, end - bytes});
  };
  for (const auto& [offset, block] : live_) {
    close_gap(offset);
    start = block.end;
  }
  close_gap(capacity_);
  return offsets;
}

Region Placement::Claim(Region region, int64_t offset, ValueId last_use) {
  const int64_t end = offset + RoundUp(region.bytes, kAlignment);
  live_[offset] = {end, last_use};
  busy_until_.Assign(offset, end, last_use);
  shared_bytes_ = std::max(shared_bytes_, end);
  region.space = Space::kShared;
  region.offset = offset;
  return region;
}

}  // namespace npukit::sim
