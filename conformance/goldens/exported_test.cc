// Exported programs against PyTorch, transformers and diffusers.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <iostream>

#include "conformance/goldens/exported_golden.h"
#include "conformance/goldens/golden.h"
#include "sdk/base/file.h"
#include "sdk/base/testing.h"
#include "sdk/frontend/torch_export.h"
#include "sdk/ir/ops.h"
#include "sdk/ir/text.h"
#include "sdk/runtime/program.h"

namespace npukit {
namespace {

absl::StatusOr<Package> Compile(const std::string& path, Precision precision = Precision::kFp32) {
  NPUKIT_ASSIGN_OR_RETURN(const ExportedProgram exported, ExportedProgram::Open(path));
  return exported.Compile({.decoder = {.precision = precision}});
}

absl::StatusOr<TensorMap> RunOn(const Plugin& device, const Package& package,
                                const TensorMap& inputs) {
  NPUKIT_ASSIGN_OR_RETURN(const Program program, Program::Load(package, device));
  return program.Run(inputs);
}

class ExportedTest : public testing::TestWithParam<ExportedGolden> {};

TEST_P(ExportedTest, TheSavedPackageMatchesOnTheSimulator) {
  ASSERT_OK_AND_ASSIGN(const Package compiled, Compile(GetParam().path));
  const std::string folder = JoinPath(MakeScratchDirectory(), "package");
  ASSERT_OK(compiled.Save(folder));
  ASSERT_OK_AND_ASSIGN(const Package package, Package::Open(folder));
  ASSERT_OK_AND_ASSIGN(const auto outputs, RunOn(CheckedSimulator(), package, GetParam().inputs));
  std::cout << "error " << ExpectOutputsNear(outputs, GetParam().outputs, kFp32Bound) << '\n';
}

TEST_P(ExportedTest, TheReferenceMatches) {
  ASSERT_OK_AND_ASSIGN(const Plugin reference,
                       Plugin::Load("conformance/reference/libnpukit_reference.so"));
  ASSERT_OK_AND_ASSIGN(const Package package, Compile(GetParam().path));
  ASSERT_OK_AND_ASSIGN(const auto outputs, RunOn(reference, package, GetParam().inputs));
  ExpectOutputsNear(outputs, GetParam().outputs, kFp32Bound);
}

// A mask that overflows, or an index that is rounded, gives NaN or an error near 1. Rounding gives
// a few units of the last place, which is 2^-8 or 2^-11, for each layer.
TEST_P(ExportedTest, SixteenBitsOnlyRound) {
  for (const auto& [precision, unit] :
       {std::pair(Precision::kBf16, 0x1p-8), std::pair(Precision::kFp16, 0x1p-11)}) {
    ASSERT_OK_AND_ASSIGN(const Package package, Compile(GetParam().path, precision));
    ASSERT_OK_AND_ASSIGN(const auto outputs, RunOn(CheckedSimulator(), package, GetParam().inputs));
    ExpectOutputsNear(outputs, GetParam().outputs, 32 * unit);
  }
}

TEST_P(ExportedTest, PatternsBecomeFusedOps) {
  ASSERT_OK_AND_ASSIGN(const Package package, Compile(GetParam().path));
  const Json& counts = GetParam().fields["ops"];
  for (const std::string& op : counts.keys()) {
    const auto name = [](const Node& node) { return NameOf(node.op); };
    EXPECT_EQ(std::ranges::count(package.program->graphs[0].nodes, op, name), counts[op].as_int())
        << op;
  }
}

INSTANTIATE_TEST_SUITE_P(
    , ExportedTest, testing::ValuesIn(LoadExportedGoldens({"exported", "selection", "diffusion"})),
    testing::PrintToStringParamName());

// The example plug-in knows op set 1, and has no optional feature.
TEST(DeviceWithoutSelectTest, IsRightOnFiniteValuesAndRefusesToLeakANan) {
  ASSERT_OK_AND_ASSIGN(const Plugin example, Plugin::Load("conformance/example/libexample.so"));
  const Graph graph = ParseGraph(R"(graph "forward" {
      %c = input() "c" : f32[4]
      %x = input() "x" : f32[4]
      %fill = weight() "fill" : f32[1,1]
      %y = select(%c, %x, %fill) : f32[1,4]
      output "y" = %y })")
                          .value();
  const auto run = [&](const std::vector<float>& x, float fill) {
    const Module module{{graph}, {{"fill", Weight::Of(Tensor::FromFloats({1, 1}, {&fill, 1}))}}};
    const std::vector<float> condition = {1e-20, 0, -3, INFINITY};
    return RunOn(example, {.program = module},
                 {{"c", Tensor::FromFloats({4}, condition)}, {"x", Tensor::FromFloats({4}, x)}});
  };
  for (const float fill : {0.3f, -FLT_MAX, -INFINITY}) {
    ASSERT_OK_AND_ASSIGN(const TensorMap outputs, run({0.1, 2, 3, 4e9}, fill));
    ASSERT_EQ(outputs.size(), 1);
    EXPECT_THAT(outputs.at("y").ToFloats(), testing::ElementsAre(0.1f, fill, fill, 4e9f));
  }
  EXPECT_ERROR(run({1, NAN, 3, 4}, 0), "does not declare the op `select`");
  EXPECT_ERROR(run({1, 2, INFINITY, 4}, 0), "does not declare the op `select`");
}

TEST(GuardsTest, RefuseWhatWouldNotBePyTorchsResult) {
  ASSERT_OK_AND_ASSIGN(const Package package,
                       Compile("conformance/goldens/data/exported/guarded.pt2", Precision::kBf16));
  const auto run = [&](int32_t number, int32_t row, int32_t column) {
    return RunOn(CheckedSimulator(), package,
                 {{"ids", Tensor::FromInts({3, 2}, std::vector{number, 0, row, 0, column, 0})},
                  {"table", Tensor::Zeros({DType::kF32, {3, 8}})}});
  };
  EXPECT_OK(run(5'000'001, -3, 7));
  EXPECT_ERROR(run(6'000'001, 0, 0), "an integer of 2^24 or more");
  for (const auto& [row, column] : {std::pair(3, 0), {-4, 0}, {0, 8}, {0, -1}})
    EXPECT_ERROR(run(1, row, column), "an index outside its axis");
}

class ProgramTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK_AND_ASSIGN(package_, Compile("conformance/goldens/data/exported/stored.pt2"));
  }

  absl::StatusOr<TensorMap> RunWith(const TensorMap& inputs) const {
    return RunOn(CheckedSimulator(), package_, inputs);
  }

  static Tensor Ids(int32_t last) {
    return Tensor::FromInts({2, 3}, std::vector<int32_t>{0, 1, 2, 3, 4, last});
  }

  Package package_;
};

