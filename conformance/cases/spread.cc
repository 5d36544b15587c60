#include "conformance/cases/spread.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "conformance/cases/plan.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

// Of the value that grows most with a row.
TensorType LargestRow(const Spread& spread, DType precision) {
  const Graph small = *GraphOf(SketchProblem(spread.recipe_at(kSpreadRows), precision));
  const Graph larger = *GraphOf(SketchProblem(spread.recipe_at(kSpreadRows + 1), precision));
  TensorType row{precision, {1}};
  for (size_t i = 0; i < small.nodes.size(); ++i) {
    const int64_t growth = larger.nodes[i].type.elements() - small.nodes[i].type.elements();
    if (growth > row.elements()) row = {small.nodes[i].type.dtype, {growth}};
  }
  return row;
}

Plan PlanOf(const Spread& spread, const Trial& trial) {
  const TensorType row = LargestRow(spread, trial.precision);
  const int64_t wanted = std::max(spread.elements / row.elements(), spread.bytes / row.bytes());
  Plan plan = PlanFor(spread.recipe_at, wanted, 1, trial,
                      trial.memory_bytes / (spread.shares_pools ? 1.25 : 2));
  if (plan.size <= kSpreadRows) plan.within.reset();
  return plan;
}

// Where the small op's rows lie among `rows`, in order.
std::vector<int64_t> Places(const TensorType& row, int64_t rows, uint64_t seed) {
  std::set<int64_t> places = {0, rows - 1};
  for (const int64_t boundary :
       {(int64_t{1} << 24) / row.elements(), (int64_t{1} << 30) / row.elements(),
        (int64_t{1} << 31) / row.elements(), (int64_t{1} << 31) / row.bytes(),
        (int64_t{1} << 32) / row.bytes()}) {
    if (boundary + 1 < rows) places.insert({boundary, boundary + 1});
  }
  Random random(seed);
  while (std::ssize(places) < kSpreadRows) places.insert(random.Below(rows));
  return {places.begin(), places.end()};
}

OpProblem SmallProblem(const Spread& spread, const Trial& trial) {
  OpProblem problem = DrawProblem(spread.recipe_at(kSpreadRows), trial);
  if (spread.shares_pools) problem.operands[2] = problem.operands[1];
  return problem;
}

class SpreadRun {
 public:
  SpreadRun(const Spread& spread, const Plan& plan, const Trial& trial, Device device)
      : spread_(spread),
        small_(SmallProblem(spread, trial)),
        large_(SketchProblem(*plan.within, trial.precision)),
        places_(Places(LargestRow(spread, trial.precision), plan.size, trial.seed)),
        device_(std::move(device)) {}

  absl::StatusOr<TensorMap> Run() const {
    NPUKIT_ASSIGN_OR_RETURN(const Graph graph, GraphOf(large_));
    NPUKIT_ASSIGN_OR_RETURN(const Graph small, GraphOf(small_));
    NPUKIT_ASSIGN_OR_RETURN(const Executable executable, device_.Compile(graph));
    std::vector<Buffer> parameters;
    for (int i = 0; i < std::ssize(small_.operands); ++i) {
      if (!small_.operands[i].present()) continue;
      NPUKIT_ASSIGN_OR_RETURN(Buffer buffer,
                              spread_.shares_pools && i == 2 ? parameters[1] : Place(i));
      parameters.push_back(std::move(buffer));
    }
    std::vector<Buffer> outputs;
    for (const Output& output : graph.outputs) {
      NPUKIT_ASSIGN_OR_RETURN(outputs.emplace_back(),
                              device_.CreateBuffer({.size = graph.type(output.value).bytes()}));
    }
    NPUKIT_RETURN_IF_ERROR(executable.Execute(parameters, outputs));
    TensorMap results;
    if (UpdatesState(small_.op)) {
      NPUKIT_ASSIGN_OR_RETURN(results[kFirstResult],
                              Collect(parameters[0], graph.type(0), small.type(0)));
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto& [name, value] = graph.outputs[i];
      NPUKIT_ASSIGN_OR_RETURN(results[name],
                              Collect(outputs[i], graph.type(value), small.type(value)));
    }
    return results;
  }

