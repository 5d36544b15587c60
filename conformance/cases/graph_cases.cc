#include "conformance/cases/graph_cases.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "conformance/cases/model_cases.h"
#include "conformance/cases/op_recipe.h"
#include "conformance/judge/row_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"

namespace npukit::conformance {

namespace {

constexpr int kDrawnGraphs = 32;
constexpr int kStepsOfADrawnGraph = 14;

// Every value of a drawn graph is a matrix of one shape, with values of about 1, so any op may
// follow any other. Operands come from the last few values, and so are often used again.
class GraphDrawer {
 public:
  explicit GraphDrawer(const Trial& trial)
      : trial_(trial),
        random_(trial.seed),
        type_{trial.precision,
              {random_.Below(2) == 0 ? 1 : 2 + random_.Below(40), 32 + random_.Below(40)}} {}

  absl::StatusOr<FilledGraph> Draw() && {
    // The judge's measure is the rounding of inner values, so every output needs some before it.
    for (int i = 0; i < 2; ++i)
      values_.push_back(Linear(Linear(Linear(Parameter(Op::kInput, type_.shape)))));
    for (int i = 0; i < kStepsOfADrawnGraph; ++i) values_.push_back(Step());
    for (size_t i = 0; i < values_.size(); ++i) {
      if (std::ranges::count(used_, values_[i]) == 0 || random_.Below(6) == 0)
        builder_.AddOutput(absl::StrCat("value_", i), values_[i]);
    }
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
    return builder_.Add({.op = kind, .type = {type_.dtype, shape}, .name = name});
  }

  ValueId Apply(Op op, std::vector<ValueId> operands, Attributes attributes = {}) {
    return builder_.Add({op, std::move(operands), std::move(attributes), {type_.dtype}});
  }

  ValueId Recent() {
    const int64_t back =
        random_.Below(2) == 0 ? 0 : random_.Below(std::min<int64_t>(4, std::ssize(values_)));
    return used_.emplace_back(values_.end()[-1 - back]);
  }

  ValueId Linear(ValueId x, const char* activation = "none", ValueId bias = kNoValue,
                 ValueId residual = kNoValue) {
    const int64_t width = type_.dim(1);
    return Apply(Op::kLinear,
                 {x, Parameter(Op::kWeight, {width, width}, 1 / std::sqrt(width)), bias, residual},
                 {{"activation", activation}});
  }

  ValueId Step() {
    const ValueId x = Recent();
    const int64_t width = type_.dim(1);
    const auto vector = [&](double mean) { return Parameter(Op::kWeight, {width}, 0.3, mean); };
    const char* activation = std::array{"silu", "gelu", "relu", "tanh"}[random_.Below(4)];
    switch (random_.Below(14)) {
      case 0:
      case 1:
        return Linear(x);
      case 2: {
        const ValueId bias = vector(0);
        return Linear(x, activation, bias, random_.Below(2) == 0 ? Recent() : kNoValue);
      }
      case 3:
        return Apply(Op::kAdd, {x, Recent()});
      case 4:
        return Apply(Op::kSub, {vector(0), x});
      case 5:
        return Apply(random_.Below(2) == 0 ? Op::kAdd : Op::kMul, {x, vector(1)});
      case 6:
        return Apply(Op::kAffine, {x},
                     {{"scale", 0.6 + random_.Below(8) / 10.0}, {"shift", random_.Below(3) / 4.0}});
      case 7:
        return Apply(Op::kActivation, {x}, {{"activation", activation}});
      case 8:
        return Apply(Op::kGated, {x, Parameter(Op::kInput, type_.shape)},
                     {{"activation", activation}});
      case 9:
        return Apply(Op::kRmsNorm, {x, vector(1)}, {{"epsilon", 0.01}});
      case 10:
        return Apply(Op::kLayerNorm, {x, vector(1)}, {{"epsilon", 0.01}});
      case 11: {
        const int64_t cut = 1 + random_.Below(width - 1);
        return Apply(Op::kConcat,
                     {Apply(Op::kSlice, {x}, {{"axis", 1}, {"start", cut}, {"size", width - cut}}),
                      Apply(Op::kSlice, {Recent()}, {{"axis", 1}, {"size", cut}})},
                     {{"axis", 1}});
      }
      case 12:
        return builder_.Reshape(Apply(Op::kTranspose, {x}, {{"perm", Shape{1, 0}}}), type_.shape);
      default: {
        const ValueId scores = Apply(Op::kMatmul, {x, Recent()}, {{"transpose_b", 1}});
        const ValueId weights =
            Apply(Op::kSoftmax, {Apply(Op::kAffine, {scores}, {{"scale", 2.0 / width}})});
        return Apply(Op::kMatmul, {weights, Recent()});
      }
    }
  }

  const Trial& trial_;
  Random random_;
  TensorType type_;
  GraphBuilder builder_{"drawn"};
  FilledGraph program_;
  std::vector<ValueId> values_;
  std::vector<ValueId> used_;
};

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
  for (int i = 0; i < 1300; ++i) {
    const ValueId weight = parameter(Op::kWeight);
    x = builder.Add(
        {Op::kSub,
         {builder.Add({Op::kAdd, {x, weight}, {}, type}), std::exchange(earlier, weight)},
         {},
         type});
    x = builder.Add({Op::kActivation, {x}, {{"activation", "relu"}}, type});
    if (i % 4 == 3) builder.AddOutput(absl::StrCat("value_", i), x);
  }
  NPUKIT_ASSIGN_OR_RETURN(program.graph, std::move(builder).Finish());
  return program;
}

}  // namespace

std::vector<Case> GraphCases() {
  std::vector<Case> cases;
  for (int i = 1; i <= kDrawnGraphs; ++i) {
    cases.push_back(MakeRowJudgedCase(absl::StrCat("drawn/graph/", i), "",
                                      [](const Plugin& plugin, const Trial& trial) {
                                        return RunProgram(plugin, GraphDrawer(trial).Draw());
                                      }));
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