TEST_F(ProgramTest, ListsItsPorts) {
  ASSERT_OK_AND_ASSIGN(const Program program, Program::Load(package_, CheckedSimulator()));
  std::vector<std::string> ports;
  for (const auto& side : {program.inputs(), program.outputs()}) {
    for (const auto& [name, type] : side) ports.push_back(name + " " + ToString(type));
  }
  EXPECT_THAT(ports,
              testing::ElementsAre("ids i32[2,3]", "logits f32[2,3,9]", "nested_ids_0 f32[2,3]"));
}

TEST_F(ProgramTest, TakesAnyIntegersAndKeepsEarlierResults) {
  ASSERT_OK_AND_ASSIGN(const Program program, Program::Load(package_, CheckedSimulator()));
  ASSERT_OK_AND_ASSIGN(const TensorMap first, program.Run({{"ids", Ids(8).As(DType::kU8)}}));
  ASSERT_OK_AND_ASSIGN(const TensorMap second, program.Run({{"ids", Ids(7).As(DType::kI64)}}));
  EXPECT_THAT(first.at("nested_ids_0").ToFloats(), testing::ElementsAre(1, 2, 3, 4, 5, 9));
  EXPECT_EQ(second.at("nested_ids_0").ToFloats().back(), 8);
}

TEST_F(ProgramTest, NamesAWrongInput) {
  EXPECT_ERROR(RunWith({}), "`ids` is missing; the inputs are `ids` i32[2,3]");
  EXPECT_ERROR(RunWith({{"ids", Ids(5)}, {"mask", Ids(5)}}), "there is no input `mask`");
  EXPECT_ERROR(RunWith({{"ids", Ids(5).Reshaped({3, 2})}}), "`ids` is i32[3,2]");
  EXPECT_ERROR(RunWith({{"ids", Ids(5).As(DType::kF32)}}), "`ids` is f32[2,3]");
}

TEST_F(ProgramTest, RefusesAnIndexOutsideItsTable) {
  EXPECT_ERROR(RunWith({{"ids", Ids(9)}}), "`ids` holds 9; it must be from 0 to 8");
  EXPECT_ERROR(RunWith({{"ids", Ids(-1)}}), "`ids` holds -1");
}

TEST_F(ProgramTest, RefusesAPackageOfSeveralGraphs) {
  EXPECT_ERROR(Program::Load(Package{.model_type = "llama"}, CheckedSimulator()),
               "does not run in one pass");
}

TEST_F(ProgramTest, StoresTiedWeightsOnce) {
  const auto is_table = [](const auto& entry) { return entry.second.type.elements() == 9 * 4; };
  EXPECT_EQ(std::ranges::count_if(package_.program->weights, is_table), 1);
}

}  // namespace
}  // namespace npukit
