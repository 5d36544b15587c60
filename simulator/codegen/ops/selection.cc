// Ops that choose among elements by their values.
#include <vector>

#include "simulator/codegen/strided_map.h"
#include "simulator/execution/operation.h"

namespace npukit::sim {
namespace {

// t0 = t2 where t1 > 0, and t3 elsewhere.
void RunSelect(const VectorRow& row) {
  thread_local std::vector<float> room;
  room.resize(row.count);
  const float* condition = row.Input();
  const float* a = row.Read(2, row.index, row.spare);
  const float* b = row.Read(3, row.index, room.data());
  for (int64_t i = 0; i < row.count; ++i) row.out[i] = condition[i] > 0 ? a[i] : b[i];
}

// A comparison, and a move under its mask.
constexpr VectorRoutine kSelect("select", Fixed<InstructionMix{.arithmetic = 2}>, RunSelect);

}  // namespace

template <>
void Lower<Op::kSelect>(Lowering& op) {
  MapOperands(op, {.routine = &kSelect});
}

}  // namespace npukit::sim
