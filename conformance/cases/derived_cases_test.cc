#include "conformance/cases/derived_cases.h"

#include <map>
#include <set>

#include "conformance/cases/op_case.h"
#include "conformance/cases/plan.h"
#include "conformance/cases/size_cases.h"
#include "sdk/base/testing.h"
#include "sdk/ir/ops.h"

namespace npukit::conformance {

namespace {

// A new op, or a new attribute, fails here until its family's file says how to vary it.
TEST(DerivedCasesTest, EveryAttributeOfEveryOpTakesSeveralValues) {
  std::map<std::pair<Op, std::string>, std::set<Attribute>> seen;
  std::set<Op> ops;
  for (const OpSpace& space : OpSpaces()) {
    ops.insert(space.op);
    for (const Point& point : PairwisePoints(space)) {
      for (const auto& [name, value] :
           SketchProblem(space.RecipeAt(point), DType::kBF16).attributes)
        seen[{space.op, name}].insert(value);
    }
  }
  for (const OpDefinition& definition : AllOps()) {
    if (!Computes(definition.op)) continue;
    EXPECT_TRUE(ops.contains(definition.op)) << definition.name << " has no space";
    for (const AttributeDefinition& attribute : definition.attributes) {
      const size_t values = seen[{definition.op, std::string(attribute.name)}].size();
      EXPECT_GE(values, attribute.name == "chips" ? 1 : 2)
          << definition.name << " " << attribute.name;
    }
  }
}

TEST(DerivedCasesTest, EveryPairOfLevelsMeets) {
  for (const OpSpace& space : OpSpaces()) {
    std::map<std::string, size_t> counts;
    for (const Factor& factor : space.factors) counts[factor.name] = factor.levels.size();
    for (const Dimension& each : space.dimensions)
      counts["size of " + each.name] = each.usual == each.step ? 1 : 2;
    std::map<std::pair<std::string, std::string>, std::set<std::string>> met;
    for (const Point& point : PairwisePoints(space)) {
      auto levels = point.levels;
      for (const auto& [name, size] : point.sizes) levels["size of " + name] = std::to_string(size);
      for (const auto& [a, x] : levels) {
        for (const auto& [b, y] : levels) met[{a, b}].insert(absl::StrCat(x, " ", y));
      }
    }
    for (const auto& [pair, combinations] : met) {
      if (pair.first == pair.second) continue;
      EXPECT_EQ(combinations.size(), counts[pair.first] * counts[pair.second])
          << space.Name() << ": " << pair.first << ", " << pair.second;
    }
  }
}

TEST(DerivedCasesTest, TheSeedDrawsTheSizes) {
  const std::vector<Case> cases = DerivedCases();
  const Case& drawn = *std::ranges::find(cases, "drawn/linear/1", &Case::name);
  std::set<Shape> shapes;
  for (uint64_t seed = 0; seed < 8; ++seed)
    shapes.insert(drawn.problem({.seed = seed}).value_or(OpProblem())[1].shape());
  EXPECT_GE(shapes.size(), 6);
}

TEST(DerivedCasesTest, ALadderEndsPastTheReach) {
  std::vector<int64_t> sizes;
  for (const Rung& rung : LadderOf({"keys", 37, 5, 131072, 2})) sizes.push_back(rung.size);
  EXPECT_THAT(sizes, testing::ElementsAre(322, 2562, 40962, 81922, 131072, 163842));
}

TEST(DerivedCasesTest, APlanStopsAtTheLimitAndAtTheMemory) {
  const auto table = [](int64_t rows) -> OpRecipe {
    return {Op::kGather, "", {Weight({rows, 4}), Indices({1}, {0})}};
  };
  Trial trial{.precision = DType::kF32, .limits = *Limits::Parse("table_rows=5000")};
  const Plan limited = PlanFor(table, 9000, 1, trial, 1 << 20);
  EXPECT_EQ(limited.size, 5000);
  ASSERT_EQ(limited.beyond.size(), 2);
  EXPECT_EQ(SizesOf(limited.beyond[0], DType::kF32).at("table_rows"), 5001);
  // The table, one index and one row, each with its guard.
  const Plan cramped = PlanFor(table, 9000, 1, trial, 1000 * 16 + 4 + 16 + 3 * kGuardBytes);
  EXPECT_EQ(cramped.size, 1000);
  EXPECT_TRUE(cramped.beyond.empty());
}

}  // namespace

}  // namespace npukit::conformance
