#ifndef NPUKIT_SIMULATOR_CODEGEN_PLACEMENT_H_
#define NPUKIT_SIMULATOR_CODEGEN_PLACEMENT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "sdk/ir/graph.h"
#include "sdk/ir/liveness.h"
#include "simulator/isa/program.h"
#include "simulator/isa/range_map.h"
#include "simulator/spec/spec.h"

namespace npukit::sim {

// Decides where values lie as the nodes are lowered in order. A result goes straight to its
// output's buffer if it has one, else to shared memory while there is room, else to the arena.
class Placement {
 public:
  Placement(const Spec& spec, const Graph& graph);

  // Call it for each value but the parameters, in order. Frees what only earlier nodes needed.
  Region Place(ValueId node);

  // An absent operand has an absent region.
  Region RegionOf(ValueId value) const { return value == kNoValue ? Region{} : regions_[value]; }
  Region OutputRegion(size_t output) const;

  // Room in shared memory for a copy of `source` that lasts through the node `last_use`.
  std::optional<Region> Stage(const Region& source, ValueId last_use);

  // Room for `count` f32 values that the current node's kernels pass to each other. A node asks
  // once. It is in shared memory if that has room.
  Region Scratch(int64_t count);
  bool HasSharedRoom(int64_t bytes) const { return !Openings(bytes).empty(); }

  // Room for i32 values, which nothing else ever takes.
  Region PlaceIndices(int64_t count);

  int64_t arena_bytes() const { return arena_bytes_; }
  int64_t shared_bytes() const { return shared_bytes_; }

 private:
  struct Block {
    int64_t end;
    ValueId last_use;
  };

  // The offsets at either end of each gap that can hold `bytes`, from the lowest.
  std::vector<int64_t> Openings(int64_t bytes) const;
  Region Claim(Region region, int64_t offset, ValueId last_use);

  const Graph& graph_;
  const int64_t capacity_;
  const Liveness liveness_;
  const MemoryPlan plan_;
  int32_t parameter_count_ = 0;
  ValueId current_ = 0;
  std::vector<Region> regions_;
  std::map<int64_t, Block> live_;  // In shared memory, by offset.
  RangeMap<ValueId> busy_until_;
  Region arena_scratch_;  // The largest so far, which later nodes use again.
  int64_t arena_bytes_ = 0;
  int64_t index_bytes_ = 0;
  int64_t shared_bytes_ = 0;
};

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_CODEGEN_PLACEMENT_H_
