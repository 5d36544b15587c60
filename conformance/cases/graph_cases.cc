#include "conformance/cases/graph_cases.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "conformance/cases/model_cases.h"
#include "conformance/cases/op_recipe.h"
#include "conformance/judge/row_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"

namespace npukit::conformance {

namespace {

// What a compiler may fuse with its neighbour. Those from kConv on need the feature `convolution`.
enum class Step : uint8_t {
  kLinear,
  kBiasedLinear,
  kResidualLinear,
  kAdd,
  kSub,
  kMul,
  kAffine,
  kActivation,
  kGated,
  kRmsNorm,
  kLayerNorm,
  kSoftmax,
  kMatmul,
  kTranspose,
  kSlice,
  kPad,
  kConv,
  kBatchNorm,
  kGroupNorm,
  kPool,
  kUpsample,
  kCount
};

// Most steps have two variants, such as a maximum and a mean. Two bits choose those of a pair.
struct Pair {
  Step first;
  Step second;
  int variants;
};

using Pairs = std::vector<Pair>;
constexpr size_t kPairsOfAGraph = 12;

enum class Form : uint8_t { kVector, kMatrix, kCube, kImage };

// A graph in which each pair of steps occurs with nothing between. Their inputs are a few values
// that are used again and again, and some of the values between them are outputs too.
class GraphDrawer {
 public:
  GraphDrawer(const Trial& trial, Form form) : trial_(trial), random_(trial.seed) {
    const int64_t side = form == Form::kImage  ? 6 + random_.Below(3)
                         : form == Form::kCube ? 9 + random_.Below(4)
                                               : 24 + random_.Below(48);
    shape_ = form == Form::kImage  ? Shape{1, side, side, side}
             : form == Form::kCube ? Shape{side, side, side}
                                   : Shape{form == Form::kVector ? 1 : 2 + random_.Below(20), side};
  }

  absl::StatusOr<FilledGraph> Draw(const Pairs& pairs) && {
    // The judge's measure is the rounding of inner values, so every output needs some before it.
    for (int i = 0; i < 2; ++i)
      shared_.push_back(Linear(Linear(Linear(Parameter(Op::kInput, shape_)))));
    for (const auto& [first, second, variants] : pairs) {
      const ValueId x = Like(shape_);
      Output(Take(second, Take(first, x, variants & 1), variants & 2));
      if (first == second && (first == Step::kSlice || first == Step::kPad)) {
        // Two along one axis can be joined into one.
        const int64_t axis = std::ssize(shape_) - 1;
        Output(Take(second, Take(first, x, true, axis), true, axis));
      }
      if (first == second && first == Step::kTranspose && shape_.size() == 3) {
        // Drawn ones often commute, and then the order in which they are joined does not show.
        const ValueId rotated = Apply(Op::kTranspose, {x}, {{"perm", Shape{1, 2, 0}}});
        Output(Apply(Op::kTranspose, {rotated}, {{"perm", Shape{0, 2, 1}}}));
      }
      if (first == Step::kResidualLinear && shape_.size() == 2) {
        // As a hidden state that is returned, it has one reader and must outlive it.
        const ValueId returned = Take(first, x, false);
        Output(Take(second, returned, variants & 2));
        builder_.AddOutput(absl::StrCat("value_", outputs_++), returned);
      }
      if (random_.Below(3) > 0) continue;
      // A twin on the same operand is no common subexpression, and its value has two readers.
      const ValueId twin = Take(first, x, random_.Below(2));
      Output(Take(second, twin, variants & 2));
      Output(twin);
    }
    builder_.AddOutput("shared", shared_[0]);
    NPUKIT_ASSIGN_OR_RETURN(program_.graph, std::move(builder_).Finish());
    return std::move(program_);
  }

 private:
  ValueId Parameter(Op kind, const Shape& shape, double deviation = 1, double mean = 0) {
    const OpRecipe recipe{.operands = {Input(shape, deviation, mean)}};
    const std::string name = absl::StrCat("parameter_", program_.parameters.size());
    Trial own = trial_;
    own.seed += 1 + program_.parameters.size();
    program_.parameters[name] = DrawProblem(recipe, own)[0];
    return builder_.Add({.op = kind, .type = {trial_.precision, shape}, .name = name});
  }

  ValueId Apply(Op op, std::vector<ValueId> operands, Attributes attributes = {}) {
    return builder_.Add({op, std::move(operands), std::move(attributes), {trial_.precision}});
  }

  ValueId Like(const Shape& shape) {
    return shape == shape_ ? shared_[random_.Below(2)] : Parameter(Op::kInput, shape);
  }

  ValueId Linear(ValueId x, Attributes attributes = {}, ValueId bias = kNoValue,
                 ValueId residual = kNoValue) {
    const int64_t width = builder_.type(x).dim(-1);
    return Apply(Op::kLinear,
                 {x, Parameter(Op::kWeight, {width, width}, 1 / std::sqrt(width)), bias, residual},
                 std::move(attributes));
  }

