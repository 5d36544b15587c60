#include <cmath>
#include <limits>
#include <vector>

#include "conformance/judge/departure.h"
#include "conformance/judge/op_judge.h"
#include "conformance/judge/row_judge.h"
#include "conformance/reference/testing.h"
#include "sdk/base/testing.h"
#include "sdk/ir/text.h"
#include "sdk/tensor/layout.h"

namespace npukit::conformance {
namespace {

using testing::HasSubstr;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Plugin TestDevice(const std::string& variant) {
  return {Plugin::Load("conformance/test_devices/libtest_devices.so")->api,
          {.settings = {{"variant", variant}}}};
}

Tensor Vector(const std::vector<float>& values, DType dtype = DType::kF32) {
  return Tensor::FromFloats({std::ssize(values)}, values).As(dtype);
}

TensorMap Y(const Tensor& result) { return {{kFirstResult, result}}; }

bool AcceptsSum(float a, float b, float sum, DType dtype) {
  const OpProblem problem{Op::kAdd, {{Vector({a})}, {Vector({b})}}, {}, dtype};
  return JudgeOp(Reference(), problem, Y(Vector({sum}, dtype)))->passed();
}

TEST(OpJudgeTest, AllowsOneRoundingOfTheResult) {
  // From 256 on, bf16 values are 2 apart.
  EXPECT_TRUE(AcceptsSum(256, 1.1, 258, DType::kBF16));
  EXPECT_FALSE(AcceptsSum(256, 1.1, 256, DType::kBF16));
  EXPECT_TRUE(AcceptsSum(256, 1, 256, DType::kBF16));
  EXPECT_TRUE(AcceptsSum(256, 1, 258, DType::kBF16));
  EXPECT_FALSE(AcceptsSum(1, 1, 2.00001, DType::kF32));
}

TEST(OpJudgeTest, HoldsSpecialValuesToTheReference) {
  EXPECT_FALSE(AcceptsSum(1, 1, NAN, DType::kF32));
  EXPECT_FALSE(AcceptsSum(1, 1, kInfinity, DType::kF32));
  EXPECT_TRUE(AcceptsSum(kInfinity, -kInfinity, NAN, DType::kF32));
  EXPECT_FALSE(AcceptsSum(kInfinity, -kInfinity, 0, DType::kF32));
  EXPECT_TRUE(AcceptsSum(6e4, 6e4, kInfinity, DType::kF16));
  EXPECT_FALSE(AcceptsSum(6e4, 6e4, 65504, DType::kF16));
  EXPECT_FALSE(AcceptsSum(0x1p-20, 0, 0, DType::kF16));
}

TEST(OpJudgeTest, BoundsASumByItsTermsAndTheirNumber) {
  std::vector<float> signs(1000, 1);
  std::fill_n(signs.begin(), 500, -1);
  const OpProblem problem{
      Op::kLinear,
      {{Vector(signs)}, {Vector(std::vector<float>(1000, 1)).Reshaped({1, 1000})}, {}, {}},
      {{"activation", "none"}}};
  ASSERT_OK_AND_ASSIGN(const Judgement judgement,
                       JudgeOp(Reference(), problem, Y(Vector({0.2})), {.suite = 1}));
  EXPECT_NEAR(judgement.bounds[0], 1004 * 0x1p-23 * 1000, 1e-6);
  EXPECT_THAT(judgement.failure, HasSubstr("[0] is 0.2"));
}

// Half of the largest magnitude is 63.5 steps.
TEST(OpJudgeTest, LetsAQuantizerRoundATieEitherWay) {
  for (int units = 128; units < 256; ++units) {
    const float top = static_cast<float>(units) / 32;
    const OpProblem problem{Op::kFakeQuantize,
                            {{Vector({top, top / 2})}, {}},
                            {{"element", "int8"}, {"row_scale", "f32"}}};
    for (const float steps : {61, 63, 64, 66}) {
      EXPECT_EQ(JudgeOp(Reference(), problem, Y(Vector({top, top / 127 * steps})))->passed(),
                steps == 63 || steps == 64)
          << top << " " << steps;
    }
  }
}

Rules Declaring(std::string_view numerics) { return {.numerics = *Numerics::Parse(numerics)}; }

double BoundOfADot(const std::vector<float>& x, const std::vector<float>& w, const Rules& rules) {
  const OpProblem problem{
      Op::kMatmul,
      {{Vector(x).Reshaped({1, std::ssize(x)})}, {Vector(w).Reshaped({std::ssize(w), 1})}},
      {{"transpose_b", 0}}};
  return JudgeOp(Reference(), problem, Y(Vector({0}).Reshaped({1, 1})), rules)->bounds[0];
}

TEST(OpJudgeTest, SumsOfSmallWholeNumbersAndOfZerosAreExact) {
  const std::vector<float> ones(1000, 1);
  // What is left is two steps, and the rounding of a result of 1000 twice over.
  EXPECT_NEAR(BoundOfADot(ones, ones, {}), 2 * 0x1p-23 * 1000 + 0x1p-14, 1e-9);
  EXPECT_GT(BoundOfADot(ones, std::vector<float>(1000, 1.1), {}), 1000 * 0x1p-23 * 1100);
  std::vector<float> sparse(1000);
  sparse[0] = sparse[999] = 1.1;
  EXPECT_LT(BoundOfADot(sparse, ones, {}), 6 * 0x1p-23 * 2.2);
}

TEST(OpJudgeTest, BoundsFollowFromTheDeclaration) {
  // 1 + 2^-10 loses at most 2^-8 at 7 bits, or 2^-7 if it is truncated. 3 loses nothing.
  const float x = 1 + 0x1p-10;
  EXPECT_NEAR(BoundOfADot({x}, {3}, Declaring("operand_bits=7")), 3 * 0x1p-8, 1e-5);
  EXPECT_NEAR(BoundOfADot({x}, {3}, Declaring("operand_bits=7 rounding=toward_zero")), 3 * 0x1p-7,
              1e-5);
  EXPECT_LT(BoundOfADot({x}, {3}, Declaring("operand_bits=10")), 1e-5);
  // Beside 64, it loses up to a step of 64 / 2^7.
  EXPECT_NEAR(BoundOfADot({x, 64}, {3, 0}, Declaring("operand_bits=7 block_size=2")), 1.5, 1e-5);
  // 256 ones fit 7 fraction bits. 257 round at each of them, or at each 16th, and once or twice
  // more.
  const Rules narrow = Declaring("accumulator_bits=7");
  EXPECT_LT(BoundOfADot(std::vector<float>(256, 1), std::vector<float>(256, 1), narrow), 1e-3);
  const std::vector<float> ones(257, 1);
  EXPECT_NEAR(BoundOfADot(ones, ones, narrow), 258 * 0x1p-7 * 257, 0.01);
  EXPECT_NEAR(BoundOfADot(ones, ones, Declaring("accumulator_bits=7 accumulate_every=16")),
              19 * 0x1p-7 * 257, 0.01);
}

TEST(OpJudgeTest, AFunctionIsJudgedWithinItsDeclaredRange) {
  const OpProblem problem{Op::kActivation, {{Vector({0, 9})}}, {{"activation", "tanh"}}};
  const auto accepts = [&](const std::vector<float>& y, std::string_view numerics) {
    return JudgeOp(Reference(), problem, Y(Vector(y)), Declaring(numerics))->passed();
  };
  EXPECT_FALSE(accepts({0.009, 1}, ""));
  EXPECT_TRUE(accepts({0.009, 1}, "tanh_error=0.01"));
  EXPECT_FALSE(accepts({0.011, 1}, "tanh_error=0.01 sigmoid_error=0.03"));
  EXPECT_TRUE(accepts({0, NAN}, "tanh_range=-4:4"));
  EXPECT_FALSE(accepts({NAN, 1}, "tanh_range=-4:4"));
}

TEST(OpJudgeTest, JudgesASampleAsItJudgesTheWhole) {
  const Tensor ones = Vector(std::vector<float>(50'000, 1));
  const OpProblem problem{Op::kAdd, {{ones}, {ones}}};
  std::vector<float> sums(50'000, 2);
  const TensorMap sample = SampleResults(Y(Vector(sums)));
  EXPECT_LT(sample.begin()->second.elements(), 1100);
  EXPECT_TRUE(JudgeOp(Reference(), problem, sample)->passed());
  EXPECT_FALSE(JudgeOp(Reference(), problem, sample, {.suite = 1})->passed());
  sums.back() = 0;
  EXPECT_FALSE(JudgeOp(Reference(), problem, SampleResults(Y(Vector(sums))))->passed());
}

TEST(OpJudgeTest, WantsMovedBitsAndTheDeclaredType) {
  const OpProblem problem{Op::kReshape, {{Vector({-0.0})}}, {{"shape", Shape{1}}}};
  EXPECT_TRUE(JudgeOp(Reference(), problem, Y(Vector({-0.0})))->passed());
  EXPECT_FALSE(JudgeOp(Reference(), problem, Y(Vector({0})))->passed());
  EXPECT_THAT(JudgeOp(Reference(), problem, {})->failure, HasSubstr("not f32[1]"));
}

// Two rows that are scaled down, normalised and rounded.
absl::StatusOr<TensorMap> SmallModel(const Plugin& plugin) {
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, ParseGraph(R"(graph "small" {
    %x = input() "x" : f32[2,18]
    %gain = weight() "gain" : f32[18]
    %small = affine(%x) {scale=0.001} : bf16[2,18]
    %normal = rms_norm(%small, %gain) {epsilon=1e-6} "final_norm" : bf16[2,18]
    %y = cast(%normal) : f32[2,18]
    output "logits" = %y
  })"));
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  std::vector<float> x(36);
  for (int i = 0; i < 18; ++i) x[i] = 100 + 35 * i, x[18 + i] = 1 + i / 8.f;
  return RunGraph(
      device, graph,
      {{"x", Vector(x).Reshaped({2, 18})}, {"gain", Vector(std::vector<float>(18, 1))}});
}

TEST(RowJudgeTest, FindsTheRowThatDeparts) {
  const auto judge = [](const TensorMap& outputs) {
    return *JudgeRows(Reference(), SmallModel, DType::kBF16, outputs);
  };
  TensorMap outputs = *SmallModel(TestDevice("forward_sums"));
  const Judgement honest = judge(outputs);
  EXPECT_EQ(honest.failure, "");
  ASSERT_TRUE(honest.agreement.has_value());
  EXPECT_EQ(honest.agreement->top1, 1);
  EXPECT_LT(honest.agreement->max_kl, 1e-4);
  EXPECT_THAT(judge(*SmallModel(TestDevice("rms_norm_wrong_epsilon"))).failure, HasSubstr("row 1"));
  outputs["logits"].mutable_values<float>()[0] = NAN;
  EXPECT_THAT(judge(outputs).failure, HasSubstr("row 0 of logits has a NaN"));
  EXPECT_THAT(judge({}).failure, HasSubstr("no logits"));
}

// 1.005 lies below 1.006, but rounds up to 1.0078125 in bf16. So only rounding lifts row 0 from
// zero.
absl::StatusOr<TensorMap> DeadChannel(const Plugin& plugin) {
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, ParseGraph(R"(graph "dead" {
    %x = input() "x" : f32[2,18]
    %narrow = affine(%x) {scale=1} : bf16[2,18]
    %shifted = affine(%narrow) {scale=1, shift=-1.006} : bf16[2,18]
    %active = activation(%shifted) {activation="relu"} : bf16[2,18]
    %y = cast(%active) : f32[2,18]
    output "features" = %y
  })"));
  NPUKIT_ASSIGN_OR_RETURN(const Device device, Device::Open(plugin));
  std::vector<float> x(36, 1.005f);
  for (int i = 0; i < 18; ++i) x[18 + i] = 2 + i / 7.f;
  return RunGraph(device, graph, {{"x", Vector(x).Reshaped({2, 18})}});
}

TEST(RowJudgeTest, MeasuresARowOfZerosAgainstTheOthers) {
  ASSERT_OK_AND_ASSIGN(TensorMap outputs, DeadChannel(TestDevice("forward_sums")));
  ASSERT_GT(outputs["features"].mutable_values<float>()[0], 0);
  ASSERT_OK_AND_ASSIGN(const Judgement honest,
                       JudgeRows(Reference(), DeadChannel, DType::kBF16, outputs));
  EXPECT_EQ(honest.failure, "");
  outputs["features"].mutable_values<float>()[0] = 0.5f;
  EXPECT_THAT(JudgeRows(Reference(), DeadChannel, DType::kBF16, outputs)->failure,
              HasSubstr("row 0"));
}

TEST(RowJudgeTest, TakesThePixelsOfAFeatureMapAsRows) {
  const auto two_pixels = [](const Plugin& plugin) -> absl::StatusOr<TensorMap> {
    NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, SmallModel(plugin));
    const Tensor channels = Transpose(outputs["logits"], std::vector<int64_t>{1, 0});
    return TensorMap{{"sample", channels.Reshaped({1, 18, 1, 2})}};
  };
  ASSERT_OK_AND_ASSIGN(TensorMap outputs, two_pixels(TestDevice("forward_sums")));
  EXPECT_EQ(JudgeRows(Reference(), two_pixels, DType::kBF16, outputs)->failure, "");
  outputs["sample"].mutable_values<float>()[1] += 1;
  EXPECT_THAT(JudgeRows(Reference(), two_pixels, DType::kBF16, outputs)->failure,
              HasSubstr("row 1 "));
}

TEST(DepartureTest, NamesTheOpAndGivesItsReproducer) {
  EXPECT_FALSE(FindDeparture(TestDevice("fused"), Reference(), SmallModel)->has_value());
  const Plugin faulty = TestDevice("rms_norm_wrong_epsilon");
  ASSERT_OK_AND_ASSIGN(const auto departure, FindDeparture(faulty, Reference(), SmallModel));
  ASSERT_TRUE(departure.has_value());
  EXPECT_THAT(departure->place, HasSubstr("%3 \"final_norm\""));

  const std::string directory = MakeScratchDirectory();
  ASSERT_OK(SaveProblem(departure->problem, directory));
  ASSERT_OK_AND_ASSIGN(const OpProblem problem, LoadProblem(directory));
  EXPECT_EQ(problem.op, Op::kRmsNorm);
  EXPECT_FALSE(JudgeOp(Reference(), problem, *SolveGuarded(faulty, problem))->passed());
  EXPECT_TRUE(JudgeOp(Reference(), problem, *SolveGuarded(Reference(), problem))->passed());
}

}  // namespace

}  // namespace npukit::conformance
