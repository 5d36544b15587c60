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

// No factor that is meant to meet every size has more levels.
constexpr int kForms = 3;

constexpr int64_t kLargeElements = 5 << 22;
constexpr int64_t kHugeElements = int64_t{9} << 27;
constexpr int64_t kHugeBytes = int64_t{9} << 29;

// Well past the whole numbers of fp32, through which an index must not pass.
constexpr int64_t kHugeIndex = 5 << 23;

// A round rung has the plainest form, with no optional operand and one query where that is not the
// dimension that grows. The others have every operand, and no activation hides their sums. The seed
// picks their other levels, unless the rung is one of several forms.
Point PointOf(const OpSpace& space, const Dimension& growing, const Rung& rung, uint64_t seed) {
  Point point = space.PointAt(rung.size <= kCheapSize && growing.cost < 2 ? &Dimension::usual
                                                                          : &Dimension::lean);
  point.whole = true;
  point.seed = seed;
  const bool is_round = !rung.name.starts_with("past");
  const bool sums = point.sizes.contains("depth");
  Random random(~seed);
  int turn = rung.form.value_or(0);
  for (const Factor& factor : space.factors) {
    std::string& level = point.levels[factor.name];
    const int levels = std::ssize(factor.levels);
    if (level == kPresent) {
      level = is_round ? kAbsent : kPresent;
    } else if (factor.name == kTypes) {
      if (sums && !is_round) level = kWideResult;
    } else if (!is_round && !(sums && factor.name == "activation")) {
      level = factor.levels[rung.form && levels <= kForms ? turn++ % kForms % levels
                                                          : random.Below(levels)];
    }
  }
  for (const char* queries : {"queries", "rows"}) {
    if ((is_round || rung.form >= kForms) && sums && point.sizes.contains(queries))
      point.sizes[queries] = 1;
  }
  return point;
}

// The top rung in several forms, so that each level of each factor meets the size: for a product,
// with many queries and with one. Their sizes are odd, very round, and merely even.
std::vector<Rung> RungsOf(const OpSpace& space, const Dimension& dimension) {
  std::vector<Rung> rungs = LadderOf(dimension);
  const bool has_regimes = std::ranges::count(space.dimensions, "depth", &Dimension::name) > 0 &&
                           space.op != kConv && dimension.name != "rows" &&
                           dimension.name != "queries";
  // The spaces of op set 2 share their kernels with others.
  const bool is_minor = !space.variant.empty() && !space.variant.starts_with("w");
  const int forms = is_minor ? 1 : has_regimes ? 2 * kForms : kForms;
  const Rung top = rungs.back();
  rungs.back().form = 0;
  for (int form = 1; form < forms; ++form) {
    const int64_t round = dimension.reach + dimension.reach / 4;
    const int64_t size = form % kForms == 0 ? top.size
                         : form % kForms == 1
                             ? round
                             : round + 2 * dimension.step * (1 + dimension.reach / 640);
    rungs.push_back({absl::StrCat(top.name, "_", form + 1), size, form});
  }
  return rungs;
}

void AddLadders(const std::shared_ptr<const OpSpace>& space, std::vector<Case>& cases) {
  const std::string feature = FeatureOf(space->RecipeAt(space->PointAt()));
  for (const Dimension& dimension : space->dimensions) {
    for (const Rung& rung : RungsOf(*space, dimension)) {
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
      if (rung.form == 0) cases.back().conditions = {Condition::kReloaded};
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
  const auto table = [](int64_t width) {
    return [width](int64_t rows) -> OpRecipe {
      return {kGather,
              "huge",
              {Weight({rows, width}), Indices({kSpreadRows}, Counting(0, kSpreadRows))}};
    };
  };
  add("gather/bytes", {.recipe_at = table(8192), .bytes = kHugeBytes, .index_operand = 1});
  add("gather/indices", {.recipe_at = table(2), .elements = 2 * kHugeIndex, .index_operand = 1});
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
  add("expert_linear", {.recipe_at = [whole](int64_t experts) -> OpRecipe {
                          return {kExpertLinear,
                                  "huge",
                                  {whole.Terms(Input({2, 512})),
                                   whole.SparseTerms(Weight({experts, 64, 512}, 0x1p-4), 512),
                                   Indices({2, kSpreadRows / 2}, Counting(0, kSpreadRows))},
                                  {},
                                  DType::kF32};
                        },
                        .bytes = kHugeBytes,
                        .index_operand = 2});
  add("add", {.recipe_at = [](int64_t rows) -> OpRecipe {
                return {kAdd, "huge", {Input({rows, 1}), Input({8192})}};
              },
              .elements = kHugeElements});

  constexpr int64_t kBlock = 16;
  const auto write = [](int64_t heads, int64_t size) {
    return [=](int64_t blocks) -> OpRecipe {
      const OperandRecipe slots =
          Indices({1, kSpreadRows}, {}).With([](int64_t i, double, Random& random) {
            return i * kBlock + random.Below(kBlock);
          });
      return {kKvWrite,
              "huge",
              {Pool({blocks, heads, kBlock, size}), Input({1, kSpreadRows, heads, size}), slots}};
    };
  };
  add("kv_write/bytes",
      {.recipe_at = write(8, 64), .bytes = kHugeBytes, .index_operand = 2, .per_row = kBlock});
  add("kv_write/indices", {.recipe_at = write(1, 2),
                           .elements = 2 * kHugeIndex,
                           .index_operand = 2,
                           .per_row = kBlock});

  // Each row of the batch attends to two blocks, in part.
  const auto attend = [whole](int64_t heads, int64_t size) {
    return [=](int64_t blocks) -> OpRecipe {
      constexpr int64_t kRows = kSpreadRows / 2;
      const OperandRecipe pool = whole.Terms(Pool({blocks, heads, kBlock, size}));
      const OperandRecipe spans = Indices({kRows, 1, 2}, {}).With([](int64_t i, double, Random&) {
        return i % 2 == 0 ? kBlock - 1 - i / 2 : kBlock + 1 + i / 2;
      });
      return {kPagedAttention,
              "huge",
              {whole.SparseTerms(Input({kRows, 1, heads, size}), size),
               pool,
               pool,
               spans,
               {},
               Indices({kRows, 2}, Counting(0, kSpreadRows))},
              {{"scale", 0.125}}};
    };
  };
  add("paged_attention/bytes",
      {.recipe_at = attend(8, 64), .bytes = kHugeBytes, .index_operand = 5, .shares_pools = true});
  add("paged_attention/indices", {.recipe_at = attend(1, 2),
                                  .elements = 2 * kHugeIndex,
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