  // A last product spreads the error of a few elements over rows that are long enough to judge.
  void Output(ValueId x) {
    const TensorType type = builder_.type(x);
    const int64_t depth = type.elements() / type.dim(type.rank() == 4 ? 1 : 0);
    const bool whole = depth < kLeastRowWidth;
    const ValueId rows =
        builder_.Reshape(x, {whole ? 1 : type.elements() / depth, whole ? type.elements() : depth});
    const int64_t width = builder_.type(rows).dim(1);
    builder_.AddOutput(absl::StrCat("value_", outputs_++),
                       Apply(Op::kLinear, {rows, Parameter(Op::kWeight, {2 * kLeastRowWidth, width},
                                                           1 / std::sqrt(width))}));
  }

  ValueId Take(Step step, ValueId x, bool variant, std::optional<int64_t> along = {}) {
    const Shape shape = builder_.type(x).shape;
    const int64_t rank = std::ssize(shape);
    const int64_t width = shape.back();
    const Attributes activation = {
        {"activation", std::array{"silu", "gelu", "relu", "tanh"}[random_.Below(4)]}};
    const Attributes epsilon = {{"epsilon", random_.Below(2) == 0 ? 0.01 : 0.2}};
    // An axis that is longer than 1, and for an image, mostly its height or width.
    const int64_t axis = along.has_value()   ? *along
                         : rank == 4         ? 1 + random_.Below(variant ? 2 : 3)
                         : shape[0] == 1     ? 1
                         : shape.back() == 1 ? 0
                                             : random_.Below(rank);
    const auto vector = [&](double mean) { return Parameter(Op::kWeight, {width}, 0.25, mean); };
    switch (step) {
      case Step::kLinear:
        return Linear(x);
      case Step::kBiasedLinear:
        return Linear(x, variant ? activation : Attributes(), vector(0));
      case Step::kResidualLinear:
        return Linear(x, {}, kNoValue, Like(shape));
      case Step::kAdd:
      case Step::kSub:
      case Step::kMul: {
        std::vector<ValueId> operands = {x, variant ? vector(1) : Like(shape)};
        // A value less itself is zero, and what follows from it has no rounding to measure by.
        if (step == Step::kSub && operands[1] == x) operands[1] = shared_[x == shared_[0]];
        if (random_.Below(2) == 0) std::swap(operands[0], operands[1]);
        return Apply(step == Step::kAdd   ? Op::kAdd
                     : step == Step::kSub ? Op::kSub
                                          : Op::kMul,
                     operands);
      }
      case Step::kAffine:
        return Apply(Op::kAffine, {x},
                     {{"scale", variant ? 1.3 : -0.7}, {"shift", random_.Below(4) / 4.0}});
      case Step::kActivation:
        return Apply(Op::kActivation, {x}, activation);
      case Step::kGated:
        return variant ? Apply(Op::kGated, {x, Like(shape)}, activation)
                       : Apply(Op::kGated, {Like(shape), x}, activation);
      case Step::kRmsNorm:
        return Apply(Op::kRmsNorm, {x, vector(1)}, epsilon);
      case Step::kLayerNorm:
        return Apply(Op::kLayerNorm, {x, vector(1), vector(0)}, epsilon);
      case Step::kSoftmax:
        return Apply(Op::kSoftmax, {x});
      case Step::kMatmul: {
        Shape other = shape;
        other[rank - 2] = width;
        return Apply(Op::kMatmul, {x, Parameter(Op::kInput, other, 1 / std::sqrt(width))},
                     {{"transpose_b", int64_t{variant}}});
      }
      case Step::kTranspose: {
        // The batch of an image stays first, and a vector stays a row.
        const int64_t kept = shape[0] == 1;
        Shape perm(kept, 0);
        for (const int32_t moved : random_.Permutation(rank - kept)) perm.push_back(kept + moved);
        if (std::ranges::is_sorted(perm)) std::reverse(perm.begin() + kept, perm.end());
        return Apply(Op::kTranspose, {x}, {{"perm", perm}});
      }
      case Step::kSlice:
        return Apply(Op::kSlice, {x},
                     {{"axis", axis},
                      {"start", int64_t{variant && shape[axis] > 2}},
                      {"size", shape[axis] - (shape[axis] > 2)}});
      case Step::kPad:
        return Apply(Op::kPad, {x}, {{"axis", axis}, {"before", int64_t{variant}}, {"after", 1}});
      case Step::kConv:
        return Apply(Op::kConv,
                     {x, Parameter(Op::kWeight, {width, 3, 3, width}, 1 / std::sqrt(9 * width)),
                      random_.Below(2) == 0 ? vector(0) : kNoValue},
                     {{"padding", Shape(4, variant)}});
      case Step::kBatchNorm:
        return Apply(Op::kBatchNorm, {x, vector(1), vector(0), vector(0), vector(1)}, epsilon);
      case Step::kGroupNorm:
        return Apply(Op::kGroupNorm, {x, vector(1), vector(0)},
                     {*epsilon.begin(), {"groups", variant ? 1 : width}});
      case Step::kPool:
        return Apply(Op::kPool, {x},
                     {{"reduction", variant ? "max" : "mean"}, {"window", Shape{2, 2}}});
      default:
        return Apply(Op::kUpsample, {x}, {{"size", Shape{2 * shape[1], 2 * shape[2]}}});
    }
  }

