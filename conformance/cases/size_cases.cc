#include "conformance/cases/size_cases.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "absl/strings/str_cat.h"
#include "conformance/cases/op_case.h"
#include "conformance/cases/plan.h"
#include "conformance/cases/spread.h"

namespace npukit::conformance {

namespace {

using enum Op;

// Up to this size, the other dimensions of a rung keep their usual sizes.
constexpr int64_t kCheapSize = 400;

constexpr int64_t kLargeElements = 5 << 22;
constexpr int64_t kHugeElements = int64_t{9} << 27;
constexpr int64_t kHugeBytes = int64_t{9} << 29;

// A round rung has the plainest form, with no optional operand and one query where that is not the
// dimension that grows. The others have every operand, and the seed picks their other levels. No
// activation hides their sums.
Point PointOf(const OpSpace& space, const Dimension& growing, const Rung& rung, uint64_t seed) {
  Point point = space.PointAt(rung.size <= kCheapSize && growing.cost < 2 ? &Dimension::usual
                                                                          : &Dimension::lean);
  point.whole = true;
  point.seed = seed;
  const bool is_round = !rung.name.starts_with("past");
  const bool sums = point.sizes.contains("depth");
  Random random(~seed);
  for (const Factor& factor : space.factors) {
    std::string& level = point.levels[factor.name];
    if (level == kPresent) {
      level = is_round ? kAbsent : kPresent;
    } else if (factor.name == kTypes) {
      if (sums && !is_round) level = kWideResult;
    } else if (!is_round && !(sums && factor.name == "activation")) {
      level = factor.levels[random.Below(std::ssize(factor.levels))];
    }
  }
  for (const char* queries : {"queries", "rows"}) {
    if (is_round && sums && point.sizes.contains(queries)) point.sizes[queries] = 1;
  }
  return point;
}

void AddLadders(const std::shared_ptr<const OpSpace>& space, std::vector<Case>& cases) {
  const std::string feature = FeatureOf(space->RecipeAt(space->PointAt()));
  for (const Dimension& dimension : space->dimensions) {
    for (const Rung& rung : LadderOf(dimension)) {
      const auto planner = [space, &dimension, rung](const Trial& trial) {
        Point point = PointOf(*space, dimension, rung, trial.seed);
        const auto recipe_at = [&](int64_t size) {
          point.sizes[dimension.name] = size;
          return space->RecipeAt(point);
        };
        return PlanFor(recipe_at, rung.size, dimension.step, trial, trial.memory_bytes / 2);
      };
      cases.push_back(
          MakePlannedCase(absl::StrCat("size/", space->Name(), "/", dimension.name, "/", rung.name),
                          feature, planner));
      if (rung.size > dimension.reach) cases.back().conditions = {Condition::kReloaded};
    }
  }
  if (!space->has_independent_rows) return;
  const auto recipe_at = [space](int64_t rows) {
    Point point = space->PointAt();
    point.whole = true;
    point.sizes[space->dimensions[0].name] = rows;
    return space->RecipeAt(point);
  };
  cases.push_back(MakeSpreadCase(absl::StrCat("size/", space->Name(), "/elements"),
                                 {.recipe_at = recipe_at, .elements = kLargeElements}));
}

// The tensors that deployed models have of this size: tables, weights, pools, and scores.
void AddHuge(std::vector<Case>& cases) {
  const Point whole{.whole = true};
  const auto add = [&](const char* name, const Spread& spread) {
    cases.push_back(MakeSpreadCase(absl::StrCat("huge/", name), spread));
  };
  add("gather", {.recipe_at = [](int64_t rows) -> OpRecipe {
                   return {
                       kGather,
                       "huge",
                       {Weight({rows, 8192}), Indices({kSpreadRows}, Counting(0, kSpreadRows))}};
                 },
                 .bytes = kHugeBytes,
                 .index_operand = 1});
  add("linear", {.recipe_at = [whole](int64_t rows) -> OpRecipe {
                   return {kLinear,
                           "huge",
                           {whole.Terms(Input({1, 4096})),
                            whole.SparseTerms(Weight({rows, 4096}, 0x1p-6), 4096)},
                           {},
                           DType::kF32};
                 },
                 .bytes = kHugeBytes});
  add("quantized_linear", {.recipe_at = [whole](int64_t rows) -> OpRecipe {
                             return {kQuantizedLinear,
                                     "huge",
                                     {whole.Terms(Input({1, 4096})),
                                      Codes({rows, 2048}),
                                      {},
                                      {},
                                      Weight({rows, 32}, 0, 0x1p-8)},
                                     {},
                                     DType::kF32};
                           },
                           .elements = kHugeElements});
  add("add", {.recipe_at = [](int64_t rows) -> OpRecipe {
                return {kAdd, "huge", {Input({rows, 1}), Input({8192})}};
              },
              .elements = kHugeElements});

  constexpr int64_t kBlock = 16;
  add("kv_write", {.recipe_at = [](int64_t blocks) -> OpRecipe {
                     const OperandRecipe slots =
                         Indices({1, kSpreadRows}, {}).With([](int64_t i, double, Random& random) {
                           return i * kBlock + random.Below(kBlock);
                         });
                     return {
                         kKvWrite,
                         "huge",
                         {Pool({blocks, 8, kBlock, 64}), Input({1, kSpreadRows, 8, 64}), slots}};
                   },
                   .bytes = kHugeBytes,
                   .index_operand = 2,
                   .per_row = kBlock});
  // Each row of the batch attends to two blocks, the second in part.
  add("paged_attention", {.recipe_at = [whole](int64_t blocks) -> OpRecipe {
                            constexpr int64_t kRows = kSpreadRows / 2;
                            const OperandRecipe pool = whole.Terms(Pool({blocks, 8, kBlock, 64}));
                            const OperandRecipe spans =
                                Indices({kRows, 1, 2}, {}).With([](int64_t i, double, Random&) {
                                  return i % 2 == 0 ? kBlock - 1 - i / 2 : kBlock + 1 + i / 2;
                                });
                            return {kPagedAttention,
                                    "huge",
                                    {whole.SparseTerms(Input({kRows, 1, 8, 64}), 64),
                                     pool,
                                     pool,
                                     spans,
                                     {},
                                     Indices({kRows, 2}, Counting(0, kSpreadRows))},
                                    {{"scale", 0.125}}};
                          },
                          .bytes = kHugeBytes,
                          .index_operand = 5,
                          .shares_pools = true});
}

}  // namespace

std::vector<Rung> LadderOf(const Dimension& dimension) {
  std::vector<Rung> rungs;
  const auto add = [&](std::string name, int64_t size) {
    rungs.push_back(
        {std::move(name), (size + dimension.step - 1) / dimension.step * dimension.step});
  };
  const auto add_past = [&](int64_t size) {
    add(absl::StrCat("past_", size), size + size / 4 + 1);
  };
  // Kernels are written for each power of two of a small dimension. Of a large one, these are the
  // ends of 8-bit and 16-bit counters, and of the whole numbers of bf16 and fp16.
  const bool is_small = dimension.reach <= 1024;
  for (int bits = 3; int64_t{1} << bits < dimension.reach; ++bits) {
    const int64_t size = int64_t{1} << bits;
    if (size <= dimension.usual ||
        !(is_small || bits == 8 || bits == 11 || bits == 15 || bits == 16))
      continue;
    if (is_small && size >= 64) add(absl::StrCat(size), size);
    if (size + size / 4 < dimension.reach) add_past(size);
  }
  add(absl::StrCat(dimension.reach), dimension.reach);
  add_past(dimension.reach);
  return rungs;
}

std::vector<Case> SizeCases() {
  std::vector<Case> cases;
  for (const OpSpace& space : OpSpaces()) AddLadders(std::make_shared<const OpSpace>(space), cases);
  AddHuge(cases);
  return cases;
}

}  // namespace npukit::conformance
