#include "simulator/codegen/codegen.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "sdk/base/status.h"
#include "simulator/codegen/fuse_gates.h"
#include "simulator/codegen/lowering.h"
#include "simulator/codegen/ops/attention.h"
#include "simulator/codegen/ops/collectives.h"
#include "simulator/codegen/ops/experts.h"
#include "simulator/codegen/placement.h"
#include "simulator/codegen/schedule.h"
#include "simulator/codegen/strided_map.h"

namespace npukit::sim {
namespace {

using LowerFunction = void (*)(Lowering&);

// Null for a node that only names a value.
LowerFunction LoweringOf(Op op) {
  static const auto table = TableOfOps([]<Op kOp>() -> LowerFunction {
    if constexpr (Computes(kOp)) {
      return Lower<kOp>;
    } else {
      return nullptr;
    }
  });
  return table[static_cast<size_t>(op)];
}

bool IsProduct(Op op) {
  return op == Op::kLinear || op == Op::kQuantizedLinear || op == Op::kMatmul || op == Op::kConv;
}

// A write to a state rounds to the state's type.
bool OnlyMoves(Op op) {
  return DefinitionOf(op).result == OpDefinition::Result::kMoved && !UpdatesState(op);
}

void LowerStage(Lowering& op) {
  op.AddKernel().Issue({.opcode = Opcode::kStage, .memory = {op.operands[0]}, .target = op.result},
                       {.rows = 1, .columns = op.result.bytes / SizeOf(op.result.dtype)});
}

// For each value, whether it is i32 and follows from i32 parameters alone.
std::vector<bool> FindPureIndices(const Graph& graph) {
  std::vector<bool> pure(graph.nodes.size());
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    pure[id] = node.type.dtype == DType::kI32 && std::ranges::all_of(node.operands, [&](ValueId x) {
                 return x == kNoValue || pure[x];
               });
  }
  return pure;
}

// For each value, whether a norm reads it, in its own shape or in another.
std::vector<bool> FindNormalized(const Graph& graph) {
  std::vector<bool> normalized(graph.nodes.size());
  for (ValueId id = std::ssize(graph.nodes) - 1; id >= 0; --id) {
    const Op op = graph.nodes[id].op;
    if (op == Op::kRmsNorm || op == Op::kLayerNorm || (op == Op::kReshape && normalized[id]))
      normalized[graph.nodes[id].operands[0]] = true;
  }
  return normalized;
}

// Whether a value is a router's choices as a table of each chip's own renumbers them.
bool IsLocalRoutes(const Graph& graph, ValueId id) {
  const Node& node = graph.nodes[id];
  if (node.op != Op::kGather || node.type.dtype != DType::kI32) return false;
  const Node& table = graph.nodes[node.operands[0]];
  return table.op == Op::kWeight && table.is_sharded() && table.type.rank() == 1;
}

class Generator {
 public:
  Generator(const Spec& spec, const Graph& graph)
      : spec_(spec), graph_(graph), placement_(spec, graph), program_{graph.name, graph.chips} {}

  absl::StatusOr<Program> Run() && {
    for (ValueId id = 0; id < std::ssize(graph_.nodes); ++id) NPUKIT_RETURN_IF_ERROR(AddNode(id));
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const ValueId value = graph_.outputs[i].value;
      const Region source = placement_.RegionOf(value);
      const Region target = placement_.OutputRegion(i);
      if (source.buffer == target.buffer) continue;
      Add(LowerCopy, value, "output", {source}, {target});
    }
    program_.arena_bytes = placement_.arena_bytes();
    program_.shared_bytes = placement_.shared_bytes();
    NPUKIT_RETURN_IF_ERROR(Schedule(spec_, program_));
    return std::move(program_);
  }

 private:
  absl::Status AddNode(ValueId id) {
    const Node& node = graph_.nodes[id];
    if (node.type.dtype == DType::kI32 && !pure_indices_[id]) program_.floats_steer = true;
    const LowerFunction lower = LoweringOf(node.op);
    if (lower == nullptr) return absl::OkStatus();
    NPUKIT_RETURN_IF_ERROR(CheckLoopBounds(node));
    std::vector<Region> results;
    for (int i = 0; i <= FurtherResults(node.op); ++i) results.push_back(placement_.Place(id + i));
    std::vector<Region> operands;
    operands.reserve(node.operands.size());
    for (const ValueId operand : node.operands) operands.push_back(placement_.RegionOf(operand));
    // A product with one row uses each weight once, so it always streams them.
    if (spec_.shared_memory.stage_operands && IsProduct(node.op) &&
        node.type.elements() > node.type.dim(-1)) {
      if (const auto early = staged_early_.extract(id)) operands[1] = early.mapped();
      StageUpWeight(id, operands[1]);
      Stage(id, operands[1]);
      Stage(id, operands[0]);
    }
    if (spec_.shared_memory.stage_operands && IsPlainSelfAttention(graph_, node)) {
      for (int i = 0; i < 3; ++i) Stage(id, operands[i]);
    }
    if (IsRepeated(id, operands)) Add(lower, id, NameOf(node.op), operands, results);
    if (node.op == Op::kExpertLinear) operands.push_back(GroupTableFor(id, operands));
    Add(lower, id, NameOf(node.op), std::move(operands), results);
    std::vector<Kernel>& kernels = program_.kernels;
    if (node.op == Op::kAllReduce && kernels.size() > 1 && uses_[node.operands[0]] == 1)
      OverlapScatter(spec_, kernels.end()[-2], kernels.back());
    return absl::OkStatus();
  }