  const Trial& trial_;
  Random random_;
  Shape shape_;
  GraphBuilder builder_{"drawn"};
  FilledGraph program_;
  std::vector<ValueId> shared_;
  int outputs_ = 0;
};

// Every pair of the steps that the form allows, a graph's worth at a time. Images take only the
// pairs that need them, in all four variants; the other forms have one each.
std::vector<Pairs> AllPairs(Form form) {
  const int general = static_cast<int>(Step::kConv);
  const int count = form == Form::kImage ? static_cast<int>(Step::kCount) : general;
  std::vector<Pairs> graphs(1);
  for (int i = 0; i < count * count * (form == Form::kImage ? 4 : 1); ++i) {
    const int first = i / count % count;
    const int second = i % count;
    if (form == Form::kImage && std::max(first, second) < general) continue;
    if (graphs.back().size() == kPairsOfAGraph) graphs.emplace_back();
    graphs.back().push_back({static_cast<Step>(first), static_cast<Step>(second),
                             (i / (count * count) + static_cast<int>(form) + first + second) % 4});
  }
  return graphs;
}

absl::StatusOr<TensorMap> RunProgram(const Plugin& plugin,
                                     const absl::StatusOr<FilledGraph>& program) {
  NPUKIT_RETURN_IF_ERROR(program.status());
  NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenChips(plugin, 1));
  return RunGraph(device, program->graph, program->parameters);
}

// A chain that adds and takes away whole numbers, which every device does exactly. It has about
// the 5,000 nodes, 1,300 weights and 300 outputs of a model of 126 layers with its hidden states.
absl::StatusOr<FilledGraph> LongChain(const Trial& trial) {
  Random random(trial.seed);
  const TensorType type{trial.precision, {kLeastRowWidth}};
  GraphBuilder builder("chain");
  FilledGraph program;
  const auto parameter = [&](Op kind) {
    const std::string name = absl::StrCat("parameter_", program.parameters.size());
    std::vector<float> values(type.elements());
    for (float& value : values) value = random.Below(60);
    program.parameters[name] = Tensor::FromFloats(type.shape, values).As(type.dtype);
    return builder.Add({.op = kind, .type = type, .name = name});
  };
  ValueId x = parameter(Op::kInput);
  ValueId earlier = parameter(Op::kWeight);
  x = builder.Add({Op::kAdd, {x, earlier}, {}, type});
  // As the skip connections of a UNet, these are not read until the end.
  std::vector<ValueId> skipped;
  for (int i = 0; i < 1300; ++i) {
    if (i % 300 == 0) skipped.push_back(builder.Add({Op::kSub, {x, earlier}, {}, type}));
    if (i % 300 == 1) skipped.push_back(builder.Add({Op::kSub, {earlier, x}, {}, type}));
    const ValueId weight = parameter(Op::kWeight);
    x = builder.Add(
        {Op::kSub,
         {builder.Add({Op::kAdd, {x, weight}, {}, type}), std::exchange(earlier, weight)},
         {},
         type});
    x = builder.Add({Op::kActivation, {x}, {{"activation", "relu"}}, type});
    if (i % 4 == 3) builder.AddOutput(absl::StrCat("value_", i), x);
  }
  for (const ValueId value : skipped)
    builder.AddOutput(absl::StrCat("skipped_", value),
                      builder.Add({Op::kAdd, {x, value}, {}, type}));
  NPUKIT_ASSIGN_OR_RETURN(program.graph, std::move(builder).Finish());
  return program;
}

}  // namespace

std::vector<Case> GraphCases() {
  std::vector<Case> cases;
  for (const auto& [form, name] : {std::pair{Form::kVector, "vector"},
                                   {Form::kMatrix, "matrix"},
                                   {Form::kCube, "cube"},
                                   {Form::kImage, "image"}}) {
    const std::vector<Pairs> graphs = AllPairs(form);
    for (size_t i = 0; i < graphs.size(); ++i) {
      cases.push_back(MakeRowJudgedCase(
          absl::StrCat("drawn/graph/", name, "_", i + 1), form == Form::kImage ? "convolution" : "",
          [form = form, pairs = graphs[i]](const Plugin& plugin, const Trial& trial) {
            return RunProgram(plugin, GraphDrawer(trial, form).Draw(pairs));
          }));
    }
  }
  Case chain =
      MakeRowJudgedCase("size/graph/nodes", "", [](const Plugin& plugin, const Trial& trial) {
        return RunProgram(plugin, LongChain(trial));
      });
  chain.judge = [run = chain.run](const Plugin& reference, const Trial& trial,
                                  const TensorMap& outputs) {
    // No numerics excuse an error here.
    return JudgeRows(reference, [&](const Plugin& on) { return run(on, trial); }, trial.precision,
                     outputs, {.suite = 1});
  };
  cases.push_back(std::move(chain));
  return cases;
}

}  // namespace npukit::conformance