 private:
  absl::StatusOr<Buffer> Place(int operand) const {
    Tensor value = small_[operand];
    if (operand == spread_.index_operand) {
      std::vector<int32_t> indices = value.ToInts();
      for (int32_t& index : indices)
        index = places_[index / spread_.per_row] * spread_.per_row + index % spread_.per_row;
      value = Tensor::FromInts(value.shape(), indices);
    }
    const TensorType& type = large_[operand].type();
    const bool grows = type != value.type();
    const int64_t pieces = grows ? kSpreadRows : 1;
    const int64_t size = value.type().bytes() / pieces;
    const auto piece = [&](int64_t i) { return value.bytes().subspan(i * size, size); };
    if (small_.operands[operand].kind == Op::kWeight) {
      const auto data = std::make_shared<Tensor>(UntouchedZeros(type));
      for (int64_t i = 0; i < pieces; ++i)
        std::ranges::copy(piece(i), &data->mutable_bytes()[places_[i] * size]);
      return device_.CreateBuffer({.size = type.bytes(), .constant_data = data->bytes().data()},
                                  data);
    }
    NPUKIT_ASSIGN_OR_RETURN(Buffer buffer, device_.CreateBuffer({.size = type.bytes()}));
    for (int64_t i = 0; i < pieces; ++i)
      NPUKIT_RETURN_IF_ERROR(buffer.Write(places_[i] * size, piece(i)));
    return buffer;
  }

  // Reads the rows of a large value that make up the small one.
  absl::StatusOr<Tensor> Collect(const Buffer& buffer, const TensorType& large,
                                 const TensorType& small) const {
    if (large == small) return buffer.ReadTensor(small);
    const int64_t axis = std::ranges::mismatch(large.shape, small.shape).in1 - large.shape.begin();
    const int64_t size =
        NumElements(std::span(small.shape).subspan(axis + 1)) * SizeOf(small.dtype);
    Tensor result = Tensor::Uninitialized(small);
    for (int64_t i = 0; i < small.bytes() / size; ++i) {
      const int64_t row = i / kSpreadRows * large.dim(axis) + places_[i % kSpreadRows];
      NPUKIT_RETURN_IF_ERROR(
          buffer.Read(row * size, result.mutable_bytes().subspan(i * size, size)));
    }
    return result;
  }

  const Spread& spread_;
  OpProblem small_;
  OpProblem large_;
  std::vector<int64_t> places_;
  Device device_;
};

}  // namespace

Case MakeSpreadCase(std::string name, const Spread& spread) {
  return {.name = std::move(name),
          .feature = FeatureOf(spread.recipe_at(kSpreadRows)),
          .run = [spread](const Plugin& plugin, const Trial& trial) -> absl::StatusOr<TensorMap> {
            const Plan plan = PlanOf(spread, trial);
            NPUKIT_RETURN_IF_ERROR(CheckRefusals(plugin, plan, trial));
            if (!plan.within) return TensorMap();
            NPUKIT_ASSIGN_OR_RETURN(Device device, OpenChips(plugin, 1));
            return SpreadRun(spread, plan, trial, std::move(device)).Run();
          },
          .judge = [spread](const Plugin& reference, const Trial& trial,
                            const TensorMap& outputs) -> absl::StatusOr<Judgement> {
            const Plan plan = PlanOf(spread, trial);
            Judgement judgement;
            if (plan.within) {
              NPUKIT_ASSIGN_OR_RETURN(
                  judgement, JudgeOp(reference, SmallProblem(spread, trial), outputs, trial.rules));
            }
            if (!judgement.passed()) {
              absl::StrAppend(
                  &judgement.failure, ". Of ", plan.size, " rows, these were judged: ",
                  ToString(Places(LargestRow(spread, trial.precision), plan.size, trial.seed)));
            }
            return WithSizes(std::move(judgement), plan, trial);
          },
          .stores_samples = true,
          .op = spread.recipe_at(kSpreadRows).op,
          .is_long = true};
}

}  // namespace npukit::conformance