  // See `compiler.repeats_row_products` in spec.proto.
  bool IsRepeated(ValueId id, const std::vector<Region>& operands) const {
    const Node& node = graph_.nodes[id];
    // With a residual, a product's result is kept in any case.
    return spec_.compiler.repeats_row_products && node.op == Op::kLinear && normalized_[id] &&
           node.type.elements() == node.type.dim(-1) && !operands[3].present() &&
           operands[1].bytes <= spec_.shared_memory.bytes;
  }

  // These operands bound loops, and the time of a program is worked out without its floats.
  absl::Status CheckLoopBounds(const Node& node) const {
    const std::vector<OperandDefinition>& operands = DefinitionOf(node.op).operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::string_view name = operands[i].name;
      if (name != "spans" && name != "lengths" && name != "live") continue;
      if (node.operands[i] == kNoValue || pure_indices_[node.operands[i]]) continue;
      return Unsupported("the ", name, " of ", NameOf(node.op), " \"", node.name,
                         "\" are computed from floats, which the simulator cannot time");
    }
    return absl::OkStatus();
  }

  // The products of one feed-forward follow the same routes, and share one table.
  Region GroupTableFor(ValueId id, const std::vector<Region>& operands) {
    const Node& node = graph_.nodes[id];
    const GroupTable layout(spec_, graph_, node);
    Region& table = group_tables_[{node.operands[2], node.operands[3], layout.experts}];
    if (table.present()) return table;
    table = placement_.PlaceIndices(layout.batches() * layout.width());
    ValueId routes = node.operands[2];
    Routing routing{.experts = operands[2],
                    .live = operands[3],
                    .tokens = layout.tokens,
                    .choices = layout.choices,
                    .expert_count = layout.experts};
    if (IsLocalRoutes(graph_, routes)) {
      local_routings_[routes] = program_.routings.size();
      const std::vector<ValueId>& gathered = graph_.nodes[routes].operands;
      routes = gathered[1];
      routing.local = std::exchange(routing.experts, placement_.RegionOf(routes));
      routing.expert_count = graph_.type(gathered[0]).dim(0);
    }
    routing.label = graph_.nodes[routes].name;
    routing.from_floats = !pure_indices_[routes];
    program_.routings.push_back(std::move(routing));
    Add(LowerGrouping, id, "group", operands, {table});
    program_.floats_steer = true;
    return table;
  }

  // A gate and its up projection count as one product, so both weights arrive before either is
  // used, if there is room for both.
  void StageUpWeight(ValueId gate, const Region& gate_weight) {
    // Only the parameters of the up projection lie between the two.
    ValueId up = gate + 1;
    while (up < std::ssize(graph_.nodes) && graph_.nodes[up].is_parameter()) ++up;
    if (up == std::ssize(graph_.nodes)) return;
    const Node& node = graph_.nodes[up];
    if (!node.attributes.contains(kGateAttribute) || node.operands[3] != gate) return;
    Region weight = placement_.RegionOf(node.operands[1]);
    if (placement_.HasSharedRoom(gate_weight.bytes + weight.bytes) && Stage(up, weight))
      staged_early_[up] = weight;
  }

  // Returns whether the operand is now in shared memory.
  bool Stage(ValueId id, Region& operand) {
    if (operand.space == Space::kShared) return true;
    const std::optional<Region> copy = placement_.Stage(operand, id);
    if (!copy) return false;
    Add(LowerStage, id, "stage", {operand}, {*copy});
    operand = *copy;
    return true;
  }

  void Add(LowerFunction lower, ValueId id, std::string_view name, std::vector<Region> operands,
           const std::vector<Region>& results) {
    const Node& node = graph_.nodes[id];
    Lowering lowering{
        spec_, graph_, node, std::move(operands), results[0], {results.begin() + 1, results.end()}};
    lowering.placement = &placement_;
    lower(lowering);
    for (Assembler& assembler : lowering.kernels) {
      Kernel& kernel = program_.kernels.emplace_back(std::move(assembler.kernel()));
      kernel.label = node.name;
      kernel.op = name;
      kernel.computes_indices = pure_indices_[id];
      kernel.groups_tokens |= IsLocalRoutes(graph_, id);
      for (const ValueId operand : node.operands) {
        if (local_routings_.contains(operand)) kernel.routing = local_routings_[operand];
      }
      kernel.keeps_bits = name != NameOf(node.op) || OnlyMoves(node.op);
    }
  }

  const Spec& spec_;
  const Graph& graph_;
  const std::vector<bool> pure_indices_ = FindPureIndices(graph_);
  const std::vector<bool> normalized_ = FindNormalized(graph_);
  const std::vector<int> uses_ = graph_.UseCounts();
  Placement placement_;
  Program program_;
  std::map<std::array<int64_t, 3>, Region> group_tables_;
  std::map<ValueId, int> local_routings_;   // Places in the program's routings.
  std::map<ValueId, Region> staged_early_;  // Weights, by the node that will use them.
};

}  // namespace

absl::StatusOr<Program> GenerateProgram(const Spec& spec, const Graph& graph) {
  const Graph fused = FuseGates(graph);
  return Generator(spec, fused).Run();
}

}  // namespace npukit::sim
